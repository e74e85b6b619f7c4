"""Look-ups that say what a thing is like: its look, its variants and its attributes."""

import math
from collections import Counter
from collections.abc import Callable

from pxr import Gf, Usd, UsdGeom, UsdPhysics, UsdShade

from omni.chat_usd.ops import attributes
from omni.chat_usd.ops.answers import Subjects, about_each, focus_on, in_words
from omni.chat_usd.ops.arguments import Words
from omni.chat_usd.ops.declaration import Answer, look_up
from omni.chat_usd.ops.measuring import measured, position_text
from omni.chat_usd.select.fields import Hit
from omni.chat_usd.usd import (
    bodies,
    geometry,
    keys,
    looks,
    schemas,
    transforms,
    units,
    value_texts,
    words,
)
from omni.chat_usd.usd.quantities import number_text
from omni.chat_usd.usd.scene import Scene, paths_of, subtree
from omni.chat_usd.usd.schemas import Field, Form
from omni.chat_usd.usd.variants import variant_sets

_MOST_SUMMED = 20_000
_NOT_DATA = ("xformOp", "primvars:", "omni:")  # Some exporters mark these as custom.


def _users(scene: Scene, material: Usd.Prim) -> list[Usd.Prim]:
    things = list(geometry.each_object(scene))
    worn = looks.materials_of_each(things)
    return [prim for prim, own in zip(things, worn, strict=True) if material in own]


def look_text(scene: Scene, prim: Usd.Prim) -> str:
    if not prim.IsLoaded():
        return "shows no surface until its payload is loaded"
    if prim.IsA(UsdShade.Material):
        users = words.listed(paths_of(_users(scene, prim)), limit=12)
        own = value_texts.look_text(looks.look_of(scene, prim))
        return f"is {own}, and is used by {users or 'nothing'}"
    found = dict.fromkeys(looks.look_of(scene, part) for part in looks.painted_parts(prim, 500))
    if not found:
        return "has no surface"
    return f"is {words.listed(map(value_texts.look_text, found), limit=5)}"


def _variants_text(_scene: Scene, prim: Usd.Prim) -> str:
    owners: dict[tuple[str, str], list[str]] = {}
    for group in variant_sets(prim):
        options = words.listed(group.GetVariantNames(), "or", 20)
        state = f"({options}; now {group.GetVariantSelection() or 'none'})"
        owners.setdefault((group.GetName(), state), []).append(group.GetPrim().GetName())
    if not owners:
        return "has no variants"
    uses = Counter(name for name, _ in owners)  # Sets of one name are told apart by their prims.
    sets = [
        f"{name} on {words.listed(prims, limit=3)} {state}" if uses[name] > 1 else f"{name} {state}"
        for (name, state), prims in owners.items()
    ]
    return f"has the variant {'set' if len(sets) == 1 else 'sets'} {words.listed(sets)}"


def _look_and_variants(scene: Scene, prim: Usd.Prim) -> str:
    options = f"; it {_variants_text(scene, prim)}" if prim.HasVariantSets() else ""
    return look_text(scene, prim) + options


@look_up(examples={"what colour is the gate?": 'look("the gate")'})
def look(scene: Scene, things: Subjects) -> Answer:
    """Give its colour and material."""
    return in_words(scene, things, _look_and_variants)


@look_up(examples={"which tyres can the tractor have?": 'variants("the tractor")'})
def variants(scene: Scene, things: Subjects) -> Answer:
    """List its variant sets and their options."""
    return in_words(scene, things, _variants_text)


def _rotation(scene: Scene, prim: Usd.Prim) -> str:
    if not (movers := transforms.movers([prim])):
        return "has no rotation"
    angles = value_texts.value_text(transforms.angles(scene, movers[0]))
    return f"is turned {angles} degrees about X, Y and Z"


