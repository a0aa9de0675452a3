"""How far each place in a photo has drifted from the waves of its pattern."""

import numpy as np
from numpy.typing import NDArray

from ..material import Floats

Sides = NDArray[np.int64]  # a photo's height and width

AGREEMENT = 0.5  # more holds the phase steadier, and follows a bent course less
SAMPLES = 28  # places along the longer side at which the phase is measured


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
