import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_bytes, clouds, edge_jump

from texgen import Material, bundled_path, generate_tile, load_model
from texgen.textures.boundary_cut import min_error_boundary_cut
from texgen.textures.cropping import close_near


@given(st.integers(0, 10**6))
def test_a_cut_follows_a_free_valley(seed):
    rng = np.random.default_rng(seed)
    valley = (10 + 6 * np.sin(np.arange(80) / 80 * 2 * np.pi + rng.uniform(0, 7))).round()
    cost = rng.uniform(1, 2, (80, 21)) * (np.abs(np.arange(21) - valley[:, None]) > 0.5)
    assert (
        np.abs(min_error_boundary_cut(np.stack([cost, cost]).astype("f")) - valley - 0.5).max()
        <= 1.5
    )


def test_a_closed_cut_ends_where_it_began_though_a_free_one_would_not():
    cost = np.stack([np.abs(np.arange(40) - np.arange(200)[:, None] / 5) > 1] * 2) * np.float32(0.1)
    cost[:, [0, -1]] = 50 * (np.arange(40) != 20)
    cut = min_error_boundary_cut(cost)
    assert abs(cut[0] - cut[-1]) <= 1


@pytest.mark.parametrize("axis", [0, 1])
def test_a_closed_crop_wraps_both_ways_holds_whole_stripes_and_keeps_maps_aligned(axis):
    stripes = 0.2 * np.sin(np.arange(600) / 30 * 2 * np.pi)
    color = as_bytes(np.dstack([clouds((200, 600), sigma=1) + stripes] * 3)).swapaxes(axis, 1)
    wide = Material({"color": color, "height": color[..., :1].astype(np.uint16) * 257})
    maps = close_near(wide, axis, 250, 0.08, wraps_already=True).maps
    assert maps["color"].shape[axis] == pytest.approx(240, abs=2)
    assert max(edge_jump(maps["color"], 0), edge_jump(maps["color"], 1)) < 1.35
    assert np.abs(maps["height"][..., 0] / 257 - maps["color"][..., 0]).mean() < 0.5


def test_maps_drawn_in_separate_calls_line_up_where_a_tile_is_closed():
    model = load_model(bundled_path("bricks"))
    both = generate_tile(model, (330, 200), 1, maps=["color", "normal"]).maps
    alone = generate_tile(model, (330, 200), 1, maps=["normal"]).maps
    assert np.array_equal(both["normal"], alone["normal"])


@pytest.mark.parametrize("width", [256, 740, 1024])
def test_the_gaps_between_planks_run_unbroken_at_any_width(width):
    grey = generate_tile(load_model(bundled_path("planks")), (width, 1024), 1).maps["color"].mean(2)
    darkness = np.stack([np.median(part, 0) for part in np.split(np.median(grey) - grey, 8)])
    gaps = darkness.max(0) > 40
    near = np.max([np.roll(darkness, shift, 1) for shift in range(-2, 3)], 0)
    assert gaps.sum() >= 3
    assert near[:, gaps].min() > 15
