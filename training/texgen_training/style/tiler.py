"""Tiles from a photo by neural texture synthesis."""

from pathlib import Path

import numpy as np

from texgen import limits
from texgen.errors import Option, TexgenError
from texgen.image.arrays import depth_of, to_depth, to_float
from texgen.progress import Progress
from texgen.textures.lattice import find_lattice
from texgen.textures.material import Material
from texgen.textures.photo_tiles import PhotoTiler, tile_shape, trimmed
from texgen.textures.preprocessing import Networks
from texgen.textures.tiling import Size

from ..hardware import choose_hardware
from .synthesis import GramSynthesiser
from .vgg import VGG, Vgg

DEFAULT_SIDE = 512
GPU_STEPS, BFLOAT16_STEPS, CPU_STEPS = 500, 85, 45  # a few minutes at most for the default side
PHOTO_SIDE = 1024  # of the part of the photo whose statistics are taken


class StyleTiler:
    """As `PhotoTiler`, but every pixel is synthesised."""

    def __init__(
        self,
        photo: Material,
        size: Size,
        scale: float | None,
        relight: Networks,
        device: str,
        steps: int | None,
        features: Path | None,
        progress: Progress,
    ) -> None:
        """features: a folder with VGG-16's weights. What is None gets a default."""
        photo, zoom = trimmed(photo), scale or 1.0
        shape = tile_shape(size or DEFAULT_SIDE, photo, zoom)
        height, width = shape or (round(n * zoom) for n in photo.shape)
        if height * width > limits.STYLE_SIDE**2:
            most = f"{limits.STYLE_SIDE} pixels square"
            raise TexgenError(Option("method"), f" style paints at most {most}")
        self._shape, self._hardware = (height, width), choose_hardware(device)
        if not scale:
            scale = min(1.0, max(*np.divide(self._shape, photo.shape), 128 / min(photo.shape)))
        # A clean torus to measure: evenly lit, with no hole and no edge.
        sides = np.multiply(photo.shape, scale)
        part: Size = (
            "native" if sides.prod() < 2 * PHOTO_SIDE**2 or sides.min() < PHOTO_SIDE else PHOTO_SIDE
        )
        tiler = PhotoTiler(photo, part, "xy", scale, relight, "cpu", progress)
        self._sample = tiler.tile().maps["color"]
        self.scale, self.stone, self.has_lattice = tiler.scale, tiler.stone, tiler.has_lattice
        on_cpu = BFLOAT16_STEPS if self._hardware.bfloat16 else CPU_STEPS
        self._steps = steps or (GPU_STEPS if self._hardware.is_gpu else on_cpu)
        vgg = Vgg(VGG.find(features, progress), self._hardware.device)
        self._synthesiser = GramSynthesiser(to_float(self._sample), vgg, self._hardware, progress)

    @property
    def device(self) -> str:
        return self._hardware.device.type

    def tile(self, seed: int) -> Material:
        # Statistics know nothing of long straight lines, so a pattern is laid out first.
        if not len(find_lattice([self._sample], [True]).waves):
            return self._synthesised(seed, None)
        return self._synthesised(seed, self._laid_out().tile(seed))

    def other(self, first: Material, seed: int, number: int) -> Material:
        has_lattice = len(find_lattice([self._sample], [True]).waves)
        start = self._laid_out().other(first, seed, number) if has_lattice else None
        return self._synthesised(seed + number * limits.SEED, start)

    def _laid_out(self) -> PhotoTiler:
        sample = Material({"color": self._sample})
        return PhotoTiler(sample, self._shape[::-1], "xy", 1.0, relight=False, device="cpu")

    def _synthesised(self, seed: int, start: Material | None) -> Material:
        layout = None if start is None else to_float(start.maps["color"])
        tile = self._synthesiser.synthesise(self._shape, self._steps, seed, layout)
        ends = to_float(self._sample.min((0, 1))), to_float(self._sample.max((0, 1)))
        return Material({"color": to_depth(tile.clip(*ends), depth_of(self._sample))})
