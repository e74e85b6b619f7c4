import pytest
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from omni.chat_usd.ops.animation import animate_move, animate_spin
from omni.chat_usd.ops.joints import add_joint, limit_joint
from omni.chat_usd.ops.keyframes import keyframe
from omni.chat_usd.ops.physics import rigid_body, set_mass
from omni.chat_usd.ops.retiming import retime
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.scene import Scene


@pytest.fixture(params=[("Y", 0.01), ("Z", 1.0)])
def stage(request):
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, request.param[0])
    UsdGeom.SetStageMetersPerUnit(stage, request.param[1])
    stage.SetTimeCodesPerSecond(24)
    UsdGeom.Xform.Define(stage, "/World")
    return stage


@pytest.fixture
def crate(stage):
    return UsdGeom.Cube.Define(stage, "/World/Crate").GetPrim()


def metres_along_x(prim, frame):
    world = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(frame)
    return world.ExtractTranslation()[0] * UsdGeom.GetStageMetersPerUnit(prim.GetStage())


def test_a_mass_is_kilograms_on_a_stage_in_grams(stage, crate):
    UsdPhysics.SetStageKilogramsPerUnit(stage, 0.001)

    rigid_body(Scene(stage), [crate], mass=Amount(3))
    set_mass(Scene(stage), [crate], Amount(factor=2))

    assert UsdPhysics.MassAPI(crate).GetMassAttr().Get() == pytest.approx(6000)


def test_a_slider_is_limited_in_metres_through_its_body(stage, crate):
    (joint,) = add_joint(Scene(stage), "slider", [crate], axis="x")

    limit_joint(Scene(stage), [crate], low=Amount(0), high=Amount(0.4))

    upper = UsdPhysics.PrismaticJoint(joint).GetUpperLimitAttr().Get()
    assert upper * UsdGeom.GetStageMetersPerUnit(stage) == pytest.approx(0.4)


def test_a_speed_and_a_distance_decide_how_long_a_move_takes(stage, crate):
    animate_move(Scene(stage), [crate], "+x", by=Amount(6), speed=2)

    assert stage.GetEndTimeCode() == pytest.approx(72)
    assert metres_along_x(crate, 24) == pytest.approx(2)


def test_half_an_orbit_ends_on_the_far_side(stage, crate):
    animate_spin(Scene(stage), [crate], by=180, end=10, around=(1.0, 0.0, 0.0))

    assert metres_along_x(crate, 10) == pytest.approx(2)


def test_a_keyed_position_is_reached_sooner_at_twice_the_speed(stage, crate):
    keyframe(Scene(stage), [crate], "position", (4.0, 0.0, 0.0), 40)

    retime(Scene(stage), [crate], speed=Amount(2))

    assert [metres_along_x(crate, frame) for frame in (10, 20)] == pytest.approx([2, 4])


def test_a_keyed_opacity_fades_from_the_present_one(stage, crate):
    keyframe(Scene(stage), [crate], "opacity", 0.0, 10)

    material, _ = UsdShade.MaterialBindingAPI(crate).ComputeBoundMaterial()
    opacity = material.ComputeSurfaceSource()[0].GetInput("opacity")
    assert [opacity.Get(frame) for frame in (0, 5, 10)] == pytest.approx([1, 0.5, 0])
