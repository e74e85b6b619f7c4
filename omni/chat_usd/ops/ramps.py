"""A value that changes over a range of frames. The keys outside that range stay."""

from collections.abc import Callable
from typing import Any, Literal

from pxr import Gf, Usd, UsdGeom, UsdShade

from omni.chat_usd.ops import keyframes
from omni.chat_usd.ops.arguments import Prims, Things, Time, Value, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.timeline import Span, frames_in, interval
from omni.chat_usd.select import linker
from omni.chat_usd.usd import colours, keys, looks, materials, quantities, units, values
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.dialects import COLOURED, WHITE
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.material_edits import changed, edit_material, key_material, key_times
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene, is_light, outermost, paths_of, subtree
from omni.chat_usd.usd.units import Dimension

Curve = Literal["linear", "ease", "step", "spline"]
_Change = Callable[[Any], Any]

_OF_A_PRIM = ("position", "rotation", "scale", "visibility")
_SHOWN = {"visible": True, "inherited": True, "invisible": False, "hidden": False}
_TOUCHES = Aspect.ANYTHING & ~(Aspect.PRIMS | Aspect.SETTINGS)


def _shares(curve: Curve, first: float, last: float) -> dict[float, float]:
    """At each key, how far the value has come, from 0 to 1."""
    if curve == "step":
        return {first: 0, last - keys.JUMP: 0, last: 1}
    return {first: 0, last: 1} if curve == "linear" else keys.eased(first, last)


def _between(start: Any, end: Any, share: float) -> Any:
    if share in (0, 1):
        return end if share else start
    if isinstance(start, tuple):
        return tuple(a + (b - a) * share for a, b in zip(start, end, strict=True))
    if isinstance(start, Gf.Quatd | Gf.Quatf | Gf.Quath):
        return Gf.Slerp(share, start, end)
    return start * (1 - share) + end * share


def _hold(
    scene: Scene, attribute: Usd.Attribute, value: Any, first: float, last: float | None
) -> None:
    """What cannot blend has the value all through the range, and its own outside it."""
    before = attribute.Get(first - 1)
    after = before if last is None else attribute.Get(last + 1)
    if attribute.GetName() == "visibility" and not keys.is_keyed(attribute) and before == value:
        is_hidden = value == UsdGeom.Tokens.invisible
        before = after = UsdGeom.Tokens.inherited if is_hidden else UsdGeom.Tokens.invisible
    held = {first: value} if last is None else {first: value, last + 1: after}
    if first > scene.stage.GetStartTimeCode() and not any(t < first for t in keys.times(attribute)):
        keys.put(attribute, {scene.stage.GetStartTimeCode(): before})
    keys.put(attribute, held, clear=True)


def _ramp(
    attribute: Usd.Attribute, ends: tuple[Any, Any], first: float, last: float, curve: Curve
) -> None:
    if ends[0] is None:
        raise Refusal(f"{attribute.GetPath()} has no value to start from. Give an initial one.")
    if not keys.is_blended(attribute):
        keys.put(attribute, {first: ends[0], last: ends[1]}, clear=True)
    elif curve == "spline" or (curve == "ease" and keys.has_spline(attribute)):
        keys.put_curve(attribute, (first, ends[0]), (last, ends[1]))
    else:
        shares = _shares(curve, first, last).items()
        keys.put(attribute, {time: _between(*ends, share) for time, share in shares}, clear=True)


def _look_at(scene: Scene, part: Usd.Prim, quality: str, time: float) -> Any:
    material = looks.bound_material(part)
    look = looks.material_look(material, time) if material else looks.look_of(scene, part)
    if quality in look.textured and quality not in COLOURED:
        raise Refusal(f"The {quality} of {part.GetPath()} comes from a texture, which would go.")
    return keyframes.keyable(look, quality)


def _other(value: Any) -> Any:
    """Not the same, and different for each different value. What is unpainted has no colour."""
    if value is None:
        return WHITE
    return tuple(map(_other, value)) if isinstance(value, tuple) else value / 2 or 0.999


def _ramp_look(
    scene: Scene,
    prim: Usd.Prim,
    quality: str,
    changes: tuple[_Change, _Change],
    shares: dict[float, float],
) -> None:
    first, last, wanted = min(shares), max(shares), {}
    for part in looks.painted_parts(prim):
        material, present = looks.bound_material(part), _look_at(scene, part, quality, first)
        start, end = (changed(change, present) for change in changes)
        old = key_times(material, quality) if material else []
        kept = {t: _look_at(scene, part, quality, t) for t in old if not first <= t <= last}
        within = {t: _share_at(shares, t) for t in old if first < t < last} | shares
        ramp = {time: _between(start, end, share) for time, share in within.items()}
        wanted[part.GetPath()] = present, kept | ramp
    # Any change gives it materials of its own, which can then be keyed.
    with materials.sparing_heirs(scene, [prim]):
        materials.restyle(scene, [prim], {quality: _other})
    worn = {looks.bound_material(scene.stage.GetPrimAtPath(p)).GetPath(): wanted[p] for p in wanted}
    for path, (present, shown) in worn.items():
        edit_material(scene, UsdShade.Material.Get(scene.stage, path), {quality: _always(present)})
        key_material(scene, UsdShade.Material.Get(scene.stage, path), quality, shown)


def _share_at(shares: dict[float, float], time: float) -> float:
    before, after = max(t for t in shares if t <= time), min(t for t in shares if t > time)
    return float(_between(shares[before], shares[after], (time - before) / (after - before)))


