import numpy as np
import pytest
from pictures import as_bytes, clouds, lit, wall
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from texgen.textures.broken_joints import loose_joints
from texgen.textures.check import check_tile
from texgen.textures.scale_drift import scale_drift
from texgen.textures.seams import Lines

SIDE = 384
BRICKS = wall(SIDE, 24, 64)


def flagstones(gaps=0):
    """A paving that tiles, and its joints, which stop short at this many places."""
    rng, places = np.random.default_rng(0), np.indices((SIDE, SIDE)).transpose(1, 2, 0)
    points = (np.indices((7, 7)).reshape(2, -1).T + rng.uniform(0.15, 0.85, (49, 2))) * SIDE / 7
    joints = np.diff(KDTree(points, boxsize=SIDE).query(places, 2)[0])[..., 0] < 4
    if gaps:
        joints &= KDTree(rng.uniform(0, SIDE, (gaps, 2)), boxsize=SIDE).query(places)[0] > 18
    joints = ndimage.gaussian_filter(joints.astype("f"), 0.6, mode="wrap")
    grey = (0.6 + 0.25 * (clouds((SIDE, SIDE), 0, 0.8) - 0.5)) * (1 - 0.7 * joints)
    return as_bytes(grey[..., None] * [1, 0.95, 0.9]), joints


def stretched(pixels, amount):
    """Still seamless, with a scale that swells and shrinks from top to bottom."""
    phase = np.arange(SIDE) / SIDE
    rows = SIDE * (phase + amount / (2 * np.pi) * np.sin(2 * np.pi * phase))
    fine = np.asarray(Image.fromarray(pixels).resize((SIDE, 4 * SIDE)))
    return fine[(4 * rows).astype(int)]


def faults(pixels, wrap="xy"):
    return " ".join(check_tile(pixels, wrap).faults)


def test_whole_stones_pass_and_joints_that_end_in_the_open_do_not():
    assert faults(flagstones()[0]) == ""
    assert "Joints are broken" in faults(flagstones(30)[0])


def test_the_longest_loose_joint_is_placed_wherever_the_tile_is_slid():
    joints = np.zeros((SIDE, SIDE), np.float32)
    joints[np.arange(SIDE) % 96 < 4] = joints[:, np.arange(SIDE) % 96 < 4] = 1
    assert loose_joints(joints).count == 0
    joints[140:144, 96:160] = 1
    for shift in (0, 200):
        loose = loose_joints(np.roll(joints, shift, (0, 1)))
        assert loose.count == 1
        assert np.multiply(loose.worst, SIDE) - shift == pytest.approx([142, 132], abs=6)


def test_studs_are_no_loose_joints():
    y, x = np.indices((SIDE, SIDE))
    assert loose_joints(((y % 32 < 4) & (x % 32 < 20)).astype("f")).count == 0


@pytest.mark.parametrize("shift", [0, 130])
def test_light_that_repeats_is_reported_although_the_edges_match(shift):
    pools = lit(BRICKS, lambda x, y: 0.6 + 0.4 * np.cos(np.pi * x) * np.cos(np.pi * y / 2) ** 2)
    assert "grid" in faults(np.roll(pools, shift, (0, 1)))


def test_light_may_change_along_a_side_that_does_not_repeat():
    assert faults(lit(BRICKS, lambda x, y: 0.6 + 0.35 * y), "x") == ""


@pytest.mark.parametrize("axis", [0, 1])
def test_a_drifting_scale_is_found_with_its_size_and_direction(axis):
    tile = np.roll(stretched(BRICKS, 0.33), 100, 0).swapaxes(0, axis)
    drift = scale_drift(tile, [0, 1])
    assert (drift.axis, drift.ratio) == (axis, pytest.approx(2, rel=0.3))
    assert scale_drift(tile, [1 - axis]) is None


def test_the_check_reports_a_drifting_scale_and_passes_an_even_one():
    assert "scale changes from top to bottom" in faults(stretched(BRICKS, 0.33))
    assert faults(BRICKS) == ""


def test_a_tile_that_was_resized_without_wrapping_has_no_seam():
    y, x = np.indices((800, 800)) // 200
    board = as_bytes((0.2 + 0.5 * ((x + y) % 2) + 0.1 * clouds((800, 800)))[..., None].repeat(3, 2))
    small = np.asarray(Image.fromarray(board).resize((400, 400), Image.Resampling.BILINEAR))
    assert not Lines.of(small, 0).is_seam()
