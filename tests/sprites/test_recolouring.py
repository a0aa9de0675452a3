from itertools import combinations

import numpy as np
import pytest
from figures import smooth
from hypothesis import given
from hypothesis import strategies as st

from texgen import Recolourer, TexgenError
from texgen.image.palettes import distinct_colours
from texgen.image.ramps import oklab_of

INK = [20, 16, 24]
COAT = [[40, 50, 130], [70, 100, 200], [140, 175, 240]]
SKIN = [[176, 108, 72], [240, 180, 140]]
GREY = [[90, 90, 90], [140, 140, 140], [200, 200, 200]]


def figure(*ramps):
    """A row for each shade, inside an outline."""
    bands = np.vstack(ramps).astype(np.uint8)[:, None].repeat(10, 1)
    outlined = np.full((len(bands) + 2, 12, 4), [*INK, 255], np.uint8)
    outlined[1:-1, 1:-1, :3] = bands
    return np.pad(outlined, ((2, 2), (2, 2), (0, 0)))


def shades(picture):
    return picture[3:-3, 8, :3]


def varied(picture, count=4, seed=0, keep=None, skin=False):
    swaps = Recolourer([picture], keep).variations(count, seed, skin)
    return [swap.apply(picture) for swap in swaps]


@given(st.integers(0, 999))
def test_a_variation_keeps_outline_skin_and_the_steps_of_a_ramp(seed):
    art = figure(COAT, SKIN)
    new = varied(art, 2, seed)[1]
    is_coat = (art[:, :, None, :3] == COAT).all(3).any(2)
    assert np.array_equal(new[~is_coat], art[~is_coat])
    assert np.array_equal(new[..., 3], art[..., 3])
    before, after = (oklab_of(shades(each)[:3]) for each in (art, new))
    assert (np.diff(after[:, 0]) > 0.8 * np.diff(before[:, 0])).all()
    assert np.linalg.norm(after - before, axis=1).mean() > 0.05


def test_variations_differ_from_each_other():
    coats = [oklab_of(shades(each)[1]) for each in varied(figure(COAT), 6)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(coats, 2)) > 0.06


@pytest.mark.parametrize("ramp", [SKIN, GREY])
def test_skin_and_greys_change_where_they_are_all_there_is(ramp):
    art = figure(ramp)
    assert all((shades(new) != shades(art)).any(1).all() for new in varied(art))


def test_freckles_stay_with_the_skin():
    art = figure(COAT, SKIN[:1], SKIN[1:] * 3)
    art[8, 5:11:2, :3] = 255, 40, 40
    assert all(np.array_equal(new[6:], art[6:]) for new in varied(art))


def test_skin_changes_on_request_and_a_kept_colour_holds_its_whole_ramp():
    art = figure(COAT, SKIN)
    for new in varied(art, keep=np.uint8([[72, 100, 200]]), skin=True):
        assert (shades(new) != shades(art)).any(1).tolist() == [False] * 3 + [True] * 2


def test_a_palette_keeps_shades_apart_that_its_nearest_colours_would_merge():
    art = figure([[60, 90, 190], [80, 115, 215], [105, 140, 235]])
    palette = np.uint8([[0, 0, 0], [35, 50, 120], [80, 115, 215], [165, 200, 255], [200, 40, 40]])
    new = Recolourer([art]).to_palette(palette).apply(art)
    assert np.array_equal(shades(new), palette[1:4])
    assert new[2, 2].tolist() == [0, 0, 0, 255]


@given(st.integers(0, 999), st.integers(1, 40))
def test_any_palette_is_obeyed_and_never_turns_a_ramp_round(seed, count):
    palette = np.random.default_rng(seed).integers(0, 256, (count, 3), np.uint8)
    art = figure(COAT, GREY)
    new = shades(Recolourer([art]).to_palette(palette).apply(art))
    assert {*map(bytes, new)} <= {*map(bytes, palette)}
    assert (np.diff(oklab_of(new)[:, 0].reshape(2, 3)) >= 0).all()


def test_the_arts_own_palette_changes_nothing():
    art = figure(COAT, SKIN, GREY)
    palette = distinct_colours(art[art[..., 3] > 0, :3])
    assert np.array_equal(Recolourer([art]).to_palette(palette).apply(art), art)


def test_smooth_art_stays_smooth_at_16_bits():
    art = smooth(figure(COAT, SKIN), 160).astype(np.uint16) * 257
    art[..., :3] += np.arange(160, dtype=np.uint16)[:, None] * (art[..., :3] < 60000)
    (new,) = varied(art, 1)
    assert np.array_equal(new[..., 3], art[..., 3])
    before, after = (oklab_of(each[art[:, 80, 3] == 65535, 80, :3]) for each in (art, new))
    assert np.linalg.norm(after - before, axis=1).max() > 0.1
    steps = [np.linalg.norm(np.diff(each, axis=0), axis=1).max() for each in (before, after)]
    assert steps[1] < 1.5 * steps[0]
    assert (new[..., :3] % 257).any()


@pytest.mark.parametrize(
    ("art", "words"), [(figure([INK]), "only outlines"), (0 * figure(COAT), "transparent")]
)
def test_art_with_nothing_to_vary_is_refused(art, words):
    with pytest.raises(TexgenError, match=words):
        varied(art)
