"""Automatic rectification: estimate the view, frame the sharp near part, and resample it once."""

import math

import numpy as np

from ..errors import Option, TexgenError
from ..image.arrays import Floats, Shape
from ..image.lens import Lens
from ..image.resampling import resize_mask, thumbnail
from ..progress import SILENT, Progress
from .local_spectra import Spectra, local_spectra
from .long_lines import confirmed
from .material import Material
from .texture_gradient import texture_gradient
from .vanishing_points import find_families
from .view import View, fit_view, is_unexplained
from .warping import SQUARE_ON, warp

ANALYSIS_SIDE = 640  # larger finds thinner joints, and takes longer
MAX_TILT = math.radians(60)  # beyond it, even the near part is a smear
MIN_NEARNESS = 0.5  # over the near edge's: less keeps more stones, and softer ones
MAX_DEFOCUS = 0.8  # log power that fine detail may lose towards the far edge
MIN_KEPT = 0.45  # of the photo, however soft or far
FRAME_SAMPLES = 400  # heights that are tried for the frame's top and bottom
SQUARENESS = 2.0  # how much more its shorter side counts, since tiles are mostly square
NEAR_PREFERENCE = 3.0  # 0 frames the most ground, and 4.5 the most pixels of the photo
MAX_TOUCH_UP = 0.05  # of the diagonal, by which a rectangle from four corners is still corrected


class UnknownViewError(TexgenError):
    """The surface plainly recedes, and no view of a plane fits. photo: which, among several."""

    photo = 0


def auto_rectify(photo: Material, progress: Progress = SILENT) -> Material:
    """The photo as if taken square on and level. It is returned untouched if it was."""
    if not (found := _find_frame(photo)):
        return photo
    view, to_photo, shape = found
    progress.note(_description(view))
    return warp(photo, to_photo, shape).filled()


def find_corners(photo: Material) -> list[tuple[float, float]] | None:
    """The (x, y) corners of the rectangle that `auto_rectify` keeps, clockwise."""
    if not (found := _find_frame(photo)):
        return None
    _, to_photo, shape = found
    corners = _corners(np.zeros(2), np.array(shape[::-1], float))[[0, 1, 3, 2]]
    return [(x, y) for x, y in _projected(to_photo, corners).tolist()]


def _find_frame(photo: Material) -> tuple[View, Floats, Shape] | None:
    spectra = analyse(photo)
    view = spectra and estimate_view(spectra, photo.lens)
    if not (spectra and view):
        return None
    diagonal = math.hypot(*photo.shape)
    size = np.array(photo.shape[::-1]) / diagonal
    corners = _corners(np.zeros(2), size) - _centre(photo)[::-1] * size
    if _is_rectified(photo.lens):
        moved = _projected(view.homography, corners) - corners
        if np.abs(moved).max() > MAX_TOUCH_UP:
            return None
    return view, *_frame(view, corners, _farthest(view, spectra), diagonal)


def analyse(photo: Material) -> Spectra | None:
    color = thumbnail(photo.guide, ANALYSIS_SIDE)
    shape = color.shape[0], color.shape[1]
    usable = np.ones(shape, bool) if photo.usable is None else resize_mask(photo.usable, shape)
    return local_spectra(color, usable, _centre(photo))


def estimate_view(spectra: Spectra, lens: Lens | None) -> View | None:
    """None for a photo that is square on and level. Stops if it recedes, and no view fits."""
    families = confirmed(find_families(spectra), spectra)
    gradient = texture_gradient(spectra)
    if _is_rectified(lens):
        return fit_view(families, gradient, None)
    view = fit_view(families, gradient, lens.focal_length if lens else None)
    is_steep = view is not None and view.tilt > MAX_TILT
    if is_steep or is_unexplained(view, families, gradient):
        cause = "too steeply to straighten" if is_steep else "but not as one flat plane does"
        raise UnknownViewError(
            f"the surface recedes, {cause}; mark a rectangle on it with ",
            Option("corners"),
            ", or photograph it square on",
        )
    return view


def _centre(photo: Material) -> tuple[float, float]:
    return photo.lens.centre if photo.lens else (0.5, 0.5)


def _is_rectified(lens: Lens | None) -> bool:
    return lens is not None and lens.focal_length == SQUARE_ON.focal_length


