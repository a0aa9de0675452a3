"""Turn what a method drew into a sprite that is fit for a game."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Mask, Pixels
from ..image.palettes import nearest_colours, quantise, to_perceptual

SPECK = 0.03  # of a sprite's area: a loose part this small is dirt
SMALLEST_PART = 3  # pixels
FAINT = 24  # of 255: smooth art's alpha is clear or solid within this of either end
DARK = 40.0  # of 255: a rim this little above the outline's lightness is an outline already
_AROUND = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))  # within one sprite
_BESIDE = ndimage.generate_binary_structure(2, 1)


@dataclass(frozen=True)
class Finish:
    """palette: (m, 3) uint8 to use in place of the set's own. colours: the most in one sprite."""

    palette: Pixels | None = None
    colours: int | None = None
    outline: bool = False
    symmetry: bool = False


def shaped(sprites: Pixels, is_smooth: bool, symmetry: bool) -> Pixels:
    """(n, h, w, 4) with clean alpha: no specks, and hard unless the art is smooth."""
    if symmetry:
        sprites = np.stack([_mirrored(sprite) for sprite in sprites])
    solid = _without_specks(sprites[..., 3] > 127)
    if is_smooth:
        stretched = (sprites[..., 3] - np.float32(FAINT)) * (255 / (255 - 2 * FAINT))
        alpha = stretched.clip(0, 255).round().astype(np.uint8)
        # A soft edge or a glow stays if it hangs on something solid.
        parts = ndimage.label(alpha, _AROUND)[0]
        alpha *= np.isin(parts, parts[solid])
    else:
        alpha = solid * np.uint8(255)
    alpha = alpha[..., None]
    return np.concatenate([sprites[..., :3] * (alpha > 0), alpha], 3)


def in_palette(sprite: Pixels, palette: Pixels | None, colours: int) -> Pixels:
    """(h, w, 4) in at most that many colours, all from the palette if there is one."""
    shown, result = sprite[..., 3] > 0, sprite.copy()
    if shown.any():
        rgb = sprite[shown, :3]
        centres, groups = quantise(to_perceptual(rgb), colours)
        choices = rgb if palette is None else palette
        result[shown, :3] = choices[nearest_colours(centres, to_perceptual(choices))][groups]
    return result


def outlined(sprite: Pixels, colour: Pixels) -> Pixels:
    """With a line of one pixel all round, but for where it has one already."""
    solid = sprite[..., 3] > 127
    bare = solid & (to_perceptual(sprite[..., :3])[..., 0] > to_perceptual(colour)[0] + DARK)
    line = ndimage.binary_dilation(bare, _BESIDE) & ~solid
    # At the canvas's edge there is no room outside.
    line |= bare & ~np.pad(np.ones_like(solid[2:, 2:]), 1)
    return np.where(line[..., None], np.array([*colour, 255], np.uint8), sprite)


def _without_specks(solid: Mask) -> Mask:
    parts = ndimage.label(solid, _AROUND)[0]
    least = np.maximum(SMALLEST_PART, SPECK * solid.sum((1, 2), keepdims=True))
    return np.asarray(solid & (np.bincount(parts.ravel())[parts] >= least))


def _mirrored(sprite: Pixels) -> Pixels:
    """Its left half both ways, about the middle of what is bright, which leaves a shadow out."""
    width = sprite.shape[1]
    weights = (sprite[..., 3] * np.sqrt(sprite[..., :3].max(2) + 1.0)).sum(0) + 1e-6
    shift = round((width - 1) / 2 - np.average(np.arange(width), weights=weights))
    moved = np.pad(sprite, ((0, 0), (width, width), (0, 0)))[:, width - shift :]
    return moved[:, np.minimum(np.arange(width), np.arange(width)[::-1])]
