"""Make photos of one material ready to learn from and to copy from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .. import limits
from ..errors import TexgenError
from ..material import MAPS, Image, Material, Pixels, Plane, depth_of, to_depth, to_float
from ..progress import SILENT, Progress
from .lighting import Mask, even_lighting, match_exposure
from .pattern import Pattern, find_pattern
from .resampling import resize
from .straightening import straighten

# A cell is this many times √side. Larger keeps features whole, and leaves less choice of windows.
CELL_GROWTH = 4.6
WRAPPING_GROWTH = 5.4  # a picture that tiles loses no choice at its rim
BONDED_GROWTH = 3.7  # a two-way pattern leaves little choice, and its joins match anyway
SMALLEST_CELL = 8
LEAST_ROOM = 0.2  # share of the usable pixels on which a window must fit, or the cell shrinks
WINDOW_REACH = 1.15  # cells from a window's centre that may be read: half of it, and a nudge
WRAP_LIKENESS = 0.6  # 1 where opposite edges are as alike as neighbouring rows, 0 for strangers


@dataclass(frozen=True)
class Exemplar:
    """The photos side by side in one picture, evenly lit and at their final scale.

    pixels: (h, w, channels), the maps stacked, at the greatest of their depths.
    depths: map name -> the depth that it came with, in stacking order.
    usable: (h, w), false on transparent areas and between photos.
    phase: (h, w, 2) turns of the two `waves`: (2, 2) cycles a pixel, zero where there is none.
    wraps: the picture tiles, so that windows may cross its edges.
    cell: pixels between the windows that the detail stage copies.
    """

    pixels: Pixels
    depths: dict[str, int]
    usable: Mask
    phase: NDArray[np.float32]
    waves: NDArray[np.float32]
    wraps: bool
    cell: int

    @property
    def rim(self) -> int:
        """The pixels by which a picture that wraps is continued past each edge."""
        return int(np.ceil(self.cell * WINDOW_REACH)) * self.wraps

    def guide(self) -> NDArray[np.float32]:
        """The detail stage's (3, gh, gw) guide to the picture with its rim: drifts, then bars."""
        step = max(1, self.cell // 16)
        lines = [np.arange(n + 2 * self.rim) for n in self.usable.shape]
        # Each sample stands for a stretch of pixels, and lies in the middle of it.
        y, x = (((np.arange(len(n) // step) + 0.5) * len(n) / (len(n) // step)) for n in lines)
        at = np.stack(np.meshgrid(y, x, indexing="ij"), 2).astype(int)
        own = tuple(np.moveaxis((at - self.rim) % self.usable.shape, 2, 0))
        drift = (self.phase[own] - at @ self.waves.T) % 1
        barred = ~_room(self.usable, self.cell, self.wraps)[own]
        return np.dstack([drift, barred]).transpose(2, 0, 1).astype(np.float32)


def shrink(photo: Material, scale: float) -> Material:
    """Resize all maps. Colour that is hidden under transparency is dropped first."""
    height, width = (round(n * scale) for n in photo.shape)
    if min(height, width) < limits.SMALLEST_PHOTO_SIDE:
        raise TexgenError(
            f"{width}x{height} pixels is too small to learn from; each side needs "
            f"{limits.SMALLEST_PHOTO_SIDE}, which --scale can give"
        )
    if photo.usable is None:
        wrap = wraps(photo.maps["color"])
        return Material({k: resize(v, (height, width), wrap) for k, v in photo.maps.items()})
    solid = resize(photo.usable[..., None].astype(np.uint8) * np.uint8(255), (height, width))
    usable = solid[..., 0] >= 254
    if _cell([usable], [False]) < SMALLEST_CELL:
        raise TexgenError("too little of it is opaque to learn from")
    maps = {}
    for name, pixels in photo.maps.items():
        fill = pixels[photo.usable].mean(0, np.float64).astype(pixels.dtype)
        maps[name] = resize(np.where(photo.usable[..., None], pixels, fill), (height, width))
    return Material(maps, usable)


def prepare(
    photos: Sequence[Material], relight: bool = True, progress: Progress = SILENT
) -> Exemplar:
    """Photos that `shrink` has passed -> one exemplar, with the maps that they all have."""
    depths = {
        name: max(depth_of(photo.maps[name]) for photo in photos)
        for name in MAPS
        if all(name in photo.maps for photo in photos)
    }
    masks = [np.ones(p.shape, bool) if p.usable is None else p.usable for p in photos]
    tiling = [p.usable is None and wraps(p.maps["color"]) for p in photos]
    colors = [to_float(photo.maps["color"]) for photo in photos]
    if relight:
        colors = match_exposure(list(map(even_lighting, colors, masks, tiling)), masks)
    images = [
        np.dstack([color, *(to_float(photo.maps[name]) for name in list(depths)[1:])])
        for color, photo in zip(colors, photos, strict=True)
    ]
    pattern = _pattern(images, masks, tiling)
    if len(pattern.waves) and "normal" not in depths:  # a scan is level, and its normals would turn
        straightened = False
        for i in np.flatnonzero(np.logical_not(tiling)):
            if straight := straighten(images[i], masks[i], pattern.waves, pattern.phases[i]):
                (images[i], masks[i]), straightened = straight, True
        if straightened:
            progress.note("Straightened the courses.")
            pattern = _pattern(images, masks, tiling)
    wrap = tiling == [True]
    growth = BONDED_GROWTH if len(pattern.waves) == 2 else WRAPPING_GROWTH if wrap else CELL_GROWTH
    cell = _cell(masks, [wrap] * len(masks), growth)
    missing = 2 - len(pattern.waves)
    return Exemplar(
        pixels=to_depth(_side_by_side(images, "edge"), max(depths.values())),
        depths=depths,
        usable=_side_by_side([mask[..., None] for mask in masks], "constant")[..., 0],
        phase=np.pad(_side_by_side(pattern.phases, "edge"), ((0, 0), (0, 0), (0, missing))),
        waves=np.pad(pattern.waves, ((0, missing), (0, 0))).astype(np.float32),
        wraps=wrap,
        cell=max(cell, SMALLEST_CELL),
    )


def wraps(color: Pixels) -> bool:
    """Whether an (h, w, 3) picture tiles already: its grain carries on over both pairs of edges."""
    telling = False
    for picture in (color, color.transpose(1, 0, 2)):
        rows = to_float(picture[[-2, -1, 0, 1]]).mean(2)
        before, across, after = np.abs(np.diff(rows, axis=0)).mean(1)
        last, first = rows[1:3] - rows[1:3].mean(1, keepdims=True)
        shifts = (np.linspace(0.1, 0.9, 9) * len(first)).astype(int)
        unrelated = np.mean([np.abs(last - np.roll(first, shift)).mean() for shift in shifts])
        inside = max(before, after)
        if across > inside + (1 - WRAP_LIKENESS) * max(0, unrelated - inside):
            return False
        # Pure noise, or an edge along a joint, would match anything.
        telling |= bool(unrelated > 1.2 * across)
    return telling


def _pattern(images: Sequence[Image], masks: Sequence[Mask], tiling: Sequence[bool]) -> Pattern:
    greys: list[Plane] = [image[..., :3].mean(2) for image in images]
    return find_pattern(greys, tiling, int(_cell(masks, tiling) * WINDOW_REACH))


def _room(usable: Mask, cell: int, wrap: bool) -> Mask:
    """Where a whole window fits."""
    side = 2 * int(np.ceil(cell * WINDOW_REACH)) + 1
    return np.asarray(ndimage.minimum_filter(usable, side, mode="wrap" if wrap else "constant"))


def _cell(masks: Sequence[Mask], tiling: Sequence[bool], growth: float = CELL_GROWTH) -> int:
    """As large as the photos' size suggests, and small enough to fit between their holes."""
    side = np.sqrt(max(mask.sum() for mask in masks))
    cell = int(min(growth * np.sqrt(side), max(min(mask.shape) for mask in masks) / 4.5))
    needed = LEAST_ROOM * sum(mask.sum() for mask in masks)
    while cell >= SMALLEST_CELL:
        if sum(_room(m, cell, w).sum() for m, w in zip(masks, tiling, strict=True)) >= needed:
            break
        cell = int(cell * 0.85)
    return cell


def _side_by_side(images: Sequence[Pixels], fill: str) -> Pixels:
    """(h, w, c) pictures in a row, with one column of `fill` between them."""
    height = max(len(image) for image in images)
    padded = [
        np.pad(image, ((0, height - len(image)), (0, 1), (0, 0)), fill)  # type: ignore[call-overload]
        for image in images
    ]
    return np.concatenate(padded, 1)[:, :-1]
