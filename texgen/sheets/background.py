"""Colour keying: detect the background colour of an opaque sheet, and make it transparent."""

from typing import Literal

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Pixels, at_depth
from ..image.palettes import pack_rgb
from .profiles import are_thin

Colour = tuple[int, int, int]
Background = Colour | Literal["found"] | None

MAGENTA: Colour = (255, 0, 255)
MIN_SHARE = 0.15  # of the sheet and of its border, for a colour that makes no whole line
TOLERANCE = 14  # of 255: more accepts noisier backgrounds, and eats into the art
MAX_RINGING = 42  # of 255, that JPEG leaves beside an outline
NEAR_BLACK = 48  # of 255
MAX_PEAK_SPREAD = 1.3  # growth in matching pixels at twice the tolerance: more accepts gradients
FRAME_LINE = 0.85  # of a row or column, for it to be a frame's side: corners may be rounded
MAX_FRAME_RIM = 0.2  # of the pixels beside a frame, that have its colour: more keeps backgrounds
MIN_COMPONENT_AREA = 6  # pixels; on a noisy background, anything smaller is noise too


def without_background(pixels: Pixels, background: Background) -> tuple[Pixels, Colour | None]:
    """The sheet with that colour cleared, and the colour; None if it cleared nothing."""
    colour = find_background(pixels) if background == "found" else background
    keyed = cleared(pixels, colour) if colour else pixels
    if background == "found":
        return (keyed, colour) if keyed.any() else (pixels, None)
    return keyed, None if np.array_equal(keyed, pixels) else colour


def find_background(pixels: Pixels) -> Colour | None:
    """The key colour of an (h, w, 4) sheet. None if it has transparency, or no such colour."""
    rgb = at_depth(pixels, 8)[..., :3]
    if (pixels[..., 3] == 0).mean() > 0.01:
        return None
    border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    step = max(rgb.shape) // 1024 + 1
    sample = rgb[::step, ::step].reshape(-1, 3)
    found: list[tuple[float, Colour]] = []
    # Gutters are lines of one colour from end to end.
    uniform = [lines[(lines == lines[:, :1]).all((1, 2)), 0] for lines in (rgb, rgb.swapaxes(0, 1))]
    gutters = np.concatenate(uniform)
    for colour in {
        MAGENTA,
        *(_mode_colour(colours) for colours in (border, sample, gutters) if len(colours)),
    }:
        distance = _chebyshev_distance(sample, colour)
        share = (distance <= TOLERANCE).mean()
        on_border = (_chebyshev_distance(border, colour) <= TOLERANCE).mean()
        lines = (_chebyshev_distance(gutters, colour) == 0).sum()
        is_gutter = lines >= 2 and lines > 0.8 * len(gutters)
        is_key = colour == MAGENTA and share > 0.03
        # In a photo or a painted tile, the commonest colour shades off into others.
        is_sharp_peak = (distance <= 2 * TOLERANCE).mean() < MAX_PEAK_SPREAD * share
        # A tileset's floor is common too, so a colour that is rare on the border must be nearly
        # black, nearly white or saturated.
        surrounds = on_border > 0.5 or (is_key_like(colour) and on_border > MIN_SHARE)
        is_backdrop = is_gutter or (share > MIN_SHARE and surrounds and is_sharp_peak)
        if share < 1 and (is_key or (is_backdrop and not _only_frames(rgb, colour))):
            found.append((share + on_border + is_key + is_gutter, colour))
    return max(found)[1] if found else None


def is_behind_tiles(colour: Colour, rim_share: float) -> bool:
    """Whether it is the background of tiles that touch, and not their floor, fill or outlines.

    rim_share: how much of the drawn tiles' edges it covers.
    """
    if _is_black_or_white(colour):
        return False
    is_pure = all(value in (0, 255) for value in colour)
    return is_pure or (is_key_like(colour) and rim_share > MAX_FRAME_RIM)


def is_key_like(colour: Colour) -> bool:
    low, high = min(colour), max(colour)
    return high < NEAR_BLACK or low > 255 - NEAR_BLACK or high - low > 200


def _is_black_or_white(colour: Colour) -> bool:
    return max(colour) < 8 or min(colour) > 247


def _only_frames(rgb: Pixels, colour: Colour) -> bool:
    """Whether it draws thin lines around solid pictures. A background would reach in between."""
    mask = _chebyshev_distance(rgb, colour) == 0
    columns, rows = mask.mean(0) >= FRAME_LINE, mask.mean(1) >= FRAME_LINE
    if not (columns.any() or rows.any()) or not (are_thin(columns) and are_thin(rows)):
        return False
    rims = (
        each[~across][:, ndimage.binary_dilation(along) & ~along].ravel()
        for each, across, along in ((mask, rows, columns), (mask.T, columns, rows))
    )
    return bool(np.concatenate([*rims]).mean() < MAX_FRAME_RIM)


def cleared(pixels: Pixels, colour: Colour) -> Pixels:
    """Make that colour transparent, along with any noise around it, such as JPEG leaves."""
    distance = _chebyshev_distance(at_depth(pixels, 8)[..., :3], colour)
    is_background = distance == 0
    near = distance <= TOLERANCE
    # Art has a few colours near the background's; noise has every one.
    if (
        np.isin([1, 2, 3], distance[near]).all()
        and (near & ~is_background).sum() > 0.05 * near.sum()
    ):
        tolerance = max(TOLERANCE, 3 * np.quantile(distance[near], 0.95))
        is_background = distance <= tolerance
        is_ringing = ndimage.binary_dilation(is_background) & (distance <= MAX_RINGING)
        is_background = _without_specks(is_background | is_ringing)
    if _is_black_or_white(colour):  # eyes and outlines share it: flood fill instead
        labels = ndimage.label(np.pad(is_background, 1, constant_values=True))[0]
        is_background = (labels == labels[0, 0])[1:-1, 1:-1]
    return np.asarray(pixels * ~is_background[..., None])


def _without_specks(is_background: Mask) -> Mask:
    labels = ndimage.label(~is_background, np.ones((3, 3)))[0]
    return np.asarray(is_background | (np.bincount(labels.ravel()) < MIN_COMPONENT_AREA)[labels])


def _mode_colour(colours: Pixels) -> Colour:
    """The most frequent of (n, 3) colours near the fullest bin of a coarse histogram."""
    coarse = (colours // 16).astype(int) @ [256, 16, 1]
    centre = np.median(colours[coarse == np.bincount(coarse).argmax()], 0)
    near = colours[_chebyshev_distance(colours, tuple(centre)) <= TOLERANCE]
    codes, counts = np.unique(pack_rgb(near), return_counts=True)
    red, green, blue = int(codes[counts.argmax()]).to_bytes(3)
    return red, green, blue


def _chebyshev_distance(rgb: Pixels, colour: tuple[int, ...]) -> Pixels:
    differences = [np.abs(rgb[..., c].astype(np.int16) - int(colour[c])) for c in range(3)]
    return np.asarray(np.maximum.reduce(differences))
