"""The live controls' effect on the maps. For sockets and arrays alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..textures.tiles import Tile
from .expressions import Value, clamp, components, dot, maximum, mix, power, rotate, vector

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709
GREY = np.full(3, 3**-0.5)
STEEPEST = 0.05  # the least z that a normal is taken to have

Controls = Mapping[str, Value]


def graded_color(linear: Value, controls: Controls) -> Value:
    """Hue and saturation keep the luminance."""
    luminance = dot(linear, LUMINANCE)
    chroma = rotate(linear - luminance, GREY, controls["hue"])
    chroma = (chroma - dot(chroma, LUMINANCE)) * controls["saturation"]
    return clamp((chroma + luminance) * power(2.0, controls["exposure"]))


def graded_roughness(roughness: Value, controls: Controls, own_range: Sequence[Value]) -> Value:
    least, most = own_range
    share = (roughness - least) / (most - least)
    return clamp(mix(controls["glossiest"], controls["dullest"], share))


def downhill(encoded: Value) -> Value:
    """A normal map's colour -> minus the height's gradient, as (x, y, 0)."""
    x, y, z = components(encoded * 2 - 1)
    return vector(x, y) / maximum(z, STEEPEST)


def slope_factors(controls: Controls, tile: Tile) -> Value:
    """Across and down, on the normal map's slopes, which follow the depth over the width."""
    ratio = controls["depth"] / controls["width"] * (tile.width / tile.depth)
    return (
        controls["normal_strength"] * ratio / vector(controls["scale_x"], controls["scale_y"], 1.0)
    )


def uv_square_side(controls: Controls, tile: Tile) -> Value:
    """How much of the material the UV Square projection shows, at a tiling of 1."""
    return controls["width"] * (tile.uv_span * tile.size[0] / tile.width)


def tile_size(controls: Controls, tile: Tile) -> Value:
    """(width, height, 1) of one tile on the surface, in scene units."""
    zoom = controls["width"] / controls["tiling"] / tile.width
    width, height = tile.size
    return vector(zoom * controls["scale_x"] * width, zoom * controls["scale_y"] * height, 1.0)
