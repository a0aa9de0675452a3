"""Key frames: the artist's pictures as training pairs at 1:1, and their measured `Character`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy import ndimage

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Image, Pixels, Plane, to_depth
from ..image.resampling import pixel_size
from ..names import counted
from ..sheets.background import cleared, find_background
from ..sheets.slicing import cut_sheet
from .character import BARE, LAYERS, Character, Layers, codes, laid_over, mode_colour, on_white
from .figures import box_downsample, downsample_lines, find_figures, nearest_downsample
from .lines import binarise_lines, coverage, is_line_art, line_layer, outline_colours, trace_edges
from .paints import LayeredPalette, is_smooth
from .postprocessing import exterior, remove_leaks

WORKING_SIDE = 256  # of the median figure; larger art is downsampled: more is finer, and slower
MIN_SPILL_SHARE = 0.005  # of paint outside the lines; with more, the model may paint there too
COLOUR_TOLERANCE = 32  # of 255, in each channel
MIN_SIDE = 12  # at 1:1; anything smaller is plain blocks, not upscaled pixel art
MIN_LINE_SHARE = 0.01  # of finished frames' visible pixels; with less, they have no lines
MIN_STRIP_FRAMES = 3
SAMPLE_SIZE = 40  # frames that a large set is judged by: more is surer, and slower

# Recognising side-by-side pairs, the format of the Pix2Pix data sets.
MIN_LINES_ON_EDGES = 0.7  # share of one half's lines that must lie on edges in the other
EDGE_THRESHOLD = 24  # of 255
SEAM_RATIO = 3.0  # of the middle column's step to the mean, where two pictures meet

Item = TypeVar("Item")


@dataclass(frozen=True)
class Drawing:
    """A frame or a sheet: (h, w, 4) uint8, all of one size."""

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
        advice = "put your line art in a sub-folder called lines, and them in one called painted"
        raise TexgenError(f"these frames show no lines; {advice}")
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
    for box, mask in parts if len(parts) > 2 else find_figures(shown, area=shown.sum()):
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


@dataclass(frozen=True)
class KeyFrames:
    """Training pairs at the working size."""

    character: Character
    lines: list[Pixels]  # each (h, w, channels) uint8, with 0 for paper
    paint: list[Pixels]  # each (h, w, 1) paints; for smooth art, (h, w, 4 × layers) premultiplied

    @classmethod
    def of_finished(cls, frames: Sequence[Pixels]) -> "KeyFrames":
        """From (h, w, 4) uint8 finished frames or sheets, whose lines are extracted."""
        return cls.of(with_derived_lines(frames, not is_smooth(subsample(frames))))

    @classmethod
    def of(cls, drawings: Sequence[Drawing]) -> "KeyFrames":
        found, sample = list(drawings), subsample(drawings)
        are_lines = bool(np.mean([is_line_art(each.lines) for each in sample]) > 0.5)
        layers = ([each.layers[name] for each in sample] for name in sample[0].layers)
        is_flat = are_lines and not any(map(is_smooth, layers))
        if are_lines:
            found = [without_background(each, is_flat) for each in found]
            are_few = len(found) < limits.MIN_KEY_FRAMES
            cells = (cell for each in found for cell in split_cells(each, are_few))
            found = [figure for cell in cells for figure in split_figures(cell)]
        found = deduplicate(undo_upscaling(found) if is_flat and found else found)
        if len(found) < limits.MIN_KEY_FRAMES:
            needed = f"it takes at least {limits.MIN_KEY_FRAMES} frames whose lines differ"
            raise TexgenError(f"{needed}, and {counted(len(found), 'was', 'were')} found")
        character = _measure_character(found, are_lines)
        area = sum(each.lines.size // 4 for each in found) // character.shrink**2
        if area > limits.KEY_FRAME_PIXELS:
            most = limits.KEY_FRAME_PIXELS // 10**6
            raise TexgenError(f"too much to learn from; the limit is {most} megapixels of frames")
        return (_indexed_key_frames if is_flat else _smooth_key_frames)(character, found)


def smooth_input(lines: Pixels, character: Character) -> Image:
    """Lines on transparency, or a picture -> (h, w, channels) in 0..1 at the working size."""
    if character.channels == 1:
        return np.asarray(box_downsample(lines[..., 3:], character.shrink) / 255, np.float32)
    return np.asarray(1 - box_downsample(on_white(lines), character.shrink) / 255, np.float32)


def _indexed_key_frames(character: Character, drawings: Sequence[Drawing]) -> KeyFrames:
    step = character.shrink
    inks = [downsample_lines(binarise_lines(each.cover), step) for each in drawings]
    layers = [{n: nearest_downsample(p, step) for n, p in each.layers.items()} for each in drawings]
    palette = LayeredPalette(layers, inks)
    paints = [palette.paints(*each) for each in zip(layers, inks, strict=True)]
    spilled = sum((p != remove_leaks(p, np.zeros(p.shape, "f"), False)).sum() for p in paints)
    character = replace(
        character,
        paints=palette.tables(paints, character.blend),
        is_cut_out=True,
        is_crisp=palette.is_whole and step == 1,
        spills=bool(spilled > MIN_SPILL_SHARE * sum((each != BARE).sum() for each in paints)),
    )
    lines = [255 * ink[..., None].astype(np.uint8) for ink in inks]
    return KeyFrames(character, lines, [each[..., None] for each in paints])


def _smooth_key_frames(character: Character, drawings: Sequence[Drawing]) -> KeyFrames:
    def premultiplied(layer: Pixels) -> Pixels:
        rgba = np.dstack([layer[..., :3] * (layer[..., 3:] / np.float32(255)), layer[..., 3]])
        return (box_downsample(rgba, character.shrink) + 0.5).astype(np.uint8)

    lines = [to_depth(smooth_input(each.lines, character), 8) for each in drawings]
    paint = [np.dstack([premultiplied(d.layers[n]) for n in character.layers]) for d in drawings]
    return KeyFrames(character, lines, paint)


def _measure_character(drawings: Sequence[Drawing], are_lines: bool) -> Character:
    """Measure all but the palette and the fields that depend on it."""
    layers, sample = [name for name in LAYERS if name in drawings[0].layers], subsample(drawings)
    under = {name: _colour_under_lines(sample, name) for name in layers if are_lines}
    drawn = np.concatenate([each.lines[each.cover == each.cover.max()] for each in sample])
    side = int(np.median([max(each.lines.shape[:2]) for each in drawings]))
    return Character(
        layers,
        paints={},
        under_lines={name: bytes(rgba).hex() for name, rgba in under.items() if rgba is not None},
        line_colour=bytes(mode_colour(drawn)).hex(),
        blend="multiply" if "shading" in layers and _is_opaque_grey(sample) else "normal",
        channels=1 if are_lines else 3,
        shrink=-(-side // WORKING_SIDE),
        side=side,
        ink=max(1, int(np.median([(each.cover >= 0.5).sum() for each in sample]))),
        shows_lines=are_lines
        and ("painted" not in layers or under["painted"] is not None or _have_dark_lines(sample)),
        is_cut_out=any(p[..., 3].min() == 0 for each in sample for p in each.layers.values()),
        is_crisp=False,
        spills=True,
    )


def _colour_under_lines(drawings: Sequence[Drawing], layer: str) -> Pixels | None:
    """The layer's colour under the lines, perhaps transparent. None if its paint goes on there."""
    under = np.concatenate([d.layers[layer][d.cover == d.cover.max()] for d in drawings])
    beside = np.concatenate([d.layers[layer][d.cover == 0] for d in drawings])
    colour = mode_colour(under)
    share, elsewhere = (
        (abs(each - colour.astype(int)).max(1) < COLOUR_TOLERANCE).sum() / max(1, len(each))
        for each in (under, beside)
    )
    is_line_colour = share > 0.95 if colour[3] == 0 else share > max(0.5, 3 * elsewhere)
    return colour if is_line_colour else None


def _have_dark_lines(drawings: Sequence[Drawing]) -> bool:
    """Whether the finished frames are dark along the lines, by a black top-hat filter."""
    darker = []
    for each in drawings:
        light, ink = on_white(each.layers["painted"]).mean(2), each.cover > 0.5
        surroundings = ndimage.grey_closing(light, 5 + 2 * (max(ink.shape) // WORKING_SIDE))
        darker.append(np.mean((surroundings - light)[ink] > COLOUR_TOLERANCE))
    return bool(np.mean(darker) > 0.75)


def _is_opaque_grey(drawings: Sequence[Drawing]) -> bool:
    """Whether most of the shading layer is, as one that is meant to be multiplied."""
    shading = np.concatenate([each.layers["shading"].reshape(-1, 4) for each in drawings])
    shown = shading[shading[:, 3] > 0]
    is_grey = (np.ptp(shown[:, :3], axis=1) < COLOUR_TOLERANCE) & (shown[:, 3] == 255)
    return bool(is_grey.sum() > 0.5 * len(shown))
