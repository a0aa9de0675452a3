"""The DCGAN's data: frames mirrored, padded and augmented, and first latent codes."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from texgen.image.arrays import Pixels
from texgen.sprites import similarity
from texgen.sprites.eigen import principal_components
from texgen.sprites.sets import Labels, SpriteSet
from texgen_export.dcgan import premultiplied

CODE_DIMS = 256  # the most that a latent code has: more reconstructs better, in a larger model
SHEET_CODE_DIMS = 64  # fewer, since the decoder's first layer grows with the frames
MIN_CLASS_TO_JUDGE = 20  # sprites; a smaller class is taken to face as the whole set does
MAX_MIRRORED = 1000  # a larger set gains less from twice the sprites than it loses in time
MIN_SIDE = 16  # that the discriminator can halve four times
SHIFT = 1 / 16  # of a side: the most that augmentation moves a sprite
TINT, SATURATION = 0.15, 0.3  # the most that it changes them


def prepare_set(sprites: SpriteSet, stride: int) -> tuple[Pixels, Labels]:
    """(n, frames, h, w, 4) uint8 and (n,) labels, sorted by class.

    Padding below and to the right fills whole cells.
    """
    if sprites.layout:
        frames, labels = sprites.layout.frames(sprites.pixels), sprites.labels
    else:
        pixels, labels = _with_mirror_images(sprites)
        frames = pixels[:, None]
    order = labels.argsort(kind="stable")
    padding = [(0, max(MIN_SIDE, -(-n // stride) * stride) - n) for n in frames.shape[2:4]]
    return np.pad(frames[order], [(0, 0), (0, 0), *padding, (0, 0)]), labels[order]


def _with_mirror_images(sprites: SpriteSet) -> tuple[Pixels, Labels]:
    """Classes that face both ways gain flips."""
    pixels, labels = sprites.pixels, sprites.labels
    flipped = (pixels != pixels[:, :, ::-1]).any((1, 2, 3)) & (len(pixels) <= MAX_MIRRORED)
    is_fixed = similarity.faces_one_way(pixels)
    for label, count in enumerate(sprites.counts):
        own = labels == label
        if similarity.faces_one_way(pixels[own]) or (is_fixed and count < MIN_CLASS_TO_JUDGE):
            flipped[own] = False
    pixels = np.concatenate([pixels, pixels[flipped, :, ::-1]])
    labels = np.concatenate([labels, labels[flipped]])
    return pixels, labels


def as_batch(pixels: Tensor, is_smooth: bool) -> Tensor:
    """(n, h, w, 4) uint8 -> (n, 4, h, w): colour in -1..1, and alpha in 0..1."""
    colour, alpha = (pixels.permute(0, 3, 1, 2) / 255).split([3, 1], 1)
    return torch.cat([2 * colour - 1, alpha if is_smooth else alpha.round()], 1)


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


def first_latent_codes(frames: Pixels) -> Tensor:
    """(n, frames, h, w, 4) -> (n, k) principal components of the first frames."""
    step = similarity.thumbnail_step(frames.shape[2:4])
    small = premultiplied(as_batch(torch.tensor(frames[:, 0, ::step, ::step]), True))
    rows = (small - small.mean(0)).flatten(1).numpy()
    weights = principal_components(rows, SHEET_CODE_DIMS if frames.shape[1] > 1 else CODE_DIMS)[0]
    # Whitened, so that a step on one sprite disturbs the others least.
    weights = weights / (weights.std(0) + 1e-3)
    return torch.tensor(weights / (weights.std() + 1e-6))
