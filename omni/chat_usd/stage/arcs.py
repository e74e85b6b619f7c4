"""Finds what points at a prim from within the stage's own layers. It reads each of them whole."""

from collections.abc import Iterator, Sequence
from typing import Any

from pxr import Sdf, Usd

from omni.chat_usd.stage.layer_diff import ROOT

_LINKS = ("targetPaths", "connectionPaths")
_ARCS = ("references", "payload", "inheritPaths", "specializes")


def path_lists(layer: Sdf.Layer, links: bool) -> Iterator[tuple[Sdf.Spec, str]]:
    """Each field that holds composition arcs and, with `links`, targets or connections."""
    paths: list[Sdf.Path] = []
    layer.Traverse(ROOT, paths.append)
    for path in paths:
        if not path.IsPropertyPath():
            spec, keys = layer.GetPrimAtPath(path), set(_ARCS)
        elif links:
            spec, keys = layer.GetPropertyAtPath(path), set(_LINKS)
        else:
            continue
        if spec:
            yield from ((spec, key) for key in keys.intersection(spec.ListInfoKeys()))


def _source(item: Any) -> Sdf.Path:
    if isinstance(item, Sdf.Path):
        return item
    return Sdf.Path.emptyPath if item.assetPath else item.primPath


def heirs(stage: Usd.Stage, prims: Sequence[Usd.Prim]) -> Iterator[tuple[Sdf.Path, Sdf.Path]]:
    """Each other prim that is built on one of these, its part or its parent, with that source."""
    paths = {prim.GetPath() for prim in prims}
    lineage = {prefix for path in paths for prefix in path.GetPrefixes()}
    for layer in stage.GetLayerStack():
        for spec, key in path_lists(layer, links=False):
            heir = spec.path.StripAllVariantSelections()
            for source in map(_source, spec.GetInfo(key).GetAddedOrExplicitItems()):
                related = source in lineage or paths.intersection(source.GetPrefixes())
                if related and paths.isdisjoint(heir.GetPrefixes()):
                    yield heir, source
