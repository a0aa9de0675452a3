"""Pack the stones that a plan uses into a small picture, so that only they become floats."""

from dataclasses import replace

import numpy as np

from ...image.resampling import wrapped_lines
from .cells import CENTRE, PICK, Table, reaches_of
from .paving import Paving


def with_only_picks(paving: Paving, plan: Table) -> Paving:
    """The same paving for this plan, on shelves of its stones, if those are the smaller picture."""
    used = np.unique(plan[:, PICK].astype(int) // len(paving.poses))
    stones, shape = paving.stones.copy(), paving.pixels.shape[:2]
    reach = reaches_of(stones[used])
    low, high = ((stones[used, CENTRE] + way).astype(int) for way in (-reach, reach))
    sides, places = high - low, np.zeros_like(low)
    top = left = bottom = 0
    for i in np.argsort(-sides[:, 0]):
        if left + sides[i, 1] > shape[1]:
            top, left = bottom, 0
        places[i] = top, left
        left, bottom = left + sides[i, 1], max(bottom, top + sides[i, 0])
    if bottom >= shape[0] or sides[:, 1].max() > shape[1]:
        return paving
    pixels = np.zeros((bottom, *paving.pixels.shape[1:]), paving.pixels.dtype)
    for (y, x), (height, width), *ends in zip(places, sides, low, high, strict=True):
        spans = map(slice, *ends)
        rows, columns = (wrapped_lines(*each, False) for each in zip(spans, shape, strict=True))
        band = paving.pixels[rows[0] : rows[-1] + 1].take(columns, 1)
        pixels[y : y + height, x : x + width] = band[rows - rows[0]]
    stones[used, CENTRE] += places - low
    return replace(paving, pixels=pixels, stones=stones)
