"""Random differences. The same request on the same stage gives the same ones."""

import colorsys
import math
import random
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeAlias

from pxr import Gf, Usd

from omni.chat_usd.ops import arrange, attributes, contact, look, moving, physics, rotating, scaling
from omni.chat_usd.ops.arguments import Kind, Number, Prims, Things, Value, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import heading
from omni.chat_usd.usd import (
    bodies,
    colours,
    looks,
    physics_materials,
    quantities,
    transforms,
    units,
    values,
)
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.quantities import Unit, number_text
from omni.chat_usd.usd.scene import Scene, paths_of

# Its offset is degrees for a rotation, and a share for a size. For a position it is a distance.
# For any of `VALUES` it is as it was written.
Spread: TypeAlias = Annotated[Amount, Kind.VALUE]
Range: TypeAlias = tuple[Any, Any] | None

VALUES = ("mass", "friction", "value")
_SHARES_OF_A_LOOK = ("roughness", "metallic", "opacity")
_ANY_ANGLE = Amount(180)
_USUAL_SHARE = Amount(0.3)
_USUAL_DISTANCE = Amount(factor=0.2, measure="size")
_GOLDEN_RATIO = 0.618  # Steps of this size keep any number of hues apart.


def _size_range(share: float) -> float:
    """Never all of the size, which would leave nothing."""
    if not 0 < share <= 1:
        raise Refusal(f"Sizes can vary by up to 100%, and not by {number_text(share * 100)}%.")
    return min(share, 0.9)


def _ends(ends: tuple[Any, Any], read: Callable[[Any], float]) -> tuple[float, float]:
    """In "from 2 to 5 kg" the unit is for both."""
    low, high = map(read, units.with_shared_unit(*ends))
    if low > high:
        raise Refusal(f"The low end, {ends[0]}, is above the high end, {ends[1]}.")
    return low, high


def _share(written: object) -> float:
    found = quantities.read(written, *quantities.SHARES)
    return found.value / 100 if found.unit is Unit.PERCENT else found.value


def _drawn(chance: random.Random, read: Callable[[Any], float], by: Any, ends: Range) -> Amount:
    """A value within the ends, or a change of at most `by`."""
    if ends:
        return Amount(chance.uniform(*_ends(ends, read)))
    most = f"{_USUAL_SHARE.offset:%}" if by is None else by
    if isinstance(most, str) and (vague := quantities.vagueness(most)) is not None:
        return Amount(factor=1 + chance.uniform(-1, 1) * _size_range(vague))
    if any(amount.unit is Unit.PERCENT for amount in quantities.mentioned(str(most))):
        return Amount(factor=1 + chance.uniform(-1, 1) * _size_range(_share(str(most).lstrip("±"))))
    return Amount(chance.uniform(-1, 1) * read(most), 1)


def _vary_attribute(
    scene: Scene, attribute: Usd.Attribute, chance: random.Random, by: Any, ends: Range
) -> None:
    def read(written: object) -> float:
        return values.absolute(scene, attribute, written)

    present = attribute.Get(scene.time)
    if values.is_number(attribute.GetTypeName()):
        change = _drawn(chance, read, by, ends)
        is_whole = isinstance(values.zero_of(attribute.GetTypeName()), int)
        value: Any = round(change(present or 0)) if is_whole else change
    elif not hasattr(present, "dimension"):
        if not (options := ends or attribute.GetMetadata("allowedTokens")):
            options = (True, False) if isinstance(present, bool) else ()
        if not options:
            raise Refusal(f"{attribute.GetName()} holds no number. Give two values to choose from.")
        value = chance.choice(list(options))
    elif ends:
        low, high = (
            [end] * len(present)
            if isinstance(end, int | float)
            else values.read(scene, attribute, end)
            for end in ends
        )
        low, high = (list(end) * (len(present) if len(end) == 1 else 1) for end in (low, high))
        value = [chance.uniform(a, b) for a, b in zip(low, high, strict=False)]
    else:
        value = [_drawn(chance, read, by, None) for _ in present]
    scene.update(attribute, values.converter(attribute, value))


def _vary_value(
    scene: Scene, prim: Usd.Prim, name: str, chance: random.Random, by: Any, ends: Range
) -> None:
    if name == "mass":
        if not (ends or bodies.mass(scene, prim)):
            raise Refusal(f"{prim.GetPath()} has no mass to vary. Give a low and a high.")
        mass = _drawn(chance, lambda each: quantities.read(each, Unit.KILOGRAM).value, by, ends)
        physics.set_mass(scene, [prim], mass)
    elif name == "friction":
        contact.physics_material(scene, [prim], _drawn(chance, _share, by, ends))
    elif name in ("restitution", "bounce"):
        contact.physics_material(scene, [prim], bounce=_drawn(chance, _share, by, ends))
    elif name in _SHARES_OF_A_LOOK:
        share: dict[str, Any] = {name: _drawn(chance, _share, by, ends)}
        look.paint(scene, [prim], **share)
    else:
        for attribute in attributes.settable(scene, prim, name):
            _vary_attribute(scene, attribute, chance, by, ends)


