"""Cut a photo into cells along the joints that the maps model marks, and say which are sound.

Joints are found by hysteresis thresholding. Gaps in them are closed by growing each stone from
its core, as in a marker-based watershed, and cells with no joint between them are merged again.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse, special

from ...image.arrays import Floats, Image, Mask, Plane, Shape, to_float
from ...image.resampling import resize, resize_mask
from ..material import Material
from .cells import DIRECTIONS, Table, areas_of, scaled

WEAK, STRONG = 0.2, 0.5  # probabilities: a weak joint counts where it leads on from a strong one
MIN_JOINT_SHARE = 0.002  # of a photo, below which it is not looked at further
COLOUR_BINS = 14  # along each of tone and two hues
COLOUR_EVIDENCE = (-1.0, 3.0)  # in log odds, at most: more trusts colour over the network
CORE = 0.4  # of the usual stone's inradius: more closes wider gaps, and loses small stones
MIN_INRADIUS = 2.5  # of the usual stone, in the network's pixels
MERGE_BELOW = 0.16  # mean probability between two cells that are one stone
MIN_SUPPORT = 0.8  # share of a sound cell's outline that lies on a joint
MAX_INNER_JOINT = 0.035  # share of its inside that does
MIN_STAR = 0.95  # share of it that its centroid sees
AREA_RANGE = (0.3, 1.6)  # times the 20th and the 80th percentile: beyond are chips and mergers
MIN_STONES = 8  # sound ones
MIN_SOUND_SHARE = 0.55  # of the area away from the photo's edges: less lays more doubtful photos

Labels = NDArray[np.int32]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Segmentation:
    """labels: (h, w) cell numbers from 0, at the network's size, as is the mask `usable`.

    cells: in the photo's pixels.
    is_cut: (n, 2), the cell meets the top or bottom, and the left or right.
    is_usable: (n,) none of it is masked.
    is_movable: (n,) it has a joint all round, and its polygon holds it.
    is_sound: (n,) it is also one stone, of a usual size.
    """

    shape: Shape
    labels: Labels
    usable: Mask
    cells: Table
    is_cut: Mask
    is_usable: Mask
    is_movable: Mask
    is_sound: Mask
    joint_width: float

    @property
    def zoom(self) -> Floats:
        """(2,) of the photo's pixels in one of the labels'."""
        return np.asarray(np.divide(self.shape, self.labels.shape))

    @cached_property
    def neighbours(self) -> tuple[Indices, Indices]:
        """Each pair of cells that touch."""
        return _contacts(self.labels, np.zeros(self.labels.shape, np.float32))[:2]

    def label_at(self, points: NDArray[np.floating]) -> Labels:
        """(..., 2) points of the photo -> (...) cells."""
        at = ((points + 0.5) / self.zoom).astype(int).clip(0, np.array(self.labels.shape) - 1)
        return np.asarray(self.labels[at[..., 0], at[..., 1]])


def segment(photo: Material, joints: Plane) -> Segmentation | None:
    """From (h, w) probabilities, stretched over the photo. None if they show no paving."""
    if (joints > STRONG).mean() < MIN_JOINT_SHARE:
        return None
    shape = joints.shape[0], joints.shape[1]
    usable, color = resize_mask(photo.mask(), shape), to_float(resize(photo.maps["color"], shape))
    joints = ndimage.gaussian_filter(_with_colour_model(joints, color), 0.6)
    labels = _watershed(joints)
    if labels is None:
        return None
    labels = _merged(labels, joints)
    count, pixels = int(labels.max()) + 1, np.bincount(labels.ravel())
    if count < MIN_STONES:
        return None
    is_cut = np.zeros((count, 2), bool)
    is_cut[labels[[0, -1]], 0] = is_cut[labels[:, [0, -1]], 1] = True
    is_usable = np.bincount(labels[~usable], minlength=count) <= pixels // 200

    def share(values: Mask, where: Mask) -> Floats:
        found = labels[where]
        return np.asarray(
            np.bincount(found, values[where], count) / np.bincount(found, None, count).clip(1)
        )

    outline = outlines(labels)
    width = max(1.0, 2 * (joints > STRONG).sum() / outline.sum())
    inside = ~ndimage.maximum_filter(outline, 2 * round(width) + 3)
    # Ties in the middle of a joint all fall one way, so the other way is averaged in.
    mirrored = _nearest(((labels + 1) * (joints < STRONG))[::-1, ::-1])[::-1, ::-1] - 1
    cells = (_traced(labels, count) + _traced(mirrored, count)) / 2
    is_closed = is_usable & ~is_cut.any(1)
    is_movable = is_closed & (areas_of(cells) > MIN_STAR * pixels)
    is_movable &= share(ndimage.maximum_filter(joints, 3) > WEAK, outline) > MIN_SUPPORT
    is_sound = is_movable & (share(joints > (WEAK + STRONG) / 2, inside) < MAX_INNER_JOINT)
    if is_sound.sum() < MIN_STONES:
        return None
    least, most = np.percentile(pixels[is_sound], [20, 80]) * AREA_RANGE
    is_sound &= (least < pixels) & (pixels < most)
    # A cut cell that is larger than any stone has swallowed some.
    judged = pixels[is_closed].sum() + (pixels - most).clip(0)[is_usable & ~is_closed].sum()
    if is_sound.sum() < MIN_STONES or pixels[is_sound].sum() < MIN_SOUND_SHARE * judged:
        return None
    zoom = np.divide(photo.shape, shape)
    return Segmentation(
        photo.shape,
        labels,
        usable,
        scaled(cells, zoom),
        is_cut,
        is_usable,
        is_movable,
        is_sound,
        float(width * zoom.mean()),
    )


def outlines(labels: Labels) -> Mask:
    """True on both sides of each boundary between cells."""
    found = np.zeros(labels.shape, bool)
    for lines, marks in ((labels, found), (labels.T, found.T)):
        differs = lines[1:] != lines[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    return found


def _with_colour_model(joints: Plane, color: Image) -> Plane:
    """The posterior, given this photo's own histograms of joint and stone colours, as in GrabCut.

    Where mortar has a colour of its own, this finds its full width, and so its true middle.
    """
    colours = ndimage.gaussian_filter(color.clip(0, 1), (0.7, 0.7, 0)).reshape(-1, 3) + 0.02
    total = colours.sum(1)
    features = np.log(total), (colours[:, 0] - colours[:, 2]) / total, colours[:, 1] / total
    bins = np.zeros(len(total), int)
    for feature in features:
        low, high = np.percentile(feature[::7], [0.5, 99.5])
        steps = (feature - low) / max(high - low, 0.05) * COLOUR_BINS
        bins = bins * COLOUR_BINS + steps.astype(int).clip(0, COLOUR_BINS - 1)
    prior = np.maximum(joints, ndimage.gaussian_filter(joints, 1.5)).clip(1e-3, 1 - 1e-3)
    densities = []
    for chosen in (joints > STRONG, ndimage.maximum_filter(joints, 5) < WEAK):
        counts = np.bincount(bins[chosen.ravel()], None, COLOUR_BINS**3) / (chosen.sum() + 1)
        densities.append(ndimage.gaussian_filter(counts.reshape([COLOUR_BINS] * 3), 0.5) + 1e-5)
    evidence = np.log(densities[0] / densities[1]).clip(*COLOUR_EVIDENCE).ravel()[bins]
    return np.asarray(
        special.expit(special.logit(prior) + evidence.reshape(prior.shape)), np.float32
    )


def _watershed(joints: Plane) -> Labels | None:
    """Labels from 1 for all pixels, which meet in the middle of the joints."""
    lines, count = ndimage.label(joints > WEAK, np.ones((3, 3)))
    is_joint = np.bincount(lines[joints > STRONG], minlength=count + 1) > 0
    is_joint &= np.bincount(lines.ravel()) > np.sqrt(lines.size) / 16  # not a pit or a speck
    if not is_joint.any():
        return None
    is_stone = ~is_joint[lines]
    depth = ndimage.distance_transform_edt(is_stone)
    # Half of a convex stone lies within about a third of its inradius of its edge.
    inradius = 2.7 * np.median(depth[is_stone]) if is_stone.any() else 0
    if inradius < MIN_INRADIUS:
        return None
    cores, count = ndimage.label(depth > CORE * inradius)
    pieces, total = ndimage.label(is_stone)
    piece_of = np.zeros(count + 1, int)
    piece_of[cores] = pieces * (cores > 0)
    held = np.bincount(piece_of[1:], minlength=total + 1)
    # A piece with one core is one stone, right into its corners. So is a small one with none.
    whole = np.zeros(total + 1, np.int32)
    whole[piece_of] = np.arange(count + 1)
    small = (held == 0) & (np.bincount(pieces[depth > CORE * inradius / 2], None, total + 1) > 0)
    whole[small] = count + 1 + np.arange(small.sum())
    labels = np.where(held[pieces] > 1, _nearest(cores), whole[pieces]) * is_stone
    return _nearest(_nearest(labels) * (joints < STRONG))


def _nearest(labels: Labels) -> Labels:
    """Each 0 replaced by the nearest label."""
    at = ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
    return np.asarray(labels[tuple(at)])


def _contacts(labels: Labels, plane: Plane) -> tuple[Indices, Indices, Indices, Floats]:
    """For each pair of cells that touch: the two, the boundary's length, and `plane` there."""
    count, pairs, strengths = int(labels.max()) + 1, [], []
    for lines, values in ((labels, plane), (labels.T, plane.T)):
        differs = lines[1:] != lines[:-1]
        a, b = lines[1:][differs].astype(np.int64), lines[:-1][differs]
        pairs.append(np.minimum(a, b) * count + np.maximum(a, b))
        strengths.append(values[1:][differs])
    pair, index, length = np.unique(np.concatenate(pairs), return_inverse=True, return_counts=True)
    return (
        pair // count,
        pair % count,
        length,
        np.bincount(index, np.concatenate(strengths)) / length,
    )


