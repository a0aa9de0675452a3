"""Make a tile that keeps the photo as it is: crop it where its edges can meet, and close it."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..material import Floats, Mask, Material, Shape
from .closing import close
from .pattern import Pattern
from .periods import Periods, exact_side, periods
from .resampling import wrapping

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


def crop_native(photo: Material, pattern: Pattern, wrap: str, random: Generator) -> Material:
    """As large a tile as the photo gives, with its pixels as they are."""
    offers = _offers(photo, LEAST_KEPT * np.array(photo.shape), LOSS_COST, pattern, wrap, random)
    height, width = (int(offer.sides[offer.costs.argmin()]) for offer in offers)
    return _closed(photo, (height, width), wrap)


def crop_to(
    photo: Material, shape: Shape, pattern: Pattern, wrap: str, random: Generator, shrinks: bool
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
    photo: Material, least: Floats, loss: float, pattern: Pattern, wrap: str, random: Generator
) -> Iterator[Periods]:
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
