"""The sprite generator and discriminator. They start from DCGAN (Radford et al. 2016), but are a
latent-optimised auto-decoder, an adversarial compositor and a projection discriminator.

A plain DCGAN on a few hundred sprites gives blobs, and blending latent codes gives smudges. So:
- The decoder is an auto-decoder, as in GLO (Bojanowski et al. 2018): each training sprite has one
  learned latent code, from which all its frames are reconstructed. Upsampling is a resize
  convolution (Odena et al. 2016), which leaves no checkerboard.
- Noise picks three sprites: one for the lower part, one for the upper part, and one for the colour
  ramp that both parts wear. See planning.py and palettes.py.
- A seam network picks, for each pixel near the cut, the part that supplies it. It is the
  adversarial half of the generator. It mixes no colours, so it cannot blur.
- The discriminator has a patch head, and a class-conditional projection head (Miyato and Koyama
  2018). It sees finished sprites, through DiffAugment (Zhao et al. 2020). It is exported too, to
  rank samples.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from texgen_export.dcgan import premultiplied, premultiplied_onnx
from texgen_export.graph import Value, concat, constant, op, where
from texgen_export.layers import Exportable, ResizeConv, apply, table, weights

from .config import Preset
from .palettes import Palettes
from .splices import DONORS, PARTNERS, Splices

SLOPE = 0.2
FEATURES = 4096  # numbers in a sprite's coarse feature maps, where they have few enough cells
SEAM_WIDTH = 16  # channels
# How far the seam may leave the planned cut, in sides. In a sheet, more would make it flicker.
SEAM_REACH, SHEET_SEAM_REACH = 0.1, 0.04
SEAM_SHARPNESS = 2.0  # logits for each pixel from the seam
ALMOST_ONE = 0.99999


class Decoder(Exportable):
    """What every sprite generator has.

    `forward` takes (n, noise_dims) noise and (n,) classes, and gives batches of `as_batch` frames:
    the sprites, and then any parts that they are made of. Each has all frames of n sprites in turn.
    """

    noise_dims: int
    counts: Tensor

    def __init__(
        self, preset: Preset, code_dims: int, grid: tuple[int, ...], counts: Tensor, is_smooth: bool
    ) -> None:
        """grid: frames, and rows and columns of coarse cells. counts: the sprites in each class."""
        super().__init__()
        self.register_buffer("counts", counts.clone())
        self.frames, rows, columns = grid
        cells, first = self.frames * rows * columns, preset.widths[0]
        depth = min(64, max(24, FEATURES // cells))
        self.shape, self.is_smooth = (rows, columns, depth), is_smooth
        self.project = nn.Linear(code_dims, cells * depth)
        self.stem = nn.Sequential(nn.BatchNorm2d(depth), *_layer(nn.Conv2d, depth, first * 3 // 4))
        self.global_context = nn.Conv2d(first * 3 // 4, first * 3 // 4, 1)
        layers = _layer(nn.Conv2d, first * 3 // 4, first)
        for scale, (coarse, fine) in enumerate(pairwise(preset.widths), 2):
            layers += _layer(ResizeConv, coarse, fine)
            layers += _layer(nn.Conv2d, fine, fine) if scale < len(preset.widths) else []
        self.body = nn.Sequential(*layers, nn.Conv2d(preset.widths[-1], 4, 3, padding=1))

    def decode(self, features: Tensor) -> Tensor:
        """(n, rows, columns, depth) -> (n, 4, h, w): colour near -1..1, and half alpha's logit."""
        x = self.stem(features.permute(0, 3, 1, 2))
        output: Tensor = self.body(x + self.global_context(x.mean((2, 3), keepdim=True)))
        return output.float()

    def to_rgba(self, output: Tensor) -> Tensor:
        """As `as_batch`. Pixel art's alpha is binary, by a straight-through estimator."""
        alpha = torch.sigmoid(2 * output[:, 3:])
        return torch.cat([output[:, :3].clamp(-1, 1), alpha if self.is_smooth else hard(alpha)], 1)

    def rgba_onnx(self, features: Value) -> Value:
        """`decode`, and then `to_rgba`."""
        x = apply(self.stem, features.transpose(0, 3, 1, 2))
        output = apply(self.body, x + apply(self.global_context, op("GlobalAveragePool", x)))
        logit = 2.0 * output.slice(3, 4, 1)
        alpha = op("Sigmoid", logit) if self.is_smooth else (logit > 0.0).to_float()
        return concat([output.slice(0, 3, 1).clip(-1.0, 1.0), alpha], 1)

    def member(self, noise: Tensor, classes: Tensor) -> Tensor:
        """(n,) noise -> (n,) training sprites, drawn uniformly from each of `classes`."""
        counts = self.counts[classes]
        return self.counts.cumsum(0)[classes] - counts + choice(noise, counts)

    def member_onnx(self, noise: Value, classes: Value) -> Value:
        counts = self.counts.numpy()
        starts = constant(counts.cumsum() - counts).take(classes)
        return starts + choice_onnx(noise, constant(counts).take(classes).to_float())


