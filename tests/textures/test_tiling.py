import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import courses, edge_jump, grain

import texgen
from texgen import TexgenError, UsageError, generate_tile
from texgen.textures.preprocessing import preprocess
from texgen.textures.tiling import fitting_side


def color(trained, *arguments, **options):
    return generate_tile(trained.model, *arguments, **options).maps["color"]


def usual_jumps(tiles):
    """Down and across. Any one row of gravel can jump by 1.5, so one tile says too little."""
    return np.median([[edge_jump(tile, axis) for axis in (0, 1)] for tile in tiles], 0)


def window(trained, size, *box):
    inputs = {"seed": 3, "size": size, "window": box, "channels": [0, 1, 2], "known_plan": []}
    return trained.model.session.run(**{k: np.array(v, np.int64) for k, v in inputs.items()})[0]


def test_the_graph_carries_on_past_the_edge_into_the_same_tile(any_model):
    tile = window(any_model, (256, 320), 0, 0, 256, 320)
    over = window(any_model, (256, 320), 200, 250, 256, 320)
    assert np.abs(over - np.roll(tile, (-200, -250), (0, 1))).max() < 1e-4


@pytest.mark.parametrize("size", [512, (1000, 600), (333, 257)])
def test_a_tile_wraps_on_both_axes(gravel_model, size):
    assert max(usual_jumps([color(gravel_model, size, seed) for seed in range(3)])) < 1.3


@pytest.mark.parametrize(("wrap", "axis"), [("x", 1), ("y", 0)])
def test_a_tile_can_wrap_on_one_axis_only(gravel_model, wrap, axis):
    tiles = [color(gravel_model, (600, 400), seed, wrap=wrap) for seed in range(5)]
    assert tiles[0].shape == (400, 600, 3)
    assert usual_jumps(tiles)[axis] < 1.3
    assert usual_jumps(tiles)[1 - axis] > 2


def test_chunked_tile_equals_whole_tile(any_model):
    whole, chunked = (color(any_model, (420, 300), chunk=chunk) for chunk in (4096, 97))
    assert np.abs(whole.astype(int) - chunked).max() <= 1


def test_a_seed_repeats_and_another_differs(any_model):
    one, again, other = (color(any_model, 256, seed) for seed in (5, 5, 6))
    assert np.array_equal(one, again)
    assert np.abs(one.astype(int) - other).mean() > 2


@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from(["xy", "x", "y"]))
def test_any_size_comes_out_as_asked(wall_model, network_model, width, height, wrap):
    for trained in (wall_model, network_model):
        assert color(trained, (width, height), wrap=wrap).shape == (height, width, 3)


@pytest.mark.parametrize("size", [200, (1000, 600), (2049, 301)])
def test_every_size_keeps_the_photos_scale_and_sharpness(gravel_model, size):
    photo = preprocess([texgen.Material({"color": gravel_model.pixels})]).photos[0].maps["color"]
    assert grain(color(gravel_model, size)) == pytest.approx(grain(photo), rel=0.1)


def test_a_large_tile_is_not_a_small_one_repeated(gravel_model):
    fine = np.diff(color(gravel_model, 1024).mean(2), axis=0, append=0)[:-1]
    match = np.fft.irfft2(np.abs(np.fft.rfft2(fine)) ** 2)
    assert match[32:-32].max() / match[0, 0] < 0.1


@pytest.mark.parametrize("size", [(1000, 600), 768])
def test_courses_from_a_tilted_photo_run_straight_and_keep_their_height(wall_model, size):
    mortar = courses(color(wall_model, size))
    beds = np.flatnonzero((mortar > 0.97) & (np.roll(mortar, 1) <= 0.97))
    spacing = np.diff(beds, append=beds[0] + len(mortar))
    assert np.abs(spacing - 31).max() <= 3.5


def test_upright_joints_keep_the_bond(wall_model):
    tile = color(wall_model, 740)
    mortar = courses(tile)
    for bed in np.flatnonzero((mortar > 0.97) & (np.roll(mortar, 1) <= 0.97)):
        upright = (tile.take(range(bed + 8, bed + 26), 0, mode="wrap")[..., 2] > 140).mean(0) > 0.9
        assert (upright & ~np.roll(upright, 1)).sum() == 10


@given(st.integers(500, 5000), st.floats(20, 70))
def test_the_drawn_side_holds_whole_courses_and_is_hardly_stretched(side, period):
    drawn = fitting_side(side, 1, [[1 / period, 0], [0, 0]], 0)
    assert abs(drawn / side - 1) <= 0.08
    assert abs(round(drawn / period) * period / drawn - 1) < 0.01
    assert fitting_side(side, 1, [[1 / period, 0], [0, 0]], 1) == side


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"size": 32768}, TexgenError),
        ({"size": (0, 8)}, UsageError),
        ({"seed": -1}, UsageError),
        ({"wrap": "z"}, UsageError),
        ({"maps": ["height"]}, TexgenError),
    ],
)
def test_a_wrong_request_is_refused(gravel_model, options, error):
    with pytest.raises(error):
        generate_tile(gravel_model.model, **options)
