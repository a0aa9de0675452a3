"""Make a tile from part of a wider one: crop between two strips that match, and join them."""

import numpy as np
from numpy.typing import NDArray

from ..material import Pixels, Plane, depth_of, to_depth, to_float

REACH = 16  # pixels to either side of the join that must match, and in which the cut may wander
BLOCKS = 24  # along the join, over which strips are compared: fewer sees only whole courses
STRETCH_COST = 12.0  # against the mismatch: more keeps the scale, and courses meet less well
FEATHER = 3.0  # pixels across the cut


def close(maps: dict[str, Pixels], axis: int, side: int, slack: float) -> dict[str, Pixels]:
    """Maps that wrap on `axis`, at a side within `slack` (a share) of `side`.

    They must be wider than that by 2 * REACH. If they wrap on the other axis, they still do.
    """
    turned = {name: pixels.swapaxes(axis, 1) for name, pixels in maps.items()}
    guide = next(iter(turned.values()))
    reach = min(REACH, side // 4)
    start, width = _matching_strips(guide, side, slack, reach)

    def strips(pixels: Pixels) -> list[NDArray[np.float32]]:
        return [to_float(pixels[:, x - reach : x + reach]) for x in (start + width, start)]

    end, beginning = strips(guide)
    cut = closed_cut(np.linalg.norm(end - beginning, axis=2))
    share = ((np.arange(2 * reach) - cut[:, None]) / FEATHER + 0.5).clip(0, 1)[..., None]
    closed = {}
    for name, pixels in turned.items():
        end, beginning = strips(pixels)
        joined = to_depth(end + (beginning - end) * share.astype(np.float32), depth_of(pixels))
        parts = [
            joined[:, reach:],
            pixels[:, start + reach : start + width - reach],
            joined[:, :reach],
        ]
        closed[name] = np.ascontiguousarray(np.concatenate(parts, 1).swapaxes(axis, 1))
    return closed


def closed_cut(cost: Plane) -> NDArray[np.int64]:
    """(h, w) -> for each row a column: the cheapest path down that ends beside where it began."""
    width = cost.shape[1]
    cost = cost + 1e3 * np.isin(np.arange(width), [0, width - 1])  # leave room to feather
    totals = np.where(np.eye(width), 0.0, np.inf)  # by first column, and latest column
    moves = []
    for row in cost:
        padded = np.pad(totals, ((0, 0), (1, 1)), constant_values=np.inf)
        choices = np.stack([padded[:, :-2], totals, padded[:, 2:]])
        moves.append(choices.argmin(0).astype(np.int8) - 1)
        totals = choices.min(0) + row
    first = column = int(totals.diagonal().argmin())
    path = []
    for move in reversed(moves):
        path.append(column)
        column += int(move[first, column])
    return np.array(path[::-1])


def _matching_strips(pixels: Pixels, side: int, slack: float, reach: int) -> tuple[int, int]:
    """The first column and the width of the crop whose two ends are most alike."""
    parts = np.array_split(pixels, min(BLOCKS, len(pixels)))
    columns = np.stack([part.mean((0, 2), np.float32) for part in parts], 1)
    columns /= columns.std() + 1e-6
    widest = min(int(side * (1 + slack)), len(columns) - 2 * reach)
    found = []
    for width in range(round(side * (1 - slack)), widest + 1):
        apart = ((columns[width:] - columns[:-width]) ** 2).mean(1)
        misses = np.convolve(apart, np.ones(2 * reach) / (2 * reach), "valid")
        stretch = STRETCH_COST * (width / side - 1) ** 2
        found.append((misses.min() + stretch, int(misses.argmin()) + reach, width))
    return min(found)[1:]
