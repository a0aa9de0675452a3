"""Tell near-copies from new sprites, by short random projections that hold no picture."""

import base64
import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Image, Mask, Pixels

LENGTH = 128  # of a print: more judges likeness more surely, and says more of the sprite
COPY = 0.85  # likeness from which the eye takes two sprites for one drawing
CLOSE = 0.92  # from which it does so even in a class whose sprites are all much alike
RECOLOURED = 0.95  # usual likeness of a class that is one drawing in many colours
SAME_COLOUR = 18.0  # distance between two sprites' mean colours, of 255
OUTLINE = 0.7  # its weight against the shading's 1
# Blurs, in pixels of a 32-pixel sprite. Finer than the first is grain, which makes nothing new.
FINE, BROAD = 0.6, 2.5
_SHIFTS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]


@dataclass(frozen=True)
class PerceptualHashes:
    """drawing: (n, k) unit vectors. colours: (n, 3) mean colours, in 0..255."""

    drawing: Image
    colours: Image

    @classmethod
    def of(cls, sprites: Pixels) -> "PerceptualHashes":
        """Of (n, h, w, 4), wherever each lies on its canvas."""
        return cls(_projected(_centred(sprites)), _mean_colours(sprites))

    def each(self) -> list["PerceptualHashes"]:
        return [
            PerceptualHashes(*one)
            for one in zip(self.drawing[:, None], self.colours[:, None], strict=True)
        ]

    def to_text(self) -> str:
        peaks = np.abs(self.drawing).max(1, keepdims=True) + 1e-9
        rows = np.hstack([127 * self.drawing / peaks + 128, self.colours]).round()
        return base64.b64encode(rows.astype(np.uint8).tobytes()).decode()

    @classmethod
    def from_text(cls, text: str, count: int, area: int) -> "PerceptualHashes":
        """Raises ValueError unless it holds `count` prints of sprites with that many pixels."""
        rows = np.frombuffer(base64.b64decode(text), np.uint8).reshape(count, _length(area) + 3)
        return cls(_unit(rows[:, :-3] - np.float32(128)), rows[:, -3:].astype(np.float32))

    def usual_likeness(self, labels: NDArray[np.int64]) -> list[float]:
        """For each class, the likeness to a fellow that three in four of its sprites reach."""
        found = []
        for label in np.unique(labels):
            own = self.drawing[labels == label]
            alike = own @ own.T
            np.fill_diagonal(alike, 0)
            found.append(round(float(np.quantile(alike.max(1), 0.25)), 3))
        return found

    def copied_by(self, sprites: Pixels, usual: Image) -> Mask:
        """Which of (n, h, w, 4) are one of these, perhaps moved, mirrored or recoloured.

        usual: (n,) `usual_likeness` of their classes. Where the artist's own sprites are one
        drawing in many colours, as potions are, a new colour makes a new sprite.
        """
        centred, colours = _centred(sprites), _mean_colours(sprites)
        alike = np.zeros((len(sprites), len(self.drawing)), np.float32)
        for view in (centred, centred[..., ::-1]):
            for shift in _SHIFTS:
                np.maximum(
                    alike, _projected(np.roll(view, shift, (2, 3))) @ self.drawing.T, out=alike
                )
        ours, theirs = np.nonzero(alike > COPY)
        is_same = np.linalg.norm(colours[ours] - self.colours[theirs], axis=1) < SAME_COLOUR
        found, own = alike[ours, theirs], usual[ours]
        # In a narrow class, a copy must be plainly nearer than the artist's sprites are themselves.
        is_near = (found > (1 + 2 * own) / 3) & (own < RECOLOURED)
        is_copy = is_near | (is_same & (found > CLOSE))
        return np.isin(np.arange(len(sprites)), ours[is_copy])


def looks(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, k) points, about as far apart as the sprites' pixels are."""
    alpha = sprites[..., 3:] / np.float32(255)
    on_grey = np.concatenate([(sprites[..., :3] - np.float32(128)) * alpha, 64 * alpha], 3)
    flat = on_grey.reshape(len(sprites), -1)
    return np.asarray(flat @ _signs(flat.shape[1], LENGTH) / np.float32(LENGTH**0.5))


def _mean_colours(sprites: Pixels) -> Image:
    solid = (sprites[..., 3] > 127).reshape(len(sprites), 1, -1).astype(np.float32)
    sums = solid @ sprites[..., :3].reshape(len(sprites), -1, 3).astype(np.float32)
    return np.asarray(sums[:, 0] / solid.sum(2).clip(1))


def _centred(sprites: Pixels) -> Image:
    """(n, 2, h, w): each one's shading and outline, with its middle in the canvas's."""
    solid = (sprites[..., 3] > 127).astype(np.float32)
    areas = solid.sum((1, 2), keepdims=True).clip(1)
    grey = sprites[..., :3] @ np.full(3, 1 / 765, np.float32) * solid
    planes = np.stack([grey - grey.sum((1, 2), keepdims=True) / areas * solid, solid], 1)
    height, width = solid.shape[1:]
    unit = max(height, width, 32) / 32
    fine, broad = (_blur(height, s * unit) @ planes @ _blur(width, s * unit) for s in (FINE, BROAD))
    planes = fine - broad
    # The floor keeps a flat sprite's rounding errors from counting as shading.
    planes /= np.sqrt((planes**2).sum((2, 3), keepdims=True)) + 1e-2
    planes[:, 1] *= OUTLINE
    middles = [solid.sum(2) @ np.arange(height), solid.sum(1) @ np.arange(width)] / areas.ravel()
    moves = np.rint(np.array([[height - 1], [width - 1]]) / 2 - middles).astype(int).T
    return np.stack([np.roll(each, move, (1, 2)) for each, move in zip(planes, moves, strict=True)])


@lru_cache(8)
def _blur(length: int, spread: float) -> Image:
    bell = np.exp(-0.5 * ((np.arange(length)[:, None] - np.arange(length)) / spread) ** 2)
    return np.asarray(bell * (bell > 1e-4) / (spread * np.sqrt(2 * np.pi)), np.float32)


def _projected(planes: Image) -> Image:
    area = planes.shape[2] * planes.shape[3]
    return _unit(planes.reshape(len(planes), 2 * area) @ _signs(2 * area, _length(area)))


def _length(area: int) -> int:
    """Far fewer numbers than pixels, so that no sprite can be worked back from them."""
    return max(1, min(LENGTH, area // 4))


def _unit(rows: Image) -> Image:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


@lru_cache(2)
def _signs(inputs: int, outputs: int) -> Image:
    """From a hash, since models store prints and numpy's generators may change."""
    stream = hashlib.shake_128(b"texgen prints").digest(inputs * outputs // 8 + 1)
    bits = np.unpackbits(np.frombuffer(stream, np.uint8), count=inputs * outputs)
    return bits.reshape(inputs, outputs).astype(np.float32) * 2 - 1
