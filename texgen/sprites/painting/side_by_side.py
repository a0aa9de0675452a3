"""Tell pictures that hold a pair, as pix2pix data sets do, from finished frames."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ...material import Pixels
from .character import on_white
from .drawings import Drawing, some
from .lines import coverage, is_line_art

FITTING = 0.7  # share of one half's lines that lie on edges in the other
EDGE = 24  # of 255
SEAM = 3.0  # times the usual step between columns, at the middle of two unrelated pictures


def as_pairs(pictures: Sequence[Pixels]) -> list[Drawing] | None:
    """If these (h, w, 4) are each two halves: the plainer as lines, and the other as painted."""
    if any(picture.shape[1] % 2 for picture in pictures):
        return None
    halves = [np.hsplit(picture, 2) for picture in pictures]
    drawn = [np.mean([_outlines(p[side], p[1 - side]) for p in some(halves)]) for side in (0, 1)]
    if max(drawn) > 0.5:
        side = int(np.argmax(drawn))
    elif np.mean([_has_seam(picture) for picture in some(pictures)]) > 0.7:
        side = int(np.mean([[*map(_busyness, pair)] for pair in some(halves)], 0).argmin())
    else:
        return None
    return [Drawing(pair[side], {"painted": pair[1 - side]}) for pair in halves]


def _outlines(lines: Pixels, paint: Pixels) -> bool:
    ink, painted = coverage(lines) >= 0.5, coverage(paint) > 0
    edges = ndimage.morphological_gradient(on_white(paint), (5, 5, 1)).max(2) > EDGE
    fits = (edges & ink).sum() > FITTING * ink.sum()
    return bool(fits and painted.sum() > 1.5 * ink.sum() and is_line_art(lines))


def _busyness(pixels: Pixels) -> float:
    return float((np.abs(np.diff(pixels.astype(np.int16), axis=1)).max(2) > EDGE / 4).mean())


def _has_seam(pixels: Pixels) -> bool:
    steps = np.abs(np.diff(pixels.astype(np.int16), axis=1)).mean((0, 2))
    return bool(pixels[..., 3].min() == 255 and steps[len(steps) // 2] > SEAM * steps.mean() > 0)
