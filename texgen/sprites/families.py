"""Which sprites of a set have about one shape, so that their parts fit each other."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.cluster import hierarchy

from ..image.arrays import Image, Pixels

SIDE = 32  # about which sprites are compared, whatever their size
UNLIT = 0.08  # brightness below which a pixel is outline or shadow
ONE_WAY = 0.5  # how far sprites must agree on a side; three in four facing it is this much


def bodies(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, h, w): 1 where a sprite shows and is no outline or shadow."""
    shown = sprites[..., 3] > 127
    lit = shown & (sprites[..., :3].max(3) > 255 * UNLIT)
    return np.where(lit.any((1, 2), keepdims=True), lit, shown).astype(np.float32)


def shapes(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, k) points that lie close where outline and shading agree."""
    step = max(1, round(max(sprites.shape[1:3]) / SIDE))
    sprites = sprites[:, step // 2 :: step, step // 2 :: step]
    body, alpha = bodies(sprites), sprites[..., 3] / np.float32(255)
    light = sprites[..., :3].max(3) * alpha / 255
    light /= light.sum((1, 2), keepdims=True) / body.sum((1, 2), keepdims=True).clip(1) + 0.05
    soft = [ndimage.uniform_filter(plane, (1, 3, 3)) for plane in (body, alpha / 2)]
    points = np.stack([*soft, 0.4 * light], 1).reshape(len(sprites), -1)
    # Without this, large sprites would all be far from each other, and small ones all near.
    return np.asarray(points / np.sqrt(np.linalg.norm(points, axis=1, keepdims=True) + 1e-6))


def distances(these: Image, those: Image) -> Image:
    """(n, k) and (m, k) -> (n, m)."""
    squares = (these**2).sum(1)[:, None] + (those**2).sum(1) - 2 * these @ those.T
    return np.asarray(np.sqrt(squares.clip(0)))


def neighbours(points: Image, labels: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """(n, count): each point and its nearest of the same label, repeated where those run out."""
    found = np.empty((len(points), count), np.int64)
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        apart = distances(points[own], points[own])
        np.fill_diagonal(apart, -1)
        found[own] = own[apart.argsort(1, kind="stable")[:, np.arange(count) % len(own)]]
    return found


def families(points: Image, labels: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """(n,): each point's group of about 2 to `most`, all of one label."""
    groups: list[list[int]] = []
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        groups += [own[group].tolist() for group in _groups(points[own], most)]
    found = np.empty(len(points), np.int64)
    for number, group in enumerate(groups):
        found[group] = number
    return found


def _groups(points: Image, most: int) -> list[list[int]]:
    if len(points) <= most:
        return [list(range(len(points)))]
    apart = distances(points, points)[np.triu_indices(len(points), 1)]
    waiting, groups = [hierarchy.to_tree(hierarchy.linkage(apart, "ward"))], []
    while waiting:
        node = waiting.pop()
        if node.count > most:
            waiting += [node.left, node.right]
        else:
            groups.append(node.pre_order())
    lone, groups = [g[0] for g in groups if len(g) == 1], [g for g in groups if len(g) > 1]
    centres = np.stack([points[group].mean(0) for group in groups])
    for point, nearest in zip(lone, distances(points[lone], centres).argmin(1), strict=True):
        groups[nearest].append(point)
    return groups


def lengthwise(body: Image) -> Image:
    """(h, w) weights -> each pixel's place along their long axis, in standard deviations."""
    places = np.indices(body.shape, np.float32).reshape(2, -1)
    weights = body.ravel() + 1e-6
    places -= np.average(places, 1, weights)[:, None]
    # A round shape is taken to stand upright.
    spread = np.cov(places, aweights=weights, bias=True) * [[1.3, 1], [1, 1]]
    variances, axes = np.linalg.eigh(spread)
    return np.asarray(axes[:, 1] @ places / np.sqrt(variances[1] + 1e-3), np.float32).reshape(
        body.shape
    )


def faces_one_way(sprites: Pixels) -> bool:
    """Whether a mirrored sprite would stand out among (n, h, w, 4), by its pose or its light."""
    leans = shapes(sprites) - shapes(sprites[:, :, ::-1])
    agreements = (leans * (leans.sum(0) - leans)).sum(1)
    return bool(agreements.sum() > ONE_WAY * np.abs(agreements).sum() + 1e-3)
