"""Separable blurs as products with a banded matrix.

They agree with scipy.ndimage's, which take longer to import than a model takes to draw a tile.
`wrap` is as for `wrapping`. An edge that does not wrap is padded by numpy's mode `edge`.
"""

from collections.abc import Sequence
from math import prod
from typing import Literal

import numpy as np

from .arrays import Floats, Image
from .resampling import padded_rows, wrapping

BLOCK = 32  # lines computed by one product: more multiplies more zeros, and fewer takes more calls

Edge = Literal["edge", "symmetric"]


def gaussian_blur(
    image: Image, sigma: float, wrap: bool | str = False, edge: Edge = "edge", truncate: float = 3.0
) -> Image:
    """Of (h, w) or (h, w, c). `truncate` is the kernel's radius in standard deviations."""
    reach = int(truncate * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return _convolved(image, kernel, (0, 1), wrap, edge)


def box_blur(
    image: Image,
    size: int,
    wrap: bool | str = False,
    edge: Edge = "symmetric",
    axes: Sequence[int] = (0, 1),
) -> Image:
    return _convolved(image, np.ones(size), axes, wrap, edge)


def binomial_blur(image: Image, wrap: bool | str = False) -> Image:
    """By 1 2 1, which cancels a checkerboard. So few taps are quicker as sums."""
    padded = padded_rows(image, slice(-1, len(image) + 1), 1, wrap)
    pairs = padded[1:] + padded[:-1]
    rows = pairs[1:] + pairs[:-1]
    pairs = rows[:, 1:] + rows[:, :-1]
    return np.asarray((pairs[:, 1:] + pairs[:, :-1]) * np.float32(1 / 16))


def _convolved(
    image: Image, kernel: Floats, axes: Sequence[int], wrap: bool | str, edge: Edge
) -> Image:
    taps = len(kernel)
    banded = np.zeros((BLOCK, BLOCK + taps - 1), np.float32)
    for row in range(BLOCK):
        banded[row, row : row + taps] = kernel / kernel.sum()
    for axis in axes:
        lines = image.reshape(prod(image.shape[:axis]), image.shape[axis], -1)
        margins = (0, 0), (taps // 2, (taps - 1) // 2), (0, 0)
        padded = np.pad(lines, margins, "wrap" if wrapping(wrap)[axis] else edge)
        blurred = target = np.empty(lines.shape, np.float32)
        if lines.shape[2] == 1:  # one product for all rows, and not one for each
            padded, target = padded.T, blurred.T
        for start in range(0, lines.shape[1], BLOCK):
            part = padded[:, start : start + BLOCK + taps - 1]
            count = part.shape[1] - taps + 1
            np.matmul(banded[:count, : part.shape[1]], part, out=target[:, start : start + count])
        image = blurred.reshape(image.shape)
    return image
