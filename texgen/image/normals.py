"""Normal maps: made from heights, steepened, and turned between OpenGL and DirectX."""

import numpy as np

from .arrays import Pixels, Plane, depth_of, to_depth, to_float, white
from .resampling import in_bands, padded_rows, resize

CERTAINTY = 0.1  # how clearly the slopes must say DirectX before a map is flipped


def surface_normals(height: Pixels, depth: float, wrap: str = "xy") -> Pixels:
    """(h, w, 1) heights, with `depth` pixels from black to white -> (h, w, 3) in 8 bits, OpenGL."""

    def band(rows: slice) -> Pixels:
        # Central differences shift nothing, and they wrap, so the map tiles where the height does.
        around = to_float(padded_rows(height, slice(rows.start - 1, rows.stop + 1), 1, wrap))[
            ..., 0
        ]
        around *= np.float32(depth / 2)
        x, y = around[1:-1, :-2] - around[1:-1, 2:], around[2:, 1:-1] - around[:-2, 1:-1]
        return _encoded(x, y, np.ones_like(x), 8)

    return in_bands((*height.shape[:2], 3), np.uint8, band)


def scale_slopes(normal: Pixels, gain: float) -> Pixels:
    """With every slope that many times as steep. A negative gain turns bumps into dents."""

    def band(rows: slice) -> Pixels:
        x, y, z = np.moveaxis(to_float(normal[rows]) * 2 - 1, 2, 0)
        return _encoded(x * gain, y * gain, z.clip(1e-3), depth_of(normal))

    return normal if gain == 1 else in_bands(normal.shape, normal.dtype, band)


def _encoded(x: Plane, y: Plane, z: Plane, depth: int) -> Pixels:
    half = np.float32(0.5) / np.sqrt(x * x + y * y + z * z)
    return np.stack([to_depth(part * half + np.float32(0.5), depth) for part in (x, y, z)], 2)


def is_normal_map(pixels: Pixels, lean: float = 0.15) -> bool:
    """Whether an (h, w, 3) picture holds unit vectors that point up out of it on the whole."""
    step = max(pixels.shape) // 256 + 1
    vectors = to_float(pixels[::step, ::step]).reshape(-1, 3) * 2 - 1
    unit = np.median(np.abs(np.linalg.norm(vectors, axis=1) - 1)) < 0.08
    return bool(unit and np.abs(vectors[:, :2].mean(0)).max() < lean and vectors[:, 2].mean() > 0.6)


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
    return flip_green(normal)


def flip_green(normal: Pixels) -> Pixels:
    """OpenGL to DirectX, and back."""
    flipped = normal.copy()
    flipped[..., 1] = white(depth_of(normal)) - normal[..., 1]
    return flipped
