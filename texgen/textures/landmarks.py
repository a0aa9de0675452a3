"""Landmarks: the knots, cracks, leaves and odd stones that the eye finds again when they repeat."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Floats, Mask, Pixels, Plane
from ..image.resampling import resize, resize_mask
from ..image.arrays import to_float

PLAIN, STRIKING = 3.0, 6.0  # robust standard deviations at which a landmark starts, and is plain to see
NOISE_FLOOR = 0.008  # of white: smaller differences strike nobody


def strikingness(features: Floats) -> Floats:
    """(n, d) -> (n,) from 0 to 1: how far each is an outlier in any feature."""
    deviations = np.abs(features - np.median(features, 0))
    # The 85th percentile of a normal deviation is 1.44; a feature that is as common is no landmark.
    spread = np.maximum(np.percentile(deviations, 85, 0) / 1.44, NOISE_FLOOR)
    return np.asarray(((deviations / spread).max(1) - PLAIN) / (STRIKING - PLAIN)).clip(0, 1)
