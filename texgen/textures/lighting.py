"""Even out a photo's lighting, and keep the material's own variation."""

from collections.abc import Sequence

import numpy as np

from ..image.arrays import Floats, Mask, Pixels, Plane, depth_of, to_depth, to_float
from ..image.colour import to_linear, to_srgb
from ..image.resampling import in_bands, resize_mask, thumbnail

BLOCKS = 24  # a side, in which brightness is measured
VIGNETTE = 0.08  # darkening of a tile's rim, on both axes, that is taken for the lens's doing
MOST_GAIN = 2.5  # past this, a dark corner is noise and not material
GAMMA = 2.2  # near enough to sRGB's curve that a gain can be applied without undoing it


def even_lighting(color: Pixels, usable: Mask, wraps: bool = False) -> Pixels:
    """(h, w, 3) sRGB without its gradient and vignette: a quadratic in log brightness.

    A higher order would also flatten moss, rust and stains. A photo that `wraps` has no gradient,
    and is changed only if it is plainly vignetted.
    """
    brightness, known = small_brightness(color, usable)
    fit = fit_light(brightness, known, wraps)
    if wraps and max(fit[1], fit[2]) > -VIGNETTE:
        return color
    fit[0] -= np.average(light(fit, known.shape), weights=known + 1e-9)
    evened = brightness * np.exp(-light(fit, known.shape))
    fit[0] += np.log((evened[known].sum() + 1e-6) / (brightness[known].sum() + 1e-6))

    def band(rows: slice) -> Pixels:
        gain = np.exp(-light(fit, usable.shape, rows)).clip(1 / MOST_GAIN, MOST_GAIN)
        return to_depth(to_float(color[rows]) * gain[..., None] ** (1 / GAMMA), depth_of(color))

    return in_bands(color.shape, color.dtype, band)


def small_brightness(color: Pixels, usable: Mask) -> tuple[Plane, Mask]:
    """A small picture of the light that the photo received, and where that can be trusted."""
    brightness = (thumbnail(color, 8 * BLOCKS).clip(0) ** GAMMA).mean(2)
    return brightness, resize_mask(usable, brightness.shape)


def fit_light(brightness: Plane, known: Mask, wraps: bool = False) -> Floats:
    """Log brightness as weights of 1, x², y², x, y and xy, with the edges at -1 and 1."""
    cover = _blocks(known.astype(np.float32))
    level = np.log(_blocks(brightness * known) / (cover + 1e-6) + 1e-3).ravel()
    terms = np.stack([light(unit, cover.shape).ravel() for unit in np.eye(6)], 1).astype(float)
    if wraps:
        terms[:, 3:] = 0
    weights = cover.ravel() + 1e-9
    for _ in range(4):  # reweighted, so that one dark stain does not tilt the fit
        root = np.sqrt(weights)
        fit = np.linalg.lstsq(terms * root[:, None], level * root, rcond=1e-3)[0]
        miss = np.abs(level - terms @ fit)
        usual = 2 * np.average(miss, weights=weights) + 1e-6
        weights = (cover.ravel() + 1e-9) / (1 + (miss / usual) ** 2)
    return np.asarray(fit)


def light(fit: Floats, shape: tuple[int, ...], rows: slice = slice(None)) -> Plane:
    y, x = ((np.arange(n, dtype=np.float32) + 0.5) / n * 2 - 1 for n in shape)
    y, k = y[rows, None], fit.astype(np.float32)
    return np.asarray(k[0] + (k[2] * y + k[4]) * y + (k[1] * x + k[3]) * x + k[5] * y * x)


def match_exposure(colors: Sequence[Pixels], usable: Sequence[Mask]) -> list[Pixels]:
    """Give photos of one material one exposure and white balance: their median."""
    if len(colors) == 1:
        return list(colors)
    linear = [to_linear(to_float(color)) for color in colors]
    means = [image[mask].mean(0, float) + 1e-4 for image, mask in zip(linear, usable, strict=True)]
    gains = (np.median(means, 0) / means).astype(np.float32)
    return [
        to_depth(to_srgb(image * gain), depth_of(color))
        for image, gain, color in zip(linear, gains, colors, strict=True)
    ]


def _blocks(plane: Plane) -> Plane:
    for axis, n in enumerate(plane.shape):
        edges = np.linspace(0, n, min(BLOCKS, n) + 1).astype(int)
        plane = np.add.reduceat(plane, edges[:-1], axis) / np.expand_dims(np.diff(edges), 1 - axis)
    return plane
