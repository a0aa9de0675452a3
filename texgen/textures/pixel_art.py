"""Tile pixel art by copying pixels only, so that the palette is kept.

Rows, then columns, are resequenced into a loop by a shortest path over transition costs, as video
textures do with frames (Schödl et al. 2000). Image quilting (Efros and Freeman 2001) then pastes
patches of the art over the jumps, along minimum-error boundary cuts.
"""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from ..errors import Option, TexgenError
from ..image.arrays import Floats, Image, Mask, Plane, Shape, to_float
from ..image.resampling import enlarged, pixel_size, wrapping
from ..progress import SILENT, Progress
from .cropping import clear_part
from .material import Material
from .photo_tiles import rolled, slide, tile_shape, trimmed
from .seams import wraps
from .tiling import Size, Wrap, check_request
from .variants import interior_cut_mask

Indices = NDArray[np.int64]

MIN_SIDE, MAX_SIDE = 8, 512  # of the art, at 1:1
MAX_TILE_SIDE = 512

# Resequencing. Costs are relative to the mean squared difference between two rows.
CONTEXT_ROWS = 2  # compared on each side of a jump
JUMP_COST = 0.25  # more gives fewer jumps, which match less well
SHORT_JUMP_COST = 0.6  # divided by the jump's length: discourages doubling or dropping a row
JITTER = 0.05  # seeded noise: more varies the jumps between seeds, and they match less well
DISCARD_COST = 1.2  # for leaving out every row: more uses more of the art

# Quilting.
PATCH_SIDE_RANGE = (6, 24)  # pixels
CUT_BAND = (0.1, 0.3)  # shares of a patch, from its edge, between which its cut runs
MAX_PATCHES = 3000  # searched: more match better, and take longer
TOP_K = 4  # best matches tried at each position: more gives variety, and worse matches
REUSE_PENALTY = 0.5  # per use of a region: more spreads patches over the art, and fits worse
NOVELTY_ALLOWANCE = 0.5  # share of the art's own novelty that a patch may add: more breaks joints


