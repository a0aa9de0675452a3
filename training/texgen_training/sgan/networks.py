"""The generator and the patch discriminator (Jetchev et al. 2016), with PSGAN's periodic inputs."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen_export.graph import Value, concat, op
from texgen_export.layers import apply
from texgen_export.sgan import TextureNetwork

from .noise import noise, noise_graph

SLOPE = 0.2
HARMONICS = 12  # of the photo's pattern, given to both networks
COARSE_NOISE, FINE_NOISE = 16, 2  # channels at the first scale, and at each later one
NOISE_GAINS = (1.0, 0.5, 0.3, 0.1, 0.1, 0.1)  # louder fine noise drowns the shapes above it
BLOCKY_SCALES = 3  # the first ones are upsampled by repeating, which keeps edges; the rest smoothly


def sines(turns: Tensor) -> Tensor:
    """(b, k, h, w) turns of each harmonic -> (b, 2k, h, w)."""
    angles = turns * (2 * math.pi)
    return torch.cat([angles.sin(), angles.cos()], 1)


class Generator(TextureNetwork):
    """No convolution pads, so a pixel depends on nearby noise only, and noise that wraps tiles."""

    orders: (
        Tensor  # (k, 2): the multiples of the two waves that it is given; k is 0 with no pattern
    )
    mean: Tensor  # (c,) and
    colouring: Tensor  # (c, c): it draws whitened colours, which these turn back

    def __init__(self, widths: list[int], depth: int, channels: int, harmonics: int) -> None:
        super().__init__()
        self.depth, self.stride, self.halo = depth, 2 ** (len(widths) - 1), 2 * depth + 1
        inputs = [COARSE_NOISE] + [width + FINE_NOISE for width in widths[:-1]]
        self.first = nn.ModuleList(nn.Conv2d(i, w, 3) for i, w in zip(inputs, widths, strict=True))
        self.beat = nn.ModuleList(nn.Conv2d(2 * harmonics, w, 1) for w in widths if harmonics)
        self.rest = nn.ModuleList(_rest(width, depth) for width in widths)
        self.last = nn.Conv2d(widths[-1], channels, 1)
        self.register_buffer("orders", torch.zeros(harmonics, 2))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("colouring", torch.eye(channels))

    def forward(
        self, rows: Tensor, columns: Tensor, cells: Tensor, cycles: Tensor, seed: Tensor
    ) -> Tensor:
        return self.coloured(self.draw(rows, columns, cells, cycles, seed)[0])

    def coloured(self, whitened: Tensor) -> Tensor:
        return functional.conv2d(whitened, self.colouring[:, :, None, None], self.mean)

    def draw(
        self, rows: Tensor, columns: Tensor, cells: Tensor, cycles: Tensor, seed: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """The whitened image, and the pattern's sines on it if there is a pattern."""
        x, beat, trim = torch.empty(0), None, self.depth
        for scale, (first, rest) in enumerate(zip(self.first, self.rest, strict=True)):
            if scale:
                mode = "nearest" if scale < BLOCKY_SCALES else "bilinear"
                x = functional.interpolate(x, scale_factor=2.0, mode=mode)[..., 1:-1, 1:-1]
                rows, columns = (_doubled(run[:, trim:-trim])[:, 1:-1] for run in (rows, columns))
                cells = cells * 2
            y, z = rows % cells[0], columns % cells[1]
            drawn = (
                noise(seed, scale, FINE_NOISE if scale else COARSE_NOISE, y, z) * NOISE_GAINS[scale]
            )
            x = first(torch.cat([x, drawn.to(x.dtype)], 1) if scale else drawn)
            if self.beat:
                beat = self._sines(y[:, 1:-1], z[:, 1:-1], cells, cycles)
                x = x + self.beat[scale](beat)
            x = rest(x)
        spare, beat_spare = slice(trim + 1, -trim - 1), slice(2 * trim, -2 * trim)
        image = self.last(x[..., spare, spare]).float()
        return image, None if beat is None else beat[..., beat_spare, beat_spare]

    def _sines(self, rows: Tensor, columns: Tensor, cells: Tensor, cycles: Tensor) -> Tensor:
        # Summed by hand: a matrix product would fall to bfloat16 under autocast.
        counts = (self.orders[:, :, None] * cycles).sum(1)
        down = counts[:, 0, None] * ((rows[:, None].float() + 0.5) / cells[0].float())
        across = counts[:, 1, None] * ((columns[:, None].float() + 0.5) / cells[1].float())
        return sines((down - down.floor())[..., None] + (across - across.floor())[:, :, None])

    def graph(self, rows: Value, columns: Value, cells: Value, cycles: Value, seed: Value) -> Value:
        def inner(x: Value, rim: int) -> Value:
            return op("Slice", x, [rim, rim], [-rim, -rim], [2, 3])

        def doubled(run: Value) -> Value:
            return (
                (run.cut(self.depth, -self.depth).unsqueeze(1) * 2 + [0, 1]).reshape(-1).cut(1, -1)
            )

        counts = self.orders.numpy() @ cycles if self.beat else None
        x = None
        for scale, (first, rest) in enumerate(zip(self.first, self.rest, strict=True)):
            if x:
                mode = "nearest" if scale < BLOCKY_SCALES else "linear"
                x = inner(op("Resize", x, None, [1.0, 1.0, 2.0, 2.0], mode=mode), 1)
                rows, columns, cells = doubled(rows), doubled(columns), cells * 2
            y, z = rows % cells.take(0), columns % cells.take(1)
            drawn = (
                noise_graph(seed, scale, FINE_NOISE if x else COARSE_NOISE, y, z)
                * NOISE_GAINS[scale]
            )
            x = apply(first, concat([x, drawn], 1) if x else drawn)
            if counts:
                x = x + apply(
                    self.beat[scale], _sines_graph(y.cut(1, -1), z.cut(1, -1), cells, counts)
                )
            x = apply(rest, x)
        assert x
        whitened = inner(apply(self.last, x), self.depth + 1)
        return op("Conv", whitened, self.colouring.numpy()[:, :, None, None], self.mean.numpy())


