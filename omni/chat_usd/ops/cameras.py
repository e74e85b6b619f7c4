"""A camera's lens, focus, clipping and projection."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from pxr import Gf, Usd, UsdGeom

from omni.chat_usd.ops.arguments import Kind, LengthChange, Prims, Seen, Things, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.parts import parts_of
from omni.chat_usd.ops.selection import on_the_stage
from omni.chat_usd.usd import geometry, number_lists, quantities, viewpoints, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Question, Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene


@dataclass(frozen=True)
class FieldOfView:
    """From the left edge of the picture to the right."""

    degrees: Amount


Lens: TypeAlias = Annotated[Amount | FieldOfView, Kind.CHANGE]  # An amount is in millimetres.


def cameras_in(scene: Scene, things: Prims) -> Prims:
    return parts_of(scene, things, lambda prim: bool(prim.IsA(UsdGeom.Camera)), "camera")


def sole_camera(scene: Scene, things: Prims) -> Usd.Prim:
    if len(cameras := cameras_in(scene, on_the_stage(scene, things))) > 1:
        raise Question(f"Which camera: {words.listed((c.GetPath() for c in cameras), 'or')}?")
    return cameras[0]


def focal_length(scene: Scene, prim: Usd.Prim) -> float:
    """In millimetres."""
    camera = UsdGeom.Camera(prim)
    return float(
        camera.GetFocalLengthAttr().Get(scene.time) / viewpoints.millimetre(camera, scene.time)
    )


def focal_change(scene: Scene, camera: UsdGeom.Camera, lens: Lens) -> Callable[[float], float]:
    """From the present value of its `focalLength` to the one that gives it this lens."""
    if isinstance(lens, Amount):
        millimetre = viewpoints.millimetre(camera, scene.time)
        return lambda now: lens(now / millimetre) * millimetre
    half = camera.GetHorizontalApertureAttr().Get(scene.time) / 2

    def focal(now: float) -> float:
        degrees = lens.degrees(2 * math.degrees(math.atan2(half, now)))
        if not 0 < degrees < 180:
            raise Refusal("A field of view must be between 0 and 180 degrees.")
        return float(half / math.tan(math.radians(degrees) / 2))

    return focal


def _depth(scene: Scene, camera: UsdGeom.Camera, point: Gf.Vec3d) -> float:
    """How far in front of the camera the point is, along its line of sight."""
    world = scene.world(camera.GetPrim())
    return float(Gf.Dot(point - world.ExtractTranslation(), -world.GetRow3(2).GetNormalized()))


def _set_clipping(
    scene: Scene, camera: UsdGeom.Camera, near: Amount | None, far: Amount | None
) -> None:
    def clipped(now: Gf.Vec2f) -> Gf.Vec2f:
        ends = [
            old if new is None else scene.in_units(new)(old)
            for old, new in zip(now, (near, far), strict=True)
        ]
        if not 0 < ends[0] < ends[1]:
            raise Refusal(
                f"The near plane ({scene.length_text(ends[0])}) must be beyond zero, and nearer "
                f"than the far plane ({scene.length_text(ends[1])})."
            )
        return Gf.Vec2f(*ends)

    scene.update(camera.GetClippingRangeAttr(), clipped)


def _set_focus(scene: Scene, camera: UsdGeom.Camera, distance: Amount) -> None:
    focus = camera.GetFocusDistanceAttr()
    if distance.factor and not focus.Get(scene.time):
        raise Refusal(f"{camera.GetPath()} has no focus distance yet. Give the distance itself.")
    scene.update(focus, distance)
    if focus.Get(scene.time) <= 0:
        raise Refusal(f"{camera.GetPath()} can only focus on what is in front of it.")


def _set_f_stop(scene: Scene, camera: UsdGeom.Camera, number: Amount) -> None:
    f_stop = camera.GetFStopAttr()
    if number.factor and not f_stop.Get(scene.time):
        raise Refusal(f"{camera.GetPath()} has no f-stop yet. Give one such as 2.8.")
    scene.update(f_stop, number)
    if number.factor and f_stop.Get(scene.time) <= 0:
        raise Refusal(f"That would leave {camera.GetPath()} with no f-stop.")


def _f_number(written: str) -> Amount:
    if quantities.is_change_or_share(written) or quantities.sign_of(written) > 0:
        if "stop" in written.lower():  # A stop more light is a lower number.
            raise Question(f'Which f-number is "{written}"? Give one such as 2.8.')
        return quantities.change(written, lambda each: quantities.read(each).value)
    found = number_lists.numbers(written.replace("-", " ", written.lower().startswith("f")))
    if len(found) != 1 or found[0] < 0:
        raise Refusal(
            f'"{written}" is no f-stop. Give one such as 2.8, or 0 for no depth of field.'
        )
    return Amount(found[0])


def _set_film_width(scene: Scene, camera: UsdGeom.Camera, width: float) -> None:
    """The picture keeps its proportions."""
    factor = width / camera.GetHorizontalApertureAttr().Get(scene.time)
    for aperture in (camera.GetHorizontalApertureAttr(), camera.GetVerticalApertureAttr()):
        scene.update(aperture, lambda now: now * factor)


def _set_projection(
    scene: Scene, camera: UsdGeom.Camera, projection: str | None, view_width: Amount | None
) -> None:
    """An orthographic camera's aperture is the width that it sees, so that changes with it."""
    was = camera.GetProjectionAttr().Get(scene.time)
    focal = camera.GetFocalLengthAttr().Get(scene.time)
    if view_width is not None:
        now = camera.GetHorizontalApertureAttr().Get(scene.time) * Gf.Camera.APERTURE_UNIT
        width = scene.in_units(view_width)(now)
        # A camera that is only now made orthographic has no width to change.
        if (
            width <= 0
            or (projection or was) != "orthographic"
            or (view_width.factor and was != "orthographic")
        ):
            raise Refusal("Only an orthographic camera has a view width, which must be above zero.")
        _set_film_width(scene, camera, width / Gf.Camera.APERTURE_UNIT)
    elif (was, projection) == ("perspective", "orthographic"):
        distance = camera.GetFocusDistanceAttr().Get(scene.time)
        distance = distance or _depth(scene, camera, viewpoints.stage_bounds(scene).GetMidpoint())
        seen = camera.GetHorizontalApertureAttr().Get(scene.time) / focal
        _set_film_width(
            scene, camera, seen * max(distance, scene.length(1)) / Gf.Camera.APERTURE_UNIT
        )
    elif (was, projection) == ("orthographic", "perspective"):
        _set_film_width(
            scene, camera, Gf.Camera.DEFAULT_HORIZONTAL_APERTURE / (100 if focal < 2 else 1)
        )
    if projection:
        scene.write(camera.GetProjectionAttr(), projection)


