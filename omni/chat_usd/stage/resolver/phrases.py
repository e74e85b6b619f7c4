"""The grammar of a phrase that points at prims: lists, exceptions, relations and pronouns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from pxr import Sdf, Usd, UsdShade

from omni.chat_usd.stage import geometry, looks, words
from omni.chat_usd.stage.errors import Ambiguity, NoMatch, ScriptError, StageError
from omni.chat_usd.stage.quantities import NUMBER_WORDS
from omni.chat_usd.stage.resolver import names, qualities
from omni.chat_usd.stage.resolver.qualities import Prims
from omni.chat_usd.stage.scene import Scene, ancestors, children, contains, is_geometry, subtree

Things: TypeAlias = "str | Sdf.Path | Usd.Prim | Iterable[Things]"
Pool: TypeAlias = Prims | None
MAX_PHRASE_WORDS = 60

_FILLERS = frozenset("the my our your please that's".split())
_EVERY = frozenset("all every each both any".split())
_POINTERS = frozenset("this that these those".split())
PRONOUNS = frozenset("it them they itself themselves".split()) | _POINTERS
_ANYTHING = frozenset("everything anything object thing item stuff something what".split())
_NEW = frozenset("new copy duplicate clone".split())
_WHOLE_STAGE = (["scene"], ["stage"], ["this", "scene"], ["this", "stage"], ["here"], ["total"])
EXCEPTIONS = (
    "except for",
    "except",
    "but not",
    "but",
    "other than",
    "apart from",
    "excluding",
    "besides",
)
_HAVING = {"with no": False, "without": False, "with": True, "using": True, "made of": True}
_RELATIONS = sorted(
    {*qualities.PLACES, *qualities.DISTANCES, *qualities.OWNERSHIP, *_HAVING}, key=len
)
_LINKING = r" (?:(?:that|which) )?(?:is|are|sitting|standing|lying|called|named)(?= )"


@dataclass
class _Match:
    prims: Prims
    plural: bool = False
    doubtful: bool = False


def _tokens(text: str) -> list[str]:
    text = re.sub(r"\bits\b", "it's", text, flags=re.IGNORECASE)
    text = re.sub(r"(?<=\w)['’]s\b|(?<=s)['’]", " POSSESSIVE ", text)
    text = re.sub(
        r"\b([1-9])(?:st|nd|rd|th)\b", lambda m: list(qualities.ORDINALS)[int(m[1])], text
    )
    text = " ".join(words.split(re.sub(r"[,&+]", " and ", text)))
    text = re.sub(r" (?:that|which) (?:has|have)(?= )", " with", re.sub(_LINKING, "", text))
    text = re.sub(r" (?:that|which) uses?(?= )", " using", text)
    text = re.sub(r"^(?:what|which)(?: possessive)?(?= )", "what", text)
    found = [word for word in text.split() if word not in _FILLERS]
    return found[1:] if len(found) > 1 and found[0] in ("a", "an") else found


def _cut(tokens: list[str], markers: Iterable[str]) -> tuple[list[str], str, list[str]] | None:
    """Split at the first marker that has words on both sides; the longest, where several fit."""
    for index in range(1, len(tokens)):
        for marker in sorted(markers, key=len, reverse=True):
            end = index + len(marker.split())
            if tokens[index:end] == marker.split() and tokens[end:]:
                return tokens[:index], marker, tokens[end:]
    return None


def _paths(prims: Iterable[Usd.Prim]) -> list[str]:
    return [str(prim.GetPath()) for prim in prims]


class _Reader:
    """`lenient` is for questions, where finding several things, or none, is an answer."""

    def __init__(self, scene: Scene, lenient: bool = False) -> None:
        self.scene, self.lenient = scene, lenient

    def settled(self, tokens: list[str], pool: Pool = None, one: bool = False) -> Prims:
        """The prims meant, or the question that would tell."""
        scene, phrase = self.scene, " ".join(tokens)
        if phrase in scene.context.answers:
            return scene.prims(scene.context.answers[phrase])
        match = self.phrase(tokens, pool)
        prims, said = match.prims, phrase.replace(" possessive", "'s")
        if not prims and not self.lenient:
            raise NoMatch(f'Nothing on the stage fits "{said}".')
        if len(prims) > 1 and (one or not match.plural) and not self.lenient:
            for hint in (scene.made, [prim.GetPath() for prim in qualities.in_focus(scene)]):
                if len(meant := [prim for prim in prims if prim.GetPath() in hint]) == 1:
                    prims = meant
                    break
            else:
                options = words.listed(_paths(prims), "or")
                raise Ambiguity(f'Which do you mean by "{said}": {options}?', phrase, _paths(prims))
        if match.doubtful and prims and not self.lenient:
            options = words.listed(_paths(prims))
            raise Ambiguity(f'By "{said}", do you mean {options}?', phrase, _paths(prims), True)
        return prims

    def phrase(self, tokens: list[str], pool: Pool = None) -> _Match:
        if not tokens:
            raise ScriptError("No thing was named.")
        if tokens[0] in _EVERY | NUMBER_WORDS.keys() and tokens[1:2] == ["of"] and tokens[2:]:
            pointed = pool is not None and tokens[2] in PRONOUNS
            return self.phrase([tokens[0], *tokens[2 + pointed :]], pool)
        if len(tokens) > 2 and (named := names.match(self.scene, tokens, False, pool).exact):
            return _Match(named)
        if cut := _cut(tokens, EXCEPTIONS):
            return self._all_but(cut[0], cut[2], pool)
        relation, pair = _cut(tokens, _RELATIONS[::-1]), _cut(tokens, ["and"])
        if pair and not (relation and len(relation[0]) < len(pair[0]) and pair[2][0].isdigit()):
            return self._both(pair[0], pair[2], pool)
        if relation:
            return self._related(*relation, pool)
        if owned := _cut(tokens, ["possessive"]):
            return self._related(owned[2], "of", owned[0], pool)
        return self._noun(tokens, pool)

    def _both(self, first: list[str], rest: list[str], pool: Pool) -> _Match:
        """Either side may borrow the other's noun: "boxes 1 and 3", "the red and blue boxes"."""
        rest = rest[1:] if rest[0] == "and" else rest
        if rest and _is_label(rest[0]) and _is_label(first[-1]):
            first = [words.singular(word) for word in first]
            rest = [*first[:-1], *rest]
        elif (
            all(map(qualities.is_quality, first))
            and not names.match(self.scene, first, False, pool).exact
        ):
            first = [*first, *rest[-1:]]
        return _Match(
            list(dict.fromkeys(self.settled(first, pool) + self.settled(rest, pool))), True
        )

    def _all_but(self, whole: list[str], exception: list[str], pool: Pool) -> _Match:
        match = self.phrase(whole, pool)
        strict = _Reader(self.scene)
        try:
            spared = strict.settled(exception, match.prims)
        except NoMatch:
            spared = strict.settled(exception)

        def rest(prim: Usd.Prim) -> Prims:
            if any(contains(other, prim) for other in spared):
                return []
            if any(contains(prim, other) for other in spared):
                return [part for child in children(prim) for part in rest(child)]
            return [prim]

        return _Match([part for prim in match.prims for part in rest(prim)], True, match.doubtful)

    def _related(self, noun: list[str], relation: str, other: list[str], pool: Pool) -> _Match:
        scene = self.scene
        if other in _WHOLE_STAGE:
            return self.phrase(noun, pool)
        if len(other) == 1 and other[0] in (
            "left",
            "right",
            "top",
            "bottom",
            "middle",
            "front",
            "back",
        ):
            return self._noun([*other, *noun], pool)
        if relation in _HAVING:
            return self._having(self._noun(noun, pool, pool is None), other, _HAVING[relation])
        strict = _Reader(scene)
        owners = strict.phrase(other)
        key = " ".join(other)
        several = len(owners.prims) > 1 and not owners.plural
        unsure = several or owners.doubtful or not owners.prims or key in scene.context.answers
        landmarks = strict.settled(other) if unsure else owners.prims
        if words.singular(noun[-1]) == "material" and relation in ("of", "on"):
            found = [material for prim in landmarks for material in looks.materials_of(prim)]
            return _Match(list(dict.fromkeys(found)), noun[-1] != "material")
        if noun[-1] in ("children", "parts", "contents") and relation in qualities.OWNERSHIP:
            return _Match([child for prim in landmarks for child in children(prim)], True)
        if pool is None and words.singular(noun[-1]) in _ANYTHING:
            pool = geometry.objects(scene, around=landmarks)
            if relation in qualities.OWNERSHIP and relation != "on":
                pool += [p for prim in landmarks for p in geometry.objects(scene, prim)]
            pool = list(dict.fromkeys(pool))
        # "The tallest box on the shelf" is the tallest of those on the shelf.
        everyone = self._noun(noun, pool, bare=True)
        found = qualities.related(scene, everyone.prims, relation, landmarks, everyone.plural)
        if not found and relation in qualities.OWNERSHIP and pool is None:
            parts = [part for prim in landmarks for part in list(subtree(prim))[1:]]
            return self._noun(noun, parts)
        return self._noun(noun, found) if found else _Match([], everyone.plural)

    def _having(self, match: _Match, feature: list[str], wanted: bool) -> _Match:
        feature = [word for word in feature if word not in ("a", "an", "any")] or feature
        if test := qualities.FEATURES.get(" ".join(map(words.singular, feature))):
            having = [prim for prim in match.prims if test(prim)]
        else:
            material = feature if feature[-1] == "material" else [*feature, "material"]
            if used := names.match(self.scene, material, True, None).sure:
                having = qualities.using(match.prims, used)
            else:
                parts = self._noun(feature, None).prims
                holders = {holder for part in parts for holder in ancestors(part)}
                having = [
                    prim
                    for prim in match.prims
                    if prim in holders or any(geometry.rests_on(self.scene, p, prim) for p in parts)
                ]
        return replace(match, prims=[p for p in match.prims if (p in having) == wanted])

    def _pronoun(self, tokens: list[str]) -> _Match:
        scene = self.scene
        selection = scene.prims(scene.context.selection)
        if "selection" in tokens:
            prims = selection
        elif tokens[-1] in _POINTERS and not scene.focus:
            prims = selection or qualities.in_focus(scene)
        else:
            prims = qualities.in_focus(scene)
        if not prims and not (self.lenient and "selection" in tokens):
            phrase = " ".join(tokens)
            raise Ambiguity(f'What do you mean by "{phrase}"? Name it, or select it.', phrase)
        return _Match(prims, plural=True)

    def _noun(self, tokens: list[str], pool: Pool, bare: bool = False) -> _Match:
        """Quantifiers, qualities, then a name. With `bare`, rankings wait for a later pass."""
        scene, rest = self.scene, list(tokens)
        if rest[-1] in PRONOUNS | {"selection"} and set(rest[:-1]) <= _EVERY | {"current"}:
            if not names.match(scene, rest, False, pool).exact:
                return self._pronoun(rest)
        plural = any(words.singular(word) != word for word in rest if word not in _POINTERS)
        traits: list[str] = []
        count, pointed = 0, False
        while True:
            found = names.match(scene, rest, plural, pool) if rest else names.Found()
            if found.sure or not rest:
                break
            word = rest[0]
            if word in _EVERY:
                plural, count = True, 2 if word == "both" else count
            elif word in _POINTERS:
                pointed = True
            elif rest[1:] and (word.isdigit() or word in NUMBER_WORDS):
                count = NUMBER_WORDS.get(word) or int(word.replace("zero", "0"))
            elif qualities.is_quality(word) or word in ("else", "original", *_NEW):
                traits.append("other" if word == "else" else word)
            elif rest[1:] and (rest[-1] in qualities.STATES or rest[-1] in ("else", *_NEW)):
                rest.insert(0, rest.pop())
                continue
            elif spelt := self._numbered(rest):
                rest = spelt
                continue
            elif not (
                word in ("one", "ones", "whole", "entire") or words.singular(word) in _ANYTHING
            ):
                break
            else:
                plural |= word in ("everything", "anything", "stuff", "what")
            rest.pop(0)
        if rest and not (found.sure or found.doubtful):
            return self._nothing(rest, pool)
        prims = found.sure or found.doubtful
        if not rest:
            prims = self._anything(traits, pointed) if pool is None else pool
        elif found.exact and not (plural or traits or pointed or bare):
            twins = [p for p in prims if _unnumbered(p) == _unnumbered(found.exact[0])]
            prims = twins if not _is_label(rest[-1]) else found.exact
        prims = self._by_history(prims, traits, pointed)
        ranking = [w for w in traits if w in qualities.RANKINGS or w in qualities.ORDINALS]
        traits = [w for w in traits if qualities.is_quality(w) and not (bare and w in ranking)]
        prims = qualities.narrow(scene, prims, traits, plural, count)
        miscounted = bool(count) and len(prims) != count and not bare
        return _Match(prims, plural, miscounted or (bool(rest) and not found.sure))

    @staticmethod
    def _numbered(rest: list[str]) -> list[str] | None:
        """ "Box number two" is `Box_2`."""
        kept = [word for word in rest if word not in ("number", "no")]
        spelt = [*kept[:1], *(str(NUMBER_WORDS.get(word, word)) for word in kept[1:])]
        return spelt if spelt and spelt != rest else None

    def _anything(self, traits: list[str], pointed: bool) -> Prims:
        scene = self.scene
        if "selected" in traits:
            return scene.prims(scene.context.selection)
        if pointed:
            return self._pronoun(["this"]).prims
        if _NEW.intersection(traits):
            return scene.prims(scene.made or scene.context.recent)
        if {"hidden", "invisible"}.intersection(traits):
            everything = subtree(scene.stage.GetPseudoRoot())
            hidden = [
                p for p in everything if p.GetAttribute("visibility") and not scene.is_visible(p)
            ]
            return [prim for prim in hidden if prim.GetParent() not in set(hidden)]
        found = geometry.objects(scene)
        if any(word in qualities.RANKINGS for word in traits):
            return [prim for prim in found if any(map(is_geometry, subtree(prim)))] or found
        return found

    def _by_history(self, prims: Prims, traits: list[str], pointed: bool) -> Prims:
        scene = self.scene
        new = set(scene.prims(scene.made or scene.context.recent))
        if "original" in traits:
            return [prim for prim in prims if prim not in new]
        if _NEW.intersection(traits):
            return [prim for prim in prims if prim in new]
        hints = (scene.prims(scene.context.selection), qualities.in_focus(scene)) if pointed else ()
        return next(filter(None, ([p for p in prims if p in hint] for hint in hints)), prims)

    def _nothing(self, noun: list[str], pool: Pool) -> _Match:
        if self.lenient:
            return _Match([], plural=True)
        close = _paths(names.nearest(self.scene, noun)) if pool is None else []
        hint = f" The nearest names are {words.listed(close)}." if close else ""
        where = "on the stage" if pool is None else "there"
        raise NoMatch(f'I found no "{" ".join(noun)}" {where}.{hint}')


