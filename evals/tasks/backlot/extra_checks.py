"""Words for department layers, light links, constraints and payloads."""

from pathlib import Path
from typing import Any

from pxr import Gf, Sdf, Usd, UsdGeom

from evals import measure
from evals.checks import require
from evals.checks.outcome import Outcome
from evals.checks.professional import Words
from evals.checks.professional.prims import Name
from evals.checks.professional.values import close, eq


def _opinions(file: Path) -> dict[str, str]:
    """A layer's property opinions, as they are on disk."""
    layer, paths = Sdf.Layer.OpenAsAnonymous(str(file)), list[Sdf.Path]()
    layer.Traverse("/", paths.append)
    specs = [layer.GetObjectAtPath(path) for path in paths if path.IsPropertyPath()]
    return {str(spec.path): spec.GetAsText() for spec in specs}


class Backlot(Words):
    def just(self, *allowed: str, asset: str | None = None) -> None:
        """Like `only`, and no shared asset file but `asset` was edited."""
        self.only(*allowed)
        shared = {name for name in self._outcome.changes if name.startswith("assets/")}
        require(shared <= {asset}, f"it edited {sorted(shared)}")

    def confined(self, *files: str) -> None:
        """No other layer of the scene gained, lost or changed an opinion."""
        stages = (self._outcome.before, self._outcome.after)
        was, now = (Path(stage.GetRootLayer().realPath).parent for stage in stages)
        for file in was.glob("*.usda"):
            is_kept = _opinions(file) == _opinions(now / file.name)
            require(is_kept or file.name in files, f"it edited {file.name}")

    def geometry(self, *names: Name) -> set[Sdf.Path]:
        prims = [prim for name in names for prim in self.below(name)]
        return {prim.GetPath() for prim in prims if prim.IsA(UsdGeom.Gprim)}

    def linked(self, light: Name, collection: str) -> set[Sdf.Path]:
        query = Usd.CollectionAPI(self.find(light), collection).ComputeMembershipQuery()
        paths = Usd.CollectionAPI.ComputeIncludedPaths(query, self._outcome.after)
        return self.geometry("World") & set(paths)

    def hidden(self, stage: Usd.Stage) -> set[Sdf.Path]:
        """The scene's geometry that this stage lacks or hides."""
        now = measure.by_path(stage)
        seen = {path for path, prim in now.items() if measure.is_visible(prim, self.when(None))}
        shapes = [prim for prim in self._outcome.old.values() if prim.IsA(UsdGeom.Gprim)]
        return {prim.GetPath() for prim in shapes if str(prim.GetPath()) not in seen}

    def deferred(self, name: Name) -> None:
        """With payloads unloaded, the prim is there and its geometry is not."""
        stage = Usd.Stage.Open(self._outcome.after.GetRootLayer(), Usd.Stage.LoadNone)
        require(stage.GetPrimAtPath(self.find(name).GetPath()), f"{name} is gone")
        left = filter(None, map(stage.GetPrimAtPath, self.geometry(name)))
        require(not any(prim.IsA(UsdGeom.Gprim) for prim in left), f"{name} still loads")

    def alone(self, file: str) -> Usd.Stage:
        """One file of the saved scene, as a stage."""
        stage = Usd.Stage.Open(str(Path(self._outcome.after.GetRootLayer().realPath).parent / file))
        self._scratch_stages.append(stage)
        return stage

    def picking(self, stage: Usd.Stage, variant_set: str, variant: str) -> Usd.Stage:
        """That stage, with a variant of its default prim selected in the session."""
        stage.SetEditTarget(stage.GetSessionLayer())
        stage.GetDefaultPrim().GetVariantSet(variant_set).SetVariantSelection(variant)
        return stage

    def look(self, name: Name, stage: Usd.Stage | None = None) -> Any:
        return measure.look(self.find(name, stage))

    def posed(self, name: Name, frame: float, wanted: Gf.Matrix4d) -> None:
        found = self.world(name, frame)
        close(found.ExtractTranslation(), wanted.ExtractTranslation())
        require(measure.rotation(found, wanted).angle < 0.3, f"it is turned at {frame}")

    def carried(self, name: Name, carrier: Name, first: int, last: int) -> None:
        """It keeps the offset from the carrier that it had at `first`."""
        offset = self.world(self.old(name), first) * self.world(carrier, first).GetInverse()
        for frame in range(first, last + 1):
            self.posed(name, frame, offset * self.world(carrier, frame))

    def focused(self, camera: Name, name: Name, frames: list[float]) -> None:
        """By depth or by distance, to within 15 cm."""
        unit = UsdGeom.GetStageMetersPerUnit(self._outcome.after)
        for frame in frames:
            ray = self.pos(name, frame) - self.pos(camera, frame)
            span = (Gf.Dot(ray, self.gaze(camera, frame)) - 0.15, ray.GetLength() + 0.15)
            eq(self.val(camera, "focusDistance", frame) * unit, span)

    def panel(self, light: Name) -> list[float]:
        """A rect light's two sides in metres, the shorter first."""
        world, sides = self.world(light), ("inputs:width", "inputs:height")
        return sorted(
            self.val(light, s) * world.GetRow3(i).GetLength() for i, s in enumerate(sides)
        )


def vocabulary(outcome: Outcome) -> dict[str, Any]:
    words = Backlot(outcome)
    return {name: getattr(words, name) for name in vars(Backlot) if not name.startswith("_")}
