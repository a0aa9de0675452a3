"""Turn pictures into training pairs: single figures at 1:1, each with its lines and its layers."""

from collections.abc import Callable, Iterator, Sequence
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
from .character import codes, laid_over, mode_colour, on_white
from .figures import find_figures, nearest_downsample
from .lines import binarise_lines, coverage, is_line_art, line_layer, outline_colours, trace_edges
from .postprocessing import exterior

MIN_SIDE = 12  # at 1:1; anything smaller is plain blocks, not upscaled pixel art
MIN_LINE_SHARE = 0.01  # of finished frames' visible pixels; with less, they have no lines
MIN_STRIP_FRAMES = 3
SAMPLE_SIZE = 40  # frames that a large set is judged by: more is surer, and slower

# Recognising side-by-side pairs, the format of the Pix2Pix data sets.
MIN_LINES_ON_EDGES = 0.7  # share of one half's lines that must lie on edges in the other
EDGE_THRESHOLD = 24  # of 255
SEAM_RATIO = 3.0  # of the middle column's step to the mean, where two pictures meet

Item = TypeVar("Item")
Layers = dict[str, Pixels]


@dataclass(frozen=True)
class Drawing:
    """A frame or a sheet: (h, w, 4) uint8, all of one size. layers: by the names in `LAYERS`."""

    lines: Pixels
    layers: Layers

    @property
    def cover(self) -> Plane:
        """(h, w) line coverage in 0..1, for lines that are on transparency."""
        return np.asarray(self.lines[..., 3] / np.float32(255))

    def mapped(self, change: Callable[[Pixels], Pixels]) -> "Drawing":
        """With `change` applied to the lines and to every layer."""
        return Drawing(change(self.lines), {n: change(p) for n, p in self.layers.items()})


def subsample(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: len(items) // SAMPLE_SIZE + 1]


def with_derived_lines(frames: Sequence[Pixels], is_flat: bool) -> list[Drawing]:
    """Pair finished frames with lines extracted from them: by outline colour, or else by edges."""
    if is_flat:
        backgrounds = [find_background(frame) for frame in frames]
        frames = [cleared(f, key) if key else f for f, key in zip(frames, backgrounds, strict=True)]
    colours = outline_colours(subsample(frames)) if is_flat else np.zeros(0)
    drawings = []
    for frame in frames:
        if len(colours):
            lines = frame * np.isin(codes(frame), colours)[..., None]
        else:
            lines = np.dstack([0 * frame[..., :3], (255 * trace_edges(frame)).astype(np.uint8)])
        drawings.append(Drawing(lines, {"painted": frame}))
    shown = sum(np.count_nonzero(frame[..., 3]) for frame in frames)
    if sum((each.cover > 0.5).sum() for each in drawings) <= MIN_LINE_SHARE * shown:
        raise TexgenError(
            "these frames show no lines; put your line art in a sub-folder called lines, "
            "and them in one called painted"
        )
    return drawings


def without_background(drawing: Drawing, is_flat: bool) -> Drawing:
    """Remove the paper from the lines, and any key colour from opaque flat layers."""
    cover = coverage(drawing.lines)
    outside, layers = exterior(binarise_lines(cover)), dict(drawing.layers)
    for name, layer in layers.items():
        if is_flat and layer[..., 3].min() == 255 and outside.any():
            red, green, blue, _ = mode_colour(layer[outside]).tolist()
            layers[name] = cleared(layer, (red, green, blue))
    return Drawing(line_layer(drawing.lines, cover), layers)


def split_cells(drawing: Drawing, is_sheet: bool) -> list[Drawing]:
    """Split a sheet or strip along its grid, where figures may touch. With no grid, keep it."""
    height, width = drawing.lines.shape[:2]
    if is_sheet or max(height, width) >= MIN_STRIP_FRAMES * min(height, width):
        with suppress(TexgenError):  # with no one grid, figures are still found one by one
            grid = cut_sheet(laid_over(drawing.lines, next(iter(drawing.layers.values())))).grid
            if grid and len(boxes := list(grid.cells())) >= MIN_STRIP_FRAMES:
                return [drawing.mapped(box.of) for box in boxes]
    return [drawing]


def split_figures(drawing: Drawing) -> Iterator[Drawing]:
    """Each figure, cropped. Just two parts count as one figure, such as a hero and a sword."""
    shown = np.any([each[..., 3] > 0 for each in (drawing.lines, *drawing.layers.values())], 0)
    parts = find_figures(shown)
    for box, mask in parts if len(parts) > 2 else find_figures(shown, figure_area=shown.sum()):
        layers = {name: each[box] * mask[..., None] for name, each in drawing.layers.items()}
        figure = Drawing(drawing.lines[box] * mask[..., None], layers)
        if figure.cover.max() > 0.5:
            yield figure


def undo_upscaling(drawings: list[Drawing]) -> list[Drawing]:
    zoom = pixel_size(p for each in drawings for p in (each.lines, *each.layers.values()))
    if zoom <= 1 or max(max(each.lines.shape) for each in drawings) < MIN_SIDE * zoom:
        return drawings
    return [each.mapped(lambda pixels: nearest_downsample(pixels, zoom)) for each in drawings]


def deduplicate(drawings: list[Drawing]) -> list[Drawing]:
    """Keep one drawing for each line art, so that no validation frame is also trained on."""
    first: dict[tuple[int, bytes], Drawing] = {}
    for each in drawings:
        first.setdefault((len(each.lines), each.lines.tobytes()), each)
    return list(first.values())


def split_pairs(pictures: Sequence[Pixels]) -> list[Drawing] | None:
    """Split (h, w, 4) side-by-side pairs into lines and paint. None if they are not pairs."""
    if any(picture.shape[1] % 2 for picture in pictures):
        return None
    halves = [np.hsplit(picture, 2) for picture in pictures]
    sample = subsample(halves)
    drawn = [np.mean([_is_line_art_of(p[side], p[1 - side]) for p in sample]) for side in (0, 1)]
    if max(drawn) > 0.5:
        side = int(np.argmax(drawn))
    elif np.mean([_has_seam(picture) for picture in subsample(pictures)]) > 0.7:
        side = int(np.mean([[*map(_edge_density, pair)] for pair in sample], 0).argmin())
    else:
        return None
    return [Drawing(pair[side], {"painted": pair[1 - side]}) for pair in halves]


def _is_line_art_of(lines: Pixels, paint: Pixels) -> bool:
    ink, painted = coverage(lines) >= 0.5, coverage(paint) > 0
    edges = ndimage.morphological_gradient(on_white(paint), (5, 5, 1)).max(2) > EDGE_THRESHOLD
    fits = (edges & ink).sum() > MIN_LINES_ON_EDGES * ink.sum()
    return bool(fits and painted.sum() > 1.5 * ink.sum() and is_line_art(lines))


def _edge_density(pixels: Pixels) -> float:
    steps = np.abs(np.diff(pixels.astype(np.int16), axis=1)).max(2)
    return float((steps > EDGE_THRESHOLD / 4).mean())


def _has_seam(pixels: Pixels) -> bool:
    steps = np.abs(np.diff(pixels.astype(np.int16), axis=1)).mean((0, 2))
    is_opaque = pixels[..., 3].min() == 255
    return bool(is_opaque and steps[len(steps) // 2] > SEAM_RATIO * steps.mean() > 0)
