"""The two tasks' configs and presets."""

from dataclasses import dataclass, replace

from ..learner import TrainConfig

STEPS = {"maps": 12_600, "delight": 11_440}  # a run's default, which the bundled models took


@dataclass(frozen=True, kw_only=True)
class MapsConfig(TrainConfig):
    pass


@dataclass(frozen=True, kw_only=True)
class DelightConfig(TrainConfig):
    pass


@dataclass(frozen=True)
class Preset:
    """widths: the generator's, finest first. crop: the side of an example.

    adversarial_weight: the adversarial gradient's norm over the reconstruction loss's. More gives
    crisper relief, and more of it where there is none.
    adversarial_start: the first step that uses it, as it adds nothing while the relief is wrong.
    """

    widths: list[int]
    batch: int
    crop: int
    adversarial_weight: float
    adversarial_start: int


@dataclass(frozen=True)
class Settings:
    preset: Preset
    seed: int
    names: list[str]  # of the scans
    trained_on: list[str]
    credit: str


PRESETS = {
    "maps": Preset(
        widths=[32, 48, 64, 96, 128],
        batch=8,
        crop=128,
        adversarial_weight=0.1,
        adversarial_start=11_500,
    ),
    "delight": Preset(
        widths=[16, 32, 48, 64, 96],
        batch=8,
        crop=128,
        adversarial_weight=0.05,
        adversarial_start=13_000,
    ),
}


def choose_preset(task: str, is_gpu: bool) -> Preset:
    """Examples are lit on the CPU, so a GPU gets only a somewhat larger batch."""
    return replace(PRESETS[task], batch=16) if is_gpu else PRESETS[task]
