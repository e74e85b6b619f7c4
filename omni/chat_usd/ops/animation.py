"""New movements and rotations, each on a transform op of its own."""

import math
from itertools import pairwise
from typing import Annotated, TypeAlias

from pxr import Gf, Usd

from omni.chat_usd.ops import moving
from omni.chat_usd.ops.arguments import Count, Kind, Point, Prims, Speed, Things, Time, Turn
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction
from omni.chat_usd.ops.places import Goal, goal_point, in_units
from omni.chat_usd.ops.rotating import Axis, hub, turn_axis
from omni.chat_usd.ops.timeline import Duration, interval
from omni.chat_usd.usd import geometry, keyed_ops, transforms
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.keys import JUMP, eased
from omni.chat_usd.usd.scene import Scene, outermost

Travel: TypeAlias = Annotated[Amount | tuple[float, ...], Kind.DISTANCE]  # Or a vector in metres.
TurnSpeed: TypeAlias = Annotated[float, Kind.SPEED]  # Degrees a second.

FULL_TURN = 360.0
_USUAL_SWING = 45.0  # Degrees.
_MOST_REPEATS = 10_000
_MOST_EASED_LEGS = 200


def require_few_repeats(times: int) -> None:
    if times > _MOST_REPEATS:
        raise Refusal(f"An animation may repeat at most {_MOST_REPEATS:,} times.")


def _progress(first: float, last: float, and_back: bool, times: int) -> dict[float, float]:
    """At each key, 0 for the start of the way and 1 for its end."""
    period = (last - first) / times
    starts = {first + period * n: 0.0 for n in range(times)}
    if and_back:
        return starts | {last: 0} | {first + period * (n + 0.5): 1 for n in range(times)}
    return starts | {last: 1} | {first + period * n - JUMP: 1 for n in range(1, times)}


def _eased(keys: dict[float, float]) -> dict[float, float]:
    """The same keys, with more between them so that each leg starts and stops gently."""
    if len(keys) > _MOST_EASED_LEGS:
        raise Refusal(f"At most {_MOST_EASED_LEGS} legs of a movement can be eased.")
    found = dict(keys)
    for (first, start), (last, end) in pairwise(sorted(keys.items())):
        if last - first > 2 * JUMP:
            found |= {t: start + (end - start) * share for t, share in eased(first, last).items()}
    return found


def _per_frame(scene: Scene, speed: float) -> float:
    if speed == 0:
        raise Refusal("A speed must be above zero.")
    return float(abs(speed) / scene.stage.GetTimeCodesPerSecond())


def _key_travel(scene: Scene, prim: Usd.Prim, travel: Gf.Vec3d, keys: dict[float, float]) -> None:
    for mover in map(scene.editable, transforms.movers([prim])):
        step = transforms.parent_to_world(scene, mover).GetInverse().TransformDir(travel)
        op = transforms.add_op(mover, "translate", 0, "motion")
        for time, share in keys.items():
            op.Set(step * share, time)


@operation(
    touches=Aspect.POSE | Aspect.ANIMATION,
    examples={
        "have the lift go down 3 m over frames 10 to 90": (
            'animate_move("the lift", "down", by="3 m", start=10, end=90)'
        )
    },
)
def animate_move(
    scene: Scene,
    things: Things,
    direction: Direction | None = None,
    by: Travel | None = None,
    to: Goal | None = None,
    at: Point | None = None,
    start: Time | None = None,
    end: Time | None = None,
    duration: Duration | None = None,
    speed: Speed | None = None,
    and_back: bool = False,
    times: Count = 1,
    ease: bool = False,
) -> Prims:
    """Keyframe a movement: in a direction, to a thing, or to end at a point.

    The time given is for all of it, with every return and repeat. `ease` starts and stops gently.
    """
    require_few_repeats(times)
    prims, legs = outermost(things), 2 * times if and_back else times
    pace = None if speed is None else _per_frame(scene, speed) / scene.metres_per_unit
    # A speed decides the time where the way is given, and otherwise the distance.
    is_timed = pace is None or (by is None and to is None and at is None)
    if is_timed:
        first, last = interval(scene, start, end, duration)
    for prim in prims:
        if at is not None:
            now = scene.world(prim, last if is_timed else None).ExtractTranslation()
            travel = in_units(scene, at) - now
        elif to is not None:
            travel = scene.level(goal_point(scene, to, [prim]) - geometry.centre(scene, prim))
        elif isinstance(by, tuple):
            travel = in_units(scene, by)
        else:
            travel = moving.offset(scene, prim, direction, by)
        if pace and is_timed:
            travel = travel.GetNormalized() * pace * (last - first) / legs
        elif pace:
            first, last = interval(scene, start, None, travel.GetLength() * legs / pace)
        keys = _progress(first, last, and_back, times)
        _key_travel(scene, prim, travel, _eased(keys) if ease else keys)
    return prims


@operation(
    touches=Aspect.POSE | Aspect.ANIMATION,
    examples={
        "rotate the fan 720 degrees during frames 0-100": (
            'animate_spin("the fan", by="720 degrees", start=0, end=100)'
        )
    },
)
def animate_spin(
    scene: Scene,
    things: Things,
    by: Turn | None = None,
    axis: Axis = "up",
    start: Time | None = None,
    end: Time | None = None,
    duration: Duration | None = None,
    speed: TurnSpeed | None = None,
    and_back: bool = False,
    times: Count = 1,
    around: Goal | None = None,
    ease: bool = False,
) -> Prims:
    """Keyframe a rotation, or an orbit around a thing."""
    require_few_repeats(times)
    prims, legs = outermost(things), 2 * times if and_back else times
    usual = _USUAL_SWING if and_back else FULL_TURN
    angle = usual if by is None else by
    pace = None if speed is None else _per_frame(scene, speed)
    # A speed decides the time, but a plain spin with no angle goes on for all the time there is.
    if pace and (by is not None or legs > 1):
        end, duration = None, abs(angle) * legs / pace
    first, last = interval(scene, start, end, duration)
    if pace:
        angle = math.copysign(pace * (last - first) / legs, angle)
    keys = _progress(first, last, True, times) if and_back else {first: 0.0, last: times}
    keys = _eased(keys) if ease else keys
    for prim in prims:
        middle = hub(scene, prim, around)
        for mover in map(scene.editable, transforms.movers([prim])):
            op, sign = keyed_ops.add_turn_op(scene, mover, turn_axis(scene, axis), middle)
            for time, share in keys.items():
                op.Set(sign * angle * share + 0.0, time)  # The sum turns -0.0 into 0.0.
    return prims
