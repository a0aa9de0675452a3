import csv
import json
import os
import shutil
from glob import glob
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from figures import ball, blob, grid, rgba, robot, same, save_frames, sliced
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import gravel, save
from PIL import Image
from scipy import ndimage

from texgen import cut_sheet
from texgen.image.resampling import enlarged

SHEETS = Path(__file__).parents[3] / "shared" / "data" / "sheets"
needs_shared = pytest.mark.skipif(not SHEETS.exists(), reason="needs ../shared/data")
FIGURES = [blob(i) for i in range(12)]


def cut(cli, sheet, *options):
    result = cli("slice", sheet, "-o", "out", "--json", *options)
    assert result.status == 0, result.error
    return json.loads(result.out), list(sliced("out")[0].values())


def truth():
    return (
        list(csv.DictReader((SHEETS / "TRUTH.tsv").read_text().splitlines(), delimiter="\t"))
        if SHEETS.exists()
        else []
    )


@needs_shared
@pytest.mark.parametrize("row", truth(), ids=lambda row: row["file"])
def test_real_sheets_slice_to_the_truth_with_no_options(cli, row):
    facts, frames = cut(cli, SHEETS / row["file"])
    assert len(frames) == len(list(Path("out").glob("*.png"))) == int(row["frames_nonempty"])
    if row["cols"]:
        facts = cut(cli, shutil.copy(SHEETS / row["file"], "alone.png"))[0]
        ours = [
            facts[key]
            for key in ("columns", "rows", "cell_width", "cell_height", "margin", "spacing")
        ]
        assert ours == [
            int(row[key]) for key in ("cols", "rows", "cell_w", "cell_h", "margin", "spacing")
        ]
        assert (facts["background"] or "alpha") == row["background"]


@needs_shared
def test_the_sprites_of_a_real_packed_sheet_that_touch_no_other_are_found_without_its_atlas(cli):
    found = cut(cli, shutil.copy(SHEETS / "packed_spaceshooter.png", "alone.png"))[0]["boxes"]
    labels = ndimage.label(rgba("alone.png")[..., 3] > 0, np.ones((3, 3)))[0]
    areas, free = np.bincount(labels.ravel()), []
    for element in ElementTree.parse(SHEETS / "packed_spaceshooter.xml").getroot():
        x, y, w, h = box = [int(element.get(key)) for key in ("x", "y", "width", "height")]
        own = labels[y : y + h, x : x + w]
        free += [box] * all((own == n).sum() == areas[n] for n in np.unique(own) if n)
    assert len(free) > 20
    assert np.mean([box in found for box in free]) >= 0.95


@settings(max_examples=40)
@given(
    st.integers(2, 7),
    st.integers(1, 5),
    st.integers(16, 60),
    st.integers(16, 60),
    st.integers(0, 99),
)
def test_a_plain_grid_is_found_and_frames_keep_their_place(columns, rows, width, height, seed):
    frames = [blob(seed + i, (width, height)) for i in range(columns * rows)]
    assert same([pixels for _, pixels in cut_sheet(grid(frames, columns)).pieces], frames)


@pytest.mark.parametrize(("margin", "spacing"), [(0, 1), (2, 2), (1, 3), (5, 2)])
@pytest.mark.parametrize("background", [None, (255, 0, 255), (40, 90, 120)])
def test_tiles_are_found_with_their_margin_and_every_spacing(cli, margin, spacing, background):
    tiles = [
        np.dstack([gravel(200)[i * 9 :][:18, :18], np.full((18, 18), 255, np.uint8)])
        for i in range(20)
    ]
    facts, frames = cut(cli, save("a.png", grid(tiles, 5, margin, spacing, background)))
    assert (facts["margin"], facts["spacing"]) == (margin, spacing)
    assert same(frames, tiles)


def test_a_bouncing_ball_still_bounces_and_a_strip_is_an_animation(cli):
    balls = [ball(i) for i in (0, 1, 2, 4, 2, 1)]
    facts, frames = cut(cli, save("hop.png", grid(balls, 6)))
    assert same(frames, balls)
    assert facts["animations"] == ["hop"]


def test_sparks_stay_with_their_frame(cli):
    frames = [np.pad(each, ((0, 0), (0, 24), (0, 0))) for each in FIGURES]
    for i, frame in enumerate(frames):
        frame[10:13, 30 + i : 33 + i] = 255
    assert same(cut(cli, save("a.png", grid(frames, 4)))[1], frames)


def test_a_grid_whose_size_does_not_divide_does_not_drift(cli):
    sheet = np.zeros((32, 304, 4), np.uint8)
    for i in range(12):
        sheet[:, round(i * 304 / 12) :][:, :24] = FIGURES[0]
    frames = cut(cli, save("a.png", sheet))[1]
    assert same([frame[:, :24] for frame in frames], [FIGURES[0]] * 12)


