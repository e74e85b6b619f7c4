"""Doors and windows. A wall of boxes stays a wall of boxes, so bounds and colliders stay true."""

from itertools import product
from typing import Literal

from pxr import Gf, Usd, UsdGeom

from omni.chat_usd.ops import edges, namespace, surfaces
from omni.chat_usd.ops.arguments import Extra, Length, Prims, Things, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import heading, level_axes
from omni.chat_usd.usd import copying, geometry, looks, transforms, words
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.scene import Scene, children, outermost, subtree

Opening = Literal["door", "window"]
End = Literal["center", "left", "right", "front", "back"]
_USUAL = {"door": (0.9, 2.1, 0.0), "window": (1.2, 1.2, 0.9)}  # Metres: width, height and sill.
_JAMB = 0.3  # Metres of wall that are left at an end.
_SLIVER = 1e-4  # Metres.
_MARK = "chatUsd:opening"
_COLLIDER_SCHEMAS = ("PhysicsCollisionAPI", "PhysicsMeshCollisionAPI", "PhysxCollisionAPI")
_COLLIDER_PROPERTIES = ("physics:collisionEnabled", "physics:approximation", "physxCollision:")


def _wall_in(scene: Scene, prim: Usd.Prim, kind: Opening) -> Usd.Prim:
    """In a room, doors go in the front wall and windows in the back one."""
    geometry.require_sizes(scene, [prim])
    if surfaces.is_wall(scene, prim):
        return prim
    if not (walls := [part for part in children(prim) if surfaces.is_wall(scene, part)]):
        raise Refusal(f"{prim.GetPath()} is no wall, and has none. Name a wall or a fence.")
    way = heading(scene, "south" if kind == "door" else "north")
    return max(walls, key=lambda wall: Gf.Dot(geometry.centre(scene, wall), way))


def _frame(scene: Scene, wall: Usd.Prim) -> Gf.Matrix4d:
    """From the world to the wall's own lines: X runs along it, Y through it and Z up."""
    along = edges.forwards(scene, level_axes(scene, wall)[0])
    return Gf.Matrix4d(1).SetRotateOnly(
        Gf.Matrix3d(*along, *Gf.Cross(scene.up, along), *scene.up).GetTranspose()
    )


def _solids(wall: Usd.Prim) -> Prims:
    return [part for part in subtree(wall) if part.IsA(UsdGeom.Gprim)]


def _require_box(scene: Scene, part: Usd.Prim, frame: Gf.Matrix4d) -> None:
    is_box = part.IsA(UsdGeom.Cube)
    if mesh := UsdGeom.Mesh(part):
        points = mesh.GetPointsAttr().Get(scene.time) or ()
        corners = {tuple(round(value, 5) for value in point) for point in points[:25]}
        values = [{corner[axis] for corner in corners} for axis in range(3)]
        is_box = len(points) <= 24 and corners == set(product(*values)) and len(corners) in (4, 8)
        if is_box and (look := looks.look_of(scene, part)).material and not look.color:
            raise Refusal(f"A cut would squeeze the texture of {part.GetPath()}.")
    axes = ((scene.world(part) * frame).GetRow3(axis).GetNormalized() for axis in range(3))
    if not is_box or children(part) or any(max(map(abs, axis)) < 0.9999 for axis in axes):
        raise Refusal(
            f"I can cut only walls that are made of plain boxes, and {part.GetPath()} is not one. "
            "Build a wall instead of it, and cut that."
        )


def _with_panel(scene: Scene, wall: Usd.Prim) -> Usd.Prim:
    """A wall that is one box becomes a transform, with that box as its child."""
    wall = scene.opened(wall)
    if not wall.IsA(UsdGeom.Gprim):
        return wall
    panel = scene.define("Panel", wall.GetTypeName(), wall)
    inherited = set(UsdGeom.Xformable.GetSchemaAttributeNames())
    own = set(panel.GetPropertyNames()) - inherited
    for schema in set(wall.GetAppliedSchemas()).intersection(_COLLIDER_SCHEMAS):
        panel.AddAppliedSchema(schema)
        wall.RemoveAppliedSchema(schema)
    for entry in wall.GetAuthoredProperties():
        if (name := entry.GetName()) in own or name.startswith(
            ("primvars:", *_COLLIDER_PROPERTIES)
        ):
            entry.FlattenTo(panel)
            wall.RemoveProperty(name)
    wall.SetTypeName("Xform")
    return wall


