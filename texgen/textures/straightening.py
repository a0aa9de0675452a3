"""Level a photo's courses: undo the tilt and perspective of a hand-held shot."""

import numpy as np
from numpy.typing import NDArray

from ..material import Floats, Mask, Material
from .joint_lines import STRIPS, leans
from .pattern import Pattern, find_pattern
from .resampling import resize_mask, resize_material, within
from .warping import Sources, warp

MOST_TILT = np.radians(10)  # a pattern further off the axes is taken to be diagonal on purpose
LEAST_SHIFT = 0.004  # of the photo's side; a straighter photo is not worth resampling
SURE_SHIFT = 0.025  # a smaller correction needs no second look
MOST_SHIFT = 0.15  # more means that the pattern was misread
ROUNDS = 3  # each sees the pattern more clearly, and takes out more of a strong perspective
TRIAL_SIDE = 560


def straighten(photo: Material, pattern: Pattern) -> Material | None:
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
        small = small or resize_material(color, within(photo.shape, TRIAL_SIDE))
        seen = warp(small, sources, small.shape).filled()
        pattern = find_pattern([seen.maps["color"]], [False])
    return warp(photo, sources, photo.shape).filled() if steps else None


def _correction(pattern: Pattern, usable: Mask) -> Sources | None:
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


def _by_waves(pattern: Pattern, usable: Mask) -> Sources:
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
