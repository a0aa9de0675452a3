"""Tile pixel art. Every pixel of the result is one of the picture's, so no colour is new."""

import numpy as np
from numpy.random import Generator

from ..errors import TexgenError
from ..material import Image, Mask, Material, to_float
from ..pixel_grid import enlarged, pixel_size
from ..progress import SILENT, Progress
from .cropping import clear_part
from .photo_tiles import slid, tile_shape, trimmed
from .pixel_patches import Patches
from .pixel_walks import walk
from .resampling import wrapping
from .seams import wraps
from .tiling import Size, Wrap, check_request

SIDES = (8, 512)  # of the picture, in its own pixels
LARGEST_TILE = 512


class PixelTiler:
    """As `PhotoTiler`. Art that was enlarged is worked on at 1:1, and enlarged again."""

    device = "cpu"

    def __init__(
        self, art: Material, size: Size = None, wrap: Wrap = "xy", progress: Progress = SILENT
    ) -> None:
        art = trimmed(art).filled()
        self._wrap, self._progress = wrap, progress
        height, width = tile_shape(size, art) or art.shape
        zoom = pixel_size([art.maps["color"]])
        while zoom > 1 and (min(art.shape) // zoom < 2 * SIDES[0] or height % zoom or width % zoom):
            zoom = max(n for n in range(1, zoom) if zoom % n == 0)
        self._is_free = size == "native"
        self._zoom, self._shape = zoom, (height // zoom, width // zoom)
        art = art.cropped(slice(None, None, zoom), slice(None, None, zoom))
        self._art, self._clear = art, art.cropped(*clear_part(art.mask()))
        if min(self._clear.shape) < SIDES[0] or max(art.shape) > SIDES[1]:
            raise TexgenError(
                f"--pixel takes {SIDES[0]} to {SIDES[1]} opaque pixels a side, "
                f"not {self._clear.shape[1]}x{self._clear.shape[0]}"
            )
        if max(self._shape) > LARGEST_TILE:
            raise TexgenError(f"--pixel makes at most {LARGEST_TILE} of the art's pixels a side")

    def tile(self, seed: int = 0) -> Material:
        check_request(1, 1, seed)
        random = np.random.default_rng(seed)
        if self._art.usable is None and self._art.shape == self._shape and wraps(self._color()):
            self._progress.note("It tiles already, so it is kept whole; a seed only slides it.")
            return self._enlarged(slid(self._art, self._wrap, random))
        color = self._color()
        rows, columns = (
            walk(color.swapaxes(0, a), (n * 2 // 3 if self._is_free else n, n), closed, random)
            for a, (n, closed) in enumerate(zip(self._shape, wrapping(self._wrap), strict=True))
        )
        tile = Material({k: pixels[rows][:, columns] for k, pixels in self._clear.maps.items()})
        if np.prod(self._shape) > 1.5 * np.prod(self._clear.shape):
            self._patch(tile, None, random)  # or it would be the picture, repeated
        else:
            self._patch(tile, [lines != np.roll(lines, 1) + 1 for lines in (rows, columns)], random)
        return self._enlarged(tile)

    def other(self, first: Material, seed: int, number: int) -> Material:
        every = slice(None, None, self._zoom)
        tile = Material({k: v.copy() for k, v in first.cropped(every, every).maps.items()})
        self._patch(tile, None, np.random.default_rng([seed, number]))
        return self._enlarged(tile)

    def _color(self) -> Image:
        return to_float(self._clear.maps["color"])

    def _enlarged(self, tile: Material) -> Material:
        return Material({name: enlarged(pixels, self._zoom) for name, pixels in tile.maps.items()})

    def _patch(self, tile: Material, jumps: list[Mask] | None, random: Generator) -> None:
        Patches(self._art, min(self._clear.shape), random).lay(
            tile, jumps, self._wrap, self._progress
        )
