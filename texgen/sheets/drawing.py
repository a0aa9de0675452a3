"""Draw a page from the frames that were placed on it."""

from collections.abc import Sequence

import numpy as np

from ..material import DEPTHS, Pixels, at_depth, depth_of
from .grid import Grid
from .sheet import Page, Placed

FLAT = (128, 128, 255)


def draw_page(
    placed: Sequence[Placed], size: tuple[int, int], grid: Grid | None, extrude: int, bleed: bool
) -> Page:
    depth = max(depth_of(each.frame.pixels) for each in placed)
    pixels = np.zeros((size[1], size[0], 4), DEPTHS[depth])
    has_normals = any(each.frame.normal is not None for each in placed)
    normal = np.full((size[1], size[0], 3), FLAT, np.uint8) if has_normals else None
    for each in placed:
        x, y, w, h = each.box
        where = np.s_[y - extrude : y + h + extrude, x - extrude : x + w + extrude]
        piece = at_depth(_extruded(each.frame.pixels, each, extrude), depth)
        pixels[where] = _bled(piece) if bleed else piece
        if normal is not None and each.frame.normal is not None:
            normal[where] = at_depth(_extruded(each.frame.normal, each, extrude), 8)
    if bleed:
        _bleed_into_padding(pixels)
    return Page(pixels, normal, grid)


def _extruded(pixels: Pixels, placed: Placed, rim: int) -> Pixels:
    """The frame's part with what lies around it in the frame, whose own edge is repeated.

    Repeating a trimmed edge instead would put colour where the frame had none: a halo.
    """
    if not rim:
        return placed.part.of(pixels)
    x, y, w, h = placed.part
    rows = pixels.take(np.arange(y - rim, y + h + rim), 0, mode="clip")
    return rows.take(np.arange(x - rim, x + w + rim), 1, mode="clip")


def _bled(piece: Pixels) -> Pixels:
    """With the nearest visible colour under each transparent pixel, where a filter looks."""
    from scipy.ndimage import distance_transform_edt

    hidden = piece[..., 3] == 0
    if hidden.all() or not hidden.any():
        return piece
    nearest = distance_transform_edt(hidden, return_distances=False, return_indices=True)
    return np.dstack([piece[tuple(nearest)][..., :3], piece[..., 3]])


def _bleed_into_padding(page: Pixels) -> None:
    """One pixel further, which is as far as a filter reads past a frame's box."""
    for lines in (page, page.swapaxes(0, 1)):
        for here, beside in ((lines[1:], lines[:-1]), (lines[:-1], lines[1:])):
            bare = ~here.any(2)
            here[..., :3][bare] = beside[..., :3][bare]
