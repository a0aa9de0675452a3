"""torch layers as graph nodes."""

import torch
from torch import nn

from .graph import Value, op


def apply(layer: nn.Module, x: Value) -> Value:
    """What `layer(x)` does in eval mode."""
    match layer:
        case nn.Sequential():
            for inner in layer:
                x = apply(inner, x)
            return x
        case nn.Conv2d(padding=(0, 0), stride=(1, 1)):
            return op("Conv", x, *_arrays(layer.weight, layer.bias))
        case nn.BatchNorm2d():
            terms = _arrays(layer.weight, layer.bias, layer.running_mean, layer.running_var)
            return op("BatchNormalization", x, *terms, epsilon=layer.eps)
        case nn.LeakyReLU():
            return op("LeakyRelu", x, alpha=layer.negative_slope)
    raise NotImplementedError(f"{layer} has no graph form")


def _arrays(*tensors: torch.Tensor | None) -> list[object]:
    return [None if tensor is None else tensor.detach().cpu().numpy() for tensor in tensors]
