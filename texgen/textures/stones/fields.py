"""Small pictures of how a paving is laid, for quilting to rearrange or an SGAN to learn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...image.arrays import Floats, to_depth, to_float
from ...image.resampling import resize, resize_mask
from ..cropping import clear_part
from ..exemplar import Exemplar, gather
from ..lattice import Lattice
from ..material import Material
from .paving import Paving
from .segmentation import Segmentation, outlines

STONE_SAMPLES = 14  # across a stone: more draws corners better, and is slower to learn
MIN_SIDE, MIN_CLEAR = 80, 40  # samples across the field, and across its largest unmasked part
SATURATION = 0.6  # of a stone's side: the distance at which the field is three quarters white


def field_zoom(paving: Paving, found: Sequence[Segmentation]) -> float:
    """Pixels of the photos in a sample of their fields."""
    side = max(min(each.shape) for each in found)
    clear = max((each.usable[clear_part(each.usable)].shape * each.zoom).min() for each in found)
    return float(min(paving.stone_side / STONE_SAMPLES, side / MIN_SIDE, clear / MIN_CLEAR))


def distance_field(paving: Paving, found: Sequence[Segmentation]) -> Exemplar:
    """The distance to the nearest joint, in grey."""
    fields = []
    for each in found:
        distance = ndimage.distance_transform_edt(~outlines(each.labels)) * each.zoom.mean()
        fields.append(np.tanh(distance / paving.stone_side / SATURATION)[..., None].repeat(3, 2))
    return _shrunk(fields, found, field_zoom(paving, found))


def colour_field(
    paving: Paving, found: Sequence[Segmentation], photos: Sequence[Material]
) -> Exemplar:
    """Each cell in the colour of its middle."""
    fields = []
    for each, photo in zip(found, photos, strict=True):
        color = to_float(resize(photo.maps["color"], (len(each.labels), each.labels.shape[1])))
        weights = ndimage.distance_transform_edt(~outlines(each.labels)).ravel() ** 2 + 1e-3
        sums = [np.bincount(each.labels.ravel(), weights * c) for c in (*color.reshape(-1, 3).T, 1)]
        fields.append((np.stack(sums[:3], 1) / sums[3][:, None])[each.labels])
    return _shrunk(fields, found, field_zoom(paving, found))


def _shrunk(fields: Sequence[Floats], found: Sequence[Segmentation], zoom: float) -> Exemplar:
    pictures = []
    for field, each in zip(fields, found, strict=True):
        shape = max(1, round(each.shape[0] / zoom)), max(1, round(each.shape[1] / zoom))
        color = to_depth(resize(field.astype(np.float32), shape), 8)
        pictures.append(Material.of({"color": color}, resize_mask(each.usable, shape)))
    none = Lattice(np.zeros((0, 2)), [np.zeros((2, 2, 0))] * len(pictures), [])
    return replace(gather(pictures, [False] * len(pictures), none), avoids_landmarks=False)
