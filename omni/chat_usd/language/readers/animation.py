"""The words for the times, ways and speeds of an animation, and for the ends of the timeline."""

from functools import partial
from typing import Any

from omni.chat_usd.language import amounts, binding, places
from omni.chat_usd.language.amounts import Written
from omni.chat_usd.language.readers import turning
from omni.chat_usd.language.readers.moving import direction_and_distance
from omni.chat_usd.language.resolver import Things, claim
from omni.chat_usd.ops import animation, retiming, timeline
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.usd import quantities, words
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene, outermost

_SHIFTS = dict.fromkeys(("later", "extra", "another", "additional", "further", "plus"), "more")
_SHIFTS |= dict.fromkeys(("earlier", "sooner", "fewer"), "less")


def _take_times(scene: Scene, written: dict[str, Any]) -> dict[str, Any]:
    """Takes the start, end and duration out of `written`, and gives them in frames."""
    start, end, duration = (written.pop(name, None) for name in ("start", "end", "duration"))
    for given in (start, end, duration):
        if len(ends := quantities.mentioned(str(given))) == 2:  # Such as "frames 1 to 48".
            quantities.require_absolute(given)
            unit = " s" if ends[1].unit is Unit.SECOND else ""
            start, end, duration = f"{ends[0].value:f}{unit}", ends[1].text, None
    times = {}
    if start is not None:
        times["start"] = amounts.frame(scene, start)
    if end is not None:
        times["end"] = amounts.frame(scene, end)
    elif duration is not None:
        times["duration"] = amounts.frames(scene, duration)
    return times


@binding.reads(animation.animate_move)
def _animate_move(
    scene: Scene,
    things: Things,
    direction: Any = None,
    by: Any = None,
    to: Any = None,
    **written: Any,
) -> Prims:
    prims = outermost(claim(scene, things))
    given = _take_times(scene, written)
    given |= binding.typed(scene, animation.animate_move, **written)
    if "at" in given:
        return animation.animate_move(scene, prims, **given)
    if to is not None:
        for prim in prims:  # "Its corner" is another spot for each.
            animation.animate_move(scene, [prim], to=places.goal(scene, to, [prim]), **given)
        return prims
    if isinstance(by, tuple | list):
        return animation.animate_move(scene, prims, by=amounts.point(scene, by), **given)
    direction, distance = direction_and_distance(scene, direction, by)
    return animation.animate_move(scene, prims, direction, distance, **given)


@binding.reads(animation.animate_spin)
def _animate_spin(
    scene: Scene,
    things: Things,
    by: Written | None = None,
    speed: Written | None = None,
    around: Any = None,
    **written: Any,
) -> Prims:
    prims = outermost(claim(scene, things))
    given = _take_times(scene, written)
    given |= binding.typed(scene, animation.animate_spin, **written)
    if by is not None:
        given["by"] = turning.degrees(by)
        is_counted_twice = abs(given["by"]) == animation.FULL_TURN * given.get("times", 1)
        if is_counted_twice and not given.get("and_back"):
            given["times"] = 1  # "Two turns" is not also twice.
    if speed is not None:
        given["speed"] = quantities.per_second(speed, Unit.DEGREE)
    for prim in prims:  # "Its left edge" is another spot for each.
        pivot = turning.pivot_goal(scene, prim, around)
        animation.animate_spin(scene, [prim], around=pivot, **given)
    return prims


@binding.reads(retiming.retime)
def _retime(scene: Scene, **written: Any) -> Prims:
    """A delay and a duration are not counted from the start of the timeline, as a time is."""
    delay, duration = written.pop("delay", None), written.pop("duration", None)
    given = binding.typed(scene, retiming.retime, **written)
    if quantities.is_change(delay):
        delay = quantities.read_step(delay, Unit.FRAME, Unit.SECOND).text
    if delay is not None:
        given["delay"] = amounts.frames(scene, delay)
    if duration is not None:
        given["duration"] = quantities.signed_change(duration, partial(amounts.frames, scene))
    return retiming.retime(scene, **given)


def _timeline_end(scene: Scene, time: Written, now: float, origin: float, rate: float) -> float:
    """Either end of the timeline: at a time, or changed by "4 seconds more" or "twice as long"."""
    said = [_SHIFTS.get(word, word) for word in words.split(str(time))]
    ways = {"more", "less", "longer", "shorter"}.intersection(said)
    if not ways and quantities.is_change(time) and (sign := quantities.sign_of(time)):
        ways = {"more" if sign > 0 else "less"}
    found = quantities.mentioned(str(time))
    is_share = any(amount.unit in quantities.SHARES for amount in found)
    if len(found) != 1 or not (ways or is_share or str(time).startswith(("+", "by "))):
        return amounts.frames(scene, time, origin, rate)
    if not ways and "by" in said:
        ways = {"more"}
    text = " ".join([found[0].text, *ways])
    change = quantities.change(text, lambda amount: amounts.frames(scene, str(amount), rate=rate))
    return origin + change(now - origin)


@binding.reads(timeline.set_timeline)
def _set_timeline(
    scene: Scene,
    start: Written | None = None,
    end: Written | None = None,
    fps: Written | None = None,
) -> Prims:
    """Seconds are counted at the new rate, and the end from the new start."""
    stage, given = scene.stage, {}
    opening, rate = stage.GetStartTimeCode(), stage.GetTimeCodesPerSecond()
    if fps is not None:
        change = quantities.signed_change(fps, lambda each: quantities.read(each, Unit.FRAME).value)
        given["fps"] = rate = change(stage.GetFramesPerSecond())
    if start is not None:
        given["start"] = opening = _timeline_end(scene, start, opening, 0, rate)
    if end is not None:
        given["end"] = _timeline_end(scene, end, stage.GetEndTimeCode(), opening, rate)
    return timeline.set_timeline(scene, **given)