class SeamNetwork(Exportable):
    """Moves the boundary between two parts off the straight cut, to where it does not show."""

    def __init__(self, reach: float) -> None:
        super().__init__()
        self.reach, layers = reach, []
        for before, dilation in ((10, 1), (SEAM_WIDTH, 2), (SEAM_WIDTH, 4)):
            convolution = nn.Conv2d(before, SEAM_WIDTH, 3, padding=dilation, dilation=dilation)
            layers += [convolution, nn.LeakyReLU(SLOPE, inplace=True)]
        self.body = nn.Sequential(*layers, last := nn.Conv2d(SEAM_WIDTH, 1, 3, padding=1))
        for each in last.parameters():
            nn.init.zeros_(each)

    def forward(self, upper: Tensor, lower: Tensor, distance: Tensor) -> Tensor:
        """Two `as_batch` parts, and (n, 1, h, w) pixels past the cut -> logits for the upper."""
        upper, lower = premultiplied(upper), premultiplied(lower)
        difference = (upper - lower).abs().mean(1, keepdim=True)
        x = torch.cat([upper, lower, difference, (distance / self.reach).clamp(-2, 2)], 1)
        bend: Tensor = self.body(x.contiguous(memory_format=torch.channels_last)).float().tanh()
        return SEAM_SHARPNESS * (self.reach * bend - distance)

    def to_onnx(self, upper: Value, lower: Value, distance: Value) -> Value:
        upper, lower = premultiplied_onnx(upper), premultiplied_onnx(lower)
        difference = (upper - lower).abs().mean(1, keepdims=True)
        x = concat([upper, lower, difference, (distance / self.reach).clip(-2.0, 2.0)], 1)
        return SEAM_SHARPNESS * (self.reach * op("Tanh", apply(self.body, x)) - distance)


