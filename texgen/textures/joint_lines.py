"""Find how the long straight joints of a photo lean, where they have no even spacing to go by."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..material import Floats, Plane

STRIPS = 14  # across the photo; a joint is followed from each to the next
MOST_RISE = 0.17  # of the photo, over its width: about ten degrees
LEAST_LIKENESS = 0.15  # between strips, once lined up: less takes strata for joints
PROMINENCE = 3.0  # how much better than any other lean the true one must line the joints up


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
