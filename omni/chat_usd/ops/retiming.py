"""Changes to the keyframes that a thing already has. The timeline stays as it is."""

import math

from pxr import Usd, UsdShade

from omni.chat_usd.ops.animation import require_few_repeats
from omni.chat_usd.ops.arguments import Change, Count, Prims, Things, Time, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.timeline import Duration, DurationChange, tell_overrun
from omni.chat_usd.select import linker
from omni.chat_usd.usd import keys, looks, materials, words
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.quantities import number_text
from omni.chat_usd.usd.scene import Scene, is_shading, outermost, subtree

# What `keyframe` calls each sort of transform op.
_OF_OPS = {"translate": "position", "rotate": "rotation", "orient": "rotation"}


def _keyed_in(prims: Prims) -> list[Usd.Attribute]:
    return [a for prim in prims for a in prim.GetAuthoredAttributes() if keys.is_keyed(a)]


def _of_own_materials(scene: Scene, prims: Prims) -> list[Usd.Attribute]:
    """A fade's keys are in a material. Where others wear that too, they are not these things'."""
    found = []
    for material in dict.fromkeys(m for worn in looks.materials_of_each(prims) for m in worn):
        keyed = _keyed_in(list(subtree(material)))
        if keyed and not materials.is_shared(scene, UsdShade.Material(material), prims):
            found += keyed
    return found


def _names_of(attribute: Usd.Attribute) -> list[str]:
    name = attribute.GetName()
    if not name.startswith("xformOp:"):
        return [name, attribute.GetBaseName()]
    kind = name.split(":")[1]
    return [name, kind, kind.rstrip("XYZ"), _OF_OPS.get(kind.rstrip("XYZ"), kind)]


def _named(keyed: list[Usd.Attribute], name: str) -> list[Usd.Attribute]:
    """All that fit best, as "rotation" is each op that turns."""
    known = {each for attribute in keyed for each in _names_of(attribute)}
    meant = {name} & known or set(linker.split_by_score(linker.scores(name, known)).sure)
    if not meant:
        choices = words.listed(dict.fromkeys(_names_of(a)[-1] for a in keyed))
        raise Refusal(f'That has no keyframes of "{name}". It has them of {choices}.')
    return [attribute for attribute in keyed if meant.intersection(_names_of(attribute))]


def _keyed(scene: Scene, prims: Prims, name: str | None = None) -> list[Usd.Attribute]:
    solid = [prim for prim in prims if not is_shading(prim)]
    parts = [part for p in prims for part in subtree(p) if is_shading(part) == is_shading(p)]
    keyed = list(dict.fromkeys([*_keyed_in(parts), *_of_own_materials(scene, solid)]))
    if not keyed:
        raise Refusal(f"{words.listed(prim.GetPath() for prim in prims)} has no keyframes.")
    paths = [a.GetPath() for a in (keyed if name is None else _named(keyed, name))]
    for path in paths:
        scene.editable(scene.stage.GetPrimAtPath(path.GetPrimPath()))
    return [scene.stage.GetAttributeAtPath(path) for path in paths]


@operation(
    touches=Aspect.ANIMATION | Aspect.POSE | Aspect.LOOK,
    examples={"remove the animation from the fan": 'clear_animation("the fan")'},
)
def clear_animation(
    scene: Scene,
    things: Things,
    attribute: Words | None = None,
    start: Time | None = None,
    end: Time | None = None,
    frame: Time | None = None,
) -> Prims:
    """Freeze it as it is now; or remove only the keys of an attribute, a range or a frame."""
    prims = outermost(things)
    first = next(time for time in (frame, start, -math.inf) if time is not None)
    last = next(time for time in (frame, end, math.inf) if time is not None)
    keyed = _keyed(scene, prims, attribute)
    if not (found := [a for a in keyed if any(first <= time <= last for time in keys.times(a))]):
        frames = sorted({time for each in keyed for time in keys.times(each)})
        raise Refusal(f"No key is there. They are at {words.listed(map(number_text, frames))}.")
    for each in found:
        scene.tick()
        keys.remove(each, first, last, each.Get(scene.time))
    return prims


def _span(keyed: list[Usd.Attribute]) -> tuple[float, float]:
    times = [time for attribute in keyed for time in keys.times(attribute)]
    return min(times), max(times)


def _length(first: float, last: float) -> float:
    if first == last:
        raise Refusal("That has keys at one frame only.")
    return last - first


@operation(
    touches=Aspect.ANIMATION | Aspect.LOOK,
    examples={"delay the lift by 12 frames": 'retime("the lift", delay="12 frames")'},
)
def retime(
    scene: Scene,
    things: Things,
    speed: Change | None = None,
    delay: Duration | None = None,
    duration: DurationChange | None = None,
    reverse: bool = False,
    attribute: Words | None = None,
    start: Time | None = None,
) -> Prims:
    """Change the timing of its keyframes, or of one attribute's. `start` is its new first frame."""
    if speed is None and delay is None and duration is None and start is None and not reverse:
        raise ScriptError("retime needs a speed, a delay, a duration, a start or reverse.")
    prims = outermost(things)
    keyed = _keyed(scene, prims, attribute)
    first, last = _span(keyed)
    rate = 1.0 if speed is None else speed(1)
    frames = None if duration is None else duration(last - first)
    if rate <= 0 or (frames is not None and frames <= 0):
        raise Refusal("An animation must end after it starts.")
    scale = (1 if frames is None else frames / _length(first, last)) / rate
    opening = (first if start is None else start) + (delay or 0)
    for each in keyed:
        scene.tick()
        if reverse:
            keys.retime(each, -scale, opening + last * scale)
        else:
            keys.retime(each, scale, opening - first * scale)
    tell_overrun(scene, _span(keyed)[1])
    return prims


@operation(
    touches=Aspect.ANIMATION | Aspect.LOOK,
    examples={"loop the fan 3 times": 'loop("the fan", times=3)'},
)
def loop(scene: Scene, things: Things, times: Count | None = None) -> Prims:
    """Repeat its keyframes, to the end of the timeline or so many times in all."""
    prims = outermost(things)
    keyed = _keyed(scene, prims)
    first, last = _span(keyed)
    fitting = math.ceil((scene.stage.GetEndTimeCode() - first) / _length(first, last) - 1e-6)
    repeats = max(fitting, 2) if times is None else times
    require_few_repeats(repeats)
    for attribute in keyed:
        scene.tick()
        keys.repeat(attribute, first, last, repeats)
    if times is not None:
        tell_overrun(scene, _span(keyed)[1])
    return prims
