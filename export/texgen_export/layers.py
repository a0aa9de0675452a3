"""torch layers as ONNX nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .graph import Value, constant, op


class Exportable(nn.Module):
    to_onnx: Callable[..., Any]  # its `forward`, as ONNX nodes


class ResizeConv(nn.Conv2d):
    """Nearest-neighbour upsampling and a 3×3 convolution, fused into a transposed convolution.

    Each new pixel sees only four old ones, so this takes 4/9 of the work.
    """

    def forward(self, input: Tensor) -> Tensor:
        kernel = _fused_kernel(self.weight).transpose(0, 1)
        return functional.conv_transpose2d(input, kernel, self.bias, 2, 1)


def _fused_kernel(kernels: Tensor) -> Tensor:
    """(..., 3, 3) -> (..., 4, 4)."""
    k = functional.pad(kernels, (1, 1, 1, 1))
    return k[..., 1:, 1:] + k[..., :-1, 1:] + k[..., 1:, :-1] + k[..., :-1, :-1]


def apply(layer: nn.Module, x: Value) -> Value:
    """What `layer(x)` does in eval mode."""
    match layer:
        case nn.Sequential():
            for inner in layer:
                x = apply(inner, x)
            return x
        case ResizeConv(bias=None):
            fusing = _fused_kernel(torch.eye(9).view(9, 3, 3)).flatten(1).numpy()
            kernel = (weights(layer.weight.transpose(0, 1).flatten(2)) @ fusing).reshape(0, 0, 4, 4)
            return op("ConvTranspose", x, kernel, strides=[2, 2], pads=[1] * 4)
        case nn.Conv2d(padding=(top, left)):
            terms = _all(layer.weight, layer.bias)
            spacing = {"strides": layer.stride, "dilations": layer.dilation}
            return op("Conv", x, *terms, pads=[top, left] * 2, **spacing)
        case nn.Linear():
            return op("Gemm", x, *_all(layer.weight, layer.bias), transB=1)
        case nn.BatchNorm2d():
            terms = _all(layer.weight, layer.bias, layer.running_mean, layer.running_var)
            return op("BatchNormalization", x, *terms, epsilon=layer.eps)
        case nn.ReLU():
            return op("Relu", x)
        case nn.LeakyReLU():
            return op("LeakyRelu", x, alpha=layer.negative_slope)
    raise NotImplementedError(f"{layer} has no ONNX form")


def weights(tensor: Tensor) -> Value:
    """Stored in 16 bits where that loses nothing."""
    full = tensor.detach().cpu().numpy()
    half = tensor.detach().cpu().half().numpy()
    return constant(half).to_float() if np.array_equal(half, full) else constant(full)


def table(integers: Tensor) -> Value:
    """As int64, but stored in as few bits as hold them. None may be negative."""
    values = integers.cpu().numpy()
    return constant(values.astype(np.min_scalar_type(values.max()))).to_int()


@torch.no_grad()
def round_to_half(network: nn.Module) -> None:
    for weight in network.parameters():
        weight.copy_(weight.half())


def _all(*tensors: Tensor | None) -> list[Value]:
    return [weights(tensor) for tensor in tensors if tensor is not None]