def _description(view: View) -> str:
    tilt, turn = abs(math.degrees(view.tilt)), abs(math.degrees(view.rotation))
    parts = [f"tilted {tilt:.0f}°"] if tilt >= 0.5 else []
    if turn >= 0.05 or not parts:
        parts.append(f"turned {turn:.{int(turn < 10)}f}°")
    return f"Straightened the photo, which was {' and '.join(parts)}."


def _farthest(view: View, spectra: Spectra) -> float:
    """The least nearness that is kept: beyond it the photo is too coarse, or out of focus."""
    nearness = 1 + spectra.centres @ view.perspective
    limit = MIN_NEARNESS * nearness.max()
    if np.ptp(nearness) > 0.2:
        fine, coarse = (spectra.band(*each).mean((1, 2)) for each in ((0.2, 0.4), (0.05, 0.15)))
        sharpness = np.polynomial.Polynomial.fit(nearness, np.log(fine / coarse), 2)(nearness)
        is_soft = sharpness < sharpness.max() - MAX_DEFOCUS
        limit = nearness[is_soft & (nearness < nearness[sharpness.argmax()])].max(initial=limit)
    return float(min(limit, np.quantile(nearness, 1 - MIN_KEPT)))


def _projected(homography: Floats, points: Floats) -> Floats:
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def _frame(view: View, corners: Floats, farthest: float, diagonal: float) -> tuple[Floats, Shape]:
    """The best upright rectangle of the surface that the kept part of the photo shows.

    Returns its homography for `warp`, and its shape, which has as many pixels as it had there.
    """
    inverse, (left, top), (right, bottom) = np.linalg.inv(view.homography), *corners[[0, 3]]
    edges = [[1, 0, -left], [0, 1, -top], [-1, 0, right], [0, -1, bottom]]
    half_planes = np.array([*edges, [*view.perspective, 1 - farthest]])
    half_planes[:4, 2] -= 0.5 / diagonal
    first, last = _inscribed(half_planes @ inverse, inverse[2])
    quad = _projected(np.asarray(inverse, float), _corners(first, last)) * diagonal
    area = abs(np.linalg.det([quad[3] - quad[0], quad[2] - quad[1]])) / 2
    step = np.sqrt(np.prod(last - first) / area)
    width, height = np.maximum(1, (last - first) / step)
    to_surface = [[step, 0, first[0]], [0, step, first[1]], [0, 0, 1]]
    to_pixels = diagonal * np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1 / diagonal]])
    return to_pixels @ inverse @ to_surface, (int(height), int(width))


def _inscribed(half_planes: Floats, depth: Floats) -> tuple[Floats, Floats]:
    """Two corners of a large, near, squarish rectangle where all (n, 3) · (x, y, 1) are positive.

    depth · (x, y, 1) is a point's distance along the camera's axis.
    """
    half_planes = half_planes + 1e-9 * np.array([1, 0, 0])  # so that none is parallel to x
    vertices = np.cross(half_planes[:, None], half_planes).reshape(-1, 3)
    vertices = vertices[np.abs(vertices[:, 2]) > 1e-12]
    vertices /= vertices[:, 2:]
    heights = vertices[(vertices @ half_planes.T > -1e-7).all(1), 1]
    ys = np.linspace(heights.min() + 1e-6, heights.max() - 1e-6, FRAME_SAMPLES)
    a, b, c = half_planes.T
    crossings = -(b * ys[:, None] + c) / a
    starts, ends = crossings[:, a > 0].max(1), crossings[:, a < 0].min(1)
    # The region is convex, so a rectangle fits wherever its top and bottom edges do.
    starts, ends = np.maximum.outer(starts, starts), np.minimum.outer(ends, ends)
    sides = np.sort([ends - starts, ys - ys[:, None]], 0).clip(0)
    depths = depth[0] * (starts + ends) / 2 + depth[1] * (ys + ys[:, None]) / 2 + depth[2]
    scores = sides[0] ** SQUARENESS * sides[1] / depths.clip(0.1) ** NEAR_PREFERENCE
    top, bottom = np.unravel_index(scores.argmax(), scores.shape)
    return np.array([starts[top, bottom], ys[top]]), np.array([ends[top, bottom], ys[bottom]])


def _corners(first: Floats, last: Floats) -> Floats:
    """(4, 2) points of a rectangle, row by row."""
    return np.array([first, [last[0], first[1]], [first[0], last[1]], last])
