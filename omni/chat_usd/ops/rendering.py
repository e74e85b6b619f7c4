"""The camera and the resolution of the stage's render."""

from pxr import Gf, UsdRender

from omni.chat_usd.ops.arguments import Prims, Seen, Words
from omni.chat_usd.ops.cameras import sole_camera
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.usd import number_lists, quantities, render_settings, words
from omni.chat_usd.usd.errors import Question, Refusal
from omni.chat_usd.usd.scene import Scene

_MOST_PIXELS = 65_536
_FORMATS = {
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "hd": (1920, 1080),
    "1440p": (2560, 1440),
    "2160p": (3840, 2160),
    "uhd": (3840, 2160),
    "2k": (2048, 1080),
    "4k": (3840, 2160),
    "8k": (7680, 4320),
}


def _pixels(written: str, now: Gf.Vec2i | None) -> Gf.Vec2i:
    found = _FORMATS.get(written.strip().lower()) or number_lists.numbers(written)
    if now and len(found) < 2 and quantities.is_change_or_share(written):
        change, _ = number_lists.pair_change(written, "resolution")
        found = [round(change(side)) for side in now] if change(0) == 0 else found
    if len(found) != 2 or not all(n == int(n) and 0 < n <= _MOST_PIXELS for n in found):
        raise Refusal(
            f'"{written}" is no resolution. Give whole pixels up to {_MOST_PIXELS}, such as '
            f"1920 x 1080, or {words.listed(_FORMATS, 'or', limit=len(_FORMATS))}."
        )
    return Gf.Vec2i(*map(int, found))


def _new_settings(scene: Scene) -> UsdRender.Settings:
    """Under /Render, where UsdRender wants them, so that they do not travel with the asset."""
    root = scene.stage.GetPseudoRoot()
    folder = root.GetChild("Render") or scene.define("Render", "Scope", root)
    return UsdRender.Settings(scene.define("Settings", "RenderSettings", folder))


@operation(
    touches=Aspect.PRIMS | Aspect.PROPERTIES | Aspect.SETTINGS,
    examples={"the top cam is the one we render from": 'set_render(camera="the top cam")'},
)
def set_render(scene: Scene, camera: Seen | None = None, resolution: Words | None = None) -> Prims:
    """Set the render camera, or the resolution ("1920 x 1080", "half"). Nothing is rendered.

    They go in the stage's RenderSettings prim, which is made if there is none, and in those of its
    products that had the same.
    """
    if not camera and not resolution:
        raise Question("Which camera or resolution should the render have?")
    chosen = sole_camera(scene, camera) if camera else None
    present = render_settings.active(scene)
    now = present.GetResolutionAttr().Get(scene.time) if present else None
    pixels = _pixels(resolution, now) if resolution else None
    settings = present or _new_settings(scene)
    stage = scene.stage
    is_in_root = stage.GetEditTarget().GetLayer() in (stage.GetRootLayer(), stage.GetSessionLayer())
    if is_in_root and stage.GetMetadata(render_settings.ACTIVE) != str(settings.GetPath()):
        stage.SetMetadata(render_settings.ACTIVE, str(settings.GetPath()))
    products = render_settings.products(settings)
    if chosen:
        old = settings.GetCameraRel().GetTargets()
        own = [(p, found) for p in products if (found := p.GetCameraRel().GetTargets())]
        alike = [p for p, found in own if found == old or len(products) == 1]
        for holder in (settings, *alike):
            scene.editable(holder.GetPrim()).GetRelationship("camera").SetTargets(
                [chosen.GetPath()]
            )
    if pixels:
        old = settings.GetResolutionAttr().Get(scene.time)
        sizes = [a for p in products if (a := p.GetResolutionAttr()).HasAuthoredValue()]
        alike = [size for size in sizes if size.Get(scene.time) == old or len(products) == 1]
        for size in (settings.GetResolutionAttr(), *alike):
            scene.write(size, pixels)
    return [chosen or settings.GetPrim()]
