"""The generator and the discriminator.

Noise over a whole small set gives blobs. So the noise first picks a family of sprites with about
one shape, and a second family that fits it. Each gives a coarse map of features, the two are
joined across the long axis, as a hilt to a blade, and convolutions draw one sprite from the join.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from texgen_export.dcgan import Critic, SpriteNetwork
from texgen_export.graph import Value, concat, constant, op
from texgen_export.layers import Doubling, apply, weights

from .data import AXES, PARTNERS, Kinship
from .presets import Preset

SLOPE = 0.2
FEATURES = 4096  # in the coarse map, where it has few enough cells
ANCHORS = 16  # that a family's noise is drawn towards
FREEDOM = 0.3  # share of the noise that is left as it is: more is newer, and blurrier
GRIP = 2.0  # how sharply the noise chooses among anchors
TRAVEL = 4.0  # how much faster than its key an anchor moves
JOIN, STRAY, SHARPNESS = 0.2, 0.25, 6.0  # where along the axis families meet, in deviations
NOISE = 4 + 2 * AXES  # family, partner, which end, where the join is; then each family's axes


class Generator(SpriteNetwork):
    noise = NOISE
    family: Tensor
    partners: Tensor
    along: Tensor
    counts: Tensor

    def __init__(self, preset: Preset, kin: Kinship, counts: Tensor) -> None:
        """counts: how many of `kin.family` are of each class."""
        super().__init__()
        for name in ("family", "partners", "along"):
            self.register_buffer(name, getattr(kin, name).clone())
        self.register_buffer("counts", counts.clone())
        self.means, self.axes = nn.Parameter(kin.means.clone()), nn.Parameter(kin.axes.clone())
        self.keys = nn.Parameter(torch.randn(len(kin.means), ANCHORS, AXES) / AXES**0.5)
        self.moves = nn.Parameter(torch.zeros_like(self.keys))
        rows, columns = kin.along.shape[1:]
        depth, first = min(64, max(24, FEATURES // (rows * columns))), preset.widths[0]
        self.shape = rows, columns, depth
        self.spread = nn.Linear(kin.means.shape[1], rows * columns * depth)
        self.near = nn.Sequential(nn.BatchNorm2d(depth), *_layer(nn.Conv2d, depth, first * 3 // 4))
        # Lets each part take its colours from the whole.
        self.whole = nn.Conv2d(first * 3 // 4, first * 3 // 4, 1)
        layers = _layer(nn.Conv2d, first * 3 // 4, first)
        for scale, (coarse, fine) in enumerate(pairwise(preset.widths), 2):
            layers += _layer(Doubling, coarse, fine)
            layers += _layer(nn.Conv2d, fine, fine) if scale < len(preset.widths) else []
        self.body = nn.Sequential(*layers, nn.Conv2d(preset.widths[-1], 4, 3, padding=1))

    def coarse(self, family: Tensor, place: Tensor) -> Tensor:
        """(n,) and (n, AXES) -> (n, rows, columns, depth)."""
        place = functional.normalize(place, dim=1)[:, None] * AXES**0.5
        keys = self.keys[family]
        chosen = (GRIP * (place * keys).sum(2, keepdim=True)).softmax(1)
        place = FREEDOM * place[:, 0] + (chosen * (keys + TRAVEL * self.moves[family])).sum(1)
        code = self.means[family] + (place[..., None] * self.axes[family]).sum(1)
        features: Tensor = self.spread(code)
        return features.view(-1, *self.shape)

    def joined(self, noise: Tensor, classes: Tensor) -> Tensor:
        """(n, NOISE) and (n,) -> (n, rows, columns, depth)."""
        share, counts = torch.special.ndtr(noise[:, :2]).clamp(max=0.99999), self.counts[classes]
        ours = self.family[self.counts.cumsum(0)[classes] - counts + (share[:, 0] * counts).long()]
        theirs = self.partners[ours, (share[:, 1] * PARTNERS).long()]
        first, second = self.coarse(
            torch.cat([ours, theirs]), torch.cat(noise[:, 4:].chunk(2, 1))
        ).chunk(2)
        end, stray = noise[:, 2, None, None], noise[:, 3, None, None]
        past = torch.sigmoid(SHARPNESS * (self.along[ours] * end.sign() - JOIN - STRAY * stray))
        return first.lerp(second, past[..., None].to(first.dtype))

    def paint(self, coarse: Tensor) -> Tensor:
        """-> (n, 4, h, w): colour of about -1..1, and half the logit of alpha."""
        x = self.near(coarse.permute(0, 3, 1, 2))
        painted: Tensor = self.body(x + self.whole(x.mean((2, 3), keepdim=True)))
        return painted.float()

    def forward(self, noise: Tensor, classes: Tensor) -> Tensor:
        return self.paint(self.joined(noise, classes))

    def graph(self, noise: Value, classes: Value) -> Value:
        family, partners, counts = (t.numpy() for t in (self.family, self.partners, self.counts))
        share = op("Min", 0.5 + 0.5 * op("Erf", noise.cut(0, 2, 1) * 0.5**0.5), 0.99999)
        within = op("Floor", share.take(0, 1) * constant(counts).take(classes).real()).whole()
        ours = constant(family).take(constant(counts.cumsum() - counts).take(classes) + within)
        partner = op("Floor", share.take(1, 1) * float(PARTNERS)).whole()
        theirs = constant(partners.ravel()).take(ours * PARTNERS + partner)
        first = self._coarse_graph(ours, noise.cut(4, 4 + AXES, 1))
        second = self._coarse_graph(theirs, noise.cut(4 + AXES, None, 1))
        end, stray = (noise.take(column, 1).unsqueeze(1, 2) for column in (2, 3))
        along = weights(self.along).take(ours) * op("Sign", end)
        past = op("Sigmoid", SHARPNESS * (along - JOIN - STRAY * stray)).unsqueeze(3)
        x = apply(self.near, (first + past * (second - first)).transpose(0, 3, 1, 2))
        return apply(self.body, x + apply(self.whole, op("GlobalAveragePool", x)))

    def _coarse_graph(self, family: Value, place: Value) -> Value:
        place = place * (AXES**0.5 / op("Max", (place * place).sum(1, keep=True).sqrt(), 1e-12))
        keys, moves, means, axes = (
            weights(each).take(family) for each in (self.keys, self.moves, self.means, self.axes)
        )
        chosen = op("Softmax", GRIP * (place.unsqueeze(1) * keys).sum(2, keep=True), axis=1)
        place = FREEDOM * place + (chosen * (keys + TRAVEL * moves)).sum(1)
        code = means + (place.unsqueeze(2) * axes).sum(1)
        return apply(self.spread, code).reshape(-1, *self.shape)


class Discriminator(Critic):
    """It judges each small patch, and the whole sprite given its class."""

    balance: Tensor

    def __init__(self, preset: Preset, classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for depth, (before, after) in enumerate(pairwise([4, *preset.critic])):
            halving = nn.Conv2d(before, after, 4 if depth < 2 else 3, 2, 1)
            nn.init.kaiming_normal_(halving.weight, SLOPE)
            layers += [halving, nn.LeakyReLU(SLOPE, inplace=True)]
        self.near, self.far = nn.Sequential(*layers[:-4]), nn.Sequential(*layers[-4:])
        self.patch = nn.Conv2d(preset.critic[-3], 1, 1)
        self.whole = nn.Linear(preset.critic[-1], 1)
        self.classes = nn.Parameter(torch.zeros(classes, preset.critic[-1]))
        self.register_buffer("balance", torch.ones(2))  # what each verdict counts for in a score

    def verdicts(self, sprites: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """Premultiplied (n, 4, h, w) -> logits for (n, patches) and (n, 1)."""
        near = self.near(sprites.contiguous(memory_format=torch.channels_last))
        far = self.far(near).mean((2, 3)).float()
        whole = self.whole(far).float() + (far * self.classes[classes]).sum(1, keepdim=True)
        return self.patch(near).float().flatten(1), whole

    def forward(self, sprites: Tensor, classes: Tensor) -> Tensor:
        return torch.stack([v.mean(1) for v in self.verdicts(sprites, classes)], 1) @ self.balance

    def graph(self, sprites: Value, classes: Value) -> Value:
        near = apply(self.near, sprites)
        far = apply(self.far, near).mean(2, 3)
        own = (far * weights(self.classes).take(classes)).sum(1, keep=True)
        patches = apply(self.patch, near).mean(2, 3)
        return concat([patches, apply(self.whole, far) + own], 1) @ weights(self.balance)


def _layer(kind: type[nn.Conv2d], before: int, after: int) -> list[nn.Module]:
    convolution = kind(before, after, 3, padding=1, bias=False)
    return [convolution, nn.BatchNorm2d(after), nn.LeakyReLU(SLOPE, inplace=True)]
