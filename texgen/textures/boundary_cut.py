"""Join two pictures: a minimum-error boundary cut, then seam colour correction.

The cut is that of image quilting (Efros and Freeman 2001), found by dynamic programming. Here it
may also run sideways, so that it can follow a mortar joint, and may close into a loop.
Quilting a whole tile is in quilting.py, whose cuts run in export/texgen_export/quilting/.
"""

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Image, Mask, Pixels, Shape, depth_of, to_depth, to_float
from ..image.colour import grey
from ..image.filters import box_blur, gaussian_blur
from ..image.resampling import enlarging, in_bands, resize

Stack = NDArray[np.float32]

UNCORRECTED = ("opacity", "emission")  # a correction would fog holes, and make the dark glow
LENGTH_COST = 0.03  # per step, relative to the mean error: more gives straighter cuts
LOW_FREQUENCY_DISCOUNT = 0.5  # share of broad tone that the cut leaves to colour correction
ERROR_EXPONENT = 0.8  # on the squared error: more avoids one severed joint above many specks
LINE_WEIGHT = 50.0  # penalty for severing a long line: more takes longer detours to spare one
MAX_SIDE_WEIGHT = 0.05  # of the larger error beside the cut; the smaller can hide it
# Colour correction has two passes, for lighting and then for albedo. Each is the share of the
# radius over which the step is measured, and the share over which it is spread.
CORRECTION_PASSES = ((3.0, 1.0), (0.4, 0.4))
MAX_ALBEDO_SHIFT = 0.06  # in the second pass on base colour: more tints whole stones
CORRECTION_TAPS = 5  # pixels along a sample that are read, at least
CORRECTION_SAMPLES = 6  # per radius: more is finer and slower


