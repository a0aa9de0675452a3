"""From the chance of each paint to paint that an artist would leave in."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Image, Mask, Pixels, Plane
from .character import BARE, LINE

SURE = 0.8  # a lone pixel or an unlined part that is this likely is the artist's habit, and stays
WALLED = 1.5  # line for each pixel of open air around an area, past which its outline has a gap
ATTACHED = 0.2  # the same, below which paint is an effect that the lines do not ask for
NOOK = 24  # pixels; a smaller area that is open to the air may as well lie between two legs
LOOSE = 3  # pixels of line; no more than this may just be a thick corner
_SIDES = ndimage.generate_binary_structure(2, 1)


def chosen(chances: Image, ink: Mask) -> tuple[Pixels, Plane]:
    """(paints, h, w) -> each pixel's paint, with no specks, and its chance."""
    paints = np.where(ink, LINE, chances.argmax(0)).astype(np.uint8)
    around = _around(paints)
    rows, columns = np.nonzero(~ink & (around != paints).all(0) & (chances.max(0) < SURE))
    # A speck takes the likeliest of its neighbours' paints, if it has any but lines.
    offers = around[:, rows, columns]
    likely = np.where(offers == LINE, -1, chances[offers, rows, columns])
    taken = np.take_along_axis(offers, likely.argmax(0)[None], 0)[0]
    paints[rows, columns] = np.where(taken == LINE, paints[rows, columns], taken)
    return paints, np.take_along_axis(chances, paints[None], 0)[0]


def within_figure(paints: Pixels, sureness: Plane, spills: bool) -> Pixels:
    """Without paint outside the lines. spills: the artist paints there too, as for a flame."""
    ink = paints == LINE
    outside = open_air(ink)
    pieces, count = ndimage.label(outside & (paints != BARE))
    air = np.pad(outside & (paints == BARE), 1, constant_values=True)

    def total(values: Pixels) -> Pixels:
        return np.bincount(pieces.ravel(), values.ravel(), count + 1)

    walls = total(ndimage.binary_dilation(ink, _SIDES))
    gaps = total(ndimage.binary_dilation(air, _SIDES)[1:-1, 1:-1])
    areas, is_walled = total(np.ones(ink.shape)), walls > WALLED * gaps
    is_sure = total(sureness) >= SURE * areas
    is_large = areas > NOOK
    if spills:
        is_attached = walls > ATTACHED * gaps
        stays = is_walled | np.where(is_attached, is_sure | is_large, is_sure & is_large)
    else:
        # A gap leaves lines that enclose nothing. The walls of a nook all enclose something.
        loose = ink & ~ndimage.maximum_filter(~ink & ~outside, 5)
        has_gap = total(ndimage.binary_dilation(loose, _SIDES)) > LOOSE
        stays = is_walled & has_gap & (is_sure | is_large)
    stays[0] = True
    return np.asarray(paints * stays[pieces])


def open_air(ink: Mask) -> Mask:
    """All that a bucket would fill from beyond the canvas."""
    areas = ndimage.label(np.pad(~ink, 1, constant_values=True))[0]
    return np.asarray(areas[1:-1, 1:-1] == areas[0, 0])


def _around(paints: Pixels) -> Pixels:
    """(8, h, w): each pixel's neighbours."""
    views = np.lib.stride_tricks.sliding_window_view(np.pad(paints, 1), paints.shape)
    return np.delete(views.reshape(9, *paints.shape), 4, 0)
