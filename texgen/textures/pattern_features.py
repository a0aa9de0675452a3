"""The planes in which a photo's repeats are sought, for its lattice and for a crop's period."""

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Pixels
from ..image.colour import grey
from ..image.filters import box_blur, gaussian_blur
from ..image.resampling import resize, thumbnail

EDGE_SIDE = 780  # resolution of edge detection: less loses thin joints
FEATURE_SIDE = 448  # resolution of the spectral analysis


def pattern_features(color: Pixels) -> NDArray[np.float32]:
    """(h, w, 3) -> (3, h, w) or smaller: standardised tone, horizontal and vertical edges.

    The edges reveal mortar that has the same tone as the bricks.
    """
    tone = grey(thumbnail(color, EDGE_SIDE))
    fine = gaussian_blur(tone, max(tone.shape) / 700, edge="symmetric", truncate=2.5)
    tone = fine - box_blur(fine, max(3, max(tone.shape) // 5))
    shape = min(len(tone), FEATURE_SIDE), min(tone.shape[1], FEATURE_SIDE)
    small = []
    for plane in (tone, *map(np.abs, np.gradient(fine))):
        # Standardise before shrinking, so that shares are of the variance at all scales.
        plane = (plane - plane.mean()) / (plane.std() + 1e-4)
        small.append(resize(plane[..., None], shape)[..., 0])
    return np.stack(small)
