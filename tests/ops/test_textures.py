import pytest
from pxr import Sdf, UsdGeom, UsdShade

from omni.chat_usd.usd.errors import NoMatch, Question, Refusal, ScriptError
from tests.support import stages
from tests.support.shading import (
    KINDS,
    OMNI_PBR,
    OMNI_SURFACE,
    OPEN_PBR,
    PREVIEW,
    STANDARD,
    Types,
    bound,
    dress,
    quad,
    shown,
    source,
    surface,
)

SIGN, WALL = "/World/Sign", "/World/Wall"


@pytest.fixture
def stage(tmp_path):
    stage = stages.new_stage(tmp_path / "looks.usda", "Z", 0.01)
    stage.DefinePrim("/World", "Xform")
    quad(stage, SIGN, uv="UVMap", faces=6)
    quad(stage, WALL)
    (tmp_path / "maps").mkdir()
    for name in ("oak_albedo.png", "oak_normal.png", "slate.jpg", "sky.exr", "skin.1001.png"):
        (tmp_path / "maps" / name).touch()
    return stage


def test_a_preview_surface_gets_the_colour_space_decoding_and_uvs_of_each_map(stage, run):
    reply = run('set_texture("sign", "oak_albedo.png"); set_texture("it", "oak normal", "normal")')
    shader = surface(stage, SIGN, PREVIEW)
    colour, normal = source(shader, "diffuseColor"), source(shader, "normal")
    assert shown(colour, "file").path == "./maps/oak_albedo.png"
    assert (shown(colour, "sourceColorSpace"), shown(normal, "sourceColorSpace")) == ("sRGB", "raw")
    assert (shown(normal, "scale"), shown(normal, "bias")) == ((2, 2, 2, 1), (-1, -1, -1, 0))
    assert (
        shown(source(normal, "st"), "varname") == shown(source(colour, "st"), "varname") == "UVMap"
    )
    assert reply.description == (
        "Gave /World/Sign the colour texture maps/oak_albedo.png. "
        "Gave /World/Sign the normal texture maps/oak_normal.png."
    )


def test_every_surface_gets_the_image_and_others_keep_theirs(stage, run):
    dress(stage, [SIGN, WALL], [PREVIEW, OMNI_PBR, OPEN_PBR])
    run('set_texture("sign", "slate.jpg"); set_texture("sign", "slate.jpg", "roughness")')
    run('set_texture("sign", "oak_normal.png", "normal")')
    mdl, mtlx = surface(stage, SIGN, OMNI_PBR), surface(stage, SIGN, OPEN_PBR)
    spaces = [
        mdl.GetInput(n).GetAttr().GetColorSpace() for n in ("diffuse_texture", "normalmap_texture")
    ]
    assert (spaces, shown(mdl, "reflection_roughness_texture_influence")) == (["sRGB", "raw"], 1)
    assert source(mtlx, "base_color").GetInput("file").GetAttr().GetColorSpace() == "srgb_texture"
    assert source(source(mtlx, "geometry_normal"), "in").GetShaderId() == "ND_image_vector3"
    assert source(surface(stage, SIGN, PREVIEW), "roughness").GetShaderId() == "UsdUVTexture"
    assert source(surface(stage, WALL, PREVIEW), "diffuseColor") is None


@pytest.mark.parametrize("kind", [PREVIEW, OMNI_PBR, STANDARD])
def test_a_swap_keeps_tiling_and_tint_and_a_removal_leaves_no_file(stage, run, kind):
    dress(stage, [SIGN], [kind])
    run('set_texture("sign", "slate.jpg", tiling="4 x 2"); paint("sign", "red")')
    reply = run('set_texture("sign", "oak_albedo.png")').description
    assert (
        reply
        == "Gave /World/Sign the colour texture maps/oak_albedo.png, in place of maps/slate.jpg."
    )
    answer = run('look("sign")').answers[0]
    assert "tinted red" in answer and "tiling 4 x 2" in answer
    assert run('set_texture("sign", "oak_albedo.png")').patch is None
    assert "Took the colour texture off /World/Sign" in run('remove_texture("sign")').description
    assert ".png" not in stage.GetRootLayer().ExportToString()
    assert shown(surface(stage, SIGN, kind), KINDS[kind][1])[0] > 0.5


def test_tiling_reaches_each_map_of_each_surface_and_later_ones(stage, run):
    dress(stage, [SIGN], [PREVIEW, OMNI_PBR, STANDARD])
    run('set_texture("sign", "slate.jpg"); set_texture("sign", "slate.jpg", "metallic")')
    run('set_texture("sign", tiling=8, rotation=90, offset=(0.5, 0))')
    assert (
        run('set_texture("sign", size="twice")').description
        == "Gave the textures of /World/Sign tiling 4 x 4."
    )
    run('set_texture("sign", "slate.jpg", "roughness")')
    for kind, entry in ((PREVIEW, "st"), (STANDARD, "texcoord")):
        for name in KINDS[kind][1:]:
            node = source(source(surface(stage, SIGN, kind), name), entry)
            assert [shown(node, n) for n in ("scale", "rotation", "translation")] == [
                (4, 4),
                90,
                (0.5, 0),
            ]
    assert shown(surface(stage, SIGN, OMNI_PBR), "texture_scale") == (4, 4)


