"""Reads the simplest phrase: a pronoun, or quantifiers and qualities and then a name."""

from dataclasses import dataclass, field
from typing import TypeAlias

from pxr import Usd, UsdGeom

from omni.chat_usd.stage import geometry, words
from omni.chat_usd.stage.errors import Ambiguity, NoMatch
from omni.chat_usd.stage.index import name_words
from omni.chat_usd.stage.quantities import NUMBER_WORDS
from omni.chat_usd.stage.resolver import names, qualities
from omni.chat_usd.stage.resolver.qualities import Prims
from omni.chat_usd.stage.scene import Scene, children, is_geometry, outermost, paths_of, subtree

Pool: TypeAlias = Prims | None
EVERY = frozenset("all every each both any".split())
_POINTERS = frozenset("this that these those".split())
PRONOUNS = frozenset("it them they itself themselves".split()) | _POINTERS
_EVERYTHING = frozenset("everything anything stuff what".split())
ANYTHING = _EVERYTHING | frozenset("object thing item piece something".split())
_NEW = frozenset("new copy duplicate clone".split())


@dataclass
class Match:
    """A `doubtful` match needs the user's yes."""

    prims: Prims
    plural: bool = False
    doubtful: bool = False


@dataclass
class _Parts:
    """A phrase being taken apart: `rest` is what may still be a name."""

    rest: list[str]
    plural: bool
    traits: list[str] = field(default_factory=list)
    count: int = 0
    pointed: bool = False
    says_one: bool = False

    def peel(self) -> bool:
        """Take off one word that is no part of a name. False where there is none."""
        word, *others = self.rest
        number = int(word) if word.isdigit() else NUMBER_WORDS.get(word)
        if word in EVERY | _EVERYTHING:
            self.plural, self.count = True, 2 if word == "both" else self.count
        elif word in _POINTERS:
            self.pointed = True
        elif number and others:
            self.count = number
        elif qualities.is_quality(word) or word in ("else", "original", *_NEW):
            self.traits.append("other" if word == "else" else word)
        elif others and (qualities.is_quality(others[-1]) or others[-1] in ("else", *_NEW)):
            others = [others[-1], word, *others[:-1]]
        elif words.singular(word) not in (*ANYTHING, "one", "whole", "entire"):
            # "Box number two" is `Box_2`.
            labels = [str(NUMBER_WORDS.get(w, w)) for w in others if w not in ("number", "no")]
            self.rest = [word, *labels]
            return labels != others
        self.rest, self.says_one = others, word in ("one", "ones")
        return True


def is_label(word: str) -> bool:
    return word.isdigit() or len(word) == 1


def _unnumbered(prim: Usd.Prim) -> list[str]:
    return [word for word in words.split(prim.GetName()) if not word.isdigit()]


def _pronoun(scene: Scene, tokens: list[str]) -> Prims:
    selection = scene.prims(scene.context.selection)
    if "selection" in tokens:
        return selection
    pointed = selection if tokens[-1] in _POINTERS and not scene.focus else []
    if not (prims := pointed or qualities.in_focus(scene)):
        phrase = " ".join(tokens)
        raise Ambiguity(f'What do you mean by "{phrase}"? Name it, or select it.', phrase)
    return prims


def _unnamed(scene: Scene, parts: _Parts) -> Prims:
    """What the qualities choose from, where the phrase has no name."""
    traits = set(parts.traits)
    if "selected" in traits:
        return scene.prims(scene.context.selection)
    if parts.pointed:
        return _pronoun(scene, ["this"])
    if traits & _NEW:
        return scene.prims(scene.made or scene.context.recent)
    if "other" in traits and parts.says_one and (focus := qualities.in_focus(scene)):
        return [
            p for p in children(focus[0].GetParent()) if p.GetTypeName() == focus[0].GetTypeName()
        ]
    if traits & {"hidden", "invisible"}:
        imageable = (
            p for p in subtree(scene.stage.GetPseudoRoot()) if p.GetAttribute("visibility")
        )
        hidden = dict.fromkeys(prim for prim in imageable if not scene.is_visible(prim))
        return [prim for prim in hidden if prim.GetParent() not in hidden]
    found = geometry.objects(scene)
    solid = (
        [p for p in found if any(map(is_geometry, subtree(p)))]
        if traits & qualities.RANKINGS.keys()
        else []
    )
    return solid or found


