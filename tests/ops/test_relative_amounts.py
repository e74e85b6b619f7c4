"""A relative amount works from the present value, or is refused. It is never the value itself."""

import ast
from itertools import product

import pytest
from pxr import Gf, Usd, UsdGeom, UsdPhysics

from omni.chat_usd.ops import OPERATIONS
from omni.chat_usd.ops.arguments import Kind
from omni.chat_usd.runtime.editor import Editor
from omni.chat_usd.usd import looks, quantities
from omni.chat_usd.usd.errors import Refusal, StageError
from omni.chat_usd.usd.navigation import Viewpoint
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Context, Scene
from tests.support.stages import layer_texts

NO_NUMBERS = (Kind.THINGS, Kind.WORDS, Kind.TEXT, Kind.CHOICE, Kind.COLOUR, Kind.POINT)
IN_WORDS = ("f_stop", "tiling", "offset")
NUMERIC = [
    (entry.name, name)
    for entry in OPERATIONS.values()
    for name, parameter in entry.parameters.items()
    if (parameter.kind not in NO_NUMBERS or name in IN_WORDS) and not entry.is_query
    if not parameter.group or entry.name == "place"  # All places have one reader.
]
# A call that is short of only the amount, where the operation's examples do not fit the stage.
CALLS = {
    "row": ["row(BOTH)"],
    "grid": ["grid(BOTH)"],
    "circle": ["circle(BOTH)"],
    "spread": ["spread(BOTH)"],
    "scatter": ["scatter(BOTH)"],
    "set_camera": ["set_camera(EYE)", "set_camera(EYE, projection='orthographic')"],
    "set_light": [f"set_light('/World/{name}')" for name in ("Panel", "Tube")],
    "add_camera": ["add_camera()"],
    "add_material": ["add_material('Clay')"],
    "add_reference": ["add_reference('./part_v1.usda')"],
    "add_ground_plane": ["add_ground_plane(under=BOX)"],
    "animate_move": ["animate_move(BOX, 'up', '1 m')"],
    "animate_spin": ["animate_spin(BOX)"],
    "animate": ["animate(EYE, 'fStop', 8)"],
    "keyframe": ["keyframe(EYE, 'fStop', 8, 5)"],
    "set_attribute": ["set_attribute(EYE, 'fStop')"],
    "set_stage": ["set_stage(setting='framesPerSecond')"],
    "set_layer": ["set_layer('set')"],
    "set_arc": ["set_arc('/World/Part')"],
    "drive": ["drive('/World/Knee')"],
    "limit_joint": ["limit_joint('/World/Knee')"],
    "physics_material": ["physics_material(BOX)"],
    "edit_names": ["edit_names(BOTH, pattern='Box_##')"],
    "duplicate": ["duplicate(BOX, direction='up')"],
    "follow": ["follow(BOX, '/World/Lift')"],
    "cut_opening": ["cut_opening('/World/Wall', 'window')"],
    "clear_animation": ["clear_animation('/World/Lift')"],
    "retime": ["retime('/World/Lift')"],
    "loop": ["loop('/World/Lift')"],
    "build": [f"build('{kind}')" for kind in ("rack", "fence", "room", "wall")],
    "set_texture": ["set_texture(BOX, file='./grain.png')"],
}
NAMES = "BOX, EYE, BOTH = '/World/Crate', '/World/Eye', ['/World/Crate', '/World/Keg']\n"
# Their readers, and not their annotations, make these a step.
STEPS = {("retime", "delay"), ("randomize", "by")}
# Here a bare 2 is a factor too.
FACTORS = {("scale", "by"), ("retime", "speed"), ("set_texture", "size"), ("zoom", "by")}
# These have no present value, and cannot be made twice.
ONCE = ("row", "edit_names", "clear_animation", "cut_opening", "add_ground_plane", "add_material")
STAGE = """#usda 1.0
(
    defaultPrim = "World"; metersPerUnit = 1; startTimeCode = 1; endTimeCode = 100
    subLayers = [@./set_v1.usda@]
)
def Xform "World" {
    def Cube "Crate" {}
    def Cube "Keg" {
        double3 xformOp:translate = (5, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def Cube "Wall" {
        double3 xformOp:translate = (0, 4, -9)
        float3 xformOp:scale = (20, 4, 0.1)
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
    }
    def Cube "Lift" {
        double3 xformOp:translate.timeSamples = {1: (9, 0, 0), 3: (9, 1, 0), 20: (9, 5, 0)}
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def "Part" (references = @./part_v1.usda@) {}
    def Camera "Eye" {}
    def RectLight "Panel" {}
    def CylinderLight "Tube" {}
    def PhysicsRevoluteJoint "Knee" {}
}
"""
PLAIN = ("3", "0.25", "3000")
VIEW = Viewpoint(Gf.Matrix4d().SetTranslate((0, 1, 9)), 9)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for version in (1, 2, 3):
        (folder / f"set_v{version}.usda").write_text("#usda 1.0\n")
        part = '#usda 1.0\n(defaultPrim = "Part")\ndef Cube "Part" {}\n'
        (folder / f"part_v{version}.usda").write_text(part)
    (folder / "grain.png").touch()
    (folder / "stage.usda").write_text(STAGE)
    editor = Editor(Usd.Stage.Open(str(folder / "stage.usda")))
    yield editor
    editor.close()


