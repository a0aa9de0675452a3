"""Pix2Pix's options, its size for each kind of art and hardware, and what a run keeps of both."""

from dataclasses import dataclass

from texgen.painting.character import Character

from ..learner import TrainConfig

PALETTE_STEPS, SMOOTH_STEPS = 500, 3000  # of a default run; art with a palette gains nothing after


@dataclass(frozen=True, kw_only=True)
class Pix2PixConfig(TrainConfig):
    """Its data is `KeyFrames`."""


@dataclass(frozen=True)
class Preset:
    widths: list[int]  # the U-Net's channels at each scale, fine to coarse
    crop: int  # the side of a training sample, in pixels
    batch: int
    adversarial_weight: float = 0.0  # smooth art only: its gradient's norm against the L1 loss's


@dataclass(frozen=True)
class Settings:
    """Stored in the checkpoint. held_out: the frames of the validation set."""

    preset: Preset
    character: Character
    held_out: list[int]
    seed: int
    trained_on: list[str]
    credit: str


def choose_preset(is_smooth: bool, gpu: bool) -> Preset:
    if is_smooth:
        return Preset(
            widths=[32, 64, 128, 192, 256, 256] if gpu else [16, 32, 48, 64, 96, 96],
            crop=192 if gpu else 96,
            batch=16 if gpu else 4,
            adversarial_weight=0.3,
        )
    return Preset(
        widths=[32, 48, 64, 96, 128] if gpu else [24, 32, 48, 64, 96],
        crop=96 if gpu else 64,
        batch=16 if gpu else 6,
    )
