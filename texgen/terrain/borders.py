"""The border between two terrains on one tile, as the zero contour of a field.

The field is the tile's peering bits, interpolated, plus noise and the difference of the terrains'
heights. On a tile's outermost pixels it depends only on the bits of that edge. So two tiles that
may meet have the same border on both sides of their seam, whatever their variants.
"""

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from ..image.arrays import Floats, Mask
from ..image.clusters import SIDES, inner, without_lone_pixels
from .layouts import CENTRE, CORNERS, PLACES, SADDLES, Cell

WANDER = 0.42  # deviation of a tile's own noise, where the bits are ±1: more bends borders further
SEAM_WANDER = 0.16  # of the noise that all tiles share: more repeats along a straight border
BULGE = 0.3  # by which variants differ in their share of the cover
WAVES = 1.6, 5.0  # cycles a tile, of the broadest noise and of the broadest that is shared
ROUGHNESS = 1.6  # the power by which finer noise is weaker: less is more ragged
FINEST = 2.5  # pixels: the shortest wave, which pixel art can still draw
REACH = 0.9  # of all that is added to the bits; below 1, so that a plain edge stays plain
BLOB_WANDER = 1.7  # times as much, since a blob tile has less room and so a steeper field
BLOB_WIDENING = 0.8  # a power of the way to a blob tile's centre: less widens its paths
MIN_SPECK = 0.35  # pixels of a patch, for each of a tile's side, for it to stay in pixel art


class Borders:
    """The fields of one set. `seam_relief` is the difference of heights on every tile's rim."""

    def __init__(
        self, seam_relief: Floats, is_blob: bool, variants: int, random: Generator
    ) -> None:
        self._side = side = len(seam_relief)
        self._is_blob, self._variants, self._random = is_blob, variants, random
        self._along = np.linspace(0, 1, side)
        self._shared = np.pad(SEAM_WANDER * self._noise(side - 1, WAVES[1]), (0, 1), "wrap")
        self._seam_relief = seam_relief.copy()
        for lines in (self._seam_relief, self._seam_relief.T):
            lines[0] = lines[-1] = (lines[0] + lines[-1]) / 2

    def field(self, cell: Cell, relief: Floats) -> Floats:
        """(side, side), above 0 for the cover. relief: how far that stands above the ground."""
        fade = np.sin(np.pi * self._along).round(9) ** 0.8
        own = np.outer(fade, fade)
        turn = (cell.variant + cell.bits * 7 // 3) % self._variants
        bulge = BULGE * (2 * (turn + 0.5) / self._variants - 1)
        noise = WANDER * self._noise(self._side, WAVES[0]) + bulge
        noise *= BLOB_WANDER if self._is_blob else 1
        added = own * noise + np.sqrt(1 - own**2) * self._shared
        added += np.where(inner(relief.shape), relief, self._seam_relief)
        return np.asarray(self._interpolated(cell, own) + REACH * np.tanh(added / REACH))

    def _interpolated(self, cell: Cell, own: Floats) -> Floats:
        signs = np.where(cell.bits & np.array(PLACES), 1.0, -1.0)
        if self._is_blob:
            middle = _smoothstep((1 - abs(2 * self._along - 1)) ** BLOB_WIDENING)
            is_first = self._along < 0.5
            weights = np.stack([(1 - middle) * is_first, middle, (1 - middle) * ~is_first], 1)
            return np.asarray(weights @ signs @ weights.T)
        last = _smoothstep(self._along)
        weights = np.stack([1 - last, last], 1)
        field = weights @ signs[::2, ::2] @ weights.T
        is_saddle = cell.bits & CORNERS in SADDLES
        pull = 2.0 if cell.is_island else 0.5 * is_saddle
        return np.asarray(field + pull * own**1.5 * (1 if cell.bits & CENTRE else -1))

    def _noise(self, side: int, broadest: float) -> Floats:
        """(side, side) periodic fractal noise of deviation 1, by spectral synthesis."""
        cycles = np.hypot(fft.fftfreq(side)[:, None], fft.rfftfreq(side)) * side
        gains = np.maximum(cycles, broadest) ** -ROUGHNESS * np.minimum(cycles / broadest, 1) ** 2
        gains *= np.exp(-((cycles * FINEST / side) ** 2))
        noise = fft.irfft2(gains * fft.rfft2(self._random.normal(size=(side, side))), (side, side))
        return np.asarray(noise / noise.std())


def crisp(field: Floats) -> Mask:
    """The cover's pixels, with no specks and no lone pixels. The rim stays as it is."""
    cover, free = field > 0, inner(field.shape)
    for side in (True, False):
        patches = ndimage.label(cover == side)[0]
        is_speck = np.bincount(patches.ravel()) < MIN_SPECK * len(field)
        is_speck[0] = is_speck[patches[~free]] = False
        cover ^= is_speck[patches]
    return np.asarray(without_lone_pixels(cover, free, SIDES))


def _smoothstep(share: Floats) -> Floats:
    return share * share * (3 - 2 * share)
