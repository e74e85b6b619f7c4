"""Which things a look-up is about. A question is read more widely than an edit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pxr import Usd

from omni.chat_usd.language import binding
from omni.chat_usd.language.place_phrases import ground
from omni.chat_usd.language.readers.attributes import usd_name
from omni.chat_usd.language.resolver import Things, find_any, find_one, locate, members, why_none
from omni.chat_usd.ops import describing, finding, measuring
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.declaration import Answer
from omni.chat_usd.ops.measuring import Datum
from omni.chat_usd.select import instancers
from omni.chat_usd.usd import paths, words
from omni.chat_usd.usd.errors import Ambiguity
from omni.chat_usd.usd.scene import Scene, paths_of


def _subjects(scene: Scene, things: Things) -> Sequence[Usd.Prim]:
    """A question about "the chair" can be answered for each chair, so it needs no question back."""
    found = find_any(scene, things)
    return found if len(found) > 1 else locate(scene, things)


def _some_members(scene: Scene, things: Things) -> Prims:
    return list(members(scene, things)) or locate(scene, things)


def _by_copies(scene: Scene, prims: Sequence[Usd.Prim], phrase: str) -> list[str]:
    """ "The trees" are the copies that a `Tree` prototype draws, and "the instancers" are not."""
    if "instancer" in (said := set(words.stems(phrase))):
        return []
    sources = instancers.sources(scene)
    return [
        path
        for path in filter(sources.__contains__, paths_of(prims))
        if said.intersection(words.stems(paths.name_of(path))) or instancers.is_many(sources[path])
    ]


def _tally(
    operation: Callable[..., Answer], tell: Callable[..., Answer], scene: Scene, things: Things
) -> Answer:
    prims = members(scene, things)
    if not isinstance(things, str):
        return operation(scene, prims)
    answer = tell(scene, prims, _by_copies(scene, prims, things))
    if prims:
        return answer
    verdict = f". {doubt}" if (doubt := why_none(scene, things)) else ": the count is 0."
    return replace(answer, text=f'I found none for "{things}"{verdict}{scene.unloaded_note()}')


@binding.reads(finding.find)
def _find(scene: Scene, things: Things) -> Answer:
    return _tally(finding.find, finding.listed, scene, things)


@binding.reads(finding.count)
def _count(scene: Scene, things: Things) -> Answer:
    return _tally(finding.count, finding.counted, scene, things)


def _for_each_subject(look_up: Callable[..., Answer]) -> None:
    @binding.reads(look_up)
    def read(scene: Scene, things: Things, **rest: Any) -> Answer:
        return look_up(scene, _subjects(scene, things), **binding.typed(scene, look_up, **rest))


_for_each_subject(describing.look)
_for_each_subject(describing.variants)
_for_each_subject(describing.describe)
_for_each_subject(measuring.measure)
_for_each_subject(measuring.position)


@binding.reads(describing.get_attribute)
def _get_attribute(scene: Scene, things: Things, attribute: str, key: str | None = None) -> Answer:
    prims = _subjects(scene, things)
    if words.stems(attribute) == ["orientation"]:
        attribute = "rotation"
    elif not describing.names_a_variant_set(prims[0], attribute):
        attribute = usd_name(prims[:1], attribute)
    return describing.get_attribute(scene, prims, attribute, key and str(key))


@binding.reads(measuring.compare)
def _compare(scene: Scene, things: Things, **choices: Any) -> Answer:
    return measuring.compare(scene, _some_members(scene, things), **choices)


@binding.reads(measuring.distance)
def _distance(scene: Scene, thing: Things, to: Any = None) -> Answer:
    if to in (None, thing, "each other", "one another", "centre", "center"):
        return measuring.distance(scene, _some_members(scene, thing))
    try:
        several = [find_one(scene, thing)]
    except Ambiguity:
        several = locate(scene, thing)  # It asks again, unless the phrase is a plural.
    other = Datum.ORIGIN if to == "the origin" else ground(scene, to) or Datum.GROUND
    return measuring.distance(scene, several, other)


@binding.reads(measuring.overlaps)
def _overlaps(scene: Scene, things: Any = None, other: Any = None) -> Answer:
    prims = None if things is None else _some_members(scene, things)
    others = None if other is None else list(find_any(scene, other)) or locate(scene, other)
    return measuring.overlaps(scene, prims, others)
