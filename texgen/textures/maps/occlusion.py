"""Ambient occlusion from a height field, by how steeply the ground rises around each point."""

import numpy as np

from ...image.arrays import Image, Pixels, to_depth
from ...image.filters import gaussian_blur
from ...image.resampling import box_shrunk, resize
from ...threads import in_threads
from .relief import Relief

# Occlusion is soft, so past the first side it is found at half size, or about at the second.
FULL_SIDE, WORK_SIDE = 1024, 2048
HORIZONS = (1.5, 6.0, 24.0)  # pixels in 1024, at which the ground around is looked at
OCCLUSION = 1.1  # more darkens hollows more


def ambient_occlusion(relief: Relief, wrap: str) -> Pixels:
    """(h, w, 1) in 8 bits, white in the open."""
    height, width = relief.height.shape[:2]
    side = (height * width) ** 0.5
    zoom = max(1.0, side / WORK_SIDE, min(2.0, side / FULL_SIDE))
    heights = box_shrunk(relief.height, int(zoom))
    heights = heights * np.float32(relief.depth * len(heights) / height)
    scale = min(FULL_SIDE, height / zoom, width / zoom) / FULL_SIDE * zoom / int(zoom)

    def rise(horizon: float) -> Image:
        sigma = max(0.8, horizon * scale)
        around = gaussian_blur(heights, sigma, wrap, "symmetric")
        around -= heights
        around *= np.float32(OCCLUSION / sigma)
        return np.maximum(around, 0, out=around)

    open_sky = np.exp(-sum(in_threads(rise, HORIZONS)))
    return resize(to_depth(open_sky, 8), (height, width), wrap, smooth=True)
