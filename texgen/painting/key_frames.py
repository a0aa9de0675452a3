"""The frames that an artist painted, made ready to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Image, Pixels
from .character import BARE, LAYERS, Blend, Character, commonest, on_white
from .drawings import (
    Drawing,
    at_one_to_one,
    distinct,
    each_cell,
    each_figure,
    on_transparency,
    some,
    with_derived_lines,
)
from .figures import middles, shrunk, shrunk_lines
from .lines import crisp, is_line_art
from .paints import PaintBox, is_smooth
from .postprocessing import within_figure

WORKING_SIDE = 256  # pixels of the usual figure; larger art is learned at a fraction of its size
SPILL = 0.005  # share of the paint that lies outside the lines, past which that is a habit
ALIKE = 32  # of 255, in each channel


@dataclass(frozen=True)
class KeyFrames:
    """At the working size. lines: (h, w, channels) uint8, 0 for paper. paint: (h, w, 1) paints,
    or for smooth art (h, w, 4 × layers) with premultiplied alpha."""

    character: Character
    lines: list[Pixels]
    paint: list[Pixels]

    @classmethod
    def of_finished(cls, frames: Sequence[Pixels]) -> "KeyFrames":
        """From (h, w, 4) uint8 frames or sheets alone."""
        return cls.of(with_derived_lines(frames, not is_smooth(some(frames))))

    @classmethod
    def of(cls, drawings: Sequence[Drawing]) -> "KeyFrames":
        are_lines = bool(np.mean([is_line_art(each.lines) for each in some(drawings)]) > 0.5)
        is_flat = are_lines and not any(
            is_smooth([each.layers[name] for each in some(drawings)]) for name in drawings[0].layers
        )
        found = list(drawings)
        if are_lines:
            found = [on_transparency(each, is_flat) for each in found]
            are_few = len(found) < limits.FEWEST_KEY_FRAMES
            found = [f for each in found for c in each_cell(each, are_few) for f in each_figure(c)]
        found = distinct(at_one_to_one(found) if is_flat and found else found)
        if len(found) < limits.FEWEST_KEY_FRAMES:
            raise TexgenError(
                f"it takes at least {limits.FEWEST_KEY_FRAMES} frames whose lines differ, "
                f"and there are {len(found)}"
            )
        character = _character(found, are_lines)
        area = sum(each.lines.size // 4 for each in found) // character.shrink**2
        if area > limits.KEY_FRAME_PIXELS:
            most = limits.KEY_FRAME_PIXELS // 10**6
            raise TexgenError(f"too much to learn from; the limit is {most} megapixels of frames")
        return (_flat if is_flat else _smooth)(character, found)


def smooth_input(lines: Pixels, character: Character) -> Image:
    """Lines on transparency, or a picture -> (h, w, channels) in 0..1 at the working size."""
    if character.channels == 1:
        return np.asarray(shrunk(lines[..., 3:], character.shrink) / 255, np.float32)
    return np.asarray(1 - shrunk(on_white(lines), character.shrink) / 255, np.float32)


def _flat(character: Character, drawings: Sequence[Drawing]) -> KeyFrames:
    step = character.shrink
    inks = [shrunk_lines(crisp(each.cover), step) for each in drawings]
    layers = [{n: middles(p, step) for n, p in each.layers.items()} for each in drawings]
    box = PaintBox(layers, inks)
    paints = [box.paints(*each) for each in zip(layers, inks, strict=True)]
    spilled = sum((p != within_figure(p, np.zeros(p.shape, "f"), False)).sum() for p in paints)
    character = replace(
        character,
        paints=box.tables(paints, character.blend),
        is_cut_out=True,
        is_crisp=box.is_whole and step == 1,
        spills=bool(spilled > SPILL * sum((each != BARE).sum() for each in paints)),
    )
    lines = [255 * ink[..., None].astype(np.uint8) for ink in inks]
    return KeyFrames(character, lines, [each[..., None] for each in paints])


def _smooth(character: Character, drawings: Sequence[Drawing]) -> KeyFrames:
    def premultiplied(layer: Pixels) -> Pixels:
        weighed = np.dstack([layer[..., :3] * (layer[..., 3:] / np.float32(255)), layer[..., 3]])
        return (shrunk(weighed, character.shrink) + 0.5).astype(np.uint8)

    return KeyFrames(
        character,
        [(255 * smooth_input(each.lines, character) + 0.5).astype(np.uint8) for each in drawings],
        [np.dstack([premultiplied(each.layers[n]) for n in character.layers]) for each in drawings],
    )


def _character(drawings: Sequence[Drawing], are_lines: bool) -> Character:
    """All but what its paints say."""
    layers, sample = [name for name in LAYERS if name in drawings[0].layers], some(drawings)
    under = {name: _under_lines(sample, name) for name in layers if are_lines}
    drawn = np.concatenate([each.lines[each.cover == each.cover.max()] for each in sample])
    side = int(np.median([max(each.lines.shape[:2]) for each in drawings]))
    return Character(
        layers,
        paints={},
        under_lines={name: bytes(own).hex() for name, own in under.items() if own is not None},
        line_colour=bytes(commonest(drawn)).hex(),
        blend=_blend(sample) if "shading" in layers else "normal",
        channels=1 if are_lines else 3,
        shrink=-(-side // WORKING_SIDE),
        side=side,
        ink=max(1, int(np.median([(each.cover >= 0.5).sum() for each in sample]))),
        shows_lines=are_lines
        and ("painted" not in layers or under["painted"] is not None or _are_inked(sample)),
        is_cut_out=any(p[..., 3].min() == 0 for each in sample for p in each.layers.values()),
        is_crisp=False,
        spills=True,
    )


def _under_lines(drawings: Sequence[Drawing], layer: str) -> Pixels | None:
    """The lines' own colour in that layer, or transparency if it leaves them out.

    None if it goes on beneath them.
    """
    under = np.concatenate([d.layers[layer][d.cover == d.cover.max()] for d in drawings])
    beside = np.concatenate([d.layers[layer][d.cover == 0] for d in drawings])
    colour = commonest(under)
    share, elsewhere = (
        (abs(each - colour.astype(int)).max(1) < ALIKE).sum() / max(1, len(each))
        for each in (under, beside)
    )
    is_theirs = share > 0.95 if colour[3] == 0 else share > max(0.5, 3 * elsewhere)
    return colour if is_theirs else None


def _are_inked(drawings: Sequence[Drawing]) -> bool:
    """Whether the finished frames have lines in several colours, and do not leave them out."""
    darker = []
    for each in drawings:
        light, ink = on_white(each.layers["painted"]).mean(2), each.cover > 0.5
        banks = ndimage.grey_closing(light, 5 + 2 * (max(ink.shape) // WORKING_SIDE))
        darker.append(np.mean((banks - light)[ink] > ALIKE))
    return bool(np.mean(darker) > 0.75)


def _blend(drawings: Sequence[Drawing]) -> Blend:
    """Opaque greys darken what is under them. Colours, and anything translucent, cover it."""
    shading = np.concatenate([each.layers["shading"].reshape(-1, 4) for each in drawings])
    shown = shading[shading[:, 3] > 0]
    is_grey = (np.ptp(shown[:, :3], axis=1) < ALIKE) & (shown[:, 3] == 255)
    return "multiply" if is_grey.sum() > 0.5 * len(shown) else "normal"
