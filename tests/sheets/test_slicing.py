"""The slicer on sheets drawn here, on random ones, and on the real ones in ../shared."""

import csv
import io
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from figures import blob, grid, rgba, robot, same, sword
from pictures import gravel
from PIL import Image, ImageDraw, ImageFont
from random_sheets import Art, random_sheet, verdict

from texgen import cut_sheet
from texgen.sheets.fake_pixels import without_fake_pixels
from texgen.sheets.grid import NO_GRID
from texgen.sheets.grid_detection import Evidence
from texgen.sheets.grid_features import pair_features
from texgen.sheets.grid_weights import WEIGHTS
from texgen.sheets.slicing import AmbiguousGrid

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")


def frames_of(cut):
    return [part for _, part in cut.pieces if part.any()]


def floor(seed, side=16):
    tint = np.random.default_rng(seed).uniform(0.3, 1, 3)
    colour = (gravel(200)[seed * 4 :][:side, :side] * tint).astype(np.uint8)
    return np.dstack([colour, np.full((side, side), 255, np.uint8)])


def with_text(sheet, at, text="by Anna Lee, CC0", ink="#202020"):
    image = Image.fromarray(sheet)
    ImageDraw.Draw(image).text(at, text, ink, ImageFont.load_default(11))
    return np.asarray(image)


def drawn_art():
    robots = [Image.fromarray(robot(i)) for i in range(24)]
    swords = [Image.fromarray(sword(i)) for i in range(24)]
    poses = [[each.rotate(turn, expand=True) for turn in range(-20, 21, 5)] for each in robots[:4]]
    actors = [[pose.crop(pose.getbbox()) for pose in each] for each in poses]
    small = [each.resize((16, 16), Image.Resampling.NEAREST) for each in robots]
    photo = Image.fromarray(gravel(256)).convert("RGBA")
    return Art(robots + swords, actors, [small[:4], small[4:8]], [photo])


@pytest.mark.parametrize("source", ["drawn", pytest.param("real", marks=needs_shared)])
def test_random_sheets_are_sliced_rightly_or_asked_about(source):
    art = drawn_art() if source == "drawn" else Art.read(SHARED, half=1)
    found = Counter(verdict(random_sheet(art, seed)) for seed in range(90_000, 90_060))
    assert found["right"] >= 52
    assert found["wrong"] <= 2


@needs_shared
def test_real_sheets_that_were_once_sliced_wrongly():
    folder = SHARED / "data" / "grids"
    rows = csv.DictReader((folder / "TRUTH.tsv").read_text().splitlines(), delimiter="\t")
    for row in (row for row in rows if int(row["file"][:2]) in (10, 18, 19, 20, 24, 32, 38, 44)):
        cut = cut_sheet(rgba(folder / row["file"]), background="found")
        found = [cut.grid.facts()[key] for key in ("cell_width", "cell_height", "spacing")]
        assert found == [int(row[key]) for key in ("cell_w", "cell_h", "spacing")], row["file"]
        assert cut.background is None, row["file"]


def test_every_feature_has_a_weight_and_no_weight_is_left_over():
    evidence = Evidence.of(grid([blob(0), blob(1)], 2))
    pairs = pair_features(evidence.axes[0], 0, evidence.axes[1], 0)
    assert {*evidence.features[0], *pairs, *evidence.no_grid} == {*WEIGHTS}


def test_figures_with_gaps_at_the_neck_and_hips_are_not_cut_into_slivers():
    frames = []
    for i in range(36):
        image = Image.new("RGBA", (64, 64))
        draw, stride = ImageDraw.Draw(image), i % 4
        draw.ellipse([26, 3, 38, 14], "tan")
        draw.rectangle([22 - stride, 17, 42 + stride, 30], "purple")
        draw.rectangle([26, 33, 38, 46], "navy")
        draw.rectangle([25 - stride, 49, 29, 62], "brown")
        draw.rectangle([35, 49, 39 + stride, 62], "brown")
        frames.append(np.asarray(image))
    assert same(frames_of(cut_sheet(grid(frames, 9))), frames)


def test_small_sprites_centred_in_large_cells_keep_those_cells():
    frames = [
        np.pad((robot, sword)[i % 3 == 0](i), ((16, 16), (16, 16), (0, 0))) for i in range(64)
    ]
    assert same(frames_of(cut_sheet(grid(frames, 8))), frames)


@pytest.mark.parametrize("extrusion", [1, 2])
def test_extruded_tiles_come_back_without_their_extrusion(extrusion):
    tiles = [floor(i) for i in range(24)]
    grown = [np.pad(each, [(extrusion, extrusion)] * 2 + [(0, 0)], "edge") for each in tiles]
    cut = cut_sheet(grid(grown, 6), background="found")
    assert same(frames_of(cut), tiles)
    assert (cut.extrusion, cut.left_out, cut.has_tiles) == (extrusion, 0, True)


