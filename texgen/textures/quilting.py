"""Run the detail stage alone, with no trained model: a layout and a photo in, a tile out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..material import MAPS, Image, Material, Pixels, Shape, to_float
from ..models.description import MapLayout
from ..models.session import Session
from ..progress import SILENT, Progress
from .exemplar import Exemplar
from .tiling import Grid, draw, fitted

CHUNK_CELLS = 8  # a side of a chunk: more wastes less at its rim, and takes more memory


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
