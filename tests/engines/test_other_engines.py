"""Formats whose engines cannot be run here are read back by their rules."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from figures import ball, blob, cast, rgba, save_frames
from PIL import Image


def test_godot_4_and_3_show_each_frame_for_its_own_duration(cli):
    frames = [Image.fromarray(ball(i)) for i in range(3)]
    frames[0].save(
        "hop.png", save_all=True, append_images=frames[1:], duration=[40, 100, 60], loop=0
    )
    cli("pack", "hop.png", "--format", "godot", "-o", "s.png")
    text = Path("s.tres").read_text()
    speed = float(re.search(r'"speed": (.*)', text)[1])
    assert [1000 * float(n) / speed for n in re.findall(r'"duration": ([\d.]+)', text)] == [
        40,
        100,
        60,
    ]
    cli("pack", "hop.png", "--format", "godot3", "-o", "t.png")
    assert re.findall(r"SubResource\( (\d)", Path("t.tres").read_text()) == list("1122222333")


def test_unreal_gets_names_that_differ_whatever_their_case_and_a_file_a_page(cli):
    save_frames({"a/Walk": blob(1), "a_walk": blob(2), "a walk": blob(3)}, "hero")
    cli("pack", "hero", "--format", "unreal", "--normals", "--max-size", 48, "-o", "s.png")
    pages = [json.loads(path.read_bytes()) for path in Path().glob("*.paper2dsprites")]
    assert len({name.lower() for page in pages for name in page["frames"]}) == 3
    assert all(page["meta"]["app"] and Path(page["meta"]["image"]).exists() for page in pages)
    assert (len(pages), Path("s_N.png").exists()) == (2, True)


def test_unreals_sprite_normals_have_green_down(cli):
    save_frames({"a": blob(1)})
    for engine in ("unreal", "phaser"):
        cli("pack", "a.png", "--format", engine, "--normals", "-o", f"{engine}.png")
    ours, opengl = rgba("unreal_N.png"), rgba("phaser_normal.png")
    assert np.ptp(opengl[..., 1]) > 100
    assert np.array_equal(ours, np.abs([0, 255, 0, 0] - opengl.astype(int)))


@pytest.mark.parametrize(
    ("engine", "cause"), [("pixi", "one page"), ("aseprite", "one page"), ("tiled", "one page")]
)
def test_what_an_engine_cannot_hold_is_refused_and_nothing_is_written(cli, engine, cause):
    cast()
    result = cli("pack", "hero", "--format", engine, "--max-size", 52, "-o", "s.png")
    assert (result.status, cause in result.error[0], Path("s.png").exists()) == (1, True, False)
