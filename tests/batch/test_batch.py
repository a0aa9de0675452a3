import json
import os
import shutil
import signal
import subprocess
import sys
import time
from glob import glob
from pathlib import Path

import numpy as np
import pytest
from figures import blob, cast, grid, rgba, save_frames
from pictures import gravel, load, save
from PIL import Image

from texgen.batch.building import Workers

ASSETS = """
[defaults.tile]
size = 64

[tile.floor]
photo = "photos/floor.png"
maps = true

[pack.hero]
frames = "hero"
fps = { bounce = 8 }
power-of-two = true
"""


@pytest.fixture
def batch(cli):
    """Runs game/assets.toml from outside its folder -> the exit status, and each job's facts."""
    cast("game/hero")
    Path("game/photos").mkdir()
    save("game/photos/floor.png", gravel(100))

    def run(text=None, *options, path="game/assets.toml"):
        if text:
            Path(path).write_text(text, "utf-8")
        result = cli("batch", path, "--json", *options)
        facts = json.loads(result.out)
        assert "jobs" in facts, facts
        run.jobs = {job["job"]: job for job in facts["jobs"]}
        return result.status, {name: job["state"] for name, job in run.jobs.items()}

    return run


def test_it_builds_what_the_commands_would_and_then_only_what_changed(cli, batch):
    assert batch(ASSETS) == (0, {"pack.hero": "built", "tile.floor": "built"})
    seed = Image.open("game/build/floor.png").text["seed"]
    cli("tile", "game/photos/floor.png", "--size", 64, "--maps", "--seed", seed, "-o", "same.png")
    assert np.array_equal(load("same_normal.png"), load("game/build/floor_normal.png"))
    assert json.loads(Path("game/build/hero_anims.json").read_bytes())["anims"][0]["frameRate"] == 8
    assert set(batch()[1].values()) == {"up to date"}
    save("game/hero/bounce_4.png", blob(4))
    assert batch()[1] == {"pack.hero": "built", "tile.floor": "up to date"}
    save("game/photos/floor_roughness.png", gravel(100)[..., 0])
    assert batch()[1] == {"pack.hero": "up to date", "tile.floor": "built"}
    Path("game/build/floor_ao.png").unlink()
    assert batch(ASSETS.replace("= 8", "= 9"))[1] == {"pack.hero": "built", "tile.floor": "built"}
    shutil.move("game", "moved")
    assert set(batch(path="moved/assets.toml")[1].values()) == {"up to date"}


def test_a_seed_comes_from_the_name_unless_given(batch):
    text = "[defaults.tile]\nsize = 64\n[tile.a]\n[tile.b]\n[tile.c]\nseed = 5"
    seeds = []
    for options in ([], ["--force"]):
        assert set(batch(text, *options)[1].values()) == {"built"}
        seeds.append([Image.open(f"game/build/{name}.png").text["seed"] for name in "abc"])
    assert seeds[0] == seeds[1]
    assert (len(set(seeds[0])), seeds[0][2]) == (3, "5")


def test_an_edited_output_is_kept_and_named_until_forced(batch):
    batch(ASSETS)
    save("game/build/hero.png", blob(7))
    atlas = Path("game/build/hero.json").read_bytes()
    for text in (ASSETS, ASSETS.replace("power-of-two", "trim")):
        assert batch(text) == (0, {"pack.hero": "kept", "tile.floor": "up to date"})
        assert batch.jobs["pack.hero"]["edited"] == ["game/build/hero.png"]
        assert np.array_equal(rgba("game/build/hero.png"), blob(7))
        assert Path("game/build/hero.json").read_bytes() == atlas
    assert batch(None, "--force", "--only", "hero")[1] == {"pack.hero": "built"}


def test_without_the_record_it_spares_files_that_it_would_not_have_written(batch):
    batch(ASSETS)
    Path("game/build/.texgen-files.json").write_text("damaged")
    save("game/build/floor.png", blob(7))
    assert batch()[1] == {"pack.hero": "built", "tile.floor": "kept"}


def test_unity_rewriting_its_own_meta_files_holds_nothing_back(batch):
    text = '[pack.hero]\nframes = "hero"\nformat = "unity"\n'
    batch(text)
    with Path("game/build/hero.png.meta").open("a") as meta:
        meta.write("  userData:\n")
    assert batch()[1] == {"pack.hero": "up to date"}
    assert batch(text + "trim = true")[1] == {"pack.hero": "built"}


def test_a_rebuild_keeps_what_the_user_set_in_unity(batch):
    text = '[pack.hero]\nframes = "hero"\nformat = "unity"\n'
    text += '[tile.floor]\nmaterial = "sand"\nsize = 32\nwidth = 2\nformat = "unity"\n'
    batch(text, "--jobs", 1)
    edits = {
        "hero.png.meta": ("border: {x: 0, y: 0,", "border: {x: 3, y: 2,"),
        "floor.png.meta": ("filterMode: 2", "filterMode: 0"),
        "floor.mat": ("m_Scale: {x: 0.5, y: 0.5}", "m_Scale: {x: 4, y: 4}"),
    }
    for name, edit in edits.items():
        path = Path("game/build", name)
        path.write_text(path.read_text("utf-8").replace(*edit), "utf-8")
    save("game/hero/new.png", gravel(16))
    assert set(batch(text + "seed = 1", "--jobs", 1)[1].values()) == {"built"}
    for name, (_, mine) in edits.items():
        assert mine in Path("game/build", name).read_text("utf-8")


