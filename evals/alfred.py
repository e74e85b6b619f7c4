"""Builds a task set from ALFRED's pick-and-place episodes, whose orders people wrote.

ALFRED gives positions but no shapes, so each thing is a box of a size that is usual for its type.
A small thing is moved to a free spot on, or in, the nearest receptacle that could hold it.
"""

import argparse
import json
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pxr import Gf, Usd, UsdGeom

from evals import measure
from evals.checks.expectations import CONTACT, near, require
from evals.checks.outcome import Outcome
from training.alfred_clone import BadClone, Clone

Size = tuple[float, float, float]  # Width, height and depth, in metres.

_ON_THE_FLOOR: dict[str, Size] = {
    "ArmChair": (0.8, 0.45, 0.8),
    "BathtubBasin": (1.5, 0.5, 0.7),
    "Bed": (1.5, 0.6, 2.0),
    "Cart": (0.7, 0.8, 0.45),
    "CoffeeTable": (1.1, 0.45, 0.6),
    "Desk": (1.3, 0.75, 0.65),
    "DiningTable": (1.5, 0.75, 0.9),
    "Dresser": (1.3, 0.9, 0.5),
    "Fridge": (0.75, 1.8, 0.7),
    "GarbageCan": (0.3, 0.4, 0.3),
    "Ottoman": (0.7, 0.4, 0.6),
    "SideTable": (0.55, 0.65, 0.5),
    "Sofa": (2.0, 0.45, 0.9),
    "Toilet": (0.45, 0.8, 0.7),
    "TVStand": (1.3, 0.55, 0.45),
}
# Each with the share of its height that is below ALFRED's position for it.
_MOUNTED: dict[str, tuple[Size, float]] = {
    "Cabinet": ((0.45, 0.65, 0.45), 0.5),
    "CounterTop": ((1.8, 0.04, 0.6), 1.0),
    "Drawer": ((0.4, 0.14, 0.4), 0.5),
    "Microwave": ((0.5, 0.3, 0.35), 0.0),
    "Safe": ((0.4, 0.45, 0.4), 0.0),
    "Shelf": ((0.7, 0.03, 0.3), 1.0),
    "SinkBasin": ((0.5, 0.2, 0.4), 0.5),
    "CoffeeMachine": ((0.25, 0.35, 0.3), 0.0),
    "StoveBurner": ((0.25, 0.03, 0.25), 1.0),
    "HandTowelHolder": ((0.2, 0.03, 0.1), 0.5),
    "ToiletPaperHanger": ((0.16, 0.03, 0.12), 0.5),
    "TowelHolder": ((0.6, 0.03, 0.1), 0.5),
}
_CONTAINERS = "BathtubBasin Cabinet Drawer Fridge GarbageCan Microwave Safe SinkBasin".split()
_HOOKS = ("HandTowelHolder", "ToiletPaperHanger", "TowelHolder")
_SIZES_OF_THINGS: dict[Size, str] = {
    (0.08, 0.02, 0.05): "CellPhone CreditCard KeyChain Watch",
    (0.1, 0.04, 0.07): "DishSponge SoapBar",
    (0.05, 0.07, 0.05): "Egg PepperShaker SaltShaker",
    (0.18, 0.02, 0.03): "ButterKnife Fork Pen Pencil RemoteControl Spoon",
    (0.3, 0.03, 0.05): "Knife Ladle Spatula",
    (0.12, 0.02, 0.12): "CD",
    (0.24, 0.03, 0.18): "Book Cloth HandTowel Newspaper Plate",
    (0.35, 0.05, 0.25): "Laptop Pan Towel",
    (0.18, 0.11, 0.14): "AlarmClock Bowl Bread Lettuce TissueBox",
    (0.08, 0.22, 0.08): "Glassbottle PaperTowelRoll SoapBottle SprayBottle WineBottle",
    (0.13, 0.28, 0.13): "Statue Vase",
    (0.12, 0.45, 0.12): "Plunger ScrubBrush",
    (0.25, 0.22, 0.22): "BasketBall Boots Box Footstool Kettle Pot TeddyBear WateringCan",
    (0.45, 0.12, 0.3): "Pillow",
    (0.7, 0.06, 0.12): "BaseballBat TennisRacket",
}
_THINGS = {kind: size for size, kinds in _SIZES_OF_THINGS.items() for kind in kinds.split()}
_FIST = (0.09, 0.09, 0.09)  # Any other thing: an apple, a mug, a candle.
_REACH = 0.45  # How far a thing is moved to meet a receptacle, whose size is only a guess.


