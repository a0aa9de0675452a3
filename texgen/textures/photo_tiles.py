"""Photo to tile with no training: crop and close the photo if it is large enough, else grow it.

Both go by whole stones where the photo has any, and otherwise by boundary cuts and quilting.
"""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.random import Generator

from .. import limits
from ..errors import TexgenError
from ..image.arrays import Shape
from ..image.resampling import wrapping
from ..models.bundled import QUILTING_GRAPH
from ..models.session import Session, open_session
from ..names import counted
from ..progress import SILENT, Progress
from .cropping import MIN_KEPT, MOST_STRETCH, clear_part, crop_native, crop_to
from .exemplar import Exemplar, check_room, gather
from .lattice import find_lattice
from .maps.derive import has_relief, with_height
from .maps.estimation import network_shape
from .material import Material, resize_material
from .preprocessing import Networks, preprocess
from .quilting import noise_layout, photo_layout, quilt_tile
from .seams import wraps
from .stones.paving import describe, find_stones
from .stones.tiles import USUAL_CROP, Laid, StoneTiler
from .strips import strip_tile, suits_strip
from .tiling import Size, Wrap, check_request

LARGEST_DEFAULT = 4096
DEFAULT_ZOOM = 1.1  # the default size over the photo's side, at most: more enlarges its crop more
SMALLEST_SIDE = 40  # of a photo: quilting's smallest cell needs it
OVERSAMPLING = 1.5  # at most, of the photo that is worked on; the rest is shrunk away first
LEAST_CLEAR = 0.65  # share of the usable photo that a crop must keep, or the tile is grown
LEAST_DEFAULT_CLEAR = 0.4  # the same with no size given, where a smaller tile will do


