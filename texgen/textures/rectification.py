"""Automatic rectification: estimate the view, frame the sharp near part, and resample it once."""

import math

import numpy as np

from ..errors import Option, TexgenError
from ..image.arrays import Floats, Mask, Shape
from ..image.lens import Lens
from ..image.resampling import resize_mask, thumbnail
from ..progress import SILENT, Progress
from .cropping import clear_part
from .local_spectra import Spectra, local_spectra
from .long_lines import aligned
from .material import Material
from .texture_gradient import texture_gradient
from .vanishing_points import find_families
from .view import View, fit_view, is_unexplained
from .warping import warp

ANALYSIS_SIDE = 640  # larger finds thinner joints, and takes longer
MAX_TILT = math.radians(60)  # beyond it, even the near part is a smear
MIN_NEARNESS = 0.5  # over the near edge's: less keeps more stones, and softer ones
MAX_DEFOCUS = 1.2  # log power that fine detail may lose towards the far edge
MIN_KEPT = 0.45  # of the photo, however soft or far
FRAME_SAMPLES = 192  # along a side, when the largest rectangle is sought
MAX_TOUCH_UP = 0.05  # of the diagonal, by which a rectangle from four corners is still corrected


def auto_rectify(photo: Material, progress: Progress = SILENT) -> Material:
    """The photo as if taken square on and level. It is returned untouched if it was."""
    lens = photo.lens or Lens(math.nan)
    spectra = analyse(photo)
    view = spectra and estimate_view(spectra, photo.lens)
    if not (spectra and view):
        return photo
    corners = (np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) - lens.centre[::-1]) * photo.shape[::-1]
    corners /= np.hypot(*photo.shape)
    if math.isinf(lens.focal_length):
        moved = _projected(view.homography, corners) - corners
        if np.abs(moved).max() > MAX_TOUCH_UP:
            return photo
    to_photo, shape = _frame(view, corners, _farthest(view, spectra), np.hypot(*photo.shape))
    progress.note(_description(view))
    return warp(photo, to_photo, shape).filled()


def analyse(photo: Material) -> Spectra | None:
    color = thumbnail(photo.guide, ANALYSIS_SIDE)
    shape = color.shape[0], color.shape[1]
    usable = np.ones(shape, bool) if photo.usable is None else resize_mask(photo.usable, shape)
    return local_spectra(color, usable, photo.lens.centre if photo.lens else (0.5, 0.5))


def estimate_view(spectra: Spectra, lens: Lens | None) -> View | None:
    """None for a photo that is square on and level. Stops if it recedes, and no view fits."""
    families = [aligned(family, spectra) for family in find_families(spectra)]
    gradient = texture_gradient(spectra)
    if lens and math.isinf(lens.focal_length):
        return fit_view(families, gradient, None)
    view = fit_view(families, gradient, lens and lens.focal_length)
    is_steep = view is not None and view.tilt > MAX_TILT
    if is_steep or is_unexplained(view, families, gradient):
        cause = "too steeply" if is_steep else "but not as one flat plane does"
        raise TexgenError(
            f"the surface recedes, {cause}; give a rectangle on it as ",
            Option("corners"),
            ", or take a photo from straight above",
        )
    return view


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
    """The largest upright rectangle of the surface that the kept part of the photo shows.

    Returns its homography for `warp`, and its shape, which has as many pixels as it had there.
    """
    inverse = np.linalg.inv(view.homography)
    grid = _grid(corners[0], corners[3], 64).reshape(-1, 2)
    seen = _projected(view.homography, grid[1 + grid @ view.perspective >= farthest])
    nodes = _grid(seen.min(0), seen.max(0), FRAME_SAMPLES + 1)
    points = _projected(inverse, nodes)
    is_kept: Mask = ((points > corners[0]) & (points < corners[3])).all(2)
    is_kept &= 1 + points @ view.perspective >= farthest
    rows, columns = clear_part(is_kept)
    first, last = nodes[rows.start, columns.start], nodes[rows.stop - 1, columns.stop - 1]
    quad = _projected(inverse, _grid(first, last, 2)) * diagonal
    area = abs(np.linalg.det([quad[1, 1] - quad[0, 0], quad[1, 0] - quad[0, 1]])) / 2
    width, height = np.maximum(1, (last - first) * np.sqrt(area / np.prod(last - first)))
    step = (last[0] - first[0]) / width
    to_surface = [[step, 0, first[0]], [0, step, first[1]], [0, 0, 1]]
    left, top = -corners[0] * diagonal
    to_pixels = np.array([[diagonal, 0, left], [0, diagonal, top], [0, 0, 1]])
    return to_pixels @ inverse @ to_surface, (int(height), int(width))


def _grid(first: Floats, last: Floats, count: int) -> Floats:
    """(count, count, 2) points (x, y) from one corner to the other, row by row."""
    return np.stack(np.meshgrid(*np.linspace(first, last, count).T), 2)
