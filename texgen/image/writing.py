"""Write pictures at their own bit depth, or the nearest that the file type supports."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..errors import UsageError
from .arrays import Pixels, at_depth, depth_of
from .colour import to_linear
from .png import write_png

# suffix: (format, the depths that it holds, Pillow's options)
_TYPES: dict[str, tuple[str, tuple[int, ...], dict[str, Any]]] = {
    ".png": ("png", (8, 16), {}),
    ".tif": ("tiff", (8, 16, 32), {}),
    ".tiff": ("tiff", (8, 16, 32), {}),
    ".exr": ("openexr", (32,), {}),
    ".tga": ("tga", (8,), {}),
    ".bmp": ("bmp", (8,), {}),
    ".webp": ("webp", (8,), {"lossless": True, "method": 0, "exact": True}),
    ".jpg": ("jpeg", (8,), {"quality": 95, "subsampling": 0}),
    ".jpeg": ("jpeg", (8,), {"quality": 95, "subsampling": 0}),
}
_WEBP_MAX_SIDE = 16_383


def is_picture_name(path: Path) -> bool:
    return path.suffix.lower() in _TYPES


def holds_depth(path: Path, depth: int) -> bool:
    return _TYPES[path.suffix.lower()][1][-1] >= depth


def holds_alpha(path: Path) -> bool:
    return _TYPES[path.suffix.lower()][0] not in ("jpeg", "bmp")


def check_type(path: Path, side: int) -> None:
    """Refuse a name whose file type cannot be written at this size."""
    if not is_picture_name(path):
        raise UsageError(f"{path}: the name must end in one of {' '.join(_TYPES)}")
    if path.suffix.lower() == ".webp" and side > _WEBP_MAX_SIDE:
        raise UsageError(f"{path}: WebP holds at most {_WEBP_MAX_SIDE} pixels a side; use .png")


def write_picture(
    path: Path, pixels: Pixels, notes: Mapping[str, str] | None = None, is_data: bool = False
) -> None:
    """Write (h, w, 1, 3 or 4) as the type that `path` names. A PNG keeps the `notes` as text."""
    kind, depths, options = _TYPES[path.suffix.lower()]
    depth = min((d for d in depths if d >= depth_of(pixels)), default=depths[-1])
    pixels = at_depth(pixels, depth)
    if depth == 32 and not is_data:  # float files hold linear light
        light, alpha = to_linear(pixels[..., :3]), pixels[..., 3:]
        pixels = np.dstack([light * alpha if kind == "openexr" and alpha.size else light, alpha])
    if kind == "png":
        with path.open("wb") as file:
            write_png(file, pixels, notes or {})
    elif depth > 8:
        _write_with_oiio(path, kind, pixels)
    else:
        Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(
            path, kind, **options
        )


def _write_with_oiio(path: Path, kind: str, pixels: Pixels) -> None:
    import OpenImageIO as oiio

    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, "uint16" if depth_of(pixels) == 16 else "float")
    if kind == "tiff":
        spec.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageOutput.create(kind)
    if not (
        file.open(str(path), spec)
        and file.write_image(np.ascontiguousarray(pixels))
        and file.close()
    ):
        raise OSError(file.geterror())
    # OpenImageIO misses a write that fails as the file is closed.
    if written := oiio.ImageInput.open(str(path)):
        with closing(written):
            if written.read_scanline(height - 1, 0) is not None:
                return
            written.geterror()
    oiio.geterror()  # left unread, errors are printed at exit
    raise OSError("the file was cut short; is the disk full?")
