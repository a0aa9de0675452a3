"""Join two overlapping images along the path where they differ least."""

import numpy as np

from ..graph import Value, constant, op, scan
from .filters import blur_matrix, mix
from .source import CUT_SIDE

LENGTH = 2 * CUT_SIDE  # a join is a window long and a cell wide
LENGTH_COST = 0.05  # a sample: more gives straighter cuts
RIM_COST = 3.0  # at the overlap's sides, where a cut would meet the next one
FADE = 5  # samples from the overlap's sides in which the mend dies out
BLEND = 3.0  # samples over which a step in tone is spread: more hides it, and stains more

_ACROSS = np.arange(CUT_SIDE)
_RIM = RIM_COST * ((_ACROSS + 0.5) / CUT_SIDE * 2 - 1) ** 6


def join(left: Value, right: Value, pinned: bool = False) -> tuple[Value, Value, Value]:
    """Two (n, c, LENGTH, CUT_SIDE) overlaps -> the right one's soft mask, a tone mend, the result.

    The mask is (n, 1, ...) and crosses 0.5 on the cut. The mend is added to the cut images.
    A `pinned` cut is one of a chain whose links overlap by half: each meets the next exactly.
    """
    gap = right - left
    apart = ((gap * gap).sum(1) + 1e-6).sqrt()
    cost = _cost(left, right, apart)
    path = _cheapest_path((cost + _pins(apart) if pinned else cost).transpose(1, 2, 0))
    past = (_ACROSS - path.unsqueeze(1, 3)).real()
    mask = (past + 0.5).clip(0.0, 1.0)
    # Only the difference on the cut itself is spread, so nothing of the hidden side ghosts through.
    on_cut = op("Relu", 1.0 - past.abs() * 0.5)
    step = _blur(gap * on_cut, BLEND) / (_blur(on_cut, BLEND) + 2e-3)
    # The mend dies out before the overlap's sides, or they would show as lines.
    mend = (
        (_blur(mask, BLEND) - mask) * (np.minimum(_ACROSS, _ACROSS[::-1]) / FADE).clip(0, 1) * step
    )
    return _blur(mask, 0.6), mend, mix(left, right, mask) + mend


def _blur(images: Value, sigma: float) -> Value:
    return constant(blur_matrix(LENGTH, sigma)) @ (images @ blur_matrix(CUT_SIDE, sigma).T)


def _cost(left: Value, right: Value, apart: Value) -> Value:
    """(n, LENGTH, CUT_SIDE). A difference shows less where both images have an edge."""
    tones = (image.mean(1) for image in (left, right))
    busy = _blur(op("Min", *((tone - _blur(tone, 1.0)).abs() for tone in tones)), 0.8)
    cost = apart @ blur_matrix(CUT_SIDE, 0.8).T
    cost = cost / (busy / (busy.mean(1, 2, keep=True) + 1e-6) + 1.0).sqrt()
    return cost / cost.mean(1, 2, keep=True) + constant(LENGTH_COST + _RIM)


def _pins(apart: Value) -> Value:
    """A cost that holds the cut, where it leaves its own block, where both links agree."""
    borders = np.array([LENGTH // 4, 3 * LENGTH // 4])
    distance = np.abs(np.arange(LENGTH) + 0.5 - borders[:, None])
    there = constant((1 - distance / 4).clip(0)) @ apart @ blur_matrix(CUT_SIDE, 1.0).T
    pin = (there / there.mean(2, keep=True) + constant(_RIM)).argmin(2)
    off = (pin.unsqueeze(2) - constant(_ACROSS)).real().abs().clip(0.0, 1.0)
    return constant((distance < 1).T * 100.0) @ off


def _cheapest_path(cost: Value) -> Value:
    """(LENGTH, CUT_SIDE, n) -> (n, LENGTH) columns. It may run sideways, as along a mortar bed."""
    way = op("CumSum", cost, 1) - cost * 0.5  # from the left side to each sample

    def descend(above: Value, cost: Value, way: Value) -> list[Value]:
        entered = above + cost
        sideways = (way.unsqueeze(1) - way).abs()
        return [op("ReduceMin", entered.unsqueeze(1) + sideways, [0], keepdims=0), entered]

    def climb(column: Value, entered: Value, way: Value) -> list[Value]:
        here = op("GatherElements", way, column.unsqueeze(0), axis=0)
        return [(entered + (way - here).abs()).argmin(0), column]

    totals, entered = scan(descend, [cost, way], [cost.take(0) * 0.0])
    return scan(climb, [entered, way], [totals.argmin(0)], backwards=True)[1].transpose(1, 0)
