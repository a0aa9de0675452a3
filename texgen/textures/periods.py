"""Choose how wide and tall a tile to cut from a picture, so that its opposite edges can meet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..material import Floats, Pixels, Plane, grey, to_float
from .cuts import Stack, cut_cost, descend
from .resampling import resize

SEARCH_SIDE = 208  # samples across the picture when cuts are tried
LEAST_OVERLAP = 0.035  # of the picture; a cut needs room to wander
MOST_OVERLAP = 0.2  # in which it is sought
# Costs, against each other:
# For a straight cut between strangers; the best costs about a third of that. The least is for
# grain, which hides a cut, and the most for a few lines on a plain ground, which do not.
CUT_WEIGHTS = (0.9, 2.5)
MATCH_WEIGHT = 0.45  # for strips whose joints and stripes coincide
MISFIT_WEIGHT = 1.0  # for standing half a repeat off the pattern
COURSE_WEIGHT = 3.0  # this many times more for the courses than for the joints between them
HOPE = 0.4  # the most that a good cut is thought to make up for


@dataclass(frozen=True)
class Periods:
    """sides: (n,) pixels, ascending. costs: (n,) how plainly a join would show at each."""

    sides: NDArray[np.int64]
    costs: Floats


def periods(
    color: Pixels, features: Stack, axis: int, least: int, waves: Floats, loss: float
) -> Periods:
    """The sides from `least` up to which an (h, w, 3) picture could be closed on `axis`.

    features: its `pattern_features`. waves: (n, 2) cycles a pixel of a pattern that should come
    out whole. loss: the cost of throwing away the whole side.
    """
    turned = color.swapaxes(0, 1) if axis == 0 else color
    width = turned.shape[1]
    most = width - max(2, round(LEAST_OVERLAP * width))
    sides = np.arange(min(least, most), most + 1)
    matches = _matches(features.swapaxes(1, 2) if axis == 0 else features, sides / width)
    # Courses with no known bond leave it to the strips to find it.
    costs = -MATCH_WEIGHT * (2 if len(waves) == 1 else 1) * matches
    for weight, wave in zip((COURSE_WEIGHT, 1), waves, strict=False):
        costs += weight * MISFIT_WEIGHT * np.abs(np.sin(np.pi * sides * wave[axis])) ** 1.5
    # Cuts are slow to try, so only the sides that could still win get one.
    costs += loss * (1 - sides / width)
    hopeful = costs < costs.min() + HOPE
    return Periods(sides[hopeful], costs[hopeful] + _cut_costs(turned, sides[hopeful]))


def exact_side(color: Pixels, axis: int, side: int, slack: int) -> int:
    """The side within `slack` pixels at which even a fine weave meets, if there is one."""
    turned = color.swapaxes(0, 1) if axis == 0 else color
    width = min(turned.shape[1] - side - slack, 128)
    if width < 2:
        return side
    rows = slice(None, None, len(turned) // 512 + 1)
    start = grey(to_float(turned[rows, :width]))
    end = grey(to_float(turned[rows, side - slack : side + slack + width]))
    misses = np.array([(end[:, x : x + width] - start).var() for x in range(2 * slack + 1)])
    return side - slack + int(misses.argmin()) if misses.min() < 0.97 * misses[slack] else side


def _cut_costs(color: Pixels, sides: NDArray[np.int64]) -> Floats:
    """What the best cut through each side's overlap costs."""
    height, width = (min(n, SEARCH_SIDE) for n in color.shape[:2])
    small = to_float(resize(color, (height, width)))
    zoom = color.shape[1] / width
    tried = np.unique(np.round(sides / zoom).astype(int).clip(1, width - 2))
    room = max(2, round(MOST_OVERLAP * width))
    columns = tried[:, None] + np.arange(room)
    # The overlaps' own pixels side by side, as one picture.
    real = columns < width
    packed = cut_cost(small[:, np.nonzero(real)[1]], small[:, columns[real]], width / 24)
    cost = np.full((2, height, *columns.shape), 30, np.float32)
    cost[:, :, real] = packed / (packed.mean() + 1e-12)
    totals = descend(cost, np.zeros(columns.shape, np.float32))[0][-1]
    totals = np.where(real, totals, np.inf).min(1) / height
    totals *= np.clip(packed.mean() / (np.median(packed[:, ::4]) + 1e-12) / 3, *CUT_WEIGHTS)
    return np.asarray(np.interp(sides, tried * zoom, totals))


def _matches(features: Stack, shares: Floats) -> Floats:
    """How well the overlap agrees at each share of the width: up to 1, and 0 by luck."""
    width = features.shape[2]
    features = features - features.mean(
        2, keepdims=True
    )  # lines that cross the join match at any side
    power = (np.abs(np.fft.rfft(features, 2 * width)) ** 2).sum((0, 1))
    shared = np.fft.irfft(power)[:width]
    energy: Plane = np.cumsum((features**2).sum((0, 1)))
    own = np.sqrt(energy[::-1] * (energy[-1] - np.append(0, energy[:-1])))
    match = shared / (own + 0.02 * energy[-1] + 1e-6)
    return np.asarray(ndimage.map_coordinates(match, [shares * width], mode="nearest"))
