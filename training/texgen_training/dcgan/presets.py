"""How large a network to train, for each size of sprite and each kind of hardware."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """widths: the generator's channels at each scale, coarse to fine. critic: the discriminator's,
    fine to coarse. batch: sprites rebuilt at each step, and as many drawn. minutes: the default
    budget.
    """

    widths: list[int]
    critic: list[int]
    batch: int
    minutes: float

    @property
    def stride(self) -> int:
        """Pixels a side for each cell of the generator's first layer."""
        return int(2 ** (len(self.widths) - 1))


def choose_preset(side: int, gpu: bool) -> Preset:
    return {
        (False, False): Preset([128, 64, 32], [64, 96, 128, 128], 16, 10.0),
        (False, True): Preset([256, 128, 64], [96, 128, 256, 256], 64, 5.0),
        (True, False): Preset([96, 48, 32, 16], [24, 48, 96, 96, 96], 8, 20.0),
        (True, True): Preset([256, 128, 64, 32], [64, 96, 128, 256, 256], 32, 10.0),
    }[side > 48, gpu]
