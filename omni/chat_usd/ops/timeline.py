"""The stage's frame range and rate."""

import math
from typing import Annotated, TypeAlias

from omni.chat_usd.ops.arguments import Kind, Number, Prims, Time
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.stage_settings import in_the_root
from omni.chat_usd.usd import quantities
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.quantities import Unit, number_text
from omni.chat_usd.usd.scene import Scene

Duration: TypeAlias = Annotated[float, Kind.TIME]  # A number of frames.
DurationChange: TypeAlias = Annotated[Amount, Kind.TIME]
Span: TypeAlias = Annotated[object, Kind.VALUE]  # A duration as it is written, for `frames_in`.

USUAL_SECONDS = 2  # How long an animation lasts where nothing says.


class _Overrun(str):
    """The sentence on keys beyond the timeline. A later call may yet make room for the `last`."""

    last: float


def tell_overrun(scene: Scene, last: float) -> None:
    """Say in the reply that keys lie beyond the timeline, where they will not play."""
    if scene.has_timeline and last > (closing := scene.stage.GetEndTimeCode()):
        text = f"The timeline still ends at frame {number_text(closing)}, before the last key."
        told = _Overrun(text)
        told.last = max(last, _take_overrun(scene))
        scene.effects.append(told)


def _take_overrun(scene: Scene) -> float:
    """Take the sentence out of the reply, and return its last key."""
    lasts = [told.last for told in scene.effects if isinstance(told, _Overrun)]
    scene.effects[:] = [told for told in scene.effects if not isinstance(told, _Overrun)]
    return max(lasts, default=-math.inf)


def make_room(scene: Scene, first: float, last: float) -> None:
    """Give a stage with no timeline one that reaches `last`. One that somebody set stays."""
    stage = scene.stage
    opening, closing = stage.GetStartTimeCode(), stage.GetEndTimeCode()
    is_free = not scene.has_timeline and stage.GetEditTarget().GetLayer() == stage.GetRootLayer()
    if is_free and last > closing:
        stage.SetStartTimeCode(opening if closing > opening else first)
        stage.SetEndTimeCode(last)
    tell_overrun(scene, last)


def frames_in(scene: Scene, span: object) -> float | None:
    """Of "2 s" or "48 frames"."""
    if span is None:
        return None
    found = quantities.read(span, Unit.FRAME, Unit.SECOND)
    rate = scene.stage.GetTimeCodesPerSecond() if found.unit is Unit.SECOND else 1
    return float(found.value * rate)


def usual_end(scene: Scene, first: float) -> float:
    """The end of the timeline or, where that is not after `first`, a little after `first`."""
    closing, rate = scene.stage.GetEndTimeCode(), scene.stage.GetTimeCodesPerSecond()
    return float(closing if closing > first else first + USUAL_SECONDS * rate)


def interval(
    scene: Scene, start: float | None, end: float | None, duration: float | None
) -> tuple[float, float]:
    """The first and last frame. What is not given comes from the timeline."""
    first = scene.stage.GetStartTimeCode() if start is None else start
    if end is not None:
        last = end
    elif duration is not None:
        last = first + duration
    else:
        last = usual_end(scene, first)
    if last <= first:
        raise Refusal("An animation must end after it starts.")
    make_room(scene, first, last)
    return first, last


@operation(
    touches=Aspect.ANIMATION,
    examples={"the shot runs from frame 5 to 200": "set_timeline(start=5, end=200)"},
)
def set_timeline(
    scene: Scene, start: Time | None = None, end: Time | None = None, fps: Number | None = None
) -> Prims:
    """Set the stage's frame range and rate."""
    stage = scene.stage
    with in_the_root(scene):
        if fps is not None:
            if fps <= 0:
                raise Refusal("A frame rate must be above zero.")
            stage.SetFramesPerSecond(fps)
            stage.SetTimeCodesPerSecond(fps)
        if start is not None:
            stage.SetStartTimeCode(start)
        if end is not None:
            stage.SetEndTimeCode(end)
    if stage.GetEndTimeCode() < stage.GetStartTimeCode():
        raise Refusal("The timeline must end after it starts.")
    scene.has_timeline |= end is not None
    tell_overrun(scene, _take_overrun(scene))
    return []
