"""Aseprite files, atlas files and mixed folders, through the commands that read frames."""

import json
import os
from pathlib import Path

import aseprite_files as ase
import numpy as np
import pytest
from figures import blob, grid, rgba, same, sliced
from pictures import gravel, save
from PIL import Image
from puppet import pose

from texgen.image.reading import passed_over, pictures_in
from texgen.painting.reading import read_key_frames
from texgen.sheets.frames_json import read_record
from texgen.sprites.reading import read_set

FIGURES = [blob(i) for i in range(6)]
REAL = Path(__file__).parents[3] / "shared" / "data" / "aseprite" / "animation.aseprite"


def hero(name="hero.aseprite", *chunks):
    tags = ase.tags(("idle", 0, 1, 0, 0), ("walk", 2, 5, 2, 4))
    return ase.write_animation(name, FIGURES, tags, *chunks, durations=[10, 20, 30, 40, 50, 60])


def played(folder):
    animations = read_record(Path(folder)).animations
    return {each.name: (each.durations, each.direction, each.repeat) for each in animations}


def test_slice_keeps_tags_timing_and_pivots_and_names_what_it_leaves_out(cli):
    pivot = ase.slice_("feet", (0, 2, 2, 9, 9, 10, 30), (3, 0, 0, 9, 9, 6, 8), is_nine_patch=True)
    hero("hero.aseprite", ase.layer("sketch", flags=0), ase.slice_("hit", (0, 4, 4, 9, 9)), pivot)
    result = cli("slice", "hero.aseprite", "-o", "out", "--preview", "p.png")
    assert same(list(sliced("out")[0].values()), FIGURES)
    walk = [30, 40, 50, 60], "pingpong", 2  # four passes
    assert played("out") == {"idle": ([10, 20], "forward", 0), "walk": walk}
    pivots = [entry.pivot for entry in read_record(Path("out")).frames]
    assert pivots == [[0.5, 1]] * 3 + [[0.25, 0.25]] * 3
    assert [line.rpartition(": ")[2] for line in result.error] == ["sketch.", "hit."]


def test_a_ping_pong_that_ends_at_the_far_side_is_spelled_out(cli):
    tags = ase.tags(("sway", 0, 2, 3, 3), ("back", 0, 1, 1, 2))
    ase.write_animation("a.ase", FIGURES[:3], tags, durations=[10, 20, 30])
    cli("slice", "a.ase", "-o", "out")
    sway = [30, 20, 10, 20, 30, 20, 10], "forward", 1
    assert played("out") == {"sway": sway, "back": ([10, 20], "reverse", 2)}


def test_tags_come_back_whole_from_aseprites_json(cli):
    cli("pack", hero(), "--format", "aseprite", "-o", "a.png")
    tags = json.loads(Path("a.json").read_bytes())["meta"]["frameTags"]
    assert tags[1] == {"name": "walk", "from": 2, "to": 5, "direction": "pingpong", "repeat": "4"}