class Generator(Decoder):
    noise_dims = 3  # the lower part, its partner, and the donor of their colours

    def __init__(
        self,
        preset: Preset,
        latent_codes: Tensor,
        palettes: Palettes,
        splices: Splices,
        labels: Tensor,
        frame_size: tuple[int, ...],
    ) -> None:
        grid = splices.head_rows.shape[1], *(side // preset.stride for side in frame_size)
        code_dims = latent_codes.shape[1]
        super().__init__(preset, code_dims, grid, labels.bincount(), palettes.is_smooth)
        self.latent_codes = nn.Parameter(latent_codes.clone())
        self.palettes, self.splices, self.frame_size = palettes, splices, frame_size
        reach = SHEET_SEAM_REACH if self.frames > 1 else SEAM_REACH
        self.seam = SeamNetwork(reach * max(frame_size))

    def features(self, sprite: Tensor) -> Tensor:
        """(n,) -> (n, frames, rows, columns, depth)."""
        flat: Tensor = self.project(self.latent_codes[sprite])
        return flat.view(-1, self.frames, *self.shape)

    def pick(self, noise: Tensor, classes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """-> (n,) each: the lower part's sprite, the number of its splice, and the donor."""
        lower = self.splices.lowers[self.member(noise[:, 0], classes)]
        splice = lower * PARTNERS + choice(noise[:, 1], PARTNERS)
        return lower, splice, self.splices.donors[splice, choice(noise[:, 2], DONORS)]

    def forward(self, noise: Tensor, classes: Tensor) -> list[Tensor]:
        lower, splice, donor = self.pick(noise, classes)

        def drawn(sprite: Tensor) -> Tensor:
            frames = self.to_rgba(self.decode(self.features(sprite).flatten(0, 1)))
            own, theirs = (each.repeat_interleave(self.frames) for each in (sprite, donor))
            recoloured: Tensor = self.palettes(frames, own, theirs)
            return recoloured

        frame = torch.arange(self.frames, device=noise.device).repeat(len(noise))
        above, below = drawn(self.splices.partners[splice]), drawn(lower)
        above, distance = self.splices(above, splice.repeat_interleave(self.frames), frame)
        return [torch.where(self.seam(above, below, distance) > 0, above, below), above, below]

    def to_onnx(self, noise: Value, classes: Value) -> list[Value]:
        lower = table(self.splices.lowers).take(self.member_onnx(noise.take(0, 1), classes))
        splice = lower * PARTNERS + choice_onnx(noise.take(1, 1), float(PARTNERS))
        donor = splice * DONORS + choice_onnx(noise.take(2, 1), float(DONORS))
        donor = table(self.splices.donors.flatten()).take(donor)

        def for_each_frame(values: Value) -> Value:
            return op("Tile", values.unsqueeze(1), [1, self.frames]).reshape(-1)

        def drawn(sprite: Value) -> Value:
            flat = apply(self.project, weights(self.latent_codes).take(sprite))
            frames = self.rgba_onnx(flat.reshape(-1, *self.shape))
            return self.palettes.to_onnx(frames, for_each_frame(sprite), for_each_frame(donor))

        frame = op("Tile", list(range(self.frames)), classes.shape())
        above, below = drawn(table(self.splices.partners).take(splice)), drawn(lower)
        above, distance = self.splices.to_onnx(
            above, for_each_frame(splice), frame, self.frame_size
        )
        return [where(self.seam.to_onnx(above, below, distance) > 0.0, above, below), above, below]


class Discriminator(Exportable):
    """A projection discriminator with a PatchGAN head. `forward` gives (n,) scores for ranking."""

    score_weights: Tensor

    def __init__(self, preset: Preset, classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for depth, (before, after) in enumerate(pairwise([4, *preset.discriminator_widths])):
            downsample = nn.Conv2d(before, after, 4 if depth < 2 else 3, 2, 1)
            nn.init.kaiming_normal_(downsample.weight, SLOPE)
            layers += [downsample, nn.LeakyReLU(SLOPE, inplace=True)]
        self.shallow, self.deep = nn.Sequential(*layers[:-4]), nn.Sequential(*layers[-4:])
        self.patch_head = nn.Conv2d(preset.discriminator_widths[-3], 1, 1)
        self.global_head = nn.Linear(preset.discriminator_widths[-1], 1)
        self.class_embedding = nn.Parameter(torch.zeros(classes, preset.discriminator_widths[-1]))
        self.register_buffer("score_weights", torch.ones(2))  # of each head

    def logits(self, sprites: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """Premultiplied (n, 4, h, w) -> logits for (n, patches) and (n, 1)."""
        shallow = self.shallow(sprites.contiguous(memory_format=torch.channels_last))
        deep = self.deep(shallow).mean((2, 3)).float()
        projection = (deep * self.class_embedding[classes]).sum(1, keepdim=True)
        global_logit = self.global_head(deep).float() + projection
        return self.patch_head(shallow).float().flatten(1), global_logit

    def forward(self, sprites: Tensor, classes: Tensor) -> Tensor:
        heads = [each.mean(1) for each in self.logits(sprites, classes)]
        return torch.stack(heads, 1) @ self.score_weights

    def to_onnx(self, sprites: Value, classes: Value) -> Value:
        shallow = apply(self.shallow, sprites)
        deep = apply(self.deep, shallow).mean(2, 3)
        projection = (deep * weights(self.class_embedding).take(classes)).sum(1, keepdims=True)
        patches = apply(self.patch_head, shallow).mean(2, 3)
        heads = concat([patches, apply(self.global_head, deep) + projection], 1)
        return heads @ weights(self.score_weights)


def hard(probabilities: Tensor) -> Tensor:
    """0 or 1, with the gradient of the probabilities: a straight-through estimator."""
    return (probabilities > 0.5).float() + (probabilities - probabilities.detach())


def choice(noise: Tensor, count: Tensor | int) -> Tensor:
    """Standard normal values -> uniform integers below `count`."""
    uniform: Tensor = torch.special.ndtr(noise)
    return (uniform.clamp(max=ALMOST_ONE) * count).long()


def choice_onnx(noise: Value, count: Value | float) -> Value:
    return (op("Min", 0.5 + 0.5 * op("Erf", noise * 0.5**0.5), ALMOST_ONE) * count).to_int()


def _layer(kind: type[nn.Conv2d], before: int, after: int) -> list[nn.Module]:
    convolution = kind(before, after, 3, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(after), nn.LeakyReLU(SLOPE, inplace=True)]
