"""Generate sprites with an exported DCGAN, and the metadata of such a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Image, Pixels, to_depth
from ..models.description import Metadata
from ..models.model import Model
from .sampler import Learned

if TYPE_CHECKING:
    from .sets import Labels

BATCH_PIXELS = 2**15  # per call: more overflows the CPU's cache, and is slower


@dataclass(frozen=True)
class SpriteDescription(Metadata):
    KIND = "dcgan"

    noise: int  # the length of one sprite's noise vector
    learned: Learned

    def check(self) -> None:
        learned, art = self.learned, self.learned.art
        sides, counts = learned.frame_size, [each.count for each in learned.classes]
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
    """A `SpriteSampler` that runs a model's generator, and scores with its discriminator."""

    def __init__(self, model: Model) -> None:
        description = model.described(SpriteDescription)
        self.learned, self.noise = description.learned, description.noise
        self._session, self.device = model.session, model.session.device

    def sample(self, noise: Image, classes: "Labels") -> tuple[Pixels, Image]:
        height, width = self.learned.height, self.learned.width
        step, sprites, scores = max(1, BATCH_PIXELS // (height * width)), [], []
        for at in range(0, len(noise), step):
            part, count = slice(at, at + step), min(step, len(noise) - at)
            outputs = self._session.run(noise=noise[part], classes=classes[part])
            if [each.shape for each in outputs] != [(count, height, width, 4), (count,)]:
                raise TexgenError(f"{self._session.name}: wrong output shape; export it again")
            sprites.append(to_depth(np.nan_to_num(outputs[0]).clip(0, 1), 8))
            scores.append(outputs[1])
        return np.concatenate(sprites), np.concatenate(scores)
