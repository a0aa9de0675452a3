"""Pix2Pix (Isola et al. 2017): a U-Net generator and a conditional PatchGAN discriminator.

Departures, all for training in an hour on a CPU:
- A frozen ImageNet encoder runs beside the U-Net's own, and joins it at each scale.
- The mean of the bottleneck is fed back to it, as the global track of Deschaintre et al. 2018.
- The finest level works at half size, between a pixel unshuffle and a pixel shuffle.
- There is no normalisation and no dropout: one picture gives one answer, at any size.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen.textures.delighting import BLACK

from .encoder import TAPS, Encoder

LEAST_CONTRAST = 0.02  # in log brightness; fainter grain is not normalised up to full strength
FEATURE_GAIN = 0.1  # brings the encoder's features to about unit spread


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.second(self.first(x.relu()).relu())
        return x + y


class UNetGenerator(nn.Module):
    """widths: channels at strides 2, 4, 8, 16 and 32."""

    def __init__(self, widths: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.stem = nn.Conv2d(4, widths[0], 4, 2, 1)
        self.joins = nn.ModuleList(
            nn.Conv2d(tap, width, 1) for tap, width in zip(TAPS.values(), widths, strict=False)
        )
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.contracting = nn.ModuleList(ResidualBlock(width) for width in widths[2:])
        self.global_track = nn.Sequential(
            nn.Conv2d(widths[-1], widths[-1], 1), nn.ReLU(), nn.Conv2d(widths[-1], widths[-1], 1)
        )
        self.bottleneck = ResidualBlock(widths[-1])
        self.ups = nn.ModuleList(nn.Conv2d(b, 4 * a, 1) for a, b in pairwise(widths))
        self.expanding = nn.ModuleList(
            [nn.Conv2d(widths[0], widths[0], 3, padding=1), *map(ResidualBlock, widths[1:-1])]
        )
        self.head = nn.Conv2d(widths[0], 4 * outputs, 3, padding=1)
        with torch.no_grad():
            for up in [*self.ups, self.head]:  # ICNR (Aitken et al. 2017), against checkerboards
                for tensor in up.parameters():
                    tensor.copy_(tensor[::4].repeat_interleave(4, 0))

    def forward(self, srgb: Tensor) -> Tensor:
        """(b, 3, h, w) in 0..1 -> (b, outputs, h, w)."""
        features = self.encoder(srgb)
        x, skips = self.stem(log_contrast(srgb)), []
        for level, (join, down) in enumerate(zip(self.joins, self.downs, strict=True)):
            skips.append(x := x + join(features[level] * FEATURE_GAIN))
            x = down(x.relu())
            if level:
                x = self.contracting[level - 1](x)
        x = self.bottleneck(x + self.global_track(x.relu().mean((2, 3), keepdim=True)))
        for level in reversed(range(len(skips))):
            x = skips[level] + functional.pixel_shuffle(self.ups[level](x), 2)
            x = self.expanding[level](x) if level else x + self.expanding[0](x.relu()).relu()
        return functional.pixel_shuffle(self.head(x), 2)


def log_contrast(srgb: Tensor) -> Tensor:
    """(b, 3, h, w) -> (b, 4, h, w): log colour about its mean, and its grain at unit contrast."""
    logs = (srgb + BLACK).log()
    grey = logs.mean(1, keepdim=True)
    grain = grey - _blurred(grey)
    grain = grain / (2 * _blurred(grain.abs()) + LEAST_CONTRAST)
    return torch.cat([3 * (logs - logs.mean((2, 3), keepdim=True)), grain], 1)


def _blurred(plane: Tensor) -> Tensor:
    small = functional.avg_pool2d(plane, 16)
    small = functional.avg_pool2d(small, 3, 1, 1, count_include_pad=False)
    return functional.interpolate(small, scale_factor=16.0, mode="bilinear")


class PatchDiscriminator(nn.Module):
    """A PatchGAN: logits for patches of 38 pixels. Does this output belong to this picture?"""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for a, b in pairwise([4 + channels, width, 2 * width, 4 * width]):
            layers += [nn.Conv2d(a, b, 4, 2, 1), nn.LeakyReLU(0.2)]
        self.layers = nn.Sequential(*layers, nn.Conv2d(4 * width, 1, 3, padding=1))

    def forward(self, srgb: Tensor, output: Tensor) -> Tensor:
        logits: Tensor = self.layers(torch.cat([log_contrast(srgb), output], 1))
        return logits