def test_a_sheet_padded_to_a_power_of_two_keeps_its_pitch(cli):
    sheet = np.pad(grid([FIGURES[0]] * 10, 5), ((0, 0), (0, 8), (0, 0)))
    assert same(cut(cli, save("a.png", sheet))[1], [FIGURES[0]] * 10)


@pytest.mark.parametrize("kind", ["jpeg", "speckle"])
def test_a_noisy_background_is_not_counted(cli, kind):
    sheet = grid([blob(i, (48, 48)) for i in range(11)], 4, background=(250, 10, 250))
    if kind == "jpeg":
        path = save("a.jpg", sheet, quality=85)
    else:
        path = save(
            "a.png",
            (sheet + np.random.default_rng(0).normal(0, 2.5, sheet.shape))
            .clip(0, 255)
            .astype(np.uint8),
        )
    facts, frames = cut(cli, path)
    assert (facts["columns"], facts["rows"], len(frames)) == (4, 3, 11)


def test_a_tilesets_floor_is_not_taken_for_its_background(cli):
    tiles = [
        np.where(blob(i, (16, 16))[..., 3:], blob(i, (16, 16)), np.uint8([150, 160, 160, 255]))
        for i in range(16)
    ]
    for i in (0, 1, 2, 3, 4, 7, 11, 12, 14):
        tiles[i][..., :3] = gravel(64)[i:][:16, :16]
    assert same(cut(cli, save("a.png", grid(tiles, 4)), "--cell", 16)[1], tiles)


def test_white_eyes_survive_a_white_background(cli):
    frames = [frame.copy() for frame in FIGURES]
    for frame in frames:
        frame[15:17, 11:13] = 255
    assert same(cut(cli, save("a.png", grid(frames, 4, background=(255, 255, 255))))[1], frames)


def test_an_indexed_png_and_hidden_colour_change_nothing(cli):
    sheet = grid(FIGURES, 4)
    Image.fromarray(sheet).quantize(256, Image.Quantize.FASTOCTREE).save("indexed.png")
    assert [f[..., 3].sum() for f in cut(cli, "indexed.png")[1]] == [
        f[..., 3].sum() for f in FIGURES
    ]
    sheet[..., :3] = np.where(sheet[..., 3:], sheet[..., :3], gravel(96))
    assert same(cut(cli, save("hidden.png", sheet))[1], FIGURES)


def test_scattered_sprites_are_found_and_can_be_aligned(cli):
    sheet, sizes = (
        np.zeros((150, 170, 4), np.uint8),
        [(30, 50), (60, 34), (26, 26), (44, 70), (52, 40)],
    )
    for (x, y), size in zip([(0, 3), (33, 0), (120, 15), (20, 65), (85, 50)], sizes, strict=True):
        sheet[y : y + size[1], x : x + size[0]] |= blob(x, size)
    facts, frames = cut(cli, save("a.png", sheet))
    assert (facts["layout"], len(frames)) == ("irregular", 5)
    assert sum(frame[..., 3].sum() for frame in frames) == sheet[..., 3].sum()
    for words, on_floor in (
        (["--align"], True),
        (["--align", "feet"], True),
        (["--align", "centre"], False),
    ):
        frames = cut(cli, "a.png", *words)[1]
        assert len({frame.shape for frame in frames}) == 1
        assert all(frame[-1].any() for frame in frames) == on_floor


def test_an_ambiguous_grid_names_its_candidates_and_cell_settles_it(cli):
    result = cli("slice", save("a.png", gravel(64)))
    assert (result.status, os.listdir()) == (1, ["a.png"])
    assert "--cell 16x16, or --cell 32x32" in result.error[0]
    assert len(cut(cli, "a.png", "--cell", "20x30", "--margin", 1, "--spacing", 1)[1]) == 6


def test_enlarged_art_is_noticed_and_shrunk_on_request(cli):
    save("a.png", enlarged(grid(FIGURES, 4), 3))
    assert "enlarged 3 times" in cli("slice", "a.png").out
    assert same(cut(cli, "a.png", "--unscale")[1], FIGURES)


@pytest.mark.parametrize(
    ("name", "durations"), [("a.gif", [100, 50, 250]), ("a.png", [100, 50, 250])]
)
def test_an_animation_keeps_its_timing_and_0_ms_is_what_a_browser_shows(cli, name, durations):
    first, *rest = (Image.fromarray(ball(i)) for i in range(3))
    first.save(
        name,
        save_all=True,
        append_images=rest,
        duration=[0, 50, 250],
        loop=0,
        disposal=2 if name == "a.gif" else 1,
    )
    assert same(cut(cli, name)[1], [ball(i) for i in range(3)])
    (animation,) = sliced("out")[1]["animations"]
    assert (animation["durations"], animation["repeat"]) == (durations, 0)


