"""The phrases of `rotate`, `face`, `match` and `mirror`: "the other way", "its left edge"."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from pxr import Usd

from omni.chat_usd.language import binding, places
from omni.chat_usd.language.readers import matching
from omni.chat_usd.language.resolver import Things, claim, find_one
from omni.chat_usd.ops import rotating, transform
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.directions import DIRECTIONS
from omni.chat_usd.ops.places import Goal
from omni.chat_usd.usd import quantities, words
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene, outermost

_ABOUT_TURN = re.compile(r"(the )?(opposite|other) (way|direction)( a?round)?|a?round|backwards?")
_VIEWER = dict.fromkeys(("me", "us", "the viewer", "forwards", "the front"), "forward")
_VAGUE_TURN = 75  # Degrees, of which "a bit" is a fifth.


def _is_about_turn(said: object) -> bool:
    return isinstance(said, str) and bool(_ABOUT_TURN.fullmatch(" ".join(words.split(said))))


def degrees(angle: object) -> float:
    if _is_about_turn(angle):
        return 180.0
    if (share := quantities.vagueness(angle)) is not None:
        return share * _VAGUE_TURN
    quantity = quantities.read_step(angle, Unit.DEGREE, Unit.TIMES)
    return quantity.value * (360 if quantity.unit is Unit.TIMES else 1)


def bearing(angle: object) -> float:
    """An angle to end at, which "15 degrees more" is not."""
    quantities.require_absolute(angle)
    if quantities.vagueness(angle) is not None:
        raise Refusal(f'"{angle}" is no angle to end at. Give one in degrees.')
    return degrees(angle)


def _other_than_itself(around: Things | None) -> Things | None:
    is_own = isinstance(around, str) and re.fullmatch(r"itself|(its|their) .*(axis|pivot)", around)
    return None if is_own else around


def pivot_goal(scene: Scene, prim: Usd.Prim, around: Things | None) -> Goal | None:
    """What the prim is to turn about. None is its own pivot."""
    around = _other_than_itself(around)
    return None if around is None else places.goal(scene, around, [prim])


def _by_goal(scene: Scene, prims: Prims, written: Things) -> list[tuple[Prims, Goal]]:
    """All the prims with their one goal; but "its left edge" is a goal for each."""
    goals = [places.goal(scene, written, [prim]) for prim in prims]
    if all(goal == goals[0] for goal in goals):
        return [(prims, goals[0])]
    return [([prim], goal) for prim, goal in zip(prims, goals, strict=True)]


@binding.reads(rotating.rotate)
def _rotate(
    scene: Scene,
    things: Things,
    by: Any = 90,
    axis: rotating.Axis = "up",
    to: Any = None,
    around: Things | None = None,
    local: bool = False,
) -> Prims:
    if "upside down" in (by, to):
        by, to, axis = 180, None, "over"
    elif _is_about_turn(to):
        by, to = 180, None
    elif isinstance(to, str) and not quantities.is_amount(to):
        return _face(scene, things, to)
    prims = outermost(claim(scene, things))
    if to is not None:
        to = tuple(map(bearing, to)) if isinstance(to, tuple | list) else bearing(to)
    if (around := _other_than_itself(around)) is None:
        return rotating.rotate(scene, prims, degrees(by), axis, to, local=local)
    for some, goal in _by_goal(scene, prims, around):
        rotating.rotate(scene, some, degrees(by), axis, to, goal, local)
    return prims


@binding.reads(rotating.face)
def _face(scene: Scene, things: Things, target: Any) -> Prims:
    prims = outermost(claim(scene, things))
    if _is_about_turn(target):
        return rotating.rotate(scene, prims, 180)
    if isinstance(target, str):
        target = _VIEWER.get(target, target)
        if target in DIRECTIONS:
            return rotating.face(scene, prims, target)
    for some, goal in _by_goal(scene, prims, target):
        rotating.face(scene, some, goal)
    return prims


@binding.reads(transform.match)
def _match(scene: Scene, things: Things, to: Things, what: Any = None) -> Prims:
    """Any of several will do as the model, where they agree in what is matched."""
    prims = outermost(claim(scene, things))
    if what and isinstance(to, str):
        to = matching.model_of(scene, to, prims, partial(transform.rounded_part, scene, what=what))
    return transform.match(scene, prims, find_one(scene, to), what)


@binding.reads(transform.mirror)
def _mirror(scene: Scene, things: Things, axis: Any = None, across: Things | None = None) -> Prims:
    """A plural may be the name of the one group to mirror across."""
    prims = outermost(claim(scene, things))
    if across is None:
        return transform.mirror(scene, prims, axis)
    goal = places.goal(scene, across, prims)
    if isinstance(goal, list):
        goal = [find_one(scene, across)]
    return transform.mirror(scene, prims, axis, goal)
