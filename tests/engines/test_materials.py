import json
import re
import struct
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import yaml
from pictures import as_bytes, clouds, fence, load, save

READERS = Path(__file__).parents[1] / "readers"
NAME = "Ö \"old\" wall: #1 & 'co'"
COLOUR = as_bytes(clouds((64, 64))[..., None] * [1.2, 0.8, 0.5])
HOLES, GLASS = fence(64, 16, 5), as_bytes(clouds((64, 64), 1, 4))


@pytest.fixture
def write(cli):
    def run(engine):
        assert cli("tile", "--size", "96x64", "--format", engine, "-o", f"{NAME}.png").status == 0

    return run


def test_godot_gets_a_material_whose_orm_map_packs_the_others(write):
    write("godot")
    text = Path(f"{NAME}.tres").read_text("utf-8")
    paths = {id: json.loads(path) for path, id in re.findall(r'path=(".*") id="(\w+)"', text)}
    slots = dict(re.findall(r'(\w+)_texture = ExtResource\("(\w+)"\)', text))
    assert paths[slots["albedo"]] == f"{NAME}.png"
    assert paths[slots["normal"]] == f"{NAME}_normal.png"
    ao, roughness, metal = np.moveaxis(load(paths[slots["orm"]]), 2, 0)
    assert np.array_equal(ao, load(f"{NAME}_ao.png"))
    assert np.array_equal(roughness, load(f"{NAME}_roughness.png"))
    assert not metal.any()


def test_unity_gets_import_settings_smoothness_and_lasting_guids(write):
    def metas():
        return {
            p.stem.removeprefix(NAME): yaml.safe_load(p.read_text()) for p in Path().glob("*.meta")
        }

    write("unity")
    first = metas()
    write("unity")
    assert metas() == first
    assert len({meta["guid"] for meta in first.values()}) == 7
    importers = {name: meta["TextureImporter"] for name, meta in first.items() if name != ".mat"}
    assert [name for name, each in importers.items() if each["mipmaps"]["sRGBTexture"]] == [".png"]
    assert [name for name, each in importers.items() if each["textureType"]] == ["_normal.png"]
    packed = load(f"{NAME}_metallic_smoothness.png")
    assert np.array_equal(packed[..., 3], 255 - load(f"{NAME}_roughness.png"))
    assert not packed[..., 0].any()
    material = yaml.safe_load(Path(f"{NAME}.mat").read_text().split("\n", 3)[3])["Material"]
    slots = {k: v for each in material["m_SavedProperties"]["m_TexEnvs"] for k, v in each.items()}
    assert material["m_Name"] == NAME
    assert slots["_BumpMap"]["m_Texture"]["guid"] == first["_normal.png"]["guid"]


def write_set(engine, cli, **maps):
    """Of a small scanned set with these maps, to w.png."""
    for path in Path().glob("scan_*"):
        path.unlink()
    for role, pixels in {"color": COLOUR, "height": COLOUR[..., 0], **maps}.items():
        save(f"scan_{role}.png", pixels)
    result = cli("tile", "scan_color.png", "--format", engine, "--seed", 1, "-o", "w.png", "--json")
    assert result.status == 0, result.error
    return json.loads(result.out)


def unity_material():
    material = yaml.load(Path("w.mat").read_text().split("\n", 3)[3], yaml.BaseLoader)["Material"]
    lists = (each for each in material["m_SavedProperties"].values() if isinstance(each, list))
    return material | {k: v for each in lists for entry in each for k, v in entry.items()}


def test_unity_gets_urp_lit_or_standard_and_a_material_keeps_its_shader(cli):
    depth = write_set("unity", cli)["depth"]
    lit = unity_material()
    assert lit["m_Shader"]["guid"] == "933532a4fcc9baf4fa0491de14d08ed7"
    assert lit["m_ShaderKeywords"] == "_METALLICSPECGLOSSMAP _NORMALMAP _OCCLUSIONMAP"
    assert float(lit["_Parallax"]) == pytest.approx(depth, abs=1e-4)
    Path("w.mat").unlink()
    write_set("unity-builtin", cli)
    standard = unity_material()
    assert standard["m_Shader"]["fileID"] == "46"
    write_set("unity", cli)
    assert unity_material() == standard


@pytest.mark.parametrize(
    ("engine", "opacity", "keyword", "switch", "queue"),
    [
        ("unity", HOLES, "_ALPHATEST_ON", {"_AlphaClip": "1"}, "2450"),
        ("unity", GLASS, "_SURFACE_TYPE_TRANSPARENT", {"_Surface": "1", "_ZWrite": "0"}, "3000"),
        ("unity-builtin", GLASS, "_ALPHABLEND_ON", {"_Mode": "2", "_ZWrite": "0"}, "3000"),
    ],
)
def test_unity_shows_opacity(cli, engine, opacity, keyword, switch, queue):
    write_set(engine, cli, opacity=opacity)
    material = unity_material()
    assert keyword in material["m_ShaderKeywords"].split()
    assert (switch.items() <= material.items(), material["m_CustomRenderQueue"]) == (True, queue)
    assert np.array_equal(load("w.png")[..., 3], load("w_opacity.png"))


