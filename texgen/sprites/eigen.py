"""Eigen-sprites: a set's principal components, and new sprites drawn from them."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse.linalg import svds

from ..image.arrays import Image, Mask, Pixels, to_depth
from ..image.reading import without_hidden_colour
from .drawer import Learned, members
from .families import UNLIT, bodies, neighbours, shapes
from .sets import SpriteSet

COMPONENTS = 256  # the most that are kept
RELATIVES = 4  # sprites of about one shape, whose spread a new one is drawn from
DECISION = 1.6  # more lets one relative lead: crisper, and less new
REACH = 3.0  # pixels from the edge over which a silhouette's distance counts
MOST_GAIN = 1.6  # by which a blend's contrast and colour are raised
OUTLINED = 0.7  # share of the set's rims that is dark, from which it has outlines


class Eigen:
    """mean: (h, w, 4). components: (k, h, w, 4), of length 1. weights: (n, k), each sprite's.
    explained: (k,) shares of the variance.

    The channels are colour, carried on past the edge, and the distance from that edge. A blend of
    those has one clean silhouette and no dark ghost, where a blend of RGBA has neither.
    """

    noise, device = 1 + RELATIVES, "cpu"

    def __init__(self, sprites: SpriteSet) -> None:
        self.learned, self._labels = Learned.of(sprites), sprites.labels
        self._relatives = neighbours(shapes(sprites.pixels), sprites.labels, RELATIVES)
        solid = sprites.pixels[..., 3] > 127
        rims = sprites.pixels[_rims(solid), :3]
        is_outlined = len(rims) and np.mean(rims.max(1) < 3 * 255 * UNLIT) > OUTLINED
        self._ink = np.median(rims, 0) / 255 if is_outlined else None
        fields = np.stack([_field(sprite, bool(is_outlined)) for sprite in sprites.pixels])
        self._liveliness = _liveliness(sprites.pixels)
        self.mean: Image = fields.mean(0)
        rows = (fields - self.mean).reshape(len(fields), -1)
        self.weights, axes = principal_components(rows, COMPONENTS)
        self.components = axes.reshape(-1, *self.mean.shape)
        self.explained: Image = (self.weights**2).sum(0) / ((rows**2).sum() + 1e-9)

    def draw(self, noise: Image, classes: NDArray[np.int64]) -> tuple[Pixels, Image]:
        """One Gaussian over a whole set gives blobs, so each draw stays among a few relatives."""
        relatives = self._relatives[members(noise[:, 0], classes, self._labels)]
        shares = np.exp(DECISION * noise[:, 1:, None])
        shares /= shares.sum(1, keepdims=True)
        sprites = self.rebuilt((shares * self.weights[relatives]).sum(1))
        # A blend is greyer and flatter than its parts. What it lost is given back, and scored.
        kept = _liveliness(sprites) / (shares * self._liveliness[relatives]).sum(1)
        return _livened(sprites, 1 / kept.clip(1 / MOST_GAIN, 1)), kept[:, 0].clip(0, 1)

    def rebuilt(self, weights: Image) -> Pixels:
        """(n, k) weights of the leading components -> (n, h, w, 4) uint8."""
        fields = self.mean + np.tensordot(weights, self.components[: weights.shape[1]], 1)
        rgb, alpha = fields[..., :3], 0.5 + REACH * fields[..., 3:]
        if self._ink is not None:
            rgb[_rims(alpha[..., 0] > 0.5)] = self._ink
        return without_hidden_colour(to_depth(np.concatenate([rgb, alpha], 3), 8))


def principal_components(rows: Image, most: int) -> tuple[Image, Image]:
    """(n, m) about their mean -> (n, k) weights and (k, m) unit axes, largest first."""
    if min(rows.shape) > 8 * most:
        left, sizes, axes = svds(rows, most, v0=np.ones(min(rows.shape), np.float32))
        return (left * sizes)[:, ::-1].copy(), axes[::-1].copy()
    if len(rows) > rows.shape[1]:
        axes = np.linalg.eigh(rows.T @ rows)[1].T[: -most - 1 : -1]
    else:
        axes = np.linalg.eigh(rows @ rows.T)[1].T[: -min(most + 1, len(rows)) : -1] @ rows
        axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-6
    return rows @ axes.T, axes


def _tones(sprites: Pixels) -> tuple[Image, Image, Image, Image]:
    """Of (n, h, w, 4): the mean grey, grey about it, colour about grey, and each pixel's weight."""
    rgb, inside = sprites[..., :3].astype(np.float32), bodies(sprites)[..., None]
    inside /= inside.sum((1, 2), keepdims=True).clip(1)
    grey = rgb.mean(3, keepdims=True)
    mean = (grey * inside).sum((1, 2), keepdims=True)
    return mean, grey - mean, rgb - grey, inside


def _liveliness(sprites: Pixels) -> Image:
    """(n, 2): contrast, and saturation."""
    _, shading, colour, inside = _tones(sprites)
    return np.stack([(np.abs(each) * inside).sum((1, 2, 3)) + 1 for each in (shading, colour)], 1)


def _livened(sprites: Pixels, gains: Image) -> Pixels:
    mean, shading, colour, _ = _tones(sprites)
    contrast, saturation = gains.T[..., None, None, None]
    rgb = (mean + contrast * shading + saturation * colour).clip(0, 255).round()
    return np.concatenate([rgb.astype(np.uint8), sprites[..., 3:]], 3)


def _rims(solid: Mask) -> Mask:
    """Of (n, h, w): the pixels that lie beside a transparent one."""
    cross = ndimage.generate_binary_structure(2, 1)[None]
    return np.asarray(solid & ~ndimage.binary_erosion(solid, cross, border_value=1))


def _field(sprite: Pixels, is_outlined: bool) -> Image:
    solid = sprite[..., 3] > 127
    inner = solid & ~_rims(solid[None])[0] if is_outlined else solid
    nearest = ndimage.distance_transform_edt(~(inner if inner.any() else solid), None, False, True)
    inside = ndimage.distance_transform_edt(solid) if not solid.all() else solid * REACH
    outside = ndimage.distance_transform_edt(~solid)
    # A pixel on the edge keeps its own alpha, so soft edges stay soft.
    depth = (inside - 1).clip(0) - (outside - 1).clip(0) + sprite[..., 3] / 255 - 0.5
    rgb = sprite[nearest[0], nearest[1], :3] / 255
    return np.dstack([rgb, depth.clip(-REACH, REACH) / REACH]).astype(np.float32)
