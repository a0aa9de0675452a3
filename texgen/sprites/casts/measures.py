"""How new a character is beside its sources, and how steady its colours are from frame to frame."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...image.arrays import Floats, Pixels
from ...image.palettes import pack_rgb

VISIBLE = 24  # of 255, in any channel: a smaller change of colour is no difference


def difference(sheet: Pixels, sources: Pixels) -> Floats:
    """(..., 4) and (n, ..., 4) -> (n,) the share of its drawn pixels that visibly differ."""
    drawn = sheet[..., 3] > 127
    changes = np.abs(sheet[drawn].astype(np.int16) - sources[:, drawn]) > VISIBLE
    return np.asarray(changes.any(2).mean(1))


def redrawn(sheet: Pixels, sources: Pixels) -> Floats:
    """(n,) the share of its drawn pixels that the best recolouring of each source gets wrong."""
    drawn = sheet[..., 3] > 127
    old, new = sources[:, drawn], pack_rgb(sheet[drawn][:, :3])
    codes = np.arange(len(sources), dtype=np.int64)[:, None] << 24 | pack_rgb(old[..., :3])
    pairs, counts = np.unique((codes << 24 | new)[old[..., 3] > 127], return_counts=True)
    colours, starts = np.unique(pairs >> 24, return_index=True)
    right = np.bincount(colours >> 24, np.maximum.reduceat(counts, starts), len(sources))
    return np.asarray(1 - right / len(new))


def flicker(frames: Pixels, cycles: Sequence[Sequence[int]]) -> tuple[float, float]:
    """Means over the steps of cycles through (f, h, w, 4) frames, as shares of the drawn pixels.

    The total variation between two frames' colour histograms, and the part of it that is in
    colours which only one of them has.
    """
    drawn = frames[..., 3] > 127
    colours, labels = np.unique(pack_rgb(frames[drawn][:, :3]), return_inverse=True)
    own = np.split(labels, drawn.sum((1, 2)).cumsum()[:-1])
    shares = [np.bincount(each, minlength=len(colours)) / max(1, len(each)) for each in own]
    steps = []
    for cycle in cycles:
        for one, other in pairwise(shares[frame] for frame in [*cycle, cycle[0]]):
            change = np.abs(one - other) / 2
            steps.append((change.sum(), change[one * other == 0].sum()))
    change, blinking = np.mean(steps or [(0, 0)], 0)
    return float(change), float(blinking)
