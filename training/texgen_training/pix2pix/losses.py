"""The painter's reconstruction losses. Its adversarial loss is in ../gan_loss.py."""

from torch import Tensor
from torch.nn import functional

from texgen.painting.character import LINE


def cross_entropy_loss(logits: Tensor, target: Tensor) -> Tensor:
    """(n, paints, h, w) against (n, 1, h, w) palette indices. Pixels under lines are ignored."""
    rows = logits.permute(0, 2, 3, 1).flatten(0, 2)
    return functional.cross_entropy(rows, target.flatten().long(), ignore_index=LINE)


def l1_loss(output: Tensor, target: Tensor) -> Tensor:
    """(n, c + 1, h, w) against (n, c, h, w) uint8. The last plane regresses the others' error."""
    error = (output[:, :-1] - target / 255).abs()
    return error.mean() + (output[:, -1] - error.detach().amax(1)).square().mean()
