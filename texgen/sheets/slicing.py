"""Cut a sheet into its frames: key out its background, set text aside, and find its grid."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np

from ..errors import Message, Option, TexgenError, UsageError
from ..image.arrays import Floats, Pixels, at_depth
from ..image.palettes import pack_rgb
from ..image.resampling import pixel_size
from .background import Background, Colour, is_behind_tiles, without_background
from .connected_components import find_sprites
from .credits import Text, find_text, without
from .frames import Box, check_amount
from .grid import NO_GRID, Axis, Grid
from .grid_candidates import MIN_CELL
from .grid_detection import Guess, find_grids

SURE = 0.75  # the probability at which a guess is taken: more asks more often, and errs less
MAX_CHOICES = 3  # that a question names
MAX_ZOOM = 16  # plain blocks look like larger pixels than that
JPEG_BLOCK = 8  # pixels
MAX_BLOCK_STEP = 8  # of 255 and summed over the channels, beyond the mean step between pixels
PALETTE = 64  # colours: even a grey JPEG has more
SOLID_SIDE = 0.95  # of a cell's side that is visible, for the tile to join its neighbour
TILESET_SHARE = 0.15  # of the drawn cells that have such a side


@dataclass(frozen=True)
class Cut:
    """A sliced sheet.

    pieces: each frame's box and pixels in reading order, empty cells included.
    grid: None if the frames are not on one.
    background: the colour that was cleared. text: the lines of text that were left out.
    extrusion: pixels of each tile's edge that the sheet repeats around it.
    left_out: other visible pixels that lie in no cell.
    """

    pieces: list[tuple[Box, Pixels]]
    grid: Grid | None
    background: Colour | None = None
    text: list[Box] = field(default_factory=list)
    extrusion: int = 0
    left_out: int = 0

    @cached_property
    def sides(self) -> Floats:
        """(n, 4) the visible share of each side, for a sample of the drawn frames."""
        drawn = [part[..., 3] for _, part in self.pieces if part[..., 3].any()]
        rims = ((a[0], a[-1], a[:, 0], a[:, -1]) for a in drawn[:: len(drawn) // 400 + 1])
        return np.array([[np.count_nonzero(side) / len(side) for side in rim] for rim in rims])

    @property
    def has_tiles(self) -> bool:
        """Whether the frames join one another, as the tiles of a map do."""
        if not self.grid or len(self.sides) < 2:
            return False
        return bool(np.mean(self.sides.max(1) >= SOLID_SIDE) >= TILESET_SHARE)


class AmbiguousGrid(TexgenError):
    """The evidence is weak. guesses: best first."""

    def __init__(self, name: str, guesses: list[Guess]) -> None:
        whole = Message(Option("cell"), " none (no grid)")
        first, *others = (each.grid.as_options() if each.grid else whole for each in guesses)
        rest = (Message(", or ", each) for each in dict.fromkeys(others) if each != first)
        super().__init__(f"{name}: its grid is ambiguous; give ", first, *rest)
        self.guesses = guesses


def cut_sheet(
    pixels: Pixels,
    name: str = "the sheet",
    cell: tuple[int, int] | None = None,
    margin: int = 0,
    spacing: int = 0,
    background: Background = None,
    clear: bool = True,
) -> Cut:
    """Slice an (h, w, 4) sheet. With no `cell`, detect the frames, or raise AmbiguousGrid.

    Without `clear`, the background only helps to find the grid, and stays in the frames.
    """
    keyed, colour = without_background(pixels, background)
    cut = _given(keyed, name, cell, margin, spacing) if cell else _detected(keyed, name)
    if colour and cut.grid and (not clear or (background == "found" and _is_art(colour, cut))):
        return _along(pixels, name, cut.grid, cut.extrusion)
    return replace(cut, background=colour)


def _is_art(colour: Colour, cut: Cut) -> bool:
    """Whether the keyed colour belongs to tiles that touch, where no gutter vouches for it."""
    has_gutters = cut.grid and cut.grid.facts()["spacing"] > 2 * cut.extrusion
    return cut.has_tiles and not (has_gutters or is_behind_tiles(colour, 1 - cut.sides.mean()))


def _given(pixels: Pixels, name: str, cell: tuple[int, int], margin: int, spacing: int) -> Cut:
    if cell == NO_GRID:
        return Cut(find_sprites(pixels, name), None)
    height, width = pixels.shape[:2]
    sides = zip((width, height), cell, strict=True)
    grid = Grid(*(Axis.fitting(length, side, margin, spacing) for length, side in sides))
    if not grid.across.count * grid.down.count:
        raise UsageError(f"{name}: no cell of {cell[0]}x{cell[1]} fits in its {width}x{height}")
    return _along(pixels, name, grid)


def _detected(pixels: Pixels, name: str) -> Cut:
    if not pixels[..., 3].any():
        raise TexgenError(f"{name}: it is fully transparent")
    shown = at_depth(pixels, 8)
    text = find_text(shown) if shown[..., 3].any() else []
    art = without(shown, text)
    # Cells begin where the sheet does. Below a title they end where it does.
    is_titled = any(not art[: each.box.y + each.box.h, :, 3].any() for each in text)
    guesses = _guesses(art[::-1] if is_titled else art, name)
    if is_titled:
        guesses = [
            replace(g, grid=g.grid and Grid(g.grid.across, g.grid.down.mirrored(len(art))))
            for g in guesses
        ]
    if (grid := guesses[0].grid) and any(_fills_cells(each, grid) for each in text):
        text, guesses = [], _guesses(shown, name)
    best = guesses[0]
    if not best.grid and pixels[..., 3].all():  # nothing would be sliced
        raise AmbiguousGrid(name, [*_square_grids(pixels), best])
    if best.probability < SURE:
        raise AmbiguousGrid(name, guesses[:MAX_CHOICES])
    art, boxes = without(pixels, text), [each.box for each in text]
    if not best.grid:
        return Cut(find_sprites(art, name), None, text=boxes)
    return replace(_along(art, name, best.grid, best.extrusion), text=boxes)


def _fills_cells(text: Text, grid: Grid) -> bool:
    """Whether it has a glyph in each cell, as a tileset's digits do."""
    return text.advance > 0.8 * grid.across.pitch


