"""Ambient occlusion from a height field, by how steeply the ground rises around each point."""

import numpy as np

from ...image.arrays import Pixels, to_depth
from ...image.resampling import enlarged_smoothly, thumbnail
from .relief import Relief
from .spectrum import Spectrum

WORK_SIDE = 1024  # occlusion is soft, so a larger tile's is enlarged
HORIZONS = (1.5, 6.0, 24.0)  # pixels in 1024, at which the ground around is looked at
OCCLUSION = 1.1  # more darkens hollows more


def ambient_occlusion(relief: Relief, wrap: str) -> Pixels:
    """(h, w, 1) in 8 bits, white in the open."""
    height, width = relief.height.shape[:2]
    heights = thumbnail(
        relief.height, min(2 * WORK_SIDE, max(WORK_SIDE, (height * width) ** 0.5 / 2)), wrap
    )[..., 0]
    heights *= np.float32(relief.depth * len(heights) / height)
    spectrum, scale = Spectrum(heights, wrap), min(1024, *heights.shape) / 1024
    rise = np.zeros_like(heights)
    for horizon in HORIZONS:
        sigma = max(0.8, horizon * scale)
        rise += spectrum.filtered((spectrum.gaussian(sigma) - 1) / np.float32(sigma)).clip(0)
    open_sky = np.exp(-np.float32(OCCLUSION) * rise)
    return enlarged_smoothly(to_depth(open_sky[..., None], 8), (height, width), wrap)
