"""Find the lines of text, such as an artist's credit, at the top or the bottom of a sheet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..image.arrays import Pixels
from .connected_components import Components
from .frames import Box

BAND = 96  # pixels from the first and last rows of art, in which text is sought
LINE_HEIGHTS = 5, 40  # pixels
MIN_GLYPHS = 4
MIN_ASPECT = 3.0  # a line's width over its height
MIN_STROKES = 1.5  # across a stretch as wide as the line is high: less accepts rows of sprites
MAX_FILL = 0.62  # of the line's box
MAX_INK_SPREAD = 10  # of 255, off the line between two colours: text has one ink and one outline
MAX_SHARE = 0.25  # of the sheet's visible pixels
FONT_SHARE = 0.6  # of the other art that has the same ink, at which the sheet is a font


@dataclass(frozen=True)
class Text:
    """advance: the usual distance from one glyph to the next, in pixels."""

    box: Box
    advance: float


def find_text(pixels: Pixels) -> list[Text]:
    """The lines of an (h, w, 4) 8-bit sheet that have no art between them and its edge."""
    rows = np.flatnonzero(pixels[..., 3].any(1))
    top, bottom = int(rows[0]), int(rows[-1]) + 1
    lines: dict[Box, Text] = {}
    for start in {top, max(top, bottom - BAND)}:
        band = pixels[start : min(start + BAND, bottom)]
        parts = Components.of(band[..., 3] > 0)
        for glyphs in _rows_of_glyphs(parts.boxes):
            (left, high), (right, low) = glyphs[:, :2].min(0), glyphs[:, 2:].max(0)
            box = Box(int(left), int(high + start), int(right - left), int(low - high))
            is_cut = (high == 0 and start > top) or (low == len(band) and start + low < bottom)
            if not is_cut and _reads_as_text(box.of(pixels), glyphs):
                advance = float(np.median(np.diff(glyphs[:, 0] + glyphs[:, 2])) / 2)
                box = _with_dots(box, parts.boxes + np.array([0, start, 0, start]))
                lines[box] = Text(box, advance)
    if not lines:
        return []
    art = without(pixels, list(lines.values()))
    return [text for box, text in sorted(lines.items()) if _is_apart(box, pixels, art)]


def without(pixels: Pixels, lines: list[Text]) -> Pixels:
    pixels = pixels.copy() if lines else pixels
    for line in lines:
        line.box.of(pixels)[:] = 0
    return pixels


def _rows_of_glyphs(boxes: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Chain the small components, from the left, that lie side by side."""
    heights = boxes[:, 3] - boxes[:, 1]
    boxes = boxes[(heights >= LINE_HEIGHTS[0] - 1) & (heights <= LINE_HEIGHTS[1])]
    chains: list[list[list[int]]] = []
    growing: list[list[list[int]]] = []
    for box in sorted(boxes.tolist()):
        growing = [each for each in growing if box[0] - each[-1][2] <= 2 * LINE_HEIGHTS[1]]
        for chain in growing:
            last = chain[-1]
            short, tall = sorted([last[3] - last[1], box[3] - box[1]])
            shared = min(last[3], box[3]) - max(last[1], box[1])
            if shared >= 0.6 * short and tall <= 2.2 * short and box[0] - last[2] <= 1.5 * tall:
                chain.append(box)
                break
        else:
            chains.append([box])
            growing.append(chains[-1])
    return [np.array(chain) for chain in chains if len(chain) >= MIN_GLYPHS]


def _with_dots(box: Box, parts: NDArray[np.int64]) -> Box:
    """The line's box, grown by the dots, accents and stops that are too small to be glyphs."""
    corners = np.array([box.x, box.y, box.x + box.w, box.y + box.h])
    reach = corners + np.array([-box.h, -box.h // 2, box.h, box.h // 3])
    near = parts[(parts[:, :2] >= reach[:2]).all(1) & (parts[:, 2:] <= reach[2:]).all(1)]
    (left, top), (right, bottom) = near[:, :2].min(0).tolist(), near[:, 2:].max(0).tolist()
    return Box(left, top, right - left, bottom - top)


def _reads_as_text(line: Pixels, glyphs: NDArray[np.int64]) -> bool:
    height, width = line.shape[:2]
    ink = line[..., 3] > line[..., 3].max() // 3
    if height < LINE_HEIGHTS[0] or width < MIN_ASPECT * height or ink.mean() > MAX_FILL:
        return False
    strokes = np.sort((np.diff(ink, prepend=False) & ink).sum(1))[-1 - height // 4]
    on_baseline = np.bincount(glyphs[:, 3]).max() / len(glyphs)
    colours = line[ink][:, :3] - line[ink][:, :3].mean(0)
    spread = np.sqrt(max(0, np.linalg.eigvalsh(colours.T @ colours / len(colours))[1]))
    return bool(
        strokes * height / width >= MIN_STROKES and on_baseline >= 0.5 and spread <= MAX_INK_SPREAD
    )


def _is_apart(box: Box, pixels: Pixels, art: Pixels) -> bool:
    """Whether it is a small thing of its own, with only empty canvas above it or below it."""
    line, shown = box.of(pixels), art[..., 3] > 0
    columns = shown[:, box.x : box.x + box.w]
    if columns[: box.y].any() and columns[box.y + box.h :].any():
        return False
    ink = np.median(line[line[..., 3] == line[..., 3].max()][:, :3], 0)
    if np.count_nonzero(line[..., 3]) > MAX_SHARE * shown.sum():
        return False
    return bool((np.abs(art[shown][:, :3] - ink).max(1) <= MAX_INK_SPREAD).mean() < FONT_SHARE)
