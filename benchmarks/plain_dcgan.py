"""The DCGAN of Radford et al. (2016) at 32×32, with a fourth channel for alpha."""

import time

import numpy as np
import torch
from torch import nn
from torch.nn.functional import softplus

from texgen.sprites.sampler import Learned
from texgen_training.hardware import choose_hardware

NOISE, BATCH, WIDTH = 100, 64, 64


def _networks() -> tuple[nn.Module, nn.Module]:
    def up(before, after, *shape):
        return (
            nn.ConvTranspose2d(before, after, 4, *shape, bias=False),
            nn.BatchNorm2d(after),
            nn.ReLU(True),
        )

    def down(before, after):
        return (
            nn.Conv2d(before, after, 4, 2, 1, bias=False),
            nn.BatchNorm2d(after),
            nn.LeakyReLU(0.2, True),
        )

    generator = nn.Sequential(
        *up(NOISE, 4 * WIDTH),
        *up(4 * WIDTH, 2 * WIDTH, 2, 1),
        *up(2 * WIDTH, WIDTH, 2, 1),
        nn.ConvTranspose2d(WIDTH, 4, 4, 2, 1),
        nn.Tanh(),
    )
    discriminator = nn.Sequential(
        nn.Conv2d(4, WIDTH, 4, 2, 1),
        nn.LeakyReLU(0.2, True),
        *down(WIDTH, 2 * WIDTH),
        *down(2 * WIDTH, 4 * WIDTH),
        nn.Conv2d(4 * WIDTH, 1, 4),
    )
    for layer in [*generator, *discriminator]:
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.normal_(layer.weight, 0, 0.02)
    return tuple(each.to(memory_format=torch.channels_last) for each in (generator, discriminator))


class PlainDcgan:
    """Trained at the same precision as ours. As a `SpriteSampler`, it gets our finishing too."""

    noise, device = NOISE, "cpu"

    def __init__(self, sprites, minutes: float) -> None:
        torch.manual_seed(0)
        self.learned, hardware, self.steps = Learned.of(sprites), choose_hardware("cpu"), 0
        real = torch.tensor(sprites.pixels).permute(0, 3, 1, 2) / 127.5 - 1
        self.generator, self.discriminator = generator, discriminator = _networks()
        adams = [
            torch.optim.Adam(n.parameters(), 2e-4, (0.5, 0.999), fused=True)
            for n in (generator, discriminator)
        ]
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end:
            with hardware.autocast():
                fake, some = (
                    generator(torch.randn(BATCH, NOISE, 1, 1)),
                    real[torch.randint(len(real), (BATCH,))],
                )
                discriminator.requires_grad_(True)
                loss = (
                    softplus(-discriminator(some).float()).mean()
                    + softplus(discriminator(fake.detach()).float()).mean()
                )
            _descend(adams[1], loss)
            with hardware.autocast():
                loss = softplus(-discriminator.requires_grad_(False)(fake).float()).mean()
            _descend(adams[0], loss)
            self.steps += 1

    @torch.no_grad()
    def sample(self, noise, classes=None):
        drawn = self.generator.eval()(torch.tensor(noise)[..., None, None])
        pixels = (drawn.permute(0, 2, 3, 1) * 127.5 + 128).numpy().astype(np.uint8)
        return pixels, self.discriminator.eval()(drawn).flatten().numpy()


def _descend(adam, loss) -> None:
    adam.zero_grad()
    loss.backward()
    adam.step()
