from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from figures import grid
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from puppet import GREYS, RAMPS, colours, dabs, inside, on_paper, pose, stranger
from scipy import ndimage

from texgen import TexgenError
from texgen.painting.areas import PAGE, find_areas
from texgen.painting.character import laid_over
from texgen.painting.dabs import Hints
from texgen.painting.hints import Palette, pickable
from texgen.painting.key_frames import Drawing, KeyFrames

NEW = pose(100)
LINES, (CAPE, IN_CAPE) = NEW["lines"], inside(NEW, "cape")
HAIR, STEEL, BLUE, ERASER = RAMPS["hair"], RAMPS["steel"], (20, 110, 255), (255, 0, 255)


@pytest.fixture(scope="module")
def plain(paint_model):
    return paint_model.painter.paint(LINES).frame


@pytest.fixture
def paint(paint_model):
    def frame(*spots, lines=LINES):
        return paint_model.painter.paint(lines, hints=dabs(lines, *spots)).frame

    return frame


def is_of(pixels, ramp):
    return (pixels[..., None, :3] == np.array(ramp)).all(-1).any(-1)


def test_a_dab_fills_its_area_up_to_the_lines_and_the_shading_stays(paint, plain):
    frame = paint((IN_CAPE, HAIR[0]))
    assert np.array_equal(frame[~CAPE], plain[~CAPE])
    assert is_of(frame[CAPE], HAIR).all()
    for old, new in zip(RAMPS["cape"], HAIR, strict=True):
        assert is_of(frame[CAPE & is_of(plain, [old])], [new]).mean() > 0.9


def test_a_dab_that_agrees_and_an_empty_picture_change_nothing(paint, plain):
    assert np.array_equal(paint((IN_CAPE, plain[IN_CAPE][:3])), plain)
    assert np.array_equal(paint(), plain)


@pytest.mark.parametrize("spot", [(np.add(HAIR[0], (9, -8, 10)),), (HAIR[0], 4), (HAIR[0], 14)])
def test_a_near_colour_a_soft_brush_and_one_that_laps_over_a_line_mean_the_same(paint, spot):
    assert np.array_equal(paint((IN_CAPE, *spot)), paint((IN_CAPE, HAIR[0])))


def test_lines_that_were_exported_with_the_dabs_are_no_dabs(paint_model, paint):
    hints = laid_over(LINES, dabs(LINES, (IN_CAPE, HAIR[0])))
    frame = paint_model.painter.paint(LINES, hints=hints).frame
    assert np.array_equal(frame, paint((IN_CAPE, HAIR[0])))


def test_a_dab_on_the_outline_goes_to_the_inside(paint):
    on_line = IN_CAPE[0], np.flatnonzero(LINES[IN_CAPE[0], :, 3])[0]
    assert np.array_equal(paint((on_line, HAIR[0])), paint((IN_CAPE, HAIR[0])))


def test_dabs_side_by_side_on_a_line_each_get_a_pixel():
    lines = np.zeros((9, 9, 4), np.uint8)
    lines[4, :, 3] = 255
    hints = Hints.of(
        dabs(lines, ((4, 4), HAIR[0]), ((4, 5), STEEL[0])), lines, np.uint8(HAIR + STEEL)
    )
    likelihoods = np.zeros((7, 9, 9), np.float32)
    likelihoods[:, 3, 4] = 1
    first, second = hints.dabs(find_areas(lines[..., 3] > 0, 2), likelihoods)
    assert (first.pixels[3, 4], second.pixels[3, 4], second.pixels.sum()) == (True, False, 1)


def test_a_new_colour_gets_a_ramp_in_every_layer(paint_model):
    painting = paint_model.painter.paint(LINES, hints=dabs(LINES, (IN_CAPE, BLUE)))
    regions, shading = painting.layers["regions"], painting.layers["shading"]
    assert colours(regions[CAPE]) == {(*BLUE, 255)}
    assert len(shades := colours(painting.frame[CAPE])) == 3
    assert all(blue > red + 60 for red, _, blue, _ in shades)
    assert np.array_equal(laid_over(shading, regions)[CAPE], painting.frame[CAPE])
    assert painting.new_colours == ["146eff"]
    assert not painting.unsure[CAPE].any()


