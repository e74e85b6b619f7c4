"""Sublayers and the edit target. Nothing here writes a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

from pxr import Sdf, Tf

from omni.chat_usd.ops.arguments import NumberChange, Prims, Value, Words
from omni.chat_usd.ops.declaration import Answer, Aspect, look_up, operation
from omni.chat_usd.select import linker
from omni.chat_usd.usd import addresses, files, importing, quantities, sublayers, versions, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import NoMatch, Question, Refusal, ScriptError
from omni.chat_usd.usd.quantities import Unit, number_text
from omni.chat_usd.usd.scene import Scene
from omni.chat_usd.usd.storage import asset_paths
from omni.chat_usd.usd.sublayers import Entry

Strength: TypeAlias = Literal["strongest", "weakest"]
_GENERIC = frozenset({"the", "layer", "sublayer"})


def _abbreviates(stem: str, noun: str) -> bool:
    """As `anim_v3` does "animation". A short word would begin too many others."""
    return " " not in noun and any(len(w) > 3 and noun.startswith(w) for w in words.split(stem))


def find_layer(scene: Scene, name: str) -> Entry:
    """By its path, its file's name or words of that, or as the root, session or edit target."""
    stage, known = scene.stage, sublayers.entries(scene.stage)
    path = name.strip("@").removeprefix("./")
    found = [
        e for e in known if path in (e.identifier, e.name) or e.identifier.endswith(f"/{path}")
    ]
    roles = {"root": stage.GetRootLayer(), "session": stage.GetSessionLayer()}
    roles["edit target"] = stage.GetEditTarget().GetLayer()
    noun = " ".join(word for word in words.split(addresses.stem(path)) if word not in _GENERIC)
    if not found and (role := roles.get(noun)):
        found = [entry for entry in known if entry.layer == role]
    if not found:
        named = [entry for entry in known if entry.layer != roles["session"]]
        scores = linker.scores(noun, {addresses.stem(entry.name) for entry in named})
        sure, doubtful = linker.split_by_score(scores)
        # A whole file name that is not there is no part of another's.
        if addresses.is_usd(path) or not (sure or set(scores.values()) == {linker.MODIFIER}):
            sure, doubtful = [stem for stem in sure if scores[stem] == linker.WHOLE], []
        found = [entry for entry in named if addresses.stem(entry.name) in (sure or doubtful)]
    if not (found or addresses.is_usd(path)):
        found = [e for e in known if e.parent and _abbreviates(addresses.stem(e.name), noun)]
    if not found:
        names = words.listed((e.name for e in known if e.layer != roles["session"]), limit=20)
        raise NoMatch(f'No layer matches "{name}". The stage has {names}, and the session layer.')
    if len(choices := dict.fromkeys(entry.identifier for entry in found)) > 1:
        is_clear = len({entry.name for entry in found}) == len(choices)
        names = words.listed((e.name if is_clear else e.identifier for e in found), "or")
        raise Question(f"Which layer: {names}?")
    return found[0]


def _sublayer(scene: Scene, name: str) -> tuple[Entry, Sdf.Layer]:
    """The layer, and the one that lists it."""
    entry = find_layer(scene, name)
    if not entry.parent:
        raise Refusal(f"{entry.name} is the stage's own layer, and no sublayer.")
    return entry, entry.parent


def _place(
    scene: Scene, parent: Sdf.Layer, strength: str | None, above: str | None, below: str | None
) -> tuple[Sdf.Layer, int]:
    """The layer that is to list it, and where."""
    if not (name := above or below):
        return parent, len(parent.subLayerPaths) if strength == "weakest" else 0
    other = find_layer(scene, name)
    if other.parent:
        return other.parent, other.parent.subLayerPaths.index(other.asset) + (not above)
    if above:
        raise Refusal(f"No sublayer can be stronger than {other.name}, which lists it.")
    return other.layer, 0


