import pytest
from pxr import Usd, UsdGeom, UsdLux

from omni.chat_usd.ops.cameras import FieldOfView, set_camera
from omni.chat_usd.ops.lights import Roughly, set_light
from omni.chat_usd.ops.look import Finish, paint
from omni.chat_usd.ops.variants import set_variant
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.colours import Shift
from omni.chat_usd.usd.errors import NoMatch, Refusal
from omni.chat_usd.usd.scene import Scene
from tests.support.stages import shader_input


@pytest.fixture
def stage():
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.Xform.Define(stage, "/World")
    return stage


@pytest.fixture
def box(stage):
    return UsdGeom.Cube.Define(stage, "/World/Box").GetPrim()


def test_paint_changes_a_look_from_its_present_values(stage, box):
    paint(Scene(stage), [box], color=(0.8, 0.4, 0.0), material=Finish(roughness=0.9))

    paint(Scene(stage), [box], color=Shift("darker", 0.5), roughness=Amount(0.3, 1))

    assert tuple(shader_input(stage, "/World/Box", "diffuseColor")) == pytest.approx((0.4, 0.2, 0))
    assert shader_input(stage, "/World/Box", "roughness") == 1


def test_paint_refuses_an_opacity_above_one(stage, box):
    with pytest.raises(Refusal, match="from 0 to 1"):
        paint(Scene(stage), [box], opacity=Amount(40))


def test_set_light_reaches_the_bulb_in_a_lamp(stage):
    lamp = UsdGeom.Xform.Define(stage, "/World/Lamp").GetPrim()
    bulb = UsdLux.SphereLight.Define(stage, "/World/Lamp/Bulb")
    bulb.CreateIntensityAttr(800)

    set_light(Scene(stage), [lamp], Amount(factor=0.25), temperature=Roughly(factor=2))

    assert bulb.GetIntensityAttr().Get() == 200
    assert bulb.GetColorTemperatureAttr().Get() == 10_000
    assert bulb.GetEnableColorTemperatureAttr().Get()


def test_set_light_dims_a_thing_that_glows(stage, box):
    paint(Scene(stage), [box], glow=(1.0, 0.5, 0.0))

    set_light(Scene(stage), [box], intensity=Amount(factor=0.5))

    assert tuple(shader_input(stage, "/World/Box", "emissiveColor")) == (0.5, 0.25, 0)


@pytest.mark.parametrize(
    ("aperture", "lens", "focal_length"),
    [(36, Amount(24), 24), (0.36, Amount(24), 0.24), (36, FieldOfView(Amount(90)), 18)],
)
def test_set_camera_writes_the_lens_in_the_unit_of_the_film(stage, aperture, lens, focal_length):
    camera = UsdGeom.Camera.Define(stage, "/World/Camera")
    camera.CreateHorizontalApertureAttr(aperture)

    set_camera(Scene(stage), [camera.GetPrim()], lens)

    assert camera.GetFocalLengthAttr().Get() == pytest.approx(focal_length)


def test_set_variant_finds_the_set_on_a_part(stage, box):
    lid = box.GetVariantSets().AddVariantSet("lid")
    lid.AddVariant("open")
    lid.AddVariant("shut")

    set_variant(Scene(stage), [box.GetParent()], "shut")

    assert lid.GetVariantSelection() == "shut"
    with pytest.raises(NoMatch, match="lid: open or shut"):
        set_variant(Scene(stage), [box], "ajar")
