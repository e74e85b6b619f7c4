"""Puts a diff into plain sentences. The program's hints only choose what to look at."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdPhysics, UsdShade

from omni.chat_usd.stage import colours, geometry, looks, transforms, values, words
from omni.chat_usd.stage.diff import Diff, Pose, State, Track
from omni.chat_usd.stage.layer_diff import ROOT
from omni.chat_usd.stage.looks import Look
from omni.chat_usd.stage.quantities import number_text
from omni.chat_usd.stage.scene import Scene, children, is_light, is_shading

WHO = "\0"  # Where a sentence names its prims, so that equal sentences can be joined.
_MOST_SENTENCES = 10
_LOOK_PROPERTIES = ("material:binding", "primvars:display")
_PHYSICS = {
    "PhysicsRigidBodyAPI": (f"Made {WHO} a rigid body", f"{WHO} is no longer a rigid body"),
    "PhysicsCollisionAPI": (f"Gave {WHO} a collider", f"Removed the collider of {WHO}"),
}
_FACT_NAMES = {"startTimeCode": "first frame", "endTimeCode": "last frame"}
_IMPLIED_SCHEMAS = frozenset(
    {"MaterialBindingAPI", "PhysicsMassAPI", "PhysicsMeshCollisionAPI", "ShapingAPI"}
)


def _spaced(name: str) -> str:
    return " ".join(words.split(name.removeprefix("inputs:").removeprefix("physics:")))


def _shift_text(scene: Scene, shift: Gf.Vec3d) -> str:
    floor = max(1e-4 * shift.GetLength(), 1e-6 / scene.metres_per_unit)
    return words.listed(
        f"{scene.length_text(abs(shift[axis]))} "
        + (
            ("up" if shift[axis] > 0 else "down")
            if axis == scene.up_index
            else f"along {'+' if shift[axis] > 0 else '-'}{'XYZ'[axis]}"
        )
        for axis in sorted(range(3), key=lambda axis: axis != scene.up_index)
        if abs(shift[axis]) > floor
    )


def _turn(old: Gf.Matrix4d, new: Gf.Matrix4d) -> Gf.Rotation:
    start, end = (Gf.Transform(matrix).GetRotation().GetQuat() for matrix in (old, new))
    turn = end * start.GetInverse()
    return Gf.Rotation(turn if turn.GetReal() >= 0 else -turn)


def _turn_text(scene: Scene, turn: Gf.Rotation) -> str:
    along = transforms.axis_letter(Gf.Vec3d(*(round(part, 4) for part in turn.axis)))
    angle = number_text(round(turn.angle, 2))
    if along and along[0] == "XYZ"[scene.up_index]:
        return f"{angle}° {'anticlockwise' if along[1] > 0 else 'clockwise'}"
    return f"{'-' * (along[1] < 0)}{angle}° about {along[0]}" if along else f"{angle}°"


def _animation_text(scene: Scene, prim: Usd.Prim, times: list[float]) -> str:
    first, last = min(times), max(times)
    steps = max(1, min(int(4 * (last - first)), 400))
    poses = [scene.world(prim, first + (last - first) * step / steps) for step in range(steps + 1)]
    spin = round(sum(_turn(a, b).angle for a, b in pairwise(poses)), 1)
    middle = scene.world(prim).GetInverse().Transform(geometry.centre(scene, prim))
    travel = _shift_text(scene, poses[-1].Transform(middle) - poses[0].Transform(middle))
    doings = words.listed(
        filter(None, (travel and f"moves {travel}", spin and f"turns {number_text(spin)}°"))
    )
    return f"Animated {WHO} from frame {number_text(first)} to {number_text(last)}{doings and f': it {doings}'}"


def _pose_sentences(scene: Scene, prim: Usd.Prim, old: Pose, new: Pose) -> Iterator[str]:
    def times(pose: Pose) -> set[tuple[str, float]]:
        return {(name, time) for name, track in pose.keyed_ops.items() for time, _ in track.keys}

    if added := times(new) - times(old):
        keyed = {name for name, _ in added}
        yield _animation_text(scene, prim, [time for name, time in times(new) if name in keyed])
    elif times(old) - times(new):
        yield f"Removed {'keyframes' if new.keyed_ops else 'the animation'} of {WHO}"
    elif Gf.IsClose(old.local, new.local, 1e-9):
        yield f"Changed the keyframes of {WHO}"
    if Gf.IsClose(old.local, new.local, 1e-9):
        return
    always = " at every frame" if new.keyed_ops and not added else ""
    factors = [
        new.world.GetRow3(a).GetLength() / (old.world.GetRow3(a).GetLength() or 1) for a in range(3)
    ]
    resized = any(abs(factor - 1) > 1e-6 for factor in factors)
    turn = _turn(old.world, new.world)
    anchors = [Gf.Vec3d()]
    if (resized or turn.angle > 1e-3) and new.world.GetDeterminant():
        box = geometry.bounds(scene, prim)
        anchors += map(
            new.world.GetInverse().Transform, (box.GetMidpoint(), geometry.base(scene, box))
        )
    shift = min(
        (new.world.Transform(a) - old.world.Transform(a) for a in anchors), key=Gf.Vec3d.GetLength
    )
    said = False
    if moved := _shift_text(scene, shift):
        yield (said := f"Moved {WHO} {moved}{always}{_resting(scene, prim, ', onto')}")
    if turn.angle > 1e-3:
        yield (said := f"Turned {WHO} {_turn_text(scene, turn)}{always}")
    if resized:
        uniform = max(factors) - min(factors) < 1e-6
        size = f"; it is now {geometry.size_text(scene, prim)}" * geometry.has_shape(scene, prim)
        yield (
            said := f"Scaled {WHO} by {number_text(factors[0])}{size}"
            if uniform
            else f"Resized {WHO}{size}"
        )
    if not said:
        yield f"Changed the transform of {WHO}"


def _resting(scene: Scene, prim: Usd.Prim, word: str) -> str:
    hinted = scene.prims(filter(None, [scene.supports.get(prim.GetPath())]))
    return "".join(
        f"{word} {base.GetPath()}" for base in hinted if geometry.rests_on(scene, prim, base)
    )


def _look_sentences(diff: Diff, path: Sdf.Path, old: State, new: State) -> Iterator[str]:
    pairs = [
        (old.looks[part], look)
        for part, look in new.looks.items()
        if old.looks.get(part, look) != look
    ]
    some = "parts of " if len(pairs) < len(new.looks) else ""
    for before, after in dict.fromkeys(pairs):
        fresh = not after.material or Sdf.Path(after.material) in diff.added
        if after.material != before.material and not fresh:
            yield f"Gave {some}{WHO} the material {after.material}"
            continue
        if after.color != before.color and after.color:
            yield f"Made {some}{WHO} {colours.describe(after.color)}"
        if finish := values.finish_texts(after, before):
            yield f"Gave {some}{WHO} {words.listed(finish)}"
        if replace(after, material="", color=after.color or before.color) == replace(
            before, material=""
        ):
            yield f"Changed the material of {some}{WHO}"


def _fact_sentences(old: State, new: State, owner: str = WHO) -> Iterator[str]:
    for key in dict.fromkeys([*new.facts, *old.facts]):
        before, after = old.facts.get(key), new.facts.get(key)
        if before == after or (
            key != "loaded" and old.facts.get("loaded") != new.facts.get("loaded")
        ):
            continue
        if key == "variants" and after:
            chosen = (
                f"{name} to {value}"
                for name, value in after.items()
                if (before or {}).get(name) != value
            )
            yield f"Switched the variant {words.listed(chosen) or 'selection'} on {WHO}"
        elif key == "instance":
            yield f"Made {WHO} an instance" if after else f"{WHO} is no longer an instance"
        elif key == "loaded":
            yield f"{'Loaded' if after else 'Unloaded'} {WHO}"
        elif key == "schemas" and before is not None and after is not None:
            for name in sorted(
                (before ^ after) - (_IMPLIED_SCHEMAS if _shows_itself(old, new) else set())
            ):
                plain = (f"Applied {name} to {WHO}", f"Removed {name} from {WHO}")
                yield _PHYSICS.get(name, plain)[name in before]
        elif key == "sources":
            if not _recomposed(old, new):
                yield f"Changed what {WHO} references"
        else:
            yield f"Set the {_FACT_NAMES.get(key) or _spaced(key)} of {owner} to {values.value_text(after)}"


def _shows_itself(old: State, new: State) -> bool:
    return old.properties != new.properties


def _recomposed(old: State, new: State) -> bool:
    return any(old.facts.get(key) != new.facts.get(key) for key in ("variants", "loaded"))


def _property_sentences(
    scene: Scene, prim: Usd.Prim, old: State, new: State, told: tuple[str, ...]
) -> Iterator[str]:
    changed = [
        n
        for n in dict.fromkeys([*new.properties, *old.properties])
        if old.properties.get(n) != new.properties.get(n)
    ]
    for name in changed:
        if name.startswith(told) or (
            name in ("extent", "physics:approximation") and (changed[1:] or old.facts != new.facts)
        ):
            continue
        fallback = Track(prim.GetPrimDefinition().GetAttributeFallbackValue(name))
        before, after = old.properties.get(name, fallback), new.properties.get(name, fallback)
        always = " at every frame" if after.keys else ""
        if after.keys and (
            [t for t, _ in after.keys] != [t for t, _ in before.keys] or before.value == after.value
        ):
            keys = (
                f"{values.attribute_text(scene, name, v)} at frame {number_text(t)}"
                for t, v in after.keys
            )
            yield f"Keyed the {_spaced(name)} of {WHO}: {words.listed(keys, limit=4)}"
        elif name == "visibility":
            yield f"{'Hid' if after.value == UsdGeom.Tokens.invisible else 'Showed'} {WHO}{always}"
        elif name == "physics:mass" and after.value:
            kilograms = after.value * UsdPhysics.GetStageKilogramsPerUnit(scene.stage)
            yield f"Set the mass of {WHO} to {number_text(kilograms)} kg"
        elif not prim.HasProperty(name):
            yield f"{'Changed' if name in new.properties else 'Removed'} the {_spaced(name)} of {WHO}"
        elif isinstance(after.value, list):
            yield f"Pointed the {_spaced(name)} of {WHO} at {words.listed(after.value) or 'nothing'}"
        else:
            was = f" (it was {values.attribute_text(scene, name, before.value)})" * (
                before.value is not None
            )
            yield f"Set the {_spaced(name)} of {WHO} to {values.attribute_text(scene, name, after.value)}{always}{was}"


def _new_prim_sentence(scene: Scene, diff: Diff, prim: Usd.Prim) -> str:
    text = f"Added {WHO}"
    if any(
        path.HasPrefix(prim.GetPath()) for path in scene.renamed.values() if path != prim.GetPath()
    ):
        return text  # A new parent for old prims has no look or size of its own.
    found = {looks.look_of(scene, part) for part in looks.painted_parts(prim, 50)}
    if is_light(prim):
        light = UsdLux.LightAPI(prim)
        tint = colours.describe(light.GetColorAttr().Get(scene.time))
        text += f", a {tint} {_spaced(prim.GetTypeName())} of intensity {number_text(light.GetIntensityAttr().Get(scene.time))}"
    elif len(found) == 1 and (look := found.pop()).material and not is_shading(prim):
        if Sdf.Path(look.material) not in diff.added:
            text += f" with the material {look.material}"
        else:
            colour = f"{colours.describe(look.color)} " if look.color else ""
            finish = words.listed(values.finish_texts(look, Look()))
            text += f" with {'an' if colour[:1] in tuple('aeiou') else 'a'} {colour}material{finish and f' ({finish})'}"
    text += _resting(scene, prim, " on")
    if geometry.has_shape(scene, prim):
        text += f", {geometry.size_text(scene, prim)}"
    traits = {
        "a rigid body": prim.HasAPI(UsdPhysics.RigidBodyAPI),
        "animated": transforms.is_animated(prim),
    }
    traits["hidden"] = prim.IsA(UsdGeom.Imageable) and not scene.is_visible(prim)
    return text + "".join(f", {trait}" for trait, holds in traits.items() if holds)


def _headline_prims(scene: Scene, prim: Usd.Prim) -> list[Usd.Prim]:
    """Within a new subtree, the prims that a person would say were added."""
    path = prim.GetPath()
    holds_subject = any(other != path and other.HasPrefix(path) for other in scene.subjects)
    is_wrapper = holds_subject or prim.IsA(UsdGeom.Scope) or str(path) == "/World"
    if is_wrapper and path not in scene.subjects and (inner := children(prim)):
        return [found for child in inner for found in _headline_prims(scene, child)]
    return [prim]


def _existence_sentences(
    scene: Scene, diff: Diff, moves: dict[Sdf.Path, Sdf.Path], quiet: set[Sdf.Path]
) -> Iterator[tuple[Sdf.Path, str]]:
    roots = scene.prims(Sdf.Path.RemoveDescendentPaths(diff.added))
    new = [
        p
        for root in roots
        for p in _headline_prims(scene, root)
        if p.GetPath() not in moves.values()
    ]
    worn = {look.material for _, state in diff.edited.values() for look in state.looks.values()}
    worn |= {
        str(material.GetPath())
        for prim in new
        if not is_shading(prim)
        for material in looks.materials_of(prim)
    }
    for prim in sorted(new, key=lambda prim: words.natural_order(str(prim.GetPath()))):
        if str(prim.GetPath()) not in worn and quiet.isdisjoint(prim.GetPath().GetPrefixes()):
            yield prim.GetPath(), _new_prim_sentence(scene, diff, prim)
    for old, path in moves.items():
        parent = path.GetParentPath()
        renamed = parent == old.GetParentPath()
        suffix = "" if path.name == old.name else f" as {path.name}"
        yield (
            old,
            f"Renamed {WHO} to {path.name}" if renamed else f"Put {WHO} under {parent}{suffix}",
        )
    for path in Sdf.Path.RemoveDescendentPaths(diff.removed):
        if path not in moves and quiet.isdisjoint(path.GetPrefixes()):
            kept = scene.stage.GetPrimAtPath(path)
            yield (
                path,
                f"Removed {WHO}{' (by deactivation)' if kept and not kept.IsActive() else ''}",
            )


def _edit_sentences(
    scene: Scene, diff: Diff, quiet: set[Sdf.Path], moved: bool
) -> Iterator[tuple[Sdf.Path, str]]:
    restyled = {path for path, (old, new) in diff.edited.items() if old.looks != new.looks}
    # A material that was edited for the sake of one prim is told of as that prim's look.
    behind = {
        Sdf.Path(look.material)
        for path in restyled
        for look in diff.edited[path][1].looks.values()
        if look.material
        and look.material != str(path)
        and Sdf.Path(look.material) not in scene.subjects
    }
    for path, (old, new) in diff.edited.items():
        prim, above = scene.stage.GetPrimAtPath(path), set(path.GetPrefixes()[:-1])
        if path == ROOT:
            hidden = (
                {"defaultPrim": old.facts.get("defaultPrim")}
                if diff.added and "defaultPrim" not in old.facts
                else {}
            )
            yield from (
                (path, text)
                for text in _fact_sentences(old, State(new.facts | hidden), "the stage")
            )
            continue
        if above & quiet or (is_shading(prim) and (behind & {path, *above} or restyled & above)):
            continue
        sentences = list(_fact_sentences(old, new))
        if path not in quiet:
            told: tuple[str, ...] = ()
            if restyled & {path, *above}:
                told = (
                    *_LOOK_PROPERTIES,
                    "inputs:color",
                    *(("inputs:",) if prim.IsA(UsdShade.Material) else ()),
                )
            if path in restyled and not restyled & above:
                sentences += _look_sentences(diff, path, old, new)
            if old.pose and new.pose and not old.pose.same_as(new.pose):
                sentences += _pose_sentences(scene, prim, old.pose, new.pose)
            sentences += _property_sentences(scene, prim, old, new, told)
        yield from (
            (path, text) for text in sentences if not (moved and text.startswith("Pointed"))
        )


def describe(scene: Scene, diff: Diff) -> str:
    added, removed = set(diff.added), set(diff.removed)
    moves = {old: new for old, new in scene.renamed.items() if old in removed and new in added}
    # A new variant or payload changes everything below it, which needs no telling.
    quiet = {path for path, states in diff.edited.items() if _recomposed(*states)}
    grouped: dict[str, dict[Sdf.Path, None]] = {}
    for path, sentence in (
        *_existence_sentences(scene, diff, moves, quiet),
        *_edit_sentences(scene, diff, quiet, bool(moves)),
    ):
        grouped.setdefault(sentence, {})[path] = None
    sentences = [
        (_plural(text) if len(paths) > 1 else text).replace(WHO, words.listed(paths, limit=6)) + "."
        for text, paths in grouped.items()
    ] or [f"Edited {words.listed(diff.paths)}."]
    if (extra := len(sentences) - _MOST_SENTENCES) > 0:
        sentences[_MOST_SENTENCES:] = [
            f"There {'is' if extra == 1 else 'are'} {words.counted(extra, 'more change')}."
        ]
    return " ".join(sentences)


def _plural(text: str) -> str:
    for one, several in (
        (f"{WHO} is no longer", f"{WHO} are each no longer"),
        ("; it is now", "; each is now"),
        (": it ", ": each "),
        (f"Made {WHO} a", f"Made each of {WHO} a"),
    ):
        text = text.replace(one, several)
    return text
