"""`texgen sprites --sheets`."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from figures import rgba, sliced
from villagers import SIDES, save_cast

from texgen.engines import SHEET_ENGINES

SHEETS = "sprites", "--from", "cast", "--sheets", "--seed", 1


def facts_of(cli, *options):
    result = cli(*SHEETS, *options, "--json")
    assert result.status == 0, result.error
    return json.loads(result.out)


def test_frames_is_a_picture_for_each_character_laid_out_as_the_sources_are(cli):
    source = save_cast(margin=9, spacing=2)[0]
    names = facts_of(cli, "--count", 3, "--scale", 2, "--format", "frames", "-o", "out")["sprites"]
    assert sorted(Path("out").glob("*.png")) == sorted(Path(f"out/{name}.png") for name in names)
    for name in names:
        sheet = rgba(f"out/{name}.png")
        assert sheet.shape == (2 * len(source), 2 * source.shape[1], 4)
        assert np.array_equal(sheet[::2, ::2, 3][29:33] > 0, source[29:33, :, 3] > 0)
    assert rgba("out_contact.png").shape[1] > 3 * 64


def test_an_atlas_has_each_characters_sheet_and_animations(cli):
    save_cast()
    names = facts_of(cli, "--count", 3, "--columns", 2, "-o", "a.png")["sprites"]
    facts_of(cli, "--pick", names[2].split("_")[1], "--format", "frames", "-o", "out")
    assert np.array_equal(rgba("a.png")[96:, :48], rgba(f"out/{names[2]}.png"))
    cli("slice", "a.png", "-o", "cut")
    animations = {each["name"] for each in sliced("cut")[1]["animations"]}
    assert animations == {f"{n}/{a}_{s}" for n in names for a in ("walk", "idle") for s in SIDES}


@pytest.mark.parametrize("engine", SHEET_ENGINES)
def test_every_engine_gets_the_animations_that_the_options_name(cli, engine):
    save_cast(count=4)
    options = "--cell", "16x24", "--row-names", "south,,east", "--animation", "twirl=1,4,10,7"
    facts = facts_of(cli, "--pick", 5, *options, "--format", engine)
    assert facts["animations"] == ["south", "east", "twirl"]
    texts = "".join(Path(f).read_text("utf-8") for f in facts["files"] if f[-4:] != ".png")
    assert "east_2" in texts or engine in ("godot", "godot3", "tiled")
    assert "twirl" in texts


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*SHEETS, "--symmetry"], "--symmetry would spoil"),
        ([*SHEETS, "--row-names", "a,b,c,d,e"], "--row-names has 5 names, but there are 4 rows"),
        ([*SHEETS, "--animation", "a=0-12"], "no frame 12"),
        (["sprites", "--model", "items", "--sheets"], "items draws single sprites"),
        (["sprites", "--model", "items", "--column-names", "a"], "--sheets"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(cli, arguments, cause):
    save_cast(count=4)
    result = cli(*arguments)
    assert (result.status, len(result.error)) == (2, 1)
    assert cause in result.error[0]
    assert os.listdir() == ["cast"]


def test_a_batch_draws_characters_once(cli):
    save_cast("game/art", 4)
    job = 'from = "art"\nsheets = true\ncount = 2\nformat = "godot"\nanimation = "spin=1,4"\n'
    Path("game/a.toml").write_text(f"[sprites.folk]\n{job}")
    assert cli("batch", "game/a.toml").status == 0
    text = Path("game/build/folk.tres").read_text()
    assert text.count("/walk_left") == text.count("/spin") == 2
    before = Path("game/build/folk.png").stat().st_mtime_ns
    assert cli("batch", "game/a.toml").status == 0
    assert Path("game/build/folk.png").stat().st_mtime_ns == before


@pytest.mark.parametrize("engine", ["godot", "godot3"])
def test_godot_gets_the_frames_that_are_in_no_animation_as_one(cli, engine):
    cli("sprites", "--model", "townsfolk", "--pick", 1, "--format", engine, "-o", "hero.png")
    text = Path("hero.tres").read_text()
    walks = {f"{action}_{side}" for action in ("walk", "idle") for side in SIDES}
    assert set(re.findall(r'"name": &?"(.*)"', text)) == {*walks, "other_frames"}
    assert text.count('type="AtlasTexture"') == 28
