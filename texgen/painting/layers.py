"""A painted frame, as the layers that an artist would have made."""

from dataclasses import dataclass

import numpy as np

from ..image.arrays import Image, Pixels, Plane
from .character import LINE, Blend, Character, codes, colour_of, laid_over
from .figures import spread

DOUBT = 255, 0, 255  # the colour of the map of where it is unsure
TRUSTED = 0.9  # a paint this likely is not marked
WAY_OFF = 0.2  # of white: smooth paint that is expected to be this far off is fully marked
HAZE = 0.1  # smooth alpha this near to nothing, or to solid, is taken for that


@dataclass(frozen=True)
class Painting:
    """All are (h, w, 4) uint8. frame: finished, or the one layer that the model learned.

    layers: `regions` and `shading`, where the model has them. blend: how its shading is laid on.
    shows_lines: false where they are only a sketch, which the finished frame leaves out.
    """

    frame: Pixels
    lines: Pixels
    layers: dict[str, Pixels]
    unsure: Pixels
    blend: Blend
    is_finished: bool
    shows_lines: bool


def flat_painting(character: Character, lines: Pixels, paints: Pixels, sureness: Plane) -> Painting:
    ink, tables = paints == LINE, {name: character.colours(name) for name in character.paints}
    # Paint goes on under the lines, so that they can be softened or moved and leave no gap.
    beneath = spread(paints, ~ink & (paints != 0) if character.is_crisp else ~ink)
    beneath = np.where(ink, beneath, paints)
    if character.is_crisp:
        lines = np.dstack([lines[..., :3], np.full_like(paints, 255)]) * ink[..., None]
    lines = _inked(character, lines, tables.get("painted"))
    layers = {name: table[beneath] for name, table in tables.items()}
    for name in layers.keys() & character.under_lines.keys() - {"painted"}:
        layers[name][ink] = colour_of(character.under_lines[name])
    return _finished(character, lines, layers, (TRUSTED - sureness) / (TRUSTED - 0.5) * ~ink)


def smooth_painting(character: Character, lines: Pixels, planes: Image) -> Painting:
    """planes: (h, w, 4 × layers + 1), as the graph gives them."""
    layers = {}
    for at, name in enumerate(character.layers):
        colour, alpha = planes[..., 4 * at : 4 * at + 3], planes[..., 4 * at + 3 : 4 * at + 4]
        firm = ((alpha - HAZE) / (1 - 2 * HAZE)).clip(0, 1)
        straight = np.dstack([(colour / np.maximum(alpha, HAZE)).clip(0, 1), firm])
        layer = (255 * straight + 0.5).astype(np.uint8)
        layers[name] = layer * (layer[..., 3:] > 0)
    if character.product not in layers:
        shaded = laid_over(layers["shading"], layers["regions"], character.blend)
        alpha = layers["regions"][..., 3:]
        layers["painted"] = np.dstack([shaded[..., :3] * (alpha > 0), alpha])
    return _finished(character, _inked(character, lines, None), layers, planes[..., -1] / WAY_OFF)


def _finished(
    character: Character, lines: Pixels, layers: dict[str, Pixels], doubt: Plane
) -> Painting:
    is_finished = "painted" in layers
    frame = layers.pop("painted") if is_finished else layers[character.product]
    if is_finished and character.shows_lines:
        frame = laid_over(lines, frame)
    unsure = _marked(doubt)
    return Painting(
        frame, lines, layers, unsure, character.blend, is_finished, character.shows_lines
    )


def _inked(character: Character, lines: Pixels, palette: Pixels | None) -> Pixels:
    """Lines keep their colour, unless the artist's own finished frames give them another."""
    ink = colour_of(character.under_lines.get("painted", "00000000"))
    if not ink[3]:
        return lines
    solid = codes(lines | np.array([0, 0, 0, 255], np.uint8))
    changes = solid == codes(colour_of(character.line_colour))
    if character.is_crisp and palette is not None:
        changes |= ~np.isin(solid, codes(palette))
    inked = lines.copy()
    inked[changes & (lines[..., 3] > 0), :3] = ink[:3]
    return inked


def _marked(doubt: Plane) -> Pixels:
    alpha = (255 * doubt.clip(0, 1)).astype(np.uint8)[..., None]
    return np.dstack([np.array(DOUBT, np.uint8) * (alpha > 0), alpha])
