"""What the two halves of the detail stage share: the photo, and the grid of windows on the tile."""

from collections.abc import Callable
from dataclasses import dataclass

from texgen.textures.quilting import SEARCH_SIDE

from ..graph import Value, op
from .filters import divide_up, resize

CUT_SIDE = 2 * SEARCH_SIDE  # samples across a cell when joins are cut


@dataclass(frozen=True)
class Source:
    """A photo to copy from.

    photo: (c, H, W) of any type, colour first. white: the photo's value for 1.0.
    cell: the greatest distance between windows, in pixels. A window is two cells wide.
    waves: (2, 2) cycles a pixel down and across; a row of zeros is no wave.
    guide: (3, gh, gw), stretched over the photo: how far each wave has drifted there, in turns,
        and then 1 where no window may be centred.
    """

    photo: Value
    white: Value
    cell: Value
    waves: Value
    guide: Value

    def proxy(self) -> Value:
        """(1, c, h, w) in 0..1: the photo at CUT_SIDE samples a cell."""
        size = divide_up(self.photo.shape(1) * CUT_SIDE, self.cell)
        return resize(self.photo.real().unsqueeze(0), size) / self.white


@dataclass(frozen=True)
class Lattice:
    """The nodes of a tile. Each centres one window, which fades out towards the next nodes.

    size, cells: (2,) pixels and cells down and across. Cells shrink to fit the tile; the photo's
    pixels never do, so any size keeps the photo's scale.
    """

    size: Value
    cells: Value

    @classmethod
    def of(cls, size: Value, cell: Value) -> "Lattice":
        # Even counts let windows be chosen like the squares of a chessboard, also across the wrap.
        return cls(size, divide_up(size, cell * 2) * 2)

    def pitch(self) -> Value:
        """(2,) pixels from node to node, as floats."""
        return self.size.real() / self.cells.real()

    def pixel(self, nodes: Value) -> Value:
        """(..., 2) nodes, none negative -> (..., 2) the pixels that they stand on."""
        return nodes * self.size // self.cells

    def cycles(self, waves: Value) -> Value:
        """The whole number of times, down and across, that (2, 2) waves go into the tile."""
        cycles = waves * self.size.real()
        # A wave longer than the tile is shortened along its main direction, not dropped.
        longest = op("ReduceMax", cycles.abs(), [1])
        return op("Round", cycles / longest.clip(1e-6, 1.0))


# (lattice, first cell (2,), count (2,)) -> (1, 3, *count * SEARCH_SIDE) of the repeated layout.
Layout = Callable[[Lattice, Value, Value], Value]