def retimed(
    scene: Scene, was: Sdf.LayerOffset, offset: object, scale: Amount | None
) -> Sdf.LayerOffset:
    def frames(written: object) -> float:
        amount = quantities.read(written, Unit.FRAME, Unit.SECOND)
        rate = scene.stage.GetTimeCodesPerSecond() if amount.unit is Unit.SECOND else 1
        return float(amount.value * rate)

    stretch = was.scale if scale is None else scale(was.scale)
    if scale is not None and stretch <= 0:
        raise Refusal("A time scale must be above zero.")
    shift = was.offset if offset is None else quantities.signed_change(offset, frames)(was.offset)
    return Sdf.LayerOffset(shift, stretch)


def other_file(old: str, file: str) -> str:
    """A bare name is looked for beside the old file first."""
    beside = addresses.beside(old, file) if old else ""
    return beside if "/" not in file and os.path.isfile(beside) else file


def _open(address: str) -> Sdf.Layer:
    try:
        layer = Sdf.Layer.FindOrOpen(address) if addresses.is_usd(address) else None
    except Tf.ErrorException:
        layer = None
    if not layer:
        raise Refusal(f"{address} is not a USD layer that I can open.")
    return layer


def _insert(
    scene: Scene, layer: Sdf.Layer, parent: Sdf.Layer, place: int, timing: Sdf.LayerOffset
) -> Entry:
    stage = scene.stage
    scene.held_layers.append(layer)
    if any(entry.identifier == layer.identifier for entry in sublayers.entries(stage)):
        raise Refusal(f"{files.layer_name(layer)} is among the stage's layers already.")
    asset = layer.identifier if layer.anonymous else sublayers.as_listed(parent, layer.identifier)
    sublayers.insert(parent, asset, place, timing)
    if any(e.depth and e.layer == stage.GetRootLayer() for e in sublayers.entries(stage)):
        raise Refusal(f"{files.layer_name(layer)} contains this stage, so it cannot go inside it.")
    if stage.IsLayerMuted(layer.identifier):
        stage.UnmuteLayer(layer.identifier)
    return Entry(layer.identifier, parent, asset)


def _take_off(scene: Scene, entry: Entry, parent: Sdf.Layer) -> None:
    if scene.stage.IsLayerMuted(entry.identifier):
        scene.stage.UnmuteLayer(entry.identifier)
    sublayers.remove(parent, entry.asset)


def _swap(
    scene: Scene, old: Entry, parent: Sdf.Layer, layer: Sdf.Layer, timing: Sdf.LayerOffset
) -> Entry:
    if layer.identifier == old.identifier:
        return old
    was_muted = scene.stage.IsLayerMuted(old.identifier)
    new = _insert(scene, layer, parent, parent.subLayerPaths.index(old.asset), timing)
    _take_off(scene, old, parent)
    if was_muted:
        scene.stage.MuteLayer(new.identifier)
    return new


def _open_or_create(scene: Scene, file: str, is_new: bool) -> Sdf.Layer:
    name = file.strip("@").replace("\\", "/")
    if not is_new:
        try:
            address = importing.locate(scene, file)
        except NoMatch:
            address = ""
        if address:
            return _open(address)
    if not addresses.is_usd(name):
        if "." in addresses.file_name(name):
            raise Refusal("A layer's name must end in .usda, .usdc or .usd.")
        name = "_".join(w for w in name.split() if w.lower() not in _GENERIC) + ".usda"
    if asset_paths.is_packed(name) or not addresses.stem(name):
        raise Refusal("A new layer needs a name that ends in .usda, .usdc or .usd.")
    layer = sublayers.create(scene.stage, name, is_new)
    scene.effects.append(f"{files.layer_name(layer)} is a new layer, which a save will write.")
    return layer


