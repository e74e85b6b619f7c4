"""Moves the user's view and the host's clock. Only a saved view changes the stage."""

from dataclasses import replace
from typing import Literal

from pxr import Gf, Sdf, Usd, UsdGeom

from omni.chat_usd.ops.arguments import Distance, Extra, Prims, Seen, Steps, Time, Turn, Words
from omni.chat_usd.ops.cameras import sole_camera
from omni.chat_usd.ops.declaration import Answer, Aspect, look_up, operation
from omni.chat_usd.ops.selection import on_the_stage
from omni.chat_usd.select import linker
from omni.chat_usd.usd import geometry, render_settings, transforms, viewpoints, words
from omni.chat_usd.usd.errors import Question, Refusal
from omni.chat_usd.usd.index import is_host_prim
from omni.chat_usd.usd.navigation import Playback, Viewpoint
from omni.chat_usd.usd.quantities import number_text
from omni.chat_usd.usd.scene import Scene, paths_of

Side = Literal["top", "bottom", "front", "back", "left", "right", "corner"]
_FOLDER = "Views"
_USUAL_TURN, _USUAL_ZOOM = 30, 1.5


def _now(scene: Scene) -> Viewpoint:
    """With this program's moves so far."""
    return scene.navigation.viewpoint or scene.context.viewpoint or viewpoints.usual(scene.stage)


def _free(scene: Scene) -> Viewpoint:
    """The same, with the lens that the host's own camera has."""
    view = _now(scene)
    trail = (scene.context.viewpoint, *reversed(scene.context.earlier_views))
    field = next((old.field for old in trail if old and not old.camera), Viewpoint.field)
    return replace(view, field=field, camera="")


def _go(scene: Scene, view: Viewpoint, told: str) -> None:
    scene.navigation.viewpoint, scene.navigation.framed = view, []
    scene.navigation.told.append(told)


@operation(
    touches=Aspect.NOTHING,
    examples={
        "zoom to the fountain": 'frame("the fountain")',
        "show me the cart from overhead": 'frame("the cart", side="top")',
    },
)
def frame(scene: Scene, things: Seen | None = None, side: Side | None = None) -> Prims:
    """Take the user's view to it, or to the whole stage, and look from that side."""
    prims, now = on_the_stage(scene, things or []), _now(scene)
    # The host would move a camera of the stage that it looks through.
    is_free = not now.camera or is_host_prim(now.camera)
    is_for_the_host = is_free and not side and not scene.navigation.viewpoint
    view, box = (
        _free(scene),
        geometry.union(scene, prims) if prims else viewpoints.stage_bounds(scene),
    )
    if side:
        view = viewpoints.turned(scene.up, view, *viewpoints.SIDES[side])
    subject = words.listed(prim.GetPath() for prim in prims) or "the whole stage"
    told = f"Framed {subject} from the {side}." if side else f"Framed {subject}."
    _go(scene, viewpoints.fitted(scene, view, box), told)
    scene.navigation.framed = paths_of(prims) if is_for_the_host else []
    return prims


@operation(
    touches=Aspect.NOTHING,
    examples={"swing my view 40 degrees to the left": 'orbit(direction="left", by="40 degrees")'},
)
def orbit(
    scene: Scene,
    direction: Literal["left", "right", "up", "down"] = "right",
    by: Turn | None = None,
    around: Seen | None = None,
) -> Prims:
    """Take the user's view round what it looks at, or round a thing. No prim moves."""
    view, degrees = _free(scene), _USUAL_TURN if by is None else by
    if around:
        view = viewpoints.fitted(scene, view, geometry.union(scene, around))
    step = -degrees if direction in ("left", "down") else degrees
    steps = (step, 0) if direction in ("left", "right") else (0, step)
    moved = viewpoints.orbited(scene.up, view, *steps)
    if steps[1]:
        before, after = (viewpoints.angles(scene.up, each)[1] for each in (view, moved))
        if (degrees := abs(after - before)) < 1e-3:
            raise Refusal(f"The view cannot go any farther {direction}.")
    centre = f" around {words.listed(prim.GetPath() for prim in around)}" if around else ""
    _go(scene, moved, f"Orbited the view {number_text(degrees)}° {direction}{centre}.")
    return around or []


@operation(touches=Aspect.NOTHING, examples={"back the view off a bit": 'zoom("out", by="a bit")'})
def zoom(scene: Scene, direction: Literal["in", "out"], by: Distance | None = None) -> Prims:
    """Bring the user's view nearer to what it looks at, or farther: "2x", "30%" or "2 m"."""
    view, sign = _free(scene), -1 if direction == "in" else 1
    if by is None:
        distance = view.distance * _USUAL_ZOOM**sign
    elif by.factor > 1 or (by.factor and by.measure != "way"):
        distance = view.distance * (by.factor + (by.measure != "way")) ** sign
    else:
        distance = view.distance * (1 + sign * by.factor) + sign * scene.length(by.offset)
    if distance <= 0:
        raise Refusal(f"The view is only {scene.length_text(view.distance)} from what it looks at.")
    told = f"Zoomed {direction}, to {scene.length_text(distance)} from the middle of the view."
    _go(scene, viewpoints.at_distance(view, distance), told)
    return []


@operation(
    touches=Aspect.NOTHING, examples={"what does the top cam see?": 'look_through("the top cam")'}
)
def look_through(scene: Scene, things: Seen) -> Prims:
    """Make a camera the user's view."""
    camera = sole_camera(scene, things)
    _go(scene, viewpoints.through(camera, scene.time), f"Looking through {camera.GetPath()}.")
    return [camera]


