"""Finds and makes the specs of one layer."""

from collections.abc import Iterable

from pxr import Sdf

ROOT = Sdf.Path.absoluteRootPath


def variant_specs(spec: Sdf.PrimSpec) -> list[Sdf.PrimSpec]:
    if not spec.HasInfo("variantSetChildren"):  # Far quicker to ask.
        return []
    return [variant.primSpec for group in spec.variantSets for variant in group.variants]


def places_of(layer: Sdf.Layer, paths: Iterable[Sdf.Path]) -> list[Sdf.Path]:
    """The specs that a layer has for paths of the stage: as they are, and inside variants."""
    known = {ROOT: [ROOT]}  # Many paths have the same ancestors.
    return [place for path in paths for place in _places(layer, path, known)]


def _places(
    layer: Sdf.Layer, path: Sdf.Path, known: dict[Sdf.Path, list[Sdf.Path]]
) -> list[Sdf.Path]:
    if (places := known.get(path)) is None:
        parents, element = _places(layer, path.GetParentPath(), known), path.elementString
        wanted = (parent.AppendElementString(element) for parent in parents)
        places = known[path] = list(filter(layer.GetObjectAtPath, wanted))
        if not path.IsPropertyPath():
            for place in places:
                places += [variant.path for variant in variant_specs(layer.GetPrimAtPath(place))]
    return places


def child_names(spec: Sdf.PrimSpec | None) -> list[str]:
    """Seven times quicker than through `nameChildren`."""
    return list(spec.GetInfo("primChildren")) if spec and spec.HasInfo("primChildren") else []


def ensure_prim(layer: Sdf.Layer, path: Sdf.Path) -> None:
    if not layer.GetPrimAtPath(path):
        Sdf.CreatePrimInLayer(layer, path)


def is_empty_over(spec: Sdf.PrimSpec) -> bool:
    is_filled = spec.nameChildren or spec.properties or spec.variantSets
    is_over = spec.specifier == Sdf.SpecifierOver and spec.ListInfoKeys() == ["specifier"]
    return is_over and not is_filled


def drop_empty_overs(layer: Sdf.Layer, paths: Iterable[Sdf.Path]) -> None:
    """Remove these specs and their parents, where they say nothing."""
    for path in paths:
        for prefix in reversed(path.GetPrefixes()):
            if (
                prefix.IsPrimPath()
                and (spec := layer.GetPrimAtPath(prefix))
                and is_empty_over(spec)
            ):
                del layer.GetPrimAtPath(prefix.GetParentPath()).nameChildren[prefix.name]
