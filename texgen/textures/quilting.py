"""Run the detail stage alone, with no trained model: a layout and a photo in, a tile out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..image.arrays import Image, Pixels, Shape, to_float
from ..image.resampling import resize, resize_mask
from ..models.session import Session
from ..progress import SILENT, Progress
from .description import MapLayout
from .exemplar import Exemplar
from .material import MAPS, Material
from .tiling import Grid, draw, fitted

CHUNK_CELLS = 8  # a side of a chunk: more wastes less at its rim, and takes more memory

SEARCH_SIDE = 16  # samples across a cell when windows are matched, and in a layout


def map_layouts(exemplar: Exemplar) -> list[MapLayout]:
    """Where each map lies in the exemplar's stack."""
    channels = iter(range(exemplar.pixels.shape[2]))
    return [
        MapLayout(name, [next(channels) for _ in range(MAPS[name])], depth)
        for name, depth in exemplar.depths.items()
    ]


def stage_inputs(exemplar: Exemplar) -> dict[str, NDArray[Any]]:
    """The exemplar as the weightless graph takes it."""
    rim = [(exemplar.rim, exemplar.rim)] * 2
    photo = np.pad(exemplar.pixels.transpose(2, 0, 1), [(0, 0), *rim], "wrap")
    return {
        "photo": np.ascontiguousarray(to_float(photo)),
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

    `stage` is a session on `bundled.DETAIL_GRAPH`. `shown` draws only that much of the top left.
    """
    run = partial(stage.run, layout=layout.transpose(2, 0, 1), **stage_inputs(exemplar))
    chunk = CHUNK_CELLS * exemplar.cell
    return Material(draw(run, shape, shown or shape, map_layouts(exemplar), chunk, progress))


def quilt_tile(
    stage: Session,
    exemplar: Exemplar,
    layout: Callable[[Shape], Image],
    shape: Shape,
    wrap: str = "xy",
    progress: Progress = SILENT,
) -> Material:
    """`quilt` at whatever size holds whole courses, brought to `shape`."""

    def drawn(torus: Shape, shown: Shape, names: Sequence[str]) -> dict[str, Pixels]:
        return quilt(stage, exemplar, layout(torus), torus, progress, shown).maps

    grid = Grid(1, 2 * exemplar.cell, exemplar.waves)
    return fitted(drawn, grid, shape, wrap, list(exemplar.depths))


def noise_layout(exemplar: Exemplar, shape: Shape, random: Generator) -> Image:
    """Noise with the photo's spectrum, for a tile of `shape`."""
    height, width = _small(exemplar, shape)
    photo = _small_photo(exemplar)[:height, :width]
    taper = np.sqrt(np.outer(*(np.hanning(n + 2)[1:-1] for n in photo.shape[:2])))[..., None]
    mean = photo.mean((0, 1))
    spot = np.fft.rfft2((photo - mean) * taper / np.linalg.norm(taper), (height, width), (0, 1))
    # One white noise filters all channels, which keeps their hues.
    white = np.fft.rfft2(random.standard_normal((height, width)))
    noise = np.fft.irfft2(spot * white[..., None], (height, width), (0, 1))
    return np.asarray(noise + mean, np.float32)


def photo_layout(exemplar: Exemplar, shape: Shape, random: Generator) -> Image:
    """The photo itself from its top left, with noise in its holes."""
    layout, photo = noise_layout(exemplar, shape, random), _small_photo(exemplar)
    usable = resize_mask(exemplar.usable, _small(exemplar, exemplar.usable.shape))
    shared = tuple(slice(min(n, m)) for n, m in zip(usable.shape, layout.shape, strict=False))
    layout[shared][usable[shared]] = photo[shared][usable[shared]]
    return layout


def _small(exemplar: Exemplar, shape: tuple[int, ...]) -> Shape:
    height, width = (max(2, round(n * SEARCH_SIDE / exemplar.cell)) for n in shape)
    return height, width


def _small_photo(exemplar: Exemplar) -> Image:
    return to_float(resize(exemplar.pixels[..., :3], _small(exemplar, exemplar.usable.shape)))
