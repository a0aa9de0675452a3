"""From files' pixels to single figures at 1:1, each with its lines and its layers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy import ndimage

from ..errors import TexgenError
from ..image.arrays import Pixels, Plane
from ..image.resampling import pixel_size
from ..sheets.background import cleared, find_background
from ..sheets.slicing import cut_sheet
from .character import codes, commonest, laid_over, on_white
from .figures import figures, middles
from .lines import coverage, crisp, is_line_art, line_layer, outline_colours, traced
from .postprocessing import open_air

SMALLEST_SIDE = 12  # what is smaller than this at 1:1 is plain blocks, and not enlarged pixel art
LEAST_INK = 0.01  # share of a finished frame that is line, below which it has none
STRIP = 3  # frames, at the least
SAMPLE = 40  # frames that stand for a large set

Item = TypeVar("Item")
Layers = dict[str, Pixels]

FITTING = 0.7  # share of one half's lines that lie on edges in the other
EDGE = 24  # of 255
SEAM = 3.0  # times the usual step between columns, at the middle of two unrelated pictures


@dataclass(frozen=True)
class Drawing:
    """A frame or a sheet: (h, w, 4) uint8, all of one size. layers: by the names in `LAYERS`."""

    lines: Pixels
    layers: Layers

    @property
    def cover(self) -> Plane:
        """Of lines that are on transparency."""
        return np.asarray(self.lines[..., 3] / np.float32(255))


def some(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: len(items) // SAMPLE + 1]


def with_derived_lines(frames: Sequence[Pixels], is_flat: bool) -> list[Drawing]:
    """Of finished frames."""
    if is_flat:
        grounds = [find_background(frame) for frame in frames]
        frames = [cleared(f, own) if own else f for f, own in zip(frames, grounds, strict=True)]
    colours = outline_colours(some(frames)) if is_flat else np.zeros(0)
    drawings = []
    for frame in frames:
        if len(colours):
            lines = frame * np.isin(codes(frame), colours)[..., None]
        else:
            lines = np.dstack([0 * frame[..., :3], (255 * traced(frame)).astype(np.uint8)])
        drawings.append(Drawing(lines, {"painted": frame}))
    shown = sum(np.count_nonzero(frame[..., 3]) for frame in frames)
    if sum((each.cover > 0.5).sum() for each in drawings) <= LEAST_INK * shown:
        raise TexgenError(
            "these frames show no lines; put your line art in a sub-folder called lines, "
            "and them in one called painted"
        )
    return drawings


def on_transparency(drawing: Drawing, is_flat: bool) -> Drawing:
    """The lines lose their paper, and flat layers whatever one colour lies around the figure."""
    cover = coverage(drawing.lines)
    outside, layers = open_air(crisp(cover)), dict(drawing.layers)
    for name, layer in layers.items():
        if is_flat and layer[..., 3].min() == 255 and outside.any():
            red, green, blue, _ = commonest(layer[outside]).tolist()
            layers[name] = cleared(layer, (red, green, blue))
    return Drawing(line_layer(drawing.lines, cover), layers)


def each_cell(drawing: Drawing, is_sheet: bool) -> list[Drawing]:
    """Of a sheet or a strip with a grid, in which figures may touch. Else just the drawing."""
    height, width = drawing.lines.shape[:2]
    if is_sheet or max(height, width) >= STRIP * min(height, width):
        with suppress(TexgenError):  # with no one grid, figures are still found one by one
            grid = cut_sheet(laid_over(drawing.lines, next(iter(drawing.layers.values())))).grid
            if grid and len(boxes := list(grid.cells())) >= STRIP:
                return [
                    Drawing(
                        box.of(drawing.lines), {n: box.of(p) for n, p in drawing.layers.items()}
                    )
                    for box in boxes
                ]
    return [drawing]


def each_figure(drawing: Drawing) -> Iterator[Drawing]:
    """Cropped close. An opaque picture is one figure, and so are two: a hero and a sword."""
    shown = np.any([each[..., 3] > 0 for each in (drawing.lines, *drawing.layers.values())], 0)
    parts = figures(shown)
    for box, own in parts if len(parts) > 2 else figures(shown, usual=shown.sum()):
        layers = {name: each[box] * own[..., None] for name, each in drawing.layers.items()}
        figure = Drawing(drawing.lines[box] * own[..., None], layers)
        if figure.cover.max() > 0.5:
            yield figure


def at_one_to_one(drawings: list[Drawing]) -> list[Drawing]:
    zoom = pixel_size(p for each in drawings for p in (each.lines, *each.layers.values()))
    if zoom <= 1 or max(max(each.lines.shape) for each in drawings) < SMALLEST_SIDE * zoom:
        return drawings
    return [
        Drawing(middles(each.lines, zoom), {n: middles(p, zoom) for n, p in each.layers.items()})
        for each in drawings
    ]


def distinct(drawings: list[Drawing]) -> list[Drawing]:
    """By their lines: a frame that is held out must not be learned under another name."""
    first: dict[tuple[int, bytes], Drawing] = {}
    for each in drawings:
        first.setdefault((len(each.lines), each.lines.tobytes()), each)
    return list(first.values())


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
