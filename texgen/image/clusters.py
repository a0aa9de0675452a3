"""Pixel art's clusters: areas of one colour. A pixel that is in none reads as noise."""

from itertools import product

import numpy as np

from .arrays import Mask, Pixels

SIDES = ((-1, 0), (0, -1), (0, 1), (1, 0))
AROUND = tuple(step for step in product((-1, 0, 1), repeat=2) if any(step))
Steps = tuple[tuple[int, ...], ...]


def neighbours(labels: Pixels, steps: Steps = AROUND) -> Pixels:
    """(h, w) -> (steps, h, w): what lies at each step from a pixel, on a torus."""
    return np.stack([np.roll(labels, np.negative(step), (0, 1)) for step in steps])


def lone_pixels(labels: Pixels, steps: Steps = AROUND) -> Mask:
    return np.asarray((neighbours(labels, steps) != labels).all(0))


def without_lone_pixels(
    labels: Pixels, free: Mask | bool = True, steps: Steps = AROUND, sides: Mask | None = None
) -> Pixels:
    """Each lone pixel that is `free` takes the commonest label beside it, on its own side."""
    labels, (y, x) = labels.copy(), np.indices(labels.shape) % 2
    # A quarter at a time, so that no two neighbours change at once and miss each other.
    for row, column in product((0, 1), repeat=2):
        is_lone = lone_pixels(labels, steps) & free & (y == row) & (x == column)
        beside = neighbours(labels, steps)[:, is_lone]
        votes = (beside[:, None] == beside).sum(0)
        if sides is not None:
            votes *= (neighbours(sides, steps) == sides)[:, is_lone]
        labels[is_lone] = beside[votes.argmax(0), np.arange(beside.shape[1])]
    return labels


def inner(shape: tuple[int, ...]) -> Mask:
    """False on the outermost pixels."""
    return np.pad(np.ones((shape[0] - 2, shape[1] - 2), bool), 1)
