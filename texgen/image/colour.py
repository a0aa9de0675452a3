"""The sRGB transfer function, and greyscale conversion."""

import numpy as np

from .arrays import Image, Plane


def grey(image: Image) -> Plane:
    """(h, w, 3) -> (h, w) channel mean. Several times faster than `mean(2)`."""
    return np.asarray((image[..., 0] + image[..., 1] + image[..., 2]) / 3, np.float32)


def to_linear(srgb: Image) -> Image:
    curved = ((np.maximum(srgb, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(srgb <= 0.04045, srgb / 12.92, curved), np.float32)


def to_srgb(linear: Image) -> Image:
    curved = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear <= 0.0031308, linear * 12.92, curved), np.float32)
