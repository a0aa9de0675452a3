"""Detect a scale that changes across a tile, as a photo in perspective leaves it.

Bands of the tile have their spectra compared. If the scale drifts, most of their differences go
once each is resampled by a smooth periodic function of its position: a wave, or a ramp with a jump.
Stains and stones of mixed sizes make differences too, but not such as resampling removes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Floats, Pixels, Plane
from ..image.resampling import thumbnail
from .local_spectra import local_spectra
from .texture_gradient import log_polar, unwarped

SIDE = 512  # of the analysis
STEP, STEPS = 0.1, 12  # of the log scale between two bands, and how many are tried either way
SIDEWAYS = (0.0, 0.5, 1.0)  # the share of the drift that also shows along a band; perspective's ½
MIN_BANDS = 6
MIN_DRIFT = 0.3  # in log scale; less is hard to see
MAX_RESIDUAL = 0.5  # the share of the differences that is left: more takes stains for a drift
MAX_RESIDUAL_AT_LIMIT = 0.4  # for the largest drift, which is also the best fit to unlike planks
MAX_RESIDUAL_IN_PAVING = 0.6  # the same, if joints also lie closer in one part
MIN_CROWDING = 1.35  # times closer


@dataclass(frozen=True)
class Drift:
    """Along `axis`, the largest features are `ratio` times the size of the smallest.

    residual: the share of the bands' differences that it leaves.
    """

    residual: float
    ratio: float
    axis: int


def scale_drift(color: Pixels, axes: Sequence[int], joints: Plane | None = None) -> Drift | None:
    """Of an (h, w, 3) tile along those axes, if any. A paving's `joints` are further evidence."""
    small = thumbnail(color, SIDE)
    margin = min(small.shape[:2]) // 10  # so that windows go all the way round
    padded = np.pad(small, ((0, margin), (0, margin), (0, 0)), "wrap")
    if not (spectra := local_spectra(padded, np.ones(padded.shape[:2], bool))):
        return None
    logs = log_polar(spectra)
    logs = logs.reshape(len(np.unique(spectra.centres[:, 1])), -1, *logs.shape[1:])
    fits = [_fitted(logs.mean(1 - axis), axis) for axis in axes if logs.shape[axis] >= MIN_BANDS]
    drift = min(fits, key=lambda fit: fit.residual, default=None)
    if drift is None or np.log(drift.ratio) < MIN_DRIFT:
        return None
    is_crowded = joints is not None and _crowding(joints, drift.axis) > MIN_CROWDING
    is_extreme = np.log(drift.ratio) > (STEPS - 0.5) * STEP
    limit = MAX_RESIDUAL_AT_LIMIT if is_extreme else MAX_RESIDUAL
    return drift if drift.residual < (MAX_RESIDUAL_IN_PAVING if is_crowded else limit) else None


def _crowding(joints: Plane, axis: int) -> float:
    """How many times more joint there is in the densest third of the tile than in the sparsest."""
    lengths = np.hypot(*np.gradient(joints)).mean(1 - axis)
    lengths = ndimage.uniform_filter1d(lengths, len(lengths) // 3, mode="wrap")
    return float(lengths.max() / (lengths.min() + 1e-6))


def _fitted(bands: Floats, axis: int) -> Drift:
    """The drift that best explains (n, sectors, rings) log spectra, by exhaustive search."""
    bands = ndimage.gaussian_filter(bands, (0, 0.5, 0.6), mode=["wrap", "wrap", "nearest"])
    count = len(bands)
    starts = np.arange(2 * count) / (2 * count)
    phases = ((np.arange(count) + 0.75) / count - starts[:, None]) % 1
    profiles = np.concatenate([np.cos(2 * np.pi * phases) / 2, phases, -phases])
    scales = np.arange(1, STEPS + 1)[:, None, None] * profiles
    steps = np.rint(scales[..., None] - scales[..., None, :]).astype(int) + STEPS
    first, second = np.indices((count, count))
    tables = np.array([_differences(bands, axis, share) for share in SIDEWAYS])
    residuals = tables[:, steps, first, second].mean((3, 4)).min(0)
    size = residuals.min(1).argmin() + 1
    residual = (residuals.min() + 1e-3) / (tables[0, STEPS].mean() + 1e-3)
    return Drift(residual, np.exp(size * STEP), axis)


def _differences(bands: Floats, axis: int, sideways: float) -> Floats:
    """(2 STEPS + 1, n, n) mean squared differences between bands, at each relative scale.

    Each pair meets half way. A band's contrast and the slope of its spectrum are left out.
    """
    count, _, rings = bands.shape
    halves = np.arange(-STEPS, STEPS + 1)[:, None] * STEP / 2
    jacobians = np.exp(halves * np.roll([sideways, 1], axis))[:, None] * np.eye(2)
    warped, ring = unwarped(np.tile(bands, (len(halves), 1, 1)), jacobians.repeat(count, 0))
    is_known = ((ring >= 0) & (ring <= rings - 1))[::count]
    weights = (is_known & is_known[::-1]).reshape(len(halves), 1, -1)
    weights = weights / np.sqrt(weights.sum(2, keepdims=True))
    trends = np.stack([np.ones(ring[0].size), np.arange(ring[0].size) % rings]) * weights
    basis = np.linalg.qr(trends.swapaxes(1, 2))[0]
    warped = warped.reshape(len(halves), count, -1) * weights
    warped -= warped @ basis @ basis.swapaxes(1, 2)
    return np.asarray(((warped[:, :, None] - warped[::-1, None]) ** 2).sum(3))