@operation(touches=Aspect.NOTHING, examples={"back to where I was looking": "previous_view()"})
def previous_view(scene: Scene, count: Extra = 1) -> Prims:
    """Take the user's view back to where it was before the last move, or so many moves."""
    trail = scene.context.earlier_views
    if (steps := scene.navigation.steps_back + count) > len(trail):
        known = words.counted(len(trail), "earlier view") if trail else "no earlier view"
        raise Refusal(f"I know of {known} to go back to.")
    view = trail[-steps]
    if view.camera and not scene.prims([view.camera]):
        view = replace(view, camera="")
    scene.navigation.steps_back = steps
    _go(
        scene,
        view,
        f"Went back to {f'the view through {view.camera}' if view.camera else 'the earlier view'}.",
    )
    return []


def _is_saved_view(prim: Usd.Prim) -> bool:
    return bool(prim.GetParent().GetName() == _FOLDER)


def _cameras(scene: Scene) -> Prims:
    return sorted(
        scene.of_type(UsdGeom.Camera), key=lambda p: words.natural_order(str(p.GetPath()))
    )


@operation(
    touches=Aspect.PRIMS | Aspect.POSE | Aspect.PROPERTIES,
    examples={"bookmark this angle as Porch": 'save_view(name="Porch")'},
)
def save_view(scene: Scene, name: Words = "View") -> Prims:
    """Keep the user's present view under a name, as a camera in the stage's Views folder."""
    if not scene.context.viewpoint:
        raise Refusal("There is no viewport here, and so no view to save. Add a camera instead.")
    view, home = _now(scene), scene.home()
    scene.navigation.saved = view
    folder = home.GetChild(_FOLDER)
    folder = folder if folder and folder.IsActive() else scene.define(_FOLDER, "Scope", home)
    prim = transforms.define_at_origin(scene, name, "Camera", folder)
    transforms.set_pose(scene, prim, view.pose)
    camera, width = UsdGeom.Camera(prim), Gf.Camera.DEFAULT_HORIZONTAL_APERTURE
    camera.CreateHorizontalApertureAttr(width)
    camera.CreateVerticalApertureAttr(width * view.field[1] / view.field[0])
    camera.CreateFocalLengthAttr(width / 2 / view.field[0])
    camera.CreateClippingRangeAttr(Gf.Vec2f(view.distance / 1000, view.distance * 10_000))
    interest = prim.CreateAttribute(viewpoints.CENTRE_OF_INTEREST, Sdf.ValueTypeNames.Vector3d)
    interest.Set(Gf.Vec3d(0, 0, -view.distance))
    return [prim]


@operation(touches=Aspect.NOTHING, examples={"visit the TopCam view": 'go_to_view("TopCam")'})
def go_to_view(scene: Scene, name: Words) -> Prims:
    """Take the user's view to a saved one, or to where a camera stands."""
    if not (cameras := _cameras(scene)):
        raise Refusal("The stage has no saved view and no camera.")
    # Of two with one name, the saved view is meant.
    by_name = {prim.GetName(): prim for prim in sorted(cameras, key=_is_saved_view)}
    by_name |= {str(prim.GetPath()): prim for prim in cameras if name.startswith("/")}
    prim = by_name[linker.link(name, by_name, "view")]
    view = replace(viewpoints.through(prim, scene.time), field=_free(scene).field, camera="")
    _go(scene, view, f"Went to the view {prim.GetPath()}.")
    return [prim]


@look_up(examples={"which bookmarked views are there?": "views()"})
def views(scene: Scene) -> Answer:
    """List the saved views and the cameras, with the render camera and the one looked through."""
    cameras = _cameras(scene)
    saved = words.listed((p.GetName() for p in cameras if _is_saved_view(p)), limit=40)
    others = words.listed((p.GetPath() for p in cameras if not _is_saved_view(p)), limit=20)
    parts = [f"Saved views: {saved}." if saved else "There is no saved view."]
    if others:
        parts.append(f"Cameras: {others}.")
    parts.append(render_settings.text(scene))
    if view := scene.context.viewpoint:
        parts.append(f"You are looking through {view.camera or 'the free camera'}.")
    return Answer(cameras, " ".join(parts))


@operation(
    touches=Aspect.NOTHING,
    examples={
        "scrub to frame 12": "playback(frame=12)",
        "roll the animation": 'playback(action="play")',
    },
)
def playback(
    scene: Scene,
    action: Playback | None = None,
    frame: Time | None = None,
    step: Steps | None = None,
) -> Prims:
    """Play, pause or stop the timeline; go to a frame, or step so many frames on or back."""
    if (action, frame, step) == (None,) * 3:
        raise Question("Should I play, pause, stop, or go to a frame?")
    first, last = scene.stage.GetStartTimeCode(), scene.stage.GetEndTimeCode()
    if frame is not None or step is not None:
        frame = (scene.time if frame is None else frame) + (step or 0)
        if last > first and not first <= frame <= last:
            raise Refusal(
                f"Frame {number_text(frame)} is not on the timeline, which runs from "
                f"{number_text(first)} to {number_text(last)}."
            )
    elif action == "stop":
        frame = first
    if frame is not None:
        scene.navigation.time = scene.time = float(frame)
        scene.cache.clear()
    scene.navigation.playback = action or scene.navigation.playback
    return []
