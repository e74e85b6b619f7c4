"""What people take for an attribute, and another operation sets: a variant, a mass, a look."""

from functools import partial
from typing import Any

from pxr import Usd, UsdGeom, UsdPhysics

from omni.chat_usd.language import amounts
from omni.chat_usd.language.binding import perform
from omni.chat_usd.language.readers import variants
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.attributes import set_attribute
from omni.chat_usd.ops.cameras import FieldOfView, set_camera
from omni.chat_usd.usd import geometry, looks, quantities, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.scene import Scene, subtree
from omni.chat_usd.usd.variants import variant_sets

TRUTHS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
ALWAYS = ("visibility",)  # Also where the prim has an attribute of that name.
SHOWN = TRUTHS | dict.fromkeys(("visible", "inherited", "shown", "show"), True)
SHOWN |= dict.fromkeys(("invisible", "hidden", "hide"), False)
_LOOKS = {name: name for name in ("color", "roughness", "metallic", "opacity", "material", "glow")}
_LOOKS |= {"transparency": "transparency", "metalness": "metallic", "finish": "material"}
_LOOKS |= dict.fromkeys(("diffuse color", "base color", "albedo"), "color")
_LOOKS |= dict.fromkeys(("emission", "emissive", "emissive color", "emission color"), "glow")
_SURFACE = {"friction": "friction"} | dict.fromkeys(
    ("bounce", "bounciness", "restitution"), "bounce"
)


def _of_a_camera(scene: Scene, prim: Usd.Prim, said: str, value: Any) -> Prims | None:
    if said in ("fov", "field of view"):
        angle = quantities.change(value, partial(amounts.degrees, scene))
        return set_camera(scene, [prim], FieldOfView(angle))
    if (end := said.split()[0]) in ("near", "far"):
        length, same = quantities.signed_change(value, scene.attribute_length), Amount(factor=1)
        ends = (length, same) if end == "near" else (same, length)
        return set_attribute(scene, [prim], "clippingRange", ends)
    return None


def _has_a_body(prim: Usd.Prim) -> bool:
    return any(part.HasAPI(UsdPhysics.RigidBodyAPI) for part in subtree(prim))


def _switched(scene: Scene, prim: Usd.Prim, said: str, is_on: bool) -> Prims | None:
    match said:
        case "visibility" | "visible" | "hidden":
            return perform(scene, "show" if is_on != (said == "hidden") else "hide", prim)
        case "active":
            return [prim] if is_on else perform(scene, "deactivate", prim)
        case "collision" | "collider" if is_on:
            return perform(scene, "collider", prim)
        case "rigid body" | "dynamic" | "kinematic" if is_on and not _has_a_body(prim):
            return perform(scene, "rigid_body", prim, kinematic=said == "kinematic")
        case "instanceable" | "instancing" | "instanced":
            return perform(scene, "set_instanceable", prim, is_on)
    return None


def apply(scene: Scene, prim: Usd.Prim, said: str, value: Any) -> Prims | None:
    """None where the words mean nothing of the sort."""
    sets = [" ".join(words.stems(group.GetName())) for group in variant_sets(prim)]
    if said.removesuffix(" variant") in sets or said.replace("color", "colour") in sets:
        return variants.pick(scene, [prim], str(value), said)
    is_on = SHOWN.get(str(value).lower())
    if is_on is not None and (result := _switched(scene, prim, said, is_on)) is not None:
        return result
    if said in _LOOKS and any(map(looks.is_paintable, looks.painted_parts(prim, 1))):
        return perform(scene, "paint", prim, **{_LOOKS[said]: value})
    if said in _SURFACE and geometry.has_shape(scene, prim):
        return perform(scene, "physics_material", prim, **{_SURFACE[said]: value})
    match said:
        case "mass":
            return perform(scene, "set_mass", prim, value)
        case "name":
            return perform(scene, "rename", prim, str(value))
        case "position" | "location":
            return perform(scene, "place", prim, at=value)
        case "scale" if isinstance(value, str | int | float):
            return perform(scene, "scale", prim, value)
        case "rotation":
            return perform(scene, "rotate", prim, to=value)
        case "height" | "width" | "depth" | "length" if geometry.has_shape(scene, prim):
            return perform(scene, "resize", prim, **{said: value})
    if prim.IsA(UsdGeom.Camera):
        return _of_a_camera(scene, prim, said, value)
    is_offered = isinstance(value, str) and variants.offers(prim, value)
    return variants.pick(scene, [prim], value) if is_offered else None
