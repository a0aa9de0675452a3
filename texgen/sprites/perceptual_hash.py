"""Detect near-copies of sprites by a perceptual hash.

A sprite's shading and silhouette are centred, band-passed by a difference of Gaussians, and reduced
by a random projection. Similarity is the cosine between two hashes. A hash is too short to
reconstruct its sprite from, so a model file can carry those of its training set.
"""

import base64
import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Image, Mask, Pixels

HASH_LENGTH = 128  # more estimates similarity better, and reveals more of the sprite
COPY_SIMILARITY = 0.85  # above this, two sprites look like one drawing
STRICT_COPY_SIMILARITY = 0.92  # the same, even in a class whose sprites are all much alike
RECOLOUR_SIMILARITY = 0.95  # a class this self-similar is one drawing in many colours
SAME_COLOUR = 18.0  # of 255: the distance below which two mean colours match
SILHOUETTE_WEIGHT = 0.7  # against 1 for the shading
# In pixels of a 32-pixel sprite. Anything finer is noise, which does not make a sprite new.
FINE_SIGMA, BROAD_SIGMA = 0.6, 2.5
_SHIFTS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]


@dataclass(frozen=True)
class PerceptualHashes:
    drawing: Image  # (n, k), of unit length
    colours: Image  # (n, 3) means, in 0..255

    @classmethod
    def of(cls, sprites: Pixels) -> "PerceptualHashes":
        """Hash (n, h, w, 4) sprites. Their positions on the canvas do not matter."""
        return cls(_hash_vectors(_centred_features(sprites)), _mean_colours(sprites))

    def at(self, index: int) -> "PerceptualHashes":
        return PerceptualHashes(self.drawing[index, None], self.colours[index, None])

    def to_text(self) -> str:
        peaks = np.abs(self.drawing).max(1, keepdims=True) + 1e-9
        rows = np.hstack([127 * self.drawing / peaks + 128, self.colours]).round()
        return base64.b64encode(rows.astype(np.uint8).tobytes()).decode()

    @classmethod
    def from_text(cls, text: str, count: int, area: int) -> "PerceptualHashes":
        """Raises ValueError unless `text` holds `count` hashes of sprites of that area."""
        rows = np.frombuffer(base64.b64decode(text), np.uint8)
        rows = rows.reshape(count, _hash_length(area) + 3)
        return cls(_unit(rows[:, :-3] - np.float32(128)), rows[:, -3:].astype(np.float32))

    def class_similarity(self, labels: NDArray[np.int64]) -> list[float]:
        """For each class, the lower quartile of its sprites' nearest-neighbour similarity."""
        found = []
        for label in np.unique(labels):
            own = self.drawing[labels == label]
            similarity = own @ own.T
            np.fill_diagonal(similarity, 0)
            found.append(round(float(np.quantile(similarity.max(1), 0.25)), 3))
        return found

    def copied_by(self, sprites: Pixels, baselines: Image) -> Mask:
        """Which of (n, h, w, 4) sprites copy one of these, even moved, mirrored or recoloured.

        `baselines` (n,) is the `class_similarity` of their classes. Where the artist's own sprites
        are one drawing in many colours, as potions are, a new colour makes a new sprite.
        """
        centred, colours = _centred_features(sprites), _mean_colours(sprites)
        similarity = np.zeros((len(sprites), len(self.drawing)), np.float32)
        for view in (centred, centred[..., ::-1]):
            for shift in _SHIFTS:
                shifted = _hash_vectors(np.roll(view, shift, (2, 3)))
                np.maximum(similarity, shifted @ self.drawing.T, out=similarity)
        ours, theirs = np.nonzero(similarity > COPY_SIMILARITY)
        is_same = np.linalg.norm(colours[ours] - self.colours[theirs], axis=1) < SAME_COLOUR
        found, baseline = similarity[ours, theirs], baselines[ours]
        # In a self-similar class, a copy must be clearly closer than its members are to each other.
        is_near = (found > (1 + 2 * baseline) / 3) & (baseline < RECOLOUR_SIMILARITY)
        is_copy = is_near | (is_same & (found > STRICT_COPY_SIMILARITY))
        return np.isin(np.arange(len(sprites)), ours[is_copy])


def project_pixels(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, k) by a random projection, which roughly preserves pixel distances."""
    alpha = sprites[..., 3:] / np.float32(255)
    on_grey = np.concatenate([(sprites[..., :3] - np.float32(128)) * alpha, 64 * alpha], 3)
    flat = on_grey.reshape(len(sprites), -1)
    return np.asarray(flat @ _projection(flat.shape[1], HASH_LENGTH) / np.float32(HASH_LENGTH**0.5))


def _mean_colours(sprites: Pixels) -> Image:
    solid = (sprites[..., 3] > 127).reshape(len(sprites), 1, -1).astype(np.float32)
    sums = solid @ sprites[..., :3].reshape(len(sprites), -1, 3).astype(np.float32)
    return np.asarray(sums[:, 0] / solid.sum(2).clip(1))


def _centred_features(sprites: Pixels) -> Image:
    """(n, 2, h, w) band-passed shading and silhouette, with the centroid at the canvas's centre."""
    solid = (sprites[..., 3] > 127).astype(np.float32)
    areas = solid.sum((1, 2), keepdims=True).clip(1)
    grey = sprites[..., :3] @ np.full(3, 1 / 765, np.float32) * solid
    planes = np.stack([grey - grey.sum((1, 2), keepdims=True) / areas * solid, solid], 1)
    height, width = solid.shape[1:]
    unit = max(height, width, 32) / 32
    sigmas = FINE_SIGMA * unit, BROAD_SIGMA * unit
    fine, broad = (_gaussian(height, s) @ planes @ _gaussian(width, s) for s in sigmas)
    planes = fine - broad
    # The floor keeps a flat sprite's rounding errors from counting as shading.
    planes /= np.sqrt((planes**2).sum((2, 3), keepdims=True)) + 1e-2
    planes[:, 1] *= SILHOUETTE_WEIGHT
    centroids = [solid.sum(2) @ np.arange(height), solid.sum(1) @ np.arange(width)] / areas.ravel()
    moves = np.rint(np.array([[height - 1], [width - 1]]) / 2 - centroids).astype(int).T
    return np.stack([np.roll(each, move, (1, 2)) for each, move in zip(planes, moves, strict=True)])


@lru_cache(8)
def _gaussian(length: int, sigma: float) -> Image:
    kernel = np.exp(-0.5 * ((np.arange(length)[:, None] - np.arange(length)) / sigma) ** 2)
    return np.asarray(kernel * (kernel > 1e-4) / (sigma * np.sqrt(2 * np.pi)), np.float32)


def _hash_vectors(planes: Image) -> Image:
    area = planes.shape[2] * planes.shape[3]
    return _unit(planes.reshape(len(planes), 2 * area) @ _projection(2 * area, _hash_length(area)))


def _hash_length(area: int) -> int:
    """Far fewer values than pixels, so that the projection cannot be inverted."""
    return max(1, min(HASH_LENGTH, area // 4))


def _unit(rows: Image) -> Image:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


@lru_cache(2)
def _projection(inputs: int, outputs: int) -> Image:
    """A fixed ±1 matrix. It comes from SHAKE, since numpy's random streams may change."""
    stream = hashlib.shake_128(b"texgen prints").digest(inputs * outputs // 8 + 1)
    bits = np.unpackbits(np.frombuffer(stream, np.uint8), count=inputs * outputs)
    return bits.reshape(inputs, outputs).astype(np.float32) * 2 - 1