def _files(scene: Scene, prim: Usd.Prim) -> str:
    local = set(scene.stage.GetLayerStack())
    layers = [spec.layer for spec in prim.GetPrimStack()]
    sources = [layer for layer in layers if layer not in local] or layers
    files = words.listed(dict.fromkeys(layer.GetDisplayName() for layer in sources))
    arcs = {"a reference": prim.HasAuthoredReferences(), "a payload": prim.HasAuthoredPayloads()}
    how = words.listed(arc for arc, is_used in arcs.items() if is_used)
    return f"comes from {files}, by {how}" if how else f"comes from {files}"


def _keys(_scene: Scene, prim: Usd.Prim) -> str:
    keyed = (a for part in subtree(prim) for a in part.GetAuthoredAttributes())
    if not (times := sorted({time for attribute in keyed for time in keys.times(attribute)})):
        return "has no keyframes"
    return f"has keys at the frames {words.listed(map(number_text, times), limit=20)}"


# What `get_attribute` reads although it is no attribute.
_FACTS: dict[str, Callable[[Scene, Usd.Prim], str]] = {
    "rotation": _rotation,
    "parent": lambda _, prim: f"is a child of {prim.GetPath().GetParentPath()}",
    "material": look_text,
    "file": _files,
    "keyframe": _keys,
}


def _as_authored(attribute: Usd.Attribute) -> Usd.Attribute:
    """Lights from before USD 21 have their values under names without `inputs:`."""
    legacy = attribute.GetPrim().GetAttribute(attribute.GetName().removeprefix("inputs:"))
    return legacy if legacy and not attribute.HasAuthoredValue() else attribute


def _value_text(scene: Scene, attribute: Usd.Attribute) -> str:
    value, dimension = attribute.Get(scene.time), units.dimension_of(attribute)
    if dimension and isinstance(value, float):
        return units.text(scene.stage, value, dimension)
    return value_texts.attribute_text(scene, attribute.GetName(), value)


def metadata_value(owner: Usd.Object | Usd.Stage, field: Field) -> tuple[object, str]:
    """The value, and the same in words."""
    if field.key:
        value = owner.GetMetadataByDictKey(field.name, field.key)
    else:
        value = owner.GetMetadata(field.name)
    if isinstance(value, dict):
        value.pop("userDocBrief", None)  # The schema's own.
        told = (
            f"{entry.key} = {metadata_value(owner, entry)[1]}"
            for entry in schemas.entries(field.name, value, f"{field.key}:".lstrip(":"))
        )
        return value, words.listed(told, limit=20) or "nothing"
    return value, value_texts.value_text(value)


def _read(scene: Scene, hit: Hit, key: str | None) -> tuple[object, str]:
    """The value, and what follows "has" in a sentence about it."""
    prim, field = hit
    if field.form is Form.SCHEMA:
        is_on = field.name in schemas.applied(prim)
        return is_on, field.name if is_on else f"no {field.name}"
    entry = prim if field.form is Form.METADATA else prim.GetProperty(field.name)
    if not entry:
        reason = f"{field.schema} is not applied" if field.schema else "the shader's default holds"
        return None, f"no {field.name}: {reason}"
    if key or field.form is Form.METADATA:
        field = attributes.keyed(field, key) if key else field
        value, text = metadata_value(entry, field)
        return value, f"no {field.title}" if value in (None, "", {}) else f"{field.title} {text}"
    if field.form is Form.RELATIONSHIP:
        targets = entry.GetTargets()
        return targets, f"{field.name} pointing at {words.listed(targets) or 'nothing'}"
    if entry.GetConnections() and UsdShade.Input.IsInput(entry):
        for source in UsdShade.Input(entry).GetValueProducingAttributes()[:1]:
            if not UsdShade.Input.IsInput(source):
                return None, f"{entry.GetBaseName()} connected to {source.GetPath()}"
            entry = source
    entry = _as_authored(entry)
    return entry.Get(scene.time), f"{field.name.rpartition(':')[2]} {_value_text(scene, entry)}"


def names_a_variant_set(prim: Usd.Prim, name: str) -> bool:
    given = set(words.stems(name))
    return any(given.issuperset(words.stems(group.GetName())) for group in variant_sets(prim))


