"""Find joints that end in the open, which is what a cut through stones leaves.

Every joint of a real paving parts two stones. So the stones are labelled on the torus, and a joint
with the same stone on both its sides is loose.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..image.arrays import Plane

STRONG, WEAK = 0.6, 0.12  # probabilities: from which a joint is plain, and still closes a stone
MIN_COVER = 0.015  # of the tile in plain joints, for it to be a paving
MIN_CLARITY = 0.2  # the share of all joints that are plain; bark and dry walls have fewer
MIN_SPAN = 0.25  # of the tile, for a net of joints; smaller marks are studs, cracks or holes
CRACKS = 0.4  # where more of the joints are loose than this, they are the cracks of one rock
MIN_STONE, MIN_END = 30, 6  # pixels


@dataclass(frozen=True)
class LooseJoints:
    """share: of all plain joints. count: of separate ones. worst: the longest's (y, x) in 0..1."""

    share: float
    count: int
    worst: tuple[float, float]


def loose_joints(joints: Plane) -> LooseJoints | None:
    """From a tile's (h, w) joint probabilities. None if it is no paving."""
    is_plain = joints > STRONG
    if is_plain.mean() < MIN_COVER or is_plain.sum() < MIN_CLARITY * (joints > 0.2).sum():
        return None
    margins = [(n // 3, n // 3) for n in joints.shape]
    tile = tuple(slice(n // 3, n // 3 + n) for n in joints.shape)
    is_joint = np.pad(joints > WEAK, margins, "wrap")
    nets, _ = ndimage.label(is_joint)
    spans = [max(part.stop - part.start for part in box) for box in ndimage.find_objects(nets)]
    is_long = np.array([0, *spans])[nets[tile]] > MIN_SPAN * max(joints.shape)
    stones, _ = ndimage.label(~is_joint)
    is_stone = (np.bincount(stones.ravel()) >= MIN_STONE)[stones] & (stones > 0)
    depth, nearest = ndimage.distance_transform_edt(~is_stone, return_indices=True)
    cells = stones[tuple(nearest)]
    is_inner = ndimage.maximum_filter(cells, 2) == ndimage.minimum_filter(cells, 2)
    reach = 1.5 * np.quantile(depth[tile][is_plain], 0.9) + 2
    is_loose = is_plain & is_long & (ndimage.distance_transform_edt(is_inner)[tile] > reach)
    ends, _ = ndimage.label(is_loose)
    sizes = np.bincount(ends.ravel())
    sizes[0] = 0
    y, x = np.argwhere(ends == sizes.argmax()).mean(0) / joints.shape
    share = sizes[sizes >= MIN_END].sum() / is_plain.sum()
    if share > CRACKS:
        return None
    return LooseJoints(float(share), int((sizes >= MIN_END).sum()), (y, x))
