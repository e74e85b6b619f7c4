"""A stage as one program sees it: its units, time, viewpoint, and what "it" means.

Writes go to the edit target. They reach every time sample, and prims inside instances.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdPhysics, UsdShade

from omni.chat_usd.usd import keys, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.index import CAMERA_GIZMO, EVERYWHERE, Index, is_host_prim
from omni.chat_usd.usd.lineage import Lineage
from omni.chat_usd.usd.navigation import Navigation, Viewpoint
from omni.chat_usd.usd.paths import PrimsAt, ordered, topmost
from omni.chat_usd.usd.quantities import Unit, length_text, read

Patch: TypeAlias = Any  # A recorded edit, which only `history` looks into.


@dataclass(frozen=True)
class PastEdit:
    """A program that has run. `worked_on` holds the things of each call, by their paths then."""

    patch: Patch
    worked_on: Sequence[Sequence[str]] = ()
    renamed: dict[Sdf.Path, Sdf.Path] = field(default_factory=dict)
    in_stage_units: bool | None = None  # How its bare lengths were read, if it had any.
    is_applied: bool = True


@dataclass(frozen=True)
class Context:
    """What the host and the conversation know. `camera` is camera-to-world.

    `recent` is what the last request was about, and `answers` binds phrases that were ambiguous.
    `asked_about` are the candidates of a question that this request follows and does not answer.
    `last_edits` are those of the last request, after any that it was itself a correction of.
    `from_message` is set for a model's program, whose bare lengths may be in the stage's units.
    """

    selection: Sequence[str] = ()
    time: float | None = None
    camera: Gf.Matrix4d | None = None
    right: Gf.Vec3d | None = None  # As an exported script recorded it, at any angle.
    recent: Sequence[str] = ()
    selection_is_newer: bool = False
    answers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    asset_folders: Sequence[Path] = ()
    max_new_prims: int = 10_000
    asked_about: Sequence[str] = ()
    last_edits: Sequence[PastEdit] = ()
    from_message: bool = False
    viewpoint: Viewpoint | None = None  # None where the host has no view.
    earlier_views: Sequence[Viewpoint] = ()
    unreachable: Sequence[str] = ()  # Remote files that have just failed to open.


def is_light(prim: Usd.Prim) -> bool:
    return bool(prim.HasAPI(UsdLux.LightAPI))


def is_shading(prim: Usd.Prim) -> bool:
    return bool(prim.IsA(UsdShade.NodeGraph) or prim.IsA(UsdShade.Shader))


def is_geometry(prim: Usd.Prim) -> bool:
    return bool(prim.IsA(UsdGeom.Gprim) or prim.IsA(UsdGeom.PointInstancer))


def subtree(root: Usd.Prim) -> Iterator[Usd.Prim]:
    if not root:  # To walk an expired prim would crash the host.
        raise Refusal(f"{root.GetPath()} is no longer on the stage.")
    walk = iter(Usd.PrimRange(root, EVERYWHERE))
    for prim in walk:
        if Usd.Prim.GetName(prim) == CAMERA_GIZMO:
            walk.PruneChildren()
        else:
            yield prim


def children(prim: Usd.Prim) -> list[Usd.Prim]:
    found: list[Usd.Prim] = prim.GetFilteredChildren(EVERYWHERE)
    if not prim.IsPseudoRoot():
        return [child for child in found if Usd.Prim.GetName(child) != CAMERA_GIZMO]
    return [child for child in found if not is_host_prim(f"/{child.GetName()}")]


def ancestors(prim: Usd.Prim) -> Iterator[Usd.Prim]:
    """Yield the prim's ancestors, nearest first, without the pseudo-root."""
    while (prim := prim.GetParent()) and not prim.IsPseudoRoot():
        yield prim


def contains(outer: Usd.Prim, inner: Usd.Prim) -> bool:
    return bool(inner.GetPath().HasPrefix(outer.GetPath()))


def paths_of(prims: Iterable[Usd.Prim]) -> list[str]:
    if isinstance(prims, PrimsAt):
        return prims.paths
    return [str(prim.GetPath()) for prim in prims]


