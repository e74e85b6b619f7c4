"""References, variants, payloads and instancing."""

import os
from pathlib import Path
from typing import Unpack

from pxr import Gf, Sdf, Tf, Usd, UsdGeom

from omni.chat_usd.stage import copying, transforms, words
from omni.chat_usd.stage.errors import NoMatch, Question, Refusal
from omni.chat_usd.stage.metafunctions import placing
from omni.chat_usd.stage.metafunctions.placing import Prims, Where
from omni.chat_usd.stage.metafunctions.posing import targets
from omni.chat_usd.stage.metafunctions.registry import Things, Words, metafunction
from omni.chat_usd.stage.scene import Scene, ancestors, children, outermost, subtree


def _locate(scene: Scene, file: str) -> Path:
    """As given, from the stage's folder, or by its name there and in the asset folders."""
    given, root = (
        Path(os.path.expanduser(file.replace("\\", "/"))),
        scene.stage.GetRootLayer().realPath,
    )
    folders = [*([Path(root).parent] if root else []), *scene.context.asset_folders]
    for folder in [*folders, Path.cwd()]:
        if (folder / given).is_file():
            return Path(os.path.abspath(folder / given))
    found = set()
    for folder in folders if len(given.parts) == 1 else ():
        for holder, _, names in os.walk(folder):
            scene.tick()
            for path in (Path(os.path.abspath(holder), name) for name in names):
                if path.suffix.startswith(".usd") and given.name.lower() in (
                    path.name.lower(),
                    path.stem.lower(),
                ):
                    found.add(path)
    if len(found) > 1:
        raise Question(f"Which file do you mean: {words.listed(sorted(found), 'or')}?")
    if not found:
        raise NoMatch(f"I found no file {file}.")
    return found.pop()


@metafunction
def add_reference(
    scene: Scene, file: Words, name: Words | None = None, **where: Unpack[Where]
) -> Prims:
    """Bring in a USD file, upright and at its real size."""
    where, path = placing.pinned(scene, where), _locate(scene, file)
    try:
        asset = Usd.Stage.Open(str(path), Usd.Stage.LoadNone)
    except Tf.ErrorException:
        raise Refusal(f"{path.name} is not a USD file that I can read.") from None
    if scene.stage.GetRootLayer() in asset.GetUsedLayers():
        raise Refusal(f"{path.name} contains this stage, so it cannot go inside it.")
    if not (roots := children(asset.GetPseudoRoot())):
        raise Refusal(f"{path.name} has no prims.")
    address = copying.path_from(copying.target_folder(scene), str(path))
    prim = scene.define(name or path.stem, "", placing.parent_in(scene, where))
    if asset.GetDefaultPrim():
        prim.GetReferences().AddReference(address)
    elif len(roots) == 1:
        prim.GetReferences().AddReference(address, roots[0].GetPath())
    else:
        for root in roots:
            scene.define(root.GetName(), "", prim).GetReferences().AddReference(
                address, root.GetPath()
            )
    if prim.GetTypeName() in ("", "Scope"):
        prim.SetTypeName("Xform")
    if not all(part.IsLoaded() for part in subtree(prim)):
        prim.Load()
    scene.made.append(prim.GetPath())
    if transforms.can_move(prim):
        fit = Gf.Matrix4d().SetScale(UsdGeom.GetStageMetersPerUnit(asset) / scene.metres_per_unit)
        its_up = Gf.Vec3d.Axis("XYZ".index(UsdGeom.GetStageUpAxis(asset)))
        fit *= Gf.Matrix4d().SetRotate(Gf.Rotation(its_up, scene.up))
        transforms.compensate(
            scene, prim, fit * transforms.parent_to_world(scene, prim).GetInverse()
        )
        if where:
            placing.put(scene, [prim], where)
        else:
            placing.stand_at(scene, [prim], Gf.Vec3d())
            placing.clear_of_others(scene, [prim])
    return [prim]