def _total_text(scene: Scene, prims: Subjects, first: Hit) -> str:
    """For a number of the user's own. USD's have units and signs that a sum may not suit."""
    own = prims[0].GetAttribute(name := first.field.name)
    if not (first.prim == prims[0] and own and own.IsCustom() and 1 < len(prims) <= _MOST_SUMMED):
        return ""
    values = [prim.GetAttribute(name).Get(scene.time) for prim in prims if prim.HasAttribute(name)]
    if len(values) < len(prims) or not all(type(value) in (int, float) for value in values):
        return ""
    total = math.fsum(values)
    figures = (total, total / len(values), min(values), max(values))
    return " The sum is {}, and the mean {}; they run from {} to {}.".format(
        *map(number_text, figures)
    )


@look_up(
    examples={
        "how strong is the porch light's intensity": 'get_attribute("the porch light", "intensity")'
    }
)
def get_attribute(
    scene: Scene, things: Subjects, attribute: Words, key: Words | None = None
) -> Answer:
    """Read any attribute, relationship or metadata, or its rotation, parent, file or keyframes."""
    if fact := _FACTS.get(" ".join(words.stems(attribute))):
        return in_words(scene, things, fact)
    if names_a_variant_set(things[0], attribute):
        return variants(scene, things)

    def tell(prim: Usd.Prim) -> str:
        texts = (_read(scene, hit, key)[1] for hit in attributes.find(prim, attribute))
        return f"has {words.listed(dict.fromkeys(texts))}"

    focus_on(scene, things)
    first, *others = attributes.find(things[0], attribute)
    total = "" if key or others else _total_text(scene, things, first)
    return Answer(_read(scene, first, key)[0], about_each(things, tell) + total)


def _lens_text(scene: Scene, prim: Usd.Prim) -> str:
    camera = UsdGeom.Camera(prim).GetCamera(scene.time)
    if camera.projection != Gf.Camera.Perspective:
        return "is orthographic"
    lens, aperture = map(number_text, (camera.focalLength, camera.horizontalAperture))
    angle = number_text(round(camera.horizontalFieldOfView, 1))
    return f"has focal length {lens} and horizontal aperture {aperture}, so it sees {angle}° across"


def _description(scene: Scene, prim: Usd.Prim) -> str:
    parts = list(subtree(prim))
    state = "visible" if scene.is_visible(prim) else "hidden"
    facts = [f"is a {state} {prim.GetTypeName() or 'prim'} at {position_text(scene, prim)}"]
    if geometry.has_shape(scene, prim):
        facts.append(measured(scene, prim, "size")[1])
    facts.append(_lens_text(scene, prim) if prim.IsA(UsdGeom.Camera) else look_text(scene, prim))
    own = [
        f"{a.GetName()} {_value_text(scene, a)}"
        for a in prim.GetAuthoredAttributes()
        if a.IsCustom() and a.HasValue() and not a.GetName().startswith(_NOT_DATA)
    ]
    traits = {
        f"holds {words.counted(len(parts) - 1, 'prim')}": parts[1:],
        "is an instance": prim.IsInstance(),
        "is not loaded": not prim.IsLoaded(),
        "is animated": transforms.has_motion(prim),
        "is a rigid body": prim.HasAPI(UsdPhysics.RigidBodyAPI),
        "has a collider": any(part.HasAPI(UsdPhysics.CollisionAPI) for part in parts),
        measured(scene, prim, "mass")[1]: bodies.mass(scene, prim),
        _variants_text(scene, prim): prim.HasVariantSets(),
        f"has {words.listed(own, limit=6)}": own,
    }
    return "; it ".join([*facts, *(text for text, holds in traits.items() if holds)])


@look_up(examples={"does the keg have physics?": 'describe("the keg")'})
def describe(scene: Scene, things: Subjects) -> Answer:
    """Give its type, size, place, look, visibility, physics and animation."""
    return in_words(scene, things, _description)
