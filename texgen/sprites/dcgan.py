"""Draw sprites with a trained model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Image, Pixels
from ..models.description import Metadata
from ..models.model import Model
from .drawer import Learned

CHUNK = 2**15  # pixels in one call: the layers of that many stay in the cache


class ModelDrawer:
    def __init__(self, model: Model) -> None:
        about = model.described(SpriteDescription)
        self.learned, self.noise, self.device = about.learned, about.noise, model.session.device
        self._session = model.session

    def draw(self, noise: Image, classes: NDArray[np.int64]) -> tuple[Pixels, Image]:
        height, width = self.learned.height, self.learned.width
        step, sprites, scores = max(1, CHUNK // (height * width)), [], []
        for at in range(0, len(noise), step):
            part = slice(at, at + step)
            found = self._session.run(noise=noise[part], classes=classes[part])
            count = len(noise[part])
            if [each.shape for each in found] != [(count, height, width, 4), (count,)]:
                raise TexgenError(f"{self._session.name}: it does not draw what it says it does")
            sprites.append((np.nan_to_num(found[0]).clip(0, 1) * 255 + 0.5).astype(np.uint8))
            scores.append(found[1])
        return np.concatenate(sprites), np.concatenate(scores)


@dataclass(frozen=True)
class SpriteDescription(Metadata):
    """Of a sprite model. noise: how many numbers one sprite takes."""

    KIND = "dcgan"

    noise: int
    learned: Learned

    def check(self) -> None:
        learned, art = self.learned, self.learned.art
        sides, counts = (learned.width, learned.height), [each.count for each in learned.classes]
        if not (1 <= self.noise <= 4096 and 1 <= min(sides) <= max(sides) <= limits.SPRITE_SIDE):
            raise ValueError("its noise or size is out of range")
        if not (counts and min(counts) > 0 and sum(counts) <= limits.SPRITES):
            raise ValueError("its classes are out of range")
        if not all(abs(each.likeness) <= 10 for each in learned.classes):
            raise ValueError("its likenesses are out of range")
        if len(art.rgb()) != len(art.palette) or not 1 <= art.colours <= 256:
            raise ValueError("its colours are out of range")
        if len(art.pivot) != 2 or not all(0 <= share <= 1 for share in art.pivot):
            raise ValueError("its pivot is out of range")
        learned.originals()
