"""Pixel art that was enlarged: find by how much, and enlarge it without a blur."""

from collections.abc import Iterable

import numpy as np

from .material import Pixels


def pixel_size(pictures: Iterable[Pixels]) -> int:
    """The side of the largest squares of one colour that all (h, w, c) pictures are made of."""
    edges: list[int] = []
    for pixels in pictures:
        for lines in (pixels, pixels.swapaxes(0, 1)):
            edges += [*np.flatnonzero((lines[1:] != lines[:-1]).any((1, 2))) + 1, len(lines)]
    return int(np.gcd.reduce(edges))


def enlarged(pixels: Pixels, zoom: int) -> Pixels:
    return pixels if zoom == 1 else pixels.repeat(zoom, 0).repeat(zoom, 1)
