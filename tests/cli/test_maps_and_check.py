import json
import subprocess
import sys
from glob import glob
from pathlib import Path

import numpy as np
import pytest
from pictures import as_bytes, clouds, gravel, lit, load, pixel_bricks, save, wall

from texgen.image.normals import surface_normals
from texgen.image.writing import write_picture

TILE = as_bytes(np.dstack([clouds((128, 128))] * 3))
FOUR = ["ao", "height", "normal", "roughness"]


def test_maps_lie_beside_the_tile_and_a_second_run_replaces_nothing(cli):
    Path("art").mkdir()
    save("art/a.png", TILE)
    assert cli("maps", "art/a.png").status == 0
    assert sorted(glob("*", root_dir="art")) == ["a.png", *(f"a_{name}.png" for name in FOUR)]
    first = load("art/a_height.png")
    cli("maps", "art/a.png", "--invert-height")
    assert np.array_equal(load("art/a_height.png"), first)
    assert np.array_equal(load("art/a-2_height.png"), 65535 - first)


def test_o_replaces_estimates_but_never_a_scan(cli):
    save("a.png", TILE)
    scan = save("a_roughness.png", TILE[..., 0])
    cli("maps", "a.png", "-o", ".")
    assert cli("maps", "a.png", "-o", ".", "--normal-strength", 0).status == 0
    assert np.ptp(load("a_normal.png")[..., 0]) == 0
    assert "is an input" in cli("maps", "a.png", "-o", ".", "--roughness", 0.2).error[0]
    assert np.array_equal(load(scan), TILE[..., 0])


def test_a_lone_normal_map_gives_its_height(cli):
    truth = clouds((128, 128), 1, 4)
    cli("maps", save("bumps.png", surface_normals(truth[..., None], 15)), "-o", "out")
    assert np.corrcoef(load("out/bumps_height.png").ravel(), truth.ravel())[0, 1] > 0.98
    assert cli("maps", "bumps.png", "--format", "godot").status == 2


def test_a_cut_out_keeps_its_alpha_and_its_hidden_colour_changes_nothing(cli):
    alpha = (np.indices((128, 128))[0] % 64 > 20).astype(np.uint8)[..., None]
    for name, hidden in (("a", 0), ("b", 255)):
        cli(
            "maps",
            save(f"{name}.png", np.dstack([np.where(alpha, TILE, np.uint8(hidden)), alpha * 255])),
            "-o",
            "out",
            "--format",
            "unity",
        )
    assert np.array_equal(load("out/a_normal.png"), load("out/b_normal.png"))
    assert np.array_equal(load("out/a.png")[..., 3:], alpha * 255)


@pytest.mark.parametrize(
    "pixels",
    [TILE, wall(444)[:434], np.full((5, 5, 3), 9, np.uint8), pixel_bricks((20, 20)), TILE[:1, :1]],
    ids=["clouds", "wall", "flat", "pixel art", "one pixel"],
)
def test_check_passes_what_tiles(cli, pixels):
    result = cli("check", save("a.png", pixels))
    assert (result.status, result.out.splitlines()[0]) == (0, "a.png tiles.")


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (TILE[:100], "top and bottom edges do not match"),
        (TILE[:, :100], "left and right edges do not match"),
        (np.roll(gravel(), (100, 100), (0, 1)), "at row 100 and column 100"),
        (lit(TILE, lambda x, y: 0.7 + 0.3 * x), "the left is"),
        (lit(TILE, lambda x, y: 1 - 0.3 * (x * x + y * y)), "darker than the middle"),
        (wall(444)[:418], "pattern breaks at the top and bottom"),
    ],
    ids=["down", "across", "offset", "gradient", "vignette", "courses"],
)
def test_check_says_why_a_picture_does_not_tile(cli, pixels, cause):
    result = cli("check", save("a.png", pixels), "--json")
    facts = json.loads(result.out)
    assert (result.status, facts["tiles"]) == (1, False)
    assert cause in " ".join(facts["faults"])


def test_check_minds_only_the_ways_that_should_wrap(cli):
    assert cli("check", save("a.png", TILE[:100]), "--wrap", "x").status == 0


def test_check_remarks_on_a_cross_fade(cli):
    faded = gravel(320).astype(float)
    share = np.linspace(0, 1, 64)[:, None, None]
    for _ in "yx":
        faded[:64] = faded[:64] * share + faded[-64:] * (1 - share)
        faded = faded[:-64].swapaxes(0, 1)
    result = cli("check", save("a.png", faded.astype(np.uint8)))
    assert (result.status, "cross-faded" in result.out) == (0, True)


def test_the_preview_is_three_by_three_and_never_the_picture_itself(cli):
    cli("check", save("a.png", gravel()), "--preview", "p.png")
    assert np.array_equal(load("p.png"), np.tile(gravel(), (3, 3, 1)))
    assert "is an input" in cli("check", "a.png", "--preview", "a.png").error[0]


def test_the_program_ends_quietly_after_a_deep_picture():
    write_picture(Path("deep.png"), TILE.astype(np.uint16) * 257)
    done = subprocess.run([sys.executable, "-m", "texgen", "maps", "deep.png"], capture_output=True)
    assert done.returncode == 0
    assert [line for line in done.stderr.splitlines() if not line.endswith(b"%")] == []
