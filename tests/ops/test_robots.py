import math

import pytest
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics

from omni.chat_usd.usd.errors import NoMatch, Refusal
from tests.support import robots, stages
from tests.support.robots import surface

ROBOT = "/World/Robot"
LEFT, RIGHT = "/World/LeftFoot/Collisions", "/World/RightFoot/Collisions"


@pytest.fixture(params=[("Y", 0.01), ("Z", 1.0)], ids=["Y-cm", "Z-m"])
def stage(request, tmp_path):
    return robots.workcell(tmp_path, *request.param)


@pytest.fixture
def unit(stage):
    return UsdGeom.GetStageMetersPerUnit(stage)


@pytest.fixture
def value(stage):
    return lambda path: stage.GetAttributeAtPath(path).Get()


@pytest.mark.parametrize("things", ["the left foot", "/World/LeftFoot/Collisions"])
def test_friction_keeps_the_bounce_of_each_collider(stage, run, things):
    run(f'physics_material("{things}", friction=0.9)')
    assert surface(stage, f"{LEFT}/Sole") == [0.9, 0.9, 0.3]
    assert surface(stage, f"{LEFT}/Heel") == [0.9, 0.9, 0.1]
    assert surface(stage, f"{RIGHT}/Sole") == [0.4, 0.4, 0.3]


def test_a_change_of_one_value_goes_by_what_each_collider_had(stage, run):
    run('physics_material("the feet", dynamic_friction="half")')
    for foot in LEFT, RIGHT:
        assert surface(stage, f"{foot}/Sole") == [0.4, 0.2, 0.3]
        assert surface(stage, f"{foot}/Heel") == [0.7, 0.35, 0.1]


def test_a_part_is_freed_from_a_stronger_binding_above_it(stage, run):
    steel = robots.physics_material(stage, "/World/Steel", 0.2, 0.6)
    mode = steel.GetPrim().CreateAttribute(
        "physxMaterial:frictionCombineMode", Sdf.ValueTypeNames.Token
    )
    mode.Set("min")
    robots.bind(stage.GetPrimAtPath(ROBOT), steel, "strongerThanDescendants")
    run('physics_material("the cart", static_friction=0.8)')
    assert surface(stage, f"{ROBOT}/cart/shape") == [0.8, 0.2, 0.6]
    assert surface(stage, f"{ROBOT}/rail/shape") == [0.2, 0.2, 0.6]
    assert stage.GetAttributeAtPath(f"/World/Looks/cart_Physics.{mode.GetName()}").Get() == "min"


def test_a_material_is_made_and_bound_and_instances_stay(stage, run):
    run('physics_material(material="Rubber", static_friction=1.1, dynamic_friction=0.9)')
    run('physics_material("the left foot", material="rubber")')
    assert surface(stage, f"{LEFT}/Heel") == [1.1, 0.9, 0]
    assert stage.GetPrimAtPath(LEFT).IsInstance()
    with pytest.raises(NoMatch, match="physics material"):
        run('physics_material("the cart", material="Teflon")')


def test_a_mesh_gets_a_hull_only_in_a_moving_body(stage, run, value):
    robots.mesh(stage, f"{ROBOT}/cart/bumper")
    robots.mesh(stage, f"{ROBOT}/plinth")
    run('collider("the robot")')
    assert value(f"{ROBOT}/cart/bumper.physics:approximation") == "convexHull"
    assert value(f"{ROBOT}/plinth.physics:approximation") == "none"
    with pytest.raises(Refusal, match="convex hull"):
        run('collider("the bumper", approximation="triangle mesh")')
    run('collider("the cart", approximation="sdf")')
    assert value(f"{ROBOT}/cart/bumper.physics:approximation") == "sdf"
    run('rigid_body("the cart")')
    assert value(f"{ROBOT}/cart/bumper.physics:approximation") == "sdf"


def test_visual_meshes_are_left_out_where_there_are_collision_ones(stage, run, value):
    visual, hull = (robots.mesh(stage, f"{ROBOT}/cart/{name}") for name in ("visual", "hull"))
    UsdPhysics.CollisionAPI.Apply(hull)
    UsdGeom.Imageable(hull).CreatePurposeAttr("guide")
    run('collider("the cart", approximation="convex decomposition")')
    assert value(f"{ROBOT}/cart/hull.physics:approximation") == "convexDecomposition"
    assert not visual.HasAPI(UsdPhysics.CollisionAPI)


def test_limits_are_radians_too_and_never_the_wrong_way_round(run, value):
    run('limit_joint("elbow", low="-pi/2", high="0.5 rad")')
    assert value(f"{ROBOT}/elbow.physics:lowerLimit") == -90
    assert value(f"{ROBOT}/elbow.physics:upperLimit") == pytest.approx(math.degrees(0.5))
    with pytest.raises(Refusal, match="60°, is above the upper one, 10°"):
        run('limit_joint("elbow", low=60, high=10)')


