"""Make a tile that keeps the photo as it is: crop it where its edges can meet, and close it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Mask, Pixels, Plane, Shape, to_float
from ..image.colour import grey
from ..image.resampling import padded_rows, resize, wrapping
from .boundary_cut import Stack, blend, cut_cost, descend, min_error_boundary_cut
from .lattice import Lattice, pattern_features
from .material import Material

LEAST_KEPT = 0.55  # of a side; little enough to hold whole repeats of the largest pattern
MOST_STRETCH = 0.05  # between the axes, and in enlargement
LONGEST_WINDOW = 1.5  # of a photo that is longer than the tile, in tiles
MOST_MISFIT = 0.12  # of a course, left over; past it the tile is better grown
# Weighed against the costs in periods.py:
LOSS_COST = 1.6  # of throwing away a whole side: more keeps more, and joins show more
STRETCH_COST = 0.12  # of MOST_STRETCH
WHIM = 0.008  # by which a seed prefers some crops
SMALLEST_WINDOW = 16
CLEAR_SIDE = 256  # samples across a photo in which its clear part is sought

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

CUT_SIDE = 800  # samples across the picture at which the cut is found
REACH = 0.05  # of the picture, over which a step in tone is spread
CLOSING_STRETCH_COST = (
    0.1  # of all the slack, against a cut's: more keeps the scale, and courses meet worse
)
STARTS = 4  # tried along a picture that has room to spare


def crop_native(photo: Material, pattern: Lattice, wrap: str, random: Generator) -> Material:
    """As large a tile as the photo gives, with its pixels as they are."""
    offers = _offers(photo, LEAST_KEPT * np.array(photo.shape), LOSS_COST, pattern, wrap, random)
    height, width = (int(offer.sides[offer.costs.argmin()]) for offer in offers)
    return _closed(photo, (height, width), wrap)


def crop_to(
    photo: Material, shape: Shape, pattern: Lattice, wrap: str, random: Generator, shrinks: bool
) -> Material | None:
    """A tile to resize to `shape`; None if the photo is too small, or its courses would break.

    If it `shrinks`, as much of the photo is used as can be. Otherwise its scale is kept.
    """
    wanted = np.array(shape)
    room = float((photo.shape / wanted).min())
    window = np.minimum(photo.shape, LONGEST_WINDOW * wanted * (room if shrinks else 1)).astype(int)
    top, left = random.integers(photo.shape - window + 1)
    if room < 1 or min(window) < SMALLEST_WINDOW:
        return None
    part = slice(top, top + window[0]), slice(left, left + window[1])
    photo, pattern = photo.cropped(*part), pattern.cropped(photo.shape, *part)
    least = wanted * max(1 - MOST_STRETCH, LEAST_KEPT * room * shrinks)
    down, across = _offers(photo, least, 0, pattern, wrap, random)
    best = np.inf, 0, 0
    zooms = np.log(across.sides / shape[1])
    for side, cost in zip(down.sides, down.costs, strict=True):
        zoom = np.log(side / shape[0])
        mean = (zoom + zooms) / 2
        stretch = np.maximum(np.abs(zoom - zooms), np.maximum(-mean, 0 if shrinks else mean))
        costs = cost + across.costs + STRETCH_COST * (stretch / MOST_STRETCH) ** 2
        costs -= 2 * LOSS_COST * np.exp(mean) / room * shrinks
        costs[stretch > MOST_STRETCH] = np.inf
        best = min(best, (costs.min(), int(side), int(across.sides[costs.argmin()])))
    sides = best[1:]
    cycles = pattern.even_waves[:1] * sides * wrapping(wrap)
    if np.isinf(best[0]) or np.abs(cycles - cycles.round()).max(initial=0) > MOST_MISFIT:
        return None
    return _closed(photo, sides, wrap)


def clear_part(usable: Mask) -> tuple[slice, slice]:
    """Nearly the largest rectangle in which all is usable."""
    edges = [np.linspace(0, n, min(n, CLEAR_SIDE) + 1).astype(int) for n in usable.shape]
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


def _offers(
    photo: Material, least: Floats, loss: float, pattern: Lattice, wrap: str, random: Generator
) -> Iterator["Periods"]:
    """The heights, then the widths, from the `least` (2,) of each."""
    color = photo.maps["color"]
    for axis, length in enumerate(photo.shape):
        fewest = min(length, int(np.ceil(least[axis])))
        if wrapping(wrap)[axis]:
            offer = periods(color, pattern.features[0], axis, fewest, pattern.even_waves, loss)
            whims = np.interp(offer.sides, np.linspace(0, length, 64), random.normal(0, WHIM, 64))
            yield Periods(offer.sides, offer.costs + whims)
        else:
            sides = np.arange(fewest, length + 1)
            yield Periods(sides, loss * (1 - sides / length))


def _closed(photo: Material, sides: Shape, wrap: str) -> Material:
    down, across = wrapping(wrap)
    photo = photo.cropped(slice(None if down else sides[0]), slice(None if across else sides[1]))
    for axis in np.flatnonzero([down, across]).tolist():
        slack = max(1, photo.shape[axis] // 250)
        side = exact_side(photo.maps["color"], axis, sides[axis], slack)
        photo = close(photo, axis, side, wraps_already=axis == 1 and down)
    return photo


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


def close_near(
    picture: Material, axis: int, side: int, slack: float, wraps_already: bool
) -> Material:
    """The part that closes best at a side within `slack` (a share) of `side`, closed."""
    length = min(picture.shape[axis], round(side * (1 + slack + MOST_OVERLAP)))
    found = []
    for start in np.unique(np.linspace(0, picture.shape[axis] - length, STARTS).astype(int)):
        span = [slice(None), slice(start, start + length)]
        part = picture.cropped(span[1 - axis], span[axis])
        color = part.maps["color"]
        offer = periods(
            color, pattern_features(color), axis, round(side * (1 - slack)), np.zeros((0, 2)), 0
        )
        stretch = np.abs(offer.sides / side - 1) / slack
        costs = offer.costs + CLOSING_STRETCH_COST * stretch**2 + 10 * (stretch > 1)
        found.append((costs.min(), int(offer.sides[costs.argmin()]), part))
    _, best, part = min(found, key=lambda each: each[0])
    return close(part, axis, exact_side(part.maps["color"], axis, best, 2), wraps_already)


def close(picture: Material, axis: int, side: int, wraps_already: bool) -> Material:
    """Wrapped on `axis` at `side` pixels. If it `wraps_already` on the other, it still does."""
    turned = {name: pixels.swapaxes(axis, 1) for name, pixels in picture.maps.items()}
    height, width = turned["color"].shape[:2]
    overlap = min(width - side, side, max(2, round(MOST_OVERLAP * width)))
    zoom = max(1.0, min(height, width) / CUT_SIDE)
    reach = min(REACH * min(height, width), (side - overlap) / 3)
    margin = round(1.5 * reach)  # to either side of the overlap, where the mend dies out
    wrap = "y" if wraps_already else False

    def ends(pixels: Pixels) -> list[Pixels]:
        end, start = pixels[:, side - margin : side + overlap], pixels[:, : overlap + margin]
        rows = slice(0, height)
        return [
            padded_rows(end, rows, margin, False)[:, margin:],
            padded_rows(start, rows, margin, False)[:, : overlap + 2 * margin],
        ]

    small = round(height / zoom), max(2, round((overlap + 2 * margin) / zoom))
    strips = {name: ends(pixels) for name, pixels in turned.items()}
    end, start = (to_float(resize(strip, small)) for strip in strips["color"])
    first = min(round((margin + min(overlap / 4, 4 * zoom)) / zoom), (small[1] - 2) // 2)
    cost = cut_cost(end, start, reach / zoom)[..., first : small[1] - first]
    is_start = np.arange(small[1]) >= first + min_error_boundary_cut(cost, wraps_already)[:, None]
    closed = {}
    for name, pixels in turned.items():
        end, start = strips.pop(name)
        joined = blend(name, end, start, is_start, max(1.0, reach / zoom), wrap)
        parts = [
            joined[:, margin:],
            pixels[:, overlap + margin : side - margin],
            joined[:, :margin],
        ]
        closed[name] = np.concatenate([part.swapaxes(axis, 1) for part in parts], axis)
    return Material(closed)