def test_rows_become_animations_and_empty_cells_are_kept_on_request(cli):
    save("a.png", grid(FIGURES[:7], 4))
    assert len(cut(cli, "a.png", "--keep-empty")[1]) == 8
    cut(cli, "a.png", "--rows", "walk, run")
    assert {a["name"]: len(a["frames"]) for a in sliced("out")[1]["animations"]} == {
        "walk": 4,
        "run": 3,
    }


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--rows", "walk"], {"walk": [0, 1, 2, 3]}),
        (["--rows", ",,die"], {"die": [8, 9, 10]}),
        (
            ["--column-names", "down,up,,right"],
            {"down": [0, 4, 8], "up": [1, 5, 9], "right": [3, 7]},
        ),
        (
            ["--animation", "walk=2-5", "--animation", "back=10-8,9", "--rows", "idle"],
            {"idle": [0, 1, 2, 3], "walk": [2, 3, 4, 5], "back": [10, 9, 8, 9]},
        ),
    ],
)
def test_animations_are_named_by_row_column_or_range_and_no_frame_is_lost(cli, options, wanted):
    assert same(cut(cli, save("a.png", grid(FIGURES[:11], 4)), *options)[1], FIGURES[:11])
    frames, record = sliced("out")
    found = {a["name"]: [list(frames).index(n) for n in a["frames"]] for a in record["animations"]}
    assert found == wanted


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--rows", "a,b,c,d"], "--rows has 4 names, but there are 3 rows"),
        (["--column-names", ","], "--column-names needs a name"),
        (["--animation", "walk"], "must look like walk=0-7"),
        (["--animation", "walk=0-999999999"], "no frame 12; they are numbered 0 to 11"),
    ],
)
def test_names_that_do_not_fit_the_sheet_are_refused(cli, options, cause):
    result = cli("slice", save("a.png", grid(FIGURES, 4)), *options)
    assert (result.status, cause in result.error[0], os.listdir()) == (2, True, ["a.png"])


def test_ranges_split_a_gif_and_keep_its_timing(cli):
    first, *rest = (Image.fromarray(ball(i)) for i in range(3))
    first.save("a.gif", save_all=True, append_images=rest, duration=[40, 50, 250], disposal=2)
    cut(cli, "a.gif", "--animation", "up=0-1", "--animation", "rest=2")
    found = {each["name"]: each["durations"] for each in sliced("out")[1]["animations"]}
    assert found == {"up": [40, 50], "rest": [250]}


def test_one_call_takes_many_sheets_and_a_doubtful_one_holds_up_no_other(cli):
    save_frames({"a/hero": grid(FIGURES, 4), "a/noise": gravel(64), "b/hero": grid(FIGURES, 6)})
    Path("a/notes.doc").write_text("")
    result = cli(
        "slice", "a", "b/hero.png", "a/hero.png", "-o", "out", "--preview", "p.png", "--json"
    )
    found = [each.get("columns") or each["error"] for each in json.loads(result.out)["sheets"]]
    assert (result.status, found[::2], "--cell" in found[1]) == (1, [4, 6], True)
    assert sorted(glob("*", root_dir="out")) == ["hero", "hero-2"]
    assert sorted(glob("p_*")) == ["p_hero-2.png", "p_hero.png"]
    assert any("notes.doc" in line for line in result.error)


def test_a_sheet_named_with_its_atlas_is_sliced_once(cli):
    cli(
        "pack",
        *(f"{name}.png" for name in save_frames({"x": blob(0), "y": blob(1)})),
        "-o",
        "s.png",
    )
    assert "Sliced 1 of 1" in cli("slice", "s.json", "s.png").out


def test_one_sprite_enlarged_by_a_fraction_is_unscaled_whole(cli):
    small = Image.fromarray(grid([robot(1)], 1, 4, background=(255, 255, 255)))
    small.resize((296, 296), Image.Resampling.NEAREST).save("a.jpg", quality=90)
    assert len(cut(cli, "a.jpg")[1]) == 1
    facts, (frame,) = cut(cli, "a.jpg", "--unscale")
    wanted = Image.fromarray(robot(1))
    assert facts["pixel_size"] == pytest.approx(7.4, abs=0.03)
    wanted = np.asarray(wanted.crop(wanted.getbbox()))
    assert frame.shape == wanted.shape
    assert np.abs(frame.astype(int) - wanted)[wanted[..., 3] > 0].mean() < 8


