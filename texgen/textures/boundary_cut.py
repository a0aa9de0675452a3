"""Pass from one picture to another along the path where they differ least."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Image, Mask, Pixels, Shape, depth_of, to_depth, to_float
from ..image.colour import grey
from ..image.resampling import in_bands, resize, resized_rows, wrapping

Stack = NDArray[np.float32]

LENGTH_COST = 0.03  # a step, against the usual difference: more gives straighter cuts
TONE_CUT = 0.5  # share of broad tone that a cut ignores, since the mend hides it
SEVERITY = 0.8  # power of a squared difference: more shuns one cut joint above many specks
LINE_WEIGHT = 50.0  # extra for cutting a long line: more goes further round to spare one
WORSE_SIDE = 0.05  # how much a cut minds the side that differs more; the other can hide it
# Shares of the reach over which a step in tone is measured and spread: first the light's part,
# then the material's.
MENDS = ((3.0, 1.0), (0.4, 0.4))
MOST_STAIN = 0.06  # of the material's part in a colour; more would tint whole stones
MEND_SAMPLES = 6  # in the reach


def cut_cost(a: Image, b: Image, reach: float) -> Stack:
    """(h, w, 3) twice -> (2, h, w): what their difference costs a cut that runs down, or across.

    `reach` is as in `blend`.
    """
    gap = b - a
    width = 2 * int(reach) + 1
    gap -= TONE_CUT * ndimage.uniform_filter(gap, width, axes=(0, 1))
    apart, tone = grey(gap * gap), grey(gap)
    costs = []
    for along in (1, 0):  # a joint that only one picture has would end in the open
        line = ndimage.uniform_filter1d(tone, width // 2 | 1, along)
        line -= ndimage.uniform_filter1d(line, max(3, width // 4 | 1), 1 - along)
        line = np.minimum(apart, line * line)
        # It may end against a joint that crosses it, even one with a soft edge.
        line = np.minimum(line, np.minimum(np.roll(line, 1, along), np.roll(line, -1, along)))
        costs.append(apart + LINE_WEIGHT * line)
    return np.asarray(np.stack(costs) ** SEVERITY)


def descend(cost: Stack, start: Stack) -> tuple[Stack, Stack]:
    """(2, h, ..., w) costs -> the cheapest cut down to the left of each pixel, and each row's
    running cost of going sideways beneath it, as along a mortar bed. `start` is (..., w).
    """

    def between(one: Stack, other: Stack) -> Stack:
        least = np.minimum(one, other)
        return np.asarray(least + WORSE_SIDE * (one + other - 2 * least) + LENGTH_COST)

    down, under = (
        between(cost[0], np.roll(cost[0], 1, -1)),
        between(cost[1], np.roll(cost[1], -1, 0)),
    )
    down[..., 0] += 1e3  # no pixel lies to the left
    ways = np.cumsum(under, -1) - under
    above = start
    for here, way in zip(down, ways, strict=True):
        here += above
        rightwards = np.minimum.accumulate(here - way, -1) + way
        leftwards = np.minimum.accumulate((here + way)[..., ::-1], -1)[..., ::-1] - way
        above = np.minimum(rightwards, leftwards)
    return down, ways


def min_error_boundary_cut(cost: Stack, closed: bool = True) -> NDArray[np.int64]:
    """(2, h, w) costs -> for each row, the first column to the right of the cheapest cut.

    A `closed` cut pays for the way back to where it began.
    """
    cost = cost / (cost.mean() + 1e-12)
    start = np.zeros(cost.shape[2], np.float32)
    if closed:  # a free cut over the wrap tells where to pin the loop
        half = cost.shape[1] // 2
        column = int(min_error_boundary_cut(np.roll(cost, half, 1), closed=False)[half])
        start[np.arange(len(start)) != column] = np.inf
    totals, ways = descend(cost, start)
    if not closed:
        column = int(totals[-1].argmin())
    path = []
    for total, way in zip(totals[::-1], ways[::-1], strict=True):
        column = int((total + np.abs(way - way[column])).argmin())
        path.append(column)
    return np.array(path[::-1])


def blend(
    name: str, a: Pixels, b: Pixels, is_b: Mask, reach: float, wrap: bool | str = False
) -> Pixels:
    """Two (h, w, c) pictures of the map `name` as one. The mask is stretched over them.

    The step in tone on the cut is spread `reach` (of the mask's pixels) to either side. Only that
    step is, so nothing of the hidden side ghosts through. With no reach, pixels are only chosen.
    """
    shape = a.shape[0], a.shape[1]
    mask = is_b[..., None].astype(np.float32)
    if not reach:
        return np.where(resize(mask, shape, wrap) > 0.5, b, a)
    soft = _blur(mask, 0.7, wrap)
    sharpness = np.float32(max(1.0, 0.8 * len(a) / len(mask)))
    mend = _mend(a, b, mask, reach, wrap, MOST_STAIN if name == "color" else np.inf)

    def band(rows: slice) -> Pixels:
        share = ((resized_rows(soft, shape, rows, wrap, True) - 0.5) * sharpness + 0.5).clip(0, 1)
        first = to_float(a[rows])
        joined = first + (to_float(b[rows]) - first) * share
        # Each side is moved towards the other, by less and less with the distance.
        step, halfway = np.split(resized_rows(mend, shape, rows, wrap, True), 2, 2)
        return to_depth(joined + halfway - share * step, depth_of(a))

    return in_bands(a.shape, a.dtype, band)


def _mend(a: Pixels, b: Pixels, mask: Image, reach: float, wrap: bool | str, most: float) -> Image:
    """A small (h, w, 2c) picture: the step from `a` to `b`, and that step as a gentle slope."""
    zoom = min(1.0, MEND_SAMPLES / reach)
    small: Shape = max(2, round(len(mask) * zoom)), max(2, round(mask.shape[1] * zoom))
    gap = to_float(resize(b, small, wrap)) - to_float(resize(a, small, wrap))
    side = resize(mask, small, wrap).clip(0, 1)
    near = _blur(side, 0.6, wrap)
    on_cut = (4 * near * (1 - near)).clip(0) ** 2
    steps, slopes = np.zeros_like(gap), np.zeros_like(gap)
    for i, shares in enumerate(MENDS):
        measured, spread = (share * reach * zoom / 2 for share in shares)
        weight = _blur(on_cut, measured, wrap)
        step = _blur((gap - steps) * on_cut, measured, wrap) / (weight + 2e-3)
        step /= np.maximum(1, np.abs(step).max(2, keepdims=True) / most * bool(i))
        steps, slopes = steps + step, slopes + step * _blur(side, spread, wrap)
    return np.concatenate([steps, slopes], 2)


def _blur(image: Image, sigma: float, wrap: bool | str) -> Image:
    modes = ["wrap" if wraps else "nearest" for wraps in wrapping(wrap)]
    return np.asarray(ndimage.gaussian_filter(image, sigma, mode=modes, truncate=3, axes=(0, 1)))
