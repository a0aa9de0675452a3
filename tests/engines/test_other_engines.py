"""Formats whose engines cannot be run here are read back by their rules."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from figures import ball, blob, cast, rgba, same, save_frames
from PIL import Image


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
