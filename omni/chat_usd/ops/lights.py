"""A light's strength, colour, temperature, cone and size."""

from dataclasses import dataclass

from pxr import Usd, UsdGeom, UsdLux

from omni.chat_usd.ops.arguments import Change, Prims, Size, Thing, Things, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.look import Tint, paint
from omni.chat_usd.ops.parts import parts_of
from omni.chat_usd.usd import light_inputs, looks, number_lists, schemas
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Question, Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, is_light, outermost, subtree

_FEWEST_KELVINS, _MOST_KELVINS = 1000, 10_000  # The range that UsdLux gives colours for.
_MOST_STOPS = 50
_SIZE_AXES = {"width": 0, "height": 1, "radius": 1, "length": 0}


@dataclass(frozen=True)
class Roughly(Amount):
    """A change of temperature whose result is rounded, and kept within the range of lights."""


@dataclass(frozen=True)
class Brightness(Amount):
    """An intensity that has the exposure counted in, as when it is taken from another light."""


def brightness(scene: Scene, light: Usd.Prim) -> float:
    intensity, stops = (light_inputs.value(scene, light, n) for n in ("intensity", "exposure"))
    return float((intensity or 0) * 2 ** (stops or 0))


def lights_in(scene: Scene, things: Prims) -> Prims:
    return parts_of(scene, things, is_light, "light")


def shines_by_material(scene: Scene, prims: Prims, may_be_dark: bool) -> bool:
    """Whether they hold no light and have a glow, as a beacon or a sign does.

    With `may_be_dark`, a surface that does not glow yet counts too.
    """
    if scene.unloaded(prims) or any(is_light(part) for prim in prims for part in subtree(prim)):
        return False
    glows = {looks.look_of(scene, p).glow for prim in prims for p in looks.painted_parts(prim)}
    return bool(glows if may_be_dark else glows - {looks.BLACK})


def _set_intensity(scene: Scene, light: UsdLux.LightAPI, intensity: Amount) -> None:
    if isinstance(intensity, Brightness):
        stops = light_inputs.value(scene, light.GetPrim(), "exposure") or 0
        intensity = Amount(intensity.offset / 2**stops)
    light_inputs.update(scene, light.GetIntensityAttr(), intensity)
    if light.GetIntensityAttr().Get(scene.time) < 0:
        raise Refusal(f"That would give {light.GetPath()} a negative intensity.")


def _set_temperature(scene: Scene, light: UsdLux.LightAPI, temperature: Amount) -> None:
    was_used = light.GetEnableColorTemperatureAttr().Get(scene.time)

    def kelvins(now: float) -> float:
        wanted = temperature(now if was_used else light_inputs.WHITE_KELVINS)
        if wanted <= 0:
            raise Refusal("A colour temperature must be above zero.")
        if isinstance(temperature, Roughly):
            return min(max(round(wanted, -1), _FEWEST_KELVINS), _MOST_KELVINS)
        return wanted

    light_inputs.update(scene, light.GetColorTemperatureAttr(), kelvins)
    light_inputs.update(scene, light.GetEnableColorTemperatureAttr(), lambda _: True)


def _set_cone(scene: Scene, light: UsdLux.LightAPI, degrees: Amount) -> None:
    angle = schemas.with_api(UsdLux.ShapingAPI, light.GetPrim()).CreateShapingConeAngleAttr()
    scene.update(angle, degrees)
    if not 0 < angle.Get(scene.time) <= 180:
        raise Refusal("A cone's angle must be above 0 and at most 180 degrees.")


def _set_exposure(scene: Scene, light: UsdLux.LightAPI, stops: Amount) -> None:
    light_inputs.update(scene, light.GetExposureAttr(), stops)
    if abs(light.GetExposureAttr().Get(scene.time)) > _MOST_STOPS:
        raise Refusal(f"An exposure is in stops, from -{_MOST_STOPS} to {_MOST_STOPS}.")


