"""Run the detail stage alone, with no trained model: a layout and a photo in, a tile out."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..material import MAPS, Image, Material, to_float
from ..models.description import MapLayout
from ..models.session import Session
from ..progress import SILENT, Progress
from .exemplar import Exemplar
from .tiling import draw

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
    shape: tuple[int, int],
    progress: Progress = SILENT,
) -> Material:
    """A tile of `shape` (h, w) that follows an (lh, lw, 3) layout, which is stretched over it.

    `stage` is a session on `bundled.DETAIL_GRAPH`.
    """
    run = partial(stage.run, layout=layout.transpose(2, 0, 1), **stage_inputs(exemplar))
    chunk = CHUNK_CELLS * exemplar.cell
    return Material(draw(run, shape, shape, map_layouts(exemplar), chunk, progress))
