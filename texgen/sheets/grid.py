"""A sheet's grid of cells."""

from dataclasses import dataclass
from itertools import pairwise, product

from ..errors import Message, Option
from .frames import Box

NO_GRID = (0, 0)  # the cell that says to find each sprite by its outline


@dataclass(frozen=True)
class Axis:
    """`count` cells of `cell` pixels, `pitch` apart. A fractional pitch avoids drift."""

    count: int
    cell: int
    pitch: float
    margin: int = 0

    @classmethod
    def fitting(cls, length: int, cell: int, margin: int, spacing: int) -> "Axis":
        pitch = cell + spacing
        return cls(max(0, (length - margin + spacing) // pitch), cell, pitch, margin)

    @property
    def spacing(self) -> int:
        return max(0, int(self.pitch) - self.cell)

    def mirrored(self, length: int) -> "Axis":
        """The same cells, counted from the other end of that length."""
        ends = [first + size for first, size in self.spans() if first + size <= length]
        return Axis(len(ends), self.cell, self.pitch, length - ends[-1])

    def spans(self) -> list[tuple[int, int]]:
        """Each cell's first pixel and its length."""
        starts = [self.margin + round(i * self.pitch) for i in range(self.count + 1)]
        return [(a, min(self.cell, b - a)) for a, b in pairwise(starts)]


@dataclass(frozen=True)
class Grid:
    across: Axis
    down: Axis

    def cells(self) -> list[Box]:
        return [
            Box(x, y, w, h) for (y, h), (x, w) in product(self.down.spans(), self.across.spans())
        ]

    def enlarged(self, zoom: int) -> "Grid":
        axes = (self.across, self.down)
        return Grid(*(Axis(a.count, a.cell * zoom, a.pitch * zoom, a.margin * zoom) for a in axes))

    def facts(self) -> dict[str, int]:
        return {
            "columns": self.across.count,
            "rows": self.down.count,
            "cell_width": self.across.cell,
            "cell_height": self.down.cell,
            "margin": max(self.across.margin, self.down.margin),
            "spacing": max(self.across.spacing, self.down.spacing),
        }

    def as_options(self) -> Message:
        """The options that select this grid."""
        facts = self.facts()
        message = Message(Option("cell"), f" {self.across.cell}x{self.down.cell}")
        for key in ("margin", "spacing"):
            if facts[key]:
                message = Message(message, " ", Option(key), f" {facts[key]}")
        return message
