"""The phrases of `add`, `add_light` and `add_camera` that say more than their annotations read."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pxr import Usd

from omni.chat_usd.language import amounts, binding, places
from omni.chat_usd.language.amounts import Written
from omni.chat_usd.language.readers import appearance, lighting, matching, sizing, styling
from omni.chat_usd.language.readers.new_places import name_and_places
from omni.chat_usd.language.resolver import locate
from omni.chat_usd.ops import add_shapes
from omni.chat_usd.ops.add_lights_and_cameras import Aim, Light, OwnSite, add_camera, add_light
from omni.chat_usd.ops.add_shapes import Dimension, Shape
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.directions import DIRECTIONS
from omni.chat_usd.ops.placement import prim_of
from omni.chat_usd.ops.places import Goal, Place
from omni.chat_usd.usd import geometry
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import NoMatch
from omni.chat_usd.usd.scene import Scene

SIZE_WORDS = {"tiny": 0.2, "small": 0.4, "little": 0.4, "big": 3.0, "large": 3.0, "huge": 8.0}
_MEASURES = ("size", "radius", "width", "depth", "height", "length")
_MOUNTS = ("on", "hung_on", "against", "inside", "at", "instead_of")
_WHITE = (1.0, 1.0, 1.0)


def _sizes_like(scene: Scene, shape: Shape, key: str, phrase: str) -> dict[str, float]:
    """In metres. Another thing's size is all three of its sides, except for a sphere."""
    model = matching.model_of(scene, phrase, [], lambda prim: geometry.size_text(scene, prim))
    geometry.require_sizes(scene, [model])
    sizes = geometry.dimensions(scene, model)
    if key != "size" or shape == "sphere":
        if key == "size" or geometry.is_upright_pole(sizes):
            across = max(sizes.values())
        else:
            across = max(sizes["width"], sizes["depth"])
        sizes = {key: across / 2 if key == "radius" else sizes.get(key, across)}
    return {side: size * scene.metres_per_unit for side, size in sizes.items()}


def _lengths(scene: Scene, shape: Shape, key: str, written: Written) -> dict[str, Dimension]:
    if written in SIZE_WORDS:
        return {key: Amount(factor=SIZE_WORDS[str(written)])}
    if found := matching.model_in(written):
        with suppress(NoMatch):
            sizes = _sizes_like(scene, shape, key, found[0])
            change = amounts.size(scene, found[1] or "1x")
            return {side: change(size) for side, size in sizes.items()}
    return {key: amounts.metres(scene, written)}


@binding.reads(add_shapes.add)
def _add(
    scene: Scene,
    shape: Shape,
    count: Written = 1,
    name: str | None = None,
    color: Any = None,
    material: object = None,
    **rest: Any,
) -> Prims:
    written = {key: rest.pop(key, None) for key in _MEASURES}
    name, where = name_and_places(scene, name, rest)
    add_shapes.require_size_or_radius(written["size"], written["radius"])
    sizes: dict[str, Any] = {}
    for key, amount in sizing.sides_apart(written, shape in add_shapes.ROUND_AND_UPRIGHT).items():
        sizes |= _lengths(scene, shape, key, amount)
    if shape == "plane" and matching.model_in(written["size"]):
        sizes.pop("height", None)
    number = amounts.extra(scene, count)
    tint, source = styling.colour_and_material(scene, color, material)
    return add_shapes.add(
        scene, shape, number, name, **sizes, color=tint, material=source, where=where
    )


def _aim(
    scene: Scene,
    aim: Any,
    where: Mapping[str, Any],
    place: Place,
    read_goal: Callable[[Scene, Any], Goal],
) -> Aim | None:
    """In "a light above each table, aimed at it", "it" is that table. It is never the mount."""
    if aim is None:
        return None
    for relation, phrase in where.items():
        is_meant = relation not in _MOUNTS and aim in (phrase, "it", "them")
        if is_meant and isinstance(prim_of(place.sites.get(relation)), Usd.Prim):
            return OwnSite(relation)
    return aim if aim in DIRECTIONS else read_goal(scene, aim)


@binding.reads(add_light)
def _add_light(
    scene: Scene,
    kind: Light = "point",
    count: Written = 1,
    name: str | None = None,
    intensity: Written | None = None,
    color: Any = None,
    temperature: Written | None = None,
    aim: Any = None,
    **where: Any,
) -> Prims:
    name, found = name_and_places(scene, name, where)
    number = amounts.extra(scene, count)
    target = _aim(scene, aim, where, found[0], places.goal)
    settings = lighting.settings(scene, [], intensity, color, temperature)
    if color is not None and "instead_of" in where:
        settings.setdefault("color", _WHITE)  # "3000 K" must not keep the old light's colour.
    return add_light(scene, kind, number, name, **settings, aim=target, where=found)


def _view(scene: Scene, written: Any) -> Goal:
    if places.is_coordinates(written):
        return amounts.point(scene, written)
    return (0.0, 0.0, 0.0) if str(written).endswith("origin") else locate(scene, written)


@binding.reads(add_camera)
def _add_camera(
    scene: Scene,
    aim: Any = None,
    name: str | None = None,
    lens: Written | None = None,
    **where: Any,
) -> Prims:
    name, found = name_and_places(scene, name, where)
    target = _aim(scene, aim or None, where, found[0], _view)
    focal = None if lens is None else appearance.lens_of(scene, lens, [])
    return add_camera(scene, target, name, focal, found)
