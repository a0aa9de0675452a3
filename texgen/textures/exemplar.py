"""Set photos of one material side by side, ready to learn from and to copy from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Mask, Pixels, at_depth, depth_of
from ..progress import SILENT, Progress
from .lattice import Lattice, find_lattice
from .material import MAPS, Material, resize_material
from .preprocessing import preprocess
from .seams import wraps

# A cell is this many times √side. Larger keeps features whole, and leaves less choice of windows.
CELL_GROWTH = 4.6
WRAPPING_GROWTH = 5.4  # a picture that tiles loses no choice at its rim
BONDED_GROWTH = 3.7  # a two-way pattern leaves little choice, and its joins match anyway
SMALLEST_CELL = 8
LEAST_ROOM = 0.2  # share of the usable pixels on which a window must fit, or the cell shrinks
WINDOW_REACH = 1.15  # cells from a window's centre that may be read: half of it, and a nudge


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
    wrap = photo.usable is None and wraps(photo.maps["color"])
    shrunk = resize_material(photo.filled(), (height, width), wrap)
    check_room(shrunk)
    return shrunk


def check_room(photo: Material) -> None:
    if photo.usable is None:
        return
    step = min(photo.shape) // 500 + 1  # a large photo is judged by a sample of it
    if _cell([photo.usable[::step, ::step]], [False]) < SMALLEST_CELL:
        raise TexgenError("too little of it is opaque, and outside any mask, to work from")


def prepare(
    photos: Sequence[Material], relight: bool = True, progress: Progress = SILENT
) -> Exemplar:
    """Photos that `shrink` has passed -> one exemplar, with the maps that they all have."""
    return gather(*preprocess(photos, relight, progress))


def gather(photos: Sequence[Material], tiling: Sequence[bool], pattern: Lattice) -> Exemplar:
    """What `preprocess` returns -> one exemplar."""
    depths = {
        name: max(depth_of(photo.maps[name]) for photo in photos)
        for name in MAPS
        if all(name in photo.maps for photo in photos)
    }
    depth, masks = max(depths.values()), [photo.mask() for photo in photos]
    images = [np.dstack([at_depth(p.maps[name], depth) for name in depths]) for p in photos]
    if pattern.is_ruled and not all(tiling):  # its period must leave out the rim that windows need
        rim = int(_cell(masks, tiling) * WINDOW_REACH)
        pattern = find_lattice([photo.maps["color"] for photo in photos], tiling, rim)
    wrap = list(tiling) == [True]
    growth = BONDED_GROWTH if len(pattern.waves) == 2 else WRAPPING_GROWTH if wrap else CELL_GROWTH
    cell = _cell(masks, [wrap] * len(masks), growth)
    missing = 2 - len(pattern.waves)
    phases = [pattern.phase(i, photo.shape) for i, photo in enumerate(photos)]
    return Exemplar(
        pixels=_side_by_side(images, "edge"),
        depths=depths,
        usable=_side_by_side([mask[..., None] for mask in masks], "constant")[..., 0],
        phase=np.pad(_side_by_side(phases, "edge"), ((0, 0), (0, 0), (0, missing))),
        waves=np.pad(pattern.waves, ((0, missing), (0, 0))).astype(np.float32),
        wraps=wrap,
        cell=max(cell, SMALLEST_CELL),
    )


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
