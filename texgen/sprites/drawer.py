"""The interface of a sprite generator, and the summary of its training set that each one keeps."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Image, Pixels
from .perceptual_hash import PerceptualHashes
from .sets import Art, SpriteSet


@dataclass(frozen=True)
class SpriteClass:
    """count: its sprites in the set. likeness: its `PerceptualHashes.class_similarity`."""

    name: str
    count: int
    likeness: float


@dataclass(frozen=True)
class Learned:
    """A summary of the training set. prints: its perceptual hashes, as text."""

    width: int
    height: int
    classes: list[SpriteClass]
    art: Art
    prints: str

    @classmethod
    def of(cls, sprites: SpriteSet) -> "Learned":
        hashes, (height, width) = PerceptualHashes.of(sprites.pixels), sprites.pixels.shape[1:3]
        similarities = hashes.class_similarity(sprites.labels)
        rows = zip(sprites.classes, sprites.counts, similarities, strict=True)
        classes = [SpriteClass(*row) for row in rows]
        return cls(width, height, classes, sprites.art, hashes.to_text())

    def originals(self) -> PerceptualHashes:
        """The perceptual hashes of the training sprites."""
        count = sum(each.count for each in self.classes)
        return PerceptualHashes.from_text(self.prints, count, self.width * self.height)


class Drawer(Protocol):
    """A sprite generator. noise: the length of one sprite's noise vector."""

    learned: Learned
    noise: int
    device: str

    def draw(self, noise: Image, classes: NDArray[np.int64]) -> tuple[Pixels, Image]:
        """(n, noise) standard normal, (n,) classes -> (n, h, w, 4) uint8, (n,) quality scores."""


def sample_class_members(
    noise: Image, classes: NDArray[np.int64], labels: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Map (n,) standard normal values to the indices of uniformly drawn sprites of `classes`."""
    from scipy.special import ndtr

    counts = np.bincount(labels)
    ranks = np.minimum(ndtr(noise) * counts[classes], counts[classes] - 1).astype(int)
    return np.asarray(labels.argsort(kind="stable")[(counts.cumsum() - counts)[classes] + ranks])
