"""Joints between rigid bodies, and how far they may move."""

import math
from typing import Annotated, Literal, TypeAlias

from pxr import Gf, Usd, UsdPhysics

from omni.chat_usd.ops.arguments import Kind, Prims, Thing, Things
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction, heading, level_axes
from omni.chat_usd.ops.physics import rigid_body
from omni.chat_usd.ops.places import as_landmark
from omni.chat_usd.usd import geometry, transforms, units, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.bodies import is_body
from omni.chat_usd.usd.errors import Ambiguity, Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, ancestors, contains, outermost, paths_of
from omni.chat_usd.usd.units import Dimension

Limit: TypeAlias = Annotated[Amount, Kind.VALUE]  # Degrees for a hinge, and metres for a slider.

_SCHEMAS = {"fixed": "Fixed", "hinge": "Revolute", "slider": "Prismatic", "ball": "Spherical"}


def _anchor(scene: Scene, prim: Usd.Prim, other: Usd.Prim | None, kind: str) -> Gf.Vec3d:
    """Its own pivot where that is off its middle, else where the two meet."""
    box, pivot = geometry.bounds(scene, prim), transforms.pivot(scene, prim)
    is_off_centre = scene.level(pivot - box.GetMidpoint()).GetLength() > geometry.contact(
        scene, box
    )
    if not other or is_off_centre or kind in ("fixed", "slider"):
        return pivot
    fixed = geometry.bounds(scene, other)
    low = (min(max(fixed.min[a], box.min[a]), box.max[a]) for a in range(3))
    high = (min(max(fixed.max[a], box.min[a]), box.max[a]) for a in range(3))
    return (Gf.Vec3d(*low) + Gf.Vec3d(*high)) / 2


@operation(
    touches=Aspect.PHYSICS,
    examples={"hinge the gate to the post": 'add_joint("hinge", "the gate", to="the post")'},
)
def add_joint(
    scene: Scene,
    kind: Literal["fixed", "hinge", "slider", "ball"],
    things: Things,
    to: Thing | None = None,
    axis: Literal["x", "y", "z", "-x", "-y", "-z"] | None = None,
    edge: Direction | None = None,
) -> Prims:
    """Join a body to another, or to the world. It becomes a rigid body if it is none.

    `edge` puts the joint at that side of the body, as for a door's hinge.
    """
    prims, joints = outermost(things), []
    other = None if to is None else as_landmark(scene, to, prims)
    for prim in prims:
        body = next(filter(is_body, [prim, *ancestors(prim)]), None)
        if body is None:
            body = rigid_body(scene, [prim])[0]
        if other and contains(body, other):
            raise Refusal(f"{prim.GetPath()} and {other.GetPath()} are one rigid body.")
        anchor = _anchor(scene, prim, other, kind)
        if edge:
            out = heading(scene, edge)
            anchor += out * (geometry.extent(scene, [prim], out).max - Gf.Dot(anchor, out))
        way = level_axes(scene, prim)[0] if kind == "slider" else scene.up
        frame = Gf.Rotation(Gf.Vec3d.XAxis(), heading(scene, axis) if axis else way)
        name = f"{prim.GetName()}_{kind.title()}Joint"
        joint = scene.define(name, f"Physics{_SCHEMAS[kind]}Joint", body.GetParent())
        for end, side in enumerate((other, body)):
            world = scene.world(side) if side else Gf.Matrix4d(1)
            turn = frame * transforms.orientation(world).GetInverse()
            if side:
                joint.GetRelationship(f"physics:body{end}").SetTargets([side.GetPath()])
            joint.GetAttribute(f"physics:localPos{end}").Set(world.GetInverse().Transform(anchor))
            joint.GetAttribute(f"physics:localRot{end}").Set(Gf.Quatf(turn.GetQuat()))
        joints.append(joint)
    return joints


def is_slider(joint: Usd.Prim) -> bool:
    return bool(joint.IsA(UsdPhysics.PrismaticJoint))


def hinges_and_sliders(scene: Scene) -> Prims:
    joints = [*scene.of_type(UsdPhysics.RevoluteJoint), *scene.of_type(UsdPhysics.PrismaticJoint)]
    if not joints:
        raise Refusal("The stage has no hinge or slider joint.")
    return joints


def _attached(scene: Scene, prim: Usd.Prim, joints: Prims) -> Prims:
    for body in (prim, *ancestors(prim)):
        for end in ("physics:body1", "physics:body0"):
            if found := [
                j for j in joints if body.GetPath() in j.GetRelationship(end).GetTargets()
            ]:
                return found
        if body.HasAPI(UsdPhysics.RigidBodyAPI):
            break
    moved = ((j, scene.prims(UsdPhysics.Joint(j).GetBody1Rel().GetTargets())) for j in joints)
    return [j for j, bodies in moved if any(contains(prim, part) for part in (j, *bodies))]


def joints_of(scene: Scene, prim: Usd.Prim, joints: Prims) -> Prims:
    """Of `joints`: the prim itself, else those that move it, hold it, or lie within it."""
    if prim in joints:
        return [prim]
    if prim.IsA(UsdPhysics.Joint):
        raise Refusal(f"{prim.GetPath()} is no hinge or slider, so it has no such limits.")
    if not (found := _attached(scene, prim, joints)):
        raise Refusal(f"{prim.GetPath()} has no such joint.")
    return found


def chosen(scene: Scene, prim: Usd.Prim, joints: Prims) -> Prims:
    """A prim's only joint. Of several, the user is asked which."""
    if len(joints) == 1:
        return joints
    phrase, options = f"the joint of {prim.GetPath()}", paths_of(joints)
    if answered := scene.prims(scene.context.answers.get(phrase, ())):
        return answered
    raise Ambiguity(f"Which joint: {words.listed(options, 'or')}?", phrase, options)


def find_joints(scene: Scene, things: Prims) -> Prims:
    """The hinge or slider that each thing is, or is moved by."""
    joints, found = hinges_and_sliders(scene), []
    for prim in things:
        found += chosen(scene, prim, joints_of(scene, prim, joints))
    return list(dict.fromkeys(found))


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "limit the gate from 0 to 90 degrees": 'limit_joint("the gate", low=0, high="90 degrees")'
    },
)
def limit_joint(
    scene: Scene, things: Things, low: Limit | None = None, high: Limit | None = None
) -> Prims:
    """Set how far a hinge turns or a slider travels; things is the joint, or the body it moves."""
    if low is None and high is None:
        raise ScriptError("limit_joint needs a low or a high.")
    joints = find_joints(scene, things)
    for joint in map(scene.editable, joints):
        ends = [joint.GetAttribute(f"physics:{end}Limit") for end in ("lower", "upper")]
        limits = [end.Get() for end in ends]
        for index, limit in enumerate((low, high)):
            if limit is None:
                continue
            if limit.factor and not math.isfinite(limits[index]):
                raise Refusal(f"{joint.GetPath()} has no such limit yet. Give the limit itself.")
            limits[index] = (scene.in_units(limit) if is_slider(joint) else limit)(limits[index])
        if limits[0] > limits[1]:
            measure = Dimension.LENGTH if is_slider(joint) else Dimension.ANGLE
            lower, upper = (units.text(scene.stage, limit, measure) for limit in limits)
            raise Refusal(
                f"That would put the limits of {joint.GetPath()} the wrong way round: "
                f"the lower one, {lower}, is above the upper one, {upper}."
            )
        for end, limit in zip(ends, limits, strict=True):
            if math.isfinite(limit) and limit != end.Get():
                scene.write(end, limit)
    return scene.prims(paths_of(joints))
