"""Photo to tile with no training: crop and close the photo if it is large enough, else grow it."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Shape
from ..image.resampling import wrapping
from ..models.bundled import QUILTING_GRAPH
from ..models.session import Session, open_session
from ..progress import SILENT, Progress
from .cropping import MOST_STRETCH, clear_part, crop_native, crop_to
from .exemplar import Exemplar, check_room, gather
from .lattice import find_lattice
from .maps.derive import has_relief, with_height
from .maps.estimation import network_shape
from .material import Material, resize_material
from .preprocessing import Networks, preprocess
from .quilting import noise_layout, photo_layout, quilt_tile
from .seams import wraps
from .tiling import Size, Wrap, check_request

LARGEST_DEFAULT = 4096
SMALLEST_SIDE = 40  # of a photo: the detail stage's smallest cell needs it
OVERSAMPLING = 1.5  # at most, of the photo that is worked on; the rest is shrunk away first
LEAST_CLEAR = 0.65  # share of the usable photo that a crop must keep, or the tile is grown


class PhotoTiler:
    """One photo, made ready once, from which any number of tiles come.

    size: a side, (width, height), "native", or None for a power of two near the photo's.
    scale: the tile's pixels for one of the photo's. None shrinks a photo that is too large.
    relight: whether to remove its light, or all that the networks are to do.
    After `tile`, the attribute `scale` is what that came to.
    """

    def __init__(
        self,
        photo: Material,
        size: Size = None,
        wrap: Wrap = "xy",
        scale: float | None = None,
        relight: bool | Networks = True,
        device: str = "auto",
        progress: Progress = SILENT,
    ) -> None:
        self._wrap, self._device, self._progress = wrap, device, progress
        if device not in ("auto", "cpu"):
            _ = self._stage  # so that a device that is not there fails, also where a crop would do
        self._shape = tile_shape(size, photo, scale)
        self._shrinks = scale is None
        if scale is None and self._shape:
            scale = min(1.0, OVERSAMPLING * max(np.divide(self._shape, _extent(photo))))
            scale = max(scale, min(1.0, 4 * SMALLEST_SIDE / min(_extent(photo))))
        progress.advance("Preparing", 0.0)
        self.scale = self._first_scale = float(scale or 1.0)
        networks = Networks.of(relight, device)
        self._estimates_relief = networks.with_maps and not has_relief(photo.maps)
        self._tidied = preprocess([_scaled(photo, scale or 1.0)], networks, progress)
        check_room(self._tidied.photos[0])

    @cached_property
    def _stage(self) -> Session:
        return open_session(QUILTING_GRAPH.read_bytes(), "the detail stage", self._device)

    @property
    def device(self) -> str:
        """What the work so far ran on. Only growing can use a GPU."""
        return self._stage.device if "_stage" in vars(self) else "cpu"

    def tile(self, seed: int = 0) -> Material:
        tile = self._synthesised(seed)
        if not self._estimates_relief:
            return tile
        photo = self._tidied.photos[0].shape
        zoom = network_shape(photo)[0] / photo[0] * self._first_scale / self.scale
        return with_height(tile, _times(tile.shape, min(1.0, zoom)), self._wrap)

    def _synthesised(self, seed: int) -> Material:
        check_request(1, 1, seed)
        random = np.random.default_rng(seed)
        self._progress.advance("Joining the edges", 0.0)
        wrap = True if (whole := self._whole()) else self._wrap
        if tile := whole or self._cropped(self._shape, random):
            shape = self._shape or tile.shape
            self.scale = self._first_scale * shape[1] / tile.shape[1]
            return slid(resize_material(tile, shape, wrap), self._wrap, random)
        return self._grown(self._shape, random) if self._shape else self._refilled(random)

    def other(self, first: Material, seed: int, number: int) -> Material:
        """Another tile with the size, scale and courses of `first`, but laid out afresh."""
        zoom = max(1.0, 2 * SMALLEST_SIDE / min(first.shape))
        small = resize_material(first, _times(first.shape, zoom), self._wrap)
        tiling = [self._wrap == "xy"]
        exemplar = gather([small], tiling, find_lattice([small.guide], tiling))
        tile = self._quilt(exemplar, small.shape, np.random.default_rng([seed, number]))
        return replace(resize_material(tile, first.shape, self._wrap), depth=first.depth)

    def _whole(self) -> Material | None:
        """A picture that tiles already, if it has the tile's proportions and enough pixels."""
        (photo,), (tiles,), _ = self._tidied
        down, across = np.divide(photo.shape, self._shape or photo.shape)
        fits = abs(down / across - 1) < 0.02 and 0.98 < down < (np.inf if self._shrinks else 1.02)
        if not (tiles and fits):
            return None
        self._progress.note("It tiles already, so it is kept whole; a seed only slides it.")
        return photo

    def _cropped(self, shape: Shape | None, random: Generator) -> Material | None:
        (photo,), _, pattern = self._tidied
        if photo.usable is not None:
            area, part = photo.usable.sum(), clear_part(photo.usable)
            photo, pattern = photo.cropped(*part), pattern.cropped(photo.shape, *part)
            if np.prod(photo.shape) < LEAST_CLEAR * area:
                return None
        if shape is None:
            return crop_native(photo, pattern, self._wrap if self._shape is None else "xy", random)
        return crop_to(photo, shape, pattern, self._wrap, random, self._shrinks)

    def _refilled(self, random: Generator) -> Material:
        """A photo with holes, at its own size: it is its own layout."""
        exemplar = gather(*self._tidied)
        # So the tile's pattern must start where the photo's does.
        drift = np.angle(np.exp(2j * np.pi * exemplar.guide()[:2]).mean((1, 2))) / (2 * np.pi)
        exemplar = replace(exemplar, phase=exemplar.phase - drift.astype(np.float32))
        return self._quilt(exemplar, self._tidied.photos[0].shape, random, keeps_photo=True)

    def _grown(self, shape: Shape, random: Generator) -> Material:
        (photo,), tiling, pattern = self._tidied
        scale = max(np.divide(shape, photo.shape)) if self._shrinks else 1.0
        scale = max(scale, 2 * SMALLEST_SIDE / min(photo.shape))
        # Closed first, the photo offers windows right up to its edges, and its planks go round.
        roomy = min(photo.shape) >= 2 * SMALLEST_SIDE
        if roomy and not tiling[0] and (closed := self._cropped(None, random)):
            found = find_lattice([closed.guide], [True])
            if len(found.waves) >= len(pattern.waves):
                photo, tiling, pattern = closed, [True], found
        self.scale = self._first_scale
        if scale < 1 - MOST_STRETCH:
            self.scale *= float(scale)
            smaller = resize_material(photo, _times(photo.shape, scale), tiling[0])
            pattern = replace(pattern, waves=pattern.waves * photo.shape / smaller.shape)
            photo = smaller
        return self._quilt(gather([photo], tiling, pattern), shape, random)

    def _quilt(
        self,
        exemplar: Exemplar,
        shape: Shape,
        random: Generator,
        keeps_photo: bool = False,
    ) -> Material:
        lay_out = photo_layout if keeps_photo else noise_layout
        return quilt_tile(
            self._stage,
            exemplar,
            lambda torus: lay_out(exemplar, torus, random),
            shape,
            self._wrap,
            self._progress,
        )


