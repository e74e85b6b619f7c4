"""The phrases of `add_reference` and `set_arc` that say more than their annotations read."""

from typing import Any

from omni.chat_usd.language import amounts, binding
from omni.chat_usd.language.readers import variants
from omni.chat_usd.language.readers.new_places import name_and_places
from omni.chat_usd.ops import arcs, texturing
from omni.chat_usd.ops.adding import count_at_each
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.ops.composition import add_reference
from omni.chat_usd.usd import addresses, arc_lists, versions, words
from omni.chat_usd.usd.conventions import Axis, Units
from omni.chat_usd.usd.errors import Question
from omni.chat_usd.usd.scene import Scene, subtree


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


@binding.reads(arcs.set_arc)
def _set_arc(scene: Scene, **written: Any) -> Prims:
    """The model cannot see that what has a version is a texture, and no reference."""
    given = binding.typed(scene, arcs.set_arc, **written)
    prims: Prims = given.get("things", [])
    wanted = {key: given[key] for key in ("version", "step") if key in given}
    is_a_version = len(prims) == 1 and wanted and given.keys() == {"things", *wanted}
    may_be_an_image = is_a_version and not any(map(arc_lists.arcs_of, subtree(prims[0])))
    if not (may_be_an_image and (images := texturing.versioned_images(scene, prims[0]))):
        return arcs.set_arc(scene, **given)
    ((channel, file), parts), *others = images.items()
    if others:
        names = words.listed(sorted(addresses.file_name(file) for _, file in images))
        raise Question(f"{prims[0].GetPath()} has {names}. Which map should have which file?")
    return binding.perform(scene, "set_texture", parts, versions.other(file, **wanted), channel)
