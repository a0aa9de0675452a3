"""The running mean of a network's weights, which is what a model is made from."""

import copy
from typing import TypeVar

from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def blend_in(average: nn.Module, network: nn.Module, step: int, span: float) -> None:
    """span: the share of the run so far that the mean covers."""
    for mean, now in zip(average.parameters(), network.parameters(), strict=True):
        mean.lerp_(now.detach(), 1 / (1 + step * span))


def ready_to_settle(average: Network) -> Network:
    """A copy that takes its batch statistics wholly from the next batch that it sees."""
    network = copy.deepcopy(average).train()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    return network
