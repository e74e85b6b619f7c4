"""Renames, reparents and deletes prims, and leaves nothing pointing at an old path.

A move edits every local layer that has the prim, as one left behind would bring it back.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from pxr import Gf, Sdf, Usd, UsdPhysics, UsdShade

from omni.chat_usd.history.audit import inherited
from omni.chat_usd.select import instancers
from omni.chat_usd.usd import arcs, layer_records, likeness, materials, transforms, words
from omni.chat_usd.usd.copying import comes_from_ancestor
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.layer_records import require_unlocked
from omni.chat_usd.usd.lineage import moved
from omni.chat_usd.usd.looks import bound_material, painted_parts
from omni.chat_usd.usd.scene import Scene, contains, outermost, paths_of
from omni.chat_usd.usd.specs import ROOT, child_names, ensure_prim, places_of

_ALWAYS_REMOVED = 50
_MOST_SIBLING_STEPS = 2_000_000
_MOST_STAGE_STEPS = 2_000_000_000  # About half a minute, in one call that cannot be stopped.


def _retargeted(item: Any, moves: Mapping[Sdf.Path, Sdf.Path]) -> Any:
    if isinstance(item, Sdf.Path):
        return moved(item, moves)
    if item.assetPath or item.primPath.isEmpty:
        return item
    extra = [item.customData] if isinstance(item, Sdf.Reference) else []
    return type(item)("", moved(item.primPath, moves), item.layerOffset, *extra)


def retarget_lists(spec: Sdf.Spec, moves: Mapping[Sdf.Path, Sdf.Path]) -> None:
    """Point the spec's targets, connections and internal arcs at the new paths."""
    for key in arcs.path_lists(spec):
        before, after = spec.GetInfo(key), spec.GetInfo(key)
        for name in arcs.list_names(before):
            if items := getattr(before, name):
                setattr(after, name, list(dict.fromkeys(_retargeted(i, moves) for i in items)))
        if after != before:
            require_unlocked(spec.layer)
            _write_list(spec, key, after)


def _retarget(
    layer: Sdf.Layer, holders: Iterable[Sdf.Path], moves: Mapping[Sdf.Path, Sdf.Path]
) -> None:
    for holder in holders:
        retarget_lists(arcs.spec_at(layer, holder), moves)
    default = ROOT.AppendPath(layer.defaultPrim.lstrip("/")) if layer.defaultPrim else None
    if default and (new := moved(default, moves)) != default:
        require_unlocked(layer)
        layer.defaultPrim = new.name if new.IsRootPrimPath() else str(new)


def _write_list(spec: Sdf.Spec, key: str, edits: Any) -> None:
    """Through the list's proxy, since a property's targets cannot be set as a field."""
    names = {"references": "reference", "payload": "payload", "specializes": "specializes"}
    proxy = getattr(spec, f"{names.get(key, key.removesuffix('s'))}List")
    for name in arcs.list_names(edits):
        if items := getattr(edits, name):
            setattr(proxy, name, items)


def _require_local(scene: Scene, old: Sdf.Path) -> None:
    prim = scene.stage.GetPrimAtPath(old)
    spec = comes_from_ancestor(prim)
    if spec and not (
        scene.stage.HasLocalLayer(spec.layer)
        and spec.path.StripAllVariantSelections() == old
        and not prim.IsInstanceProxy()
    ):
        raise Refusal(
            f"{old} comes from a reference or a variant in {spec.layer.GetDisplayName()}, "
            "so it cannot be renamed or reparented here. It can be duplicated."
        )


def _spec_moves(layer: Sdf.Layer, moves: Mapping[Sdf.Path, Sdf.Path]) -> dict[Sdf.Path, Sdf.Path]:
    """The same moves for one layer's specs. One in an ancestor's variant stays in that variant."""
    found = {}
    for old, new in moves.items():
        for place in filter(Sdf.Path.IsPrimPath, places_of(layer, [old])):
            variant = next(
                filter(Sdf.Path.IsPrimVariantSelectionPath, place.GetAncestorsRange()), None
            )
            owner = variant.StripAllVariantSelections() if variant else ROOT
            if not new.GetParentPath().HasPrefix(owner):
                raise Refusal(
                    f"The variants of {owner} describe {old}, and would not reach it at {new}. "
                    "It can be duplicated."
                )
            found[place] = (variant or ROOT).AppendPath(new.MakeRelativePath(owner))
    return found


