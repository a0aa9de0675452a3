"""Make a tile by cropping: find the period at which opposite edges match, then join them.

Each candidate side is scored by the autocorrelation of the overlap, by whether it holds whole
periods of the lattice, and by the cost of a minimum-error boundary cut through the overlap.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..image.arrays import Floats, Mask, Pixels, Plane, Shape, to_float
from ..image.colour import grey
from ..image.resampling import resize, wrapping
from .boundary_cut import Stack, accumulate_cut_cost, blend, cut_cost, min_error_boundary_cut
from .material import Material
from .pattern_features import pattern_features

if TYPE_CHECKING:  # it loads scipy, which closing a model's tile does without
    from .lattice import Lattice

MIN_KEPT = 0.55  # of a side: low enough to allow whole repeats of the largest pattern
MOST_STRETCH = 0.05  # between the axes, and in enlargement: more fits more crops, but distorts
MAX_WINDOW = 1.5  # in tiles, searched along a longer photo: more finds better crops, slowly
MIN_WINDOW = 16  # pixels
MAX_PHASE_ERROR = 0.12  # in periods, left over at the edge; beyond it quilting does better
MASK_SAMPLES = 256  # across a photo, when its largest usable rectangle is sought

# The terms of a candidate side's cost.
DISCARD_COST = 1.6  # for discarding a whole side: more keeps more photo, with plainer seams
STRETCH_COST = 0.12  # at the greatest stretch
JITTER = 0.008  # seeded noise: more varies the crop between seeds, at some cost to the seam
# For a straight cut between unrelated strips; the best cut costs about a third of that. The low
# end is for grain, which hides a cut, and the high end for a few lines on a plain ground.
CUT_WEIGHT_RANGE = (0.9, 2.5)
CORRELATION_WEIGHT = 0.45  # reward for an overlap whose joints and stripes coincide
PHASE_WEIGHTS = (3.0, 1.0)  # for being half a period off: the courses, then the second frequency
RETRY_COST, RETRY_SPREAD = 0.25, 0.025  # for a side within that share of one already tried
PRUNE_MARGIN = 0.4  # sides this far behind the best get no trial cut: more is slower

LAG_STEPS = 8  # to a sample, at which the autocorrelation is computed
SEARCH_SIDE = 208  # resolution of the trial cuts
CUT_SIDE = 800  # resolution of the final cut
MIN_OVERLAP, MAX_OVERLAP = 0.035, 0.2  # of the picture: more lets the cut wander, and is slower
CORRECTION_RADIUS = 0.05  # of the picture, over which seam colour correction is spread
SLACK_COST = 0.1  # for using all of `close_near`'s slack: more keeps scale, but misaligns courses
START_OFFSETS = 4  # tried by `close_near` along a picture that is longer than it needs


@dataclass(frozen=True)
class Periods:
    """Candidate tile sides. sides: (n,) pixels, ascending. costs: (n,) how visible each seam is."""

    sides: NDArray[np.int64]
    costs: Floats

    @property
    def best(self) -> int:
        return int(self.sides[self.costs.argmin()])

    def cost(self, side: int) -> float:
        return float(np.interp(side, self.sides, self.costs))

    def avoiding(self, side: int) -> "Periods":
        """With the sides near one that has been tried made dearer."""
        nearness = np.exp(-(((self.sides / side - 1) / RETRY_SPREAD) ** 2))
        return Periods(self.sides, self.costs + RETRY_COST * nearness)


def crop_native(photo: Material, lattice: "Lattice", wrap: str, random: Generator) -> Material:
    """The largest good tile that the photo gives without resampling."""
    min_side = MIN_KEPT * np.array(photo.shape)
    down, across = _axis_candidates(photo, min_side, DISCARD_COST, lattice, wrap, random)
    return _crop_and_close(photo, (down.best, across.best), wrap)


def crop_to(
    photo: Material, shape: Shape, lattice: "Lattice", wrap: str, random: Generator, shrinks: bool
) -> Material | None:
    """A tile to resize to `shape`; None if the photo is too small, or its courses would break.

    With `shrinks`, as much of the photo is used as possible. Otherwise its scale is kept.
    """
    wanted = np.array(shape)
    max_zoom = float((photo.shape / wanted).min())
    window = np.minimum(photo.shape, MAX_WINDOW * wanted * (max_zoom if shrinks else 1)).astype(int)
    top, left = random.integers(photo.shape - window + 1)
    if max_zoom < 1 or min(window) < MIN_WINDOW:
        return None
    part = slice(top, top + window[0]), slice(left, left + window[1])
    photo, lattice = photo.cropped(*part), lattice.cropped(photo.shape, *part)
    min_side = wanted * max(1 - MOST_STRETCH, MIN_KEPT * max_zoom if shrinks else 0)
    down, across = _axis_candidates(photo, min_side, 0, lattice, wrap, random)
    if not (sides := best_sides(down, across, shape, max_zoom, shrinks)):
        return None
    cycles = lattice.even_waves[:1] * sides * wrapping(wrap)
    if np.abs(cycles - cycles.round()).max(initial=0) > MAX_PHASE_ERROR:
        return None
    return _crop_and_close(photo, sides, wrap)


def best_sides(
    down: Periods, across: Periods, shape: Shape, max_zoom: float, shrinks: bool
) -> Shape | None:
    """The cheapest pair of sides with the proportions of `shape`, and up to `max_zoom` times it."""
    best = np.inf, 0, 0
    zooms = np.log(across.sides / shape[1])
    for side, cost in zip(down.sides, down.costs, strict=True):
        zoom = np.log(side / shape[0])
        mean = (zoom + zooms) / 2
        stretch = np.maximum(np.abs(zoom - zooms), np.maximum(-mean, 0 if shrinks else mean))
        costs = cost + across.costs + STRETCH_COST * (stretch / MOST_STRETCH) ** 2
        if shrinks:
            costs -= 2 * DISCARD_COST * np.exp(mean) / max_zoom
        costs[stretch > MOST_STRETCH] = np.inf
        best = min(best, (costs.min(), int(side), int(across.sides[costs.argmin()])))
    return None if np.isinf(best[0]) else best[1:]


def close_near(
    picture: Material, axis: int, side: int, slack: float, wraps_already: bool
) -> Material:
    """Crop and wrap the picture on `axis`, at the best side within `slack` (a share) of `side`."""
    length = min(picture.shape[axis], round(side * (1 + slack + MAX_OVERLAP)))
    found = []
    for start in np.unique(np.linspace(0, picture.shape[axis] - length, START_OFFSETS).astype(int)):
        span = [slice(None), slice(start, start + length)]
        part = picture.cropped(span[1 - axis], span[axis])
        color = part.guide
        features, min_side = pattern_features(color), round(side * (1 - slack))
        candidate = candidate_periods(color, features, axis, min_side, np.zeros((0, 2)), 0)
        stretch = np.abs(candidate.sides / side - 1) / slack
        costs = candidate.costs + SLACK_COST * stretch**2 + 10 * (stretch > 1)
        found.append((costs.min(), int(candidate.sides[costs.argmin()]), part))
    _, best, part = min(found, key=lambda each: each[0])
    return close_seam(part, axis, refine_period(part.guide, axis, best, 2), wraps_already)


def clear_part(usable: Mask) -> tuple[slice, slice]:
    """Rows and columns of the largest fully usable rectangle, found on a coarse grid."""
    edges = [np.linspace(0, n, min(n, MASK_SAMPLES) + 1).astype(int) for n in usable.shape]
    clear = np.logical_and.reduceat(usable, edges[0][:-1], 0)
    clear = np.logical_and.reduceat(clear, edges[1][:-1], 1)
    best = 0, 0, 0, 0, 0
    columns = np.arange(1, clear.shape[1] + 1)
    for top in range(len(clear)):
        tall = np.logical_and.accumulate(clear[top:])
        widths = columns - np.maximum.accumulate(~tall * columns, 1)
        areas = widths * np.arange(1, len(tall) + 1)[:, None]
        y, x = (int(n) for n in np.unravel_index(areas.argmax(), areas.shape))
        best = max(best, (int(areas[y, x]), top, top + y + 1, x + 1 - int(widths[y, x]), x + 1))
    return slice(*edges[0][list(best[1:3])]), slice(*edges[1][list(best[3:])])


def _axis_candidates(
    photo: Material,
    min_side: Floats,
    discard_cost: float,
    lattice: "Lattice",
    wrap: str,
    random: Generator,
) -> Iterator["Periods"]:
    """Candidate heights, then candidate widths, from `min_side` (2,) upwards."""
    color = photo.guide
    for axis, length in enumerate(photo.shape):
        fewest = min(length, int(np.ceil(min_side[axis])))
        if wrapping(wrap)[axis]:
            candidate = candidate_periods(
                color, lattice.features[0], axis, fewest, lattice.even_waves, discard_cost
            )
            knots = np.linspace(0, length, 64)
            jitter = np.interp(candidate.sides, knots, random.normal(0, JITTER, 64))
            yield Periods(candidate.sides, candidate.costs + jitter)
        else:
            sides = np.arange(fewest, length + 1)
            yield Periods(sides, discard_cost * (1 - sides / length))


def candidate_periods(
    color: Pixels,
    features: Stack,
    axis: int,
    min_side: int,
    frequencies: Floats,
    discard_cost: float,
) -> Periods:
    """Score the sides, from `min_side` up, at which an (h, w, 3) picture could wrap on `axis`.

    features: its `pattern_features`.
    frequencies: (n, 2) cycles per pixel of a lattice that should fit a whole number of times.
    discard_cost: the cost of discarding the whole side.
    """
    turned = color.swapaxes(0, 1) if axis == 0 else color
    width = turned.shape[1]
    max_side = width - max(2, round(MIN_OVERLAP * width))
    sides = np.arange(min(min_side, max_side), max_side + 1)
    features = features.swapaxes(1, 2) if axis == 0 else features
    correlation = autocorrelation(features, sides / width)
    # With a 1D lattice, only the autocorrelation can align the joints within a course.
    costs = -CORRELATION_WEIGHT * (2 if len(frequencies) == 1 else 1) * correlation
    for weight, frequency in zip(PHASE_WEIGHTS, frequencies, strict=False):
        costs += weight * np.abs(np.sin(np.pi * sides * frequency[axis])) ** 1.5
    # Cuts are slow to try, so only the sides that could still win get one.
    costs += discard_cost * (1 - sides / width)
    promising = costs < costs.min() + PRUNE_MARGIN
    return Periods(sides[promising], costs[promising] + _cut_costs(turned, sides[promising]))


def autocorrelation(features: Stack, lags: Floats) -> Floats:
    """Normalised horizontal autocorrelation of (c, h, w) features, at lags as shares of w."""
    width = features.shape[2]
    # Lines that cross the seam match at every lag, so they are removed.
    features = features - features.mean(2, keepdims=True)
    power = (np.abs(np.fft.rfft(features, 2 * width)) ** 2).sum((0, 1))
    # Padding the spectrum interpolates between whole lags.
    products = np.fft.irfft(power, 2 * width * LAG_STEPS) * LAG_STEPS
    energy: Plane = np.cumsum((features**2).sum((0, 1)))
    norms = np.sqrt(energy[::-1] * (energy[-1] - np.append(0, energy[:-1])))
    products, norms = (
        np.interp(lags * width * steps, np.arange(len(each)), each)
        for each, steps in ((products, LAG_STEPS), (norms, 1))
    )
    return np.asarray(products / (norms + 0.02 * energy[-1] + 1e-6))


def _cut_costs(color: Pixels, sides: NDArray[np.int64]) -> Floats:
    """The cost of the minimum-error boundary cut through each side's overlap."""
    height, width = (min(n, SEARCH_SIDE) for n in color.shape[:2])
    small = to_float(resize(color, (height, width)))
    zoom = color.shape[1] / width
    tried = np.unique(np.round(sides / zoom).astype(int).clip(1, width - 2))
    room = max(2, round(MAX_OVERLAP * width))
    columns = tried[:, None] + np.arange(room)
    # Pack all overlaps side by side, to compute their error surfaces in one call.
    in_bounds = columns < width
    packed = cut_cost(small[:, np.nonzero(in_bounds)[1]], small[:, columns[in_bounds]], width / 24)
    cost = np.full((2, height, *columns.shape), 30, np.float32)
    cost[:, :, in_bounds] = packed / (packed.mean() + 1e-12)
    totals = accumulate_cut_cost(cost, np.zeros(columns.shape, np.float32))[0][-1]
    totals = np.where(in_bounds, totals, np.inf).min(1) / height
    totals *= np.clip(packed.mean() / (np.median(packed[:, ::4]) + 1e-12) / 3, *CUT_WEIGHT_RANGE)
    return np.asarray(np.interp(sides, tried * zoom, totals))


