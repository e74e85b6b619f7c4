"""Takes things to a `Place`: one site, which a surface, a wall or a coordinate may narrow."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pxr import Gf, Usd, UsdGeom

from omni.chat_usd.ops import edges, namespace, shelves, surfaces
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.directions import heading, level_axes
from omni.chat_usd.ops.free_space import (
    clear_of_others,
    first_free,
    floor,
    floor_level,
    nearest_free,
    shift,
    stand_at,
    support_of,
    surface_under,
)
from omni.chat_usd.ops.places import Place, Spot, as_landmark, in_units
from omni.chat_usd.usd import geometry, transforms, words
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.geometry import base, bounds, reach, union
from omni.chat_usd.usd.scene import Scene, children, contains, is_geometry

_WALLS = {"against": surfaces.put_against, "hung_on": surfaces.hang}
_CAMERA_INSET = 0.3  # Metres from a room's corner, so that it is not in the walls.
SIDES = {"right_of": "right", "left_of": "left", "in_front_of": "forward", "behind": "back"}


def prim_of(site: object) -> Any:
    return site.owner if isinstance(site, Spot) else site


def adopted(scene: Scene, prims: Prims, place: Place) -> Prims:
    """Touching parts may be one thing or a group, so what is put in them becomes their child too.

    So does what is put under them where there is no room for it.
    """
    if parent := place.prim("parent"):
        return namespace.reparent(scene, prims, parent)
    holder = place.sites.get("inside") or place.sites.get("under")
    if not isinstance(holder, Usd.Prim) or is_geometry(holder) or geometry.is_model(holder):
        return prims
    if not children(holder) or prims[0].GetParent() == holder:
        return prims
    if "inside" not in place.sites:
        if not any(geometry.intersect(scene, prim, holder) for prim in prims):
            return prims
        clear_of_others(scene, prims)
    return namespace.reparent(scene, prims, holder)


def is_one_each(found: Sequence[Place], count: int) -> bool:
    """Whether a count is that of the places: "four legs, at the corners"."""
    sites = found[0].sites
    are_few = "instead_of" in sites or any(isinstance(site, Spot) for site in sites.values())
    return are_few and count == len(found)


def _pack(scene: Scene, prims: Prims, support: Usd.Prim, gap: float) -> None:
    """New things whose row would run off a surface fill it in rows, and then in layers."""
    if not (prims[1:] and surfaces.is_new(scene, prims) and geometry.has_shape(scene, prims[0])):
        return
    if not scene.operations.isdisjoint(("row", "grid", "circle", "stack", "scatter")):
        return  # The program has said how they stand.
    top, ways = geometry.top_of(scene, support), (scene.right, -scene.front, scene.up)
    sizes = [2 * max(reach(bounds(scene, prim), way) for prim in prims) for way in ways]
    if 2 * reach(union(scene, prims), ways[0]) <= 2 * reach(top, ways[0]) * 1.0001:
        return
    across, deep = (
        max(int((2 * reach(top, way) + gap) / (size + gap or 1) + 1e-4), 1)
        for way, size in zip(ways[:2], sizes, strict=False)
    )
    start = base(scene, bounds(scene, prims[0]))
    for number, prim in enumerate(prims):
        layer, cell = divmod(number, across * deep)
        row, column = divmod(cell, across)
        aside = ways[0] * column * (sizes[0] + gap) + ways[1] * row * (sizes[1] + gap)
        stand_at(scene, [prim], start + aside + scene.up * layer * sizes[2])


def _put_on(scene: Scene, prims: Prims, support: Usd.Prim | None) -> None:
    box = union(scene, prims)
    here = scene.level(box.GetMidpoint())
    if not support:
        stand_at(scene, prims, here)
        return
    if not geometry.has_shape(scene, support):
        raise Refusal(f"{support.GetPath()} has no surface to put things on.")
    top = geometry.top_of(scene, support)
    height = scene.up * top.max[scene.up_index]
    stays = geometry.is_over(scene, box, top) and not surfaces.is_new(scene, prims)
    start = here if stays else scene.level(top.GetMidpoint())
    if (foot := nearest_free(scene, prims, start + height, support)) is None:
        # With no room left, they go on top of what this program has put there.
        put_there = scene.prims(p for p, on in scene.supports.items() if on == support.GetPath())
        pile = [bounds(scene, prim) for prim in put_there if prim not in prims]
        highest = max([top, *pile], key=lambda other: other.max[scene.up_index])
        foot = start + scene.up * highest.max[scene.up_index]
    stand_at(scene, prims, foot)
    scene.supports |= {prim.GetPath(): support.GetPath() for prim in prims}


def _put_by(
    scene: Scene,
    prims: Prims,
    other: Usd.Prim,
    ways: list[Gf.Vec3d],
    gap: float | None,
    hangs: bool = False,
) -> None:
    box, fixed = union(scene, prims), bounds(scene, other)
    if gap is None:
        gap = 0.2 * max(box.GetSize()) or 0.5 / scene.metres_per_unit
        gap = min(gap, 0.5 / scene.metres_per_unit)
    level = base(scene, fixed)
    if (ground := floor(scene)) and ground != other and geometry.intersect(scene, other, ground):
        level = scene.level(level) + scene.up * floor_level(scene)  # It is sunk into the floor.
    feet = [
        level
        + way * (reach(fixed, way) + reach(box, way) + gap)
        + Gf.Cross(way, scene.up) * slide * reach(box, Gf.Cross(way, scene.up)) * 2.2
        for slide in (0, 1, -1, 2, -2)
        for way in ways
    ]
    support = support_of(scene, other)
    if surface := support or floor(scene):  # Rather on the same table than off its edge.
        top = bounds(scene, surface)
        feet.sort(key=lambda foot: not geometry.is_over(scene, Gf.Range3d(foot, foot), top))
    if not geometry.has_shape(scene, prims[0]):  # From the floor, a camera or a light sees little.
        rise = min(fixed.GetSize()[scene.up_index], scene.length(surfaces.EYE_LEVEL))
        feet, hangs = [foot + scene.up * rise for foot in feet], True
    foot = first_free(scene, prims, feet, [other])
    stands = support or (not surfaces.is_new(scene, prims) and support_of(scene, prims[0]))
    landing = surface_under(scene, prims, foot) if stands and not hangs else None
    if landing is not None and (landing - foot).GetLength() > geometry.contact(scene, box):
        foot = first_free(scene, prims, [spot + landing - foot for spot in [foot, *feet]], [other])
    stand_at(scene, prims, foot)


def _put_under(scene: Scene, prims: Prims, other: Usd.Prim) -> None:
    """On what is below it, where it hangs."""
    foot = base(scene, bounds(scene, other))
    landing = surface_under(scene, prims, foot) if geometry.has_shape(scene, prims[0]) else None
    if landing is not None and (landing - foot).GetLength() > scene.length(geometry.CONTACT):
        free = nearest_free(scene, prims, landing, floor(scene))
        foot = landing if free is None else free
    stand_at(scene, prims, foot)


def _put_along(
    scene: Scene, prims: Prims, other: Usd.Prim, wall: Usd.Prim, gap: float | None
) -> None:
    along = level_axes(scene, wall)[0]
    away = union(scene, prims).GetMidpoint() - geometry.centre(scene, other)
    ways = sorted([along, -along], key=lambda way: -Gf.Dot(way, away))
    _put_by(scene, prims, other, ways, gap, hangs=True)


def _is_new_wall(scene: Scene, prim: Usd.Prim) -> bool:
    return surfaces.is_new(scene, [prim]) and surfaces.is_wall(scene, prim)


def _put_by_spot(scene: Scene, prims: Prims, relation: str, spot: Spot, gap: float | None) -> None:
    cells = spot.ranked(scene, union(scene, prims).GetMidpoint())
    if relation in ("on", "inside", "at"):
        is_solid = spot.owner.IsA(UsdGeom.Gprim) and not spot.owner.IsA(UsdGeom.Mesh)
        inside = not is_solid if relation == "inside" else geometry.is_group(scene, spot.owner)
        if edges.is_edge(spot) and (prims[1:] or _is_new_wall(scene, prims[0])):
            edges.put_on_edge(scene, prims, spot, inside, gap, 0 if prims[1:] else gap or 0)
        elif prims[0].IsA(UsdGeom.Camera) and edges.is_ground(scene, spot.owner):
            inset = scene.length(_CAMERA_INSET) if gap is None else gap
            surfaces.put_at_spot(scene, prims, spot, inside, inset)
            shift(scene, prims, scene.up * scene.length(surfaces.EYE_LEVEL))
        else:
            surfaces.put_at_spot(scene, prims, spot, inside, gap)
    elif relation in ("above", "under"):
        _put_together(scene, prims, relation, spot.owner, gap)
        aside = spot.point(scene, cells[0]) - union(scene, prims).GetMidpoint()
        shift(scene, prims, scene.level(aside))
    elif relation == "beside" and cells[0] != (0, 0):
        _put_by(scene, prims, spot.owner, [spot.outwards(scene, c)[0] for c in cells], gap)
        for way in spot.outwards(scene, cells[0])[1:]:
            aside = spot.point(scene, cells[0]) - union(scene, prims).GetMidpoint()
            shift(scene, prims, way * Gf.Dot(aside, way))
    else:
        _put_together(scene, prims, relation, spot.owner, gap)


def _put_between(scene: Scene, prims: Prims, things: Prims, gap: float | None) -> None:
    if len(things) == 1 and geometry.is_group(scene, things[0]):
        things = geometry.objects(scene, things[0])
    if len(things) < 2:
        raise ScriptError("`between` needs two things.")
    one, other = (base(scene, bounds(scene, thing)) for thing in things[:2])
    way = scene.level(other - one).GetNormalized()
    is_aisle = geometry.extent(scene, things, Gf.Cross(way, scene.up)).GetSize() > (
        (other - one).GetLength()
    )
    if things[2:] or (prims[1:] and is_aisle):
        edges.put_in_aisle(scene, prims, things, gap)
    else:
        stand_at(scene, prims, (one + other) / 2)


def _put_together(scene: Scene, prims: Prims, relation: str, site: Any, gap: float | None) -> None:
    box = union(scene, prims)
    if relation == "along":
        edges.put_along(scene, prims, site, gap)
    elif isinstance(site, Spot):
        _put_by_spot(scene, prims, relation, site, gap)
    elif relation == "on":
        if gap is not None and prims[0].GetPath() not in scene.lines:
            edges.line_up(scene, prims, scene.right, gap)
        if site and geometry.has_shape(scene, site):
            _pack(scene, prims, site, gap or 0)
        _put_on(scene, prims, site)
    elif relation == "between":
        _put_between(scene, prims, site, gap)
    elif relation == "above":
        lift = (max(box.GetSize()) or 1 / scene.metres_per_unit) if gap is None else gap
        if not site or (site == floor(scene) and not surfaces.is_new(scene, prims)):
            shift(scene, prims, scene.up * (floor_level(scene) + lift - box.min[scene.up_index]))
        else:
            fixed = bounds(scene, site)
            stand_at(scene, prims, fixed.GetMidpoint() + scene.up * (reach(fixed, scene.up) + lift))
    elif relation == "under" and gap is not None:
        drop = scene.up * (gap + 2 * reach(box, scene.up))
        stand_at(scene, prims, base(scene, bounds(scene, site)) - drop)
    elif relation == "inside" and geometry.has_shape(scene, site):
        level = surfaces.inner_level(scene, site)
        stand_at(scene, prims, scene.level(geometry.centre(scene, site)) + scene.up * level)
    elif relation == "under":
        _put_under(scene, prims, site)
    elif relation in ("inside", "at"):
        stand_at(scene, prims, base(scene, bounds(scene, site)))
    else:
        sides = {key: heading(scene, way) for key, way in SIDES.items()}
        away = box.GetMidpoint() - geometry.centre(scene, site)
        nearest_first = sorted(sides.values(), key=lambda way: -Gf.Dot(way, away))
        _put_by(scene, prims, site, [sides[relation]] if relation in sides else nearest_first, gap)


def _origin(scene: Scene, prims: Prims) -> Gf.Vec3d:
    """The point of theirs that coordinates are about."""
    if len(prims) == 1 and transforms.movers(prims) == prims:
        return scene.world(prims[0]).ExtractTranslation()
    return base(scene, union(scene, prims))


def _are_new_and_alike(scene: Scene, prims: Prims) -> bool:
    sizes = (geometry.bounds(scene, prim).GetSize() for prim in prims)
    return surfaces.is_new(scene, prims) and all(Gf.IsClose(*two, 1e-6) for two in pairwise(sizes))


def set_amounts(scene: Scene, prims: Prims, place: Place) -> None:
    for axis, metres in place.coordinates.items():
        step = scene.length(metres) - _origin(scene, prims)[axis]
        shift(scene, prims, Gf.Vec3d.Axis(axis) * step)
    box, up = union(scene, prims), scene.up_index
    if place.elevation is not None and place.top is not None:
        raise ScriptError("Give the height of the top or of the underside, not both.")
    for height, end in ((place.elevation, box.min), (place.top, box.max)):
        if height is not None:
            level = floor_level(scene, prims) + scene.length(height)
            shift(scene, prims, scene.up * (level - end[up]))


def _stand_on_floor(scene: Scene, prims: Prims) -> None:
    """New things start at height zero, which may be inside the floor."""
    box, up = union(scene, prims), scene.up_index
    is_solid = geometry.has_shape(scene, prims[0])
    if is_solid and surfaces.is_new(scene, prims) and abs(box.min[up]) < 1e-9:
        shift(scene, prims, scene.up * floor_level(scene, prims))


def _put_on_shelf(scene: Scene, prims: Prims, place: Place, which: int | str) -> None:
    owner = place.prim("on") or place.prim("inside")
    if not owner or len(place.sites) > 1:
        raise ScriptError("A shelf goes with `on`, which names the rack.")
    geometry.require_sizes(scene, prims)
    shelves.put_on_shelf(scene, prims, owner, which)
    set_amounts(scene, prims, place)


def _require_over(scene: Scene, prims: Prims, support: Usd.Prim) -> None:
    """Things would hang in the air, where the second relation led them off the surface."""
    if not geometry.is_over(scene, union(scene, prims), bounds(scene, support)):
        raise Refusal(f"That spot is not on {support.GetPath()}. Give one of the two places.")


def put(scene: Scene, prims: Prims, place: Place, as_one: bool = False) -> None:
    """New things keep their arrangement; things gathered from elsewhere each find a free spot."""
    sites: dict[str, Any] = dict(place.sites)
    gap = None if place.gap is None else scene.length(place.gap)
    if "parent" in sites:
        raise ScriptError("This takes no `parent`. Call reparent afterwards.")
    for key, site in sites.items():
        if site is None and key not in ("on", "above"):
            raise Refusal("The stage has no floor to go by.")
        if isinstance(other := prim_of(site), Usd.Prim):
            as_landmark(scene, other, prims)
    if place.shelf is not None:
        _put_on_shelf(scene, prims, place, place.shelf)
        return
    if not sites or isinstance(sites.get("at"), tuple):
        _stand_on_floor(scene, prims)
    if "along" in sites:
        sites.pop("on", None)  # An edge or a wall says the height too.
    # In "on the desk, left of the lamp" the second says where on it.
    narrowed = len(sites) > 1 and "on" in sites and not isinstance(sites["on"], Spot)
    support = sites.pop("on") if narrowed else None
    walls = {key: sites.pop(key) for key in _WALLS if key in sites}
    if len(sites) > 1 or not place.says_where:
        raise ScriptError("Give one place, such as `on`, `beside` or `at`.")
    parties = [prims] if as_one or surfaces.is_new(scene, prims) else [[prim] for prim in prims]
    for relation, site in sites.items():
        if as_one and isinstance(site, Spot) and relation in ("on", "at", "inside", "along"):
            surfaces.put_at_spot(scene, prims, site, geometry.is_group(scene, site.owner), gap)
            continue
        if as_one and relation == "on" and site:
            shift(scene, prims, scene.level(geometry.centre(scene, site) - _origin(scene, prims)))
        if isinstance(site, tuple):
            is_a_run = not as_one and _are_new_and_alike(scene, prims)  # It starts at the point.
            start = _origin(scene, prims[:1] if is_a_run else prims)
            shift(scene, prims, in_units(scene, site, start[scene.up_index]) - start)
            continue
        geometry.require_sizes(scene, prims)
        if relation == "instead_of":
            surfaces.supplant(scene, prims, site)
            continue
        for party in [prims] if relation in ("above", "between", "at", "along") else parties:
            if walls and relation == "beside" and isinstance(site, Usd.Prim):
                _put_along(scene, party, site, prim_of(next(iter(walls.values()))), gap)
            else:
                _put_together(scene, party, relation, site, gap)
    is_row = len(prims) > 1 and len(parties) == 1 and not as_one
    if is_row and walls.keys() == {"against"} and not (sites or narrowed):
        between = 0 if prims[0].GetPath() in scene.lines else None  # A run stays a run.
        edges.put_by_side(scene, prims, walls.pop("against"), between, gap or 0)
    for party in parties:
        if "hung_on" in walls and sites.keys() - {"above", "under", "at"}:
            surfaces.lift_to_eyes(scene, party, prim_of(walls["hung_on"]))
        if narrowed and not sites:
            _put_on(scene, party, support)
        for relation, site in walls.items():
            _WALLS[relation](scene, party, site, None if sites else gap, bool(sites) or narrowed)
        if narrowed:
            if sites and support:
                _require_over(scene, party, support)
            top = geometry.top_of(scene, support).max[scene.up_index] if support else 0
            shift(scene, party, scene.up * (top - union(scene, party).min[scene.up_index]))
        set_amounts(scene, party, place)


def _group_in(scene: Scene, place: Place) -> Usd.Prim | None:
    """Takes "under" or "inside" out of a place if that is a group, and so a parent."""
    for relation in ("under", "inside"):
        if not (prim := place.prim(relation)) or place.shelf is not None:
            continue
        if geometry.is_group(scene, prim) or (
            prim.GetTypeName() == "Xform" and not children(prim) and prim.IsLoaded()
        ):
            del place.sites[relation]
            return prim
    return None


def _take_parent(scene: Scene, place: Place) -> Usd.Prim | None:
    """Takes `parent` out of a place, and turns a point, which is from its origin, to the world."""
    if parent := place.prim("parent"):
        del place.sites["parent"]
        if isinstance(point := place.sites.get("at"), tuple) and len(point) == 3:
            world = scene.world(parent)
            origin = world.ExtractTranslation() * scene.metres_per_unit
            turned = transforms.orientation(world).TransformDir(Gf.Vec3d(*point))
            place.sites["at"] = tuple(origin + turned)
    return parent


def _is_folder(scene: Scene, prim: Usd.Prim) -> bool:
    """Whether its children lie anywhere, and are not the parts of one thing."""
    is_bare = prim.GetTypeName() == "Xform" and not (children(prim) or transforms.ops_of(prim))
    return is_bare or geometry.is_group(scene, prim)


def parent_in(scene: Scene, place: Place) -> Usd.Prim | None:
    """For a new prim: a parent or group that the place names, or the parent of what it replaces."""
    if parent := place.prim("parent"):
        if place.sites.keys() == {"parent"} and not (
            place.coordinates or _is_folder(scene, parent)
        ):
            place.sites["at"] = (0.0, 0.0, 0.0)
        _take_parent(scene, place)
        # As part of what it goes by, it would spoil the measuring, so `adopted` takes it in later.
        sites = (prim_of(site) for site in place.sites.values())
        is_measured = any(isinstance(site, Usd.Prim) and contains(site, parent) for site in sites)
        return None if is_measured else parent
    if old := place.prim("instead_of"):
        return old.GetParent()
    if group := _group_in(scene, place):
        return group
    for relation in ("on", "at") if place.shelf is None else ():
        if (prim := place.prim(relation)) and geometry.is_group(scene, prim):
            whole = bounds(scene, prim)  # Its members lie apart, with nothing to stand on between.
            if not any(geometry.is_over(scene, whole, b) for b in geometry.surfaces(scene, prim)):
                del place.sites[relation]
                return prim
    return None


def put_anywhere(scene: Scene, prims: Prims, place: Place) -> Prims:
    """As `put`, and under a group too. Returns the prims, whose paths may have changed."""
    place = replace(place, sites=dict(place.sites))
    if parent := _take_parent(scene, place):
        if place:
            put(scene, prims, place)
        return namespace.reparent(scene, prims, parent)
    if parent := _group_in(scene, place):
        prims = namespace.reparent(scene, prims, parent)
    if place or not parent:
        put(scene, prims, place)
    return prims


def share_out(scene: Scene, prims: Prims, found: Sequence[Place]) -> Prims:
    """Each thing to a place of its own, the nearest pairs first."""
    if len(found) == 1:
        return put_anywhere(scene, prims, found[0])
    if len(prims) != len(found) and not (1 < len(prims) < len(found)):
        counts = f"{words.counted(len(prims), 'thing')} for {len(found)} places"
        raise Refusal(f"That is {counts}. Name one place, or ask for copies.")
    key = next(key for key, site in found[0].sites.items() if site != found[1].sites[key])
    goals = [
        site.point(scene, site.cells[0]) if isinstance(site, Spot) else geometry.centre(scene, site)
        for site in (place.sites[key] for place in found)
    ]
    pairs = sorted(
        ((geometry.centre(scene, prim) - goal).GetLength(), one, other)
        for one, prim in enumerate(prims)
        for other, goal in enumerate(goals)
    )
    chosen: dict[int, int] = {}
    for _, one, other in pairs:
        if one not in chosen and other not in chosen.values():
            chosen[one] = other
    return [put_anywhere(scene, [p], found[chosen[n]])[0] for n, p in enumerate(prims)]
