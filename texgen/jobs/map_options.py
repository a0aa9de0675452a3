"""The options that `tile` and `maps` share."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ..engines import ENGINES, MaterialFormat
from ..engines.interface import uv_scale
from ..errors import Option, UsageError
from ..image.arrays import to_float
from ..models.model import Model, load_model
from ..textures.alpha import AlphaUse
from ..textures.description import MapsDescription
from ..textures.maps.derive import DERIVED, Look
from ..textures.material import Material
from ..textures.real_size import size_line
from ..textures.recipe import Recipe
from ..textures.tiling import Wrap
from .options import ALPHA_HELP, numbers, option
from .writing import WriteOptions


@dataclass(frozen=True)
class MapOptions(WriteOptions):
    format: Literal[MaterialFormat, "tiled"] | None = option(
        None, "Also write a ready material for this engine, or a Tiled tileset of the variants."
    )
    directx: bool = option(False, "Normals with green down. Default: OpenGL's, up.")
    alpha: AlphaUse | None = option(None, ALPHA_HELP)
    invert_height: bool = option(False, "Swap high and low.")
    normal_strength: float | None = option(
        None, "1 is as estimated, 2 twice as steep, and 0 flat.", shown="X"
    )
    roughness: str | None = option(
        None, "From glossy 0 to dull 1. Default: as estimated.", shown="LEAST,MOST"
    )
    metallic: float | None = option(None, "1 for bare metal, and 0 for all else.", shown="X")
    maps_onnx: Path | None = option(
        None, "A model from `texgen train pix2pix --task maps`.", shown="FILE"
    )

    @property
    def engine(self) -> str | None:
        """Whose material to write."""
        return None if self.format == "tiled" else self.format

    @property
    def is_directx(self) -> bool:
        return ENGINES[self.engine].is_directx if self.engine else self.directx

    def look(self) -> Look:
        if self.directx and not self.is_directx:
            raise UsageError(f"{self.format} takes OpenGL normals; leave out ", Option("directx"))
        roughness = None
        if self.roughness is not None:
            ends = numbers(self.roughness, (1, 2), Option("roughness"), "0.3,0.7")
            roughness = ends[0], ends[-1]
        strength = 1.0 if self.normal_strength is None else self.normal_strength
        return Look(self.invert_height, strength, roughness, self.metallic)

    def recipe(self, wrap: Wrap, tile: Material, derived: Collection[str]) -> Recipe:
        look = self.invert_height, self.look().normal_strength, self.roughness, self.metallic
        metres = [*tile.metres] if tile.metres else None
        recipe = Recipe(self.engine, self.directx, wrap, *look, tile.depth, [*derived])
        return replace(recipe, metres=metres, is_size_guessed=tile.is_size_guessed)

    def derived(self, given: Collection[str]) -> list[str]:
        """The maps that are made, for a material that has the `given` ones."""
        made = DERIVED if self.metallic is None else (*DERIVED, "metallic")
        return [name for name in made if name not in given]

    def maps_model(self, device: str = "auto") -> Model | None:
        return load_model(self.maps_onnx, device, MapsDescription.KIND) if self.maps_onnx else None

    def asks_for_maps(self) -> bool:
        return bool(self.engine or self.directx or self.maps_onnx or self.look() != Look())


def size_report(
    tile: Material, guess: str, has_maps: bool, engine: str | None
) -> tuple[dict[str, object], list[str]]:
    """A finished tile's real size, as a `Result`'s facts and lines. guess: as in `Texel`."""
    assert tile.metres
    facts: dict[str, object] = {"metres": [*tile.metres], "metres_guessed": bool(guess)}
    lines = [size_line("The tile", tile.metres, guess)]
    if has_maps:
        facts |= {"depth": tile.depth, "depth_metres": tile.depth_metres}
        heights = to_float(tile.maps["height"][:: len(tile.maps["height"]) // 128 + 1])
        facts |= {"height_mean": float(heights.mean()), "height_deviation": float(heights.std())}
        ends = np.array([tile.maps["roughness"].min(), tile.maps["roughness"].max()])
        facts["roughness_range"] = to_float(ends).tolist()
        span = f"{100 * (tile.depth_metres or 0):.3g} cm: {tile.depth or 0:.2%}"
        lines.append(f"From black to white, the height map spans {span} of the tile's width.")
    if engine == "unreal":  # which gets no material to hold it
        tiling = "{:.4g}, {:.4g}".format(*uv_scale(tile))
        lines.append(f"In Unreal, set the TexCoord's tiling to {tiling} where a UV unit is 1 m.")
    return facts, lines
