"""Find what repeats in a photo (courses, weaves, planks), and where in it each pixel lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Pixels, Shape
from ..image.colour import grey
from ..image.resampling import resize, thumbnail

# Frequencies in this file are in cycles across the photo unless they say "a pixel".
FEWEST_CYCLES = 2.6  # fewer, and two stains pass for a pattern
SHORTEST_PERIOD = 12  # pixels; a finer weave hides its own joins
PROMINENCE = 10  # a peak against the spectrum around it; lower finds patterns in gravel
LEAST_SHARE = 0.075  # of the photo's contrast that a pattern must explain
RULED_SHARE = 0.1  # the same for straight lines at uneven spacing, which pin the photo harder
JOINT = 0.9  # spreads of all edges by which a joint stands out from other lines
FEWEST_REPEATS = 8  # a two-way pattern with fewer leaves too little choice of windows
HARMONICS = 48  # more place thin joints more exactly, and take longer
HALF_PLANE = np.array([1, 0.371])  # picks one of each pair of opposite waves
EDGE_SIDE = 780  # at which edges are found: less loses thin joints
FEATURE_SIDE = 448  # at which their waves are measured

Sides = NDArray[np.int64]  # a photo's height and width

AGREEMENT = 0.5  # more holds the phase steadier, and follows a bent course less
SAMPLES = 28  # places along the longer side at which the phase is measured


@dataclass(frozen=True)
class Lattice:
    """waves: (n <= 2, 2) cycles a pixel, down and across.

    drifts: for each photo, (rows, columns, n) turns by which it stands off the waves, on a grid
        from corner to corner.
    features: each photo's `pattern_features`.
    is_ruled: it is lines at uneven spacing, whose "period" is the whole photo.
    """

    waves: Floats
    drifts: list[Floats]
    features: list[NDArray[np.float32]]
    is_ruled: bool = False

    @property
    def even_waves(self) -> Floats:
        """Those that truly repeat."""
        return self.waves[: 0 if self.is_ruled else None]

    def cropped(self, shape: Shape, *part: slice) -> "Lattice":
        """The waves and features of some rows and columns of its one photo. No drifts."""
        (features,) = self.features
        rows, columns = (
            slice(round(s.start * m / n), max(round(s.start * m / n) + 2, round(s.stop * m / n)))
            for s, m, n in zip(part, features.shape[1:], shape, strict=True)
        )
        return Lattice(self.waves, [], [features[:, rows, columns]], self.is_ruled)

    def phase(self, photo: int, shape: Shape) -> NDArray[np.float32]:
        """(h, w, n) turns: where in the pattern each pixel of a photo of that shape lies."""
        drift = self.drifts[photo]
        down, across = (
            (1 - np.abs(np.linspace(0, m - 1, n)[:, None] - np.arange(m))).clip(0).astype("f")
            for m, n in zip(drift.shape, shape, strict=False)
        )
        y, x = (np.arange(n) for n in shape)
        phase = np.empty((*shape, len(self.waves)), np.float32)
        for i, wave in enumerate(self.waves):
            angle = (2 * np.pi * drift[..., i]).astype(np.float32)
            turns = np.arctan2(*(down @ part(angle) @ across.T for part in (np.sin, np.cos)))
            turns /= 2 * np.pi
            turns += (wave[0] * y % 1).astype("f")[:, None] + (wave[1] * x % 1).astype("f")
            phase[..., i] = turns - np.floor(turns)
        return phase


def find_lattice(colors: Sequence[Pixels], wraps: Sequence[bool], rim: int = 0) -> Lattice:
    """The pattern that (h, w, 3) photos of one material share.

    `wraps` marks those that tile. In the others, no window is centred within `rim` of an edge.
    """
    shapes = [np.array(color.shape[:2]) for color in colors]
    features = [pattern_features(color) for color in colors]
    largest = int(np.argmax([color.size for color in colors]))
    waves, orders, is_ruled = _waves(features[largest], shapes[largest], wraps[largest], rim)
    if not len(waves):
        return Lattice(waves, [np.zeros((2, 2, 0))] * len(colors), features)
    local = [
        local_harmonics(*photo, orders, waves)
        for photo in zip(features, shapes, wraps, strict=True)
    ]
    return Lattice(waves, register(local, orders, largest), features, is_ruled)


def pattern_features(color: Pixels) -> NDArray[np.float32]:
    """(h, w, 3) -> (3, h, w) or smaller: tone, level edges and upright edges, of equal spread.

    Edges find mortar of the bricks' own tone.
    """
    tone = grey(thumbnail(color, EDGE_SIDE))
    fine = ndimage.gaussian_filter(tone, max(tone.shape) / 700, truncate=2.5)
    tone = fine - ndimage.uniform_filter(fine, max(3, max(tone.shape) // 5))
    shape = min(len(tone), FEATURE_SIDE), min(tone.shape[1], FEATURE_SIDE)
    small = []
    for plane in (tone, *map(np.abs, np.gradient(fine))):
        # Scaled before it is shrunk, so that a pattern's share is of all the contrast.
        plane = (plane - plane.mean()) / (plane.std() + 1e-4)
        small.append(resize(plane[..., None], shape)[..., 0])
    return np.stack(small)


def _waves(
    features: NDArray[np.float32], shape: Sides, wraps: bool, rim: int
) -> tuple[Floats, Floats, bool]:
    """Up to two base waves (n, 2) in cycles a pixel, their (k, n) strong multiples, `is_ruled`."""
    peaks, shares = _peaks(features, shape, wraps)
    basis, share = _lattice(peaks, shares, tolerance=0.1 if wraps else 0.3)
    axis, ruled = _ruled(features)
    if ruled > RULED_SHARE and (share < LEAST_SHARE or ruled > 1.5 * share + RULED_SHARE):
        # Planks of uneven width: the whole photo is one period, less the rim that windows need.
        period = shape[axis] if wraps else max(shape[axis] - 2 * rim, shape[axis] // 2)
        return np.eye(2)[[axis]] / period, np.arange(2.0, min(period / 8, 128))[:, None], True
    if share < LEAST_SHARE:
        return np.zeros((0, 2)), np.zeros((0, 0)), False
    if len(basis) == 2:
        basis = _courses_first(basis, peaks, shares)
    orders, fits = _orders(basis, peaks, 0.3)
    return basis / shape, orders[fits][:HARMONICS], False


def _peaks(features: NDArray[np.float32], shape: Sides, wraps: bool) -> tuple[Floats, Floats]:
    """Sharp spectral peaks (k, 2), strongest first, and the share of contrast in each."""
    h, w = features.shape[1:]
    fine = 1 if wraps else 4  # a cropped photo's peaks fall between whole cycles
    taper = np.float32(1) if wraps else np.outer(np.hanning(h), np.hanning(w)).astype(np.float32)
    down, across = (min(n // SHORTEST_PERIOD, 64) * fine for n in shape)
    ys, xs = np.arange(-down, down + 1) / fine, np.arange(-across, across + 1) / fine
    tapered = features * taper
    across_only = tapered.reshape(-1, w) @ np.ascontiguousarray(waves_at(xs, w).T).view("f")
    spectrum = waves_at(ys, h) @ across_only.view(np.complex64).reshape(3, h, -1)
    power = (np.abs(spectrum) ** 2).sum(0) / (3 * (h * w) ** 2 * np.mean(taper**2) + 1e-9)
    floor = ndimage.median_filter(power[::fine, ::fine], 7).repeat(fine, 0).repeat(fine, 1)
    floor = floor[: len(ys), : len(xs)]
    y, x = np.meshgrid(ys, xs, indexing="ij")
    found = (power == ndimage.maximum_filter(power, fine + 1 - wraps)) & (
        power > PROMINENCE * floor
    )
    found &= (np.hypot(y, x) >= FEWEST_CYCLES) & (np.stack([y, x], 2) @ HALF_PLANE > 0)
    # The taper spreads a peak over 1.5² bins.
    shares = (power - floor)[found] * (2 if wraps else 4.5)
    strongest = np.argsort(-shares)[:96]
    return np.stack([y[found], x[found]], 1)[strongest], shares[strongest].astype(float)


def _orders(basis: Floats, peaks: Floats, tolerance: float) -> tuple[Floats, NDArray[np.bool_]]:
    """Each peak as whole multiples of the basis, and whether that is close enough."""
    orders: Floats = (
        peaks @ basis.T @ np.linalg.inv(basis @ basis.T + 1e-9 * np.eye(len(basis)))
    ).round()
    slack = tolerance * np.minimum(np.sqrt(np.abs(orders).sum(1)), 2.5)
    return orders, np.linalg.norm(peaks - orders @ basis, axis=1) < slack


def _lattice(peaks: Floats, shares: Floats, tolerance: float) -> tuple[Floats, float]:
    """The simplest one or two waves whose multiples explain the peaks, and the share explained."""
    if shares.sum() < LEAST_SHARE:
        return np.zeros((0, 2)), float(shares.sum())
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
        weighted = (orders * weights**2).T
        basis = basis + np.linalg.solve(
            weighted @ orders + 1e-9 * np.eye(len(basis)), weighted @ misses
        )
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
        # Nor does a faint joint count for less, if it shows all the way across.
        parts = [part.mean(1 - axis) for part in np.array_split(features[1 + axis], 8, 1 - axis)]
        lines = np.quantile(ndimage.maximum_filter1d(parts, 3, 1), 0.15, 0)
        crossed = lines.max() - np.quantile(lines, 0.9) > JOINT
        shares.append(float((near * far).mean()) + RULED_SHARE * crossed)
    return int(np.argmax(shares)), max(shares)


def local_harmonics(
    features: NDArray[np.float32], shape: Sides, wraps: bool, orders: Floats, waves: Floats
) -> NDArray[np.complex64]:
    """(rows, columns, 3, k): each harmonic's amplitude around a grid of places."""
    longest = 1 / np.linalg.norm(waves, axis=1).min()
    reach = np.clip(0.6 * longest, shape.max() / 20, shape.max() / 7)
    sides = []
    for axis, (n, samples) in enumerate(zip(shape, features.shape[1:], strict=True)):
        places = np.linspace(0, n, max(4, round(SAMPLES * n / shape.max())))
        apart = np.abs((np.arange(samples) + 0.5) * n / samples - places[:, None])
        apart = np.minimum(apart, n - apart) if wraps else apart
        bell = (np.exp(-0.5 * (apart / reach) ** 2) * (apart < 4 * reach)).astype(np.float32)
        bell /= bell.sum(1, keepdims=True)
        sides.append((waves_at(orders @ waves[:, axis] * n, samples), bell))
    (down, rows), (across, columns) = sides
    # Few and large products: many small ones crawl when another program holds a core.
    weights = np.ascontiguousarray((down[:, None] * rows).reshape(-1, down.shape[1]).T)
    pairs = features.transpose(2, 0, 1).reshape(-1, len(weights)) @ weights.view(np.float32)
    lines = pairs.view(np.complex64).reshape(across.shape[1], 3, len(orders), -1)
    lines *= across.T[:, None, :, None]
    local = (columns @ lines.view(np.float32).reshape(len(lines), -1)).view(np.complex64)
    return np.asarray(local.reshape(-1, *lines.shape[1:]).transpose(3, 0, 1, 2))