@dataclass
class Thing:
    kind: str
    box: Gf.Range3d


def _box(foot: Sequence[float], size: Sequence[float]) -> Gf.Range3d:
    corner = Gf.Vec3d(foot[0] - size[0] / 2, foot[1], foot[2] - size[2] / 2)
    return Gf.Range3d(corner, corner + Gf.Vec3d(*size))


def _turned(size: Size, degrees: float) -> Size:
    return size[::-1] if round(degrees / 90) % 2 else size


def _parse(identifier: str) -> tuple[str, Gf.Vec3d]:
    """An id is "Desk|x|y|z", or "Sink|x|y|z|SinkBasin" for a part."""
    kind, x, y, z, *part = identifier.split("|")
    return part[0] if part else kind, Gf.Vec3d(float(x), float(y), float(z))


def _site(action: Any) -> tuple[str, Gf.Vec3d] | None:
    """The receptacle that a step of a plan uses."""
    if "receptacleObjectId" in action:
        return _parse(action["receptacleObjectId"])
    if "coordinateReceptacleObjectId" in action:
        kind, (x, _, z, _, y, _) = action["coordinateReceptacleObjectId"]
        return kind, Gf.Vec3d(x, y, z) / 4  # Plans count in steps of 25 cm.
    return None


def _actions(episode: Any) -> list[Any]:
    return [step["planner_action"] for step in episode["plan"]["high_pddl"]]


def _receptacles(layout: dict[str, list[float]], episodes: Sequence[Any]) -> list[Thing]:
    """A layout lacks some, so those in any of the room's plans are added."""
    sites = [(*_parse(identifier), stance[2]) for identifier, stance in layout.items()]
    for kind, at in filter(None, (_site(a) for episode in episodes for a in _actions(episode))):
        # Plans give a basin's own position, and layouts that of its sink or tub.
        slack = Gf.Vec3d(0.35, 2, 0.35) if kind.endswith("Basin") else Gf.Vec3d(0.03)
        around = Gf.Range3d(at - slack, at + slack)
        if not any(kind == known and around.Contains(there) for known, there, _ in sites):
            sites.append((kind, at, 0))
    found = []
    for kind, (x, y, z), facing in sites:
        if kind in _ON_THE_FLOOR:
            found.append(Thing(kind, _box((x, 0, z), _turned(_ON_THE_FLOOR[kind], facing))))
        elif kind in _MOUNTED:  # The rest, such as bowls, are among an episode's things.
            size, below = _MOUNTED[kind]
            foot = (x, max(0, y - below * size[1]), z)
            found.append(Thing(kind, _box(foot, _turned(size, facing))))
    return found


def _room(receptacle: Thing) -> Gf.Range3d:
    """Where the foot of a thing that it holds can be."""
    low, high = receptacle.box.min, receptacle.box.max
    if receptacle.kind in _CONTAINERS:
        return receptacle.box
    return Gf.Range3d(Gf.Vec3d(low[0], high[1], low[2]), high)


