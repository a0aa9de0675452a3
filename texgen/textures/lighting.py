"""Even out a photo's lighting, and keep the material's own variation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..material import Image, to_linear, to_srgb

Mask = NDArray[np.bool_]

BLOCKS = 24  # a side, in which brightness is measured
VIGNETTE = 0.08  # darkening of a tile's rim, on both axes, that is taken for the lens's doing
MOST_GAIN = 2.5  # past this, a dark corner is noise and not material


def even_lighting(color: Image, usable: Mask, wraps: bool = False) -> Image:
    """(h, w, 3) sRGB without its gradient and vignette: a quadratic in log brightness.

    A higher order would also flatten moss, rust and stains. A photo that `wraps` has no gradient,
    and is changed only if it is plainly vignetted.
    """
    linear = to_linear(color)
    brightness, cover = _blocks(linear.mean(2) * usable), _blocks(usable.astype(np.float32))
    level = np.log(np.maximum(brightness, 0) / (cover + 1e-6) + 1e-3).ravel()
    terms = np.stack(_terms(brightness.shape), 2).reshape(-1, 6)
    if wraps:
        terms[:, 3:] = 0
    weights = cover.ravel()
    for _ in range(4):  # reweighted, so that one dark stain does not tilt the fit
        root = np.sqrt(weights)
        fit = np.linalg.lstsq(terms * root[:, None], level * root, rcond=1e-3)[0]
        miss = np.abs(level - terms @ fit)
        weights = cover.ravel() / (1 + (miss / (2 * np.average(miss, weights=weights) + 1e-6)) ** 2)
    if wraps and max(fit[1], fit[2]) > -VIGNETTE:
        return color
    light = sum(np.float32(k) * term for k, term in zip(fit, _terms(usable.shape), strict=True))
    light = np.asarray(light)
    gain = np.exp(light[usable].mean() - light).clip(1 / MOST_GAIN, MOST_GAIN)
    evened = linear * gain[..., None]
    return to_srgb(evened * (linear[usable].mean() / (evened[usable].mean() + 1e-9)))


def match_exposure(colors: Sequence[Image], usable: Sequence[Mask]) -> list[Image]:
    """Give photos of one material one exposure and white balance: their median."""
    if len(colors) == 1:
        return list(colors)
    pairs = zip(colors, usable, strict=True)
    means = [to_linear(color[mask]).mean(0, np.float64) + 1e-4 for color, mask in pairs]
    gains = (np.median(means, 0) / means).astype(np.float32)
    return [to_srgb(to_linear(color) * gain) for color, gain in zip(colors, gains, strict=True)]


def _terms(shape: tuple[int, ...]) -> tuple[NDArray[np.float32], ...]:
    y, x = ((np.arange(n, dtype=np.float32) + 0.5) / n * 2 - 1 for n in shape)
    y = y[:, None]
    return tuple(np.broadcast_arrays(np.ones_like(x), x * x, y * y, x, y, x * y))


def _blocks(plane: NDArray[np.float32]) -> NDArray[np.float32]:
    for axis, n in enumerate(plane.shape):
        edges = np.linspace(0, n, min(BLOCKS, n) + 1).astype(int)
        plane = np.add.reduceat(plane, edges[:-1], axis) / np.expand_dims(np.diff(edges), 1 - axis)
    return plane
