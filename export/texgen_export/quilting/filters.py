"""Image and grid operations that ONNX has no single operator for."""

import numpy as np

from ..graph import Value, arange, concat, op, vector


def ceil_div(x: Value, by: Value | int) -> Value:
    return (x + by - 1) // by


def resize(images: Value, size: Value) -> Value:
    """(n, c, h, w) -> (n, c, *size), averaging where it shrinks."""
    sizes = vector(images.shape(0, 2), size)
    return op("Resize", images, None, None, sizes, mode="linear", antialias=1)


def halve(images: Value) -> Value:
    return op("AveragePool", images, kernel_shape=[2, 2], strides=[2, 2])


def blur(images: Value, sigma: float) -> Value:
    """Gaussian blur of large (n, c, h, w) images; the rim is continued outwards."""
    reach = int(2.5 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    kernel /= kernel.sum()
    planes = images.reshape(-1, 1, images.shape(2))
    planes = op("Pad", planes, [0, 0, reach, reach] * 2, mode="edge")
    planes = op(
        "Conv", op("Conv", planes, kernel.reshape(1, 1, -1, 1)), kernel.reshape(1, 1, 1, -1)
    )
    return planes.reshape(images.shape())


def blur_matrix(n: int, sigma: float) -> np.ndarray:
    """(n, n): a Gaussian blur as a product, which is quickest for many small images."""
    distance = (np.arange(n)[:, None] - np.arange(n)) / sigma
    # The tails are exactly zero: denormal numbers would slow the product a hundredfold.
    weights = np.exp(-0.5 * distance**2) * (np.abs(distance) < 3.5)
    return np.asarray(weights / weights.sum(1, keepdims=True))


def tent(centres: Value, at: Value, radius: float) -> Value:
    """(..., j) and (k,) -> (..., j, k): 1 at each centre, falling to 0 at `radius`."""
    return op("Relu", 1.0 - (centres.unsqueeze(-1) - at).abs() / radius)


def grid(rows: Value, columns: Value) -> Value:
    """(n,) and (m,) -> (n * m, 2): every pair, row by row."""
    shape = vector(rows.shape(), columns.shape(), 1)
    sides = [rows.reshape(-1, 1, 1), columns.reshape(1, -1, 1)]
    return concat([op("Expand", side, shape) for side in sides], 2).reshape(-1, 2)


def grid_indices(shape: Value) -> Value:
    """(2,) -> (n * m, 2): every row and column of that shape."""
    return grid(arange(shape.take(0)), arange(shape.take(1)))


def flat_index(at: Value, shape: Value) -> Value:
    """(..., 2) rows and columns, wrapped into `shape` -> (...) indices, row by row."""
    wrapped = at % shape
    return wrapped.take(0, -1) * shape.take(1) + wrapped.take(1, -1)


def lerp(a: Value, b: Value, share: Value) -> Value:
    return a + (b - a) * share
