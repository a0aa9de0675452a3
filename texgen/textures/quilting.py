"""Image quilting (Efros and Freeman 2001) without a trained model.

The patch search and the cuts run in an ONNX graph, which export/texgen_export/quilting/ builds.
This file prepares its inputs: the exemplar, and a low-resolution layout that guides the choice of
patches, as in texture transfer. boundary_cut.py has the cut in numpy, to join two pictures.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..image.arrays import Image, Pixels, Shape, depth_of, to_float
from ..image.resampling import resize, resize_mask
from ..models.session import Session
from ..progress import SILENT, Progress
from .description import MapLayout
from .exemplar import Exemplar
from .material import MAPS, Material
from .tiling import SizeConstraints, render_chunks, render_fitted

CHUNK_CELLS = 8  # per chunk side: more wastes less on overlap, and takes more memory
MAX_CHUNK = 1400  # pixels a side, for the large cells of a large photo

SEARCH_SIDE = 16  # samples per cell, in the patch search and in a layout


def map_layouts(pixels: Pixels, depths: dict[str, int]) -> list[MapLayout]:
    """Which channels of an exemplar's `pixels` each map occupies."""
    stacked = pixels.shape[2]
    channels = iter(range(stacked - sum(MAPS[name] for name in depths), stacked))
    return [
        MapLayout(name, [next(channels) for _ in range(MAPS[name])], depth)
        for name, depth in depths.items()
    ]


def stage_inputs(exemplar: Exemplar) -> dict[str, NDArray[Any]]:
    """The exemplar as inputs of the quilting graph."""
    padding = [(exemplar.rim, exemplar.rim)] * 2
    photo = np.pad(exemplar.pixels.transpose(2, 0, 1), [(0, 0), *padding], "wrap")
    photo, is_deep = np.ascontiguousarray(photo), depth_of(photo) > 8
    return {
        "photo": photo[:0].astype(np.uint8) if is_deep else photo,
        "deep": to_float(photo if is_deep else photo[:0]),
        "white": np.array(1 if is_deep else 255, np.float32),
        "known_proxy": np.zeros((1, 0, 0, 0), np.float32),
        "cell": np.array(exemplar.cell, np.int64),
        "waves": exemplar.waves,
        "guide": exemplar.guide(),
    }


def quilt(
    stage: Session,
    exemplar: Exemplar,
    layout: Image,
    shape: Shape,
    progress: Progress = SILENT,
    shown: Shape | None = None,
) -> Material:
    """A tile of `shape` (h, w) that follows an (lh, lw, 3) layout, which is stretched over it.

    `stage` is a session on `bundled.QUILTING_GRAPH`. `shown` renders only that much of the top
    left.
    """
    inputs = stage_inputs(exemplar) | {"layout": np.ascontiguousarray(layout.transpose(2, 0, 1))}

    def run(**tile: NDArray[Any]) -> list[NDArray[Any]]:
        pixels, plan, inputs["known_proxy"] = stage.run(**inputs, **tile)
        return [pixels, plan]

    chunk = min(CHUNK_CELLS * exemplar.cell, max(MAX_CHUNK, 2 * exemplar.cell))
    layouts = map_layouts(exemplar.pixels, exemplar.depths)
    maps = render_chunks(run, shape, shown or shape, layouts, chunk, progress)
    return Material(maps)


def quilt_tile(
    stage: Session,
    exemplar: Exemplar,
    layout: Callable[[Shape], Image],
    shape: Shape,
    wrap: str = "xy",
    progress: Progress = SILENT,
) -> Material:
    """`quilt` at a size that holds whole lattice periods, resized to `shape`."""

    def render(torus: Shape, shown: Shape, names: Sequence[str]) -> dict[str, Pixels]:
        return quilt(stage, exemplar, layout(torus), torus, progress, shown).maps

    grid = SizeConstraints(1, 2 * exemplar.cell, exemplar.waves)
    return render_fitted(render, grid, shape, wrap, list(exemplar.depths))


def noise_layout(exemplar: Exemplar, shape: Shape, random: Generator) -> Image:
    """A layout by spectral synthesis: periodic Gaussian noise with the photo's power spectrum.

    This is the asymptotic discrete spot noise of Galerne, Gousseau and Morel (2011).
    """
    height, width = _layout_shape(exemplar, shape)
    photo = _photo_at_layout_scale(exemplar)[:height, :width]
    window = np.sqrt(np.outer(*(np.hanning(n + 2)[1:-1] for n in photo.shape[:2])))[..., None]
    mean = photo.mean((0, 1))
    spot = np.fft.rfft2((photo - mean) * window / np.linalg.norm(window), (height, width), (0, 1))
    # All channels share one white noise, which preserves their correlation, and so the hues.
    white = np.fft.rfft2(random.standard_normal((height, width)))
    noise = np.fft.irfft2(spot * white[..., None], (height, width), (0, 1))
    return np.asarray(noise + mean, np.float32)


def photo_layout(exemplar: Exemplar, shape: Shape, random: Generator) -> Image:
    """A layout that is the photo itself, from its top left, with noise in its holes."""
    layout, photo = noise_layout(exemplar, shape, random), _photo_at_layout_scale(exemplar)
    usable = resize_mask(exemplar.usable, _layout_shape(exemplar, exemplar.usable.shape))
    shared = tuple(slice(min(n, m)) for n, m in zip(usable.shape, layout.shape, strict=False))
    layout[shared][usable[shared]] = photo[shared][usable[shared]]
    return layout


def _layout_shape(exemplar: Exemplar, shape: tuple[int, ...]) -> Shape:
    height, width = (max(2, round(n * SEARCH_SIDE / exemplar.cell)) for n in shape)
    return height, width


def _photo_at_layout_scale(exemplar: Exemplar) -> Image:
    shape = _layout_shape(exemplar, exemplar.usable.shape)
    return to_float(resize(exemplar.pixels[..., :3], shape))
