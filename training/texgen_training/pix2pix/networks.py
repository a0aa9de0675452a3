"""Pix2Pix (Isola et al. 2017): a U-Net generator (Ronneberger et al. 2015) and a conditional
PatchGAN discriminator.

Departures, for learning from a dozen frames:
- Art with a palette has a k-NN prior and no discriminator, which measured no better. Each pixel is
  classified with cross-entropy. The U-Net sees the prior (texgen_export/knn_prior.py), and gives
  its own logits and a gate for each of the prior's log-probabilities, which are added to them.
- Smooth art keeps the paper's L1 and adversarial losses, with the adversarial gradient scaled to
  the L1 loss's. One more output plane predicts the error, so that doubtful areas can be shown.
- Skip connections are added, not concatenated, and there is no dropout: a frame has one answer.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen.painting.character import Character
from texgen_export.graph import Value, op
from texgen_export.knn_prior import LINE_PLANES, PRIORS
from texgen_export.layers import apply
from texgen_export.pix2pix import PaintGenerator

EPSILON = 0.02  # added to the prior, so that the generator can choose a paint that it rules out
FIRST_PRIOR_PLANE = LINE_PLANES + PRIORS  # the first input plane that holds a prior's probabilities
FINE_LEVELS = 2  # that have two convolutions on the way up; coarser ones gain nothing from it


def _block(before: int, after: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(True))


class UNetGenerator(PaintGenerator):
    """With a palette: the k-NN prior's planes -> logits. Else lines -> paint and its error."""

    def __init__(self, character: Character, widths: list[int]) -> None:
        super().__init__()
        self.paints = character.planes if character.paints else 0
        self.stride = 2 ** (len(widths) - 1)
        if self.paints:
            self.stem = nn.Conv2d(FIRST_PRIOR_PLANE + PRIORS * self.paints, widths[0], 1)
        else:
            self.stem = nn.Conv2d(character.channels, widths[0], 3, padding=1)
        coarser = (nn.Sequential(_block(a, b, 2), _block(b, b)) for a, b in pairwise(widths))
        self.down = nn.ModuleList([_block(widths[0], widths[0]), *coarser])
        self.reduce = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(
            nn.Sequential(*(_block(width, width) for _ in range(1 + (level < FINE_LEVELS))))
            for level, width in enumerate(widths[:-1])
        )
        self.head = nn.Conv2d(widths[0], character.planes + PRIORS * bool(self.paints), 1)
        # The gates start by following the prior, so even the shortest run paints well.
        with torch.no_grad():
            self.head.weight.zero_()
            gates = self.head.get_parameter("bias").zero_()[character.planes :]
            gates[:] = torch.tensor([0.6, 0.6, 0.1] if self.paints else [])

    def forward(self, planes: Tensor) -> Tensor:
        x, skips = self.stem(planes), []
        for level in self.down:
            skips.append(x := level(x))
        for reduce, up, skip in reversed(list(zip(self.reduce, self.up, skips, strict=False))):
            x = up(skip + functional.interpolate(reduce(x), scale_factor=2.0))
        out: Tensor = self.head(x)
        if not self.paints:
            return out
        logits, gates = out[:, : self.paints], out[:, self.paints :]
        log_priors = (planes[:, FIRST_PRIOR_PLANE:] + EPSILON).log()
        for gate, prior in zip(gates.split(1, 1), log_priors.chunk(PRIORS, 1), strict=True):
            logits = torch.addcmul(logits, gate, prior)
        return logits

    def to_onnx(self, planes: Value) -> Value:
        x, skips, count = apply(self.stem, planes), [], self.paints
        for level in self.down:
            skips.append(x := apply(level, x))
        for reduce, up, skip in reversed(list(zip(self.reduce, self.up, skips, strict=False))):
            x = apply(up, skip + op("Resize", apply(reduce, x), None, [1.0, 1.0, 2.0, 2.0]))
        out = apply(self.head, x)
        if not count:
            return out
        logits = out.slice(0, count, 1)
        log_priors = op("Log", planes.slice(FIRST_PRIOR_PLANE, None, 1) + EPSILON)
        for prior in range(PRIORS):
            gate = out.slice(count + prior, count + prior + 1, 1)
            logits = logits + gate * log_priors.slice(prior * count, (prior + 1) * count, 1)
        return logits


class PatchDiscriminator(nn.Sequential):
    """A PatchGAN: lines and paint together -> a logit for each patch of about 35 pixels."""

    def __init__(self, planes: int, width: int) -> None:
        layers: list[nn.Module] = []
        for before, after in pairwise([planes, width, 2 * width, 4 * width]):
            layers += [nn.Conv2d(before, after, 4, 2, 1), nn.LeakyReLU(0.2)]
        super().__init__(*layers, nn.Conv2d(4 * width, 1, 3))