@operation(
    touches=Aspect.ANYTHING,
    examples={
        "start a fresh layer dressing.usda and work in it": (
            'add_layer("dressing.usda", new=True, target=True)'
        )
    },
)
def add_layer(
    scene: Scene,
    file: Words,
    new: bool = False,
    target: bool = False,
    strength: Strength | None = None,
    above: Words | None = None,
    below: Words | None = None,
) -> Prims:
    """Add a sublayer, the strongest unless placed. With `target`, edits go to it from now on.

    With `new`, or where there is no such file, it starts empty and is written only on a save.
    """
    stage = scene.stage
    parent, place = _place(scene, stage.GetRootLayer(), strength, above, below)
    if any(entry.name == file for entry in sublayers.entries(stage)):
        raise Refusal(f"{file} is among the stage's layers already.")
    layer = _open_or_create(scene, file, new)
    _insert(scene, layer, parent, place, Sdf.LayerOffset())
    if target:
        set_edit_target(scene, layer.identifier)
    return []


@contextmanager
def _keeping_the_target(scene: Scene) -> Iterator[None]:
    """Edits go to the root layer if theirs leaves the stage, and follow a new time offset."""
    scene.detour.close()
    stage = scene.stage
    layer = stage.GetEditTarget().GetLayer()
    was_local = stage.HasLocalLayer(layer)
    yield
    if was_local:
        layer = layer if layer and stage.HasLocalLayer(layer) else stage.GetRootLayer()
        stage.SetEditTarget(stage.GetEditTargetForLocalLayer(layer))


@operation(
    touches=Aspect.ANYTHING,
    examples={"silence the layout layer": 'set_layer("layout", muted=True)'},
)
def set_layer(
    scene: Scene,
    layer: Words,
    muted: bool | None = None,
    strength: Strength | None = None,
    above: Words | None = None,
    below: Words | None = None,
    offset: Value | None = None,
    scale: NumberChange | None = None,
    file: Words | None = None,
    version: Value | None = None,
    step: versions.Step | None = None,
) -> Prims:
    """Mute, reorder or retime a sublayer, or put another file or version in its place."""
    given = (muted, strength, above, below, offset, scale, file, version, step)
    if all(each is None for each in given):
        raise ScriptError(
            "set_layer needs muted, a place, an offset, a scale, a file or a version."
        )
    entry, parent = _sublayer(scene, layer)
    timing = retimed(scene, asset_paths.sublayers_of(parent)[entry.asset], offset, scale)
    with _keeping_the_target(scene):
        if file or version is not None or step:
            address = other_file(entry.identifier, file) if file else entry.identifier
            if version is not None or step:
                address = versions.other(address, version, step)
            entry = _swap(scene, entry, parent, _open(importing.locate(scene, address)), timing)
        if muted is not None:
            (scene.stage.MuteLayer if muted else scene.stage.UnmuteLayer)(entry.identifier)
        if strength or above or below:
            home, place = _place(scene, parent, strength, above, below)
            if home != parent:
                raise Refusal(
                    f"{entry.name} is a sublayer of {files.layer_name(parent)}, and "
                    f"{above or below} is not, so they cannot be put in order."
                )
            sublayers.insert(parent, entry.asset, place, timing)
        elif offset is not None or scale is not None:
            sublayers.insert(parent, entry.asset, parent.subLayerPaths.index(entry.asset), timing)
    return []


@operation(
    touches=Aspect.ANYTHING,
    examples={"take the layout layer out of the stack": 'remove_layer("layout")'},
)
def remove_layer(scene: Scene, layer: Words) -> Prims:
    """Take a sublayer off the stage. Its file is left alone."""
    entry, parent = _sublayer(scene, layer)
    with _keeping_the_target(scene):
        _take_off(scene, entry, parent)
    return []


