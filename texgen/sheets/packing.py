"""Pack frames into atlas pages, in a grid or tightly, with extrusion and alpha bleeding."""

import hashlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import Message, Option, TexgenError, UsageError
from ..image.arrays import DEPTHS, Pixels, at_depth, depth_of
from ..image.bleeding import bleed_colour
from ..image.normals import FLAT_NORMAL
from ..progress import SILENT, Progress
from .frames import Box, Frame, Layout, Sprites, check_amount
from .grid import Axis, Grid
from .sheet import Page, Placed, Sheet, Tileset
from .skyline import Size, next_power_of_two, pack_rectangles

USUAL_PAGE = 4096  # the texture size that every phone's GPU supports
MAX_GAP = 64


@dataclass(frozen=True)
class Packing:
    """The options of `texgen pack` that shape a sheet. None is an option's default."""

    tight: bool = False
    trim: bool = False
    dedupe: bool = False
    padding: int | None = None
    extrude: int = 0
    bleed: bool = False
    power_of_two: bool = False
    max_size: int | None = None
    columns: int | None = None

    def __post_init__(self) -> None:
        ranges = {
            "padding": (0, MAX_GAP),
            "extrude": (0, MAX_GAP),
            "max_size": (1, limits.PAGE_SIDE),
            "columns": (1, limits.PAGE_SIDE),
        }
        for name, (low, high) in ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise UsageError(Option(name), f" must be from {low} to {high}")
        if self.columns and not self.is_grid:
            others = Message(Option("tight"), " and ", Option("trim"))
            raise UsageError(Option("columns"), " is for a grid; leave out ", others)

    @property
    def is_grid(self) -> bool:
        return not (self.tight or self.trim)

    @property
    def gap(self) -> int:
        return int(not self.is_grid) if self.padding is None else self.padding


class _Piece(NamedTuple):
    """A frame and its stored rectangle. Pieces with the same `key` are stored once."""

    frame: Frame
    part: Box
    key: object


class _Arrangement(NamedTuple):
    size: Size
    corners: dict[object, tuple[int, int]]
    grid: Grid | None


def pack_sheet(
    sprites: Sprites, packing: Packing = Packing(), progress: Progress = SILENT
) -> Sheet:
    """Pack frames into pages. An animation stays on one, unless it alone needs more.

    Frames that have a layout go back to their cells, unless the options ask for another.
    """
    if not sprites.frames:
        raise TexgenError("there are no frames to pack")
    progress.advance("Packing", 0.0)
    if sheet := _in_layout(sprites, packing):
        return sheet
    pieces = [_piece(frame, packing) for frame in sprites.frames]
    cell = max(p.part.w for p in pieces), max(p.part.h for p in pieces)
    if packing.is_grid:
        cause = Message("a grid of the largest frame's cells (try ", Option("tight"), ")")
        check_amount(cause, 0, len(pieces) * math.prod(cell))
    max_side = _page_side(pieces, packing)

    def lay_out(page_pieces: Sequence[_Piece]) -> _Arrangement | None:
        stored = list({piece.key: piece for piece in page_pieces}.values())
        if packing.is_grid:
            return _grid_layout(stored, cell, max_side, packing)
        return _skyline_layout(stored, max_side, packing)

    placed: dict[str, Placed] = {}
    pages: list[Page] = []
    for page_pieces, layout in _paginate(_page_groups(pieces, sprites), lay_out):
        on_page = [
            Placed(p.frame, len(pages), Box(*layout.corners[p.key], *p.part[2:]), p.part)
            for p in page_pieces
        ]
        page = _compose_page(on_page, layout.size, layout.grid, packing.extrude, packing.bleed)
        pages.append(page)
        placed |= {each.frame.name: each for each in on_page}
        progress.advance("Packing", len(placed) / len(pieces))
    return Sheet(pages, [placed[frame.name] for frame in sprites.frames], sprites.animations)