@pytest.mark.parametrize("kind", ["json", "xml", "utf-16"])
def test_an_atlas_gives_back_turned_and_trimmed_frames_under_safe_names(cli, kind):
    part = FIGURES[0][2:30, 1:21]
    save("a.png", np.rot90(part, -1))
    if kind == "xml":
        Path("a.xml").write_text(
            '<TextureAtlas imagePath="old.png">'
            '<SubTexture name="../up.png" x="0" y="0" width="28" height="20" '
            'rotated="true" frameX="-1" frameY="-2" '
            'frameWidth="24" frameHeight="32"/></TextureAtlas>'
        )
    else:
        entry = {
            "frame": {"x": 0, "y": 0, "w": 20, "h": 28},
            "rotated": True,
            "spriteSourceSize": {"x": 1, "y": 2},
            "sourceSize": {"w": 24, "h": 32},
        }
        Path("a.json").write_text(
            json.dumps({"frames": {"../up.png": entry}}),
            "utf-16" if kind == "utf-16" else "utf-8-sig",
        )
    assert same(cut(cli, "a.png")[1], FIGURES[:1])
    assert sorted(glob("*", root_dir="out")) == ["_._up.png", "frames.json"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"frames": {"a": {"frame": {"x": 0', "a.json: the atlas is damaged"),
        ('{"frames": {"a": {"frame": {"x": 0}}}}', "'y' is missing"),
        ('{"frames": {"a": {"frame": {"x": 90, "y": 0, "w": 9, "h": 9}}}}', "outside the 96x96"),
        (
            '{"frames": [{"frame": {"x": 0, "y": 0, "w": 9, "h": 9}, '
            '"sourceSize": {"w": 99999, "h": 99999}}]}',
            "limit",
        ),
        (
            '{"frames": [{"frame": {"x": 0, "y": 0, "w": 9, "h": 9}}], '
            '"meta": {"frameTags": [{"name": "t", "from": 0, "to": 4}]}}',
            "frame 4 of 1",
        ),
    ],
)
def test_a_bad_atlas_gets_one_line_and_other_json_is_no_atlas(cli, text, cause):
    save("a.png", grid(FIGURES, 4))
    Path("a.json").write_text(text)
    result = cli("slice", "a.png")
    assert (result.status, len(result.error), cause in result.error[0]) == (1, 1, True)
    Path("a.json").write_text('{"frames": 12, "speed": 3}')
    assert len(cut(cli, "a.png")[1]) == 12


def test_the_folders_only_pictures_are_frames_and_a_default_name_replaces_nothing(cli):
    save("a.png", grid(FIGURES, 4))
    assert "4 by 3 cells of 24x32" in cli("slice", "a.png", "--preview", "p.png").out
    cli("slice", "a.png")
    assert sorted(glob("*")) == ["a.png", "a_frames", "a_frames-2", "p.png"]
    assert sorted(glob("*", root_dir="a_frames")) == [
        *(f"a_{i:02}.png" for i in range(12)),
        "frames.json",
    ]
    assert cli("slice", "a.png", "-o", "x", "--preview", "x/p.png").status == 2
    assert "is an input" in cli("slice", "a.png", "--preview", "a.png").error[0]


def test_too_many_frames_are_refused_at_once(cli):
    assert "limit is 50,000" in cli("slice", save("a.png", gravel(400)), "--cell", 1).error[0]


def test_a_thin_tip_that_reaches_its_cells_edge_is_not_taken_for_dirt_in_a_gutter(cli):
    frames = [
        np.pad(np.full((60, 28, 4), 255, np.uint8), ((2, 2), (2, 2), (0, 0))) for _ in range(6)
    ]
    for step, frame in enumerate(frames):
        frame[10 + step, 10:14, :3] = 0
    frames[2][30, 30:] = 255
    facts, found = cut(cli, save("a.png", grid(frames, 6)))
    assert facts["left_out"] == 0
    assert sum(each[..., 3].sum() for each in found) == sum(each[..., 3].sum() for each in frames)


def test_pixels_that_lie_in_no_cell_are_counted(cli):
    sheet = grid(FIGURES[:4], 4, spacing=2)
    sheet[5:8, 24] = 255
    assert "3 pixels" in cli("slice", save("a.png", sheet), "--cell", "24x32", "--spacing", 2).out


def test_a_frame_added_to_our_atlas_and_to_an_animation_is_not_lost(cli):
    save_frames({f"walk_{i}": blob(i) for i in range(3)}, "art")
    cli("pack", "art", "--format", "pixi", "-o", "a.png")
    atlas = json.loads(Path("a.json").read_bytes())
    del atlas["meta"]["texgen"]["frames"][1]
    Path("a.json").write_text(json.dumps(atlas))
    assert cli("slice", "a.png", "-o", "out").status == 0
    assert same(list(sliced("out")[0].values()), [blob(i) for i in range(3)])