def _always(value: object) -> _Change:
    return lambda _: value


def _as_it_is(present: Any) -> Any:
    return present


def _look_change(quality: str, written: Any) -> _Change:
    if written is None:
        return _as_it_is
    if quality == "glow" and isinstance(written, int | float) and written >= 0:
        return lambda now: tuple(written * (part / max(now) if any(now) else 1) for part in now)
    if quality in COLOURED:
        if isinstance(written, int | float) or not (colour := colours.parse(written)):
            raise Refusal(f'I do not know the colour "{written}".')
        return _always(tuple(colour))
    found = quantities.stated(written, *Unit) if quantities.vagueness(written) is None else None
    if found and found.unit is Unit.PERCENT and found.text == written:
        return Amount(found.value / 100)
    change = quantities.change(written, lambda amount: quantities.read(amount).value)
    if not change.factor and not 0 <= change.offset <= 1:
        raise Refusal(f"The {quality} must be from 0 to 1, and not {written}.")
    return change


def _read(scene: Scene, name: str, written: Any) -> Any:
    """As `keyframes.keys_for` takes it."""
    if name == "position":
        quantities.require_absolute(written)
        point = quantities.coordinates(written) if isinstance(written, str) else written
        if not isinstance(point, tuple | list):
            raise ScriptError("A position needs three coordinates.")
        return point
    if name == "rotation":
        return units.in_stage_units(scene.stage, written, Dimension.ANGLE)
    if name == "scale":
        return quantities.change(written, lambda amount: quantities.read(amount).value)(1)
    if name == "visibility":
        return _SHOWN[written] if written in _SHOWN else values.truth("Visibility", written)
    return written


def _known_name(attribute: str, prim: Usd.Prim) -> str:
    """One that stands for more than an attribute, where the words are just that."""
    if prim.HasAttribute(attribute):
        return attribute
    attribute = attribute.replace("colour", "color")  # As USD spells it.
    known = [*_OF_A_PRIM, *(looks.VALUES if keyframes.has_look(prim) else ())]
    sure = linker.split_by_score(linker.scores(attribute, known)).sure
    return sure[0] if len(sure) == 1 else attribute


@operation(
    touches=_TOUCHES,
    examples={
        "ramp the lamp's intensity from 100 to 900 over frames 5 to 40": (
            'animate("the lamp", "intensity", 900, initial=100, start=5, end=40)'
        )
    },
)
def animate(
    scene: Scene,
    things: Things,
    attribute: Words,
    to: Value,
    initial: Value | None = None,
    start: Time | None = None,
    end: Time | None = None,
    duration: Span | None = None,
    curve: Curve = "linear",
) -> Prims:
    """Key any value over a range of frames. Visibility, or a switch, holds for just that range.

    It starts from `initial`, or from what it is then. A "spline" needs USD 25.05 and one number.
    """
    paths, is_open = paths_of(outermost(things)), end is None and duration is None
    first, last = interval(scene, start, end, frames_in(scene, duration))
    for prim in map(scene.stage.GetPrimAtPath, paths):
        name = _known_name(attribute, prim)
        if name in looks.VALUES and keyframes.has_look(prim):
            if curve == "spline":
                raise Refusal('A look is keyed with time samples. The curve "ease" works for it.')
            changes = _look_change(name, initial), _look_change(name, to)
            _ramp_look(scene, prim, name, changes, _shares(curve, first, last))
            continue
        starts = {}
        if initial is not None:
            found = keyframes.keys_for(scene, prim, name, _read(scene, name, initial), first)
            starts = {each.GetPath(): value for each, value in found}
        prim = scene.stage.GetPrimAtPath(prim.GetPath())
        for each, value in keyframes.keys_for(scene, prim, name, _read(scene, name, to), last):
            if initial is None and not keys.is_blended(each):
                _hold(scene, each, value, first, None if is_open else last)
            else:
                _ramp(
                    each, (starts.get(each.GetPath(), each.Get(first)), value), first, last, curve
                )
    return scene.prims(paths)


def _full(present: float) -> float:
    return present or 1.0


@operation(
    touches=_TOUCHES,
    examples={"fade the logo in by frame 20": 'fade("the logo", "in", end=20)'},
)
def fade(
    scene: Scene,
    things: Things,
    way: Literal["in", "out"],
    start: Time | None = None,
    end: Time | None = None,
    duration: Span | None = None,
    ease: bool = False,
) -> Prims:
    """Key a thing's opacity, or a light's intensity, from nothing or to nothing."""
    paths = paths_of(outermost(things))
    first, last = interval(scene, start, end, frames_in(scene, duration))
    curve: Curve = "ease" if ease else "linear"
    for prim in map(scene.stage.GetPrimAtPath, paths):
        lights = paths_of(filter(is_light, subtree(prim)))
        if keyframes.has_look(prim):
            changes = (Amount(0), _full) if way == "in" else (_as_it_is, Amount(0))
            _ramp_look(scene, prim, "opacity", changes, _shares(curve, first, last))
        elif not lights:
            raise Refusal(f"{prim.GetPath()} has no surface or light to fade.")
        for light in map(scene.stage.GetPrimAtPath, lights):
            for each, now in keyframes.keys_for(scene, light, "intensity", Amount(factor=1), first):
                full = now or max(keys.samples(each).values(), default=0)
                if way == "in" and not full:
                    raise Refusal(f"{light.GetPath()} is off. Say what intensity it is to reach.")
                _ramp(each, (0.0, full) if way == "in" else (now, 0.0), first, last, curve)
    return scene.prims(paths)
