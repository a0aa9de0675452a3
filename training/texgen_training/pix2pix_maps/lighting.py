"""Random light for training: the shading of a surface's own relief, and a whole photo's light."""

import numpy as np
from numpy.random import Generator

from texgen.image.arrays import Plane, Shape

from .surface import HEIGHT, HOLLOW, SLOPES, Planes, log_uniform, noise, ramp

SHADOW_STEPS = (1, 2, 4, 7, 11)  # pixels towards the sun at which the height field is sampled
MARGIN = SHADOW_STEPS[-1] + 1  # around a crop, for those samples
_WARM = np.array([1, 0, -1.3], np.float32)[:, None, None]  # the sun against the sky, in log colour


def relief_shading(random: Generator, planes: Planes) -> tuple[Plane, Plane]:
    """Sky with occlusion, and a sun with cast shadows -> diffuse light of mean 1, and highlights.

    Both are smaller than the planes by `MARGIN` on each side.
    """
    inner = np.s_[MARGIN:-MARGIN]
    (across, down), height = planes[SLOPES, inner, inner], planes[HEIGHT]
    azimuth, elevation = random.uniform(0, 2 * np.pi), random.uniform(0.45, 1.25)
    x, y, steepness = float(np.cos(azimuth)), float(np.sin(azimuth)), float(np.tan(elevation))
    towards, upright = across * x + down * y, 1 / np.sqrt(1 + across**2 + down**2)
    sun = ((1 - towards / steepness) * upright).clip(0)
    if random.random() < 0.6:
        rows, columns = height.shape
        horizon = np.full_like(sun, -1)
        for step in SHADOW_STEPS:
            top, left = MARGIN + round(y * step), MARGIN + round(x * step)
            ahead = height[top : top + rows - 2 * MARGIN, left : left + columns - 2 * MARGIN]
            np.maximum(horizon, (ahead - height[inner, inner]) / step, out=horizon)
        sun *= ramp((steepness - horizon) * random.uniform(1, 4) + 0.3)
    sky = np.exp(-random.uniform(0.8, 3.2) * planes[HOLLOW, inner, inner])
    share = random.uniform(0, 0.2) if random.random() < 0.25 else random.uniform(0.1, 0.8)
    light = share * sun + (1 - share) * sky + np.float32(0.01)
    half = float(np.pi / 2 - elevation) / 2
    facing = ((float(np.cos(half)) - towards * float(np.sin(half))) * upright).clip(1e-3, 1)
    gloss = random.uniform(0.02, 0.25) if random.random() < 0.15 else 0.0
    return light / light.mean(), gloss * sun * facing ** log_uniform(random, 8, 60)


def illumination(random: Generator, shape: Shape) -> tuple[Planes, Planes]:
    """Falloff, a vignette or a flash, and cast shadows -> log light and glare, each (3, h, w)."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in shape), indexing="ij")
    light, glare = np.zeros((3, *shape), np.float32), np.zeros((3, *shape), np.float32)
    if random.random() < 0.22:  # the sky, mirrored at a low angle
        sheen = np.exp((_along(random, y, x) - 1) * random.uniform(0.8, 3))
        glare += sheen * log_uniform(random, 0.2, 2.5) * (1 - _WARM * random.uniform(-0.05, 0.25))
    if random.random() < 0.65:
        steepness = random.uniform(0, 0.5) ** 1.3 * (2.5 if random.random() < 0.15 else 1)
        light += _along(random, y, x) * steepness * _tint(random, 0.12)
        light += noise(random, shape, shape[0] * random.uniform(0.5, 1)) * random.uniform(0, 0.1)
    choice = random.random()
    if choice < 0.25:  # a vignette
        rim = (_distance_squared(random, y, x, 0.08) / 2) ** random.uniform(0.9, 2.2)
        light -= rim * log_uniform(random, 0.1, 3) * _tint(random, 0.09)
    elif choice < 0.5:  # a flash
        off = _distance_squared(random, y, x, 0.22 if random.random() < 0.8 else 0.7)
        falloff = random.uniform(1, 2.2) * np.log1p(off * log_uniform(random, 0.2, 2.2))
        light -= falloff * _tint(random, 0.09)
        if random.random() < 0.75:
            lobe = (1 + off * log_uniform(random, 2, 45)) ** -random.uniform(1.2, 2.5)
            glare += lobe * log_uniform(random, 0.2, 3.5)
    if random.random() < (0.2 if 0.25 <= choice < 0.5 else 0.7):
        shade = _shade(random, y, x)
        if random.random() < 0.3:
            shade = np.maximum(shade, _shade(random, y, x))
        hue = _tint(random, 0.11) + 0.07 * _WARM  # the sky, which lights a shadow, is blue
        light += np.log1p(np.expm1(-random.uniform(0.25, 2) * hue) * shade)
    return light, glare


def _tint(random: Generator, spread: float) -> Planes:
    """(3, 1, 1) about 1: how much more or less of a loss of light each channel suffers."""
    own = random.normal(1, spread / 2, (3, 1, 1))
    return np.asarray(own + _WARM * random.normal(0, spread), np.float32)


def _shade(random: Generator, y: Plane, x: Plane) -> Plane:
    """1 in the shadow of a wall, a post, a railing, a person or foliage."""
    shape, side = (y.shape[0], y.shape[1]), len(y)
    wobble = noise(random, shape, side * log_uniform(random, 0.05, 0.5), 2) * log_uniform(
        random, 0.002, 0.06
    )
    along, choice = _along(random, y, x) + wobble, random.random()
    penumbra = log_uniform(random, 0.012, 0.22)
    if choice < 0.42:
        size = log_uniform(random, 0.055, 0.35)
        field = noise(
            random, shape, side * size, int(random.integers(1, 4)), log_uniform(random, 0.6, 1.7)
        )
        inside, penumbra = field + random.normal(0, 0.5), log_uniform(random, 0.25, 1.8)
    elif choice < 0.53:
        inside = along - random.uniform(-0.6, 0.8)
        if random.random() < 0.4:
            inside = np.minimum(inside, _along(random, y, x) + wobble + random.uniform(0, 0.6))
    elif choice < 0.68:
        inside = log_uniform(random, 0.04, 0.5) - abs(along - random.uniform(-0.6, 0.6))
        inside *= 1 if random.random() < 0.8 else -1
    elif choice < 0.92:
        pitch = log_uniform(random, 0.09, 0.7)
        phase = along / pitch + np.sin(along * random.uniform(1, 6)) * random.uniform(0, 0.5)
        inside = (random.uniform(0.1, 0.38) - abs(phase % 1 - 0.5)) * pitch
        penumbra = min(penumbra, 0.3 * pitch)
        if random.random() < 0.5:
            inside = np.maximum(
                inside, abs(along - random.normal(0, 0.3)) - random.uniform(0.3, 0.9)
            )
    else:
        inside = (
            random.uniform(0.2, 0.8) - np.sqrt(_distance_squared(random, y, x, 0.6)) + 3 * wobble
        )
    return np.asarray(0.5 + 0.5 * np.tanh(2 * inside / penumbra), np.float32)


def _along(random: Generator, y: Plane, x: Plane) -> Plane:
    angle = random.uniform(0, 2 * np.pi)
    return y * float(np.sin(angle)) + x * float(np.cos(angle))


def _distance_squared(random: Generator, y: Plane, x: Plane, scatter: float) -> Plane:
    aspect = log_uniform(random, 0.7, 1.4)
    down, across = y - random.normal(0, scatter), x - random.normal(0, scatter)
    return np.asarray(down**2 * aspect + across**2 / aspect, np.float32)
