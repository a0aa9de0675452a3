"""Formats whose engines cannot be run here are read back by their rules."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from figures import ODD, ball, blob, cast, rgba, same, save_frames
from PIL import Image


def importer(path="s.png.meta"):
    meta = yaml.load(Path(path).read_text(), yaml.BaseLoader)
    return meta, {each["name"]: each for each in meta["TextureImporter"]["spriteSheet"]["sprites"]}


def test_godot_4_gets_each_frame_whole_with_its_own_duration(cli):
    frames = [Image.fromarray(ball(i)) for i in range(3)]
    frames[0].save(
        "hop.png", save_all=True, append_images=frames[1:], duration=[40, 100, 60], loop=0
    )
    assert (
        cli("pack", "hop.png", "--trim", "--normals", "--format", "godot", "-o", "s.png").status
        == 0
    )
    text, page = Path("s.tres").read_text(), rgba("s.png")
    textures = {}
    for id, *rects in re.findall(
        r'id="(\d+)"\]\natlas = SubResource\("lit0"\)\nregion = Rect2(.*)\nmargin = Rect2(.*)', text
    ):
        (x, y, w, h), (left, top, more_w, more_h) = (map(int, re.findall(r"\d+", r)) for r in rects)
        textures[id] = np.pad(
            page[y : y + h, x : x + w], ((top, more_h - top), (left, more_w - left), (0, 0))
        )
    (animation,) = json.loads(
        re.sub(r'SubResource\((".*?")\)|&', r"\1", text.split("animations = ")[1])
    )
    assert same(
        [textures[step["texture"]] for step in animation["frames"]], [ball(i) for i in range(3)]
    )
    assert [1000 * step["duration"] / animation["speed"] for step in animation["frames"]] == [
        40,
        100,
        60,
    ]
    assert 'path="s_normal.png" id="normal0"' in text
    cli("pack", "hop.png", "--format", "godot3", "-o", "t.png")
    assert re.findall(r"SubResource\( (\d)", Path("t.tres").read_text()) == list("1122222333")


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


def test_unreal_gets_names_that_differ_whatever_their_case_and_a_file_a_page(cli):
    save_frames({"a/Walk": blob(1), "a_walk": blob(2), "a walk": blob(3)}, "hero")
    cli("pack", "hero", "--format", "unreal", "--normals", "--max-size", 48, "-o", "s.png")
    pages = [json.loads(path.read_bytes()) for path in Path().glob("*.paper2dsprites")]
    assert len({name.lower() for page in pages for name in page["frames"]}) == 3
    assert all(page["meta"]["app"] and Path(page["meta"]["image"]).exists() for page in pages)
    assert (len(pages), Path("s_N.png").exists()) == (2, True)


@pytest.mark.parametrize(
    ("engine", "cause"), [("pixi", "one page"), ("aseprite", "one page"), ("tiled", "one page")]
)
def test_what_an_engine_cannot_hold_is_refused_and_nothing_is_written(cli, engine, cause):
    cast()
    result = cli("pack", "hero", "--format", engine, "--max-size", 52, "-o", "s.png")
    assert (result.status, cause in result.error[0], Path("s.png").exists()) == (1, True, False)
