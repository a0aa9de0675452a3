"""Markov sprites: a causal Markov random field, sampled in raster order from example sprites.

As in non-parametric texture synthesis (Efros and Leung 1999; Wei and Levoy 2000), each pixel is
copied from the example whose neighbourhood best matches the pixels so far. Here the candidates are
the pixels at the same position in a few sprites of one kind and similar shape.
"""

import numpy as np
from scipy.special import ndtr

from ..errors import UsageError
from ..image.arrays import Image, Pixels
from ..image.palettes import nearest_colours, palette_of, to_perceptual
from .kinds import Kin
from .sampler import Learned
from .sets import Labels, SpriteSet

NEIGHBOURS = 12  # of similar shape, to copy from: more is more varied, and less coherent
CONTEXT_COLOURS = 10  # that contexts are quantised to: with more, fewer of them ever match
QUOTA_RANGE = 0.3, 0.55  # share of a sprite that one example may supply: more copies more
# The causal neighbourhood, nearest first. Each pixel weighs twice as much as the next.
CONTEXT = np.array([(0, -1), (-1, 0), (-1, 1), (-1, -1), (0, -2), (-2, 0), (-1, 2), (-1, -2)])
MARGIN = 2
HISTORY_WEIGHT = 8.0  # of the running mean mismatch against this pixel's: less gives flecks


class Markov:
    """A `SpriteSampler` by a Markov chain over pixels.

    A context that occurs only once would copy its sprite to the end. So each example has a quota of
    pixels, after which the chain must continue through another.
    """

    noise, device = 3 + NEIGHBOURS, "cpu"

    def __init__(self, sprites: SpriteSet) -> None:
        if sprites.layout:
            raise UsageError("these are whole sheets; draw them with `CastMarkov`")
        self.learned, self.kin = Learned.of(sprites), Kin.of(sprites, NEIGHBOURS)
        self._pixels, solid = sprites.pixels, sprites.pixels[..., 3] > 127
        rgb = sprites.pixels[solid, :3]
        tones = to_perceptual(palette_of(rgb[:: len(rgb) // 20_000 + 1], CONTEXT_COLOURS))
        self._symbols = np.zeros(solid.shape, np.uint8)
        self._symbols[solid] = 1 + nearest_colours(to_perceptual(rgb), tones)

    def sample(self, noise: Image, classes: Labels) -> tuple[Pixels, Image]:
        anchors = self.kin.sample(noise[:, 0], classes)
        nearest = self.kin.nearest[anchors]
        quotas, tie_breaks = np.interp(ndtr(noise[:, 1]), (0, 1), QUOTA_RANGE), ndtr(noise[:, 3:])
        tie_breaks[self.kin.is_repeat[anchors]] = np.inf  # or a repeat would double a quota
        sources = np.empty((len(noise), *self._pixels.shape[1:3]), int)
        scores = np.empty(len(noise))
        # Half are drawn from the feet up, so that either end may be the one that leads.
        for direction, batch in ((1, noise[:, 2] > 0), (-1, noise[:, 2] <= 0)):
            symbols = self._symbols[nearest[batch], ::direction]
            chosen, scores[batch] = _sample_sources(symbols, quotas[batch], tie_breaks[batch])
            sources[batch] = np.take_along_axis(nearest[batch, :, None], chosen, 1)[:, ::direction]
        y, x = np.indices(sources.shape[1:])
        return self._pixels[sources, y, x], scores.astype(np.float32)


def _sample_sources(symbols: Pixels, quotas: Image, tie_breaks: Image) -> tuple[Pixels, Image]:
    """(n, k, h, w) symbols of k examples -> (n, h, w) each pixel's example, and (n,) scores.

    `tie_breaks` (n, k), in 0..1, choose among examples whose contexts match equally well.
    """
    count, _, height, width = symbols.shape
    margins = [(MARGIN, 0), (MARGIN, MARGIN), (0, 0), (0, 0)]
    examples = np.pad(symbols.transpose(2, 3, 0, 1), margins)
    drawn = np.zeros((*examples.shape[:3], 1), np.uint8)
    chosen, each = np.zeros((height, width, count), np.int64), np.arange(count)
    remaining = quotas[:, None] * (symbols > 0).sum((2, 3))
    weights = 2.0 ** np.arange(len(CONTEXT), 0, -1, dtype=np.float32)
    recent, total_mismatch = np.zeros(tie_breaks.shape), np.zeros(count)
    for y in range(height):
        # Quotas apply only between rows, which leaves no step in the middle of one.
        quota_penalty = 4 * weights.sum() * (remaining <= 0)
        for x in range(width):
            rows, columns = y + MARGIN + CONTEXT[:, 0], x + MARGIN + CONTEXT[:, 1]
            theirs, ours = examples[rows, columns], drawn[rows, columns]
            differences = (theirs != ours) + 2.0 * ((theirs > 0) != (ours > 0))
            mismatch = np.tensordot(weights, differences, 1)
            recent += (mismatch - recent) / width
            best = (mismatch + HISTORY_WEIGHT * recent + quota_penalty + tie_breaks).argmin(1)
            symbol = examples[y + MARGIN, x + MARGIN, each, best]
            drawn[y + MARGIN, x + MARGIN, :, 0], chosen[y, x] = symbol, best
            remaining[each, best] -= symbol > 0
            total_mismatch += mismatch[each, best]
    areas = (drawn > 0).sum((0, 1, 3))
    return chosen.transpose(2, 0, 1), -total_mismatch / np.sqrt(areas + 1)
