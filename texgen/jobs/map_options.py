"""The options that `tile` and `maps` share."""

from dataclasses import dataclass
from typing import Literal

from ..engines import MaterialFormat
from ..errors import Option, UsageError
from ..textures.maps.derive import ROUGHNESS, Look
from .options import numbers, option
from .writing import WriteOptions


@dataclass(frozen=True)
class MapOptions(WriteOptions):
    format: Literal[MaterialFormat, "tiled"] | None = option(
        None, "Also write a ready material for this engine, or a Tiled tileset of the variants."
    )
    directx: bool = option(False, "Normals with green down, for Unreal. Default: OpenGL's, up.")
    invert_height: bool = option(False, "Swap high and low.")
    normal_strength: float = option(1.0, "2 is twice as steep, and 0 flat.", shown="X")
    roughness: str | None = option(
        None,
        f"From glossy 0 to dull 1. Default: {ROUGHNESS[0]},{ROUGHNESS[1]}.",
        shown="LEAST,MOST",
    )

    @property
    def engine(self) -> str | None:
        """Whose material to write."""
        return None if self.format == "tiled" else self.format

    def look(self) -> Look:
        if self.directx and self.engine:
            raise UsageError(f"{self.format} takes OpenGL normals; leave out ", Option("directx"))
        if self.roughness is None:
            return Look(self.invert_height, self.normal_strength)
        ends = numbers(self.roughness, (1, 2), Option("roughness"), "0.3,0.7")
        return Look(self.invert_height, self.normal_strength, (ends[0], ends[-1]))

    def asks_for_maps(self) -> bool:
        return bool(self.engine or self.directx or self.look() != Look())
