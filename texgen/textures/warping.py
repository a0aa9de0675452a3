"""Warp a material by a homography, and find that from the four corners of a rectangle.

The rectangle's aspect ratio comes from its vanishing points (Zhang and He 2007, "Whiteboard
scanning and image enhancement").
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from ..errors import Option, UsageError
from ..image.arrays import Floats, Pixels, Shape, depth_of, to_depth, to_float
from ..image.lens import Lens
from ..image.resampling import in_bands
from .material import Material
from .view import FOCAL_LENGTH_RANGE, PHONE_FOCAL_LENGTH

SQUARE_ON = Lens(math.inf)  # marks a picture that is rectified already
MIN_FORESHORTENING = 0.04  # of both pairs of edges, for the focal length to be estimated


def warp(photo: Material, to_photo: Floats, shape: Shape) -> Material:
    """Resample all maps once, bicubically. The result must lie inside the photo.

    to_photo: (3, 3) from the result's (x, y, 1) to the photo's, in pixels from the top left corner.
    """

    def warp_map(pixels: Pixels, kernel: Image.Resampling) -> Pixels:
        is_8_bit = pixels.dtype == np.uint8
        planes = [pixels.squeeze()] if is_8_bit else np.moveaxis(to_float(pixels), 2, 0)
        images = [Image.fromarray(plane) for plane in planes]

        def band(rows: slice) -> Pixels:
            matrix = to_photo @ [[1, 0, 0], [0, 1, rows.start], [0, 0, 1]]
            terms = (matrix / matrix[2, 2]).ravel()[:8].tolist()
            size = shape[1], rows.stop - rows.start
            parts = (
                each.transform(size, Image.Transform.PERSPECTIVE, terms, kernel) for each in images
            )
            warped: Pixels = np.dstack([np.asarray(part) for part in parts])
            return warped if is_8_bit else to_depth(warped, depth_of(pixels))

        return in_bands((*shape, pixels.shape[2]), pixels.dtype, band)

    maps = {name: warp_map(x, Image.Resampling.BICUBIC) for name, x in photo.maps.items()}
    if photo.usable is None:
        return Material(maps)
    usable = warp_map(photo.usable[..., None].view(np.uint8), Image.Resampling.NEAREST)
    return Material.of(maps, usable[..., 0] > 0)


def rectify(photo: Material, corners: Sequence[tuple[float, float]]) -> Material:
    """A head-on view of the rectangle with these four (x, y) corners, given in any order."""
    points = _clockwise(np.array(corners, float), photo.shape)
    # The homography that takes the unit square to the corners.
    homogeneous = np.column_stack([points, np.ones(4)])
    weights = np.linalg.solve((homogeneous[[1, 3, 0]] * [[1], [1], [-1]]).T, homogeneous[2])
    right, below, origin = homogeneous[[1, 3, 0]] * weights[:, None]
    across, down = right - origin, below - origin
    aspect = _true_aspect(across / origin[2], down / origin[2], photo)
    area = rectified_area(corners)
    shape = max(1, round((area / aspect) ** 0.5)), max(1, round((area * aspect) ** 0.5))
    to_photo = np.column_stack([across / shape[1], down / shape[0], origin])
    return replace(warp(photo, to_photo, shape), lens=SQUARE_ON)


def rectified_area(corners: Sequence[tuple[float, float]]) -> float:
    """Pixels that keep the resolution: the far end is enlarged, and the near end hardly shrunk."""
    points = _round_the_centre(np.array(corners, float))
    top, side, bottom, other = np.linalg.norm(points - np.roll(points, -1, 0), axis=1)
    return max(1.0, float(max(top, bottom) * max(side, other)))


def _round_the_centre(points: Floats) -> Floats:
    x, y = (points - points.mean(0)).T
    return points[np.argsort(np.arctan2(y, x))]


def _clockwise(points: Floats, shape: Shape) -> Floats:
    """Validate (4, 2) corners (x, y), and order them clockwise from the top left."""
    if points.shape != (4, 2) or not ((points >= 0) & (points <= shape[::-1])).all():
        raise UsageError(
            Option("corners"), f" needs four points in the photo's {shape[1]}x{shape[0]} pixels"
        )
    points = _round_the_centre(points)
    points = np.roll(points, -int(points.sum(1).argmin()), 0)
    edges = np.roll(points, -1, 0) - points
    if np.linalg.det(np.stack([edges, np.roll(edges, -1, 0)], 1)).min() < 1:
        raise UsageError(Option("corners"), " must be those of a rectangle: none inside or in line")
    return points


def _true_aspect(across: Floats, down: Floats, photo: Material) -> float:
    """Width over height, given that the sides towards the two vanishing points are orthogonal."""
    lens = photo.lens if photo.lens and photo.lens != SQUARE_ON else Lens(PHONE_FOCAL_LENGTH)
    centre, diagonal = np.multiply(lens.centre, photo.shape)[::-1], float(np.hypot(*photo.shape))
    u, v = (side[:2] - centre * side[2] for side in (across, down))
    focal_length = lens.focal_length
    if min(abs(across[2]), abs(down[2])) > MIN_FORESHORTENING:
        measured = np.sqrt(max(0.0, -(u @ v) / (across[2] * down[2]))) / diagonal
        if FOCAL_LENGTH_RANGE[0] < measured < FOCAL_LENGTH_RANGE[1]:
            focal_length = measured
    width, height = (
        np.hypot(np.hypot(*a), focal_length * diagonal * b[2]) for a, b in [(u, across), (v, down)]
    )
    return float(width / height)
