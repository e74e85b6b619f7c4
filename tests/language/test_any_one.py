"""Where any of several alike will do, one is placed. Anything else still asks."""

import pytest

from omni.chat_usd.runtime.editor import Editor
from omni.chat_usd.usd.errors import Ambiguity
from tests.support import stages

THINGS = {
    "Desk": ((2, 1, 1), (0, 0, 0)),
    "Cup_1": ((0.1, 0.1, 0.1), (0, 1, 0)),
    "Cup_2": ((0.1, 0.1, 0.1), (9, 0, 0)),
    "Cup_3": ((0.1, 0.1, 0.1), (4, 0, 0)),
    "Tub": ((1, 1, 1), (0, 0, 5)),
    "Cup_4": ((0.1, 0.1, 0.1), (0, 0.2, 5)),
    "Pallet_1": ((1, 0.1, 1), (20, 0, 0)),
    "Pallet_2": ((1, 0.1, 1), (22, 0, 0)),
    "Jar_1": ((0.1, 0.1, 0.1), (30, 0, 0)),
    "Jar_2": ((0.1, 0.4, 0.1), (32, 0, 0)),
}


@pytest.fixture
def stage(tmp_path):
    return stages.boxes(tmp_path / "room.usda", [], THINGS)


@pytest.mark.parametrize(
    ("program", "moved", "foot"),
    [
        ('place("a cup", on="the desk")', "Cup_3", 1),
        ('place("a cup from the desk", on="a pallet")', "Cup_1", 0.1),
        ('place("the cups from the tub", on="the desk")', "Cup_4", 1),
    ],
)
def test_one_is_placed(stage, program, moved, foot):
    assert [*Editor(stage).run(program).changed] == [f"/World/{moved}"]
    assert stages.foot(stage, f"/World/{moved}")[1] == pytest.approx(foot)


@pytest.mark.parametrize(
    "program",
    [
        'place("the cup", on="the desk")',
        'place("a jar", on="the desk")',
        'place("Cup_1", on="the pallet")',
        'delete("a cup")',
    ],
)
def test_a_choice_that_matters_is_asked_about(stage, program):
    before = stages.layer_texts(stage)
    with pytest.raises(Ambiguity, match="Which do you mean"):
        Editor(stage).run(program)
    assert stages.layer_texts(stage) == before
