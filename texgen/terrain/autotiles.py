"""Draw an autotile set from the tiles of two terrains, and paint maps with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..errors import Option, UsageError
from ..image.arrays import Floats, Mask, Pixels, at_depth, to_depth, to_float
from ..image.clusters import lone_pixels, without_lone_pixels
from ..image.colour import from_oklab, grey
from ..image.palettes import distinct_colours
from ..image.ramps import oklab_of
from ..image.resampling import enlarged
from ..progress import SILENT, Progress
from ..seeds import check_seed
from ..textures.material import Material
from .borders import Borders, crisp
from .layouts import CORNERS, PLACES, Cell, layout

# How far heights bend the border: a material's in deviations, and drawn art's from black to white.
RELIEF, DRAWN_RELIEF = 0.6, 1.3
TONE_RELIEF = 0.15  # in deviations of its tone, for art with no height: dark cracks fill first
RELIEF_BLUR = 1 / 110  # of the tile: more gives fine grain less say than stones
SOFTNESS = 0.1  # of the field, over which materials blend; no more than 1 - borders.REACH
MIN_LINE_CONTRAST = 0.06  # in lightness, under the ground's usual colour


@dataclass(frozen=True)
class Terrain:
    """atlas: (h, w, 4) uint8, of square tiles of `side` pixels."""

    atlas: Pixels
    side: int
    cells: list[Cell]
    is_blob: bool
    is_pixel_art: bool

    def tile(self, cell: Cell) -> Pixels:
        top, left = cell.row * self.side, cell.column * self.side
        return self.atlas[top : top + self.side, left : left + self.side]

    def enlarged(self, zoom: int) -> "Terrain":
        return replace(self, atlas=enlarged(self.atlas, zoom), side=self.side * zoom)

    @property
    def plain(self) -> list[Cell]:
        """A tile of only the ground, and one of only the cover."""
        return sorted((c for c in self.cells if c.is_plain and not c.variant), key=lambda c: c.bits)

    @property
    def colours(self) -> list[Pixels]:
        """The mean (3,) of the ground, and of the cover."""
        return [self.tile(cell)[..., :3].mean((0, 1)).astype(np.uint8) for cell in self.plain]

    def paint(self, cover: ArrayLike, seed: int = 0) -> Pixels:
        """A map. `cover` marks the corners that have it, or in a blob set the tiles that do."""
        marks, places = np.asarray(cover, bool), np.array(PLACES)
        choices: dict[int, list[Cell]] = {}
        if self.is_blob:
            around = np.lib.stride_tricks.sliding_window_view(np.pad(marks, 1, "edge"), (3, 3))
            joined = around & around[..., 1:2, :] & around[..., 1:2] & marks[..., None, None]
            bits = (joined * places).sum((2, 3))
        else:
            around = np.lib.stride_tricks.sliding_window_view(marks, (2, 2))
            bits = (around * places[::2, ::2]).sum((2, 3))
        for cell in self.cells:
            if self.is_blob or not cell.is_island:
                matched = cell.bits if self.is_blob else cell.bits & CORNERS
                choices.setdefault(matched, []).append(cell)
        random = np.random.default_rng(seed)
        rows = [[choices[b][random.integers(len(choices[b]))] for b in row] for row in bits]
        return np.vstack([np.hstack([self.tile(cell) for cell in row]) for row in rows])


def make_terrain(
    ground: Sequence[Material],
    cover: Sequence[Material],
    seed: int = 0,
    variants: int = 3,
    blob: bool = False,
    pixel: bool = False,
    outline: bool = False,
    progress: Progress = SILENT,
) -> Terrain:
    """ground, cover: a square seamless tile each, and any variants that have its rim.

    variants: how many more there are of each tile. pixel: keep to their colours, and blend none.
    outline: for pixel art, line the border with the ground's darkest colour.
    """
    check_seed(seed)
    side = ground[0].shape[0]
    if {tile.shape for tile in (*ground, *cover)} != {(side, side)}:
        raise UsageError("the tiles of a terrain must be square, and all of one size")
    if outline and not pixel:
        raise UsageError(Option("outline"), " is for pixel art; add ", Option("pixel"))
    unders, overs = ([_rgba(tile) for tile in tiles] for tiles in (ground, cover))
    lows, highs = (_reliefs(tiles, pixel) for tiles in (ground, cover))
    random, cells = np.random.default_rng(seed), layout(blob, 1 + variants)
    borders = Borders(highs[0] - lows[0], blob, 1 + variants, random)
    line = _line_colour(unders[0], overs[0], progress) if outline else None
    rows, columns = max(c.row for c in cells) + 1, max(c.column for c in cells) + 1
    terrain = Terrain(
        np.zeros((rows * side, columns * side, 4), np.uint8), side, cells, blob, pixel
    )
    for done, cell in enumerate(cells):
        progress.advance("Drawing borders", done / len(cells))
        a, b = (
            cell.variant % len(t) if cell.is_plain else random.integers(len(t))
            for t in (lows, highs)
        )
        field = borders.field(cell, highs[b] - lows[a])
        if pixel:
            terrain.tile(cell)[:] = _cut(unders[a], overs[b], crisp(field), line)
        else:
            terrain.tile(cell)[:] = _blended(unders[a], overs[b], field)
    return terrain


def _rgba(tile: Material) -> Pixels:
    opacity = tile.maps.get("opacity", np.full((*tile.shape, 1), 255, np.uint8))
    return np.dstack([at_depth(tile.maps["color"][..., :3], 8), at_depth(opacity, 8)])


def _reliefs(tiles: Sequence[Material], is_pixel_art: bool) -> list[Floats]:
    """Each tile's height about the first one's usual level, in units of the border's field."""
    has_height = "height" in tiles[0].maps
    planes = [
        to_float(t.maps["height"])[..., 0] if has_height else grey(to_float(t.guide)) for t in tiles
    ]
    level, deviation = np.median(planes[0]), planes[0].std() + 1e-3
    if is_pixel_art:
        gain, blur = (DRAWN_RELIEF, 0.0) if has_height else (TONE_RELIEF / deviation, 0.5)
    else:
        gain, blur = RELIEF / deviation, RELIEF_BLUR * len(planes[0])
    return [
        ndimage.gaussian_filter((p - level) * gain, blur, mode="wrap", output=float) for p in planes
    ]


