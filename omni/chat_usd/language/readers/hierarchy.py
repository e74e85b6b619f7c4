"""The phrases for names, parents, copies and what is hidden: "the root", "the original"."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from pxr import Usd

from omni.chat_usd.language import amounts, binding, spots
from omni.chat_usd.language.readers.directions import direction_in
from omni.chat_usd.language.readers.moving import direction_and_distance
from omni.chat_usd.language.resolver import Things, claim, claim_to_copy, find_one
from omni.chat_usd.ops import duplicating, hierarchy, naming, visibility
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.usd.errors import Ambiguity, NoMatch, Question, ScriptError
from omni.chat_usd.usd.scene import Scene, outermost

_THE_ORIGINAL = re.compile(
    r"(?P<part>.+ of )?(?:(?P<pronoun>it|that)|itself"
    r"|(?:the )?(?:original(?: one)?|(?:old|first|existing|other) one))",
    re.IGNORECASE,
)


def _parent(scene: Scene, parent: Things) -> hierarchy.Parent:
    """A path that leads nowhere yet is left for the operation to make."""
    try:
        return find_one(scene, parent)
    except NoMatch:
        if isinstance(parent, str) and re.fullmatch(r"(/\w+)+", parent):
            return parent
        raise


def _with_real_folder(scene: Scene, name: str) -> str:
    """In a name such as "/Props/Box", the folder may be a prim that lies deeper."""
    folder, last = naming.folder_and_name(scene, name)
    if folder and isinstance(parent := _parent(scene, folder), Usd.Prim):
        return f"{parent.GetPath()}/{last}"
    return name


def _group_or_each(scene: Scene, things: Things) -> Prims:
    """A plural that is a group's name means the group."""
    try:
        return claim(scene, find_one(scene, things))
    except (Ambiguity, ScriptError):
        return claim(scene, things)  # For a singular this asks again.


@binding.reads(naming.rename)
def _rename(scene: Scene, thing: Things, name: object) -> Prims:
    prims = _group_or_each(scene, thing)
    if scene.context.from_message and prims[1:] and "," in str(name):
        raise Question(
            f'Which of them gets which name in "{name}"? Rename each by itself, or give one name '
            "and I will number them."
        )
    return naming.rename(scene, prims, _with_real_folder(scene, str(name)))


@binding.reads(hierarchy.group)
def _group(scene: Scene, parent: Things | None = None, **written: Any) -> Prims:
    given = binding.typed(scene, hierarchy.group, **written)
    if parent is not None:
        given["parent"] = _parent(scene, parent)
    return hierarchy.group(scene, **given)


@binding.reads(hierarchy.reparent)
def _reparent(scene: Scene, things: Things, parent: Things) -> Prims:
    prims = claim(scene, things)
    try:
        holder = _parent(scene, parent)
    except NoMatch:
        if not re.fullmatch(r"(the )?(scene |stage )?(root|top([ -]level)?)", str(parent)):
            raise
        return hierarchy.unparent(scene, prims)
    return hierarchy.reparent(scene, prims, holder)


@binding.reads(hierarchy.ungroup)
def _ungroup(scene: Scene, things: Things) -> Prims:
    return hierarchy.ungroup(scene, _group_or_each(scene, things))


@binding.reads(hierarchy.activate)
def _activate(scene: Scene, name: object) -> Prims:
    return hierarchy.activate(scene, re.sub(r"(?i)\bthe ", "", str(name)))


def _by_the_original(scene: Scene, where: Mapping[str, Any], original: Prims) -> dict[str, Any]:
    """Within the call that names a thing, "it" and "the old one" are that thing."""
    place = dict(where)
    for key, phrase in where.items():
        found = _THE_ORIGINAL.fullmatch(phrase) if isinstance(phrase, str) else None
        if found and len(original) == 1 and not (found["pronoun"] and scene.focus):
            place[key] = f"{found['part'] or ''}{original[0].GetPath()}"
            if found["part"] and key in ("on", "above") and not spots.read(scene, place[key]):
                place[key] = original[0]
    return place


@binding.reads(duplicating.duplicate)
def _duplicate(
    scene: Scene,
    things: Things,
    count: amounts.Written | None = None,
    name: object = None,
    direction: Any = None,
    by: Any = None,
    **where: Any,
) -> Prims:
    prims = outermost(claim_to_copy(scene, things))
    where = _by_the_original(scene, where, prims)
    given = binding.typed(scene, duplicating.duplicate, count=count, **where)
    if name:
        given["name"] = _with_real_folder(scene, str(name))
    if isinstance(by, tuple | list):
        by = amounts.point(scene, by)
    elif by is not None:
        direction, by = direction_and_distance(
            scene, direction or direction_in(str(by)) or "right", by
        )
    return duplicating.duplicate(scene, prims, direction=direction, by=by, **given)


@binding.reads(visibility.show)
def _show(scene: Scene, things: Things) -> Prims:
    """Of several that fit, the only hidden one is meant."""
    try:
        prims = claim(scene, things)
    except Ambiguity as doubt:
        prims = [prim for prim in scene.prims(doubt.candidates) if not scene.is_visible(prim)]
        if doubt.yes_means_all or len(prims) != 1:
            raise
    return visibility.show(scene, prims)
