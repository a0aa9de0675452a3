"""Level a photo's courses: undo the tilt and perspective of a hand-held shot."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats, Mask, Plane
from ..image.resampling import resize_mask, shape_within
from .lattice import Lattice, find_lattice
from .material import Material, resize_material
from .warping import Sources, warp

MOST_TILT = np.radians(10)  # a pattern further off the axes is taken to be diagonal on purpose
LEAST_SHIFT = 0.004  # of the photo's side; a straighter photo is not worth resampling
SURE_SHIFT = 0.025  # a smaller correction needs no second look
MOST_SHIFT = 0.15  # more means that the pattern was misread
ROUNDS = 3  # each sees the pattern more clearly, and takes out more of a strong perspective
TRIAL_SIDE = 560

STRIPS = 14  # across the photo; a joint is followed from each to the next
MOST_RISE = 0.17  # of the photo, over its width: about ten degrees
LEAST_LIKENESS = 0.15  # between strips, once lined up: less takes strata for joints
PROMINENCE = 3.0  # how much better than any other lean the true one must line the joints up


def straighten(photo: Material, pattern: Lattice) -> Material | None:
    """The photo, warped until the waves of its pattern are even and level. None if they are."""
    steps: list[Sources] = []

    def sources(at: Floats) -> Floats:
        for step in reversed(steps):
            at = step(at)
        return at

    color = Material({"color": photo.maps["color"]}, photo.usable)
    seen, small = color, None
    while (step := _correction(pattern, seen.mask())) and LEAST_SHIFT < _shift(step) < MOST_SHIFT:
        steps.append(step)
        if len(steps) == ROUNDS or _shift(step) < SURE_SHIFT:
            break
        small = small or resize_material(color, shape_within(photo.shape, TRIAL_SIDE))
        seen = warp(small, sources, small.shape).filled()
        pattern = find_lattice([seen.maps["color"]], [False])
    return warp(photo, sources, photo.shape).filled() if steps else None


def _correction(pattern: Lattice, usable: Mask) -> Sources | None:
    if len(pattern.even_waves):
        return _by_waves(pattern, usable)
    return _by_joints(pattern.features[0], np.array(usable.shape))


def _shift(sources: Sources) -> float:
    places = np.indices((5, 5)).T / 4
    return float(np.abs(sources(places) - places).max())


def _by_joints(features: NDArray[np.float32], shape: Floats) -> Sources | None:
    if min(features.shape[1:]) < 4 * STRIPS:
        return None
    level, upright = leans(features[1]), leans(features[2].T)
    # Where joints run only one way, the photo is taken to be turned, not sheared.
    ratio = (shape[0] / shape[1]) ** 2
    if level is not None:
        sink, drift = level, np.full(2, -level.mean() * ratio) if upright is None else upright
    elif upright is not None:
        sink, drift = np.full(2, -upright.mean() / ratio), upright
    else:
        return None

    def sources(at: Floats) -> Floats:
        y, x = at[..., 0], at[..., 1]
        rises = [
            (x - 0.5) * (sink[0] + np.diff(sink) * y),
            (y - 0.5) * (drift[0] + np.diff(drift) * x),
        ]
        return np.asarray(at + np.stack(rises, -1))

    return sources


def _by_waves(pattern: Lattice, usable: Mask) -> Sources:
    shape, drift = np.array(usable.shape), pattern.drifts[0]
    places = np.stack(
        np.meshgrid(*(np.linspace(0, 1, n) for n in drift.shape[:2]), indexing="ij"), 2
    )
    bend = _bend(drift, places - 0.5, resize_mask(usable, (drift.shape[0], drift.shape[1])))
    bend = bend @ np.linalg.pinv(pattern.waves).T / shape
    turn = _levelling(pattern.waves)

    def sources(at: Floats) -> Floats:
        found = even = (at - 0.5) * shape @ turn / shape
        for _ in range(6):
            found = even - _terms(found) @ bend
        return np.asarray(found + 0.5)

    return sources


def _terms(at: Floats) -> Floats:
    y, x = at[..., 0], at[..., 1]
    return np.stack([y, x, y * y, x * y, x * x], -1)


def _bend(drift: Floats, places: Floats, known: Mask) -> Floats:
    """(5, n): a quadratic for how far, in turns, the pattern has run ahead of its n waves."""
    known = known if known.mean() > 0.3 else np.ones_like(known)

    def steps(field: Floats) -> Floats:
        return np.concatenate(
            [np.diff(field, axis=0)[known[1:]], np.diff(field, axis=1)[known[:, 1:]]]
        )

    # Fitted to the steps between places, since the drift itself wraps round.
    rises, runs = (steps(drift) + 0.5) % 1 - 0.5, steps(_terms(places))
    weights = np.ones_like(rises)
    for _ in range(5):
        fits = [
            np.linalg.lstsq(runs * w[:, None], rise * w, rcond=None)[0]
            for rise, w in zip(rises.T, weights.T, strict=True)
        ]
        miss = np.abs(rises - runs @ np.transpose(fits))
        weights = 1 / np.sqrt(1 + (miss / (3 * np.median(miss, 0) + 1e-6)) ** 2)
    return np.transpose(fits)


def _levelling(waves: Floats) -> Floats:
    """The (2, 2) rotation that takes level pixels to the photo's tilted ones."""
    tilt = (np.arctan2(waves[0, 1], waves[0, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    tilt = tilt if abs(tilt) < MOST_TILT else 0.0
    return np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])


def leans(edges: Plane) -> Floats | None:
    """How far joints sink from the left edge to the right, at the top and at the bottom.

    edges: (h, w) strength of level edges. Both figures are shares of the height. None if there
    are no long joints.
    """
    height = len(edges)
    profiles = np.stack([part.mean(1) for part in np.array_split(edges, STRIPS, 1)])
    profiles -= ndimage.uniform_filter1d(profiles, 15, 1)
    rises = np.arange(-MOST_RISE * height, MOST_RISE * height, 1.5)
    rows = _agreement(profiles, np.stack([rises, rises], 1))
    # Each third of the photo votes for its own lean, since perspective makes them differ.
    votes = np.stack([part.sum(1) for part in np.array_split(rows, 3, 1)])
    top, bottom = np.meshgrid(*[np.arange(len(rises))] * 2, indexing="ij")
    totals = votes[0, top] + votes[1, (top + bottom) // 2] + votes[2, bottom]
    upper, lower = rises[list(np.unravel_index(totals.argmax(), totals.shape))]
    best = np.array([1.25 * upper - 0.25 * lower, 1.25 * lower - 0.25 * upper])
    for step in (2.0, 0.5):
        trials = best + step * (np.indices((5, 5)).reshape(2, -1).T - 2)
        scores = _agreement(profiles, trials).sum(1)
        best = trials[scores.argmax()]
    luck = np.quantile(np.abs(rows.sum(1)), 0.75)
    stands_out = scores.max() > max(
        PROMINENCE * luck, LEAST_LIKENESS * STRIPS * (profiles**2).sum()
    )
    return best / height if stands_out else None


def _agreement(profiles: Plane, trials: Floats) -> NDArray[np.float32]:
    """(n, 2) leans in rows -> (n, h): how well the strips agree along each row's joint."""
    height = profiles.shape[1]
    rows = np.arange(height, dtype=np.float32)
    trials = trials.astype(np.float32)
    rise = trials[:, :1] + (trials[:, 1:] - trials[:, :1]) * (rows / height)
    total, own = np.zeros_like(rise), np.zeros_like(rise)
    for i, profile in enumerate(np.pad(profiles, ((0, 0), (1, 1)))):
        at = rows + rise * np.float32((i + 0.5) / STRIPS - 0.5) + np.float32(1.5)
        along = profile.take(at.astype(np.intp), mode="clip")
        total += along
        own += along * along
    return np.asarray(total * total - own)
