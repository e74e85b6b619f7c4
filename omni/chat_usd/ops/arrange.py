"""Laying several things out, by their real bounds."""

import math
from dataclasses import replace
from itertools import accumulate, combinations, pairwise
from typing import Annotated, Literal, TypeAlias

from pxr import Gf, Usd

from omni.chat_usd.ops import free_space, lines, placement, surfaces
from omni.chat_usd.ops.arguments import (
    Change,
    Count,
    Extra,
    Kind,
    Length,
    Prims,
    Seen,
    Thing,
    Things,
    Use,
)
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction, heading, level_axes, swing
from omni.chat_usd.ops.free_space import shift, stand_at, support_of
from omni.chat_usd.ops.moving import travellers
from omni.chat_usd.ops.places import Place, Places, as_landmark, in_units
from omni.chat_usd.select import instancers
from omni.chat_usd.usd import copying, geometry, transforms
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.geometry import base, bounds, reach, union
from omni.chat_usd.usd.scene import Scene

Hub: TypeAlias = Annotated[Usd.Prim | tuple[float, ...], Kind.THINGS, Use.ONE]  # Or a point.
OnePlace: TypeAlias = Annotated[Place, Kind.THINGS]
Side = Literal[
    "center", "top", "bottom", "left", "right", "front", "back", "x", "y", "z",
    "parallel", "perpendicular",
]  # fmt: skip
_APART = 0.001  # Metres, which keep new copies in order until they are spaced.
_HALF_AS_FAR_AGAIN = Amount(factor=1.5)


def several(scene: Scene, things: Prims) -> Prims:
    """The things to lay out. One group or point instancer stands for its members."""
    prims = travellers(scene, things)
    if len(prims) == 1 and instancers.is_many(prims[0]):
        copies = instancers.spread(scene, str(prims[0].GetPath())) or []
        return instancers.take_out(scene, instancers.prims_at(scene, copies)) or prims
    if len(prims) == 1 and geometry.is_group(scene, prims[0]):
        return geometry.objects(scene, prims[0]) or prims
    return prims


def _need_two(prims: Prims) -> Prims:
    if len(prims) < 2:
        raise Refusal(f"That takes several things, and there is only {prims[0].GetPath()}.")
    return prims


def _pitch(scene: Scene, prims: Prims, way: Gf.Vec3d, spacing: float | None) -> float:
    """The distance between centres. A spacing that would overlap them is taken as the gap."""
    widest = 2 * max(reach(bounds(scene, prim), way) for prim in prims)
    if spacing is None:
        return 1.5 * widest or 1 / scene.metres_per_unit
    length = abs(scene.length(spacing))
    return length if length >= widest * 0.999 else widest + length


def _kept_on(scene: Scene, prims: Prims) -> Prims:
    """What this program put on a surface is centred there if it would run off the edge."""
    paths = [scene.supports[p.GetPath()] for p in prims if p.GetPath() in scene.supports]
    if not (supports := scene.prims(paths[:1])):
        return prims
    support = supports[0]
    top = bounds(scene, support)
    if not all(geometry.is_over(scene, bounds(scene, prim), top) for prim in prims):
        aside = top.GetMidpoint() - union(scene, prims).GetMidpoint()
        shift(scene, prims, scene.level(aside))
    if all(prim.GetPath() in scene.made for prim in prims):  # Spread out, they need more room.
        foot = base(scene, union(scene, prims))
        free = free_space.nearest_free(scene, prims, foot, support)
        stand_at(scene, prims, foot if free is None else free)
    scene.supports |= {prim.GetPath(): support.GetPath() for prim in prims}
    return prims


def _fill_between(scene: Scene, prims: Prims, ends: Prims) -> Prims:
    if len(ends) != 2:
        raise Refusal(f"A row goes between two things, and that is {len(ends)}.")
    start, end = (base(scene, bounds(scene, prim)) for prim in ends)
    inner = [prim for prim in prims if prim not in ends]
    inner.sort(key=lambda prim: Gf.Dot(geometry.centre(scene, prim), end - start))
    for number, prim in enumerate(inner, 1):
        stand_at(scene, [prim], start + (end - start) * number / (len(inner) + 1))
    return prims


def _continue(scene: Scene, line: Prims, more: int, step: Gf.Vec3d) -> Prims:
    """Copies of the last in the line."""
    scene.allow_new(more)
    copies = [copying.duplicate(scene, line[-1]) for _ in range(more)]
    for number, copy in enumerate(copies, 1):
        transforms.translate(scene, copy, step * number)
    return copies


