"""Reads where something is to go. A place that names several ("each table") is one at each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pxr import Gf, Usd

from omni.chat_usd.language import amounts, place_phrases, spots
from omni.chat_usd.language.place_phrases import ground
from omni.chat_usd.language.resolver import (
    any_of,
    claim,
    find_one,
    locate,
    surface_of,
    without_slips,
)
from omni.chat_usd.ops.directions import heading
from omni.chat_usd.ops.placement import SIDES
from omni.chat_usd.ops.places import Goal, Place, Site, Spot, as_landmark
from omni.chat_usd.usd import geometry, quantities, words
from omni.chat_usd.usd.errors import Ambiguity, NoMatch, ScriptError
from omni.chat_usd.usd.scene import Scene

_TOUCHING = re.compile(r"\b(touch\w*|flush|no|none)\b")
_NEAR = re.compile(r"\b(close|near|small|little|some)\b")
_AT_MOST = re.compile(
    r"(?<!no )(?<!not )\b(less|closer) than|\b(within|under|up to|at most|max\w*|or less)\b"
    r"|\bnot? (more|further|farther) than"
)
_AT_LEAST = re.compile(r"\b(than|over|at least|min|minimum|or more)\b")
_TOP_OF = re.compile(
    r"(?i)(?:the )?(?:roof|top|lid|surface|deck) of (.+)|(.+)['’]s (?:roof|top|lid)"
)


def gap(scene: Scene, written: object) -> float | None:
    """In metres, and safely within "less than a metre" or "1 to 2 m". None leaves it open."""
    text = str(written).lower()
    sides = quantities.sides(written) if isinstance(written, str) else []
    if not sides:
        if _TOUCHING.search(text):
            return 0.0
        is_vague = quantities.vagueness(written) is not None or _NEAR.search(text)
        return None if is_vague else amounts.metres(scene, written)
    if len(sides) == 2:
        return sum(amounts.metres(scene, side) for side in sides) / 2
    margin = 0.5 if _AT_MOST.search(text) else 1.1 if _AT_LEAST.search(text) else 1
    return amounts.metres(scene, written) * margin


def goal(scene: Scene, written: Any, prims: Sequence[Usd.Prim] = ()) -> Goal:
    """Things, a spot or a point. A spot with no other owner is that of `prims`."""
    if is_coordinates(written):
        return amounts.point(scene, written)
    if isinstance(written, str) and words.split(written)[-1:] == ["origin"]:
        return (0.0, 0.0, 0.0)
    return next(iter(spots.read(scene, written, prims)), None) or locate(scene, written)


def is_coordinates(value: object) -> bool:
    is_listed = isinstance(value, tuple | list) and all(isinstance(n, int | float) for n in value)
    return isinstance(value, Gf.Vec3d | Gf.Vec3f) or (is_listed and bool(value))


def _is_point(value: object) -> bool:
    if not isinstance(value, str):
        return isinstance(value, Gf.Vec3d | Gf.Vec3f) or (
            isinstance(value, Sequence) and not str(value[0]).startswith("/")
        )
    amounts = quantities.coordinates(value)
    return "origin" in value.lower() or len(amounts) == 3 or not any(map(str.isalpha, value))


def _sites(scene: Scene, relation: str, thing: Any) -> Sequence[Site]:
    """None among them is the ground of a stage that has no such prim."""
    if thing is None or isinstance(thing, Spot):
        return [thing]
    if relation == "at" and _is_point(thing):
        return [amounts.point(scene, thing)]
    if relation == "between":
        return [locate(scene, thing)]
    if relation in ("instead_of", "parent"):
        return claim(scene, thing)
    if found := spots.read(scene, thing):
        return found
    first = words.split(without_slips(scene, str(thing)))[:1]
    if isinstance(thing, list) or spots.EVERY.intersection(first):
        return [as_landmark(scene, prim) for prim in locate(scene, thing)]
    try:
        return [ground(scene, thing)]
    except NoMatch:
        if relation in ("on", "above") and (part := _TOP_OF.fullmatch(str(thing))):
            return [as_landmark(scene, find_one(scene, part[1] or part[2]))]
        raise
    except Ambiguity as doubt:
        if relation in ("on", "inside") and (alike := any_of(scene, thing, doubt)):
            return [as_landmark(scene, alike[0])]
        if relation not in (*SIDES, "beside"):
            raise
    way = heading(scene, SIDES.get(relation, "right"))  # Beside several is beside the outermost.
    return [max(locate(scene, thing), key=lambda prim: geometry.extent(scene, [prim], way).max)]


def read(scene: Scene, where: Mapping[str, Any]) -> list[Place]:
    """From the keywords of a call. There is always at least one."""
    rest, common = place_phrases.unfolded(scene, where), Place()
    if "gap" in rest:
        common.gap = gap(scene, rest.pop("gap"))
    if "elevation" in rest:
        common.elevation = amounts.metres(scene, rest.pop("elevation"))
    if "top" in rest:
        common.top = amounts.metres(scene, rest.pop("top"))
    common.shelf = rest.pop("shelf", None)
    for axis, name in enumerate("xyz"):
        if name in rest:
            common.coordinates[axis] = amounts.metres(scene, rest.pop(name))
    sites = {key: _sites(scene, key, value) for key, value in rest.items()}
    # "On the bar" is on its counter, and not over all that the group holds.
    if "on" in sites and common.shelf is None:
        sites["on"] = [surface_of(scene, s) if isinstance(s, Usd.Prim) else s for s in sites["on"]]
    several = [key for key in sites if len(sites[key]) > 1]
    if several[1:]:
        raise ScriptError("Only one of the places can name several things.")
    first = {key: found[0] for key, found in sites.items()}
    each = [first | {key: site} for key in several for site in sites[key]] or [first]
    return [replace(common, sites=own) for own in each]
