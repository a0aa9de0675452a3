"""Resize pixels of any depth, in bands, so that a large picture is never held as floats."""

import numpy as np
from PIL import Image

from ..material import Pixels, depth_of, to_depth, to_float

BAND = 256  # rows resized at once
LANCZOS_REACH = 3


def resize(pixels: Pixels, shape: tuple[int, int], wrap: bool = False) -> Pixels:
    """(h, w, c) -> (*shape, c). With `wrap` it works on the torus, and so a tile still tiles."""
    if pixels.shape[:2] == shape:
        return pixels
    (h, w), mode = pixels.shape[:2], "wrap" if wrap else "clip"
    down = h / shape[0]
    rim_y, rim_x = (int(LANCZOS_REACH * max(1, zoom)) + 2 for zoom in (down, w / shape[1]))
    result = np.empty((*shape, pixels.shape[2]), pixels.dtype)
    for top in range(0, shape[0], BAND):
        rows = min(BAND, shape[0] - top)
        first, last = int(top * down) - rim_y, int((top + rows) * down) + rim_y + 1
        band = pixels.take(np.arange(first, last), 0, mode=mode)  # type: ignore[call-overload]
        band = np.pad(band, ((0, 0), (rim_x, rim_x), (0, 0)), "wrap" if wrap else "edge")
        box = (rim_x, top * down - first, rim_x + w, (top + rows) * down - first)
        for c in range(pixels.shape[2]):
            plane = Image.fromarray(to_float(band[..., c]))
            plane = plane.resize((shape[1], rows), Image.Resampling.LANCZOS, box)
            result[top : top + rows, :, c] = to_depth(np.asarray(plane), depth_of(pixels))
    return result