@operation(
    touches=Aspect.SETTINGS,
    examples={
        "in the session layer, hide the gate": (
            'set_edit_target(layer="session", once=True)\nhide("the gate")'
        )
    },
)
def set_edit_target(scene: Scene, layer: Words | None = None, once: bool = False) -> Prims:
    """Send edits to a layer, "root" or "session": from now on, or `once`, for the calls after it.

    With no layer, it ends a `once` or an `edit_variant` before the program ends.
    """
    stage = scene.stage
    scene.detour.close()
    if layer is None:
        return []
    entry = find_layer(scene, layer)
    if not (found := entry.layer) or not stage.HasLocalLayer(found):
        state = "muted. Unmute it first" if stage.IsLayerMuted(entry.identifier) else "not loaded"
        raise Refusal(f"{entry.name} is {state}.")
    sublayers.require_unlocked(found)
    if once:
        scene.detour.callback(stage.SetEditTarget, stage.GetEditTarget())
    stage.SetEditTarget(stage.GetEditTargetForLocalLayer(found))
    return []


def _line(scene: Scene, entry: Entry) -> str:
    stage, layer = scene.stage, entry.layer
    timing = asset_paths.sublayers_of(entry.parent)[entry.asset] if entry.parent else None
    is_muted = stage.IsLayerMuted(entry.identifier)
    states = {
        "root": layer == stage.GetRootLayer(),
        "session, never saved": layer == stage.GetSessionLayer(),
        "edit target": layer == stage.GetEditTarget().GetLayer(),
        "muted": is_muted,
        "missing": not (layer or is_muted),
        "locked": layer and not layer.permissionToEdit,
        "not on disk yet": layer
        and entry.parent
        and (layer.anonymous or files.is_unwritten(layer)),
        "edited since it was read": layer and layer.dirty and os.path.isfile(layer.realPath),
        "empty": layer and not layer.rootPrims and not layer.subLayerPaths,
    }
    notes = [state for state, holds in states.items() if holds]
    if timing and timing.offset:
        notes.append(f"offset {number_text(timing.offset)} frames")
    if timing and timing.scale != 1:
        notes.append(f"time scale {number_text(timing.scale)}")
    return "  " * entry.depth + entry.name + (f" ({'; '.join(notes)})" if notes else "")


def _contents(entry: Entry) -> Answer:
    if not (layer := entry.layer):
        raise Refusal(f"{entry.name} is not loaded, so I cannot say what it holds.")
    paths: list[Sdf.Path] = []
    layer.Traverse(Sdf.Path.absoluteRootPath, paths.append)
    specs = [layer.GetPrimAtPath(path) for path in sorted(filter(Sdf.Path.IsPrimPath, paths))]
    defined = [spec.path for spec in specs if spec.specifier != Sdf.SpecifierOver]
    changed = {
        spec.path: names
        for spec in specs
        if spec.specifier == Sdf.SpecifierOver
        and (names := [*spec.properties.keys(), *sorted({*spec.ListInfoKeys()} - {"specifier"})])
    }
    parts = []
    if defined:
        tops = words.listed(Sdf.Path.RemoveDescendentPaths(defined))
        parts.append(f"defines {words.counted(len(defined), 'prim')}, at and under {tops}")
    if changed:
        told = (f"{path} ({words.listed(names, limit=4)})" for path, names in changed.items())
        parts.append(f"overrides {words.listed(told, limit=12)}")
    text = f"{entry.name} {'; it '.join(parts) or 'holds no opinions on prims'}."
    return Answer([str(path) for path in (*defined, *changed)], text)


@look_up(examples={"where are my edits going?": "layers()"})
def layers(scene: Scene, layer: Words | None = None) -> Answer:
    """List the layers, strongest first, with the edit target; or say what one layer holds."""
    if layer:
        return _contents(find_layer(scene, layer))
    known, target = sublayers.entries(scene.stage), scene.stage.GetEditTarget().GetLayer()
    lines = [f"Edits go to {files.layer_name(target)}. The layers, strongest first:"]
    lines += (_line(scene, entry) for entry in known)
    return Answer([entry.identifier for entry in known], "\n".join(lines))
