from io import BytesIO

import numpy as np
import pytest
from figures import grid
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from puppet import INK, RAMPS, colours, on_paper, pose, right
from scipy import ndimage

from texgen.image.resampling import enlarged
from texgen.painting import painter as painter_module
from texgen.painting import postprocessing
from texgen.painting.character import LINE

NEW = pose(100)
PALETTE = {(*colour, 255) for ramp in RAMPS.values() for colour in ramp} | {(*INK, 255), (0,) * 4}


@given(seed=st.integers(100, 10_000))
def test_pixel_art_keeps_its_palette_its_lines_and_its_outline(paint_model, seed):
    drawn = pose(seed)
    frame, ink = paint_model.painter.paint(drawn["lines"]).frame, drawn["lines"][..., 3] > 0
    assert colours(frame) <= PALETTE
    assert np.array_equal(frame[ink], drawn["lines"][ink])
    assert not frame[~ndimage.binary_fill_holes(ink)].any()
    assert right(frame, drawn["painted"], drawn["lines"]) > 0.6


def jpeg(pixels):
    Image.fromarray(on_paper(pixels)).convert("RGB").save(file := BytesIO(), "jpeg", quality=92)
    return np.array(Image.open(file).convert("RGBA"))


def softened(lines):
    alpha = ndimage.gaussian_filter(lines[..., 3], 0.45)
    return np.dstack([np.broadcast_to(np.uint8(INK), (*alpha.shape, 3)), alpha])


@pytest.mark.parametrize(
    "saved",
    [
        on_paper,
        jpeg,
        softened,
        lambda lines: on_paper(softened(lines), (250, 240, 215)),
        lambda lines: lines * np.uint8([0, 0, 0, 1]),
        lambda lines: lines // np.uint8([1, 1, 1, 2]),
        lambda lines: np.where(lines[..., 3:], lines, NEW["regions"][..., 3:]),
    ],
    ids=["white", "jpeg", "soft", "soft on cream", "black", "faded", "backed with white"],
)
def test_lines_are_painted_alike_however_they_were_saved(paint_model, saved):
    paint = paint_model.painter.paint
    assert np.array_equal(paint(saved(NEW["lines"])).frame, paint(NEW["lines"]).frame)


@given(top=st.integers(0, 40), left=st.integers(0, 40), zoom=st.integers(1, 3))
def test_the_canvas_and_an_enlargement_change_nothing(paint_model, top, left, zoom):
    box = ndimage.find_objects(NEW["lines"][..., 3] // 255)[0]

    def moved(pixels):
        return np.pad(enlarged(pixels[box], zoom), ((top, 0), (left, 0), (0, 0)))

    paint = paint_model.painter.paint
    assert np.array_equal(paint(moved(NEW["lines"])).frame, moved(paint(NEW["lines"]).frame))


def test_a_sheet_is_painted_as_its_frames_are(paint_model):
    frames, paint = [pose(seed)["lines"] for seed in range(100, 106)], paint_model.painter.paint
    assert np.array_equal(paint(grid(frames, 3)).frame, grid([paint(f).frame for f in frames], 3))


def test_a_figure_that_faces_the_other_way_is_painted_as_well(paint_model):
    paint = paint_model.painter.paint
    assert np.array_equal(paint(NEW["lines"][:, ::-1]).frame[:, ::-1], paint(NEW["lines"]).frame)


def test_a_gap_in_the_outline_neither_drains_the_figure_nor_floods_the_page(paint_model):
    lines = NEW["lines"].copy()
    lines[40:42] = 0
    frame = paint_model.painter.paint(lines).frame
    assert right(frame, NEW["painted"], NEW["lines"]) > 0.7
    assert not frame[~ndimage.binary_dilation(NEW["painted"][..., 3], iterations=2)].any()


@pytest.mark.parametrize("page", [np.zeros((1, 1, 4), "u1"), np.full((30, 9, 4), 255, "u1")])
def test_a_blank_page_stays_blank(paint_model, page):
    assert not paint_model.painter.paint(page).frame.any()


def test_the_uncertainty_map_marks_where_the_paint_is_wrong(paint_model):
    painting = paint_model.painter.paint(NEW["lines"])
    wrong = (painting.frame != NEW["painted"]).any(2)
    sound = ~wrong & (NEW["painted"][..., 3] > NEW["lines"][..., 3])
    assert painting.unsure[wrong, 3].mean() > 2 * painting.unsure[sound, 3].mean()


def test_smooth_art_gets_full_colour_under_its_own_lines(smooth_paint_model):
    drawn = pose(100, is_smooth=True)
    frame, ink = smooth_paint_model.painter.paint(drawn["lines"]).frame, drawn["lines"][..., 3] > 0
    inside = (drawn["painted"][..., 3] > 0) & ~ink
    truth = drawn["painted"][inside].astype(int)
    assert len(colours(frame)) > 256
    assert np.array_equal(frame[ink], drawn["lines"][ink])
    assert abs(frame[inside] - truth).mean() < 0.7 * abs(truth - np.median(truth, 0)).mean()


def test_a_large_page_painted_in_parts_shows_no_joins(smooth_paint_model, monkeypatch):
    page = grid([pose(seed)["lines"] for seed in range(100, 106)], 3)
    whole = smooth_paint_model.painter.paint(page).frame
    monkeypatch.setattr(painter_module, "WINDOW", 128)
    assert abs(smooth_paint_model.painter.paint(page).frame - whole.astype(int)).mean() < 0.5


def test_an_uncertain_speck_goes_and_a_confident_glint_stays():
    probabilities = np.zeros((4, 5, 9), np.float32)
    probabilities[2] = 1
    probabilities[2:, 2, 2], probabilities[2:, 2, 6] = (0.4, 0.6), (0.05, 0.95)
    paints = postprocessing.despeckled_argmax(probabilities, np.zeros((5, 9), bool))[0]
    assert np.argwhere(paints != 2).tolist() == [[2, 6]]


@pytest.mark.parametrize(("spills", "confidence", "stays"), [(1, 1, 1), (1, 0.5, 0), (0, 1, 0)])
def test_paint_beyond_the_lines_stays_only_as_the_artists_habit(spills, confidence, stays):
    paints = np.zeros((20, 20), np.uint8)
    paints[2:9, 2:9], paints[3:8, 3:8] = LINE, 2
    paints[4:7, 9:12], paints[15:18, 15:18] = 3, 4  # a flame on the figure, and a blot off it
    kept = postprocessing.remove_leaks(paints, np.full((20, 20), confidence, "f"), bool(spills))
    assert np.unique(kept).tolist() == [0, LINE, 2] + [3] * stays


def test_an_uncertain_sweep_that_barely_touches_the_lines_is_not_painted():
    paints = np.zeros((40, 40), np.uint8)
    paints[2:9, 2:9], paints[3:8, 3:8], paints[7:30, 9:30] = LINE, 2, 3
    assert 3 not in postprocessing.remove_leaks(paints, np.full((40, 40), 0.6, "f"), True)
