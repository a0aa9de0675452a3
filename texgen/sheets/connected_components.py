"""Find the sprites of a sheet that has no grid, as connected components of its alpha.

Sprites that touch only by their soft edges are split at their opaque cores. Small components, such
as particles, are merged into the sprite that they lie in or near.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Mask, Pixels, at_depth
from .frames import Box, check_amount

OPAQUE_ALPHA = 250  # above this, a pixel is part of a sprite's core
MIN_CORE_AREA = 40  # pixels: less splits sprites at their highlights
SOFT_EDGE_WIDTH = 2.5  # pixels; translucent areas further from a core are sprites themselves
PACKED_CORES = 5  # this many cores in one component show that the sheet's sprites touch
CONTAINED_SHARE = 0.5  # of a component's box within a larger one's, for the two to merge
PARTICLE_SHARE = 0.06  # of a sprite's area: a smaller component nearby is its particle,
MEDIAN_SHARE = 0.03  # if it is also below this share of the median sprite's
PARTICLE_DISTANCE = 0.35  # of the sprite's size: more gathers farther particles, and neighbours


class Components(NamedTuple):
    """labels: (h, w), from 1. boxes: (n, 4) left, top, right and bottom. areas: (n,)."""

    labels: NDArray[np.int64]
    boxes: NDArray[np.int64]
    areas: NDArray[np.int64]

    @classmethod
    def of(cls, visible: Mask) -> "Components":
        return cls.labelled(ndimage.label(visible, np.ones((3, 3)))[0])

    @classmethod
    def labelled(cls, labels: NDArray[np.int64]) -> "Components":
        boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels)]
        return cls(labels, np.array(boxes, int).reshape(-1, 4), np.bincount(labels[labels > 0])[1:])


def find_sprites(pixels: Pixels, name: str) -> list[tuple[Box, Pixels]]:
    """Each sprite's box and its own pixels, in reading order."""
    labels, count = _label_components(at_depth(pixels[..., 3], 8))
    check_amount(name, count)
    _, boxes, areas = Components.labelled(labels)
    owners = _merge_components(boxes, areas)
    owner_of = np.append(-1, owners)
    found = []
    for i in _reading_order(boxes, np.unique(owners)):
        left, top, right, bottom = boxes[i].tolist()
        box = Box(left, top, right - left, bottom - top)
        found.append((box, box.of(pixels) * (owner_of[box.of(labels)] == i)[..., None]))
    return found


def _label_components(alpha: Pixels) -> tuple[NDArray[np.int64], int]:
    """(h, w) component labels from 1, and their count. Touching cores get a label each."""
    blobs, count = ndimage.label(alpha > 0, np.ones((3, 3)))
    cores = ndimage.label(alpha > OPAQUE_ALPHA)[0]
    large = np.bincount(cores.ravel()) > MIN_CORE_AREA
    large[0] = False
    firsts = np.unique(cores.ravel(), return_index=True)[1]
    core_counts = np.bincount(blobs.ravel()[firsts[large[-len(firsts) :]]], minlength=count + 1)
    if core_counts.max() < PACKED_CORES:
        return blobs, count
    parts = blobs.astype(np.int64)
    for blob, where in enumerate(ndimage.find_objects(blobs), 1):
        if core_counts[blob] > 1:
            inside = blobs[where] == blob
            markers = cores[where] * (large[cores[where]] & inside)
            # What lies far from anything solid is a translucent sprite of its own.
            is_far = ndimage.distance_transform_edt(markers == 0) > SOFT_EDGE_WIDTH
            faint = ndimage.label(inside & is_far)[0]
            faint *= (np.bincount(faint.ravel()) > MIN_CORE_AREA)[faint]
            markers = np.where(faint > 0, faint + len(large), markers)
            nearest = ndimage.distance_transform_edt(
                markers == 0, return_distances=False, return_indices=True
            )
            parts[where][inside] = markers[tuple(nearest)][inside] + parts.max()
    names, numbered = np.unique(np.append(parts, 0), return_inverse=True)
    return numbered[:-1].reshape(alpha.shape), len(names) - 1


def _merge_components(boxes: NDArray[np.int64], areas: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each component, the component whose sprite it joins. Grows `boxes` in place."""
    owners = np.arange(len(boxes))
    order = np.argsort(-areas, kind="stable")
    median_area = (
        np.median(areas[areas >= PARTICLE_SHARE * np.quantile(areas, 0.9)]) if len(areas) else 0
    )
    is_cluster = areas > 4 * median_area
    sprites: list[int] = []
    for part in order:
        box, others = boxes[part], boxes[sprites]
        shared = np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])
        sides = others[:, 2:] - others[:, :2]
        inside = shared.clip(0).prod(1) / (box[2:] - box[:2]).prod()
        gap = (-shared).max(1) / sides.max(1, initial=1)
        largest = np.minimum(PARTICLE_SHARE * areas[sprites], MEDIAN_SHARE * median_area)
        is_particle = areas[part] < largest
        # The box of several touching sprites also contains unrelated ones.
        is_smaller = areas[part] < areas[sprites] / 2
        is_contained = (inside > CONTAINED_SHARE) & is_smaller & ~is_cluster[sprites]
        belongs = is_contained | (is_particle & (gap < PARTICLE_DISTANCE))
        if belongs.any():
            owner = owners[part] = sprites[int(np.where(belongs, gap, np.inf).argmin())]
            boxes[owner, :2] = np.minimum(boxes[owner, :2], box[:2])
            boxes[owner, 2:] = np.maximum(boxes[owner, 2:], box[2:])
        else:
            sprites.append(int(part))
    return owners


def _reading_order(boxes: NDArray[np.int64], sprites: NDArray[np.int64]) -> list[int]:
    rows: list[list[int]] = []
    for i in sorted(sprites.tolist(), key=lambda i: int(boxes[i, 1])):
        top, bottom = boxes[i, 1], boxes[i, 3]
        if not rows or (top + bottom) / 2 > boxes[rows[-1][0], 3] + 0.25 * (bottom - top):
            rows.append([])
        rows[-1].append(i)
    return [i for row in rows for i in sorted(row, key=lambda i: int(boxes[i, 0]))]
