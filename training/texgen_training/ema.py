"""The exponential moving average (EMA) of a generator's weights, from which models are exported."""

import copy
from collections.abc import Callable
from typing import TypeVar

from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def frozen_copy(network: Network) -> Network:
    return copy.deepcopy(network).requires_grad_(False)


def update_ema(ema: nn.Module, network: nn.Module, step: int, span: float) -> None:
    """The decay grows with the step, so the EMA covers about the last `span` (0..1) of the run."""
    for mean, now in zip(ema.parameters(), network.parameters(), strict=True):
        mean.lerp_(now.detach(), 1 / (1 + step * span))


def recalibrate_batch_norm(ema: Network, forward: Callable[[Network], object]) -> Network:
    """A copy in eval mode, with the batch statistics of the one batch that `forward` runs."""
    network = copy.deepcopy(ema).train()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    forward(network)
    return network.eval()


def is_finite(network: nn.Module) -> bool:
    return all(each.isfinite().all() for each in network.parameters())
