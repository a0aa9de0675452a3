"""Which way a normal map's green channel points."""

import numpy as np

from ..material import Pixels, depth_of, to_float, white
from .resampling import resize

CERTAINTY = 0.1  # how clearly the slopes must say DirectX before a map is flipped


def handedness(normal: Pixels) -> float:
    """Towards +1 for an OpenGL map (h, w, 3), towards -1 for DirectX, near 0 if it cannot be told.

    Slopes of a real surface have no curl: how the slope across changes downwards is how the slope
    downwards changes across. Only one direction of green makes the two agree.
    """
    shrink = max(2, max(normal.shape) // 512)  # past JPEG's blocks and the grain
    shape = (max(2, normal.shape[0] // shrink), max(2, normal.shape[1] // shrink))
    small = to_float(resize(normal, shape))
    red_down, green_across = np.gradient(small[..., 0], axis=0), np.gradient(small[..., 1], axis=1)
    size = np.sqrt((red_down**2).sum() * (green_across**2).sum())
    return float(-(red_down * green_across).sum() / (size + 1e-9))


def as_opengl(normal: Pixels, stated: str | None = None) -> Pixels:
    """`stated` is "gl" or "dx" where the file's name says; otherwise the slopes decide."""
    if stated == "gl" or (stated is None and handedness(normal) > -CERTAINTY):
        return normal
    flipped = normal.copy()
    flipped[..., 1] = white(depth_of(normal)) - normal[..., 1]
    return flipped
