"""The words for what a keyframe sets, and for its value."""

from typing import Any

from pxr import Usd, UsdGeom

from omni.chat_usd.language import amounts, binding
from omni.chat_usd.language.readers import aliases, attributes, translation, turning
from omni.chat_usd.language.resolver import Things, claim
from omni.chat_usd.ops import keyframes
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.attributes import TRANSLATE, settable
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, outermost

_LOOKS = {"color": "color", "colour": "color", "opacity": "opacity", "glow": "glow"}


def _pose_or_visibility(
    scene: Scene, prim: Usd.Prim, attribute: str, value: Any
) -> tuple[str, object] | None:
    """The name and the value for `keyframe`. None where the words mean something else."""
    name = attribute.lower()
    if name in ("position", "location") or (name == "translate" and scene.attributes_in_metres):
        if not isinstance(value, str | tuple | list):
            raise ScriptError("A position needs three coordinates.")
        return "position", amounts.point(scene, value)
    if axes := translation.axes_named(attribute, prim):
        return TRANSLATE, translation.coordinates(scene, axes, value)
    if name == "rotation":
        return "rotation", turning.bearing(value)
    if name == "scale" or (name == "size" and not prim.HasAttribute(name)):
        return "scale", amounts.change(scene, value)(1)
    if name in ("visibility", "visible") and prim.IsA(UsdGeom.Imageable):
        if (is_shown := aliases.SHOWN.get(str(value).lower())) is None:
            raise Refusal("Visibility must be visible or invisible.")
        return "visibility", is_shown
    return None


@binding.reads(keyframes.keyframe)
def _keyframe(
    scene: Scene, things: Things, attribute: str, value: Any, frame: amounts.Written
) -> Prims:
    prims, time = outermost(claim(scene, things)), amounts.frame(scene, frame)
    for prim in prims:
        if known := _pose_or_visibility(scene, prim, attribute, value):
            keyframes.keyframe(scene, [prim], *known, time)
        elif (quality := _LOOKS.get(attribute.lower())) and keyframes.has_look(prim):
            with keyframes.keying_look(scene, prim, quality, time):
                binding.perform(scene, "paint", prim, **{quality: value})
        else:
            targets = settable(scene, prim, attributes.settable_name(prim, attribute))
            # By path, as an edit inside an instance replaces all of its prims.
            for path in [target.GetPath() for target in targets]:
                target = scene.stage.GetAttributeAtPath(path)
                typed = attributes.typed_value(scene, target, value)
                keyframes.key_attribute(scene, target, typed, time)
    return prims
