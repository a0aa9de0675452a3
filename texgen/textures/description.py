"""The metadata of a texture (spatial GAN) model. See docs/model-format.md."""

import json
import math
from dataclasses import dataclass

from .. import limits
from ..image.arrays import DEPTHS
from ..models.description import Metadata
from .material import MAPS, Pattern

METRES = (0.001, 100_000.0)  # the least and most width of a material


@dataclass(frozen=True)
class MapLayout:
    """One named map: its channels in the graph's output, and the bit depth to save it at."""

    name: str
    channels: list[int]
    depth: int


@dataclass(frozen=True)
class Description(Metadata):
    """A texture model's metadata.

    stride: the graph's `size` input must be a multiple of it.
    halo: pixels of context around a `window` that the graph computes too.
    chunk: a `window` side that keeps memory low.
    waves: (2, 2) lattice frequencies of the photo's pattern in cycles per pixel; zero if none.
    holds_photo: the graph embeds the photo, and quilts from it or lays its stones.
    least_tile: for a model that lays stones, the least height and width of `size`.
    texel_metres: the real side of a pixel. depth_metres: from its height map's black to white.
    """

    KIND = "sgan"

    maps: list[MapLayout]
    stride: int
    halo: int
    chunk: int
    waves: list[list[float]]
    holds_photo: bool
    least_tile: list[int] | None = None
    texel_metres: float | None = None
    depth_metres: float | None = None
    pattern: Pattern | None = None

    @property
    def has_small_ops(self) -> bool:
        return self.holds_photo

    def to_json(self) -> str:
        """Without the fields that are not set, so that texgen 0.2 opens a model with none."""
        fields = json.loads(super().to_json())
        return json.dumps({name: value for name, value in fields.items() if value is not None})

    def check(self) -> None:
        names = [layout.name for layout in self.maps]
        if names[:1] != ["color"] or len(set(names)) < len(names):
            raise ValueError("`maps` must start with color, and name no map twice")
        for layout in self.maps:
            if len(layout.channels) != MAPS.get(layout.name) or layout.depth not in DEPTHS:
                raise ValueError(f"the map {layout.name!r:.40} is not one that texgen knows")
        if not (1 <= self.stride <= 256 and 32 <= self.chunk <= 4096):
            raise ValueError("`stride` must be from 1 to 256, and `chunk` from 32 to 4096")
        sides = [1, 1] if self.least_tile is None else self.least_tile
        if len(sides) != 2 or not all(1 <= side <= limits.TILE_SIDE for side in sides):
            raise ValueError("`least_tile` must be a height and a width")
        if not all(x is None or 0 < x <= METRES[1] for x in (self.texel_metres, self.depth_metres)):
            raise ValueError("`texel_metres` and `depth_metres` must be more than 0")
        if self.depth_metres and "height" not in names:
            raise ValueError("`depth_metres` needs a height map")
        if not 0 <= self.halo <= limits.PHOTO_SIDE:
            raise ValueError(f"`halo` must be from 0 to {limits.PHOTO_SIDE}")
        if [len(wave) for wave in self.waves] != [2, 2] or not all(
            math.hypot(*wave) <= 1 for wave in self.waves
        ):
            raise ValueError("`waves` must be two 2D frequencies of at most 1 cycle per pixel")


@dataclass(frozen=True)
class MapsDescription(Metadata):
    """Of a model that estimates a picture's maps."""

    KIND = "maps"


@dataclass(frozen=True)
class DelightDescription(Metadata):
    """Of a model that estimates a photo's light."""

    KIND = "delight"
