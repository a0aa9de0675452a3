"""Detect a photo's periodic structure (courses, weaves, planks): lattice frequencies and phase.

A basis of the reciprocal lattice is fitted to the peaks of the power spectrum. Its harmonics are
then demodulated in Gaussian windows (a Gabor transform) and registered to the mean repeat, which
gives a local phase that follows bent or uneven courses. A turn is one period of phase.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Pixels, Shape
from .pattern_features import pattern_features

# Frequencies are in cycles across the photo, unless stated per pixel.
MIN_CYCLES = 2.6  # fewer, and two stains pass for a pattern
MIN_PERIOD = 12  # pixels; a finer weave hides its own seams
PEAK_PROMINENCE = 10  # power over the local median: lower finds patterns in gravel
MIN_VARIANCE_SHARE = 0.075  # that a lattice must explain: lower accepts fainter patterns
MIN_LINES_SHARE = 0.1  # the same for unevenly spaced lines, which constrain quilting more
JOINT_THRESHOLD = 0.9  # standard deviations by which a joint's edge must exceed other lines
MIN_REPEATS = 8  # of a 2D lattice; fewer leave too little choice of patches
MAX_HARMONICS = 48  # more place thin joints more exactly, and take longer
PHASE_SAMPLES = 28  # windows along the longer side: more follow finer bends, and take longer
GLOBAL_PHASE_WEIGHT = 0.5  # more holds the phase steadier, and follows a bent course less
HALF_PLANE = np.array([1, 0.371])  # a normal that picks one of each pair of opposite frequencies

Sides = NDArray[np.int64]  # a photo's height and width


@dataclass(frozen=True)
class Lattice:
    """The periodic structure that some photos share.

    waves: (n <= 2, 2) lattice frequencies, in cycles per pixel down and across.
    drifts: for each photo, (rows, columns, n) phase offsets from the ideal lattice in turns, on a
        grid from corner to corner.
    features: each photo's `pattern_features`.
    is_ruled: the pattern is unevenly spaced parallel lines, whose "period" is the whole photo.
    """

    waves: Floats
    drifts: list[Floats]
    features: list[NDArray[np.float32]]
    is_ruled: bool = False

    @property
    def even_waves(self) -> Floats:
        """The frequencies that are truly periodic: none for unevenly spaced lines."""
        return self.waves[: 0 if self.is_ruled else None]

    def cropped(self, shape: Shape, *part: slice) -> "Lattice":
        """For a crop of its only photo, whose shape was `shape`. The phase offsets are dropped."""
        (features,) = self.features
        rows, columns = (
            slice(round(s.start * m / n), max(round(s.start * m / n) + 2, round(s.stop * m / n)))
            for s, m, n in zip(part, features.shape[1:], shape, strict=True)
        )
        return Lattice(self.waves, [], [features[:, rows, columns]], self.is_ruled)

    def phase(self, photo: int, shape: Shape) -> NDArray[np.float32]:
        """(h, w, n) lattice phase in turns, for photo number `photo` at that shape."""
        drift = self.drifts[photo]
        down, across = (
            (1 - np.abs(np.linspace(0, m - 1, n)[:, None] - np.arange(m))).clip(0).astype("f")
            for m, n in zip(drift.shape, shape, strict=False)
        )
        y, x = (np.arange(n) for n in shape)
        phase = np.empty((*shape, len(self.waves)), np.float32)
        for i, (fy, fx) in enumerate(self.waves):
            angle = (2 * np.pi * drift[..., i]).astype(np.float32)
            turns = np.arctan2(*(down @ part(angle) @ across.T for part in (np.sin, np.cos)))
            turns /= 2 * np.pi
            turns += (fy * y % 1).astype("f")[:, None] + (fx * x % 1).astype("f")
            phase[..., i] = turns - np.floor(turns)
        return phase


def find_lattice(colors: Sequence[Pixels], wraps: Sequence[bool], rim: int = 0) -> Lattice:
    """The lattice that (h, w, 3) photos of one material share, measured on the largest.

    `wraps` marks those that tile. In the others, no patch is centred within `rim` of an edge.
    """
    shapes = [np.array(color.shape[:2]) for color in colors]
    features = [pattern_features(color) for color in colors]
    largest = int(np.argmax([color.size for color in colors]))
    frequencies, orders, is_ruled = _lattice_frequencies(
        features[largest], shapes[largest], wraps[largest], rim
    )
    if not len(frequencies):
        return Lattice(frequencies, [np.zeros((2, 2, 0))] * len(colors), features)
    local = [
        _local_harmonics(*photo, orders, frequencies)
        for photo in zip(features, shapes, wraps, strict=True)
    ]
    return Lattice(frequencies, _register_phase(local, orders, largest), features, is_ruled)


def _lattice_frequencies(
    features: NDArray[np.float32], shape: Sides, wraps: bool, rim: int
) -> tuple[Floats, Floats, bool]:
    """(n <= 2, 2) frequencies per pixel, (k, n) orders of their strong harmonics, `is_ruled`."""
    peaks, shares = _spectral_peaks(features, shape, wraps)
    basis, share = _fit_basis(peaks, shares, tolerance=0.1 if wraps else 0.3)
    axis, lines_share = _parallel_lines(features)
    if lines_share > MIN_LINES_SHARE and (
        share < MIN_VARIANCE_SHARE or lines_share > 1.5 * share + MIN_LINES_SHARE
    ):
        # Planks of uneven width: the whole photo, less the patch margin, is one period.
        period = shape[axis] if wraps else max(shape[axis] - 2 * rim, shape[axis] // 2)
        return np.eye(2)[[axis]] / period, np.arange(2.0, min(period / 8, 128))[:, None], True
    if share < MIN_VARIANCE_SHARE:
        return np.zeros((0, 2)), np.zeros((0, 0)), False
    if len(basis) == 2:
        basis = _courses_first(basis, peaks, shares)
    orders, fits = _harmonic_orders(basis, peaks, 0.3)
    return basis / shape, orders[fits][:MAX_HARMONICS], False


def _spectral_peaks(
    features: NDArray[np.float32], shape: Sides, wraps: bool
) -> tuple[Floats, Floats]:
    """Peaks (k, 2) of the power spectrum, strongest first, and each one's share of variance."""
    h, w = features.shape[1:]
    oversampling = 1 if wraps else 4  # a cropped photo's peaks fall between whole cycles
    window = np.float32(1) if wraps else np.outer(np.hanning(h), np.hanning(w)).astype(np.float32)
    down, across = (min(n // MIN_PERIOD, 64) * oversampling for n in shape)
    ys, xs = (np.arange(-n, n + 1) / oversampling for n in (down, across))
    windowed = features * window
    across_only = windowed.reshape(-1, w) @ np.ascontiguousarray(_dft_matrix(xs, w).T).view("f")
    spectrum = _dft_matrix(ys, h) @ across_only.view(np.complex64).reshape(3, h, -1)
    power = (np.abs(spectrum) ** 2).sum(0) / (3 * (h * w) ** 2 * np.mean(window**2) + 1e-9)
    floor = ndimage.median_filter(power[::oversampling, ::oversampling], 7)
    floor = floor.repeat(oversampling, 0).repeat(oversampling, 1)[: len(ys), : len(xs)]
    y, x = np.meshgrid(ys, xs, indexing="ij")
    found = power == ndimage.maximum_filter(power, 1 if wraps else oversampling + 1)
    found &= power > PEAK_PROMINENCE * floor
    found &= (np.hypot(y, x) >= MIN_CYCLES) & (np.stack([y, x], 2) @ HALF_PLANE > 0)
    # The Hann window spreads a peak over 1.5² bins.
    shares = (power - floor)[found] * (2 if wraps else 4.5)
    strongest = np.argsort(-shares)[:96]
    return np.stack([y[found], x[found]], 1)[strongest], shares[strongest].astype(float)


def _harmonic_orders(
    basis: Floats, peaks: Floats, tolerance: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each peak's nearest integer coordinates in the basis, and whether they fit it."""
    orders: Floats = (
        peaks @ basis.T @ np.linalg.inv(basis @ basis.T + 1e-9 * np.eye(len(basis)))
    ).round()
    slack = tolerance * np.minimum(np.sqrt(np.abs(orders).sum(1)), 2.5)
    return orders, np.linalg.norm(peaks - orders @ basis, axis=1) < slack


def _fit_basis(peaks: Floats, shares: Floats, tolerance: float) -> tuple[Floats, float]:
    """The simplest 1D or 2D basis whose harmonics explain the peaks, and the share explained."""
    if shares.sum() < MIN_VARIANCE_SHARE:
        return np.zeros((0, 2)), float(shares.sum())
    # A missing fundamental still shows as the difference between its strong harmonics.
    differences = np.array([a - b for a, b in combinations(peaks[:40], 2)] + [peaks[0]])
    differences = differences[np.linalg.norm(differences, axis=1) >= MIN_CYCLES]
    differences *= np.sign(differences @ HALF_PLANE)[:, None]
    _, labels, counts = np.unique(
        differences.round(), axis=0, return_inverse=True, return_counts=True
    )
    common = [differences[labels.ravel() == i].mean(0) for i in np.argsort(-counts)[:8]]
    strong = [*peaks[:12], *common]
    pairs = (p for p in combinations(strong, 2) if abs(np.linalg.det(p)) >= MIN_REPEATS)
    bases = [frequency[None] for frequency in strong] + [_reduce_basis(*pair) for pair in pairs]
    bases = [_refine_basis(basis, peaks, shares, tolerance) for basis in bases]
    bases = [b for b in bases if np.linalg.norm(b, axis=1).min() >= MIN_CYCLES] or [peaks[:1]]
    explained = np.array([shares[_harmonic_orders(b, peaks, tolerance)[1]].sum() for b in bases])
    # Penalise a second frequency or a longer period: it must explain clearly more.
    simplicity = [np.sqrt(np.linalg.det(b @ b.T)) ** (0.1 / len(b)) * 0.85 ** len(b) for b in bases]
    best = int(np.argmax(explained * simplicity))
    return bases[best], float(explained[best])


def _refine_basis(basis: Floats, peaks: Floats, shares: Floats, tolerance: float) -> Floats:
    """Weighted least-squares fit of the basis to its harmonics, from low orders to high."""
    for highest in (2, 4, 8, 64):
        orders, fits = _harmonic_orders(basis, peaks, tolerance)
        weights = (np.sqrt(shares) * fits * (np.abs(orders).sum(1) <= highest))[:, None]
        residuals = peaks - orders @ basis
        weighted = (orders * weights**2).T
        basis = basis + np.linalg.solve(
            weighted @ orders + 1e-9 * np.eye(len(basis)), weighted @ residuals
        )
    return basis


def _reduce_basis(a: Floats, b: Floats) -> Floats:
    """The shortest basis of the same lattice (Lagrange-Gauss reduction)."""
    while True:
        a, b = (a, b) if a @ a <= b @ b else (b, a)
        if abs(a @ b) <= 0.501 * (a @ a):
            return np.array([a, b])
        b = b - np.round(a @ b / (a @ a)) * a


def _courses_first(basis: Floats, peaks: Floats, shares: Floats) -> Floats:
    """Rebase the lattice with its strongest direction first, so rounding keeps that level."""
    orders, fits = _harmonic_orders(basis, peaks, 0.3)
    orders = orders[fits].astype(int)
    directions = orders // np.maximum(np.gcd(*orders.T), 1)[:, None]
    strength = (directions[:, None] == directions).all(2) @ shares[fits]
    a, b = directions[np.argmax(strength)]
    others = [(c, d) for c, d in product(range(-4, 5), repeat=2) if a * d - b * c == 1]
    if not others:
        return basis
    second = min(np.array(others) @ basis, key=lambda frequency: float(frequency @ frequency))
    return np.array([np.array([a, b]) @ basis, second])


def _parallel_lines(features: NDArray[np.float32]) -> tuple[int, float]:
    """The axis along which full-length parallel lines are stacked, and their share of variance."""
    shares = []
    for axis in (0, 1):
        # Correlate the two halves' projections, so that streaks in one half do not count.
        near, far = (half.mean(2 - axis) for half in np.array_split(features, 2, 2 - axis))
        # A faint joint still counts if it shows all the way across.
        parts = [part.mean(1 - axis) for part in np.array_split(features[1 + axis], 8, 1 - axis)]
        lines = np.quantile(ndimage.maximum_filter1d(parts, 3, 1), 0.15, 0)
        crossed = lines.max() - np.quantile(lines, 0.9) > JOINT_THRESHOLD
        shares.append(float((near * far).mean()) + (MIN_LINES_SHARE if crossed else 0))
    return int(np.argmax(shares)), max(shares)


def _local_harmonics(
    features: NDArray[np.float32], shape: Sides, wraps: bool, orders: Floats, frequencies: Floats
) -> NDArray[np.complex64]:
    """(rows, columns, 3, k) complex amplitude of each harmonic, in a grid of Gaussian windows."""
    longest = 1 / np.linalg.norm(frequencies, axis=1).min()
    sigma = np.clip(0.6 * longest, shape.max() / 20, shape.max() / 7)
    sides = []
    for axis, (n, samples) in enumerate(zip(shape, features.shape[1:], strict=True)):
        centres = np.linspace(0, n, max(4, round(PHASE_SAMPLES * n / shape.max())))
        distance = np.abs((np.arange(samples) + 0.5) * n / samples - centres[:, None])
        distance = np.minimum(distance, n - distance) if wraps else distance
        gaussian = (np.exp(-0.5 * (distance / sigma) ** 2) * (distance < 4 * sigma)).astype("f")
        gaussian /= gaussian.sum(1, keepdims=True)
        sides.append((_dft_matrix(orders @ frequencies[:, axis] * n, samples), gaussian))
    (down, rows), (across, columns) = sides
    # A few large matrix products: many small ones stall when another process holds a core.
    weights = np.ascontiguousarray((down[:, None] * rows).reshape(-1, down.shape[1]).T)
    pairs = features.transpose(2, 0, 1).reshape(-1, len(weights)) @ weights.view(np.float32)
    lines = pairs.view(np.complex64).reshape(across.shape[1], 3, len(orders), -1)
    lines *= across.T[:, None, :, None]
    local = (columns @ lines.view(np.float32).reshape(len(lines), -1)).view(np.complex64)
    return np.asarray(local.reshape(-1, *lines.shape[1:]).transpose(3, 0, 1, 2))


def _register_phase(local: list[NDArray[np.complex64]], orders: Floats, first: int) -> list[Floats]:
    """For each photo, (rows, columns, n) phase offsets of its windows from the mean repeat.

    Alternates between cross-correlating each window with the template, and averaging a new one.
    """
    steps = [np.arange(n) / n for n in np.clip(4 * np.abs(orders).max(0), 16, None)]
    trials = np.stack(np.meshgrid(*steps, indexing="ij"), -1).reshape(-1, len(steps))
    trial_phasors = np.ascontiguousarray(_phasor(trials @ orders.T).conj()).view(np.float32).T
    template = local[first].mean((0, 1))
    for _ in range(3):
        drifts, aligned = [], []
        for harmonics in local:
            cross_spectrum = np.ascontiguousarray((harmonics * template.conj()).sum(2))
            # Mixing in the global mean keeps a window from locking onto the wrong plank.
            cross_spectrum += GLOBAL_PHASE_WEIGHT * cross_spectrum.mean((0, 1))
            scores = cross_spectrum.view(np.float32).reshape(-1, len(trial_phasors)) @ trial_phasors
            drift = trials[scores.argmax(1)].reshape(*cross_spectrum.shape[:2], -1)
            drift += _newton_step(cross_spectrum * _phasor(drift @ orders.T), orders)
            drifts.append(drift)
            shifted = harmonics * _phasor(drift @ orders.T)[:, :, None]
            aligned.append(shifted.reshape(-1, *template.shape))
        template = np.concatenate(aligned).mean(0)
    return drifts


def _newton_step(cross_spectrum: NDArray[np.complex64], orders: Floats) -> Floats:
    """(..., k) nearly aligned harmonics -> the (..., n) turns to their correlation's peak."""
    pairs = (orders[:, :, None] * orders[:, None]).reshape(len(orders), -1)
    shape = *cross_spectrum.shape[:-1], orders.shape[1], orders.shape[1]
    curvature = (np.abs(cross_spectrum) @ pairs).reshape(shape)
    curvature += 1e-9 * np.eye(orders.shape[1])
    gradient = (cross_spectrum.imag @ orders)[..., None]
    return np.linalg.solve(curvature, gradient)[..., 0] / (2 * np.pi)


def _dft_matrix(frequencies: Floats, length: int) -> NDArray[np.complex64]:
    return _phasor(np.outer(frequencies, (np.arange(length) + 0.5) / length))


def _phasor(turns: Floats) -> NDArray[np.complex64]:
    """exp(-2πi turns)"""
    angle = (-2 * np.pi * (turns - turns.round())).astype(np.float32)
    return np.asarray(np.cos(angle) + 1j * np.sin(angle), np.complex64)
