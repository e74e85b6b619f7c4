"""A recorded edit that can be applied in either direction, touching nothing else."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import compress, count, filterfalse

from pxr import Sdf, Usd

from omni.chat_usd.history.layer_diff import Differences, differing_fields, same_spec
from omni.chat_usd.usd.specs import ROOT, child_names, ensure_prim, is_empty_over

_PARKED = "chat_usd_parked_while_reordering"
_MOVES_PER_RELIST = 50


def _copy_fields(
    source: Sdf.Layer, target: Sdf.Layer, path: Sdf.Path, keys: Collection[str]
) -> None:
    Sdf.CopySpec(source, path, target, path, lambda _kind, key, *_: key in keys, lambda *_: False)


def _set_fields(
    source: Sdf.Layer, target: Sdf.Layer, path: Sdf.Path, keys: Collection[str]
) -> None:
    if not path.IsPrimVariantSelectionPath():
        _copy_fields(source, target, path, keys)
        return
    # A variant's fields are reached through its prim spec.
    wanted, spec = source.GetPrimAtPath(path), target.GetPrimAtPath(path)
    for key in keys:
        if wanted.HasInfo(key):
            spec.SetInfo(key, wanted.GetInfo(key))
        else:
            spec.ClearInfo(key)


def _remove(layer: Sdf.Layer, path: Sdf.Path) -> None:
    if spec := layer.GetObjectAtPath(path):
        parent = layer.GetPrimAtPath(path.GetParentPath())
        if path.IsPropertyPath():
            parent.RemoveProperty(spec)
        else:
            del parent.nameChildren[path.name]


def _in_order(current: list[str], model: list[str], loose: set[str]) -> list[str]:
    """Reorder `current` so that each `loose` child follows the one before it in `model`."""
    present, anchor = set(current), ""
    followers: dict[str, list[str]] = {}
    for name in filter(present.__contains__, model):
        if name in loose:
            followers.setdefault(anchor, []).append(name)
        else:
            anchor = name
    wanted = followers.pop("", [])
    for name in filterfalse(loose.__contains__, current):
        wanted += [name, *followers.get(name, ())]
    return wanted


def _is_cheaper_to_relist(parent: Sdf.PrimSpec, moves: int) -> bool:
    """USD takes time for every sibling at each move, and for every spec when given a new list."""
    if moves <= _MOVES_PER_RELIST:
        return False
    specs: list[Sdf.Path] = []
    parent.layer.Traverse(parent.path, specs.append)
    return moves * len(parent.nameChildren) > _MOVES_PER_RELIST * len(specs)


def _move_child(parent: Sdf.PrimSpec, child: Sdf.PrimSpec, index: int) -> None:
    """By way of another parent.

    `NamespaceEdit.Reorder` raises, and a rename takes time for each earlier change in its block.
    """
    layer = parent.layer
    Sdf.PrimSpec(layer, _PARKED, Sdf.SpecifierOver).nameChildren.append(child)
    parent.nameChildren.insert(index, child)
    del layer.rootPrims[_PARKED]


def _arrange(parent: Sdf.PrimSpec, model: list[str], loose: set[str]) -> None:
    """Put the children in the order of `_in_order`. Few are moved without listing the rest."""
    layer, path = parent.layer, parent.path

    def child(name: str) -> Sdf.PrimSpec:
        return layer.GetPrimAtPath(path.AppendChild(name))

    if _is_cheaper_to_relist(parent, len(loose)):
        current = child_names(parent)
        if (wanted := _in_order(current, model, loose)) != current:
            parent.nameChildren[:] = list(map(child, wanted))
        return
    for place in compress(count(), map(loose.__contains__, model)):
        if spec := child(name := model[place]):
            anchor = next(filter(child, (model[n] for n in reversed(range(place)))), None)
            siblings = parent.nameChildren
            now, index = siblings.index(name), siblings.index(anchor) + 1 if anchor else 0
            if now != index:
                _move_child(parent, spec, index - 1 if now < index else index)


def _can_be_copied_over(wanted: Sdf.Spec | None, present: Sdf.AttributeSpec | None) -> bool:
    """A copy onto a property of another kind corrupts it, and USD 24 fails at connections."""
    if not (isinstance(wanted, Sdf.AttributeSpec) and present):
        return False
    return not (wanted.HasInfo("connectionPaths") or present.HasInfo("connectionPaths"))


def _excerpt(source: Sdf.Layer, differences: Differences) -> Sdf.Layer:
    excerpt = Sdf.Layer.CreateAnonymous(".usda")
    with Sdf.ChangeBlock():  # Else each spec is a notice to all who listen to layers.
        for path in filter(source.GetObjectAtPath, differences.specs):
            ensure_prim(excerpt, path.GetParentPath())
            Sdf.CopySpec(source, path, excerpt, path)
        for path, keys in differences.fields.items():
            ensure_prim(excerpt, path)
            if source.GetPrimAtPath(path):
                _set_fields(source, excerpt, path, keys)
    return excerpt


class LayerPatch:
    """The differences between a layer and its earlier self, with the content of both versions."""

    def __init__(
        self, layer: Sdf.Layer, differences: Differences, sides: tuple[Sdf.Layer, Sdf.Layer]
    ) -> None:
        self.layer, self.differences, self._sides = layer, differences, sides
        self._whole_prims = set(filterfalse(Sdf.Path.IsPropertyPath, differences.specs))
        self._loose = self._loose_children()

    @classmethod
    def since(cls, earlier: Sdf.Layer, layer: Sdf.Layer, differences: Differences) -> "LayerPatch":
        return cls(
            layer, differences, (_excerpt(earlier, differences), _excerpt(layer, differences))
        )

    def _loose_children(self) -> dict[Sdf.Path, tuple[set[str], ...]]:
        """For each parent and side, the children that `write` must put in their places."""
        replaced: dict[Sdf.Path, set[str]] = {}
        for path in self._whole_prims:
            replaced.setdefault(path.GetParentPath(), set()).add(path.name)
        found = {}
        for parent, (old, new) in self.differences.orders.items():
            kept = set(old).intersection(new)
            if list(filter(kept.__contains__, old)) != list(filter(kept.__contains__, new)):
                kept.clear()
            kept -= replaced.get(parent, set())
            found[parent] = tuple(set(filterfalse(kept.__contains__, side)) for side in (old, new))
        return found

    def side(self, after: bool) -> Sdf.Layer:
        return self._sides[after]

    def write(self, target: Sdf.Layer, after: bool) -> None:
        side, found = self._sides[after], self.differences
        for path, is_new in found.shells.items():
            if is_new == after:
                ensure_prim(target, path)
        for path in found.specs:
            wanted = side.GetObjectAtPath(path)
            if not _can_be_copied_over(wanted, target.GetAttributeAtPath(path)):
                _remove(target, path)
            if wanted:
                Sdf.CopySpec(side, path, target, path)
        for path, keys in found.fields.items():
            _set_fields(side, target, path, keys)
        for path, is_new in reversed(found.shells.items()):
            if is_new != after and (spec := target.GetPrimAtPath(path)) and is_empty_over(spec):
                _remove(target, path)
        for parent, names in found.orders.items():
            model, loose = names[after], self._loose[parent][after]
            # A lone new last child was copied to its place just now.
            is_last = len(loose) == 1 and model[-1] in loose
            if is_last and parent.AppendChild(model[-1]) in self._whole_prims:
                continue
            if loose and (spec := target.GetPrimAtPath(parent)):
                _arrange(spec, model, loose)

    def make_room(self) -> None:
        """Create the prims that `write` needs, in case others have removed them."""
        found = self.differences
        for path in (*(path.GetParentPath() for path in found.specs), *found.fields):
            ensure_prim(self.layer, path)

    def conflicts(self, after: bool) -> Iterator[Sdf.Path]:
        """Yield the paths at which the layer no longer matches the patch's before or after side."""
        side, found = self._sides[after], self.differences

        def lost(prim: Sdf.Path) -> bool:
            to_be_made = found.shells.get(prim) == (not after)
            return not to_be_made and not self.layer.GetPrimAtPath(prim)

        for path in found.specs:
            if lost(path.GetParentPath()) or not same_spec(side, self.layer, path):
                yield path
        for path, keys in found.fields.items():
            now = self.layer.GetPrimAtPath(path)
            if lost(path) or keys & differing_fields(side.GetPrimAtPath(path), now):
                yield path
        yield from (path for path in found.shells if lost(path.GetParentPath()))