def _merged(labels: Labels, joints: Plane) -> Labels:
    """Renumbered from 0, with neighbours joined where a waist alone had parted them."""
    a, b, length, strength = _contacts(labels, ndimage.maximum_filter(joints, 3))
    is_weak, count = (strength < MERGE_BELOW) & (length > 3), int(labels.max()) + 1
    graph = sparse.coo_matrix((np.ones(is_weak.sum()), (a[is_weak], b[is_weak])), (count, count))
    groups = sparse.csgraph.connected_components(graph, directed=False)[1][labels]
    return np.asarray((np.cumsum(np.bincount(groups.ravel()) > 0) - 1)[groups], np.int32)


def _traced(labels: Labels, count: int) -> Table:
    """Each cell's moments, and where each ray from its centroid first leaves it."""
    flat, (y, x) = labels.ravel(), np.indices(labels.shape, float).reshape(2, -1)
    sums = np.stack([np.bincount(flat, each) for each in (y, x, y * y, y * x, y * x, x * x)], 1)
    moments = sums / np.bincount(flat)[:, None]
    centres = moments[:, :2]
    covariance = moments[:, 2:].reshape(-1, 2, 2) - centres[:, :, None] * centres[:, None]
    values, axes = np.linalg.eigh(3 * covariance + np.eye(2) / 4)
    frames = axes * np.sqrt(values)[:, None] @ axes.transpose(0, 2, 1)
    rays, own = DIRECTIONS @ frames, np.arange(count)[:, None]
    padded = np.pad(labels, 1, constant_values=-1)

    def is_inside(radii: Floats) -> Mask:
        points = centres[:, None] + radii[..., None] * rays + 1
        points = points.clip(0, np.array(padded.shape) - 1.001)
        (y, x), (v, u) = np.moveaxis(points.astype(int), 2, 0), np.moveaxis(points % 1, 2, 0)
        top, bottom = (
            (padded[r, x] == own) * (1 - u) + (padded[r, x + 1] == own) * u for r in (y, y + 1)
        )
        return np.asarray(top * (1 - v) + bottom * v > 0.5)

    radii = np.full(rays.shape[:2], 0.1)
    for step in [0.15] * 12 + [0.15 / 2**halvings for halvings in range(1, 7)]:
        radii += step * is_inside(radii + step)
    return np.hstack([centres, frames.reshape(-1, 4), radii]).astype(np.float32)
