"""What a number with no unit means: for a named attribute, in a script, and in a message."""

import pytest
from pxr import Gf, Usd, UsdGeom

from omni.chat_usd.runtime.editor import Editor
from omni.chat_usd.usd.errors import Question
from omni.chat_usd.usd.scene import Context

ROOM = """#usda 1.0
(
    defaultPrim = "World"
    metersPerUnit = 0.01
)
def Xform "World" {
    def Cube "Chair" {
        double size = 1
        float3 xformOp:translate = (120, 45, 0)
        float3 xformOp:scale = (50, 90, 50)
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
    }
    def Xform "Shelf" {
        double3 xformOp:translate = (0, 100, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
        def Sphere "Ball" {
            double radius = 10
        }
    }
    def Cone "Marker" {
        double height = 40
        matrix4d xformOp:transform = ((2, 0, 0, 0), (0, 2, 0, 0), (0, 0, 2, 0), (5, 6, 7, 1))
        uniform token[] xformOpOrder = ["xformOp:transform"]
    }
    def Camera "Camera" {
    }
}
"""


def after(program, **context):
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString(ROOM)
    editor = Editor(stage)
    try:
        return stage, editor.run(program, Context(**context))
    finally:
        editor.close()


def translate(stage, name, time=0):
    matrix = UsdGeom.Xformable(stage.GetPrimAtPath(f"/World/{name}")).GetLocalTransformation(time)
    return tuple(matrix.ExtractTranslation())


@pytest.mark.parametrize("from_message", [False, True])
@pytest.mark.parametrize(
    ("name", "attribute", "value", "result"),
    [
        ("Chair", "translate", (130, 45, 0), (130, 45, 0)),
        ("Chair", "xformOp:translate", "(1, 2, 3)", (1, 2, 3)),
        ("Chair", "translation", ("1 m", "20 mm", 3), (100, 2, 3)),
        ("Chair", "translate x", -5, (-5, 45, 0)),
        ("Chair", "translateY", "10 more", (120, 55, 0)),
        ("Shelf/Ball", "translate", (1, 2, 3), (1, 2, 3)),
        ("Marker", "translate z", 1, (5, 6, 1)),
    ],
)
def test_a_translate_is_local_and_in_stage_units(name, attribute, value, result, from_message):
    given = f"'/World/{name}', {attribute!r}, {value!r}"
    stage, _ = after(f"set_attribute({given})", from_message=from_message)
    assert translate(stage, name) == pytest.approx(result)
    stage, _ = after(f"keyframe({given}, 24)", from_message=from_message)
    assert translate(stage, name, 24) == pytest.approx(result)
    assert translate(stage, name) == translate(after("pass")[0], name)


@pytest.mark.parametrize(
    ("name", "attribute", "value", "path", "result"),
    [
        ("Camera", "focusDistance", 300, "focusDistance", 300),
        ("Camera", "focus distance", "3 m", "focusDistance", 300),
        ("Camera", "clippingRange", (2, "50 m"), "clippingRange", Gf.Vec2f(2, 5000)),
        ("Camera", "near", 5, "clippingRange", Gf.Vec2f(5, 1e6)),
        ("Shelf/Ball", "radius", 12, "radius", 12),
        ("Marker", "height", 2, "height", 2),
    ],
)
def test_a_length_attribute_is_in_stage_units(name, attribute, value, path, result):
    program = f"set_attribute('/World/{name}', {attribute!r}, {value!r})"
    stage, _ = after(program, from_message=True)
    assert stage.GetAttributeAtPath(f"/World/{name}.{path}").Get() == result


