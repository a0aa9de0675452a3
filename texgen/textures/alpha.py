"""What a base colour's alpha channel means: holes in the material, parts cut away, or data."""

from typing import Literal

import numpy as np

from ..image.arrays import Mask, Pixels, depth_of, to_depth, to_float
from ..image.resampling import thumbnail

AlphaUse = Literal["opacity", "mask", "height", "smoothness", "roughness", "none"]
# The map that each use gives. Tools' names say gloss for smoothness.
ALPHA_MAPS = {name: name for name in ("opacity", "height", "roughness")}
ALPHA_MAPS |= {"smoothness": "roughness", "gloss": "roughness"}

OPAQUE = 0.98  # less alpha than this, and a masked pixel's colour is not trusted
CLEAR = 0.04  # less, and a pixel's colour is arbitrary
MAX_SOFT = 0.5  # share of a cut-out that may be partly transparent
MIN_BIMODALITY = 0.55  # variance over a two-valued picture's: lower takes heights for thin wires
MIN_PEAK = 0.9  # of a cut-out's opacity: lower takes the smoothness of metal flecks for one
CELLS = 8  # a side, over which the holes' spread is measured
MIN_SPREAD = 0.6  # share of cells with a hole's edge: lower takes erased litter for holes
MIN_REPEAT = 0.85  # autocorrelation of a grate with only a few holes
MIN_FRINGE = 5  # mean crossings of the outline a row, in grass or icicles
HAZE = 0.12  # opacity that seam correction may leave in a hole: more hardens soft edges
_SAMPLE_SIDE = 512


def guess_use(alpha: Pixels) -> AlphaUse:
    """For (h, w, 1) alpha that is not all opaque. "none" is data, of a kind that it cannot tell.

    Holes are part of the texture, so they lie all over it or repeat. What an artist erases is a
    margin or a few objects.
    """
    if not is_cut_out(alpha):
        return "none"
    solid = to_float(alpha[..., 0]) >= 0.5
    is_texture = _spread(solid) >= MIN_SPREAD or _is_fringe(solid) or _repeats(alpha)
    return "opacity" if is_texture else "mask"


def is_cut_out(opacity: Pixels) -> bool:
    """Whether it is mostly either clear or opaque, so that an alpha test can draw it."""
    step = max(opacity.shape) // _SAMPLE_SIDE + 1
    values = to_float(opacity[::step, ::step])
    if to_float(opacity.min()) >= CLEAR or to_float(opacity.max()) < MIN_PEAK:
        return False
    soft, mean = ((values >= CLEAR) & (values < OPAQUE)).mean(), values.mean()
    return bool(soft <= MAX_SOFT or values.var() > MIN_BIMODALITY * mean * (1 - mean))


def without_haze(opacity: Pixels) -> Pixels:
    """A synthesised cut-out with its holes wholly clear again. Soft opacity stays as it is."""
    values = to_float(opacity)
    if ((values > HAZE) & (values < 1 - HAZE)).mean() > MAX_SOFT or np.ptp(values) < 1 - HAZE:
        return opacity
    return to_depth(((values - HAZE) / (1 - 2 * HAZE)).clip(0, 1), depth_of(opacity))


def _spread(solid: Mask) -> float:
    """The share of a coarse grid's cells that hold both solid and clear pixels."""
    some, every = solid, solid
    for axis, side in enumerate(solid.shape):
        count = max(1, min(CELLS, side // 4))
        starts = np.arange(count) * side // count
        some = np.logical_or.reduceat(some, starts, axis)
        every = np.logical_and.reduceat(every, starts, axis)
    return float((some & ~every).mean())


def _is_fringe(solid: Mask) -> bool:
    """A strip that runs from one side to the other, with blades along its edge."""
    for lines in (solid, solid.T):
        crossings = (lines[:, 1:] != lines[:, :-1]).sum(1)
        reaches_both_sides = lines[:, 0].any() and lines[:, -1].any()
        if reaches_both_sides and lines.any(0).mean() > 0.9 and crossings.mean() >= MIN_FRINGE:
            return True
    return False


def _repeats(alpha: Pixels) -> bool:
    """Whether a shift by at most half its side, across or down, lays holes on other holes."""
    small = thumbnail(alpha, 128)[..., 0]
    for lines in (small, small.T):
        has_left = False
        for shift in range(1, len(lines) // 2 + 1):
            a, b = lines[shift:], lines[:-shift]
            match = ((a - a.mean()) * (b - b.mean())).mean() / (a.std() * b.std() + 1e-4)
            if has_left and match > MIN_REPEAT:
                return True
            has_left |= match < 0.2
    return False
