"""Unity cannot be run here. Its files are read by PyYAML, and rewritten as Unity saves them."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from figures import ODD, blob, cast, rgba, save_frames

from texgen.engines.unity_yaml import UnityFile, dump, load

PACK = "pack", "hero", "--format", "unity", "-o", "s.png"
TILE = "tile", "--material", "sand", "--size", 64, "--format", "unity", "-o", "w.png"
DIGITS, OTHER = "0" * 28 + "0e12", "0123456789" * 3 + "01"
# With the keys, order and spelling of Unity 6, and a user's settings.
SAVED_META = """fileFormatVersion: 2
guid: GUID
labels:
- Hero
TextureImporter:
  internalIDToNameTable: []
  externalObjects: {}
  serializedVersion: 13
  mipmaps:
    mipMapMode: 0
    enableMipMap: 1
    sRGBTexture: 1
    alphaTestReferenceValue: 0.5
  isReadable: 1
  maxTextureSize: 2048
  textureSettings:
    serializedVersion: 2
    filterMode: 1
    aniso: 16
    wrapU: 2
  nPOTScale: 1
  spriteMode: 0
  spritePivot: {x: 0.5, y: 0.5}
  spritePixelsToUnits: 16
  alphaIsTransparency: 0
  textureType: 0
  swizzle: 50462976
  platformSettings:
  - serializedVersion: 4
    buildTarget: DefaultTexturePlatform
    maxTextureSize: 2048
    textureCompression: 2
    overridden: 0
  - serializedVersion: 4
    buildTarget: Android
    maxTextureSize: 256
    textureFormat: 50
    overridden: 1
  spriteSheet:
    serializedVersion: 2
    sprites: []
    outline: []
    customData:\x20
    spriteID: 5e97eb03825dee720800000000000000
    internalID: 0
    secondaryTextures:
    - texture: {fileID: 2800000, guid: 01234567890123456789012345678901,
        type: 3}
      name: _MaskTex
    spriteCustomMetadata:
      entries: []
    nameFileIdTable: {}
  mipmapLimitGroupName:\x20
  userData: '{"by": "Zoë 😀", "note": "it''s long enough for Unity to fold it at the next
    space", "id": 007}'
  assetBundleName: 0010
  assetBundleVariant: no
"""
SAVED_MATERIAL = """%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!114 &-5331877296124699694
MonoBehaviour:
  m_Script: {fileID: 11500000, guid: d0353a89b1f911e48b9e16bdc9f2e058,
    type: 3}
  m_Name:\x20
  version: 10
--- !u!21 &2100000
Material:
  serializedVersion: 8
  m_Name: "w \\xE9"
  m_Shader: {fileID: 4800000, guid: 933532a4fcc9baf4fa0491de14d08ed7, type: 3}
  m_ValidKeywords:
  - _EMISSION
  - _NORMALMAP
  m_InvalidKeywords: []
  stringTagMap:
    RenderType: Opaque
  m_LockedProperties:\x20
  m_SavedProperties:
    serializedVersion: 3
    m_TexEnvs:
    - _EmissionMap:
        m_Texture: {fileID: 2800000, guid: 00000000000000000000000000000e12, type: 3}
        m_Scale: {x: 1, y: 1}
        m_Offset: {x: 0, y: 0}
SLOTS    m_Ints: []
    m_Floats:
    - _Parallax: 5e-05
    m_Colors:
    - _BaseColor: {r: 0.19999996, g: 1, b: 1, a: 1}
  m_BuildTextureStacks: []
--- !u!114 &11400000 stripped
MonoBehaviour:
  m_PrefabInstance: {fileID: 0}
"""
SLOT = """    - {}:
        m_Texture: {{fileID: 2800000, guid: {}, type: 3}}
        m_Scale: {{x: 4, y: 2.5}}
        m_Offset: {{x: 0.25, y: 0}}
