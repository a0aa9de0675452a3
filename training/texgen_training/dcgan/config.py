"""A DCGAN's options, its size for each sprite size and hardware, and what a run keeps of both."""

from dataclasses import dataclass

from texgen.sprites.sampler import Learned

from ..learner import TrainConfig

SMALL_SIDE = 48  # pixels; larger sprites get one more scale
EPOCHS = 250  # of reconstruction: with fewer, eyes go missing and a sheet's colours flicker
MIN_STEPS, MAX_STEPS = 1500, 24_000  # the seam network and the discriminator need the first


@dataclass(frozen=True, kw_only=True)
class DcganConfig(TrainConfig):
    """Its data is a `SpriteSet`."""


@dataclass(frozen=True)
class Preset:
    widths: list[int]  # the generator's channels at each scale, coarse to fine
    discriminator_widths: list[int]  # fine to coarse
    batch: int  # frames spliced at each step; twice as many are reconstructed

    @property
    def stride(self) -> int:
        """Pixels a side for each cell of the generator's first layer."""
        return int(2 ** (len(self.widths) - 1))


@dataclass(frozen=True)
class Settings:
    """Stored in the checkpoint."""

    preset: Preset
    learned: Learned
    mirrored: bool
    trained_on: list[str]
    credit: str


def default_steps(frames: int, preset: Preset) -> int:
    """The budget of a set with that many frames in all."""
    return min(MAX_STEPS, max(MIN_STEPS, EPOCHS * frames // (2 * preset.batch)))


def choose_preset(side: int, gpu: bool) -> Preset:
    if side <= SMALL_SIDE:
        return Preset(
            widths=[256, 128, 64] if gpu else [128, 64, 32],
            discriminator_widths=[64, 96, 128, 128] if gpu else [32, 64, 96, 96],
            batch=64 if gpu else 16,
        )
    return Preset(
        widths=[256, 128, 64, 32] if gpu else [96, 48, 32, 16],
        discriminator_widths=[64, 96, 128, 256, 256] if gpu else [24, 48, 96, 96, 96],
        batch=32 if gpu else 8,
    )
