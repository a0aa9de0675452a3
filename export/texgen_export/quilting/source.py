"""What patch search and rendering share: the photo, and the grid of patches on the tile."""

from collections.abc import Callable
from dataclasses import dataclass

from texgen.textures.quilting import SEARCH_SIDE

from ..graph import Value, arange, branch, op, scan
from .filters import ceil_div, resize

CUT_SIDE = 2 * SEARCH_SIDE  # samples across a cell when boundary cuts are found


@dataclass(frozen=True)
class Source:
    """A photo to copy from.

    photo: (c, H, W) of any type, colour first. white: the photo's value for 1.0.
    cell: the greatest distance between patches, in pixels. A patch is two cells wide.
    frequencies: (2, 2), of the photo's lattice, in cycles a pixel down and across; zeros for none.
    guide: (3, gh, gw), stretched over the photo: each frequency's phase drift there, in turns,
        and then the share of its uses that a patch centred there should lose; 1 forbids it.
    deep: floats that stand in for `photo` unless they are empty. A graph's input has one type.
    """

    photo: Value
    white: Value
    cell: Value
    frequencies: Value
    guide: Value
    deep: Value | None = None

    def read(self, select: Callable[[Value], Value]) -> Value:
        """A part of the photo as floats. All of a large one would take gigabytes."""

        def stored() -> Value:
            return select(self.photo).to_float()

        deep = self.deep
        return branch(op("Size", deep) > 0, lambda: select(deep), stored) if deep else stored()

    def proxy(self) -> Value:
        """(1, c, h, w) in 0..1: the photo at CUT_SIDE samples a cell."""
        size = ceil_div(self.photo.shape(1) * CUT_SIDE, self.cell)
        count = self.photo.shape(0, 1) + (self.deep.shape(0, 1) if self.deep else 0)

        def shrunk(channel: Value) -> list[Value]:
            return [resize(self.read(lambda photo: photo.take(channel)).unsqueeze(0, 1), size)]

        return scan(shrunk, [arange(count)])[0].reshape(1, -1, size) / self.white


@dataclass(frozen=True)
class PatchGrid:
    """The nodes of a tile. Each centres one patch, which fades out towards the next nodes.

    size, cells: (2,) pixels and cells down and across. Cells shrink to fit the tile; the photo's
    pixels never do, so any size keeps the photo's scale.
    """

    size: Value
    cells: Value

    @classmethod
    def of(cls, size: Value, cell: Value) -> "PatchGrid":
        # Even counts let patches be chosen in a checkerboard, also across the wrap.
        return cls(size, ceil_div(size, cell * 2) * 2)

    def pitch(self) -> Value:
        """(2,) pixels from node to node, as floats."""
        return self.size.to_float() / self.cells.to_float()

    def pixel(self, nodes: Value) -> Value:
        """(..., 2) nodes, none negative -> (..., 2) the pixels that they stand on."""
        return nodes * self.size // self.cells

    def cycles(self, frequencies: Value) -> Value:
        """(2, 2) frequencies -> the integer periods of each, down and across the tile."""
        cycles = frequencies * self.size.to_float()
        # A period longer than the tile is shortened along its main direction, not dropped.
        longest = op("ReduceMax", cycles.abs(), [1])
        return op("Round", cycles / longest.clip(1e-6, 1.0))


# (lattice, first cell (2,), count (2,)) -> (1, 3, *count * SEARCH_SIDE) of the repeated layout.
Layout = Callable[[PatchGrid, Value, Value], Value]
