"""Landmarks: the knots, cracks, leaves and odd stones that the eye finds again when they repeat.

They are robust outliers: of centre-surround contrast in a picture, and of colour among stones.
"""

import numpy as np
from scipy import ndimage

from ..image.arrays import Floats, Mask, Pixels, Plane, to_float
from ..image.resampling import resize, resize_mask

PLAIN, STRIKING = 1.8, 3.8  # robust standard deviations: lower avoids more, and repeats the rest
NOISE_FLOOR = 0.008  # of white: smaller differences strike nobody
CELL_SAMPLES = 24  # across a quilting cell, in which landmarks are sought
SCALES = (1.0, 2.2, 4.5)  # of the centre, in those samples; the surround is three times as wide
PATCH_SPAN = 1.4  # cells, of which a patch shows something


def strikingness(features: Floats, usual: Floats | None = None) -> Floats:
    """(..., d) -> (...) from 0 to 1: how far any feature is from those of the (n, d) `usual`."""
    usual = features if usual is None else usual
    middle = np.median(usual, 0)
    # Three quarters of a normal distribution lie within 1.15 standard deviations.
    spread = np.maximum(np.percentile(np.abs(usual - middle), 75, 0) / 1.15, NOISE_FLOOR)
    scores = (np.abs(features - middle) / spread).max(-1)
    return np.asarray((scores - PLAIN) / (STRIKING - PLAIN)).clip(0, 1)


def landmark_map(color: Pixels, usable: Mask, cell: int, wraps: bool) -> Plane:
    """A small plane to stretch over the photo: how striking a patch that is centred there is."""
    zoom = min(1.0, CELL_SAMPLES / cell)
    shape = max(1, round(len(color) * zoom)), max(1, round(color.shape[1] * zoom))
    image, known = to_float(resize(color, shape, wraps)).clip(0, 1), resize_mask(usable, shape)
    mode, span = "wrap" if wraps else "reflect", round(PATCH_SPAN * cell * zoom)
    features = []
    for scale in SCALES:
        centre, surround = (
            ndimage.gaussian_filter(image, (s, s, 0), mode=mode) for s in (scale, 3 * scale)
        )
        contrast = centre - surround
        tone = contrast.mean(2)
        hue = np.linalg.norm(contrast - tone[..., None], axis=2)
        features += [ndimage.maximum_filter(x * known, span, mode=mode) for x in (tone, -tone, hue)]
    peaks = np.dstack(features)
    usual = peaks[known][:: 1 + known.sum() // 5000]
    if not len(usual):
        return np.zeros(shape, np.float32)
    return strikingness(np.maximum(peaks, np.median(usual, 0)), usual).astype(np.float32)