def test_swapping_one_channel_of_a_packed_image_keeps_the_other(stage, run):
    dress(stage, [SIGN], [PREVIEW])
    run('set_texture("sign", "slate.jpg", "roughness")')
    shader = surface(stage, SIGN, PREVIEW)
    shader.GetInput("metallic").ConnectToSource(
        source(shader, "roughness").CreateOutput("b", Types.Float)
    )
    run('set_texture("sign", "oak_albedo.png", "roughness")')
    files = [shown(source(shader, name), "file").path for name in ("roughness", "metallic")]
    assert files == ["./maps/oak_albedo.png", "./maps/slate.jpg"]


def test_the_path_is_relative_to_the_layer_that_holds_it(stage, run, tmp_path):
    (tmp_path / "looks").mkdir()
    layer = Sdf.Layer.CreateNew(str(tmp_path / "looks" / "shading.usda"))
    stage.GetRootLayer().subLayerPaths.append("./looks/shading.usda")
    stage.SetEditTarget(layer)
    run('set_texture("wall", "maps/skin.<UDIM>.png")')
    assert (
        shown(source(surface(stage, WALL, PREVIEW), "diffuseColor"), "file").path
        == "../maps/skin.<UDIM>.png"
    )


def test_a_mesh_with_no_uvs_gets_some(stage, run):
    mesh = quad(stage, "/World/Floor", uv=None, faces=2)
    assert "Gave /World/Floor the UVs st" in run('set_texture("floor", "slate.jpg")').description
    assert list(mesh.GetAttribute("primvars:st").Get()[:4]) == [
        (0, 0),
        (0.5, 0),
        (0.5, 0.5),
        (0, 0.5),
    ]


def test_one_instance_is_textured_and_the_other_is_not(stage, run, tmp_path):
    asset = stages.new_stage(tmp_path / "maps" / "crate.usda", "Z", 0.01)
    asset.SetDefaultPrim(asset.DefinePrim("/Crate", "Xform"))
    quad(asset, "/Crate/Side")
    dress(asset, ["/Crate/Side"], [PREVIEW], "/Crate/Paint")
    asset.Save()
    for name in "AB":
        prim = stage.DefinePrim(f"/World/Crate_{name}")
        prim.GetReferences().AddReference("./maps/crate.usda")
        prim.SetInstanceable(True)
    run('set_texture("/World/Crate_A", "slate.jpg")')
    assert stage.GetPrimAtPath("/World/Crate_A").IsInstance()
    assert source(surface(stage, "/World/Crate_A/Side", PREVIEW), "diffuseColor")
    assert not source(surface(stage, "/World/Crate_B/Side", PREVIEW), "diffuseColor")
    run('set_texture("/World/Crate_B/Paint", "slate.jpg", tiling=2)')
    assert source(surface(stage, "/World/Crate_B/Side", PREVIEW), "diffuseColor")


def test_a_dome_light_takes_an_image(stage, run):
    dome = stage.DefinePrim("/World/Sky", "DomeLight")
    run('set_texture("/World/Sky", "sky.exr")')
    assert dome.GetAttribute("inputs:texture:file").Get().path == "./maps/sky.exr"


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        ('set_texture("wall", "slat.jpg")', NoMatch, "nearest: slate.jpg"),
        ('set_texture("wall", "oak")', Question, "oak_albedo.png"),
        ('set_texture("wall", "looks.usda")', Refusal, "no image"),
        ('set_texture("wall", tiling=4)', Refusal, "no texture"),
        ('set_texture("wall", "slate.jpg", tiling=0)', Refusal, "zero"),
        ('set_texture("wall", "slate.jpg", tiling="1 2 3")', ScriptError, "one number or two"),
        (
            'set_texture("wall", "slate.jpg"); remove_texture("wall", "normal")',
            Refusal,
            "for color",
        ),
        ('set_texture("sign", "slate.jpg"); paint("sign", "red")', Refusal, "OmniSurface"),
        ('bind_material("sign", "Enamel", faces="4-6")', Refusal, "0 to 5"),
        ('bind_material("wall", "Enamel", subset="lid")', Refusal, "no face subsets"),
        ('bind_material("wall", "Velvet")', NoMatch, "Velvet"),
        ('add_material("Enamel")', Refusal, "already"),
    ],
)
def test_bad_input_is_explained(stage, run, call, error, text):
    dress(stage, [SIGN], [OMNI_SURFACE])
    with pytest.raises(error, match=text):
        run(call)


@pytest.mark.parametrize(
    ("shader", "kind"), [("preview", PREVIEW), ("omnipbr", OMNI_PBR), ("openpbr", OPEN_PBR)]
)
def test_a_named_material_is_made_and_bound(stage, run, shader, kind):
    reply = run(
        f'add_material("Car Paint", (1, 0, 0), finish="chrome", shader="{shader}")'
    ).description
    assert f"/World/Looks/Car_Paint ({kind}, " in reply and "metallic 1" in reply
    run('bind_material("wall", "car paint")')
    assert shown(surface(stage, WALL, kind), KINDS[kind][1]) == (1, 0, 0)


