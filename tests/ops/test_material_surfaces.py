import pytest
from pxr import UsdShade

from omni.chat_usd.usd.colours import NAMED
from omni.chat_usd.usd.errors import Refusal
from tests.support import stages
from tests.support.shading import (
    KINDS,
    OMNI_PBR,
    OMNI_PBR_BASE,
    OPEN_PBR,
    PREVIEW,
    STANDARD,
    Types,
    bound,
    dress,
    shown,
    source,
    surface,
)

BOX, OTHER = "/World/Box", "/World/Other"
BLUE = pytest.approx(NAMED["blue"])


@pytest.fixture
def stage(tmp_path):
    stage = stages.new_stage(tmp_path / "looks.usda", "Y", 1)
    stage.DefinePrim("/World", "Xform")
    stages.box(stage, BOX, (1, 1, 1), (0, 0, 0))
    stages.box(stage, OTHER, (1, 1, 1), (3, 0, 0))
    (tmp_path / "grain.png").touch()
    return stage


@pytest.mark.parametrize("kind", KINDS)
def test_a_change_keeps_what_was_not_named_and_reads_back(stage, run, kind):
    dress(stage, [BOX], [kind])
    _, colour, roughness, metallic = KINDS[kind]
    run('paint("box", "blue", roughness="0.2 more", opacity=0.5, glow="red")')
    shader = surface(stage, BOX, kind)
    assert shown(shader, colour) == BLUE
    assert (shown(shader, roughness), shown(shader, metallic)) == (pytest.approx(0.5), 1)
    answer = run('look("box")').answers[0]
    assert all(part in answer for part in ("blue", "metallic 1", "opacity 0.5", "glow in red"))


@pytest.mark.parametrize("kinds", [(PREVIEW, OMNI_PBR, OPEN_PBR), (PREVIEW, STANDARD)])
def test_each_surface_is_reached_even_if_the_first_is_so_already(stage, run, kinds):
    dress(stage, [BOX, OTHER], kinds)
    surface(stage, BOX, kinds[1]).GetInput(KINDS[kinds[1]][2]).Set(0.9)
    surface(stage, BOX, kinds[0]).GetInput("roughness").Set(0.9 if len(kinds) == 3 else 0.3)
    run('paint("box", roughness=0.9)')
    for kind in kinds:
        assert shown(surface(stage, BOX, kind), KINDS[kind][2]) == pytest.approx(0.9)
    unreached = kinds[-1] if len(kinds) == 3 else kinds[0]
    assert shown(surface(stage, OTHER, unreached), KINDS[unreached][2]) == pytest.approx(0.3)


@pytest.mark.parametrize("kind", [OMNI_PBR, OMNI_PBR_BASE])
def test_an_old_tint_does_not_multiply_a_new_colour(stage, run, kind):
    dress(stage, [BOX], [kind])
    shader = surface(stage, BOX, kind)
    shader.CreateInput("diffuse_tint", Types.Color3f).Set((1, 0, 0))
    assert "red" in run('look("box")').answers[0]
    run('paint("box", "blue")')
    assert (shown(shader, KINDS[kind][1]), shown(shader, "diffuse_tint")) == (BLUE, (1, 1, 1))


@pytest.mark.parametrize(
    ("kind", "name", "least"),
    [
        (OMNI_PBR, "emissive_intensity", 1000),
        (STANDARD, "emission", 1),
        (OPEN_PBR, "emission_luminance", 100),
    ],
)
def test_a_glow_is_strong_enough_to_show(stage, run, kind, name, least):
    dress(stage, [BOX], [kind])
    run('paint("box", glow="red")')
    assert shown(surface(stage, BOX, kind), name) >= least


def test_a_shared_interface_input_changes_once_and_stays_connected(stage, run):
    material = dress(stage, [BOX], [PREVIEW, OPEN_PBR])
    entry = material.CreateInput("rough", Types.Float)
    entry.Set(0.3)
    for kind in (PREVIEW, OPEN_PBR):
        surface(stage, BOX, kind).GetInput(KINDS[kind][2]).ConnectToSource(entry)
    run('paint("box", roughness="0.2 more")')
    assert entry.Get() == pytest.approx(0.5)
    assert surface(stage, BOX, OPEN_PBR).GetInput("specular_roughness").HasConnectedSource()


def test_an_interface_input_that_drives_a_coat_too_keeps_its_value(stage, run):
    material = dress(stage, [BOX], [OPEN_PBR])
    shader, entry = surface(stage, BOX, OPEN_PBR), material.CreateInput("rough", Types.Float)
    entry.Set(0.25)
    shader.GetInput("specular_roughness").ConnectToSource(entry)
    shader.CreateInput("coat_roughness", Types.Float).ConnectToSource(entry)
    run('paint("box", roughness=0.75)')
    assert (shown(shader, "specular_roughness"), shown(shader, "coat_roughness")) == (0.75, 0.25)


def _in_a_graph(stage, identifier, name, kind, setting):
    material = dress(stage, [BOX], [STANDARD])
    graph = UsdShade.NodeGraph.Define(stage, material.GetPath().AppendChild("Graph"))
    node = UsdShade.Shader.Define(stage, graph.GetPath().AppendChild("Node"))
    node.CreateIdAttr(identifier)
    node.CreateInput(name, kind).Set(setting)
    output = graph.CreateOutput("colour", Types.Color3f)
    output.ConnectToSource(node.CreateOutput("out", Types.Color3f))
    surface(stage, BOX, STANDARD).GetInput("base_color").ConnectToSource(output)
    return node


