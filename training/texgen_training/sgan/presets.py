"""How large a network to train, for each job and each kind of hardware."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """widths: the generator's channels at each scale, coarse to fine; depth: its convolutions at
    each. critic: the discriminator's first width. crop: the side of a training sample, in pixels.
    stages: how deep the feature network looks. minutes: the default budget. pixels: the most photo
    that this budget learns well.
    """

    widths: list[int]
    depth: int
    critic: int
    batch: int
    crop: int
    stages: int
    learning_rate: float
    adversarial: float
    minutes: float
    pixels: int


def choose_preset(detail: bool, gpu: bool) -> Preset:
    """With the detail stage the network draws only a layout, at 16 pixels a cell."""
    return {
        (True, False): Preset([64, 64, 64, 32, 16], 1, 32, 4, 64, 2, 6e-3, 0.1, 1.0, 2048**2),
        (True, True): Preset([96, 96, 96, 48, 24], 1, 64, 32, 64, 2, 4e-3, 0.1, 1.0, 2048**2),
        (False, False): Preset([64, 64, 64, 48, 32, 16], 1, 32, 2, 128, 3, 6e-3, 0.1, 4.0, 1024**2),
        (False, True): Preset(
            [256, 256, 192, 128, 64, 32], 2, 64, 8, 256, 3, 2e-3, 0.1, 10.0, 2048**2
        ),
    }[detail, gpu]
