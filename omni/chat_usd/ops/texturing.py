"""Image textures, on materials and on lights."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from pxr import Sdf, Usd, UsdShade

from omni.chat_usd.ops.arguments import AngleChange, Change, Prims, Things, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.look import is_only_light, require_surfaces
from omni.chat_usd.usd import (
    image_files,
    looks,
    materials,
    number_lists,
    textures,
    uvs,
    versions,
    words,
)
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Question, Refusal
from omni.chat_usd.usd.looks import Look
from omni.chat_usd.usd.material_edits import named_inputs, take_texture_off
from omni.chat_usd.usd.scene import Scene, outermost
from omni.chat_usd.usd.shader_graphs import Wiring
from omni.chat_usd.usd.surface_shaders import Placement, plain, surfaces, unknown_surfaces

Channel = Literal["color", "normal", "roughness", "metallic", "opacity", "glow", "occlusion"]
_LIGHT_FILE = "inputs:texture:file"


def _changed(changes: tuple[Amount, Amount] | None, now: tuple[float, ...]) -> tuple[float, ...]:
    return (
        tuple(change(part) for change, part in zip(changes, now, strict=True)) if changes else now
    )


@dataclass(frozen=True)
class _Layout:
    """What a request says of a texture's placement. The rest is kept."""

    tiling: tuple[Amount, Amount] | None
    size: Amount | None
    offset: tuple[Amount, Amount] | None
    rotation: Amount | None

    def __bool__(self) -> bool:
        return (self.tiling, self.size, self.offset, self.rotation) != (None,) * 4

    def __call__(self, now: Placement) -> Placement:
        growth = self.size(1) if self.size else 1
        if growth <= 0 or 0 in (tiling := _changed(self.tiling, now.tiling)):
            raise Refusal("A texture's tiling cannot be zero, and its size must be above zero.")
        return Placement(
            plain([repeats / growth for repeats in tiling]),
            plain(_changed(self.offset, now.offset)),
            plain(now.rotation if self.rotation is None else self.rotation(now.rotation)),
        )


def _files(scene: Scene, look: Look, channel: str | None) -> list[tuple[str, Placement] | None]:
    """The image in the channel, or in each, on every surface that could have one there."""
    material = UsdShade.Material.Get(scene.stage, look.material) if look.material else None
    found = (
        surface.texture(key, scene.time)
        for surface in (surfaces(material) if material else [])
        for key in surface.dialect.channels
        if channel in (None, key)
    )
    return [(texture.file, texture.placement) if texture else None for texture in found]


def _images(scene: Scene, part: Usd.Prim) -> list[tuple[str, str]]:
    """Each channel that has an image, with its file."""
    if is_only_light(part):
        file = part.HasAttribute(_LIGHT_FILE) and part.GetAttribute(_LIGHT_FILE).Get(scene.time)
        return [("color", file.resolvedPath)] if file else []
    look = looks.look_of(scene, part)
    return [(key, got[0]) for key in get_args(Channel) for got in _files(scene, look, key) if got]


def versioned_images(scene: Scene, prim: Usd.Prim) -> dict[tuple[str, str], Prims]:
    """By channel and file, the parts that have an image with a version in its path."""
    found: dict[tuple[str, str], Prims] = {}
    for part in looks.painted_parts(prim):
        scene.tick()
        for channel, file in set(_images(scene, part)):
            if versions.has_one(file):
                found.setdefault((channel, file), []).append(part)
    return found


def _uv_name(scene: Scene, prims: Prims) -> str:
    """What the first of them with UVs calls those."""
    parts = [part for prim in prims for part in looks.painted_parts(prim, 200)]
    own = [name for part in parts for name in uvs.names(part)[:1]]
    return next(iter(own), uvs.USUAL)


def _rework(
    scene: Scene,
    prims: Prims,
    edit: Callable[[UsdShade.Material], None],
    is_needed: Callable[[Look], bool],
) -> None:
    """A material that is named changes for all its users, and any other only for these prims."""
    solid = [prim for prim in prims if not prim.IsA(UsdShade.Material)]
    for prim in prims:
        if prim.IsA(UsdShade.Material) and is_needed(looks.look_of(scene, prim)):
            edit(UsdShade.Material(scene.opened(prim)))
    with materials.sparing_heirs(scene, solid):
        materials.rework(scene, scene.prims(prim.GetPath() for prim in solid), edit, is_needed)


def _put(scene: Scene, material: UsdShade.Material, channel: str, file: str, uv: str) -> None:
    known = surfaces(material)
    if not (able := [surface for surface in known if textures.can_take(surface, channel)]):
        kinds = [surface.dialect.name for surface in known] + unknown_surfaces(material)
        raise Refusal(
            f"I cannot put a {channel} texture on {material.GetPath()}, whose shader is "
            f"{words.listed(kinds) or 'missing'}. Give it a new material first."
        )
    wiring = Wiring(scene, material, named_inputs(material, channel))
    for surface in able:
        textures.put(wiring, surface, channel, file, textures.uv_name(surface, scene.time) or uv)


def _lay_out(scene: Scene, material: UsdShade.Material, layout: _Layout, uv: str) -> None:
    found = []
    for surface in surfaces(material):
        own = (surface.texture(key, scene.time) for key in surface.dialect.channels)
        found += [(surface, texture.placement) for texture in own if texture and texture.file][:1]
    everything = {
        entry.GetAttr().GetPath() for s, _ in found for entry in textures.layout_inputs(s)
    }
    for surface, now in found:
        textures.place(Wiring(scene, material, everything), surface, now, layout(now), uv)


