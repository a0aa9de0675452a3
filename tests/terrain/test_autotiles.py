from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import clouds
from terrains import BROWNS, GREENS, breaks, is_of, speckled

from texgen import Material, UsageError, make_terrain
from texgen.image.clusters import SIDES, lone_pixels
from texgen.image.palettes import pack_rgb
from texgen.terrain.layouts import CENTRE, CORNERS, PLACES, layout


def pixel_set(side=16, **options):
    ground, cover = ([Material({"color": speckled(c, side)})] for c in (GREENS, BROWNS))
    return make_terrain(ground, cover, pixel=True, **options)


def flat(level, height):
    return [
        Material(
            {"color": np.full((*height.shape, 3), level, np.uint8), "height": height[..., None]}
        )
    ]


def assert_edges_depend_only_on_their_bits(terrain, shown):
    seen = {}
    for cell in terrain.cells:
        bits, pixels = (cell.bits & np.array(PLACES)) > 0, shown(terrain.tile(cell))
        for axis, end in product((0, 1), (0, -1)):
            edge = pixels.take(end, axis)
            assert np.array_equal(seen.setdefault((axis, *bits.take(end, axis)), edge), edge)
    assert len(seen) == (10 if terrain.is_blob else 8)


@settings(max_examples=8)
@given(st.integers(8, 33), st.integers(0, 999), st.booleans(), st.integers(0, 1))
def test_any_two_pixel_tiles_that_may_meet_have_one_border_at_their_seam(
    side, seed, blob, variants
):
    terrain = pixel_set(side, seed=seed, blob=blob, variants=variants, outline=seed % 2 == 0)
    assert_edges_depend_only_on_their_bits(terrain, lambda tile: is_of(tile, BROWNS))


@given(st.integers(0, 999), st.booleans())
def test_so_have_any_two_tiles_of_materials(seed, blob):
    ground, cover = (flat(level, clouds((32, 32), seed + level)) for level in (0, 255))
    terrain = make_terrain(ground, cover, seed, variants=1, blob=blob)
    assert_edges_depend_only_on_their_bits(terrain, lambda tile: tile)
    assert [np.unique(terrain.tile(c)[..., 0]).tolist() for c in terrain.plain] == [[0], [255]]


@pytest.mark.parametrize(("blob", "outline"), [(False, False), (True, False), (False, True)])
def test_a_painted_map_keeps_the_palette_and_has_no_lone_pixels(blob, outline):
    marks = np.random.default_rng(0).random((20, 20)) < 0.6
    painted = pixel_set(blob=blob, outline=outline).paint(marks)
    cover = is_of(painted, BROWNS)
    assert (cover | is_of(painted, GREENS)).all()
    assert breaks(cover, 16) == 0
    assert not lone_pixels(cover, SIDES)[1:-1, 1:-1].any()
    assert not lone_pixels(pack_rgb(painted[..., :3]))[1:-1, 1:-1].any()
    shown = cover[8::16, 8::16] if blob else cover[::16, ::16]
    assert np.array_equal(shown, marks[: len(shown), : len(shown)])
    beside = ~cover[:-1] & cover[1:]
    assert is_of(painted[:-1][beside], GREENS[1:2]).all() == outline


def test_a_straight_border_wanders_and_does_not_repeat_with_the_tiles():
    marks = np.arange(2)[:, None].repeat(41, 1)
    depths = is_of(pixel_set(32).paint(marks), BROWNS).sum(0).reshape(40, 32)
    assert depths.std() > 1.5
    assert depths.mean(0).var() < 0.5 * depths.var()


def test_the_ground_grows_in_the_covers_joints_first():
    y, x = np.indices((64, 64))
    is_joint = (y % 16 < 3) | (x % 16 < 3)
    terrain = make_terrain(flat(0, clouds((64, 64), 1, 0.7)), flat(255, np.float32(~is_joint)))
    cover = np.mean([terrain.tile(c)[..., 0] for c in terrain.cells if not c.is_plain], 0) / 255
    assert cover[is_joint].mean() < cover[~is_joint].mean() - 0.2


def test_the_layouts_are_complete():
    assert len({cell.bits & CORNERS for cell in layout(False, 1)}) == 16
    assert len({cell.bits for cell in layout(True, 1) if cell.bits & CENTRE}) == 47
    for blob in (False, True):
        assert len({(c.column, c.row) for c in layout(blob, 5)}) == 5 * len(layout(blob, 1))


def test_tiles_of_two_sizes_are_refused():
    with pytest.raises(UsageError, match="one size"):
        make_terrain(flat(0, clouds((16, 16))), flat(0, clouds((32, 32))))
