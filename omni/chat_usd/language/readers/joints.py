"""The words for a joint, for what it is fixed to, and for its limits."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pxr import Usd, UsdPhysics

from omni.chat_usd.language import amounts, binding, resolver
from omni.chat_usd.language.place_phrases import ground
from omni.chat_usd.language.resolver import Things
from omni.chat_usd.ops import articulations, joints
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.declaration import Answer
from omni.chat_usd.ops.joints import is_slider
from omni.chat_usd.ops.physics_tables import physics_table
from omni.chat_usd.usd import quantities, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Ambiguity, NoMatch, Refusal, StageError
from omni.chat_usd.usd.quantities import SHARES, Unit
from omni.chat_usd.usd.scene import Scene, paths_of

_SLIDING = frozenset(words.stems("slider slide sliding prismatic linear"))
_TURNING = frozenset(words.stems("hinge revolute rotary pivot"))
_OF_ANY_JOINT = frozenset(words.stems("the a s of on for its joint travel range limit swing"))
_EITHER_WAY = re.compile(r"(?:plus (?:or )?minus|\+/?-|±) ?(.+)|(.+) (?:either|each) (?:way|side)")


@binding.reads(joints.add_joint)
def _add_joint(scene: Scene, to: Any = None, **written: Any) -> Prims:
    given = binding.typed(scene, joints.add_joint, **written)
    if to is not None and words.split(str(to))[-1:] != ["world"]:
        given["to"] = ground(scene, to)
    return joints.add_joint(scene, **given)


def _only_joint(scene: Scene, doubt: Ambiguity) -> Prims:
    """Of `wrist_link` and `wrist_joint`, only one has limits or a drive."""
    offered = scene.prims(doubt.candidates)
    own = [prim for prim in offered if prim.IsA(UsdPhysics.Joint)]
    if len(own) != 1:
        return []
    is_named = set(words.stems(doubt.phrase)) <= set(words.stems(own[0].GetName()))
    return own if offered[1:] or is_named else []


def _for_joints(scene: Scene, things: Things, find: Callable[[Scene, Things], Prims]) -> Prims:
    try:
        return find(scene, things)
    except Ambiguity as doubt:
        is_own = doubt.phrase.split()[-1:] == words.split(str(things))[-1:]
        if not (is_own and (prims := _only_joint(scene, doubt))):
            raise
        scene.named[str(things)] = paths_of(prims)
        return prims


@binding.reads(articulations.drive)
def _drive(scene: Scene, things: Things, **written: Any) -> Prims:
    prims = _for_joints(scene, things, resolver.claim)
    return articulations.drive(scene, prims, **binding.typed(scene, articulations.drive, **written))


@binding.reads(physics_table)
def _physics_table(scene: Scene, show: Any, things: Any = None) -> Answer:
    if show == "joints" and things is not None:
        return physics_table(scene, show, _for_joints(scene, things, resolver.locate))
    return physics_table(scene, show, **binding.typed(scene, physics_table, things=things))


def _named(scene: Scene, things: Things, said: list[str]) -> Prims:
    """Failing the whole phrase, what is left of it without the words for a joint."""
    try:
        return resolver.find(scene, things)
    except (NoMatch, Ambiguity) as error:
        if isinstance(error, Ambiguity) and (own := _only_joint(scene, error)):
            return own
        rest = [w for w in said if set(words.stems(w)) - _SLIDING - _TURNING - _OF_ANY_JOINT]
        is_open = isinstance(error, Ambiguity) and not rest
        if is_open or rest == [w for w in said if w != "the"] or str(things).startswith("/"):
            raise
        with suppress(StageError):
            return resolver.find(scene, " ".join(rest)) if rest else [scene.stage.GetPseudoRoot()]
        raise


def find_joints(scene: Scene, things: Things, slides: bool | None = None) -> Prims:
    """Hinges and sliders, by their names, their sort or their bodies. `slides` breaks a tie."""
    among = joints.hinges_and_sliders(scene)
    said = words.split(things) if isinstance(things, str) else []
    stems = set(words.stems(" ".join(said)))
    named = _named(scene, things, said)
    if bool(stems & _SLIDING) != bool(stems & _TURNING):
        among = [j for j in among if j in named or is_slider(j) == bool(stems & _SLIDING)]
    found: Prims = []
    for prim in named:
        own = joints.joints_of(scene, prim, among)
        own = [joint for joint in own if is_slider(joint) == slides] or own
        found += own if "joints" in said else joints.chosen(scene, prim, own)
    if isinstance(things, str):
        scene.named[things] = paths_of(found)
    return list(dict.fromkeys(found))


def _limit(scene: Scene, joint: Usd.Prim, written: Any) -> Amount | None:
    if written is None:
        return None
    unit = quantities.stated(written, *Unit).unit
    if is_slider(joint):
        if unit not in (Unit.NONE, Unit.METRE, Unit.STAGE_UNIT, *SHARES):
            raise Refusal(f"{joint.GetPath()} is a slider, and needs a length.")
    elif unit in (Unit.METRE, Unit.STAGE_UNIT):
        raise Refusal(f"{joint.GetPath()} is a hinge, and needs an angle.")
    absolute = partial(amounts.metres if is_slider(joint) else amounts.degrees, scene)
    if quantities.is_change_or_share(written):
        return quantities.signed_change(written, absolute)
    return Amount(absolute(written))  # In "-45 to +45" the plus is only a sign.


def _ends(low: object, high: object) -> tuple[object, object]:
    """With "45 either way" as two ends, and a unit that is for both on each."""
    if either_way := _EITHER_WAY.search(str(low if high is None else high)):
        reach = either_way[1] or either_way[2]
        if not quantities.is_change_or_share(reach):
            return f"-{reach}", reach
        if quantities.stated(reach, *Unit).unit in SHARES:
            return reach, reach
        change = quantities.stated(reach, *Unit).text
        if not (sign := quantities.sign_of(reach)):
            quantities.require_absolute(reach)
        wider = f"{change} less", f"{change} more"
        return wider if sign > 0 else wider[::-1]
    if quantities.is_change_or_share(low) or quantities.is_change_or_share(high):
        return low, high
    if low == high and quantities.read(high, *Unit).value > 0:  # Only zero locks a joint.
        low = f"-{high}"
    # In "from 0 to 40 cm" and "-20 to 40 cm" the unit is for both.
    if None not in (low, high) and len(both := quantities.sides(f"{low} to {high}")) == 2:
        low, high = both
    given = [amount for amount in (low, high) if amount is not None]
    if any("rad" in str(amount) for amount in given):
        bare = [n for n in given if quantities.read(n, *Unit).unit is Unit.NONE]
        low, high = (f"{n} rad" if n in bare else n for n in (low, high))
    return low, high


@binding.reads(joints.limit_joint)
def _limit_joint(scene: Scene, things: Things, low: object = None, high: object = None) -> Prims:
    if low is None and high is None:
        return joints.limit_joint(scene, [])  # It says what is missing.
    low, high = _ends(low, high)
    given = [amount for amount in (low, high) if amount is not None]
    units = {quantities.stated(amount, *Unit).unit for amount in given} - {Unit.NONE, *SHARES}
    found = find_joints(scene, things, Unit.DEGREE not in units if units else None)
    # A bare number is metres for a slider and degrees for a hinge.
    sliders = paths_of([joint for joint in found if is_slider(joint)])
    hinges = paths_of([joint for joint in found if not is_slider(joint)])
    for paths in (hinges, sliders):
        if alike := scene.prims(paths):
            limits = [_limit(scene, alike[0], amount) for amount in (low, high)]
            joints.limit_joint(scene, alike, *limits)
    return scene.prims(paths_of(found))
