"""Estimate a sprite's normal map for 2D lighting, by bevelling its distance transform."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Pixels, to_float
from ..image.colour import grey
from ..image.normals import FLAT_NORMAL, surface_normals

BEVEL_WIDTH = 0.6  # of the sprite's greatest half-width: more is rounder, less flatter
DETAIL_HEIGHT = 1.2  # pixels from black to white: more sinks dark lines deeper


def sprite_normals(pixels: Pixels) -> Pixels:
    """(h, w, 4) sprite -> (h, w, 3) 8-bit OpenGL normal map."""
    image = np.pad(to_float(pixels), ((2, 2), (2, 2), (0, 0)))
    distance = ndimage.distance_transform_edt(image[..., 3] > 0.25)
    radius = max(1.0, BEVEL_WIDTH * float(distance.max()))
    bevel = radius * np.sqrt(1 - (1 - (distance / radius).clip(0, 1)) ** 2)
    detail = DETAIL_HEIGHT * grey(image) * image[..., 3]
    heights = 0.7 * ndimage.gaussian_filter(bevel, 0.8) + detail
    normal = surface_normals(heights.astype(np.float32)[..., None], 1.0, "")[2:-2, 2:-2]
    return np.where(pixels[..., 3:] > 0, normal, FLAT_NORMAL)
