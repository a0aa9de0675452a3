"""The areas between lines, with small gaps closed, and distances that go around the lines."""

from functools import partial

import numpy as np
import scipy  # its `sparse` loads on first use, so only hints pay for it
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Mask, Pixels, Plane

PAGE = 1  # the number of the area around a figure; the lines have 0
MIN_CORE_DEPTH = 1.5  # pixels of room that the ball needs somewhere, or a limb would fall to pieces

Labels = NDArray[np.int32]


class Geodesics:
    """Shortest paths between pixels, which cross no line."""

    def __init__(self, ink: Mask, regions: Pixels | None = None, toll: float = 0) -> None:
        """toll: the length that is added to a step between two of the (h, w) `regions`."""
        free, numbers = ~ink, np.arange(ink.size, dtype=np.int32).reshape(ink.shape)
        regions = np.zeros(ink.shape) if regions is None else regions
        every, head, tail = slice(None), slice(None, -1), slice(1, None)
        edges = []
        for a, b, length in [
            ((every, head), (every, tail), 1),
            ((head, every), (tail, every), 1),
            ((head, head), (tail, tail), 2**0.5),
            ((head, tail), (tail, head), 2**0.5),
        ]:
            # A diagonal step does not slip between the pixels of a diagonal line.
            is_open = free[a] & free[b] & (free[a[0], b[1]] | free[b[0], a[1]])
            lengths = length + toll * (regions[a] != regions[b])
            edges.append([each[is_open] for each in (lengths, numbers[a], numbers[b])])
        lengths, starts, ends = map(np.concatenate, zip(*edges, strict=True))
        one_way = scipy.sparse.csr_array((lengths, (starts, ends)), (ink.size, ink.size))
        self._search = partial(scipy.sparse.csgraph.dijkstra, one_way + one_way.T, min_only=True)

    def distances(self, sources: Mask, limit: float = np.inf) -> Plane:
        """From the nearest source. Past the limit, or where there is no path, they are infinite."""
        found = self._search(indices=np.flatnonzero(sources), limit=limit)
        return np.asarray(found, np.float32).reshape(sources.shape)

    def nearest(self, labels: Labels) -> Labels:
        """Each pixel gets the nearest label other than 0, if it has a path to one."""
        sources = self._search(indices=np.flatnonzero(labels), return_predecessors=True)[2]
        return np.where(sources < 0, 0, labels.ravel()[sources.clip(0)]).reshape(labels.shape)


def find_areas(ink: Mask, radius: float) -> Labels:
    """Number the areas by trapped-ball segmentation (Zhang et al. 2009).

    A ball of this radius cannot roll from one to another, so a narrower gap does not join them.
    """
    border = int(radius + MIN_CORE_DEPTH) + 2
    ink = np.pad(ink, border)
    depth = ndimage.distance_transform_edt(~ink)
    cores = ndimage.label(depth > radius)[0]
    cores *= np.isin(cores, [PAGE, *np.unique(cores[depth > radius + MIN_CORE_DEPTH])])
    areas = Geodesics(ink).nearest(cores)
    narrow = ndimage.label(~ink & (areas == 0))[0]
    areas = np.where(narrow > 0, narrow + areas.max(), areas)
    return areas[border:-border, border:-border]
