"""Alpha bleeding, so that filtering never mixes in the colour that lies under transparency."""

from .arrays import Mask, Pixels


def bleed_colour(pixels: Pixels, hidden: Mask) -> Pixels:
    """(h, w, c), with the nearest visible pixel in the place of each hidden one."""
    from scipy.ndimage import distance_transform_edt

    if hidden.all() or not hidden.any():
        return pixels
    nearest = distance_transform_edt(hidden, return_distances=False, return_indices=True)
    bled: Pixels = pixels[tuple(nearest)]
    return bled
