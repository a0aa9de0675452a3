"""Run the image-to-image networks, which estimate a picture's maps and its light."""

from functools import cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from ..errors import TexgenError
from ..image.arrays import Image, Mask, Pixels, Shape, to_depth, to_float
from ..image.resampling import in_bands, resize, wrapping
from ..models.bundled import network_path
from ..models.model import Model, load_model

STRIDE = 32  # the sides of a network's input are multiples of this
OUTPUTS = 5  # channels
MARGIN = 32  # pixels of context around a window, over which neighbours are cross-faded
WINDOW = 640  # pixels a side at most; larger is a little quicker, and takes more memory


@cache
def bundled_network(kind: str, device: str = "auto") -> Model:
    return load_model(network_path(kind), device, kind)


def network_input(color: Pixels, shape: Shape, wrap: bool | str = False) -> Image:
    """(h, w, 3) at any depth -> (*shape, 3) sRGB in 0..1."""
    return to_float(resize(color, shape, wrap)).clip(0, 1)


def cut_out_input(
    color: Pixels, opacity: Pixels, shape: Shape, wrap: bool | str = False
) -> tuple[Image, Mask]:
    """`network_input` with nothing of the colour under the holes, and where that is valid."""

    def premultiplied(rows: slice) -> Pixels:
        return to_depth(to_float(color[rows]) * to_float(opacity[rows]), 16)

    image = network_input(in_bands(color.shape, np.uint16, premultiplied), shape, wrap)
    cover = network_input(opacity, shape, wrap)
    return (image / cover.clip(0.01)).clip(0, 1), cover[..., 0] > cover.max() / 2


def run_network(model: Model, image: Image) -> Image:
    """(h, w, 3), with sides that are multiples of `STRIDE` -> (h, w, OUTPUTS)."""
    (output,) = model.session.run(color=np.ascontiguousarray(np.moveaxis(image, 2, 0))[None])
    if output.shape != (1, OUTPUTS, *image.shape[:2]) or not np.isfinite(output).all():
        raise TexgenError(f"{model.session.name}: the model is damaged; train or export it again")
    return np.asarray(np.moveaxis(output[0], 0, 2))


def run_in_windows(model: Model, image: Image, wrap: bool | str) -> Image:
    """The same at any size, by overlap-add. On an axis that wraps, the result wraps exactly."""
    total = np.zeros((*image.shape[:2], OUTPUTS + 1), np.float32)
    axes = map(_windows, image.shape[:2], wrapping(wrap))
    for (rows, down), (columns, across) in product(*axes):
        output = run_network(model, image[rows][:, columns])
        weight = np.outer(down, across)[..., None]
        weighted = np.dstack([output * weight, weight])
        for y, x in product(_runs(rows, down), _runs(columns, across)):
            total[rows[y][0] : rows[y][-1] + 1, columns[x][0] : columns[x][-1] + 1] += weighted[
                y, x
            ]
    return total[..., :-1] / total[..., -1:]


def _windows(length: int, wraps: bool) -> list[tuple[NDArray[np.int64], NDArray[np.float32]]]:
    """For each window along one axis, the pixels that it reads and the weight of each."""
    edges = np.linspace(0, length, -(-length // WINDOW) + 1).round().astype(int)
    windows = []
    for start, stop in pairwise(edges):
        first = start - MARGIN if wraps or start else 0
        last = stop + MARGIN if wraps or stop < length else length
        places = first + np.arange(-(-(last - first) // STRIDE) * STRIDE)
        weights = (np.minimum(places - start, stop - 1 - places) / MARGIN + 0.5).clip(0, 1)
        if wraps:
            pixels = places % length
        else:  # mirrored past the end
            pixels = length - 1 - abs(places % (2 * length) - length + 0.5).astype(int)
            weights *= places < length
        windows.append((pixels, weights.astype(np.float32)))
    return windows


def _runs(pixels: NDArray[np.int64], weights: NDArray[np.float32]) -> list[slice]:
    """The stretches of a window that count, cut wherever it goes round the picture."""
    counted = np.flatnonzero(weights)
    cuts = np.flatnonzero(np.diff(pixels[counted]) != 1) + 1
    return [slice(run[0], run[-1] + 1) for run in np.split(counted, cuts)]