def test_a_new_colour_keeps_the_artists_own_shading_layer():
    drawn = [pose(seed) for seed in range(3)]
    layered = [Drawing(p["lines"], {n: p[n] for n in ("regions", "shading")}) for p in drawn]
    before = KeyFrames.of(layered).character
    hints = Hints.of(dabs(LINES, (IN_CAPE, BLUE), ((3, 3), HAIR[0])), LINES, pickable(before)[0])
    palette = Palette.of(before, hints)
    new = {name: palette.character.colours(name)[before.planes :] for name in before.paints}
    assert colours(new["regions"]) == {(*BLUE, 255)}
    assert sorted(new["shading"][:, 0]) == sorted(GREYS)
    assert np.array_equal(laid_over(new["shading"], new["regions"], "multiply"), new["painted"])
    assert tuple(before.colours("regions")[palette.of_hint[hints.indices[3, 3]], :3]) == HAIR[0]


def test_two_dabs_share_an_area(paint):
    top, bottom = np.add(IN_CAPE, (-7, 4)), np.add(IN_CAPE, (3, -3))
    frame = paint((top, HAIR[0]), (bottom, STEEL[0]))
    assert (is_of(frame[*top], HAIR), is_of(frame[*bottom], STEEL)) == (True, True)
    assert is_of(frame[CAPE], HAIR + STEEL).all()
    assert 0.2 < is_of(frame[CAPE], HAIR).mean() < 0.8
    kept = paint((top, HAIR[0]), (bottom, RAMPS["cape"][0]))
    assert np.array_equal(is_of(kept[CAPE], HAIR), is_of(frame[CAPE], HAIR))


def test_another_tone_of_the_same_material_changes_only_what_is_near(paint, plain):
    frame = paint((IN_CAPE, RAMPS["cape"][1]))
    changed = np.argwhere((frame != plain).any(2))
    assert tuple(frame[IN_CAPE][:3]) == RAMPS["cape"][1]
    assert len(changed) > 4
    assert len(changed) < 0.6 * CAPE.sum()


def test_a_gap_in_the_lines_floods_neither_the_page_nor_the_next_area(paint):
    lines = LINES.copy()
    lines[40:42] = 0
    is_steel = is_of(paint((IN_CAPE, STEEL[0]), lines=lines), STEEL)
    is_steel &= ~is_of(paint(lines=lines), STEEL)
    assert is_steel[CAPE].mean() > 0.85
    assert not is_steel[~ndimage.binary_dilation(CAPE, iterations=3)].any()


@given(gap=st.integers(1, 3), at=st.integers(6, 20))
def test_a_small_gap_does_not_join_areas(gap, at):
    ink = np.pad(np.pad(np.zeros((24, 31), bool), 1, constant_values=True), 2)
    ink[2:28, 18] = True
    ink[at : at + gap, [2, 18]] = False
    areas = find_areas(ink, 2)
    assert len({areas[0, 0], areas[14, 10], areas[14, 26]}) == 3
    assert (areas[0, 0], np.array_equal(areas == 0, ink)) == (PAGE, True)


def test_a_stroke_outside_the_figure_stays_as_drawn_however_far(paint_model, plain):
    lines, expected = (np.pad(each, ((0, 0), (0, 150), (0, 0))) for each in (LINES, plain))
    hints = np.zeros_like(lines)
    hints[4:6, 60:] = expected[4:6, 60:] = *HAIR[2], 255
    assert np.array_equal(paint_model.painter.paint(lines, hints=hints).frame, expected)


