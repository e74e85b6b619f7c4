"""The world of a simulation: its gravity, its time step and its ground."""

from pxr import Gf, Sdf, UsdGeom, UsdPhysics

from omni.chat_usd.ops.arguments import Length, Prims, Seen, Value, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction, heading
from omni.chat_usd.usd import geometry, kit_schemas, quantities, transforms, units, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.kit_schemas import STEP_RATE
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene
from omni.chat_usd.usd.units import Dimension

EARTH_GRAVITY = 9.81
USUAL_STEP_RATE = 60
_GRAVITIES = {
    name: gravity
    for names, gravity in {
        "earth": EARTH_GRAVITY,
        "moon lunar": 1.62,
        "mars martian": 3.71,
        "venus": 8.87,
        "jupiter": 24.79,
        "off none": 0.0,
    }.items()
    for name in names.split()
}
_MOST_STEPS = 1_000_000
_GROUND_SIDE = 50.0  # Metres.
_GROUND_COLOUR = (0.5, 0.5, 0.5)


def gravity_of(scene: Scene, world: UsdPhysics.Scene) -> float:
    """In m/s². A negative magnitude, as the schema's own is, means the earth's."""
    magnitude = world.GetGravityMagnitudeAttr().Get()
    return float(magnitude * scene.metres_per_unit if magnitude >= 0 else EARTH_GRAVITY)


def _physics_scenes(scene: Scene) -> Prims:
    """A new one states its gravity, as one that Kit makes does."""
    if found := list(scene.of_type(UsdPhysics.Scene)):
        return found
    world = UsdPhysics.Scene(scene.define("PhysicsScene", "PhysicsScene"))
    world.CreateGravityDirectionAttr(Gf.Vec3f(-scene.up))
    world.CreateGravityMagnitudeAttr(EARTH_GRAVITY / scene.metres_per_unit)
    return [world.GetPrim()]


def _gravity(scene: Scene, written: object) -> Amount:
    """In m/s². People write it with a minus sign or as "m/s" too, and mean the same."""
    if isinstance(written, Amount):
        return written
    text = str(written).lstrip("-−")
    if name := next((word for word in words.split(text) if word in _GRAVITIES), None):
        if quantities.way(text):
            quantities.require_absolute(text)
        shares = [
            amount.value for amount in quantities.mentioned(text) if amount.unit is Unit.TIMES
        ]
        return Amount(_GRAVITIES[name] * (shares[0] if shares else 1))
    for measure in (Dimension.SPEED, Dimension.LENGTH):
        if units.measures(text, measure):
            change = units.change(scene.stage, text, measure)
            return change.with_offset(change.offset * scene.metres_per_unit)
    change = units.change(scene.stage, text, Dimension.ACCELERATION)
    if units.has_unit(text):
        return change.with_offset(change.offset * scene.metres_per_unit)
    return change


@operation(touches=Aspect.PHYSICS, examples={"set gravity to 3.7": "set_gravity(gravity=3.7)"})
def set_gravity(
    scene: Scene, gravity: Value | None = None, direction: Direction | None = None
) -> Prims:
    """Add a physics scene if there is none; gravity is in m/s², or "moon" or "mars"."""
    found = _physics_scenes(scene)
    for world in map(UsdPhysics.Scene, found):
        if isinstance(gravity, tuple | list):
            pull = Gf.Vec3d(*(_signed(scene, part) for part in units.three(gravity)))
            wanted, way = pull.GetLength(), pull.GetNormalized() if pull.GetLength() else None
        else:
            wanted = None if gravity is None else _gravity(scene, gravity)(gravity_of(scene, world))
            way = heading(scene, direction) if direction else None
        if wanted is not None and wanted < 0:
            raise Refusal("Gravity cannot be below zero. Give it another direction instead.")
        if wanted is not None:
            scene.write(world.GetGravityMagnitudeAttr(), wanted / scene.metres_per_unit)
        if way is not None:
            scene.write(world.GetGravityDirectionAttr(), Gf.Vec3f(*(part + 0.0 for part in way)))
    return found