def outermost(prims: Iterable[Usd.Prim]) -> list[Usd.Prim]:
    """Return the prims without repeats, and without those that lie inside another of them."""
    by_path = {prim.GetPath(): prim for prim in prims}
    roots = set(Sdf.Path.RemoveDescendentPaths(list(by_path)))
    return [prim for path, prim in by_path.items() if path in roots]


def unshared(prim: Usd.Prim) -> Usd.Prim:
    """Turn the instances around the prim into ordinary prims, and return the prim."""
    stage, path = prim.GetStage(), prim.GetPath()
    while (prim := stage.GetPrimAtPath(path)).IsInstanceProxy():
        instance = next(a for a in ancestors(prim) if not a.IsInstanceProxy())
        instance.SetInstanceable(False)
        if instance.IsInstance():
            raise Refusal(f"A stronger layer keeps {instance.GetPath()} an instance.")
    return prim


def _is_container(prim: Usd.Prim) -> bool:
    """Whether the prim holds a scene, and is not itself one model or one robot."""
    if prim.IsInstance() or is_geometry(prim):
        return False
    if prim.GetName().lower() in ("world", "scene", "root"):
        return True
    members = children(prim)
    is_robot = any(part.HasAPI(UsdPhysics.ArticulationRootAPI) for part in (prim, *members))
    is_model = Usd.ModelAPI(prim).GetKind() == "component" or prim.HasVariantSets()
    return not (is_robot or is_model or (len(members) == 1 and is_geometry(members[0])))