def test_magenta_erases(paint, plain):
    assert np.array_equal(paint((IN_CAPE, ERASER)), plain * ~CAPE[..., None])


def test_a_dab_on_a_sheet_corrects_its_own_figure(paint, plain):
    sheet = paint((np.add(IN_CAPE, (0, 80)), HAIR[0]), lines=grid([LINES] * 2, 2))
    assert np.array_equal(sheet, grid([plain, paint((IN_CAPE, HAIR[0]))], 2))


def test_hints_are_scanned_with_their_lines(paint_model, paint):
    def scanned(pixels):
        return np.array(Image.fromarray(pixels).resize((200, 200), Image.Resampling.BICUBIC))

    hints = scanned(dabs(LINES, (IN_CAPE, HAIR[0])))
    frame = paint_model.painter.paint(on_paper(scanned(LINES)), hints=hints).frame
    small = Image.fromarray(frame).resize((80, 80), Image.Resampling.NEAREST)
    assert np.array_equal(small, paint((IN_CAPE, HAIR[0])))


def test_a_model_that_paints_at_half_size_takes_hints(paint_model):
    painter, drawn = copy(paint_model.painter), pose(100, zoom=2)
    own = painter.character
    painter.character = replace(own, shrink=2, side=2 * own.side, ink=2 * own.ink, is_crisp=False)
    (cape, middle), lines = inside(drawn, "cape"), drawn["lines"]
    hints = dabs(lines, (middle, HAIR[0]), ((9, 9), STEEL[0], 6))
    frame, plain = painter.paint(lines, hints=hints).frame, painter.paint(lines).frame
    assert is_of(frame[cape], HAIR).mean() > 0.9
    assert is_of(frame[9, 9], STEEL)
    assert (frame == plain)[20:][~ndimage.binary_dilation(cape, iterations=3)[20:]].all()


def test_another_character_is_filled_flat(paint):
    frame = paint(((12, 12), BLUE), lines=stranger(0))
    assert colours(frame[10:15, 10:16]) == {(*BLUE, 255)}


def test_smooth_art_takes_the_colour_and_keeps_its_shading(smooth_paint_model):
    painter = smooth_paint_model.painter
    plain = painter.paint(LINES).frame
    frame = painter.paint(LINES, hints=dabs(LINES, (IN_CAPE, (200, 120, 40)))).frame
    assert np.array_equal(frame[~CAPE], plain[~CAPE])
    assert abs(frame[IN_CAPE] - [200, 120, 40, 255]).max() <= 2
    assert (frame[CAPE, 0] > frame[CAPE, 2]).all()
    assert np.corrcoef(frame[CAPE, :3].sum(1), plain[CAPE, :3].sum(1))[0, 1] > 0.8


@given(seed=st.integers(0, 10_000))
def test_any_dabs_keep_the_lines_the_palette_and_the_bare_page(paint_model, plain, seed):
    random, palette = np.random.default_rng(seed), [c for ramp in RAMPS.values() for c in ramp]
    within = ndimage.binary_fill_holes(ink := LINES[..., 3] > 0)
    spots = zip(random.choice(np.argwhere(within), 6), random.choice(palette, 6), strict=True)
    frame = paint_model.painter.paint(LINES, hints=dabs(LINES, *spots)).frame
    assert np.array_equal(frame[ink], LINES[ink])
    assert is_of(frame[within & ~ink & (plain[..., 3] > 0)], palette).all()
    assert frame[~within, 3].sum() <= 255 * 2  # a dab on a line with no inside beside it


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        (LINES[:40], "80x40, but their lines are 80x80"),
        (on_paper(LINES), "transparent"),
        (np.random.default_rng(0).integers(0, 256, LINES.shape, np.uint8), "new colours"),
    ],
)
def test_what_is_no_picture_of_dabs_is_refused(paint_model, hints, words):
    with pytest.raises(TexgenError, match=words):
        paint_model.painter.paint(LINES, hints=hints)
