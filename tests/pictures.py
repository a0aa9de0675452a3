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


def beds(pixels):
    """The distances between a wall's mortar beds, round the wrap."""
    mortar = courses(pixels) > 0.95
    starts = np.flatnonzero(mortar & ~np.roll(mortar, 1))
    return np.diff(starts, append=starts[0] + len(mortar))


def hardest_line(pixels):
    """The largest step on any line of the repeated picture, against the steps beside it."""
    grey = np.atleast_3d(pixels).mean(2)
    steps = [np.abs(grey - np.roll(grey, 1, axis)).mean(1 - axis) for axis in (0, 1)]
    return max((2 * s / (np.roll(s, 1) + np.roll(s, -1) + 1e-6)).max() for s in steps)


def lit(pixels, light):
    """Under a light given as a function of x and y, which run from -1 to 1."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in pixels.shape[:2]), indexing="ij")
    return as_bytes(pixels / 255 * light(x, y)[..., None] ** (1 / 2.2))


def blotch(pixels):
    """The spread of broad brightness, as a share of the mean."""
    broad = ndimage.gaussian_filter(pixels.mean(2), len(pixels) / 10, mode="wrap")
    return broad.std() / broad.mean()


def same_when_slid(a, b):
    """The best likeness of two tiles' grain at any offset: 1 if one is the other, slid."""
    a, b = (x.mean(2) - ndimage.gaussian_filter(x.mean(2), 2, mode="wrap") for x in (a, b))
    match = np.fft.irfft2(np.fft.rfft2(a) * np.fft.rfft2(b, a.shape).conj(), a.shape)
    return match.max() / np.sqrt((a**2).sum() * (b**2).sum())


def pixel_bricks(shape):
    """Pixel art in five colours: courses of 5 pixels, and bricks of 10."""
    y, x = np.indices(shape)
    x, rng = x + y // 5 % 2 * 5, np.random.default_rng(0)
    reds = np.array([[150, 60, 50], [170, 80, 60], [120, 50, 45]], np.uint8)
    art = reds[rng.integers(3, size=(99, 99))[y // 5, x // 10]]
    art[rng.random(shape) < 0.08] = (100, 40, 40)
    art[(y % 5 == 0) | (x % 10 == 0)] = (210, 200, 190)
    return art


def fence(side=200, pitch=28, wire=6):
    """(side, side) uint8: the opacity of diagonal wires."""
    y, x = np.indices((side, side))
    return (((x + y) % pitch < wire) | ((x - y) % pitch < wire)) * np.uint8(255)