@pytest.mark.parametrize("place", ["below", "above", "in an empty cell"])
@pytest.mark.parametrize("background", [None, (255, 0, 255)])
def test_a_credit_line_is_no_frame_and_hides_no_grid(place, background):
    frames = [robot(i) for i in range(13)]
    sheet, band = grid(frames, 6), {"below": (0, 19), "above": (19, 0)}.get(place, (0, 0))
    at = {"below": (4, 99), "above": (4, 2)}.get(place, (70, 80))
    sheet = with_text(np.pad(sheet, (band, (0, 0), (0, 0))), at)
    sheet = (
        np.where(
            sheet[..., 3:] > 99, sheet | np.uint8([0, 0, 0, 255]), np.uint8([*background, 255])
        )
        if background
        else sheet
    )
    cut = cut_sheet(sheet, background="found")
    assert same(frames_of(cut), frames)
    assert (len(cut.text), cut.left_out) == (1, 0)


def test_a_font_and_a_row_of_digits_are_art_and_no_credit():
    def glyph(letter):
        return with_text(np.zeros((12, 8, 4), np.uint8), (1, -1), letter, "white")

    font = [glyph(letter) for letter in "abcdeghknopqsuvxyz023456789ABCDE"]
    assert cut_sheet(grid(font, 8)).text == []
    tiles = [floor(i, 12)[:, :8] for i in range(40)] + [glyph(str(n)) for n in range(10)]
    assert same(frames_of(cut_sheet(grid(tiles, 10), "tiles_8x12.png")), tiles)


@pytest.mark.parametrize("corner", [0, 5])
def test_the_frames_of_icons_are_no_background(corner):
    icons = []
    for i in range(20):
        image = Image.new("RGBA", (40, 40), "#101820")
        ImageDraw.Draw(image).rounded_rectangle([0, 0, 39, 39], corner, None, "gold", 2)
        image.alpha_composite(Image.fromarray((robot, sword)[i % 2](i)), (4, 4))
        icons.append(np.asarray(image))
    cut = cut_sheet(grid(icons, 5), background="found")
    assert cut.background is None
    assert same(frames_of(cut), icons)


@pytest.mark.parametrize("colour", [(0, 0, 0), (70, 140, 60)])
def test_the_floor_of_a_tileset_is_no_background_even_all_round_it(colour):
    tiles = [
        floor(i % 20, 32) if i % 8 in (2, 3, 5) and 8 < i < 40 else
        np.where(robot(i)[..., 3:], robot(i), np.uint8([*colour, 255]))
        for i in range(48)
    ]  # fmt: skip
    assert same(frames_of(cut_sheet(grid(tiles, 8), background="found")), tiles)


def test_a_question_names_options_that_each_work():
    sheet = np.dstack([gravel(64), np.full((64, 64), 255, np.uint8)])
    with pytest.raises(AmbiguousGrid, match="`cell` 16x16, or `cell` 32x32, or `cell` none"):
        cut_sheet(sheet)
    assert same(frames_of(cut_sheet(sheet, cell=NO_GRID)), [sheet])


def test_the_blocks_of_a_jpeg_are_no_tiles():
    smooth = Image.fromarray(gravel(32)).resize((192, 192), Image.Resampling.BICUBIC)
    smooth.save(file := io.BytesIO(), "JPEG", quality=60)
    with pytest.raises(AmbiguousGrid, match="none"):
        cut_sheet(rgba(file))


def test_a_size_in_the_name_is_evidence_but_no_proof():
    frames = [robot(i) for i in range(12)]
    assert same(frames_of(cut_sheet(grid(frames, 4), "hero_16x16.png")), frames)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 13), (5, 5), (13, 13)])
def test_tiny_pictures_are_one_sprite_or_a_question(shape):
    pixels = np.random.default_rng(0).integers(1, 256, (*shape, 4), np.uint8)
    pixels[0, 0] *= shape == (1, 1)
    try:
        cut = cut_sheet(pixels)
    except AmbiguousGrid:
        return
    assert sum(part[..., 3].sum() for part in frames_of(cut)) == pixels[..., 3].sum()


@pytest.mark.parametrize("zoom", [2.5, 4.3, 7.4, 11.0])
def test_pixel_art_enlarged_by_a_fraction_and_compressed_comes_back(zoom):
    art = grid([robot(1), sword(2), robot(3), sword(4)], 2, background=(200, 220, 255))
    large = Image.fromarray(art).resize((round(64 * zoom),) * 2, Image.Resampling.NEAREST)
    large.save(file := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    small, found = without_fake_pixels(rgba(file))
    assert found == pytest.approx(zoom, rel=0.01)
    assert np.abs(small[..., :3].astype(int) - art).mean() < 5


def test_art_at_its_own_size_is_never_shrunk():
    spaced = [np.pad(robot(i), ((16, 16), (16, 16), (0, 0))) for i in range(64)]
    sheets = [grid(spaced, 8), grid([floor(i % 20) for i in range(100)], 10, 0, 1), robot(0)]
    assert [without_fake_pixels(each)[1] for each in sheets] == [1, 1, 1]
