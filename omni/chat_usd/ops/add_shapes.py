"""New cubes, spheres and other simple shapes."""

from statistics import median
from typing import Annotated, Literal, TypeAlias

from pxr import Gf, Usd, UsdGeom

from omni.chat_usd.ops import arrange, free_space, placement
from omni.chat_usd.ops.adding import at_each_place
from omni.chat_usd.ops.arguments import Extra, Kind, Prims, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.look import Material, Tint, paint
from omni.chat_usd.ops.places import Place, Places
from omni.chat_usd.usd import geometry, looks, meshes, transforms
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, contains

Shape = Literal["cube", "sphere", "cylinder", "cone", "capsule", "plane", "pyramid", "torus"]
# Metres, or an amount whose factor is of the size that the shape would have if none were given.
Dimension: TypeAlias = Annotated[float | Amount, Kind.LENGTH]
ROUND_AND_UPRIGHT = ("cylinder", "cone", "capsule")
_USUAL_SIZE, _USUAL_PLANE = 0.5, 5.0  # Metres.


def _usual_size(scene: Scene, shape: str, place: Place, number: int) -> float:
    """The default size. It is smaller on a stage of small things, and at a small site."""
    limits = [scene.length(_USUAL_PLANE if shape == "plane" else _USUAL_SIZE)]
    if shape != "plane" and not scene.index.is_crowded:
        sizes = [max(geometry.bounds(scene, p).GetSize()) for p in geometry.each_object(scene)]
        if any(sizes) and max(sizes) < scene.length(1):
            limits.append(median(filter(None, sizes)))
    for relation, site in place.sites.items():
        if isinstance(site, Usd.Prim) and geometry.has_shape(scene, site):
            width, depth, height = geometry.dimensions(scene, site).values()
            if relation == "on":
                limits += [min(width, depth) / 3, max(width, depth) / number / 2]
            elif relation == "inside":
                limits.append(min(width, depth, height) / 2)
            elif relation == "above" and shape != "plane":
                limits.append(max(width, depth, height / 2))
            elif shape != "plane":
                limits.append(max(width, depth, height))
    return float(min(filter(None, limits)))


def _in_units(scene: Scene, wanted: dict[str, Dimension | None], usual: float) -> dict[str, float]:
    given = {}
    for key, size in wanted.items():
        if isinstance(size, Amount):
            given[key] = scene.in_units(size)(usual / 2 if key == "radius" else usual)
        elif size is not None:
            given[key] = scene.length(size)
    return given


def _dimensions(shape: str, usual: float, given: dict[str, float]) -> tuple[float, float, float]:
    """Width, depth and height. What is not given follows from what is."""
    size = given.get("size") or 2 * given.get("radius", 0)
    width = given.get("length") or given.get("width") or size
    depth = (given.get("width") if "length" in given else None) or given.get("depth") or size
    height = given.get("height") or size
    if shape in ROUND_AND_UPRIGHT:
        height = given.get("height") or given.get("length", 0)
        width = given.get("width") or size or given.get("depth") or height / 2 or usual
        height = height or (width if "size" in given and shape != "capsule" else 2 * width)
        return width, given.get("depth", width), height
    if shape == "torus":
        width = width or depth or 4 * height or usual
        return width, width, given.get("height", width / 4)
    if len(given) == 1:
        usual = max(width, depth, height)
    elif given and shape != "sphere":
        usual = min(usual, *given.values())
    return width or depth or usual, depth or min(width or usual, usual), height or usual


def _filling(shape: str, width: float, depth: float, height: float) -> tuple[float, float, float]:
    """The width, depth and height of a shape that replaces something of this size."""
    across = min(width, depth) or max(width, depth)
    if shape in ("cube", "plane", "pyramid"):
        return width, depth, height or across
    return across, across, {"sphere": across, "torus": across / 4}.get(shape, max(height, across))


def _size_primitive(
    scene: Scene, prim: Usd.Prim, shape: str, width: float, depth: float, height: float
) -> Gf.Vec3d:
    """Sets its own size attributes, and returns the scale that makes up the rest."""
    stretch = Gf.Vec3d(1)
    stretch[3 - scene.up_index] = depth / width
    if shape == "cube":
        prim.GetAttribute("size").Set(width)
    else:
        prim.GetAttribute("radius").Set(width / 2)
    if shape not in ROUND_AND_UPRIGHT:
        stretch[scene.up_index] = height / width
        return stretch
    if shape == "capsule":
        if height < width:
            raise Refusal("A capsule cannot be shorter than it is wide.")
        height -= width  # The attribute leaves out the two caps.
    prim.GetAttribute("axis").Set("XYZ"[scene.up_index])
    prim.GetAttribute("height").Set(height)
    return stretch