def refine_period(color: Pixels, axis: int, side: int, slack: int) -> int:
    """Refine a side by up to `slack` pixels at full resolution, so that a fine weave aligns."""
    turned = color.swapaxes(0, 1) if axis == 0 else color
    width = min(turned.shape[1] - side - slack, 128)
    if width < 2:
        return side
    rows = slice(None, None, len(turned) // 512 + 1)
    start = grey(to_float(turned[rows, :width]))
    end = grey(to_float(turned[rows, side - slack : side + slack + width]))
    errors = np.array([(end[:, x : x + width] - start).var() for x in range(2 * slack + 1)])
    return side - slack + int(errors.argmin()) if errors.min() < 0.97 * errors[slack] else side


def _crop_and_close(photo: Material, sides: Shape, wrap: str) -> Material:
    down, across = wrapping(wrap)
    photo = photo.cropped(slice(None if down else sides[0]), slice(None if across else sides[1]))
    for axis in np.flatnonzero([down, across]).tolist():
        slack = max(1, photo.shape[axis] // 250)
        side = refine_period(photo.guide, axis, sides[axis], slack)
        photo = close_seam(photo, axis, side, wraps_already=axis == 1 and down)
    return photo


def close_seam(picture: Material, axis: int, side: int, wraps_already: bool) -> Material:
    """Make the picture wrap on `axis` at `side` pixels, by cutting its surplus into its start.

    If it `wraps_already` on the other axis, the cut is a loop, so that it still does.
    """
    length, breadth = picture.shape[axis], picture.shape[1 - axis]
    overlap = min(length - side, side, max(2, round(MAX_OVERLAP * length)))
    zoom = max(1.0, min(picture.shape) / CUT_SIDE)
    radius = min(CORRECTION_RADIUS * min(picture.shape), (side - overlap) / 3)
    margin = round(1.5 * radius)  # beside the overlap, for colour correction to fade out
    wrap = "xy"[axis] if wraps_already else False

    def lines(pixels: Pixels, start: int, stop: int | None, more: Shape = (0, 0)) -> Pixels:
        """Those along `axis`, with `more` copies of the first and the last."""
        part = pixels[:, start:stop] if axis else pixels[start:stop]
        margins = [more if each == axis else (0, 0) for each in range(3)]
        return np.pad(part, margins, "edge") if any(more) else part

    def ends(pixels: Pixels) -> list[Pixels]:
        end = lines(pixels, side - margin, side + overlap, (0, margin))
        return [end, lines(pixels, 0, overlap + margin, (margin, 0))]

    # The cut is found as if it ran down the picture. Only these small copies are turned for that.
    small = round(breadth / zoom), max(2, round((overlap + 2 * margin) / zoom))
    guides: dict[str, list[Pixels]] = {
        n: ends(x) for n, x in picture.maps.items() if n in ("color", "opacity")
    }
    end, start = (
        to_float(resize(guide, small if axis else small[::-1])).swapaxes(axis, 1)
        for guide in (Material({n: pair[i] for n, pair in guides.items()}).guide for i in (0, 1))
    )
    first = min(round((margin + min(overlap / 4, 4 * zoom)) / zoom), (small[1] - 2) // 2)
    cost = cut_cost(end, start, radius / zoom)[..., first : small[1] - first]
    is_start = np.arange(small[1]) >= first + min_error_boundary_cut(cost, wraps_already)[:, None]
    closed = {}
    for name, pixels in picture.maps.items():
        end, start = guides.get(name) or ends(pixels)
        joined = blend(name, end, start, is_start.swapaxes(axis, 1), max(1.0, radius / zoom), wrap)
        middle = lines(pixels, overlap + margin, side - margin)
        parts = [lines(joined, margin, None), middle, lines(joined, 0, margin)]
        closed[name] = np.concatenate(parts, axis)
    return Material(closed)