def test_a_script_that_an_earlier_version_exported_keeps_its_metres():
    script = """seen_from(right=(1.0, 0.0, 0.0), time=0)
set_attribute("/World/Camera", "focusDistance", 3)
set_attribute("/World/Marker", "height", 1)
keyframe("/World/Shelf/Ball", "translate", (1, 2, 0), 24)
set_attribute("/World/Chair", "translate", (1, 2, 3))"""
    first, outcome = after(script)
    for stage in (first, after(outcome.replay)[0]):
        assert stage.GetAttributeAtPath("/World/Camera.focusDistance").Get() == 300
        assert stage.GetAttributeAtPath("/World/Marker.height").Get() == 100
        assert translate(stage, "Shelf/Ball", 24) == pytest.approx((100, 100, 0))
        assert translate(stage, "Chair") == (1, 2, 3)


@pytest.mark.parametrize(
    ("call", "meant"),
    [
        ("move('chair', 'up', {})", {"50": "'50 cm'", "2": "'2 m'", "0.02": "'2 cm'"}),
        ("resize('chair', height={})", {"100": "'1 m'", "1.2": "'1.2 m'", "'10 more'": "'1 m'"}),
        ("place('chair', at={})", {"(130, 45, 1)": "(1.3, 0.45, 0.01)", "(1, 0, 2)": "(1, 0, 2)"}),
        ("set_attribute('chair', 'position', {})", {"'130,45,0'": "(1.3, 0.45, 0)"}),
        ("add('cube', size={})", {"'30 x 40 x 50'": "'30 x 40 x 50 cm'", "1": "'1 m'"}),
        ("stage.GetPseudoRoot(); move('chair', 'up', {})", {"50": "'50 cm'"}),
    ],
)
def test_a_bare_length_in_a_message_suits_the_thing_and_is_replayed_so(call, meant):
    def bounds(stage):
        boxes = UsdGeom.BBoxCache(0, ["default"])
        found = (boxes.ComputeWorldBound(p).ComputeAlignedRange() for p in stage.Traverse())
        return [n for box in found if not box.IsEmpty() for n in (*box.min, *box.max)]

    for bare, explicit in meant.items():
        expected = pytest.approx(bounds(after(call.format(explicit))[0]), abs=1e-3)
        stage, outcome = after(call.format(bare), from_message=True)
        assert bounds(stage) == expected
        assert bounds(after(outcome.replay)[0]) == expected


@pytest.mark.parametrize("number", [6, 50_000])
def test_a_bare_length_that_suits_both_units_or_neither_is_a_question(number):
    with pytest.raises(Question, match=f"Does {number} mean {number} m, or"):
        after(f"move('chair', 'up', {number})", from_message=True)


@pytest.mark.parametrize(
    ("program", "from_message"),
    [("move('chair', 'up', 50)", False), ("move('chair', 'up', 5 * 10)", True)],
)
def test_a_scripts_distance_and_a_computed_one_are_metres(program, from_message):
    stage, _ = after(program, from_message=from_message)
    assert translate(stage, "Chair") == pytest.approx((120, 5045, 0))


@pytest.mark.parametrize(("first", "then", "x"), [(30, 6, 126), (2, 6, 720), (30, 2, None)])
def test_a_follow_up_never_changes_its_unit_unasked(first, then, x):
    earlier = after(f"move('chair', '+x', {first})", from_message=True)[1].past
    context = {"from_message": True, "last_edits": [earlier]}
    if x is None:
        with pytest.raises(Question, match="2 m, or 2 of the stage's units"):
            after(f"move('chair', '+x', {then})", **context)
    else:
        stage, _ = after(f"move('chair', '+x', {then})", **context)
        assert translate(stage, "Chair")[0] == pytest.approx(x)


@pytest.mark.parametrize("direction", ["+x", "up"])
def test_copies_are_not_put_inside_each_other_for_a_gap(direction):
    program = f"duplicate('chair', count=2, direction='{direction}', by='5 cm')"
    assert translate(after(program)[0], "Chair_3") != translate(after("pass")[0], "Chair")
    if direction == "up":
        assert translate(after(program, from_message=True)[0], "Chair_3")[1] == pytest.approx(55)
    else:
        with pytest.raises(Question, match="ask for them 55 cm apart"):
            after(program, from_message=True)
