"""A group node's maps as files, with its live controls applied."""

from pathlib import Path
from typing import Any

import numpy as np

from ..images import image_file, read_pixels, write_pixels
from ..shading import grading
from ..shading.expressions import normalize
from ..shading.projection import Z
from .controls import own_values
from .tiles import Maps, Tile


def changed_roles(maps: Maps, controls: dict[str, Any], tile: Tile) -> list[str]:
    """The maps that the controls change."""
    own = own_values(tile, maps)
    slopes = grading.slope_factors(controls, tile)
    pairs = {
        "color": ([controls[name] for name in ("exposure", "hue", "saturation")], (0, 0, 1)),
        "roughness": ([controls["glossiest"], controls["dullest"]], tile.roughness),
        "normal": (slopes[:2], 1),
        "metallic": (controls["metallic"], own["metallic"]),
    }
    return [
        r
        for r, pair in pairs.items()
        if not np.allclose(*pair, atol=1e-4) and r in (*maps, "metallic")
    ]


def graded_files(maps: Maps, controls: dict[str, Any], tile: Tile, folder: Path) -> dict[str, Path]:
    """A map that they do not change is copied exactly."""
    folder.mkdir(parents=True, exist_ok=True)
    changed = changed_roles(maps, controls, tile)
    files = {role: image_file(maps[role], folder / role) for role in maps if role not in changed}
    return files | {role: graded_file(role, maps, controls, tile, folder) for role in changed}


def graded_file(role: str, maps: Maps, controls: dict[str, Any], tile: Tile, folder: Path) -> Path:
    image = maps.get(role)
    pixels = read_pixels(image)[..., :3] if image else np.ones((*maps["color"].size[:][::-1], 1))
    is_float = bool(image and image.is_float)
    kind = "uint16" if is_float else "uint8"
    if image and Path(image.filepath_raw).suffix == ".exr":
        kind = "float"
    if role == "color":
        pixels = grading.graded_color(pixels if is_float else _to_linear(pixels), controls)
        pixels = pixels if kind == "float" else _to_srgb(pixels)
    elif role == "roughness":
        pixels = grading.graded_roughness(pixels[..., :1], controls, tile.roughness)
    elif role == "normal":
        pixels = (
            normalize(grading.downhill(pixels) * grading.slope_factors(controls, tile) + Z) / 2
            + 0.5
        )
    else:
        pixels = pixels[..., :1] * controls["metallic"]
    return write_pixels(pixels, folder / role, kind)


def _to_linear(srgb: Any) -> Any:
    return np.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def _to_srgb(linear: Any) -> Any:
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, linear * 12.92)