def variant_sets(prim: Usd.Prim) -> list[Usd.VariantSet]:
    """Its own first, then its parts'; failing both, those of what it is a part of."""

    def of(prims: list[Usd.Prim]) -> list[Usd.VariantSet]:
        return [p.GetVariantSet(name) for p in prims for name in p.GetVariantSets().GetNames()]

    return of(list(subtree(prim))) or of(list(ancestors(prim)))


def _matching_variants(group: Usd.VariantSet, wanted: list[str]) -> list[str]:
    idle = {"the", "variant", "option", "one", "version", *words.stems(group.GetName())}
    names = {name: words.stems(name) for name in group.GetVariantNames()}
    known = {word for parts in names.values() for word in parts}
    telling = [words.respelt(w, known) or w for w in wanted if w in known or w not in idle]
    exact = [name for name, parts in names.items() if "".join(parts) == "".join(telling)]
    return exact or [
        name for name, parts in names.items() if telling and set(telling) <= set(parts)
    ]


@metafunction
def set_variant(
    scene: Scene, things: Things, variant: Words, variant_set: Words | None = None
) -> Prims:
    """Pick a variant. The set is found from the variant's name."""
    prims = targets(scene, things)
    for prim in prims:
        if not (groups := variant_sets(prim)):
            raise Refusal(f"{prim.GetPath()} has no variants.")
        hint = set(words.stems(variant_set or "")) - {"variant"}
        groups = [g for g in groups if hint and hint <= set(words.stems(g.GetName()))] or groups
        hits = [
            (g, name) for g in groups for name in _matching_variants(g, words.stems(str(variant)))
        ]
        owners = outermost(group.GetPrim() for group, _ in hits)
        hits = [(group, name) for group, name in hits if group.GetPrim() in owners]
        if not hits:
            options = dict.fromkeys(
                f"{g.GetName()}: {words.listed(g.GetVariantNames(), 'or')}" for g in groups
            )
            raise NoMatch(
                f'{prim.GetPath()} has no variant "{variant}". It has {"; ".join(options)}.'
            )
        if len(choices := dict.fromkeys(f"{name} in {g.GetName()}" for g, name in hits)) > 1:
            raise Question(f"Which variant do you mean: {words.listed(choices, 'or')}?")
        for path, set_name, name in [
            (g.GetPrim().GetPath(), g.GetName(), name) for g, name in hits
        ]:
            owner = scene.editable(scene.stage.GetPrimAtPath(path))
            owner.GetVariantSet(set_name).SetVariantSelection(name)
    return scene.prims(prim.GetPath() for prim in prims if prim)


def _payloads(scene: Scene, things: Things) -> list[Sdf.Path]:
    prims = targets(scene, things)
    found = outermost(p for prim in prims for p in subtree(prim) if p.HasAuthoredPayloads())
    if not found:
        raise Refusal(f"There is no payload in {words.listed(prim.GetPath() for prim in prims)}.")
    return [prim.GetPath() for prim in found]


@metafunction
def load(scene: Scene, things: Things) -> Prims:
    """Load payloads."""
    scene.stage.LoadAndUnload(paths := _payloads(scene, things), [])
    return scene.prims(paths)


@metafunction
def unload(scene: Scene, things: Things) -> Prims:
    """Unload payloads."""
    scene.stage.LoadAndUnload([], paths := _payloads(scene, things))
    return scene.prims(paths)


@metafunction
def set_instanceable(scene: Scene, things: Things, value: bool = True) -> Prims:
    """Turn instancing on or off."""
    prims = [scene.editable(prim) for prim in targets(scene, things)]
    for prim in prims:
        if value and not prim.GetPrimIndex().rootNode.children:
            raise Refusal(f"{prim.GetPath()} references nothing, so it cannot be an instance.")
        local = (layer.GetPrimAtPath(prim.GetPath()) for layer in scene.stage.GetLayerStack())
        if value and not prim.IsInstance() and any(spec and spec.nameChildren for spec in local):
            raise Refusal(f"{prim.GetPath()} has edits to its parts, which an instance would lose.")
        prim.SetInstanceable(value)
    return prims