def _remainders(box: Gf.Range3d, hole: Gf.Range3d, sliver: float) -> list[Gf.Range3d]:
    """To the left of the hole, to its right, below it and above it."""
    left, right = max(box.min[0], hole.min[0]), min(box.max[0], hole.max[0])
    spans = [
        (box.min[0], left, box.min[2], box.max[2]),
        (right, box.max[0], box.min[2], box.max[2]),
        (left, right, box.min[2], hole.min[2]),
        (left, right, hole.max[2], box.max[2]),
    ]
    return [
        Gf.Range3d((start, box.min[1], low), (end, box.max[1], high))
        for start, end, low, high in spans
        if end - start > sliver and high - low > sliver
    ]


def _fit(scene: Scene, part: Usd.Prim, wanted: Gf.Range3d, frame: Gf.Matrix4d) -> None:
    now, factors = geometry.bounds(scene, part, frame).GetSize(), Gf.Vec3d(1)
    for own in range(3):
        line = (scene.world(part) * frame).GetRow3(own)
        if (axis := max(range(3), key=lambda n: abs(line[n]))) != 1:
            factors[own] = wanted.GetSize()[axis] / now[axis]
    transforms.scale(scene, part, factors, geometry.centre(scene, part))
    middle = frame.GetInverse().Transform(wanted.GetMidpoint())
    transforms.translate(scene, part, middle - geometry.centre(scene, part))


def _cut(scene: Scene, wall: Usd.Prim, hole: Gf.Range3d, frame: Gf.Matrix4d) -> None:
    sliver = scene.length(_SLIVER)
    for part in _solids(wall):
        if not geometry.overlap(box := geometry.bounds(scene, part, frame), hole, sliver):
            continue
        if not (rest := _remainders(box, hole, sliver)):
            namespace.delete(scene, [part])
        copies = [copying.duplicate(scene, part) for _ in rest[1:]]
        for piece, wanted in zip([part, *copies], rest, strict=False):
            _fit(scene, scene.editable(piece), wanted, frame)


def _stretches(scene: Scene, wall: Usd.Prim, frame: Gf.Matrix4d) -> list[Gf.Range1d]:
    """The parts of its length that have no opening yet."""
    whole, marks = geometry.bounds(scene, wall, frame), []
    for child in children(wall):
        if width := child.GetCustomDataByKey(_MARK):
            world = scene.world(child)
            middle = frame.Transform(world.ExtractTranslation())[0]
            half = width * world.GetRow3(0).GetLength() / 2
            marks += [middle - half, middle + half]
    ends = [whole.min[0], *sorted(marks), whole.max[0]]
    return [Gf.Range1d(start, end) for start, end in zip(ends[::2], ends[1::2], strict=True)]


def _spread(stretches: list[Gf.Range1d], count: int, width: float) -> list[float]:
    """The middles of openings that have equal piers between them, in the roomiest stretches."""
    counts = [0] * len(stretches)
    for _ in range(count):
        piers = [
            (stretch.GetSize() - (n + 1) * width) / (n + 2)
            for stretch, n in zip(stretches, counts, strict=True)
        ]
        counts[piers.index(max(piers))] += 1
    return [
        stretch.min + (stretch.GetSize() + width) * k / (n + 1) - width / 2
        for stretch, n in zip(stretches, counts, strict=True)
        for k in range(1, n + 1)
    ]


def _from_an_end(
    scene: Scene, span: Gf.Range1d, along: Gf.Vec3d, side: End, offset: float, steps: list[float]
) -> list[float]:
    leaning = Gf.Dot(along, heading(scene, "forward" if side == "front" else side))
    is_at_start = leaning < 0 if abs(leaning) > 0.1 else side in ("left", "front")
    return [span.min + offset + step if is_at_start else span.max - offset - step for step in steps]