"""
SLOTS = {"_BaseMap": "w", "_BumpMap": "w_normal", "_MainTex": "w", "_OcclusionMap": "w_ao"}
SLOTS["_MetallicGlossMap"] = "w_metallic_smoothness"


def read(path):
    return yaml.load(Path(path).read_bytes(), yaml.BaseLoader)


def files():
    return {
        path: path.read_bytes() for path in Path().glob("*") if path.suffix in (".meta", ".mat")
    }


def run(cli, *command):
    result = cli(*command)
    assert result.status == 0, result.error


def on_windows(text):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode()


def save_in_unity(changes, path="s.png.meta"):
    """changes: a sprite's name -> what the user set."""
    ours, sprites = importer(path)
    meta = load(SAVED_META.replace("GUID", ours["guid"]))
    meta["TextureImporter"] |= {"textureType": 8, "spriteMode": 2}
    saved = load(Path(path).read_text("utf-8-sig"))["TextureImporter"]["spriteSheet"]["sprites"]
    for sprite in saved:
        for axis, value in sprite["pivot"].items():
            sprite["pivot"][axis] = f"{np.float32(value):.8g}"
        sprite |= load("outline: []\nphysicsShape: []\nindices: \n")
        sprite |= load(changes.get(sprite["name"], ""))
    meta["TextureImporter"]["spriteSheet"]["sprites"] = saved
    Path(path).write_bytes(on_windows(dump(meta)))
    assert len(importer(path)[1]) == len(sprites)


def pivot(sprite):
    return [float(sprite["pivot"][axis]) for axis in "xy"]


def importer(path="s.png.meta"):
    meta = yaml.load(Path(path).read_bytes(), yaml.BaseLoader)
    return meta, {each["name"]: each for each in meta["TextureImporter"]["spriteSheet"]["sprites"]}


def test_unity_counts_from_the_bottom_and_moves_the_pivot_of_a_trimmed_frame(cli):
    frames = cast()
    cli("pack", "hero", "--trim", "--pivot", "feet", "--format", "unity", "-o", "s.png")
    sprites, page = importer()[1], rgba("s.png")
    assert sprites.keys() == frames.keys()
    for name, source in frames.items():
        x, y, w, h = (int(sprites[name]["rect"][key]) for key in ("x", "y", "width", "height"))
        pivot = {key: float(value) for key, value in sprites[name]["pivot"].items()}
        left, bottom = round(source.shape[1] / 2 - pivot["x"] * w), round(-pivot["y"] * h)
        shown = np.zeros_like(source)
        shown[bottom : bottom + h, left : left + w] = page[::-1][y : y + h, x : x + w]
        assert np.array_equal(shown[::-1], source)


def test_unity_clips_play_the_sprites_for_their_time(cli):
    cast()
    cli("pack", "hero", "--fps", 8, "--once", "bounce", "--format", "unity", "-o", "s.png")
    meta, sprites = importer()
    clip = yaml.safe_load(Path("s_bounce.anim").read_text().split("\n", 3)[3])["AnimationClip"]
    keys = [(key["time"], str(key["value"]["fileID"])) for key in clip["m_PPtrCurves"][0]["curve"]]
    assert keys == [(i / 8, sprites[f"bounce_{i}"]["internalID"]) for i in range(4)]
    assert meta["guid"] in Path("s_bounce.anim").read_text()
    assert [clip["m_AnimationClipSettings"][key] for key in ("m_StopTime", "m_LoopTime")] == [
        0.5,
        0,
    ]


def test_exporting_again_keeps_the_ids_and_settings_that_unity_wrote(cli):
    cast()
    command = "pack", "hero", "--format", "unity", "--normals", "-o", "s.png"
    cli(*command)
    meta, sprites = importer()
    meta["guid"], sprites[f"{ODD}_2"]["internalID"] = "0" * 30 + "e5", "-8765432109876543210"
    meta["TextureImporter"]["spritePixelsToUnits"] = "16"
    Path("s.png.meta").write_bytes(yaml.dump(meta).replace("\n", "\r\n").encode())
    others = {path: path.read_text() for path in Path().glob("*.meta") if path.name != "s.png.meta"}
    save_frames({"bounce_0b": blob(5), "a": blob(6)}, "hero")
    assert cli(*command).status == 0
    again, new = importer()
    assert (again["guid"], again["TextureImporter"]["spritePixelsToUnits"]) == (meta["guid"], "16")
    for name, sprite in sprites.items():
        assert [new[name][key] for key in ("internalID", "spriteID")] == [
            sprite["internalID"],
            sprite["spriteID"],
        ]
    assert len({sprite["internalID"] for sprite in new.values()}) == len(sprites) + 2
    assert others == {path: path.read_text() for path in others}
    Path("s.png.meta").write_text("<<<<<<< a merge\n: [")
    assert "references to it would be lost" in cli(*command).error[0]


@pytest.mark.parametrize(
    "command",
    [(*PACK, "--normals", "--trim", "--extrude", 1, "--max-size", 52), (*TILE, "--seed", 1)],
)
def test_exporting_twice_gives_the_same_bytes(cli, command):
    cast()
    run(cli, *command)
    first = files()
    run(cli, *command)
    assert len(first) > 4
    assert files() == first


