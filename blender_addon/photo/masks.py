"""A painted mask as text that a .blend can hold: a PBM file, deflated, in base 64.

A mask is (h, w) booleans, top row first, and true on what is left out.
"""

import base64
import math
import zlib
from typing import Any

MAX_SIDE = 900  # its area is at most this square's: more is finer, and slower under the brush

Point = tuple[float, float]


def empty(size: tuple[int, int]) -> Any:
    """For a photo of this width and height."""
    import numpy as np

    zoom = max(1.0, math.sqrt(size[0] * size[1]) / MAX_SIDE)
    return np.zeros((round(size[1] / zoom), round(size[0] / zoom)), bool)


def encode(mask: Any) -> str:
    """Empty for a mask that leaves nothing out."""
    import numpy as np

    if not mask.any():
        return ""
    header = f"P4\n{mask.shape[1]} {mask.shape[0]}\n".encode()
    file = header + np.packbits(~mask, axis=1).tobytes()  # a PBM's 1 is black
    return base64.b64encode(zlib.compress(file)).decode()


def as_file(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text))


def decode(text: str) -> Any:
    import numpy as np

    _, size, bits = as_file(text).split(b"\n", 2)
    width, height = map(int, size.split())
    return np.unpackbits(np.frombuffer(bits, np.uint8).reshape(height, -1), 1, width) == 0


def stroke(mask: Any, start: Point, end: Point, radius: float, value: bool) -> None:
    """Set what lies within `radius` of a line. All are in the mask's pixels."""
    import numpy as np

    low = np.minimum(start, end) - radius
    high = np.maximum(start, end) + radius + 1
    (left, top), (right, bottom) = np.clip([low, high], 0, mask.shape[::-1]).astype(int)
    x = np.arange(left, right) + 0.5 - start[0]
    y = np.arange(top, bottom)[:, None] + 0.5 - start[1]
    dx, dy = np.subtract(end, start)
    along = ((x * dx + y * dy) / (dx * dx + dy * dy or 1)).clip(0, 1)
    mask[top:bottom, left:right][np.hypot(x - along * dx, y - along * dy) <= radius] = value
