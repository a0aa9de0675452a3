"""Shape similarity between sprites: descriptors, and k-nearest neighbours (k-NN)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import ndtr

from ..image.arrays import Image, Pixels, at_depth
from .sets import Labels

SIDE = 32  # descriptors are computed at about this resolution
OUTLINE_BRIGHTNESS = 0.08  # brightness below which a pixel is outline or shadow
SAME_FIGURE = 0.6  # of their colours, that two frames of one character share from any side
MIN_FACING_AGREEMENT = 0.5  # three in four facing one side gives this much


def bodies(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, h, w) masks: 1 where a sprite is opaque, and not outline or shadow."""
    shown = sprites[..., 3] > 127
    lit = shown & (sprites[..., :3].max(3) > 255 * OUTLINE_BRIGHTNESS)
    return np.where(lit.any((1, 2), keepdims=True), lit, shown).astype(np.float32)


def thumbnail_step(size: tuple[int, ...]) -> int:
    """The stride that subsamples a sprite of that height and width to about `SIDE` pixels."""
    return max(1, round(max(size) / SIDE))


def thumbnails(sprites: Pixels) -> Pixels:
    """(n, h, w, 4) sprites, subsampled to about `SIDE` pixels."""
    step = thumbnail_step(sprites.shape[1:3])
    return sprites[:, step // 2 :: step, step // 2 :: step]


def shape_descriptors(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, k) descriptors, which are close where silhouette and shading agree."""
    sprites = thumbnails(sprites)
    body, alpha = bodies(sprites), sprites[..., 3] / np.float32(255)
    light = sprites[..., :3].max(3) * alpha / 255
    light /= light.sum((1, 2), keepdims=True) / body.sum((1, 2), keepdims=True).clip(1) + 0.05
    soft = [ndimage.uniform_filter(plane, (1, 3, 3)) for plane in (body, alpha / 2)]
    points = np.stack([*soft, 0.4 * light], 1).reshape(len(sprites), -1)
    # Without this, large sprites would all be far from each other, and small ones all near.
    return np.asarray(points / np.sqrt(np.linalg.norm(points, axis=1, keepdims=True) + 1e-6))


def shared_colours(these: Iterable[Pixels], those: Iterable[Pixels]) -> float:
    """The intersection of two coarse colour histograms, each of some (h, w, 4) frames."""
    histograms = []
    for frames in (these, those):
        bins = np.concatenate([each[each[..., 3] > 0, :3] for each in frames])
        counts = np.bincount((at_depth(bins, 8) // 32).astype(int) @ [64, 8, 1], minlength=512)
        histograms.append(counts / max(1, counts.sum()))
    return float(np.minimum(*histograms).sum())


def pairwise_distances(these: Image, those: Image) -> Image:
    """(n, k) and (m, k) -> (n, m) Euclidean distances."""
    squares = (these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T
    return np.asarray(np.sqrt(squares.clip(0)))


def neighbours(points: Image, labels: Labels, count: int) -> NDArray[np.int64]:
    """(n, count) k-NN indices within each label, self first. They cycle in a small class."""
    found = np.empty((len(points), count), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        distances = pairwise_distances(points[members], points[members])
        np.fill_diagonal(distances, -1)
        order = distances.argsort(1, kind="stable")
        found[members] = members[order[:, np.arange(count) % len(members)]]
    return found


def sample_class_members(noise: Image, classes: Labels, labels: Labels) -> NDArray[np.int64]:
    """Map (n,) standard normal values to the indices of uniformly drawn sprites of `classes`."""
    counts = np.bincount(labels)
    ranks = np.minimum(ndtr(noise) * counts[classes], counts[classes] - 1).astype(int)
    return np.asarray(labels.argsort(kind="stable")[(counts.cumsum() - counts)[classes] + ranks])


def faces_one_way(sprites: Pixels) -> bool:
    """Whether a mirrored sprite would stand out among (n, h, w, 4), by its pose or its light."""
    asymmetries = shape_descriptors(sprites) - shape_descriptors(sprites[:, :, ::-1])
    agreements = (asymmetries * (asymmetries.sum(0) - asymmetries)).sum(1)
    return bool(agreements.sum() > MIN_FACING_AGREEMENT * np.abs(agreements).sum() + 1e-3)
