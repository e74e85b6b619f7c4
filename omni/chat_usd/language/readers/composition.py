"""The phrases of `add_reference` that say more than its annotations read."""

from typing import Any

from omni.chat_usd.language import amounts, binding
from omni.chat_usd.language.readers import variants
from omni.chat_usd.language.readers.new_places import name_and_places
from omni.chat_usd.ops.adding import count_at_each
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.composition import add_reference
from omni.chat_usd.usd.conventions import Axis, Units
from omni.chat_usd.usd.scene import Scene


@binding.reads(add_reference)
def _add_reference(
    scene: Scene,
    file: str,
    name: str | None = None,
    count: amounts.Written = 1,
    payload: bool = False,
    prim_path: str | None = None,
    units: Units | None = None,
    up_axis: Axis | None = None,
    **where: Any,
) -> Prims:
    """ "A van instead of the bus" picks a variant, if the bus has one by that name."""
    name, found = name_and_places(scene, name, where)
    file, number = str(file), amounts.extra(scene, count)
    options = (payload, prim_path, units, up_axis)
    olds = [place.prim("instead_of") for place in found]
    varied = [old for old in olds if old and variants.offers(old, file)]
    if not varied:
        return add_reference(scene, file, name, number, found, *options)
    made: Prims = []
    for place, old in zip(found, olds, strict=True):
        if old in varied:
            made += variants.pick(scene, [old], file)
        else:
            each = count_at_each(found, number)
            made += add_reference(scene, file, name, each, [place], *options)
    return made
