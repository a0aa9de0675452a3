import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from figures import ball, blob, cast, grid, rgba, same, save_frames, sliced
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import load, save
from PIL import Image, ImageSequence

from texgen.image.reading import read_picture
from texgen.image.resampling import enlarged
from texgen.image.writing import write_picture
from texgen.jobs import run_job


def packed(cli, *arguments):
    """What slicing the packed sheet gives: name -> pixels, name -> animation, and the record."""
    result = cli("pack", *arguments, "-o", "sheet.png")
    assert result.status == 0, result.error
    folder = json.loads(cli("slice", "sheet.png", "--json").out)["output"]
    frames, record = sliced(folder)
    return frames, {each["name"]: each for each in record["animations"]}, record


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.integers(1, 30), st.integers(1, 30), st.integers(0, 3)),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from(["phaser", "pixi", "aseprite"]),
    st.fixed_dictionaries(
        dict.fromkeys(["tight", "trim", "dedupe", "bleed", "power_of_two"], st.booleans())
        | {
            "padding": st.integers(0, 3),
            "extrude": st.integers(0, 2),
            "max_size": st.sampled_from([64, 512]),
        }
    ),
)
def test_slicing_what_was_packed_gives_back_the_frames(kinds, engine, options):
    pictures = {}
    for i, (width, height, seed) in enumerate(kinds):
        pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8)
        pictures[f"f{i}x"] = (
            pixels
            * (pixels[..., 3:] > 100)
            * (blob(seed, (width, height))[..., 3:] > 0)
            * bool(seed)
        )
    with tempfile.TemporaryDirectory() as folder:
        save_frames(pictures, f"{folder}/in")
        options = (
            options
            | {"format": engine, "output": f"{folder}/s.png"}
            | ({"max_size": 512} if engine == "aseprite" else {})
        )
        run_job("pack", {"frames": [f"{folder}/in"], **options})
        run_job("slice", {"sheet": f"{folder}/s.png", "output": f"{folder}/out"})
        frames = sliced(f"{folder}/out")[0]
    assert list(frames) == list(pictures)
    assert same(frames.values(), pictures.values())


def test_the_default_is_an_untrimmed_grid_in_natural_order_with_one_pivot(cli):
    save_frames({f"walk_{i}": blob(i) for i in (1, 2, 10, 100)} | {"._walk_0": blob(0)}, "hero")
    Path("hero/Thumbs.db").touch()
    assert cli("pack", "hero").status == 0
    assert np.array_equal(rgba("hero_sheet.png"), grid([blob(i) for i in (1, 2, 10, 100)], 2))
    atlas = json.loads(Path("hero_sheet.json").read_bytes())
    assert [each["pivot"] for each in atlas["frames"].values()] == [{"x": 0.5, "y": 0.5}] * 4
    assert os.getcwd() not in Path("hero_sheet.json").read_text()
    cli("pack", "hero", "--columns", 4)
    assert rgba("hero_sheet-2.png").shape == (32, 96, 4)


def test_animations_come_from_folders_and_names_and_equal_names_stay_apart(cli):
    names = [
        "run/1",
        "run/2",
        "walk/1",
        "walk/2",
        "walk/10",
        "jump (1)",
        "jump (2)",
        "sword",
        "bat/fly1",
        "bat/fly2",
        "bat/die1",
    ]
    source = save_frames({name: blob(i) for i, name in enumerate(names)}, "hero")
    frames, animations, _ = packed(cli, "hero")
    assert all(np.array_equal(frames[name], source[name]) for name in names)
    assert {name: len(each["frames"]) for name, each in animations.items()} == {
        "run": 2,
        "walk": 3,
        "jump": 2,
        "bat/fly": 2,
        "bat/die": 1,
    }
    assert list(packed(cli, "hero/run/1.png", "hero/walk/1.png")[0]) == ["run/1", "walk/1"]


