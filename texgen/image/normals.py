"""Tangent-space normal maps: from heights, rescaled, and between OpenGL and DirectX conventions."""

import numpy as np

from .arrays import Pixels, Plane, depth_of, to_depth, to_float, white
from .resampling import in_bands, padded_rows, resize

FLAT_NORMAL = np.array([128, 128, 255], np.uint8)
DIRECTX_THRESHOLD = 0.1  # on -`handedness`: lower flips more DirectX maps, and some OpenGL ones


def surface_normals(height: Pixels, depth: float, wrap: str = "xy") -> Pixels:
    """(h, w, 1) heights, spanning `depth` pixels -> (h, w, 3) 8-bit OpenGL normal map."""

    def band(rows: slice) -> Pixels:
        # Central differences shift nothing, and they wrap, so the map tiles where the height does.
        with_halo = slice(rows.start - 1, rows.stop + 1)
        heights = to_float(padded_rows(height, with_halo, 1, wrap))[..., 0]
        heights *= np.float32(depth / 2)
        x, y = heights[1:-1, :-2] - heights[1:-1, 2:], heights[2:, 1:-1] - heights[:-2, 1:-1]
        return _encode_normals(x, y, np.ones_like(x), 8)

    return in_bands((*height.shape[:2], 3), np.uint8, band)


def scale_slopes(normal: Pixels, gain: float) -> Pixels:
    """Multiply a normal map's slopes by `gain`. A negative gain turns bumps into dents."""

    def band(rows: slice) -> Pixels:
        x, y, z = np.moveaxis(to_float(normal[rows]) * 2 - 1, 2, 0)
        return _encode_normals(x * gain, y * gain, z.clip(1e-3), depth_of(normal))

    return normal if gain == 1 else in_bands(normal.shape, normal.dtype, band)


def _encode_normals(x: Plane, y: Plane, z: Plane, depth: int) -> Pixels:
    half = np.float32(0.5) / np.sqrt(x * x + y * y + z * z)
    return np.stack([to_depth(part * half + np.float32(0.5), depth) for part in (x, y, z)], 2)


def is_normal_map(pixels: Pixels, max_tilt: float = 0.15) -> bool:
    """Whether an (h, w, 3) picture encodes unit vectors whose mean is close to +Z."""
    step = max(pixels.shape) // 256 + 1
    vectors = to_float(pixels[::step, ::step]).reshape(-1, 3) * 2 - 1
    unit = np.median(np.abs(np.linalg.norm(vectors, axis=1) - 1)) < 0.08
    tilt = np.abs(vectors[:, :2].mean(0)).max()
    return bool(unit and tilt < max_tilt and vectors[:, 2].mean() > 0.6)


def is_dxt5nm(rgb: Pixels, alpha: Pixels) -> bool:
    """Whether X is in alpha and Y in green, and red is black, white or a copy of green."""
    step = max(rgb.shape) // 256 + 1
    red, y, x = (to_float(p[::step, ::step]) * 2 - 1 for p in (rgb[..., 0], rgb[..., 1], alpha))
    is_grey = np.ptp(to_float(rgb[::step, ::step]), axis=2).mean() < 0.03
    is_red_unused = is_grey or np.abs(red).mean() > 0.95
    return bool(is_red_unused and max(abs(x.mean()), abs(y.mean())) < 0.15)


def handedness(normal: Pixels) -> float:
    """Towards +1 for an (h, w, 3) OpenGL normal map, -1 for DirectX, and 0 if it is ambiguous.

    The gradient of a height field is curl-free: d(slope x)/dy equals d(slope y)/dx. This is the
    correlation of the two, whose sign depends on the direction of the green channel.
    """
    shrink = max(2, max(normal.shape) // 512)  # averages out JPEG blocks and noise
    shape = (max(2, normal.shape[0] // shrink), max(2, normal.shape[1] // shrink))
    small = to_float(resize(normal, shape))
    red_down, green_across = np.gradient(small[..., 0], axis=0), np.gradient(small[..., 1], axis=1)
    norm = np.sqrt((red_down**2).sum() * (green_across**2).sum())
    return float(-(red_down * green_across).sum() / (norm + 1e-9))


def as_opengl(normal: Pixels, stated: str | None = None) -> Pixels:
    """Flip green if the map is DirectX. `stated` ("gl" or "dx") overrides `handedness`."""
    if stated == "gl" or (stated is None and handedness(normal) > -DIRECTX_THRESHOLD):
        return normal
    return flip_green(normal)


def flip_green(normal: Pixels) -> Pixels:
    """OpenGL to DirectX, and back."""
    flipped = normal.copy()
    flipped[..., 1] = white(depth_of(normal)) - normal[..., 1]
    return flipped


def normals_of_slopes(slopes: Pixels) -> Pixels:
    """(h, w, 2), rising to the right and downwards -> (h, w, 3) in 8 bits, OpenGL."""
    return _encode_normals(-slopes[..., 0], slopes[..., 1], np.ones_like(slopes[..., 0]), 8)


def slopes_of_normals(normal: Pixels) -> Pixels:
    """The other way. A normal that lies almost flat would be an endless slope, so it is raised."""
    x, y, z = np.moveaxis(to_float(normal) * 2 - 1, 2, 0)
    return np.asarray(np.dstack([-x, y]) / z.clip(0.25)[..., None])
