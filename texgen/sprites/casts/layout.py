"""The layout that a cast's sheets share: their cells, and the animations that play them."""

import math
import re
from dataclasses import astuple, dataclass, field, replace

import numpy as np

from ... import limits
from ...image.arrays import Pixels
from ...names import numbered, unique_names
from ...sheets.frames import DURATION, Animation, Direction, Frame, Layout, Sprites

_FRONT = re.compile("down|south|front", re.IGNORECASE)
KEY_FRAMES = 4  # that stand for a whole sheet: one from each side
SPARE_CLIP = "other_frames"


@dataclass(frozen=True)
class Clip:
    """An `Animation` of cells, which are counted along the rows."""

    name: str
    cells: list[int]
    durations: list[int]
    direction: Direction = "forward"
    repeat: int = 0

    @classmethod
    def of(cls, name: str, cells: list[int], repeat: int = 0) -> "Clip":
        return cls(name, cells, [DURATION] * len(cells), repeat=repeat)


@dataclass(frozen=True)
class Gutters:
    """Pixels around and between the cells, in the artist's files."""

    left: int = 0
    top: int = 0
    across: int = 0
    down: int = 0
    right: int = 0
    bottom: int = 0


@dataclass(frozen=True)
class SheetLayout:
    """A sheet is (rows * cell_height, columns * cell_width, 4), with no gutters.

    drawn: the cells that hold a frame, in reading order. All others are transparent.
    """

    cell_width: int
    cell_height: int
    columns: int
    rows: int
    drawn: list[int]
    animations: list[Clip]
    gutters: Gutters = field(default_factory=Gutters)

    def __post_init__(self) -> None:
        sides = self.cell_width, self.cell_height
        if not 1 <= min(sides) <= max(sides) <= limits.SPRITE_SIDE:
            raise ValueError(f"a cell's sides must be 1 to {limits.SPRITE_SIDE}")
        if min(self.columns, self.rows) < 1 or min(astuple(self.gutters)) < 0:
            raise ValueError("`columns` and `rows` must be positive, and `gutters` not negative")
        if max(self.file_size) > limits.PAGE_SIDE:
            raise ValueError(f"a sheet's sides must be at most {limits.PAGE_SIDE}")
        drawn = {cell for cell in self.drawn if 0 <= cell < self.columns * self.rows}
        if not drawn or self.drawn != sorted(drawn):
            raise ValueError("`drawn` must list cells of the sheet, in order")
        for clip in self.animations:
            is_timed = len(clip.durations) == len(clip.cells) and min(clip.durations, default=0) > 0
            if not (is_timed and clip.repeat >= 0 and drawn.issuperset(clip.cells)):
                raise ValueError("an animation must have drawn cells, and a duration for each")

    @property
    def size(self) -> tuple[int, int]:
        """A sheet's width and height."""
        return self.columns * self.cell_width, self.rows * self.cell_height

    @property
    def file_size(self) -> tuple[int, int]:
        """The same with its gutters."""
        (width, height), g = self.size, self.gutters
        width += g.left + (self.columns - 1) * g.across + g.right
        return width, height + g.top + (self.rows - 1) * g.down + g.bottom

    @property
    def key_cells(self) -> list[int]:
        """A few cells that show a character from its sides, the front first if that is known."""
        clips = [clip for clip in self.animations if "walk" in clip.name.casefold()]
        clips = sorted(clips or self.animations, key=lambda clip: not _FRONT.search(clip.name))
        return list(dict.fromkeys([*(clip.cells[0] for clip in clips), *self.drawn]))[:KEY_FRAMES]

    @property
    def cycles(self) -> list[list[int]]:
        """The indices among `drawn` of each animation's frames, where it has more than one."""
        moving = (clip.cells for clip in self.animations if len(clip.cells) > 1)
        return [[self.drawn.index(cell) for cell in cells] for cells in moving]

    def frames(self, sheets: Pixels, cells: list[int] | None = None) -> Pixels:
        """(n, H, W, c) sheets -> (n, f, h, w, c) frames of those cells, or of all drawn ones."""
        rows, columns = np.divmod(cells or self.drawn, self.columns)
        return np.asarray(self._as_cells(sheets)[:, rows, columns])

    def sheets(self, frames: Pixels) -> Pixels:
        """(n, f, h, w, c) frames of the drawn cells -> (n, H, W, c) sheets."""
        sheets = np.zeros((len(frames), *self.size[::-1], frames.shape[-1]), frames.dtype)
        rows, columns = np.divmod(self.drawn, self.columns)
        self._as_cells(sheets)[:, rows, columns] = frames
        return sheets

    def portraits(self, sheets: Pixels) -> Pixels:
        """(n, H, W, c) sheets -> (n, h, k * w, c): the frames of `key_cells`, side by side."""
        return np.concatenate(list(self.frames(sheets, self.key_cells).swapaxes(0, 1)), 2)

    def with_gutters(self, sheet: Pixels) -> Pixels:
        """(H, W, 4) -> the picture as the artist's files are laid out."""
        picture, g = np.zeros((*self.file_size[::-1], 4), sheet.dtype), self.gutters
        for cell, frame in zip(self.drawn, self.frames(sheet[None])[0], strict=True):
            row, column = divmod(cell, self.columns)
            x = g.left + column * (self.cell_width + g.across)
            y = g.top + row * (self.cell_height + g.down)
            picture[y : y + self.cell_height, x : x + self.cell_width] = frame
        return picture

    def with_spare_clip(self) -> "SheetLayout":
        """With one more animation, which does not loop, of any frames that are in no other."""
        played = {cell for clip in self.animations for cell in clip.cells}
        if not (spare := [cell for cell in self.drawn if cell not in played]):
            return self
        name = unique_names([*(clip.name for clip in self.animations), SPARE_CLIP])[-1]
        return replace(self, animations=[*self.animations, Clip.of(name, spare, repeat=1)])

    def animated(self, characters: list[Frame], across: int | None = None) -> Sprites:
        """Whole sheets -> their frames and animations, with `across` sheets in a row.

        With several characters, each name begins with its character's and a slash.
        """
        width, height = self.size
        across = min(
            len(characters), across or math.ceil((len(characters) * height / width) ** 0.5)
        )
        own_names, frames, animations = self._frame_names(), [], []
        for number, character in enumerate(characters):
            prefix = f"{character.name}/" if characters[1:] else ""
            top, left = divmod(number, across)
            for cell, pixels in zip(
                self.drawn, self.frames(character.pixels[None])[0], strict=True
            ):
                row, column = divmod(cell, self.columns)
                place = ((top * self.rows + row) * across + left) * self.columns + column
                name = prefix + own_names[cell]
                frames.append(replace(character, name=name, pixels=pixels, cell=place))
            for clip in self.animations:
                names = [prefix + own_names[cell] for cell in clip.cells]
                timing = clip.durations, clip.direction, clip.repeat
                animations.append(Animation(prefix + clip.name, names, *timing))
        grid = Layout(across * self.columns, -(-len(characters) // across) * self.rows)
        return Sprites(frames, animations, grid)

    def _frame_names(self) -> dict[int, str]:
        """By cell: the first animation that plays it and its step there, or else its number."""
        labels = numbered(len(self.drawn))
        names = {cell: f"frame_{label}" for cell, label in zip(self.drawn, labels, strict=True)}
        for clip in reversed(self.animations):
            cells = list(dict.fromkeys(clip.cells))
            names |= {
                c: f"{clip.name}_{n}" for c, n in zip(cells, numbered(len(cells)), strict=True)
            }
        return dict(zip(names, unique_names(names.values()), strict=True))

    def _as_cells(self, sheets: Pixels) -> Pixels:
        shape = len(sheets), self.rows, self.cell_height, self.columns, self.cell_width, -1
        return sheets.reshape(shape).swapaxes(2, 3)
