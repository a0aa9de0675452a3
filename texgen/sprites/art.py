"""The palette and pivot that a set's sprites share, which its models keep too."""

from dataclasses import dataclass

import numpy as np

from ..image.arrays import Pixels


@dataclass(frozen=True)
class Art:
    """A set's style, which new sprites are finished in."""

    palette: list[str]  # the set's colours as rrggbb; empty for smooth art
    colours: int  # how many of them one sprite uses
    pivot: list[float]  # shares of the canvas, from its top left

    @property
    def stands(self) -> bool:
        """Whether the sprites have their feet on one floor."""
        return self.pivot[1] > 0.5

    def rgb(self) -> Pixels:
        return np.frombuffer(bytes.fromhex("".join(self.palette)), np.uint8).reshape(-1, 3)
