"""Close a layout: move the cells' outlines until they meet, with no gap and no overlap."""

from dataclasses import dataclass, replace

import numpy as np

from texgen.textures.stones.cells import COLUMNS, RAYS

from ..graph import Value, arange, concat, op, repeat, scan, top_k, vector
from ..quilting.filters import ceil_div
from .cells import PREVIOUS, Cells, Outlines, determinant, wrapped

NEARBY = 24  # cells among which a stone should not recur
TOUCHING = 14  # of those, the nearest, which a cell may touch
BATCH = 128  # cells whose neighbours are sought at once: bounds the memory
AREA_GAIN = 1.3  # a cell is resized by more than it should be, since its neighbours push back
MAX_STEP = 0.15  # of a radius, in one step: more is quicker, and overshoots
# Five rays through each side of the frame: right, top, left, bottom.
SIDE_RAYS = (np.arange(4)[:, None] * RAYS // 4 + np.array([2, 5, 8, 11, 14]) * RAYS // 64).ravel()


def nearby_cells(cells: Cells, size: Value) -> Value:
    """(n, NEARBY) indices, nearest first, by the cells' bounding boxes. Fewer if n is small."""
    count, reach = cells.count(), cells.reach()
    y = cells.centres.take(0, 1) / size.take(0)
    order = top_k(op("Floor", y) - y, count)
    # In order from the top, a cell's neighbours lie in a band, so the search is not quadratic.
    band = (count.to_float() * reach.take(0, 1).max(0) * 4.0 / size.take(0)).to_int() + NEARBY
    width = op("Min", band * 2 + BATCH, count)
    wanted = (count - 1).clip(1, NEARBY)

    def batch(first: Value) -> list[Value]:
        own = order.take((arange(vector(BATCH)) + first) % count).unsqueeze(1)
        others = order.take((arange(width) + first - band) % count)
        apart = []
        for axis in (0, 1):
            centres, half = cells.centres.take(axis, 1), reach.take(axis, 1)
            offsets = wrapped(centres.take(own) - centres.take(others), size.take(axis))
            apart.append(offsets.abs() / (half.take(own) + half.take(others)))
        closeness = op("Equal", own, others).to_float() * -1e6 - op("Max", *apart)
        return [others.take(top_k(closeness, wanted))]

    found = scan(batch, [arange(ceil_div(count, BATCH)) * BATCH])[0].reshape(-1, wanted)
    return found.take(op("ScatterElements", order, order, arange(count)))


@dataclass(frozen=True)
class Surroundings:
    """What cells must meet on a torus of `size`: each other, and any part of it that is `kept`.

    kept: (h, w) signed distances to that part, stretched over the torus.
    """

    size: Value
    nearby: Value
    kept: Value | None = None

    def fit_frames(self, cells: Cells, steps: Value | int) -> Cells:
        """Move each side of each frame by its median gap. Straight edges stay straight."""

        def step(table: Value) -> Value:
            cells = Cells.of(table)
            moves = self._moves(cells, SIDE_RAYS).reshape(-1, 4, 5)
            moves = op("GatherElements", moves, top_k(moves, 3).slice(2, 3, 2), axis=2).take(0, 2)
            onward, backward = moves.take([3, 0], 1), moves.take([1, 2], 1)
            shift = (((onward - backward) / 2.0).unsqueeze(1) @ cells.frames).take(0, 1)
            frames = cells.frames * ((onward + backward) / 2.0 + 1.0).unsqueeze(2)
            return Cells(cells.centres + shift, frames, cells.radii).table()

        return Cells.of(repeat(step, steps, cells.table()).reshape(-1, COLUMNS))

    def fit_outlines(self, cells: Cells, steps: Value | int, convex: bool = False) -> Cells:
        """Move each vertex halfway to the next cell. `convex` also straightens the joints."""

        def step(table: Value) -> Value:
            cells = Cells.of(table).hull() if convex else Cells.of(table)
            radii = cells.radii * (self._moves(cells, np.arange(RAYS)) + 1.0)
            return replace(cells, radii=radii).table()

        return Cells.of(repeat(step, steps, cells.table()).reshape(-1, COLUMNS))

    def fit_areas(self, cells: Cells, steps: Value | int, quantiles: Value) -> Cells:
        """Histogram matching: the cells' areas move towards the photo's, rank by rank."""

        def step(table: Value) -> Value:
            cells = Cells.of(table.reshape(-1, COLUMNS))
            areas, count = determinant(cells.frames).reshape(-1), cells.count()
            order = top_k(areas * -1.0, count)
            ranks = op("ScatterElements", order, order, arange(count))
            wanted = quantiles.take((ranks * 2 + 1) * quantiles.shape() // (count * 2))
            change = (wanted / wanted.mean(0) * areas.mean(0) / areas).log() * (AREA_GAIN / 2)
            frames = cells.frames * change.clip(-0.3, 0.3).exp().reshape(-1, 1, 1)
            return (
                self.fit_outlines(replace(cells, frames=frames), 1, convex=True).centred().table()
            )

        return Cells.of(repeat(step, steps, cells.table()).reshape(-1, COLUMNS))

    def _moves(self, cells: Cells, rays: np.ndarray) -> Value:
        """(n, rays): the share of its radius by which each vertex should move outwards."""
        outlines, touching = Outlines.of(cells), self.nearby.slice(0, TOUCHING, 1)
        points = [
            along.take(rays, 1) + cells.centres.take([axis], 1)
            for axis, along in enumerate(cells.vertices())
        ]
        y, x = (
            wrapped(at.unsqueeze(1) - cells.centres.take([a], 1).take(touching), self.size.take(a))
            for a, at in enumerate(points)
        )
        others = outlines.take(touching)
        moves = others.distance(others.polar(y, x)).min(1) / 2.0
        if self.kept:
            at = concat([points[1].unsqueeze(2), points[0].unsqueeze(2)], 2)
            at = (at + 0.5) / self.size.take([1, 0])
            grid = ((at - op("Floor", at)) * 2.0 - 1.0).unsqueeze(0)
            room = op("GridSample", self.kept.unsqueeze(0, 1), grid, padding_mode="border")
            moves = op("Min", moves, room.take(0).take(0))
        apothems = op("Max", *(outlines.apothems.take(r, 1) for r in (rays, PREVIOUS[rays])))
        return (moves / apothems).clip(-MAX_STEP, MAX_STEP)
