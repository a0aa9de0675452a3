"""Name the pieces of a sliced sheet, and group them into animations by row, column or range."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..errors import Option, UsageError
from ..names import counted, numbered, unique_names
from .animations import are_unrelated, is_icon_set
from .frames import DURATION, Animation, Box, Frame, Layout, Sprites

if TYPE_CHECKING:
    from .slicing import Cut

_RANGE = r"\s*[0-9]{1,9}\s*(-\s*[0-9]{1,9}\s*)?"


@dataclass(frozen=True)
class Naming:
    """The options of `texgen slice` that name animations, as they are typed."""

    rows: str | None = None
    column_names: str | None = None
    animation: Sequence[str] = ()
    rows_option: str = "rows"  # what the command calls `rows`

    def __post_init__(self) -> None:
        for key, text in ((self.rows_option, self.rows), ("column_names", self.column_names)):
            if text and not any(_titles(text)):
                raise UsageError(Option(key), " needs a name, as in walk,,jump")
        for text in self.animation:
            title, _, ranges = text.rpartition("=")
            if not (title.strip() and re.fullmatch(f"{_RANGE}(,{_RANGE})*", ranges)):
                raise UsageError(Option("animation"), f" must look like walk=0-7, not {text!r}")

    @property
    def needs_grid(self) -> bool:
        return bool(self.rows or self.column_names)

    def ranges(self, numbers: Sequence[int]) -> list[tuple[str, list[int]]]:
        """Each range's title, and its frames' indices among those that have these `numbers`."""
        index, found = {number: i for i, number in enumerate(numbers)}, []
        for title, _, ranges in (text.rpartition("=") for text in self.animation):
            steps = []
            for part in ranges.split(","):
                first, last = (int(part.split("-")[end]) for end in (0, -1))
                way = 1 if first <= last else -1
                for number in range(first, last + way, way):
                    if number not in index:
                        raise UsageError(
                            Option("animation"),
                            f" {title}: there is no frame {number}; "
                            f"they are numbered {numbers[0]} to {numbers[-1]}",
                        )
                    steps.append(index[number])
            found.append((title.strip(), steps))
        return found


def named_pieces(
    cut: "Cut",
    title: str,
    size: tuple[int, int],
    naming: Naming = Naming(),
    keep_empty: bool = False,
) -> tuple[Sprites, dict[int, Box]]:
    """The frames of a sheet of that `size`, and each one's box by its number.

    A tile's number is its id in a map, which counts empty cells too.
    """
    kept = [i for i, (_, part) in enumerate(cut.pieces) if keep_empty or part[..., 3].any()]
    boxes = [cut.pieces[i][0] for i in kept]
    frames = [Frame("", cut.pieces[i][1]) for i in kept]
    rows, columns = _rows_and_columns(boxes, cut.grid is not None)
    # Several rows may be one animation, or several, or tiles. A strip is an animation.
    is_strip = cut.grid is not None and len(frames) > 1 and 1 in (len(rows), len(columns))
    plays = is_strip and not (are_unrelated(frames) if cut.has_tiles else is_icon_set(frames))
    is_tileset = cut.has_tiles and not (plays or naming.needs_grid)
    numbers = kept if is_tileset else [*range(len(kept))]
    runs = [
        *_named_lines(naming.rows, rows, "row", Option(naming.rows_option)),
        *_named_lines(naming.column_names, columns, "column", Option("column_names")),
        *naming.ranges(numbers),
    ]
    runs = runs or ([(title, numbers)] if plays else [])
    titles = unique_names(each for each, _ in runs)
    labels = numbered(numbers[-1] + 1)
    names = [f"{title}_{labels[number]}" for number in numbers]
    for name, (_, run) in reversed([*zip(titles, runs, strict=True)]):
        for label, i in zip(numbered(len(set(run))), dict.fromkeys(run), strict=True):
            names[i] = f"{name}_{label}"
    names = unique_names(names)
    layout, cells = _layout(cut, kept, size, is_tileset)
    frames = [replace(f, name=n, cell=c) for f, n, c in zip(frames, names, cells, strict=True)]
    animations = [
        Animation(name, [names[i] for i in run], [DURATION] * len(run))
        for name, (_, run) in zip(titles, runs, strict=True)
    ]
    return Sprites(frames, animations, layout), dict(zip(numbers, boxes, strict=True))


def with_ranges(sprites: Sprites, naming: Naming) -> Sprites:
    """Add the ranges to frames that have names already. They replace an animation of all frames."""
    if not (runs := naming.ranges(range(len(sprites.frames)))):
        return sprites
    timing = {
        n: ms for a in sprites.animations for n, ms in zip(a.frames, a.durations, strict=True)
    }
    added = []
    for title, (_, run) in zip(unique_names(title for title, _ in runs), runs, strict=True):
        names = [sprites.frames[i].name for i in run]
        added.append(Animation(title, names, [timing.get(name, DURATION) for name in names]))
    titles, count = {each.name for each in added}, len(sprites.frames)
    kept = [a for a in sprites.animations if a.name not in titles and len(set(a.frames)) < count]
    return replace(sprites, animations=kept + added)


def _titles(text: str) -> list[str]:
    return [name.strip() for name in text.rstrip(", ").split(",")]


def _named_lines(
    text: str | None, lines: list[list[int]], what: str, option: Option
) -> list[tuple[str, list[int]]]:
    titles = _titles(text) if text else []
    if len(titles) > len(lines):
        there = f"there {'is' if len(lines) == 1 else 'are'} {counted(len(lines), what)}"
        raise UsageError(option, f" has {counted(len(titles), 'name')}, but {there}")
    return [(title, line) for title, line in zip(titles, lines, strict=False) if title]


def _rows_and_columns(boxes: list[Box], is_grid: bool) -> tuple[list[list[int]], list[list[int]]]:
    """The boxes' indices in each row and column that has any."""
    rows: list[list[int]] = []
    columns: dict[int, list[int]] = {}
    for i, box in enumerate(boxes):
        # With no grid, a row ends where the next sprite lies further left.
        if not i or (box.y != boxes[i - 1].y if is_grid else box.x < boxes[i - 1].x):
            rows.append([])
        columns.setdefault(box.x if is_grid else len(rows[-1]), []).append(i)
        rows[-1].append(i)
    return rows, [columns[key] for key in sorted(columns)]


def _layout(
    cut: "Cut", kept: list[int], size: tuple[int, int], is_tileset: bool
) -> tuple[Layout | None, Sequence[int | None]]:
    """And each frame's cell. A tileset keeps its gutters and canvas too."""
    if not cut.grid:
        return None, [None] * len(kept)
    axes = across, down = cut.grid.across, cut.grid.down
    if not is_tileset:
        places = [divmod(i, across.count) for i in kept]
        rows, columns = (max(each) + 1 for each in zip(*places, strict=True))
        return Layout(columns, rows), [row * columns + column for row, column in places]
    margin, spacing = min(across.margin, down.margin), cut.grid.facts()["spacing"]
    spare = [max(0, side - sum(a.spans()[-1])) for side, a in zip(size, axes, strict=True)]
    return Layout(across.count, down.count, True, margin, spacing, cut.extrusion, *spare), kept