def _is_label(word: str) -> bool:
    return word.isdigit() or len(word) == 1


def _unnumbered(prim: Usd.Prim) -> list[str]:
    return [word for word in words.split(prim.GetName()) if not word.isdigit()]


def _at_path(scene: Scene, path: str) -> Usd.Prim | None:
    valid = Sdf.Path.IsValidPathString(path) and Sdf.Path(path).IsAbsoluteRootOrPrimPath()
    return next(iter(scene.prims([path])), None) if valid else None


def _spelt_out(scene: Scene, text: str) -> Prims:
    """A name copied letter for letter, such as `Cube_1` or `Lights`, needs no reading."""
    keys = words.stems(text)
    if not keys or text.islower() and text.isalpha():
        return []
    table = scene.index.by_word
    rarest = min((table.get(key, set()) for key in keys), key=len)
    prims = scene.prims(sorted(rarest))
    found = [prim for prim in prims if text in (prim.GetName(), prim.GetMetadata("displayName"))]
    return [prim for prim in found if not prim.IsA(UsdShade.NodeGraph)] or found


def _resolve(reader: _Reader, things: Things, one: bool = False) -> Prims:
    scene = reader.scene
    if isinstance(things, Usd.SchemaBase):
        things = things.GetPrim()
    if isinstance(things, Usd.Prim):
        if not things:
            raise NoMatch("A prim that the program holds is not on the stage.")
        return [things]
    if not isinstance(things, str | Sdf.Path):
        if not isinstance(things, Iterable):
            raise ScriptError(f"{things!r} names no prim.")
        return list(dict.fromkeys(prim for thing in things for prim in _resolve(reader, thing)))
    text = str(things).strip().removeprefix("the ")
    if text.startswith("/") and len(parts := re.split(r"(?:,|\s+and)?\s+(?=/)", text)) > 1:
        return _resolve(reader, parts)
    if text.startswith("/") and " " not in text:
        if prim := _at_path(scene, text):
            return [prim]
        if len(spelt := _spelt_out(scene, text[1:])) != 1:
            raise NoMatch(f"There is no prim at {text}.")
        return spelt
    if len(spelt := _spelt_out(scene, text)) == 1:
        return spelt
    tokens = _tokens(text)
    if len(tokens) > MAX_PHRASE_WORDS:
        raise ScriptError(f"A thing may be named in at most {MAX_PHRASE_WORDS} words.")
    return reader.settled(tokens, one=one)


