"""Judge drawn sprites against the set, to find a run's best moment and to notice collapse."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..features import STAGES, Features

SIDE = 64  # that the feature network sees each sprite at
COLLAPSED = 0.25  # of the set's variety


class Verdict(NamedTuple):
    """distance: from the set, in its own variances. variety: the drawn variance over the set's."""

    distance: float
    variety: float

    @property
    def is_collapsed(self) -> bool:
        return self.variety < COLLAPSED


class Reviewer:
    def __init__(self, features: Features, real: Tensor) -> None:
        """real: premultiplied (n, 4, h, w)."""
        self._features = features
        self._real = self._seen(real)

    def verdict(self, drawn: Tensor) -> Verdict:
        distance = variety = 0.0
        for ours, theirs in zip(self._seen(drawn), self._real, strict=True):
            gaps = torch.cat([ours.mean(0) - theirs.mean(0), ours.std(0) - theirs.std(0)])
            spread = theirs.var(0).sum().item() + 1e-9
            distance += gaps.square().sum().item() / spread / len(self._real)
            variety += ours.var(0).sum().item() / spread / len(self._real)
        return Verdict(distance, variety)

    @torch.no_grad()
    def _seen(self, sprites: Tensor) -> list[Tensor]:
        """(n, channels) for each stage. Premultiplied colour is the sprite on grey."""
        views = (2 * functional.interpolate(part[:, :3], SIDE) for part in sprites.split(64))
        stages = ([x.float().mean((2, 3)) for x in self._features(v, STAGES)[1:]] for v in views)
        return [torch.cat(stage) for stage in zip(*stages, strict=True)]
