"""Markov sprites: each pixel is drawn given those before it, and its place in the sprite."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..image.arrays import Image, Pixels
from ..image.palettes import nearest_colours, palette_of, to_perceptual
from .drawer import Learned, members
from .families import neighbours, shapes
from .sets import SpriteSet

RELATIVES = 12  # sprites of about one shape that a chain is counted from
TONES = 10  # that a context tells apart: with more, fewer contexts are ever seen twice
SHARE = 0.3, 0.55  # of a sprite, the least and most that one relative may give
# The context, nearest first. One that was never seen loses pixels from its far end.
CONTEXT = np.array([(0, -1), (-1, 0), (-1, 1), (-1, -1), (0, -2), (-2, 0), (-1, 2), (-1, -2)])
MARGIN = 2
PATIENCE = 8.0  # weight of the last row's fit against this pixel's: less gives more flecks


class Markov:
    """A context that was seen only once would copy that sprite to its end. So each relative gives
    only a share of the pixels, and then the chain must go on through another."""

    noise, device = 3 + RELATIVES, "cpu"

    def __init__(self, sprites: SpriteSet) -> None:
        self.learned, self._labels = Learned.of(sprites), sprites.labels
        self._relatives = neighbours(shapes(sprites.pixels), sprites.labels, RELATIVES)
        self._pixels, solid = sprites.pixels, sprites.pixels[..., 3] > 127
        rgb = sprites.pixels[solid, :3]
        tones = to_perceptual(palette_of(rgb[:: len(rgb) // 20_000 + 1], TONES))
        self._symbols = np.zeros(solid.shape, np.uint8)
        self._symbols[solid] = 1 + nearest_colours(to_perceptual(rgb), tones)

    def draw(self, noise: Image, classes: NDArray[np.int64]) -> tuple[Pixels, Image]:
        relatives = self._relatives[members(noise[:, 0], classes, self._labels)]
        shares, likings = np.interp(ndtr(noise[:, 1]), (0, 1), SHARE), ndtr(noise[:, 3:])
        sources, scores = (
            np.empty((len(noise), *self._pixels.shape[1:3]), int),
            np.empty(len(noise)),
        )
        # Half are drawn from the feet up, so that either end may be the one that leads.
        for way, some in ((1, noise[:, 2] > 0), (-1, noise[:, 2] <= 0)):
            symbols = self._symbols[relatives[some], ::way]
            chosen, scores[some] = _chain(symbols, shares[some], likings[some])
            sources[some] = np.take_along_axis(relatives[some, :, None], chosen, 1)[:, ::way]
        y, x = np.indices(sources.shape[1:])
        return self._pixels[sources, y, x], scores.astype(np.float32)


def _chain(symbols: Pixels, shares: Image, likings: Image) -> tuple[NDArray[np.int64], Image]:
    """(n, relatives, h, w) -> the relative that gives each of (n, h, w), and how well all fit.

    likings: (n, relatives) in 0..1, which choose among those that have the longest context.
    """
    count, _, height, width = symbols.shape
    seen_there = np.pad(
        symbols.transpose(2, 3, 0, 1), [(MARGIN, 0), (MARGIN, MARGIN), (0, 0), (0, 0)]
    )
    drawn = np.zeros((*seen_there.shape[:3], 1), np.uint8)
    chosen, each = np.zeros((height, width, count), np.int64), np.arange(count)
    left = shares[:, None] * (symbols > 0).sum((2, 3))
    worth = 2.0 ** np.arange(len(CONTEXT), 0, -1, dtype=np.float32)
    recent, misfit = np.zeros(likings.shape), np.zeros(count)
    for y in range(height):
        # A relative is let go only between rows, which leaves no step in the middle of one.
        spent = 4 * worth.sum() * (left <= 0)
        for x in range(width):
            rows, columns = y + MARGIN + CONTEXT[:, 0], x + MARGIN + CONTEXT[:, 1]
            theirs, ours = seen_there[rows, columns], drawn[rows, columns]
            wrong = np.tensordot(worth, (theirs != ours) + 2.0 * ((theirs > 0) != (ours > 0)), 1)
            recent += (wrong - recent) / width
            best = (wrong + PATIENCE * recent + spent + likings).argmin(1)
            symbol = seen_there[y + MARGIN, x + MARGIN, each, best]
            drawn[y + MARGIN, x + MARGIN, :, 0], chosen[y, x] = symbol, best
            left[each, best] -= symbol > 0
            misfit += wrong[each, best]
    areas = (drawn > 0).sum((0, 1, 3))
    return chosen.transpose(2, 0, 1), -misfit / np.sqrt(areas + 1)
