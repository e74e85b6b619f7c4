"""Finds the field that a name means on a prim: a property, a metadata entry or an API schema.

The prim's own come first, then those that an API schema would bring it, then those of its parts.
A near tie is a question, unless only one of them can hold the value.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pxr import Sdf, Usd, UsdShade

from omni.chat_usd.select import linker
from omni.chat_usd.usd import schemas, values, words
from omni.chat_usd.usd.errors import NoMatch, Question, Refusal, StageError
from omni.chat_usd.usd.scene import is_shading, subtree
from omni.chat_usd.usd.schemas import Field, Form

_EXACT = 2.0
_ABBREVIATED = 0.7
_UNUSED_ARRAY = 0.75  # "Velocity" is a body's before it is the `velocities` of its points.
_SILENT = frozenset({"inputs", "physics", "primvars", "userProperties"})
_SWITCH_WORDS = frozenset({"enable", "enabled", "api"})
_DICTIONARIES = ("customData", "assetInfo")
_ASSET_INFO = {"identifier": "asset", "name": "string", "version": "string"}
_SPELLINGS = {"colour": "color", "centre": "center", "metre": "meter"}

Scores = dict[Field, float]


class Hit(NamedTuple):
    prim: Usd.Prim
    field: Field


def _labels(field: Field) -> set[str]:
    """The ways to say it: in full, without its namespaces, and as a panel shows it."""
    parts = field.title.split(":")
    spoken = [part for part in parts if part not in _SILENT]
    labels = {" ".join(parts), field.label, *(" ".join(spoken[n:]) for n in range(len(spoken)))}
    if field.form is Form.SCHEMA:
        labels = {" ".join(parts), parts[0], parts[0].removeprefix("Physics")}
    if field.name == "assetInfo" and field.key:
        labels.add(f"asset {field.key}")
    if field.type_name == "bool":
        bare = ([w for w in words.split(label) if w not in _SWITCH_WORDS] for label in labels)
        # `enableColorTemperature` must not tie with `colorTemperature`.
        labels |= {f"{' '.join(said)}_0" for said in bare if said}
    return labels - {""}


def _abbreviates(field: Field, wanted: Sequence[str]) -> bool:
    """As `targetTempC` does "temperature". A short word would begin too many others."""
    parts = words.stems(field.title)
    return bool(field.is_authored and wanted) and all(
        any(part == word or (len(part) > 3 and word.startswith(part)) for part in parts)
        for word in wanted
    )


@lru_cache(maxsize=512)
def scored(name: str, fields: tuple[Field, ...]) -> Scores:
    """Of the fields that fit at all. Metadata and schemas must be named whole."""
    for spelling in (f"inputs:{name}", name):
        if exact := [field for field in fields if field.title == spelling]:
            return {exact[0]: _EXACT}
    wanted = [_SPELLINGS.get(word, word) for word in words.stems(name)]
    labels = {field: _labels(field) for field in fields}
    vocabulary = linker.vocabulary_of(label for each in labels.values() for label in each)
    readings = linker.readings(" ".join(wanted), vocabulary) | linker.readings(name, vocabulary)
    found = {}
    for field, texts in labels.items():
        score = max(linker.score(readings, text) for text in texts)
        if field.form in (Form.METADATA, Form.SCHEMA) and not field.key:
            is_whole = any(words.stems(text.removesuffix("_0")) == wanted for text in texts)
            score = score if is_whole else 0.0
        elif field.type_name.endswith("[]") and not field.is_authored:
            score *= _UNUSED_ARRAY if score > linker.MODIFIER else 1
        if score := max(score, _ABBREVIATED * (not score and _abbreviates(field, wanted))):
            found[field] = score
    return found


def _can_hold(field: Field, value: object) -> bool:
    if value is None or not (kind := Sdf.ValueTypeNames.Find(field.type_name)):
        return field.form is not Form.RELATIONSHIP or not isinstance(value, int | float)
    is_switch = field.type_name == "bool"
    if not (is_switch or field.tokens):
        return not isinstance(value, bool)
    try:
        values.typed(field.name, kind, field.tokens, value)
    except StageError:
        return False
    return True


def best(scores: Scores, value: object = None) -> list[Field]:
    """The fields that fit best, of those that can hold the value if any can."""
    top = max(scores.values(), default=0.0)
    near = {f: s for f, s in scores.items() if s >= top - linker.TIE or (top < _EXACT and s > 0.8)}
    able = {field: score for field, score in near.items() if _can_hold(field, value)} or near
    top = max(able.values(), default=0.0)
    margin = 0.01 if top >= linker.WHOLE else linker.TIE
    found = [field for field, score in able.items() if score >= top - margin]
    preferences: list[Callable[[Field], bool]] = [
        # A joint's damping is its drive's, and a drive's target is a position.
        lambda field: field.name.startswith("drive:"),
        lambda field: field.name.endswith(":targetPosition"),
        lambda field: field.form is not Form.SCHEMA,
    ]
    for prefers in preferences:
        found = list(filter(prefers, found)) or found
    if len({field.title.rpartition(":")[2] for field in found}) == 1:
        # `fStop` comes before `exposure:fStop`, and a light's input before its old spelling.
        inputs = [field for field in found if field.name.count(":") == 1]
        inputs = [field for field in inputs if field.name.startswith("inputs:")]
        found = inputs or [field for field in found if ":" not in field.title] or found
    return found


def properties_of(prim: Usd.Prim) -> tuple[Field, ...]:
    entries = (entry for entry in prim.GetProperties() if entry.GetNamespace() != "outputs")
    return tuple(map(schemas.of_property, entries))


def _data_of(prim: Usd.Prim) -> Iterator[Field]:
    for name in _DICTIONARIES:
        if prim.HasAuthoredMetadata(name):
            authored = schemas.entries(name, prim.GetMetadata(name))
            yield from (field for field in authored if field.key != "userDocBrief")


def own_fields(prim: Usd.Prim) -> tuple[Field, ...]:
    """What it has, and the inputs that its kind of shader takes."""
    inputs = {field.name: field for field in schemas.shader_inputs(prim)}
    found = [
        replace(field, tokens=field.tokens or inputs.pop(field.name, field).tokens)
        for field in properties_of(prim)
    ]
    return (*found, *(f for f in inputs.values() if not prim.HasProperty(f.name)), *_data_of(prim))


def _brought(prim: Usd.Prim, name: str) -> Scores:
    """Of what an API schema would bring it."""
    if ":" in name and (exact := schemas.by_exact_name(prim, name)):
        return {exact: _EXACT}
    offers = scored(name, schemas.offered(prim.GetTypeName()))
    return {
        field: score
        for field, score in offers.items()
        if score > linker.MODIFIER or not field.schema.startswith("Physics")
        if not prim.HasProperty(field.name) and schemas.suits(prim, field)
    }


def dictionary_entry(name: str, fields: Iterable[Field]) -> Field | None:
    """The entry that a name such as `customData:review` or "asset info version" spells out."""
    for field in fields:
        if field.type_name == "dictionary":
            start = r"[\W_]*".join(words.split(field.name))
            if found := re.fullmatch(rf"{start}\W+(.*\w)\W*", name, re.IGNORECASE):
                return Field(field.name, Form.METADATA, key=found[1])
    return None


def asset_info_type(field: Field) -> str:
    return _ASSET_INFO.get(field.key, "") if field.name == "assetInfo" else ""


def _of_the_prim(prim: Usd.Prim, name: str) -> Scores:
    """Of its metadata and its API schemas, which its parts never stand in for."""
    info = (Field("assetInfo", Form.METADATA, key=key) for key in _ASSET_INFO)
    fields = (*schemas.metadata_fields(), *schemas.schema_fields(prim.GetTypeName()))
    found = scored(name, fields)
    found = found or {f: s for f, s in scored(name, tuple(info)).items() if s >= linker.WHOLE}
    api, _, instance = name.partition(":")
    if instance and api in schemas.apis():
        return {Field(name, Form.SCHEMA, "bool"): _EXACT}
    return found


def _of_parts(prim: Usd.Prim, name: str) -> Iterator[dict[Usd.Prim, Scores]]:
    parts = [part for part in subtree(prim) if is_shading(part) == is_shading(prim)][1:]
    known: dict[tuple[object, ...], Scores] = {}
    own = {}
    for part in parts:
        # Parts of one make have the same fields, and reading them all is the slow step.
        make = (part.GetTypeName(), *part.GetAppliedSchemas(), *part.GetAuthoredPropertyNames())
        if make not in known or is_shading(part):
            fields = tuple(field for field in own_fields(part) if field.form is not Form.METADATA)
            known[make] = scored(name, fields)
        own[part] = known[make]
    yield own
    yield {part: _brought(part, name) for part in parts}


def _rings(prim: Usd.Prim, name: str) -> Iterator[dict[Usd.Prim, Scores]]:
    """Where to look, nearest first."""
    own = scored(name, own_fields(prim))
    taken = {field.title for field in own}
    general = {f: s for f, s in _of_the_prim(prim, name).items() if f.title not in taken}
    schema = {f: s for f, s in general.items() if f.form is Form.SCHEMA and s < _EXACT}
    yield {prim: {f: s for f, s in general.items() if f not in schema} | own}
    yield {prim: _brought(prim, name)}
    yield from _of_parts(prim, name)
    yield {prim: schema}


def _top(ring: dict[Usd.Prim, Scores]) -> float:
    return max((score for scores in ring.values() for score in scores.values()), default=0.0)


def _no_such(prim: Usd.Prim, name: str) -> NoMatch:
    offers = (f for f in schemas.offered(prim.GetTypeName()) if f.schema.startswith("Physics"))
    names = [field.title for field in (*own_fields(prim), *schemas.metadata_fields(), *offers)]
    by_end = {title.rpartition(":")[2].lower(): title for title in names}
    close = [by_end[end] for end in words.nearest("".join(words.split(name)), by_end)]
    hint = f" The nearest: {words.listed(close)}." if close else ""
    return NoMatch(f'{prim.GetPath()} has no attribute "{name}".{hint}')


def one_of(name: str, scores: Scores, value: object = None) -> Field:
    field, *others = best(scores, value)
    if others:
        titles = words.listed((each.title for each in (field, *others)), "or")
        raise Question(f"Which attribute: {titles}?")
    is_literal = set(words.stems(name)) <= set(words.stems(f"{field.title} {field.label}"))
    if scores[field] < 0.6 and not is_literal:
        raise Question(f'Does "{name}" mean {field.title}? If so, please say it by that name.')
    return field


def find(prim: Usd.Prim, name: str, value: object = None) -> list[Hit]:
    """The prim's own field of that name or, where it has none, that of each of its parts."""
    if not prim.HasProperty(name) and (entry := dictionary_entry(name, schemas.metadata_fields())):
        return [Hit(prim, entry)]
    chosen: dict[Usd.Prim, Scores] = {}
    for ring in _rings(prim, name):
        if _top(ring) > _top(chosen) + linker.TIE:
            chosen = ring
        if _top(chosen) >= linker.QUALIFIED:
            break
    if not (top := _top(chosen)):
        raise _no_such(prim, name)
    hits = [
        Hit(part, one_of(name, scores, value))
        for part, scores in chosen.items()
        if scores and max(scores.values()) >= top - linker.TIE
    ]
    titles = dict.fromkeys(hit.field.title.rpartition(":")[2] for hit in hits)
    if len(titles) > 1 and not is_shading(prim):  # A material has a shader for each renderer.
        raise Question(f"Which attribute: {words.listed(titles, 'or')}?")
    return hits


def require_one_node(material: Usd.Prim, hits: Sequence[Hit]) -> None:
    """A name such as `file` must not reach every texture of a material at once."""
    shaders = [hit.prim for hit in hits if hit.prim.IsA(UsdShade.Shader)]
    if len(shaders) > len({UsdShade.Shader(shader).GetShaderId() for shader in shaders}):
        names = words.listed((shader.GetName() for shader in shaders), "or")
        raise Refusal(f"Several shaders of {material.GetPath()} have that. Name one: {names}.")