def _line_colour(ground: Pixels, cover: Pixels, progress: Progress) -> Pixels:
    """The ground's darkest colour; or the cover's, or a new one, if that would not show."""
    drawn = [pixels[pixels[..., 3] > 0, :3] for pixels in (ground, cover)]
    drawn = [colours for colours in drawn if len(colours)] or [ground[0, :, :3]]
    usual = np.median(oklab_of(drawn[0]), 0)
    for colours in map(distinct_colours, drawn):
        lightness = oklab_of(colours)[:, 0]
        if lightness.min() < usual[0] - MIN_LINE_CONTRAST:
            return np.append(colours[lightness.argmin()], np.uint8(255))
    new = to_depth(from_oklab(usual * np.float32(0.75)), 8)
    progress.note(
        f"Neither tile has a colour dark enough for the line, so it is {bytes(new).hex()}."
    )
    return np.append(new, np.uint8(255))


def _blended(ground: Pixels, cover: Pixels, field: Floats) -> Pixels:
    share = (field[..., None] / SOFTNESS / 2 + 0.5).clip(0, 1).round(3)
    under, over = ground[..., 3:] * (1 - share), cover[..., 3:] * share
    colour = (ground[..., :3] * under + cover[..., :3] * over) / np.maximum(under + over, 1e-9)
    return np.dstack([colour, under + over]).round().astype(np.uint8)


def _cut(ground: Pixels, cover: Pixels, is_cover: Mask, line: Pixels | None) -> Pixels:
    """Hard edges. What the border leaves of a cluster, if it is one pixel, goes too."""
    # With a pixel of each neighbour: their terrains wrap, and their border continues ours.
    under, over = (np.pad(x.view(np.uint32)[..., 0], 1, "wrap") for x in (ground, cover))
    is_cover = np.pad(is_cover, 1, "edge")
    codes = np.where(is_cover, over, under)
    free = ~np.where(is_cover, lone_pixels(over), lone_pixels(under))
    free[[0, -1]] = free[:, [0, -1]] = False
    if line is not None:
        is_line = ~is_cover & ndimage.binary_dilation(is_cover)
        codes[is_line], free[is_line] = line.view(np.uint32), False
    codes = without_lone_pixels(codes, free, sides=is_cover)
    return np.ascontiguousarray(codes[1:-1, 1:-1, None]).view(np.uint8)
