"""From palette probabilities to clean paint: despeckle, and remove leaks past the lines."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Image, Mask, Pixels, Plane
from .character import BARE, LINE

KEEP_CONFIDENCE = 0.8  # a lone pixel or an unlined area this probable is deliberate, and stays
ENCLOSED_RATIO = 1.5  # of an area's border on lines to that on background, if its outline has a gap
ATTACHED_RATIO = 0.2  # below this ratio, paint is an effect detached from the lines
MAX_CONCAVITY_AREA = 24  # pixels; a smaller open area may just lie between two legs
MAX_CORNER_PIXELS = 3  # this few dangling line pixels may just be a thick corner
_FOUR_CONNECTED = ndimage.generate_binary_structure(2, 1)


def chosen(probabilities: Image, ink: Mask) -> tuple[Pixels, Plane]:
    """(paints, h, w) probabilities -> the despeckled argmax (h, w), and its probability."""
    paints = np.where(ink, LINE, probabilities.argmax(0)).astype(np.uint8)
    around = _neighbours(paints)
    is_speck = ~ink & (around != paints).all(0) & (probabilities.max(0) < KEEP_CONFIDENCE)
    rows, columns = np.nonzero(is_speck)
    # A speck takes the likeliest of its neighbours' paints, if it has any but lines.
    candidates = around[:, rows, columns]
    likely = np.where(candidates == LINE, -1, probabilities[candidates, rows, columns])
    taken = np.take_along_axis(candidates, likely.argmax(0)[None], 0)[0]
    paints[rows, columns] = np.where(taken == LINE, paints[rows, columns], taken)
    return paints, np.take_along_axis(probabilities, paints[None], 0)[0]


def within_figure(paints: Pixels, confidence: Plane, spills: bool) -> Pixels:
    """Erase paint outside the lines. `spills`: the artist paints there too, as for a flame."""
    ink = paints == LINE
    outside = exterior(ink)
    pieces, count = ndimage.label(outside & (paints != BARE))
    background = np.pad(outside & (paints == BARE), 1, constant_values=True)

    def total(values: Pixels) -> Pixels:
        return np.bincount(pieces.ravel(), values.ravel(), count + 1)

    line_border = total(ndimage.binary_dilation(ink, _FOUR_CONNECTED))
    open_border = total(ndimage.binary_dilation(background, _FOUR_CONNECTED)[1:-1, 1:-1])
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
        has_gap = total(ndimage.binary_dilation(dangling, _FOUR_CONNECTED)) > MAX_CORNER_PIXELS
        stays = is_enclosed & has_gap & (is_confident | is_large)
    stays[0] = True
    return np.asarray(paints * stays[pieces])


def exterior(ink: Mask) -> Mask:
    """The pixels that a flood fill reaches from outside the canvas."""
    areas = ndimage.label(np.pad(~ink, 1, constant_values=True))[0]
    return np.asarray(areas[1:-1, 1:-1] == areas[0, 0])


def _neighbours(paints: Pixels) -> Pixels:
    """(8, h, w): each pixel's neighbours."""
    views = np.lib.stride_tricks.sliding_window_view(np.pad(paints, 1), paints.shape)
    return np.delete(views.reshape(9, *paints.shape), 4, 0)