def _seated(at: Gf.Vec3d, size: Size, receptacle: Thing, others: Sequence[Thing]) -> Gf.Range3d:
    """At the nearest free spot of the receptacle, or at the nearest of all if it is full."""
    room = _room(receptacle)
    middle, spare = room.GetMidpoint(), room.GetSize() - Gf.Vec3d(*size)
    xs, zs = ([middle[a] + max(spare[a], 0) * n / 17 for n in range(-8, 9)] for a in (0, 2))
    level = room.min[1] + max(0, min(at[1] - room.min[1], spare[1]))
    feet = sorted(((x, level, z) for x in xs for z in zs), key=lambda foot: math.dist(foot, at))

    def is_free(box: Gf.Range3d) -> bool:
        return all(Gf.Range3d.GetIntersection(box, other.box).IsEmpty() for other in others)

    return next(filter(is_free, (_box(foot, size) for foot in feet)), _box(feet[0], size))


def _nearest(at: Gf.Vec3d, receptacles: Sequence[Thing], reach: float = math.inf) -> Thing | None:
    gaps = [math.sqrt(_room(receptacle).GetDistanceSquared(at)) for receptacle in receptacles]
    return receptacles[gaps.index(min(gaps))] if gaps and min(gaps) <= reach else None


def _things(episode: Any, receptacles: Sequence[Thing]) -> list[Thing]:
    goal = episode["pddl_params"]
    pickup = next(action for action in _actions(episode) if action["action"] == "PickupObject")
    (_, picked_at), source = _parse(pickup["objectId"]), _site(pickup)
    things: list[Thing] = []
    for pose in episode["scene"]["object_poses"]:
        kind = pose["objectName"].partition("_")[0]
        at = Gf.Vec3d(*(pose["position"][axis] for axis in "xyz"))
        size = _turned(_THINGS.get(kind, _FIST), pose["rotation"]["y"])
        is_wanted = kind == goal["object_target"]
        if is_wanted and source and math.dist(at, picked_at) < 0.05:
            holder = _nearest(source[1], [r for r in receptacles if r.kind == source[0]])
        elif at[1] < 0.05:
            holder = None
        else:  # No episode starts with its goal met.
            allowed = [r for r in receptacles if not is_wanted or r.kind != goal["parent_target"]]
            holder = _nearest(at, allowed, _REACH)
        foot = (at[0], at[1] if at[1] >= 0.05 else 0, at[2])
        things.append(
            Thing(kind, _seated(at, size, holder, things) if holder else _box(foot, size))
        )
    return things


def _write_stage(file: Path, things: Sequence[Thing]) -> dict[str, list[str]]:
    """Returns the names of the prims of each type."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/World").GetPrim())
    whole = Gf.Range3d()
    for thing in things:
        whole.UnionWith(thing.box)
    (x, _, z), (width, _, depth) = whole.GetMidpoint(), whole.GetSize()
    floor = Thing("Floor", _box((x, -0.1, z), (width + 1, 0.1, depth + 1)))
    counts, names = Counter(thing.kind for thing in things), defaultdict[str, list[str]](list)
    for thing in (floor, *things):
        name = thing.kind + (f"_{len(names[thing.kind]) + 1}" if counts[thing.kind] > 1 else "")
        names[thing.kind].append(name)
        cube = UsdGeom.Cube.Define(stage, f"/World/{name}")
        cube.CreateSizeAttr(1)
        cube.CreateExtentAttr([Gf.Vec3f(-0.5), Gf.Vec3f(0.5)])
        x, y, z = thing.box.GetMidpoint()
        cube.AddTranslateOp().Set((x, y, -z))  # ALFRED's axes are left-handed.
        cube.AddScaleOp().Set(Gf.Vec3f(thing.box.GetSize()))
    file.parent.mkdir(parents=True, exist_ok=True)
    stage.GetRootLayer().Export(str(file))
    return names


def _holds(kind: str, receptacle: Gf.Range3d, box: Gf.Range3d) -> bool:
    if kind in _HOOKS:
        touch = Gf.Range3d(box.min - Gf.Vec3d(CONTACT), box.max + Gf.Vec3d(CONTACT))
        return not Gf.Range3d.GetIntersection(touch, receptacle).IsEmpty()
    is_over = all(receptacle.min[a] <= box.GetMidpoint()[a] <= receptacle.max[a] for a in (0, 2))
    lowest = receptacle.min[1] if kind in _CONTAINERS else receptacle.max[1]
    return is_over and bool(lowest - CONTACT <= box.min[1] <= receptacle.max[1] + CONTACT)


def vocabulary(outcome: Outcome) -> dict[str, Callable[[str, str], None]]:
    """The set's own check."""

    def boxes(stage: Usd.Stage, kind: str) -> dict[str, Gf.Range3d]:
        prims = measure.by_path(stage).values()
        of_kind = (prim for prim in prims if prim.GetName().partition("_")[0] == kind)
        return {prim.GetName(): measure.bounds([prim], outcome.start) for prim in of_kind}

    def delivered(kind: str, receptacle: str) -> None:
        """Exactly one thing of the type has moved, and a receptacle of that type holds it."""
        was, now = boxes(outcome.before, kind), boxes(outcome.after, kind)
        moved = [name for name in was if name in now and was[name] != now[name]]
        require(len(moved) == 1, f"{len(moved)} moved, not 1")
        prims = outcome.original(moved[0]), outcome.find(moved[0])
        sizes = (measure.own_size(prim, outcome.start) for prim in prims)
        require(all(map(near, *sizes)), f"{moved[0]} was resized")
        holders = boxes(outcome.after, receptacle).values()
        is_held = any(_holds(receptacle, holder, now[moved[0]]) for holder in holders)
        require(is_held, f"{moved[0]} is on or in no {receptacle}")

    return {"delivered": delivered}


