"""Finds the variant that some words mean: by its name, loosely, or as another thing has it."""

import re
from contextlib import suppress
from itertools import islice

from pxr import Usd

from omni.chat_usd.language import binding
from omni.chat_usd.language.readers import matching, styling
from omni.chat_usd.language.resolver import Things, claim, thesaurus
from omni.chat_usd.language.resolver.mentions import in_focus
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.variants import (
    Picks,
    no_such_variant,
    required_sets,
    set_variant,
    unambiguous,
)
from omni.chat_usd.usd import colours, quantities, words
from omni.chat_usd.usd.errors import NoMatch, Question, Refusal, StageError
from omni.chat_usd.usd.scene import Scene, ancestors, contains, outermost
from omni.chat_usd.usd.variants import sets_on, variant_sets

_IDLE = {"the", "a", "an", "it", "variant", "option", "one", "version", "number"}
_WITHOUT = {"no", "not", "none", "off", "without", "false", "bare", "empty", "removed", "hidden"}
_WITH = {"with", "on", "yes", "true"}
_MOST_PEERS = 200
_ENDINGS = ("way", "ed", "d", "ing")
_OF_A_LOOK = frozenset("color colour material finish paint look shading".split())


def has_variant(prim: Usd.Prim, name: str) -> bool:
    """In a set of its own, and by just that name."""
    options = (option for group in sets_on([prim]) for option in group.GetVariantNames())
    return words.stems(name) in map(words.stems, options)


def _vocabulary(group: Usd.VariantSet) -> set[str]:
    return {w for name in (group.GetName(), *group.GetVariantNames()) for w in words.stems(name)}


def _said(group: Usd.VariantSet, text: str) -> list[str]:
    """In the set's own forms: "roof box" for `roofbox`, "halfway" for `half`."""
    known = _vocabulary(group)
    said: list[str] = []
    for word in words.stems(text):
        if word.isalpha() and said and said[-1] + word in known:
            word = said.pop() + word
        forms = (form for end in _ENDINGS for form in (word.removesuffix(end), word + end))
        others = [form for form in (*forms, *thesaurus.same(word)) if form in known and form[3:]]
        said.append(others[0] if word not in known and len(set(others)) == 1 else word)
    return said


def _telling(group: Usd.VariantSet, text: str) -> list[str]:
    """The words that tell one of its variants from another, spelt as it has them."""
    idle, wanted = {*_IDLE, *words.stems(group.GetName())}, _said(group, text)
    known = {word for name in group.GetVariantNames() for word in words.stems(name)}
    wanted = [w if w in known else str(quantities.NUMBER_WORDS.get(w, w)) for w in wanted]
    return [words.respelt(w, known) or w for w in wanted if w in known or w not in idle]


def _by_name(group: Usd.VariantSet, text: str) -> list[str]:
    names = {name: words.stems(name) for name in group.GetVariantNames()}
    for telling in (_telling(group, re.sub(r"(?<=\w) one$", "", text)), _telling(group, text)):
        found = [name for name, parts in names.items() if "".join(parts) == "".join(telling)]
        found = found or [name for name, parts in names.items() if sorted(parts) == sorted(telling)]
        if found := found or [
            n for n, parts in names.items() if telling and {*telling} <= {*parts}
        ]:
            return found
    return []


def _loosely(group: Usd.VariantSet, text: str, is_meant: bool) -> list[str]:
    """ "No handrails", "the hydraulic breaker", or "green" for lime."""
    said, names = set(_said(group, text)), group.GetVariantNames()
    lacking = [name for name in names if _WITHOUT.intersection(words.stems(name))]
    is_meant |= set(words.stems(group.GetName())) <= said
    if said & _WITHOUT:
        return lacking if is_meant else []
    if found := [name for name in names if set(words.stems(name)) <= {*_telling(group, text)}]:
        return found
    if is_meant and lacking and said <= {*_WITH, *_IDLE, *words.stems(group.GetName())}:
        return [name for name in names if name not in lacking]
    tints = {name: colours.guess(" ".join(words.split(name))) for name in names}
    return [name for name, tint in tints.items() if tint and {colours.family(tint)} == said - _IDLE]


def _named(prim: Usd.Prim, groups: list[Usd.VariantSet], text: str) -> Picks:
    pools = (groups, *(sets_on([holder]) for holder in ancestors(prim)))
    hits = ([(g, name) for g in pool for name in _by_name(g, text)] for pool in pools)
    return next(filter(None, hits), [])


def offers(prim: Usd.Prim, variant: str) -> bool:
    return bool(_named(prim, variant_sets(prim), variant))


