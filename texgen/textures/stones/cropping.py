"""Crop a paving so that whole stones go across the wrap.

The stones inside the crop stay as they are. Those that its edges would cut are carried round the
torus wherever there is room, any gap that is left gets a spare stone, and then these stones and
their neighbours are fitted to each other. The crop's sides are those that leave the least misfit.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage
from scipy.spatial import KDTree

from ...image.arrays import Floats, Mask, Plane, Shape
from ...image.resampling import wrapping
from ..cropping import JITTER, Periods, autocorrelation
from .cells import CENTRE, Table, areas_of, extents_of, vertices_of
from .segmentation import Segmentation, outlines

SAMPLES = 14  # across a stone's shorter side, in the raster on which stones are packed
MAX_RASTER = 520  # its longer side
MAX_TRIED = 48  # sides along each axis: more finds a better fit, and is slower
MAX_OVERLAP = 0.42  # of a carried stone, with those that lie there already
MIN_GAP = 0.55  # of a spare stone, that must fall on a gap
SPARES, SPARE_ROUNDS = 16, 5  # shapes that are tried in the gaps, and how often
COURSE_METRIC = 8  # a step across the courses, against one along them
COURSE_TOLERANCE = 0.2  # in log height, between a spare stone and its course
MAX_SPARE_SHARE = 0.35  # of the tile: beyond it, little is gained over laying all of it anew
MAX_REPLACED = 2.5  # in stones: a doubtful cell by the edge that is larger is left in place
MISFIT_COST = 1.0  # for a gap or an overlap that is one stone wide all along the edge
BOND_WEIGHT = 0.5  # reward for an edge at which the joints of both sides coincide

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Crop:
    """corner: (2,) its top left in the photo. kept: (h, w) signed distances to the part that stays.

    cells: those to fit around that part, in the crop's pixels. own: the number of each among the
    sound stones and then the other movable ones, or -1 for a spare.
    unmoved: the numbers of the sound stones that stay.
    """

    corner: Indices
    kept: Plane
    cells: Table
    own: Indices
    unmoved: Indices


class Packer:
    """Packs a photo's cells on a torus, in a coarse raster. `centre` (2,) is the crop's.

    course_axis: the one along which courses are stacked, if the stones lie in any.
    """

    def __init__(
        self, found: Segmentation, wrap: str, centre: Floats, course_axis: int | None
    ) -> None:
        self._course_axis = course_axis
        self._found, self._wraps, self._centre = found, np.array(wrapping(wrap)), centre
        self._extent = np.median(extents_of(found.cells[found.is_sound]), 0)
        self._pitch = max(self._extent.min() / SAMPLES, max(found.shape) / MAX_RASTER)
        axes = ((np.arange(round(n / self._pitch)) + 0.5) * self._pitch - 0.5 for n in found.shape)
        self._labels = found.label_at(np.stack(np.meshgrid(*axes, indexing="ij"), 2))
        self._samples = ndimage.value_indices(self._labels)
        self._is_small = areas_of(found.cells) < MAX_REPLACED * self._extent.prod()
        vertices, centres = vertices_of(found.cells), found.cells[:, CENTRE]
        self._low, self._high = centres + vertices.min(1), centres + vertices.max(1)
        for number, box in enumerate(ndimage.find_objects(found.labels + 1)):
            if not found.is_movable[number]:  # its polygon may not hold all of it
                ends = np.array([(span.start, span.stop) for span in box]).T * found.zoom - 0.5
                self._low[number], self._high[number] = ends

    def periods(
        self, axis: int, sides: Floats, other: float, discard_cost: float, random: Generator
    ) -> Periods:
        """The cost of each side from sides[0] to sides[1], with `other` along the other axis."""
        least, most = int(np.ceil(sides[0])), int(sides[1])
        every = np.arange(min(least, most), most + 1)
        costs = discard_cost * (1 - every / self._found.shape[axis])
        if not self._wraps[axis]:
            return Periods(every, costs)
        edges = ndimage.gaussian_filter(outlines(self._labels).astype(np.float32), 1.5)
        lags = every / self._pitch / edges.shape[axis]
        costs -= BOND_WEIGHT * autocorrelation((edges if axis else edges.T)[None], lags)
        # Where the joints line up is tried first, and then sides at even steps.
        steps = np.linspace(0, len(every) - 1, MAX_TRIED).astype(int)
        dips = np.flatnonzero(costs == ndimage.minimum_filter1d(costs, int(3 * self._pitch) | 1))
        tried = np.union1d(steps, dips[np.argsort(costs[dips])[:MAX_TRIED]])
        misfits = [self._misfit(axis, int(side), other) for side in every[tried]]
        misfits += random.normal(0, JITTER, len(tried))
        return Periods(every, costs + MISFIT_COST * np.interp(every, every[tried], misfits))

    def crop(self, sides: Shape, random: Generator) -> Crop | None:
        """None if too little of it would be the photo's own stones."""
        found, shape = self._found, np.array(sides)
        corner, is_inside, carried, cover = self._packed(shape)
        # An axis that does not wrap gets a margin, into which stones may stand out.
        margin = np.where(self._wraps, 0, 2 * self._extent.max() / self._pitch).astype(int)
        zoom = shape / cover.shape
        placed = found.cells[[*np.flatnonzero(is_inside & found.is_sound), *carried]]
        placed[:, CENTRE] = (placed[:, CENTRE] - corner + 0.5) / zoom - 0.5
        spares = self._spares(cover > 0, margin, placed, random)
        if areas_of(spares).sum() > MAX_SPARE_SHARE * shape.prod():
            return None
        spares[:, CENTRE] = (spares[:, CENTRE] + 0.5) * zoom - 0.5

        is_moved = found.is_movable & is_inside & self._beside(~is_inside)
        moved = np.concatenate([np.flatnonzero(is_moved), carried])
        cells = found.cells[moved]
        cells[:, CENTRE] -= corner
        extras = np.cumsum(found.is_movable & ~found.is_sound) + found.is_sound.sum()
        numbers = np.where(found.is_sound, np.cumsum(found.is_sound), extras) - 1
        own = np.concatenate([numbers[moved], np.full(len(spares), -1)])
        cells, is_kept = np.vstack([cells, spares]), is_inside & ~is_moved
        kept = self._distances(is_kept[found.labels], corner, shape)
        if margin.any():
            kept = _with_margin(kept, np.round(margin * zoom).astype(int), spares)
        unmoved = numbers[is_kept & found.is_sound]
        return Crop(corner, kept, cells, own, unmoved) if len(cells) else None

    def _packed(self, shape: Indices) -> tuple[Indices, Mask, Indices, NDArray[np.int8]]:
        """The crop's corner, the cells inside it, those carried, and each sample's cover."""
        found = self._found
        corner = (self._centre - shape / 2).clip(0, found.shape - shape).astype(int)
        within = (self._low > corner) & (self._high < corner + shape - 1) & ~found.is_cut
        is_inside = (within | ~self._wraps).all(1) & found.is_usable
        is_inside &= found.is_movable | ~self._is_small | ~self._beside(~is_inside)

        size = np.maximum(1, np.round(shape / self._pitch)).astype(int)
        first = np.minimum(np.round(corner / self._pitch).astype(int), self._labels.shape - size)
        window = tuple(slice(start, start + n) for start, n in zip(first, size, strict=True))
        cover = is_inside[self._labels[window]].astype(np.int8)
        away = (np.abs(found.cells[:, CENTRE] - corner - shape / 2) - shape / 2) / self._extent
        candidates = np.flatnonzero(found.is_movable & ~is_inside & (away.max(1) < 2))
        carried = []
        for cell in candidates[np.argsort(away[candidates].max(1))]:
            if (samples := self._samples.get(cell)) is None:
                continue
            at = (samples[0] - first[0]) % size[0], (samples[1] - first[1]) % size[1]
            if np.count_nonzero(cover[at]) < MAX_OVERLAP * len(at[0]):
                cover[at] += 1
                carried.append(cell)
        return corner, is_inside, np.array(carried, int), cover

    def _misfit(self, axis: int, side: int, other: float) -> float:
        """The width of the gaps and overlaps by the wrap of one axis, in stones."""
        cover = self._packed(np.roll([side, int(other)], axis))[3]
        wrong = (cover != 1).mean(1 - axis)
        band = min(len(wrong) // 2, round(1.5 * self._extent[axis] / self._pitch))
        return float((wrong[:band].sum() + wrong[-band:].sum()) * self._pitch / self._extent[axis])

    def _beside(self, chosen: Mask) -> Mask:
        """(n,) the cells that touch a chosen one."""
        a, b = self._found.neighbours
        return np.bincount(np.concatenate([a[chosen[b]], b[chosen[a]]]), None, len(chosen)) > 0

    def _spares(self, covered: Mask, margin: Indices, placed: Table, random: Generator) -> Table:
        """Stones for the gaps between those `placed`, by greedy template matching.

        All centres are in samples.
        """
        sound = [cell for cell in np.flatnonzero(self._found.is_sound) if cell in self._samples]
        shapes = random.permutation(sound)[:SPARES]
        # A stone gains for each sample of a gap that it covers, and loses for each of a stone.
        gain = np.where(covered, -MIN_GAP, 1 - MIN_GAP).astype(np.float32)
        gain = np.pad(gain, [(0, n) for n in margin])
        size = np.array(gain.shape)
        spares: list[Floats] = []
        offsets, spectra = [], []
        for cell in shapes:
            centre = ((self._found.cells[cell, CENTRE] + 0.5) / self._pitch - 0.5).round()
            offsets.append(np.array(self._samples[cell]) - centre.astype(int)[:, None])
            template = np.zeros_like(gain)
            template[tuple(offsets[-1] % size[:, None])] = 1
            spectra.append(fft.rfft2(template).conj())
        allowed = self._in_course(gain > 0, placed, self._found.cells[shapes])
        for _ in range(SPARE_ROUNDS):
            scores = fft.irfft2(fft.rfft2(gain) * np.array(spectra), gain.shape) * allowed
            best, before = scores.max(0), len(spares)
            is_peak = (best > 1) & (best == ndimage.maximum_filter(best, 5, mode="wrap"))
            for y, x in np.argwhere(is_peak)[np.argsort(-best[is_peak])]:
                kind = scores[:, y, x].argmax()
                at = tuple((offsets[kind] + [[y], [x]]) % size[:, None])
                if gain[at].sum() > 0.9 * best[y, x]:  # no other has taken its place meanwhile
                    gain[at] = -MIN_GAP
                    spares.append(np.concatenate([(y, x), self._found.cells[shapes[kind], 2:]]))
            if len(spares) == before:
                break
        return np.array(spares, np.float32).reshape(-1, self._found.cells.shape[1])

    def _in_course(self, gaps: Mask, placed: Table, shapes: Table) -> Mask:
        """(shapes, h, w): where each, if centred there, would continue the nearest course."""
        axis, at = self._course_axis, np.argwhere(gaps)
        # A course that an open edge cuts has no whole stone to go by.
        if axis is None or not self._wraps[axis] or not (len(at) and len(placed)):
            return np.ones((len(shapes), 1, 1), bool)
        metric = np.where(np.arange(2) == axis, COURSE_METRIC, 1)
        size = gaps.shape * metric
        tree = KDTree(placed[:, CENTRE].astype(float) * metric % size % size, boxsize=size)
        nearest = placed[tree.query(at * metric)[1]]
        length = gaps.shape[axis]
        off_level = np.abs((nearest[:, axis] - at[:, axis] + length / 2) % length - length / 2)
        ratios = np.log(extents_of(shapes)[:, axis, None] / extents_of(nearest)[:, axis])
        allowed = np.zeros((len(shapes), *gaps.shape), bool)
        allowed[:, gaps] = (np.abs(ratios) < COURSE_TOLERANCE) & (off_level <= 1)
        return allowed

    def _distances(self, kept: Mask, corner: Indices, shape: Indices) -> Plane:
        """The signed distance to a part of the labels, at each pixel of the crop."""
        if not kept.any():
            return np.full(shape, 1e3, np.float32)
        zoom = self._found.zoom
        outside, inside = (ndimage.distance_transform_edt(part) for part in (~kept, kept))
        signed = ndimage.gaussian_filter(np.where(kept, 0.5 - inside, outside - 0.5), 0.7)
        ends = np.minimum(np.array([corner, corner + shape]) / zoom, kept.shape)
        picture = Image.fromarray((signed * zoom.mean()).astype(np.float32))
        size, box = (int(shape[1]), int(shape[0])), tuple(ends[:, ::-1].ravel())
        return np.array(picture.resize(size, Image.Resampling.BILINEAR, box))


def _with_margin(kept: Plane, margin: Indices, spares: Table) -> Plane:
    """Continued past its open edge by a wall, which has a recess for each spare stone."""
    wall = np.pad(np.zeros(kept.shape, bool), [(0, n) for n in margin], constant_values=True)
    for cell, vertices in zip(spares, vertices_of(spares), strict=True):
        low, high = (cell[CENTRE] + ends for ends in (vertices.min(0), vertices.max(0)))
        spans = (
            np.arange(round(a), round(b) + 1) % n
            for a, b, n in zip(low, high, wall.shape, strict=True)
        )
        wall[np.ix_(*spans)] = False
    # The wall meets the crop on both sides, so it is measured with the crop in the middle.
    wall = np.roll(wall, margin // 2, (0, 1))
    outside, inside = (ndimage.distance_transform_edt(part) for part in (~wall, wall))
    signed = np.roll(np.where(wall, 0.5 - inside, outside - 0.5), -(margin // 2), (0, 1))
    padded = np.pad(kept, [(0, n) for n in margin], constant_values=1e3)
    return np.asarray(np.minimum(padded, signed), np.float32)
