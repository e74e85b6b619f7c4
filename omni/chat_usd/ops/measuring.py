"""Look-ups that measure things, where they are, and what lies between them.

The value of an answer is in metres or kilograms, whatever the stage's units.
"""

from dataclasses import replace
from enum import Enum, auto
from typing import Annotated, Literal, TypeAlias, cast

from pxr import Gf, Usd

from omni.chat_usd.ops import free_space
from omni.chat_usd.ops.answers import MOST_TOLD, Subjects, about_each, and_more, focus_on
from omni.chat_usd.ops.arguments import Kind, Seen, Time, Use
from omni.chat_usd.ops.declaration import Answer, look_up
from omni.chat_usd.usd import bodies, geometry, meshes, words
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.quantities import number_text
from omni.chat_usd.usd.scene import Scene, outermost, paths_of


class Datum(Enum):
    """What a distance may be measured from that is no prim."""

    ORIGIN = auto()
    GROUND = auto()


Landmark: TypeAlias = Annotated[Usd.Prim | Datum, Kind.THINGS, Use.ONE]
Dimension = Literal[
    "size", "height", "width", "depth", "length", "radius", "mass", "area", "volume", "triangles"
]
_TOTALS = {"mass": "kg", "area": "m²", "volume": "m³", "triangles": "triangles"}
_ADJECTIVES = {"height": "tall", "width": "wide", "depth": "deep", "length": "long"}
_LENGTHS = (*_ADJECTIVES, "radius")
_TIE = 1e-4  # Measures that differ by a smaller share are equal.


def measured(scene: Scene, prim: Usd.Prim, what: Dimension) -> tuple[float, str]:
    """In metres or kilograms, and in words."""
    if what == "mass":
        mass = bodies.mass(scene, prim)
        return mass, f"weighs {number_text(mass)} kg" if mass else "has no mass set"
    geometry.require_sizes(scene, [prim])
    if not geometry.has_shape(scene, prim):
        raise Refusal(f"{prim.GetPath()} has no shape to measure.")
    if what == "triangles":
        total = meshes.triangle_count(scene, prim)
        text = f"has {words.counted(total, 'triangle')}"
        return total, text if total else f"{text}, as it has no mesh"
    if what == "volume":
        volume = meshes.volume(scene, prim) * scene.metres_per_unit**3
        return volume, f"has a volume of {number_text(volume)} m³"
    sizes = geometry.dimensions(scene, prim)
    if what == "area":
        sides = sorted(size * scene.metres_per_unit for size in sizes.values())
        area = sides[1] * sides[2]
        return area, f"measures {number_text(area)} m² over its two longest sides"
    long = max(sizes["width"], sizes["depth"])
    along = sizes["height"] if geometry.is_upright_pole(sizes) else long
    length = (sizes | {"length": along, "radius": long / 2, "size": max(sizes.values())})[what]
    if what == "size":
        text = f"is {geometry.size_text(scene, prim)}"
    elif what == "radius":
        text = f"has a radius of {scene.length_text(length)}"
    else:
        text = f"is {scene.length_text(length)} {_ADJECTIVES[what]}"
    return length * scene.metres_per_unit, text


def _underside(scene: Scene, prim: Usd.Prim) -> float:
    return float(geometry.bounds(scene, prim).min[scene.up_index])


def _heights_text(scene: Scene, prim: Usd.Prim, level: float) -> str:
    box, up = geometry.bounds(scene, prim), scene.up_index
    low, high = (scene.length_text(corner[up] - level) for corner in (box.min, box.max))
    if low == high:
        return f"a height of {low}"
    return f"its underside at a height of {low} and its top at {high}"


def position_text(scene: Scene, prim: Usd.Prim) -> str:
    return f"({', '.join(map(scene.length_text, scene.world(prim).ExtractTranslation()))})"


@look_up(examples={"where is the pump?": 'position("the pump")'})
def position(scene: Scene, things: Subjects, frame: Time | None = None) -> Answer:
    """Say where it is, and what it rests on."""
    focus_on(scene, things)
    if frame is not None:
        scene = Scene(scene.stage, scene.index, replace(scene.context, time=frame), scene.tick)

    def tell(prim: Usd.Prim) -> str:
        if not geometry.has_shape(scene, prim):
            return f"is at {position_text(scene, prim)}"
        support = free_space.support_of(scene, prim)
        resting = f", on {support.GetPath()}" if support else ""
        return f"is at {position_text(scene, prim)}{resting}, with {_heights_text(scene, prim, 0)}"

    metres = Gf.Vec3d(scene.world(things[0]).ExtractTranslation()) * scene.metres_per_unit
    return Answer(tuple(metres), about_each(things, tell))


