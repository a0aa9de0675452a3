"""Tile pixel art. Every pixel of the result is one of the picture's, so no colour is new."""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from ..errors import TexgenError
from ..image.arrays import Floats, Image, Mask, Plane, Shape, to_float
from ..image.resampling import enlarged, pixel_size, wrapping
from ..progress import SILENT, Progress
from .cropping import clear_part
from .material import Material
from .photo_tiles import slid, tile_shape, trimmed
from .seams import wraps
from .tiling import Size, Wrap, check_request
from .variants import enclosed

SIDES = (8, 512)  # of the picture, in its own pixels
LARGEST_TILE = 512

Lines = NDArray[np.int64]

CONTEXT = 2  # lines to either side of a jump that must agree
JUMP_COST = 0.25  # against the mismatch of strangers: more jumps less often, and less well
REPEAT_COST = 0.6  # for a jump of one line, which doubles or drops it
WHIM = 0.05  # by which a seed prefers some jumps
LOSS_COST = 1.2  # of leaving out all rows, where the size is free

PATCH_SIDES = (6, 24)  # the least and most pixels across a patch
RIM = (0.1, 0.3)  # of a patch, in which its cut runs
MOST_PATCHES = 3000  # searched
TRIES = 4  # of the best, in each place
WEAR = 0.5  # how fast a part of the art that has been laid often grows dear
NOVELTY = 0.5  # of the art's own, that a patch laid for variety may add: more breaks mortar lines


