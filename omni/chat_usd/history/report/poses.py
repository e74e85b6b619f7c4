"""Sentences about a prim's transform."""

from collections.abc import Iterator
from itertools import pairwise, product

from pxr import Gf, Usd

from omni.chat_usd.history.diff import Pose
from omni.chat_usd.usd import geometry, transforms, value_texts, words
from omni.chat_usd.usd.quantities import number_text
from omni.chat_usd.usd.scene import Scene

WHO = "\0"  # Where a sentence names its prims, so that equal sentences can be joined.


def resting(scene: Scene, prim: Usd.Prim, word: str) -> str:
    """Return `word` and the path of what the program put the prim on, if it really rests there."""
    for support in scene.prims(filter(None, [scene.supports.get(prim.GetPath())])):
        if geometry.rests_on(scene, prim, support):
            return f"{word} {support.GetPath()}"
    return ""


def shift_text(scene: Scene, shift: Gf.Vec3d) -> str:
    def way(axis: int) -> str:
        if axis == scene.up_index:
            return "up" if shift[axis] > 0 else "down"
        return f"along {'+' if shift[axis] > 0 else '-'}{'XYZ'[axis]}"

    noise = max(1e-4 * shift.GetLength(), 1e-6 / scene.metres_per_unit)
    axes = sorted(range(3), key=lambda axis: axis != scene.up_index)
    return words.listed(
        f"{scene.length_text(abs(shift[axis]))} {way(axis)}"
        for axis in axes
        if abs(shift[axis]) > noise
    )


def _shared_shift_text(scene: Scene, shift: Gf.Vec3d) -> str:
    """Thousands of prims may have gone the same way."""
    known: dict[Gf.Vec3d, str] = scene.cache.setdefault(shift_text, {})
    if shift not in known:
        known[shift] = shift_text(scene, shift)
    return known[shift]


def _turn(old: Gf.Matrix4d, new: Gf.Matrix4d) -> Gf.Rotation:
    start, end = (Gf.Transform(matrix).GetRotation().GetQuat() for matrix in (old, new))
    turn = end * start.GetInverse()
    return Gf.Rotation(turn if turn.GetReal() >= 0 else -turn)


def turn_text(scene: Scene, turn: Gf.Rotation) -> str:
    along = transforms.axis_letter(Gf.Vec3d(*(round(part, 4) for part in turn.axis)))
    angle = f"{number_text(round(turn.angle, 2))}°"
    if not along:
        return angle
    if along[0] == "XYZ"[scene.up_index]:
        return f"{angle} {'anticlockwise' if along[1] > 0 else 'clockwise'}"
    return f"{'-' if along[1] < 0 else ''}{angle} about {along[0]}"


def _animation_sentence(scene: Scene, prim: Usd.Prim, times: list[float]) -> str:
    first, last = min(times), max(times)
    steps = max(1, min(int(4 * (last - first)), 400))
    moments = {first + (last - first) * step / steps for step in range(steps + 1)}
    poses = [scene.world(prim, time) for time in sorted(moments.union(times[:400]))]
    middle = scene.world(prim).GetInverse().Transform(geometry.centre(scene, prim))
    doings = []
    steps_taken = [pose.Transform(middle) - poses[0].Transform(middle) for pose in poses]
    farthest = max(steps_taken, key=Gf.Vec3d.GetLength)
    # The middle of a turning thing is seldom just on its axis.
    wobble = geometry.bounds(scene, prim).GetSize().GetLength() / 200
    if travel := shift_text(scene, steps_taken[-1]):
        doings.append(f"moves {travel}")
    elif farthest.GetLength() > wobble and (reach := shift_text(scene, farthest)):
        doings.append(f"goes as far as {reach}, and back")
    if spin := round(sum(_turn(a, b).angle for a, b in pairwise(poses)), 1):
        doings.insert(0, f"turns {number_text(spin)}°")
    sizes = [abs(pose.GetDeterminant()) ** (1 / 3) for pose in (poses[0], poses[-1])]
    if sizes[0] and abs(sizes[1] / sizes[0] - 1) > 1e-4:
        doings = [f"is scaled by {number_text(sizes[1] / sizes[0])}", *doings[: bool(spin)]]
    text = f"Animated {WHO} from frame {number_text(first)} to {number_text(last)}"
    return f"{text}: it {words.listed(doings)}" if doings else text


def _anchors(scene: Scene, prim: Usd.Prim, old: Gf.Matrix4d, new: Gf.Matrix4d) -> list[Gf.Vec3d]:
    """Its pivot, and its middle and foot before and after, in its own space."""
    found = [new.GetInverse().Transform(transforms.pivot(scene, prim))]
    for pose in filter(Gf.Matrix4d.GetDeterminant, (old, new)):
        box = geometry.bounds(scene, prim, new.GetInverse() * pose)
        found += map(pose.GetInverse().Transform, (box.GetMidpoint(), geometry.base(scene, box)))
    return found


