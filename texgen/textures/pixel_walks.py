"""Which rows of pixel art to lay one after another, so that they go round without a break."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..material import Floats, Image

Lines = NDArray[np.int64]

CONTEXT = 2  # lines to either side of a jump that must agree
JUMP_COST = 0.25  # against the mismatch of strangers: more jumps less often, and less well
REPEAT_COST = 0.6  # for a jump of one line, which doubles or drops it
WHIM = 0.05  # by which a seed prefers some jumps
LOSS_COST = 1.2  # of leaving out all rows, where the size is free


def walk(color: Image, lengths: tuple[int, int], closed: bool, random: Generator) -> Lines:
    """Rows of a picture, each of which may follow the last, and back to the first if `closed`.

    lengths: the fewest and the most.
    """
    n = len(color)
    costs = _step_costs(color) + random.uniform(0, WHIM, (n, n)) * (1 - np.eye(n, k=1))
    walks = []
    for first in random.permutation(np.arange(n // 4, n - n // 4))[:4]:
        totals, moves = np.where(np.arange(n) == first, 0, np.inf), []
        for length in range(1, lengths[1] + 1):
            options = totals[:, None] + costs
            moves.append(options.argmin(0))
            totals = options.min(0)
            if length >= lengths[0]:
                rows = [int(first if closed else totals.argmin())]
                for move in reversed(moves):
                    rows.append(move[rows[-1]])
                loss = LOSS_COST * (1 - len(set(rows)) / n)
                walks.append((totals[rows[0]] + loss, rows[:0:-1]))
    best = np.array(min(walks)[1])
    return np.roll(best, -best.argmin()) if closed else best


def _step_costs(color: Image) -> Floats:
    """(n, n): how plainly it would show if row i were followed by row j."""
    n = len(color)
    rows = color.reshape(n, -1).astype(float)
    squares = (rows**2).sum(1)
    apart = squares[:, None] + squares - 2 * rows @ rows.T
    apart = np.pad(apart / (apart.mean() + 1e-9), CONTEXT, constant_values=np.nan)
    # Row j stands where row i + 1 would have, so the rows around the two must agree.
    around = np.stack([apart[k + 1 : k + 1 + n, k : k + n] for k in range(2 * CONTEXT)])
    known = np.isfinite(around).sum(0)
    mismatch = (np.nansum(around, 0) + 0.5 * (2 * CONTEXT - known)) / (2 * CONTEXT)
    leap = np.abs(np.arange(n) - np.arange(n)[:, None] - 1)
    return np.asarray(np.where(leap, mismatch + JUMP_COST + REPEAT_COST / leap.clip(1), 0))
