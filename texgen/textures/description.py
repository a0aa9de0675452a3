"""The metadata of a texture model. docs/model-format.md is the full account."""

import math
from dataclasses import dataclass

from .. import limits
from ..image.arrays import DEPTHS
from ..models.description import Metadata
from .material import MAPS


@dataclass(frozen=True)
class MapLayout:
    """One named map: which of the graph's channels it is, and the bits to keep it at."""

    name: str
    channels: list[int]
    depth: int


@dataclass(frozen=True)
class Description(Metadata):
    """Of a texture model. stride: `size` must be a multiple of it. halo: pixels around a window
    that the graph works out too. chunk: a side of `window` that keeps memory low. waves: the
    photo's pattern, (2, 2) cycles a pixel.
    """

    KIND = "sgan"

    maps: list[MapLayout]
    stride: int
    halo: int
    chunk: int
    waves: list[list[float]]
    holds_photo: bool

    def check(self) -> None:
        names = [layout.name for layout in self.maps]
        if names[:1] != ["color"] or len(set(names)) < len(names):
            raise ValueError("its maps must differ, and start with color")
        for layout in self.maps:
            if len(layout.channels) != MAPS.get(layout.name) or layout.depth not in DEPTHS:
                raise ValueError(f"the map {layout.name!r:.40} is not one that texgen knows")
        if not (1 <= self.stride <= 256 and 32 <= self.chunk <= 4096):
            raise ValueError("its stride or chunk is out of range")
        if not 0 <= self.halo <= limits.PHOTO_SIDE:
            raise ValueError("its halo is out of range")
        if [len(wave) for wave in self.waves] != [2, 2] or not all(
            math.hypot(*wave) <= 1 for wave in self.waves
        ):
            raise ValueError("its waves are out of range")
