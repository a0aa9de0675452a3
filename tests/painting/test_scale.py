import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from puppet import colours, on_paper, pose, right
from scipy import ndimage

from texgen.painting.lines import coverage
from texgen.painting.scale import pixel_grids

NEW = pose(100)
LANCZOS, NEAREST = Image.Resampling.LANCZOS, Image.Resampling.NEAREST


def resized(pixels, side, kernel=NEAREST):
    return np.array(Image.fromarray(pixels).resize((side, side), kernel))


@pytest.mark.parametrize(("factor", "kernel"), [(4, LANCZOS), (2.5, LANCZOS), (2.5, NEAREST)])
def test_enlarged_lines_get_the_same_paint_at_their_own_size(paint_model, factor, kernel):
    paint, side = paint_model.painter.paint, int(80 * factor)
    painting = paint(on_paper(resized(NEW["lines"], side, kernel), (250, 240, 215)))
    assert painting.scale == pytest.approx(factor, 0.01)
    assert painting.frame.shape == painting.layers["regions"].shape == (side, side, 4)
    assert np.array_equal(resized(painting.frame, 80), paint(NEW["lines"]).frame)


@given(seed=st.integers(0, 1000), side=st.integers(160, 400), cut=st.integers(0, 5))
def test_the_grid_of_a_smoothed_enlargement_gives_its_lines_back(seed, side, cut):
    lines = pose(seed)["lines"]
    cover = coverage(resized(lines, side, Image.Resampling.BICUBIC))[cut:, cut:]
    grid = pixel_grids(cover, 8)[0]
    assert grid.factor == pytest.approx(side / 80, 0.01)
    assert grid.reduced_lines(cover).sum() == pytest.approx((lines[..., 3] > 0).sum(), 0.02)
    assert pixel_grids(coverage(lines), 2) == []


def test_a_large_drawing_with_thin_lines_and_no_grid_is_found_by_its_fit(paint_model):
    paint, large = paint_model.painter.paint, pose(100, zoom=3)
    painting = paint(large["lines"])
    assert painting.scale == pytest.approx(3, 0.1)
    assert colours(painting.frame) <= colours(large["painted"])
    assert right(painting.layers["regions"], large["regions"], painting.lines) > 0.8
    assert paint(pose(101, zoom=3)["lines"], scale=painting.scale).scale == painting.scale
    assert paint(NEW["lines"], scale=painting.scale).scale == 1


def test_smooth_art_is_scaled_by_its_size_and_a_row_that_touches_is_not(smooth_paint_model):
    paint = smooth_paint_model.painter.paint
    painting, plain = paint(resized(NEW["lines"], 320, LANCZOS)), paint(NEW["lines"]).frame
    within = ndimage.binary_erosion(NEW["painted"][..., 3] > NEW["lines"][..., 3])
    assert painting.scale == pytest.approx(4, 0.15)
    assert abs(resized(painting.frame, 80)[within] - plain[within].astype(int)).mean() < 10
    assert paint(np.tile(NEW["lines"][:, 14:60], (1, 5, 1))).scale == 1
    assert paint(NEW["lines"][:35], scale=1).scale == 1
