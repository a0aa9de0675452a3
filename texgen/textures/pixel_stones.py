"""Bricks, stones and planks as pixel art.

Shrinking would lose their joints. So they are measured, and laid again on the pixel grid: in
courses, or as a Voronoi diagram after Lloyd's relaxation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ..image.arrays import Floats, Mask, Plane, Shape
from ..image.clusters import SIDES, inner, neighbours
from ..image.ramps import Indices
from .material import Material
from .stones.segmentation import outlines, segment

BREADTH_AT_16, GROWTH = 4.0, 0.6  # a course's pixels on a 16-pixel tile; its power of the size
SQUARE_BREADTH, IRREGULAR_BREADTH = 1.35, 1.6  # times that, since such stones need more pixels
MIN_BOX_FILL = 0.79  # of its bounding box, for a stone to be a block in a course
REGULAR = 0.1  # a lesser spread of lengths is a factory's
PLANK_ASPECT = 8.0
MIN_LINE = 1.2  # a joint between planks, in deviations of all detail: less takes bark for planks
MIN_PLANK, MIN_PLANKS = 20, 3  # pixels across, and how many
MOVES = 32  # of a stone, tried for each variant


@dataclass(frozen=True)
class Masonry:
    """breadth: of a course, in the sample's pixels. aspect: a stone's length over that.

    spread: the deviation of the log of their lengths. is_upright: the courses run down.
    joints: (h, w) where the sample has them.
    """

    breadth: float
    aspect: float
    spread: float
    is_coursed: bool
    is_upright: bool
    joints: Mask


def measure_masonry(sample: Material, lightness: Plane, joints: Plane) -> Masonry | None:
    """joints: their probability. All three have one size."""
    if not (found := segment(sample, joints)):
        return _planks(lightness)
    spans = ndimage.find_objects(found.labels + 1)
    boxes = np.array([[each.stop - each.start for each in span] for span in spans])[found.is_sound]
    fill = np.median(np.bincount(found.labels.ravel())[found.is_sound] / boxes.prod(1))
    lines = outlines(found.labels)
    is_upright = bool(lines.mean(0).std() > 1.5 * lines.mean(1).std())
    breadths, lengths = boxes.T[::-1] if is_upright else boxes.T
    breadth, spread = float(np.median(breadths)), float(np.log(lengths).std())
    aspect = float(np.median(lengths)) / breadth
    return Masonry(breadth, aspect, spread, bool(fill > MIN_BOX_FILL), is_upright, lines)


def _planks(lightness: Plane) -> Masonry | None:
    """By the dark lines that run right across it."""
    for axis in (0, 1):
        sharp, broad = (ndimage.gaussian_filter1d(lightness, s, 1 - axis) for s in (0.7, 4))
        dips = np.quantile(ndimage.maximum_filter1d(broad - sharp, 3, 1 - axis), 0.25, axis)
        is_line = dips > MIN_LINE * (broad - sharp).std() + 1e-3
        is_line &= dips == ndimage.maximum_filter1d(dips, MIN_PLANK)
        lines = np.flatnonzero(is_line[1:] & ~is_line[:-1]) + 1
        if len(lines) >= MIN_PLANKS and (breadth := np.median(np.diff(lines))) >= MIN_PLANK:
            joints = np.zeros(lightness.shape, bool)
            joints.swapaxes(0, axis)[:, lines] = True
            return Masonry(float(breadth), PLANK_ASPECT, 0.3, True, axis == 0, joints)
    return None


def course_count(masonry: Masonry, shape: Shape) -> int:
    """How many courses read well on a tile of that shape."""
    breadth = BREADTH_AT_16 * (min(shape) / 16) ** GROWTH
    broader = SQUARE_BREADTH if masonry.is_coursed else IRREGULAR_BREADTH
    wanted = shape[0] / breadth / np.interp(masonry.aspect, (1.3, 1.7), (broader, 1))
    if masonry.is_coursed and (masonry.spread < REGULAR or masonry.aspect > 1.7):
        # A running bond closes after two courses, and they should all be as thick.
        counts = range(2, shape[0] // 2 + 1, 2)
        return min(counts, key=lambda count: abs(count - wanted) + bool(shape[0] % count))
    return max(2, round(wanted))


class StoneLayout:
    """The stones of one tile. Its courses run across; the caller turns upright ones."""

    def __init__(self, masonry: Masonry, shape: Shape, random: Generator) -> None:
        self._masonry, self._shape = masonry, shape
        rows = course_count(masonry, shape)
        self.breadth = shape[0] / rows
        is_plank = masonry.aspect > PLANK_ASPECT / 2
        columns = max(1 if is_plank else 2, round(shape[1] / self.breadth / masonry.aspect))
        self._length = shape[1] / columns
        row, column = np.indices((rows, columns)).reshape(2, -1)
        is_stacked = masonry.spread < REGULAR and abs(masonry.aspect - 1) < 0.1  # floor tiles
        stagger = 0 if is_stacked else round(rows / 2 - is_plank / 2) / rows if rows % 2 else 0.5
        points = np.stack([row + 0.5, column + 0.5 + stagger * row], 1)
        self._points = points * (self.breadth, self._length) + self._jitter(len(row), random)
        if not masonry.is_coursed:
            self._points += random.uniform(0, 1, 2) * shape
            offsets, labels = self._offsets(self._points), self._labels(self._points)
            for stone in np.unique(labels):
                self._points[stone] += offsets[labels == stone, stone].mean(0)

    def _jitter(self, count: int, random: Generator) -> Floats:
        spread = min(0.3, self._masonry.spread)
        if self._masonry.is_coursed:
            reach = np.array([0, self._length * spread * (spread > REGULAR)])
        else:
            reach = np.array([self.breadth, self._length]) * 1.5 * spread
        return np.asarray(random.uniform(-1, 1, (count, 2)) * reach)

    def _offsets(self, points: Floats) -> Floats:
        """(h, w, n, 2) from each stone's middle to each pixel, the short way round the torus."""
        y, x = (
            (np.arange(side)[:, None] + 0.501 - points[:, axis] + side / 2) % side - side / 2
            for axis, side in enumerate(self._shape)
        )
        return np.stack(np.broadcast_arrays(y[:, None], x), 3)

    def _labels(self, points: Floats) -> Indices:
        offsets = abs(self._offsets(points))
        y, x = offsets[:, :1, :, 0] / self.breadth, offsets[:1, :, :, 1] / self._length
        costs = 1e4 * (y > 0.5) + x if self._masonry.is_coursed else y**2.5 + x**2.5
        return np.asarray(costs.argmin(2))

    def stones(self, random: Generator | None = None) -> tuple[Indices, Mask]:
        """(h, w) stone numbers, and the joints. With `random`, those inside the tile move."""
        points, labels, rim = self._points, self._labels(self._points), ~inner(self._shape)
        joints = self._joints(points, labels)
        if not random or self._masonry.spread <= REGULAR:
            return labels, joints
        for _ in range(MOVES):
            moved, stone = points.copy(), random.integers(len(points))
            moved[stone] = self._points[stone] + self._jitter(1, random)[0]
            if np.array_equal((trial := self._labels(moved))[rim], labels[rim]):
                lines = self._joints(moved, trial)
                if np.array_equal(lines[rim], joints[rim]):
                    points, labels, joints = moved, trial, lines
        return labels, joints

    def _joints(self, points: Floats, labels: Indices) -> Mask:
        joints = (labels != np.roll(labels, -1, 0)) | (labels != np.roll(labels, -1, 1))
        across = np.take_along_axis(self._offsets(points)[..., 1], labels[..., None], 2)[..., 0]
        joints |= np.roll(across, -1, 1) < across  # where a plank meets its own other end
        is_worn = self._masonry.spread > REGULAR and self._masonry.aspect < 1.7
        if self.breadth >= (7 if self._masonry.is_coursed else 5) and is_worn:  # round the corners
            joints |= (neighbours(joints, SIDES).sum(0) >= 2) & (neighbours(joints).sum(0) >= 5)
        return np.asarray(joints)
