"""Matches a noun, with the words before it, against names, parents' names, types and kinds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from omni.chat_usd.stage import colours, words
from omni.chat_usd.stage.index import name_words, search_keys
from omni.chat_usd.stage.resolver import qualities
from omni.chat_usd.stage.scene import (
    Scene,
    ancestors,
    contains,
    is_light,
    is_shading,
    outermost,
    paths_of,
)

_SYNONYMS = [
    line.split()
    for line in """
    sofa couch settee; table desk; bench workbench worktable; cupboard cabinet; wardrobe closet
    shelf shelving bookshelf bookcase rack; rug carpet mat; cushion pillow; cup mug
    floor ground plane
    picture painting poster artwork; fridge refrigerator; tv television; monitor screen display
    bin trashcan wastebasket dustbin trash garbage; stove oven cooker; curtain drape; tap faucet
    box crate carton cube block; ball sphere orb globe; barrel drum keg; pillar column post
    lamp light; camera cam; car automobile vehicle; truck lorry; bike bicycle; wheel tyre tire
    wrench spanner; pallet skid; conveyor belt; drone quadcopter uav; robot bot; fence barrier
    person human man woman worker character figure; stair staircase step; plant houseplant
    counter countertop worktop; gripper claw; pylon cone; phone telephone; computer pc laptop
    """.replace(";", "\n").splitlines()
]
# Words in a name that do not say what the thing is.
_TRIMMINGS = frozenset(
    """sm sk geo geom mesh grp xform prim asset model inst instance lod copy main old new var
    left right front back rear top bottom upper lower middle centre center north south east west
    small medium large big short tall long wide mat mtl material full variant
    wood wooden metal steel plastic ceramic""".split()
) | frozenset(colours.NAMED)
_TYPE_WORDS = {
    "sun": "DistantLight",
    "sunlight": "DistantLight",
    "sky": "DomeLight",
    "pointlight": "SphereLight",
    "arealight": "RectLight",
    "group": "Xform",
}
_CLASSES: dict[str, Callable[[Usd.Prim], object]] = {
    "light": is_light,
    "lighting": is_light,
    "spotlight": lambda prim: is_light(prim) and prim.HasAttribute("inputs:shaping:cone:angle"),
    "camera": lambda prim: prim.IsA(UsdGeom.Camera),
    "material": lambda prim: prim.IsA(UsdShade.Material),
    "joint": lambda prim: prim.IsA(UsdPhysics.Joint),
    "shape": lambda prim: prim.IsA(UsdGeom.Gprim),
    "geometry": lambda prim: prim.IsA(UsdGeom.Gprim),
    "prim": lambda prim: True,
}
_TRAITS = {
    "instance": Usd.Prim.IsInstance,
    "payload": Usd.Prim.HasAuthoredPayloads,
    "reference": Usd.Prim.HasAuthoredReferences,
    "rigidbody": lambda prim: prim.HasAPI(UsdPhysics.RigidBodyAPI),
    "collider": lambda prim: prim.HasAPI(UsdPhysics.CollisionAPI),
    "model": lambda prim: Usd.ModelAPI(prim).GetKind() == "component",
    **{
        kind: lambda prim, kind=kind: Usd.ModelAPI(prim).GetKind() == kind
        for kind in ("component", "subcomponent", "assembly")
    },
}


@dataclass
class Found:
    """`exact` names have just these words, `sure` ones are such a thing, `doubtful` may be.

    `possible` are the doubtful ones that may belong with the sure, as `Chair_Executive` may.
    """

    exact: list[Usd.Prim] = field(default_factory=list)
    sure: list[Usd.Prim] = field(default_factory=list)
    doubtful: list[Usd.Prim] = field(default_factory=list)
    possible: list[Usd.Prim] = field(default_factory=list)


def _head(name: Sequence[str]) -> str:
    """The word that says what it is: a `TableLamp_02` is a lamp."""
    telling = [word for word in name if word.isalpha() and len(word) > 1]
    return next((w for w in reversed(telling) if w not in _TRIMMINGS), (telling or ["", *name])[-1])


def _sorted(scene: Scene, paths: set[str]) -> list[Usd.Prim]:
    return scene.prims(sorted(paths, key=words.natural_order))


def _piece_heads(prim: Usd.Prim) -> dict[str, bool]:
    """The head of each piece between underscores, and whether that piece is a whole compound."""
    pieces = map(words.stems, prim.GetName().split("_"))
    return {_head(piece): sum(map(str.isalpha, piece)) > 1 for piece in pieces}


def _by_name(scene: Scene, query: Sequence[str], materials: bool) -> Found:
    table, found = scene.index.by_word, Found()
    head = _head(query)
    if not all(word in table for word in query):
        return found
    candidates = table[head]
    if query[-1] != head and (numbered := candidates & table[query[-1]]):
        candidates = numbered
    for prim in _sorted(scene, candidates):
        if is_shading(prim) != materials or prim.IsA(UsdShade.Shader):
            continue
        borrowed = set(query) - search_keys(prim)
        if borrowed and not borrowed <= {w for a in ancestors(prim) for w in search_keys(a)}:
            continue
        name, label = name_words(prim), words.stems(prim.GetMetadata("displayName") or "")
        pieces = _piece_heads(prim)
        heads = {_head(name), _head(label), *(a + b for a, b in pairwise(name) if b == _head(name))}
        if "".join(query) in ("".join(name), "".join(label)):
            found.exact.append(prim)
            found.sure.append(prim)
        elif (
            materials
            or len(head) < 2
            or head.isdigit()
            or pieces.get(head)
            or heads.intersection(query)
        ):
            found.sure.append(prim)
        else:
            found.doubtful.append(prim)
            found.possible += [prim] * (head in pieces)
    # "Wheel 2" is the one numbered 2, before any wheel of a `Car_2`.
    found.sure = [prim for prim in found.sure if set(query) <= search_keys(prim)] or found.sure
    return found


def by_class(scene: Scene, query: Sequence[str]) -> list[Usd.Prim]:
    """By type, by kind or by what is applied: "dome lights", "meshes", "rigid bodies"."""
    noun, types = "".join(query), scene.index.by_type
    paths: set[str] = set()
    for name, members in types.items():
        spelt = "".join(filter(str.isalpha, words.stems(name)))
        if name and (noun == spelt or _TYPE_WORDS.get(noun) == name):
            paths |= members
        elif noun in _TRAITS or noun == "spotlight":
            test = _TRAITS.get(noun) or _CLASSES[noun]
            paths |= {path for path in members if test(scene.stage.GetPrimAtPath(path))}
        elif noun in _CLASSES and _CLASSES[noun](scene.stage.GetPrimAtPath(next(iter(members)))):
            paths |= members
    return _sorted(scene, paths)


def _readings(scene: Scene, query: list[str]) -> Iterator[list[str]]:
    """Other ways to write the same noun, likeliest first."""
    yield query
    for index, pair in enumerate(pairwise(query)):
        yield [*query[:index], "".join(pair), *query[index + 2 :]]
    types = {word for name in scene.index.by_type for word in words.stems(name)}
    known = {*filter(str.isalpha, scene.index.by_word), *types, *qualities.known_words()}
    if (mended := [words.respelt(word, known) or word for word in query]) != query:
        yield mended


def synonyms(word: str) -> list[str]:
    return [other for group in _SYNONYMS if word in group for other in group if other != word]


def _whole_things(prims: list[Usd.Prim], plural: bool) -> list[Usd.Prim]:
    """ "The crates" are the crates: not a group called `Crates`, nor the parts of each."""
    holders = {ancestor for prim in prims for ancestor in ancestors(prim)}
    members = [
        prim
        for prim in prims
        if prim not in holders
        or name_words(prim) == words.split(prim.GetName())
        or prim.IsA(UsdGeom.PointInstancer)
    ]
    found = outermost(members)
    if plural and len(found) == 1 and len(inner := outermost(set(members) - {*found})) > 1:
        return [prim for prim in members if prim in inner]
    return found


def _is_prototype(prim: Usd.Prim) -> bool:
    return any(holder.IsA(UsdGeom.PointInstancer) for holder in ancestors(prim))


def _match(scene: Scene, query: list[str], plural: bool) -> Found:
    if len(query) > 1 and query[-1] == "material":
        return _by_name(scene, query[:-1], materials=True)
    found, typed = _by_name(scene, query, materials=False), by_class(scene, query)
    if not (found.sure or typed) and query[1:] and (kind := set(by_class(scene, query[-1:]))):
        # A name and then what it is: "the elbow joint".
        found = _by_name(scene, query[:-1], materials=False)
        return Found(sure=[prim for prim in found.sure + found.doubtful if prim in kind])
    if typed and query[0] in ("material", "mesh", "prim", "xform") and (plural or not found.exact):
        return Found(sure=typed)
    # A joint is often named after the part that it moves.
    found.sure = [prim for prim in found.sure if not prim.IsA(UsdPhysics.Joint)] or found.sure
    found.sure = [prim for prim in found.sure if not _is_prototype(prim)] or found.sure
    if typed and (plural or not found.sure or "".join(query) in _CLASSES):
        named = set(_whole_things(found.sure + typed, plural)).intersection(found.sure)
        found.sure = _sorted(scene, set(paths_of([*named, *typed])))
    else:
        found.sure = _whole_things(found.sure, plural)
    found.exact = [prim for prim in found.exact if prim in found.sure]
    return found


def match(
    scene: Scene, noun: Sequence[str], plural: bool, pool: Sequence[Usd.Prim] | None
) -> Found:
    """Only what is in the `pool` counts, where there is one."""
    query = [words.singular(word) for word in noun]
    allowed = None if pool is None else set(pool)

    def within(*readings: list[str]) -> Found:
        total = Found()
        for found in (_match(scene, reading, plural) for reading in readings):
            for tier in ("exact", "sure", "doubtful", "possible"):
                known = getattr(total, tier)
                known += [p for p in getattr(found, tier) if allowed is None or p in allowed]
        total.sure = list(dict.fromkeys(total.sure))
        return total

    doubtful: list[Usd.Prim] = []
    for reading in _readings(scene, query):
        if (found := within(reading)).sure:
            return found
        doubtful += found.doubtful
    head = _head(query)
    others = [[other if word == head else word for word in query] for other in synonyms(head)]
    named = [r for r in others if _by_name(scene, r, materials=False).sure]
    # A ball may be any sphere, but a crate is not just any cube.
    any_of_a_type = others if head in ("ball", "box", "lamp", "cam") else []
    if (found := within(*named or any_of_a_type)).sure:
        return Found(sure=outermost(found.sure))
    if (found := within([*query, "material"])).exact:
        return Found(found.exact, found.exact)
    longer = [
        word for word in scene.index.by_word if len(head) > 2 and word != head and head in word
    ]
    doubtful += within(*([w if word == head else word for word in query] for w in longer)).sure
    return Found(doubtful=outermost(doubtful))


def nearest(scene: Scene, noun: Sequence[str]) -> list[Usd.Prim]:
    """What the user may have meant by a noun that matches nothing."""
    table = scene.index.by_word
    known = [word for word in table if word.isalpha()]
    close = [w for word in reversed(noun) for w in words.nearest(words.singular(word), known)]
    prims = [prim for word in close for prim in _sorted(scene, table[word])[:3]]
    return [p for p in dict.fromkeys(prims) if not any(q != p and contains(q, p) for q in prims)][
        :4
    ]


def is_a_name(scene: Scene, word: str) -> bool:
    """Whether the word says what some object on the stage is, as "lamp" does for `DeskLamp_2`."""
    stem = words.singular(word)
    if (
        len(stem) < 3
        or not stem.isalpha()
        or stem in _TRIMMINGS
        or stem in ("world", "look", "scene")
    ):
        return False
    prims = scene.prims(islice(scene.index.by_word.get(stem, ()), 20))
    return any(_head(name_words(prim)) == stem and not is_shading(prim) for prim in prims)
