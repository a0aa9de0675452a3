"""Shape from texture: the vanishing line under which all windows have the same spectrum.

The texture is assumed to be homogeneous (Malik and Rosenholtz 1997). Log-polar spectra are
resampled as they would be seen square on, and registered to their mean by Gauss-Newton steps, as in
Lucas-Kanade. Each window's contrast and blur are nuisance parameters, so that a flash or a shallow
depth of field does not pass for distance.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Floats
from .local_spectra import ANGLES, Spectra

SECTORS = 18  # angular bins
RING = np.log(2) / 4  # width of a radial bin, in log frequency
LOWEST = 3.0  # cycles per window, at the first ring
HIGHEST = 0.25  # cycles per pixel: finer detail shows the lens and the noise, which do not recede
MAX_EXCESS = 2.5  # log power over the expected, beyond which a bin counts no more
STEPS = 8
MAX_STEP, CONVERGED = 0.5, 0.015  # of the perspective, in one step
MIN_NEARNESS = 0.25  # a window farther than four times the centre is left out
CORRELATION = 1.2  # windows' sides, over which their errors are taken to be correlated
MIN_SIGNIFICANCE = 4.0  # standard errors
MAX_ERROR = (0.07, 0.03)  # a constant, and a share of the estimate; a few uneven planks give more

# Generators of a window's deformation: scale, stretch along the axes and the diagonals, rotation.
_GENERATORS = np.array([[[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1], [1, 0]]])


@dataclass(frozen=True)
class Measurement:
    """value: (2,). precision: (2, 2), the inverse of its covariance."""

    value: Floats
    precision: Floats

    @property
    def size(self) -> float:
        return float(np.linalg.norm(self.value))

    @property
    def significance(self) -> float:
        """In standard errors from zero."""
        return float(np.sqrt(self.value @ self.precision @ self.value))


@dataclass(frozen=True)
class Gradient:
    """Estimates of the perspective g, where 1 + g·p is a point's nearness over the centre's.

    joint: from all the evidence. by_scale, by_shape: from the change of size alone, and from that
    of foreshortening and direction alone. halves: from the far half alone, and the near one.
    """

    joint: Measurement
    by_scale: Measurement
    by_shape: Measurement
    halves: tuple[Measurement, Measurement]

    @property
    def is_reliable(self) -> bool:
        g, size, significance = self.joint.value, self.joint.size, self.joint.significance
        return (
            significance > MIN_SIGNIFICANCE
            and size / significance < MAX_ERROR[0] + MAX_ERROR[1] * size
            and all(half.value @ g > 0 for half in self.halves)  # a stain shows in only one
        )


def texture_gradient(spectra: Spectra) -> Gradient:
    logs, points = log_polar(spectra), spectra.centres
    joint, by_scale, by_shape = _registered(logs, points, spectra.side)
    far, near = (
        _registered(logs[half], points[half], spectra.side)[0]
        for half in np.array_split(np.argsort(points @ joint.value), 2)
    )
    return Gradient(joint, by_scale, by_shape, (far, near))


def _registered(logs: Floats, points: Floats, side: float) -> list[Measurement]:
    """The perspective by all the evidence, by scale alone and by shape alone."""
    perspective, step = np.zeros(2), np.zeros(2)
    for _ in range(STEPS):
        perspective = perspective + step * min(1, MAX_STEP / (np.linalg.norm(step) + 1e-9))
        normal, scores = _linearised(logs, points, perspective)
        effects = _deformations(points, perspective)
        step = _regression(normal, scores, effects, points / side).value
        if np.linalg.norm(step) < CONVERGED:
            break
    is_scale = np.array([1, 0, 0, 0])[:, None]
    steps = (
        _regression(normal, scores, effects * kept, points / side)
        for kept in (1, is_scale, 1 - is_scale)
    )
    return [Measurement(perspective + step.value, step.precision) for step in steps]


def log_polar(spectra: Spectra) -> Floats:
    """(n, SECTORS, rings) log power."""
    rings = np.arange(np.log(LOWEST), np.log(HIGHEST * spectra.pixels), RING)
    widths = np.maximum(RING * np.exp(rings), 1.2)
    radial = (1 - np.abs(spectra.frequencies[:, None] - np.exp(rings)) / widths).clip(0)
    turns = (np.arange(ANGLES) / ANGLES - np.arange(SECTORS)[:, None] / SECTORS + 0.5) % 1 - 0.5
    angular = np.exp(-0.5 * (turns * SECTORS / 0.7) ** 2)
    radial, angular = radial / radial.sum(0), angular / angular.sum(1, keepdims=True)
    return np.asarray(np.log(angular.astype("f") @ (spectra.power @ radial.astype("f"))), float)


def unwarped(logs: Floats, jacobians: Floats) -> tuple[Floats, Floats]:
    """The log-polar spectra of n windows after each is mapped by its (2, 2) Jacobian.

    Also the ring that each value was read from, which may lie outside the spectrum.
    """
    angles = np.arange(SECTORS) * np.pi / SECTORS
    seen = np.stack([np.cos(angles), np.sin(angles)], 1) @ jacobians
    sector = np.arctan2(seen[..., 1], seen[..., 0]) % np.pi * SECTORS / np.pi
    ring = np.log(np.linalg.norm(seen, axis=2))[..., None] / RING + np.arange(logs.shape[2])
    at = np.broadcast_arrays(np.arange(len(logs))[:, None, None], sector[..., None], ring)
    closed = np.concatenate([logs, logs[:, :1]], 1)
    return ndimage.map_coordinates(closed, at, order=1, mode="nearest"), ring


def _jacobians(points: Floats, perspective: Floats) -> Floats:
    """(n, 2, 2) of p -> p / (1 + g·p)."""
    nearness = np.maximum(1 + points @ perspective, MIN_NEARNESS)[:, None, None]
    return np.asarray((np.eye(2) - points[:, :, None] * perspective / nearness) / nearness)


def _deformations(points: Floats, perspective: Floats) -> Floats:
    """(n, 4, 2): how each window's frequencies deform, by generator, as the perspective changes."""
    jacobians = _jacobians(points, perspective)
    inverses = np.linalg.inv(jacobians)
    changes = [
        (_jacobians(points, perspective + step) - jacobians) @ inverses / 1e-5
        for step in 1e-5 * np.eye(2)
    ]
    return np.asarray(np.einsum("cnji,gij->ngc", changes, _GENERATORS) / 2)