@look_up(
    examples={
        "what's the height of the fence": 'measure("the fence", what="height")',
        "how big is the piano": 'measure("the piano")',
    }
)
def measure(scene: Scene, things: Subjects, what: Dimension = "size") -> Answer:
    """Give the size, height, width, depth, length, radius, mass, area, volume or triangles."""
    focus_on(scene, things)
    prims = things
    if what == "mass":
        prims = outermost(prims)
    elif what in _TOTALS:
        prims = [prim for prim in outermost(prims) if geometry.has_shape(scene, prim)] or prims
    if what == "triangles":
        prims = [prim for prim in prims if meshes.triangle_count(scene, prim)] or prims[:1]
    text = about_each(prims, lambda prim: measured(scene, prim, what)[1])
    if what in _LENGTHS and len(prims) == 1:
        text += f" In all it is {geometry.size_text(scene, prims[0])}."
    if what == "height" and len(prims) == 1:
        level = free_space.floor_level(scene)
        if _underside(scene, prims[0]) > level + scene.length(geometry.CONTACT):
            text += f" It has {_heights_text(scene, prims[0], level)}."
    if what in _TOTALS and len(prims) > 1:
        total = sum(measured(scene, prim, what)[0] for prim in prims)
        if total:  # Where none has a mass set, their mass is unknown, and not zero.
            text = f"Together: {number_text(total)} {_TOTALS[what]}. {text}"
    return Answer(measured(scene, prims[0], what)[0], text)


@look_up(
    examples={
        "which is taller, the statue or the fence?": (
            'compare("the statue and the fence", what="height")'
        )
    }
)
def compare(scene: Scene, things: Seen, what: Dimension = "size") -> Answer:
    """Rank several things, largest first."""
    if what == "size":
        scores = {prim: geometry.box_volume(scene, prim) for prim in things}
    else:
        scores = {prim: measured(scene, prim, what)[0] for prim in things}
    prims = sorted(scores, key=scores.__getitem__, reverse=True)
    most = scores[prims[0]]
    leaders = [prim for prim in prims if scores[prim] >= most - _TIE * abs(most)]
    focus_on(scene, leaders)
    verdict = f"The greatest {what}: {words.listed(paths_of(leaders))}"
    if len(prims) == 2 and len(leaders) == 1 and what in _LENGTHS:
        verdict += f", by {scene.length_text((most - scores[prims[1]]) / scene.metres_per_unit)}"
    return Answer(prims, f"{verdict}. {about_each(prims, lambda p: measured(scene, p, what)[1])}")


def _from_origin(scene: Scene, prim: Usd.Prim) -> Answer:
    apart = scene.world(prim).ExtractTranslation().GetLength()
    text = f"{prim.GetPath()} is {scene.length_text(apart)} from the origin."
    return Answer(apart * scene.metres_per_unit, text)


def _from_floor(scene: Scene, prim: Usd.Prim) -> Answer:
    level = free_space.floor_level(scene)
    text = f"From the floor, {prim.GetPath()} has {_heights_text(scene, prim, level)}."
    return Answer((_underside(scene, prim) - level) * scene.metres_per_unit, text)


def _between(scene: Scene, one: Usd.Prim, other: Usd.Prim) -> Answer:
    boxes = geometry.bounds(scene, one), geometry.bounds(scene, other)
    line = boxes[0].GetMidpoint() - boxes[1].GetMidpoint()
    apart, flat = (scene.length_text(way.GetLength()) for way in (line, scene.level(line)))
    text = f"{one.GetPath()} and {other.GetPath()} are {apart} apart from centre to centre"
    if flat != apart:
        text += f" ({flat} on the level)"
    gap = scene.length_text(geometry.gap(*boxes))
    return Answer(line.GetLength() * scene.metres_per_unit, f"{text}, with a gap of {gap}.")


@look_up(
    examples={"how far is the bench from the fountain": 'distance("the bench", "the fountain")'}
)
def distance(scene: Scene, thing: Seen, to: Landmark | None = None) -> Answer:
    """Say how far apart two things are; or how far several are from one, the nearest first."""
    if to is not None and thing[1:]:
        answers = [distance(scene, [each], to) for each in thing if each != to]
        answers.sort(key=lambda answer: cast(float, answer.value))
        focus_on(scene, thing)
        told = " ".join(answer.text for answer in answers[:MOST_TOLD])
        return Answer(answers[0].value, told + and_more(len(answers)))
    ends = list(thing) if to is None else [*thing, to]
    if len(ends) != 2:
        raise ScriptError(f"A distance is between two things, and that is {len(ends)}.")
    one, other = ends
    if isinstance(other, Datum):
        focus_on(scene, [one])
        return _from_origin(scene, one) if other is Datum.ORIGIN else _from_floor(scene, one)
    focus_on(scene, ends)
    if (floor := free_space.floor(scene)) in ends:
        return _from_floor(scene, other if one == floor else one)
    return _between(scene, one, other)


@look_up(examples={"does the keg overlap the fence?": 'overlaps("the keg", "the fence")'})
def overlaps(scene: Scene, things: Seen | None = None, other: Seen | None = None) -> Answer:
    """Say what intersects what."""
    prims = geometry.objects(scene) if things is None else outermost(things)
    pairs: dict[frozenset[Usd.Prim], str] = {}
    for prim in prims:
        if not geometry.has_shape(scene, prim) or (things is None and not scene.is_visible(prim)):
            continue
        near = geometry.vicinity(scene, geometry.bounds(scene, prim))
        for second in other or free_space.neighbours(scene, [prim], near):
            if len(outermost([prim, second])) == 2 and geometry.intersect(scene, prim, second):
                told = f"{prim.GetPath()} with {second.GetPath()}"
                pairs.setdefault(frozenset((prim, second)), told)
    if not pairs:
        return Answer([], "No, I found no overlap.")
    found = [prim for prim in prims if any(prim in pair for pair in pairs)]
    focus_on(scene, found)
    count = words.counted(len(pairs), "overlap")
    return Answer(
        found, f"Yes, {count}, by the boxes of their parts: {words.listed(pairs.values())}."
    )
