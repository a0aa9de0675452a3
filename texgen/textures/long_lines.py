"""Sharpen a vanishing point by the lines that cross the whole photo, such as bed joints.

The photo is cut into strips across the lines, and each strip's edges are summed along them, as in a
Radon transform. The point is moved until the strips' profiles coincide. Unlike the directions of
single stones' edges, that makes a course leave the photo at the height at which it entered.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Floats
from .local_spectra import Spectra
from .vanishing_points import MIN_STRENGTH, Family

STRIPS = 14  # more allow a wider search, and are noisier
REACH = 6  # trials on either side of the estimate, in each parameter
STEPS = np.array([np.radians(0.25), 0.015])  # between trials: about a pixel and a half at the rim
MIN_COHERENCE = 0.1  # mean correlation between strips: less takes grain for joints
LONG = 0.25  # the coherence from which lines surely cross the photo
ERRORS = np.array([np.radians(0.02), 0.002])  # of the angle and convergence, at a coherence of 1


def confirmed(families: list[Family], spectra: Spectra) -> list[Family]:
    """Aligned, strongest first, and without those that a few flagstones' edges form by chance."""
    found = [aligned(family, spectra) for family in families]
    # Lines are real if they are long, or else if they are everywhere.
    found = [
        each
        if each.coherence > LONG
        else replace(each, strength=min(each.strength, 1.5 * each.typical))
        for each in found
    ]
    return sorted((f for f in found if f.strength > MIN_STRENGTH), key=lambda f: -f.strength)


def aligned(family: Family, spectra: Spectra) -> Family:
    """The family with its `coherence`, and more exact if its lines are long."""
    profiles, along, across = _profiles(family, spectra)
    pixel = spectra.side / spectra.pixels

    def coherences(trials: Floats) -> Floats:
        shifts = along[:, None] * (trials[:, :1, None] - trials[:, 1:, None] * across) / pixel
        rows = (np.arange(len(across)) + shifts).astype(np.float32)
        below = np.floor(rows)
        at = below.astype(np.int32).clip(0, len(across) - 2)
        at += np.arange(STRIPS, dtype=np.int32)[:, None] * len(across)
        low = profiles.take(at)
        moved = low + (profiles.take(at + 1) - low) * (rows - below)
        squares = (moved**2).sum(1)
        pairs = squares @ ((profiles != 0).sum(0) - 1).clip(0)
        return np.asarray((moved.sum(1) ** 2 - squares).sum(1) / (pairs + 1e-12))

    best = np.zeros(2)
    for reach, step in ((REACH, STEPS), (2, STEPS / 3), (1, STEPS / 8)):
        trials = best + step * (np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach)
        scores = coherences(trials)
        best = trials[scores.argmax()]
    coherence = float(scores.max())
    # Short joints line up by chance somewhere, so a faint match may only move the point a little.
    reach = REACH * STEPS if coherence > LONG else 2 * np.array(family.errors) + STEPS / 2
    if coherence < MIN_COHERENCE or (np.abs(best) > reach).any():
        return family
    angle_error, convergence_error = np.minimum(family.errors, ERRORS / coherence**2).tolist()
    return replace(
        family,
        angle=family.angle + best[0],
        convergence=family.convergence + best[1],
        errors=(angle_error, convergence_error),
        coherence=coherence,
    )


def _profiles(family: Family, spectra: Spectra) -> tuple[NDArray[np.float32], Floats, Floats]:
    """(STRIPS, n) mean edge strength on each line, (STRIPS,) and (n,) positions of those.

    A line's position is where it crosses the normal through the principal point.
    """
    signal, pixel = spectra.signal, spectra.side / spectra.pixels
    cos, sin = family.direction.tolist()
    down, right = signal[2:, 1:-1] - signal[:-2, 1:-1], signal[1:-1, 2:] - signal[1:-1, :-2]
    edges = np.abs(down * cos - right * sin)
    x, y = (
        (start + pixel * np.arange(1, n - 1)).astype(np.float32)
        for start, n in zip(spectra.origin, signal.shape[::-1], strict=True)
    )
    along = x * cos + y[:, None] * sin
    spread = np.maximum(1 - float(family.convergence) * along, 0.4)
    across = (y[:, None] * cos - x * sin) / spread
    first, width = float(along.min()), float(np.ptp(along)) / STRIPS * 1.001
    lowest = float(across.min()) - 2.5 * pixel
    rows = (across - lowest) / pixel
    count = int(rows.max()) + 4
    bins = (((along - first) / width).astype(np.intp) * count + rows.astype(np.intp)).ravel()
    totals, sizes = (
        np.bincount(bins, weights, STRIPS * count).reshape(STRIPS, count)
        for weights in (edges.ravel(), None)
    )
    fine, broad = (
        ndimage.gaussian_filter1d(totals, sigma)
        / (ndimage.gaussian_filter1d(1.0 * sizes, sigma) + 1e-3)
        for sigma in (0.8, 8)
    )
    profiles = (fine - broad) * (sizes > 0.3 * width / pixel)
    middles = first + width * (np.arange(STRIPS) + 0.5)
    middles /= np.maximum(1 - family.convergence * middles, 0.4)
    return profiles.astype(np.float32), middles, lowest + pixel * (np.arange(count) + 0.5)