def _linearised(logs: Floats, points: Floats, perspective: Floats) -> tuple[Floats, Floats]:
    """Each window's normal equations (n, 4, 4), (n, 4) for its deformation."""
    count, _, rings = logs.shape
    warped, ring = unwarped(logs, _jacobians(points, perspective))
    # A bin's variance falls with the number of frequencies in it, down to the texture's own.
    weights = np.minimum(ring + 1, rings - ring).clip(0, 1) / (1 + 12 * np.exp(-2 * RING * ring))
    weights *= (1 + points @ perspective > MIN_NEARNESS)[:, None, None]
    weights += 1e-9
    nuisances = np.stack([np.ones_like(ring), np.exp(2 * RING * (ring - rings))], -1)
    nuisances, weights = nuisances.reshape(count, -1, 2), weights.reshape(count, -1, 1)
    weighted = (nuisances * weights).swapaxes(1, 2)
    projection = np.linalg.solve(weighted @ nuisances + 1e-9 * np.eye(2), weighted)

    def unexplained(values: Floats) -> Floats:
        return np.asarray(values - nuisances @ (projection @ values))

    warped = warped.reshape(count, -1, 1)
    mean = (warped * weights).sum(0) / weights.sum(0)
    offsets = nuisances @ (projection @ (warped - mean))
    for _ in range(2):
        offsets += nuisances @ (projection @ _excess(warped - mean - offsets))
        mean += (_excess(warped - mean - offsets) * weights).sum(0) / weights.sum(0)
    residuals = unexplained(_excess(warped - mean - offsets))
    misfit = (residuals**2 * weights).sum(1) / weights.sum(1)
    weights = weights / (misfit + 2 * np.median(misfit) + 1e-9)[:, None]
    mean = mean.reshape(SECTORS, rings)
    design = unexplained(_sensitivities(mean).reshape(-1, 4))
    weighted = (design * weights).swapaxes(1, 2)
    return weighted @ design, -(weighted @ residuals)[..., 0]


def _excess(log_ratios: Floats) -> Floats:
    """The residual of Whittle's likelihood. A logarithm's would be biased where lines are few."""
    return np.asarray(np.expm1(log_ratios.clip(None, MAX_EXCESS)))


def _sensitivities(spectrum: Floats) -> Floats:
    """(SECTORS, rings) -> (SECTORS, rings, 4) derivatives of a log spectrum, by generator."""
    outward = np.gradient(spectrum, RING, axis=1)
    around = (np.roll(spectrum, -1, 0) - np.roll(spectrum, 1, 0)) * SECTORS / (2 * np.pi)
    doubled = np.arange(SECTORS)[:, None] * 2 * np.pi / SECTORS
    cos, sin = np.cos(doubled), np.sin(doubled)
    parts = [outward, cos * outward - sin * around, sin * outward + cos * around, around]
    return np.stack(parts, -1)


def _regression(normal: Floats, scores: Floats, effects: Floats, places: Floats) -> Measurement:
    """The least-squares step, with standard errors that allow for spatial correlation (Conley)."""
    # A deformation that all windows share only changes their mean.
    effects = effects - np.linalg.pinv(normal.sum(0)) @ (normal @ effects).sum(0)
    curvatures = effects.swapaxes(1, 2) @ normal @ effects
    pulls = np.einsum("ngc,ng->nc", effects, scores)
    total = curvatures.sum(0) + 1e-6 * np.eye(2)
    step = np.linalg.solve(total, pulls.sum(0))
    pulls = pulls - curvatures @ step
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    spread = pulls.T @ np.exp(-((distances / CORRELATION) ** 2)) @ pulls + 1e-6 * np.eye(2)
    return Measurement(step, total @ np.linalg.solve(spread, total))