def find(scene: Scene, things: Things) -> Prims:
    """At least one prim, and just one for a singular."""
    if not (found := _resolve(_Reader(scene), things)):
        raise NoMatch("There is nothing to work on.")
    return found


def find_any(scene: Scene, things: Things) -> Prims:
    """Every prim that fits, which may be none."""
    return _resolve(_Reader(scene, lenient=True), things)


def find_one(scene: Scene, thing: Things) -> Usd.Prim:
    """Where a group's name is a plural, that is the group."""
    if isinstance(thing, str) and (tokens := _tokens(thing)):
        tokens = (
            tokens[:-1]
            if tokens[1:] and tokens[-1] in ("group", "xform", "scope", "prim")
            else tokens
        )
        paths = scene.index.by_word.get(words.singular(tokens[-1]), ())
        named = [path for path in paths if words.split(path.rpartition("/")[2]) == tokens]
        if len(named) == 1 and geometry.is_group(scene, group := scene.prims(named)[0]):
            return group
    found = _resolve(_Reader(scene), thing, one=True)
    if len(found) != 1:
        raise ScriptError(f"One prim is needed here, and there are {len(found)}.")
    return found[0]


def choose(scene: Scene, candidates: Sequence[str], answer: str) -> list[str] | None:
    """The candidates that an answer to "which one?" picks. None: it is no such answer.

    An answer that is itself ambiguous raises the next question.
    """
    pool = scene.prims(candidates) if candidates else None
    answer = re.sub(
        r"^\W*(?:(?:oh|sorry|just|only|i meant?)\b\W*)+", "", answer, flags=re.IGNORECASE
    )
    tokens = _tokens(answer)
    if pool and "and" in tokens and not set(tokens) & set(EXCEPTIONS):
        picks = [
            choose(scene, candidates, part)
            for part in re.split(r"\band\b", " ".join(tokens))
            if part.strip()
        ]
        return list(dict.fromkeys(p for pick in picks for p in pick or ())) if all(picks) else None
    try:
        if pool is None or answer.startswith("/"):
            return _paths(find(scene, answer.rstrip(".!")))
        if tokens and (
            ending := [p for p in pool if set(tokens) <= set(words.split(str(p.GetPath())))]
        ):
            exact = [
                prim for prim in ending if words.split(prim.GetName())[-len(tokens) :] == tokens
            ]
            if len(picked := _paths(exact or ending)) > 1:
                raise Ambiguity(f"Which of these: {words.listed(picked, 'or')}?", answer, picked)
            return picked
        described = [word for word in tokens if word not in ("one", "ones")]
        if described != tokens and described and not all(map(qualities.is_quality, described)):
            return choose(scene, candidates, " ".join(described))
        return _paths(_Reader(scene).settled(tokens, pool))
    except Ambiguity:
        raise
    except StageError:
        return None