def test_a_change_to_one_value_leaves_every_other_as_unity_spelled_it():
    file = UnityFile("a.meta", on_windows(SAVED_META).decode())
    file.documents[0]["guid"] = DIGITS
    expected = SAVED_META.replace("GUID", DIGITS).replace(",\n        type", ", type")
    assert file.text().encode() == on_windows(expected)


def test_a_material_keeps_all_but_the_textures_of_its_own_slots(cli):
    def material():
        slots = (SLOT.format(slot, read(f"{n}.png.meta")["guid"]) for slot, n in SLOTS.items())
        return on_windows(SAVED_MATERIAL.replace("SLOTS", "".join(slots)))

    run(cli, *TILE)
    Path("w.png.meta").write_bytes(on_windows(SAVED_META.replace("GUID", DIGITS)))
    Path("w_ao.png.meta").write_text(SAVED_META.replace("GUID", OTHER), "utf-8")
    Path("w.mat").write_bytes(material())
    with Path("w.mat.meta").open("a") as meta:
        meta.write("  userData: mine\n  assetBundleName: walls\n")
    saved = files()
    run(cli, *TILE, "--seed", 2)
    assert files() == saved
    Path("w_normal.png.meta").unlink()
    run(cli, *TILE)
    assert saved[Path("w.mat")] != Path("w.mat").read_bytes() == material()


def test_unitys_guesses_about_a_picture_give_way_at_its_first_export(cli):
    cast()
    for name in ("w_normal", "s"):
        Path(f"{name}.png.meta").write_text(SAVED_META.replace("GUID", DIGITS), "utf-8")
    run(cli, *TILE)
    run(cli, *PACK)
    normal, page = (read(f"{name}.png.meta")["TextureImporter"] for name in ("w_normal", "s"))
    assert (normal["textureType"], normal["mipmaps"]["sRGBTexture"]) == ("1", "0")
    assert (page["textureType"], page["spriteMode"], page["spritePixelsToUnits"]) == (
        "8",
        "2",
        "16",
    )