def _build(
    scene: Scene, parent: Usd.Prim | None, shape: str, name: str, sizes: tuple[float, float, float]
) -> Usd.Prim:
    stretch = Gf.Vec3d(1)
    if shape in meshes.SHAPES:
        prim = transforms.define_at_origin(scene, name, "Mesh", parent)
        meshes.build(scene, UsdGeom.Mesh(prim), shape, Gf.Vec3d(*sizes))
    else:
        prim = transforms.define_at_origin(scene, name, shape.title(), parent)
        stretch = _size_primitive(scene, prim, shape, *sizes)
    geometry.refresh_extent(scene, prim)
    if stretch != Gf.Vec3d(1):
        transforms.scale_own_axes(scene, prim, stretch)
    free_space.stand_at(scene, [prim], Gf.Vec3d())
    return prim


def _shape_and_sizes(
    scene: Scene, shape: str, wanted: dict[str, Dimension | None], place: Place, number: int
) -> tuple[str, tuple[float, float, float]]:
    """What to build, with its width, depth and height. A plane with a thickness is a cube."""
    usual = _usual_size(scene, shape, place, number)
    given = _in_units(scene, wanted, usual)
    if any(value <= 0 for key, value in given.items() if (shape, key) != ("plane", "height")):
        raise Refusal("A shape's size must be above zero.")
    if shape == "plane" and given.get("height"):
        if given.keys() <= {"width", "height"}:  # Its two sides, as of a picture.
            given["depth"] = given.pop("height")
        elif given["height"] < max(given.values()):
            shape = "cube"
    old = place.prim("instead_of")
    if old and not given and geometry.has_shape(scene, old):
        return shape, _filling(shape, **geometry.dimensions(scene, old))
    return shape, _dimensions(shape, usual, given)


def _inherited_material(scene: Scene, place: Place) -> Usd.Prim | None:
    """The one material of what is replaced, unless that would be deleted along with it."""
    old = place.prim("instead_of")
    if not old or not geometry.has_shape(scene, old):
        return None
    worn = looks.materials_of(old)
    return worn[0] if len(worn) == 1 and not contains(old, worn[0]) else None


def require_size_or_radius(size: object, radius: object) -> None:
    if size is not None and radius is not None:
        raise ScriptError("add takes a size or a radius, not both.")


@operation(
    touches=Aspect.PRIMS | Aspect.LOOK,
    examples={
        "new purple capsule": 'add("capsule", color="purple")',
        "insert a tube named Mast, 8 ft high and 3 inches in radius": (
            'add("cylinder", name="Mast", height="8 ft", radius="3 inches")'
        ),
        "drop a tiny gold sphere onto the piano": (
            'add("sphere", size="tiny", color="gold", on="the piano")'
        ),
        "a 3 by 2 metre slab, 20 cm thick": (
            'add("cube", width="3 metre", depth="2 metre", height="20 cm")'
        ),
        "mkae an orb 9 cm across, put it at 1 2 3": 'add("sphere", size="9 cm", at=(1, 2, 3))',
        "I need a 6 m square floor": 'add("plane", size="6 m")',
    },
)
def add(
    scene: Scene,
    shape: Shape,
    count: Extra = 1,
    name: Words | None = None,
    size: Dimension | None = None,
    radius: Dimension | None = None,
    width: Dimension | None = None,
    depth: Dimension | None = None,
    height: Dimension | None = None,
    length: Dimension | None = None,
    color: Tint | None = None,
    material: Material | None = None,
    where: Places = (),
) -> Prims:
    """Create a cube, sphere, cylinder, cone, capsule or plane. size is a side or a diameter.

    A pyramid and a torus are made as meshes.
    """
    require_size_or_radius(size, radius)
    wanted = {"size": size, "radius": radius, "length": length}
    wanted |= {"width": width, "depth": depth, "height": height}

    def make(place: Place, number: int) -> Prims:
        parent = placement.parent_in(scene, place)
        built, sizes = _shape_and_sizes(scene, shape, wanted, place, number)
        prims = [_build(scene, parent, built, name or built.title(), sizes) for _ in range(number)]
        if number > 1 and place.says_where:
            arrange.row(scene, prims)
        elif number > 1:  # A gap from nothing else is the one between them.
            arrange.row(scene, prims, place.gap)
            place.gap = None
        if color is not None or material is not None:
            paint(scene, prims, color, material)
        elif inherited := _inherited_material(scene, place):
            paint(scene, prims, material=inherited)
        if place:
            placement.put(scene, prims, place)
        elif built != "plane":
            free_space.shift(scene, prims, scene.up * free_space.floor_level(scene))
            free_space.clear_of_others(scene, prims)
        return prims

    return at_each_place(scene, where, count, make)
