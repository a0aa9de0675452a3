"""Resample between lines of any scale and the key frames', and find enlarged pixel art's grid."""

from dataclasses import dataclass

import numpy as np
from PIL import Image as Pillow
from scipy import ndimage

from ..image.arrays import Floats, Mask, Pixels, Plane, Shape
from .figures import fill_from_nearest
from .lines import binarise_lines, normalised

MIN_PERIOD = 1.2  # pixels; a finer grid cannot be told from the picture's own
MIN_COHERENCE = 0.42  # of the edges with a grid: 1.5 times without smoothing has 0.5, chance 0.25
SIDE_LOBE = 0.8  # of the highest peak; a lower one is its side lobe or its harmonic
BINS = 4  # that edges are counted in, to a pixel
OVERSAMPLING = 8  # of their spectrum, which leaves a grid at most 1/32 of a cell out


@dataclass(frozen=True)
class Scale:
    """A grid of cells on a page. Each cell is one pixel of the reduced picture."""

    factor: float = 1.0  # the side of a cell, in the page's pixels
    origin: tuple[float, float] = (0.0, 0.0)  # the first cell's top left: at or before the page's
    coherence: float = 0.0  # of the lines' edges with the cells', up to 1; 0 for no grid

    def reduced_shape(self, shape: tuple[int, ...]) -> Shape:
        height, width = np.ceil(np.subtract(shape[:2], self.origin) / self.factor)
        return int(height), int(width)

    def averaged(self, plane: Pixels) -> Plane:
        """(h, w) on the page -> the mean of each cell."""
        (height, width), spare = self.reduced_shape(plane.shape), int(self.factor) + 1
        top, left = (each + spare for each in self.origin)
        box = left, top, left + width * self.factor, top + height * self.factor
        kernel = Pillow.Resampling.BOX if self.factor > 1 else Pillow.Resampling.BILINEAR
        page = Pillow.fromarray(np.pad(plane.astype(np.float32), spare))
        return np.asarray(page.resize((width, height), kernel, box))

    def reduced_lines(self, cover: Plane) -> Mask:
        """From (h, w) line coverage. Lines thinner than a cell stay closed."""
        if self.factor == 1:
            return binarise_lines(cover)
        if not self.coherence:
            small = normalised(self.averaged(cover))
            ink = binarise_lines(small)
            return ink & ((small >= 0.5) | _is_link(ink))
        cells = np.indices(self.reduced_shape(cover.shape))
        centres = (cells + 0.5) * self.factor + np.reshape(self.origin, (2, 1, 1)) - 0.5
        return np.asarray(ndimage.map_coordinates(cover, centres, order=1) >= 0.5)

    def sampled_lines(self, lines: Pixels) -> Pixels:
        """(h, w, 4) lines -> a pixel for each cell, with the colour of the full line nearest it."""
        if self.factor == 1:
            return lines
        rows, columns = (
            (self.origin[axis] + (np.arange(count) + 0.5) * self.factor).astype(int)
            for axis, count in enumerate(self.reduced_shape(lines.shape))
        )
        small = lines.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        return fill_from_nearest(small, small[..., 3] == small[..., 3].max())

    def in_blocks(self, small: Pixels, shape: tuple[int, ...]) -> Pixels:
        """Back to the page's shape, by nearest neighbour."""
        if self.factor == 1:
            return small
        rows, columns = (
            ((np.arange(shape[axis]) + 0.5 - self.origin[axis]) / self.factor).astype(int)
            for axis in (0, 1)
        )
        return small.take(rows, 0).take(columns, 1)

    def interpolated(self, small: Pixels, shape: tuple[int, ...]) -> Plane:
        """A plane back to the page's shape, bilinearly."""
        top, left = (-each / self.factor for each in self.origin)
        box = left, top, left + shape[1] / self.factor, top + shape[0] / self.factor
        cells = Pillow.fromarray(small.astype(np.float32))
        return np.asarray(cells.resize((shape[1], shape[0]), Pillow.Resampling.BILINEAR, box))


def _is_link(ink: Mask) -> Mask:
    """Where a pixel joins separate parts of a line, and is no mere spur on its side."""
    views = np.lib.stride_tricks.sliding_window_view(np.pad(ink, 1), ink.shape)
    ring = views[[0, 0, 0, 1, 2, 2, 2, 1], [0, 1, 2, 2, 2, 1, 0, 0]]
    return np.asarray((ring & ~np.roll(ring, 1, 0)).sum(0) > 1)


def pixel_grids(cover: Plane, most: float) -> list[Scale]:
    """The grids that the edges of (h, w) line coverage lie on, coarsest first, up to that factor.

    They are the peaks of the edges' spectrum, so smoothing and fractional factors do not hide them.
    """
    edges = _edges(cover), _edges(cover.T)
    if most < MIN_PERIOD or not all(map(len, edges)):
        return []
    length = 1 << int(BINS * OVERSAMPLING * max(map(np.ptp, edges)) + BINS).bit_length()
    counts = [np.bincount(np.rint(BINS * (each - each.min())).astype(int)) for each in edges]
    spectrum = np.min([abs(np.fft.rfft(each, length)) / each.sum() for each in counts], 0)
    first, last = int(length / BINS / most), int(length / BINS / MIN_PERIOD)
    band = spectrum[first:last]
    peaks = ndimage.label(band > max(MIN_COHERENCE, SIDE_LOBE * band.max(initial=0)))[0]
    grids = []
    for (peak,) in ndimage.maximum_position(band, peaks, range(1, peaks.max() + 1)):
        found = _grid(edges, length / BINS / (first + peak))
        # Scales are mostly round numbers, which then hold for frame after frame.
        rounded = _grid(edges, round(4 * found.factor) / 4)
        grids.append(rounded if rounded.coherence > 0.95 * found.coherence else found)
    return grids


def _edges(cover: Plane) -> Floats:
    """Where the coverage crosses a half on its way down the page, to a fraction of a pixel."""
    is_line = cover >= 0.5
    rows, columns = np.nonzero(is_line[1:] != is_line[:-1])
    above, below = cover[rows, columns], cover[rows + 1, columns]
    return np.asarray(rows + 0.5 + (0.5 - above) / (below - above))


def _grid(edges: tuple[Floats, Floats], period: float) -> Scale:
    phasors = np.array([np.exp(2j * np.pi * each / period).mean() for each in edges])
    top, left = -(np.round(-np.angle(phasors) / (2 * np.pi) * period, 3) % period)
    return Scale(float(period), (float(top), float(left)), float(abs(phasors).min()))