def test_a_copied_material_is_its_own(stage, run):
    dress(stage, [WALL], [OPEN_PBR])
    run('add_material("Worn", like="Enamel", roughness=0.75); bind_material("sign", "Worn")')
    rough = [shown(surface(stage, path, OPEN_PBR), "specular_roughness") for path in (SIGN, WALL)]
    assert rough == pytest.approx([0.75, 0.3])


def test_faces_are_bound_and_never_in_two_subsets(stage, run):
    run('add_material("Red"); add_material("Gold"); bind_material("sign", "Red", faces="0-3, 5")')
    run('bind_material("sign", "Gold", faces=[3, 4], subset="Trim")')
    subsets = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath(SIGN)).GetMaterialBindSubsets()
    found = {
        bound(stage, s.GetPath()).GetPrim().GetName(): list(s.GetIndicesAttr().Get())
        for s in subsets
    }
    assert found == {"Red": [0, 1, 2, 5], "Gold": [3, 4]}
    assert UsdGeom.Subset.ValidateFamily(UsdGeom.Mesh.Get(stage, SIGN), "face", "materialBind")[0]
    run('bind_material("sign", "Red", subset="trim"); bind_material("wall", "Red", faces="top")')
    assert (
        bound(stage, f"{SIGN}/Trim").GetPath()
        == bound(stage, f"{WALL}/Red").GetPath()
        == "/World/Looks/Red"
    )
    assert not bound(stage, SIGN)


def test_strength_purpose_and_unbinding(stage, run):
    dress(stage, [SIGN], [PREVIEW])

    def worn(purpose=""):
        return bound(stage, SIGN, purpose).GetPrim().GetName()

    run(
        'add_material("Clay"); add_material("Draft"); bind_material("/World", "Clay", strength="stronger")'
    )
    assert worn() == "Clay"
    run(
        'bind_material("/World", strength="weaker"); bind_material("sign", "Draft", purpose="preview")'
    )
    assert (worn(), worn("preview"), worn("full")) == ("Enamel", "Draft", "Enamel")
    run('unbind_material("sign", purpose="preview")')
    assert worn("preview") == "Enamel"
    run('unbind_material("sign")')
    assert worn() == "Clay"


def test_another_file_of_the_same_kind_keeps_the_colour_space(stage, run):
    run('set_texture("sign", "oak_albedo.png")')
    image = source(surface(stage, SIGN, PREVIEW), "diffuseColor")
    image.GetInput("sourceColorSpace").Set("auto")
    run('set_texture("sign", "slate.jpg")')
    assert shown(image, "sourceColorSpace") == "auto"
    run('set_texture("sign", "sky.exr")')
    assert shown(image, "sourceColorSpace") == "raw"


def test_a_file_from_another_folder_is_told_apart(stage, run):
    run('set_texture("sign", "oak_albedo.png")')
    image = source(surface(stage, SIGN, PREVIEW), "diffuseColor")
    image.GetInput("file").Set("/scratch/maps/slate.jpg")
    assert (
        "in place of /scratch/maps/slate.jpg" in run('set_texture("sign", "slate.jpg")').description
    )


def test_a_shaders_other_inputs_are_told_beside_its_look(stage, run):
    dress(stage, [SIGN], [PREVIEW])
    reply = run('set_attribute("/World/Looks/Enamel", "ior", 1.33); paint("sign", opacity=0.5)')
    assert "opacity" in reply.description and "1.33" in reply.description


def test_a_new_material_joins_those_of_the_stage(stage, run):
    stage.DefinePrim("/World/mtl", "Scope")
    run('paint("sign", color="#555555")')
    assert bound(stage, SIGN).GetPath() == "/World/mtl/Sign_Material"


def test_a_number_is_no_colour(run):
    with pytest.raises(Question, match='colour "3"'):
        run('paint("sign", color=3)')


def test_another_version_of_a_thing_with_no_reference_is_that_of_its_image(stage, run, tmp_path):
    for name in ("ad_v001.png", "ad_v003.png", "bump_v001.png"):
        (tmp_path / "maps" / name).touch()
    run('set_texture("sign", "maps/ad_v001.png"); set_texture("sign", "oak_normal.png", "normal")')
    run('set_arc("/World", step="latest")')
    assert not bound(stage, WALL)
    colour = source(surface(stage, SIGN, PREVIEW), "diffuseColor")
    assert shown(colour, "file").path == "./maps/ad_v003.png"
    with pytest.raises(NoMatch, match="no version 7"):
        run(f'set_arc("{bound(stage, SIGN).GetPath()}", version="v007")')
    run('set_texture("sign", "maps/bump_v001.png", "normal")')
    with pytest.raises(Question, match=r"ad_v003\.png and bump_v001"):
        run('set_arc("sign", version=1)')
