"""The DCGAN's data: sprites mirrored, padded, augmented and clustered by shape."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Pixels
from texgen.sprites import similarity
from texgen.sprites.eigen import principal_components
from texgen.sprites.sets import SpriteSet

CLUSTER_SIZE = 6  # the most sprites in one: larger clusters interpolate more, and blur more
LATENT_DIMS = 4  # of a latent code: the directions in which a cluster's sprites differ
PCA_DIMS = 256  # the most principal components that describe one sprite to the generator
PARTNERS = 4  # clusters, its own first, that a cluster may be spliced with
PARTNER_REACH = 1.2  # times the median distance to the nearest cluster, past which parts do not fit
MIN_CLASS_TO_JUDGE = 20  # sprites; a smaller class is taken to face as the whole set does
MAX_MIRRORED = 1000  # a larger set gains less from twice the sprites than it loses in time
MIN_SIDE = 16  # that the discriminator can halve four times
SHIFT = 1 / 16  # of a side: the most that augmentation moves a sprite
TINT, SATURATION = 0.15, 0.3  # the most that it changes them


@dataclass(frozen=True)
class Clusters:
    """Of n sprites in c clusters, with k principal components, on a grid of cells.

    A sprite's components start at about means[cluster] + latent_code @ axes[cluster].
    """

    cluster_of: Tensor  # (n,), with sprites in the order of their classes
    partners: Tensor  # (c, PARTNERS)
    axial_position: Tensor  # (c, rows, columns): each cell's position along the cluster's long axis
    means: Tensor  # (c, k)
    axes: Tensor  # (c, LATENT_DIMS, k)
    latent_codes: Tensor  # (n, LATENT_DIMS)


def prepare_set(sprites: SpriteSet, stride: int) -> tuple[dict[str, Tensor], Clusters]:
    """(n, h, w, 4) uint8 `pixels` and (n,) `labels`, sorted by class, and their clusters.

    Classes that face both ways gain flips. Padding below and to the right fills whole cells.
    """
    pixels, labels = sprites.pixels, sprites.labels
    flipped = (pixels != pixels[:, :, ::-1]).any((1, 2, 3)) & (len(pixels) <= MAX_MIRRORED)
    is_fixed = similarity.faces_one_way(pixels)
    for label, count in enumerate(sprites.counts):
        own = labels == label
        if similarity.faces_one_way(pixels[own]) or (is_fixed and count < MIN_CLASS_TO_JUDGE):
            flipped[own] = False
    pixels = np.concatenate([pixels, pixels[flipped, :, ::-1]])
    labels = np.concatenate([labels, labels[flipped]])
    order = labels.argsort(kind="stable")
    below, right = (max(MIN_SIDE, -(-n // stride) * stride) - n for n in pixels.shape[1:3])
    pixels, labels = np.pad(pixels[order], ((0, 0), (0, below), (0, right), (0, 0))), labels[order]
    tensors = {"pixels": torch.tensor(pixels), "labels": torch.tensor(labels)}
    return tensors, _find_clusters(pixels, labels, stride)


def as_batch(pixels: Tensor, is_smooth: bool) -> Tensor:
    """(n, h, w, 4) uint8 -> (n, 4, h, w): colour in -1..1, and alpha in 0..1."""
    colour, alpha = (pixels.permute(0, 3, 1, 2) / 255).split([3, 1], 1)
    return torch.cat([2 * colour - 1, alpha if is_smooth else alpha.round()], 1)


def premultiplied(sprites: Tensor) -> Tensor:
    """So that no network sees the colour under a transparent pixel."""
    return torch.cat([sprites[:, :3] * sprites[:, 3:], sprites[:, 3:]], 1)


def diff_augment(sprites: Tensor) -> Tensor:
    """DiffAugment (Zhao et al. 2020) of premultiplied (n, 4, h, w): colour and translation."""
    count, _, height, width = sprites.shape
    uniform = (2 * torch.rand(count, 4, 1, 1) - 1).to(sprites.device)
    colour, alpha = sprites.split([3, 1], 1)
    colour = colour.lerp(colour.mean(1, keepdim=True), SATURATION * uniform[:, 3:])
    colour = (colour + alpha) * (1 + TINT * uniform[:, :3]) - alpha
    reach = round(SHIFT * min(height, width))
    bordered = functional.pad(torch.cat([colour, alpha], 1), [reach] * 4)
    moves = torch.randint(2 * reach + 1, (4, 2)).tolist()
    parts = zip(bordered.chunk(4), moves, strict=False)
    return torch.cat([part[..., y : y + height, x : x + width] for part, (y, x) in parts])


def _find_clusters(pixels: Pixels, labels: Pixels, stride: int) -> Clusters:
    points = similarity.shape_descriptors(pixels)
    groups = similarity.ward_clusters(points, labels, CLUSTER_SIZE)
    centres = np.stack([points[group].mean(0) for group in groups])
    partners = similarity.neighbours(centres, labels[[group[0] for group in groups]], PARTNERS)
    distances = np.stack([np.linalg.norm(centres[p] - centres, axis=1) for p in partners.T], 1)
    is_far = distances > PARTNER_REACH * np.median(distances[:, 1])
    partners = np.where(is_far, partners[:, :1], partners)
    along = [similarity.axial_position(similarity.bodies(pixels[g]).mean(0)) for g in groups]
    cells = functional.avg_pool2d(torch.tensor(np.stack(along)), stride)

    codes, random = _pca_coefficients(pixels), np.random.default_rng(0)
    latent_codes = random.standard_normal((len(pixels), LATENT_DIMS), np.float32)
    means = np.stack([codes[group].mean(0) for group in groups])
    axes = 0.05 * random.standard_normal((len(groups), LATENT_DIMS, codes.shape[1]), np.float32)
    cluster_of = torch.empty(len(pixels), dtype=torch.int64)
    for number, (own, group, mean) in enumerate(zip(axes, groups, means, strict=True)):
        cluster_of[group] = number
        left, sizes, right = np.linalg.svd(codes[group] - mean, full_matrices=False)
        rank, root = min(LATENT_DIMS, len(group) - 1), len(group) ** 0.5
        latent_codes[group, :rank] = left[:, :rank] * root
        own[:rank] = sizes[:rank, None] * right[:rank] / root
    latent_space = map(torch.tensor, (means, axes, latent_codes))
    return Clusters(cluster_of, torch.tensor(partners), cells, *latent_space)


def _pca_coefficients(pixels: Pixels) -> Pixels:
    """(n, k): principal components, from which the generator starts with most of each sprite."""
    step = max(1, round(max(pixels.shape[1:3]) / similarity.SIDE))
    small = premultiplied(as_batch(torch.tensor(pixels[:, ::step, ::step]), True))
    rows = (small - small.mean(0)).flatten(1).numpy()
    weights = principal_components(rows, PCA_DIMS)[0]
    # Half whitened: fine detail counts, and the broad shape still dominates.
    weights = weights / np.sqrt(weights.std(0) + 1e-3)
    missing = max(0, LATENT_DIMS - weights.shape[1])
    return np.pad(weights / (weights.std() + 1e-6), ((0, 0), (0, missing)))
