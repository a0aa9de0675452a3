"""Pictures for tests, and ways to measure them."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import data


def ramp():
    """(64, 96, 3) in 0..1: red rises to the right, and green downwards."""
    y, x = np.indices((64, 96))
    return np.stack([x / 95, y / 63, np.full(x.shape, 0.5)], 2).astype(np.float32)


def as_bytes(image):
    return (np.clip(image, 0, 1) * 255).round().astype(np.uint8)


def gravel(side=256):
    """scikit-image's gravel photograph (CC0), tinted. It does not tile."""
    return as_bytes(data.gravel()[:side, :side, None] / 255 * [1.0, 0.85, 0.7])


def clouds(shape, seed=0, sigma=2.0):
    """Smooth grey noise in 0..1 that tiles."""
    noise = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=shape), sigma, mode="wrap"
    )
    return (0.5 + 0.12 * noise / noise.std()).astype(np.float32)


def wall(side=400, course=31, brick=74, tilt=0.0, seed=0):
    """Red bricks in a running bond with pale mortar, turned by `tilt` degrees. It does not tile."""
    y, x = np.indices((side, side)) - side / 2
    turn = np.radians(tilt)
    y, x = y * np.cos(turn) + x * np.sin(turn) + 1000, x * np.cos(turn) - y * np.sin(turn) + 1000
    row = (y // course).astype(int)
    x = x + row % 2 * brick / 2
    tones = np.random.default_rng(seed).uniform(0.8, 1.1, (200, 200))[row, (x // brick).astype(int)]
    inside = np.minimum(np.abs(y % course - 2), np.abs(x % brick - 2))
    mortar = np.clip(2.5 - inside, 0, 1)[..., None]
    colour = tones[..., None] * [0.55, 0.25, 0.2] * (1 - mortar) + 0.85 * mortar
    return as_bytes(colour + 0.25 * (clouds((side, side), seed, 0.8)[..., None] - 0.5))


def save(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


def load(path):
    return np.asarray(Image.open(path))


def edge_jump(pixels, axis):
    """The step across the picture's edge against the usual step: about 1 where it wraps."""
    grey = pixels.mean(2)
    steps = np.abs(grey - np.roll(grey, 1, axis)).mean(1 - axis)
    return steps[0] / np.median(steps)


def grain(pixels):
    """Fine contrast against all contrast. It falls when a texture is stretched or blurred."""
    grey = pixels.mean(2)
    return np.array([np.abs(np.diff(grey, axis=axis)).mean() for axis in (0, 1)]) / grey.std()


def courses(pixels):
    """For each row, the share of it that is mortar."""
    return (pixels[..., 2] > 140).mean(1)
