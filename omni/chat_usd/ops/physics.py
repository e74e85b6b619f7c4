"""Rigid bodies, their colliders and their mass, in the UsdPhysics schemas."""

from typing import Annotated, Literal, TypeAlias

from pxr import Gf, Usd, UsdGeom, UsdPhysics

from omni.chat_usd.ops import moving
from omni.chat_usd.ops.arguments import Distance, Kind, Point, Prims, Things, Value
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction, heading, own_heading
from omni.chat_usd.ops.places import in_units
from omni.chat_usd.usd import bodies, geometry, kit_schemas, schemas, transforms, units, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.bodies import is_body
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, ancestors, outermost, paths_of, subtree
from omni.chat_usd.usd.units import Dimension

MassChange: TypeAlias = Annotated[Amount, Kind.MASS]  # Kilograms.
Approximation = Literal[
    "convex hull", "convex decomposition", "bounding cube", "bounding sphere", "triangle mesh",
    "mesh simplification", "sdf",
]  # fmt: skip

APPROXIMATIONS = {
    "convex hull": "convexHull",
    "convex decomposition": "convexDecomposition",
    "bounding cube": "boundingCube",
    "bounding sphere": "boundingSphere",
    "triangle mesh": "none",
    "mesh simplification": "meshSimplification",
    "sdf": "sdf",
}
_ONLY_IF_STATIC = ("none", "meshSimplification")
_SMALL_SHIFT = Amount(factor=0.1, measure="size")
# What a shape that is no mesh must be, to collide as asked. Any other is exact as it is.
_SHAPE_OF = {"boundingCube": "Cube", "boundingSphere": "Sphere"}


def _switch(scene: Scene, attribute: Usd.Attribute, value: object) -> None:
    if attribute.Get() != value:
        scene.write(attribute, value)


def _is_simulated(part: Usd.Prim) -> bool:
    body = bodies.body_of(part)
    return bool(body and not bodies.is_kinematic(body))


def _approximate(scene: Scene, part: Usd.Prim, wanted: str | None) -> None:
    """With none `wanted`, a mesh keeps its own, unless it moves and so needs a hull."""
    if part.IsA(UsdGeom.Gprim) and not part.IsA(UsdGeom.Mesh):
        if part.GetTypeName() != _SHAPE_OF.get(wanted or "", part.GetTypeName()):
            raise Refusal(f"{part.GetPath()} is a {part.GetTypeName()}, which collides as it is.")
        return
    if wanted in _ONLY_IF_STATIC and _is_simulated(part):
        raise Refusal(
            f"{part.GetPath()} is in a moving body, which cannot collide by its triangles. "
            "Use a convex hull, a convex decomposition or an sdf."
        )
    if wanted is None and not any(each.IsA(UsdGeom.Mesh) for each in subtree(part)):
        return
    now = bodies.approximation(part)
    sound = "convexHull" if now in _ONLY_IF_STATIC and _is_simulated(part) else now
    if (wanted or sound) != now or not part.HasAPI(UsdPhysics.MeshCollisionAPI):
        api = schemas.with_api(UsdPhysics.MeshCollisionAPI, scene.editable(part))
        scene.write(api.CreateApproximationAttr(), wanted or sound)
    if wanted == "sdf":
        kit_schemas.apply(scene, part, "PhysxSDFMeshCollisionAPI")


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "let the keg tumble under gravity, it is 12 lb": 'rigid_body("the keg", mass="12 lb")'
    },
)
def rigid_body(
    scene: Scene, things: Things, mass: MassChange | None = None, kinematic: bool = False
) -> Prims:
    """Make it fall and collide in a simulation."""
    prims = [scene.editable(prim) for prim in transforms.movers(outermost(things))]
    for prim in prims:
        nested = next(filter(is_body, [*ancestors(prim), *list(subtree(prim))[1:]]), None)
        if nested and not is_body(prim):
            raise Refusal(f"{nested.GetPath()} is a rigid body, and one cannot hold another.")
        body = schemas.with_api(UsdPhysics.RigidBodyAPI, prim)
        _switch(scene, body.GetRigidBodyEnabledAttr(), True)
        _switch(scene, body.GetKinematicEnabledAttr(), kinematic)
        if not bodies.colliders_in(prim):
            collider(scene, [prim])
        for path in paths_of(bodies.colliders_in(prim)):
            part = scene.stage.GetPrimAtPath(path)
            if _is_simulated(part):
                _approximate(scene, part, None)
    if mass is not None:
        set_mass(scene, prims, mass)
    return prims


