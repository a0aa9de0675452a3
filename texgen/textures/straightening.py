"""Level a photo's courses: undo the slight tilt and perspective of a hand-held shot."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..material import Image
from .pattern import Floats

MOST_TILT = np.radians(10)  # a pattern further off the axes is taken to be diagonal on purpose
LEAST_SHIFT = 2.0  # pixels; a straighter photo is not worth resampling
MOST_SHIFT = 0.15  # of the photo's side; more means that the pattern was misread
GRID = 48


def straighten(
    image: Image, usable: NDArray[np.bool_], waves: Floats, phase: NDArray[np.float32]
) -> tuple[Image, NDArray[np.bool_]] | None:
    """Warp (h, w, c) so that its (n, 2) waves are even and level. None if they are already.

    phase: (h, w, n) turns. Corners that the warp leaves empty come back unusable.
    """
    shape = np.array(usable.shape)
    bend, turn = _bend(phase, usable, waves), _levelling(waves)
    middle = (shape - 1) / 2

    def sources(at: Floats) -> Floats:
        """Where the straight picture's (..., 2) pixels lie in the photo."""
        even = (at - middle) @ turn
        found = even
        for _ in range(6):
            found = even - _terms(found / shape) @ bend
        return np.asarray(found + middle)

    coarse = np.stack(np.meshgrid(*(np.linspace(0, n - 1, GRID) for n in shape), indexing="ij"), 2)
    shifts = sources(coarse) - coarse
    if not LEAST_SHIFT < np.abs(shifts).max() < MOST_SHIFT * shape.max():
        return None
    at = np.indices(usable.shape, np.float32)
    for axis in (0, 1):
        at[axis] += ndimage.zoom(shifts[..., axis], shape / GRID, order=1, mode="nearest")
    # A fifth-order spline, because a cubic one visibly dulls the grain between pixels.
    planes = [
        ndimage.map_coordinates(p, at, order=5, mode="mirror") for p in image.transpose(2, 0, 1)
    ]
    return np.stack(planes, 2), ndimage.map_coordinates(usable, at, order=0)


def _terms(at: Floats) -> Floats:
    y, x = at[..., 0], at[..., 1]
    return np.stack([y, x, y * y, x * y, x * x], -1)


def _bend(phase: NDArray[np.float32], usable: NDArray[np.bool_], waves: Floats) -> Floats:
    """(5, 2): a quadratic for how far, in pixels, the pattern has run ahead of its waves."""
    shape = np.array(usable.shape)
    at = np.stack(
        np.meshgrid(*(np.arange(0, n, max(1, n // GRID)) for n in shape), indexing="ij"), 2
    )
    drift = phase[at[..., 0], at[..., 1]] - at @ waves.T
    terms, known = _terms((at - (shape - 1) / 2) / shape), usable[at[..., 0], at[..., 1]]

    def steps(field: Floats) -> Floats:
        return np.concatenate(
            [np.diff(field, axis=0)[known[1:]], np.diff(field, axis=1)[known[:, 1:]]]
        )

    # Fitted to the steps between places, since the phase itself wraps round.
    rises, runs = (steps(drift) + 0.5) % 1 - 0.5, steps(terms)
    weights = np.ones((len(runs), 1))
    for _ in range(5):
        fit = np.linalg.lstsq(runs * weights, rises * weights, rcond=None)[0]
        miss = np.linalg.norm(rises - runs @ fit, axis=1, keepdims=True)
        weights = 1 / np.sqrt(1 + (miss / (3 * miss.mean() + 1e-6)) ** 2)
    return np.asarray(fit @ np.linalg.pinv(waves).T)


def _levelling(waves: Floats) -> Floats:
    """The (2, 2) rotation that takes level pixels to the photo's tilted ones."""
    tilt = (np.arctan2(waves[0, 1], waves[0, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    tilt = tilt if abs(tilt) < MOST_TILT else 0.0
    return np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
