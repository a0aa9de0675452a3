"""A packed sheet: its pages, and where each frame lies on them."""

from dataclasses import dataclass
from functools import cached_property

from ..image.arrays import Pixels
from .frames import Animation, Box, Frame, Layout
from .grid import Grid


@dataclass(frozen=True)
class Placed:
    """A frame on a page. part: its stored rectangle, after any trim. box: where that lies."""

    frame: Frame
    page: int
    box: Box
    part: Box

    @property
    def is_trimmed(self) -> bool:
        return (self.part.w, self.part.h) != self.frame.size


@dataclass(frozen=True)
class Page:
    """pixels: (h, w, 4). normal: (h, w, 3) or None. grid: None where it is packed tightly."""

    pixels: Pixels
    normal: Pixels | None
    grid: Grid | None

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


@dataclass(frozen=True)
class Tileset:
    """The layout of a sheet whose tiles are known by their cell, as a map refers to them.

    cell: (width, height). margin: pixels before the first cell. spacing: pixels between cells.
    empty: the (column, row) of each cell that holds no tile.
    """

    cell: tuple[int, int]
    margin: int
    spacing: int
    columns: int
    rows: int
    empty: frozenset[tuple[int, int]]


@dataclass(frozen=True)
class Sheet:
    """tileset: None unless the frames are the tiles of a map. They then lie on one page.

    layout: None unless the frames kept the cells that they were sliced from.
    """

    pages: list[Page]
    placed: list[Placed]
    animations: list[Animation]
    tileset: Tileset | None = None
    layout: Layout | None = None

    @cached_property
    def by_name(self) -> dict[str, Placed]:
        return {each.frame.name: each for each in self.placed}

    def on_page(self, page: int) -> list[Placed]:
        return [each for each in self.placed if each.page == page]

    def pages_of(self, animation: Animation) -> set[int]:
        return {self.by_name[name].page for name in animation.frames}