def cut_cost(a: Image, b: Image, radius: float) -> Stack:
    """Two (h, w, 3) pictures -> the (2, h, w) error surface, for vertical and horizontal cuts.

    `radius` is that of the colour correction in `blend`.
    """
    difference = b - a
    width = 2 * int(radius) + 1
    difference -= LOW_FREQUENCY_DISCOUNT * box_blur(difference, width)
    squared_error, tone = grey(difference * difference), grey(difference)
    costs = []
    for along in (1, 0):  # a joint that only one picture has would stop dead at the cut
        line = box_blur(tone, width // 2 | 1, axes=[along])
        line -= box_blur(line, max(3, width // 4 | 1), axes=[1 - along])
        line = np.minimum(squared_error, line * line)
        # A joint may end at another that crosses it, even one with a soft edge.
        line = np.minimum(line, np.minimum(np.roll(line, 1, along), np.roll(line, -1, along)))
        costs.append(squared_error + LINE_WEIGHT * line)
    return np.asarray(np.stack(costs) ** ERROR_EXPONENT)


def accumulate_cut_cost(cost: Stack, start: Stack) -> tuple[Stack, Stack]:
    """The forward pass of the dynamic programme, from (2, h, ..., w) costs and (..., w) `start`.

    Returns two (h, ..., w) arrays: the cost of the cheapest cut that arrives left of each pixel,
    and the prefix sums of the cost of moving sideways beneath each row.
    """

    def edge_cost(one: Stack, other: Stack) -> Stack:
        least = np.minimum(one, other)
        return np.asarray(least + MAX_SIDE_WEIGHT * (one + other - 2 * least) + LENGTH_COST)

    down = edge_cost(cost[0], np.roll(cost[0], 1, -1))
    under = edge_cost(cost[1], np.roll(cost[1], -1, 0))
    down[..., 0] += 1e3  # no pixel lies to the left
    lateral_sums = np.cumsum(under, -1) - under
    above = start
    for here, lateral in zip(down, lateral_sums, strict=True):
        here += above
        rightwards = np.minimum.accumulate(here - lateral, -1) + lateral
        leftwards = np.minimum.accumulate((here + lateral)[..., ::-1], -1)[..., ::-1] - lateral
        above = np.minimum(rightwards, leftwards)
    return down, lateral_sums


def min_error_boundary_cut(cost: Stack, closed: bool = True) -> NDArray[np.int64]:
    """(2, h, w) costs -> for each row, the first column to the right of the cheapest cut.

    A `closed` cut is a loop for a picture that wraps vertically: it pays to return to its start.
    """
    cost = cost / (cost.mean() + 1e-12)
    start = np.zeros(cost.shape[2], np.float32)
    if closed:  # pin the loop where an open cut crosses the wrap
        half = cost.shape[1] // 2
        column = int(min_error_boundary_cut(np.roll(cost, half, 1), closed=False)[half])
        start[np.arange(len(start)) != column] = np.inf
    totals, lateral_sums = accumulate_cut_cost(cost, start)
    if not closed:
        column = int(totals[-1].argmin())
    path = []
    for total, lateral in zip(totals[::-1], lateral_sums[::-1], strict=True):
        column = int((total + np.abs(lateral - lateral[column])).argmin())
        path.append(column)
    return np.array(path[::-1])


def blend(
    name: str, a: Pixels, b: Pixels, is_b: Mask, radius: float, wrap: bool | str = False
) -> Pixels:
    """Composite two (h, w, c) pictures of the map `name`. The mask is resized to fit them.

    The step in colour at the seam is spread over `radius` mask pixels to either side. Unlike a
    cross-fade, this shows no ghost of the hidden side. With radius 0, pixels are only copied.
    """
    shape = a.shape[0], a.shape[1]
    mask = is_b[..., None].astype(np.float32)
    if not radius:
        return np.where(resize(mask, shape, wrap) > 0.5, b, a)
    soft = gaussian_blur(mask, 0.7, wrap)
    sharpness = np.float32(max(1.0, 0.8 * len(a) / len(mask)))
    max_shift = MAX_ALBEDO_SHIFT if name == "color" else np.inf
    correction = _seam_colour_correction(a, b, mask, radius, wrap, max_shift)
    if name in UNCORRECTED:
        correction[:] = 0
    shares = enlarging((soft - 0.5) * sharpness + 0.5, shape, wrap)
    steps, ramps = (enlarging(half, shape, wrap) for half in np.split(correction, 2, 2))

    def band(rows: slice) -> Pixels:
        # Shift each side towards the other, fading with distance from the seam.
        first = to_float(a[rows])
        joined = to_float(b[rows]) - first
        joined -= steps(rows)
        joined *= shares(rows).clip(0, 1)
        joined += first
        joined += ramps(rows)
        return to_depth(joined, depth_of(a))

    return in_bands(a.shape, a.dtype, band)


def _seam_colour_correction(
    a: Pixels, b: Pixels, mask: Image, radius: float, wrap: bool | str, max_shift: float
) -> Image:
    """A low-resolution (h, w, 2c) field: the step from `a` to `b`, then its blurred ramp."""
    zoom = min(1.0, CORRECTION_SAMPLES / radius)
    small: Shape = max(2, round(len(mask) * zoom)), max(2, round(mask.shape[1] * zoom))
    # A sample is a mean of so many pixels that some will do. An odd stride suits a fine weave.
    stride = max(1, len(a) // small[0] // CORRECTION_TAPS - 1) | 1
    start = stride // 2
    a, b = (to_float(resize(x[start::stride, start::stride], small, wrap)) for x in (a, b))
    difference = b - a
    side = resize(mask, small, wrap).clip(0, 1)
    near = gaussian_blur(side, 0.6, wrap)
    on_cut = (4 * near * (1 - near)).clip(0) ** 2
    steps, ramps = np.zeros_like(difference), np.zeros_like(difference)
    for i, shares in enumerate(CORRECTION_PASSES):
        measured, spread = (share * radius * zoom / 2 for share in shares)
        weight = gaussian_blur(on_cut, measured, wrap)
        step = gaussian_blur((difference - steps) * on_cut, measured, wrap) / (weight + 2e-3)
        step /= np.maximum(1, np.abs(step).max(2, keepdims=True) / max_shift * bool(i))
        steps, ramps = steps + step, ramps + step * gaussian_blur(side, spread, wrap)
    return np.concatenate([steps, ramps], 2)