def _hinge(scene: Scene, prim: Usd.Prim, old: Gf.Matrix4d, new: Gf.Matrix4d) -> Gf.Vec3d | None:
    """A corner, or the middle of an edge or a face, that a turn left where it was."""
    step = old.GetInverse() * new
    for frame, to_world in ((step.GetInverse(), Gf.Matrix4d(1)), (new.GetInverse(), old)):
        box = geometry.bounds(scene, prim, frame)
        for stop in product(*zip(box.GetMidpoint(), box.min, box.max, strict=True)):
            point = to_world.Transform(Gf.Vec3d(*stop))
            if not shift_text(scene, step.Transform(point) - point):
                return point
    return None


def _motion_sentences(
    scene: Scene, prim: Usd.Prim, old: Gf.Matrix4d, new: Gf.Matrix4d, when: str
) -> Iterator[str]:
    if old.ExtractRotationMatrix() == new.ExtractRotationMatrix():
        if moved := _shared_shift_text(scene, new.GetRow3(3) - old.GetRow3(3)):
            yield f"Moved {WHO} {moved}{when}{resting(scene, prim, ', onto')}"
        return
    if old.IsLeftHanded() != new.IsLeftHanded():
        middle = geometry.centre(scene, prim)
        moved = shift_text(scene, middle - old.Transform(new.GetInverse().Transform(middle)))
        yield f"Mirrored {WHO}{moved and f', which took it {moved}'}"
        return
    factors = [new.GetRow3(a).GetLength() / (old.GetRow3(a).GetLength() or 1) for a in range(3)]
    resized = any(abs(factor - 1) > 1e-6 for factor in factors)
    turn = _turn(old, new)
    turned = turn.angle > 1e-3
    # It has not moved if its pivot, its middle or its foot stayed.
    anchors = [Gf.Vec3d()]
    if (resized or turned) and new.GetDeterminant():
        anchors += _anchors(scene, prim, old, new)
    shift = min((new.Transform(a) - old.Transform(a) for a in anchors), key=Gf.Vec3d.GetLength)
    moved, about = shift_text(scene, shift), ""
    if moved and turned and not resized and (hinge := _hinge(scene, prim, old, new)) is not None:
        moved, about = "", f", around {value_texts.point_text(scene, hinge)}"
    if moved:
        yield f"Moved {WHO} {moved}{when}{resting(scene, prim, ', onto')}"
    if turned:
        yield f"Turned {WHO} {turn_text(scene, turn)}{when}{about}"
    if resized:
        uniform = max(factors) - min(factors) < 1e-6
        axes = geometry.own_axes(scene, prim).items()
        sides = [name for name, axis in axes if abs(factors[axis] - 1) > 1e-6]
        only = f" in {words.listed(sides)} only" if len(sides) < 3 else ""
        text = f"Scaled {WHO} by {number_text(factors[0])}" if uniform else f"Resized {WHO}{only}"
        has_size = geometry.has_shape(scene, prim)
        yield f"{text}; it is now {geometry.size_text(scene, prim)}" if has_size else text


def pose_sentences(scene: Scene, prim: Usd.Prim, old: Pose, new: Pose) -> list[str]:
    def keys(pose: Pose) -> set[tuple[str, float]]:
        return {(name, time) for name, track in pose.keyed_ops.items() for time, _ in track.keys}

    def poses(pose: Pose) -> set[tuple[str, str]]:
        return {(name, str(key)) for name, track in pose.keyed_ops.items() for _, key in track.keys}

    if old.keyed_ops != new.keyed_ops and poses(old) == poses(new) != set():
        times = [time for _, time in keys(new)]
        return [
            _animation_sentence(scene, prim, times)
            .replace("Animated", "Retimed", 1)
            .replace(" from", " to run from", 1)
        ]
    sentences = []
    if keyed := {name for name, _ in keys(new) - keys(old)}:
        times = [time for name, time in keys(new) if name in keyed]
        sentences.append(_animation_sentence(scene, prim, times))
    elif keys(old) - keys(new):
        sentences.append(f"Removed {'keyframes' if new.keyed_ops else 'the animation'} of {WHO}")
    if old.pivots != new.pivots and new.pivots and not sentences:
        point = value_texts.point_text(scene, transforms.pivot(scene, prim))
        sentences.append(f"Put the pivot of {WHO} at {point}")
    if not Gf.IsClose(old.local, new.local, 1e-9):
        rekeyed = [
            name for name, track in new.keyed_ops.items() if _all_differ(track.keys, old, name)
        ]
        when = " at every frame" if rekeyed else ""
        sentences += _motion_sentences(scene, prim, old.world, new.world, when)
    return sentences or [f"Changed the {'keyframes' if new.keyed_ops else 'transform'} of {WHO}"]


def _all_differ(keys: tuple[tuple[float, object], ...], old: Pose, name: str) -> bool:
    earlier = dict(old.keyed_ops[name].keys) if name in old.keyed_ops else {}
    return all(earlier.get(time, value) != value for time, value in keys)
