import json
import os
from glob import glob
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from pictures import as_bytes, beds, clouds, gravel, hardest_line, load, pixel_bricks, save, wall
from PIL import Image

from texgen.image.normals import handedness, surface_normals
from texgen.image.reading import read_picture
from texgen.image.writing import write_picture

MAPS = ("", "_normal", "_height", "_roughness", "_ao")


def made(cli, photo, *options, output="out.png"):
    result = cli("tile", photo, "--seed", 1, "-o", output, *options)
    assert result.status == 0, result.error
    return read_picture(Path(output))


def test_a_photo_becomes_a_material_under_a_new_name_twice(cli):
    save("Ö Ş & 'wall'.jpg", wall())
    first, second = (
        json.loads(cli("tile", "Ö Ş & 'wall'.jpg", "--maps", "--json").out) for _ in "12"
    )
    assert first["files"] == [f"Ö Ş & 'wall'_tile{name}.png" for name in MAPS]
    assert second["output"] == "Ö Ş & 'wall'_tile-2.png"
    assert {load(path).shape[:2] for path in first["files"]} == {(256, 256)}


def test_a_grey_png_comes_back_grey(cli):
    made(cli, save("a.png", gravel()[..., 0]), "--maps")
    assert (Image.open("out.png").mode, Image.open("out_normal.png").mode) == ("L", "RGB")


def test_a_16_bit_height_map_comes_back_as_one_with_its_slope(cli):
    save("rock_height.png", (clouds((300, 300))[:200, :200] * 65535).astype(np.uint16))
    made(cli, "rock_height.png", "--maps")
    assert Image.open("out.png").mode == "I;16"
    assert len(np.unique(load("out.png"))) > 5000
    assert np.abs(load("out.png").astype(int) - load("out_height.png")).mean() < 300


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_deep_tiff_keeps_its_depth(cli, dtype):
    image = np.dstack([clouds((300, 300), seed)[:200, :200] for seed in range(3)])
    write_picture(Path("a.tif"), (image * (65535 if dtype is np.uint16 else 1)).astype(dtype))
    pixels = made(cli, "a.tif", "--maps", output="out.tif").rgb
    assert pixels.dtype == dtype
    assert len(np.unique(pixels)) > 5000


def test_a_photo_with_alpha_comes_back_opaque_and_a_mask_does_the_same(cli):
    hole = np.hypot(*(np.indices((256, 256)) - 100)) < 40
    photo = np.where(hole[..., None], np.uint8([0, 255, 0]), gravel())
    by_alpha = made(cli, save("a.png", np.dstack([photo, ~hole * np.uint8(255)])))
    assert by_alpha.alpha is None
    assert (by_alpha.rgb[..., 1].astype(int) - by_alpha.rgb[..., 0]).max() < 30
    save("b.png", photo)
    layer = np.dstack([photo * 0, hole * np.uint8(255)])
    for mask in (hole, layer):
        assert np.array_equal(made(cli, "b.png", "--mask", save("m.png", mask)).rgb, by_alpha.rgb)
    assert "not its mask" in cli("tile", "b.png", "--mask", save("m.png", hole[:99])).error[0]


def test_an_exif_rotation_is_followed_and_no_metadata_is_kept(cli):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "secret"})
    save("turned.png", np.rot90(wall()), exif=exif)
    assert np.array_equal(
        made(cli, "turned.png").rgb, made(cli, save("a.png", wall()), output="b.png").rgb
    )
    assert b"secret" not in Path("out.png").read_bytes()


def test_cmyk_has_the_colours_that_a_viewer_shows(cli):
    Image.fromarray(wall()).convert("CMYK").save("a.jpg", quality=95)
    assert made(cli, "a.jpg").rgb.mean((0, 1)) == pytest.approx(wall().mean((0, 1)), abs=5)


def test_a_strip_works_and_five_pixels_get_one_line(cli):
    strip = as_bytes(clouds((80, 4100))[:50, :4000])
    assert made(cli, save("strip.png", strip), "--maps").rgb.shape == (32, 32, 3)
    assert made(cli, "strip.png", "--size", "native").rgb.shape[1] > 3000
    result = cli("tile", save("tiny.png", gravel(5)))
    assert (result.status, len(result.error)) == (1, 1)
    assert "tiny.png: 5x5 pixels is too small" in result.error[0]


def test_a_folder_gives_a_tile_for_each_photo_and_goes_on_past_a_bad_one(cli):
    Path("in").mkdir()
    for name in ("a.png", "a.jpg", "c.JPG"):
        save(f"in/{name}", gravel(100))
    Path("in/b.png").write_text("damaged")
    result = cli("tile", "in", "-o", "out")
    assert (result.status, "b.png" in result.error[0]) == (1, True)
    assert sorted(glob("*", root_dir="out")) == ["a_tile-2.png", "a_tile.png", "c_tile.png"]
    assert cli("tile", "in", "-o", "one.png").status == 2