def _by_history(scene: Scene, prims: Prims, parts: _Parts) -> Prims:
    new = set(scene.prims(scene.made or scene.context.recent))
    if "original" in parts.traits:
        return [prim for prim in prims if prim not in new]
    if _NEW.intersection(parts.traits):
        return [prim for prim in prims if prim in new]
    for hint in (
        (scene.prims(scene.context.selection), qualities.in_focus(scene)) if parts.pointed else ()
    ):
        if meant := [prim for prim in prims if prim in hint]:
            return meant
    return prims


def _no_match(scene: Scene, noun: list[str], pool: Pool) -> NoMatch:
    close = paths_of(names.nearest(scene, noun)) if pool is None else []
    hint = f" The nearest names are {words.listed(close)}." if close else ""
    return NoMatch(
        f'I found no "{" ".join(noun)}" {"on the stage" if pool is None else "there"}.{hint}'
    )


def _named(scene: Scene, parts: _Parts, pool: Pool) -> names.Found:
    if not parts.rest:
        return names.Found()
    found = names.match(scene, parts.rest, parts.plural, pool)
    *name, last = parts.rest
    if found.sure or not name or words.singular(last) not in ANYTHING:
        return found
    # "The kitchen things" are those in a group called `Kitchen`.
    groups = [g for g in names.match(scene, name, False, None).exact if geometry.is_group(scene, g)]
    members = [prim for group in groups for prim in geometry.objects(scene, group)]
    return names.Found(sure=[prim for prim in members if pool is None or prim in pool])


def _is_many(prim: Usd.Prim) -> bool:
    return prim.IsA(UsdGeom.PointInstancer) and words.split(prim.GetName()) != name_words(prim)


def read(scene: Scene, tokens: list[str], pool: Pool, unranked: bool = False) -> Match:
    """With `unranked`, "tallest", "second" and counts wait for a later pass over fewer prims."""
    is_pronoun = tokens[-1] in PRONOUNS | {"selection"} and set(tokens[:-1]) <= EVERY | {"current"}
    if is_pronoun and not names.match(scene, tokens, False, pool).exact:
        return Match(_pronoun(scene, tokens), plural=True)
    parts = _Parts(tokens, any(words.singular(w) != w for w in tokens if w not in _POINTERS))
    while True:
        found = _named(scene, parts, pool)
        if found.sure or not parts.rest or not parts.peel():
            break
    prims = found.sure or found.doubtful
    if not parts.rest:
        prims = _unnamed(scene, parts) if pool is None else pool
    elif not prims:
        raise _no_match(scene, parts.rest, pool)
    elif found.exact and not (parts.plural or parts.traits or parts.pointed or unranked):
        # "The table" is `Table` before `SideTable`, but may as well be `Table_2`.
        twins = [prim for prim in prims if _unnumbered(prim) == _unnumbered(found.exact[0])]
        prims = found.exact if is_label(parts.rest[-1]) else twins
    unsure = [] if found.sure or not parts.rest else prims
    if parts.plural and found.sure:
        known = outermost([*prims, *found.possible])
        unsure = [prim for prim in known if prim not in prims and prims[0] in known]
        prims = [*prims, *unsure]
    deferred = (*qualities.RANKINGS, *qualities.ORDINALS, "middle") if unranked else ()
    traits = [word for word in parts.traits if qualities.is_quality(word) and word not in deferred]
    prims = qualities.narrow(
        scene, _by_history(scene, prims, parts), traits, parts.plural, parts.count
    )
    miscounted = parts.count not in (0, len(prims)) and not unranked
    # One point of an instancer cannot be edited, so "the pawn" would be all of `Pawns`.
    too_many = not parts.plural and any(map(_is_many, prims))
    return Match(prims, parts.plural, miscounted or too_many or not set(unsure).isdisjoint(prims))
