"""Key frames: the artist's painted frames as a training set, and their measured `Character`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Image, Pixels
from .character import BARE, LAYERS, Blend, Character, mode_colour, on_white
from .drawings import (
    Drawing,
    deduplicate,
    split_cells,
    split_figures,
    subsample,
    undo_upscaling,
    with_derived_lines,
    without_background,
)
from .figures import box_downsample, downsample_lines, nearest_downsample
from .lines import binarise_lines, is_line_art
from .paints import LayeredPalette, is_smooth
from .postprocessing import within_figure

WORKING_SIDE = 256  # of the median figure; larger art is downsampled: more is finer, and slower
MIN_SPILL_SHARE = 0.005  # of paint outside the lines; with more, the model may paint there too
COLOUR_TOLERANCE = 32  # of 255, in each channel


@dataclass(frozen=True)
class KeyFrames:
    """Training pairs at the working size.

    lines: each (h, w, channels) uint8, with 0 for paper.
    paint: each (h, w, 1) palette indices or, for smooth art, (h, w, 4 × layers) premultiplied RGBA.
    """

    character: Character
    lines: list[Pixels]
    paint: list[Pixels]

    @classmethod
    def of_finished(cls, frames: Sequence[Pixels]) -> "KeyFrames":
        """From (h, w, 4) uint8 finished frames or sheets, whose lines are extracted."""
        return cls.of(with_derived_lines(frames, not is_smooth(subsample(frames))))

    @classmethod
    def of(cls, drawings: Sequence[Drawing]) -> "KeyFrames":
        are_lines = bool(np.mean([is_line_art(each.lines) for each in subsample(drawings)]) > 0.5)
        is_flat = are_lines and not any(
            is_smooth([each.layers[name] for each in subsample(drawings)])
            for name in drawings[0].layers
        )
        found = list(drawings)
        if are_lines:
            found = [without_background(each, is_flat) for each in found]
            are_few = len(found) < limits.FEWEST_KEY_FRAMES
            cells = (cell for each in found for cell in split_cells(each, are_few))
            found = [figure for cell in cells for figure in split_figures(cell)]
        found = deduplicate(undo_upscaling(found) if is_flat and found else found)
        if len(found) < limits.FEWEST_KEY_FRAMES:
            raise TexgenError(
                f"it takes at least {limits.FEWEST_KEY_FRAMES} frames whose lines differ, "
                f"and there are {len(found)}"
            )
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
    spilled = sum((p != within_figure(p, np.zeros(p.shape, "f"), False)).sum() for p in paints)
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

    return KeyFrames(
        character,
        [(255 * smooth_input(each.lines, character) + 0.5).astype(np.uint8) for each in drawings],
        [np.dstack([premultiplied(each.layers[n]) for n in character.layers]) for each in drawings],
    )


def _measure_character(drawings: Sequence[Drawing], are_lines: bool) -> Character:
    """Measure all but the palette and the fields that depend on it."""
    layers, sample = [name for name in LAYERS if name in drawings[0].layers], subsample(drawings)
    under = {name: _colour_under_lines(sample, name) for name in layers if are_lines}
    drawn = np.concatenate([each.lines[each.cover == each.cover.max()] for each in sample])
    side = int(np.median([max(each.lines.shape[:2]) for each in drawings]))
    return Character(
        layers,
        paints={},
        under_lines={
            name: bytes(colour).hex() for name, colour in under.items() if colour is not None
        },
        line_colour=bytes(mode_colour(drawn)).hex(),
        blend=_blend_mode(sample) if "shading" in layers else "normal",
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
    """The colour, perhaps transparent, that the layer has under the lines.

    None if the layer's paint continues beneath them.
    """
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


def _blend_mode(drawings: Sequence[Drawing]) -> Blend:
    """The shading layer's blend mode: multiply if it is mostly opaque grey."""
    shading = np.concatenate([each.layers["shading"].reshape(-1, 4) for each in drawings])
    shown = shading[shading[:, 3] > 0]
    is_grey = (np.ptp(shown[:, :3], axis=1) < COLOUR_TOLERANCE) & (shown[:, 3] == 255)
    return "multiply" if is_grey.sum() > 0.5 * len(shown) else "normal"
