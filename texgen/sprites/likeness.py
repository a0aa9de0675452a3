"""Tell near-copies from new sprites, by short random projections that hold no picture."""

import base64
import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..material import Image, Mask, Pixels

LENGTH = 128  # of a print: more judges likeness more surely, and says more of the sprite
COPY = 0.88  # likeness of shading, from which the eye takes two sprites for one drawing
EXACT = 0.97
SAME_COLOUR = 30.0  # distance between two sprites' mean colours, of 255
EDGE = 0.02  # weight of the outline against shading of 1; all that a flat sprite has
_SHIFTS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]


@dataclass(frozen=True)
class Prints:
    """shading: (n, k) unit vectors. colours: (n, 3) mean colours, in 0..255."""

    shading: Image
    colours: Image

    @classmethod
    def of(cls, sprites: Pixels) -> "Prints":
        """Of (n, h, w, 4), wherever each lies on its canvas."""
        solid = sprites[..., 3:] > 127
        colours = (sprites[..., :3] * solid).sum((1, 2)) / solid.sum((1, 2)).clip(1)
        return cls(_projected(_centred(sprites)), colours.astype(np.float32))

    def to_text(self) -> str:
        peaks = np.abs(self.shading).max(1, keepdims=True) + 1e-9
        rows = np.hstack([127 * self.shading / peaks + 128, self.colours]).round()
        return base64.b64encode(rows.astype(np.uint8).tobytes()).decode()

    @classmethod
    def from_text(cls, text: str, count: int, area: int) -> "Prints":
        """Raises ValueError unless it holds `count` prints of sprites with that many pixels."""
        rows = np.frombuffer(base64.b64decode(text), np.uint8).reshape(count, _length(area) + 3)
        return cls(_unit(rows[:, :-3] - np.float32(128)), rows[:, -3:].astype(np.float32))

    def usual_likeness(self, labels: NDArray[np.int64]) -> list[float]:
        """For each class, how like its nearest fellow the usual sprite is."""
        found = []
        for label in np.unique(labels):
            own = self.shading[labels == label]
            alike = own @ own.T
            np.fill_diagonal(alike, 0)
            found.append(round(float(np.median(alike.max(1))), 3))
        return found

    def copied_by(self, sprites: Pixels, usual: Image) -> Mask:
        """Which of (n, h, w, 4) are one of these, perhaps moved, mirrored or recoloured.

        usual: (n,) `usual_likeness` of their classes. Where the artist's own sprites are one
        drawing in many colours, as potions are, a new colour makes a new sprite.
        """
        centred, colours = _centred(sprites), Prints.of(sprites).colours
        alike = np.zeros((len(sprites), len(self.shading)), np.float32)
        for view in (centred, _centred(sprites[:, :, ::-1])):
            for shift in _SHIFTS:
                np.maximum(alike, _projected(np.roll(view, shift, (1, 2))) @ self.shading.T, alike)
        ours, theirs = np.nonzero(alike > COPY)
        is_same = np.linalg.norm(colours[ours] - self.colours[theirs], axis=1) < SAME_COLOUR
        is_copy = is_same | (alike[ours, theirs] > usual[ours].clip(COPY, EXACT))
        return np.isin(np.arange(len(sprites)), ours[is_copy])


def looks(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, k) points, about as far apart as the sprites' pixels are."""
    alpha = sprites[..., 3:] / np.float32(255)
    on_grey = np.concatenate([(sprites[..., :3] - np.float32(128)) * alpha, 64 * alpha], 3)
    flat = on_grey.reshape(len(sprites), -1)
    return np.asarray(flat @ _signs(flat.shape[1], LENGTH) / np.float32(LENGTH**0.5))


def _centred(sprites: Pixels) -> Image:
    """(n, h, w): brightness about its mean, inside each outline, with its middle in the middle."""
    solid = (sprites[..., 3] > 127).astype(np.float32)
    areas = solid.sum((1, 2), keepdims=True).clip(1)
    grey = sprites[..., :3] @ np.full(3, 1 / 765, np.float32) * solid
    shading = (grey - grey.sum((1, 2), keepdims=True) / areas) * solid
    shading += EDGE * (solid - np.roll(solid, (1, 1), (1, 2)))
    rows, columns = (
        (
            np.arange(n)
            + np.rint(solid.sum(other) @ np.arange(n) / areas.ravel())[:, None]
            - n // 2
        ).astype(int)
        % n
        for n, other in ((solid.shape[1], 2), (solid.shape[2], 1))
    )
    return np.asarray(
        shading[np.arange(len(solid))[:, None, None], rows[..., None], columns[:, None]]
    )


def _projected(planes: Image) -> Image:
    area = planes.shape[1] * planes.shape[2]
    return _unit(planes.reshape(len(planes), area) @ _signs(area, _length(area)))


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
