"""The DCGAN's losses."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ..gan_loss import logistic_loss

COLOUR_WEIGHT = 3.0  # against alpha's 1
EDGE_WEIGHT = 1.5  # of the gradient loss: keeps eyes and highlights, which L1 alone blurs


def reconstruction_loss(output: Tensor, real: Tensor) -> Tensor:
    """(n, 4, h, w) each: L1 on colour and on its gradients, and cross-entropy on alpha."""
    error = (output[:, :3] - real[:, :3]) * real[:, 3:]
    edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    alpha = functional.binary_cross_entropy_with_logits(2 * output[:, 3:], real[:, 3:])
    return COLOUR_WEIGHT * error.abs().mean() + EDGE_WEIGHT * edges + alpha


def overshoot_loss(output: Tensor) -> Tensor:
    """Penalises colour past black or white, where the clamp leaves it no other gradient."""
    return ((output[:, :3].abs() - 1).relu() * (output[:, 3:] > 0)).mean()


def adversarial_loss(logits: Sequence[Tensor], target: Tensor | float) -> Tensor:
    """The logistic GAN loss, summed over the discriminator's heads."""
    return torch.stack([logistic_loss(each, target) for each in logits]).sum()
