"""What every sprite method implements, a summary of its training set, and seeds and noise."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from ..errors import UsageError
from ..image.arrays import Image, Pixels
from .art import Art
from .casts.layout import SheetLayout
from .perceptual_hash import PerceptualHashes

if TYPE_CHECKING:  # it loads the picture readers, which a model's metadata does without
    from .sets import Labels, SpriteSet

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
    """A summary of the training set. prints: its perceptual hashes, as text.

    With a layout, a sprite is a character's whole sheet, and `width` and `height` are the sheet's.
    """

    width: int
    height: int
    classes: list[SpriteClass]
    art: Art
    prints: str
    layout: SheetLayout | None = None

    def __post_init__(self) -> None:
        if self.layout and self.layout.size != (self.width, self.height):
            raise ValueError("`layout` must be as large as `width` and `height`")

    @classmethod
    def of(cls, sprites: "SpriteSet") -> "Learned":
        layout, (height, width) = sprites.layout, sprites.pixels.shape[1:3]
        hashes = PerceptualHashes.of(portraits(sprites.pixels, layout))
        similarities = hashes.class_similarity(sprites.labels)
        rows = zip(sprites.classes, sprites.counts, similarities, strict=True)
        classes = [SpriteClass(*row) for row in rows]
        return cls(width, height, classes, sprites.art, hashes.to_text(), layout)

    @property
    def frame_size(self) -> tuple[int, int]:
        """The width and height of a sprite, or of one frame of a sheet."""
        layout = self.layout
        return (layout.cell_width, layout.cell_height) if layout else (self.width, self.height)

    def originals(self) -> PerceptualHashes:
        """The perceptual hashes of the training sprites' `portraits`."""
        count, area = sum(each.count for each in self.classes), self.width * self.height
        if layout := self.layout:
            area = len(layout.key_cells) * layout.cell_width * layout.cell_height
        return PerceptualHashes.from_text(self.prints, count, area)


class SpriteSampler(Protocol):
    """Draws sprites from noise. The DCGAN's networks are under training/."""

    learned: Learned
    noise: int  # the length of one sprite's noise vector
    device: str

    def sample(self, noise: Image, classes: "Labels") -> tuple[Pixels, Image]:
        """(n, noise) standard normal, (n,) classes -> (n, h, w, 4) uint8, (n,) quality scores."""


@runtime_checkable
class Screening(Protocol):
    """A `SpriteSampler` that has the art at hand, and checks and finishes each sprite itself.

    Its sprites are taken as they come, but for those scored -inf, which are too near the art.
    """

    screens: bool


def portraits(sprites: Pixels, layout: SheetLayout | None) -> Pixels:
    """What is hashed and shown of (n, h, w, 4) sprites: themselves, or a sheet's key frames."""
    return layout.portraits(sprites) if layout else sprites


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
