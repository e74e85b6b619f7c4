"""Keyframes and the timeline. A time is a frame number, or seconds from the start."""

from pxr import Gf, Usd

from omni.chat_usd.stage import geometry, quantities, transforms, words
from omni.chat_usd.stage.errors import Refusal, ScriptError
from omni.chat_usd.stage.metafunctions import attributes, placing, posing
from omni.chat_usd.stage.metafunctions.placing import Direction, Prims
from omni.chat_usd.stage.metafunctions.registry import (
    Angle,
    Distance,
    Number,
    Point,
    Things,
    Time,
    Value,
    Words,
    metafunction,
)
from omni.chat_usd.stage.quantities import Unit
from omni.chat_usd.stage.scene import Scene, is_shading, subtree


def _frames(scene: Scene, time: Time, origin: float = 0) -> float:
    quantity = quantities.read(time, Unit.FRAME, Unit.SECOND)
    in_seconds = quantity.unit is Unit.SECOND
    return float(
        origin + quantity.value * scene.stage.GetTimeCodesPerSecond()
        if in_seconds
        else quantity.value
    )


def _interval(
    scene: Scene, start: Time | None, end: Time | None, duration: Time | None
) -> tuple[float, float]:
    """What is not given comes from the timeline, which grows to hold the result."""
    stage = scene.stage
    opening, closing = stage.GetStartTimeCode(), stage.GetEndTimeCode()
    first = opening if start is None else _frames(scene, start, opening)
    last = closing if closing > first else first + 2 * stage.GetTimeCodesPerSecond()
    if end is not None:
        last = _frames(scene, end, opening)
    elif duration is not None:
        last = first + _frames(scene, duration)
    if last <= first:
        raise Refusal("An animation must end after it starts.")
    if last > closing and stage.GetEditTarget().GetLayer() == stage.GetRootLayer():
        stage.SetStartTimeCode(opening if closing > opening else first)
        stage.SetEndTimeCode(last)
    return first, last


@metafunction
def animate_move(
    scene: Scene,
    things: Things,
    direction: Direction | None = None,
    by: Distance | None = None,
    to: Things | None = None,
    at: Point | None = None,
    start: Time | None = None,
    end: Time | None = None,
    duration: Time | None = None,
) -> Prims:
    """Keyframe a movement: in a direction, to a thing, or to end at a point."""
    prims = posing.targets(scene, things)
    first, last = _interval(scene, start, end, duration)
    for prim in prims:
        if at is not None:
            travel = placing.point(scene, at) - scene.world(prim, last).ExtractTranslation()
        elif to is not None:
            travel = scene.level(placing.target_point(scene, to) - geometry.centre(scene, prim))
        else:
            travel = posing.offset(scene, prim, direction, by)
        for mover in map(scene.editable, transforms.movers([prim])):
            step = transforms.parent_to_world(scene, mover).GetInverse().TransformDir(travel)
            op = transforms.add_op(mover, "translate", 0, "motion")
            op.Set(Gf.Vec3d(), first)
            op.Set(step, last)
    return prims


@metafunction
def animate_spin(
    scene: Scene,
    things: Things,
    by: Angle = 360,
    axis: posing.Axis = "up",
    start: Time | None = None,
    end: Time | None = None,
    duration: Time | None = None,
) -> Prims:
    """Keyframe a rotation."""
    prims = posing.targets(scene, things)
    first, last = _interval(scene, start, end, duration)
    for prim in prims:
        hub = transforms.pivot(scene, prim)
        for mover in map(scene.editable, transforms.movers([prim])):
            op, sign = transforms.add_turn_op(scene, mover, posing.turn_axis(scene, axis), hub)
            op.Set(0.0, first)
            op.Set(sign * posing.degrees(by), last)
    return prims


@metafunction
def keyframe(scene: Scene, things: Things, attribute: Words, value: Value, frame: Time) -> Prims:
    """Key one attribute, or the position, at one frame.

    An attribute with no keys yet also gets its present value at the start of the timeline.
    """
    prims = posing.targets(scene, things)
    opening = scene.stage.GetStartTimeCode()
    time = _frames(scene, frame, opening)
    for prim in prims:
        if attribute.lower() in ("position", "translate", "location"):
            found, wanted = _position_key(scene, prim, value, time)
            _key(found, wanted, time, opening)
            continue
        for found in attributes.find_attributes(prim, attribute):
            found = scene.editable(found.GetPrim()).GetAttribute(found.GetName())
            _key(found, attributes.converter(scene, found, value)(found.Get(time)), time, opening)
    return prims


def _position_key(
    scene: Scene, prim: Usd.Prim, value: object, time: float
) -> tuple[Usd.Attribute, object]:
    if not isinstance(value, str | tuple | list):
        raise ScriptError("A position needs three coordinates.")
    (mover,) = map(scene.editable, transforms.movers([prim]))
    op = transforms.translation_op(mover)
    travel = placing.point(scene, value) - scene.world(mover, time).ExtractTranslation()
    step = transforms.parent_to_world(scene, mover).GetInverse().TransformDir(travel)
    return op.GetAttr(), type(op.Get(time))(Gf.Vec3d(op.Get(time)) + step)


def _key(attribute: Usd.Attribute, value: object, time: float, opening: float) -> None:
    """The other keys are written too, as they may be in a weaker layer."""
    keys = {t: attribute.Get(t) for t in attribute.GetTimeSamples() or [opening]} | {time: value}
    for moment, key in keys.items():
        if key is not None:
            attribute.Set(key, moment)


@metafunction
def clear_animation(scene: Scene, things: Things) -> Prims:
    """Freeze it as it is now."""
    prims = posing.targets(scene, things)
    parts = [part for prim in prims for part in subtree(prim) if not is_shading(part)]
    keyed = [a for part in parts for a in part.GetAuthoredAttributes() if a.GetNumTimeSamples()]
    if not keyed:
        raise Refusal(f"{words.listed(prim.GetPath() for prim in prims)} has no keyframes.")
    for attribute in keyed:
        attribute = scene.editable(attribute.GetPrim()).GetAttribute(attribute.GetName())
        value = attribute.Get(scene.time)
        attribute.Clear()
        attribute.Set(value)
    return prims


@metafunction
def set_timeline(
    scene: Scene, start: Time | None = None, end: Time | None = None, fps: Number | None = None
) -> Prims:
    """Set the stage's frame range and rate."""
    attributes.require_root_target(scene)
    stage = scene.stage
    if fps is not None:
        if (rate := quantities.read(fps, Unit.FRAME).value) <= 0:
            raise Refusal("A frame rate must be above zero.")
        stage.SetFramesPerSecond(rate)
        stage.SetTimeCodesPerSecond(rate)
    if start is not None:
        stage.SetStartTimeCode(_frames(scene, start))
    if end is not None:
        stage.SetEndTimeCode(_frames(scene, end, stage.GetStartTimeCode()))
    if stage.GetEndTimeCode() < stage.GetStartTimeCode():
        raise Refusal("The timeline must end after it starts.")
    return []
