"""A material: its colour and other maps, all of one size, each at its own depth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]  # (h, w)
Image = NDArray[np.float32]  # (h, w, c), with white at 1
Pixels = NDArray[Any]  # (h, w, c) as stored: uint8, uint16 or float32

# The maps that texgen knows, in the order in which they are stacked, and their channels.
MAPS = {"color": 3, "normal": 3, "height": 1, "roughness": 1, "ao": 1, "metallic": 1}
DEPTHS: dict[int, type[np.generic]] = {8: np.uint8, 16: np.uint16, 32: np.float32}


@dataclass(frozen=True)
class Material:
    """maps: name -> (h, w, channels). Colour is sRGB; normals point as in OpenGL.

    usable: (h, w), false where a photo was transparent. None means all of it.
    """

    maps: dict[str, Pixels]
    usable: NDArray[np.bool_] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        height, width = next(iter(self.maps.values())).shape[:2]
        return height, width


def depth_of(pixels: Pixels) -> int:
    return int(pixels.dtype.itemsize) * 8


def white(depth: int) -> float:
    return 1.0 if depth == 32 else 2.0**depth - 1


def to_float(pixels: Pixels) -> Image:
    return pixels.astype(np.float32) / np.float32(white(depth_of(pixels)))


def to_depth(image: Image, depth: int) -> Pixels:
    """Rounded and clipped to 8 or 16 bits. Floats keep their range."""
    if depth == 32:
        return np.asarray(image, np.float32)
    scaled = image * np.float32(white(depth))
    scaled += np.float32(0.5)
    return scaled.clip(0, white(depth), out=scaled).astype(DEPTHS[depth])


def to_linear(srgb: Image) -> Image:
    curved = ((np.maximum(srgb, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(srgb <= 0.04045, srgb / 12.92, curved), np.float32)


def to_srgb(linear: Image) -> Image:
    curved = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear <= 0.0031308, linear * 12.92, curved), np.float32)
