"""Find the colour that a sheet without transparency has for its background, and clear it."""

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Pixels, at_depth

Colour = tuple[int, int, int]

MAGENTA: Colour = (255, 0, 255)
LEAST_SHARE = 0.15  # of the sheet and of its border, for a colour that makes no whole line
NOISE = 14  # of 255: the most that a speckled background usually strays from its colour
DARK = 48  # of 255
PEAK = 1.3  # how much more of the sheet twice that may take in
SPECK = 6  # pixels; on a speckled background, a smaller thing is more of the speckle


def find_background(pixels: Pixels) -> Colour | None:
    """Of an (h, w, 4) sheet. None if it has transparency, or no one colour behind its frames."""
    rgb = at_depth(pixels, 8)[..., :3]
    if (pixels[..., 3] == 0).mean() > 0.01:
        return None
    border = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    step = max(rgb.shape) // 1024 + 1
    sample = rgb[::step, ::step].reshape(-1, 3)
    found: list[tuple[float, Colour]] = []
    # Gutters are lines of one colour from end to end.
    ruled = [lines[(lines == lines[:, :1]).all((1, 2)), 0] for lines in (rgb, rgb.swapaxes(0, 1))]
    gutters = np.concatenate(ruled)
    for colour in {MAGENTA, *(_commonest(some) for some in (border, sample, gutters) if len(some))}:
        distance = _distance(sample, colour)
        share, on_border = (distance <= NOISE).mean(), (_distance(border, colour) <= NOISE).mean()
        lines = (_distance(gutters, colour) == 0).sum()
        is_gutter = lines >= 2 and lines > 0.8 * len(gutters)
        is_key = colour == MAGENTA and share > 0.03
        # In a photo or a painted tile, the commonest colour shades off into others.
        stands_apart = (distance <= 2 * NOISE).mean() < PEAK * share
        # A tileset's floor is common too. A ground that its tiles crowd out is dark or garish.
        is_plain = max(colour) < DARK or min(colour) > 255 - DARK or max(colour) - min(colour) > 200
        surrounds = on_border > 0.5 or (is_plain and on_border > LEAST_SHARE)
        if share < 1 and (
            is_key or is_gutter or (share > LEAST_SHARE and surrounds and stands_apart)
        ):
            found.append((share + on_border + is_key + is_gutter, colour))
    return max(found)[1] if found else None


def cleared(pixels: Pixels, colour: Colour) -> Pixels:
    """With that colour made transparent, and any noise in it, such as JPEG leaves."""
    distance = _distance(at_depth(pixels, 8)[..., :3], colour)
    behind = distance == 0
    near = distance <= NOISE
    # Art has a few colours near the background's; noise has every one.
    if np.isin([1, 2, 3], distance[near]).all() and (near & ~behind).sum() > 0.05 * near.sum():
        behind = _without_specks(distance <= max(NOISE, 3 * np.quantile(distance[near], 0.95)))
    if max(colour) < 8 or min(colour) > 247:  # eyes and outlines are black and white too
        labels = ndimage.label(np.pad(behind, 1, constant_values=True))[0]
        behind = (labels == labels[0, 0])[1:-1, 1:-1]
    return np.asarray(pixels * ~behind[..., None])


def _without_specks(behind: Mask) -> Mask:
    labels = ndimage.label(~behind, np.ones((3, 3)))[0]
    return np.asarray(behind | (np.bincount(labels.ravel()) < SPECK)[labels])


def _commonest(colours: Pixels) -> Colour:
    """Of (n, 3): the most frequent colour within the most crowded neighbourhood."""
    coarse = (colours // 16).astype(int) @ [256, 16, 1]
    centre = np.median(colours[coarse == np.bincount(coarse).argmax()], 0)
    near = colours[_distance(colours, tuple(centre)) <= NOISE].astype(int)
    codes, counts = np.unique(near @ [65536, 256, 1], return_counts=True)
    red, green, blue = int(codes[counts.argmax()]).to_bytes(3)
    return red, green, blue


def _distance(rgb: Pixels, colour: tuple[int, ...]) -> Pixels:
    apart = [np.abs(rgb[..., c].astype(np.int16) - int(colour[c])) for c in range(3)]
    return np.asarray(np.maximum.reduce(apart))