def result(editor, program):
    """What the program makes of the stage and the view, which is taken back. None if refused."""
    try:
        outcome = editor.run(NAMES + program, Context(viewpoint=VIEW, earlier_views=[VIEW] * 9))
    except StageError as error:
        assert "program failed" not in str(error), program
        return None
    texts = layer_texts(editor.stage)
    if not outcome.patch:
        return outcome.description
    editor.journal.apply([outcome.patch], forward=False)
    return texts


def calls(entry, name):
    """Calls with `AMOUNT` for the parameter."""
    for written in CALLS.get(entry.name) or entry.examples.values():
        *before, last = ast.parse(written).body
        if not isinstance(call := getattr(last, "value", None), ast.Call):
            continue
        given = dict(zip(entry.parameters, call.args, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords}
        texts = {key: ast.unparse(node) for key, node in given.items()}
        if "things" in texts and entry.name not in CALLS:
            texts["things"] = "BOX"
        arguments = ", ".join(f"{key}={text}" for key, text in (texts | {name: "AMOUNT"}).items())
        yield "".join(f"{ast.unparse(line)}\n" for line in before), f"{entry.name}({arguments})"


@pytest.mark.parametrize(("operation", "name"), NUMERIC)
def test_no_parameter_takes_a_change_for_the_value_itself(library, operation, name):
    entry = OPERATIONS[operation]

    def after_plain(amount):
        """The plain call comes first, so that there is a present value, and it is not zero."""
        first, second = (call.replace("AMOUNT", repr(each)) for each in (plain, amount))
        return result(library, f"{setup}{first * (operation not in ONCE)}\n{second}")

    for (setup, call), plain in product(calls(entry, name), PLAIN):  # noqa: B007
        if after_plain(plain) is not None:
            break
    else:
        pytest.fail("No call of it runs here. Add one to CALLS.")
    parameter = entry.parameters[name]
    mistaken = {f"{plain} less": plain, "10 cm less": "10 cm", "30% less": "30%"}
    if not (parameter.is_step or parameter.kind is Kind.DISTANCE or (operation, name) in STEPS):
        mistaken |= {f"{plain} more": plain, "20% more": "20%", "10 degrees more": "10 degrees"}
    if (operation, name) not in FACTORS:
        mistaken |= {"double": "2", "halve": "0.5"}
    for relative, absolute in mistaken.items():
        if (made := after_plain(relative)) is not None:
            assert made != after_plain(absolute), f"{relative!r} was taken as {absolute!r}"


@pytest.mark.parametrize(
    ("call", "present", "relative", "absolute"),
    [
        ("set_texture(BOX, file='./grain.png', tiling={!r})", "4 x 2", "double", "8 x 4"),
        ("set_texture(BOX, file='./grain.png', tiling={!r})", "4 x 2", "half", "2 x 1"),
        ("set_texture(BOX, file='./grain.png', offset={!r})", "0.25", "0.5 more", "0.75"),
        ("set_texture(BOX, file='./grain.png', rotation={!r})", 30, "15 degrees less", 15),
        ("set_layer('set', scale={!r})", 4, "halve", 2),
        ("set_layer('set', offset={!r})", 10, "4 frames less", 6),
        ("retime('/World/Lift', duration={!r})", 38, "double", 76),
        ("set_camera(EYE, projection='orthographic', view_width={!r})", 4, "1 m more", 5),
    ],
)
def test_a_change_ends_where_the_value_would(library, call, present, relative, absolute):
    changed, given = (
        result(library, f"{call.format(present)}\n{call.format(amount)}")
        for amount in (relative, absolute)
    )
    assert changed is not None
    assert changed == given


@pytest.fixture
def rig():
    """Two of each, with values that differ, in centimetres."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageMetersPerUnit(stage, 0.01)
    stage.SetStartTimeCode(11)
    stage.SetEndTimeCode(111)
    for number in (1, 2):
        UsdPhysics.RevoluteJoint.Define(stage, f"/Knee{number}").CreateUpperLimitAttr(45 * number)
        UsdPhysics.PrismaticJoint.Define(stage, f"/Rail{number}").CreateUpperLimitAttr(50 * number)
        camera = UsdGeom.Camera.Define(stage, f"/Camera{number}")
        camera.CreateFStopAttr(4 * number)
        camera.CreateFocusDistanceAttr(200 * number)
        camera.CreateClippingRangeAttr((20 * number, 1000))
        box = UsdGeom.Cube.Define(stage, f"/Box{number}").GetPrim()
        UsdPhysics.MassAPI.Apply(box).CreateDensityAttr(number)
    editor = Editor(stage)
    yield editor
    editor.close()


@pytest.mark.parametrize(
    ("call", "prim", "attribute", "expected"),
    [
        ('limit_joint(X, high="15 more")', "Knee", "physics:upperLimit", [60, 105]),
        ('limit_joint(X, high="20% less")', "Knee", "physics:upperLimit", [36, 72]),
        ('limit_joint(X, high="double")', "Knee", "physics:upperLimit", [90, 180]),
        ('limit_joint(X, high="lower to 30")', "Knee", "physics:upperLimit", [30, 30]),
        ('limit_joint(X, low="-30", high="+30")', "Knee", "physics:upperLimit", [30, 30]),
        ('limit_joint(X, low=-5); limit_joint(X, high="10 degrees more each way")', "Knee", "physics:lowerLimit", [-15, -15]),
        ('limit_joint(X, high="10 cm less")', "Rail", "physics:upperLimit", [40, 90]),
        ('set_camera(X, f_stop="halve")', "Camera", "fStop", [2, 4]),
        ('set_camera(X, f_stop="3x")', "Camera", "fStop", [12, 24]),
        ('set_camera(X, focus_distance="1 m more")', "Camera", "focusDistance", [300, 500]),
        ('set_camera(X, near="10 cm less")', "Camera", "clippingRange", [(10, 1000), (30, 1000)]),
        ('set_camera(X, lens="60 degrees"); set_camera(X, lens="30 degrees more")', "Camera", "focalLength", [10.4775] * 2),
        ('mass_properties(X, density="2 extra")', "Box", "physics:density", [3, 4]),
    ],
)  # fmt: skip
def test_each_prim_changes_from_its_own_value(rig, call, prim, attribute, expected):
    paths = [f"/{prim}1", f"/{prim}2"]
    rig.run(call.replace("X", repr(paths)), Context())
    for path, value in zip(paths, expected, strict=True):
        assert rig.stage.GetPrimAtPath(path).GetAttribute(attribute).Get() == pytest.approx(value)


@pytest.mark.parametrize(
    ("program", "field", "expected"),
    [
        ('set_timeline(start="8 frames less")', "startTimeCode", 3),
        ('set_timeline(start=1); set_timeline(start="8 frames less")', "startTimeCode", -7),
        ('set_timeline(start="8 frames earlier")', "startTimeCode", 3),
        ('set_timeline(end="double")', "endTimeCode", 211),
        ('set_timeline(end="down 10")', "endTimeCode", 101),
        ('set_timeline(fps="6 more")', "framesPerSecond", 30),
        ('set_timeline(fps="double")', "framesPerSecond", 48),
        ('set_stage(setting="framesPerSecond", value="6 more")', "framesPerSecond", 30),
    ],
)
def test_the_timeline_changes_from_what_it_is(rig, program, field, expected):
    rig.run(program, Context())
    assert rig.stage.GetMetadata(field) == expected


@pytest.mark.parametrize(
    ("program", "attribute", "expected"),
    [
        ('set_gravity(5); set_gravity("2 m/s more")', "physics:gravityMagnitude", 700),
        ('set_time_step("100 Hz"); set_time_step("20 Hz more")', "physxScene:timeStepsPerSecond", 120),
        ('set_time_step("10 ms"); set_time_step("2 ms less")', "physxScene:timeStepsPerSecond", 125),
    ],
)  # fmt: skip
def test_the_simulation_changes_from_what_it_is(rig, program, attribute, expected):
    rig.run(program, Context())
    world = next(prim for prim in rig.stage.Traverse() if prim.IsA(UsdPhysics.Scene))
    assert world.GetAttribute(attribute).Get() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("argument", "quality", "expected"),
    [
        ('roughness="half"', "roughness", 0.2),
        ('roughness="half as rough"', "roughness", 0.2),
        ('roughness="double"', "roughness", 0.8),
        ('roughness="up 0.1"', "roughness", 0.5),
        ('roughness="50%"', "roughness", 0.5),
        ('opacity="halve"', "opacity", 0.3),
        ('opacity="a third less"', "opacity", 0.4),
        ('transparency="half"', "opacity", 0.5),
        ('transparency="half as transparent"', "opacity", 0.8),
    ],
)
def test_a_share_of_a_look(rig, argument, quality, expected):
    rig.run(f'paint("/Box1", roughness=0.4, opacity=0.6); paint("/Box1", {argument})', Context())
    look = looks.look_of(Scene(rig.stage), rig.stage.GetPrimAtPath("/Box1"))
    assert getattr(look, quality) == pytest.approx(expected)


def test_a_number_in_custom_data_stays_a_number(rig):
    box = rig.stage.GetPrimAtPath("/Box1")
    box.SetCustomDataByKey("load", 40)
    rig.run('set_attribute("/Box1", "customData", "15 more", key="load")', Context())
    assert box.GetCustomDataByKey("load") == 55


@pytest.mark.parametrize(
    "program",
    [
        'limit_joint("/Knee1", low="15 less")',  # It has no lower limit.
        'set_mass("/Knee1", "2 kg more")',
        'set_camera("/Camera1", f_stop=0); set_camera("/Camera1", f_stop="2 more")',
        'set_camera("/Camera1", far="2 m further")',
        'rotate("/Box1", to="15 degrees more")',
        'place("/Box1", at="(1, 2, 3) more")',
        'row(["/Box1", "/Box2"], total="3 more")',
        'move("/Box1", "up", by="10 cm less")',
    ],
)
def test_a_change_with_nothing_to_work_from_is_refused(rig, program):
    with pytest.raises(Refusal, match="Give"):
        rig.run(program, Context())


@pytest.mark.parametrize(
    "program",
    [
        'duplicate("/Box1", count="3 more")',
        'add("cube", count="3 more")',
        'move("/Box1", "left", by="2 m further")',
        'rotate("/Box1", by="15 degrees more")',
        'place("/Box1", beside="/Box2", gap="less than a metre")',
        'place("/Box1", beside="/Box2", gap="1 m or more")',
        'place("/Box1", elevation="2 m up")',
    ],
)
def test_a_step_or_a_bound_is_no_change(rig, program):
    assert rig.run(program, Context()).patch


def test_the_shared_reader_refuses_a_change():
    with pytest.raises(Refusal, match='"10 cm less" is a change'):
        quantities.read("10 cm less", Unit.METRE)
