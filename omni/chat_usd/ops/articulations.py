"""Robots: their articulation roots, and the drives that move their joints."""

from typing import Literal

from pxr import Sdf, Usd, UsdPhysics

from omni.chat_usd.ops.arguments import Prims, Things, Value
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.usd import bodies, kit_schemas, linkage, schemas, units, words
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.kit_schemas import SELF_COLLISIONS
from omni.chat_usd.usd.scene import Scene, outermost, paths_of

_PHYSX_ROOT = "PhysxArticulationAPI"
_MAY_BE_NEGATIVE = ("targetPosition", "targetVelocity")


def _make_root(scene: Scene, prim: Usd.Prim) -> Usd.Prim:
    if not (prim.IsA(UsdPhysics.Joint) or bodies.bodies_in(prim)):
        raise Refusal(f"{prim.GetPath()} holds no rigid body, so it cannot be an articulation.")
    if still := next(filter(bodies.is_kinematic, bodies.bodies_in(prim)), None):
        raise Refusal(f"{still.GetPath()} is kinematic, which no link of an articulation may be.")
    return schemas.with_api(UsdPhysics.ArticulationRootAPI, scene.editable(prim)).GetPrim()


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "the crane's links must not hit one another": (
            'articulation("the crane", self_collision=False)'
        )
    },
)
def articulation(
    scene: Scene, things: Things, self_collision: bool | None = None, remove: bool = False
) -> Prims:
    """Make it an articulation root, or set whether the links of its articulation collide."""
    paths = paths_of(outermost(things))
    scene.require_loaded(scene.prims(paths))
    # All are found first: after an edit, the stage's joints would be read again.
    found = {prim: paths_of(linkage.roots_of(scene, prim)) for prim in scene.prims(paths)}
    for path, roots in zip(paths, found.values(), strict=True):
        if remove and not roots:
            raise Refusal(f"{path} is in no articulation.")
        if not remove and self_collision is None and roots and path not in roots:
            raise Refusal(
                f"{words.listed(roots)} is already the articulation root there, and there can be "
                "only one. Remove that first."
            )
        for root in scene.prims(roots) or [_make_root(scene, scene.stage.GetPrimAtPath(path))]:
            if remove:
                root = scene.editable(root)
                root.RemoveAPI(UsdPhysics.ArticulationRootAPI)
                if _PHYSX_ROOT in kit_schemas.applied(root):
                    root.RemoveAppliedSchema(_PHYSX_ROOT)
            elif self_collision is not None:
                kind = Sdf.ValueTypeNames.Bool
                kit_schemas.write(scene, root, _PHYSX_ROOT, SELF_COLLISIONS, kind, self_collision)
    return scene.prims(paths)


def _takes_a_drive(joint: Usd.Prim) -> bool:
    return bool(linkage.freedoms(joint)) and not joint.IsA(UsdPhysics.SphericalJoint)


def _driven_joints(scene: Scene, things: Prims) -> Prims:
    """A link stands for the joint that moves it, and a robot for all that can move."""
    found: Prims = []
    for prim in things:
        near = list(filter(_takes_a_drive, linkage.joints_at(scene, prim)))
        if body := None if prim.IsA(UsdPhysics.Joint) else bodies.body_of(prim):
            moving = [joint for joint in near if linkage.ends(joint)[1] == body]
            near = near if linkage.is_root(body) else moving or near
        if not (near or prim.IsA(UsdPhysics.Joint)):
            raise Refusal(f"{prim.GetPath()} has no hinge, slider or D6 joint to drive.")
        found += near
    if not found:
        raise Refusal(f"{words.listed(paths_of(things))} is no hinge, slider or D6 joint.")
    return list(dict.fromkeys(found))


def _axes(joint: Usd.Prim, axis: str | None) -> list[str]:
    free = list(linkage.freedoms(joint))
    if not linkage.is_generic(joint):
        return free
    if axis is None:
        return [each for each in free if joint.HasAPI(UsdPhysics.DriveAPI, each)] or free
    if not (named := [each for each in free if each.lower() == axis]):
        raise Refusal(f"{joint.GetPath()} moves only on {words.listed(free)}.")
    return named


def _set(scene: Scene, attribute: Usd.Attribute, written: object) -> None:
    joint, name = attribute.GetPrimPath(), attribute.GetBaseName()
    dimension = units.dimension_of(attribute)
    assert dimension  # Each value of a drive has one.
    try:
        change = units.change(scene.stage, written, dimension)
    except Refusal as refusal:
        raise Refusal(f"For {joint}, {refusal}") from None
    if change(attribute.Get(scene.time)) < 0 and name not in _MAY_BE_NEGATIVE:
        raise Refusal(f"The {' '.join(words.split(name))} of {joint} cannot be below zero.")
    scene.update(attribute, change)


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "drive the boom joint to 30 degrees, with at most 90 Nm": (
            'drive("the boom joint", position="30 degrees", max_force="90 Nm")'
        )
    },
)
def drive(
    scene: Scene,
    things: Things,
    stiffness: Value | None = None,
    damping: Value | None = None,
    max_force: Value | None = None,
    position: Value | None = None,
    velocity: Value | None = None,
    mode: Literal["force", "acceleration"] | None = None,
    axis: Literal["transx", "transy", "transz", "rotx", "roty", "rotz"] | None = None,
    remove: bool = False,
) -> Prims:
    """Add or change the drive of a joint, of a link's joint, or of all the joints of a robot.

    `position` and `velocity` are its targets, and `axis` is for a D6 joint. A bare number is as
    the property panel shows it: in the stage's units, and in degrees.
    """
    values = {"stiffness": stiffness, "damping": damping, "maxForce": max_force}
    values |= {"targetPosition": position, "targetVelocity": velocity}
    scene.require_loaded(things)
    paths = paths_of(_driven_joints(scene, things))
    for joint in map(scene.editable, map(scene.stage.GetPrimAtPath, paths)):
        for name in _axes(joint, axis):
            if remove:
                if joint.HasAPI(UsdPhysics.DriveAPI, name):
                    joint.RemoveAPI(UsdPhysics.DriveAPI, name)
                continue
            api = schemas.with_api(UsdPhysics.DriveAPI, joint, name)
            for key, written in values.items():
                if written is not None:
                    _set(scene, joint.GetAttribute(f"drive:{name}:physics:{key}"), written)
            if mode:
                scene.write(api.CreateTypeAttr(), mode)
    return scene.prims(paths)
