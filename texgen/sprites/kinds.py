"""Which sprites are the same kind of thing, and so may be spliced or blended.

A glove and a scroll can cover the same pixels, but their edges run differently. So kinds are told
by histograms of oriented gradients (HOG; Dalal and Triggs 2005), of silhouette and of shading.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Image, Mask, Pixels
from ..progress import Progress
from .left_out import LeftOut
from .sets import Labels, SpriteSet
from .similarity import bodies, neighbours, sample_class_members, shape_descriptors, thumbnails

ORIENTATIONS = 4
# The cosine distance within a kind: more uses more of a mixed set, and joins more unlike things.
# Round things match by chance, and limbed or slender ones do not, so it grows with the perimeter.
SAME_KIND = 0.2, 0.33
SAME_CLASS = 0.28, 0.4  # in a set that its artist has sorted into classes already
SAME_BUILD = 0.3, 0.6  # for figures that stand, where a head on other legs is still a creature
PERIMETERS = 5.5, 7.5  # over the root of the area, at which those hold; a disc has 4.5
MIN_USED = 1 / 3  # of a class: in one that is all variety, its likest pairs count as kinds
CANDIDATES = 48  # nearest in shape, among which a sprite's kin are sought


@dataclass(frozen=True)
class Kin:
    """nearest: (n, k) each sprite and then its kin, nearest first. They repeat where it has few.

    is_repeat: (n, k) those repeats.
    """

    nearest: NDArray[np.int64]
    is_repeat: Mask
    labels: Labels

    @classmethod
    def of(cls, sprites: SpriteSet, count: int) -> "Kin":
        near = neighbours(shape_descriptors(sprites.pixels), sprites.labels, CANDIDATES)
        small = thumbnails(sprites.pixels)
        hogs = _hog_descriptors(small)
        distances = np.stack([1 - (hogs * hogs[column]).sum(1) for column in near.T], 1)
        things = SAME_CLASS if sprites.classes[1:] else SAME_KIND
        reaches = SAME_BUILD if sprites.art.stands else things
        reach = np.interp(_perimeters(small), PERIMETERS, reaches)
        distances /= np.minimum(reach[:, None], reach[near])
        # In a small class the candidates cycle.
        sizes = np.bincount(sprites.labels)[sprites.labels]
        distances[np.arange(CANDIDATES) >= sizes[:, None]] = np.inf
        closest, is_kin = distances[:, 1:].min(1), np.zeros(near.shape, bool)
        for own in (sprites.labels == label for label in range(len(sprites.classes))):
            most = max(1, np.quantile(closest[own], MIN_USED, method="higher"))
            is_kin[own] = np.isfinite(distances[own]) & (distances[own] <= most)
        is_kin[:, 0] = True
        ranks, counts = np.argsort(~is_kin, 1, kind="stable"), is_kin.sum(1, keepdims=True)
        chosen = np.take_along_axis(ranks, np.arange(count) % counts, 1)
        return cls(np.take_along_axis(near, chosen, 1), np.arange(count) >= counts, sprites.labels)

    def note_unused(self, files: Sequence[str], progress: Progress) -> None:
        """Name the files that lend to no new sprite. files: each sprite's."""
        used = {files[index] for index in np.unique(self.nearest[self._anchors]).tolist()}
        with LeftOut(progress) as left_out:
            for file in dict.fromkeys(file for file in files if file not in used):
                left_out.add(file, "the only ones of their kind")

    @property
    def _anchors(self) -> NDArray[np.int64]:
        is_whole_class = np.bincount(self.labels)[self.labels] == 1
        return np.flatnonzero(~self.is_repeat[:, 1] | is_whole_class)

    def sample(self, noise: Image, classes: Labels) -> NDArray[np.int64]:
        """Map (n,) standard normal values to uniformly drawn sprites of `classes` that have kin."""
        return self._anchors[sample_class_members(noise, classes, self.labels[self._anchors])]


def _perimeters(sprites: Pixels) -> Image:
    """(n,) of the silhouettes, less shadows and dark details, over the roots of their areas."""
    padded = np.pad(bodies(sprites) > 0, ((0, 0), (2, 2), (2, 2)))
    solid = ndimage.binary_closing(padded, np.ones((1, 2, 2), bool))
    solid = ndimage.binary_fill_holes(solid, ndimage.generate_binary_structure(2, 1)[None])
    edges = sum(np.diff(solid, axis=axis).sum((1, 2)) for axis in (1, 2))
    return np.asarray(edges / np.sqrt(solid.sum((1, 2)) + 1))


def _hog_descriptors(sprites: Pixels) -> Image:
    """(n, h, w, 4) -> (n, k) of unit length."""
    shading = sprites[..., :3].max(3) * (sprites[..., 3] > 127) / np.float32(255)
    parts = _hog(shading, blur=0.6, cell=2.5), _hog(bodies(sprites), blur=1.0, cell=2.0)
    return np.asarray(np.hstack(parts) / np.float32(2**0.5))


def _hog(planes: Image, blur: float, cell: float) -> Image:
    """Centred over the orientations, so that edges match by direction, and not by place alone."""
    smooth = np.pad(
        ndimage.gaussian_filter(planes, (0, blur, blur)), ((0, 0), (1, 1), (1, 1)), "edge"
    )
    dy, dx = smooth[:, 2:, 1:-1] - smooth[:, :-2, 1:-1], smooth[:, 1:-1, 2:] - smooth[:, 1:-1, :-2]
    angles = np.arange(ORIENTATIONS, dtype=np.float32)[:, None, None] * np.pi / ORIENTATIONS
    votes = np.hypot(dx, dy)[:, None] * np.cos(np.arctan2(dy, dx)[:, None] - angles) ** 4
    cells = ndimage.gaussian_filter(votes, (0, 0, cell, cell))[..., ::2, ::2]
    rows = (cells - cells.mean(1, keepdims=True)).reshape(len(planes), -1)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))
