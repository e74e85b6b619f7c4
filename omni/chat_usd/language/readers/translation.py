"""A prim's translate as a property panel shows it: in its parent's space, and in stage units."""

from typing import Any

from pxr import Usd

from omni.chat_usd.usd import quantities, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import ScriptError
from omni.chat_usd.usd.scene import Scene

_AXES = {(): (0, 1, 2), ("x",): (0,), ("y",): (1,), ("z",): (2,)}


def axes_named(attribute: str, prim: Usd.Prim | None = None) -> tuple[int, ...]:
    """All three for "xformOp:translate", one for "translateY", and none for another name."""
    if prim and attribute != "xformOp:translate" and prim.HasAttribute(attribute):
        return ()  # An op of one axis, such as a spline needs.
    parts = [part for part in words.split(attribute) if part not in ("xform", "op", "local")]
    rest = tuple(part for part in parts if part not in ("translate", "translation"))
    return _AXES.get(rest, ()) if len(rest) < len(parts) else ()


def _coordinate(scene: Scene, written: Any) -> Amount:
    if not isinstance(written, str):
        return Amount(float(written))
    if written.startswith("-"):
        return Amount(scene.attribute_length(written))
    return quantities.change(written, scene.attribute_length)


def coordinates(scene: Scene, axes: tuple[int, ...], value: Any) -> list[Amount]:
    """All three, for `attributes.translated`. Those that are not among the `axes` stay."""
    if isinstance(value, str) and len(axes) > 1:
        quantities.require_absolute(value)
        value = quantities.coordinates(value)
    written = [value] if isinstance(value, str | int | float) else list(value)
    if len(written) != len(axes):
        wanted = "A translate needs three coordinates" if axes[1:] else "An axis takes one amount"
        raise ScriptError(f"{wanted}.")
    found = [Amount(factor=1)] * 3
    for axis, amount in zip(axes, written, strict=True):
        found[axis] = _coordinate(scene, amount)
    return found
