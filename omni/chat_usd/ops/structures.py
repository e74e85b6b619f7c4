"""Whole structures from their dimensions: floors, walls, rooms, racks, tables and fences."""

from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from pxr import Gf, Kind, Usd, UsdGeom

from omni.chat_usd.ops import blueprints, edges, free_space, openings, placement, surfaces
from omni.chat_usd.ops.adding import at_each_place
from omni.chat_usd.ops.arguments import Count, Extra, Length, Prims, Seen, Words
from omni.chat_usd.ops.blueprints import Box, Piece
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import heading, level_axes, swing
from omni.chat_usd.ops.places import Place, Places, Spot
from omni.chat_usd.usd import geometry, transforms, words
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, children

Structure = Literal[
    "floor", "ceiling", "wall", "room", "rack", "shelving", "aisle", "table", "fence", "stairs"
]
_RUNS = ("wall", "fence")  # They are a line on the ground, and may be closed round something.
_SHELVED = ("rack", "shelving", "aisle")
_ONLY_FOR = {
    "levels": (*_SHELVED, "fence", "stairs"),
    "bays": (*_SHELVED, "fence"),
    "spacing": (*_SHELVED, "fence"),
    "doors": (*_RUNS, "room"),
    "windows": ("wall", "room"),
    "around": (*_RUNS, "room"),
}
# Metres: the usual width, depth, height and thickness.
_USUAL = {
    "floor": (10, 10, 0.1, 0.1),
    "ceiling": (10, 10, 0.1, 0.1),
    "wall": (4, 0, 2.7, 0.2),
    "room": (5, 4, 2.7, 0.2),
    "rack": (2.7, 1.1, 4.5, 0.1),
    "shelving": (1, 0.4, 2, 0.025),
    "aisle": (10.8, 1.1, 4.5, 0.1),
    "table": (1.6, 0.8, 0.75, 0.04),
    "fence": (6, 0, 1.2, 0.08),
    "stairs": (1, 0, 2.7, 0),
}
_AISLE, _POST_SPACING, _RISER, _TREAD, _MARGIN = 3.0, 2.0, 0.18, 0.28, 1.0
_WIDEST_WALL = 1.0  # A depth above this is that of an enclosure, and no thickness.
_BY_A_THING = ("beside", "above", "under", "against", "hung_on", *placement.SIDES)
_Number = TypeVar("_Number", int, float)


@dataclass(frozen=True)
class _Sizes:
    """In metres, with None for what is left open. The width is the side that runs across."""

    width: float | None
    depth: float | None
    height: float | None
    thickness: float | None
    levels: int | None
    bays: int | None
    spacing: float | None
    clear: float | None = None


def _or(given: _Number | None, usual: _Number) -> _Number:
    return usual if given is None else given


def _sides(structure: Structure, sizes: _Sizes, length: float | None) -> _Sizes:
    """Each trade has its own sense of length and width."""
    if structure == "aisle":
        return replace(sizes, width=length, clear=sizes.width)
    if length is not None and sizes.width is not None and sizes.depth is not None:
        raise ScriptError(f"A {structure} takes two of length, width and depth.")
    if length is not None and structure == "stairs":
        sizes = replace(sizes, depth=length)
    elif length is not None:
        sizes = replace(sizes, width=length, depth=sizes.width or sizes.depth)
    if structure in _RUNS and sizes.depth and sizes.depth <= _WIDEST_WALL and not sizes.thickness:
        return replace(sizes, depth=None, thickness=sizes.depth)
    return sizes


def _run(structure: Structure, length: float, sizes: _Sizes) -> Piece:
    _, _, height, thickness = _USUAL[structure]
    height, thickness = _or(sizes.height, height), _or(sizes.thickness, thickness)
    if structure != "fence":
        return blueprints.wall(length, height, thickness)
    bays = _or(sizes.bays, blueprints.parts_of(length, _or(sizes.spacing, _POST_SPACING)))
    return blueprints.fence(length, height, thickness, bays, _or(sizes.levels, 3))


def _enclosure(scene: Scene, structure: Structure, sizes: _Sizes) -> Piece:
    """The width and the depth are those of the clear space inside."""
    usual = _USUAL[structure]
    width, depth = _or(sizes.width, usual[0]), _or(sizes.depth, usual[1])
    thickness = _or(sizes.thickness, usual[3])
    long, short = _run(structure, width + 2 * thickness, sizes), _run(structure, depth, sizes)
    name = "Walls" if structure == "wall" else structure.title()
    whole = blueprints.enclosure(name, width + thickness, depth + thickness, long, short)
    if structure != "room" or _floor_holds(scene, width, depth):
        return whole
    slab = blueprints.slab("Floor", width + 2 * thickness, depth + 2 * thickness, 0.1)
    return replace(whole, pieces=[slab, *whole.pieces])


