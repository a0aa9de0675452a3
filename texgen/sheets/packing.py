"""Lay frames out on pages: in a grid, or tightly."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import TexgenError, UsageError
from ..image.arrays import DEPTHS, Pixels, at_depth, depth_of
from ..progress import SILENT, Progress
from .frames import Box, Frame, Sprites, check_amount
from .grid import Axis, Grid
from .sheet import Page, Placed, Sheet
from .skyline import Size, next_power_of_two, pack_rectangles

USUAL_PAGE = 4096  # what any phone's graphics take
MOST_GAP = 64

FLAT = (128, 128, 255)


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
            "padding": (0, MOST_GAP),
            "extrude": (0, MOST_GAP),
            "max_size": (1, limits.PAGE_SIDE),
            "columns": (1, limits.PAGE_SIDE),
        }
        for name, (least, most) in ranges.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise UsageError(f"--{name.replace('_', '-')} must be from {least} to {most}")
        if self.columns and not self.is_grid:
            raise UsageError("--columns is for a grid; leave out --tight and --trim")

    @property
    def is_grid(self) -> bool:
        return not (self.tight or self.trim)

    @property
    def gap(self) -> int:
        return int(not self.is_grid) if self.padding is None else self.padding


class _Piece(NamedTuple):
    """What is stored of a frame. Pieces with one `key` share their pixels."""

    frame: Frame
    part: Box
    key: object


class _Layout(NamedTuple):
    size: Size
    corners: dict[object, tuple[int, int]]
    grid: Grid | None


def pack_sheet(
    sprites: Sprites, packing: Packing = Packing(), progress: Progress = SILENT
) -> Sheet:
    """An animation stays on one page, unless it needs more than a page by itself."""
    if not sprites.frames:
        raise TexgenError("there are no frames to pack")
    progress.advance("Packing", 0.0)
    pieces = [_piece(frame, packing) for frame in sprites.frames]
    cell = max(p.part.w for p in pieces), max(p.part.h for p in pieces)
    if packing.is_grid:
        check_amount(
            "a grid of the largest frame's cells (try --tight)", 0, len(pieces) * math.prod(cell)
        )
    most = _page_side(pieces, packing)

    def lay_out(some: Sequence[_Piece]) -> _Layout | None:
        stored = list({piece.key: piece for piece in some}.values())
        return (
            _in_grid(stored, cell, most, packing)
            if packing.is_grid
            else _tightly(stored, most, packing)
        )

    placed: dict[str, Placed] = {}
    pages: list[Page] = []
    for some, layout in _paged(_groups(pieces, sprites), lay_out):
        own = [
            Placed(p.frame, len(pages), Box(*layout.corners[p.key], *p.part[2:]), p.part)
            for p in some
        ]
        pages.append(draw_page(own, layout.size, layout.grid, packing.extrude, packing.bleed))
        placed |= {each.frame.name: each for each in own}
        progress.advance("Packing", len(placed) / len(pieces))
    return Sheet(pages, [placed[frame.name] for frame in sprites.frames], sprites.animations)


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
    most = packing.max_size or min(max(USUAL_PAGE, needed), limits.PAGE_SIDE)
    if needed > most:
        what = "--columns" if packing.columns else largest.frame.name
        raise TexgenError(f"{what} needs a page of {needed} pixels, and the most is {most}")
    return 1 << most.bit_length() - 1 if packing.power_of_two else most


def _groups(pieces: Sequence[_Piece], sprites: Sprites) -> list[list[tuple[int, _Piece]]]:
    """Numbered pieces that should share a page: those of animations that share a frame."""
    leader = {piece.frame.name: piece.frame.name for piece in pieces}

    def lead(name: str) -> str:
        while leader[name] != name:
            leader[name] = name = leader[leader[name]]
        return name

    for animation in sprites.animations:
        for name in animation.frames[1:]:
            leader[lead(name)] = lead(animation.frames[0])
    groups: dict[str, list[tuple[int, _Piece]]] = {}
    for i, piece in enumerate(pieces):
        groups.setdefault(lead(piece.frame.name), []).append((i, piece))
    return list(groups.values())


def _paged(
    groups: list[list[tuple[int, _Piece]]], lay_out: Callable[[Sequence[_Piece]], _Layout | None]
) -> Iterator[tuple[list[_Piece], _Layout]]:
    """Page after page, each with about as many of the next groups as fit."""
    guess = len(groups)
    while groups:
        fitting, failing, best = 0, len(groups) + 1, None
        count = min(guess, len(groups))
        while failing - fitting > max(1, fitting // 40):
            some = [piece for _, piece in sorted(chain(*groups[:count]), key=itemgetter(0))]
            if layout := lay_out(some):
                fitting, best = count, (some, layout)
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


def _tightly(pieces: Sequence[_Piece], most: int, packing: Packing) -> _Layout | None:
    rim = packing.extrude
    sizes = [(piece.part.w + 2 * rim, piece.part.h + 2 * rim) for piece in pieces]
    if not (packed := pack_rectangles(sizes, most, packing.gap, packing.power_of_two)):
        return None
    corners = {p.key: (x + rim, y + rim) for p, (x, y) in zip(pieces, packed.corners, strict=True)}
    return _Layout(packed.size, corners, None)


def _in_grid(pieces: Sequence[_Piece], cell: Size, most: int, packing: Packing) -> _Layout | None:
    margin, spacing = packing.extrude, 2 * packing.extrude + packing.gap

    def size(columns: int) -> Size:
        counts = columns, -(-len(pieces) // columns)
        w, h = (
            2 * margin + n * (side + spacing) - spacing
            for n, side in zip(counts, cell, strict=True)
        )
        return (next_power_of_two(w), next_power_of_two(h)) if packing.power_of_two else (w, h)

    choices = (
        [packing.columns] if packing.columns else range(1, min(len(pieces), most // cell[0]) + 1)
    )
    # The least area, unless that is a long strip.
    fitting = [n for n in reversed(choices) if max(size(n)) <= most]
    if not fitting:
        return None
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
    return _Layout(size(columns), corners, grid)


def draw_page(
    placed: Sequence[Placed], size: tuple[int, int], grid: Grid | None, extrude: int, bleed: bool
) -> Page:
    depth = max(depth_of(each.frame.pixels) for each in placed)
    pixels = np.zeros((size[1], size[0], 4), DEPTHS[depth])
    has_normals = any(each.frame.normal is not None for each in placed)
    normal = np.full((size[1], size[0], 3), FLAT, np.uint8) if has_normals else None
    for each in placed:
        x, y, w, h = each.box
        where = np.s_[y - extrude : y + h + extrude, x - extrude : x + w + extrude]
        piece = at_depth(_extruded(each.frame.pixels, each, extrude), depth)
        pixels[where] = _bled(piece) if bleed else piece
        if normal is not None and each.frame.normal is not None:
            normal[where] = at_depth(_extruded(each.frame.normal, each, extrude), 8)
    if bleed:
        _bleed_into_padding(pixels)
    return Page(pixels, normal, grid)


def _extruded(pixels: Pixels, placed: Placed, rim: int) -> Pixels:
    """The frame's part with what lies around it in the frame, whose own edge is repeated.

    Repeating a trimmed edge instead would put colour where the frame had none: a halo.
    """
    if not rim:
        return placed.part.of(pixels)
    x, y, w, h = placed.part
    rows = pixels.take(np.arange(y - rim, y + h + rim), 0, mode="clip")
    return rows.take(np.arange(x - rim, x + w + rim), 1, mode="clip")


def _bled(piece: Pixels) -> Pixels:
    """With the nearest visible colour under each transparent pixel, where a filter looks."""
    from scipy.ndimage import distance_transform_edt

    hidden = piece[..., 3] == 0
    if hidden.all() or not hidden.any():
        return piece
    nearest = distance_transform_edt(hidden, return_distances=False, return_indices=True)
    return np.dstack([piece[tuple(nearest)][..., :3], piece[..., 3]])


def _bleed_into_padding(page: Pixels) -> None:
    """One pixel further, which is as far as a filter reads past a frame's box."""
    for lines in (page, page.swapaxes(0, 1)):
        for here, beside in ((lines[1:], lines[:-1]), (lines[:-1], lines[1:])):
            bare = ~here.any(2)
            here[..., :3][bare] = beside[..., :3][bare]