def _guesses(pixels: Pixels, name: str) -> list[Guess]:
    """`find_grids` at 1:1, where the art was enlarged."""
    if min(pixels.shape[:2]) < 2 or max(pixels.shape) < 2 * MIN_CELL or not pixels[..., 3].any():
        return [Guess(None, 1.0)]
    zoom = pixel_size([np.ascontiguousarray(pixels).view(np.uint32)])
    zoom = zoom if zoom <= MAX_ZOOM and min(pixels.shape[:2]) // zoom >= 2 * MIN_CELL else 1
    match = re.search(r"([0-9]{1,4})[x×]([0-9]{1,4})", PurePath(name).name)
    named = (int(match[1]) / zoom, int(match[2]) / zoom) if match else None
    guesses = [
        Guess(each.grid and each.grid.enlarged(zoom), each.probability, each.extrusion * zoom)
        for each in find_grids(pixels[::zoom, ::zoom], named)
    ]
    likely = (each for each in guesses[:MAX_CHOICES] if each.probability > 0.01)
    grids = [each for each in likely if each.grid and _is_faint(each.grid, pixels)]
    if not grids:
        return guesses
    none = sum(each.probability for each in guesses if each in grids or not each.grid)
    others = [each for each in guesses if each.grid and each not in grids]
    return sorted([Guess(None, none), *others], key=lambda each: -each.probability)


def _is_faint(grid: Grid, pixels: Pixels) -> bool:
    """Whether its lines are only the blocks that JPEG leaves in a picture, however regular."""
    axes = grid.down, grid.across
    if any(axis.pitch % JPEG_BLOCK or axis.spacing for axis in axes):
        return False
    if max(axis.pitch for axis in axes) > JPEG_BLOCK and not pixels[..., 3].all():
        return False
    for axis, lines in zip(axes, (pixels.swapaxes(0, 1), pixels), strict=True):
        steps = np.abs(np.diff(lines[:: len(lines) // 128 + 1].astype(np.int16), axis=1)).sum(2)
        seams = steps[:, axis.margin + axis.cell - 1 :: axis.cell]
        if axis.count > 1 and abs(seams.mean() - steps.mean()) > MAX_BLOCK_STEP:
            return False
    return len(np.unique(pack_rgb(pixels[..., :3]))) > PALETTE


def _square_grids(pixels: Pixels) -> list[Guess]:
    """For a sheet with no evidence of a grid: the commonest square cells that divide it."""
    height, width = pixels.shape[:2]
    common = int(np.gcd(height, width))
    sides = [n for n in range(MIN_CELL, min(common + 1, max(height, width))) if common % n == 0]
    sides = sorted(sides, key=lambda n: (n % 8 > 0, abs(np.log(n / 24))))[:MAX_CHOICES] or [16]
    grids = (Grid(Axis(width // n, n, n), Axis(height // n, n, n)) for n in sorted(sides))
    return [Guess(grid, 0.0) for grid in grids]


def _along(pixels: Pixels, name: str, grid: Grid, extrusion: int = 0) -> Cut:
    check_amount(name, grid.across.count * grid.down.count)
    covered = []
    for axis, length in zip((grid.down, grid.across), pixels.shape, strict=False):
        covered.append(np.zeros(length, bool))
        for first, size in axis.spans():
            covered[-1][max(0, first - extrusion) : first + size + extrusion] = True
    alpha, (rows, columns) = pixels[..., 3], covered
    left_out = np.count_nonzero(alpha[~rows]) + np.count_nonzero(alpha[:, ~columns][rows])
    pieces = [(box, _padded_to_cell(box.of(pixels), grid)) for box in grid.cells()]
    return Cut(pieces, grid, extrusion=extrusion, left_out=int(left_out))


def _padded_to_cell(pixels: Pixels, grid: Grid) -> Pixels:
    short = grid.down.cell - len(pixels), grid.across.cell - pixels.shape[1]
    return np.pad(pixels, ((0, short[0]), (0, short[1]), (0, 0))) if any(short) else pixels
