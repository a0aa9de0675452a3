"""Segment a page into figures, and tile and resample it.

Figures are painted one by one, so that a frame comes out the same on any canvas or sheet.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Pixels, Shape

MIN_FIGURE_SHARE = 0.45  # of a figure's area: a smaller component is part of another figure
Window = tuple[slice, slice]


def find_figures(drawn: Mask, area: float = 0, margin: int = 0) -> list[tuple[Window, Mask]]:
    """Each figure's box, with a margin, and the mask of the pixels in it nearest to that figure.

    `area` is a typical figure's count of drawn pixels; by default, the largest component's.
    """
    components, count = ndimage.label(drawn, np.ones((3, 3)))
    if not count:
        return []
    sizes = np.bincount(components.ravel())
    sizes[0] = 0
    is_figure = sizes >= MIN_FIGURE_SHARE * (area or sizes.max())
    if is_figure.sum() < 2 or sizes.sum() < 1.5 * area:
        owners = np.ones(drawn.shape, np.int32)
    else:
        numbers = is_figure.cumsum(dtype=np.int32) * is_figure
        nearest = fill_from_nearest(numbers[components], is_figure[components])
        # A loose part goes whole to the figure that most of it is nearest to.
        for part, box in enumerate(ndimage.find_objects(components), 1):
            if not is_figure[part]:
                numbers[part] = np.bincount(nearest[box][components[box] == part]).argmax()
        owners = fill_from_nearest(numbers[components], drawn)
    boxes = (_widened(box, margin) for box in ndimage.find_objects(owners * drawn))
    return [(box, owners[box] == number) for number, box in enumerate(boxes, 1)]


def overlapping_tiles(shape: Shape, side: int, overlap: int) -> Iterator[tuple[Window, Window]]:
    """For each tile of a page: its box with the overlap, and its core relative to that box."""
    for top in range(0, shape[0], side):
        for left in range(0, shape[1], side):
            box = _widened((slice(top, top + side), slice(left, left + side)), overlap)
            down, across = top - box[0].start, left - box[1].start
            yield box, (slice(down, down + side), slice(across, across + side))


def box_downsample(pixels: Pixels, factor: int) -> Pixels:
    """(h, w, ...) -> float32 means of factor × factor blocks. The edge is repeated to fill them."""
    pads = [(0, -side % factor) for side in pixels.shape[:2]] + [(0, 0)] * (pixels.ndim - 2)
    padded = np.pad(pixels, pads, "edge")
    squares = padded.reshape(len(padded) // factor, factor, -1, factor, *pixels.shape[2:])
    return np.asarray(squares.mean((1, 3), np.float32))


def nearest_downsample(pixels: Pixels, factor: int) -> Pixels:
    """(h, w, c) -> the centre pixel of each factor × factor block."""
    padded = np.pad(pixels, [*((0, -side % factor) for side in pixels.shape[:2]), (0, 0)])
    return padded[factor // 2 :: factor, factor // 2 :: factor]


def downsample_lines(ink: Mask, factor: int) -> Mask:
    """Max-pool a line mask, so that closed outlines stay closed."""
    return np.asarray(box_downsample(ink, factor) > 0)


def fill_from_nearest(values: Pixels, known: Mask) -> Pixels:
    """Fill the unknown pixels of (h, w, ...) `values` from the nearest known ones."""
    if known.all() or not known.any():
        return values
    return np.asarray(values[tuple(ndimage.distance_transform_edt(~known, None, False, True))])


def _widened(box: Window, margin: int) -> Window:
    rows, columns = (slice(max(0, each.start - margin), each.stop + margin) for each in box)
    return rows, columns