def register(local: list[NDArray[np.complex64]], orders: Floats, first: int) -> list[Floats]:
    """How far, in turns (rows, columns, n), each place has drifted from the mean repeat."""
    steps = [np.arange(n) / n for n in np.clip(4 * np.abs(orders).max(0), 16, None)]
    trials = np.stack(np.meshgrid(*steps, indexing="ij"), -1).reshape(-1, len(steps))
    beats = np.ascontiguousarray(_turned(trials @ orders.T).conj()).view(np.float32).T
    repeat = local[first].mean((0, 1))
    for _ in range(3):
        drifts, aligned = [], []
        for places in local:
            match = np.ascontiguousarray((places * repeat.conj()).sum(2))
            # A little of the whole photo's vote keeps a place from locking onto the wrong plank.
            match += AGREEMENT * match.mean((0, 1))
            scores = match.view(np.float32).reshape(-1, len(beats)) @ beats
            drift = trials[scores.argmax(1)].reshape(*match.shape[:2], -1)
            drift += _to_the_peak(match * _turned(drift @ orders.T), orders)
            drifts.append(drift)
            turned = places * _turned(drift @ orders.T)[:, :, None]
            aligned.append(turned.reshape(-1, *repeat.shape))
        repeat = np.concatenate(aligned).mean(0)
    return drifts


def _to_the_peak(match: NDArray[np.complex64], orders: Floats) -> Floats:
    """(..., k) harmonics that nearly agree -> the (..., n) turns that make them, by Newton."""
    pairs = (orders[:, :, None] * orders[:, None]).reshape(len(orders), -1)
    curvature = (np.abs(match) @ pairs).reshape(*match.shape[:-1], *[orders.shape[1]] * 2)
    curvature += 1e-9 * np.eye(orders.shape[1])
    return np.linalg.solve(curvature, (match.imag @ orders)[..., None])[..., 0] / (2 * np.pi)


def waves_at(frequencies: Floats, length: int) -> NDArray[np.complex64]:
    return _turned(np.outer(frequencies, (np.arange(length) + 0.5) / length))


def _turned(turns: Floats) -> NDArray[np.complex64]:
    angle = (-2 * np.pi * (turns - turns.round())).astype(np.float32)
    return np.asarray(np.cos(angle) + 1j * np.sin(angle), np.complex64)
