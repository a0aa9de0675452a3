"""Automatic rectification: remove the tilt and perspective of a hand-held photo.

A periodic photo is corrected by a quadratic warp fitted to its lattice phase. For any other, the
slopes of its long joints are found by summing edges along lines, as in a Radon transform.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Mask, Plane
from ..image.resampling import resize_mask, shape_within
from .lattice import Lattice, find_lattice
from .material import Material, resize_material
from .warping import InverseMap, warp

MAX_TILT = np.radians(10)  # a pattern further off the axes is taken to be diagonal on purpose
MIN_SHIFT = 0.004  # of the photo's side; a straighter photo is not worth resampling
CONVERGED_SHIFT = 0.025  # a smaller correction ends the iteration
MAX_SHIFT = 0.15  # more means that the pattern was misread
MAX_ITERATIONS = 3  # more remove a stronger perspective, and take longer
TRIAL_SIDE = 560  # resolution of the iterations after the first

STRIPS = 14  # vertical strips whose edge profiles are aligned: more are noisier
MAX_SLOPE = 0.17  # of the photo, over its width: about ten degrees
MIN_CORRELATION = 0.15  # between aligned strips: less takes strata for joints
PEAK_PROMINENCE = 3.0  # of the best slope's score over the others: less accepts chance


def straighten(photo: Material, lattice: Lattice) -> Material | None:
    """The photo, warped so that its pattern is regular and level. None if it is already."""
    steps: list[InverseMap] = []

    def inverse_map(at: Floats) -> Floats:
        for step in reversed(steps):
            at = step(at)
        return at

    color = Material({"color": photo.maps["color"]}, photo.usable)
    current, small = color, None
    while (step := _correction(lattice, current.mask())) and MIN_SHIFT < _max_displacement(
        step
    ) < MAX_SHIFT:
        steps.append(step)
        if len(steps) == MAX_ITERATIONS or _max_displacement(step) < CONVERGED_SHIFT:
            break
        small = small or resize_material(color, shape_within(photo.shape, TRIAL_SIDE))
        current = warp(small, inverse_map, small.shape).filled()
        lattice = find_lattice([current.maps["color"]], [False])
    return warp(photo, inverse_map, photo.shape).filled() if steps else None


def _correction(lattice: Lattice, usable: Mask) -> InverseMap | None:
    if len(lattice.even_waves):
        return _warp_from_lattice(lattice, usable)
    return _warp_from_joints(lattice.features[0], np.array(usable.shape))


def _max_displacement(inverse_map: InverseMap) -> float:
    points = np.indices((5, 5)).T / 4
    return float(np.abs(inverse_map(points) - points).max())


def _warp_from_joints(features: NDArray[np.float32], shape: Floats) -> InverseMap | None:
    if min(features.shape[1:]) < 4 * STRIPS:
        return None
    horizontal, vertical = joint_slopes(features[1]), joint_slopes(features[2].T)
    # If joints run only one way, assume a rotation rather than a shear.
    ratio = (shape[0] / shape[1]) ** 2
    if horizontal is not None:
        dy = horizontal
        dx = np.full(2, -horizontal.mean() * ratio) if vertical is None else vertical
    elif vertical is not None:
        dy, dx = np.full(2, -vertical.mean() / ratio), vertical
    else:
        return None

    def inverse_map(at: Floats) -> Floats:
        y, x = at[..., 0], at[..., 1]
        rises = [
            (x - 0.5) * (dy[0] + np.diff(dy) * y),
            (y - 0.5) * (dx[0] + np.diff(dx) * x),
        ]
        return np.asarray(at + np.stack(rises, -1))

    return inverse_map


def _warp_from_lattice(lattice: Lattice, usable: Mask) -> InverseMap:
    shape, drift = np.array(usable.shape), lattice.drifts[0]
    axes = (np.linspace(0, 1, n) for n in drift.shape[:2])
    points = np.stack(np.meshgrid(*axes, indexing="ij"), 2)
    known = resize_mask(usable, (drift.shape[0], drift.shape[1]))
    coefficients = _fit_phase_quadratic(drift, points - 0.5, known)
    coefficients = coefficients @ np.linalg.pinv(lattice.waves).T / shape
    rotation = _levelling_rotation(lattice.waves)

    def inverse_map(at: Floats) -> Floats:
        found = even = (at - 0.5) * shape @ rotation / shape
        for _ in range(6):  # invert the quadratic by fixed-point iteration
            found = even - _quadratic_terms(found) @ coefficients
        return np.asarray(found + 0.5)

    return inverse_map


def _quadratic_terms(at: Floats) -> Floats:
    y, x = at[..., 0], at[..., 1]
    return np.stack([y, x, y * y, x * y, x * x], -1)


def _fit_phase_quadratic(drift: Floats, points: Floats, known: Mask) -> Floats:
    """(5, n) coefficients of a quadratic fit to the n phase offsets, in turns.

    The fit is robust: iteratively reweighted least squares with Cauchy weights.
    """
    known = known if known.mean() > 0.3 else np.ones_like(known)

    def differences(field: Floats) -> Floats:
        return np.concatenate(
            [np.diff(field, axis=0)[known[1:]], np.diff(field, axis=1)[known[:, 1:]]]
        )

    # Fit the wrapped differences between neighbours, which avoids phase unwrapping.
    rises, runs = (differences(drift) + 0.5) % 1 - 0.5, differences(_quadratic_terms(points))
    weights = np.ones_like(rises)
    for _ in range(5):
        fits = [
            np.linalg.lstsq(runs * w[:, None], rise * w, rcond=None)[0]
            for rise, w in zip(rises.T, weights.T, strict=True)
        ]
        residuals = np.abs(rises - runs @ np.transpose(fits))
        weights = 1 / np.sqrt(1 + (residuals / (3 * np.median(residuals, 0) + 1e-6)) ** 2)
    return np.transpose(fits)


def _levelling_rotation(frequencies: Floats) -> Floats:
    """The (2, 2) rotation from level coordinates to the photo's tilted ones."""
    tilt = (np.arctan2(frequencies[0, 1], frequencies[0, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    tilt = tilt if abs(tilt) < MAX_TILT else 0.0
    return np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])


def joint_slopes(edges: Plane) -> Floats | None:
    """How far joints drop from the left edge to the right: (2,), at the top and at the bottom.

    `edges` is the (h, w) strength of horizontal edges. The drops are shares of the height. None if
    there are no long joints.
    """
    height = len(edges)
    profiles = np.stack([part.mean(1) for part in np.array_split(edges, STRIPS, 1)])
    profiles -= ndimage.uniform_filter1d(profiles, 15, 1)
    rises = np.arange(-MAX_SLOPE * height, MAX_SLOPE * height, 1.5)
    rows = _strip_correlation(profiles, np.stack([rises, rises], 1))
    # Each third of the photo votes for its own slope, since perspective makes them differ.
    votes = np.stack([part.sum(1) for part in np.array_split(rows, 3, 1)])
    top, bottom = np.meshgrid(*[np.arange(len(rises))] * 2, indexing="ij")
    totals = votes[0, top] + votes[1, (top + bottom) // 2] + votes[2, bottom]
    upper, lower = rises[list(np.unravel_index(totals.argmax(), totals.shape))]
    best = np.array([1.25 * upper - 0.25 * lower, 1.25 * lower - 0.25 * upper])
    for step in (2.0, 0.5):
        trials = best + step * (np.indices((5, 5)).reshape(2, -1).T - 2)
        scores = _strip_correlation(profiles, trials).sum(1)
        best = trials[scores.argmax()]
    chance = np.quantile(np.abs(rows.sum(1)), 0.75)
    stands_out = scores.max() > max(
        PEAK_PROMINENCE * chance, MIN_CORRELATION * STRIPS * (profiles**2).sum()
    )
    return best / height if stands_out else None


def _strip_correlation(profiles: Plane, trials: Floats) -> NDArray[np.float32]:
    """(n, 2) trial drops, in rows -> (n, h) sums of products of strip pairs along each line."""
    height = profiles.shape[1]
    rows = np.arange(height, dtype=np.float32)
    trials = trials.astype(np.float32)
    rise = trials[:, :1] + (trials[:, 1:] - trials[:, :1]) * (rows / height)
    total, squares = np.zeros_like(rise), np.zeros_like(rise)
    for i, profile in enumerate(np.pad(profiles, ((0, 0), (1, 1)))):
        at = rows + rise * np.float32((i + 0.5) / STRIPS - 0.5) + np.float32(1.5)
        along = profile.take(at.astype(np.intp), mode="clip")
        total += along
        squares += along * along
    return np.asarray(total * total - squares)
