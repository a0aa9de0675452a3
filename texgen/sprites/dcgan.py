"""Generate sprites with an exported DCGAN, and the metadata of such a model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Image, Pixels
from ..models.description import Metadata
from ..models.model import Model
from .drawer import Learned

BATCH_PIXELS = 2**15  # per call: more overflows the CPU's cache, and is slower


@dataclass(frozen=True)
class SpriteDescription(Metadata):
    """A sprite model's metadata. noise: the length of one sprite's noise vector."""

    KIND = "dcgan"

    noise: int
    learned: Learned

    def check(self) -> None:
        learned, art = self.learned, self.learned.art
        sides, counts = (learned.width, learned.height), [each.count for each in learned.classes]
        if not (1 <= self.noise <= 4096 and 1 <= min(sides) <= max(sides) <= limits.SPRITE_SIDE):
            raise ValueError(f"`noise` must be 1 to 4096, and each side 1 to {limits.SPRITE_SIDE}")
        if not (counts and min(counts) > 0 and sum(counts) <= limits.SPRITES):
            raise ValueError(f"`classes` must each have sprites, {limits.SPRITES} at most in all")
        if not all(abs(each.likeness) <= 10 for each in learned.classes):
            raise ValueError("each class's `likeness` must be a number from -10 to 10")
        if len(art.rgb()) != len(art.palette) or not 1 <= art.colours <= 256:
            raise ValueError("`palette` must hold rrggbb colours, and `colours` be from 1 to 256")
        if len(art.pivot) != 2 or not all(0 <= share <= 1 for share in art.pivot):
            raise ValueError("`pivot` must be two numbers from 0 to 1")
        learned.originals()


class ModelDrawer:
    """A `Drawer` that runs a model's generator, and scores with its discriminator."""

    def __init__(self, model: Model) -> None:
        description = model.described(SpriteDescription)
        self.learned, self.noise = description.learned, description.noise
        self._session, self.device = model.session, model.session.device

    def draw(self, noise: Image, classes: NDArray[np.int64]) -> tuple[Pixels, Image]:
        height, width = self.learned.height, self.learned.width
        step, sprites, scores = max(1, BATCH_PIXELS // (height * width)), [], []
        for at in range(0, len(noise), step):
            part = slice(at, at + step)
            outputs = self._session.run(noise=noise[part], classes=classes[part])
            count = len(noise[part])
            if [each.shape for each in outputs] != [(count, height, width, 4), (count,)]:
                raise TexgenError(f"{self._session.name}: wrong output shape; export it again")
            sprites.append((np.nan_to_num(outputs[0]).clip(0, 1) * 255 + 0.5).astype(np.uint8))
            scores.append(outputs[1])
        return np.concatenate(sprites), np.concatenate(scores)
