"""The phrases of looks and of `set_camera` that say more than their annotations read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pxr import Usd, UsdGeom

from omni.chat_usd.language import amounts, binding
from omni.chat_usd.language.amounts import Written
from omni.chat_usd.language.readers import lighting, matching, styling, variants
from omni.chat_usd.language.readers.styling import WrittenColour
from omni.chat_usd.language.resolver import Things, claim
from omni.chat_usd.ops import cameras, look, material_binding
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.usd import colours, quantities, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import NoMatch, Question
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene

# A wider view takes a shorter lens.
_ZOOM = {"wider": "less", "out": "less", "tighter": "more", "narrower": "more", "in": "more"}
_QUALITIES = {"roughness": "rough", "metallic": "metallic", "opacity": "opaque"}
_LENSES = {
    "fisheye": 10,
    "wide": 24,
    "normal": 50,
    "standard": 50,
    "portrait": 85,
    "telephoto": 135,
}


def _all_offer(prims: Prims, variant: str) -> bool:
    return all(variants.offers(prim, variant) for prim in prims)


def _is_no_colour(scene: Scene, text: str, prims: Prims) -> bool:
    """Such as "matte black", "walnut", or a variant called "midnight"."""
    if colours.parse(text) or colours.shift(text):
        return False
    return _all_offer(prims, text) or styling.is_no_colour(scene, text)


def _material(scene: Scene, written: object, prims: Prims) -> look.Material | None:
    """None where the words name a variant that they all have."""
    if all(variants.has_variant(prim, str(written)) for prim in prims):
        return None
    name = styling.name_of(written)
    try:
        source = styling.source_of(scene, name, prims)
    except (NoMatch, Question):
        if _all_offer(prims, str(written)):
            return None
        raise
    return None if source in prims and _all_offer(prims, name) else source


def _share(scene: Scene, key: str, written: Written, prims: Prims) -> Amount:
    if key == "transparency":
        return styling.share(styling.LEVELS.get(str(written), written), "transparent")
    return styling.share(styling.share_like(scene, written, prims, key), _QUALITIES[key])


@binding.reads(look.paint)
def _paint(
    scene: Scene,
    things: Things,
    color: WrittenColour | None = None,
    material: object = None,
    glow: WrittenColour | None = None,
    **shares: Written,
) -> Prims:
    prims = variants.owners(scene, things, str(material or color))
    look.require_surfaces(scene, prims)
    if material in styling.NOTHING:
        return look.paint(scene, prims, material=look.NoMaterial())
    if material is None and not shares and all(map(look.is_only_light, prims)):
        return lighting.shine(scene, prims, color, glow)
    if material is None and isinstance(color, str) and _is_no_colour(scene, color, prims):
        material, color = color, None
    color = None if color == "same" else styling.borrowed(scene, color, prims)
    source = None if material is None else _material(scene, material, prims)
    if material is not None and source is None:
        prims = variants.pick(scene, prims, str(material))
        if color is None and glow is None and not shares:
            return prims
    given: dict[str, Any] = {}
    if color is not None:
        given["color"] = styling.tint_of(color)
    if glow in (True, "on", *styling.GLOWING):
        glow = color or "white"
    if glow is not None:
        given["glow"] = styling.glow_of(glow)
    given |= {key: _share(scene, key, written, prims) for key, written in shares.items()}
    return look.paint(scene, prims, material=source, **given)


@binding.reads(material_binding.add_material)
def _add_material(scene: Scene, **written: Any) -> Prims:
    """Only a copy has values to change."""
    if "like" not in written:
        for key in _QUALITIES:
            quantities.require_absolute(written.get(key))
    given = binding.typed(scene, material_binding.add_material, **written)
    return material_binding.add_material(scene, **given)


def _millimetres(amount: object) -> float:
    quantity = quantities.read(amount, Unit.METRE)
    return quantity.value * (1000 if quantity.unit is Unit.METRE else 1)


def lens_of(scene: Scene, lens: object, prims: Prims) -> cameras.Lens:
    """The argument of `set_camera`. `prims` is empty for a camera that is yet to be made."""
    if (angle := quantities.mentioned(str(lens))[-1:]) and angle[0].unit is Unit.DEGREE:
        if not quantities.is_change(lens):
            return cameras.FieldOfView(Amount(angle[0].value))
        return cameras.FieldOfView(quantities.change(lens, partial(amounts.degrees, scene)))
    if isinstance(lens, str) and not lens.startswith(("the ", "/")):
        kinds = (_LENSES[word] for word in words.split(lens) if word in _LENSES)
        lens = " ".join(_ZOOM.get(word, word) for word in lens.split() if word != "zoom")
        lens = lens if quantities.mentioned(lens) else next(kinds, lens)

    def read(model: Usd.Prim) -> float:
        return cameras.focal_length(scene, cameras.cameras_in(scene, [model])[0])

    return matching.change(scene, lens, prims, read, _millimetres)


def focal_change(scene: Scene, camera: UsdGeom.Camera, lens: object) -> Callable[[float], float]:
    """As `cameras.focal_change`, for a lens as it is written."""
    return cameras.focal_change(scene, camera, lens_of(scene, lens, [camera.GetPrim()]))


@binding.reads(cameras.set_camera)
def _set_camera(scene: Scene, things: Things, lens: Written | None = None, **others: Any) -> Prims:
    prims = cameras.cameras_in(scene, claim(scene, things))
    given = binding.typed(scene, cameras.set_camera, **others)
    focal_length = None if lens is None else lens_of(scene, lens, prims)
    return cameras.set_camera(scene, prims, focal_length, **given)
