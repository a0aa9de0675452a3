import json
from pathlib import Path

import numpy as np
import pytest
from figures import rgba
from pictures import gravel, save, wall
from terrains import BROWNS, GREENS, is_of, speckled

from texgen import check_tile
from texgen.batch.file import read_batch
from texgen.image.resampling import enlarged, pixel_size
from texgen.progress import SILENT


@pytest.fixture(autouse=True)
def tiles(in_scratch_folder):
    save("meadow.png", speckled(GREENS))
    save("dirt.png", speckled(BROWNS))


def terrain(cli, *arguments):
    """Its facts, with the first plain tile of the ground and of the cover."""
    result = cli("terrain", *arguments, "--seed", 1, "--json")
    assert result.status == 0, result.error
    facts = json.loads(result.out)
    atlas, n = rgba(facts["output"]), facts["size"]
    plain = {"ground": atlas[3 * n : 4 * n, :n], "cover": atlas[n : 2 * n, 2 * n : 3 * n]}
    return facts | plain | {"atlas": atlas, "notes": " ".join(result.error)}


def test_two_pixel_tiles_stay_as_they_are_in_a_set_for_both_engines(cli):
    made = terrain(cli, "meadow.png", "dirt.png")
    assert made["files"] == [f"meadow_dirt.{end}" for end in ("png", "tres", "tsx")]
    assert (made["tiles"], made["notes"]) == (4 * 18, "")
    assert np.array_equal(made["ground"][..., :3], speckled(GREENS))
    assert np.array_equal(made["cover"][..., :3], speckled(BROWNS))
    assert not np.array_equal(made["atlas"][48:64, 64:80], made["ground"])
    again = terrain(cli, "meadow.png", "dirt.png", "--format", "tiled", "-o", "meadow_dirt.png")
    assert np.array_equal(again["atlas"], made["atlas"])
    assert again["removed"] == ["meadow_dirt.tres"]


@pytest.mark.parametrize(("side", "note"), [(32, ""), (24, "meadow.png: It is 16x16")])
def test_a_smaller_tile_is_repeated_or_rearranged_but_never_resampled(cli, side, note):
    save("large.png", speckled(BROWNS, side))
    made = terrain(cli, "meadow.png", "large.png", "--variants", 0)
    assert (made["size"], made["notes"][: len(note) or None]) == (side, note)
    assert is_of(made["ground"], GREENS).all()


