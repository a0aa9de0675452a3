"""How large a network to train, for each kind of art and of hardware."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """widths: the U-Net's channels at each scale, fine to coarse. crop: a side of what it learns
    from, `batch` at a step. adversarial: the length of that loss's gradient against the other's;
    with 0 there is no discriminator. minutes: the default budget."""

    widths: list[int]
    crop: int
    batch: int
    adversarial: float
    minutes: float


def choose_preset(is_smooth: bool, gpu: bool) -> Preset:
    return {
        (False, False): Preset([24, 32, 48, 64, 96], 64, 6, 0.0, 4.0),
        (False, True): Preset([32, 48, 64, 96, 128], 96, 16, 0.0, 4.0),
        (True, False): Preset([16, 32, 48, 64, 96, 96], 96, 4, 0.3, 10.0),
        (True, True): Preset([32, 64, 128, 192, 256, 256], 192, 16, 0.3, 10.0),
    }[is_smooth, gpu]