def _provide_uvs(scene: Scene, prims: Prims) -> None:
    for path in [part.GetPath() for prim in prims for part in looks.painted_parts(prim)]:
        part = scene.stage.GetPrimAtPath(path)
        known = surfaces(material) if (material := looks.bound_material(part)) else []
        names = [textures.uv_name(surface, scene.time) for surface in known]
        for name in filter(None, names):
            uvs.provide(scene, part, name)
        if known and not uvs.names(part := scene.stage.GetPrimAtPath(path)):
            uvs.provide(scene, part, uvs.USUAL)


def _light_files(scene: Scene, prims: Prims) -> list[Usd.Attribute]:
    lights = [light for prim in prims for light in looks.painted_parts(prim)]
    if bare := [light.GetPath() for light in lights if not light.HasAttribute(_LIGHT_FILE)]:
        raise Refusal(f"Only dome and rect lights take an image, and not {words.listed(bare)}.")
    return [scene.editable(light).GetAttribute(_LIGHT_FILE) for light in lights]


def _require_texture(scene: Scene, prims: Prims, channel: str | None) -> None:
    worn = {looks.look_of(scene, part) for prim in prims for part in looks.painted_parts(prim)}
    if not any(any(_files(scene, look, channel)) for look in worn):
        others = words.listed(sorted({key for look in worn for key in look.textured}))
        raise Refusal(
            f"I found no {channel + ' ' if channel else ''}texture that I can edit on "
            f"{words.listed(prim.GetPath() for prim in prims)}."
            + (f" It has textures for {others}." if others and channel else "")
        )


@operation(
    touches=Aspect.LOOK | Aspect.PROPERTIES,
    examples={
        "use maps/tiles_n.png as the counter's normal map": (
            'set_texture("the counter", file="maps/tiles_n.png", channel="normal")'
        ),
        "repeat the texture on the ground 6 times": 'set_texture("the ground", tiling="6")',
    },
)
def set_texture(
    scene: Scene,
    things: Things,
    file: Words | None = None,
    channel: Channel = "color",
    tiling: Words | None = None,
    size: Change | None = None,
    offset: Words | None = None,
    rotation: AngleChange | None = None,
) -> Prims:
    """Put on or swap an image, also on a dome light. tiling: repeats, "4" or "4 x 2".

    `size` makes the pattern larger or smaller. Tiling, size, offset and rotation apply to all the
    textures of a material. A mesh with no UVs gets a box projection.
    """
    layout = _Layout(
        number_lists.pair_change(tiling, "tiling") if tiling else None,
        size,
        number_lists.pair_change(offset, "offset") if offset else None,
        rotation,
    )
    if not file and not layout:
        raise Question("Which image file should it have?")
    require_surfaces(scene, prims := outermost(things))
    paths, lights = [prim.GetPath() for prim in prims], list(filter(is_only_light, prims))
    if lights and layout:
        raise Refusal("A light's image cannot be tiled. Rotate the light to turn it.")
    prims = [prim for prim in prims if not is_only_light(prim)]
    address = image_files.locate(scene, file) if file else ""
    authored, uv = image_files.as_authored(scene, address), _uv_name(scene, prims)
    for attribute in _light_files(scene, lights):
        scene.write(attribute, Sdf.AssetPath(authored))
    if not file:
        _require_texture(scene, prims, None)

    def is_needed(look: Look) -> bool:
        files = [found and os.path.normpath(found[0]) for found in _files(scene, look, channel)]
        placements = [found[1] for found in _files(scene, look, None) if found and found[0]]
        is_new = bool(file) and set(files) != {os.path.normpath(address)}
        return is_new or any(layout(now) != now for now in placements)

    def edit(material: UsdShade.Material) -> None:
        if file:
            _put(scene, material, channel, authored, uv)
        if layout:
            _lay_out(scene, material, layout, uv)

    solid = [prim.GetPath() for prim in prims if not prim.IsA(UsdShade.Material)]
    _rework(scene, prims, edit, is_needed)
    if file:
        _provide_uvs(scene, scene.prims(solid))
    return scene.prims(paths)


@operation(
    touches=Aspect.LOOK | Aspect.PROPERTIES,
    examples={"lose the gate's roughness map": 'remove_texture("the gate", channel="roughness")'},
)
def remove_texture(scene: Scene, things: Things, channel: Channel | None = None) -> Prims:
    """Take off one texture, or all of them. The material stays."""
    require_surfaces(scene, prims := outermost(things))
    paths, lights = [prim.GetPath() for prim in prims], list(filter(is_only_light, prims))
    for attribute in _light_files(scene, lights):
        if attribute.Get(scene.time):
            scene.write(attribute, Sdf.AssetPath())
    if prims := [prim for prim in prims if not is_only_light(prim)]:
        _require_texture(scene, prims, channel)

    def edit(material: UsdShade.Material) -> None:
        for key in [channel] if channel else looks.CHANNELS:
            take_texture_off(scene, material, key)

    _rework(scene, prims, edit, lambda look: any(_files(scene, look, channel)))
    return scene.prims(paths)
