"""Colours as the eye tells them apart, and a few of them in place of many."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from ..material import Image, Pixels

# Lightness and two colour differences. Hue counts for less than in RGB, as it does to the eye.
_AXES = np.array([[0.30, 0.59, 0.11], [0.45, -0.38, -0.07], [-0.11, -0.22, 0.33]], np.float32)
_OFFSET = np.array([0, 128, 128], np.float32)


def seen(rgb: Pixels | Image) -> Image:
    """(..., 3) in 0..255 -> the same range, in which distances are what the eye sees."""
    return np.asarray(rgb.astype(np.float32) @ _AXES.T + _OFFSET)


def nearest_colours(colours: Image, palette: Image) -> NDArray[np.int64]:
    """For each of (n, 3), the index of the nearest of (m, 3)."""
    return np.asarray(((palette**2).sum(1) - 2 * colours @ palette.T).argmin(1))


def grouped(colours: Image, most: int) -> tuple[Image, NDArray[np.uint8]]:
    """(n, 3) in 0..255 -> up to 256 centres, and each colour's. Rare highlights keep their own."""
    row = Pillow.fromarray(colours.round().astype(np.uint8)[None])
    reduced = row.quantize(most, Pillow.Quantize.MAXCOVERAGE, kmeans=len(colours) // 20 + 1)
    return np.array(reduced.getpalette(), np.float32).reshape(-1, 3), np.asarray(reduced)[0]


def distinct_colours(rgb: Pixels) -> Pixels:
    """Of (n, 3), each colour once."""
    codes = np.unique(rgb.astype(np.int32) @ np.array([65536, 256, 1], np.int32))
    return np.asarray(codes[:, None] >> [16, 8, 0]).astype(np.uint8)


def palette_of(rgb: Pixels, most: int) -> Pixels:
    """Up to `most` of (n, 3) colours, that stand for them all. Common ones are preferred."""
    own = distinct_colours(rgb)
    if len(own) <= most:
        return own
    colours = seen(rgb)
    groups = grouped(colours, most)[1]
    chosen = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        middle = np.median(colours[members], 0)
        chosen.append(members[nearest_colours(middle[None], colours[members])[0]])
    return distinct_colours(rgb[chosen])
