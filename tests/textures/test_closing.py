import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_bytes, clouds, edge_jump

from texgen import bundled_path, generate_tile, load_model
from texgen.textures.closing import close, closed_cut


@given(st.integers(0, 10**6))
def test_a_cut_is_connected_closed_and_follows_a_free_valley(seed):
    rng = np.random.default_rng(seed)
    valley = (
        (10 + 6 * np.sin(np.arange(80) / 80 * 2 * np.pi + rng.uniform(0, 7))).round().astype(int)
    )
    cost = rng.uniform(1, 2, (80, 21)).astype(np.float32)
    cut = closed_cut(cost)
    assert np.abs(cut - np.roll(cut, 1)).max() <= 1
    cost[np.arange(80), valley] = 0
    assert np.array_equal(closed_cut(cost), valley)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_closed_crop_wraps_both_ways_holds_whole_stripes_and_keeps_maps_aligned(axis):
    stripes = 0.2 * np.sin(np.arange(600) / 30 * 2 * np.pi)
    color = as_bytes(np.dstack([clouds((200, 600), sigma=1) + stripes] * 3)).swapaxes(axis, 1)
    maps = close(
        {"color": color, "height": color[..., :1].astype(np.uint16) * 257}, axis, 250, 0.08
    )
    assert maps["color"].shape[axis] == pytest.approx(240, abs=2)
    assert max(edge_jump(maps["color"], 0), edge_jump(maps["color"], 1)) < 1.35
    assert np.abs(maps["height"][..., 0] / 257 - maps["color"][..., 0]).max() <= 1


@pytest.mark.parametrize("width", [256, 740, 1024])
def test_the_gaps_between_planks_run_unbroken_at_any_width(width):
    grey = generate_tile(load_model(bundled_path("planks")), (width, 1024), 1).maps["color"].mean(2)
    darkness = np.stack([np.median(part, 0) for part in np.split(np.median(grey) - grey, 8)])
    gaps = darkness.max(0) > 40
    near = np.max([np.roll(darkness, shift, 1) for shift in range(-2, 3)], 0)
    assert gaps.sum() >= 3
    assert near[:, gaps].min() > 15
