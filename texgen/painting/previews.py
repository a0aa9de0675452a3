"""Previews of key frames, as the model is trained on them."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..image.arrays import Pixels
from ..image.contact_sheets import captioned, contact_sheet
from .character import LINE, Character, parse_rgba
from .key_frames import KeyFrames
from .paints import tones

SHOWN = 8  # frames
TONE_STEP = 45  # of 255, between the greys that show tones


def in_rows(rows: Mapping[str, Sequence[Pixels]]) -> Pixels:
    """Captioned rows of (h, w, 4) frames of any sizes, as one RGB picture."""
    size = np.max([frame.shape[:2] for frames in rows.values() for frame in frames], 0)

    def centred(frame: Pixels) -> Pixels:
        spare = size - frame.shape[:2]
        return np.pad(frame, [*((each // 2, each - each // 2) for each in spare), (0, 0)])

    strips = (contact_sheet(np.stack([*map(centred, row)]), len(row)) for row in rows.values())
    return captioned(list(zip(rows, strips, strict=True)))


def as_lines(lines: Pixels) -> Pixels:
    """(h, w, channels) as `KeyFrames` has them -> RGBA."""
    if lines.shape[2] == 1:
        return np.dstack([*[0 * lines] * 3, lines])
    return np.dstack([255 - lines, np.full(lines.shape[:2], 255, np.uint8)])


def as_painted(paint: Pixels, character: Character, layer: str | None = None) -> Pixels:
    """An item of `KeyFrames.paint` -> one layer in RGBA, by default the main one."""
    if character.paints:
        colours = character.colours(layer or character.product)
        colours[LINE] = parse_rgba(character.under_lines.get("painted", character.line_colour))
        colours[LINE, 3] = 255
        return np.asarray(colours[paint[..., 0]])
    at = 4 * character.layers.index(layer or character.layers[0])
    alpha = paint[..., at + 3 : at + 4]
    colour = paint[..., at : at + 3] * (255 / np.maximum(alpha, 1))
    return np.dstack([colour.clip(0, 255).astype(np.uint8), alpha])


def as_learned(frames: KeyFrames) -> Pixels:
    """A contact sheet of some key frames' lines and layers, the derived ones included."""
    character, step = frames.character, -(-len(frames.lines) // SHOWN)
    paint, rows = frames.paint[::step], {"lines": [*map(as_lines, frames.lines[::step])]}
    for layer in character.paints or character.layers:
        caption = layer if layer in character.layers else f"{layer}, derived"
        rows[caption] = [as_painted(each, character, layer) for each in paint]
    if "shading, derived" in rows:
        painted, regions = (character.colours(name) for name in ("painted", "regions"))
        grey = (170 + TONE_STEP * tones(painted, regions)).clip(30, 255)
        greys = np.stack([grey, grey, grey, painted[:, 3]], 1).astype(np.uint8)
        greys[LINE] = 0, 0, 0, 255
        rows["tones, derived"] = [greys[each[..., 0]] for each in paint]
    return in_rows(rows)
