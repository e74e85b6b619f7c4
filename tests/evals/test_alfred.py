import pytest
from pxr import Usd

from evals import alfred, task_sets
from evals.checks.outcome import Outcome
from evals.product import Turn
from evals.verdict import Verdict, judge
from tests.support.alfred import commit
from training.alfred_clone import Clone

ORDER = 'Stow a "mug" somewhere'


def episode(receptacle):
    poses = [("Mug_a", 0.1, 0.8), ("Mug_a", 0.1, 0.8), ("Apple_b", -0.3, 0.85)]
    pickup = {"action": "PickupObject", "objectId": "Mug|+00.10|+00.80|+00.00"}
    pickup["coordinateReceptacleObjectId"] = ["Desk", [0, 0, 0, 0, 0, 0]]
    put = {"action": "PutObject", "receptacleObjectId": "Sofa|+03.00|+00.00|+00.00"}
    things = [
        {"objectName": name, "position": {"x": x, "y": y, "z": 0}, "rotation": {"y": 0}}
        for name, x, y in poses
    ]
    return {
        "task_type": "pick_and_place_simple",
        "pddl_params": {
            "object_target": "Mug",
            "parent_target": receptacle,
            "object_sliced": False,
        },
        "scene": {"floor_plan": "Den", "object_poses": things},
        "plan": {"high_pddl": [{"planner_action": pickup}, {"planner_action": put}]},
        "turk_annotations": {"anns": [{"task_desc": ORDER}, {"task_desc": "Shift a mug"}]},
    }


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alfred")
    files = {
        f"data/json_2.1.0/valid_unseen/task/trial_{goal}/traj_data.json": episode(goal)
        for goal in ("Sofa", "Fridge")
    }
    layout = {"Desk|+00.00|+00.00|+00.00": [0, 1, 180, 30], "Fridge|-03.00|0|0": [-3, 1, 180, 30]}
    pin = commit(folder / "clone", files | {"gen/layouts/Den-openable.json": layout})
    (folder / "pin.toml").write_text(pin, "utf-8")
    alfred.build(Clone(folder / "clone", folder / "pin.toml"), "valid_unseen", folder / "set")
    return {task.id: task for task in task_sets.load([folder / "set/tasks.toml"])}


def test_each_annotator_has_a_task_on_a_stage_that_keeps_the_distractors(tasks):
    assert len(tasks) == 4 and tasks["annotator0.Sofa"].say == [ORDER]
    stage = Usd.Stage.Open(str(tasks["annotator0.Sofa"].scene))
    prims = stage.GetDefaultPrim().GetChildren()
    at = {prim.GetName(): prim.GetAttribute("xformOp:translate").Get() for prim in prims}
    assert sorted(at) == ["Apple", "Desk", "Floor", "Fridge", "Mug_1", "Mug_2", "Sofa"]
    assert at["Mug_1"][1] == at["Mug_2"][1] == pytest.approx(0.75 + 0.09 / 2)
    assert (at["Mug_1"] - at["Mug_2"]).GetLength() > 0.09


@pytest.mark.parametrize(
    ("goal", "moves", "verdict"),
    [
        ("Sofa", {"Mug_1": (3, 0.495, 0)}, Verdict.RIGHT),
        ("Sofa", {"Mug_2": (3, 0.495, 0)}, Verdict.RIGHT),
        ("Fridge", {"Mug_1": (-3, 1, 0)}, Verdict.RIGHT),
        ("Sofa", {}, Verdict.WRONG),
        ("Sofa", {"Mug_1": (3, 0.045, 0)}, Verdict.WRONG),  # Sunk into it.
        ("Sofa", {"Mug_1": (-3, 1, 0)}, Verdict.WRONG),
        ("Sofa", {"Mug_1": (3, 0.495, 0), "Mug_2": (3.2, 0.495, 0)}, Verdict.WRONG),
        ("Sofa", {"Mug_1": (3, 0.495, 0), "Apple": (3.2, 0.495, 0)}, Verdict.WRONG),
    ],
)
def test_one_thing_of_the_type_must_arrive_and_nothing_else_move(tasks, goal, moves, verdict):
    task = tasks[f"annotator0.{goal}"]
    before = Usd.Stage.Open(str(task.scene))
    after = Usd.Stage.Open(before.Flatten())
    for name, at in moves.items():
        after.GetAttributeAtPath(f"/World/{name}.xformOp:translate").Set(at)
    turn = Turn(ORDER, "done", "", [*moves], "", 0)
    outcome = Outcome(before, after, task.assets, "", [*moves])
    assert judge(task, [turn], outcome, is_edited=bool(moves))[0] is verdict


def test_a_folder_that_is_no_clone_is_reported(tmp_path, capsys):
    assert alfred.main([str(tmp_path / "missing"), str(tmp_path / "set")]) == 1
    assert "does not hold ALFRED" in capsys.readouterr().err
