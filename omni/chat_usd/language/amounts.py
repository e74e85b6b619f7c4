"""Reads a written amount into the units that operations take."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

from omni.chat_usd.ops import timeline
from omni.chat_usd.usd import colours, quantities, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import ScriptError
from omni.chat_usd.usd.quantities import Quantity, Unit
from omni.chat_usd.usd.scene import Scene

Written: TypeAlias = float | str
_OWN_SIZE = re.compile(
    r"(?:(?P<times>.+) )?(?:its|their) (?:own )?(?P<side>width|depth|height|length|diameter)"
)


def metres(scene: Scene, written: object) -> float:
    return _in_metres(scene, quantities.read(written, Unit.METRE, Unit.STAGE_UNIT))


def _in_metres(scene: Scene, quantity: Quantity) -> float:
    return quantity.value * (scene.metres_per_unit if quantity.unit is Unit.STAGE_UNIT else 1)


def point(scene: Scene, written: str | Sequence[Written]) -> tuple[float, ...]:
    if isinstance(written, str):
        if "origin" in written.lower():
            return (0.0, 0.0, 0.0)
        quantities.require_absolute(written)
        written = quantities.coordinates(written)
    if isinstance(written, int | float):
        raise ScriptError("A position needs three coordinates.")
    return tuple(metres(scene, part) for part in written)


def distance(scene: Scene, written: Written) -> Amount:
    """ "A bit" is a share of the thing's size, and "half" of the way to somewhere."""
    if own := _OWN_SIZE.fullmatch(str(written)):
        times = quantities.read(own["times"], Unit.TIMES).value if own["times"] else 1
        return Amount(factor=times, measure=own["side"])
    if (share := quantities.vagueness(written)) is not None:
        return Amount(factor=share, measure="size")
    part = quantities.stated(written, *Unit)
    if part.unit in quantities.SHARES:
        if quantities.way(str(written)):  # "20% less" is no fifth of the way.
            quantities.read_step(written, *Unit)
        return Amount(factor=part.value / (100 if part.unit is Unit.PERCENT else 1), measure="way")
    return Amount(_in_metres(scene, quantities.read_step(written, Unit.METRE, Unit.STAGE_UNIT)))


def size(scene: Scene, written: Written) -> Amount:
    return quantities.change(written, partial(metres, scene))


def change(scene: Scene, written: Written) -> Amount:
    return quantities.change(written, partial(number, scene))


def count(_scene: Scene, written: Written) -> int:
    return quantities.whole_number(written)


def extra(_scene: Scene, written: Written) -> int:
    return quantities.whole_number(written, is_step=True)


def steps(_scene: Scene, written: Written) -> float:
    return quantities.read_step(written).value


def turn(_scene: Scene, written: Written) -> float:
    return quantities.read_step(written, Unit.DEGREE).value


def number(_scene: Scene, written: object) -> float:
    return quantities.read(written).value


def degrees(_scene: Scene, written: Written) -> float:
    return quantities.read(written, Unit.DEGREE).value


def kilograms(_scene: Scene, written: Written) -> float:
    return quantities.read(written, Unit.KILOGRAM).value


def frames(scene: Scene, written: object, origin: float = 0, rate: float | None = None) -> float:
    """Seconds are counted from `origin`, at the stage's rate unless another is given."""
    if isinstance(written, str) and words.split(written)[-1:] == ["end"]:
        return timeline.usual_end(scene, scene.stage.GetStartTimeCode())
    if written == "start":
        return float(scene.stage.GetStartTimeCode())
    quantity = quantities.read(written, Unit.FRAME, Unit.SECOND)
    if quantity.unit is Unit.SECOND:
        return float(origin + quantity.value * (rate or scene.stage.GetTimeCodesPerSecond()))
    return quantity.value


def frame(scene: Scene, written: Written) -> float:
    """A frame number, seconds from the start of the timeline, or "the end"."""
    return frames(scene, written, scene.stage.GetStartTimeCode())


def speed(_scene: Scene, written: Written) -> float:
    return quantities.per_second(written, Unit.METRE)


def colour(_scene: Scene, written: str | Sequence[float]) -> tuple[float, ...]:
    return colours.required(written)
