"""Tilesets keep their layout through slice and pack, and icons are no animation."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from figures import ball, blob, grid, rgba, robot, save_frames, sliced
from pictures import gravel, save


def tile(seed):
    colour = gravel(200)[seed * 5 :][:16, :16] * np.random.default_rng(seed).uniform(0.3, 1, 3)
    return np.dstack([colour.astype(np.uint8), np.full((16, 16), 255, np.uint8)])


EMPTY = (0, 5, 13, 26, 27)
TILES = [tile(i) * (i not in EMPTY) for i in range(28)]


def extruded(tiles, columns):
    return grid([np.pad(each, ((1, 1), (1, 1), (0, 0)), "edge") for each in tiles], columns)


def run(cli, *words):
    result = cli(*words)
    assert result.status == 0, result.error
    return result


@pytest.mark.parametrize(
    "sheet",
    [
        grid(TILES, 14),
        grid(TILES, 7, 2, 1),
        extruded([tile(i) for i in range(28)], 7),
        np.pad(grid(TILES, 7), ((0, 64), (0, 16), (0, 0))),
    ],
    ids=["plain", "gutters", "extruded", "spare canvas"],
)
def test_a_tileset_comes_back_as_it_was(cli, sheet):
    assert "a tileset of" in run(cli, "slice", save("map.png", sheet), "-o", "tiles").out
    run(cli, "pack", "tiles", "-o", "once.png")
    run(cli, "pack", "once.png", "-o", "twice.png")
    run(cli, "pack", "map.png", "-o", "direct.png")
    for name in ("once.png", "twice.png", "direct.png"):
        assert np.array_equal(rgba(name), sheet), name


def test_a_tileset_is_extruded_directly_and_its_tiles_keep_their_ids(cli):
    save("map.png", grid(TILES, 14))
    run(cli, "pack", "map.png", "--extrude", 1, "--format", "tiled", "-o", "out.png")
    assert np.array_equal(rgba("out.png"), extruded(TILES, 14))
    root = ElementTree.parse("out.tsx").getroot()
    assert [root.get(key) for key in ("columns", "margin", "spacing")] == ["14", "1", "2"]
    names = {int(each.get("id")): each[0][0].get("value") for each in root.iter("tile")}
    assert names == {i: f"map_{i:02}" for i in range(28) if i not in EMPTY}
    run(cli, "pack", "map.png", "--extrude", 1, "--scale", 2, "--format", "godot", "-o", "g.png")
    assert "texture_region_size = Vector2i(32, 32)" in Path("g.tres").read_text()


def test_a_tilesets_normal_map_is_cut_and_extruded_with_it(cli):
    normals = [np.full((16, 16, 3), (118 + i % 20, 128, 254), np.uint8) for i in range(28)]
    as_rgba = [np.dstack([each, tile(0)[..., 3]]) for each in normals]
    save("map.png", grid([tile(i) for i in range(28)], 7))
    save("map_n.png", grid(as_rgba, 7)[..., :3])
    run(cli, "pack", "map.png", "--extrude", 1, "--normals", "-o", "out.png")
    assert np.array_equal(rgba("out_normal.png"), extruded(as_rgba, 7))


def test_added_tiles_go_in_new_rows_and_deleted_ones_leave_a_gap(cli):
    run(cli, "slice", save("map.png", grid(TILES, 7)), "-o", "tiles")
    Path("tiles/map_03.png").unlink()
    save_frames({"a_new_one": tile(30)}, "tiles")
    run(cli, "pack", "tiles", "-o", "out.png")
    wanted = [each * (i != 3) for i, each in enumerate(TILES)] + [tile(30)]
    assert np.array_equal(rgba("out.png"), grid(wanted, 7))
    save_frames({"a_new_one": blob(0)}, "tiles")
    assert "a_new_one is 24x32, but the other tiles are 16x16" in cli("pack", "tiles").error[0]


@pytest.mark.parametrize("options", [["--columns", 5], ["--trim"], ["--power-of-two"]])
def test_options_that_change_tile_ids_say_so(cli, options):
    result = run(cli, "pack", save("map.png", grid(TILES, 7)), *options)
    assert any("tile ids" in line for line in result.error)


def test_tiles_that_are_picked_by_name_leave_their_layout(cli):
    run(cli, "slice", save("map.png", grid(TILES, 7)), "-o", "tiles")
    run(cli, "pack", "tiles/map_03.png", "tiles/map_20.png", "-o", "out.png")
    assert np.array_equal(rgba("out.png"), grid([TILES[3], TILES[20]], 2))


def test_a_tileset_is_never_split_over_pages(cli):
    result = cli("pack", save("map.png", grid(TILES, 7)), "--max-size", 64)
    assert (result.status, "112 pixels to keep its layout" in result.error[0]) == (1, True)


def test_loose_tiles_become_a_tileset_on_request(cli):
    save_frames({f"{chr(97 + i)}": tile(i) for i in range(6)}, "art")
    run(cli, "pack", "art", "--tileset", "--columns", 2, "--format", "godot", "-o", "out.png")
    assert np.array_equal(rgba("out.png"), grid([tile(i) for i in range(6)], 2))
    assert 'type="TileSet"' in Path("out.tres").read_text()


def test_a_characters_sheet_keeps_its_rows_and_is_no_tileset(cli):
    sheet = grid([robot(i) * (i not in (6, 7)) for i in range(16)], 8)
    run(cli, "slice", save("hero.png", sheet), "-o", "hero")
    run(cli, "pack", "hero", "--format", "godot", "-o", "out.png")
    assert np.array_equal(rgba("out.png"), sheet)
    assert "TileSet" not in Path("out.tres").read_text()


@pytest.mark.parametrize("picture", [robot(0), gravel(64)], ids=["sprite", "texture"])
def test_a_lone_picture_with_no_grid_is_still_one_frame(cli, picture):
    assert "1 frame on" in run(cli, "pack", save("one.png", picture)).out
    assert "4 frames" in run(cli, "pack", "one.png", "--cell", len(picture) // 2).out


@pytest.mark.parametrize(
    "change", [{"columns": 0}, {"rows": 1}, {"margin": -1}, {"extrusion": 3}, {"rows": 10**9}]
)
def test_a_damaged_layout_gets_one_line(cli, change):
    run(cli, "slice", save("map.png", grid(TILES, 7)), "--cell", 16, "-o", "tiles")
    record = json.loads(Path("tiles/frames.json").read_text())
    record["texgen"]["layout"] |= change
    Path("tiles/frames.json").write_text(json.dumps(record))
    result = cli("pack", "tiles")
    assert (result.status, "frames.json: cannot be read" in result.error[0]) == (1, True)


def test_numbered_icons_are_no_animation_unless_they_are_given_a_speed(cli):
    save_frames({str(i): blob(i) for i in range(1, 82)}, "art/icons")
    save_frames({str(i): ball(abs(i % 8 - 4)) for i in range(1, 41)}, "art/bounce")
    result = run(cli, "pack", "art", "--json")
    assert json.loads(result.out)["animations"] == ["bounce"]
    assert any("81 pictures of icons" in line for line in result.error)
    result = run(cli, "pack", "art", "--fps", "icons=5", "--format", "frames", "-o", "out")
    assert [each["name"] for each in sliced("out")[1]["animations"]] == ["bounce", "icons"]
