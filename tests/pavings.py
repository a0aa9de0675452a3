"""Pavings whose stones are known: each is of one blue-grey, and the mortar is orange."""

from functools import cache

import numpy as np
from pictures import as_bytes, clouds
from scipy import ndimage
from scipy.spatial import KDTree

SHAPE = (330, 370)


def _labels(kind, rng):
    y, x = np.indices(SHAPE)
    if kind == "courses":
        row = np.searchsorted(np.cumsum(rng.integers(26, 40, 20)) - 11, y)
        ends = np.cumsum(rng.integers(45, 80, 400))
        return np.searchsorted(ends, x + row * 911)
    if kind == "basket":
        is_level = (y // 56 + x // 56) % 2
        return (y // 56 * 9 + x // 56) * 2 + np.where(is_level, y, x) // 28 % 2
    sites = np.indices((10, 11)).reshape(2, -1).T * 44 + rng.uniform(-15, 15, (110, 2)) - 30
    return KDTree(sites).query(np.stack([y, x], 2))[1]


@cache
def paving(kind):
    """ "courses", "basket" or "rubble" -> the photo, and the true probability of a joint."""
    rng = np.random.default_rng(0)
    labels = _labels(kind, rng)
    is_inner = ndimage.maximum_filter(labels, 2) == ndimage.minimum_filter(labels, 2)
    joints = (3 - ndimage.distance_transform_edt(is_inner)).clip(0, 1).astype(np.float32)
    stones = rng.uniform(0.3, 0.6, (labels.max() + 1, 1)) * [0.9, 1, 1.1]
    colour = stones[labels] + ([0.9, 0.7, 0.45] - stones[labels]) * joints[..., None]
    return as_bytes(colour + 0.1 * (clouds(SHAPE, 1, 0.8)[..., None] - 0.5)), joints


def stones_in(tile, wrap="xy"):
    """Each stone's area and spread of tone, leaving out those cut by an edge that does not wrap."""
    rim = [(120, 120) if axis in wrap else (0, 0) for axis in "yx"]
    pixels = ndimage.gaussian_filter(np.pad(tile, [*rim, (0, 0)], "wrap") / 255, (1, 1, 0))
    labels = ndimage.label(pixels[..., 2] > pixels[..., 0])[0]
    cores = labels * (ndimage.minimum_filter(labels, 7) > 0)
    tone, found = ndimage.gaussian_filter(pixels.mean(2), 1), []
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if all(span.start > 0 and span.stop < n for span, n in zip(box, labels.shape, strict=True)):
            core = tone[box][cores[box] == number]
            spread = np.ptp(np.percentile(core, [10, 90])) if core.size else 0
            found.append(((labels[box] == number).sum(), spread))
    return np.array(found).T


def whole_share(tile, kind, wrap="xy"):
    """Of the stones: those of one tone, and about as large as some stone of the photo."""
    sizes = stones_in(paving(kind)[0], "")[0]
    areas, spreads = stones_in(tile, wrap)
    is_whole = (areas > 0.45 * sizes.min()) & (areas < 1.45 * sizes.max()) & (spreads < 0.04)
    return is_whole.mean()
