"""The fully convolutional generator and patch discriminator of SGAN (Jetchev et al. 2016), with
the periodic inputs of PSGAN (Bergmann et al. 2017).

Departures, for minutes of training on a CPU and for output that tiles:
- Noise enters at every scale, and is a hash of seed and position on a torus. No convolution pads,
  so any window of a tile can be generated alone, and the tile wraps.
- The periodic encoding is fixed to the photo's measured lattice frequencies, where PSGAN learns
  them, and the discriminator is conditioned on it too.
- Upsampling is followed by convolution, in place of transposed convolution's checkerboards.
- The adversarial loss is a hinge loss, and the lesser part of the objective: see losses.py.
- By default the generator draws only a coarse layout, and image quilting adds the photo's detail.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen_export.graph import Value, concat, op
from texgen_export.layers import apply
from texgen_export.sgan import TextureGenerator

from .noise import noise, noise_onnx

SLOPE = 0.2
HARMONICS = 12  # of the photo's lattice frequencies, in the periodic encoding
COARSE_NOISE, FINE_NOISE = 16, 2  # channels at the first scale, and at each later one
NOISE_GAINS = (1.0, 0.5, 0.3, 0.1, 0.1, 0.1)  # stronger fine noise hides the coarser shapes
NEAREST_SCALES = 3  # upsampled by nearest neighbour, which keeps edges; later ones bilinearly


def periodic_encoding(turns: Tensor) -> Tensor:
    """(b, k, h, w) phases of each harmonic, in turns -> (b, 2k, h, w)."""
    angles = turns * (2 * math.pi)
    return torch.cat([angles.sin(), angles.cos()], 1)


class Generator(TextureGenerator):
    """No convolution pads, so a pixel depends on nearby noise only, and noise that wraps tiles."""

    harmonics: Tensor  # (k, 2) integer multiples of the two lattice frequencies; k is 0 with none
    mean: Tensor  # (c,)
    colouring: Tensor  # (c, c): with `mean`, undoes the whitening of the colours

    def __init__(self, widths: list[int], depth: int, channels: int, harmonics: int) -> None:
        super().__init__()
        self.depth, self.stride, self.halo = depth, 2 ** (len(widths) - 1), 2 * depth + 1
        inputs = [COARSE_NOISE] + [width + FINE_NOISE for width in widths[:-1]]
        self.input_convs = nn.ModuleList(
            nn.Conv2d(i, w, 3) for i, w in zip(inputs, widths, strict=True)
        )
        self.periodic_convs = nn.ModuleList(
            nn.Conv2d(2 * harmonics, w, 1) for w in widths if harmonics
        )
        self.blocks = nn.ModuleList(_block(width, depth) for width in widths)
        self.to_image = nn.Conv2d(widths[-1], channels, 1)
        self.register_buffer("harmonics", torch.zeros(harmonics, 2))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("colouring", torch.eye(channels))

    def forward(
        self, rows: Tensor, columns: Tensor, cells: Tensor, cycles: Tensor, seed: Tensor
    ) -> Tensor:
        whitened = self.whitened(rows, columns, cells, cycles, seed)[0]
        return functional.conv2d(whitened, self.colouring[:, :, None, None], self.mean)

    def whitened(
        self, rows: Tensor, columns: Tensor, cells: Tensor, cycles: Tensor, seed: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """The whitened image, and its periodic encoding if the photo has a lattice."""
        x, encoding, trim = torch.empty(0), None, self.depth
        for scale, (conv, block) in enumerate(zip(self.input_convs, self.blocks, strict=True)):
            if scale:
                mode = "nearest" if scale < NEAREST_SCALES else "bilinear"
                x = functional.interpolate(x, scale_factor=2.0, mode=mode)[..., 1:-1, 1:-1]
                rows, columns = (_subdivided(s[:, trim:-trim])[:, 1:-1] for s in (rows, columns))
                cells = cells * 2
            v, u = rows % cells[0], columns % cells[1]
            z = noise(seed, scale, FINE_NOISE if scale else COARSE_NOISE, v, u) * NOISE_GAINS[scale]
            x = conv(torch.cat([x, z.to(x.dtype)], 1) if scale else z)
            if self.periodic_convs:
                encoding = self._encoding(v[:, 1:-1], u[:, 1:-1], cells, cycles)
                x = x + self.periodic_convs[scale](encoding)
            x = block(x)
        inner, encoding_inner = slice(trim + 1, -trim - 1), slice(2 * trim, -2 * trim)
        image = self.to_image(x[..., inner, inner]).float()
        return image, None if encoding is None else encoding[..., encoding_inner, encoding_inner]

    def _encoding(self, rows: Tensor, columns: Tensor, cells: Tensor, cycles: Tensor) -> Tensor:
        # Summed by hand: a matrix product would fall to bfloat16 under autocast.
        counts = (self.harmonics[:, :, None] * cycles).sum(1)
        down = counts[:, 0, None] * ((rows[:, None].float() + 0.5) / cells[0].float())
        across = counts[:, 1, None] * ((columns[:, None].float() + 0.5) / cells[1].float())
        return periodic_encoding(
            (down - down.floor())[..., None] + (across - across.floor())[:, :, None]
        )

    def to_onnx(
        self, rows: Value, columns: Value, cells: Value, cycles: Value, seed: Value
    ) -> Value:
        def inner(x: Value, rim: int) -> Value:
            return op("Slice", x, [rim, rim], [-rim, -rim], [2, 3])

        def subdivided(span: Value) -> Value:
            pairs = span.slice(self.depth, -self.depth).unsqueeze(1) * 2 + [0, 1]
            return pairs.reshape(-1).slice(1, -1)

        counts = self.harmonics.numpy() @ cycles if self.periodic_convs else None
        x = None
        for scale, (conv, block) in enumerate(zip(self.input_convs, self.blocks, strict=True)):
            if x:
                mode = "nearest" if scale < NEAREST_SCALES else "linear"
                x = inner(op("Resize", x, None, [1.0, 1.0, 2.0, 2.0], mode=mode), 1)
                rows, columns, cells = subdivided(rows), subdivided(columns), cells * 2
            v, u = rows % cells.take(0), columns % cells.take(1)
            z = (
                noise_onnx(seed, scale, FINE_NOISE if x else COARSE_NOISE, v, u)
                * NOISE_GAINS[scale]
            )
            x = apply(conv, concat([x, z], 1) if x else z)
            if counts:
                x = x + apply(
                    self.periodic_convs[scale],
                    _encoding_onnx(v.slice(1, -1), u.slice(1, -1), cells, counts),
                )
            x = apply(block, x)
        assert x
        whitened = inner(apply(self.to_image, x), self.depth + 1)
        return op("Conv", whitened, self.colouring.numpy()[:, :, None, None], self.mean.numpy())


def _encoding_onnx(rows: Value, columns: Value, cells: Value, counts: Value) -> Value:
    """By the angle-sum identities, so that sines are taken of rows and columns only."""
    sides = []
    for axis, span in enumerate((rows, columns)):
        turns = counts.take([axis], 1) * ((span.to_float() + 0.5) / cells.take(axis).to_float())
        angles = (turns - op("Floor", turns)) * (2 * np.pi)
        sides.append((op("Sin", angles).unsqueeze(2), op("Cos", angles).unsqueeze(2)))
    (sin_y, cos_y), (sin_x, cos_x) = sides
    down = concat([concat([sin_y, cos_y], 2), concat([cos_y, sin_y * -1.0], 2)], 0)
    across = concat([concat([cos_x, sin_x], 2)] * 2, 0)
    return (down @ across.transpose(0, 2, 1)).unsqueeze(0)


def _subdivided(span: Tensor) -> Tensor:
    return torch.stack([span * 2, span * 2 + 1], 2).flatten(1)


def _block(width: int, depth: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.BatchNorm2d(width), nn.LeakyReLU(SLOPE)]
    for _ in range(depth - 1):
        layers += [nn.Conv2d(width, width, 3), nn.BatchNorm2d(width), nn.LeakyReLU(SLOPE)]
    return nn.Sequential(*layers)


def patch_discriminator(channels: int, width: int) -> nn.Sequential:
    """A PatchGAN: (b, channels, h, w) -> (b, 1, h / 8, w / 8), a logit for each 38-pixel patch."""
    layers: list[nn.Module] = []
    for ins, outs in [(channels, width), (width, 2 * width), (2 * width, 2 * width)]:
        layers += [nn.Conv2d(ins, outs, 4, 2, 1), nn.LeakyReLU(SLOPE)]
    return nn.Sequential(*layers, nn.Conv2d(2 * width, 1, 3))
