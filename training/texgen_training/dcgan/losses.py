"""What the two networks are held to."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

COLOUR_WEIGHT = 3.0  # against alpha's 1
EDGE_WEIGHT = 1.5  # steps between neighbours: eyes and highlights, which colour alone blurs


def rebuilding_loss(painted: Tensor, real: Tensor) -> Tensor:
    """How far what the generator paints at each sprite's own place is from that sprite."""
    error = (painted[:, :3] - real[:, :3]) * real[:, 3:]
    edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    alpha = functional.binary_cross_entropy_with_logits(2 * painted[:, 3:], real[:, 3:])
    return COLOUR_WEIGHT * error.abs().mean() + EDGE_WEIGHT * edges + alpha


def overshoot_loss(painted: Tensor) -> Tensor:
    """Past black or white the discriminator no longer sees a colour, so nothing else holds it."""
    return ((painted[:, :3].abs() - 1).relu() * (painted[:, 3:] > 0)).mean()


def logistic_loss(verdicts: Sequence[Tensor], truth: Tensor | float) -> Tensor:
    """truth: 1 for real and -1 for drawn."""
    return torch.stack([functional.softplus(-truth * each).mean() for each in verdicts]).sum()
