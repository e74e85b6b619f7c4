"""Phrases of digital twins and robots: tags, groups with a condition, feet, strips and joints."""

import pytest
from pxr import Usd, UsdGeom

from omni.chat_usd.language.verifier import complaint
from omni.chat_usd.language.wording import Wording
from omni.chat_usd.runtime.editor import Editor
from omni.chat_usd.usd.errors import Ambiguity, NoMatch, Refusal
from omni.chat_usd.usd.scene import Context
from tests.support.stages import size

SITE = """#usda 1.0
(metersPerUnit = 1\nupAxis = "Y")
def Xform "Site" {
    def Xform "Parcels" {
        def Cube "A" (apiSchemas = ["PhysicsCollisionAPI"]) {\ncustom string lot = "L-77"\n}
        def Cube "B" {\ncustom string lot = "L-77"\n}
        def Cube "C" (customData = {string serial = "SN 4410"}) {}
    }
    def Cube "Press" {\ncustom string plant:tag = "HP-204"\n}
    def Cube "Lane" {
        float3 xformOp:scale = (15, 0.01, 0.5)
        uniform token[] xformOpOrder = ["xformOp:scale"]
    }
    def Cube "Pump_1" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {
        custom token ops:status = "running" (allowedTokens = ["running", "fault", "lock_out"])
        custom float ratedKW = 15
        double3 xformOp:translate = (0, 0, 30)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def Cube "Pump_2" {
        custom token ops:status = "fault"
        custom float ratedKW = 7.5
        double3 xformOp:translate = (0, 0, 10)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def Cube "Pump_3" {
        custom token ops:status = "running"
        custom float ratedKW = 22.5
        double3 xformOp:translate = (0, 0, 20)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def PhysicsRevoluteJoint "shoulder_lift_joint" {\nrel physics:body1 = </Site/Pump_1>\n}
    def Sphere "left_foot" {}
    def Sphere "right_foot" {}
    def Cube "neck_link" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def PhysicsRevoluteJoint "neck_joint" {\nrel physics:body1 = </Site/neck_link>\n}
}
"""


@pytest.fixture
def editor():
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString(SITE)
    editor = Editor(stage)
    yield editor
    editor.close()


@pytest.mark.parametrize(
    ("phrase", "names"),
    [
        ("HP-204", ["Press"]),
        ("the SN-4410", ["C"]),
        ("the parcels with no collider", ["B", "C"]),
        ("the feet, all but the left one", ["right_foot"]),
        ("any pump that is in fault", ["Pump_2"]),
        ("the running pumps", ["Pump_1", "Pump_3"]),
        ("the two feet", ["left_foot", "right_foot"]),
    ],
)
def test_what_a_phrase_means(editor, phrase, names):
    changed = editor.run(f"hide({phrase!r})", Context()).changed
    assert sorted(path.rpartition("/")[2] for path in changed) == names


@pytest.mark.parametrize(("tag", "error"), [("L-77", Ambiguity), ("HP-205", NoMatch)])
def test_a_shared_or_unknown_tag_edits_nothing(editor, tag, error):
    with pytest.raises(error):
        editor.run(f"delete({tag!r})", Context())


@pytest.mark.parametrize(
    ("width", "from_message", "sides"),
    [("1.5 m", True, (30, 1.5)), ("20 m", True, (20, 1)), ("1.5 m", False, (1.5, 1))],
)
def test_a_strip_is_widened_across_its_run(editor, width, from_message, sides):
    editor.run(f'resize("the lane", width="{width}")', Context(from_message=from_message))
    assert size(editor.stage, "/Site/Lane")[::2] == pytest.approx(sides)


def test_limits_go_to_the_joint_that_shares_its_name_with_a_link(editor):
    editor.run('limit_joint("the neck", low=-5, high=5)', Context())
    assert editor.stage.GetAttributeAtPath("/Site/neck_joint.physics:upperLimit").Get() == 5


def test_a_bare_limit_is_in_radians_where_the_other_is(editor):
    editor.run('limit_joint("the neck", low=-0.5, high="1 rad")', Context())
    low = editor.stage.GetAttributeAtPath("/Site/neck_joint.physics:lowerLimit").Get()
    assert low == pytest.approx(-28.648, abs=0.001)


def test_one_length_is_not_both_a_size_and_a_radius():
    program = 'add("cone", count=4, size="2 m")\ncircle("them", around="the press", radius="2 m")'
    assert "size 2 m" in complaint(program, [Wording("4 cones round the press, 2 m out")])
    assert not complaint(program, [Wording("4 cones of 2 m round the press, 2 m out")])


def status(editor, name):
    return editor.stage.GetAttributeAtPath(f"/Site/{name}.ops:status").Get()


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [("Pump_1", "Lock out", "lock_out"), ("Pump_2", "running", "running")],
)
def test_a_state_that_is_no_variant_sets_the_attribute_that_knows_it(editor, name, written, value):
    editor.run(f'set_variant("{name}", "{written}")', Context())
    assert status(editor, name) == value


@pytest.mark.parametrize("rest", ['"flooded"', '"fault", variant_set="livery"'])
def test_a_state_that_no_attribute_knows_is_refused(editor, rest):
    with pytest.raises(Refusal, match="no variants"):
        editor.run(f'set_variant("Pump_1", {rest})', Context())
    assert status(editor, "Pump_1") == "running"


def test_a_recorded_number_of_several_things_is_summed(editor):
    said = editor.run('get_attribute("the pumps", "rated kW")', Context()).answers[0]
    assert "The sum is 45, and the mean 15; they run from 7.5 to 22.5." in said
    assert "sum" not in editor.run('get_attribute("the pumps", "status")', Context()).answers[0]


def test_the_distances_of_several_things_come_nearest_first(editor):
    said = editor.run('distance("the pumps", to="the press")', Context()).answers[0]
    assert said.index("Pump_2") < said.index("Pump_3") < said.index("Pump_1")
    with pytest.raises(Ambiguity):
        editor.run('distance("the pump", to="the press")', Context())


def test_a_joint_needs_no_word_joint_where_only_joints_will_do(editor):
    editor.run('drive("shoulder lift", stiffness=9)', Context())
    joint = editor.stage.GetPrimAtPath("/Site/shoulder_lift_joint")
    assert joint.GetAttribute("drive:angular:physics:stiffness").Get() == 9
    assert "shoulder" in editor.run('physics_table("joints", "shoulder")', Context()).answers[0]


def test_a_run_of_new_things_starts_at_the_point(editor):
    program = 'add("cone", count=3, at=(40, 0, 7))\nrow("them", spacing="3 m", along="+x")'
    made = [path for path in editor.run(program, Context()).changed if "Cone" in path]
    places = (UsdGeom.Xformable.Get(editor.stage, path).GetLocalTransformation() for path in made)
    assert sorted(place[3][0] for place in places) == pytest.approx([40, 43, 46])


def test_an_api_that_a_weaker_layer_applies_is_not_applied_again(editor):
    editor.stage.SetEditTarget(session := editor.stage.GetSessionLayer())
    editor.run('set_mass("Pump_1", 5)', Context())
    assert session.GetAttributeAtPath("/Site/Pump_1.physics:mass").default == 5
    assert not session.GetPrimAtPath("/Site/Pump_1").HasInfo("apiSchemas")


def test_a_ranking_by_a_recorded_number_gives_the_number(editor):
    outcome = editor.run('find("the pump with the highest rated kW")', Context())
    assert "Pump_3" in outcome.answers[0] and "is 22.5." in " ".join(outcome.answers)
