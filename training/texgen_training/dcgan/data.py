"""A set as the networks take it: padded, mirrored if it may be, and sorted into families."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Pixels
from texgen.sprites import families
from texgen.sprites.eigen import principal_components

FAMILY = 6  # the most sprites in one: larger families blend more, and blur more
AXES = 4  # along which the sprites of a family differ
CODE = 256  # the most numbers that describe one sprite to the generator
PARTNERS = 4  # families, its own first, whose parts a family may take
FITTING = 1.2  # times the usual distance to the nearest family, past which parts do not fit
SMALLEST_SIDE = 16  # that the discriminator can halve four times
SHIFT = 1 / 16  # of a side: the most that augmentation moves a sprite
TINT, SATURATION = 0.15, 0.3  # the most that it changes them


@dataclass(frozen=True)
class Kinship:
    """Of n sprites in f families, with codes of k numbers, on a grid of cells.

    family: (n,), with sprites in the order of their classes. partners: (f, PARTNERS). along:
    (f, rows, columns), the place along a family's long axis. A sprite's code starts at about
    means[family] + places @ axes[family], with means (f, k), places (n, AXES), axes (f, AXES, k).
    """

    family: Tensor
    partners: Tensor
    along: Tensor
    means: Tensor
    axes: Tensor
    places: Tensor


def padded(pixels: Pixels, stride: int) -> Pixels:
    """(n, h, w, 4) with room added below and to the right, up to whole cells."""
    extra = [max(SMALLEST_SIDE, -(-n // stride) * stride) - n for n in pixels.shape[1:3]]
    return np.pad(pixels, ((0, 0), (0, extra[0]), (0, extra[1]), (0, 0)))


def as_batch(pixels: Tensor, is_smooth: bool) -> Tensor:
    """(n, h, w, 4) uint8 -> (n, 4, h, w): colour in -1..1, and alpha in 0..1."""
    colour, alpha = (pixels.permute(0, 3, 1, 2) / 255).split([3, 1], 1)
    return torch.cat([2 * colour - 1, alpha if is_smooth else alpha.round()], 1)


def premultiplied(sprites: Tensor) -> Tensor:
    """So that no network sees the colour under a transparent pixel."""
    return torch.cat([sprites[:, :3] * sprites[:, 3:], sprites[:, 3:]], 1)


def augmented(sprites: Tensor) -> Tensor:
    """Premultiplied (n, 4, h, w), tinted and shifted differentiably (Zhao et al. 2020)."""
    count, _, height, width = sprites.shape
    chance = (2 * torch.rand(count, 4, 1, 1) - 1).to(sprites.device)
    colour, alpha = sprites.split([3, 1], 1)
    colour = colour.lerp(colour.mean(1, keepdim=True), SATURATION * chance[:, 3:])
    colour = (colour + alpha) * (1 + TINT * chance[:, :3]) - alpha
    reach = round(SHIFT * min(height, width))
    roomy = functional.pad(torch.cat([colour, alpha], 1), [reach] * 4)
    moves = torch.randint(2 * reach + 1, (4, 2)).tolist()
    parts = zip(roomy.chunk(4), moves, strict=False)
    return torch.cat([part[..., y : y + height, x : x + width] for part, (y, x) in parts])


def kinship(pixels: Pixels, labels: Pixels, stride: int) -> Kinship:
    """Of padded (n, h, w, 4) sprites, in the order of their (n,) classes."""
    points = families.shapes(pixels)
    family = families.families(points, labels, FAMILY)
    groups = [np.flatnonzero(family == each) for each in range(family.max() + 1)]
    centres = np.stack([points[group].mean(0) for group in groups])
    partners = families.neighbours(centres, labels[[group[0] for group in groups]], PARTNERS)
    apart = np.stack(
        [np.linalg.norm(centres[column] - centres, axis=1) for column in partners.T], 1
    )
    partners = np.where(apart > FITTING * np.median(apart[:, 1]), partners[:, :1], partners)
    along = np.stack([families.lengthwise(families.bodies(pixels[g]).mean(0)) for g in groups])

    codes, random = _codes(pixels), np.random.default_rng(0)
    places = random.standard_normal((len(pixels), AXES), np.float32)
    means = np.stack([codes[group].mean(0) for group in groups])
    axes = 0.05 * random.standard_normal((len(groups), AXES, codes.shape[1]), np.float32)
    for own, group, mean in zip(axes, groups, means, strict=True):
        left, sizes, right = np.linalg.svd(codes[group] - mean, full_matrices=False)
        rank, root = min(AXES, len(group) - 1), len(group) ** 0.5
        places[group, :rank] = left[:, :rank] * root
        own[:rank] = sizes[:rank, None] * right[:rank] / root
    cells = functional.avg_pool2d(torch.tensor(along), stride)
    return Kinship(
        torch.tensor(family),
        torch.tensor(partners),
        cells,
        *map(torch.tensor, (means, axes, places)),
    )


def _codes(pixels: Pixels) -> Pixels:
    """(n, k): principal components, from which the generator starts with most of each sprite."""
    step = max(1, round(max(pixels.shape[1:3]) / families.SIDE))
    small = premultiplied(as_batch(torch.tensor(pixels[:, ::step, ::step]), True))
    rows = (small - small.mean(0)).flatten(1).numpy()
    weights = principal_components(rows, CODE)[0]
    # Half whitened: fine detail gets a say, and the broad shape still leads.
    weights = weights / np.sqrt(weights.std(0) + 1e-3)
    return np.pad(weights / (weights.std() + 1e-6), ((0, 0), (0, max(0, AXES - weights.shape[1]))))
