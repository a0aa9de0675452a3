"""What the engines' writers share: their signature, and maps packed into one picture."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from ...material import Material, Pixels, at_depth

# Each file to write, and how to make it once there is a tile. Pixels are written as a PNG.
Plan = dict[Path, Callable[[Material], str | bytes | Pixels]]
# Takes map name -> the file that will hold it.
Engine = Callable[[Mapping[str, Path]], Plan]


def channel(tile: Material, name: str) -> Pixels:
    """(h, w, 1) in 8 bits. A material with no metallic map is no metal."""
    if name not in tile.maps:
        return np.zeros((*tile.shape, 1), np.uint8)
    return at_depth(tile.maps[name], 8)


def orm(tile: Material) -> Pixels:
    """Occlusion, roughness and metal as red, green and blue."""
    return np.dstack([channel(tile, name) for name in ("ao", "roughness", "metallic")])
