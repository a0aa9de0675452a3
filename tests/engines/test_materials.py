import json
import re
import struct
import subprocess
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import yaml
from pictures import load

READERS = Path(__file__).parents[1] / "readers"
NAME = "Ö \"old\" wall: #1 & 'co'"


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


def test_the_khronos_validator_finds_nothing_in_the_glb_and_it_holds_the_maps(write):
    write("gltf")
    report = subprocess.check_output(["node", READERS / "validate_gltf.js", f"{NAME}.glb"])
    assert {issue["code"] for issue in json.loads(report)["issues"]["messages"]} <= {
        "IMAGE_NPOT_DIMENSIONS"
    }
    data = Path(f"{NAME}.glb").read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    document, blob = json.loads(data[20 : 20 + length]), data[28 + length :]

    def picture(slot):
        image = document["images"][document["textures"][slot["index"]]["source"]]
        return load(BytesIO(blob[document["bufferViews"][image["bufferView"]]["byteOffset"] :]))

    (material,) = document["materials"]
    colour, rough = material["pbrMetallicRoughness"].values()
    assert np.array_equal(picture(colour), load(f"{NAME}.png"))
    assert np.array_equal(picture(material["normalTexture"]), load(f"{NAME}_normal.png"))
    assert np.array_equal(picture(rough)[..., 1], load(f"{NAME}_roughness.png"))
