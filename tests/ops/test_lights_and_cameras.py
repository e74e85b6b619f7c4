import pytest
from pxr import Gf, UsdGeom, UsdLux, UsdRender

from omni.chat_usd.usd.errors import Question, Refusal
from tests.support import stages

LIGHT, CAMERA = "/World/PorchLight", "/World/TopCam"


def get(stage, path, name):
    return stage.GetPrimAtPath(path).GetAttribute(name).Get()


def metres(stage, length):
    return pytest.approx(length * UsdGeom.GetStageMetersPerUnit(stage), rel=1e-4)


@pytest.mark.parametrize(
    ("written", "stops"),
    [
        (-2, -2),
        ("1.5 stops more", 2.5),
        ("a stop less", 0),
        ("a stop and a half less", -0.5),
        ("two stops and a half more", 3.5),
        ("half a stop more", 1.5),
        ("down a quarter of a stop", 0.75),
        ("-2 stops", -1),
        ("one and a quarter stops more", 2.25),
        ("+1 EV", 2),
        ("twice", 2),
        ("3 stops", 3),
        (0, 0),
    ],
)
def test_exposure_is_in_stops(stage, run, written, stops):
    UsdLux.LightAPI(stage.GetPrimAtPath(LIGHT)).CreateExposureAttr(1)
    run(f"set_light('{LIGHT}', exposure={written!r})")
    assert (get(stage, LIGHT, "inputs:exposure"), get(stage, LIGHT, "inputs:intensity")) == (
        stops,
        1000,
    )


@pytest.mark.parametrize(
    "arguments",
    [
        'relative_to="key", ratio="4:1"',
        'relative_to="key", intensity="2 stops less"',
        'relative_to="key", exposure="2 stops less"',
        'intensity="25% of the key"',
    ],
)
def test_a_ratio_counts_both_exposures(stage, run, arguments):
    key = UsdLux.RectLight.Define(stage, "/World/Key")
    key.CreateIntensityAttr(100)
    key.CreateExposureAttr(3)
    UsdLux.LightAPI(stage.GetPrimAtPath(LIGHT)).CreateExposureAttr(1)
    run(f'set_light("{LIGHT}", {arguments})')
    assert get(stage, LIGHT, "inputs:intensity") == 100


def test_an_area_light_is_sized_in_the_world_and_aimed(stage, run):
    UsdLux.RectLight.Define(stage, "/World/Cart/Panel")  # The cart doubles its size.
    run('set_light("panel", width="3 m", height="50 cm"); face("panel", "the counter")')
    assert metres(stage, get(stage, "/World/Cart/Panel", "inputs:width")) == 1.5
    assert metres(stage, get(stage, "/World/Cart/Panel", "inputs:height")) == 0.25
    pose = stages.world(stage, "/World/Cart/Panel")
    line = stages.world(stage, "/World/Counter").ExtractTranslation() - pose.ExtractTranslation()
    assert Gf.Dot(-pose.GetRow3(2).GetNormalized(), line.GetNormalized()) == pytest.approx(1)


def test_light_and_shadow_links(stage, run):
    light = UsdLux.LightAPI(stage.GetPrimAtPath(LIGHT))
    paths = ["/World/Posts/Post_01", "/World/Posts/Post_02", "/World/Kettle"]

    def reached(links):
        return [links.ComputeMembershipQuery().IsPathIncluded(path) for path in paths]

    lit, casting = light.GetLightLinkCollectionAPI(), light.GetShadowLinkCollectionAPI()
    run('link_light("porch light", only="/World/Posts", exclude="post 2")')
    assert (reached(lit), reached(casting)) == ([True, False, False], [True] * 3)
    run(
        'link_light("porch light", include="kettle"); link_light("it", exclude="kettle", shadows=True)'
    )
    assert (reached(lit), reached(casting)) == ([True, False, True], [True, True, False])
    run('link_light("porch light", reset=True)')
    assert reached(lit) == [True] * 3


def test_depth_of_field_and_clipping(stage, run):
    run(
        'face("top cam", "rock"); set_camera("top cam", f_stop="f/2.8", focus_on="rock", near="5 cm")'
    )
    assert get(stage, CAMERA, "fStop") == pytest.approx(2.8)
    assert metres(stage, get(stage, CAMERA, "focusDistance")) == 7.8
    near, far = get(stage, CAMERA, "clippingRange")
    assert (metres(stage, near), far) == (0.05, 1_000_000)