def test_a_drive_is_held_in_the_units_of_the_stage(run, value, unit):
    run('drive("the cart", stiffness="5 N/mm", max_force="200 N", position="-40 cm")')
    run('drive("the elbow joint", damping="3 Nms/rad", max_force="9 Nm", velocity="10 rpm")')
    slide, elbow = f"{ROBOT}/slide.drive:linear:physics", f"{ROBOT}/elbow.drive:angular:physics"
    assert value(f"{slide}:stiffness") == pytest.approx(5000)
    assert value(f"{slide}:maxForce") == pytest.approx(200 / unit)
    assert value(f"{slide}:targetPosition") == pytest.approx(-0.4 / unit)
    assert value(f"{elbow}:damping") == pytest.approx(3 * math.pi / 180 / unit**2)
    assert value(f"{elbow}:maxForce") == pytest.approx(9 / unit**2)
    assert value(f"{elbow}:targetVelocity") == pytest.approx(60)


def test_of_a_link_and_a_joint_with_one_name_the_joint_is_driven(stage, run, value):
    UsdPhysics.RevoluteJoint.Define(stage, f"{ROBOT}/wrist_2_joint")
    stage.DefinePrim(f"{ROBOT}/wrist_2_link", "Cube")
    run('drive("wrist_2", stiffness=7)')
    assert value(f"{ROBOT}/wrist_2_joint.drive:angular:physics:stiffness") == 7


@pytest.mark.parametrize("things", ["the robot", "all the joints"])
def test_every_joint_that_moves_is_driven(stage, run, value, things):
    run(f'drive("{things}", stiffness=200, mode="acceleration"); drive("elbow", stiffness="twice")')
    assert value(f"{ROBOT}/slide.drive:linear:physics:stiffness") == 200
    assert value(f"{ROBOT}/elbow.drive:angular:physics:stiffness") == 400
    assert value(f"{ROBOT}/shoulder.drive:angular:physics:type") == "acceleration"
    assert not stage.GetPrimAtPath(f"{ROBOT}/anchor").GetAppliedSchemas()
    run('drive("elbow", remove=True)')
    assert not stage.GetPrimAtPath(f"{ROBOT}/elbow").GetAppliedSchemas()


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ('drive("elbow", max_force="200 N")', "is no torque. Give it in N·m"),
        ('drive("elbow", damping=-1)', "cannot be below zero"),
        ('drive("anchor", damping=1)', "no hinge, slider or D6"),
        ('articulation("the cart")', "/World/Robot is already the articulation root"),
        ('articulation("Box_1")', "no rigid body"),
        ("set_time_step(0)", "from 1 to"),
        ('set_time_step("3 m")', "Hz"),
        ('mass_properties("the cart", inertia=(1, 0, 1))', "above zero"),
        ('filter_collisions("Box_1", other="the cart")', "no collider"),
        ('collider("Box_1", approximation="bounding sphere")', "is a Cube"),
    ],
)
def test_what_cannot_be_is_refused_with_the_cause(run, program, cause):
    with pytest.raises(Refusal, match=cause):
        run(program)


def test_only_the_free_axes_of_a_d6_joint_are_driven(stage, run, value):
    joint = UsdPhysics.Joint.Define(stage, "/World/gimbal").GetPrim()
    for axis in ("transX", "transY", "transZ", "rotX"):
        limit = UsdPhysics.LimitAPI.Apply(joint, axis)
        limit.CreateLowAttr(1)
        limit.CreateHighAttr(-1)
    run('drive("gimbal", position="1 rad", axis="rotZ")')
    assert value("/World/gimbal.drive:rotZ:physics:targetPosition") == pytest.approx(57.29578)
    assert "2 degrees of freedom" in run('physics_table("joints", things="gimbal")').answers[0]
    with pytest.raises(Refusal, match="only on rotY and rotZ"):
        run('drive("gimbal", position=1, axis="rotx")')


def test_a_root_is_moved_and_found_from_any_link(stage, run, value):
    run('articulation("the robot", remove=True); articulation("anchor")')
    run('articulation("pole2", self_collision=False)')
    root = stage.GetPrimAtPath(f"{ROBOT}/anchor")
    assert robots.schemas(root) == ["PhysicsArticulationRootAPI", "PhysxArticulationAPI"]
    assert value(f"{ROBOT}/anchor.physxArticulation:enabledSelfCollisions") is False
    assert not stage.GetPrimAtPath(ROBOT).GetAppliedSchemas()


def test_the_links_share_a_robots_mass(stage, run, value):
    run('set_mass("the robot", "12 kg")')
    assert [value(f"{ROBOT}/{link}.physics:mass") for link in ("rail", "pole1")] == [8, 1]
    assert not stage.GetPrimAtPath(ROBOT).HasAPI(UsdPhysics.MassAPI)