def _not_doubled(scene: Scene, row: Prims) -> Prims:
    """A copy in the very place of its like would not be seen. Only part of a row was named."""

    def millimetres(prim: Usd.Prim) -> tuple[int, ...]:
        box = bounds(scene, prim)
        return tuple(round(value * scene.metres_per_unit * 1000) for value in (*box.min, *box.max))

    new = {millimetres(prim) for prim in row if prim.GetPath() in scene.made}
    for other in free_space.neighbours(scene, row, geometry.vicinity(scene, union(scene, row))):
        if millimetres(other) in new:
            raise Refusal(f"{other.GetPath()} stands there already. Name the whole row.")
    return row


def _continued(scene: Scene, prims: Prims, more: int, along: Gf.Vec3d | None) -> Prims:
    """At the row's own pitch, past the end that its names count up to, or the end `along`."""
    line, step = lines.in_order(scene, prims, along)
    return _not_doubled(scene, [*line, *_continue(scene, line, more, step)])


@operation(
    touches=Aspect.POSE | Aspect.PRIMS,
    examples={
        "line the kegs up 2 m apart": 'row("the kegs", spacing="2 m")',
        "carry the line of posts on with 4 more": 'row("the posts", more=4)',
    },
)
def row(
    scene: Scene,
    things: Things,
    spacing: Length | None = None,
    along: Direction | None = None,
    between: Seen | None = None,
    gap: Length | None = None,
    more: Extra | None = None,
    total: Count | None = None,
) -> Prims:
    """Line up: spacing is between centres, gap between sides. more or total continues the row.

    Things that are in a line already keep it and, with no spacing, its two ends.
    """
    prims, way = several(scene, things), heading(scene, along or "right")
    if spacing is not None and gap is not None:
        raise ScriptError("A row takes a spacing or a gap, not both.")
    if total is not None and (more := total - len(prims)) < 0:
        raise Refusal(f"The row has {len(prims)} already. Delete those that should go.")
    if more and prims[1:] and (spacing, gap, between) == (None, None, None):
        return _continued(scene, prims, more, way if along else None)
    if more:
        line = lines.in_order(scene, prims, way if along else None)[0] if prims[1:] else prims
        if along is None and prims[1:]:
            way = lines.direction(scene, prims) or way
        prims = [*prims, *_continue(scene, line, more, way * scene.length(_APART))]
    _need_two(prims)
    if between is not None:
        return _fill_between(scene, prims, between)
    pitch, is_open = None, spacing is None and gap is None
    lined_up = scene.lines.get(prims[0].GetPath())
    if len(prims) > 2 and not any(prim.GetPath() in scene.made for prim in prims):
        is_free = along in (None, "right")
        if is_open and (stray := lines.stray(scene, prims, None if is_free else way)):
            stand_at(scene, [stray[0]], stray[1])
            return prims
        if is_free and (own := lines.direction(scene, prims)) is not None:
            way = own
        pitch = lines.even_pitch(scene, prims, way) if is_open else None
    elif along is None and lined_up is not None:
        way = lined_up
    line = sorted(prims, key=lambda prim: round(Gf.Dot(geometry.centre(scene, prim), way), 6))
    start, middle = base(scene, bounds(scene, line[0])), union(scene, prims).GetMidpoint()
    if gap is None:
        steps = [pitch or _pitch(scene, prims, way, spacing)] * (len(line) - 1)
    else:
        sizes = [geometry.extent(scene, [prim], way).GetSize() for prim in line]
        steps = [(one + other) / 2 + scene.length(gap) for one, other in pairwise(sizes)]
    for prim, offset in zip(line, accumulate(steps, initial=0.0), strict=True):
        stand_at(scene, [prim], start + way * offset)
    if lined_up is not None:  # This program centred them on an edge or a wall.
        shift(scene, prims, scene.level(middle - union(scene, prims).GetMidpoint()))
    return _kept_on(scene, _not_doubled(scene, prims) if more else prims)


def _grid_pitch(
    scene: Scene, prims: Prims, way: Gf.Vec3d, spacing: float | None, gap: float | None
) -> float:
    if gap is None:
        return _pitch(scene, prims, way, spacing)
    return 2 * max(reach(bounds(scene, prim), way) for prim in prims) + scene.length(gap)


