"""The minimum-error boundary cut through two patches' overlap, and seam colour correction."""

import numpy as np

from ..graph import Value, constant, op, scan
from .filters import blur_matrix, lerp
from .source import CUT_SIDE

LENGTH = 2 * CUT_SIDE  # an overlap is a patch long and a cell wide
LENGTH_COST = 0.05  # a sample: more gives straighter cuts
RIM_COST = 3.0  # at the overlap's sides, where a cut would meet the next one
FADE = 5  # samples from the overlap's sides in which the colour correction fades
BLEND = 3.0  # samples over which a step in tone is spread: more hides it, and stains more

_ACROSS = np.arange(CUT_SIDE)
_RIM = RIM_COST * ((_ACROSS + 0.5) / CUT_SIDE * 2 - 1) ** 6


def boundary_cut(left: Value, right: Value, pinned: bool = False) -> tuple[Value, Value, Value]:
    """Two (n, c, LENGTH, CUT_SIDE) overlaps -> right's soft mask, correction, result.

    The mask is (n, 1, ...) and crosses 0.5 on the cut. The correction is added to the cut images.
    A `pinned` cut is one of a chain whose links overlap by half: each meets the next exactly.
    """
    difference = right - left
    error = ((difference * difference).sum(1) + 1e-6).sqrt()
    cost = _cost(left, right, error)
    path = _minimum_error_path((cost + _pin_cost(error) if pinned else cost).transpose(1, 2, 0))
    past = (_ACROSS - path.unsqueeze(1, 3)).to_float()
    mask = (past + 0.5).clip(0.0, 1.0)
    # Only the difference on the cut itself is spread, so nothing of the hidden side ghosts through.
    on_cut = op("Relu", 1.0 - past.abs() * 0.5)
    step = _blur(difference * on_cut, BLEND) / (_blur(on_cut, BLEND) + 2e-3)
    # The correction fades out before the overlap's sides, or they would show as lines.
    correction = (
        (_blur(mask, BLEND) - mask) * (np.minimum(_ACROSS, _ACROSS[::-1]) / FADE).clip(0, 1) * step
    )
    return _blur(mask, 0.6), correction, lerp(left, right, mask) + correction


def _blur(images: Value, sigma: float) -> Value:
    return constant(blur_matrix(LENGTH, sigma)) @ (images @ blur_matrix(CUT_SIDE, sigma).T)


def _cost(left: Value, right: Value, error: Value) -> Value:
    """(n, LENGTH, CUT_SIDE). A difference shows less where both images have an edge."""
    tones = (image.mean(1) for image in (left, right))
    edge_strength = _blur(op("Min", *((tone - _blur(tone, 1.0)).abs() for tone in tones)), 0.8)
    cost = error @ blur_matrix(CUT_SIDE, 0.8).T
    cost = cost / (edge_strength / (edge_strength.mean(1, 2, keepdims=True) + 1e-6) + 1.0).sqrt()
    return cost / cost.mean(1, 2, keepdims=True) + constant(LENGTH_COST + _RIM)


def _pin_cost(error: Value) -> Value:
    """A cost that fixes the cut at its block's borders, to a column on which both links agree."""
    borders = np.array([LENGTH // 4, 3 * LENGTH // 4])
    distance = np.abs(np.arange(LENGTH) + 0.5 - borders[:, None])
    there = constant((1 - distance / 4).clip(0)) @ error @ blur_matrix(CUT_SIDE, 1.0).T
    pin = (there / there.mean(2, keepdims=True) + constant(_RIM)).argmin(2)
    off = (pin.unsqueeze(2) - constant(_ACROSS)).to_float().abs().clip(0.0, 1.0)
    return constant((distance < 1).T * 100.0) @ off


def _minimum_error_path(cost: Value) -> Value:
    """(LENGTH, CUT_SIDE, n) -> (n, LENGTH) columns, by dynamic programming.

    Unlike the paper's path it may run sideways, as along a mortar bed.
    """
    row_cost = op("CumSum", cost, 1) - cost * 0.5  # from the left side to each sample

    def accumulate(above: Value, cost: Value, row_cost: Value) -> list[Value]:
        entered = above + cost
        sideways = (row_cost.unsqueeze(1) - row_cost).abs()
        return [op("ReduceMin", entered.unsqueeze(1) + sideways, [0], keepdims=0), entered]

    def backtrack(column: Value, entered: Value, row_cost: Value) -> list[Value]:
        here = op("GatherElements", row_cost, column.unsqueeze(0), axis=0)
        return [(entered + (row_cost - here).abs()).argmin(0), column]

    totals, entered = scan(accumulate, [cost, row_cost], [cost.take(0) * 0.0])
    return scan(backtrack, [entered, row_cost], [totals.argmin(0)], backwards=True)[1].transpose(
        1, 0
    )
