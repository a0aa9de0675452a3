"""The U-Net (Ronneberger et al. 2015) and the PatchGAN (Isola et al. 2017)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen.painting.character import Character
from texgen_export.graph import Value, op
from texgen_export.layers import apply
from texgen_export.pix2pix import PaintNetwork
from texgen_export.pix2pix.hints import POLLS, SEEN

UNHEARD = 0.02  # the share that a paint has with no vote, so that the network can still choose it
SHARES = SEEN + POLLS  # the first plane of the hints that is a paint's share
FINE_LEVELS = 2  # that have two convolutions on the way up; coarser ones gain nothing from it


def _block(before: int, after: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True)
    )


class UNet(PaintNetwork):
    """With a palette it gives its own logits, and how much to heed each poll at each pixel."""

    def __init__(self, character: Character, widths: list[int]) -> None:
        super().__init__()
        self.paints = character.planes if character.paints else 0
        self.stride = 2 ** (len(widths) - 1)
        if self.paints:
            self.stem = nn.Conv2d(SHARES + POLLS * self.paints, widths[0], 1)
        else:
            self.stem = nn.Conv2d(character.channels, widths[0], 3, padding=1)
        coarser = (nn.Sequential(_block(a, b, 2), _block(b, b)) for a, b in pairwise(widths))
        self.down = nn.ModuleList([_block(widths[0], widths[0]), *coarser])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(
            nn.Sequential(*(_block(width, width) for _ in range(1 + (level < FINE_LEVELS))))
            for level, width in enumerate(widths[:-1])
        )
        self.head = nn.Conv2d(widths[0], character.planes + POLLS * bool(self.paints), 1)
        # It starts by following the votes, so even the shortest run paints well.
        with torch.no_grad():
            self.head.weight.zero_()
            self.head.get_parameter("bias").zero_()[character.planes :] = torch.tensor(
                [0.6, 0.6, 0.1] if self.paints else []
            )

    def forward(self, planes: Tensor) -> Tensor:
        x, skipped = self.stem(planes), []
        for level in self.down:
            skipped.append(x := level(x))
        for narrow, up, skip in reversed(list(zip(self.narrow, self.up, skipped, strict=False))):
            x = up(skip + functional.interpolate(narrow(x), scale_factor=2.0))
        out: Tensor = self.head(x)
        if not self.paints:
            return out
        logits, votes = out[:, : self.paints], (planes[:, SHARES:] + UNHEARD).log()
        for heed, poll in zip(
            out[:, self.paints :].split(1, 1), votes.chunk(POLLS, 1), strict=True
        ):
            logits = torch.addcmul(logits, heed, poll)
        return logits

    def graph(self, planes: Value) -> Value:
        x, skipped, count = apply(self.stem, planes), [], self.paints
        for level in self.down:
            skipped.append(x := apply(level, x))
        for narrow, up, skip in reversed(list(zip(self.narrow, self.up, skipped, strict=False))):
            x = apply(up, skip + op("Resize", apply(narrow, x), None, [1.0, 1.0, 2.0, 2.0]))
        out = apply(self.head, x)
        if not count:
            return out
        logits, votes = out.cut(0, count, 1), op("Log", planes.cut(SHARES, None, 1) + UNHEARD)
        for poll in range(POLLS):
            heed = out.cut(count + poll, count + poll + 1, 1)
            logits = logits + heed * votes.cut(poll * count, (poll + 1) * count, 1)
        return logits


def patch_critic(planes: int, width: int) -> nn.Sequential:
    """Lines and paint together -> a verdict on each patch of about 35 pixels."""
    layers: list[nn.Module] = []
    for before, after in pairwise([planes, width, 2 * width, 4 * width]):
        layers += [nn.Conv2d(before, after, 4, 2, 1), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(4 * width, 1, 3))
