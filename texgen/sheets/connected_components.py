"""Find the sprites of a sheet that has no grid."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..image.arrays import Pixels, at_depth
from .frames import Box, check_amount

SOLID = 250  # alpha; soft edges are less, so sprites that touch only by them can be parted
RIM = 2.5  # pixels of soft edge
CLUSTER = 5  # solid sprites in one blob, from which a sheet is known to be packed edge to edge
INSIDE = 0.5  # share of a part's box within a larger one's, from which it belongs to that
CRUMB = 0.06  # of a sprite's area: a smaller part close by is its spark
CRUMB_OF_USUAL = 0.03  # unless it is larger than this share of the sheet's usual sprite
REACH = 0.35  # how close, as a share of the sprite's size


def find_islands(pixels: Pixels, name: str) -> list[tuple[Box, Pixels]]:
    """Each sprite's box and its own pixels, in reading order."""
    labels, count = _parts(at_depth(pixels[..., 3], 8))
    check_amount(name, count)
    slices = ndimage.find_objects(labels)
    boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in slices]).reshape(-1, 4)
    owners = _owners(boxes, np.bincount(labels.ravel())[1:])
    owner_of = np.append(-1, owners)
    found = []
    for i in _reading_order(boxes, np.unique(owners)):
        left, top, right, bottom = boxes[i].tolist()
        box = Box(left, top, right - left, bottom - top)
        found.append((box, box.of(pixels) * (owner_of[box.of(labels)] == i)[..., None]))
    return found


def _parts(alpha: Pixels) -> tuple[NDArray[np.int64], int]:
    """Each pixel's part, numbered from 1, and how many there are."""
    blobs, count = ndimage.label(alpha > 0, np.ones((3, 3)))
    cores = ndimage.label(alpha > SOLID)[0]
    large = np.bincount(cores.ravel()) > 40
    large[0] = False
    firsts = np.unique(cores.ravel(), return_index=True)[1]
    held = np.bincount(blobs.ravel()[firsts[large[-len(firsts) :]]], minlength=count + 1)
    if held.max() < CLUSTER:
        return blobs, count
    parts = blobs.astype(np.int64)
    for blob, where in enumerate(ndimage.find_objects(blobs), 1):
        if held[blob] > 1:
            inside = blobs[where] == blob
            seeds = cores[where] * (large[cores[where]] & inside)
            # What lies far from anything solid is a translucent sprite of its own.
            faint = ndimage.label(inside & (ndimage.distance_transform_edt(seeds == 0) > RIM))[0]
            faint *= (np.bincount(faint.ravel()) > 40)[faint]
            seeds = np.where(faint > 0, faint + len(large), seeds)
            nearest = ndimage.distance_transform_edt(
                seeds == 0, return_distances=False, return_indices=True
            )
            parts[where][inside] = seeds[tuple(nearest)][inside] + parts.max()
    names, numbered = np.unique(np.append(parts, 0), return_inverse=True)
    return numbered[:-1].reshape(alpha.shape), len(names) - 1


def _owners(boxes: NDArray[np.int64], areas: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each part, the part whose sprite it belongs to. Their boxes grow to hold it."""
    owners = np.arange(len(boxes))
    order = np.argsort(-areas, kind="stable")
    usual = np.median(areas[areas >= CRUMB * np.quantile(areas, 0.9)]) if len(areas) else 0
    is_cluster = areas > 4 * usual
    sprites: list[int] = []
    for part in order:
        box, others = boxes[part], boxes[sprites]
        shared = np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])
        sides = others[:, 2:] - others[:, :2]
        inside = shared.clip(0).prod(1) / (box[2:] - box[:2]).prod()
        gap = (-shared).max(1) / sides.max(1, initial=1)
        is_crumb = areas[part] < np.minimum(CRUMB * areas[sprites], CRUMB_OF_USUAL * usual)
        # The box around several sprites that touch holds others that are none of theirs.
        is_held = (inside > INSIDE) & (areas[part] < areas[sprites] / 2) & ~is_cluster[sprites]
        belongs = is_held | (is_crumb & (gap < REACH))
        if belongs.any():
            owner = owners[part] = sprites[int(np.where(belongs, gap, np.inf).argmin())]
            boxes[owner] = (
                *np.minimum(boxes[owner, :2], box[:2]),
                *np.maximum(boxes[owner, 2:], box[2:]),
            )
        else:
            sprites.append(int(part))
    return owners


def _reading_order(boxes: NDArray[np.int64], sprites: NDArray[np.int64]) -> list[int]:
    rows: list[list[int]] = []
    for i in sorted(sprites.tolist(), key=lambda i: int(boxes[i, 1])):
        if not rows or (boxes[i, 1] + boxes[i, 3]) / 2 > boxes[rows[-1][0], 3] + 0.25 * (
            boxes[i, 3] - boxes[i, 1]
        ):
            rows.append([])
        rows[-1].append(i)
    return [i for row in rows for i in sorted(row, key=lambda i: int(boxes[i, 0]))]
