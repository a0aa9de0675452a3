"""What every sprite method implements, a summary of its training set, and seeds and noise."""

import re
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..errors import UsageError
from ..image.arrays import Image, Pixels
from .perceptual_hash import PerceptualHashes
from .sets import Art, Labels, SpriteSet

# The first number draws a sprite. Each further one varies it.
Seed = tuple[int, ...]

SEED_RANGE = 10**7  # of the seeds that texgen draws, so that they are short
VARIATION_CORRELATION = 0.8  # of its noise with its parent's: more stays closer


@dataclass(frozen=True)
class SpriteClass:
    name: str
    count: int  # its sprites in the set
    likeness: float  # its `PerceptualHashes.class_similarity`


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


class SpriteSampler(Protocol):
    """Draws sprites from noise. The DCGAN's networks are under training/."""

    learned: Learned
    noise: int  # the length of one sprite's noise vector
    device: str

    def sample(self, noise: Image, classes: Labels) -> tuple[Pixels, Image]:
        """(n, noise) standard normal, (n,) classes -> (n, h, w, 4) uint8, (n,) quality scores."""


def parse_seed(text: str) -> Seed:
    """From `4821`, `4821-77`, or a whole name such as `weapon_4821.png`."""
    match = re.fullmatch(r"(?:.*_)?([0-9]{1,10}(?:-[0-9]{1,10}){0,15})(?:\.png)?", text.strip())
    if not match:
        raise UsageError(f"{text!r} is not a sprite's seed, which ends its name, as in weapon_4821")
    return tuple(int(part) for part in match[1].split("-"))


def noise_of(seed: Seed, length: int) -> Image:
    """Standard normal noise. Its first value picks a neighbourhood, and variations keep it."""
    noise = np.random.default_rng(seed[0]).standard_normal(length, np.float32)
    for depth in range(2, len(seed) + 1):
        # The length goes in too, since numpy seeds alike with and without a last 0.
        fresh = np.random.default_rng([depth, *seed[:depth]]).standard_normal(length - 1)
        noise[1:] *= VARIATION_CORRELATION
        noise[1:] = noise[1:] + (1 - VARIATION_CORRELATION**2) ** 0.5 * fresh
    return noise
