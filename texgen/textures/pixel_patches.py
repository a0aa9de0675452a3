"""Lay patches of pixel art over a tile of it, where they leave nothing that looks foreign."""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from ..material import Image, Mask, Material, Plane, Shape, to_float
from ..progress import Progress
from .pixel_walks import Lines
from .resampling import wrapping
from .variants import enclosed

SIDES = (6, 24)  # the least and most pixels across a patch
RIM = (0.1, 0.3)  # of a patch, in which its cut runs
MOST_PATCHES = 3000  # searched
TRIES = 4  # of the best, in each place
WEAR = 0.5  # how fast a part of the art that has been laid often grows dear
NOVELTY = 0.5  # of the art's own, that a patch laid for variety may add: more breaks mortar lines


class Patches:
    def __init__(self, art: Material, room: int, random: Generator) -> None:
        """`room` is the shorter side of the art's opaque part."""
        self._art, self._random = art, random
        self.side = int(np.clip(room // 2, *SIDES))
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
