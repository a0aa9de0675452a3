"""Find families of parallel lines (joints, planks, threads), and their vanishing points.

By the projection-slice theorem, a window's straight edges put their power on a ray of its spectrum.
Each window's rays vote for vanishing points in a Hough transform; the best is refined by robust
least squares and its votes are removed, and so on (after Ribeiro and Hancock 2000).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats
from .local_spectra import ANGLES, Spectra

MAX_FAMILIES = 4  # hexagons have three, and a shadow may add one
MAX_CONVERGENCE = 4.0  # a vanishing point may lie a quarter of the diagonal from the centre
CONVERGENCE_STEP = 0.1  # of the vote: larger is quicker, and misses faint lines
LOWEST_FREQUENCY = 4  # cycles per window; the direction of slower waves is too vague
COARSE = 12  # cycles per window, below which joints show and threads do not
BACKGROUND = 45  # degrees over which a ray is compared with its neighbours
CAPTURE = 4  # degrees: a ray this near the predicted direction belongs to the family
CLEARED = 14  # degrees on either side of a family, whose votes are removed
MIN_RAY = 0.15  # in log power over the neighbours: about what noise reaches
MIN_STRENGTH = 0.09  # a family's mean ray: less finds lines in gravel
OVERLAP = 3.0  # by which overlapping windows overcount the evidence
SCATTER_FLOOR = np.radians(0.15)  # of a ray's direction, however well the rays agree


@dataclass(frozen=True)
class Family:
    """Lines that meet at the point (cos angle, sin angle) / convergence.

    errors: the standard errors of the angle and of the convergence.
    strength: the windows' mean ray. typical: their median one.
    is_fine: they are threads or grain, with no trace at the scale of joints.
    coherence: how alike the lines are from one end of the photo to the other, where measured.
    """

    angle: float
    convergence: float
    errors: tuple[float, float]
    strength: float
    typical: float
    is_fine: bool = False
    coherence: float = 0.0

    @property
    def direction(self) -> Floats:
        return np.array([np.cos(self.angle), np.sin(self.angle)])


def find_families(spectra: Spectra) -> list[Family]:
    """Strongest first."""
    rays, coarse, points = _rays(spectra), _rays(spectra, COARSE), spectra.centres
    angles = np.arange(ANGLES) * np.pi / ANGLES
    convergences = np.arange(-MAX_CONVERGENCE, MAX_CONVERGENCE + 1e-6, CONVERGENCE_STEP)
    trials = angles[::2]
    predicted = _directions(
        points.astype(np.float32),
        trials[:, None, None].astype(np.float32),
        convergences[:, None].astype(np.float32),
    )
    bins = np.rint(predicted * np.float32(ANGLES / np.pi)).astype(np.int32) % ANGLES
    bins += np.arange(len(points), dtype=np.int32) * ANGLES
    families = []
    for _ in range(MAX_FAMILIES):
        # The root keeps a few hard edges from outvoting lines that are everywhere.
        votes = np.sqrt(rays.clip(0) + np.float32(MIN_RAY)).take(bins).sum(2)
        row, column = np.unravel_index(votes.argmax(), votes.shape)
        family = _refined(rays, points, float(trials[row]), float(convergences[column]))
        if family is None or family.strength < MIN_STRENGTH:
            break
        along = _directions(points, family.angle, family.convergence)
        families.append(replace(family, is_fine=bool(_along(coarse, along).mean() < MIN_RAY)))
        rays = np.where(np.abs(wrapped(angles - along[:, None])) < np.radians(CLEARED), 0, rays)
    return sorted(families, key=lambda family: -family.strength)


def _rays(spectra: Spectra, highest: float = np.inf) -> NDArray[np.float32]:
    """(n, ANGLES) evidence for lines in each direction.

    The logarithm favours an edge, which has every frequency, over a twill, which has one.
    """
    band = slice(*np.searchsorted(spectra.frequencies, [LOWEST_FREQUENCY, highest]))
    power, octaves = spectra.power[..., band], 1 / spectra.frequencies[band].astype(np.float32)
    rays = np.log(power + 0.5 * power.mean(1, keepdims=True)) @ (octaves / octaves.sum())
    rays -= ndimage.uniform_filter1d(rays, BACKGROUND, 1, mode="wrap")
    return np.asarray(np.roll(rays, ANGLES // 2, 1))  # a line is normal to its frequencies


def _directions(points: Floats, angle: Floats | float, convergence: Floats | float) -> Floats:
    """The angle of the family's line through each of (n, 2) points."""
    x, y = points.T
    return np.asarray(np.arctan2(np.sin(angle) - convergence * y, np.cos(angle) - convergence * x))


def wrapped(angles: Floats | float) -> Floats:
    return np.asarray((angles + np.pi / 2) % np.pi - np.pi / 2)


def _refined(
    rays: NDArray[np.float32], points: Floats, angle: float, convergence: float
) -> Family | None:
    """Gauss-Newton on the nearest rays' directions, with Cauchy weights."""
    fit = np.array([angle, convergence])
    for _ in range(2):
        measured, heights = _nearest_rays(rays, _directions(points, *fit))
        if (is_seen := heights > MIN_RAY).sum() < 6:
            return None
        for _ in range(4):
            predicted = _directions(points, *fit)
            residuals = wrapped(measured - predicted)
            nudged = [_directions(points, *(fit + step)) for step in 1e-5 * np.eye(2)]
            jacobian = wrapped(np.transpose(nudged) - predicted[:, None]) / 1e-5
            scatter = max(SCATTER_FLOOR, 1.48 * float(np.median(np.abs(residuals[is_seen]))))
            weights = is_seen * heights / (1 + (residuals / (2.4 * scatter)) ** 2)
            weighted = jacobian.T * weights
            inverse = np.linalg.inv(weighted @ jacobian + 1e-9 * np.eye(2))
            fit += inverse @ weighted @ residuals
    influence = inverse @ weighted
    errors = scatter * np.sqrt(OVERLAP * (influence**2).sum(1))
    heights = _along(rays, _directions(points, *fit))
    angle, convergence = fit.tolist()
    strengths = float(heights.mean()), float(np.median(heights))
    return Family(angle, convergence, (float(errors[0]), float(errors[1])), *strengths)


def _along(rays: NDArray[np.float32], directions: Floats) -> Floats:
    """Each window's ray in its own direction."""
    bins = np.rint(directions * ANGLES / np.pi).astype(int) % ANGLES
    return np.asarray(rays[np.arange(len(rays)), bins], float)


def _nearest_rays(rays: NDArray[np.float32], predicted: Floats) -> tuple[Floats, Floats]:
    """Each window's highest ray near a direction: its angle, by a parabola, and its height."""
    windows = np.arange(len(rays))[:, None]
    near = np.rint(predicted * ANGLES / np.pi).astype(int)[:, None] + range(-CAPTURE, CAPTURE + 1)
    peaks = near[windows, rays[windows, near % ANGLES].argmax(1)[:, None]]
    before, top, after = rays[windows, (peaks + np.arange(-1, 2)) % ANGLES].T
    is_peak = (top > before) & (top > after)
    offsets = 0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-6)
    return (peaks[:, 0] + is_peak * offsets) * np.pi / ANGLES, is_peak * top