def aseprite(stem, seeds, tags):
    save(f"{stem}.png", grid([blob(seed) for seed in seeds], len(seeds)))
    frames = {
        f"{stem} {i}.aseprite": {
            "frame": {"x": 24 * i, "y": 0, "w": 24, "h": 32},
            "duration": 10 * seed,
        }
        for i, seed in enumerate(seeds)
    }
    key = {"frame": 0, "bounds": {"x": 4, "y": 8, "w": 9, "h": 9}, "pivot": {"x": 2, "y": 16}}
    Path(f"{stem}.json").write_text(
        json.dumps({"frames": frames, "meta": {"frameTags": tags, "slices": [{"keys": [key]}]}})
    )


@pytest.mark.parametrize("engine", ["aseprite", "phaser", "pixi"])
def test_slice_then_pack_keeps_tags_timing_and_pivots(cli, engine):
    tags = [
        {"name": "all", "from": 0, "to": 3, "direction": "pingpong"},
        {"name": "end", "from": 2, "to": 3, "repeat": "2"},
    ]
    aseprite("a", [3, 4, 5, 6], tags)
    cli("slice", "a.png", "-o", "out")
    frames, animations, record = packed(cli, "out", "--trim", "--format", engine)
    assert record == sliced("out")[1]
    assert {entry["pivot"] == [0.25, 0.75] for entry in record["frames"]} == {True}
    assert [
        (each["durations"], each["direction"], each["repeat"]) for each in animations.values()
    ] == [([30, 40, 50, 60], "pingpong", 0), ([50, 60], "forward", 2)]
    assert same([frames[name] for name in animations["end"]["frames"]], [blob(5), blob(6)])


def test_tags_follow_their_own_frames_when_several_files_are_merged(cli):
    aseprite("a", [1, 2, 3], [{"name": "walk", "from": 1, "to": 2}])
    aseprite("b", [4, 5, 6], [{"name": "walk", "from": 0, "to": 1}])
    cli("pack", "a.png", "b.json", "--format", "aseprite", "--dedupe", "-o", "sheet.png")
    atlas = json.loads(Path("sheet.json").read_bytes())
    del atlas["meta"]["texgen"]  # as any other reader sees it
    Path("sheet.json").write_text(json.dumps(atlas))
    cli("slice", "sheet.png", "-o", "out")
    frames, record = sliced("out")
    for each, seeds in zip(record["animations"], [(2, 3), (4, 5)], strict=True):
        assert same([frames[name] for name in each["frames"]], [blob(seed) for seed in seeds])
        assert each["durations"] == [10 * seed for seed in seeds]


def test_frames_can_be_deleted_and_added_and_those_of_an_older_slicing_are_left_out(cli):
    cli("slice", save("a.png", grid([blob(i) for i in range(6)], 6)), "-o", "out")
    save("out/a_5.png", blob(8))
    shorter = cli("slice", save("a.png", grid([blob(i) for i in range(4)], 4)), "-o", "out")
    assert ("1 older" in shorter.out, Path("out/a_4.png").exists()) == (True, False)
    Path("out/a_1.png").unlink()
    save("out/hat.png", blob(9))
    frames, animations, _ = packed(cli, "out")
    assert (list(frames), animations["a"]["frames"]) == (
        ["a_0", "a_2", "a_3", "hat"],
        ["a_0", "a_2", "a_3"],
    )


def test_packing_into_the_frames_own_folder_twice_packs_no_sheet_and_loses_no_frame(cli):
    frames = cast(".")
    for _ in "12":
        assert json.loads(cli("pack", ".", "--gif", "--normals", "-o", "s.png", "--json").out)[
            "frames"
        ] == len(frames)
    assert "is an input" in cli("pack", ".", "-o", "still.png").error[0]
    assert "is an input" in cli("pack", ".", "--format", "frames", "-o", ".").error[0]