def _tasks(clone: Clone, split: str, folder: Path) -> Iterator[str]:
    """Writes each episode's stage, and yields the TOML of its tasks."""
    rooms: dict[str, dict[str, Any]] = defaultdict(dict)
    for trial, file in clone.trials(split).items():
        episode = clone.read(file)
        rooms[episode["scene"]["floor_plan"]][trial] = episode
    for room, episodes in rooms.items():
        layout = clone.read(f"gen/layouts/{room}-openable.json")
        receptacles = _receptacles(layout, list(episodes.values()))
        for trial, episode in episodes.items():
            goal = episode["pddl_params"]
            if episode["task_type"] != "pick_and_place_simple" or goal["object_sliced"]:
                continue
            scene = f"scenes/{trial}/room.usda"
            names = _write_stage(folder / scene, [*receptacles, *_things(episode, receptacles)])
            kind, receptacle = goal["object_target"], goal["parent_target"]
            if not names[kind] or not names[receptacle]:
                raise ValueError(f"The stage of {trial} lacks its {kind} or its {receptacle}.")
            for number, written in enumerate(episode["turk_annotations"]["anns"]):
                order = " ".join(written["task_desc"].split())
                yield (
                    f'[annotator{number}.{trial}]\nscene = "{scene}"\n'
                    f"say = {json.dumps([order], ensure_ascii=False)}\n"
                    f"""checks = ['delivered("{kind}", "{receptacle}")']\n"""
                    f"may_change.transform = {json.dumps(names[kind])}\n"
                )


def build(clone: Clone, split: str, folder: Path) -> int:
    """Returns the number of tasks."""
    if not (tasks := list(_tasks(clone, split, folder))):
        raise ValueError(f"{clone.folder} has no pick-and-place episodes in {split}.")
    (folder / "props").mkdir(exist_ok=True)
    (folder / "extra_checks.py").write_text("from evals.alfred import vocabulary\n", "utf-8")
    head = f'# From ALFRED (MIT), {clone.source} at {clone.commit}.\nassets = "props"\n'
    (folder / "tasks.toml").write_text("\n".join([head, *tasks]), "utf-8")
    return len(tasks)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals.alfred", description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone of github.com/askforalfred/alfred")
    parser.add_argument("folder", type=Path, help="where to write the set")
    parser.add_argument("--split", choices=["valid_unseen", "valid_seen"], default="valid_unseen")
    given = parser.parse_args(arguments)
    try:
        count = build(Clone(given.clone), given.split, given.folder)
    except (BadClone, OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    print(f"Wrote {count} tasks to {given.folder}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