def _floor_holds(scene: Scene, width: float, depth: float) -> bool:
    """A room on a larger floor needs none of its own. Another room's floor is no such floor."""
    if not (floor := free_space.floor(scene)):
        return False
    sizes = geometry.dimensions(scene, floor)
    is_walled = any(surfaces.is_wall(scene, other) for other in children(floor.GetParent()))
    is_a_rooms = is_walled and Usd.ModelAPI(floor.GetParent()).GetKind() == Kind.Tokens.assembly
    fits = sizes["width"] >= scene.length(width) and sizes["depth"] >= scene.length(depth)
    return fits and not is_a_rooms


def _shelved(structure: Structure, sizes: _Sizes) -> Piece:
    width, depth, height, board = _USUAL[structure]
    bay = _or(sizes.spacing, _USUAL["shelving" if structure == "shelving" else "rack"][0])
    width = _or(sizes.width, sizes.bays * bay if sizes.bays else sizes.spacing or width)
    bays = _or(sizes.bays, max(round(width / bay), 1))
    depth, height = _or(sizes.depth, depth), _or(sizes.height, height)
    levels = _or(sizes.levels, 5 if structure == "shelving" else 3)
    board = _or(sizes.thickness, min(board, height / levels / 8))
    if structure == "shelving":
        return blueprints.shelving(width, depth, height, levels, bays, board)
    run = blueprints.rack(width, depth, height, levels, bays, board)
    return run if structure == "rack" else blueprints.aisle(run, depth, _or(sizes.clear, _AISLE))


def _blueprint(scene: Scene, structure: Structure, sizes: _Sizes) -> Piece:
    width, depth, height, thickness = _USUAL[structure]
    width, height = _or(sizes.width, width), _or(sizes.height, height)
    if structure in ("floor", "ceiling"):
        thickness = sizes.thickness or height
        return blueprints.slab(structure.title(), width, _or(sizes.depth, width), thickness)
    if structure == "room" or (structure in _RUNS and sizes.depth):
        return _enclosure(scene, structure, sizes)
    if structure in _RUNS:
        return _run(structure, width, sizes)
    if structure == "table":
        board = _or(sizes.thickness, min(thickness, height / 8))
        return blueprints.table(width, _or(sizes.depth, min(depth, width)), height, board)
    if structure == "stairs":
        steps = _or(sizes.levels, blueprints.parts_of(height, _RISER))
        height = _or(sizes.height, steps * _RISER)
        return blueprints.stairs(width, _or(sizes.depth, steps * _TREAD), height, steps)
    return _shelved(structure, sizes)


def _vector(scene: Scene, across: float, back: float, up: float) -> Gf.Vec3d:
    east, north = heading(scene, "east"), heading(scene, "north")
    return east * scene.length(across) + north * scene.length(back) + scene.up * scene.length(up)


def _define_box(scene: Scene, box: Box, parent: Usd.Prim) -> None:
    scene.tick()
    cube = UsdGeom.Cube.Define(scene.stage, parent.GetPath().AppendChild(box.name))
    spans = (box.across, box.back, box.up)
    cube.CreateSizeAttr(1)
    cube.CreateExtentAttr([(-0.5,) * 3, (0.5,) * 3])
    cube.CreateDisplayColorAttr([box.colour])
    cube.AddTranslateOp().Set(_vector(scene, *((low + high) / 2 for low, high in spans)))
    size = _vector(scene, *(high - low for low, high in spans))
    cube.AddScaleOp(UsdGeom.XformOp.PrecisionDouble).Set(Gf.Vec3d(*map(abs, size)))


def _fill(scene: Scene, prim: Usd.Prim, piece: Piece) -> None:
    Usd.ModelAPI(prim).SetKind(Kind.Tokens.assembly if piece.pieces else Kind.Tokens.component)
    for box in piece.boxes:
        _define_box(scene, box, prim)
    for inner in piece.pieces:
        xform = UsdGeom.Xform.Define(scene.stage, prim.GetPath().AppendChild(inner.name))
        xform.AddTranslateOp().Set(_vector(scene, *inner.at))
        if inner.turn:
            xform.AddRotateXYZOp(UsdGeom.XformOp.PrecisionDouble).Set(scene.up * inner.turn)
        _fill(scene, xform.GetPrim(), inner)


def _define(scene: Scene, piece: Piece, name: str | None, parent: Usd.Prim | None) -> Usd.Prim:
    had_a_home = bool(children(scene.stage.GetPseudoRoot()))
    prim = transforms.define_at_origin(scene, name or piece.name, "Xform", parent)
    if not had_a_home and not prim.GetParent().IsPseudoRoot():  # Models belong under groups.
        Usd.ModelAPI(prim.GetParent()).SetKind(Kind.Tokens.group)
    _fill(scene, prim, piece)
    return prim


