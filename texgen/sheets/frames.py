"""Frames, and the animations that play them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from .. import limits
from ..errors import Option, TexgenError
from ..image.arrays import Pixels
from ..image.resampling import enlarged

Pivot = tuple[float, float]  # shares of a frame's width and height, from its top left
Direction = Literal["forward", "reverse", "pingpong", "pingpong_reverse"]

CENTRE: Pivot = (0.5, 0.5)
FEET: Pivot = (0.5, 1.0)
DURATION = 100  # milliseconds, by default


class Box(NamedTuple):
    x: int
    y: int
    w: int
    h: int

    def of(self, pixels: Pixels) -> Pixels:
        return pixels[self.y : self.y + self.h, self.x : self.x + self.w]


@dataclass(frozen=True)
class Frame:
    """pixels: (h, w, 4) RGBA in 8 or 16 bits, black where it is transparent. normal: (h, w, 3).

    cell: its place in the `Layout` of its set, counted along the rows. file: that it is from.
    """

    name: str
    pixels: Pixels
    pivot: Pivot = CENTRE
    normal: Pixels | None = None
    cell: int | None = None
    file: Path | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def content(self) -> Box:
        """The bounding box of the visible pixels. An empty frame gets 1×1, which engines need."""
        alpha = self.pixels[..., 3]
        rows, columns = np.flatnonzero(alpha.any(1)), np.flatnonzero(alpha.any(0))
        if not len(rows):
            return Box(0, 0, 1, 1)
        x, y = int(columns[0]), int(rows[0])
        return Box(x, y, int(columns[-1]) + 1 - x, int(rows[-1]) + 1 - y)

    def enlarged(self, zoom: int) -> "Frame":
        normal = None if self.normal is None else enlarged(self.normal, zoom)
        return replace(self, pixels=enlarged(self.pixels, zoom), normal=normal)


@dataclass(frozen=True)
class Animation:
    """frames: their names. durations: milliseconds, one each. repeat: plays; 0 is for ever."""

    name: str
    frames: list[str]
    durations: list[int]
    direction: Direction = "forward"
    repeat: int = 0

    def played(self) -> list[tuple[str, int]]:
        """One cycle as (frame, duration) steps, for engines that only play forwards."""
        steps = list(zip(self.frames, self.durations, strict=True))
        steps = steps[::-1] if self.direction.endswith("reverse") else steps
        return steps + steps[-2:0:-1] if self.direction.startswith("pingpong") else steps


@dataclass(frozen=True)
class Layout:
    """The grid that frames were sliced from, which packing puts them back in.

    is_tileset: maps refer to the frames by their cells. The rest is a tileset's, in pixels.
    extrusion: of each tile's edge into the gutters. right, bottom: canvas beyond the last cell.
    """

    columns: int
    rows: int
    is_tileset: bool = False
    margin: int = 0
    spacing: int = 0
    extrusion: int = 0
    right: int = 0
    bottom: int = 0

    def scaled(self, zoom: float) -> "Layout":
        lengths = (self.margin, self.spacing, self.extrusion, self.right, self.bottom)
        return Layout(
            self.columns, self.rows, self.is_tileset, *(int(n * zoom + 1e-6) for n in lengths)
        )


@dataclass(frozen=True)
class Sprites:
    frames: list[Frame]
    animations: list[Animation] = field(default_factory=list)
    layout: Layout | None = None


def check_amount(source: object, frames: int, pixels: int = 0) -> None:
    """Refuse too many frames or pixels. `source` is the file, Option or Message to blame."""
    name = source if isinstance(source, str | Option) else str(source)
    if frames > limits.FRAMES:
        raise TexgenError(name, f": {frames:,} frames; the limit is {limits.FRAMES:,}")
    if pixels > limits.FRAME_PIXELS:
        megapixels = limits.FRAME_PIXELS // 10**6
        raise TexgenError(name, f": too much; the limit is {megapixels} megapixels of frames")


def frame_rate(ms: float) -> float:
    """Frames per second. Durations are whole milliseconds, so 83 means 12, not 12.05."""
    whole = round(1000 / ms)
    return float(whole) if whole and round(1000 / whole) == ms else 1000 / ms
