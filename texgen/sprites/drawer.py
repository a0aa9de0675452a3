"""What a method of drawing sprites offers, whichever it is."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Image, Pixels
from .perceptual_hash import PerceptualHashes
from .sets import Art, SpriteSet


@dataclass(frozen=True)
class SpriteClass:
    """count: its sprites in the set. likeness: its `Prints.usual_likeness`."""

    name: str
    count: int
    likeness: float


@dataclass(frozen=True)
class Learned:
    """What is kept of a set besides the method's own knowledge. prints: `Prints.to_text`."""

    width: int
    height: int
    classes: list[SpriteClass]
    art: Art
    prints: str

    @classmethod
    def of(cls, sprites: SpriteSet) -> "Learned":
        prints, (height, width) = PerceptualHashes.of(sprites.pixels), sprites.pixels.shape[1:3]
        rows = zip(
            sprites.classes, sprites.counts, prints.usual_likeness(sprites.labels), strict=True
        )
        return cls(
            width, height, [SpriteClass(*row) for row in rows], sprites.art, prints.to_text()
        )

    def originals(self) -> PerceptualHashes:
        count = sum(each.count for each in self.classes)
        return PerceptualHashes.from_text(self.prints, count, self.width * self.height)


class Drawer(Protocol):
    """noise: how many numbers one sprite takes."""

    learned: Learned
    noise: int
    device: str

    def draw(self, noise: Image, classes: NDArray[np.int64]) -> tuple[Pixels, Image]:
        """(n, noise) standard normal and (n,) -> (n, h, w, 4) uint8, and scores: high is good."""


def members(
    noise: Image, classes: NDArray[np.int64], labels: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each of (n,) normal numbers, a sprite of the class asked for, all equally likely."""
    from scipy.special import ndtr

    counts = np.bincount(labels)
    places = np.minimum(ndtr(noise) * counts[classes], counts[classes] - 1).astype(int)
    return np.asarray(labels.argsort(kind="stable")[(counts.cumsum() - counts)[classes] + places])
