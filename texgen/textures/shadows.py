"""Find a shadow that something outside the picture casts on the material."""

from itertools import product

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Plane
from ..image.resampling import resize_mask, thumbnail
from .lighting import GAMMA, light
from .material import Material

SIDE = 80  # of the picture that is searched
SMALLEST_SIDE = 128  # of a photo that can spare any of itself
GRAINS = (3, 6, 11)  # samples; dark marks smaller than these are closed over, in turn
LEAST_DEPTH = 0.3  # in log brightness; a fainter patch may be damp or dirt
SEPARATION = 4.0  # the depth over the spread within light and shade: less takes stains for shadows
LEAST_SHARE = 0.025  # of the photo
MOST_TINT = 0.5  # change of hue over the depth: shade is bluer, but rust and moss differ far more
MOST_OUTLINE = 5.5  # over the root of the area: a shadow has a plain shape, and a stain has not
MOST_PARTS = 2  # more are the material's own stripes
MARGIN = 2  # samples of half-shade around it


def without_shadow(photo: Material) -> Material | None:
    """The photo with its shadow made unusable, or its sunlit part if that is much the lesser.

    None if it has no shadow. Brightening one would leave it flat and noisy beside the rest.
    """
    logs = GAMMA * np.log(thumbnail(photo.maps["color"], SIDE).clip(0) + 0.01)
    known = resize_mask(photo.mask(), (logs.shape[0], logs.shape[1]))
    if min(photo.shape) < SMALLEST_SIDE or min(known.shape) < SIDE / 4 or known.mean() < 0.3:
        return None
    for grain in GRAINS:
        tone = ndimage.grey_closing(ndimage.gaussian_filter(logs.mean(2), grain / 8), grain)
        shade, level = _two_levels(ndimage.gaussian_filter(tone, 1.0), known)
        shade = ndimage.binary_fill_holes(_from_outside(shade))
        # The more was closed over, the larger a patch must be, or it may be one dark stone.
        if shade.mean() > LEAST_SHARE * grain / GRAINS[0] and _is_shadow(
            shade, known & ~shade, level, logs
        ):
            unwanted = shade if shade.sum() < 0.6 * known.sum() else known & ~shade
            unwanted = ndimage.binary_dilation(unwanted, np.ones((3, 3)), MARGIN + grain // 6)
            usable = photo.mask() & resize_mask(~unwanted, photo.shape)
            return Material(photo.maps, usable).filled()
    return None


def _two_levels(tone: Plane, known: Mask) -> tuple[Mask, Plane]:
    """Explain (h, w) log brightness as smooth light and one step.

    -> where it is a step darker, and the brightness without the smooth light.
    """
    terms = np.stack([light(unit, tone.shape) for unit in np.eye(6)], 2)
    smooth, tones = np.linalg.qr(terms[known])[0], tone[known]

    def rough(values: Plane) -> Plane:
        return np.asarray(values - smooth @ (smooth.T @ values))

    left = rough(tones)
    best = 0.0, np.zeros_like(known), tone
    for start, share in product((tones, left), (0.1, 0.25, 0.6)):
        shade, level = np.zeros_like(known), np.zeros_like(tone)
        shade[known] = start < np.quantile(start, share)
        for _ in range(4):
            dark = _from_outside(shade)[known].astype(np.float32)
            shape = rough(dark)
            step = shape @ left / (shape @ shape + 1e-6)
            level[known] = left + step * (dark - shape)
            shade = level < step / 2
        clearness = -step / ((level[known] - step * dark).std() + 0.01)
        best = max(best, (clearness, shade, level), key=lambda fit: fit[0])
    return best[1:]


def _from_outside(dark: Mask) -> Mask:
    """Its large parts that reach an edge."""
    labels, count = ndimage.label(dark)
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    kept = np.isin(np.arange(count + 1), rim[rim > 0])
    kept &= np.bincount(labels.ravel()) > LEAST_SHARE * dark.size
    return np.asarray(kept[labels])


def _is_shadow(shade: Mask, lit: Mask, level: Plane, logs: Plane) -> bool:
    outline = (shade & ~ndimage.binary_erosion(shade, border_value=1)).sum()
    inner = [
        ndimage.binary_erosion(side, None, MARGIN + 1, border_value=1) for side in (shade, lit)
    ]
    if min(side.mean() for side in inner) < LEAST_SHARE / 2 or ndimage.label(shade)[1] > MOST_PARTS:
        return False
    depth = level[inner[1]].mean() - level[inner[0]].mean()
    spread = np.sqrt(np.mean([level[side].var() for side in inner]))
    tint = np.ptp(logs[inner[1]].mean(0) - logs[inner[0]].mean(0))
    return bool(
        depth > max(LEAST_DEPTH, SEPARATION * spread * (1.5 if shade.sum() > lit.sum() else 1))
        and tint < MOST_TINT * depth
        and outline < MOST_OUTLINE * np.sqrt(min(shade.sum(), lit.sum()))
    )