def _as_another(scene: Scene, prim: Usd.Prim, groups: list[Usd.VariantSet], text: str) -> Picks:
    def selections(model: Usd.Prim) -> list[str | None]:
        theirs = {g.GetName(): g.GetVariantSelection() for g in reversed(variant_sets(model))}
        return [theirs.get(group.GetName()) for group in groups]

    try:
        model = matching.model_of(scene, text, [prim], selections)
    except NoMatch:
        return []
    chosen = zip(groups, selections(model), strict=True)
    is_own = contains(prim, model) or contains(model, prim)
    hits = [(g, name) for g, name in chosen if name and name in g.GetVariantNames() and not is_own]
    if not hits:
        del scene.named[text]  # The words stood for no thing after all.
    return hits


def owners(scene: Scene, things: Things, variant: str) -> Prims:
    """In "roof = touring", the words for the thing are only those of a variant set."""
    try:
        return outermost(claim(scene, things))
    except StageError:
        said = {*words.stems(str(things))} - _IDLE
        for pool in (in_focus(scene), [] if scene.index.is_crowded else scene.stage.Traverse()):
            groups = (g for g in sets_on(pool) if said <= _vocabulary(g))
            if len(found := [g.GetPrim() for g in groups if _by_name(g, variant)]) == 1:
                return found
        raise


def _picks(scene: Scene, prim: Usd.Prim, text: str, set_name: str) -> Picks:
    groups = required_sets(prim)
    hint = set(words.stems(set_name)) - {"variant"}
    meant = [g for g in groups if hint and hint <= set(words.stems(g.GetName()))]
    groups = meant or groups
    if hits := _named(prim, groups, text):
        return unambiguous(hits)
    if len(parts := re.split(r",? (?:and|with) |, ", text)) > 1:
        return [hit for part in parts for hit in _picks(scene, prim, part, "")]
    is_meant = bool(meant) or len(groups) == 1
    loose = [(group, name) for group in groups for name in _loosely(group, text, is_meant)]
    try:
        hits = _as_another(scene, prim, groups, text)
    except Question:
        opening = [word for word in words.stems(text) if word not in _IDLE][:1]
        if not loose and not any(words.stems(group.GetName()) == opening for group in groups):
            raise
    if hits := hits or unambiguous(loose):
        return hits
    raise no_such_variant(prim, text, groups)


def pick(scene: Scene, prims: Prims, variant: str, set_name: str = "") -> Prims:
    """Reads the words into variants, and sets each.

    Returns the prims or, if they went with the old variant, what they were parts of.
    """
    paths = [prim.GetPath() for prim in prims]
    picks = [
        (group.GetPrim().GetPath(), group.GetName(), name)
        for prim in prims
        for group, name in _picks(scene, prim, variant, set_name)
    ]
    scene.operations.add(set_variant.__name__)
    for path, group_name, name in picks:
        set_variant(scene, scene.prims([path]), name, group_name)
    return scene.prims(paths) or scene.prims(dict.fromkeys(path for path, *_ in picks))


def _state_attribute(scene: Scene, prim: Usd.Prim, text: str, hint: str) -> tuple[str, str] | None:
    """The one custom attribute that allows this value, or has it on a sibling; and its spelling."""
    peers = list(islice(prim.GetParent().GetChildren(), _MOST_PEERS))
    found = set()
    for own in filter(Usd.Attribute.IsCustom, prim.GetAuthoredAttributes()):
        name = own.GetName()
        values = own.GetMetadata("allowedTokens") or [
            peer.GetAttribute(name).Get(scene.time) for peer in peers if peer.HasAttribute(name)
        ]
        if set(words.stems(hint)) <= set(words.stems(name)):
            texts = (value for value in values if isinstance(value, str))
            found |= {(name, value) for value in texts if words.stems(value) == words.stems(text)}
    return found.pop() if len(found) == 1 else None


@binding.reads(set_variant)
def _set_variant(
    scene: Scene, things: Things, variant: object, variant_set: str | None = None
) -> Prims:
    """The model cannot see whether "standby" is a variant or a status, or "red" a coat of paint."""
    prims = owners(scene, things, text := str(variant))
    try:
        return pick(scene, prims, text, variant_set or "")
    except Refusal as refusal:
        states = {_state_attribute(scene, prim, text, variant_set or "") for prim in prims}
        if len(states) == 1 and (state := states.pop()):
            return binding.perform(scene, "set_attribute", prims, *state)
        is_a_look = variant_set is None or _OF_A_LOOK.intersection(words.stems(variant_set))
        if any(map(variant_sets, prims)) or not is_a_look:
            raise
        look = " ".join(word for word in text.split() if word not in ("the", "version", "one"))
        if colours.parse(look):
            return binding.perform(scene, "paint", prims, look)
        with suppress(StageError):
            if styling.is_a_material(scene, look):
                return binding.perform(scene, "paint", prims, material=look)
        raise refusal from None
