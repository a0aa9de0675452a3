"""The sprites kept so far, among which no two may be twins."""

import numpy as np

from ..material import Pixels
from .likeness import LENGTH, SAME_COLOUR, Prints, looks
from .seeds import Seed

TWIN = 38.0  # RMS difference over two sprites' own pixels, of 255, below which they are one
SAME_DRAWING = 0.9  # likeness from which they are too, if their colours agree
LIKE_TWIN, LIKE_DRAWING = 20.0, 0.97  # the same among variations, which are meant to be close


class Shelf:
    def __init__(self, count: int, are_variations: bool) -> None:
        self.kept: dict[Seed, Pixels] = {}
        self.forced = 0
        self._limits = (LIKE_TWIN, LIKE_DRAWING) if are_variations else (TWIN, SAME_DRAWING)
        self._looks, self._drawings = np.zeros((2, count, LENGTH), np.float32)
        self._areas, self._colours = np.zeros(count), np.zeros((count, 3))

    def offer(self, seed: Seed, pixels: Pixels, own: Prints) -> bool:
        """Keep a finished (h, w, 4) sprite with that print, unless it has a twin here."""
        (twin, same), held = self._limits, len(self.kept)
        look, area = looks(pixels[None]), (pixels[..., 3] > 0).sum()
        squares = ((self._looks[:held] - look) ** 2).sum(1)
        if (squares < 3 * twin**2 * np.maximum(self._areas[:held], area)).any():
            return False
        drawings = self._drawings[:, : own.drawing.shape[1]]
        alike = self._colours[:held][drawings[:held] @ own.drawing[0] > same]
        if (np.linalg.norm(alike - own.colours, axis=1) < SAME_COLOUR).any():
            return False
        self._looks[held], self._areas[held], self.kept[seed] = look, area, pixels
        drawings[held], self._colours[held] = own.drawing, own.colours
        return True

    def force(self, seed: Seed, pixels: Pixels) -> None:
        self.kept[seed] = pixels
        self.forced += 1
