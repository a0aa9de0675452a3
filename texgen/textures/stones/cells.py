"""A cell is one stone and its half of the joint: a star-shaped polygon, kept as a row of a table.

A row holds the centroid (y, x), a 2x2 frame, and a radius for each of `DIRECTIONS`. Vertex k lies
at centroid + radius[k] * DIRECTIONS[k] @ frame. The frame is the square root of three times the
cell's covariance, so a rectangle of any proportions has radii of 1, and corners on four rays.
"""

import numpy as np
from numpy.typing import NDArray

from ...image.arrays import Floats

RAYS = 64  # more follow a rough outline more closely, and are slower
CENTRE, FRAME, RADII = slice(0, 2), slice(2, 6), slice(6, 6 + RAYS)
COLUMNS = RADII.stop
# A plan adds the posed stone that fills the cell, its colour's gain, and whether it is new there.
PICK, PLAN_COLUMNS = COLUMNS, COLUMNS + 3

# A cell may reach into a gap by this share of its size, and by these pixels more.
MARGIN, BLEED = 0.25, 24
FAR = 1e6  # the signed distance where no cell reaches

Table = NDArray[np.float32]


def _around_square() -> Floats:
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)])
    steps = np.arange(RAYS) * 4 / RAYS
    return np.stack([np.interp(steps, range(5), axis) for axis in corners.T], 1)


# (RAYS, 2), evenly spaced along the right, top, left and bottom sides of the unit square.
DIRECTIONS = _around_square()


def frames_of(cells: Table) -> Table:
    return cells[:, FRAME].reshape(-1, 2, 2)


def vertices_of(cells: Table) -> Floats:
    """(n, RAYS, 2), from each centroid."""
    return np.asarray(cells[:, RADII, None] * DIRECTIONS @ frames_of(cells))


def areas_of(cells: Table) -> Floats:
    y, x = np.moveaxis(vertices_of(cells), 2, 0)
    return np.asarray(np.abs((y * np.roll(x, 1, 1) - x * np.roll(y, 1, 1)).sum(1)) / 2)


def extents_of(cells: Table) -> Floats:
    """(n, 2): the height and width of the rectangle that has each cell's second moments."""
    return np.asarray(2 * np.linalg.norm(frames_of(cells), axis=1))


def reaches_of(cells: Table) -> Floats:
    """(n, 2): how far from its centre, down and across, each is drawn or sampled."""
    return np.asarray(np.abs(vertices_of(cells)).max(1) * (1 + MARGIN) + BLEED)


def scaled(cells: Table, zoom: Floats) -> Table:
    """The cells of a picture after it is resized by `zoom` (2,)."""
    centres = (cells[:, CENTRE] + 0.5) * zoom - 0.5
    frames = (frames_of(cells) * zoom).reshape(-1, 4)
    return np.hstack([centres, frames, cells[:, RADII]]).astype(np.float32)