def test_a_pattern_makes_a_job_of_each_photo_and_a_bad_one_stops_no_other(cli, batch):
    save("game/photos/[old] é.JPG", gravel(90))
    Path("game/photos/bad.png").write_text("damaged")
    Path("game/photos/notes.txt").touch()
    status, states = batch('[tile.all]\nphoto = "photos/*"\n[tile.none]\nphoto = "x/*.png"')
    assert status == 1
    assert states == {
        "tile.all/[old] é": "built",
        "tile.all/bad": "failed",
        "tile.all/floor": "built",
        "tile.none": "failed",
    }
    assert sorted(glob("*", root_dir="game/build/all")) == ["[old] é.png", "floor.png"]
    assert cli("batch", "game/assets.toml").out.endswith(
        "0 built, 2 up to date, 0 kept, 2 failed.\n"
    )


def test_a_job_waits_for_the_one_whose_output_it_reads(batch):
    save("game/strip.png", grid([blob(i) for i in range(4)], 4))
    text = '[pack.big]\nframes = ["build/cut/*.png"]\nscale = 2\ncolumns = 4\n'
    text += '[slice.cut]\nsheet = "strip.png"\nalign = true\npreview = "p.png"'
    assert batch(text) == (0, {"pack.big": "built", "slice.cut": "built"})
    assert rgba("game/build/big.png")[-1].any()
    save("game/strip.png", grid([blob(i) for i in range(4, 8)], 4))
    assert batch() == (0, {"pack.big": "built", "slice.cut": "built"})
    Path("game/strip.png").write_text("damaged")
    assert batch()[1] == {"pack.big": "failed", "slice.cut": "failed"}


def test_a_file_as_windows_saves_it_gives_the_same(batch):
    batch(ASSETS)
    text = ASSETS.replace('"photos/floor.png"', "'photos\\floor.png'").replace("\n", "\r\n")
    Path("game/assets.toml").write_bytes(text.encode("utf-8-sig"))
    assert set(batch()[1].values()) == {"up to date"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tile.a]\nsise = 64", "[tile.a]: 'sise' is not known; did you mean 'size'?"),
        ("[tiles.a]", "did you mean 'tile'?"),
        ("[defaults.pack]\ntrimm = true", "did you mean 'trim'?"),
        ("[tile.a]\nseed = 'one'", "seed cannot be 'one'"),
        ("[tile.a]\nsize = 99999", "too large"),
        ("[pack.a]\nframes = 'x'\nformat = 'godot4'", "try phaser"),
        ("[pack.a]", "frames is missing"),
        ("[pack.good]\nframes = 'x'", "both write"),
        ("[[slice]]\nsheet = 'x'", "[slice.wall]"),
        ('[tile.a]\nphoto = "C:\\Users\\me.png"', "Write paths with /"),
        ("[tile.a", "line 3"),
        (
            "[slice.a]\nsheet = 'build/b.png'\n[pack.b]\nframes = 'build/a'",
            "read what each other write",
        ),
    ],
)
def test_the_whole_file_is_checked_before_anything_is_built(cli, text, cause):
    Path("a.toml").write_text(f"[tile.good]\nsize = 64\n{text}\n")
    result = cli("batch", "a.toml")
    assert (result.status, len(result.error), os.listdir()) == (1, 1, ["a.toml"])
    assert cause in result.error[0]


def test_a_jobs_options_are_spelled_as_keys_and_the_batchs_own_as_flags(cli, batch):
    Path("a.toml").write_text("[tile.a]\nkeep-lighting = true")
    assert cli("batch", "a.toml").error[0].endswith("[tile.a]: `keep_lighting` needs a photo")
    batch('[tile.a]\nphoto = "photos/floor.png"\noutput = "photos/floor.png"')
    assert batch.jobs["tile.a"]["error"].endswith("change `output`")
    save_frames({"b": blob(0)}, "game/build")
    Path("game/assets.toml").write_text("[tile.b]\nsize = 32")
    assert "; --force replaces it" in cli("batch", "game/assets.toml").out


def test_a_newer_file_and_several_faults_are_named(cli):
    Path("a.toml").write_text("version = 2")
    assert "reads up to 1" in cli("batch", "a.toml").error[0]
    Path("a.toml").write_text("[tile.a]\nsise = 1\n[tile.b]\nsead = 1")
    assert len(cli("batch", "a.toml").error) == 2


def test_a_worker_that_dies_fails_only_its_own_job(batch, monkeypatch):
    start = Workers._start

    def doomed(workers):
        process = start(workers)
        process.kill()
        monkeypatch.setattr(Workers, "_start", start)
        return process

    monkeypatch.setattr(Workers, "_start", doomed)
    assert batch(ASSETS, "--jobs", 1) == (1, {"pack.hero": "built", "tile.floor": "failed"})


def test_ctrl_c_leaves_no_draft():
    Path("a.toml").write_text("[defaults.tile]\nsize = 8192\n[tile.a]\n[tile.b]\n[tile.c]")
    with subprocess.Popen(
        [sys.executable, "-m", "texgen", "batch", "a.toml"], stderr=subprocess.PIPE
    ) as process:
        while not list(Path().glob(".texgen-*/build/*.png")) and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert (process.returncode, b"Traceback" in errors) == (130, False)
    assert sorted(os.listdir()) == ["a.toml"]
