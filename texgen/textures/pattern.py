"""Find what repeats in a photo (courses, weaves, planks), and where in it each pixel lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from ..material import Plane

Floats = NDArray[np.float64]

# Frequencies in this file are in cycles across the photo unless they say "a pixel".
FEWEST_CYCLES = 2.6  # fewer, and two stains pass for a pattern
SHORTEST_PERIOD = 12  # pixels; a finer weave hides its own joins
PROMINENCE = 10  # a peak against the spectrum around it; lower finds patterns in gravel
LEAST_SHARE = 0.075  # of the photo's contrast that a pattern must explain
RULED_SHARE = 0.1  # the same for straight lines at uneven spacing, which pin the photo harder
FEWEST_REPEATS = 8  # a two-way pattern with fewer leaves too little choice of windows
HARMONICS = 48  # more place thin joints more exactly, and take longer
HALF_PLANE = np.array([1, 0.371])  # picks one of each pair of opposite waves
AGREEMENT = 0.5  # more holds the phase steadier, and follows a bent course less
SAMPLES = 40  # places along the longer side at which the phase is measured


@dataclass(frozen=True)
class Pattern:
    """waves: (n <= 2, 2) cycles a pixel, down and across. phases: (h, w, n) turns, a photo each."""

    waves: Floats
    phases: list[NDArray[np.float32]]


def find_pattern(greys: Sequence[Plane], wraps: Sequence[bool], rim: int) -> Pattern:
    """The pattern that (h, w) photos of one material share.

    `wraps` marks those that tile. In the others, no window is centred within `rim` of an edge.
    """
    features = [_features(grey) for grey in greys]
    largest = int(np.argmax([grey.size for grey in greys]))
    waves, orders = _waves(features[largest], wraps[largest], rim)
    if not len(waves):
        return Pattern(waves, [np.zeros((*grey.shape, 0), np.float32) for grey in greys])
    local = [_local_harmonics(f, w, orders, waves) for f, w in zip(features, wraps, strict=True)]
    drifts = _register(local, orders, largest)
    phases = [_phase(d, waves, grey.shape) for d, grey in zip(drifts, greys, strict=True)]
    return Pattern(waves, phases)


def _features(grey: Plane) -> NDArray[np.float32]:
    """(3, h, w): tone, level edges and upright edges. Edges find mortar of the bricks' own tone."""
    fine = ndimage.gaussian_filter(grey, max(grey.shape) / 700)
    tone = fine - ndimage.uniform_filter(fine, max(3, max(grey.shape) // 5))
    planes = np.stack([tone, *np.abs(np.gradient(fine))])
    planes -= planes.mean((1, 2), keepdims=True)
    return np.asarray(planes / (planes.std((1, 2), keepdims=True) + 1e-6), np.float32)


def _waves(features: NDArray[np.float32], wraps: bool, rim: int) -> tuple[Floats, Floats]:
    """Up to two base waves (n, 2) in cycles a pixel, and their (k, n) strong multiples."""
    shape = np.array(features.shape[1:])
    peaks, shares = _peaks(features, wraps)
    basis, share = _lattice(peaks, shares, tolerance=0.1 if wraps else 0.3)
    axis, ruled = _ruled(features)
    if ruled > max(RULED_SHARE, 1.5 * share):
        # Planks of uneven width: the whole photo is one period, less the rim that windows need.
        period = shape[axis] if wraps else max(shape[axis] - 2 * rim, shape[axis] // 2)
        return np.eye(2)[[axis]] / period, np.arange(2.0, min(period / 8, 128))[:, None]
    if share < LEAST_SHARE:
        return np.zeros((0, 2)), np.zeros((0, 0))
    if len(basis) == 2:
        basis = _courses_first(basis, peaks, shares)
    orders, fits = _orders(basis, peaks, 0.3)
    return basis / shape, orders[fits][:HARMONICS]


def _peaks(features: NDArray[np.float32], wraps: bool) -> tuple[Floats, Floats]:
    """Sharp spectral peaks (k, 2), strongest first, and the share of contrast in each."""
    h, w = features.shape[1:]
    fine = 1 if wraps else 4  # a cropped photo's peaks fall between whole cycles
    taper = np.float32(1) if wraps else np.outer(np.hanning(h), np.hanning(w)).astype(np.float32)
    down, across = (min(n // SHORTEST_PERIOD, 64) * fine for n in (h, w))
    ys, xs = np.arange(-down, down + 1) / fine, np.arange(-across, across + 1) / fine
    tapered = features * taper
    spectrum = _waves_at(ys / h, h) @ tapered @ _waves_at(xs / w, w).T
    power = (np.abs(spectrum) ** 2).sum(0) / (h * w * (tapered**2).sum() + 1e-9)
    floor = ndimage.median_filter(power[::fine, ::fine], 7).repeat(fine, 0).repeat(fine, 1)
    floor = floor[: len(ys), : len(xs)]
    y, x = np.meshgrid(ys, xs, indexing="ij")
    found = (power == ndimage.maximum_filter(power, fine + 1 - wraps)) & (
        power > PROMINENCE * floor
    )
    found &= (np.hypot(y, x) >= FEWEST_CYCLES) & (np.stack([y, x], 2) @ HALF_PLANE > 0)
    shares = (power - floor)[found] * (
        2 if wraps else 4.5
    )  # the taper spreads a peak over 1.5² bins
    strongest = np.argsort(-shares)[:96]
    return np.stack([y[found], x[found]], 1)[strongest], shares[strongest].astype(float)


def _waves_at(frequencies: Floats, length: int) -> NDArray[np.complex64]:
    return np.exp(-2j * np.pi * np.outer(frequencies, np.arange(length))).astype(np.complex64)


def _orders(basis: Floats, peaks: Floats, tolerance: float) -> tuple[Floats, NDArray[np.bool_]]:
    """Each peak as whole multiples of the basis, and whether that is close enough."""
    orders: Floats = (peaks @ np.linalg.pinv(basis)).round()
    slack = tolerance * np.minimum(np.sqrt(np.abs(orders).sum(1)), 2.5)
    return orders, np.linalg.norm(peaks - orders @ basis, axis=1) < slack


def _lattice(peaks: Floats, shares: Floats, tolerance: float) -> tuple[Floats, float]:
    """The simplest one or two waves whose multiples explain the peaks, and the share explained."""
    if not len(peaks):
        return np.zeros((0, 2)), 0.0
    # A faint base wave still shows as the gap between its strong multiples.
    gaps = np.array([a - b for a, b in combinations(peaks[:40], 2)] + [peaks[0]])
    gaps = gaps[np.linalg.norm(gaps, axis=1) >= FEWEST_CYCLES]
    gaps *= np.sign(gaps @ HALF_PLANE)[:, None]
    _, kind, counts = np.unique(gaps.round(), axis=0, return_inverse=True, return_counts=True)
    common = [gaps[kind.ravel() == i].mean(0) for i in np.argsort(-counts)[:8]]
    strong = [*peaks[:12], *common]
    bases = [wave[None] for wave in strong] + [
        _reduced(a, b)
        for a, b in combinations(strong, 2)
        if abs(np.linalg.det([a, b])) >= FEWEST_REPEATS
    ]
    bases = [_refined(basis, peaks, shares, tolerance) for basis in bases]
    bases = [b for b in bases if np.linalg.norm(b, axis=1).min() >= FEWEST_CYCLES] or [peaks[:1]]
    explained = np.array([shares[_orders(b, peaks, tolerance)[1]].sum() for b in bases])
    # A second wave, or a longer period, must explain clearly more to be believed.
    simplicity = [np.sqrt(np.linalg.det(b @ b.T)) ** (0.1 / len(b)) * 0.85 ** len(b) for b in bases]
    best = int(np.argmax(explained * simplicity))
    return bases[best], float(explained[best])


def _refined(basis: Floats, peaks: Floats, shares: Floats, tolerance: float) -> Floats:
    """Fit the basis to its own multiples, the low ones first."""
    for highest in (2, 4, 8, 64):
        orders, fits = _orders(basis, peaks, tolerance)
        weights = (np.sqrt(shares) * fits * (np.abs(orders).sum(1) <= highest))[:, None]
        misses = peaks - orders @ basis
        basis = basis + np.linalg.lstsq(orders * weights, misses * weights, rcond=None)[0]
    return basis


def _reduced(a: Floats, b: Floats) -> Floats:
    """The shortest two waves that span the same lattice (Lagrange's reduction)."""
    while True:
        a, b = (a, b) if a @ a <= b @ b else (b, a)
        if abs(a @ b) <= 0.501 * (a @ a):
            return np.array([a, b])
        b = b - np.round(a @ b / (a @ a)) * a


def _courses_first(basis: Floats, peaks: Floats, shares: Floats) -> Floats:
    """The same lattice, led by its strongest direction, which then stays level when rounded."""
    orders, fits = _orders(basis, peaks, 0.3)
    orders = orders[fits].astype(int)
    directions = orders // np.maximum(np.gcd(*orders.T), 1)[:, None]
    strength = (directions[:, None] == directions).all(2) @ shares[fits]
    a, b = directions[np.argmax(strength)]
    others = [(c, d) for c, d in product(range(-4, 5), repeat=2) if a * d - b * c == 1]
    if not others:
        return basis
    second = min(np.array(others) @ basis, key=lambda wave: float(wave @ wave))
    return np.array([np.array([a, b]) @ basis, second])


def _ruled(features: NDArray[np.float32]) -> tuple[int, float]:
    """The axis along which lines that cross the whole photo are stacked, and their share."""
    shares = []
    for axis in (0, 1):
        # Only what both halves of the photo agree on counts: long streaks do not.
        near, far = (half.mean(2 - axis) for half in np.array_split(features, 2, 2 - axis))
        shares.append(float((near * far).mean()))
    return int(np.argmax(shares)), max(shares)


def _local_harmonics(
    features: NDArray[np.float32], wraps: bool, orders: Floats, waves: Floats
) -> NDArray[np.complex64]:
    """(rows, columns, 3, k): each harmonic's amplitude around a grid of places."""
    shape = features.shape[1:]
    longest = 1 / np.linalg.norm(waves, axis=1).min()
    reach = np.clip(0.6 * longest, max(shape) / 20, max(shape) / 7)
    sides = []
    for axis, n in enumerate(shape):
        places = np.linspace(0, n - 1, max(4, round(SAMPLES * n / max(shape))))
        apart = np.abs(np.arange(n) - places[:, None])
        apart = np.minimum(apart, n - apart) if wraps else apart
        bell = (np.exp(-0.5 * (apart / reach) ** 2) * (apart < 4 * reach)).astype(np.float32)
        bell /= bell.sum(1, keepdims=True)
        sides.append(_waves_at(orders @ waves[:, axis], n)[:, None] * bell)
    planes = features.astype(np.complex64)
    local = np.array([down @ planes @ across.T for down, across in zip(*sides, strict=True)])
    return local.transpose(2, 3, 1, 0)


def _register(local: list[NDArray[np.complex64]], orders: Floats, first: int) -> list[Floats]:
    """How far, in turns (rows, columns, n), each place has drifted from the mean repeat."""
    n = orders.shape[1]
    steps = 128 if n == 2 else 2048
    bins = tuple(orders.astype(int).T % steps)
    repeat = local[first].mean((0, 1))
    for _ in range(3):
        drifts, aligned = [], []
        for places in local:
            match = np.zeros((*places.shape[:2], *[steps] * n), np.complex64)
            match[(..., *bins)] = (places * repeat.conj()).sum(2)
            score = fft.fftn(match, axes=range(2, 2 + n)).real.reshape(*places.shape[:2], -1)
            # A little of the whole photo's vote keeps a place from locking onto the wrong plank.
            score += AGREEMENT * score.mean((0, 1))
            drift = np.stack(np.unravel_index(score.argmax(2), [steps] * n), 2) / steps
            turned = places * np.exp(-2j * np.pi * drift @ orders.T)[:, :, None]
            drifts.append(drift)
            aligned.append(turned.reshape(-1, *repeat.shape))
        repeat = np.concatenate(aligned).mean(0)
    return drifts


def _phase(drift: Floats, waves: Floats, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Spread the measured drift over every pixel, and add the waves themselves."""
    y, x = np.indices(shape, np.float32)
    at = [y * (drift.shape[0] - 1) / (shape[0] - 1), x * (drift.shape[1] - 1) / (shape[1] - 1)]
    turns = []
    for i, (down, across) in enumerate(waves):
        spread = ndimage.map_coordinates(
            np.exp(2j * np.pi * drift[..., i]), at, order=1, mode="nearest"
        )
        turns.append((np.angle(spread) / (2 * np.pi) + down * y + across * x) % 1)
    return np.stack(turns, 2).astype(np.float32)
