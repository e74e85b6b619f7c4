"""Changing which way things point."""

from typing import Annotated, Literal, TypeAlias

from pxr import Gf, Usd, UsdGeom

from omni.chat_usd.ops import free_space
from omni.chat_usd.ops.arguments import Kind, Prims, Things, Turn, Use
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import (
    Direction,
    front_of,
    heading,
    level_axes,
    own_heading,
    swing,
)
from omni.chat_usd.ops.moving import posable, unparked
from omni.chat_usd.ops.places import Goal, goal_point
from omni.chat_usd.select import instancers
from omni.chat_usd.usd import geometry, transforms
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.geometry import bounds, centre
from omni.chat_usd.usd.scene import Scene, is_light, subtree

Axis = Literal[
    "up", "left", "right", "clockwise", "counterclockwise", "x", "y", "z", "over", "sideways"
]
Angles: TypeAlias = Annotated[float | tuple[float, ...], Kind.VALUE]  # Degrees: one, or X, Y and Z.
Target: TypeAlias = Annotated[Goal | Direction, Kind.THINGS, Use.GOAL]
_FAR_OFF = 1e6  # Metres.


def turn_axis(scene: Scene, axis: str) -> Gf.Vec3d:
    """The line in world space about which a positive angle turns."""
    if axis in ("x", "y", "z"):
        return heading(scene, axis)
    tipping = {"over": scene.right, "sideways": scene.front}
    return tipping.get(axis, -scene.up if axis in ("right", "clockwise") else scene.up)


def hub(scene: Scene, prim: Usd.Prim, around: Goal | None) -> Gf.Vec3d:
    """The point that the prim turns about: its own pivot, unless another is given."""
    if around is None:
        return transforms.pivot(scene, prim)
    return goal_point(scene, around, [prim])


def _keep_level(scene: Scene, prim: Usd.Prim, level: float) -> None:
    transforms.translate(scene, prim, scene.up * (level - bounds(scene, prim).min[scene.up_index]))


def _turn_to(scene: Scene, prim: Usd.Prim, to: Angles, axis: Axis) -> None:
    for mover in transforms.movers([prim]):
        wanted = transforms.angles(scene, mover)
        if isinstance(to, tuple):
            if len(to) != 3:
                raise ScriptError("A rotation needs one angle, or three.")
            wanted = Gf.Vec3d(*to)
        else:
            way = turn_axis(scene, axis)
            index = max(range(3), key=lambda index: abs(way[index]))
            wanted[index] = to if way[index] > 0 else -to
        transforms.set_angles(scene, mover, wanted)


@operation(
    touches=Aspect.POSE,
    examples={
        "spin the statue by 30 deg": 'rotate("the statue", by="30 deg")',
        "tilt the ladder 15 degrees about x": 'rotate("the ladder", by="15 degrees", axis="x")',
    },
)
def rotate(
    scene: Scene,
    things: Things,
    by: Turn = 90,
    axis: Axis = "up",
    to: Angles | None = None,
    around: Goal | None = None,
    local: bool = False,
) -> Prims:
    """Turn where it stands. axis: up, clockwise, x, y, z, or over to tip it.

    `to` sets one angle or all three, within its parent. `around` is a thing, or "its left edge".
    """
    prims = posable(scene, things)
    hubs = [hub(scene, prim, around) for prim in prims]
    for prim, middle in zip(prims, hubs, strict=True):
        is_own = local and axis in ("x", "y", "z", "up")
        way = own_heading(scene, prim, axis) if is_own else turn_axis(scene, axis)
        turn = Gf.Rotation(way, by)
        if to is not None:
            _turn_to(scene, prim, to, axis)
        elif around is not None:
            unparked(scene, [prim])
            transforms.rotate(scene, prim, turn, middle)
        elif instancers.is_many(prim):
            instancers.turn_each(scene, prim, turn)
        elif axis in ("over", "sideways"):
            level = bounds(scene, prim).min[scene.up_index]
            transforms.rotate(scene, prim, turn, centre(scene, prim))
            _keep_level(scene, prim, level)
        else:
            transforms.rotate(scene, prim, turn, middle)
    return prims


def _target_point(scene: Scene, prim: Usd.Prim, target: Target) -> Gf.Vec3d:
    """A direction is a point far off that way."""
    if isinstance(target, str):
        return centre(scene, prim) + heading(scene, target) * scene.length(_FAR_OFF)
    return goal_point(scene, target, [prim])


@operation(
    touches=Aspect.POSE,
    examples={"aim the key light at the piano": 'face("the key light", "the piano")'},
)
def face(scene: Scene, things: Things, target: Target) -> Prims:
    """Aim a camera or light at the target, or turn an object towards it.

    An object's front is its own +Z where Y is up, and its own -Y where Z is up. The target may be
    a direction, such as "north" or "down".
    """
    prims = posable(scene, things)
    points = [_target_point(scene, prim, target) for prim in prims]
    for prim, point in zip(prims, points, strict=True):
        if not geometry.has_shape(scene, prim):
            eyes = [p for p in subtree(prim) if is_light(p) or p.IsA(UsdGeom.Camera)]
            for eye in eyes or [prim]:
                transforms.aim(scene, eye, point)
            continue
        wanted = scene.level(point - centre(scene, prim))
        if wanted.GetLength() < 1e-9:
            raise Refusal(f"The target is straight above or below {prim.GetPath()}.")
        turn = swing(scene, front_of(scene, prim), wanted)
        transforms.rotate(scene, prim, turn, transforms.pivot(scene, prim))
    return prims


def _own_up(scene: Scene, prim: Usd.Prim) -> Gf.Vec3d:
    """Where its top points now. A model made with the other axis up has its length along that."""
    world = scene.world(prim)
    if prim.IsA(UsdGeom.Gprim) and prim.HasAttribute("axis"):
        return world.GetRow3("XYZ".index(prim.GetAttribute("axis").Get())).GetNormalized()
    usual, foreign = (
        world.GetRow3(a).GetNormalized() for a in (scene.up_index, 3 - scene.up_index)
    )
    sizes = geometry.dimensions(scene, prim)
    stands = Gf.Dot(foreign, scene.up) > 0.7 and sizes["height"] > min(sizes.values()) * 1.01
    is_tallest = sizes["height"] >= max(sizes.values())
    return foreign if stands and is_tallest else usual


@operation(touches=Aspect.POSE, examples={"straighten the ladder": 'straighten("the ladder")'})
def straighten(scene: Scene, things: Things) -> Prims:
    """Stand it upright; if it is, square it with the world's axes."""
    prims = posable(scene, things)
    for prim in (mover for whole in prims for mover in transforms.movers([whole])):
        if prim.IsA(UsdGeom.Camera) or is_light(prim):
            ahead = front_of(scene, prim) * scene.length(1)
            transforms.aim(scene, prim, centre(scene, prim) + ahead)
            continue
        box, turn = bounds(scene, prim), Gf.Rotation(_own_up(scene, prim), scene.up)
        level = box.min[scene.up_index]
        on_the_floor = level <= free_space.floor_level(scene) + geometry.contact(scene, box)
        stands = turn.angle > 45 or on_the_floor or free_space.support_of(scene, prim)
        if turn.angle < 0.01:
            line = level_axes(scene, prim)[0]
            nearest = max(transforms.AXES, key=lambda axis: abs(Gf.Dot(axis, line)))
            turn = swing(scene, line, nearest, either_way=True)
        transforms.rotate(scene, prim, turn, box.GetMidpoint())
        if stands:
            _keep_level(scene, prim, level)
    return prims
