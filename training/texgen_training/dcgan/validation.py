"""Compare sprites by ResNet-18's features: with each other, and generated ones with the set.

The distance is FID's (Heusel et al. 2017) with diagonal covariances. It selects a run's best step.
"""

import torch
from torch import Tensor
from torch.nn import functional

from ..pretrained import RESNET_STAGES, ResNetFeatures

SIDE = 64  # that the feature network sees each sprite at
SEMANTIC_SIDE = 96  # more tells a helmet from a boot better, and takes longer
COLLAPSED_DIVERSITY = 0.25  # of the set's variance


@torch.no_grad()
def semantic_embeddings(features: ResNetFeatures, sprites: Tensor) -> Tensor:
    """Premultiplied (n, 4, h, w) -> (n, k), close for things of one kind whatever their colour."""
    found = []
    for part in sprites.split(64):
        grey = 2 * functional.interpolate(part[:, :3].mean(1, keepdim=True), SEMANTIC_SIDE)
        deepest = features(grey.expand(-1, 3, -1, -1), RESNET_STAGES)[-1]
        found.append(functional.avg_pool2d(deepest, deepest.shape[2] // 2).flatten(1))
    return torch.cat(found)


class Validator:
    def __init__(self, features: ResNetFeatures, real: Tensor) -> None:
        """real: premultiplied (n, 4, h, w)."""
        self._features = features
        self._real = self._embed(real)

    def measure(self, generated: Tensor) -> tuple[float, bool]:
        """The distance from the set, in its own variances, and whether the modes have collapsed."""
        distance = diversity = 0.0
        for fake, real in zip(self._embed(generated), self._real, strict=True):
            gaps = torch.cat([fake.mean(0) - real.mean(0), fake.std(0) - real.std(0)])
            variance = real.var(0).sum().item() + 1e-9
            distance += gaps.square().sum().item() / variance / len(self._real)
            diversity += fake.var(0).sum().item() / variance / len(self._real)
        return distance, diversity < COLLAPSED_DIVERSITY

    @torch.no_grad()
    def _embed(self, sprites: Tensor) -> list[Tensor]:
        """(n, channels) for each stage. Premultiplied colour is the sprite on grey."""
        pooled = []
        for part in sprites.split(64):
            stages = self._features(2 * functional.interpolate(part[:, :3], SIDE), RESNET_STAGES)
            pooled.append([x.float().mean((2, 3)) for x in stages[1:]])
        return [torch.cat(stage) for stage in zip(*pooled, strict=True)]
