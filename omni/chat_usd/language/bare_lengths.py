"""Decides whether a message's lengths without a unit are metres or the stage's own units.

All of one call's numbers share a reading: the one that suits the size of the things or, failing
that, of the scene. Where both do, the last request's holds. Where that one does not suit, or
neither does, the user is asked.
"""

import math
import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from pxr import Usd, UsdGeom

from omni.chat_usd.language import resolver
from omni.chat_usd.ops import Operation
from omni.chat_usd.ops.arguments import Kind
from omni.chat_usd.usd import geometry, quantities
from omni.chat_usd.usd.errors import Question, StageError
from omni.chat_usd.usd.quantities import Quantity, Unit
from omni.chat_usd.usd.scene import Scene

_MOST_MEASURED = 100
# The lengths that suit a thing, as multiples of its size.
_SUITABLE = {Kind.SIZE: (1 / 8, 8), Kind.POINT: (1 / 4, 10), Kind.DISTANCE: (1 / 20, 10)}
_LEAST_SHARE = 1 / 200  # Of a thing's size, for a length to be conceivable.
_SCENE_REACHES = 3  # How far beyond the scene a thing may be sent.


def _kind(entry: Operation, name: str, arguments: Mapping[str, Any]) -> Kind | None:
    """POINT, SIZE or DISTANCE. None for an argument that is no length."""
    kind = entry.parameters[name].kind
    if kind is Kind.VALUE and entry.name in ("set_attribute", "keyframe"):
        name = str(arguments["attribute"]).lower()
        is_measure = name in ("height", "width", "depth", "length")
        return Kind.POINT if name in ("position", "location") else Kind.SIZE if is_measure else None
    if kind is Kind.POINT or (kind is Kind.LENGTH and name in ("x", "y", "z")):
        return Kind.POINT
    if kind is Kind.SIZE and not quantities.way(str(arguments[name])):
        return Kind.SIZE
    is_length = kind in (Kind.LENGTH, Kind.DISTANCE, Kind.SIZE)
    return Kind.DISTANCE if is_length or (entry.name, name) == ("spread", "by") else None


def _bare_amounts(text: str) -> list[Quantity]:
    """Not the 2 of "lamp 2", nor the 4 of "6 metres by 4"."""
    found = [a for a in quantities.mentioned(text) if not quantities.is_in_a_name(text, a)]
    return found if all(amount.unit is Unit.NONE for amount in found) else []


def _numbers(value: object) -> Iterator[float]:
    if isinstance(value, tuple | list):
        for item in value:
            yield from _numbers(item)
    elif isinstance(value, str):
        for amount in _bare_amounts(value):
            amount.require_clear()
            yield abs(amount.value)
    elif isinstance(value, int | float):
        yield abs(value)


def _in_stage_units(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(map(_in_stage_units, value))
    if isinstance(value, int | float):
        return f"{value!r} units"
    for amount in reversed(_bare_amounts(value) if isinstance(value, str) else []):
        value = f"{value[: amount.end]} units{value[amount.end :]}"
    return value


def _size(scene: Scene, things: Sequence[Usd.Prim], measure: str) -> float:
    """The middle one among the things, or else on the stage. An empty stage is of human scale."""
    for prims in (things, geometry.each_object(scene)):
        solid = (prim for prim in islice(prims, _MOST_MEASURED) if geometry.has_shape(scene, prim))
        measured = (geometry.dimensions(scene, prim) for prim in solid)
        if sizes := [size for m in measured if (size := m.get(measure) or max(m.values()))]:
            return float(statistics.median_low(sizes))
    return 1 / scene.metres_per_unit


def _reach(scene: Scene) -> float:
    """How far the scene extends from the origin."""
    purposes = [UsdGeom.Tokens.default_, UsdGeom.Tokens.render]
    boxes = UsdGeom.BBoxCache(scene.time, purposes, useExtentsHint=True)
    box = boxes.ComputeWorldBound(scene.stage.GetPseudoRoot()).ComputeAlignedRange()
    return 0 if box.IsEmpty() else float(max(map(abs, (*box.min, *box.max))))


def _stage_units_suit(scene: Scene, lengths: Sequence[tuple[Kind, float, float]]) -> bool:
    """Each of the `lengths` is a kind, a number, and the size of the thing that it is for."""

    def suits(scale: float, is_strict: bool) -> bool:
        for kind, number, size in lengths:
            least, most = (share * size for share in _SUITABLE[kind])
            if not is_strict:
                least = _LEAST_SHARE * size
            if number * scale > most and (kind is Kind.POINT or not is_strict):
                most = _SCENE_REACHES * _reach(scene)
            if not least <= number * scale <= most:
                return False
        return True

    earlier = {edit.in_stage_units for edit in scene.context.last_edits} - {None}
    scales = {True: 1, False: 1 / scene.metres_per_unit}
    for is_strict in (True, False):
        if suitable := {reading for reading, scale in scales.items() if suits(scale, is_strict)}:
            if len(left := suitable & earlier if earlier else suitable) == 1:
                return left.pop()
            break
    number = max(number for _, number, _ in lengths)
    said = f"{number:g}"
    raise Question(
        f"Does {said} mean {said} m, or {said} of the stage's units ({scene.length_text(number)})? "
        "Please say it again with a unit."
    )


def settled(
    scene: Scene, entry: Operation, arguments: dict[str, Any], literals: Collection[float]
) -> dict[str, Any]:
    """The arguments, with "units" after bare lengths where they are not metres.

    `literals` are the numbers in the program's text. One that it worked out stays metres, as the
    look-ups that it came from give metres.
    """
    if math.isclose(scene.metres_per_unit, 1):
        return arguments
    kinds = {name: kind for name in arguments if (kind := _kind(entry, name, arguments))}
    given = {name: arguments[name] for name in kinds}
    for name, value in given.items():
        if kinds[name] is Kind.POINT and isinstance(value, str):
            given[name] = value if any(map(str.isalpha, value)) else quantities.coordinates(value)
    numbers = {
        name: found for name in given if (found := list(filter(None, _numbers(given[name]))))
    }
    items = (item for v in given.values() for item in (v if isinstance(v, tuple | list) else [v]))
    if not numbers or any(isinstance(n, int | float) and abs(n) not in literals for n in items):
        return arguments
    things: Sequence[Usd.Prim] = []
    if "things" in arguments:
        with suppress(StageError):  # The call itself will say what is wrong.
            things = resolver.locate(scene, arguments["things"])
    attribute = str(arguments.get("attribute", "")).lower()
    if attribute and any(
        t.HasAttribute(attribute) or t.HasAttribute(f"inputs:{attribute}") for t in things
    ):
        return arguments
    lengths = [
        (kinds[name], number, _size(scene, things, attribute or name))
        for name, found in numbers.items()
        if kinds[name] is not Kind.POINT
        for number in found
    ]
    if place := [n for name in numbers if kinds[name] is Kind.POINT for n in numbers[name]]:
        lengths.append((Kind.POINT, max(place), _size(scene, things, "")))
    scene.in_stage_units = _stage_units_suit(scene, lengths)
    if not scene.in_stage_units:
        return arguments
    return arguments | {name: _in_stage_units(given[name]) for name in numbers}