def _mark(
    scene: Scene, wall: Usd.Prim, name: str, hole: Gf.Range3d, frame: Gf.Matrix4d
) -> Usd.Prim:
    """An empty transform on the middle of the sill, by which the opening can be named."""
    mark, back = transforms.define_at_origin(scene, name, "Xform", wall), frame.GetInverse()
    turn = Gf.Rotation.RotateOntoProjected(Gf.Vec3d.XAxis(), back.GetRow3(0), scene.up)
    transforms.rotate(scene, mark, turn, Gf.Vec3d())
    middle = hole.GetMidpoint()
    transforms.translate(scene, mark, back.Transform((middle[0], middle[1], hole.min[2])))
    mark.SetCustomDataByKey(_MARK, hole.GetSize()[0])
    return mark


@operation(
    touches=Aspect.PRIMS | Aspect.POSE | Aspect.PROPERTIES | Aspect.PHYSICS | Aspect.LOOK,
    examples={
        "knock a 1 m wide doorway through the partition": (
            'cut_opening("the partition", "door", width="1 m")'
        )
    },
)
def cut_opening(
    scene: Scene,
    things: Things,
    kind: Opening,
    count: Extra = 1,
    name: Words | None = None,
    width: Length | None = None,
    height: Length | None = None,
    sill: Length | None = None,
    side: End | None = None,
    offset: Length | None = None,
) -> Prims:
    """Cut doors or windows in a wall or a fence; offset is from the end that side names.

    With no side they are spread evenly. Each gets an empty transform on its sill, as a place.
    """
    scene.allow_new(4 * count * len(things))
    marks = []
    for wall in [_wall_in(scene, prim, kind) for prim in outermost(things)]:
        frame = _frame(scene, wall)
        whole = geometry.bounds(scene, wall, frame)
        given = zip((width, height, sill), _USUAL[kind], strict=True)
        wide, high, low = (scene.length(usual if own is None else own) for own, usual in given)
        tall = whole.GetSize()[2]
        if height is None and kind == "door":
            high = min(high, tall - low)  # A gate in a low fence is open to the sky.
        if min(wide, high) <= 0 or low < 0:
            raise Refusal(f"A {kind}'s size must be above zero, and its sill no lower than that.")
        if low + high > tall * 1.0001:
            raise Refusal(
                f"That {kind} would reach {scene.length_text(low + high)}, and {wall.GetPath()} "
                f"is {scene.length_text(tall)} tall."
            )
        span, stretches = Gf.Range1d(whole.min[0], whole.max[0]), _stretches(scene, wall, frame)
        if side == "center":
            middles = _spread([span], count, wide)
        elif side or offset is not None:
            steps = [wide / 2 + n * (wide + scene.length(_JAMB)) for n in range(count)]
            start = scene.length(_JAMB if offset is None else offset)
            along = frame.GetInverse().GetRow3(0)
            middles = _from_an_end(scene, span, along, side or "left", start, steps)
        else:
            middles = _spread(stretches, count, wide)
        half = wide / 2 - scene.length(_SLIVER)
        if not all(
            any(s.min <= m - half and m + half <= s.max for s in stretches) for m in middles
        ):
            raise Refusal(
                f"{wall.GetPath()} has no room there for {count} of {scene.length_text(wide)}. "
                f"It is {scene.length_text(span.GetSize())} long"
                f"{', and has openings already' if stretches[1:] else ''}."
            )
        bottom = whole.min[2] + low
        holes = [
            Gf.Range3d(
                (middle - wide / 2, whole.min[1] - tall, bottom),
                (middle + wide / 2, whole.max[1] + tall, bottom + high),
            )
            for middle in middles
        ]
        for part in _solids(wall):
            box = geometry.bounds(scene, part, frame)
            if any(geometry.overlap(box, hole, scene.length(_SLIVER)) for hole in holes):
                _require_box(scene, part, frame)
        wall = _with_panel(scene, wall)
        for hole in holes:
            _cut(scene, wall, hole, frame)
            marks.append(_mark(scene, wall, name or kind.title(), hole, frame))
        above = f", {scene.length_text(low)} up" if low else ""
        scene.effects.append(
            f"That leaves {words.counted(count, f'{kind} opening')} in {wall.GetPath()}, "
            f"{scene.length_text(wide)} wide and {scene.length_text(high)} high{above}."
        )
    return marks
