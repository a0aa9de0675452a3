"""Clean up generated sprites: alpha, specks, symmetry, palette and outline."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Pixels
from ..image.palettes import nearest_colours, quantise, to_perceptual

MIN_PART_SHARE = 0.03  # of a sprite's area: more removes more dirt, and real particles too
MIN_PART_AREA = 3  # pixels
ALPHA_SNAP = 24  # of 255: smooth art's alpha snaps to clear or opaque within this
OUTLINE_LUMA_MARGIN = 40.0  # of 255: an edge this close to the outline's luma is one already
_EIGHT_CONNECTED = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))  # within one sprite


@dataclass(frozen=True)
class Finish:
    palette: Pixels | None = None  # (m, 3) uint8, in place of the set's
    colours: int | None = None  # the most in one sprite
    outline: bool = False
    symmetry: bool = False


def clean_alpha(sprites: Pixels, is_smooth: bool, symmetry: bool) -> Pixels:
    """Remove specks from (n, h, w, 4) sprites, and threshold alpha unless the art is smooth."""
    if symmetry:
        sprites = np.stack([_mirrored(sprite) for sprite in sprites])
    solid = sprites[..., 3] > 127
    parts = ndimage.label(solid, _EIGHT_CONNECTED)[0]
    min_area = np.maximum(MIN_PART_AREA, MIN_PART_SHARE * solid.sum((1, 2), keepdims=True))
    solid &= np.bincount(parts.ravel())[parts] >= min_area
    if is_smooth:
        stretched = (sprites[..., 3] - np.float32(ALPHA_SNAP)) * (255 / (255 - 2 * ALPHA_SNAP))
        alpha = stretched.clip(0, 255).round().astype(np.uint8)
        # A soft edge or a glow stays if it is connected to something opaque.
        parts = ndimage.label(alpha, _EIGHT_CONNECTED)[0]
        alpha *= np.isin(parts, parts[solid])
    else:
        alpha = solid * np.uint8(255)
    alpha = alpha[..., None]
    return np.concatenate([sprites[..., :3] * (alpha > 0), alpha], 3)


def quantise_sprite(sprite: Pixels, palette: Pixels | None, colours: int) -> Pixels:
    """Reduce an (h, w, 4) sprite to at most that many colours, from the palette if there is one."""
    shown, result = sprite[..., 3] > 0, sprite.copy()
    if shown.any():
        rgb = sprite[shown, :3]
        centres, groups = quantise(to_perceptual(rgb), colours)
        choices = rgb if palette is None else palette
        result[shown, :3] = choices[nearest_colours(centres, to_perceptual(choices))][groups]
    return result


def add_outline(sprite: Pixels, colour: Pixels) -> Pixels:
    """Add a one-pixel outline wherever the sprite's edge is not dark already."""
    solid = sprite[..., 3] > 127
    luma = to_perceptual(sprite[..., :3])[..., 0]
    needs_outline = solid & (luma > to_perceptual(colour)[0] + OUTLINE_LUMA_MARGIN)
    line = ndimage.binary_dilation(needs_outline) & ~solid
    # At the canvas's edge there is no room outside.
    line |= needs_outline & ~np.pad(np.ones_like(solid[2:, 2:]), 1)
    return np.where(line[..., None], np.array([*colour, 255], np.uint8), sprite)


def darkest(palette: Pixels) -> Pixels:
    """The (3,) colour of an (m, 3) palette to outline with."""
    return np.asarray(palette[to_perceptual(palette)[:, 0].argmin()])


def _mirrored(sprite: Pixels) -> Pixels:
    """Mirror the left half about the brightness-weighted centroid, which discounts a shadow."""
    width = sprite.shape[1]
    weights = (sprite[..., 3] * np.sqrt(sprite[..., :3].max(2) + 1.0)).sum(0) + 1e-6
    shift = round((width - 1) / 2 - np.average(np.arange(width), weights=weights))
    moved = np.pad(sprite, ((0, 0), (width, width), (0, 0)))[:, width - shift :]
    return moved[:, np.minimum(np.arange(width), np.arange(width)[::-1])]
