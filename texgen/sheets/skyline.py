"""Pack rectangles tightly, in time that grows with their number.

The lowest gap in the skyline is filled with whichever rectangle suits it best (after Burke, Kendall
and Whitwell, 2004). That is tried at several widths, and with several ideas of best.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Size = tuple[int, int]  # width, height

# How much a rectangle's width counts beside its height, and what filling a gap exactly is worth.
TASTES = ((0.3, 0.3), (1.0, 0.5), (0.01, 0.1), (4.0, 1.0))
EFFORT = 24_000  # placements in all: more finds a smaller page, and takes longer
FEWEST_TRIALS = 3
ASPECTS = (0.8, 1.25)  # widths that are tried, against a square's


class Packed(NamedTuple):
    size: Size
    corners: list[tuple[int, int]]


def pack_rectangles(
    sizes: Sequence[Size], most: int, gap: int = 0, power_of_two: bool = False
) -> Packed | None:
    """The smallest page found, with a `gap` between any two. None if it is over `most` a side."""
    spaced = [(w + gap, h + gap) for w, h in sizes]
    area, widest = sum(w * h for w, h in spaced), max(w for w, _ in spaced)
    if area > (most + gap) ** 2 or widest > most + gap:
        return None
    trials = int(np.clip(EFFORT // len(sizes), FEWEST_TRIALS, 96))
    widths = area**0.5 * np.geomspace(*ASPECTS, trials)
    if power_of_two:
        widths = np.repeat(
            2 ** (np.ceil(np.log2(area) / 2) + np.array([0, -1, 1])) + gap, len(TASTES)
        )
    elif area > 0.6 * most**2:  # a square one may be all that fits
        widths[-len(TASTES) :] = most + gap
    usual = int(np.median([w for w, _ in spaced]))
    best: tuple[tuple[int, int], Packed] | None = None
    for i, width in enumerate(widths):
        # Where most are of one width, a whole number of those wastes nothing.
        whole = width if power_of_two or i % 3 == 1 else round(width / usual) * usual
        corners = _skyline(
            spaced, min(most + gap, max(widest, int(whole))), *TASTES[i % len(TASTES)]
        )
        w, h = (np.add(corners, sizes).max(0)).tolist()
        size = (next_power_of_two(w), next_power_of_two(h)) if power_of_two else (w, h)
        rank = size[0] * size[1], max(size)
        if max(size) <= most and (best is None or rank < best[0]):
            best = rank, Packed(size, corners)
    return best[1] if best else None


def next_power_of_two(n: int) -> int:
    return 1 << (n - 1).bit_length()


def _skyline(
    sizes: Sequence[Size], width: int, breadth: float, exactness: float
) -> list[tuple[int, int]]:
    waiting: dict[int, list[int]] = {}
    for i in sorted(range(len(sizes)), key=lambda i: (sizes[i][1], -i)):
        waiting.setdefault(sizes[i][0], []).append(i)
    # For each width: what the tallest rectangle of it that is left is worth.
    worth = np.full(max(waiting) + 1, -1.0)
    for w, stack in waiting.items():
        worth[w] = sizes[stack[-1]][1] + breadth * w
    starts, heights = [0, width], [0]
    corners, left = [(0, 0)] * len(sizes), len(sizes)
    while left:
        at = heights.index(y := min(heights))
        x, room = starts[at], starts[at + 1] - starts[at]
        walls = [heights[i] if 0 <= i < len(heights) else 2**31 for i in (at - 1, at + 1)]
        w = int(worth[: room + 1].argmax())
        if worth[w] < 0:
            heights[at] = min(walls)  # nothing fits, so the gap is lost
        else:
            if room < len(worth) and worth[room] * (1 + exactness) > worth[w]:
                w = room
            stack = waiting[w]
            i, left = stack.pop(), left - 1
            worth[w] = sizes[stack[-1]][1] + breadth * w if stack else -1
            if w < room:  # against the higher wall
                at_right = walls[1] > walls[0]
                starts.insert(at + 1, x + (room - w if at_right else w))
                heights.insert(at, y)
                at += at_right
            corners[i] = starts[at], y
            heights[at] = y + sizes[i][1]
        for edge in (at + 1, at):
            if 0 < edge < len(heights) and heights[edge] == heights[edge - 1]:
                del heights[edge], starts[edge]
    return corners
