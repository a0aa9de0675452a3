"""The DCGAN's losses."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ..gan_loss import logistic_loss
from .palettes import nearness

COLOUR_WEIGHT = 3.0  # against alpha's 1
EDGE_WEIGHT = 1.5  # of the gradient loss: keeps highlights, which L1 alone blurs
ACCENT_WEIGHT = 10.0  # of the cubed error: keeps an eye of one pixel, which L1 alone gives up
PALETTE_WEIGHT, PALETTE_TEMPERATURE = 0.5, 0.02  # more tells close shades apart, and far ones less
SEAM_LENGTH_COST = 0.05  # for each pixel edge: more gives straighter seams


def reconstruction_loss(output: Tensor, real: Tensor) -> Tensor:
    """(n, 4, h, w) each: L1 and L3 on colour, L1 on its gradients, and cross-entropy on alpha."""
    error = (output[:, :3] - real[:, :3]) * real[:, 3:]
    edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    alpha = functional.binary_cross_entropy_with_logits(2 * output[:, 3:], real[:, 3:])
    colour = COLOUR_WEIGHT * error.abs().mean() + ACCENT_WEIGHT * error.norm(dim=1).pow(3).mean()
    loss: Tensor = colour + EDGE_WEIGHT * edges + alpha
    return loss


def palette_loss(output: Tensor, real: Tensor, palettes: Tensor) -> Tensor:
    """Cross-entropy of each pixel's index in its (n, k, 3) palette, to which it will be snapped."""
    ours, theirs = (nearness(each[:, :3].flatten(2).mT, palettes) for each in (output, real))
    logits = (ours / PALETTE_TEMPERATURE).log_softmax(2)
    losses = -logits.gather(2, theirs.argmax(2, keepdim=True))[..., 0]
    return PALETTE_WEIGHT * (losses * real[:, 3].flatten(1)).mean()


def seam_loss(upper: Tensor, lower: Tensor, is_upper: Tensor) -> Tensor:
    """The expected graph-cut energy (Kwatra et al. 2003) for each pixel of a side.

    upper, lower: premultiplied (n, 4, h, w). is_upper: (n, 1, h, w) probabilities.
    """
    difference, energy = (upper - lower).abs().mean(1, keepdim=True), []
    for axis in (2, 3):
        gaps, sides = difference.unfold(axis, 2, 1), is_upper.unfold(axis, 2, 1)
        is_cut = sides.sum(4) - 2 * sides[..., 0] * sides[..., 1]
        energy.append((is_cut * (gaps.sum(4) + SEAM_LENGTH_COST)).sum())
    return torch.stack(energy).sum() / (len(upper) * max(upper.shape[2:]))


def adversarial_loss(logits: Sequence[Tensor], target: Tensor | float) -> Tensor:
    """The logistic GAN loss, summed over the discriminator's heads."""
    return torch.stack([logistic_loss(each, target) for each in logits]).sum()
