"""Draw sprites with a trained model."""

import numpy as np
from numpy.typing import NDArray

from ..errors import TexgenError
from ..material import Image, Pixels
from ..models.description import SpriteDescription
from ..models.model import Model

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
