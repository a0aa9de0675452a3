"""Find the figures on a page, so that a frame is painted alike on any canvas and in any sheet."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Pixels

LEAST_SHARE = 0.45  # of the usual figure, for a piece that is one of its own and not a part
Window = tuple[slice, slice]


def figures(drawn: Mask, usual: float | None = None, margin: int = 0) -> list[tuple[Window, Mask]]:
    """For each figure, its box with a margin, and which pixels in that are its own.

    usual: how many pixels a figure has drawn. By default, as many as the largest piece.
    """
    pieces, count = ndimage.label(drawn, np.ones((3, 3)))
    if not count:
        return []
    sizes = np.bincount(pieces.ravel())
    sizes[0] = 0
    is_figure = sizes >= LEAST_SHARE * (usual or sizes.max())
    if is_figure.sum() < 2 or sizes.sum() < 1.5 * (usual or 0):
        owners = np.ones(drawn.shape, np.int32)
    else:
        numbers = is_figure.cumsum() * is_figure
        nearest = _nearest(numbers[pieces])
        # A loose part goes whole to the figure that most of it is nearest to.
        for part, box in enumerate(ndimage.find_objects(pieces), 1):
            if not is_figure[part]:
                numbers[part] = np.bincount(nearest[box][pieces[box] == part]).argmax()
        owners = _nearest(numbers[pieces])
    boxes = (_widened(box, margin) for box in ndimage.find_objects(owners * drawn))
    return [(box, owners[box] == number) for number, box in enumerate(boxes, 1)]


def windows(shape: tuple[int, ...], side: int, overlap: int) -> Iterator[tuple[Window, Window]]:
    """A page in parts: each one's box with the overlap, and the part itself within that box."""
    for top in range(0, shape[0], side):
        for left in range(0, shape[1], side):
            box = _widened((slice(top, top + side), slice(left, left + side)), overlap)
            down, across = top - box[0].start, left - box[1].start
            yield box, (slice(down, down + side), slice(across, across + side))


def shrunk(pixels: Pixels, times: int) -> Pixels:
    """(h, w, ...) -> the mean of each square, as float32. The last ones repeat the edge."""
    pads = [(0, -side % times) for side in pixels.shape[:2]] + [(0, 0)] * (pixels.ndim - 2)
    whole = np.pad(pixels, pads, "edge")
    squares = whole.reshape(len(whole) // times, times, -1, times, *pixels.shape[2:])
    return np.asarray(squares.mean((1, 3), np.float32))


def middles(pixels: Pixels, times: int) -> Pixels:
    """(h, w, c) -> the middle pixel of each of those squares."""
    whole = np.pad(pixels, [*((0, -side % times) for side in pixels.shape[:2]), (0, 0)])
    return whole[times // 2 :: times, times // 2 :: times]


def shrunk_lines(ink: Mask, times: int) -> Mask:
    """A line that was closed stays closed."""
    return np.asarray(shrunk(ink, times) > 0)


def spread(values: Pixels, known: Mask) -> Pixels:
    """(h, w, ...) with each pixel that is not known taken from the nearest that is."""
    if known.all() or not known.any():
        return values
    return np.asarray(values[tuple(ndimage.distance_transform_edt(~known, None, False, True))])


def _nearest(numbers: Pixels) -> Pixels:
    return spread(numbers.astype(np.int32), numbers > 0)


def _widened(box: Window, margin: int) -> Window:
    rows, columns = (slice(max(0, each.start - margin), each.stop + margin) for each in box)
    return rows, columns