@pytest.mark.parametrize(("chosen", "expected"), [(2048, 4096), (512, 512), (8192, 8192)])
def test_a_max_size_grows_with_the_picture_unless_the_user_chose_it(cli, chosen, expected):
    def choose(size):
        text = Path("s.png.meta").read_text("utf-8")
        text = re.sub(r"(Platform\n +maxTextureSize: )\d+", rf"\g<1>{size}", text)
        Path("s.png.meta").write_text(text, "utf-8")
        run(cli, *PACK)
        platforms = importer()[0]["TextureImporter"]["platformSettings"]
        return [int(each["maxTextureSize"]) for each in platforms]

    save_frames({"a": blob(1)}, "hero")
    run(cli, *PACK)
    save_in_unity({})
    save_frames({"a": np.tile(blob(1), (1, 100, 1))}, "hero")
    assert choose(chosen) == [expected, 256]
    assert choose(expected // 2) == [expected // 2, 256]


def test_sprites_keep_what_the_user_set_while_frames_come_and_go(cli):
    cast()
    run(cli, *PACK)
    shape = "physicsShape:\n- - {x: -8, y: 8}\n  - {x: 0.5, y: 1}\nborder: {x: 1, y: 2, z: 3, w: 4}"
    save_in_unity(
        {
            "bounce_0": "pivot: {x: 0.25, y: 0.125}",
            "bounce_1": "alignment: 0\n" + shape,
            "bounce_2": "name: apex",
            f"{ODD}_10": f"name: sliced by hand\nspriteID: {DIGITS}\ninternalID: -87654321098765",
        }
    )
    before, old = importer()
    Path("hero/still.png").unlink()
    save_frames({"a": blob(6)}, "hero")
    for place, expected in (("feet", [0.5, 0]), ("0,0", [0, 1])):
        run(cli, *PACK, "--pivot", place, "--normals")
        after, new = importer()
        assert new.keys() == old.keys() - {"still"} | {"a", f"{ODD}_10"}
        assert pivot(new["a"]) == pivot(new["apex"]) == pivot(new[f"{ODD}_1"]) == expected
        for name in ("bounce_0", "bounce_1"):
            assert new[name]["rect"] != old[name]["rect"]
            assert new[name] | {"rect": 0} == old[name] | {"rect": 0}
        assert new["sliced by hand"] == old["sliced by hand"]
    assert old["apex"]["internalID"] in Path("s_bounce.anim").read_text()
    ids = {name: sprite["internalID"] for name, sprite in new.items()}
    table = after["TextureImporter"]["internalIDToNameTable"]
    assert {each["second"]: each["first"]["213"] for each in table} == ids
    assert after["TextureImporter"]["spriteSheet"]["nameFileIdTable"] == ids
    secondary = after["TextureImporter"]["spriteSheet"]["secondaryTextures"]
    assert [each["texture"]["guid"] for each in secondary] == [
        OTHER,
        read("s_normal.png.meta")["guid"],
    ]
    run(cli, *PACK)
    after = importer()[0]
    for meta in (before, after):
        del meta["TextureImporter"]["internalIDToNameTable"]
        meta["TextureImporter"]["spriteSheet"] |= {"sprites": 0, "nameFileIdTable": 0}
    assert after == before
    assert re.fullmatch(rb"\xef\xbb\xbf([^\n]*\r\n)+", Path("s.png.meta").read_bytes())


def test_the_users_pivot_and_shape_stay_on_their_pixels_when_the_trim_changes(cli):
    frame = np.zeros((32, 32, 4), np.uint8)
    frame[4:12, 8:24] = 255
    save_frames({"a": frame}, "hero")
    run(cli, *PACK)
    save_in_unity({"a": "pivot: {x: 0.25, y: 0.75}\nphysicsShape:\n- - {x: 8, y: 12}"})
    run(cli, *PACK, "--trim")
    sprite = importer()[1]["a"]
    assert (pivot(sprite), sprite["physicsShape"]) == ([0, 0.5], [[{"x": "8", "y": "4"}]])


def test_a_new_frame_does_not_take_the_ids_of_a_sprite_that_was_given_its_name(cli):
    save_frames({"a": blob(1)}, "hero")
    run(cli, *PACK)
    save_in_unity({"a": "name: b"})
    old = importer()[1]["b"]["internalID"]
    save_frames({"b": blob(2)}, "hero")
    run(cli, *PACK)
    sprites = importer()[1]
    assert sprites["a"]["internalID"] == old != sprites["b"]["internalID"]


def test_settings_follow_sprites_to_a_new_page_and_back(cli):
    save_frames({name: blob(1) for name in "ab"}, "hero")
    run(cli, *PACK)
    save_in_unity({"b": "pivot: {x: 0.25, y: 0.75}"})
    run(cli, *PACK, "--max-size", 32)
    meta, sprites = importer("s_page2.png.meta")
    assert ([*importer()[1]], [*sprites], pivot(sprites["b"])) == (["a"], ["b"], [0.25, 0.75])
    assert meta["TextureImporter"]["spritePixelsToUnits"] == "16"
    assert meta["guid"] != importer()[0]["guid"]
    run(cli, *PACK)
    assert pivot(importer()[1]["b"]) == [0.25, 0.75]


@pytest.mark.parametrize(("is_saved", "expected"), [(False, [0.5, 0]), (True, [0.25, 0.75])])
def test_with_no_baseline_a_pivot_that_unity_saved_is_the_users(cli, is_saved, expected):
    save_frames({"a": blob(1)}, "hero")
    run(cli, *PACK)
    Path(".s.unity-pivots").unlink()
    if is_saved:
        save_in_unity({"a": "pivot: {x: 0.25, y: 0.75}"})
    run(cli, *PACK, "--pivot", "feet")
    assert pivot(importer()[1]["a"]) == expected


@pytest.mark.parametrize("name", ["s.png.meta", "w.mat", "w.mat.meta"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text + b"<<<<<<< HEAD\n",
        lambda text: text[:35],
        lambda text: b"\x00\x00\xff" + text,
        lambda text: re.sub(rb"(?s)(Importer|m_TexEnvs):.*", rb"\1: 3\n", text),
    ],
    ids=["conflict", "truncated", "binary", "wrong type"],
)
def test_a_damaged_file_gets_one_line_and_is_kept(cli, name, damage):
    save_frames({"a": blob(1)}, "hero")
    command = PACK if name.startswith("s") else TILE
    run(cli, *command)
    Path(name).write_bytes(damage(Path(name).read_bytes()))
    before, result = files(), cli(*command)
    assert (result.status, len(result.error), files()) == (1, 1, before)
    assert f"{name}: damaged" in result.error[0]
