"""Rank a model's characters: its discriminator sees one frame at a time, and one character."""

import numpy as np

from ...image.arrays import Image, Pixels
from .layout import SheetLayout
from .measures import flicker

# In standard deviations of the scores: more is steadier, and more repeats fewer bodies.
FLICKER_WEIGHT, REPEAT_COST = 3.0, 5.0


def rank_characters(sheets: Pixels, scores: Image, bodies: Image, layout: SheetLayout) -> Image:
    """(n,) scores that also count flicker, and better characters with the same of `bodies`."""
    flickers = np.array([sum(flicker(each, layout.cycles)) for each in layout.frames(sheets)])
    scores, flickers = (each / (each.std() + 1e-9) for each in (np.nan_to_num(scores), flickers))
    scores = scores - FLICKER_WEIGHT * flickers
    better_alike = (bodies[:, None] == bodies) & (scores[:, None] < scores)
    return np.asarray(scores - REPEAT_COST * better_alike.sum(1), np.float32)
