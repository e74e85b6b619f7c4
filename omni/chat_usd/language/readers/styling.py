"""Reads colours, finishes, materials and glows into the values that `paint` takes."""

from collections.abc import Sequence
from typing import TypeAlias

from pxr import Usd

from omni.chat_usd.language.amounts import Written
from omni.chat_usd.language.readers import matching
from omni.chat_usd.language.resolver import find_any, find_one, names
from omni.chat_usd.ops.look import Finish, Glow, Material, NoMaterial, Tint
from omni.chat_usd.usd import colours, geometry, looks, quantities, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import NoMatch, Question, Refusal
from omni.chat_usd.usd.finishes import FINISHES
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene

WrittenColour: TypeAlias = str | Sequence[float]
# A material or a thing on the stage that goes by one of these comes first.
_STUFFS: dict[str, tuple[colours.Rgb, float]] = {
    "leather": ((0.16, 0.06, 0.02), 0.55),
    "marble": ((0.85, 0.85, 0.82), 0.12),
    "granite": ((0.25, 0.24, 0.24), 0.35),
    "brick": ((0.42, 0.1, 0.05), 0.9),
    "asphalt": ((0.04, 0.04, 0.04), 0.9),
    "cardboard": ((0.48, 0.3, 0.14), 0.9),
    "oak": ((0.48, 0.29, 0.12), 0.6),
    "walnut": ((0.15, 0.07, 0.03), 0.5),
}
LEVELS = {
    word: level
    for level, names in {
        0.0: "none,no,off,false",
        0.05: "next to no,next to none,almost no,almost none,minimal",
        0.15: "low",
        0.5: "medium,semi",
        0.85: "high",
        1.0: "full,fully,max,maximum,completely,on,true",
    }.items()
    for word in names.split(",")
}
_TAGS = {"m", "mi", "mat", "mtl", "material"}
GLOWING = ("emissive", "emission", "glow", "glowing")
NOTHING = ("none", "off")
_IDLE = frozenset("a the material finish look like through stainless".split())


def share(amount: Written, quality: str) -> Amount:
    """For values from 0 to 1, where "40%" is the value itself and "more" adds to it.

    `quality` is what a high value makes a thing: "less rough" is clear, and "less dull" is not.
    """
    text = str(amount).lower()
    if quantities.compared_quality(text) not in ("", quality):
        raise Question(f'Does "{amount}" mean a higher value or a lower one?')
    amount = amount.replace(quality, "").strip() if isinstance(amount, str) else amount
    sign = 0 if text.startswith("-") else quantities.sign_of(amount)
    if (vague := quantities.vagueness(amount)) is not None:
        return Amount((sign or 1) * vague * 0.6, 1)
    quantity = quantities.stated(amount, *quantities.SHARES)
    # "Half transparent" is a level, but nobody calls a thing "half rough".
    is_level = quantity.value <= 1 and quality != "rough" and not quantities.is_change(amount)
    if quantity.unit is Unit.TIMES and not is_level:
        return quantities.change(amount, lambda each: quantities.read(each).value)
    if not sign:
        quantities.require_absolute(amount)
    value = quantity.value / (100 if quantity.unit is Unit.PERCENT else 1)
    if not 0 <= value <= 1:
        raise Refusal(f"{amount} is out of range: it must be from 0 to 1, or a percentage.")
    return Amount(sign * value, 1) if sign else Amount(value)


def _looks(scene: Scene, prim: Usd.Prim) -> set[looks.Look]:
    return {looks.look_of(scene, part) for part in looks.painted_parts(prim, 200)}


def _colour_of(scene: Scene, model: Usd.Prim) -> colours.Rgb:
    """The one that covers most of it."""
    areas: dict[colours.Rgb, float] = {}
    for part in looks.painted_parts(model, 200):
        if colour := looks.look_of(scene, part).color:
            x, y, z = geometry.bounds(scene, part).GetSize()
            areas[colour] = areas.get(colour, 0) + (x * y + y * z + z * x or 1)
    if not areas:
        raise Refusal(f"{model.GetPath()} has no plain colour to match.")
    if max(areas.values()) < 0.7 * sum(areas.values()):
        raise Refusal(f"{model.GetPath()} has several colours. Name one of its parts.")
    return max(areas, key=areas.__getitem__)


def borrowed(
    scene: Scene, colour: WrittenColour | None, prims: Sequence[Usd.Prim]
) -> WrittenColour | None:
    """The colour of a thing that is named in place of one."""
    is_a_thing = isinstance(colour, str) and colour.lower().startswith(("the ", "/"))
    if not is_a_thing and quantities.compared_quality(str(colour)) not in ("", "saturated"):
        raise Question(f'I cannot make a colour "{colour}". Should it be lighter or darker?')
    if not isinstance(colour, str) or colours.parse(colour) or colours.shift(colour):
        return colour
    if not is_a_thing and (colours.guess(colour) or finish_of(colour)):
        return colour
    try:
        return matching.value_of(scene, colour, prims, lambda model: _colour_of(scene, model))
    except NoMatch:
        return colour


