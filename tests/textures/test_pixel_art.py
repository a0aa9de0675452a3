import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import beds, gravel, pixel_bricks

from texgen import Material, TexgenError
from texgen.image.resampling import enlarged, pixel_size
from texgen.textures.check import check_tile
from texgen.textures.pixel_art import PixelTiler


def tile(art, size=None, seed=1, usable=None):
    return PixelTiler(Material({"color": art}, usable), size).tile(seed).maps["color"]


def colours(pixels):
    return set(map(tuple, pixels.reshape(-1, 3)))


@given(st.integers(8, 40), st.integers(8, 40), st.integers(1, 48), st.integers(0, 99))
def test_any_size_has_only_the_arts_own_colours(rows, columns, side, seed):
    art = gravel(40)[:rows, :columns] // 32 * 32
    made = tile(art, side, seed)
    assert made.shape == (side, side, 3)
    assert colours(made) <= colours(art)


@pytest.mark.parametrize(("size", "spread"), [("native", 0), (20, 0), (16, 1), (60, 0)])
def test_courses_meet(size, spread):
    assert np.ptp(beds(tile(pixel_bricks((29, 27)), size))) <= spread


def test_a_16_pixel_picture_with_a_seam_loses_it():
    art = (gravel(16) // 3 + np.arange(16)[:, None] * 10).astype(np.uint8) // 16 * 16
    assert not check_tile(art).tiles
    assert tile(art).shape == (16, 16, 3)
    assert check_tile(tile(art)).tiles


def test_enlarged_art_keeps_its_large_pixels():
    made = tile(enlarged(pixel_bricks((29, 27)), 4), 128)
    assert (made.shape, pixel_size([made])) == ((128, 128, 3), 4)


def test_transparent_pixels_are_never_used():
    art, usable = pixel_bricks((32, 32)), np.ones((32, 32), bool)
    usable[10:15, 20:25] = False
    assert colours(tile(art, 64, usable=usable)) <= colours(art[usable])


def test_five_pixels_are_too_few():
    with pytest.raises(TexgenError, match="not 5x5"):
        tile(gravel(5))