def test_unity_switches_holes_and_emission_on_when_they_come_and_then_leaves_them_to_the_user(cli):
    write_set("unity", cli)
    write_set("unity", cli, opacity=HOLES, emission=COLOUR)
    material, meta = unity_material(), yaml.safe_load(Path("w_emission.png.meta").read_text())
    assert {"_EMISSION", "_ALPHATEST_ON"} < {*material["m_ShaderKeywords"].split()}
    assert material["_EmissionMap"]["m_Texture"]["guid"] == meta["guid"]
    assert meta["TextureImporter"]["mipmaps"]["sRGBTexture"] == 1
    text = Path("w.mat").read_text().replace("_Cutoff: 0.5", "_Cutoff: 0.2")
    Path("w.mat").write_text(text.replace("_EmissionColor: {r: 1,", "_EmissionColor: {r: 4,"))
    write_set("unity", cli, opacity=HOLES, emission=COLOUR)
    assert (unity_material()["_Cutoff"], unity_material()["_EmissionColor"]["r"]) == ("0.2", "4")
    write_set("unity", cli)
    assert unity_material()["_EmissionColor"] == {"r": "0", "g": "0", "b": "0", "a": "1"}
    assert not Path("w_emission.png").exists()


def test_unreal_gets_green_down_normals_and_an_orm_map(cli):
    for engine in ("unreal", "gltf"):
        cli(
            "tile",
            "--size",
            64,
            "--seed",
            1,
            "--metallic",
            1,
            "--format",
            engine,
            "-o",
            f"{engine}.png",
        )
    assert np.array_equal(load("unreal_normal.png")[..., 1], 255 - load("gltf_normal.png")[..., 1])
    maps = [load(f"unreal_{name}.png") for name in ("ao", "roughness", "metallic")]
    assert np.array_equal(load("unreal_orm.png"), np.dstack(maps))


def test_maps_gives_an_engine_a_copy_of_a_scan_that_it_would_misread(cli):
    write_set("unreal", cli, opacity=HOLES)
    for name in ("normal", "opacity"):
        save(f"mine_{name}.png", load(f"w_{name}.png"))
    save("mine.png", load("w.png")[..., :3])
    assert cli("maps", "mine.png", "--format", "godot").status == 0
    assert np.array_equal(load("mine-2_normal.png")[..., 1], 255 - load("mine_normal.png")[..., 1])
    assert np.array_equal(load("mine-2.png"), load("w.png"))


def test_holes_are_refused_in_a_type_that_cannot_show_them_to_an_engine(cli):
    save("a.png", np.dstack([COLOUR, HOLES]))
    result = cli("tile", "a.png", "--format", "godot", "-o", "w.jpg")
    assert (result.status, "no alpha" in result.error[-1], Path("w.jpg").exists()) == (
        2,
        True,
        False,
    )


def read_glb(path):
    """-> its material, and a function from a slot to its picture. Khronos's validator checks it."""
    report = subprocess.check_output(["node", READERS / "validate_gltf.js", path])
    issues = {issue["code"] for issue in json.loads(report)["issues"]["messages"]}
    assert issues <= {"IMAGE_NPOT_DIMENSIONS"}
    data = Path(path).read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    document, blob = json.loads(data[20 : 20 + length]), data[28 + length :]

    def picture(slot):
        image = document["images"][document["textures"][slot["index"]]["source"]]
        return load(BytesIO(blob[document["bufferViews"][image["bufferView"]]["byteOffset"] :]))

    (material,) = document["materials"]
    return material, picture


@pytest.mark.parametrize(("opacity", "mode"), [(HOLES, "MASK"), (GLASS, "BLEND")])
def test_a_glb_shows_opacity_and_emission(cli, opacity, mode):
    write_set("gltf", cli, opacity=opacity, emission=COLOUR // 2)
    material, picture = read_glb("w.glb")
    assert (material["alphaMode"], material["emissiveFactor"]) == (mode, [1, 1, 1])
    colour = picture(material["pbrMetallicRoughness"]["baseColorTexture"])
    assert np.array_equal(colour[..., 3], load("w_opacity.png"))
    assert np.array_equal(picture(material["emissiveTexture"]), load("w_emission.png"))


def test_a_glb_is_valid_and_holds_the_maps(write):
    write("gltf")
    material, picture = read_glb(f"{NAME}.glb")
    colour, rough = material["pbrMetallicRoughness"].values()
    assert np.array_equal(picture(colour), load(f"{NAME}.png"))
    assert np.array_equal(picture(material["normalTexture"]), load(f"{NAME}_normal.png"))
    assert np.array_equal(picture(rough)[..., 1], load(f"{NAME}_roughness.png"))