def _move_specs(layer: Sdf.Layer, moves: Mapping[Sdf.Path, Sdf.Path]) -> None:
    for old, new in moves.items():
        require_unlocked(layer)
        ensure_prim(layer, new.GetParentPath())
        in_place = new.GetParentPath() == old.GetParentPath()
        edit, batch = Sdf.NamespaceEdit, Sdf.BatchNamespaceEdit()
        batch.Add(edit(old, new, edit.same if in_place else edit.atEnd))
        if not layer.Apply(batch):
            raise Refusal(f"{layer.GetDisplayName()} cannot move {old} to {new}.")


def _retarget_expressions(scene: Scene, moves: Mapping[Sdf.Path, Sdf.Path]) -> None:
    """A collection may name its members in a path expression."""
    owners = scene.prims(scene.paths_where(lambda prim: prim.HasAPI(Usd.CollectionAPI)))
    for collection in (one for prim in owners for one in Usd.CollectionAPI.GetAllCollections(prim)):
        specs = collection.GetMembershipExpressionAttr().GetPropertyStack(Usd.TimeCode.Default())
        for spec in specs:
            if scene.stage.HasLocalLayer(spec.layer) and (expression := spec.default):
                for old, new in moves.items():
                    expression = expression.ReplacePrefix(old, new)
                if expression != spec.default:
                    require_unlocked(spec.layer)
                    spec.default = expression


def move(scene: Scene, moves: Mapping[Sdf.Path, Sdf.Path]) -> None:
    """Give prims new paths. It is refused where one would not be the same prim afterwards."""
    for old in moves:
        _require_local(scene, old)
    ties = {prim.GetPath(): likeness.what_ties(prim) for prim in scene.prims(moves)}
    portraits = {old: likeness.portrait(scene, old) for old, tie in ties.items() if tie}
    holders = {*scene.index.links.properties(moves), *scene.index.links.arcs(moves)}
    by_layer = [(layer, _spec_moves(layer, moves)) for layer in scene.stage.GetLayerStack()]
    _retarget_expressions(scene, moves)
    with Sdf.ChangeBlock():
        for layer, spec_moves in by_layer:
            _move_specs(layer, spec_moves)
            _retarget(layer, [moved(holder, spec_moves) for holder in holders], moves)
            layer_records.follow_moves(layer, moves)
    rules = scene.stage.GetLoadRules()
    for path, rule in rules.GetRules():
        for old in filter(path.HasPrefix, moves):
            rules.AddRule(path.ReplacePrefix(old, moves[old]), rule)
            scene.stage.SetLoadRules(rules)
    for old, new in moves.items():
        scene.note_renamed(old, new)
        scene.lineage.note(old, new)
    scene.made = [moved(path, moves) for path in scene.made]
    for old, before in portraits.items():
        if lost := likeness.differences(before, likeness.portrait(scene, moves[old])):
            names = words.listed((part.MakeAbsolutePath(old) for part in lost), limit=3)
            raise Refusal(
                f"{old} is known by that path to {ties[old]}, so {names} would change at "
                f"{moves[old]}. It can be duplicated."
            )


def reparent(scene: Scene, prims: Sequence[Usd.Prim], parent: Usd.Prim) -> list[Usd.Prim]:
    """They stay where they are, and keep the materials and primvars that they inherited."""
    given = [prim.GetPath() for prim in prims]
    parent = scene.opened(parent)
    prims = scene.prims(given)  # Those in an instance that has been opened are new prims.
    moves: dict[Sdf.Path, Sdf.Path] = {}
    kept, taken = [], set()
    for prim in prims:
        if contains(prim, parent):
            raise Refusal(f"{prim.GetPath()} cannot go inside itself.")
        if prim.GetParent() != parent:
            new = scene.free_path(parent.GetPath(), prim.GetName())
            while new in taken:
                new = scene.free_path(parent.GetPath(), f"{new.name}_2")
            moves[prim.GetPath()] = new
            taken.add(new)
            shift = scene.world(prim.GetParent()) * scene.world(parent).GetInverse()
            worn = [(p.GetPath(), bound_material(p).GetPath()) for p in painted_parts(prim)]
            kept.append((prim.GetPath(), new, shift, worn))
    paths = [moves.get(prim.GetPath(), prim.GetPath()) for prim in prims]
    # A prim that was made a moment ago has nothing to lose.
    settled = scene.prims(moves.keys() - set(scene.made))
    heritages = {moves[prim.GetPath()]: inherited.heritage(scene, prim) for prim in settled}
    move(scene, moves)
    inherited.keep(scene, heritages)
    for old, new, shift, worn in kept:
        prim = scene.stage.GetPrimAtPath(new)
        if transforms.can_move(prim):
            if not Gf.IsClose(shift, Gf.Matrix4d(1), 1e-9):
                transforms.spare_heirs(scene, [prim])
            transforms.compensate(scene, prim, shift)
        for part, path in worn:
            if not path.isEmpty and (material := UsdShade.Material.Get(scene.stage, path)):
                parts = scene.prims([part.ReplacePrefix(old, new)])
                materials.bind(scene, {prim: parts}, material)
    return scene.prims(paths)


