"""Finds where two versions of a layer differ, in units small enough to undo one by one."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import compress, count
from operator import ne

from pxr import Sdf

from omni.chat_usd.usd.specs import ROOT, child_names, variant_specs

_LONG_LINE = 500  # Characters.
_MANY_CHILDREN = 64  # From here on, a child's text is quicker to compare than its specs.
_NEIGHBOURS = 20  # Of a long list of children, those before a change are kept, to place it by.


@dataclass
class Differences:
    """The places where two versions of a layer differ.

    `specs` are prims and properties that differ as a whole; `fields` are a prim's own.
    A `shell` is an `over` that only one version has (True: the newer). It is taken apart, so
    that what a user later adds to it outlives an undo. `orders` holds both lists of children,
    or of long ones the stretch that differs.
    """

    specs: list[Sdf.Path] = field(default_factory=list)
    fields: dict[Sdf.Path, frozenset[str]] = field(default_factory=dict)
    shells: dict[Sdf.Path, bool] = field(default_factory=dict)
    orders: dict[Sdf.Path, tuple[list[str], list[str]]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.specs or self.fields or self.shells or self.orders)


def same_value(one: object, other: object) -> bool:
    if isinstance(one, dict) or one != one:  # Python has 1 == 1.0 == True, and NaN != NaN.
        return repr(one) == repr(other)
    return type(one) is type(other) and bool(one == other)


def _field(spec: Sdf.Spec | None, key: str) -> object:
    if not spec or not spec.HasInfo(key):
        return None
    if key == "subLayerOffsets":
        return list(spec.layer.subLayerOffsets)
    if key == "timeSamples":
        layer, path = spec.layer, spec.path
        return [(t, layer.QueryTimeSample(path, t)) for t in layer.ListTimeSamplesForPath(path)]
    try:
        return spec.GetInfo(key)
    except TypeError:  # Python has no type for this field.
        return spec.GetAsText()


def differing_fields(old: Sdf.Spec | None, new: Sdf.Spec | None) -> frozenset[str]:
    keys = {key for spec in (old, new) if spec for key in spec.ListInfoKeys()}
    return frozenset(key for key in keys if not same_value(_field(old, key), _field(new, key)))


def _has_new_default(old: Sdf.Spec | None, new: Sdf.Spec | None) -> bool:
    """The commonest difference, which spares comparing the other fields."""
    return not same_value(_field(old, "default"), _field(new, "default"))


def _variant_layout(spec: Sdf.PrimSpec) -> list[object]:
    if not spec.HasInfo("variantSetChildren"):
        return []
    return [
        (
            group.name,
            {variant.name: _variant_layout(variant.primSpec) for variant in group.variants},
        )
        for group in spec.variantSets
    ]


def _property_names(spec: Sdf.PrimSpec | None) -> list[str]:
    return list(spec.properties.keys()) if spec else []


def same_order(old: list[str], new: list[str]) -> bool:
    """Whether the names that both have stand in the same order."""
    kept = set(old).intersection(new).__contains__
    return list(filter(kept, old)) == list(filter(kept, new))


def _first_difference(one: list[str], other: list[str]) -> int:
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))


def _stretch(
    old: list[str], new: list[str], replaced: Collection[str]
) -> tuple[list[str], list[str]]:
    """The part of two lists of children that differs or is `replaced`, with some neighbours."""
    if len(old) < _MANY_CHILDREN or len(replaced) > _NEIGHBOURS:
        return old, new
    head = _first_difference(old, new)
    tail = _first_difference(old[head:][::-1], new[head:][::-1])
    for place in (old.index(name) for name in replaced if name in old):
        head, tail = min(head, place), min(tail, len(old) - 1 - place)
    head, tail = max(head - _NEIGHBOURS, 0), max(tail - 1, 0)
    parts = old[head : len(old) - tail], new[head : len(new) - tail]
    return parts if same_order(*parts) else (old, new)


def _owner(path: Sdf.Path) -> Sdf.Path:
    while path.IsPrimVariantSelectionPath():
        path = path.GetParentPath()
    return path


class _Comparison:
    def __init__(self, old: Sdf.Layer, new: Sdf.Layer) -> None:
        self.old, self.new = old, new
        self.found = Differences()
        self._ordered: set[Sdf.Path] = set()
        self._known: dict[Sdf.Path, tuple[list[Sdf.Path], list[Sdf.Path]]] = {ROOT: ([ROOT], [])}
        self._has_arrays = False  # Those are slow to write out, and quick to compare as they are.

    def spec_paths(self, path: Sdf.Path) -> list[Sdf.Path]:
        """Where a path of the stage can be in the layer: as it is, or inside variants."""
        shared, unshared = self._places(path)
        return shared + unshared

    def _places(self, path: Sdf.Path) -> tuple[list[Sdf.Path], list[Sdf.Path]]:
        """Its specs that both versions have, and those at or above it that only one has."""
        if (known := self._known.get(path)) is not None:
            return known
        parents, unshared = self._places(path.GetParentPath())
        element, is_property, shared = path.elementString, path.IsPropertyPath(), []
        places = [parent.AppendElementString(element) for parent in parents]
        for place in places:
            old, new = self.old.GetObjectAtPath(place), self.new.GetObjectAtPath(place)
            if old and new:
                shared.append(place)
                if not is_property:
                    places += [variant.path for variant in variant_specs(new)]
            elif old or new:
                unshared = [*unshared, _owner(place)]
        if not is_property:
            self._known[path] = shared, unshared
        return shared, unshared

    def order(self, parent: Sdf.Path, force: bool = False) -> None:
        if parent in self._ordered and (not force or parent in self.found.orders):
            return
        self._ordered.add(parent)
        old, new = (child_names(v.GetPrimAtPath(parent)) for v in (self.old, self.new))
        if force or old != new:
            self.found.orders[parent] = (old, new)

    def property(self, path: Sdf.Path) -> None:
        old, new = self.old.GetPropertyAtPath(path), self.new.GetPropertyAtPath(path)
        if type(old) is not type(new) or _has_new_default(old, new) or differing_fields(old, new):
            self.found.specs.append(path)

    def prim(self, path: Sdf.Path, deep: bool) -> None:
        old, new = self.old.GetPrimAtPath(path), self.new.GetPrimAtPath(path)
        both, either = bool(old and new), old or new
        if both:
            whole = _variant_layout(old) != _variant_layout(new)
        else:
            whole = either.specifier != Sdf.SpecifierOver or bool(either.variantSets)
        if whole or not both:
            self.order(_owner(path).GetParentPath(), force=True)
        if whole:
            self.found.specs.append(_owner(path))
            return
        keys = differing_fields(old, new)
        if not both:
            self.found.shells[path] = bool(new)
            keys -= {"specifier"}
        if "subLayerOffsets" in keys:  # They cannot be read without their layers.
            keys |= {"subLayers"}
        if keys:
            self.found.fields[path] = keys
        if deep or not both:
            self._contents(path, old, new)

    def _contents(self, path: Sdf.Path, old: Sdf.PrimSpec, new: Sdf.PrimSpec) -> None:
        if path != ROOT:
            for name in {*_property_names(old), *_property_names(new)}:
                self.property(path.AppendProperty(name))
            for variant in variant_specs(old or new):
                self.prim(variant.path, deep=True)
        self.order(path)
        children = {*child_names(old), *child_names(new)}
        for child in map(path.AppendChild, children):
            if len(children) < _MANY_CHILDREN or not self._same_text(child):
                self.prim(child, deep=True)

    def _same_text(self, path: Sdf.Path) -> bool:
        old, new = self.old.GetPrimAtPath(path), self.new.GetPrimAtPath(path)
        if not (old and new) or self._has_arrays:
            return False
        text = new.GetAsText()
        self._has_arrays = len(text) > _LONG_LINE * text.count("\n")
        return bool(text == old.GetAsText())

    def result(self) -> Differences:
        """Return the differences, without those inside a spec that is replaced as a whole."""
        found, whole = self.found, set(self.found.specs)
        prims = {path for path in whole if not path.IsPropertyPath()}
        replaced: dict[Sdf.Path, list[str]] = {}
        for path in prims:
            replaced.setdefault(path.GetParentPath(), []).append(path.name)

        def free(path: Sdf.Path) -> bool:
            return not prims or prims.isdisjoint(path.GetPrefixes())

        return Differences(
            sorted(path for path in whole if free(path.GetParentPath())),
            {path: keys for path, keys in found.fields.items() if free(path)},
            {path: found.shells[path] for path in sorted(found.shells) if free(path)},
            {
                path: _stretch(*names, replaced.get(path, ()))
                for path, names in found.orders.items()
                if free(path)
            },
        )


def compare(
    old: Sdf.Layer, new: Sdf.Layer, subtrees: Iterable[Sdf.Path], spots: Iterable[Sdf.Path] = ()
) -> Differences:
    """Compare whole `subtrees`, and single prims or properties at `spots`."""
    comparison = _Comparison(old, new)
    for paths, deep in ((Sdf.Path.RemoveDescendentPaths(list(subtrees)), True), (spots, False)):
        for path in {place for noticed in paths for place in comparison.spec_paths(noticed)}:
            if path.IsPropertyPath():
                comparison.property(path)
                continue
            comparison.prim(path, deep)
            if deep and path.IsPrimPath():
                comparison.order(path.GetParentPath())
    return comparison.result()


def same_spec(one: Sdf.Layer, other: Sdf.Layer, path: Sdf.Path) -> bool:
    """Whether two layers hold the same at and below `path`, whatever surrounds it."""
    present = [bool(layer.GetObjectAtPath(path)) for layer in (one, other)]
    if not all(present):
        return not any(present)
    comparison = _Comparison(one, other)
    if path.IsPropertyPath():
        comparison.property(path)
    else:
        comparison.prim(path, deep=True)
    return not comparison.found
