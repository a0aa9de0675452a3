"""The sprite generator and discriminator. They start from DCGAN (Radford et al. 2016), but are a
latent-optimised auto-decoder with a projection discriminator.

A plain DCGAN on a few hundred sprites gives blobs. The departures:
- The generator is an auto-decoder, as in GLO (Bojanowski et al. 2018): each training sprite has a
  learned latent code, from which it is reconstructed. The adversarial loss only sharpens samples.
- The latent space is a mixture: sprites of about one shape form a cluster, with its own mean and
  axes. Noise picks a cluster and a partner cluster. Their feature maps are spliced across the long
  axis, as a hilt to a blade, and decoded as one sprite.
- Upsampling is a resize convolution (Odena et al. 2016), which leaves no checkerboard.
- The discriminator has a patch head, and a class-conditional projection head (Miyato and Koyama
  2018). Its inputs go through DiffAugment (Zhao et al. 2020). It is exported too, to rank samples.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen_export.graph import Value, concat, constant, op
from texgen_export.layers import Exportable, ResizeConv, apply, weights

from .config import Preset
from .data import LATENT_DIMS, PARTNERS, Clusters

SLOPE = 0.2
FEATURES = 4096  # numbers in the coarse feature map, where it has few enough cells
ANCHORS = 16  # learned points in each cluster, to which a latent code attends
RESIDUAL_WEIGHT = 0.3  # of the latent code beside its anchors: more is more novel, and blurrier
INVERSE_TEMPERATURE = 2.0  # of the softmax over anchors
OFFSET_GAIN = 4.0  # how much faster than its key an anchor's value learns
SPLICE_MEAN, SPLICE_STD, SPLICE_SHARPNESS = 0.2, 0.25, 6.0  # along the axis, in its deviations
NOISE_DIMS = 4 + 2 * LATENT_DIMS  # cluster, partner, which end, splice position; two latent codes


class Generator(Exportable):
    cluster_of: Tensor
    partners: Tensor
    axial_position: Tensor
    counts: Tensor

    def __init__(self, preset: Preset, clusters: Clusters, counts: Tensor) -> None:
        """counts: (classes,), the sprites in each."""
        super().__init__()
        for name in ("cluster_of", "partners", "axial_position"):
            self.register_buffer(name, getattr(clusters, name).clone())
        self.register_buffer("counts", counts.clone())
        self.means = nn.Parameter(clusters.means.clone())
        self.axes = nn.Parameter(clusters.axes.clone())
        keys = torch.randn(len(clusters.means), ANCHORS, LATENT_DIMS) / LATENT_DIMS**0.5
        self.anchor_keys = nn.Parameter(keys)
        self.anchor_offsets = nn.Parameter(torch.zeros_like(self.anchor_keys))
        rows, columns = clusters.axial_position.shape[1:]
        depth, first = min(64, max(24, FEATURES // (rows * columns))), preset.widths[0]
        self.shape = rows, columns, depth
        self.project = nn.Linear(clusters.means.shape[1], rows * columns * depth)
        self.stem = nn.Sequential(nn.BatchNorm2d(depth), *_layer(nn.Conv2d, depth, first * 3 // 4))
        # Lets each part take its colours from the whole.
        self.global_context = nn.Conv2d(first * 3 // 4, first * 3 // 4, 1)
        layers = _layer(nn.Conv2d, first * 3 // 4, first)
        for scale, (coarse, fine) in enumerate(pairwise(preset.widths), 2):
            layers += _layer(ResizeConv, coarse, fine)
            layers += _layer(nn.Conv2d, fine, fine) if scale < len(preset.widths) else []
        self.body = nn.Sequential(*layers, nn.Conv2d(preset.widths[-1], 4, 3, padding=1))

    def features(self, cluster: Tensor, latent: Tensor) -> Tensor:
        """(n,) clusters and (n, LATENT_DIMS) latent codes -> (n, rows, columns, depth)."""
        latent = functional.normalize(latent, dim=1)[:, None] * LATENT_DIMS**0.5
        keys = self.anchor_keys[cluster]
        attention = (INVERSE_TEMPERATURE * (latent * keys).sum(2, keepdim=True)).softmax(1)
        values = keys + OFFSET_GAIN * self.anchor_offsets[cluster]
        latent = RESIDUAL_WEIGHT * latent[:, 0] + (attention * values).sum(1)
        code = self.means[cluster] + (latent[..., None] * self.axes[cluster]).sum(1)
        flat: Tensor = self.project(code)
        return flat.view(-1, *self.shape)

    def sample_features(self, noise: Tensor, classes: Tensor) -> Tensor:
        """(n, NOISE_DIMS) and (n,) -> (n, rows, columns, depth), spliced from two clusters."""
        uniform, counts = torch.special.ndtr(noise[:, :2]).clamp(max=0.99999), self.counts[classes]
        sprite = self.counts.cumsum(0)[classes] - counts + (uniform[:, 0] * counts).long()
        cluster = self.cluster_of[sprite]
        partner = self.partners[cluster, (uniform[:, 1] * PARTNERS).long()]
        latents = torch.cat(noise[:, 4:].chunk(2, 1))
        first, second = self.features(torch.cat([cluster, partner]), latents).chunk(2)
        end, shift = noise[:, 2, None, None], noise[:, 3, None, None]
        position = self.axial_position[cluster] * end.sign()
        blend = torch.sigmoid(SPLICE_SHARPNESS * (position - SPLICE_MEAN - SPLICE_STD * shift))
        return first.lerp(second, blend[..., None].to(first.dtype))

    def decode(self, features: Tensor) -> Tensor:
        """-> (n, 4, h, w): colour of about -1..1, and half the logit of alpha."""
        x = self.stem(features.permute(0, 3, 1, 2))
        output: Tensor = self.body(x + self.global_context(x.mean((2, 3), keepdim=True)))
        return output.float()

    def forward(self, noise: Tensor, classes: Tensor) -> Tensor:
        return self.decode(self.sample_features(noise, classes))

    def to_onnx(self, noise: Value, classes: Value) -> Value:
        counts, partners = self.counts.numpy(), self.partners.numpy()
        uniform = op("Min", 0.5 + 0.5 * op("Erf", noise.slice(0, 2, 1) * 0.5**0.5), 0.99999)
        within = uniform.take(0, 1) * constant(counts).take(classes).to_float()
        within = op("Floor", within).round_to_int()
        starts = counts.cumsum() - counts
        cluster = constant(self.cluster_of.numpy()).take(constant(starts).take(classes) + within)
        partner = op("Floor", uniform.take(1, 1) * float(PARTNERS)).round_to_int()
        partner_cluster = constant(partners.ravel()).take(cluster * PARTNERS + partner)
        first = self._features_onnx(cluster, noise.slice(4, 4 + LATENT_DIMS, 1))
        second = self._features_onnx(partner_cluster, noise.slice(4 + LATENT_DIMS, None, 1))
        end, shift = (noise.take(column, 1).unsqueeze(1, 2) for column in (2, 3))
        position = weights(self.axial_position).take(cluster) * op("Sign", end)
        blend = op("Sigmoid", SPLICE_SHARPNESS * (position - SPLICE_MEAN - SPLICE_STD * shift))
        blend = blend.unsqueeze(3)
        x = apply(self.stem, (first + blend * (second - first)).transpose(0, 3, 1, 2))
        return apply(self.body, x + apply(self.global_context, op("GlobalAveragePool", x)))

    def _features_onnx(self, cluster: Value, latent: Value) -> Value:
        norm = op("Max", (latent * latent).sum(1, keepdims=True).sqrt(), 1e-12)
        latent = latent * (LATENT_DIMS**0.5 / norm)
        tables = self.anchor_keys, self.anchor_offsets, self.means, self.axes
        keys, offsets, means, axes = (weights(each).take(cluster) for each in tables)
        similarity = (latent.unsqueeze(1) * keys).sum(2, keepdims=True)
        attention = op("Softmax", INVERSE_TEMPERATURE * similarity, axis=1)
        latent = RESIDUAL_WEIGHT * latent + (attention * (keys + OFFSET_GAIN * offsets)).sum(1)
        code = means + (latent.unsqueeze(2) * axes).sum(1)
        return apply(self.project, code).reshape(-1, *self.shape)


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


def _layer(kind: type[nn.Conv2d], before: int, after: int) -> list[nn.Module]:
    convolution = kind(before, after, 3, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(after), nn.LeakyReLU(SLOPE, inplace=True)]
