"""New lights and cameras, placed and aimed."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from pxr import Gf, Usd, UsdGeom, UsdLux

from omni.chat_usd.ops import arrange, placement
from omni.chat_usd.ops.adding import at_each_place
from omni.chat_usd.ops.arguments import Change, Extra, Kind, Prims, Use, Words
from omni.chat_usd.ops.cameras import Lens, set_camera
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction, front_of, heading
from omni.chat_usd.ops.free_space import stand_at
from omni.chat_usd.ops.lights import set_light
from omni.chat_usd.ops.look import Tint
from omni.chat_usd.ops.places import Goal, Place, Places, goal_point
from omni.chat_usd.usd import geometry, transforms
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.scene import Scene, is_light

Light = Literal[
    "point", "light", "lamp", "sphere", "spot", "rect", "disk", "cylinder", "distant", "dome"
]
# Each light's type, its intensity, and its dimensions in metres.
_LIGHTS: dict[str, tuple[str, float, dict[str, float]]] = {
    **dict.fromkeys(
        ("point", "light", "lamp", "sphere", "spot"), ("SphereLight", 30000, {"radius": 0.1})
    ),
    "rect": ("RectLight", 15000, {"width": 1, "height": 1}),
    "disk": ("DiskLight", 15000, {"radius": 0.5}),
    "cylinder": ("CylinderLight", 30000, {"radius": 0.05, "length": 1}),
    "distant": ("DistantLight", 3000, {}),
    "dome": ("DomeLight", 1000, {}),
}
_SPOT_CONE = Amount(30)  # Degrees.
_USUAL_LENS = Amount(35)  # Millimetres.


@dataclass(frozen=True)
class OwnSite:
    """Aims each at the thing that its own place goes by, such as the table that it is above."""

    relation: str


Aim: TypeAlias = Annotated[Goal | Direction | OwnSite, Kind.THINGS, Use.GOAL]


def _subject(place: Place) -> Usd.Prim | None:
    """The thing that a light or a camera is to stand on one side of."""
    return next(filter(None, map(place.prim, placement.SIDES)), None)


def _aim_from(place: Place, aim: Aim | None) -> Goal | Direction | None:
    if isinstance(aim, OwnSite):
        return [placement.prim_of(place.sites[aim.relation])]
    if aim is None and (subject := _subject(place)):
        return [subject]
    return aim


def _define_light(
    scene: Scene, kind: Light, name: str | None, parent: Usd.Prim | None, over: Gf.Vec3d
) -> Usd.Prim:
    type_name, intensity, sizes = _LIGHTS[kind]
    name = name or ("SpotLight" if kind == "spot" else type_name)
    light = transforms.define_at_origin(scene, name, type_name, parent)
    UsdLux.LightAPI(light).CreateIntensityAttr(intensity)
    for key, metres in sizes.items():
        light.GetAttribute(f"inputs:{key}").Set(scene.length(metres))
    if kind != "dome":
        stand_at(scene, [light], over + scene.up * scene.length(2.5))
    return light


@operation(
    touches=Aspect.PRIMS,
    examples={
        "I'd like a spotlight 2 m over the statue": (
            'add_light("spot", above="the statue", gap="2 m")'
        ),
        "add sunlight, strength 2500": 'add_light("distant", intensity=2500)',
    },
)
def add_light(
    scene: Scene,
    kind: Light = "point",
    count: Extra = 1,
    name: Words | None = None,
    intensity: Change | None = None,
    color: Tint | None = None,
    temperature: Change | None = None,
    aim: Aim | None = None,
    where: Places = (),
) -> Prims:
    """Create a light: point, spot, rect, disk, cylinder, distant (the sun) or dome (the sky)."""
    cone = _SPOT_CONE if kind == "spot" else None
    has_a_beam = kind == "spot" or _LIGHTS[kind][0] not in ("DomeLight", "SphereLight")

    def make(place: Place, number: int) -> Prims:
        target, way, goal = _aim_from(place, aim), -scene.up, None
        if isinstance(target, str):
            way = heading(scene, target)
        elif target is not None:
            goal = goal_point(scene, target)
        parent = placement.parent_in(scene, place)
        over = Gf.Vec3d() if goal is None else goal
        lights = [_define_light(scene, kind, name, parent, over) for _ in range(number)]
        old, tint = place.prim("instead_of"), color
        if old and is_light(old) and color is None:
            tint = tuple(UsdLux.LightAPI(old).GetColorAttr().Get(scene.time))
        if (intensity, tint, temperature, cone) != (None,) * 4:
            set_light(scene, lights, intensity, tint, temperature, cone)
        if number > 1:
            arrange.row(scene, lights)
        if place:
            placement.put(scene, lights, place)
        had_a_beam = old and old.GetTypeName() in ("RectLight", "DiskLight", "DistantLight")
        if has_a_beam and not (had_a_beam and target is None):
            for light in lights:
                ahead = geometry.centre(scene, light) + way
                transforms.aim(scene, light, ahead if goal is None else goal)
        return lights

    return at_each_place(scene, where, count, make)


def _region_to_see(scene: Scene, target: Goal | Direction | None) -> Gf.Range3d:
    """The bounds of things, or else a metre each way from a point or from the origin."""
    if isinstance(target, list):
        return geometry.union(scene, target)
    middle = Gf.Vec3d() if target is None or isinstance(target, str) else goal_point(scene, target)
    return geometry.grown(Gf.Range3d(middle, middle), Gf.Vec3d(scene.length(1)))


def _viewing_distance(scene: Scene, camera: UsdGeom.Camera, box: Gf.Range3d) -> float:
    narrowness = camera.GetFocalLengthAttr().Get() / camera.GetVerticalApertureAttr().Get()
    return float((box.GetSize().GetLength() or scene.length(1)) * max(narrowness, 1) * 1.1)


def _place_camera(
    scene: Scene, prim: Usd.Prim, place: Place, box: Gf.Range3d, distance: float
) -> None:
    """Where the place leaves it open, far enough away to see all of the box."""
    subject = _subject(place)
    if subject and place.gap is None and geometry.bounds(scene, subject) == box:
        place.gap = distance * 0.6 * scene.metres_per_unit
    if not place.sites and not place.coordinates:
        if place.gap:
            distance = scene.length(place.gap)
        place.gap = None
        slant = scene.front + scene.right * 0.6
        if place.elevation is None:
            slant += scene.up * 0.5
        stand_at(scene, [prim], box.GetMidpoint() + slant.GetNormalized() * distance)
    if place:
        placement.put(scene, [prim], place)


def _come_out_of(scene: Scene, camera: Usd.Prim, body: Gf.Range3d, to_body: Gf.Matrix4d) -> None:
    """Move it the way that it looks, to the face of the box that it would be blind inside."""
    eye = to_body.Transform(scene.world(camera).ExtractTranslation())
    skin = 1e-6 * max(body.GetSize())  # An origin is often on a face, give or take rounding.
    if all(body.min[axis] + skin < eye[axis] < body.max[axis] - skin for axis in range(3)):
        way = front_of(scene, camera)
        leaves = Gf.Ray(eye, to_body.TransformDir(way)).Intersect(body)[2]
        transforms.translate(scene, camera, way * leaves)


@operation(
    touches=Aspect.PRIMS,
    examples={
        "shoot the fountain with a fresh 85 mm camera": (
            'add_camera(aim="the fountain", lens="85 mm")'
        ),
    },
)
def add_camera(
    scene: Scene,
    aim: Aim | None = None,
    name: Words | None = None,
    lens: Lens | None = None,
    where: Places = (),
) -> Prims:
    """Create a camera. With no place given, it stands where it sees all of `aim`.

    With a `parent` it rides on that. Given no other place, it is at the parent's origin or, where
    that is inside a solid, on the face that it looks out of.
    """

    def make(place: Place, _number: int) -> Prims:
        target = _aim_from(place, aim)
        if target is None and (below := place.prim("above")):
            target = [below]
        mount, body = place.prim("parent"), None
        if mount and aim is None and target == [mount]:
            target = None  # What rides on a thing looks ahead, and not back at it.
        if mount and place.sites.keys() == {"parent"} and not place.coordinates:
            is_solid = geometry.has_shape(scene, mount) and not geometry.is_group(scene, mount)
            frame = scene.world(mount).RemoveScaleShear().GetInverse()
            body = geometry.bounds(scene, mount, frame) if is_solid else None
        box, parent = _region_to_see(scene, target), placement.parent_in(scene, place)
        prim = transforms.define_at_origin(scene, name or "Camera", "Camera", parent)
        set_camera(scene, [prim], lens or _USUAL_LENS)
        camera = UsdGeom.Camera(prim)
        distance = _viewing_distance(scene, camera, box)
        farthest = max(scene.length(10_000), 10 * distance)
        camera.CreateClippingRangeAttr(Gf.Vec2f(scene.length(0.01), farthest))
        _place_camera(scene, prim, place, box, distance)
        eye = geometry.centre(scene, prim)
        goal = eye + heading(scene, target) if isinstance(target, str) else box.GetMidpoint()
        if mount and target is None:
            goal = eye + front_of(scene, mount)
        if target is not None or "instead_of" not in place.sites:
            transforms.aim(scene, prim, eye - scene.front if eye == goal else goal)
        if body:
            _come_out_of(scene, prim, body, frame)
        return [prim]

    return at_each_place(scene, where, 1, make)
