"""What `texgen tile` takes, and which of it goes together."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from .. import limits
from ..errors import UsageError
from ..models.bundled import DEFAULT_MATERIAL
from ..textures.tiling import Size, Wrap, check_request
from .map_options import MapOptions
from .options import argument, numbers, option, parse_size

_PHOTO_ONLY = ("method", "scale", "mask", "corners", "pixel", "keep_lighting")
_STYLE_ONLY = ("steps", "features")


@dataclass(frozen=True)
class _Source:
    photo: Path | None = argument("A photo, a scanned set, or a folder of photos.", None)
    onnx: Path | None = option(None, "A model from `texgen train sgan`.", shown="FILE")
    material: str | None = option(
        None,
        f"A bundled material; `texgen models` lists them. Default: {DEFAULT_MATERIAL}.",
        shown="NAME",
    )
    size: str | None = option(
        None,
        "Pixels: 2048, 2048x1024 for width and height, or native to keep all that a photo can "
        "give. Default: near the photo's, or 1024.",
        shown="SIZE",
    )
    seed: int | None = option(
        None, "The same seed gives the same tile. Default: a new one.", shown="N"
    )
    variants: int = option(0, "Also make this many tiles that join it, and each other.", shown="N")
    wrap: Wrap = option("xy", "Tile both ways, only across (x) or only down (y).")
    method: Literal["patch", "style"] = option(
        "patch", "Use the photo's own pixels, or paint new ones (slow; needs the train extra)."
    )
    scale: float | None = option(None, "Resize the photo: 1 keeps its scale.", shown="X")
    mask: Path | None = option(None, "A picture that is white on what to leave out.", shown="FILE")
    corners: str | None = option(
        None, "Straighten the rectangle with these four corners.", shown="X,Y,X,Y,X,Y,X,Y"
    )
    pixel: bool = option(False, "Pixel art: only its own colours, and no blending.")
    keep_lighting: bool = option(False, "Leave the photo's light and shadows as they are.")
    steps: int | None = option(None, "For --method style: more is slower and finer.", shown="N")
    features: Path | None = option(
        None, "For --method style offline: a folder with the network's weights.", shown="FOLDER"
    )
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where a network runs.")
    output: Path | None = option(
        None, "The picture to write, or a folder for it. Default: a new name.", "-o", "OUT.png"
    )
    maps: bool = option(False, "Also write normal, height, roughness and occlusion maps.")


@dataclass(frozen=True)
class TileOptions(MapOptions, _Source):
    """Make a seamless texture from a photo, a bundled material, or a model that you trained."""

    def check(self) -> None:
        """Refuse what is wrong whatever the files hold."""
        sources = {"a photo": self.photo, "--onnx": self.onnx, "--material": self.material}
        if len(named := [name for name, value in sources.items() if value]) > 1:
            raise UsageError(f"give {named[0]} or {named[1]}, not both")
        given = [f.name for f in fields(self) if getattr(self, f.name) != f.default]
        for name in given:
            flag = f"--{name.replace('_', '-')}"
            if name in _PHOTO_ONLY and not self.photo:
                raise UsageError(f"{flag} needs a photo")
            if name in _STYLE_ONLY and self.method != "style":
                raise UsageError(f"{flag} is for --method style")
            if name in ("method", "scale", "corners") and self.pixel:
                raise UsageError(f"{flag} would blend colours, which --pixel never does")
            if name in ("scale", "steps") and not 0 < getattr(self, name) < math.inf:
                raise UsageError(f"{flag} must be more than 0")
        if not 0 <= self.variants <= limits.VARIANTS:
            raise UsageError(f"--variants must be from 0 to {limits.VARIANTS}")
        size = self.wanted_size()
        if size == "native" and not self.photo:
            raise UsageError("--size native needs a photo")
        check_request(*(size if isinstance(size, tuple) else (1, 1)), self.seed)
        self.corner_points()
        self.look()

    def wanted_size(self) -> Size:
        if self.size is None:
            return None
        return "native" if self.size.lower() == "native" else parse_size(self.size, "--size")

    def corner_points(self) -> list[tuple[float, float]]:
        if self.corners is None:
            return []
        found = numbers(self.corners, (8,), "--corners", "40,30,900,60,950,700,10,680")
        return list(zip(found[::2], found[1::2], strict=True))