def test_a_constant_in_a_node_graph_is_read_and_changed_there(stage, run):
    node = _in_a_graph(stage, "ND_constant_color3", "value", Types.Color3f, NAMED["green"])
    assert "green" in run('look("box")').answers[0]
    run('paint("box", "blue")')
    assert shown(node, "value") == BLUE


def test_a_texture_in_a_node_graph_is_tinted_by_one_node(stage, run):
    image = _in_a_graph(stage, "ND_image_color3", "file", Types.Asset, "./grain.png")
    run('paint("box", "red")')
    reply = run('paint("box", "blue")').description
    tint = source(surface(stage, BOX, STANDARD), "base_color")
    assert (shown(tint, "in2"), source(tint, "in1").GetPath()) == (BLUE, image.GetPath())
    assert reply == "Tinted the colour texture of /World/Box blue."


@pytest.mark.parametrize("kind", [PREVIEW, OMNI_PBR, STANDARD, OPEN_PBR])
def test_a_colour_tints_a_texture_and_more_roughness_keeps_a_map(stage, run, kind):
    dress(stage, [BOX], [kind])
    run('set_texture("box", "grain.png"); set_texture("box", "grain.png", "roughness")')
    run('paint("box", roughness="0.1 more")')
    reply = run('paint("box", "blue", roughness="0.1 more")').description
    assert "Tinted the colour texture of /World/Box blue" in reply
    assert (
        f"roughness texture of /World/Box run from {0.4 if kind == OMNI_PBR else 0.2} to 1" in reply
    )
    assert run('look("box")').answers[0].count("grain.png") == 2
    reply = run('paint("box", roughness=0.6)').description
    assert reply == "Gave /World/Box roughness 0.6. Took the roughness texture off /World/Box."
    assert shown(surface(stage, BOX, kind), KINDS[kind][2]) == pytest.approx(0.6)


def test_a_tint_leaves_alone_the_glow_and_the_alpha_of_the_same_image(stage, run):
    dress(stage, [BOX], [PREVIEW])
    run('set_texture("box", "grain.png")')
    shader = surface(stage, BOX, PREVIEW)
    image = source(shader, "diffuseColor")
    shader.CreateInput("emissiveColor", Types.Color3f).ConnectToSource(image.GetOutput("rgb"))
    run('paint("box", "blue")')
    assert shown(source(shader, "emissiveColor"), "scale") is None
    tinted = source(shader, "diffuseColor")
    assert shown(tinted, "scale") == pytest.approx((*NAMED["blue"], 1))
    assert shown(tinted, "file").path == "./grain.png"


def test_a_tint_can_be_keyed(stage, run):
    dress(stage, [BOX], [PREVIEW])
    run('set_texture("box", "grain.png"); keyframe("box", "color", "blue", 10)')
    image = source(surface(stage, BOX, PREVIEW), "diffuseColor")
    assert (shown(image, "scale", 0), shown(image, "scale", 10)[:3]) == ((1, 1, 1, 1), BLUE)


def test_the_preview_and_the_full_material_are_each_changed_and_kept(stage, run):
    for purpose, kind in (("preview", PREVIEW), ("full", OPEN_PBR)):
        material = dress(stage, [], [kind], f"/World/Looks/{purpose}")
        for path in (BOX, OTHER):
            UsdShade.MaterialBindingAPI.Apply(stage.GetPrimAtPath(path)).Bind(
                material, "fallbackStrength", purpose
            )
    run('paint("box", "blue")')
    assert shown(surface(stage, BOX, PREVIEW, "preview"), "diffuseColor") == BLUE
    assert shown(surface(stage, BOX, OPEN_PBR, "full"), "base_color") == BLUE
    assert shown(surface(stage, OTHER, OPEN_PBR, "full"), "base_color") == pytest.approx((0.8,) * 3)


def test_a_shared_material_that_is_bound_twice_changes_for_each_purpose(stage, run):
    material = dress(stage, [BOX, OTHER], [PREVIEW])
    bindings = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath(BOX))
    bindings.Bind(material, "fallbackStrength", "full")
    run('paint("box", "blue")')
    for purpose in ("", "full"):
        assert shown(surface(stage, BOX, PREVIEW, purpose), "diffuseColor") == BLUE
    assert bound(stage, OTHER).GetPath() == material.GetPath() != bound(stage, BOX).GetPath()


def _add_unknown(material):
    shader = UsdShade.Shader.Define(
        material.GetPrim().GetStage(), material.GetPath().AppendChild("Ri")
    )
    shader.CreateIdAttr("PxrSurface")
    material.CreateSurfaceOutput("ri").ConnectToSource(shader.CreateOutput("out", Types.Token))


def test_the_reply_names_a_surface_that_was_not_reached(stage, run):
    _add_unknown(dress(stage, [BOX], [PREVIEW]))
    assert "cannot edit the PxrSurface shader" in run('paint("box", "blue")').description


def test_a_material_with_only_an_unknown_surface_is_not_replaced_in_silence(stage, run):
    _add_unknown(dress(stage, [BOX], []))
    with pytest.raises(Refusal, match="whose shader is PxrSurface"):
        run('paint("box", roughness=0.2)')
    assert "a new material" in run('paint("box", "blue")').description
    assert bound(stage, BOX).GetPrim().GetName() == "Box_Material"


def test_part_opacity_is_not_cut_off(stage, run):
    dress(stage, [BOX], [OMNI_PBR])
    shader = surface(stage, BOX, OMNI_PBR)
    shader.CreateInput("opacity_threshold", Types.Float).Set(0.5)
    run('paint("box", transparency="70%")')
    assert (shown(shader, "opacity_constant"), shown(shader, "opacity_threshold")) == (
        pytest.approx(0.3),
        0,
    )