def _sines_graph(rows: Value, columns: Value, cells: Value, counts: Value) -> Value:
    """By the sum rules, so that sines are taken of rows and columns, not of every pixel."""
    sides = []
    for axis, run in enumerate((rows, columns)):
        turns = counts.take([axis], 1) * ((run.real() + 0.5) / cells.take(axis).real())
        angles = (turns - op("Floor", turns)) * (2 * np.pi)
        sides.append((op("Sin", angles).unsqueeze(2), op("Cos", angles).unsqueeze(2)))
    (sin_y, cos_y), (sin_x, cos_x) = sides
    down = concat([concat([sin_y, cos_y], 2), concat([cos_y, sin_y * -1.0], 2)], 0)
    across = concat([concat([cos_x, sin_x], 2)] * 2, 0)
    return (down @ across.transpose(0, 2, 1)).unsqueeze(0)


def _doubled(run: Tensor) -> Tensor:
    return torch.stack([run * 2, run * 2 + 1], 2).flatten(1)


def _rest(width: int, depth: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.BatchNorm2d(width), nn.LeakyReLU(SLOPE)]
    for _ in range(depth - 1):
        layers += [nn.Conv2d(width, width, 3), nn.BatchNorm2d(width), nn.LeakyReLU(SLOPE)]
    return nn.Sequential(*layers)


def discriminator(channels: int, width: int) -> nn.Sequential:
    """(b, channels, h, w) -> (b, 1, h / 8, w / 8): how real each patch of 38 pixels looks."""
    layers: list[nn.Module] = []
    for ins, outs in [(channels, width), (width, 2 * width), (2 * width, 2 * width)]:
        layers += [nn.Conv2d(ins, outs, 4, 2, 1), nn.LeakyReLU(SLOPE)]
    return nn.Sequential(*layers, nn.Conv2d(2 * width, 1, 3))
