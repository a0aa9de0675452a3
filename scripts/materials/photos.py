"""A photo that tiles -> a surface: its relief read, its light removed, and its landmarks healed."""

from pathlib import Path

import numpy as np

from texgen.image.arrays import Image, Plane, Shape, to_float
from texgen.image.colour import to_linear
from texgen.image.normals import slopes_of_normals
from texgen.image.resampling import resize
from texgen.textures.delighting import remove_shading
from texgen.textures.inference import bundled_network
from texgen.textures.maps.estimation import estimate_maps
from texgen.textures.maps.relief import integrate
from texgen.textures.set_reading import read_material

from .planes import LUMINANCE, Surface, blurred, smoothstep, standardised

LONGEST_WAVE = 0.45  # of the photo's width: longer swells would be steps between quilted patches
STEEPEST = 3.0  # times the RMS slope; a scan's steeper normals render as black blotches
KEPT_TONE = 0.3  # of the usual tones, when all shadows are lifted: less looks like clay
BLACK = 0.004  # linear; keeps the logarithm of a black pixel in bounds


def read_surface(photo: Path, side: int, uses_scan: bool = True) -> Surface:
    """`side` pixels wide. What has no scan is estimated, from shading that is then removed."""
    maps = read_material(photo).maps
    shape = side * len(maps["color"]) // maps["color"].shape[1], side
    color = resize(maps["color"], shape, wrap=True)
    if "normal" in maps and uses_scan:
        slopes, roughness = resize(slopes_of_normals(maps["normal"]), shape, wrap=True), None
    else:
        estimate = estimate_maps(maps["color"], bundled_network("maps"), wrap=True)
        color = remove_shading(color, estimate.shading, 1.0, wraps=True)
        slopes = resize(estimate.slopes, shape, wrap=True)
        roughness = _plane(estimate.roughness[..., None], shape)
    if "roughness" in maps:
        roughness = _plane(to_float(maps["roughness"]), shape)
    slopes -= slopes.mean((0, 1))
    steepness = np.linalg.norm(slopes, axis=2, keepdims=True)
    steepness /= STEEPEST * np.sqrt(np.mean(steepness**2))
    height = integrate(slopes / np.sqrt(1 + steepness**2), "xy", LONGEST_WAVE * side)
    albedo = to_linear(to_float(color))
    if roughness is None:  # dirt is dark and dull, and gathers in hollows
        roughness = -standardised(_tone(albedo)) - standardised(height - blurred(height, 6))
    return Surface(albedo, height, roughness)


def unshaded(surface: Surface, shadows: float) -> Surface:
    """Without the tone that follows its slopes, nor that share of its shadows and glare.

    Shadows are lit by the sky, so their hue is brought to that of their surroundings too.
    """
    log, tone = np.log(surface.albedo + BLACK), _tone(surface.albedo)
    slopes = np.dstack(
        [
            np.roll(height, -1, axis) - np.roll(height, 1, axis)
            for height in (surface.height, blurred(surface.height, 3))
            for axis in (0, 1)
        ]
    )
    light = slopes @ np.linalg.lstsq(slopes.reshape(-1, 4), (tone - tone.mean()).ravel())[0]
    rest = blurred(tone - light, 0.8)
    rest -= np.median(rest)
    usual = 1.5 * rest.std()
    excess = shadows * (rest - KEPT_TONE * usual * np.tanh(rest / usual))
    hue = log - tone[..., None]
    hue += (blurred(hue, 10) - hue) * smoothstep(-excess, 0, 0.6)[..., None]
    albedo = np.exp(hue + (tone - light - excess)[..., None]) - BLACK
    return Surface(albedo.clip(0), surface.height, surface.roughness)


def healed(surface: Surface, spot: list[float]) -> Surface:
    """A clone stamp. spot: x, y, two radii, and the x and y to copy from, all from 0 to 1."""
    x, y, across, down, from_x, from_y = spot
    rows, columns = surface.height.shape
    v, u = ((np.arange(n) / n - at + 0.5) % 1 - 0.5 for n, at in ((rows, y), (columns, x)))
    cover = 1 - smoothstep(np.hypot(v[:, None] / down, u / across), 1, 1.3)
    shift = round((y - from_y) * rows), round((x - from_x) * columns)

    def cloned(image: Image) -> Image:
        change = np.roll(image, shift, (0, 1)) - image
        rim = (cover * (1 - cover))[..., None]
        return np.asarray(
            image + (change - (change * rim).sum((0, 1)) / rim.sum()) * cover[..., None]
        )

    height, roughness = (cloned(x[..., None])[..., 0] for x in (surface.height, surface.roughness))
    return Surface(cloned(surface.albedo).clip(0), height, roughness)


def _tone(albedo: Image) -> Plane:
    return np.asarray(np.log(albedo @ LUMINANCE + BLACK))


def _plane(image: Image, shape: Shape) -> Plane:
    return resize(image, shape, wrap=True)[..., 0]
