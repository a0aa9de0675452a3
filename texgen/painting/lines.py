"""Extract lines: from line art on any background, and from finished frames."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Pixels, Plane, to_depth
from .character import codes, mode_colour

MIN_COVERAGE = 0.15  # of a full line: anything fainter is paper, or JPEG's ringing
MIN_CONTRAST = 24  # of 255, for the strongest line on a page
PAPER_WHITE = 235  # of 255; on a transparent layer with dark lines, anything paler is a backing
MIN_OUTLINE_SHARE = 0.5  # share of the silhouette's edge that must have the lines' colours
MAX_INTERIOR_SHARE = 0.3  # of a line's pixels that survive erosion; with more, it is a fill
MAX_LINE_SHARE = 0.7  # of a page; with more, it is not line art
EDGE_THRESHOLD = 48  # of 255: a larger step between neighbours is an edge, a smaller one shading


def coverage(pixels: Pixels) -> Plane:
    """(h, w, 4) uint8 lines on transparency or any plain paper -> 0 for paper to 1 for a line."""
    rgb, alpha = pixels[..., :3].astype(np.int16), pixels[..., 3].astype(np.float32)
    if (alpha < 128).mean() > 0.02:
        darkness = 255 - rgb.min(2)
        is_backed = ((darkness < 255 - PAPER_WHITE) & (alpha > 127)).any()
        has_dark = ((darkness > 127) & (alpha > 127)).any()
        strength = alpha * darkness / 255 if is_backed and has_dark else alpha
    else:
        border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
        # A frame that was cropped close may have more line than paper on its rim.
        is_white = (rgb.min(2) > PAPER_WHITE).mean() > 0.3
        paper = np.median(rgb[rgb.min(2) > PAPER_WHITE] if is_white else border, 0)
        strength = np.abs(rgb - paper).max(2) * alpha / 255
    if strength.max() < MIN_CONTRAST:
        return np.zeros(alpha.shape, np.float32)
    return normalised(strength)


def normalised(strength: Plane) -> Plane:
    """The strength of some lines -> their coverage, which is 1 for a usual one."""
    if not strength.any():
        return strength
    cover = strength / np.quantile(strength[strength > 0.3 * strength.max()], 0.75)
    return np.where(cover < MIN_COVERAGE, 0, cover.clip(0, 1)).astype(np.float32)


def binarise_lines(cover: Plane) -> Mask:
    """Threshold coverage, keeping ridges too: a thin line may half cover neither of two pixels."""
    wide = np.pad(cover, 1)
    down = (cover > wide[:-2, 1:-1]) & (cover >= wide[2:, 1:-1])
    across = (cover > wide[1:-1, :-2]) & (cover >= wide[1:-1, 2:])
    return np.asarray((cover >= 0.5) | ((down | across) & (cover >= 0.3)))


def line_layer(pixels: Pixels, cover: Plane) -> Pixels:
    """The lines on transparency, without the paper that their soft edges were mixed with."""
    core = cover >= 0.99
    colour = mode_colour(pixels[core])[:3] if core.any() else np.zeros(3, np.uint8)
    rgb = np.where(core[..., None], pixels[..., :3], colour) * (cover[..., None] > 0)
    return np.dstack([rgb, to_depth(cover, 8)])


def is_line_art(pixels: Pixels) -> bool:
    """Whether it is mostly paper and thin strokes, and not areas of colour."""
    ink = coverage(pixels) >= 0.5
    if not 0 < ink.mean() < MAX_LINE_SHARE:
        return not ink.any()
    rows, columns = np.nonzero(ink)
    width = max(3, min(int(np.ptp(rows)), int(np.ptp(columns)), 400) // 12)
    interior = ndimage.minimum_filter(ink, width)
    is_one_colour = np.ptp(pixels[interior, :3], axis=0).max() < 64 if interior.any() else True
    is_thin = interior.sum() < MAX_INTERIOR_SHARE * ink.sum()
    return bool(is_thin or (is_one_colour and ink.mean() < 0.5))


def outline_colours(frames: Sequence[Pixels]) -> Pixels:
    """The packed colours that (h, w, 4) flat art is outlined in. Empty if it has no outline."""
    edges, interior, whole = [], [], []
    for frame in frames:
        solid, packed = frame[..., 3] > 127, codes(frame)
        width = max(3, max(packed.shape) // 24)
        is_uniform = ndimage.minimum_filter(packed, width) == ndimage.maximum_filter(packed, width)
        edges.append(packed[solid & ~ndimage.binary_erosion(solid)])
        interior.append(packed[solid & is_uniform])
        whole.append(packed[solid])
    edge, inside, every = (np.concatenate(each) for each in (edges, interior, whole))
    if not len(edge):
        return edge
    median_luma, chosen, covered = np.median(_luma(every)), [], 0
    colours, counts = np.unique(edge, return_counts=True)
    for index in np.argsort(-counts, kind="stable")[:8]:
        colour = colours[index : index + 1]
        is_thin = (inside == colour).sum() < MAX_INTERIOR_SHARE * (every == colour).sum()
        stands_out = _luma(colour)[0] < median_luma or counts[index] > 0.8 * len(edge)
        if is_thin and stands_out and covered < MIN_OUTLINE_SHARE * len(edge):
            chosen.append(colour[0])
            covered += counts[index]
    return np.array(chosen if covered >= MIN_OUTLINE_SHARE * len(edge) else [], np.uint32)


def trace_edges(frame: Pixels) -> Plane:
    """Edge detection for (h, w, 4) art with no outline colour: the darker side of each edge."""
    solid, rgb = frame[..., 3] > 127, frame[..., :3].astype(np.int16)
    light, edges = _luma(codes(frame)), solid & ~ndimage.binary_erosion(solid, border_value=1)
    for shift, axis in ((1, 0), (-1, 0), (1, 1), (-1, 1)):
        step = np.abs(rgb - np.roll(rgb, shift, axis)).max(2)
        edges |= solid & (step > EDGE_THRESHOLD) & (light < np.roll(light, shift, axis))
    return np.asarray(edges, np.float32)


def _luma(colours: Pixels) -> Pixels:
    rgb = np.ascontiguousarray(colours)[..., None].view(np.uint8)[..., :3]
    return np.asarray(rgb @ np.array([0.30, 0.59, 0.11], np.float32))
