"""From the model's output to a `Painting`: despeckle, remove leaks, and composite the layers."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Image, Mask, Pixels, Plane, to_depth
from .character import BARE, LINE, Character, Layers, Painting, codes, laid_over, parse_rgba
from .figures import fill_from_nearest

KEEP_CONFIDENCE = 0.8  # a lone pixel or an unlined area this probable is deliberate, and stays
ENCLOSED_RATIO = 1.5  # of an area's border on lines to that on background, if its outline has a gap
ATTACHED_RATIO = 0.2  # below this ratio, paint is an effect detached from the lines
MAX_CONCAVITY_AREA = 24  # pixels; a smaller open area may just lie between two legs
MAX_CORNER_PIXELS = 3  # this few dangling line pixels may just be a thick corner
HINTED = 3.0  # the confidence in paint that a hint decided, which is beyond any probability
UNCERTAINTY_COLOUR = 255, 0, 255
CONFIDENT = 0.9  # a paint with this probability is not marked as uncertain
MAX_EXPECTED_ERROR = 0.2  # of white: smooth paint with this predicted error is fully marked
ALPHA_SNAP = 0.1  # smooth alpha snaps to 0 or 1 within this: more removes haze, and glows


def despeckled_argmax(probabilities: Image, ink: Mask) -> tuple[Pixels, Plane]:
    """(paints, h, w) probabilities -> (h, w) paints, and the probability of each."""
    paints = np.where(ink, LINE, probabilities.argmax(0)).astype(np.uint8)
    views = np.lib.stride_tricks.sliding_window_view(np.pad(paints, 1), paints.shape)
    around = np.delete(views.reshape(9, *paints.shape), 4, 0)  # (8, h, w): the neighbours
    is_speck = ~ink & (around != paints).all(0) & (probabilities.max(0) < KEEP_CONFIDENCE)
    rows, columns = np.nonzero(is_speck)
    # A speck takes the likeliest of its neighbours' paints, if it has any but lines.
    candidates = around[:, rows, columns]
    likely = np.where(candidates == LINE, -1, probabilities[candidates, rows, columns])
    taken = np.take_along_axis(candidates, likely.argmax(0)[None], 0)[0]
    paints[rows, columns] = np.where(taken == LINE, paints[rows, columns], taken)
    return paints, np.take_along_axis(probabilities, paints[None], 0)[0]


def remove_leaks(paints: Pixels, confidence: Plane, spills: bool) -> Pixels:
    """Erase paint outside the lines. `spills`: the artist paints there too, as for a flame."""
    ink = paints == LINE
    outside = exterior(ink)
    pieces, count = ndimage.label(outside & (paints != BARE))
    background = np.pad(outside & (paints == BARE), 1, constant_values=True)

    def total(values: Pixels) -> Pixels:
        return np.bincount(pieces.ravel(), values.ravel(), count + 1)

    line_border = total(ndimage.binary_dilation(ink))
    open_border = total(ndimage.binary_dilation(background)[1:-1, 1:-1])
    areas, is_enclosed = total(np.ones(ink.shape)), line_border > ENCLOSED_RATIO * open_border
    is_confident = total(confidence) >= KEEP_CONFIDENCE * areas
    is_large = areas > MAX_CONCAVITY_AREA
    if spills:
        is_attached = line_border > ATTACHED_RATIO * open_border
        is_effect = np.where(is_attached, is_confident | is_large, is_confident & is_large)
        stays = is_enclosed | is_effect
    else:
        # A gap leaves dangling lines that enclose nothing, whereas a concavity has none.
        dangling = ink & ~ndimage.maximum_filter(~ink & ~outside, 5)
        has_gap = total(ndimage.binary_dilation(dangling)) > MAX_CORNER_PIXELS
        stays = is_enclosed & has_gap & (is_confident | is_large)
    stays[0] = True
    return np.asarray(paints * (stays[pieces] | (confidence > (1 + HINTED) / 2)))


def exterior(ink: Mask) -> Mask:
    """The pixels that a flood fill reaches from outside the canvas."""
    areas = ndimage.label(np.pad(~ink, 1, constant_values=True))[0]
    return np.asarray(areas[1:-1, 1:-1] == areas[0, 0])


def flat_painting(character: Character, lines: Pixels, paints: Pixels, chance: Plane) -> Painting:
    """From (h, w) palette indices, and the `chance` that each is right."""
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
    return _composite(character, lines, layers, (CONFIDENT - chance) / (CONFIDENT - 0.5) * ~ink)


def smooth_painting(character: Character, lines: Pixels, planes: Image) -> Painting:
    """From the graph's (h, w, 4 × layers + 1) premultiplied RGBA and predicted error."""
    layers = {}
    for at, name in enumerate(character.layers):
        colour, alpha = planes[..., 4 * at : 4 * at + 3], planes[..., 4 * at + 3 : 4 * at + 4]
        snapped = ((alpha - ALPHA_SNAP) / (1 - 2 * ALPHA_SNAP)).clip(0, 1)
        straight = np.dstack([(colour / np.maximum(alpha, ALPHA_SNAP)).clip(0, 1), snapped])
        layer = to_depth(straight, 8)
        layers[name] = layer * (layer[..., 3:] > 0)
    if character.product not in layers:
        shaded = laid_over(layers["shading"], layers["regions"], character.blend)
        alpha = layers["regions"][..., 3:]
        layers["painted"] = np.dstack([shaded[..., :3] * (alpha > 0), alpha])
    lines = _recoloured_lines(character, lines, None)
    return _composite(character, lines, layers, planes[..., -1] / MAX_EXPECTED_ERROR)


def _composite(character: Character, lines: Pixels, layers: Layers, doubt: Plane) -> Painting:
    """doubt: (h, w), which the uncertainty map shows from 0 to 1."""
    is_finished = "painted" in layers
    frame = layers.pop("painted") if is_finished else layers[character.product]
    if is_finished and character.shows_lines:
        frame = laid_over(lines, frame)
    alpha = (255 * doubt.clip(0, 1)).astype(np.uint8)[..., None]
    unsure = np.dstack([np.array(UNCERTAINTY_COLOUR, np.uint8) * (alpha > 0), alpha])
    return Painting(frame, lines, layers, unsure, is_finished, character)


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