def _holders(scene: Scene, things: Prims, name: str) -> Prims:
    """Each gets a value of its own: the links of a robot do, and the members of a group."""
    if name not in ("mass", "friction", "restitution", "bounce", *_SHARES_OF_A_LOOK):
        return things
    if name not in _SHARES_OF_A_LOOK and all(map(bodies.bodies_in, things)):
        return [body for prim in things for body in bodies.bodies_in(prim)]
    return arrange.several(scene, things) if all(map(transforms.can_move, things)) else things


def _present(scene: Scene, prim: Usd.Prim) -> str:
    """What it is like now, so that asking again gives other values."""
    parts = [prim, *filter(None, map(physics_materials.bound, bodies.colliders_in(prim)[:1]))]
    held = (a for part in parts for a in part.GetAuthoredAttributes())
    numbers = [a.Get(scene.time) for a in held if values.is_number(a.GetTypeName())]
    return f"{numbers} {[looks.look_of(scene, p).roughness for p in looks.painted_parts(prim, 1)]}"


def _colour(written: Any) -> Gf.Vec3d:
    if isinstance(written, int | float) or not (found := colours.parse(written)):
        raise Refusal(f'I do not know the colour "{written}".')
    return Gf.Vec3d(*found)


def _step(
    scene: Scene, prim: Usd.Prim, chance: random.Random, axis: str | None, ends: tuple[Any, Any]
) -> Gf.Vec3d:
    low, high = _ends(ends, scene.length)
    if axis is None:
        return scene.right * chance.uniform(low, high) + scene.front * chance.uniform(low, high)
    way = heading(scene, axis)
    return way * (chance.uniform(low, high) - Gf.Dot(way, scene.world(prim).ExtractTranslation()))


@operation(
    touches=Aspect.POSE | Aspect.LOOK | Aspect.PROPERTIES | Aspect.PHYSICS | Aspect.VISIBILITY,
    examples={
        "randomize the rotation of the kegs": 'randomize("the kegs", "rotation")',
        "give the kegs a random mass from 2 kg to 9 kg, seed 4": (
            'randomize("the kegs", "mass", low="2 kg", high="9 kg", seed=4)'
        ),
    },
)
def randomize(
    scene: Scene,
    things: Things,
    what: Literal["rotation", "size", "color", "position", "mass", "friction", "value"],
    by: Spread | None = None,
    low: Value | None = None,
    high: Value | None = None,
    attribute: Words | None = None,
    axis: Literal["x", "y", "z"] | None = None,
    seed: Number | None = None,
) -> Prims:
    """Vary each by chance: at most `by` either way, or from low to high. "value" is any attribute.

    The low and high of a rotation, a size and a position are counted from how the thing is now;
    but those of a position on one `axis` are coordinates. The same seed gives the same draws.
    """
    if (low is None) != (high is None):
        raise ScriptError("randomize needs both a low and a high, or neither.")
    if (what == "value") != (attribute is not None):
        raise ScriptError('An attribute is randomized as randomize(things, "value", attribute=).')
    ends, name = None if low is None else (low, high), attribute or what
    prims = _holders(scene, things, name) if what in VALUES else arrange.several(scene, things)
    if seed is not None:
        chance = random.Random(f"{float(seed)} {name} {axis}")
    elif what in VALUES:
        chance = random.Random(f"{name} {_present(scene, prims[0])}")
    else:
        chance = random.Random(f"{scene.world(prims[0])} {looks.colour_words(scene, prims[0])}")
    first_hue, paths = chance.random(), paths_of(prims)
    for number, prim in enumerate(map(scene.stage.GetPrimAtPath, paths)):
        scene.tick()
        share = chance.uniform(-1, 1)
        if what in VALUES:
            _vary_value(scene, prim, name, chance, by, ends)
        elif what == "rotation":
            angle = share * (by or _ANY_ANGLE).offset
            if ends:
                angle = chance.uniform(
                    *_ends(ends, lambda a: quantities.read(a, Unit.DEGREE).value)
                )
            rotating.rotate(scene, [prim], angle, axis or "up")
        elif what == "size":
            factor = 1 + share * _size_range((by or _USUAL_SHARE).offset)
            factor = chance.uniform(*_ends(ends, _share)) if ends else factor
            scaling.scale(scene, [prim], Amount(factor=factor))
        elif what == "color" and ends:
            look.paint(scene, [prim], tuple(Gf.Lerp(chance.random(), *map(_colour, ends))))
        elif what == "color":
            hue = (first_hue + number * _GOLDEN_RATIO) % 1
            look.paint(scene, [prim], colorsys.hsv_to_rgb(hue, 0.85, 0.7 + share * 0.2))
        elif ends:
            transforms.translate(scene, prim, _step(scene, prim, chance, axis, ends))
        else:
            angle = chance.uniform(0, math.tau)
            way = scene.right * math.cos(angle) + scene.front * math.sin(angle)
            step = share * moving.length_of(scene, by or _USUAL_DISTANCE, prim)
            transforms.translate(scene, prim, (heading(scene, axis) if axis else way) * step)
    return scene.prims(paths)
