"""A surface whose maps are known, as training draws its examples from."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image as Pillow
from scipy import fft, ndimage

from texgen.image.arrays import Plane, Shape, to_float
from texgen.image.colour import to_linear
from texgen.textures.material import Material

Planes = NDArray[np.float32]  # (c, h, w)

# The planes of a surface. Slopes rise to the right and downwards, and heights are in pixels.
ALBEDO, SLOPES, HEIGHT, HOLLOW, ROUGHNESS, JOINTS = slice(0, 3), slice(3, 5), 5, 6, 7, 8
UNKNOWN = -1.0  # in the roughness or the joints
FLATTEST_Z = 0.35  # a scanned normal that lies flatter would be an endless slope
# Scans named so have joints, which are then labelled from their height. The others have none.
_JOINTED = re.compile("brick|tile|pav|cobble|floor|wall|roof|plank|siding|block|herring")


@dataclass(frozen=True, eq=False)
class Surface:
    """planes: (9, h, w) float16. is_plain: it has no joints, so it can be a stone's face."""

    planes: NDArray[np.float16]
    is_plain: bool = False

    @classmethod
    def of(
        cls, albedo: Planes, slopes: Planes, height: Plane, roughness: Plane, joints: Plane
    ) -> "Surface":
        rest = np.stack([height - height.mean(), _hollow(height), roughness, joints])
        return cls(np.concatenate([albedo, slopes, rest]).astype(np.float16), not joints.any())

    @classmethod
    def scanned(cls, name: str, scan: Material) -> "Surface":
        """From a material with a colour and a normal map."""
        x, y, z = np.moveaxis(to_float(scan.maps["normal"]) * 2 - 1, 2, 0)
        slopes = np.stack([x.mean() - x, y - y.mean()]) / z.clip(FLATTEST_Z)
        height = _integrated(slopes)
        roughness = np.full_like(height, UNKNOWN)
        if "roughness" in scan.maps:
            roughness = to_float(scan.maps["roughness"])[..., 0]
        joints = _valleys(height) if _JOINTED.search(name.casefold()) else np.zeros_like(height)
        albedo = np.moveaxis(to_linear(to_float(scan.maps["color"])), 2, 0)
        return cls.of(albedo, slopes, height, roughness, joints)


def noise(
    random: Generator, shape: Shape, size: float, octaves: int = 1, stretch: float = 1
) -> Plane:
    """Value noise of about unit spread, with features `size` pixels tall and `stretch` as wide."""
    total = np.zeros(shape, np.float32)
    for octave in range(octaves):
        rows, columns = np.divide(shape, (size, size * stretch)) * 2**octave
        lattice = random.standard_normal((int(rows) + 4, int(columns) + 4), np.float32)
        box = (2, 2, 2 + columns, 2 + rows)
        layer = Pillow.fromarray(lattice).resize(shape[::-1], Pillow.Resampling.BICUBIC, box)
        total += np.asarray(layer) * np.float32(0.6**octave)
    return total


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def ramp(distance: NDArray[np.floating]) -> Plane:
    """0 below -0.5 and 1 above 0.5: an antialiased edge."""
    return np.asarray(distance + 0.5, np.float32).clip(0, 1)


def _integrated(slopes: Planes) -> Plane:
    """Frankot and Chellappa 1988, damped for waves longer than about 200 pixels."""
    down = 2 * np.pi * fft.fftfreq(slopes.shape[1])[:, None]
    across = 2 * np.pi * fft.rfftfreq(slopes.shape[2])
    x, y = fft.rfft2(slopes)
    terms = -1j * (across * x + down * y) / (across**2 + down**2 + 1e-3)
    return np.asarray(fft.irfft2(terms, slopes.shape[1:]), np.float32)


def _hollow(height: Plane) -> Plane:
    """How steeply the ground rises all around, which is what hides the sky."""
    rises = []
    for radius in (2, 5, 15):
        around = ndimage.uniform_filter(height, 2 * radius + 1, mode="wrap")
        around = ndimage.uniform_filter(around, 2 * radius + 1, mode="wrap")
        rises.append((around - height) / radius)
    return np.asarray(np.mean(rises, 0).clip(0))


def _valleys(height: Plane) -> Plane:
    """1 in clear valleys, 0 on clear faces, by a morphological black top-hat."""
    depth = ndimage.grey_closing(height, 17, mode="wrap") - height
    depth /= np.quantile(depth, 0.97) + np.float32(0.5)
    return np.where(depth > 0.6, 1, np.where(depth < 0.25, 0, UNKNOWN)).astype(np.float32)