def test_the_errors_in_json_spell_options_as_flags(cli):
    Path("in").mkdir()
    for name in "ab":
        save(f"in/{name}.png", gravel(100))
        save(f"in/{name}_normal.png", np.full((100, 100, 3), (128, 128, 255), np.uint8))
    result = cli("tile", "in", "--maps", "--corners", "0,0,90,0,90,90,0,90", "--json")
    assert "--corners would turn" in json.loads(result.out)["errors"][0]


def test_no_output_replaces_the_photo_or_its_mask(cli):
    save("a.png", gravel(100))
    save("b_ao.png", gravel(100) * 0)
    assert "is an input" in cli("tile", "a.png", "-o", "a.png").error[-1]
    assert (
        "is an input"
        in cli("tile", "a.png", "--mask", "b_ao.png", "--maps", "-o", "b.png").error[-1]
    )
    assert sorted(os.listdir()) == ["a.png", "b_ao.png"]


@pytest.mark.parametrize("size", [128, 400])
def test_a_scanned_sets_maps_move_together_and_only_the_missing_are_derived(cli, size):
    Path("rock").mkdir()
    save("rock/rock_diff_1k.png", gravel())
    save("rock/rock_disp_1k.png", gravel()[..., 0].astype(np.uint16) * 257)
    save(
        "rock/rock_arm_1k.png",
        np.dstack([gravel()[..., 0], 255 - gravel()[..., 0], gravel()[..., 0] * 0]),
    )
    facts = json.loads(
        cli("tile", "rock", "--maps", "--keep-lighting", "--size", size, "--json").out
    )
    assert (facts["output"], facts["derived"]) == ("rock_1k_tile.png", ["normal"])
    red, maps = load(facts["output"])[..., 0].astype(int), facts["maps"]
    for same in (load(maps["height"]) / 257, load(maps["ao"]), 255 - load(maps["roughness"])):
        assert np.abs(same - red).mean() < 0.7


def test_directx_flips_green_and_a_jpeg_tile_keeps_a_16_bit_height(cli):
    made(cli, save("a.png", gravel()), "--directx", output="out.jpg")
    assert handedness(load("out_normal.jpg")) < -0.5
    assert load("out_height.png").dtype == np.uint16


def test_a_lone_normal_map_is_not_relit(cli):
    save("a.png", surface_normals(clouds((300, 300))[..., None], 10)[:200, :200])
    vectors = made(cli, "a.png", "--size", "native").rgb / 127.5 - 1
    assert np.abs(np.linalg.norm(vectors, axis=2) - 1).mean() < 0.01


def test_corners_crop(cli):
    photo = np.pad(gravel(), ((50, 50), (80, 20), (0, 0)))
    pixels = made(cli, save("a.png", photo), "--corners", "80,50 336,50 336,306 80,306").rgb
    assert pixels.mean() == pytest.approx(gravel().mean(), abs=4)


@pytest.mark.parametrize(
    "source", [["gravel.png"], ["wall.png", "--size", 300], ["--material", "cliff", "--size", 256]]
)
def test_variants_differ_inside_and_join_on_every_side_in_all_maps(cli, source):
    save("gravel.png", gravel(300))
    save("wall.png", wall())
    assert cli("tile", *source, "--variants", 2, "--maps", "--seed", 3, "-o", "t.png").status == 0
    for name in MAPS:
        tiles = [load(f"t{n}{name}.png").astype(int) for n in ("", "_1", "_2")]
        for a, b in permutations(tiles, 2):
            assert np.array_equal(a[[0, -1]], b[[0, -1]])
            assert np.array_equal(a[:, [0, -1]], b[:, [0, -1]])
            assert (a != b)[80:-80, 80:-80].mean() > 0.2
        if source[0] == "wall.png" and not name:
            assert np.ptp(np.concatenate([beds(tile) for tile in tiles])) <= 3
        else:
            assert hardest_line(tiles[1]) < 1.25 * hardest_line(tiles[0])


def test_variants_of_pixel_art_blend_nothing(cli):
    art = pixel_bricks((29, 27))
    first = made(cli, save("a.png", art), "--pixel", "--size", 40, "--variants", 1).rgb
    assert set(map(tuple, load("out_1.png").reshape(-1, 3))) <= set(map(tuple, art.reshape(-1, 3)))
    assert np.array_equal(first[[0, -1]], load("out_1.png")[[0, -1]])
    assert not np.array_equal(first, load("out_1.png"))
