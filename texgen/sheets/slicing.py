"""Cut a sheet into its frames."""

from dataclasses import dataclass

import numpy as np

from ..errors import Message, TexgenError, UsageError
from ..image.arrays import Pixels
from ..image.resampling import pixel_size
from .connected_components import find_sprites
from .frames import Box, check_amount
from .grid import Axis, Grid
from .grid_detection import MIN_CELL, find_grids


@dataclass(frozen=True)
class Cut:
    """A sliced sheet.

    pieces: each frame's box and pixels in reading order, empty cells included.
    grid: None if the frames are not on one.
    """

    pieces: list[tuple[Box, Pixels]]
    grid: Grid | None


def cut_sheet(
    pixels: Pixels,
    name: str = "the sheet",
    cell: tuple[int, int] | None = None,
    margin: int = 0,
    spacing: int = 0,
) -> Cut:
    """Slice an (h, w, 4) sheet with a transparent background. With no `cell`, detect the frames."""
    height, width = pixels.shape[:2]
    if cell:
        sides = zip((width, height), cell, strict=True)
        grid = Grid(*(Axis.fitting(length, side, margin, spacing) for length, side in sides))
        if not grid.across.count * grid.down.count:
            raise UsageError(f"{name}: no cell of {cell[0]}x{cell[1]} fits in its {width}x{height}")
    elif not pixels[..., 3].any():
        raise TexgenError(f"{name}: it is fully transparent")
    else:
        zoom = pixel_size([pixels])
        # Plain blocks look like enlarged pixels too, but leave too few of them to be art.
        zoom = zoom if zoom <= 16 and min(height, width) // zoom >= 2 * MIN_CELL else 1
        grids = [each.enlarged(zoom) for each in find_grids(pixels[::zoom, ::zoom])]
        if not grids:
            return Cut(find_sprites(pixels, name), None)
        grid, *alternatives = grids
        if alternatives:
            others = (Message(", or ", each.as_options()) for each in alternatives)
            raise TexgenError(f"{name}: its grid is ambiguous; give ", grid.as_options(), *others)
    check_amount(name, grid.across.count * grid.down.count)
    return Cut([(box, _padded_to_cell(box.of(pixels), grid)) for box in grid.cells()], grid)


def _padded_to_cell(pixels: Pixels, grid: Grid) -> Pixels:
    short = grid.down.cell - len(pixels), grid.across.cell - pixels.shape[1]
    return np.pad(pixels, ((0, short[0]), (0, short[1]), (0, 0))) if any(short) else pixels
