"""Reads what a prim looks like: from its material's own shader, or its display colour."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, cast

from pxr import Sdf, Tf, Usd, UsdGeom, UsdLux, UsdShade

from omni.chat_usd.usd import colours, dialects
from omni.chat_usd.usd.colours import Rgb
from omni.chat_usd.usd.dialects import Dialect
from omni.chat_usd.usd.index import EVERYWHERE
from omni.chat_usd.usd.scene import Scene, is_light, subtree
from omni.chat_usd.usd.surface_shaders import Surface, Texture, plain, surfaces, unknown_surfaces

PREVIEW_SURFACE, BLACK = dialects.PREVIEW_SURFACE, dialects.BLACK
PURPOSES = ("", "preview", "full")
CHANNELS = tuple(dialects.PREVIEW.channels)
VALUES = ("color", "roughness", "metallic", "opacity", "glow")
_GPRIM = Tf.Type.Find(UsdGeom.Gprim)


@dataclass(frozen=True)
class Look:
    """The appearance of a surface. None stands for a value that is textured or not given.

    A textured colour is its tint, if it has one. `unknown` names the material's surface shaders
    that can be neither read nor edited.
    """

    material: str = ""
    color: Rgb | None = None
    roughness: float | None = 0.5
    metallic: float | None = 0.0
    opacity: float | None = 1.0
    glow: Rgb | None = BLACK
    textures: tuple[Texture, ...] = ()
    unknown: tuple[str, ...] = field(default=(), compare=False)

    @property
    def textured(self) -> tuple[str, ...]:
        return tuple(texture.channel for texture in self.textures)


def shaders(material: UsdShade.Material) -> list[tuple[UsdShade.Shader, Dialect]]:
    """Each surface shader of a known kind; a material can have one for each renderer."""
    return [(surface.shader, surface.dialect) for surface in surfaces(material)]


def _reads_a_file(material: UsdShade.Material) -> bool:
    nodes = map(UsdShade.ConnectableAPI, subtree(material.GetPrim()))
    inputs = (entry for node in nodes if node for entry in node.GetInputs())
    return any(entry.GetTypeName() == Sdf.ValueTypeNames.Asset and entry.Get() for entry in inputs)


def _shown(surface: Surface, key: str, texture: Texture | None, time: float) -> Any:
    if texture:
        return texture.gain if key in dialects.COLOURED and texture.gain != dialects.WHITE else None
    if surface.is_from_primvar(key) or (key == "color" and not surface.is_given(key, time)):
        return None
    return surface.value(key, time)


def material_look(material: UsdShade.Material, time: float) -> Look:
    """Each channel is read from the first of its surfaces that has it."""
    known = surfaces(material)
    look = Look(str(material.GetPath()), unknown=tuple(unknown_surfaces(material)))
    if not known and _reads_a_file(material):
        return replace(look, textures=(Texture("color", gain=dialects.WHITE),))
    values, found = {}, []
    for key in CHANNELS:
        if surface := next((s for s in known if key in s.dialect.channels), None):
            found.append(texture := surface.texture(key, time))
            if key in VALUES:
                values[key] = _shown(surface, key, texture, time)
    return replace(look, textures=tuple(filter(None, found)), **values)


def materials_by_purpose(prim: Usd.Prim) -> dict[Sdf.Path, list[str]]:
    """Each material that it shows, with the purposes that it does so for."""
    found: dict[Sdf.Path, list[str]] = {}
    bindings = UsdShade.MaterialBindingAPI(prim)
    for purpose in PURPOSES:
        if material := bindings.ComputeBoundMaterial(purpose)[0]:
            found.setdefault(material.GetPath(), []).append(purpose)
    return found


def bound_material(prim: Usd.Prim) -> UsdShade.Material:
    bindings = UsdShade.MaterialBindingAPI(prim)
    found = (bindings.ComputeBoundMaterial(purpose)[0] for purpose in PURPOSES)
    return next(filter(None, found), UsdShade.Material())


def is_paintable(prim: Usd.Prim) -> bool:
    if prim.IsA(UsdGeom.Subset):
        return bool(prim.GetRelationship("material:binding"))
    return bool(prim.IsA(UsdGeom.Gprim))


def look_of(scene: Scene, part: Usd.Prim) -> Look:
    if is_light(part) and not part.IsA(UsdGeom.Gprim):
        return Look(color=plain(UsdLux.LightAPI(part).GetColorAttr().Get(scene.time)))
    if material := UsdShade.Material(part) or bound_material(part):
        if (key := (Look, material.GetPath())) not in scene.cache:
            scene.cache[key] = material_look(material, scene.time)
        return cast(Look, scene.cache[key])
    primvars = map(
        UsdGeom.PrimvarsAPI(part).FindPrimvarWithInheritance, ("displayColor", "displayOpacity")
    )
    colour, opacity = (primvar.Get(scene.time) if primvar else None for primvar in primvars)
    return Look(
        color=plain(colour[0]) if colour else None, opacity=plain(opacity[0]) if opacity else 1.0
    )


def painted_parts(root: Usd.Prim, limit: int | None = None) -> list[Usd.Prim]:
    """The prims that give `root` its look: its surfaces, else its lights, else itself."""
    # A walk takes ten times as long as this test, even over one prim.
    is_bare = Usd.Prim.IsA(root, _GPRIM) and not Usd.Prim.GetFilteredChildren(root, EVERYWHERE)
    if is_bare or root.IsA(UsdShade.Material) or root.IsA(UsdGeom.Subset):
        return [root]
    surfaces = list(islice(filter(is_paintable, subtree(root)), limit))
    return surfaces or list(islice(filter(is_light, subtree(root)), limit))


def colour_words(scene: Scene, prim: Usd.Prim) -> list[str]:
    """Return the colour name of each of the prim's parts that has a colour."""
    found = (look_of(scene, part).color for part in painted_parts(prim, 200))
    return [colours.family(colour) for colour in found if colour]


def materials_of_each(prims: Sequence[Usd.Prim]) -> list[list[Usd.Prim]]:
    """Return the materials bound to the parts of each prim.

    All are asked for in one go, as USD then reads each binding once.
    """
    owners: list[int] = []
    parts: list[Usd.Prim] = []
    for owner, prim in enumerate(prims):
        own = painted_parts(prim)
        parts += own
        owners += [owner] * len(own)
    bound: list[Usd.Prim | None] = [None] * len(parts)
    for purpose in PURPOSES:
        unbound = [place for place, material in enumerate(bound) if material is None]
        asked = [parts[place] for place in unbound]
        found = UsdShade.MaterialBindingAPI.ComputeBoundMaterials(asked, purpose)[0]
        for place, prim in zip(unbound, map(UsdShade.Material.GetPrim, found), strict=True):
            bound[place] = prim or None
    worn: list[dict[Usd.Prim, None]] = [{} for _ in prims]
    for owner, material in zip(owners, bound, strict=True):
        if material is not None:
            worn[owner][material] = None
    return list(map(list, worn))


def materials_of(prim: Usd.Prim) -> list[Usd.Prim]:
    return materials_of_each([prim])[0]