def _is_only_for_collision(scene: Scene, part: Usd.Prim) -> bool:
    purpose = UsdGeom.Imageable(part).ComputePurpose()
    return purpose in ("guide", "proxy") or not scene.is_visible(part)


def _shapes_to_collide(scene: Scene, prim: Usd.Prim, is_refit: bool) -> Prims:
    """A body or a model that has shapes of its own for colliding gets none on its visual ones."""
    owned: dict[Usd.Prim, Prims] = {}
    for part in subtree(prim):
        is_solid = part.IsA(UsdGeom.Gprim) and not part.IsA(UsdGeom.Curves)
        if is_solid or part.HasAPI(UsdPhysics.CollisionAPI):
            models = (each for each in ancestors(part) if each.IsModel() and not each.IsGroup())
            owned.setdefault(bodies.body_of(part) or next(models, prim), []).append(part)
    found = []
    for owner, parts in owned.items():
        present = [part for part in parts if part.HasAPI(UsdPhysics.CollisionAPI)]
        is_settled = any(
            _is_only_for_collision(scene, part) or not part.IsA(UsdGeom.Gprim) for part in present
        )
        found += present if present and (is_settled or (is_refit and is_body(owner))) else parts
    return found


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "add a collider to the ramp": 'collider("the ramp")',
        "the bin needs convex decomposition": (
            'collider("the bin", approximation="convex decomposition")'
        ),
    },
)
def collider(scene: Scene, things: Things, approximation: Approximation | None = None) -> Prims:
    """Make it solid to other things, without making it move; or change how its meshes collide.

    Unless told, a mesh in a moving body gets a convex hull, and any other keeps its triangles.
    """
    paths = paths_of(outermost(things))
    scene.require_loaded(scene.prims(paths))
    for path in paths:
        prim = scene.stage.GetPrimAtPath(path)
        if not (parts := _shapes_to_collide(scene, prim, approximation is not None)):
            raise Refusal(f"{path} has no shape to collide with.")
        for part in map(scene.stage.GetPrimAtPath, paths_of(parts)):
            solid = UsdPhysics.CollisionAPI(part)
            if not (solid and solid.GetCollisionEnabledAttr().Get()):
                solid = schemas.with_api(UsdPhysics.CollisionAPI, part := scene.editable(part))
                _switch(scene, solid.GetCollisionEnabledAttr(), True)
            _approximate(scene, part, APPROXIMATIONS.get(approximation or ""))
    return scene.prims(paths)


def _weighed(prim: Usd.Prim) -> Prims:
    """A mass on a prim that only holds bodies would do nothing, so it stands for them."""
    return [prim] if is_body(prim) else bodies.bodies_in(prim) or [prim]


@operation(
    touches=Aspect.PHYSICS,
    examples={"make the tank weigh 2 tonnes": 'set_mass("the tank", "2 tonnes")'},
)
def set_mass(scene: Scene, things: Things, mass: MassChange) -> Prims:
    """Set the mass. The bodies in a robot or a group share it as they share their present one."""
    prims = [scene.editable(prim) for prim in outermost(things)]
    unit = UsdPhysics.GetStageKilogramsPerUnit(scene.stage)
    for prim in prims:
        parts = _weighed(prim)
        before = [bodies.mass(scene, part) for part in parts]
        if (kilograms := mass(sum(before))) <= 0:
            raise Refusal(f"That would leave {prim.GetPath()} with no mass.")
        if mass.factor and not any(before):
            raise Refusal(f"{prim.GetPath()} has no mass yet. Give the mass itself.")
        if parts[1:] and not all(before):
            unset = words.listed(p.GetPath() for p, m in zip(parts, before, strict=True) if not m)
            raise Refusal(
                f"{prim.GetPath()} holds {len(parts)} bodies, and I cannot share a mass among them "
                f"as none is set for {unset}. Name the bodies to set."
            )
        for path, was in zip(paths_of(parts), before, strict=True):
            api = schemas.with_api(
                UsdPhysics.MassAPI, scene.editable(scene.stage.GetPrimAtPath(path))
            )
            share = was / sum(before) if parts[1:] else 1
            scene.write(api.CreateMassAttr(), kilograms * share / unit)
    return prims


