"""The first layers of a pretrained VGG-16, on a torus."""

from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional

from ..pretrained import Pretrained

# ResNet-18 is a tenth of the download and four times as quick, but paints stones as smudges.
VGG = Pretrained("timm/vgg16.tv_in1k", 553)
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17,))  # convolutions; the first of each is compared
STRIDE = 2 ** (len(STAGES) - 1)
HALO = sum(len(stage) * 2**level for level, stage in enumerate(STAGES))


class Vgg:
    def __init__(self, weights: Path, device: torch.device) -> None:
        try:
            with safe_open(weights, "pt", str(device)) as file:
                self._layers = {
                    i: [file.get_tensor(f"features.{i}.{part}") for part in ("weight", "bias")]
                    for stage in STAGES
                    for i in stage
                }
        except (OSError, SafetensorError) as error:
            raise VGG.wrong_weights(weights) from error

    def __call__(self, window: Tensor) -> Iterator[Tensor]:
        """(1, 3, h + 2 HALO, w + 2 HALO) -> each stage's (positions, c) activations in the h by w.

        Nothing is padded, so no activation depends on where the picture's edge is.
        """
        x, rim = window.contiguous(memory_format=torch.channels_last), HALO
        for level, stage in enumerate(STAGES):
            if level:
                x, rim = functional.avg_pool2d(x, 2), rim // 2
            for i in stage:
                x, rim = functional.conv2d(x, *self._layers[i]).relu_(), rim - 1
                if i == stage[0]:
                    inner = x[0, :, rim : x.shape[2] - rim, rim : x.shape[3] - rim]
                    yield inner.permute(1, 2, 0).flatten(0, 1)
