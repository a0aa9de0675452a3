"""A surface as float planes on a torus, and the filters that keep it there."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from texgen.image.arrays import Image, Plane, Shape
from texgen.image.colour import to_linear
from texgen.textures.maps.spectrum import Spectrum

LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


@dataclass(frozen=True)
class Surface:
    """albedo: (h, w, 3), linear. height: in any unit. roughness: at any level and contrast."""

    albedo: Image
    height: Plane
    roughness: Plane


def blurred(plane: Plane, sigma: float) -> Plane:
    if plane.ndim == 3:
        return np.dstack([blurred(each, sigma) for each in np.moveaxis(plane, 2, 0)])
    spectrum = Spectrum(plane.astype(np.float32), "xy")
    return spectrum.filtered(spectrum.gaussian(sigma))


def standardised(plane: Plane) -> Plane:
    return np.asarray((plane - plane.mean()) / (plane.std() + 1e-9), np.float32)


def noise(random: Generator, shape: Shape, size: float, falloff: float = 1.5) -> Plane:
    """Of unit variance, with features up to `size` pixels. A higher `falloff` has fewer small."""
    spectrum = Spectrum(random.standard_normal(shape, np.float32), "xy")
    return standardised(
        spectrum.filtered((1 + (spectrum.radius * size / 4) ** 2) ** (-falloff / 2))
    )


def smoothstep(values: Plane, low: float, high: float) -> Plane:
    share = ((values - low) / (high - low)).clip(0, 1)
    return np.asarray(share * share * (3 - 2 * share), np.float32)


def linear(*colours: str) -> Image:
    """sRGB as rrggbb -> (n, 3)."""
    return to_linear(np.array([[*bytes.fromhex(each)] for each in colours], np.float32) / 255)


def mixed(under: Image, over: Image, cover: Plane) -> Image:
    return np.asarray(under + (over - under) * cover[..., None])