def test_the_centre_of_mass_moves_and_the_scaled_body_does_not(stage, run, value, unit):
    pose = stages.world(stage, "/World/Box_1")
    run('mass_properties("Box_1", direction="up", by="10 cm")')
    centre = pose.Transform(Gf.Vec3d(value("/World/Box_1.physics:centerOfMass")))
    up = Gf.Vec3d.Axis("XYZ".index(UsdGeom.GetStageUpAxis(stage)))
    assert Gf.IsClose((centre - pose.ExtractTranslation()) * unit, up * 0.1, 1e-6)
    run('mass_properties("Box_1", center=("3 cm", 0, 0))')
    assert Gf.IsClose(value("/World/Box_1.physics:centerOfMass"), Gf.Vec3f(0.1, 0, 0), 1e-6)
    assert stages.world(stage, "/World/Box_1") == pose


def test_inertia_and_density(run, value, unit):
    run('mass_properties("the cart", inertia="(0.1, 0.2, 0.25) kg·m²", density="2.7 g/cm3")')
    moments = [part * unit**2 for part in value(f"{ROBOT}/cart.physics:diagonalInertia")]
    assert moments == pytest.approx([0.1, 0.2, 0.25])
    assert value(f"{ROBOT}/cart.physics:principalAxes") == Gf.Quatf(1)
    assert value(f"{ROBOT}/cart.physics:density") == pytest.approx(2700 * unit**3)


def test_a_pair_is_filtered_and_let_collide_from_either_side(stage, run):
    pairs = UsdPhysics.FilteredPairsAPI(stage.GetPrimAtPath(f"{ROBOT}/cart"))
    run('filter_collisions("the cart", other="pole2")')
    assert pairs.GetFilteredPairsRel().GetTargets() == [f"{ROBOT}/pole2"]
    run('filter_collisions("pole2", other="the cart", collide=True)')
    assert pairs.GetFilteredPairsRel().GetTargets() == []


def test_a_collision_group_ignores_itself_or_another(stage, run):
    run('filter_collisions("the feet", group="Feet")')
    run('filter_collisions("the cart", group="Carts", other="/World/Feet")')
    table = UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(stage)
    feet, carts = Sdf.Path("/World/Feet"), Sdf.Path("/World/Carts")
    assert not table.IsCollisionEnabled(feet, feet) and not table.IsCollisionEnabled(feet, carts)
    assert table.IsCollisionEnabled(carts, carts)
    members = UsdPhysics.CollisionGroup.Get(stage, feet).GetCollidersCollectionAPI()
    assert members.ComputeMembershipQuery().IsPathIncluded(f"{LEFT}/Sole")


@pytest.mark.parametrize(
    ("step", "rate"),
    [
        ("'240 Hz'", 240),
        ("'1/120 s'", 120),
        ("'1/120'", 120),
        ("'2 ms'", 500),
        (0.005, 200),
        (90, 90),
        ("'1 kHz'", 1000),
        ("'200 steps per second'", 200),
    ],
)
def test_the_time_step_is_not_the_frame_rate(stage, run, value, step, rate):
    run(f"set_time_step({step})")
    assert value("/World/PhysicsScene.physxScene:timeStepsPerSecond") == rate
    assert robots.schemas(stage.GetPrimAtPath("/World/PhysicsScene")) == ["PhysxSceneAPI"]
    assert stage.GetTimeCodesPerSecond() == 24


@pytest.mark.parametrize(
    ("gravity", "pull"),
    [("lunar", 1.62), ("0.5 g", 4.903325), ("-3.7 m/s^2", 3.7), ("half", 4.905), ("2", 2)],
)
def test_gravity_changes_and_its_direction_stays(stage, run, value, unit, gravity, pull):
    UsdPhysics.Scene.Define(stage, "/Physics")
    run(f'set_gravity("{gravity}")')
    assert value("/Physics.physics:gravityMagnitude") * unit == pytest.approx(pull)
    assert not stage.GetAttributeAtPath("/Physics.physics:gravityDirection").HasAuthoredValue()


def test_gravity_takes_a_direction_or_a_vector(run, value, unit):
    run('set_gravity(direction="-x")')
    assert value("/World/PhysicsScene.physics:gravityDirection") == (-1, 0, 0)
    run("set_gravity((0, 3, -4))")
    assert Gf.IsClose(value("/World/PhysicsScene.physics:gravityDirection"), (0, 0.6, -0.8), 1e-6)
    assert value("/World/PhysicsScene.physics:gravityMagnitude") * unit == pytest.approx(5)


