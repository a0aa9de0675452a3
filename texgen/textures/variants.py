"""Tiles that differ inside and all join each other: one rim, and another tile set into it."""

import numpy as np
from scipy import fft

from ..image.arrays import Image, Mask, Pixels, Shape, to_float
from ..image.colour import grey
from ..image.resampling import resize, shape_within, wrapping
from .boundary_cut import blend, cut_cost, min_error_boundary_cut
from .material import Material

CUT_SIDE = 640  # samples across the tile at which the cut is found
REACH = 0.015  # of the tile, over which a step in tone is spread
RIM = (0.035, 0.2)  # of the tile, from its edge: where the cut may run


def variant(first: Material, other: Material, wrap: str = "xy") -> Material:
    """A tile that joins `first` on every side, with the inside of `other`, which is of its size."""
    return set_inside(first, fit_inside(first, other, wrap), wrap)


def fit_inside(first: Material, other: Material, wrap: str = "xy") -> Material:
    """`other`, slid round until it agrees best with `first` where the cut will run.

    That puts courses on courses, whatever made the two.
    """
    small = shape_within(first.shape, 2 * CUT_SIDE)
    a, b = (grey(to_float(resize(t.maps["color"], small, wrap))) for t in (first, other))
    rim = ~_inside(small, RIM[1], wrap) & _inside(small, RIM[0], wrap)
    a, b = a - a.mean(), b - b.mean()
    weights, wanted, plain, squared = (fft.rfft2(x) for x in (rim.astype("f"), a * rim, b, b * b))
    misses = fft.irfft2(weights * squared.conj() - 2 * wanted * plain.conj(), small)
    down, across = wrapping(wrap)
    misses = misses[: None if down else 1, : None if across else 1]
    shift = np.array(np.unravel_index(misses.argmin(), misses.shape)) * first.shape // small
    return Material({name: np.roll(x, shift, (0, 1)) for name, x in other.maps.items()})


def set_inside(first: Material, other: Material, wrap: str = "xy", hard: bool = False) -> Material:
    """`first`'s rim around `other`'s inside, in all maps. A `hard` cut blends no pixel."""
    small = shape_within(first.shape, CUT_SIDE)
    reach = 0 if hard else max(1.0, REACH * min(small))
    a, b = (to_float(resize(tile.maps["color"], small, wrap)) for tile in (first, other))
    inside = enclosed(a, b, RIM, wrap)
    kept = ~_inside(first.shape, RIM[0] / 4, wrap)  # to the last bit, so that any two join

    def joined(name: str, rim: Pixels, middle: Pixels) -> Pixels:
        pixels = blend(name, rim, middle, inside, reach)
        pixels[kept] = rim[kept]
        return pixels

    return Material({name: joined(name, x, other.maps[name]) for name, x in first.maps.items()})


def enclosed(a: Image, b: Image, rim: tuple[float, float], wrap: str = "xy") -> Mask:
    """(h, w): true inside a closed cut between two pictures. It runs a `rim` from each edge."""
    cost = cut_cost(a, b, REACH * min(a.shape[:2]))
    inside: Mask = np.ones(a.shape[:2], bool)
    for turns in range(4):  # a cut along each side; they cross near the corners
        if wrapping(wrap)[1 - turns % 2]:
            costs = np.rot90(cost[:: -1 if turns % 2 else 1], turns, (1, 2))
            kept: Mask = np.rot90(inside, turns)
            near, far = (max(1, round(share * kept.shape[1])) for share in rim)
            path = near + min_error_boundary_cut(costs[..., near - 1 : far + 1], closed=False) - 1
            kept &= np.arange(kept.shape[1]) >= path[:, None]
    return inside


def _inside(shape: Shape, share: float, wrap: str) -> Mask:
    """Further than that share of the tile from every edge that wraps."""
    y, x = (
        np.minimum(np.arange(n), np.arange(n)[::-1]) >= wraps * max(1, share * n)
        for n, wraps in zip(shape, wrapping(wrap), strict=True)
    )
    return np.asarray(y[:, None] & x)
