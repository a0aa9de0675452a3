"""Bend a photo, and cut out the flat rectangle that was photographed at an angle."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np
from PIL import Image

from ..errors import UsageError
from ..image.arrays import Floats, Pixels, Shape, depth_of, to_depth, to_float
from ..image.resampling import in_bands
from .material import Material

# (..., 2) places in the result -> where each lies in the photo; both as shares, down and across.
Sources = Callable[[Floats], Floats]

MESH = 32  # pieces a side, each bent evenly
PHONE_LENS = 0.65  # focal length over the diagonal, where the corners do not tell it
LENSES = (0.4, 3.0)  # focal lengths that are believed
LEAST_DEPTH = 0.04  # by which both pairs of edges must recede to tell the focal length


def warp(photo: Material, sources: Sources, shape: Shape) -> Material:
    """All maps, bent alike. What falls outside the photo comes back unusable."""
    xs = np.unique(np.linspace(0, shape[1], MESH + 1).round()).astype(int)

    def bent(pixels: Pixels, how: Image.Resampling) -> Pixels:
        is_plain = pixels.dtype == np.uint8
        planes = [pixels.squeeze()] if is_plain else np.moveaxis(to_float(pixels), 2, 0)
        images = [Image.fromarray(plane) for plane in planes]

        def band(rows: slice) -> Pixels:
            count = -(-MESH * (rows.stop - rows.start) // shape[0])
            ys = np.unique(np.linspace(rows.start, rows.stop, count + 1).round()).astype(int)
            nodes = sources(np.stack(np.meshgrid(ys, xs, indexing="ij"), 2) / shape) * photo.shape
            ys -= rows.start
            mesh = [
                ((xs[a], ys[c], xs[b], ys[d]), nodes[[c, d, d, c], [a, a, b, b], ::-1].ravel())
                for (c, d), (a, b) in product(pairwise(range(len(ys))), pairwise(range(len(xs))))
            ]
            size = shape[1], rows.stop - rows.start
            parts = (image.transform(size, Image.Transform.MESH, mesh, how) for image in images)
            made: Pixels = np.dstack([np.asarray(part) for part in parts])
            return made if is_plain else to_depth(made, depth_of(pixels))

        return in_bands((*shape, pixels.shape[2]), pixels.dtype, band)

    usable = bent(photo.mask()[..., None].view(np.uint8), Image.Resampling.NEAREST)[..., 0] > 0
    return Material.of(
        {k: bent(v, Image.Resampling.BICUBIC) for k, v in photo.maps.items()}, usable
    )


def rectify(photo: Material, corners: Sequence[tuple[float, float]]) -> Material:
    """The rectangle with these four (x, y) corners, in any order, as if seen square on."""
    points = _clockwise(np.array(corners, float), photo.shape)
    # The homography that takes the unit square to the corners.
    homogeneous = np.column_stack([points, np.ones(4)])
    weights = np.linalg.solve((homogeneous[[1, 3, 0]] * [[1], [1], [-1]]).T, homogeneous[2])
    right, below, origin = homogeneous[[1, 3, 0]] * weights[:, None]
    across, down = right - origin, below - origin

    def sources(at: Floats) -> Floats:
        seen = origin + at[..., :1] * down + at[..., 1:] * across
        return np.asarray(seen[..., 1::-1] / seen[..., 2:] / photo.shape)

    top, side, bottom, other = np.linalg.norm(points - np.roll(points, -1, 0), axis=1)
    aspect = _true_aspect(across / origin[2], down / origin[2], photo.shape)
    # As many pixels as the photo gave it: the far end is enlarged, and the near end hardly shrunk.
    area = max(top, bottom) * max(side, other)
    shape = max(1, round((area / aspect) ** 0.5)), max(1, round((area * aspect) ** 0.5))
    return warp(photo, sources, shape)


def _clockwise(points: Floats, shape: Shape) -> Floats:
    """(4, 2) x and y, from the top left."""
    if points.shape != (4, 2) or not ((points >= 0) & (points <= shape[::-1])).all():
        raise UsageError(f"--corners needs four points in the photo's {shape[1]}x{shape[0]} pixels")
    x, y = (points - points.mean(0)).T
    points = points[np.argsort(np.arctan2(y, x))]
    points = np.roll(points, -int(points.sum(1).argmin()), 0)
    edges = np.roll(points, -1, 0) - points
    if np.linalg.det(np.stack([edges, np.roll(edges, -1, 0)], 1)).min() < 1:
        raise UsageError("--corners must be those of a rectangle: none inside or in line")
    return points


def _true_aspect(across: Floats, down: Floats, shape: Shape) -> float:
    """Width over height, from the two sides' vanishing points: in the world they are square."""
    centre, diagonal = np.array(shape[::-1]) / 2, float(np.hypot(*shape))
    u, v = (side[:2] - centre * side[2] for side in (across, down))
    lens = PHONE_LENS
    if min(abs(across[2]), abs(down[2])) > LEAST_DEPTH:
        measured = np.sqrt(max(0.0, -(u @ v) / (across[2] * down[2]))) / diagonal
        lens = measured if LENSES[0] < measured < LENSES[1] else lens
    width, height = (
        np.hypot(np.hypot(*a), lens * diagonal * b[2]) for a, b in [(u, across), (v, down)]
    )
    return float(width / height)
