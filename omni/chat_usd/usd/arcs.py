"""Finds what points at a prim from within the stage's own layers, unselected variants included."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from pxr import Sdf, Usd

from omni.chat_usd.usd import chunks
from omni.chat_usd.usd.specs import ROOT, places_of

_LINKS = frozenset({"targetPaths", "connectionPaths"})
ARCS = frozenset({"references", "payload", "inheritPaths", "specializes"})
_LISTS = ("prependedItems", "appendedItems", "addedItems", "deletedItems", "orderedItems")
_NO_LINKS = ("xformOp", "visibility")
_MOST_LOOSE = 500


def path_lists(spec: Sdf.Spec | None) -> frozenset[str]:
    """Its fields that hold composition arcs, targets or connections."""
    return (_LINKS | ARCS).intersection(spec.ListInfoKeys() if spec else ())


def list_names(edits: Any) -> Sequence[str]:
    return ("explicitItems",) if edits.isExplicit else _LISTS


def _source(item: Any) -> Sdf.Path:
    if isinstance(item, Sdf.Path):
        return item
    return Sdf.Path.emptyPath if item.assetPath else item.primPath


def _is_composite(prim: Usd.Prim) -> bool:
    """Whether it can have arcs, or take a target off a list. Layers are slower to ask."""
    return not prim or prim.IsInstanceProxy() or not prim.IsLoaded() or len(prim.GetPrimStack()) > 1


def _shows_targets(layer: Sdf.Layer) -> bool:
    """A binary layer has a path for each target. A text layer lacks those of a `prepend`."""
    either = getattr(Sdf, "UsdFileFormat", None) or Usd.UsdFileFormat
    return "usdc" in (layer.GetFileFormat().formatId, either.GetUnderlyingFormatForLayer(layer))


def _may_link(path: Sdf.Path) -> bool:
    return not (path.IsPropertyPath() and path.name.startswith(_NO_LINKS))


class _Holders:
    """The paths of specs. Most of them are kept compressed: a material may have a million."""

    __slots__ = ("_loose", "_packed")

    def __init__(self) -> None:
        self._loose: dict[str, None] = {}
        self._packed: tuple[bytes, ...] = ()

    def add(self, path: str) -> None:
        self._loose[path] = None
        if len(self._loose) > _MOST_LOOSE:
            self._packed += (zlib.compress("\n".join(self._loose).encode(), 1),)
            self._loose = {}

    def __iter__(self) -> Iterator[str]:
        """One may come more than once."""
        for pack in self._packed:
            yield from zlib.decompress(pack).decode().split("\n")
        yield from list(self._loose)


class Links:
    """Which specs have named which prim. Nothing is forgotten, so read a spec to be sure."""

    def __init__(self, stage: Usd.Stage, pace: chunks.Pace) -> None:
        self._stage, self._pace = stage, pace
        self.was_read = False  # Once: from then on only edits need reading.
        self._by_target: dict[Sdf.Path, _Holders] = {}
        self._by_source: dict[Sdf.Path, _Holders] = {}
        self._below: dict[Sdf.Path, set[Sdf.Path]] = {}  # The named prims at or below a path.
        self._walks: dict[str, chunks.LayerWalk] = {}
        self._subtrees: set[Sdf.Path] = set()
        self._spots: set[Sdf.Path] = set()

    def notice(self, subtrees: Iterable[Sdf.Path], spots: Iterable[Sdf.Path]) -> None:
        """Paths of the stage where any layer may have changed."""
        self._subtrees.update(subtrees)
        self._spots.update(spots)

    def review(self, layer: Sdf.Layer, paths: Iterable[Sdf.Path]) -> None:
        """Paths of one layer, which may have changed with no notice."""
        if walk := self._walks.get(layer.identifier):
            walk.pending += filter(_may_link, paths)

    def _note(self, table: dict[Sdf.Path, _Holders], named: Sdf.Path, by: Sdf.Path) -> None:
        if (holders := table.get(prim := named.GetPrimPath())) is None:
            holders = table[prim] = _Holders()
            for prefix in prim.GetPrefixes():
                self._below.setdefault(prefix, set()).add(prim)
        holders.add(by.pathString)

    def _read_spec(self, layer: Sdf.Layer, path: Sdf.Path) -> None:
        spec = spec_at(layer, path)
        for key in path_lists(spec):
            edits = spec.GetInfo(key)
            items = (item for name in list_names(edits) for item in getattr(edits, name))
            for named in filter(None, map(_source, items)):
                self._note(self._by_target if key in _LINKS else self._by_source, named, path)

    def _read(self, layer: Sdf.Layer, root: Sdf.Path, whole: bool) -> None:
        paths: list[Sdf.Path] = []
        if root.IsPrimPath() and not layer.GetPrimAtPath(root):  # Deleted.
            return
        if whole:
            layer.Traverse(root, paths.append)
        elif spec := layer.GetPrimAtPath(root):
            paths.append(root)
            for part in (*spec.properties, *spec.variantSets):
                layer.Traverse(part.path, paths.append)
        prims = [
            *filter(Sdf.Path.IsPrimPath, paths),
            *filter(Sdf.Path.IsPrimVariantSelectionPath, paths),
        ]
        composite = {path for path in prims if _is_composite(self._stage.GetPrimAtPath(path))}
        unread, is_plain = list(composite), bool(prims) and _shows_targets(layer)
        if composite or not is_plain:
            unread += (
                path
                for path in filter(Sdf.Path.IsPrimPropertyPath, paths)
                if not path.name.startswith("xformOp")
                and (not is_plain or path.GetParentPath() in composite)
            )
        for path in unread:
            self._read_spec(layer, path)
        for path in filter(Sdf.Path.IsTargetPath, paths):
            self._note(self._by_target, path.targetPath, path.GetParentPath())

    def steps(self) -> chunks.Steps:
        layers = {layer.identifier: layer for layer in self._stage.GetLayerStack()}
        subtrees = Sdf.Path.RemoveDescendentPaths([*filter(_may_link, self._subtrees)])
        spots = [*filter(_may_link, self._spots)]
        self._subtrees, self._spots = set(), set()
        walks, self._walks = self._walks, {}
        for name, layer in layers.items():
            if name not in walks or not walks[name].layer:
                self._walks[name] = chunks.LayerWalk(self._stage, layer, [ROOT])
                continue
            self._walks[name] = walks[name]
            walks[name].pending += places_of(layer, subtrees)
            for place in places_of(layer, spots):
                self._read_spec(layer, place)
        for walk in list(self._walks.values()):
            while walk.pending and walk.layer:
                for path, whole in walk.batch():
                    self._read(walk.layer, path, whole)
                yield
        self.was_read = True

    def read(self) -> None:
        self._pace.catch_up(self.steps, self.was_read)

    def _holders(
        self, table: dict[Sdf.Path, _Holders], named: Iterable[Sdf.Path]
    ) -> Iterator[Sdf.Path]:
        seen: set[str] = set()
        for holder in (holder for prim in named for holder in table.get(prim, ())):
            if holder not in seen:
                seen.add(holder)
                yield Sdf.Path(holder)

    def _within(self, roots: Iterable[Sdf.Path]) -> set[Sdf.Path]:
        self.read()
        return {named for root in roots for named in self._below.get(root, ())}

    def properties(self, roots: Iterable[Sdf.Path]) -> Iterator[Sdf.Path]:
        """The property specs that may point at or into these prims."""
        return self._holders(self._by_target, self._within(roots))

    def arcs(self, roots: Collection[Sdf.Path]) -> set[Sdf.Path]:
        """The prim specs that may be built on these prims, their parts or their parents."""
        lineage = {prefix for root in roots for prefix in root.GetPrefixes()}
        return set(self._holders(self._by_source, self._within(roots) | lineage))

    def heirs(
        self, prims: Sequence[Usd.Prim], among_them: bool = False
    ) -> Iterator[tuple[Sdf.Path, Sdf.Path]]:
        """Each other prim that is built on one of these, its part or parent, with that source."""
        self.read()
        if not self._by_source:
            return
        paths = {prim.GetPath() for prim in prims}
        lineage = {prefix for path in paths for prefix in path.GetPrefixes()}
        layers = self._stage.GetLayerStack()
        for holder in sorted(self.arcs(paths)):
            heir = holder.StripAllVariantSelections()
            specs = (layer.GetPrimAtPath(holder) for layer in layers)
            lists = (spec.GetInfo(key) for spec in specs for key in path_lists(spec))
            for source in (_source(i) for edits in lists for i in edits.GetAddedOrExplicitItems()):
                related = source in lineage or paths.intersection(source.GetPrefixes())
                if related and (among_them or paths.isdisjoint(heir.GetPrefixes())):
                    yield heir, source


def spec_at(layer: Sdf.Layer, path: Sdf.Path) -> Sdf.Spec:
    """For a variant, its prim spec."""
    return layer.GetPropertyAtPath(path) if path.IsPropertyPath() else layer.GetPrimAtPath(path)