def test_art_with_a_seam_is_mended_and_named(cli):
    art = (gravel(16) // 3 + np.arange(16)[:, None] * 10).astype(np.uint8) // 16 * 16
    made = terrain(cli, save("seam.png", art), "dirt.png", "--variants", 0)
    assert "seam.png: It does not tile" in made["notes"]
    assert check_tile(made["ground"]).tiles


def test_a_slab_with_a_bevel_is_not_taken_for_a_tile_with_a_seam(cli):
    slab = np.full((16, 16, 3), 130, np.uint8)
    slab[0] = slab[:, 0] = 190
    slab[-1] = slab[:, -1] = 50
    made = terrain(cli, "meadow.png", save("slab.png", slab), "--variants", 0)
    assert np.array_equal(made["cover"][..., :3], slab)


def test_one_sets_cover_has_the_same_tiles_as_anothers_ground(cli):
    first, second = (
        terrain(cli, *pair, "--size", 24, "--variants", 0)
        for pair in (["meadow.png", "dirt.png"], ["dirt.png", "meadow.png"])
    )
    assert np.array_equal(first["cover"], second["ground"])


def test_a_slash_makes_the_output_a_new_folder_unless_the_command_fails(cli):
    assert cli("terrain", "meadow.png", "gone.png", "-o", "art/sets/").status == 1
    assert not Path("art").exists()
    made = terrain(cli, "meadow.png", "dirt.png", "--variants", 0, "-o", "art/sets/")
    assert Path(made["output"]) == Path("art/sets/meadow_dirt.png")


def test_enlarged_art_keeps_its_large_pixels_and_a_flat_colour_takes_any_size(cli):
    save("big.png", enlarged(speckled(GREENS), 3))
    save("flat.png", np.tile(BROWNS[0], (5, 5, 1)))
    made = terrain(cli, "big.png", "flat.png")
    assert (made["size"], pixel_size([made["atlas"]])) == (48, 3)


def test_a_transparent_ground_gives_an_overlay(cli):
    save("nothing.png", np.zeros((16, 16, 4), np.uint8))
    atlas = terrain(cli, "nothing.png", "dirt.png")["atlas"]
    assert np.array_equal(atlas[..., 3] > 0, is_of(atlas, BROWNS))
    assert 0.4 < (atlas[:64, :64, 3] > 0).mean() < 0.6


def test_a_material_and_a_photo_give_smooth_tiles_whose_variants_join(cli):
    made = terrain(cli, "sand", save("wall.jpg", wall(200)), "--size", 48, "--variants", 1)
    assert (made["pixel"], made["terrains"]) == (False, ["sand", "wall"])
    for name, (y, x) in {"ground": (144, 192), "cover": (48, 288)}.items():
        first, other = made[name], made["atlas"][y : y + 48, x : x + 48]
        assert check_tile(first).tiles
        assert np.array_equal(first[[0, -1]], other[[0, -1]])
        assert not np.array_equal(first, other)


def test_a_batch_takes_a_materials_name_and_redraws_it_to_match_pixel_art(cli):
    Path("game").mkdir()
    Path("dirt.png").rename("game/dirt.png")
    Path("game/art.toml").write_text(
        '[terrain.beach]\nground = "sand"\ncover = "dirt.png"\n'
        '[recolour.autumn]\nart = "build/beach.png"\ncount = 1\n'
    )
    assert cli("batch", "game/art.toml", "--jobs", 1).out.splitlines()[-1].startswith("2 built")
    atlas = rgba("game/build/beach.png")
    assert atlas.shape == (160, 128, 4)
    assert len(np.unique(atlas.reshape(-1, 4), axis=0)) < 15
    assert Path("game/build/autumn/1/beach.tres").exists()
    assert "2 up to date" in cli("batch", "game/art.toml").out


@pytest.mark.parametrize(
    "job",
    [
        '[terrain.b]\nground = "snad"\ncover = "dirt.png"',
        '[terrain.b]\nground = "dirt.png"\ncover = "snad"',
        '[tile.b]\nmaterial = "snad"',
    ],
)
def test_a_misspelt_material_stops_a_batch_before_anything_is_built(cli, job):
    Path("art.toml").write_text(f'[recolour.a]\nart = "dirt.png"\n{job}')
    result = cli("batch", "art.toml")
    assert (result.status, len(result.error)) == (1, 1)
    assert ".b]" in result.error[0]
    assert "'snad'" in result.error[0]
    assert not Path("build").exists()


def test_a_bare_word_in_a_batch_may_be_a_folder_or_another_jobs_output():
    Path("game/mine").mkdir(parents=True)
    Path("game/art.toml").write_text(
        '[terrain.b]\nground = "mine"\ncover = "made"\n[maps.a]\ntile = "x.png"\noutput = "made"\n'
    )
    assert len(read_batch(Path("game/art.toml"), SILENT)) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["snad", "dirt.png"], 2, "did you mean 'sand'"),
        (["water", "dirt.png"], 2, "try asphalt"),
        (["sand", "bark", "--format", "unity"], 2, "'--format': 'unity' is not"),
        (["../sand", "dirt.png"], 1, "sand: no such file"),
        (["gone.png", "dirt.png"], 1, "gone.png: no such file"),
        (["sand", "bark", "--outline"], 2, "add --pixel"),
        (["meadow.png", "dirt.png", "--size", 4], 2, "--size must be"),
        (["meadow.png", "dirt.png", "--width", 2], 2, "--width"),
        (["meadow.png", "dirt.png", "-o", "set.jpg"], 2, ".png"),
        (["meadow.png", "dirt.png", "-o", "dirt.png"], 1, "an input"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, arguments, status, words):
    result = cli("terrain", *arguments)
    assert (result.status, len(result.error), words in result.error[0]) == (status, 1, True)
