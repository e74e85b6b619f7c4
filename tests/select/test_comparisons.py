"""Comparisons after a noun, which pick things by what they record."""

import pytest
from pxr import Sdf

from omni.chat_usd.language import resolver
from omni.chat_usd.runtime.editor import Editor
from omni.chat_usd.usd.errors import NoMatch, Question, ScriptError
from omni.chat_usd.usd.scene import Scene
from tests.support import stages

TYPES = {str: Sdf.ValueTypeNames.String, float: Sdf.ValueTypeNames.Float}
TYPES[bool] = Sdf.ValueTypeNames.Bool
RECORDS = {
    "Pumps/Pump_1": {"plc:pressure": 4.1, "status": "ON_HOLD", "online": True, "assetTag": "A"},
    "Pumps/Pump_2": {"plc:pressure": 2.0, "status": "running", "online": True, "assetTag": ""},
    "Pumps/Pump_3": {"pressureLimit": 9.0, "status": "running", "online": True},
    "Robot_1/Cell": {"charge": 0.15, "batteryPct": 15.0, "level": 15.0},
    "Robot_2/Cell": {"charge": 0.8, "batteryPct": 80.0, "level": 80.0},
    "Robot_2/Spare": {"level": 5.0},
}


@pytest.fixture
def stage(tmp_path):
    stage = stages.boxes(tmp_path / "plant.usda", RECORDS, {"Pumps/Pump_4": ((1, 3, 1), (0, 0, 0))})
    for name, record in RECORDS.items():
        prim = stage.GetPrimAtPath(f"/World/{name}")
        for key, value in record.items():
            prim.CreateAttribute(key, TYPES[type(value)]).Set(value)
    stage.GetPrimAtPath("/World/Pumps/Pump_4").SetCustomDataByKey("owner", "Stores")
    return stage


@pytest.mark.parametrize(
    ("phrase", "names"),
    [
        ("the pumps [pressure > 4]", "Pump_1"),
        ("every pump [pressure <= 4.1]", "Pump_1 Pump_2"),
        ("pumps [pressure < 4.1]", "Pump_2"),
        ("pump [pressure = 2]", "Pump_2"),
        ("pumps [status = on hold]", "Pump_1"),
        ("pumps [status != on hold]", "Pump_2 Pump_3"),
        ("pumps [status = running] [pressure < 3]", "Pump_2"),
        ("pumps [online = false]", ""),
        ("pumps [asset tag = None]", "Pump_2 Pump_3 Pump_4"),
        ("pumps [owner = stores]", "Pump_4"),
        ("pumps [height > 150 cm]", "Pump_4"),
        ("pumps [pressure < Pump_1]", "Pump_2"),
        ("any pump [height < the tallest pump]", "Pump_1 Pump_2 Pump_3"),
        ("the robots [charge < 20%]", "Robot_1"),
        ("the robots [battery < 20%]", "Robot_1"),
        ("the cells [level < 20%]", "Cell"),
    ],
)
def test_it_picks_those_that_meet_it(stage, phrase, names):
    assert [prim.GetName() for prim in resolver.find_any(Scene(stage), phrase)] == names.split()


@pytest.mark.parametrize(
    ("phrase", "error", "cause"),
    [
        ("pumps [status != broken]", NoMatch, "They have ON_HOLD and running"),
        ("pumps [serial = None]", NoMatch, 'None of them has an attribute "serial"'),
        ("pumps [pressure > 99]", NoMatch, "None of them has pressure > 99"),
        ("pumps [mass > 9]", NoMatch, "known for none"),
        ("turbines [pressure > 1]", NoMatch, "turbines"),
        ("pumps [status > 2]", ScriptError, "no number"),
        ("pumps [pressure > 3 kg]", Question, "plain number"),
        ("pumps [pressure > nominal]", Question, "plain number"),
        ("pumps [height > the robots]", Question, "no one height"),
        ("robots [level < 20]", Question, "parts of /World/Robot_2 differ"),
    ],
)
def test_what_it_cannot_settle_changes_nothing(stage, phrase, error, cause):
    before = stages.layer_texts(stage)
    with pytest.raises(error, match=cause):
        Editor(stage).run(f'hide("{phrase}")')
    assert stages.layer_texts(stage) == before


def test_an_edit_and_a_count_take_it(stage):
    editor = Editor(stage)
    hidden = editor.run('hide("the pumps [pressure > 4]")')
    assert hidden.changed == ["/World/Pumps/Pump_1"]
    assert hidden.description.count("I went by plc:pressure.") == 1
    assert "the count is 0" in editor.run('count("pumps [pressure > 9]")').answers[0]