class PixelTiler:
    """`PhotoTiler` for pixel art. Upscaled art is processed at 1:1, then upscaled again."""

    device, scale, stone = "cpu", 1.0, None
    has_lattice = True  # its pixels, which no shader may blend or turn

    def __init__(
        self, art: Material, size: Size = None, wrap: Wrap = "xy", progress: Progress = SILENT
    ) -> None:
        art = trimmed(art).filled()
        self._wrap, self._progress = wrap, progress
        height, width = tile_shape(size, art, None, wrap) or art.shape
        zoom = pixel_size([art.guide])
        while zoom > 1 and (min(art.shape) // zoom < 2 * MIN_SIDE or height % zoom or width % zoom):
            zoom = max(n for n in range(1, zoom) if zoom % n == 0)
        self._is_native = size == "native"
        self._zoom, self._shape = zoom, (height // zoom, width // zoom)
        art = art.cropped(slice(None, None, zoom), slice(None, None, zoom))
        self._art, self._opaque = art, art.cropped(*clear_part(art.mask()))
        if min(self._opaque.shape) < MIN_SIDE or max(art.shape) > MAX_SIDE:
            height, width = self._opaque.shape
            raise TexgenError(
                Option("pixel"),
                f" takes {MIN_SIDE} to {MAX_SIDE} opaque pixels a side, not {width}x{height}",
            )
        if max(self._shape) > MAX_TILE_SIDE:
            raise TexgenError(
                Option("pixel"), f" makes at most {MAX_TILE_SIDE} of the art's pixels a side"
            )

    @property
    def prepared(self) -> Material:
        return self._art

    def tile(self, seed: int = 0) -> Material:
        check_request(1, 1, seed)
        random = np.random.default_rng(seed)
        if self._art.usable is None and self._art.shape == self._shape and wraps(self._color()):
            self._progress.note("It tiles already, so it is kept whole; a seed only slides it.")
            return self._enlarged(rolled(self._art, slide(self._art.shape, self._wrap, random)))
        color = self._color()
        rows, columns = (
            resequence_rows(
                color.swapaxes(0, a), (n * 2 // 3 if self._is_native else n, n), closed, random
            )
            for a, (n, closed) in enumerate(zip(self._shape, wrapping(self._wrap), strict=True))
        )
        tile = Material({k: pixels[rows][:, columns] for k, pixels in self._opaque.maps.items()})
        if np.prod(self._shape) > 1.5 * np.prod(self._opaque.shape):
            self._quilt(tile, None, random)  # otherwise the art would plainly repeat
        else:
            self._quilt(tile, [lines != np.roll(lines, 1) + 1 for lines in (rows, columns)], random)
        return self._enlarged(tile)

    def other(self, first: Material, seed: int, number: int) -> Material:
        """Another arrangement of `first`, with its size and structure, to make a variant from."""
        every = slice(None, None, self._zoom)
        tile = Material({k: v.copy() for k, v in first.cropped(every, every).maps.items()})
        self._quilt(tile, None, np.random.default_rng([seed, number]))
        return self._enlarged(tile)

    def _color(self) -> Image:
        return to_float(self._opaque.guide)

    def _enlarged(self, tile: Material) -> Material:
        return Material({name: enlarged(pixels, self._zoom) for name, pixels in tile.maps.items()})

    def _quilt(self, tile: Material, jumps: list[Mask] | None, random: Generator) -> None:
        quilter = PatchQuilter(self._art, min(self._opaque.shape), random)
        quilter.paste(tile, jumps, self._wrap, self._progress)


def resequence_rows(
    color: Image, lengths: tuple[int, int], closed: bool, random: Generator
) -> Indices:
    """Indices of the cheapest sequence of a picture's rows, by the Viterbi algorithm.

    `lengths` are the shortest and longest allowed. If `closed`, the last row leads to the first.
    """
    n = len(color)
    costs = _transition_costs(color) + random.uniform(0, JITTER, (n, n)) * (1 - np.eye(n, k=1))
    paths = []
    for first in random.permutation(np.arange(n // 4, n - n // 4))[:4]:
        totals, backpointers = np.where(np.arange(n) == first, 0, np.inf), []
        for length in range(1, lengths[1] + 1):
            options = totals[:, None] + costs
            backpointers.append(options.argmin(0))
            totals = options.min(0)
            if length >= lengths[0]:
                rows = [int(first if closed else totals.argmin())]
                for previous in reversed(backpointers):
                    rows.append(previous[rows[-1]])
                loss = DISCARD_COST * (1 - len(set(rows)) / n)
                paths.append((totals[rows[0]] + loss, rows[:0:-1]))
    best = np.array(min(paths)[1])
    return np.roll(best, -best.argmin()) if closed else best


def _transition_costs(color: Image) -> Floats:
    """(n, n): how visible the seam would be if row j followed row i."""
    n = len(color)
    rows = color.reshape(n, -1).astype(float)
    squares = (rows**2).sum(1)
    distances = squares[:, None] + squares - 2 * rows @ rows.T
    distances = np.pad(distances / (distances.mean() + 1e-9), CONTEXT_ROWS, constant_values=np.nan)
    # Row j stands where row i + 1 would have, so the rows around the two must agree.
    around = np.stack([distances[k + 1 : k + 1 + n, k : k + n] for k in range(2 * CONTEXT_ROWS)])
    known = np.isfinite(around).sum(0)
    mismatch = (np.nansum(around, 0) + 0.5 * (2 * CONTEXT_ROWS - known)) / (2 * CONTEXT_ROWS)
    jump_length = np.abs(np.arange(n) - np.arange(n)[:, None] - 1)
    costs = mismatch + JUMP_COST + SHORT_JUMP_COST / jump_length.clip(1)
    return np.asarray(np.where(jump_length, costs, 0))


class PatchQuilter:
    def __init__(self, art: Material, opaque_side: int, random: Generator) -> None:
        """`opaque_side` is the shorter side of the art's opaque part."""
        self._art, self._random = art, random
        self.side = int(np.clip(opaque_side // 2, *PATCH_SIDE_RANGE))
        self._corners, self._patches = self._sample(self.side)
        self._neighbourhoods = self._sample(3)[1].reshape(-1, 27)
        distances = _squared_distances(self._neighbourhoods, self._neighbourhoods)
        np.fill_diagonal(distances, np.inf)
        self._own_novelty = float(distances.min(1).mean())
        depth = np.minimum(np.arange(self.side), np.arange(self.side)[::-1])
        on_rim = np.minimum.outer(depth, depth) < CUT_BAND[1] * self.side
        self._weights = np.where(on_rim, 1, 0.4).astype(np.float32)[..., None]
        self._keys = (self._patches * self._weights).reshape(len(self._patches), -1)
        deviations = ((self._keys - self._keys.mean(0)) ** 2).sum(1)
        self._error_scale = deviations + deviations.mean() + 1e-6

    def paste(
        self, tile: Material, jumps: list[Mask] | None, wrap: str, progress: Progress
    ) -> None:
        """Quilt `tile` in place over the rows and columns in `jumps`, or everywhere if None."""
        positions = self._positions(tile.shape, jumps, wrap) if self.side <= min(tile.shape) else []
        uses = np.zeros(len(self._corners))
        for done, at in enumerate(positions):
            progress.advance("Joining the edges", done / len(positions))
            old = to_float(Material({name: pixels[at] for name, pixels in tile.maps.items()}).guide)
            query = (old * self._weights).reshape(1, -1)
            errors = _squared_distances(query, self._keys)[0] / self._error_scale
            # Flat patches match anywhere, and without a penalty would crowd out the rest.
            if jumps is None:
                penalty = np.exp(REUSE_PENALTY * (uses - uses.mean()))
                errors = (errors + 0.1 * errors.mean()) * penalty
            allowance = NOVELTY_ALLOWANCE * self._own_novelty if jumps is None else 0
            allowed = self._novelty_of(old) + allowance
            for pick in self._random.permutation(np.argsort(errors)[:TOP_K]):
                inside = interior_cut_mask(old, self._patches[pick], CUT_BAND)[..., None]
                new = np.where(inside, self._patches[pick], old)
                if (new != old).any() and self._novelty_of(new) <= allowed:
                    y, x = self._corners[pick]
                    uses += (1 - np.abs(self._corners - (y, x)) / self.side * 2).clip(0).prod(1)
                    for name, pixels in tile.maps.items():
                        patch = self._art.maps[name][y : y + self.side, x : x + self.side]
                        pixels[at] = np.where(inside, patch, pixels[at])
                    break

    def _sample(self, side: int) -> tuple[Indices, Image]:
        """Random opaque patches of the art: (n, 2) corners and (n, side, side, 3) colours."""
        opaque = sliding_window_view(self._art.mask(), (side, side)).all((2, 3))
        corners = self._random.permutation(np.argwhere(opaque))[:MAX_PATCHES]
        views = sliding_window_view(self._art.guide, (side, side), (0, 1))
        return corners, to_float(views[tuple(corners.T)].transpose(0, 2, 3, 1))

    def _novelty_of(self, part: Image) -> float:
        """Mean squared distance from its 3×3 neighbourhoods to their nearest in the art."""
        squares = sliding_window_view(part, (3, 3), (0, 1)).transpose(0, 1, 3, 4, 2)
        distances = _squared_distances(squares.reshape(-1, 27), self._neighbourhoods)
        return float(distances.min(1).mean())

    def _positions(
        self, shape: Shape, jumps: list[Mask] | None, wrap: str
    ) -> list[tuple[Indices, ...]]:
        side = self.side
        grid = [np.arange(self._random.integers(side // 2), n, side * 2 // 3) for n in shape]
        centres = list(product(*grid))
        if jumps is not None:
            down, across = map(np.flatnonzero, jumps)
            centres = [*product(down, grid[1]), *product(grid[0], across)]
        positions = []
        for centre in self._random.permutation(centres):
            lines = [c - side // 2 + np.arange(side) for c in centre]
            sides = zip(lines, shape, wrapping(wrap), strict=True)
            if all(wraps or 0 <= line[0] <= n - side for line, n, wraps in sides):
                positions.append(np.ix_(lines[0] % shape[0], lines[1] % shape[1]))
        return positions


def _squared_distances(some: Plane, others: Plane) -> Plane:
    """(n, d) and (m, d) -> (n, m) squared distances."""
    lengths = [np.einsum("nd,nd->n", rows, rows) for rows in (some, others)]
    return np.asarray((lengths[0][:, None] + lengths[1] - 2 * some @ others.T).clip(0))