def test_scale_enlarges_exactly_and_16_bits_are_kept(cli):
    deep = blob(0).astype(np.uint16) * 256 + 7 * (blob(0)[..., 3:] > 0).astype(np.uint16)
    write_picture(Path("a.png"), deep)
    cli("pack", "a.png", "--scale", 3, "-o", "s.png")
    picture = read_picture(Path("s.png"))
    assert np.array_equal(np.dstack([picture.rgb, picture.alpha]), enlarged(deep, 3))


def test_normals_are_the_artists_where_there_are_some_and_else_face_outwards(cli):
    own = np.full((32, 24, 3), [150, 110, 250], np.uint8)
    save_frames({"a": blob(0), "a_n": own, "b": blob(1), "b_n": blob(2)}, "in")
    frames = packed(cli, "in", "--normals", "--columns", 3)[0]
    assert list(frames) == ["a", "b", "b_n"]
    first, second, _ = np.split(load("sheet_normal.png").astype(int), 3, 1)
    assert np.array_equal(first, own)
    y, x = np.nonzero(blob(1)[..., 3])
    assert np.corrcoef(second[y, x, 0], x)[0, 1] > 0.7
    assert np.corrcoef(second[y, x, 1], y)[0, 1] < -0.7


def test_a_gif_preview_plays_the_frames(cli):
    save_frames({f"hop_{i}": ball(i) for i in range(3)}, "in")
    cli("pack", "in", "--gif", "--fps", 20, "--trim", "-o", "s.png")
    steps = [
        (np.asarray(f.convert("RGBA")), f.info["duration"])
        for f in ImageSequence.Iterator(Image.open("s_hop.gif"))
    ]
    assert same(
        [pixels * (pixels[..., 3:] > 0) for pixels, _ in steps], [ball(i) for i in range(3)]
    )
    assert [ms for _, ms in steps] == [50] * 3


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["absent"], 1, "absent"),
        (["empty"], 1, "no pictures"),
        (["hero", "bad.png"], 1, "bad.png"),
        (["hero", "--once", "bonce"], 2, "did you mean 'bounce'"),
        (["hero", "--fps", 0], 2, "--fps"),
        (["hero", "--pivot", "12,30"], 2, "not in pixels"),
        (["hero", "--padding", -1], 2, "--padding"),
        (["hero", "--format", "tiled", "--trim"], 2, "needs a grid"),
        (["hero", "-o", "s.jpg"], 2, ".png"),
        (["hero", "-o", "bad.png/s.png"], 1, "cannot be written"),
    ],
)
def test_a_fault_is_one_line_and_writes_nothing(cli, arguments, status, cause):
    cast()
    Path("empty").mkdir()
    Path("bad.png").write_text("damaged")
    result = cli("pack", *arguments)
    assert (result.status, len(result.error), cause in result.error[0]) == (status, 1, True)
    assert sorted(os.listdir()) == ["bad.png", "empty", "hero"]


def test_names_stay_text_where_the_locale_is_not_utf_8():
    save_frames({"été_1": blob(1), "été_2": blob(2)}, "in")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run(
        [sys.executable, "-m", "texgen", "pack", "in", "-o", "s.png"], env=plain, check=True
    )
    assert list(json.loads(Path("s.json").read_bytes())["frames"]) == ["été_1", "été_2"]


def test_a_shells_star_may_bring_the_record_and_clutter_along(cli):
    cli("slice", save("a.png", grid([blob(i) for i in range(4)], 4)), "-o", "out")
    Path("out/Thumbs.db").touch()
    assert len(packed(cli, *Path("out").iterdir())[1]["a"]["frames"]) == 4


def test_twelve_frames_a_second_stay_twelve(cli):
    cast()
    for engine in ("godot", "unity"):
        cli("pack", "hero", "--fps", 12, "--format", engine, "-o", f"{engine}/s.png")
    assert '"speed": 12.0' in Path("godot/s.tres").read_text()
    assert "m_SampleRate: 12\n" in Path("unity/s_bounce.anim").read_text()
