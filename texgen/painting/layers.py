"""Build a painted frame's layers, and its uncertainty map, from the model's output."""

from dataclasses import dataclass

import numpy as np

from ..image.arrays import Image, Pixels, Plane
from .character import LINE, Blend, Character, codes, laid_over, parse_rgba
from .figures import fill_from_nearest

UNCERTAINTY_COLOUR = 255, 0, 255
CONFIDENT = 0.9  # a paint with this probability is not marked as uncertain
MAX_EXPECTED_ERROR = 0.2  # of white: smooth paint with this predicted error is fully marked
ALPHA_SNAP = 0.1  # smooth alpha snaps to 0 or 1 within this: more removes haze, and glows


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


def flat_painting(
    character: Character, lines: Pixels, paints: Pixels, confidence: Plane
) -> Painting:
    """From (h, w) palette indices, and their probabilities."""
    ink, tables = paints == LINE, {name: character.colours(name) for name in character.paints}
    # Paint goes on under the lines, so that they can be softened or moved and leave no gap.
    beneath = fill_from_nearest(paints, ~ink & (paints != 0) if character.is_crisp else ~ink)
    beneath = np.where(ink, beneath, paints)
    if character.is_crisp:
        lines = np.dstack([lines[..., :3], np.full_like(paints, 255)]) * ink[..., None]
    lines = _recoloured_lines(character, lines, tables.get("painted"))
    layers = {name: table[beneath] for name, table in tables.items()}
    for name in layers.keys() & character.under_lines.keys() - {"painted"}:
        layers[name][ink] = parse_rgba(character.under_lines[name])
    return _composite(character, lines, layers, (CONFIDENT - confidence) / (CONFIDENT - 0.5) * ~ink)


def smooth_painting(character: Character, lines: Pixels, planes: Image) -> Painting:
    """From the graph's (h, w, 4 × layers + 1) premultiplied RGBA and predicted error."""
    layers = {}
    for at, name in enumerate(character.layers):
        colour, alpha = planes[..., 4 * at : 4 * at + 3], planes[..., 4 * at + 3 : 4 * at + 4]
        snapped = ((alpha - ALPHA_SNAP) / (1 - 2 * ALPHA_SNAP)).clip(0, 1)
        straight = np.dstack([(colour / np.maximum(alpha, ALPHA_SNAP)).clip(0, 1), snapped])
        layer = (255 * straight + 0.5).astype(np.uint8)
        layers[name] = layer * (layer[..., 3:] > 0)
    if character.product not in layers:
        shaded = laid_over(layers["shading"], layers["regions"], character.blend)
        alpha = layers["regions"][..., 3:]
        layers["painted"] = np.dstack([shaded[..., :3] * (alpha > 0), alpha])
    lines = _recoloured_lines(character, lines, None)
    return _composite(character, lines, layers, planes[..., -1] / MAX_EXPECTED_ERROR)


def _composite(
    character: Character, lines: Pixels, layers: dict[str, Pixels], uncertainty: Plane
) -> Painting:
    is_finished = "painted" in layers
    frame = layers.pop("painted") if is_finished else layers[character.product]
    if is_finished and character.shows_lines:
        frame = laid_over(lines, frame)
    unsure = _uncertainty_map(uncertainty)
    return Painting(
        frame, lines, layers, unsure, character.blend, is_finished, character.shows_lines
    )


def _recoloured_lines(character: Character, lines: Pixels, palette: Pixels | None) -> Pixels:
    """Lines keep their colour, unless the artist's own finished frames give them another."""
    ink = parse_rgba(character.under_lines.get("painted", "00000000"))
    if not ink[3]:
        return lines
    solid = codes(lines | np.array([0, 0, 0, 255], np.uint8))
    changes = solid == codes(parse_rgba(character.line_colour))
    if character.is_crisp and palette is not None:
        changes |= ~np.isin(solid, codes(palette))
    inked = lines.copy()
    inked[changes & (lines[..., 3] > 0), :3] = ink[:3]
    return inked


def _uncertainty_map(uncertainty: Plane) -> Pixels:
    alpha = (255 * uncertainty.clip(0, 1)).astype(np.uint8)[..., None]
    return np.dstack([np.array(UNCERTAINTY_COLOUR, np.uint8) * (alpha > 0), alpha])
