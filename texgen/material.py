"""A material: its colour and other maps, all of one size, each at its own depth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]  # (h, w)
Image = NDArray[np.float32]  # (h, w, c), with white at 1
Pixels = NDArray[Any]  # (h, w, c) as stored: uint8, uint16 or float32
Mask = NDArray[np.bool_]  # (h, w)
Floats = NDArray[np.float64]
Shape = tuple[int, int]  # height, width

# The maps that texgen knows, in the order in which they are stacked, and their channels.
MAPS = {"color": 3, "normal": 3, "height": 1, "roughness": 1, "ao": 1, "metallic": 1}
DEPTHS: dict[int, type[np.generic]] = {8: np.uint8, 16: np.uint16, 32: np.float32}


@dataclass(frozen=True)
class Material:
    """maps: name -> (h, w, channels). Colour is sRGB; normals point as in OpenGL.

    usable: (h, w), false where a photo was transparent. None means all of it.
    """

    maps: dict[str, Pixels]
    usable: Mask | None = None

    @classmethod
    def of(cls, maps: dict[str, Pixels], usable: Mask) -> "Material":
        return cls(maps, None if usable.all() else usable)

    @property
    def shape(self) -> Shape:
        height, width = next(iter(self.maps.values())).shape[:2]
        return height, width

    def mask(self) -> Mask:
        return np.ones(self.shape, bool) if self.usable is None else self.usable

    def cropped(self, rows: slice, columns: slice) -> "Material":
        maps = {name: pixels[rows, columns] for name, pixels in self.maps.items()}
        return Material.of(maps, self.mask()[rows, columns])

    def filled(self) -> "Material":
        """With each map's mean in place of what is not usable, so that it can never show."""
        if self.usable is None or not self.usable.any():
            return self
        maps = {name: pixels.copy() for name, pixels in self.maps.items()}
        step = max(1, int(self.usable.sum()) // 10**5)
        known, hidden = (
            np.flatnonzero(self.usable.ravel()[::step]) * step,
            np.flatnonzero(~self.usable),
        )
        for pixels in maps.values():
            flat = pixels.reshape(-1, pixels.shape[2])
            flat[hidden] = flat[known].mean(0, float)
        return Material(maps, self.usable)


def depth_of(pixels: Pixels) -> int:
    return int(pixels.dtype.itemsize) * 8


def white(depth: int) -> float:
    return 1.0 if depth == 32 else 2.0**depth - 1


def to_float(pixels: Pixels) -> Image:
    return np.divide(pixels, np.float32(white(depth_of(pixels))), dtype=np.float32)


def to_depth(image: Image, depth: int) -> Pixels:
    """Rounded and clipped to 8 or 16 bits. Floats keep their range."""
    if depth == 32:
        return np.asarray(image, np.float32)
    scaled = image * np.float32(white(depth))
    scaled += np.float32(0.5)
    return scaled.clip(0, white(depth), out=scaled).astype(DEPTHS[depth])


def at_depth(pixels: Pixels, depth: int) -> Pixels:
    return pixels if depth_of(pixels) == depth else to_depth(to_float(pixels), depth)


def grey(image: Image) -> Plane:
    """The mean of three channels, several times sooner than `mean` gives it."""
    return np.asarray((image[..., 0] + image[..., 1] + image[..., 2]) / 3, np.float32)


def to_linear(srgb: Image) -> Image:
    curved = ((np.maximum(srgb, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(srgb <= 0.04045, srgb / 12.92, curved), np.float32)


def to_srgb(linear: Image) -> Image:
    curved = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear <= 0.0031308, linear * 12.92, curved), np.float32)