def test_a_ground_plane_faces_up_and_collides(stage, run, value):
    run('add_ground_plane(under="the rail", gap="2.5 m", size="10 m")')
    assert stages.foot(stage, "/World/GroundPlane") == pytest.approx((0, -1.52, 0))
    assert stages.size(stage, "/World/GroundPlane") == pytest.approx((10, 0, 10))
    up = UsdGeom.GetStageUpAxis(stage)
    assert value("/World/GroundPlane/CollisionPlane.axis") == up
    assert stage.GetPrimAtPath("/World/GroundPlane/CollisionPlane").HasAPI(UsdPhysics.CollisionAPI)
    a, b, c, _ = value("/World/GroundPlane/CollisionMesh.points")
    assert Gf.Cross(b - a, c - b)["XYZ".index(up)] > 0


def test_labels_are_in_the_schema_that_this_usd_has(stage, run, value):
    run('semantic_label("the boxes"); semantic_label("Box_1", label="fragile", add=True)')
    if Usd.GetVersion() >= (0, 24, 11):
        assert list(value("/World/Box_1.semantics:labels:class")) == ["Box", "fragile"]
        assert robots.schemas(stage.GetPrimAtPath("/World/Box_2")) == ["SemanticsLabelsAPI:class"]
    else:
        assert value("/World/Box_1.semantic:Semantics:params:semanticType") == "class"
        assert value("/World/Box_1.semantic:Semantics_2:params:semanticData") == "fragile"
    assert "/World/Box_1: class Box, fragile." in run('physics_table("labels")').answers[0]
    run('semantic_label("the boxes", remove=True)')
    assert not robots.schemas(stage.GetPrimAtPath("/World/Box_1"))


def test_a_label_in_kits_older_schema_is_not_left_behind(stage, run, value):
    box = stage.GetPrimAtPath("/World/Box_1")
    box.AddAppliedSchema("SemanticsAPI:Old")
    for key, text in (("semanticType", "class"), ("semanticData", "crate")):
        box.CreateAttribute(f"semantic:Old:params:{key}", Sdf.ValueTypeNames.String).Set(text)
    run('semantic_label("Box_1", label="parcel")')
    assert value("/World/Box_1.semantic:Old:params:semanticData") == "parcel"


def test_the_tables_tell_joints_bodies_and_colliders(run):
    run('limit_joint("slide", low="-2 m", high="2 m"); drive("slide", max_force="200 N")')
    joints = run('physics_table("joints", things="the robot")').answers[0]
    assert "4 joints in /World/Robot. They have 3 degrees of freedom." in joints
    assert f"fixed; connects the world to {ROBOT}/rail." in joints
    assert f"{ROBOT}/rail to {ROBOT}/cart; axis X; limits -2 m to 2 m;" in joints
    assert "max force 200 N" in joints
    assert (
        "Their masses come to 6 kg. Each has a collider."
        in run("physics_table('bodies')").answers[0]
    )
    colliders = run('physics_table("colliders", things="the left foot")').answers[0]
    assert "static friction 0.4; dynamic friction 0.4; restitution 0.3" in colliders


BOXES = [f"/World/Box_{number}" for number in range(1, 5)]


def test_a_seed_gives_the_same_masses_within_the_range(run, value):
    def drawn(seed):
        run(f'randomize("the boxes", "mass", low=200, high="900 g", seed={seed})')
        return [value(f"{box}.physics:mass") for box in BOXES]

    first, other, again = drawn(1), drawn(2), drawn(1)
    assert first == again != other and len(set(first)) == 4
    assert all(0.2 <= mass <= 0.9 for mass in first)


def test_each_link_gets_a_friction_of_its_own(stage, run):
    run('randomize("the robot", "friction", low=0.6, high=0.8)')
    found = {surface(stage, f"{ROBOT}/{link}/shape")[0] for link in ("rail", "cart", "pole1")}
    assert len(found) == 3 and all(0.6 <= friction <= 0.8 for friction in found)


def test_any_attribute_varies_by_a_share_of_its_own(run, value):
    run('drive("the robot", stiffness=100)')
    run('randomize("elbow and shoulder", "value", attribute="stiffness", by="10%", seed=3)')
    gains = {value(f"{ROBOT}/{j}.drive:angular:physics:stiffness") for j in ("elbow", "shoulder")}
    assert len(gains) == 2 and all(90 <= gain <= 110 for gain in gains)


def test_sizes_and_coordinates_stay_within_their_ranges(stage, run):
    run('randomize("the boxes", "size", low=1.5, high=2, seed=1)')
    run('randomize("the boxes", "position", axis="x", low=-20, high="-10 cm", seed=1)')
    assert all(0.45 <= stages.size(stage, box)[0] <= 0.6 for box in BOXES)
    assert all(-0.2 <= stages.foot(stage, box)[0] <= -0.1 for box in BOXES)
    with pytest.raises(Refusal, match="above the high end"):
        run('randomize("the boxes", "rotation", low=30, high=-30)')