def _joints_of(scene: Scene, prims: Sequence[Usd.Prim]) -> Iterator[Usd.Prim]:
    """One left behind would pin its other body to the world, or stop the simulation."""
    roots = {prim.GetPath() for prim in prims}
    for joint in scene.of_type(UsdPhysics.Joint):
        ends = (UsdPhysics.Joint(joint).GetBody0Rel(), UsdPhysics.Joint(joint).GetBody1Rel())
        if any(roots.intersection(body.GetPrefixes()) for end in ends for body in end.GetTargets()):
            yield joint


def _affordable(layer: Sdf.Layer, paths: list[Sdf.Path]) -> list[Sdf.Path]:
    """A layer goes through all the siblings for each prim that leaves it, or that comes back."""
    counts = Counter(map(Sdf.Path.GetParentPath, paths))
    crowded = {
        parent
        for parent, count in counts.items()
        if count > _ALWAYS_REMOVED
        and count * len(child_names(layer.GetPrimAtPath(parent))) > _MOST_SIBLING_STEPS
    }
    return [path for path in paths if path.GetParentPath() not in crowded]


def delete(scene: Scene, prims: Sequence[Usd.Prim]) -> None:
    """A prim that another layer or a reference holds too is deactivated. Joints go with a body.

    So are many of very many siblings, whose removal would take minutes.
    """
    prims = outermost([*prims, *_joints_of(scene, prims)])
    sources = instancers.sources(scene)
    prototypes = [prim for prim in prims if sources.get(str(prim.GetPath()), prim) != prim]
    set_aside = set(prototypes)
    prims = [prim for prim in prims if prim not in set_aside]
    paths = {prim.GetPath() for prim in prims}
    for prototype in paths_of(prototypes):
        instancers.drop_copies(scene, prototype)
    for heir, source in scene.index.links.heirs(prims):
        raise Refusal(f"{heir} is built on {source}, and would change with it.")
    layers, target, removable = scene.stage.GetLayerStack(), scene.stage.GetEditTarget(), []
    for path in paths:
        prim = scene.editable(scene.stage.GetPrimAtPath(path))
        holders = [layer for layer in layers if layer.GetPrimAtPath(path)]
        if holders == [target.GetLayer()] and not comes_from_ancestor(prim):
            removable.append(path)
    removable = _affordable(target.GetLayer(), removable)
    with Sdf.ChangeBlock():  # Else USD goes through all the siblings again for each.
        for path in removable:
            scene.stage.RemovePrim(path)
        for layer in layers if removable else []:
            layer_records.forget(layer, set(removable))
    deactivate(scene, paths)


def _refuse_a_long_freeze(prims: Sequence[Usd.Prim]) -> None:
    """A stage, too, goes through all the siblings for each prim that leaves it."""
    counts = Counter(prim.GetParent() for prim in prims)
    crowded = (parent for parent, count in counts.items() if count > _ALWAYS_REMOVED)
    siblings = {parent: len(parent.GetAllChildrenNames()) for parent in crowded}
    if sum(counts[parent] * number for parent, number in siblings.items()) > _MOST_STAGE_STEPS:
        parent = max(siblings, key=siblings.__getitem__)
        raise Refusal(
            f"USD would take too long to remove {len(prims):,} prims from among the "
            f"{siblings[parent]:,} children of {parent.GetPath()}. Hide them, or take "
            f"{_MOST_STAGE_STEPS // siblings[parent]:,} at a time."
        )


def deactivate(scene: Scene, paths: Collection[Sdf.Path]) -> None:
    prims = scene.prims([scene.editable(prim).GetPath() for prim in scene.prims(paths)])
    _refuse_a_long_freeze(prims)
    with Sdf.ChangeBlock():
        for prim in prims:
            prim.SetActive(False)
