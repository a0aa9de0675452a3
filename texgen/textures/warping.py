"""Mesh warping, and perspective rectification by a homography from four corners.

The rectangle's aspect ratio comes from its vanishing points (Zhang and He 2007, "Whiteboard
scanning and image enhancement").
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

import numpy as np
from PIL import Image

from ..errors import Option, UsageError
from ..image.arrays import Floats, Pixels, Shape, depth_of, to_depth, to_float
from ..image.resampling import in_bands
from .material import Material

# (..., 2) points in the result -> their sources in the photo; both as (y, x) in 0..1.
InverseMap = Callable[[Floats], Floats]

MESH_CELLS = 32  # per side, each mapped bilinearly: more is more exact, and slower
DEFAULT_FOCAL_LENGTH = 0.65  # over the diagonal: a phone's, used if it cannot be estimated
FOCAL_LENGTH_RANGE = (0.4, 3.0)  # estimates outside it are rejected
MIN_FORESHORTENING = 0.04  # of both pairs of edges, for the focal length to be estimated


def warp(photo: Material, inverse_map: InverseMap, shape: Shape) -> Material:
    """Warp all maps alike. Pixels whose source is outside the photo are marked unusable."""
    xs = np.unique(np.linspace(0, shape[1], MESH_CELLS + 1).round()).astype(int)

    def warp_map(pixels: Pixels, kernel: Image.Resampling) -> Pixels:
        is_8_bit = pixels.dtype == np.uint8
        planes = [pixels.squeeze()] if is_8_bit else np.moveaxis(to_float(pixels), 2, 0)
        images = [Image.fromarray(plane) for plane in planes]

        def band(rows: slice) -> Pixels:
            count = -(-MESH_CELLS * (rows.stop - rows.start) // shape[0])
            ys = np.unique(np.linspace(rows.start, rows.stop, count + 1).round()).astype(int)
            points = np.stack(np.meshgrid(ys, xs, indexing="ij"), 2) / shape
            nodes = inverse_map(points) * photo.shape
            ys -= rows.start
            mesh = [
                ((xs[a], ys[c], xs[b], ys[d]), nodes[[c, d, d, c], [a, a, b, b], ::-1].ravel())
                for (c, d), (a, b) in product(pairwise(range(len(ys))), pairwise(range(len(xs))))
            ]
            size = shape[1], rows.stop - rows.start
            parts = (image.transform(size, Image.Transform.MESH, mesh, kernel) for image in images)
            warped: Pixels = np.dstack([np.asarray(part) for part in parts])
            return warped if is_8_bit else to_depth(warped, depth_of(pixels))

        return in_bands((*shape, pixels.shape[2]), pixels.dtype, band)

    usable = warp_map(photo.mask()[..., None].view(np.uint8), Image.Resampling.NEAREST)[..., 0] > 0
    return Material.of(
        {k: warp_map(v, Image.Resampling.BICUBIC) for k, v in photo.maps.items()}, usable
    )


def rectify(photo: Material, corners: Sequence[tuple[float, float]]) -> Material:
    """A head-on view of the rectangle with these four (x, y) corners, given in any order."""
    points = _clockwise(np.array(corners, float), photo.shape)
    # The homography that takes the unit square to the corners.
    homogeneous = np.column_stack([points, np.ones(4)])
    weights = np.linalg.solve((homogeneous[[1, 3, 0]] * [[1], [1], [-1]]).T, homogeneous[2])
    right, below, origin = homogeneous[[1, 3, 0]] * weights[:, None]
    across, down = right - origin, below - origin

    def inverse_map(at: Floats) -> Floats:
        projected = origin + at[..., :1] * down + at[..., 1:] * across
        return np.asarray(projected[..., 1::-1] / projected[..., 2:] / photo.shape)

    top, side, bottom, other = np.linalg.norm(points - np.roll(points, -1, 0), axis=1)
    aspect = _true_aspect(across / origin[2], down / origin[2], photo.shape)
    # Keep the photo's resolution: the far end is enlarged, and the near end hardly shrunk.
    area = max(top, bottom) * max(side, other)
    shape = max(1, round((area / aspect) ** 0.5)), max(1, round((area * aspect) ** 0.5))
    return warp(photo, inverse_map, shape)


def _clockwise(points: Floats, shape: Shape) -> Floats:
    """Validate (4, 2) corners (x, y), and order them clockwise from the top left."""
    if points.shape != (4, 2) or not ((points >= 0) & (points <= shape[::-1])).all():
        raise UsageError(
            Option("corners"), f" needs four points in the photo's {shape[1]}x{shape[0]} pixels"
        )
    x, y = (points - points.mean(0)).T
    points = points[np.argsort(np.arctan2(y, x))]
    points = np.roll(points, -int(points.sum(1).argmin()), 0)
    edges = np.roll(points, -1, 0) - points
    if np.linalg.det(np.stack([edges, np.roll(edges, -1, 0)], 1)).min() < 1:
        raise UsageError(Option("corners"), " must be those of a rectangle: none inside or in line")
    return points


def _true_aspect(across: Floats, down: Floats, shape: Shape) -> float:
    """Width over height, given that the sides towards the two vanishing points are orthogonal."""
    centre, diagonal = np.array(shape[::-1]) / 2, float(np.hypot(*shape))
    u, v = (side[:2] - centre * side[2] for side in (across, down))
    focal_length = DEFAULT_FOCAL_LENGTH
    if min(abs(across[2]), abs(down[2])) > MIN_FORESHORTENING:
        measured = np.sqrt(max(0.0, -(u @ v) / (across[2] * down[2]))) / diagonal
        if FOCAL_LENGTH_RANGE[0] < measured < FOCAL_LENGTH_RANGE[1]:
            focal_length = measured
    width, height = (
        np.hypot(np.hypot(*a), focal_length * diagonal * b[2]) for a, b in [(u, across), (v, down)]
    )
    return float(width / height)