def _signed(scene: Scene, written: object) -> float:
    quantities.require_absolute(written)
    size = _gravity(scene, written)(0)
    return -size if str(written).startswith(("-", "−")) else size


def _step_rate(scene: Scene, written: object, now: float) -> float:
    if units.measures(written, Dimension.TIME):
        seconds = units.change(scene.stage, written, Dimension.TIME)(1 / now)
        return 1 / seconds if seconds else 0
    text = str(written)
    if "/" in text and text.replace("/", "", 1).isdecimal():  # "1/240" is no share of the rate.
        return _step_rate(scene, f"{text} s", now)
    change = units.change(scene.stage, written, Dimension.FREQUENCY)
    if units.measures(written, Dimension.FREQUENCY):
        return change(now)
    if change.factor:
        raise Refusal(f'"{written}" may be of the step or of its rate. Give one in Hz or seconds.')
    return 1 / change.offset if 0 < change.offset < 1 else change.offset


@operation(
    touches=Aspect.PHYSICS, examples={"step the simulation at 500 Hz": 'set_time_step("500 Hz")'}
)
def set_time_step(scene: Scene, step: Value) -> Prims:
    """Set how often physics is stepped, as a rate or a time. The timeline's rate stays.

    PhysX holds a whole number of steps a second, so a time is rounded to the nearest such.
    """
    found = _physics_scenes(scene)
    for world in found:
        now = world.HasAttribute(STEP_RATE) and world.GetAttribute(STEP_RATE).Get()
        rate = round(_step_rate(scene, step, now or USUAL_STEP_RATE))
        if not 1 <= rate <= _MOST_STEPS:
            raise Refusal(f"Physics can take from 1 to {_MOST_STEPS:,} steps a second.")
        kit_schemas.write(scene, world, "PhysxSceneAPI", STEP_RATE, Sdf.ValueTypeNames.UInt, rate)
    return found


@operation(
    touches=Aspect.PRIMS | Aspect.PHYSICS,
    examples={"put a ground plane under the rover": 'add_ground_plane(under="the rover")'},
)
def add_ground_plane(
    scene: Scene,
    under: Seen | None = None,
    gap: Length | None = None,
    elevation: Length | None = None,
    size: Length | None = None,
    name: Words | None = None,
) -> Prims:
    """Add an endless plane that things collide with: at height 0, or `gap` below a thing.

    `size` is only that of the square which is drawn.
    """
    half = scene.length(_GROUND_SIDE if size is None else size) / 2
    if half <= 0:
        raise Refusal("A ground plane's size must be above zero.")
    middle = Gf.Vec3d()
    if under:
        geometry.require_sizes(scene, under)
        middle = geometry.base(scene, geometry.union(scene, under))
    if elevation is not None:
        middle[scene.up_index] = scene.length(elevation)
    ground = transforms.define_at_origin(scene, name or "GroundPlane", "Xform", None)
    transforms.translate(scene, ground, middle - scene.up * scene.length(gap or 0))

    across = Gf.Vec3d.XAxis() * half
    along = Gf.Cross(scene.up, across)
    corners = [-across - along, across - along, across + along, along - across]
    mesh = UsdGeom.Mesh(scene.define("CollisionMesh", "Mesh", ground))
    mesh.CreatePointsAttr([Gf.Vec3f(corner) for corner in corners])
    mesh.CreateFaceVertexCountsAttr([4])
    mesh.CreateFaceVertexIndicesAttr([0, 1, 2, 3])
    mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    mesh.CreateExtentAttr(UsdGeom.PointBased.ComputeExtent(mesh.GetPointsAttr().Get()))
    mesh.CreateDisplayColorAttr([_GROUND_COLOUR])

    plane = UsdGeom.Plane(scene.define("CollisionPlane", "Plane", ground))
    plane.CreateAxisAttr("XYZ"[scene.up_index])
    plane.CreatePurposeAttr(UsdGeom.Tokens.guide)
    plane.CreateExtentAttr(UsdGeom.Boundable.ComputeExtentFromPlugins(plane, scene.time))
    UsdPhysics.CollisionAPI.Apply(plane.GetPrim())
    return [ground]