class PixelTiler:
    """As `PhotoTiler`. Art that was enlarged is worked on at 1:1, and enlarged again."""

    device = "cpu"

    def __init__(
        self, art: Material, size: Size = None, wrap: Wrap = "xy", progress: Progress = SILENT
    ) -> None:
        art = trimmed(art).filled()
        self._wrap, self._progress = wrap, progress
        height, width = tile_shape(size, art) or art.shape
        zoom = pixel_size([art.maps["color"]])
        while zoom > 1 and (min(art.shape) // zoom < 2 * SIDES[0] or height % zoom or width % zoom):
            zoom = max(n for n in range(1, zoom) if zoom % n == 0)
        self._is_free = size == "native"
        self._zoom, self._shape = zoom, (height // zoom, width // zoom)
        art = art.cropped(slice(None, None, zoom), slice(None, None, zoom))
        self._art, self._clear = art, art.cropped(*clear_part(art.mask()))
        if min(self._clear.shape) < SIDES[0] or max(art.shape) > SIDES[1]:
            raise TexgenError(
                f"--pixel takes {SIDES[0]} to {SIDES[1]} opaque pixels a side, "
                f"not {self._clear.shape[1]}x{self._clear.shape[0]}"
            )
        if max(self._shape) > LARGEST_TILE:
            raise TexgenError(f"--pixel makes at most {LARGEST_TILE} of the art's pixels a side")

    def tile(self, seed: int = 0) -> Material:
        check_request(1, 1, seed)
        random = np.random.default_rng(seed)
        if self._art.usable is None and self._art.shape == self._shape and wraps(self._color()):
            self._progress.note("It tiles already, so it is kept whole; a seed only slides it.")
            return self._enlarged(slid(self._art, self._wrap, random))
        color = self._color()
        rows, columns = (
            walk(color.swapaxes(0, a), (n * 2 // 3 if self._is_free else n, n), closed, random)
            for a, (n, closed) in enumerate(zip(self._shape, wrapping(self._wrap), strict=True))
        )
        tile = Material({k: pixels[rows][:, columns] for k, pixels in self._clear.maps.items()})
        if np.prod(self._shape) > 1.5 * np.prod(self._clear.shape):
            self._patch(tile, None, random)  # or it would be the picture, repeated
        else:
            self._patch(tile, [lines != np.roll(lines, 1) + 1 for lines in (rows, columns)], random)
        return self._enlarged(tile)

    def other(self, first: Material, seed: int, number: int) -> Material:
        every = slice(None, None, self._zoom)
        tile = Material({k: v.copy() for k, v in first.cropped(every, every).maps.items()})
        self._patch(tile, None, np.random.default_rng([seed, number]))
        return self._enlarged(tile)

    def _color(self) -> Image:
        return to_float(self._clear.maps["color"])

    def _enlarged(self, tile: Material) -> Material:
        return Material({name: enlarged(pixels, self._zoom) for name, pixels in tile.maps.items()})

    def _patch(self, tile: Material, jumps: list[Mask] | None, random: Generator) -> None:
        Patches(self._art, min(self._clear.shape), random).lay(
            tile, jumps, self._wrap, self._progress
        )


def walk(color: Image, lengths: tuple[int, int], closed: bool, random: Generator) -> Lines:
    """Rows of a picture, each of which may follow the last, and back to the first if `closed`.

    lengths: the fewest and the most.
    """
    n = len(color)
    costs = _step_costs(color) + random.uniform(0, WHIM, (n, n)) * (1 - np.eye(n, k=1))
    walks = []
    for first in random.permutation(np.arange(n // 4, n - n // 4))[:4]:
        totals, moves = np.where(np.arange(n) == first, 0, np.inf), []
        for length in range(1, lengths[1] + 1):
            options = totals[:, None] + costs
            moves.append(options.argmin(0))
            totals = options.min(0)
            if length >= lengths[0]:
                rows = [int(first if closed else totals.argmin())]
                for move in reversed(moves):
                    rows.append(move[rows[-1]])
                loss = LOSS_COST * (1 - len(set(rows)) / n)
                walks.append((totals[rows[0]] + loss, rows[:0:-1]))
    best = np.array(min(walks)[1])
    return np.roll(best, -best.argmin()) if closed else best


def _step_costs(color: Image) -> Floats:
    """(n, n): how plainly it would show if row i were followed by row j."""
    n = len(color)
    rows = color.reshape(n, -1).astype(float)
    squares = (rows**2).sum(1)
    apart = squares[:, None] + squares - 2 * rows @ rows.T
    apart = np.pad(apart / (apart.mean() + 1e-9), CONTEXT, constant_values=np.nan)
    # Row j stands where row i + 1 would have, so the rows around the two must agree.
    around = np.stack([apart[k + 1 : k + 1 + n, k : k + n] for k in range(2 * CONTEXT)])
    known = np.isfinite(around).sum(0)
    mismatch = (np.nansum(around, 0) + 0.5 * (2 * CONTEXT - known)) / (2 * CONTEXT)
    leap = np.abs(np.arange(n) - np.arange(n)[:, None] - 1)
    return np.asarray(np.where(leap, mismatch + JUMP_COST + REPEAT_COST / leap.clip(1), 0))


class Patches:
    def __init__(self, art: Material, room: int, random: Generator) -> None:
        """`room` is the shorter side of the art's opaque part."""
        self._art, self._random = art, random
        self.side = int(np.clip(room // 2, *PATCH_SIDES))
        self._corners, self._patches = self._sample(self.side)
        self._known = self._sample(3)[1].reshape(-1, 27)
        apart = _apart(self._known, self._known)
        np.fill_diagonal(apart, np.inf)
        self._novelty = float(apart.min(1).mean())
        depth = np.minimum(np.arange(self.side), np.arange(self.side)[::-1])
        on_rim = np.minimum.outer(depth, depth) < RIM[1] * self.side
        self._weights = np.where(on_rim, 1, 0.4).astype(np.float32)[..., None]
        self._keys = (self._patches * self._weights).reshape(len(self._patches), -1)
        spreads = ((self._keys - self._keys.mean(0)) ** 2).sum(1)
        self._oddness = spreads + spreads.mean() + 1e-6

    def lay(self, tile: Material, jumps: list[Mask] | None, wrap: str, progress: Progress) -> None:
        """Mend the rows and columns of `tile` that jump; with no `jumps`, vary all of it."""
        places = self._places(tile.shape, jumps, wrap) if self.side <= min(tile.shape) else []
        wear = np.zeros(len(self._corners))
        for done, at in enumerate(places):
            progress.advance("Joining the edges", done / len(places))
            old = to_float(tile.maps["color"][at])
            misses = _apart((old * self._weights).reshape(1, -1), self._keys)[0] / self._oddness
            # Plain patches fit anywhere, and would crowd out the rest if nothing held them back.
            if jumps is None:
                misses = (misses + 0.1 * misses.mean()) * np.exp(WEAR * (wear - wear.mean()))
            allowed = self._foreignness(old) + (NOVELTY * self._novelty if jumps is None else 0)
            for pick in self._random.permutation(np.argsort(misses)[:TRIES]):
                inside = enclosed(old, self._patches[pick], RIM)[..., None]
                new = np.where(inside, self._patches[pick], old)
                if (new != old).any() and self._foreignness(new) <= allowed:
                    y, x = self._corners[pick]
                    wear += (1 - np.abs(self._corners - (y, x)) / self.side * 2).clip(0).prod(1)
                    for name, pixels in tile.maps.items():
                        patch = self._art.maps[name][y : y + self.side, x : x + self.side]
                        pixels[at] = np.where(inside, patch, pixels[at])
                    break

    def _sample(self, side: int) -> tuple[Lines, Image]:
        """Opaque squares of the art: their (n, 2) corners, and their (n, side, side, 3) colours."""
        opaque = sliding_window_view(self._art.mask(), (side, side)).all((2, 3))
        corners = self._random.permutation(np.argwhere(opaque))[:MOST_PATCHES]
        views = sliding_window_view(self._art.maps["color"], (side, side), (0, 1))
        return corners, to_float(views[tuple(corners.T)].transpose(0, 2, 3, 1))

    def _foreignness(self, part: Image) -> float:
        """How far its squares of 3 by 3 pixels are, on the whole, from any that the art has."""
        squares = sliding_window_view(part, (3, 3), (0, 1)).transpose(0, 1, 3, 4, 2)
        return float(_apart(squares.reshape(-1, 27), self._known).min(1).mean())

    def _places(self, shape: Shape, jumps: list[Mask] | None, wrap: str) -> list[tuple[Lines, ...]]:
        side = self.side
        grid = [np.arange(self._random.integers(side // 2), n, side * 2 // 3) for n in shape]
        centres = list(product(*grid))
        if jumps is not None:
            down, across = map(np.flatnonzero, jumps)
            centres = [*product(down, grid[1]), *product(grid[0], across)]
        places = []
        for centre in self._random.permutation(centres):
            lines = [c - side // 2 + np.arange(side) for c in centre]
            sides = zip(lines, shape, wrapping(wrap), strict=True)
            if all(wraps or 0 <= line[0] <= n - side for line, n, wraps in sides):
                places.append(np.ix_(lines[0] % shape[0], lines[1] % shape[1]))
        return places


def _apart(some: Plane, others: Plane) -> Plane:
    """(n, d) and (m, d) -> (n, m) squared distances."""
    lengths = [np.einsum("nd,nd->n", rows, rows) for rows in (some, others)]
    return np.asarray((lengths[0][:, None] + lengths[1] - 2 * some @ others.T).clip(0))
