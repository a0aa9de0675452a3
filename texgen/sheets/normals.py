"""Estimate a sprite's normal map, for lights in 2D."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Pixels, to_float
from ..image.colour import grey
from ..image.normals import surface_normals

BEVEL = 0.6  # of the sprite's thickest half-width, over which its edge is rounded
DETAIL = 1.2  # pixels of relief from black to white


def sprite_normals(pixels: Pixels) -> Pixels:
    """(h, w, 4) -> (h, w, 3), OpenGL: its outline rounded like a cushion, and dark lines sunk."""
    image = np.pad(to_float(pixels), ((2, 2), (2, 2), (0, 0)))
    inside = ndimage.distance_transform_edt(image[..., 3] > 0.25)
    radius = max(1.0, BEVEL * float(inside.max()))
    cushion = radius * np.sqrt(1 - (1 - (inside / radius).clip(0, 1)) ** 2)
    heights = 0.7 * ndimage.gaussian_filter(cushion, 0.8) + DETAIL * grey(image) * image[..., 3]
    normal = surface_normals(heights.astype(np.float32)[..., None], 1.0, "")[2:-2, 2:-2]
    return np.where(pixels[..., 3:] > 0, normal, np.array([128, 128, 255], np.uint8))
