"""Alpha bleeding, so that filtering never mixes in the colour that lies under transparency."""

import numpy as np

from .arrays import Image, Mask, Pixels
from .filters import box_blur


def bleed_colour(pixels: Pixels, hidden: Mask) -> Pixels:
    """(h, w, c), with the nearest visible pixel in the place of each hidden one."""
    from scipy.ndimage import distance_transform_edt

    if hidden.all() or not hidden.any():
        return pixels
    nearest = distance_transform_edt(hidden, return_distances=False, return_indices=True)
    bled: Pixels = pixels[tuple(nearest)]
    return bled


def inpainted(color: Image, known: Mask, wrap: bool = False) -> Image:
    """Filled smoothly, by normalised convolution, so that a network sees nothing in the holes."""
    if known.all() or not known.any():
        return color
    weight, size = known[..., None].astype(np.float32), max(known.shape) // 8 + 1
    sums = blurred = np.dstack([color * weight, weight])
    for _ in range(2):
        blurred = box_blur(blurred, size, wrap)
    sums = blurred + 1e-3 * sums.mean((0, 1))
    return np.where(known[..., None], color, sums[..., :3] / sums[..., 3:])
