"""Compare generated sprites with the set, to select a run's best step and detect mode collapse.

The distance is FID's (Heusel et al. 2017) with diagonal covariances, on ResNet-18's features.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..pretrained import RESNET_STAGES, ResNetFeatures

SIDE = 64  # that the feature network sees each sprite at
COLLAPSED_DIVERSITY = 0.25  # of the set's variance


class Metrics(NamedTuple):
    """distance: from the set, in its own variances. diversity: variance over the set's."""

    distance: float
    diversity: float

    @property
    def is_collapsed(self) -> bool:
        return self.diversity < COLLAPSED_DIVERSITY


class Validator:
    def __init__(self, features: ResNetFeatures, real: Tensor) -> None:
        """real: premultiplied (n, 4, h, w)."""
        self._features = features
        self._real = self._embed(real)

    def measure(self, generated: Tensor) -> Metrics:
        distance = diversity = 0.0
        for fake, real in zip(self._embed(generated), self._real, strict=True):
            gaps = torch.cat([fake.mean(0) - real.mean(0), fake.std(0) - real.std(0)])
            variance = real.var(0).sum().item() + 1e-9
            distance += gaps.square().sum().item() / variance / len(self._real)
            diversity += fake.var(0).sum().item() / variance / len(self._real)
        return Metrics(distance, diversity)

    @torch.no_grad()
    def _embed(self, sprites: Tensor) -> list[Tensor]:
        """(n, channels) for each stage. Premultiplied colour is the sprite on grey."""
        views = (2 * functional.interpolate(part[:, :3], SIDE) for part in sprites.split(64))
        stages = (
            [x.float().mean((2, 3)) for x in self._features(v, RESNET_STAGES)[1:]] for v in views
        )
        return [torch.cat(stage) for stage in zip(*stages, strict=True)]