def _set_inertia(scene: Scene, api: UsdPhysics.MassAPI, written: object) -> None:
    present = api.GetDiagonalInertiaAttr().Get()
    changes = [units.change(scene.stage, each, Dimension.INERTIA) for each in units.three(written)]
    if any(change.factor and not now for change, now in zip(changes, present, strict=True)):
        raise Refusal(f"{api.GetPath()} has no inertia of its own. Give the value itself.")
    moments = [change(now) for change, now in zip(changes, present, strict=True)]
    if min(moments) <= 0:
        raise Refusal(f"Each moment of inertia of {api.GetPath()} must be above zero.")
    scene.write(api.CreateDiagonalInertiaAttr(), Gf.Vec3f(*moments))
    if not api.GetPrincipalAxesAttr().Get().GetLength():  # USD wants both or neither.
        scene.write(api.CreatePrincipalAxesAttr(), Gf.Quatf(1))


def _centre_of_mass(scene: Scene, prim: Usd.Prim) -> Gf.Vec3d:
    """In the world. Where none is set, the middles of its colliders count by their volumes."""
    if (own := bodies.centre_of_mass(prim)) is not None:
        return scene.world(prim).Transform(own)
    parts = bodies.colliders_in(prim) or [prim]
    if not (total := sum(volumes := [geometry.box_volume(scene, part) for part in parts])):
        return geometry.centre(scene, prim)
    shares = (geometry.centre(scene, p) * (v / total) for p, v in zip(parts, volumes, strict=True))
    return sum(shares, Gf.Vec3d())


def _set_centre(scene: Scene, prim: Usd.Prim, point: Gf.Vec3d) -> None:
    if not (world := scene.world(prim)).GetDeterminant():
        raise Refusal(f"{prim.GetPath()} is scaled to nothing.")
    local = Gf.Vec3f(*(round(part, 9) + 0.0 for part in world.GetInverse().Transform(point)))
    scene.write(UsdPhysics.MassAPI(prim).CreateCenterOfMassAttr(), local)


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "lower the hull's centre of mass by 4 cm": (
            'mass_properties("the hull", direction="down", by="4 cm")'
        ),
        "the keel has a density of 7850 kg/m3": 'mass_properties("the keel", density="7850 kg/m3")',
    },
)
def mass_properties(
    scene: Scene,
    things: Things,
    center: Point | None = None,
    direction: Direction | None = None,
    by: Distance | None = None,
    local: bool = False,
    inertia: Value | None = None,
    density: Value | None = None,
) -> Prims:
    """Set the centre of mass, or shift it in a direction; set the inertia or the density.

    `center` is measured from the body's origin along its own axes. With `local`, so is the
    direction. `inertia` is three principal moments, or one for all three.
    """
    if by is not None and direction is None:
        raise ScriptError("A shift of the centre of mass needs a direction.")
    if center is None and direction is None and inertia is None and density is None:
        raise ScriptError("mass_properties needs a center, a direction, an inertia or a density.")
    paths = paths_of(part for prim in outermost(things) for part in _weighed(prim))
    for prim in map(scene.editable, map(scene.stage.GetPrimAtPath, paths)):
        if not prim.IsA(UsdGeom.Xformable):
            raise Refusal(f"{prim.GetPath()} is no body or shape, so it has no mass.")
        api, world = schemas.with_api(UsdPhysics.MassAPI, prim), scene.world(prim)
        if center is not None:
            offset = world.RemoveScaleShear().TransformDir(in_units(scene, center))
            _set_centre(scene, prim, world.ExtractTranslation() + offset)
        if direction is not None:
            way = own_heading(scene, prim, direction) if local else heading(scene, direction)
            length = moving.length_of(scene, by or _SMALL_SHIFT, prim)
            _set_centre(scene, prim, _centre_of_mass(scene, prim) + way * length)
        if inertia is not None:
            _set_inertia(scene, api, inertia)
        if density is not None:
            change = units.change(scene.stage, density, Dimension.DENSITY)
            if change.factor and not api.GetDensityAttr().Get():
                raise Refusal(f"{prim.GetPath()} has no density of its own. Give the value itself.")
            if (wanted := change(api.GetDensityAttr().Get())) <= 0:
                raise Refusal(f"That would leave {prim.GetPath()} with no density.")
            scene.write(api.CreateDensityAttr(), wanted)
    return scene.prims(paths)


@operation(
    touches=Aspect.PHYSICS,
    examples={"take the physics off the keg": 'remove_physics("the keg")'},
)
def remove_physics(scene: Scene, things: Things, keep_collider: bool = False) -> Prims:
    """Take out of the simulation; with keep_collider, only make it static."""
    prims = outermost(things)
    unwanted = [UsdPhysics.RigidBodyAPI]
    if not keep_collider:
        unwanted.append(UsdPhysics.CollisionAPI)
    for part in [part for prim in prims for part in subtree(prim)]:
        for schema in filter(part.HasAPI, unwanted):
            scene.editable(part).RemoveAPI(schema)
    return prims
