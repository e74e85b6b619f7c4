"""Comparisons after a noun, as the quick model writes them: `the pumps [pressure > 4]`."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from pxr import Usd

from omni.chat_usd.select import fields, linker, measures
from omni.chat_usd.usd import quantities, words
from omni.chat_usd.usd.errors import NoMatch, Question, ScriptError
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene, subtree
from omni.chat_usd.usd.schemas import Field, Form

_SIGNS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_COMPARISON = re.compile(rf" \[([^][<>=]+) ({'|'.join(_SIGNS)}) ([^][]+)\]$")
_UNITS = {"m": Unit.METRE, "kg": Unit.KILOGRAM}
Values = dict[Usd.Prim, list[Any]]
Finder = Callable[[str], Sequence[Usd.Prim]]


class Comparison(NamedTuple):
    name: str
    sign: str
    value: str


def split(phrase: str) -> tuple[str, list[Comparison]]:
    """The noun, and the comparisons that end the phrase."""
    found: list[Comparison] = []
    while last := _COMPARISON.search(phrase):
        found.insert(0, Comparison(*last.groups()))
        phrase = phrase[: last.start()]
    return phrase, found


def _value(scene: Scene, prim: Usd.Prim, field: Field) -> Any:
    if field.form is Form.METADATA:
        key = field.key
        return prim.GetMetadataByDictKey(field.name, key) if key else prim.GetMetadata(field.name)
    if field.form is Form.RELATIONSHIP:
        return words.listed(prim.GetRelationship(field.name).GetTargets())
    attribute = prim.GetAttribute(field.name)
    return attribute.Get(scene.time) if attribute else None


def _fields_of(scene: Scene, prims: Iterable[Usd.Prim]) -> dict[Usd.Prim, tuple[Field, ...]]:
    by_make: dict[tuple[object, ...], tuple[Field, ...]] = {}  # Listing them is the slow step.
    found = {}
    for prim in prims:
        scene.tick()
        names = (*prim.GetAppliedSchemas(), *prim.GetAuthoredPropertyNames())
        make = (prim.GetTypeName(), *names, *prim.GetCustomData(), *prim.GetAssetInfo())
        if make not in by_make:
            by_make[make] = fields.own_fields(prim)
        found[prim] = by_make[make]
    return found


def _meant(name: str, held: Iterable[tuple[Field, ...]]) -> set[Field]:
    """One field, or its namesakes in other namespaces, as a drive has for each axis."""
    scores = fields.scored(name, tuple({field for each in set(held) for field in each}))
    # A part of a name will do for the user's own attribute, as "battery" for `batteryPct`.
    fitting = {f: n for f, n in scores.items() if n > linker.MODIFIER or f.is_authored}
    best = fields.best({field: n for field, n in fitting.items() if n >= linker.MODIFIER})
    if len(ends := {field.title.rpartition(":")[2] for field in best}) > 1:
        raise Question(f"Which attribute: {words.listed(sorted(ends), 'or')}?")
    titles = {field.title for field in best}
    return {field for field in scores if field.title in titles}


def _recorded(scene: Scene, prims: Sequence[Usd.Prim], name: str) -> Values:
    """What each has in the field that is meant or, where none has it, what their parts have."""
    for holders in (lambda prim: [prim], subtree):
        parts = {prim: [*holders(prim)] for prim in prims}
        held = _fields_of(scene, chain.from_iterable(parts.values()))
        meant, values = _meant(name, held.values()), Values()
        for prim, each in parts.items():
            read = (_value(scene, p, field) for p in each for field in meant if field in held[p])
            if kept := [value for value in read if value is not None and value != ""]:
                values[prim] = kept
        if values:
            others = sorted({field.title for field in meant} - {name})
            if others and (note := f"I went by {words.listed(others)}.") not in scene.notes:
                scene.notes.append(note)
            return values
    raise NoMatch(f'None of them has an attribute "{name}" with a value.')


def _limit(comparison: Comparison, held: Sequence[float]) -> float:
    name, _, written = comparison
    unit = _UNITS.get(measures.MEASURES[name].unit) if name in measures.MEASURES else None
    try:
        amount = quantities.read(written, *([unit] if unit else [Unit.PERCENT]))
    except ScriptError:
        raise Question(f'What is "{written}" as a plain number, as {name} is stored?') from None
    is_a_fraction = amount.unit is Unit.PERCENT and max(held) <= 1
    return amount.value / 100 if is_a_fraction else amount.value


def _values(scene: Scene, prims: Sequence[Usd.Prim], name: str) -> Values:
    if measure := measures.MEASURES.get(name):
        return {prim: [n] for prim in prims if (n := measure.read(scene, prim)) is not None}
    return _recorded(scene, prims, name)


def _of_another(scene: Scene, comparison: Comparison, find: Finder) -> float | None:
    """The limit in `[height < Drum_A]`. None where what is written is an amount, or no thing."""
    name, _, written = comparison
    if any(amount.start == 0 for amount in quantities.mentioned(written)):
        return None
    try:
        others = find(written)
    except NoMatch:
        return None
    match [*chain.from_iterable(_values(scene, others, name).values())]:
        case [int() | float() as limit]:
            return limit
    raise Question(f'"{written}" has no one {name} to compare with. What is the limit?')


def _test(
    scene: Scene, comparison: Comparison, held: Sequence[Any], find: Finder
) -> Callable[[Any], bool]:
    name, sign, written = comparison
    holds = _SIGNS[sign]
    if all(type(value) in (int, float) for value in held):
        other = _of_another(scene, comparison, find)
        limit = _limit(comparison, held) if other is None else other
        return lambda value: holds(limit if measures.is_close(value, limit) else value, limit)
    if sign not in ("=", "!="):
        raise ScriptError(f'"{name}" is no number, so it cannot be compared.')
    wanted, texts = words.split(written), sorted({*map(str, held)})
    is_a_flag = all(type(value) is bool for value in held) and wanted in (["true"], ["false"])
    if not is_a_flag and wanted not in map(words.split, texts):  # It may go by another word.
        raise NoMatch(f'None has "{written}" as its {name}. They have {words.listed(texts)}.')
    return lambda value: holds(words.split(str(value)), wanted)


def narrow(
    scene: Scene, prims: Sequence[Usd.Prim], comparison: Comparison, find: Finder
) -> list[Usd.Prim]:
    """A prim that lacks the value is on neither side. `= None` picks those."""
    name, sign, written = comparison
    if not prims:
        return []
    values = _values(scene, prims, name)
    if written == "None" and sign in ("=", "!="):
        return [prim for prim in prims if (prim in values) == (sign == "!=")]
    if not values:
        raise NoMatch(f"The {name} is known for none of them.")
    test = _test(scene, comparison, [value for each in values.values() for value in each], find)
    verdicts = {prim: {*map(test, each)} for prim, each in values.items()}
    for prim in (prim for prim in verdicts if len(verdicts[prim]) > 1):
        raise Question(f"The parts of {prim.GetPath()} differ in {name}. Which parts do you mean?")
    return [prim for prim in values if verdicts[prim] == {True}]