def _area_to_light(scene: Scene, prims: Prims, place: Place) -> Gf.Range3d | None:
    """Lights have no size to space them by, so they share out the floor."""
    if any(geometry.has_shape(scene, prim) for prim in prims):
        return None
    area = next(filter(None, map(place.prim, ("above", "on", "inside"))), None)
    area = area or (None if place.sites else free_space.floor(scene))
    return bounds(scene, area) if area else None


def _place_grid(scene: Scene, prims: Prims, place: Place) -> None:
    """As one thing, whose middle goes to the place. Lights keep their height over an area."""
    box, area = union(scene, prims), place.prim("above")
    if (
        area
        and place.gap is None
        and box.min[scene.up_index] > bounds(scene, area).max[scene.up_index]
    ):
        shift(scene, prims, scene.level(geometry.centre(scene, area) - box.GetMidpoint()))
        placement.set_amounts(scene, prims, place)
    else:
        placement.put(scene, prims, place, as_one=True)


@operation(
    touches=Aspect.POSE | Aspect.PRIMS,
    examples={"lay the kegs out in 3 rows": 'grid("the kegs", rows=3)'},
)
def grid(
    scene: Scene,
    things: Things,
    rows: Count | None = None,
    columns: Count | None = None,
    spacing: Length | None = None,
    row_spacing: Length | None = None,
    row_gap: Length | None = None,
    where: Places = (),
) -> Prims:
    """Lay out in rows and columns; row_spacing or row_gap is from row to row. One thing is copied.

    The grid is centred where the things were, or on the place that is given. Copies of one thing
    that was there already grow from it. `gap` is the space between neighbours.
    """
    prims, (place, *others) = several(scene, things), where or [Place()]
    if others:
        raise Refusal("A grid goes in one place. Name one.")
    gap, place = (place.gap, replace(place, gap=None)) if spacing is None else (None, place)
    if place.gap is not None and not place.sites:
        raise ScriptError("A grid takes a spacing or a gap, not both.")
    wide = columns or math.ceil(len(prims) / (rows or math.sqrt(len(prims))))
    cells = rows * columns if rows and columns else len(prims)
    if len(prims) > cells:
        raise Refusal(f"{len(prims)} things do not fit in {cells} cells.")
    grows = len(prims) == 1 and not surfaces.is_new(scene, prims)
    start, middle = base(scene, bounds(scene, prims[0])), union(scene, prims).GetMidpoint()
    if len(prims) == 1 or surfaces.is_new(scene, prims):
        scene.allow_new(cells)
        prims += [copying.duplicate(scene, prims[0]) for _ in range(cells - len(prims))]
    deep = math.ceil(len(_need_two(prims)) / wide)
    across = _grid_pitch(scene, prims, scene.right, spacing, gap)
    between_rows = (
        (spacing, gap) if (row_spacing, row_gap) == (None, None) else (row_spacing, row_gap)
    )
    back = _grid_pitch(scene, prims, scene.front, *between_rows)
    if (area := _area_to_light(scene, prims, place)) and not grows:
        if (spacing, gap) == (None, None):
            across = 2 * reach(area, scene.right) / wide
        if between_rows == (None, None):
            back = 2 * reach(area, scene.front) / deep
    for number, prim in enumerate(prims):
        offset = scene.right * across * (number % wide) - scene.front * back * (number // wide)
        stand_at(scene, [prim], start + offset)
    if not grows:
        if area and not (
            (spacing, gap) != (None, None) and _is_over_area(scene, prims, middle, area)
        ):
            middle = area.GetMidpoint()
        shift(scene, prims, scene.level(middle - union(scene, prims).GetMidpoint()))
    if not place:
        return _kept_on(scene, prims)
    _place_grid(scene, prims, place)
    return prims


def _is_over_area(scene: Scene, prims: Prims, middle: Gf.Vec3d, area: Gf.Range3d) -> bool:
    """Whether all would be, with their middle there."""
    box = union(scene, prims)
    corners = (corner - box.GetMidpoint() + middle for corner in (box.min, box.max))
    return all(geometry.is_over(scene, Gf.Range3d(corner, corner), area) for corner in corners)


def _keeps_its_level(scene: Scene, prim: Usd.Prim, middle: Usd.Prim) -> bool:
    """It does if this program put it on a surface, or if it stands and the middle hangs."""
    if prim.GetPath() in scene.supports:
        return True
    hangs = not (support_of(scene, middle) and geometry.has_shape(scene, middle))
    return prim.GetPath() not in scene.made and hangs and bool(support_of(scene, prim))


@operation(
    touches=Aspect.POSE,
    examples={
        "ring the benches around the fountain": 'circle("the benches", around="the fountain")'
    },
)
def circle(
    scene: Scene, things: Things, radius: Length | None = None, around: Hub | None = None
) -> Prims:
    """Spread evenly on a ring."""
    prims = _need_two(several(scene, things))
    widest = max(max(scene.level(bounds(scene, prim).GetSize())) for prim in prims)
    hub, clear = base(scene, union(scene, prims)), 0.0
    if isinstance(around, tuple):
        hub += scene.level(in_units(scene, around, 0)) - scene.level(hub)
    elif around is not None:
        box = bounds(scene, as_landmark(scene, around, prims))
        clear = scene.level(box.GetSize()).GetLength() / 2 + widest * 0.75
        if _keeps_its_level(scene, prims[0], around):
            hub = scene.level(box.GetMidpoint()) + (hub - scene.level(hub))
        else:
            hub = base(scene, box)
    elif prims[0].GetPath() in scene.made:
        hub -= scene.level(hub)
    roomy = max(clear, widest * len(prims) / 4) or 1 / scene.metres_per_unit
    distance = roomy if radius is None else scene.length(radius)
    for number, prim in enumerate(prims):
        angle = math.tau * number / len(prims)
        outwards = scene.right * math.cos(angle) - scene.front * math.sin(angle)
        stand_at(scene, [prim], hub + outwards * distance)
    return prims


@operation(touches=Aspect.POSE, examples={"pile the planks up": 'stack("the planks")'})
def stack(scene: Scene, things: Things, on: OnePlace | None = None) -> Prims:
    """Pile up, each on the one before."""
    prims = several(scene, things)
    if on is None:
        _need_two(prims)
    else:
        prims = [prim for prim in prims if prim != on.prim("on")] or prims
        placement.put(scene, prims[:1], on)
    for lower, upper in pairwise(prims):
        box = bounds(scene, lower)
        stand_at(scene, [upper], box.GetMidpoint() + scene.up * reach(box, scene.up))
    return prims


@operation(
    touches=Aspect.POSE,
    examples={
        "line up the tops of the posts with the gate": (
            'align("the posts", to="the gate", side="top")'
        )
    },
)
def align(scene: Scene, things: Things, to: Thing | None = None, side: Side = "center") -> Prims:
    """Bring one side level: center, top, bottom, left, right, front, back, x, y or z."""
    prims = several(scene, things)
    leader = _need_two(prims)[0] if to is None else as_landmark(scene, to)
    if side in ("parallel", "perpendicular"):
        along, across = level_axes(scene, leader)
        line = along if side == "parallel" else across
        for prim in (prim for prim in prims if prim != leader):
            turn = swing(scene, level_axes(scene, prim)[0], line, either_way=True)
            transforms.rotate(scene, prim, turn, geometry.centre(scene, prim))
        return prims
    model = bounds(scene, leader)
    direction = {"top": "up", "bottom": "down", "front": "forward"}.get(side, side)
    for prim in prims:
        box = bounds(scene, prim)
        apart = model.GetMidpoint() - box.GetMidpoint()
        if side == "center":
            shift(scene, [prim], scene.level(apart))
            continue
        way = heading(scene, direction)
        edges = 0 if side in ("x", "y", "z") else reach(model, way) - reach(box, way)
        shift(scene, [prim], way * (Gf.Dot(apart, way) + edges))
    return prims


@operation(
    touches=Aspect.POSE,
    examples={"spread the benches out a bit more": 'spread("the benches", by="a bit more")'},
)
def spread(scene: Scene, things: Things, by: Change = _HALF_AS_FAR_AGAIN) -> Prims:
    """Move several farther apart, or with "less" closer together."""
    prims = _need_two(several(scene, things))
    middles = [scene.level(geometry.centre(scene, prim)) for prim in prims]
    hub = sum(middles, Gf.Vec3d()) / len(prims)
    pitch = min((a - b).GetLength() for a, b in combinations(middles[:200], 2))
    if not pitch:
        raise Refusal("Some of them are on the same spot. Put them in a row or a grid first.")
    if (factor := scene.in_units(by)(pitch) / pitch) <= 0:
        raise Refusal(f"They are only {scene.length_text(pitch)} apart.")
    for prim, middle in zip(prims, middles, strict=True):
        transforms.translate(scene, prim, (middle - hub) * (factor - 1))
    return prims
