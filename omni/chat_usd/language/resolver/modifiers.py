"""Reads the words before a noun that no name has: "the wooden chair", "the window seat"."""

from collections.abc import Callable, Iterator
from functools import partial

from pxr import Gf, Usd, UsdPhysics

from omni.chat_usd.language.resolver import (
    custom_data,
    head_nouns,
    lexicon,
    names,
    qualities,
    relations,
    spellings,
)
from omni.chat_usd.language.resolver.qualities import FEATURES, STATES, Prims, among, any_look
from omni.chat_usd.usd import geometry, looks, words
from omni.chat_usd.usd.scene import Scene, children, is_light, is_shading, paths_of, subtree

_MOST_ASKED = 2000  # Prims, for their variants.


def _neighbours(scene: Scene, prim: Usd.Prim) -> Iterator[Usd.Prim]:
    box = geometry.bounds(scene, prim)
    near = geometry.vicinity(scene, geometry.grown(box, Gf.Vec3d(geometry.contact(scene, box))))
    found = geometry.each_object(scene, around=[prim], near=near)
    return (other for other in found if other != prim and geometry.has_shape(scene, other))


def _is_empty(scene: Scene, prim: Usd.Prim) -> bool:
    if not geometry.has_shape(scene, prim):
        return prim.IsLoaded() and not children(prim) and prim.GetTypeName() in ("Xform", "Scope")
    holds = (relations.PLACES["on"], relations.PLACES["in"])
    return not any(test(scene, other, prim) for other in _neighbours(scene, prim) for test in holds)


def _is_floating(scene: Scene, prim: Usd.Prim) -> bool:
    box, touches = geometry.bounds(scene, prim), relations.PLACES["touching"]
    is_high = box.min[scene.up_index] > geometry.contact(scene, box)
    is_solid = is_high and geometry.has_shape(scene, prim)
    return is_solid and not any(touches(scene, prim, other) for other in _neighbours(scene, prim))


def _is_stacked(scene: Scene, prim: Usd.Prim) -> bool:
    sort = head_nouns.own_head(prim.GetName())
    return any(
        geometry.rests_on(scene, prim, other) or geometry.rests_on(scene, other, prim)
        for other in _neighbours(scene, prim)
        if head_nouns.own_head(other.GetName()) == sort
    )


def _is_upright(scene: Scene, prim: Usd.Prim) -> bool:
    axis = prim.GetAttribute("axis")
    own = Gf.Vec3d.Axis("XYZ".index(axis.Get())) if axis else scene.up
    lean = Gf.Dot(scene.world(prim).TransformDir(own).GetNormalized(), scene.up)
    return bool((abs(lean) if axis else lean) > 0.999)


def _is_square(scene: Scene, prim: Usd.Prim) -> bool:
    """Whether its axes lie along the world's."""
    rows = (scene.world(prim).GetRow3(axis).GetNormalized() for axis in range(3))
    return all(max(map(abs, row)) > 0.9999 for row in rows)


def _is_lit(scene: Scene, prim: Usd.Prim) -> bool:
    return scene.is_visible(prim) and qualities.brightness(scene, prim) > 0


def _is_dynamic(_: Scene, prim: Usd.Prim) -> bool:
    bodies = filter(None, map(UsdPhysics.RigidBodyAPI, subtree(prim)))
    return any(not body.GetKinematicEnabledAttr().Get() for body in bodies)


def _has_a_number(remainder: int, _: Scene, prim: Usd.Prim) -> bool:
    numbers = [int(word) for word in words.split(prim.GetName()) if word.isdecimal()]
    return bool(numbers) and numbers[-1] % 2 == remainder


# Each test, with the words for passing it, and for failing it.
_SIGNS: list[tuple[Callable[[Scene, Usd.Prim], object], str, str]] = [
    (_is_empty, "empty vacant free unoccupied", "full occupied"),
    (partial(_has_a_number, 1), "oddnumbered", ""),
    (partial(_has_a_number, 0), "evennumbered even", ""),
    (_is_floating, "floating hovering", ""),
    (_is_stacked, "stacked piled", ""),
    (_is_upright, "upright", "fallen tipped toppled tilted leaning"),
    (_is_square, "", "crooked wonky skewed askew"),
    (_is_lit, "lit on", "unlit off"),
    (_is_dynamic, "dynamic simulated", "static"),
    (STATES["animated"], "moving keyframed", "stationary"),
    (STATES["transparent"], "translucent seethrough semitransparent", "opaque"),
    (STATES["unloaded"], "", "loaded"),
    (lambda _, prim: FEATURES["reference"](prim), "referenced", ""),
    (lambda _, prim: looks.materials_of(prim), "", "unassigned"),
    (any_look(lambda look: look.glow != looks.BLACK), "glowing emissive", ""),
    (any_look(lambda look: (look.roughness or 0) < 0.35), "shiny glossy polished reflective", ""),
    (any_look(lambda look: (look.roughness or 0) > 0.65), "matte matt rough dull", ""),
    (lambda _, prim: prim.GetTypeName() in ("Sphere", "Cylinder"), "round circular", ""),
    (lambda _, prim: prim.GetTypeName() == "Cube", "square rectangular", ""),
]
SIGNS = {
    word: (test, wanted)
    for test, passing, failing in _SIGNS
    for wanted, said in ((True, passing), (False, failing))
    for word in said.split()
}


