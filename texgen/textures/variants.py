"""Variants that all join each other: one tile's border around another tile's interior.

The interior is aligned by masked template matching, and set in along minimum-error boundary cuts.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy import fft

from ..image.arrays import Image, Mask, Pixels, Shape, to_float
from ..image.colour import grey
from ..image.resampling import resize, shape_within, wrapping
from .boundary_cut import blend, cut_cost, min_error_boundary_cut
from .maps.derive import with_depth
from .material import Material

CUT_SIDE = 640  # resolution of the cut: more follows finer detail, and is slower
CORRECTION_RADIUS = 0.015  # of the tile, over which seam colour correction is spread
CUT_BAND = (0.035, 0.2)  # shares of the tile, from its edge, between which the cut runs
BORDER = CUT_BAND[0] / 4


def variant(first: Material, other: Material, wrap: str = "xy") -> Material:
    """A tile that joins `first` on every side, with the interior of the same-sized `other`."""
    return set_inside(first, fit_inside(first, other, wrap), wrap)


def fit_inside(first: Material, other: Material, wrap: str = "xy") -> Material:
    """Roll `other` to the least squared difference from `first` in the cut band, found by FFT.

    This puts courses on courses, whatever made the two tiles.
    """
    if _shares_border(first.maps["color"], other.maps["color"], wrap):
        return other
    small = shape_within(first.shape, 2 * CUT_SIDE)
    a, b = (grey(to_float(resize(t.guide, small, wrap))) for t in (first, other))
    band = ~_interior(small, CUT_BAND[1], wrap) & _interior(small, CUT_BAND[0], wrap)
    a, b = a - a.mean(), b - b.mean()
    weights, wanted, plain, squared = (fft.rfft2(x) for x in (band.astype("f"), a * band, b, b * b))
    errors = fft.irfft2(weights * squared.conj() - 2 * wanted * plain.conj(), small)
    down, across = wrapping(wrap)
    errors = errors[: None if down else 1, : None if across else 1]
    shift = np.array(np.unravel_index(errors.argmin(), errors.shape)) * first.shape // small
    return replace(other, maps={name: np.roll(x, shift, (0, 1)) for name, x in other.maps.items()})


def set_inside(first: Material, other: Material, wrap: str = "xy", hard: bool = False) -> Material:
    """`first`'s border around `other`'s interior, in all maps. A `hard` cut blends no pixel."""
    maps = with_depth(other, first.depth).maps
    if all(_shares_border(pixels, maps[name], wrap) for name, pixels in first.maps.items()):
        return replace(first, maps={name: maps[name] for name in first.maps})
    small = shape_within(first.shape, CUT_SIDE)
    radius = 0 if hard else max(1.0, CORRECTION_RADIUS * min(small))
    a, b = (to_float(resize(tile.guide, small, wrap)) for tile in (first, other))
    inside = interior_cut_mask(a, b, CUT_BAND, wrap)

    def joined(name: str, border: Pixels, middle: Pixels) -> Pixels:
        pixels = blend(name, border, middle, inside, radius)
        for strip in _border(first.shape, wrap):
            pixels[strip] = border[strip]
        return pixels

    return replace(
        first, maps={name: joined(name, x, maps[name]) for name, x in first.maps.items()}
    )


def interior_cut_mask(a: Image, b: Image, band: tuple[float, float], wrap: str = "xy") -> Mask:
    """(h, w), true inside four cuts between two pictures, each within `band` of its edge."""
    cost = cut_cost(a, b, CORRECTION_RADIUS * min(a.shape[:2]))
    inside: Mask = np.ones(a.shape[:2], bool)
    for turns in range(4):  # a cut along each side; they cross near the corners
        if wrapping(wrap)[1 - turns % 2]:
            costs = np.rot90(cost[:: -1 if turns % 2 else 1], turns, (1, 2))
            kept: Mask = np.rot90(inside, turns)
            near, far = (max(1, round(share * kept.shape[1])) for share in band)
            path = near + min_error_boundary_cut(costs[..., near - 1 : far + 1], closed=False) - 1
            kept &= np.arange(kept.shape[1]) >= path[:, None]
    return inside


def _border(shape: tuple[int, ...], wrap: str) -> Iterator[tuple[slice, ...]]:
    """The strips that all variants have exactly alike, so that any two join."""
    for axis in np.flatnonzero(wrapping(wrap)).tolist():
        wide = math.ceil(max(1, BORDER * shape[axis]))
        yield from ((*[slice(None)] * axis, end) for end in (slice(wide), slice(-wide, None)))


def _shares_border(first: Pixels, other: Pixels, wrap: str) -> bool:
    """As tiles do whose stones were varied. They are variants already."""
    return all(np.array_equal(first[strip], other[strip]) for strip in _border(first.shape, wrap))


def _interior(shape: Shape, share: float, wrap: str) -> Mask:
    """True further than that share of the tile from every edge that wraps."""
    y, x = (
        np.minimum(np.arange(n), np.arange(n)[::-1]) >= (max(1, share * n) if wraps else 0)
        for n, wraps in zip(shape, wrapping(wrap), strict=True)
    )
    return np.asarray(y[:, None] & x)