def tile_shape(size: Size, photo: Material, scale: float | None = None) -> Shape | None:
    """The height and width that `size` means for this photo; None for "native"."""
    if size == "native":
        height, width = (round(n * (scale or 1)) for n in photo.shape)
        check_request(max(1, width), max(1, height), None)
        return None
    if size is None:
        side = max(1.0, min(_extent(photo)) * (scale or 1))
        size = min(LARGEST_DEFAULT, 2 ** max(0, int(np.log2(side / 0.75))))
    width, height = (size, size) if isinstance(size, int) else size
    check_request(width, height, None)
    return height, width


def slid(tile: Material, wrap: str, random: Generator) -> Material:
    shift = random.integers(tile.shape) * wrapping(wrap)
    return Material({name: np.roll(pixels, shift, (0, 1)) for name, pixels in tile.maps.items()})


def trimmed(photo: Material) -> Material:
    """Without any margin that is wholly unusable."""
    if photo.usable is None:
        return photo
    if not photo.usable.any():
        raise TexgenError("none of it is opaque, and outside any mask")
    rows, columns = (np.flatnonzero(photo.usable.any(axis)) for axis in (1, 0))
    return photo.cropped(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1))


def _extent(photo: Material) -> Shape:
    return trimmed(photo).shape


def _times(shape: Shape, zoom: float) -> Shape:
    return max(1, round(shape[0] * zoom)), max(1, round(shape[1] * zoom))


def _scaled(photo: Material, scale: float) -> Material:
    photo = trimmed(photo)
    height, width = _times(photo.shape, scale)
    if min(height, width) < SMALLEST_SIDE:
        raise TexgenError(
            f"{width}x{height} pixels is too small; each side needs {SMALLEST_SIDE}, "
            "which --scale can give. For pixel art, use --pixel"
        )
    if scale > 1 and height * width > limits.KEPT_PIXELS:
        raise TexgenError(
            f"--scale {scale:g} makes more than {limits.KEPT_PIXELS // 10**6} megapixels"
        )
    wrap = scale != 1 and photo.usable is None and wraps(photo.guide)
    return resize_material(photo.filled(), (height, width), wrap)