def _set_size(scene: Scene, light: Usd.Prim, name: str, metres: Amount) -> None:
    """As it is in the world, whatever scale the light or its parents have."""
    if not (attribute := light.GetAttribute(f"inputs:{name}")):
        own = [other for other in _SIZE_AXES if light.HasAttribute(f"inputs:{other}")]
        raise Refusal(
            f"{light.GetPath()} is a {light.GetTypeName()}, which has no {name}."
            + (f" It has a {' and a '.join(own)}." if own else "")
        )
    scale = scene.world(light).GetRow3(_SIZE_AXES[name]).GetLength() or 1
    wanted = scene.in_units(metres)
    light_inputs.update(scene, attribute, lambda now: wanted(now * scale) / scale)
    if attribute.Get(scene.time) <= 0:
        raise Refusal(f"A light's {name} must be above zero.")
    if light.GetAttribute("extent").HasAuthoredValue():
        extent = UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(light), scene.time)
        scene.write(light.GetAttribute("extent"), extent)


def _compared(
    scene: Scene, other: Usd.Prim | None, intensity: Amount | None, ratio: str | None
) -> Amount | None:
    if not other:
        if ratio:
            raise Question("Against which other light is that ratio?")
        return intensity
    if len(found := lights_in(scene, [other])) > 1:
        raise Refusal(f"{other.GetPath()} holds several lights. Name one to compare with.")
    if ratio:
        intensity = Amount(factor=1 / number_lists.ratio(ratio))
    return Brightness((intensity or Amount(factor=1))(brightness(scene, found[0])))


@operation(
    touches=Aspect.PROPERTIES | Aspect.LOOK,
    examples={
        "reduce the porch light by 25%": 'set_light("the porch light", intensity="25% less")',
        "porch light to lantern should be 3:1": (
            'set_light("the lantern", relative_to="the porch light", ratio="3:1")'
        ),
        "the lantern is too dim": 'set_light("the lantern", intensity="more")',
    },
)
def set_light(
    scene: Scene,
    things: Things,
    intensity: Change | None = None,
    color: Tint | None = None,
    temperature: Change | None = None,
    cone: Change | None = None,
    exposure: Change | None = None,
    relative_to: Thing | None = None,
    ratio: Words | None = None,
    width: Size | None = None,
    height: Size | None = None,
    radius: Size | None = None,
    length: Size | None = None,
) -> Prims:
    """Change a light. intensity: a number, "half", "20% more", "a bit less" or "1 stop more".

    With `relative_to`, the intensity is a change from that light's, and a `ratio` of "4:1" makes
    that light four times as bright as this one. Both count the exposures in.
    """
    if relative_to and exposure and exposure.factor and not intensity:
        intensity, exposure = Amount(factor=2**exposure.offset), None
    intensity = _compared(scene, relative_to, intensity, ratio)
    given = {"width": width, "height": height, "radius": radius, "length": length}
    sizes = {name: size for name, size in given.items() if size is not None}
    needs_a_light = bool(temperature or cone or exposure or sizes or relative_to)
    if not needs_a_light and (intensity, color) == (None, None):
        raise ScriptError("set_light needs something to set, such as an intensity or a color.")
    prims = outermost(things)
    if not needs_a_light and shines_by_material(scene, prims, color is not None):
        for glow in (color, intensity):
            if glow is not None:
                prims = paint(scene, prims, glow=glow)
        return prims
    lights = [scene.editable(light) for light in lights_in(scene, prims)]
    for light in map(UsdLux.LightAPI, lights):
        if exposure is not None:
            _set_exposure(scene, light, exposure)
        for name, size in sizes.items():
            _set_size(scene, light.GetPrim(), name, size)
        if intensity is not None:
            _set_intensity(scene, light, intensity)
        if color is not None:
            light_inputs.set_colour(scene, light.GetPrim(), color)
        if temperature is not None:
            _set_temperature(scene, light, temperature)
        if cone is not None:
            _set_cone(scene, light, cone)
    return lights