def share_like(scene: Scene, amount: Written, prims: Sequence[Usd.Prim], key: str) -> Written:
    """A number for "low" or "fully", and for a thing that is to be matched."""

    def read(model: Usd.Prim) -> float:
        found = {getattr(look, key) for look in _looks(scene, model)}
        if len(found) != 1 or None in found:
            raise Refusal(f"{model.GetPath()} has no single {key} to match.")
        return float(found.pop())

    said = " ".join(word for word in words.split(str(amount)) if word != "very")
    if said in LEVELS:
        return LEVELS[said]
    if key in (finish := FINISHES.get(said, {})):
        return float(finish[key])
    model = matching.model_in(amount)
    return matching.value_of(scene, model[0], prims, read) if model and not model[1] else amount


def tint_of(colour: WrittenColour) -> Tint:
    """A colour, or a change to the present one: "a bit darker"."""
    if isinstance(colour, str) and (shift := colours.shift(colour)):
        return shift
    return colours.required(colour)


def glow_of(glow: WrittenColour) -> Glow:
    if glow in (*NOTHING, False):
        return looks.BLACK
    if isinstance(glow, str) and (finish := finish_of(glow)) and finish.glow:
        return finish.glow
    if not isinstance(glow, str) or colours.parse(glow) or not quantities.is_amount(glow):
        return colours.required(glow)
    return Amount(factor=quantities.change(glow, lambda amount: quantities.read(amount).value)(1))


def finish_of(text: str) -> Finish | None:
    """ "Brushed steel" and "red plastic" as values; None for words that are no finish."""
    parts = [
        words.respelt(word, FINISHES) or word for word in words.split(text) if word not in _IDLE
    ]
    rest = " ".join(word for word in parts if word not in (*FINISHES, *GLOWING))
    if not parts or (rest and not colours.parse(rest)):
        return None
    look = {k: v for word in FINISHES if word in parts for k, v in FINISHES[word].items()}
    if set(parts) & set(GLOWING):
        look["glow"] = colours.parse(rest or "white")
    elif rest:
        look["color"] = colours.parse(rest)
    return Finish(**look)


def is_a_material(scene: Scene, text: str) -> bool:
    """Whether it names a finish, a common material, or one on the stage."""
    name = [word for word in words.split(text) if word not in ("the", "material")]
    named = names.match(scene, [*name, "material"], plural=True, pool=None).sure if name else []
    return bool(finish_of(text) or named or " ".join(name) in _STUFFS)


def source_of(scene: Scene, text: str, prims: Sequence[Usd.Prim]) -> Usd.Prim | Finish:
    """A material of that very name comes first, then a finish, then anything with a look."""
    name = [word for word in words.split(text) if word not in ("the", "material")]
    if text.startswith("/"):
        return find_one(scene, text)
    named = scene.prims(names.match(scene, [*name, "material"], plural=True, pool=None).sure)
    exact = [prim for prim in named if words.split(prim.GetName()) == name]
    exact = exact or [p for p in named if set(words.split(p.GetName())) - _TAGS == set(name)]
    if not exact and len(named) == 1 and len(name) > 1:
        exact = named
    if len(exact) == 1:
        return exact[0]
    if not exact and (finish := finish_of(text)):
        return finish
    if named and name:
        return find_one(scene, f"{' '.join(name)} material")
    try:
        return matching.model_of(scene, text, prims, lambda model: _looks(scene, model))
    except NoMatch:
        own = [word for word in name if word not in FINISHES]  # "Galvanised steel".
        if own and own == name[:-1] and is_a_material(scene, " ".join(own)):
            return source_of(scene, " ".join(own), prims)
        if text.islower() and (stuff := _STUFFS.get(" ".join(name))):
            return Finish(color=stuff[0], roughness=stuff[1], metallic=0.0)
        known = words.listed(dict.fromkeys(p.GetName() for p in find_any(scene, "materials")))
        raise NoMatch(f'I know no material "{text}". The stage has {known or "none"}.') from None


def is_no_colour(scene: Scene, text: str) -> bool:
    """Whether what was written for a colour is a material, as "matte black" and "walnut" are."""
    if colours.parse(text) or colours.shift(text):
        return False
    return bool(finish_of(text)) or (not colours.guess(text) and is_a_material(scene, text))


def name_of(material: object) -> str:
    """A script may pass a prim or a material in place of its name."""
    return str(getattr(material, "GetPath", material.__str__)())


def colour_and_material(
    scene: Scene, color: WrittenColour | None, material: object
) -> tuple[Tint | None, Material | None]:
    """The two arguments of `paint`, for a thing that is yet to be made."""
    if material in NOTHING:
        return None, NoMaterial()
    if material is None and isinstance(color, str) and is_no_colour(scene, color):
        material, color = color, None
    color = None if color == "same" else borrowed(scene, color, [])
    source = None if material is None else source_of(scene, name_of(material), [])
    return None if color is None else tint_of(color), source