class PhotoTiler:
    """One photo, made ready once, from which any number of tiles come.

    size: a side, (width, height), "native", or None for a power of two near the photo's.
    scale: the tile's pixels for one of the photo's. None shrinks a photo that is too large.
    relight: whether to remove its light, or all that the networks are to do.
    After `tile`, the attribute `scale` is what that came to, `synthesis` is "whole", "crop",
    "stone crop", "stones", "strip" or "quilt", and `summary` says so in a sentence.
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
        if device not in ("auto", "cpu"):  # a missing one must fail, also where a crop would do
            _ = self._quilting
        self._shape = tile_shape(size, photo, scale, wrap)
        self._shrinks = scale is None
        if scale is None and self._shape:
            scale = min(1.0, OVERSAMPLING * max(np.divide(self._shape, _extent(photo))))
            scale = max(scale, min(1.0, 4 * SMALLEST_SIDE / min(_extent(photo))))
        progress.advance("Preparing", 0.0)
        self.scale = self._first_scale = float(scale or 1.0)
        networks = Networks.of(relight, device)
        self._estimates_relief = networks.with_maps and not has_relief(photo.maps)
        self._ready = preprocess([_scaled(photo, scale or 1.0)], networks, progress)
        self._photo, self._crop_shape = self._ready.photos[0], self._shape
        check_room(self._photo)
        self._least_clear = LEAST_CLEAR
        if size is None:
            self._fit_default_size()
        self.synthesis = self.summary = ""
        self._laid: Laid | None = None

    def _fit_default_size(self) -> None:
        """To the photo as it is now, rectified, so that a crop of it will do."""
        side, usable = min(self._photo.shape), self._photo.usable
        if usable is not None and not self._stones:
            clear = usable[clear_part(usable)]
            if clear.size >= LEAST_DEFAULT_CLEAR * usable.sum():
                side, self._least_clear = min(clear.shape), 0.0
        if self._shrinks:  # any square crop is resized to the tile
            size = _power_of_two(side * DEFAULT_ZOOM)
            least = min(size, round(MIN_KEPT * side))
        else:
            least = size = _power_of_two(side * (1 if self._ready.tiling[0] else USUAL_CROP))
        self._shape = _default_shape(size, self._photo.shape, self._wrap)
        self._crop_shape = _times(self._shape, least / size)

    @property
    def prepared(self) -> Material:
        """The photo, de-lit and rectified."""
        return self._photo

    @cached_property
    def _quilting(self) -> Session:
        return _quilting_session(self._device)

    @cached_property
    def _stones(self) -> StoneTiler | None:
        self._progress.advance("Looking for stones", 0.0)
        found = find_stones(self._ready)
        if not found:
            return None
        photo, cells = found
        return StoneTiler(
            photo, cells, lambda: self._quilting, self._device, self._progress, self._photo.shape
        )

    @property
    def stone(self) -> list[float] | None:
        """The median stone's height and width in the photo's pixels, if it shows stones."""
        if not self._stones:
            return None
        return [side / 2 / self._first_scale for side in self._stones.paving.least_tile]

    @property
    def has_lattice(self) -> bool:
        return bool(len(self._ready.pattern.waves))

    @property
    def device(self) -> str:
        """What the work so far ran on. A plain crop uses no GPU."""
        if self._laid and self._stones:
            return self._stones.mason.device_used
        return self._quilting.device if "_quilting" in vars(self) else "cpu"

    def tile(self, seed: int = 0) -> Material:
        check_request(1, 1, seed)
        random = np.random.default_rng(seed)
        self._laid, self.scale = None, self._first_scale
        self._progress.advance("Joining the edges", 0.0)
        wrap = True if (whole := self._whole()) else self._wrap
        tile = whole or self._strip(random) or self._by_stones(random)
        if tile := tile or self._cropped(self._crop_shape, random):
            shape = self._shape or tile.shape
            self.scale *= shape[1] / tile.shape[1]
            shift = slide(shape, self._wrap, random)
            self._last = rolled(resize_material(tile, shape, wrap), shift), shift
        else:
            grown = self._grown(self._shape, random) if self._shape else self._refilled(random)
            self._last = grown, (0, 0)
        return self._with_relief(self._last[0])

    def other(self, first: Material, seed: int, number: int) -> Material:
        """Another tile with the size, scale and courses of `first`.

        If `tile` made that last, and it has stones, this has its joints and its border too.
        """
        random = np.random.default_rng([seed, number])
        is_last = self.synthesis and first.maps["color"] is self._last[0].maps["color"]
        if is_last and (self._laid or self.synthesis == "whole") and self._stones:
            laid = self._laid or self._stones.unchanged(self._photo)
            varied = self._stones.varied(laid, *self._last, random)
            if varied and (varied := self._with_relief(varied)).maps.keys() == first.maps.keys():
                return replace(varied, depth=first.depth)
        if suits_strip(first, first.shape, self._wrap, True):
            return replace(strip_tile(first, first.shape, self._wrap, random), depth=first.depth)
        zoom = max(1.0, 2 * SMALLEST_SIDE / min(first.shape))
        small = resize_material(first, _times(first.shape, zoom), self._wrap)
        tiling = [self._wrap == "xy"]
        exemplar = gather([small], tiling, find_lattice([small.guide], tiling))
        tile = self._quilt(exemplar, small.shape, random)
        return replace(resize_material(tile, first.shape, self._wrap), depth=first.depth)

    def _with_relief(self, tile: Material) -> Material:
        if not self._estimates_relief:
            return tile
        photo = self._photo.shape
        zoom = network_shape(photo)[0] / photo[0] * self._first_scale / self.scale
        return with_height(tile, _times(tile.shape, min(1.0, zoom)), self._wrap)

    def _whole(self) -> Material | None:
        """A picture that tiles already, if it has the tile's proportions and enough pixels."""
        down, across = np.divide(self._photo.shape, self._crop_shape or self._photo.shape)
        fits = abs(down / across - 1) < 0.02 and 0.98 < down < (np.inf if self._shrinks else 1.02)
        if not (self._ready.tiling[0] and fits):
            return None
        self.synthesis = "whole"
        self.summary = "It tiles already, so it is kept whole; a seed only slides it."
        return self._photo

    def _strip(self, random: Generator) -> Material | None:
        """A tile that wraps one way, with all of the photo the other way."""
        photo, shape, across = self._photo, self._shape, int(self._wrap == "y")
        if not (shape and suits_strip(photo, shape, self._wrap, not self._shrinks)):
            return None
        if (stones := self._stones) and stones.paving.bond and stones.is_even_along(across):
            return None  # it has no layout to keep, and a strip's cuts would break its stones
        if photo.usable is not None:
            photo = self._refilled(random)
        self.scale *= shape[across] / photo.shape[across]
        self.synthesis = "strip"
        self.summary = f"Kept its whole {('height', 'width')[across]}, at {self.scale:.0%} scale."
        return strip_tile(photo, shape, self._wrap, random)

    def _by_stones(self, random: Generator) -> Material | None:
        """A crop if the photo is large enough, or else a new layout. None if it has no stones."""
        if not (stones := self._stones):
            return None
        if laid := stones.cropped(self._crop_shape, self._wrap, self._shrinks, random):
            self.synthesis = "stone crop"
            self.summary = (
                f"Cropped by whole stones; {laid.moved} were fitted where the edges meet."
            )
        elif laid := stones.grown(self._torus(stones.paving.least_tile), random):
            self.synthesis = "stones"
            self.summary = f"Laid {counted(laid.moved, 'stone')} {describe(stones.paving)}."
        self._laid = laid
        return laid.tile if laid else None

    def _torus(self, least: Shape) -> Shape:
        """The size at which stones are laid. A small tile still shows as much as the photo does."""
        shape = self._shape or self._photo.shape
        if not self._shrinks:
            return shape
        return _times(
            shape, max(1.0, min(np.divide(self._photo.shape, shape)), *np.divide(least, shape))
        )

    def _cropped(self, shape: Shape | None, random: Generator) -> Material | None:
        photo, pattern = self._photo, self._ready.pattern
        self.synthesis, self.summary = "crop", "Cropped it, and joined the edges."
        if photo.usable is not None:
            area, part = photo.usable.sum(), clear_part(photo.usable)
            photo, pattern = photo.cropped(*part), pattern.cropped(photo.shape, *part)
            if np.prod(photo.shape) < self._least_clear * area:
                return None
        if shape is None:
            return crop_native(photo, pattern, self._wrap if self._shape is None else "xy", random)
        return crop_to(photo, shape, pattern, self._wrap, random, self._shrinks)

    def _refilled(self, random: Generator) -> Material:
        """A photo with holes, at its own size: it is its own layout."""
        self.synthesis, self.summary = "quilt", "Quilted it from patches, to fill its holes."
        exemplar = gather([self._photo], self._ready.tiling, self._ready.pattern)
        # So the tile's pattern must start where the photo's does.
        drift = np.angle(np.exp(2j * np.pi * exemplar.guide()[:2]).mean((1, 2))) / (2 * np.pi)
        exemplar = replace(
            exemplar, phase=exemplar.phase - drift.astype("f"), avoids_landmarks=False
        )
        return self._quilt(exemplar, self._photo.shape, random, keeps_photo=True)

    def _grown(self, shape: Shape, random: Generator) -> Material:
        photo, tiling, pattern = self._photo, self._ready.tiling, self._ready.pattern
        scale = max(np.divide(shape, photo.shape)) if self._shrinks else 1.0
        scale = max(scale, 2 * SMALLEST_SIDE / min(photo.shape))
        # Closed first, the photo offers patches right up to its edges, and its planks go round.
        roomy = min(photo.shape) >= 2 * SMALLEST_SIDE
        if roomy and not tiling[0] and (closed := self._cropped(None, random)):
            found = find_lattice([closed.guide], [True])
            if len(found.waves) >= len(pattern.waves):
                photo, tiling, pattern = closed, [True], found
        if scale < 1 - MOST_STRETCH:
            self.scale *= float(scale)
            smaller = resize_material(photo, _times(photo.shape, scale), tiling[0])
            pattern = replace(pattern, waves=pattern.waves * photo.shape / smaller.shape)
            photo = smaller
        self.synthesis, self.summary = "quilt", "Grew it by quilting patches of the photo."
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
            self._quilting,
            exemplar,
            lambda torus: lay_out(exemplar, torus, random),
            shape,
            self._wrap,
            self._progress,
        )


