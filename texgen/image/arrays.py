"""The array types of pictures, and conversion between bit depths."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]  # (h, w)
Image = NDArray[np.float32]  # (h, w, c), with white at 1
Pixels = NDArray[Any]  # (h, w, c) as stored: uint8, uint16 or float32
Mask = NDArray[np.bool_]  # (h, w)
Floats = NDArray[np.float64]
Shape = tuple[int, int]  # height, width
DEPTHS: dict[int, type[np.generic]] = {8: np.uint8, 16: np.uint16, 32: np.float32}


def depth_of(pixels: Pixels) -> int:
    """Bits per channel: 8, 16 or 32 (float)."""
    return int(pixels.dtype.itemsize) * 8


def white(depth: int) -> float:
    """The value of full intensity at a bit depth."""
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
    """Convert stored pixels to another bit depth."""
    return pixels if depth_of(pixels) == depth else to_depth(to_float(pixels), depth)


def unpremultiplied(pixels: Pixels) -> Pixels:
    """Divide colour by alpha, the last channel. Colour under full transparency stays."""
    image = to_float(pixels)
    image[..., :-1] /= np.where(image[..., -1:] > 0, image[..., -1:], 1)
    return to_depth(image, depth_of(pixels))


def is_same(one: Pixels, other: Pixels) -> bool:
    """Whether two pictures are equal at the lesser of their depths."""
    depth = min(depth_of(one), depth_of(other))
    return np.array_equal(at_depth(one, depth), at_depth(other, depth))