@dataclass(frozen=True)
class StageState:
    """What a stage holds outside its layers."""

    load_rules: dict[Sdf.Path, object]
    muted: frozenset[str]
    edit_target: Usd.EditTarget
    mask: Usd.StagePopulationMask
    muted_layers: tuple[Sdf.Layer, ...] = field(compare=False)  # USD frees what nothing holds.

    @classmethod
    def of(cls, stage: Usd.Stage) -> "StageState":
        rules, muted = dict(stage.GetLoadRules().GetRules()), frozenset(stage.GetMutedLayers())
        held = tuple(map(Sdf.Layer.FindOrOpen, filter(Sdf.Layer.Find, muted)))
        return cls(rules, muted, stage.GetEditTarget(), stage.GetPopulationMask(), held)

    def restore(self, stage: Usd.Stage, other: "StageState") -> None:
        """Set what differs from `other`, and keep the rest as it is now."""
        if self.muted != other.muted:
            stage.MuteAndUnmuteLayers(
                list(self.muted - other.muted), list(other.muted - self.muted)
            )
        if self.mask != other.mask:
            stage.SetPopulationMask(self.mask)
        if self.load_rules != other.load_rules:
            now = dict(stage.GetLoadRules().GetRules())
            kept = now.items() - (other.load_rules.items() - self.load_rules.items())
            rules = Usd.StageLoadRules()
            for path, rule in [*kept, *(self.load_rules.items() - other.load_rules.items())]:
                rules.AddRule(path, rule)
            stage.SetLoadRules(rules)
        if self.edit_target != other.edit_target and self.edit_target.IsValid():
            stage.SetEditTarget(self.edit_target)


@dataclass(frozen=True, eq=False)
class Patch:
    """The changes that one transaction made, which can be reverted and applied again.

    `subtrees` and `spots` say where the composed stage may have changed.
    """

    layers: list[LayerPatch]
    states: tuple[StageState, StageState]
    subtrees: frozenset[Sdf.Path]
    spots: frozenset[Sdf.Path]
    outside_edits: int

    def __bool__(self) -> bool:
        return bool(self.layers) or self.states[0] != self.states[1]

    def count_new_prims(self) -> int:
        counts = [0, 0]
        for patch in self.layers:
            found = patch.differences
            if not found.fields and all(map(Sdf.Path.IsPropertyPath, found.specs)):
                continue
            for after in (False, True):
                side, paths = patch.side(after), list[Sdf.Path]()
                side.Traverse(ROOT, paths.append)
                prims = (side.GetPrimAtPath(path) for path in paths if path.IsPrimPath())
                counts[after] += sum(prim.specifier == Sdf.SpecifierDef for prim in prims)
        return counts[1] - counts[0]
