"""The exemplar: photos of one material side by side, to train on and to quilt patches from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from .. import limits
from ..errors import Option, TexgenError
from ..image.arrays import Mask, Pixels, at_depth, depth_of
from ..progress import SILENT, Progress
from .landmarks import landmark_map
from .lattice import Lattice, find_lattice
from .maps.derive import has_relief, with_height
from .maps.estimation import network_shape
from .material import MAPS, Material, resize_material
from .preprocessing import Networks, Preprocessed, preprocess
from .seams import wraps

# A quilting cell is factor × √(photo side). More keeps features whole, but repeats patches.
CELL_FACTOR = 4.6
TILING_CELL_FACTOR = 5.4  # a photo that tiles also offers patches across its edges
LATTICE_CELL_FACTOR = 3.7  # a 2D lattice offers few patches, and they align anyway
MIN_CELL = 8
MAX_AVOIDANCE = 0.85  # share of its uses that the most striking patch loses
MIN_PATCH_COVERAGE = 0.2  # share of usable pixels that must be valid patch centres
PATCH_RADIUS = 1.15  # in cells: half a patch, plus the offset that aligns it


@dataclass(frozen=True)
class Exemplar:
    """The photos side by side in one picture, evenly lit and at their final scale.

    pixels: (h, w, channels), the maps stacked, at the greatest of their bit depths. The first
        three steer the synthesis: they are the colour, or with opacity `Material.guide` before it.
    depths: map name -> its original bit depth, in stacking order.
    usable: (h, w), false on transparent areas and between photos.
    phase: (h, w, 2) lattice phase, in turns.
    waves: (2, 2) lattice frequencies in cycles per pixel; zero rows where there are fewer than two.
    wraps: the picture tiles, so patches may cross its edges.
    cell: the spacing of image quilting's patches, in pixels.
    avoids_landmarks: striking patches are used less than the rest.
    """

    pixels: Pixels
    depths: dict[str, int]
    usable: Mask
    phase: NDArray[np.float32]
    waves: NDArray[np.float32]
    wraps: bool
    cell: int
    avoids_landmarks: bool = False

    @property
    def rim(self) -> int:
        """Pixels of circular padding on each side; 0 unless the picture wraps."""
        return int(np.ceil(self.cell * PATCH_RADIUS)) if self.wraps else 0

    def guide(self) -> NDArray[np.float32]:
        """Quilting's (3, gh, gw) `guide` input: two phase offsets, then how much to avoid it.

        That is 1 where no patch may be centred, and up to `MAX_AVOIDANCE` by a landmark.
        """
        step = max(1, self.cell // 16)
        lines = [np.arange(n + 2 * self.rim) for n in self.usable.shape]
        # Sample at the centre of each block of the padded picture.
        y, x = (((np.arange(len(n) // step) + 0.5) * len(n) / (len(n) // step)) for n in lines)
        at = np.stack(np.meshgrid(y, x, indexing="ij"), 2).astype(int)
        source = tuple(np.moveaxis((at - self.rim) % self.usable.shape, 2, 0))
        drift = (self.phase[source] - at @ self.waves.T) % 1
        avoided = (~_valid_patch_centres(self.usable, self.cell, self.wraps)[source]).astype("f")
        if self.avoids_landmarks:
            marks = landmark_map(self.pixels[..., :3], self.usable, self.cell, self.wraps)
            small = (
                i * m // n for i, m, n in zip(source, marks.shape, self.usable.shape, strict=True)
            )
            avoided = np.maximum(avoided, MAX_AVOIDANCE * marks[tuple(small)])
        return np.dstack([drift, avoided]).transpose(2, 0, 1).astype(np.float32)


def shrink(photo: Material, scale: float) -> Material:
    """Resize all maps, without the colour under transparency. Refuses a result too small to use."""
    height, width = (round(n * scale) for n in photo.shape)
    if min(height, width) < limits.SMALLEST_PHOTO_SIDE:
        raise TexgenError(
            f"{width}x{height} pixels is too small to learn from; each side needs "
            f"{limits.SMALLEST_PHOTO_SIDE}, which ",
            Option("scale"),
            " can give",
        )
    wrap = photo.usable is None and wraps(photo.guide)
    shrunk = resize_material(photo.filled(), (height, width), wrap)
    check_room(shrunk)
    return shrunk


def check_room(photo: Material) -> None:
    """Refuse a photo whose usable area holds too few of even the smallest patches."""
    if photo.usable is None:
        return
    step = min(photo.shape) // 500 + 1  # a large photo is judged by a sample of it
    if _cell_size([photo.usable[::step, ::step]], [False]) < MIN_CELL:
        raise TexgenError("too little of it is opaque and unmasked; use a photo with fewer holes")


def prepare(
    photos: Sequence[Material], relight: bool | Networks = True, progress: Progress = SILENT
) -> Exemplar:
    """Preprocess photos from `shrink`, and build their exemplar."""
    ready = preprocess_for_training(photos, relight, progress)
    return gather(ready.photos, ready.tiling, ready.pattern)


def preprocess_for_training(
    photos: Sequence[Material], relight: bool | Networks, progress: Progress
) -> Preprocessed:
    ready = preprocess(photos, Networks.of(relight), progress)
    for i, photo in enumerate(ready.photos):
        if has_relief(photo.maps) and not has_relief(photos[i].maps):
            # Estimated normals get their fine grain now, and then pass for a scan's.
            fine = with_height(photo, network_shape(photo.shape), "xy" if ready.tiling[i] else "")
            ready.photos[i] = Material(photo.maps | {"normal": fine.maps["normal"]}, photo.usable)
    return ready


def gather(photos: Sequence[Material], tiling: Sequence[bool], lattice: Lattice) -> Exemplar:
    """Build the exemplar from the result of `preprocess`, with the maps that all photos have."""
    (images, depths), masks = stacked_maps(photos), [photo.mask() for photo in photos]
    if lattice.is_ruled and not all(tiling):  # its period must exclude the patch margin
        rim = int(_cell_size(masks, tiling) * PATCH_RADIUS)
        lattice = find_lattice([photo.guide for photo in photos], tiling, rim)
    wrap = list(tiling) == [True]
    factor = TILING_CELL_FACTOR if wrap else CELL_FACTOR
    if len(lattice.waves) == 2:
        factor = LATTICE_CELL_FACTOR
    cell = _cell_size(masks, [wrap] * len(masks), factor)
    missing = 2 - len(lattice.waves)
    phases = [lattice.phase(i, photo.shape) for i, photo in enumerate(photos)]
    phase = np.broadcast_to(np.float32(0), (*side_by_side(phases, "edge").shape[:2], 2))
    if missing < 2:  # otherwise its zeros take no memory
        phase = np.pad(side_by_side(phases, "edge"), ((0, 0), (0, 0), (0, missing)))
    return Exemplar(
        pixels=side_by_side(images, "edge"),
        depths=depths,
        usable=side_by_side([mask[..., None] for mask in masks], "constant")[..., 0],
        phase=phase,
        waves=np.pad(lattice.waves, ((0, missing), (0, 0))).astype(np.float32),
        wraps=wrap,
        cell=max(cell, MIN_CELL),
        avoids_landmarks=True,
    )


def stacked_maps(photos: Sequence[Material]) -> tuple[list[Pixels], dict[str, int]]:
    """Each photo as in `Exemplar.pixels`, and the bit depth of each map that all of them have."""
    depths = {
        name: max(depth_of(photo.maps[name]) for photo in photos)
        for name in MAPS
        if all(name in photo.maps for photo in photos)
    }
    depth = max(depths.values())
    images = [np.dstack([at_depth(p.maps[name], depth) for name in depths]) for p in photos]
    if "opacity" in depths:
        guides = (at_depth(photo.guide, depth) for photo in photos)
        images = [np.dstack(pair) for pair in zip(guides, images, strict=True)]
    return images, depths


def _valid_patch_centres(usable: Mask, cell: int, wrap: bool) -> Mask:
    """True where a patch centred there lies wholly on usable pixels."""
    side = 2 * int(np.ceil(cell * PATCH_RADIUS)) + 1
    return np.asarray(ndimage.minimum_filter(usable, side, mode="wrap" if wrap else "constant"))


def _cell_size(masks: Sequence[Mask], tiling: Sequence[bool], factor: float = CELL_FACTOR) -> int:
    """The cell that the photos' size suggests, shrunk until patches fit between their holes."""
    side = np.sqrt(max(mask.sum() for mask in masks))
    cell = int(min(factor * np.sqrt(side), max(min(mask.shape) for mask in masks) / 4.5))
    needed = MIN_PATCH_COVERAGE * sum(mask.sum() for mask in masks)
    while cell >= MIN_CELL:
        if (
            sum(_valid_patch_centres(m, cell, w).sum() for m, w in zip(masks, tiling, strict=True))
            >= needed
        ):
            break
        cell = int(cell * 0.85)
    return cell


def side_by_side(images: Sequence[Pixels], fill: str) -> Pixels:
    """(h, w, c) pictures in a row, with one column of `fill` between them."""
    if len(images) == 1:
        return images[0]
    height = max(len(image) for image in images)
    padded = [
        np.pad(image, ((0, height - len(image)), (0, 1), (0, 0)), fill)  # type: ignore[call-overload]
        for image in images
    ]
    return np.concatenate(padded, 1)[:, :-1]
