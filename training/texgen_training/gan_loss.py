"""The logistic, or non-saturating, GAN loss (Goodfellow et al. 2014)."""

from torch import Tensor
from torch.nn import functional

REAL, FAKE = 1.0, -1.0


def logistic_loss(logits: Tensor, target: Tensor | float) -> Tensor:
    """A discriminator's logits against REAL or FAKE. A generator's loss calls its fakes REAL."""
    return functional.softplus(-target * logits).mean()
