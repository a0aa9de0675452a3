"""Skyline rectangle packing, with the best-fit heuristic (Burke, Kendall and Whitwell 2004).

The lowest gap in the skyline is filled with the rectangle that scores best for it. This is repeated
for several page widths and scoring weights, and the smallest page wins.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Size = tuple[int, int]  # width, height

# Each pair is the weight of a rectangle's width against its height, and the bonus for an exact fit.
SCORE_WEIGHTS = ((0.3, 0.3), (1.0, 0.5), (0.01, 0.1), (4.0, 1.0))
PLACEMENT_BUDGET = 24_000  # placements in all: more finds a smaller page, and takes longer
MIN_TRIALS = 3
WIDTH_RANGE = (0.8, 1.25)  # widths that are tried, against a square's


class Packed(NamedTuple):
    size: Size
    corners: list[tuple[int, int]]


def pack_rectangles(
    sizes: Sequence[Size], max_side: int, gap: int = 0, power_of_two: bool = False
) -> Packed | None:
    """The smallest page found, with a `gap` between rectangles. None if over `max_side`."""
    spaced = [(w + gap, h + gap) for w, h in sizes]
    area, widest = sum(w * h for w, h in spaced), max(w for w, _ in spaced)
    if area > (max_side + gap) ** 2 or widest > max_side + gap:
        return None
    trials = int(np.clip(PLACEMENT_BUDGET // len(sizes), MIN_TRIALS, 96))
    widths = area**0.5 * np.geomspace(*WIDTH_RANGE, trials)
    if power_of_two:
        widths = np.repeat(
            2 ** (np.ceil(np.log2(area) / 2) + np.array([0, -1, 1])) + gap, len(SCORE_WEIGHTS)
        )
    elif area > 0.6 * max_side**2:  # a square one may be all that fits
        widths[-len(SCORE_WEIGHTS) :] = max_side + gap
    median = int(np.median([w for w, _ in spaced]))
    best: tuple[tuple[int, int], Packed] | None = None
    for i, width in enumerate(widths):
        # Where most are of one width, a whole number of those wastes nothing.
        snapped = width if power_of_two or i % 3 == 1 else round(width / median) * median
        corners = _skyline(
            spaced,
            min(max_side + gap, max(widest, int(snapped))),
            *SCORE_WEIGHTS[i % len(SCORE_WEIGHTS)],
        )
        w, h = (np.add(corners, sizes).max(0)).tolist()
        size = (next_power_of_two(w), next_power_of_two(h)) if power_of_two else (w, h)
        rank = size[0] * size[1], max(size)
        if max(size) <= max_side and (best is None or rank < best[0]):
            best = rank, Packed(size, corners)
    return best[1] if best else None


def next_power_of_two(n: int) -> int:
    return 1 << (n - 1).bit_length()


def _skyline(
    sizes: Sequence[Size], width: int, width_weight: float, exact_fit_bonus: float
) -> list[tuple[int, int]]:
    waiting: dict[int, list[int]] = {}
    for i in sorted(range(len(sizes)), key=lambda i: (sizes[i][1], -i)):
        waiting.setdefault(sizes[i][0], []).append(i)
    # For each width, the score of its tallest remaining rectangle; -1 if there is none.
    scores = np.full(max(waiting) + 1, -1.0)
    for w, stack in waiting.items():
        scores[w] = sizes[stack[-1]][1] + width_weight * w
    starts, heights = [0, width], [0]
    corners, remaining = [(0, 0)] * len(sizes), len(sizes)
    while remaining:
        at = heights.index(y := min(heights))
        x, gap_width = starts[at], starts[at + 1] - starts[at]
        walls = [heights[i] if 0 <= i < len(heights) else 2**31 for i in (at - 1, at + 1)]
        w = int(scores[: gap_width + 1].argmax())
        if scores[w] < 0:
            heights[at] = min(walls)  # nothing fits, so the gap is lost
        else:
            if gap_width < len(scores) and scores[gap_width] * (1 + exact_fit_bonus) > scores[w]:
                w = gap_width
            stack = waiting[w]
            i, remaining = stack.pop(), remaining - 1
            scores[w] = sizes[stack[-1]][1] + width_weight * w if stack else -1
            if w < gap_width:  # against the higher wall
                at_right = walls[1] > walls[0]
                starts.insert(at + 1, x + (gap_width - w if at_right else w))
                heights.insert(at, y)
                at += at_right
            corners[i] = starts[at], y
            heights[at] = y + sizes[i][1]
        for edge in (at + 1, at):
            if 0 < edge < len(heights) and heights[edge] == heights[edge - 1]:
                del heights[edge], starts[edge]
    return corners