def by_name(scene: Scene, prims: Prims, said: list[str]) -> Prims:
    found, table = paths_of(prims), scene.index.by_word
    for word in said:
        forms = spellings.short_forms(scene, spellings.mended(scene, word))
        forms = forms or list(filter(table.__contains__, spellings.relatives(scene, word)))
        forms = forms or list(filter(table.__contains__, lexicon.same(word)))
        own = [path for path in found if any(path in table[form] for form in forms)]
        found = own or [path for form in forms for path in names.having_all(scene, found, [form])]
    return among(scene, prims, found)


def by_variant(prims: Prims, said: list[str]) -> Prims:
    def is_chosen(prim: Usd.Prim) -> bool:
        chosen = prim.GetVariantSets().GetAllVariantSelections().items()
        return any(set(said) <= {*words.stems(f"{group} {name}")} for group, name in chosen)

    return list(filter(is_chosen, prims)) if len(prims) <= _MOST_ASKED else []


def by_material(scene: Scene, prims: Prims, said: list[str]) -> Prims | None:
    """None where the stage has no such material. Oak is wood."""
    *first, last = said
    sorts = lexicon.SUBSTANCES.get(last.removesuffix("en"), [last])
    found = [p for s in sorts for p in names.match(scene, [*first, s, "material"], True, None).sure]
    materials = list(filter(is_shading, scene.prims(found)))
    return qualities.using(prims, materials) if materials else None


def _by_sign(scene: Scene, prims: Prims, said: list[str]) -> Prims | None:
    if (word := "".join(said)) not in SIGNS:
        return None
    test, wanted = SIGNS[word]
    if test is _is_lit:
        prims = [prim for prim in prims if any(map(is_light, subtree(prim)))]
    found = [prim for prim in prims if bool(test(scene, prim)) == wanted]
    # Whether a bottle is empty does not show, nor whether a pallet is "loaded".
    is_unseen = word in ("empty", "full", "free", "loaded") and len(found) in (0, len(prims))
    is_unseen |= word in ("round", "circular", "square", "rectangular") and not found
    return None if is_unseen and geometry.has_shape(scene, prims[0]) else found


def _at_the_ends(scene: Scene, prims: Prims, said: list[str]) -> Prims:
    """ "The outer pumps", of three or more in one line."""
    if said not in (["outer"], ["outermost"], ["end"]) or not 2 < len(prims) <= _MOST_ASKED:
        return []
    centres = {prim: geometry.centre(scene, prim) for prim in prims}
    spans = [max(axis) - min(axis) for axis in zip(*centres.values(), strict=True)]
    line = sorted(prims, key=lambda prim: centres[prim][spans.index(max(spans))])
    return [line[0], line[-1]] if 10 * sorted(spans)[1] < max(spans) else []


def _is_for_another(prim: Usd.Prim) -> bool:
    """`mic_kick` is no "snare mic", however near it stands."""
    pieces = prim.GetName().lower().split("_")
    return (
        sum(piece in lexicon.THINGS for piece in pieces) > 1 and pieces[0] in head_nouns.APPLIANCES
    )


def _by_landmark(scene: Scene, prims: Prims, said: list[str], is_part: bool) -> Prims:
    """A "fridge door" is no door that merely stands near the fridge."""
    landmarks = scene.prims(names.match(scene, said, False, None).sure)
    if not landmarks or is_shading(landmarks[0]):
        return []
    is_sorted = (
        len(prims) == 1 and head_nouns.telling(prims[0].GetName())[1:]
    )  # A `FuelTank` by water.
    for relation in ("of", "in", "above", "near")[: 1 if is_part or is_sorted else None]:
        if found := relations.related(scene, prims, relation, landmarks, plural=True):
            return found if relation == "of" else [p for p in found if not _is_for_another(p)]
    return []


def _told(scene: Scene, prims: Prims, said: list[str], noun: str) -> Prims | None:
    """None where the stage says nothing of these words."""
    return (
        by_name(scene, prims, said)
        or by_variant(prims, said)
        or custom_data.in_state(scene, prims, said)
        or _at_the_ends(scene, prims, said)
        or by_material(scene, prims, said)
        or _by_landmark(scene, prims, said, noun in lexicon.PARTS - {"seat", "stand", "post"})
        or _by_sign(scene, prims, said)
    )


def narrow(scene: Scene, prims: Prims, said: list[str], noun: str) -> tuple[Prims, list[str]]:
    """Those that the words describe, and the words that the stage cannot tell."""
    said = [words.singular(word) for word in said if word not in lexicon.ASIDES - {"main"}]
    said = said[:-1] if said[1:] and said[-1] in lexicon.AREAS else said
    if said[1:] and prims and (found := _told(scene, prims, said, noun)) is not None:
        return found, []
    untold = []
    for word in said:
        if not prims or (found := _told(scene, prims, [word], noun)) is None:
            untold.append(word)
        else:
            prims = found
    return prims, untold