def test_a_still_is_cut_by_its_slices_or_else_as_a_sheet(cli):
    sheet = grid(FIGURES, 3)
    slices = [ase.slice_(f"icon {i}", (0, 24 * (i % 3), 32 * (i // 3), 24, 32)) for i in range(6)]
    ase.write_animation("icons.ase", [sheet], *slices)
    cli("slice", "icons.ase", "-o", "named")
    assert list(sliced("named")[0]) == [f"icon {i}" for i in range(6)]
    assert same(list(sliced("named")[0].values()), FIGURES)
    cli("slice", "icons.ase", "--cell", "72x32", "-o", "rows")
    assert same(list(sliced("rows")[0].values()), [sheet[:32], sheet[32:]])
    ase.write_animation("plain.ase", [sheet])
    cli("slice", "plain.ase", "--cell", "24x32", "-o", "cells")
    assert same(list(sliced("cells")[0].values()), FIGURES)


@pytest.mark.parametrize("second", [(0, 0, 24, 32), (8, 18, 6, 6)])
def test_hit_boxes_do_not_cut_up_a_still(cli, second):
    boxes = ase.slice_("head", (0, 8, 10, 6, 6)), ase.slice_("body", (0, *second))
    result = cli("pack", ase.write_animation("a.ase", FIGURES[:1], *boxes), "-o", "out.png")
    assert np.array_equal(rgba("out.png"), FIGURES[0])
    assert "head, body" in result.error[0]


def test_pack_tells_several_files_tags_apart_and_names_the_files_it_does_not_use(cli):
    for name in ("hero.aseprite", "bat.ase", "coin.aseprite"):
        hero(f"art/{name}")
    for number in range(6):
        Image.fromarray(FIGURES[number]).save(f"art/coin{number + 1}.qoi")
    Path("art/boss").mkdir()
    for name in ("readme.txt", "boss/idle.kra", "bat.ase.import"):
        Path("art", name).touch()
    for _ in range(2):  # the sheet that it wrote is neither a frame nor an export
        result = cli("pack", "art", "-o", "art/hero.png", "--json")
        titles = ["bat/idle", "bat/walk", "coin", "hero/idle", "hero/walk"]
        assert sorted(json.loads(result.out)["animations"]) == titles
        assert result.error == [
            "Not used in art: coin.aseprite (its export is read), readme.txt.",
            f"Not used in {Path('art/boss')}: idle.kra.",
        ]


@pytest.mark.parametrize(
    ("pictures", "is_export"),
    [
        ({"hero.png": FIGURES[0]}, False),
        ({"hero2.png": FIGURES[0]}, False),
        ({"hero.png": gravel(256)}, False),
        ({"hero.png": np.hstack(FIGURES)}, True),
        ({f"hero_walk_{n}.png": pixels for n, pixels in enumerate(FIGURES)}, True),
    ],
)
def test_only_an_export_of_all_frames_stands_in_for_an_aseprite_file(pictures, is_export):
    hero()
    for name, pixels in pictures.items():
        save(name, pixels)
        os.utime(name, (1e9, 1e9))
    assert (Path("hero.aseprite") not in pictures_in(Path())) == is_export
    assert ("but is older" in str(passed_over(Path()))) == is_export


def test_frames_added_to_a_sliced_folder_join_their_animation_or_are_named(cli):
    save("a.png", np.hstack(FIGURES[:4]))
    height, width = FIGURES[0].shape[:2]
    cli("slice", "a.png", "--cell", f"{width}x{height}", "--rows", "walk", "-o", "a")
    save("a/walk_4.png", FIGURES[4])
    save("a/walk_5.png", FIGURES[5])
    cli("pack", "a", "--format", "frames", "-o", "b")
    (walk,) = read_record(Path("b")).animations
    assert (walk.name, walk.frames) == ("walk", [f"walk_{n}" for n in range(6)])
    cli("slice", hero(), "-o", "c")
    save("c/hero_6.png", FIGURES[0])
    assert "hero_6" in cli("pack", "c").error[0]


def test_a_preview_has_every_frame_of_a_wide_animation(cli):
    wide = [np.full((8, 1500, 4), (n * 50, 0, 0, 255), np.uint8) for n in range(5)]
    cli("slice", ase.write_animation("a.aseprite", wide), "--preview", "p.png")
    assert {0, 50, 100, 150, 200} <= set(rgba("p.png")[4::8, 700::1500, 0].ravel().tolist())


@pytest.mark.parametrize("sheet", [("hero.aseprite",), ("a.png", "--cell", "8x8")])
def test_a_background_that_matches_nothing_is_named(cli, sheet):
    hero()
    save("a.png", FIGURES[0])
    result = cli("slice", *sheet, "--background", "01fe7f")
    assert ("clears nothing" in result.error[0], "is cleared" in result.out) == (True, False)


def test_frames_written_into_a_subfolder_are_no_input_the_next_time(cli):
    hero("f/hero.aseprite")
    for _ in range(2):
        result = cli("pack", "f", "--format", "frames", "--scale", 2, "-o", "f/big", "--json")
        assert json.loads(result.out)["frames"] == 6


def test_an_animated_avif_gives_its_frames_and_timing(cli):
    first, *rest = map(Image.fromarray, FIGURES[:3])
    first.save("spin.avif", save_all=True, append_images=rest, duration=[40, 80, 120])
    cli("slice", "spin.avif", "-o", "out")
    assert played("out") == {"spin": ([40, 80, 120], "forward", 0)}


def test_a_tiffs_further_pages_are_not_passed_over_in_silence(cli):
    first, *rest = map(Image.fromarray, FIGURES[:2])
    first.save("a.tif", save_all=True, append_images=rest)
    assert cli("pack", "a.tif").error == ["a.tif: only its first page is read."]


def test_tile_names_the_files_it_does_not_use(cli):
    Path("photos").mkdir()
    Path("photos/a.cr2").touch()
    assert "only a.cr2 (camera raw)" in cli("tile", "photos").error[0]
    Image.fromarray(gravel()[:16, :16]).save("photos/b.dds")
    result = cli("tile", "photos", "--pixel", "--size", "16", "-o", "out.png")
    assert (result.status, result.error[0]) == (0, "Not used in photos: a.cr2 (camera raw).")


def test_naming_an_atlas_works_like_naming_its_picture(cli):
    save("a.png", grid(FIGURES, 6))
    Path("a.atlas").write_text(
        "a.png\n" + "".join(f"go{i}\nbounds:{24 * i},0,24,32\n" for i in range(4))
    )
    for options, count in [([], 4), (["--cell", "24x32"], 6)]:
        for name in ("a.png", "a.atlas"):
            assert cli("slice", name, *options, "-o", "out").status == 0
            assert same(list(sliced("out")[0].values()), FIGURES[:count])
    for names in (["a.png"], ["a.atlas"], ["a.atlas", "a.png"]):
        cli("pack", *names, "--format", "frames", "-o", "packed")
        assert list(sliced("packed")[0]) == ["go0", "go1", "go2", "go3"]


def test_a_sprite_set_and_key_frames_are_read_from_aseprite_files():
    assert len(read_set([hero()])[0].pixels) == 6
    for layer in ("lines", "painted"):
        ase.write_animation(f"{layer}/run.ase", [pose(seed)[layer] for seed in range(3)])
    assert len(read_key_frames(Path())[0].lines) == 3


def test_batch_finds_aseprite_files_by_a_pattern(cli):
    hero("art/hero.aseprite")
    hero("art/bat.aseprite")
    Image.fromarray(FIGURES[0]).save(
        "art/bat.gif", save_all=True, append_images=[*map(Image.fromarray, FIGURES[1:])]
    )
    Path("texgen.toml").write_text('[slice.all]\nsheet = "art/*"\n')
    assert cli("batch", "texgen.toml").status == 0
    assert list(played("build/all/hero")) == ["idle", "walk"]
    assert list(played("build/all/bat")) == ["bat"]


@pytest.mark.skipif(not REAL.exists(), reason="needs ../shared/data")
def test_a_real_aseprite_file_gives_its_tags(cli):
    assert json.loads(cli("slice", REAL, "-o", "out", "--json").out)["frames"] == 29
    lengths = {name: len(durations) for name, (durations, *_) in played("out").items()}
    assert lengths == {"Idle": 7, "attack": 5, "Attack2": 13, "Hit": 3}