def _in_layout(sprites: Sprites, packing: Packing) -> Sheet | None:
    layout, frames = sprites.layout, sprites.frames
    if not layout or not packing.is_grid or packing.dedupe:
        return None
    ((cell, _),) = Counter(frame.size for frame in frames).most_common(1)
    odd = next((frame for frame in frames if frame.size != cell), None)
    is_reflowed = packing.columns not in (None, layout.columns)
    if not layout.is_tileset and (odd or is_reflowed or any(f.cell is None for f in frames)):
        return None
    if odd:
        sizes = "is {}x{}, but the other tiles are {}x{}".format(*odd.size, *cell)
        raise TexgenError(f"{odd.name} {sizes}; resize it, or pack with ", Option("tight"))
    if packing.columns and is_reflowed:
        frames = [replace(frame, cell=None) for frame in frames]
        layout = replace(layout, columns=packing.columns, rows=0)
    if packing.extrude or packing.padding is not None:
        edge, spacing = packing.extrude, 2 * packing.extrude + packing.gap
        layout = Layout(layout.columns, layout.rows, layout.is_tileset, edge, spacing, *[edge] * 3)
    # New tiles go in new rows, so that the others keep their ids.
    unused = itertools.count(layout.columns * layout.rows)
    cells = [next(unused) if frame.cell is None else frame.cell for frame in frames]
    layout = replace(layout, rows=max(layout.rows, max(cells) // layout.columns + 1))
    counts, spare = (layout.columns, layout.rows), (layout.right, layout.bottom)
    axes = [
        Axis(n, side, side + layout.spacing, layout.margin)
        for n, side in zip(counts, cell, strict=True)
    ]
    width, height = (
        sum(a.spans()[-1]) + max(n, layout.extrusion) for a, n in zip(axes, spare, strict=True)
    )
    size = (
        (next_power_of_two(width), next_power_of_two(height))
        if packing.power_of_two
        else (width, height)
    )
    max_side = packing.max_size or (limits.PAGE_SIDE if layout.is_tileset else USUAL_PAGE)
    if max(size) > max_side:
        if not layout.is_tileset:
            return None
        needs = f"the tileset needs a page of {max(size)} pixels to keep its layout"
        raise TexgenError(f"{needs}, but the limit is {max_side}")
    grid = Grid(*axes)
    boxes, whole = grid.cells(), Box(0, 0, *cell)
    placed = [
        Placed(replace(f, cell=n), 0, boxes[n], whole) for f, n in zip(frames, cells, strict=True)
    ]
    page = _compose_page(placed, size, grid, layout.extrusion, packing.bleed)
    drawn = {n for frame, n in zip(frames, cells, strict=True) if frame.pixels[..., 3].any()}
    empty = frozenset(divmod(n, layout.columns)[::-1] for n in range(len(boxes)) if n not in drawn)
    tileset = Tileset(cell, layout.margin, layout.spacing, *counts, empty)
    return Sheet([page], placed, sprites.animations, tileset if layout.is_tileset else None, layout)


def _piece(frame: Frame, packing: Packing) -> _Piece:
    part = frame.content() if packing.trim else Box(0, 0, *frame.size)
    if not packing.dedupe:
        return _Piece(frame, part, frame.name)
    digest = hashlib.blake2b(part.of(frame.pixels).tobytes())
    digest.update(b"" if frame.normal is None else part.of(frame.normal).tobytes())
    # What is extruded depends on which sides were trimmed.
    sides = (part.x, part.y, frame.size[0] - part.x - part.w, frame.size[1] - part.y - part.h)
    trimmed = tuple(bool(side and packing.extrude) for side in sides)
    return _Piece(frame, part, (part[2:], trimmed, digest.digest()))


def _page_side(pieces: Sequence[_Piece], packing: Packing) -> int:
    largest = max(pieces, key=lambda piece: max(piece.part[2:]))
    needed = max(largest.part[2:]) + 2 * packing.extrude
    if packing.columns:
        pitch = max(piece.part.w for piece in pieces) + 2 * packing.extrude + packing.gap
        needed = max(needed, packing.columns * pitch - packing.gap)
    needed = next_power_of_two(needed) if packing.power_of_two else needed
    max_side = packing.max_size or min(max(USUAL_PAGE, needed), limits.PAGE_SIDE)
    if needed > max_side:
        what = Option("columns") if packing.columns else largest.frame.name
        raise TexgenError(what, f" needs a page of {needed} pixels, but the limit is {max_side}")
    return 1 << max_side.bit_length() - 1 if packing.power_of_two else max_side


def _page_groups(pieces: Sequence[_Piece], sprites: Sprites) -> list[list[tuple[int, _Piece]]]:
    """(index, piece) groups that should share a page: a union-find over the animations."""
    parent = {piece.frame.name: piece.frame.name for piece in pieces}

    def find_root(name: str) -> str:
        while parent[name] != name:
            parent[name] = name = parent[parent[name]]
        return name

    for animation in sprites.animations:
        for name in animation.frames[1:]:
            parent[find_root(name)] = find_root(animation.frames[0])
    groups: dict[str, list[tuple[int, _Piece]]] = {}
    for i, piece in enumerate(pieces):
        groups.setdefault(find_root(piece.frame.name), []).append((i, piece))
    return list(groups.values())


def _paginate(
    groups: list[list[tuple[int, _Piece]]],
    lay_out: Callable[[Sequence[_Piece]], _Arrangement | None],
) -> Iterator[tuple[list[_Piece], _Arrangement]]:
    """Fill page after page with about as many groups as fit, found by bisection."""
    guess = len(groups)
    while groups:
        fitting, failing, best = 0, len(groups) + 1, None
        count = min(guess, len(groups))
        while failing - fitting > max(1, fitting // 40):
            page_pieces = [
                piece for _, piece in sorted(itertools.chain(*groups[:count]), key=itemgetter(0))
            ]
            if layout := lay_out(page_pieces):
                fitting, best = count, (page_pieces, layout)
            else:
                failing = count
            count = min(
                (fitting + failing) // 2, max(fitting + 1, fitting * 5 // 4) if fitting else count
            )
        if best:
            yield best
            groups, guess = groups[fitting:], fitting
        else:
            groups = [*([each] for each in groups[0]), *groups[1:]]


def _skyline_layout(
    pieces: Sequence[_Piece], max_side: int, packing: Packing
) -> _Arrangement | None:
    pad = packing.extrude
    sizes = [(piece.part.w + 2 * pad, piece.part.h + 2 * pad) for piece in pieces]
    if not (packed := pack_rectangles(sizes, max_side, packing.gap, packing.power_of_two)):
        return None
    corners = {p.key: (x + pad, y + pad) for p, (x, y) in zip(pieces, packed.corners, strict=True)}
    return _Arrangement(packed.size, corners, None)


def _grid_layout(
    pieces: Sequence[_Piece], cell: Size, max_side: int, packing: Packing
) -> _Arrangement | None:
    margin, spacing = packing.extrude, 2 * packing.extrude + packing.gap

    def size(columns: int) -> Size:
        counts = columns, -(-len(pieces) // columns)
        w, h = (
            2 * margin + n * (side + spacing) - spacing
            for n, side in zip(counts, cell, strict=True)
        )
        return (next_power_of_two(w), next_power_of_two(h)) if packing.power_of_two else (w, h)

    choices = (
        [packing.columns]
        if packing.columns
        else range(1, min(len(pieces), max_side // cell[0]) + 1)
    )
    fitting = [n for n in reversed(choices) if max(size(n)) <= max_side]
    if not fitting:
        return None
    # The least area, with a mild penalty on long strips.
    columns = min(fitting, key=lambda n: math.prod(size(n)) * (max(size(n)) / min(size(n))) ** 0.2)
    if packing.power_of_two and not packing.columns:  # grid loaders count columns from the width
        columns = (size(columns)[0] - 2 * margin + spacing) // (cell[0] + spacing)
    counts = columns, -(-len(pieces) // columns)
    grid = Grid(
        *(Axis(n, side, side + spacing, margin) for n, side in zip(counts, cell, strict=True))
    )
    corners = {}
    for piece, box in zip(pieces, grid.cells(), strict=False):
        # A smaller frame stands in its cell with its pivot where the others' are.
        spare = (cell[a] - piece.part[2 + a] for a in (0, 1))
        x, y = (
            int(room * min(1, max(0, at)))
            for room, at in zip(spare, piece.frame.pivot, strict=True)
        )
        corners[piece.key] = box.x + x, box.y + y
    return _Arrangement(size(columns), corners, grid)


def _compose_page(
    placed: Sequence[Placed], size: tuple[int, int], grid: Grid | None, extrude: int, bleed: bool
) -> Page:
    depth = max(depth_of(each.frame.pixels) for each in placed)
    pixels = np.zeros((size[1], size[0], 4), DEPTHS[depth])
    has_normals = any(each.frame.normal is not None for each in placed)
    normal = np.full((size[1], size[0], 3), FLAT_NORMAL, np.uint8) if has_normals else None
    for each in placed:
        x, y, w, h = each.box
        where = np.s_[y - extrude : y + h + extrude, x - extrude : x + w + extrude]
        piece = at_depth(_extruded(each.frame.pixels, each, extrude), depth)
        pixels[where] = _alpha_bleed(piece) if bleed else piece
        if normal is not None and each.frame.normal is not None:
            normal[where] = at_depth(_extruded(each.frame.normal, each, extrude), 8)
    if bleed:
        _bleed_into_padding(pixels)
    return Page(pixels, normal, grid)


def _extruded(pixels: Pixels, placed: Placed, extrusion: int) -> Pixels:
    """The stored rectangle, grown with the untrimmed frame's pixels, clamped at its edge.

    Repeating the trimmed edge instead would put colour where the frame had none: a halo.
    """
    if not extrusion:
        return placed.part.of(pixels)
    x, y, w, h = placed.part
    rows = pixels.take(np.arange(y - extrusion, y + h + extrusion), 0, mode="clip")
    return rows.take(np.arange(x - extrusion, x + w + extrusion), 1, mode="clip")


def _alpha_bleed(piece: Pixels) -> Pixels:
    """Alpha bleeding: give transparent pixels the nearest visible colour, for texture filtering."""
    return np.dstack([bleed_colour(piece[..., :3], piece[..., 3] == 0), piece[..., 3]])


def _bleed_into_padding(page: Pixels) -> None:
    """Bleed one pixel further, which is as far as bilinear filtering reads past a frame."""
    for lines in (page, page.swapaxes(0, 1)):
        for here, beside in ((lines[1:], lines[:-1]), (lines[:-1], lines[1:])):
            bare = ~here.any(2)
            here[..., :3][bare] = beside[..., :3][bare]