@cache
def _quilting_session(device: str) -> Session:
    return open_session(QUILTING_GRAPH.read_bytes(), "the quilting graph", device, small_ops=True)


def tile_shape(
    size: Size, photo: Material, scale: float | None = None, wrap: Wrap = "xy"
) -> Shape | None:
    """The height and width that `size` means for this photo; None for "native"."""
    if size == "native":
        height, width = (round(n * (scale or 1)) for n in photo.shape)
        check_request(max(1, width), max(1, height), None)
        return None
    if size is None:
        side = _power_of_two(min(_extent(photo)) * (scale or 1) * DEFAULT_ZOOM)
        return _default_shape(side, _extent(photo), wrap)
    width, height = (size, size) if isinstance(size, int) else size
    check_request(width, height, None)
    return height, width


def _default_shape(side: int, photo: Shape, wrap: Wrap) -> Shape:
    """A square; or, if it wraps one way, the photo's proportions, floored to a power of two."""
    if wrap == "xy":
        return side, side
    down, across = (_power_of_two(side * length / min(photo)) for length in photo)
    return down, across


def slide(shape: Shape, wrap: str, random: Generator) -> Shape:
    """A random shift along the axes that wrap."""
    down, across = (random.integers(shape) * wrapping(wrap)).tolist()
    return down, across


def rolled(tile: Material, shift: Shape) -> Material:
    return Material({name: np.roll(pixels, shift, (0, 1)) for name, pixels in tile.maps.items()})


def trimmed(photo: Material) -> Material:
    """Without any margin that is wholly unusable."""
    if photo.usable is None:
        return photo
    if not photo.usable.any():
        raise TexgenError("none of it is opaque, and outside any mask")
    rows, columns = (np.flatnonzero(photo.usable.any(axis)) for axis in (1, 0))
    return photo.cropped(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1))


def _power_of_two(most: float) -> int:
    return int(min(LARGEST_DEFAULT, 2 ** int(np.log2(max(1.0, most)))))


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
