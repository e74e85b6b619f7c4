"""The phrases of `move` and `place` that say more than their annotations read."""

from collections.abc import Sequence
from typing import Any

from pxr import Gf, Usd

from omni.chat_usd.language import amounts, binding, places
from omni.chat_usd.language.readers import variants
from omni.chat_usd.language.readers.directions import direction_in, without_direction
from omni.chat_usd.language.resolver import Things, any_of, claim, find_any, locate
from omni.chat_usd.ops import free_space, moving
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.places import in_units
from omni.chat_usd.usd import geometry
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Ambiguity
from omni.chat_usd.usd.scene import Scene


def direction_and_distance(
    scene: Scene, direction: str | None, by: Any
) -> tuple[Any, Amount | None]:
    """The direction may be inside the distance, as in "2 m to the left"."""
    if (said := direction_in(str(by))) and direction in (None, said):
        direction, by = said, without_direction(str(by)) or None
    return direction, None if by is None or not direction else amounts.distance(scene, by)


def offset(scene: Scene, prim: Usd.Prim, direction: str | None, by: Any) -> Gf.Vec3d:
    if isinstance(by, tuple | list):
        return in_units(scene, amounts.point(scene, by))
    return moving.offset(scene, prim, *direction_and_distance(scene, direction, by))


@binding.reads(moving.move)
def _move(
    scene: Scene,
    things: Things,
    direction: Any = None,
    by: amounts.Written | Sequence[amounts.Written] | None = None,
    local: bool = False,
    **goals: Things,
) -> Prims:
    prims = claim(scene, things)
    if goals:
        given = binding.typed(scene, moving.move, by=by)
        given |= {key: places.goal(scene, goal, prims) for key, goal in goals.items()}
        return moving.move(scene, prims, direction, **given, local=local)
    if isinstance(by, tuple | list):
        prims = moving.travellers(scene, prims, exact=True)
        free_space.shift(scene, prims, in_units(scene, amounts.point(scene, by)))
        return prims
    return moving.move(scene, prims, *direction_and_distance(scene, direction, by), local=local)


def _one_to_place(scene: Scene, things: Things, where: dict[str, Any]) -> Things:
    """ "A crate" is the nearest that is not there yet, where all are alike."""
    try:
        locate(scene, things)
    except Ambiguity as doubt:
        if not (alike := any_of(scene, things, doubt)):
            raise
        sites = (site for place in places.read(scene, where) for site in place.sites.values())
        if not (goals := [site for site in sites if isinstance(site, Usd.Prim)]):
            raise
        goal = geometry.union(scene, goals)
        gaps = {prim: geometry.gap(geometry.bounds(scene, prim), goal) for prim in alike}
        if not (apart := [prim for prim in alike if gaps[prim] > geometry.contact(scene, goal)]):
            raise
        return min(apart, key=gaps.__getitem__)
    return things


@binding.reads(moving.place)
def _place(scene: Scene, things: Things, **where: Any) -> Prims:
    """ "The van instead of the bus" may pick a variant."""
    if isinstance(things, str) and where.keys() == {"instead_of"}:
        old = locate(scene, where["instead_of"])
        if all(variants.offers(prim, things) for prim in old) and not find_any(scene, things):
            return variants.pick(scene, old, things)
    things = _one_to_place(scene, things, where)
    return moving.place(scene, **binding.typed(scene, moving.place, things=things, **where))
