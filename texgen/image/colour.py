"""The sRGB transfer function, greyscale conversion, and Oklab (Ottosson 2020)."""

import numpy as np

from .arrays import Image, Plane

_RGB_TO_LMS = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ],
    np.float32,
)
_LMS_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ],
    np.float32,
)
_LMS_TO_RGB, _OKLAB_TO_LMS = np.linalg.inv(_RGB_TO_LMS), np.linalg.inv(_LMS_TO_OKLAB)


def grey(image: Image) -> Plane:
    """(h, w, 3) -> (h, w) channel mean. Several times faster than `mean(2)`."""
    return np.asarray((image[..., 0] + image[..., 1] + image[..., 2]) / 3, np.float32)


def to_linear(srgb: Image) -> Image:
    curved = ((np.maximum(srgb, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(srgb <= 0.04045, srgb / 12.92, curved), np.float32)


def to_srgb(linear: Image) -> Image:
    curved = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear <= 0.0031308, linear * 12.92, curved), np.float32)


def to_oklab(srgb: Image) -> Image:
    """(..., 3) sRGB -> lightness in 0..1, and two opponent axes within about ±0.3."""
    return np.asarray(np.cbrt(to_linear(srgb) @ _RGB_TO_LMS.T) @ _LMS_TO_OKLAB.T, np.float32)


def from_oklab(lab: Image) -> Image:
    """The inverse. A colour outside sRGB keeps its lightness and hue, and loses chroma."""
    lightness = lab[..., :1].clip(0, 1)

    def linear(share: Image) -> Image:
        scaled = np.concatenate([lightness, lab[..., 1:] * share], -1)
        return np.asarray((scaled @ _OKLAB_TO_LMS.T) ** 3 @ _LMS_TO_RGB.T, np.float32)

    share = np.zeros_like(lightness)
    for step in 0.5 ** np.arange(10, dtype=np.float32):  # bisection, from the full chroma down
        trial = np.minimum(share + step, 1)
        share = np.where((abs(linear(trial) - 0.5) <= 0.5001).all(-1, keepdims=True), trial, share)
    return to_srgb(linear(share).clip(0, 1))
