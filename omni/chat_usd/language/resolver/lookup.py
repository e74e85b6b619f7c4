"""The resolver's entry points: from whatever a program passes for "things" to prims."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import TypeAlias

from pxr import Sdf, Usd, UsdShade

from omni.chat_usd.language.resolver import classes, head_nouns, lexicon, names, objects
from omni.chat_usd.language.resolver.clauses import first_clause, opening
from omni.chat_usd.language.resolver.narrowing import named_group, spelt_as
from omni.chat_usd.language.resolver.nouns import not_understood, unknown_words
from omni.chat_usd.language.resolver.phrases import Purpose, Reader, at_path
from omni.chat_usd.language.resolver.qualifiers import EVERY, is_pronoun, is_trait
from omni.chat_usd.language.resolver.qualities import Prims, is_quality
from omni.chat_usd.language.resolver.tokens import EXCEPTIONS, tokenise
from omni.chat_usd.language.resolver.typos import without_slips
from omni.chat_usd.select import comparisons, instancers, whole_model
from omni.chat_usd.usd import geometry, looks, words
from omni.chat_usd.usd.errors import Ambiguity, NoMatch, Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, paths_of

Things: TypeAlias = "str | Sdf.Path | Usd.Prim | Iterable[Things]"
MAX_PHRASE_WORDS = 60
_MOST_COMPARED = 50
_ASIDES = frozenset("that where who we i you used because since".split())
_DENIALS = frozenset((*EXCEPTIONS, "not", "without", "off"))
_MEASURE = "height|width|depth|length|size|position|intensity|brightness"
_ASPECT = f"{_MEASURE}|top|roof|surface|middle|centre|center|colou?r|child"
_LEAD = "to|at|of|for|onto|into|towards?|from"
_WHICHEVER = re.compile(
    r"\s*(?:(?:(?:any|just) )?one(?: more)?|either|an?|another) ", re.IGNORECASE
)
_AROUND_ANY = re.compile(
    rf"^(?:{_LEAD}|(?:(?:{_MEASURE}) and )*(?:{_MEASURE}) of) | (?:possessive )?(?:{_MEASURE})$"
)
_AROUND_ONE = re.compile(
    rf"^(?:(?:{_LEAD}|on|in|under|beside|next to) )?(?:(?:{_ASPECT}) of )?"
    rf"| (?:possessive )?(?:{_ASPECT})$"
)


def _spelt_out(scene: Scene, text: str) -> Prims:
    """A name copied letter for letter, such as `Cube_1` or `Lights`, needs no reading."""
    keys = words.stems(text)
    if not keys or (text.islower() and text.isalpha()) or is_pronoun(words.split(text)):
        return []
    table = scene.index.by_word
    families, ending = scene.index.families, f"/{text}"
    rarest = min((table.get(key, ()) for key in keys), key=len)
    spelt = [path for path in rarest if path.endswith(ending) or families[path].label == text]
    found = scene.prims(sorted(spelt))
    return [prim for prim in found if not prim.IsA(UsdShade.NodeGraph)] or found


def _tokens(scene: Scene, text: str) -> list[str]:
    if len(words.split(re.sub(r"/\S+", "", text))) > MAX_PHRASE_WORDS:
        raise ScriptError(f"A thing may be named in at most {MAX_PHRASE_WORDS} words.")
    return tokenise(without_slips(scene, text))


def _despite_an_aside(reader: Reader, tokens: list[str]) -> Prims:
    """ "The rail that the cart runs on" is the rail, if there is no other."""
    cut = next((n for n, word in enumerate(tokens) if n and word in _ASIDES), 0)
    if not cut or any(is_trait(w) or w.isdigit() or w in _DENIALS for w in tokens[cut:]):
        return []
    with suppress(NoMatch, Ambiguity):
        match = reader.phrase(tokens[:cut])
        if len(match.prims) == 1 and not match.doubtful:
            return [] if objects.is_group(reader.scene, match.prims[0]) else match.prims
    return []


def _read(reader: Reader, tokens: list[str], one: bool) -> Prims:
    """Failing that, without what a model copied along: "at the door", "the table's height"."""
    phrase, is_question = " ".join(tokens), reader.purpose is Purpose.ASK
    is_place = bool(tokens) and opening(tokens) is not None and not is_quality(tokens[0])
    if is_question and is_place and not names.match(reader.scene, tokens, False, None).sure:
        return reader.settled(["what", *tokens])
    bare = (_AROUND_ONE if one else _AROUND_ANY).sub("", phrase).split()
    try:
        return reader.settled(tokens, one=one)
    except (NoMatch, Ambiguity) as error:
        is_a_side = isinstance(error, Ambiguity) and error.phrase == phrase
        if isinstance(error, NoMatch) and (found := _despite_an_aside(reader, tokens)):
            return found
        if bare == tokens or not (isinstance(error, NoMatch) or is_a_side):
            raise
    return reader.settled(bare, one=one)


def _meeting(reader: Reader, noun: str, conditions: Iterable[comparisons.Comparison]) -> Prims:
    scene = reader.scene
    prims = members(scene, noun) or locate(scene, noun)
    for condition in conditions:
        prims = comparisons.narrow(scene, prims, condition, lambda other: locate(scene, other))
        if not (prims or reader.is_asking):
            raise NoMatch(f"None of them has {' '.join(condition)}.")
    return prims


def _resolve(reader: Reader, things: Things, one: bool = False) -> Prims:
    scene = reader.scene
    if isinstance(things, Usd.SchemaBase):
        things = things.GetPrim()
    if isinstance(things, Usd.Prim):
        # A part of an instance expires when the last instance of its kind is opened.
        if not (prim := things or scene.stage.GetPrimAtPath(things.GetPath())):
            raise NoMatch("A prim that the program holds is not on the stage.")
        return [prim]
    if not isinstance(things, str | Sdf.Path):
        if not isinstance(things, Iterable):
            raise ScriptError(f"{things!r} names no prim.")
        return list(dict.fromkeys(prim for thing in things for prim in _resolve(reader, thing)))
    scene.named.pop(str(things), None)
    noun, conditions = comparisons.split(str(things))
    if conditions:
        return _meeting(reader, noun, conditions)
    text = re.sub(r"^[Tt]he |[.!?]$", "", str(things).strip()).strip("\"'`“”‘’")
    if text.startswith("/") and not re.search(r"[ ,']", text):
        if prim := at_path(scene, text):
            return [prim]
        if len(spelt := _spelt_out(scene, text[1:])) != 1:
            raise NoMatch(f"There is no prim at {text}.")
        return spelt
    if len(spelt := _spelt_out(scene, text) or whole_model.by_role(scene, text)) == 1:
        return spelt
    tokens, said = _tokens(scene, text), words.split(text)
    if symbols := [s for s in re.findall(r"[<>≤≥≠¬]|!(?=[\w=])", text) if s not in "".join(tokens)]:
        raise not_understood(symbols, [text])  # Cutting the text into words has lost them.
    if tokens != said and len(named := spelt_as(scene, said)) == 1:  # `Far_Left`, `Latest`.
        return named
    reader.governing = {words.singular(word) for word, after in pairwise(said) if after == "the"}
    if reader.purpose is Purpose.ASK:
        return _read(reader, tokens, one)
    # An edit may have changed what the words fit, since the program first used them.
    earlier = [str(scene.renamed.get(Sdf.Path(p), p)) for p in scene.meanings.get(str(things), ())]
    if earlier and not {"other", "else", "rest"}.isdisjoint(tokens):
        return instancers.prims_at(scene, earlier)
    try:
        return instancers.gathered(scene, _read(reader, tokens, one))
    except NoMatch:
        if not (found := scene.prims(earlier)):
            raise
        return found


def _noted(scene: Scene, things: Things, found: Prims) -> Prims:
    """So that the program can be written out again with paths."""
    if isinstance(things, str):
        scene.named[things] = scene.meanings[things] = paths_of(found)
    return found


def locate(scene: Scene, things: Things) -> list[Usd.Prim]:
    """At least one prim, and just one for a singular. To look at: it may be a stand-in."""
    if not (found := _resolve(Reader(scene), things)):
        raise NoMatch("There is nothing to work on.")
    return list(_noted(scene, things, found))


def claim(scene: Scene, things: Things) -> list[Usd.Prim]:
    """As `locate`, to edit: a copy in a point instancer becomes a prim."""
    return instancers.take_out(scene, locate(scene, things))


def _likeness(scene: Scene, prim: Usd.Prim) -> object:
    sides = sorted(f"{side:.3g}" for side in geometry.dimensions(scene, prim).values())
    worn = {looks.look_of(scene, part) for part in looks.painted_parts(prim, 200)}
    return head_nouns.telling(prim.GetName()), sides, worn


def _all_alike(scene: Scene, things: str, doubt: Ambiguity) -> Prims:
    """The candidates, if the doubt is about the phrase itself and nothing tells them apart."""
    is_own = doubt.phrase == " ".join(_tokens(scene, things))
    prims = instancers.prims_at(scene, doubt.candidates[:_MOST_COMPARED] if is_own else ())
    pairs = pairwise(_likeness(scene, prim) for prim in prims)
    return prims if all(one == other for one, other in pairs) else []


def claim_to_copy(scene: Scene, things: Things) -> list[Usd.Prim]:
    """As `claim`, but "one of the pallets" or "a pallet" is the first, where all are alike."""
    try:
        return claim(scene, things)
    except Ambiguity as doubt:
        if not (isinstance(things, str) and (whichever := _WHICHEVER.match(things))):
            raise
        if doubt.yes_means_all:  # "Another chair", where there is one.
            if doubt.candidates[1:] or things[whichever.end() :].startswith("of "):
                raise
            only = locate(scene, things[whichever.end() :])
            return instancers.take_out(scene, list(_noted(scene, things, only)))
        if not (prims := _all_alike(scene, things, doubt)):
            raise
        return instancers.take_out(scene, list(_noted(scene, things, prims[:1])))


def any_of(scene: Scene, things: Things, doubt: Ambiguity) -> Prims:
    """For "a drawer", those of which any will do. None where they differ, or one is meant."""
    is_free = isinstance(things, str) and words.split(things)[0] in ("a", "an", "any")
    return _all_alike(scene, str(things), doubt) if is_free and not doubt.yes_means_all else []


def find(scene: Scene, things: Things) -> list[Usd.Prim]:
    """As `locate`, where only prims that are on the stage will do."""
    for copy in instancers.stand_ins(scene, found := locate(scene, things)):
        raise Refusal(f"{copy.GetPath()} is a copy in a point instancer, with no prim of its own.")
    return found


def find_any(scene: Scene, things: Things) -> Prims:
    """Every prim that fits, which may be none."""
    return _noted(scene, things, _resolve(Reader(scene, Purpose.ASK), things))


def members(scene: Scene, things: Things) -> Prims:
    """Whatever fits. The name of a group stands for what is in it."""
    found = find_any(scene, things)
    last = words.split(things)[-1:] if isinstance(things, str) else []
    if (
        len(found) == 1
        and last == words.split(found[0].GetName())[-1:]
        and objects.is_group(scene, found[0])
    ):
        return objects.within(scene, found[0]) or found
    return found


def why_none(scene: Scene, things: Things) -> str:
    """Where `find_any` found none only for want of a name, a sentence that says so.

    That answers for an ordinary object. For "missing textures" it does not, and is refused.
    """
    if not isinstance(things, str) or comparisons.split(things)[1]:
        return ""
    if not (tokens := _tokens(scene, things)):
        return ""
    noun = tokens[: first_clause(tokens)]
    said = [words.singular(word) for word in noun if not (is_trait(word) or word in EVERY)]
    if classes.is_a_class(said):
        return ""  # Whatever they were called, their type would tell.
    try:
        match = Reader(scene, Purpose.ASK).phrase(noun)
    except NoMatch:
        close, unknown = names.nearest(scene, noun), unknown_words(scene, noun)
    except Ambiguity:
        return ""
    else:
        unknown = [word for word in match.untold if word not in lexicon.SORTS]
        if not (unknown or (match.untold and match.doubtful)):
            return ""
        close = list(match.prims[:4])
    hint = f" The nearest names are {words.listed(paths_of(close))}." if close else ""
    if unknown:
        raise Refusal(
            f'I cannot tell, as I do not understand "{" ".join(unknown)}". '
            f"I can look prims up by name, type, look, place and size.{hint}"
        )
    return f"Nothing is called so, but there may be some under another name.{hint}"


def find_one(scene: Scene, thing: Things) -> Usd.Prim:
    """Where a group's name is a plural, that is the group."""
    tokens = _tokens(scene, thing) if isinstance(thing, str) else []
    found = named_group(scene, tokens) or _resolve(Reader(scene), thing, one=True)
    if len(found) != 1:
        raise ScriptError(f"One prim is needed here, and there are {len(found)}.")
    return _noted(scene, thing, found)[0]
