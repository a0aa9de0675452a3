"""A material: its base colour and other maps, all of one size, each at its own depth."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..image.arrays import Mask, Pixels, Shape, depth_of, to_depth, to_float
from ..image.lens import Lens
from ..image.resampling import in_bands, resize, resize_mask
from .alpha import is_cut_out

# The maps that texgen knows, in the order in which they are stacked, and their channels.
MAPS = {"color": 3, "normal": 3, "height": 1, "roughness": 1, "ao": 1, "metallic": 1}
MAPS |= {"opacity": 1, "emission": 3}
COLOUR_MAPS = ("color", "emission")  # sRGB; the others are data

Wrap = Literal["xy", "x", "y"]
# How a shader may hide a tile's repeats: by blending copies at random offsets and rotations, at
# random offsets only, or only by laying whole variants.
Pattern = Literal["stochastic", "directional", "structured"]

GUIDE_FLOOR = 0.35  # of a solid pixel in `Material.guide`: more heeds holes, and less colour


@dataclass(frozen=True)
class Material:
    """maps: name -> (h, w, channels). Colour is sRGB; normals point as in OpenGL.

    usable: (h, w), false where a photo was transparent. None means all of it.
    depth: from the height map's black to its white, as a share of the width, where it is known.
    lens: what a photo was taken with, where its file says so.
    metres, pattern: the real width and height of a finished tile, and its kind.
    is_size_guessed: nobody has stated those metres.
    """

    maps: dict[str, Pixels]
    usable: Mask | None = None
    depth: float | None = None
    lens: Lens | None = field(default=None, kw_only=True)
    metres: tuple[float, float] | None = field(default=None, kw_only=True)
    is_size_guessed: bool = field(default=False, kw_only=True)
    pattern: Pattern | None = field(default=None, kw_only=True)

    @classmethod
    def of(cls, maps: dict[str, Pixels], usable: Mask, lens: Lens | None = None) -> "Material":
        return cls(maps, None if usable.all() else usable, lens=lens)

    @property
    def shape(self) -> Shape:
        height, width = next(iter(self.maps.values())).shape[:2]
        return height, width

    @property
    def depth_metres(self) -> float | None:
        return self.depth * self.metres[0] if self.metres and self.depth is not None else None

    def at_width(self, metres: float, is_guess: bool = False) -> "Material":
        # Rounded, so that a width that went by way of its pixels is as it was given.
        width, height = (round(metres * side / self.shape[1], 9) for side in self.shape[::-1])
        return replace(self, metres=(width, height), is_size_guessed=is_guess)

    @property
    def guide(self) -> Pixels:
        """(h, w, 3) by which to find patterns and cuts: the colour, with any holes dark."""
        color, opacity = self.maps["color"], self.maps.get("opacity")
        if opacity is None:
            return color

        def band(rows: slice) -> Pixels:
            lifted = GUIDE_FLOOR + (1 - GUIDE_FLOOR) * to_float(color[rows])
            return to_depth(lifted * to_float(opacity[rows]), depth_of(color))

        return in_bands(color.shape, color.dtype, band)

    @property
    def cut_out(self) -> Pixels | None:
        """Its opacity, if that makes holes. The colour under them is not the material's."""
        opacity = self.maps.get("opacity")
        return opacity if opacity is not None and is_cut_out(opacity) else None

    def mask(self) -> Mask:
        return np.ones(self.shape, bool) if self.usable is None else self.usable

    def cropped(self, rows: slice, columns: slice) -> "Material":
        maps = {name: pixels[rows, columns] for name, pixels in self.maps.items()}
        lens = self.lens and self.lens.cropped(self.shape, rows, columns)
        return Material.of(maps, self.mask()[rows, columns], lens)

    def filled(self) -> "Material":
        """A copy with each map's mean on the unusable pixels, so their colour cannot leak."""
        if self.usable is None or not self.usable.any():
            return self
        maps = {name: pixels.copy() for name, pixels in self.maps.items()}
        step = max(1, int(self.usable.sum()) // 10**5)
        known = np.flatnonzero(self.usable.ravel()[::step]) * step
        hidden = np.flatnonzero(~self.usable)
        for pixels in maps.values():
            flat = pixels.reshape(-1, pixels.shape[2])
            flat[hidden] = flat[known].mean(0, float)
        return replace(self, maps=maps)


def resize_material(material: Material, shape: Shape, wrap: bool | str = False) -> Material:
    maps = {name: resize(pixels, shape, wrap) for name, pixels in material.maps.items()}
    usable = None if material.usable is None else resize_mask(material.usable, shape)
    return Material(maps, usable, lens=material.lens)