def test_an_orthographic_camera_sees_its_view_width_and_can_go_back(stage, run):
    def frustum():
        return UsdGeom.Camera.Get(stage, CAMERA).GetCamera(0).frustum

    before = frustum().window.GetSize()
    run('set_camera("top cam", projection="orthographic", view_width="12 m")')
    assert metres(stage, frustum().window.GetSize()[0]) == 12
    run('set_camera("top cam", projection="perspective")')
    assert tuple(frustum().window.GetSize()) == pytest.approx(tuple(before))
    run('set_camera("top cam", focus_distance="10 m"); set_camera("it", projection="orthographic")')
    assert metres(stage, frustum().window.GetSize()[0]) == 10 * before[0]


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        ('set_light("porch light", width="1 m")', Refusal, "has no width. It has a radius"),
        ('set_light("porch light", radius="0 m")', Refusal, "above zero"),
        ('set_light("porch light", exposure=3000)', Refusal, "in stops"),
        ('set_light("porch light", ratio="2:1")', Question, "which other light"),
        ('link_light("porch light")', Question, "Which things"),
        ('set_camera("top cam", near="5 m", far="2 m")', Refusal, "nearer than the far plane"),
        ('set_camera("top cam", f_stop="wide")', Refusal, "no f-stop"),
        ('set_camera("top cam", view_width="2 m")', Refusal, "Only an orthographic"),
        ('face("top cam", "up"); set_camera("it", focus_on="rock")', Refusal, "in front of it"),
    ],
)
def test_bad_input_is_explained(run, call, error, text):
    with pytest.raises(error, match=text):
        run(call)


def test_the_render_camera_is_set_once_and_then_changed(stage, run):
    assert "No render camera" in run("views()").answers[0]
    told = run(f'set_render(camera="{CAMERA}", resolution="2048x858")').description
    assert f"through {CAMERA}, at 2048 x 858" in told
    other = UsdGeom.Camera.Define(stage, "/World/Other")
    assert "/World/Other" in run('set_render(camera="/World/Other", resolution="4K")').description
    settings = UsdRender.Settings.GetStageRenderSettings(stage)
    assert settings.GetCameraRel().GetTargets() == [other.GetPath()]
    assert settings.GetResolutionAttr().Get() == (3840, 2160)
    assert len(stage.GetPrimAtPath("/Render").GetChildren()) == 1
    assert "through /World/Other, at 3840 x 2160" in run("views()").answers[0]
    run('set_render(resolution="half")')
    assert settings.GetResolutionAttr().Get() == (1920, 1080)


def test_products_follow_the_render_camera_unless_they_have_their_own(stage, run):
    left, new = (UsdGeom.Camera.Define(stage, f"/World/{n}").GetPath() for n in ("Left", "New"))
    kits = UsdRender.Settings.Define(stage, "/Render/OmniverseGlobalRenderSettings")
    settings = UsdRender.Settings.Define(stage, "/Render/Final")
    products = [UsdRender.Product.Define(stage, f"/Render/{name}") for name in "AB"]
    settings.GetProductsRel().SetTargets([product.GetPath() for product in products])
    for holder, camera in zip([settings, *products], [CAMERA, CAMERA, left], strict=True):
        holder.GetCameraRel().SetTargets([camera])
    run('set_render(camera="/World/New")')
    found = [holder.GetCameraRel().GetTargets() for holder in (settings, *products, kits)]
    assert found == [[new], [new], [left], []]


@pytest.mark.parametrize("resolution", ["1920", "0 x 100", "19.5 x 10", "big"])
def test_a_bad_resolution_is_refused(run, resolution):
    with pytest.raises(Refusal, match="such as 1920 x 1080"):
        run(f'set_render(resolution="{resolution}")')


def test_lighting_gives_ratios_and_links(stage, run):
    fill = UsdLux.RectLight.Define(stage, "/World/Fill")
    fill.CreateIntensityAttr(125)
    fill.CreateExposureAttr(1)
    told = run('link_light("/World/Fill", only="/World/Counter")').description
    assert told == "Made /World/Fill light only /World/Counter."
    first, second = run("lighting()").answers[0].splitlines()
    assert first.startswith(LIGHT) and "no links" in first
    assert "1:4 to PorchLight (2 stops under), lights only /World/Counter" in second


def test_playback_goes_to_the_start(stage, run):
    stage.SetStartTimeCode(1001)
    stage.SetEndTimeCode(1100)
    assert run('playback(frame="start")').navigation.time == 1001


def test_resizing_an_area_light_sets_its_own_width(stage, run):
    light = UsdLux.RectLight.Define(stage, "/World/Softbox")
    run('resize("the softbox", width="2 m")')
    assert metres(stage, light.GetWidthAttr().Get()) == 2