class Scene:
    """A stage with its index and the request's context, as operations read and edit it.

    Lengths are in stage units, in world space, at the current time.
    """

    def __init__(
        self,
        stage: Usd.Stage,
        index: Index | None = None,
        context: Context | None = None,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self.stage = stage
        self.index = Index(stage) if index is None else index
        self.context = context or Context()
        self.tick = tick
        self.revert: Callable[[Sequence[Patch]], None] = lambda _: None  # Set for a transaction.
        self.took_back = False
        self.attributes_in_metres = False  # See `replay.take_view`.
        self.in_stage_units: bool | None = None  # See `PastEdit`.
        wanted = self.context.time
        self.time = float(stage.GetStartTimeCode() if wanted is None else wanted)
        self.has_timeline = bool(stage.GetEndTimeCode() > stage.GetStartTimeCode())
        # Hints for the resolver and the reply. What changed is still read from the stage.
        self.navigation = Navigation()
        self.selected: list[Usd.Prim] = []
        self.deselects = False  # Whether `selected` holds even though it is empty.
        self.parked: dict[Sdf.Path, Gf.Vec3d] = {}  # How far each new copy was only set aside.
        self.named: dict[str, list[str]] = {}  # The paths that each phrase last stood for.
        self.meanings: dict[str, list[str]] = {}  # The same, of the program's earlier calls too.
        self.focus: Sequence[Sdf.Path | str] = []
        self.subjects: dict[Sdf.Path, None] = {}
        self.made: list[Sdf.Path] = []
        self.renamed: dict[Sdf.Path, Sdf.Path] = {}
        self.supports: dict[Sdf.Path, Sdf.Path] = {}
        self.lines: dict[Sdf.Path, Gf.Vec3d] = {}  # The way that each was lined up.
        self.python: Path | None = None  # For a child process.
        self.taken_out: dict[Sdf.Path, Any] = {}  # Of point instancers, and how each then was.
        self.side_stages: list[Usd.Stage] = []  # They last only while they are held.
        self.memo: dict[object, Any] = {}  # As `cache`, but it is emptied only by the next call.
        self.held_layers: list[Sdf.Layer] = []  # A new one would be freed if it were muted.
        self.detour = ExitStack()  # Puts back the edit target, where calls name one of their own.
        self.lent: dict[Sdf.Path, bool] | None = None  # See `instances`.
        # For the audit.
        self.opened_for_parts: set[Sdf.Path] = set()  # Instances.
        self.operations: set[str] = set()  # The names of those that have run.
        self.lineage = Lineage()
        self.effects: list[str] = []  # Sentences on side effects that the diff does not show.
        self.notes: list[str] = []  # For the reply, whether or not anything changes.
        self._cache: dict[object, Any] = {}
        self._cached_at = -1

    @property
    def cache(self) -> dict[object, Any]:
        """A store for measurements, which any edit empties."""
        if self._cached_at != self.index.edits:
            self._cache, self._cached_at = {}, self.index.edits
        return self._cache

    @property
    def metres_per_unit(self) -> float:
        return float(UsdGeom.GetStageMetersPerUnit(self.stage))

    @property
    def up_index(self) -> int:
        return 2 if UsdGeom.GetStageUpAxis(self.stage) == UsdGeom.Tokens.z else 1

    @property
    def up(self) -> Gf.Vec3d:
        return Gf.Vec3d.Axis(self.up_index)

    @property
    def right(self) -> Gf.Vec3d:
        """The level axis nearest to the viewing camera's right; +X where there is no camera.

        A view is usually from a corner, and rows, walls and moves must not follow its slant.
        """
        recorded = self.level(self.context.right or Gf.Vec3d(0))
        if recorded.GetLength() > 1e-6:
            return recorded.GetNormalized()
        x, camera = Gf.Vec3d.XAxis(), self.context.camera
        seen, depth = camera.GetRow3(0) if camera else x, Gf.Vec3d.Axis(3 - self.up_index)
        # Kit opens at exactly 45°, where rounding must not choose.
        axis = depth if abs(Gf.Dot(seen, depth)) > abs(seen[0]) * 1.001 + 1e-6 else x
        return axis if Gf.Dot(seen, axis) > -1e-6 else Gf.Vec3d(0) - axis

    @property
    def front(self) -> Gf.Vec3d:
        """The level direction towards the viewer."""
        return Gf.Cross(self.right, self.up)

    def level(self, vector: Gf.Vec3d) -> Gf.Vec3d:
        return vector - self.up * vector[self.up_index]

    def length(self, amount: object) -> float:
        """Convert a length to stage units, taking a bare number as metres."""
        quantity = read(amount, Unit.METRE, Unit.STAGE_UNIT)
        if quantity.unit is Unit.STAGE_UNIT or self.metres_per_unit == 1:
            return quantity.value
        # Rounded, so that 130 units are still 130 when they have been through metres.
        return float(f"{quantity.value / self.metres_per_unit:.14g}")

    def in_units(self, amount: Amount) -> Amount:
        """Return the amount with its offset converted from metres to stage units."""
        return amount.with_offset(self.length(amount.offset))

    def attribute_length(self, amount: object) -> float:
        """Convert a length for a named attribute to stage units.

        A bare number is already in stage units, as a property panel shows it.
        """
        quantity = read(amount, Unit.METRE, Unit.STAGE_UNIT)
        is_as_shown = quantity.unit is Unit.NONE and not self.attributes_in_metres
        return quantity.value if is_as_shown else self.length(amount)

    def length_text(self, length: float) -> str:
        return length_text(length * self.metres_per_unit)

    def prims(self, paths: Iterable[Sdf.Path | str]) -> list[Usd.Prim]:
        """Return the prims at these paths that are still on the stage and active."""
        found = map(self.stage.GetPrimAtPath, paths)
        return [prim for prim in found if prim and prim.IsActive()]

    def present(self, paths: Iterable[Sdf.Path | str]) -> list[str]:
        """Return, as text, the paths that lead to an active prim or a stand-in.

        It is quick for very many paths.
        """
        known, stages = self.index.families, self.side_stages
        return [
            path
            for path in map(str, paths)
            if path in known or self.prims([path]) or any(s.GetPrimAtPath(path) for s in stages)
        ]

    def paths_where(self, test: Callable[[Usd.Prim], object]) -> list[str]:
        """Return the paths of the prims that pass a test of type, schemas, instancing or loading.

        Only one prim of each kind is tried.
        """
        groups, get = self.index.by_kind.values(), self.stage.GetPrimAtPath
        return [path for paths in groups if test(get(next(iter(paths)))) for path in paths]

    def of_type(self, schema: type) -> PrimsAt:
        return PrimsAt(self.stage, self.paths_where(lambda prim: prim.IsA(schema)))

    def unloaded(self, within: Iterable[Usd.Prim] | None = None) -> list[str]:
        """The payloads that are not loaded, on the whole stage or at and in some prims."""
        found = self.paths_where(lambda prim: not prim.IsLoaded())
        if found and within is not None:
            found = list(set(found).intersection(self.index.below(paths_of(within))))
        return ordered(topmost(found))

    def require_loaded(self, prims: Iterable[Usd.Prim]) -> None:
        if missing := self.unloaded(prims):
            raise Refusal(f"That needs the payload of {words.listed(missing)}. Load it first.")

    def unloaded_note(self) -> str:
        """Return a sentence that says how many unloaded payloads an answer left out, or ""."""
        count = len(self.unloaded())
        return f" I did not look in {words.counted(count, 'unloaded payload')}." if count else ""

    def world(self, prim: Usd.Prim, time: float | None = None) -> Gf.Matrix4d:
        time = self.time if time is None else time
        transforms = self.cache.get(("transforms", time))
        if transforms is None:
            transforms = self.cache["transforms", time] = UsdGeom.XformCache(time)
        return transforms.GetLocalToWorldTransform(prim)

    def is_visible(self, prim: Usd.Prim) -> bool:
        return bool(UsdGeom.Imageable(prim).ComputeVisibility(self.time) != "invisible")

    def editable(self, prim: Usd.Prim) -> Usd.Prim:
        """Return the prim, after un-instancing any ancestor that would swallow an edit to it."""
        self.tick()
        if prim and prim.GetStage() != self.stage:
            raise Refusal(f"{prim.GetPath()} is only a copy that a point instancer draws.")
        prim = self.stage.GetPrimAtPath(prim.GetPath())
        if prim.IsInstanceProxy():
            for instance in reversed(list(filter(Usd.Prim.IsInstance, ancestors(prim)))):
                self._note_opened(instance)
        return unshared(prim)

    def update(self, attribute: Usd.Attribute, change: Callable[[Any], object]) -> None:
        """Change the value at every time that has one."""
        attribute = self.editable(attribute.GetPrim()).GetAttribute(attribute.GetName())
        if keys.has_spline(attribute):
            keys.change_spline(attribute, change)
            return
        times = attribute.GetTimeSamples()
        if not times or attribute.Get() is not None:
            times.append(Usd.TimeCode.Default())
        # All are read first: one sample in a stronger layer hides the weaker layer's others.
        for time, value in [(time, change(attribute.Get(time))) for time in times]:
            attribute.Set(value, time)

    def write(self, attribute: Usd.Attribute, value: object) -> None:
        self.update(attribute, lambda _: value)

    def write_each(self, values: Iterable[tuple[Usd.Attribute, object]]) -> None:
        """As `write`, for many attributes that exist. USD then sends one notice for them all."""
        batch, others = [], []
        for attribute, value in values:
            self.tick()
            if self.is_plain(attribute):
                batch.append((attribute, value))
            else:
                others.append((attribute.GetPath(), value))
        with Sdf.ChangeBlock():
            for attribute, value in batch:
                Usd.Attribute.Set(attribute, value)
        for path, value in others:  # Opening an instance for one ends its other prims.
            self.write(self.stage.GetAttributeAtPath(path), value)

    def is_plain(self, attribute: Usd.Attribute) -> bool:
        """Whether setting its default is all that an edit takes."""
        prim = Usd.Attribute.GetPrim(attribute)
        is_own = Usd.Prim.GetStage(prim) == self.stage and not Usd.Prim.IsInstanceProxy(prim)
        return bool(is_own and not keys.is_keyed(attribute))

    def home(self) -> Usd.Prim:
        """Where new prims go: the default prim if it is a container, else `/World`."""
        prim = self.stage.GetDefaultPrim()
        if prim and prim.IsActive() and _is_container(prim):
            return prim
        world = self.stage.GetPrimAtPath("/World")
        if world and (not world.IsActive() or world.IsInstance() or is_geometry(world)):
            return self.stage.GetPseudoRoot()
        if not world or not world.IsDefined():
            was_empty = not children(self.stage.GetPseudoRoot())
            world = self.stage.DefinePrim("/World", "Xform")
            if was_empty and self.stage.GetEditTarget().GetLayer() == self.stage.GetRootLayer():
                self.stage.SetDefaultPrim(world)
        return world

    def sole_asset(self) -> Usd.Prim | None:
        """Return the one model or robot that the stage consists of; None for a scene."""
        tops = children(self.stage.GetPseudoRoot())
        solid = [top for top in tops if any(map(is_geometry, subtree(top)))]
        return solid[0] if len(solid) == 1 and not _is_container(solid[0]) else None

    def free_path(self, parent: Sdf.Path, name: str) -> Sdf.Path:
        """Return an unused path for a child of `parent`, numbering `name` if it is taken.

        A deactivated prim holds on to its name, so it is passed over like any other.
        """
        name = words.identifier(name)
        if not self.stage.GetPrimAtPath(parent.AppendChild(name)):
            return parent.AppendChild(name)
        stem = name.rstrip("0123456789")
        digits = name.removeprefix(stem)
        # Digits count only if set apart or padded: UR10 is a name, and Rack_C04 the fourth.
        if not (digits and stem.strip("_") and (stem.endswith("_") or digits.startswith("0"))):
            stem, digits = f"{name}_", "1"
        taken = set(self.stage.GetPrimAtPath(parent).GetAllChildrenNames())
        names = (f"{stem}{n:0{len(digits)}}" for n in range(int(digits) + 1, 10**20))
        return parent.AppendChild(next(name for name in names if name not in taken))

    def rooted(self, name: str) -> str:
        """Make a whole path of a name such as `Props/Box`, if its first part names one prim."""
        if (first := name.partition("/")[0]) and first != name and " " not in name:
            known = self.index.by_word.get("".join(words.stems(first)[:1]), ())
            if len(found := [path for path in known if path.endswith(f"/{first}")]) == 1:
                return found[0] + name.removeprefix(first)
        return name

    def folder(self, path: str) -> Usd.Prim:
        """The prim at a path, with groups made for the parts of it that are missing."""
        prim = self.stage.GetPseudoRoot()
        for name in filter(None, path.split("/")):
            known = prim.GetChild(words.identifier(name))
            prim = known if known and known.IsActive() else self.define(name, "Xform", prim)
        return prim

    def define(self, name: str, type_name: str, parent: Usd.Prim | None = None) -> Usd.Prim:
        """Define a new prim. `name` may be a whole path, or text that is no valid name."""
        if (name := self.rooted(name)).startswith("/"):
            folder, _, name = name.rstrip("/").rpartition("/")
            parent = self.folder(folder)
        parent = self.opened(parent or self.home())
        prim = self.stage.DefinePrim(self.free_path(parent.GetPath(), name), type_name)
        label(prim, name)
        return prim

    def opened(self, prim: Usd.Prim) -> Usd.Prim:
        """Return the prim, un-instanced if need be so that it can take children."""
        prim = self.editable(prim)
        if prim.IsInstance():
            self._note_opened(prim)
            prim.SetInstanceable(False)
        return prim

    def _note_opened(self, instance: Usd.Prim) -> None:
        """Before it is opened, so that it can be closed again as it was."""
        self.opened_for_parts.add(instance.GetPath())
        if self.lent is not None:
            spec = self.stage.GetEditTarget().GetPrimSpecForScenePath(instance.GetPath())
            self.lent[instance.GetPath()] = bool(spec and spec.HasInfo("instanceable"))

    def note_renamed(self, old: Sdf.Path, new: Sdf.Path) -> None:
        """Record a rename in `renamed`, which maps paths before the program to paths now."""
        first = next((first for first, now in self.renamed.items() if now == old), old)
        self.renamed[first] = new
        if first == new:
            del self.renamed[first]

    def allow_new(self, count: int) -> None:
        if count > self.context.max_new_prims:
            raise Refusal(f"One request may make at most {self.context.max_new_prims:,} prims.")


def label(prim: Usd.Prim, name: str) -> None:
    """Keep the name that the user gave, where the prim's own could not."""
    if words.identifier(name) != name.strip():
        prim.SetMetadata("displayName", name.strip())
    elif prim.GetMetadata("displayName"):
        prim.SetMetadata("displayName", "")