@operation(
    touches=Aspect.PROPERTIES,
    examples={
        "give the door camera a 24mm lens": 'set_camera("the door camera", lens="24mm")',
        "stop the top cam down to f/8": 'set_camera("the top cam", f_stop="f/8")',
    },
)
def set_camera(
    scene: Scene,
    things: Things,
    lens: Lens | None = None,
    f_stop: Words | None = None,
    focus_on: Seen | None = None,
    focus_distance: LengthChange | None = None,
    near: LengthChange | None = None,
    far: LengthChange | None = None,
    projection: Literal["perspective", "orthographic"] | None = None,
    view_width: LengthChange | None = None,
) -> Prims:
    """Set the lens (mm, or degrees of view), depth of field, clipping planes or projection.

    An `f_stop` of 0 switches depth of field off. `view_width` is what an orthographic camera sees.
    """
    if (lens, f_stop, focus_on, focus_distance, near, far, projection, view_width) == (None,) * 8:
        raise ScriptError("set_camera needs something to set, such as a lens or an f_stop.")
    cameras = [scene.editable(camera) for camera in cameras_in(scene, things)]
    for camera in map(UsdGeom.Camera, cameras):
        _set_projection(scene, camera, projection, view_width)
        if lens is not None:
            scene.update(camera.GetFocalLengthAttr(), focal_change(scene, camera, lens))
            if camera.GetFocalLengthAttr().Get(scene.time) <= 0:
                raise Refusal("A focal length must be above zero.")
        if f_stop is not None:
            _set_f_stop(scene, camera, _f_number(f_stop))
        if focus_on:
            middle = geometry.union(scene, focus_on).GetMidpoint()
            _set_focus(scene, camera, Amount(_depth(scene, camera, middle)))
        elif focus_distance is not None:
            _set_focus(scene, camera, scene.in_units(focus_distance))
        if (near, far) != (None, None):
            _set_clipping(scene, camera, near, far)
    return cameras