def _edge_of(place: Place) -> Spot | None:
    for relation in ("along", "on", "at", "inside"):
        if isinstance(site := place.sites.get(relation), Spot) and edges.is_edge(site):
            return site
    return None


def _length_at(scene: Scene, place: Place) -> float | None:
    """In metres: that of the edge or the thing that a wall or a fence is to run along."""
    if spot := _edge_of(place):
        spot = place.sites[next(k for k, s in place.sites.items() if s == spot)] = replace(
            spot, cells=tuple(spot.ranked(scene, Gf.Vec3d())[:1])
        )
        way = Gf.Cross(spot.outwards(scene, spot.cells[0])[0], scene.up)
        span = geometry.extent(scene, [spot.owner], way)
        if edges.is_ground(scene, spot.owner):
            is_room = geometry.is_group(scene, spot.owner)
            span = surfaces.clear_span(scene, [], spot.owner, way, is_room)
    elif other := place.prim("along"):
        span = geometry.extent(scene, [other], level_axes(scene, other)[0])
    else:
        return None
    return float(span.GetSize() * scene.metres_per_unit)


@dataclass(frozen=True)
class _Site:
    """Where a structure stands that takes its size from what is on the stage."""

    foot: Gf.Vec3d
    way: Gf.Vec3d
    sizes: _Sizes


def _between(scene: Scene, ends: Prims, sizes: _Sizes) -> _Site:
    one, other = (geometry.centre(scene, end) for end in ends)
    way = scene.level(other - one).GetNormalized()
    start, end = (
        geometry.extent(scene, ends[:1], way).max,
        geometry.extent(scene, ends[1:], way).min,
    )
    if end <= start:
        raise Refusal(f"There is no gap between {words.listed(e.GetPath() for e in ends)}.")
    foot = scene.level(one) + way * ((start + end) / 2 - Gf.Dot(one, way))
    foot += scene.up * max(geometry.bounds(scene, e).min[scene.up_index] for e in ends)
    width = _or(sizes.width, (end - start) * scene.metres_per_unit)
    return _Site(foot, edges.forwards(scene, way), replace(sizes, width=width))


def _around(
    scene: Scene, structure: Structure, things: Prims, sizes: _Sizes, gap: float | None
) -> _Site:
    """On the rim of a floor. Anything else has a margin round it."""
    geometry.require_sizes(scene, things)
    box, up = geometry.union(scene, things), scene.up_index
    way = heading(scene, "east")
    if not things[1:]:
        own = level_axes(scene, things[0])
        way = edges.forwards(scene, max(own, key=lambda axis: abs(Gf.Dot(axis, way))))
    is_floor = not things[1:] and edges.is_flat(scene, things[0]) and not gap
    thickness = _or(sizes.thickness, _USUAL[structure][3])
    margin = -thickness if is_floor else _or(gap, _MARGIN)
    level = box.max[up] if is_floor else min(box.min[up], free_space.floor_level(scene))
    if not is_floor and (support := free_space.support_of(scene, things[0])):
        level = min(box.min[up], geometry.bounds(scene, support).max[up])
    ways = (way, Gf.Cross(scene.up, way))
    spans = [geometry.extent(scene, things, line) for line in ways]
    foot = ways[0] * spans[0].GetMidpoint() + ways[1] * spans[1].GetMidpoint() + scene.up * level
    width, depth = (span.GetSize() * scene.metres_per_unit + 2 * margin for span in spans)
    sizes = replace(sizes, width=_or(sizes.width, width), depth=_or(sizes.depth, depth))
    return _Site(foot, way, sizes)


def _over_the_floor(scene: Scene, place: Place, sizes: _Sizes) -> _Site | None:
    """A ceiling covers the room, on top of its walls."""
    below = place.prim("on") or place.prim("above") or free_space.floor(scene)
    if not below or place.sites.keys() - {"on", "above"} or place.coordinates:
        return None
    site = _around(scene, "ceiling", [below], replace(sizes, thickness=0), None)
    box, up = geometry.bounds(scene, below), scene.up_index
    if edges.is_flat(scene, below):
        over = geometry.vicinity(scene, geometry.column(scene, box))
        standing = free_space.neighbours(scene, [below], over)
        walls = [geometry.bounds(scene, p) for p in standing if surfaces.is_wall(scene, p)]
        tops = [wall.max[up] for wall in walls if geometry.gap(wall, box) < scene.length(0.05)]
        level = max(tops, default=box.max[up] + scene.length(_USUAL["wall"][2]))
    else:
        level, site = box.max[up], _around(scene, "ceiling", [below], sizes, 0)
    if place.gap is not None:
        level = box.max[up] + scene.length(place.gap)
    rise = scene.length(sizes.thickness or sizes.height or _USUAL["ceiling"][3])
    own = replace(site.sizes, thickness=sizes.thickness)
    return _Site(scene.level(site.foot) + scene.up * (level + rise), site.way, own)


def _site(
    scene: Scene, structure: Structure, place: Place, sizes: _Sizes, around: Prims | None
) -> _Site | None:
    ends = place.sites.get("between")
    if around:
        return _around(scene, structure, around, sizes, place.gap)
    if structure in _RUNS and isinstance(ends, list) and len(ends) == 2:
        return _between(scene, ends, sizes)
    return _over_the_floor(scene, place, sizes) if structure == "ceiling" else None


def _set_out(scene: Scene, structure: Structure, prims: Prims, place: Place) -> None:
    """Several stand side by side, as a run of racks does. A floor keeps its top at zero."""
    is_from_a_thing = not place.sites.keys().isdisjoint(_BY_A_THING)
    gap = 0.0 if is_from_a_thing else scene.length(place.gap or 0)
    edges.line_up(scene, prims, heading(scene, "north" if structure == "aisle" else "east"), gap)
    free_space.shift(scene, prims, -scene.level(geometry.union(scene, prims).GetMidpoint()))
    if place.says_where:
        if prims[1:] and not is_from_a_thing:
            place.gap = place.gap or 0
        placement.put(scene, prims, place)
    elif structure != "floor":
        free_space.shift(scene, prims, scene.up * free_space.floor_level(scene, prims))
        free_space.clear_of_others(scene, prims)


def _check(structure: Structure, given: dict[str, object]) -> None:
    for name, value in given.items():
        if value is not None and structure not in (fit := _ONLY_FOR.get(name, (structure,))):
            raise ScriptError(f"`{name}` is for a {words.listed(fit, 'or')}, not a {structure}.")
        if isinstance(value, int | float) and value <= 0:
            raise Refusal(f"The {name} of a {structure} must be above zero.")


@operation(
    touches=Aspect.PRIMS,
    examples={
        "a 9 m by 6 m room with 2 windows": 'build("room", width="9 m", depth="6 m", windows=2)',
        "run a 2 m high fence along the north edge of the lawn": (
            'build("fence", height="2 m", along="the north edge of the lawn")'
        ),
    },
)
def build(
    scene: Scene,
    structure: Structure,
    count: Extra = 1,
    name: Words | None = None,
    width: Length | None = None,
    depth: Length | None = None,
    height: Length | None = None,
    length: Length | None = None,
    thickness: Length | None = None,
    levels: Count | None = None,
    bays: Count | None = None,
    spacing: Length | None = None,
    doors: Count | None = None,
    windows: Count | None = None,
    around: Seen | None = None,
    where: Places = (),
) -> Prims:
    """Build a floor, ceiling, wall, room, rack, shelving, aisle, table, fence or stairs to size.

    `levels` counts shelves, rails or steps, and `spacing` is a bay's width. A wall or a fence takes
    its length from an edge, or goes `around` things. See [Layouts](layout.md).
    """
    sizes = _Sizes(width, depth, height, thickness, levels, bays, spacing)
    others = {"length": length, "doors": doors, "windows": windows, "around": around}
    _check(structure, vars(sizes) | others)
    scene.allow_new(count * (levels or 1) * (bays or 1))
    sizes = _sides(structure, sizes, length)

    def make(place: Place, number: int) -> Prims:
        site = _site(scene, structure, place, sizes, around)
        parent, own = placement.parent_in(scene, place), site.sizes if site else sizes
        if structure in _RUNS and own.width is None and (whole := _length_at(scene, place)):
            own = replace(own, width=whole / number)
        scene.allow_new(round((own.width or 1) / (own.spacing or _POST_SPACING)))
        piece = _blueprint(scene, structure, own)
        scene.allow_new(piece.prim_count * number)
        prims = [_define(scene, piece, name, parent) for _ in range(1 if site else number)]
        if site:
            turn = swing(scene, heading(scene, "east"), site.way)
            transforms.rotate(scene, prims[0], turn, Gf.Vec3d())
            transforms.translate(scene, prims[0], site.foot)
            placement.set_amounts(scene, prims, place)
        else:
            _set_out(scene, structure, prims, place)
        for prim in prims:
            if doors:
                openings.cut_opening(scene, [prim], "door", doors)
            if windows:
                openings.cut_opening(scene, [prim], "window", windows)
        return prims

    return at_each_place(scene, where, count, make)
