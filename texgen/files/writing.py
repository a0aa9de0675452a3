"""Write pictures at their own depth, where the file type has it."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin

from ..errors import UsageError
from ..material import Pixels, depth_of, to_depth, to_float, to_linear

# suffix: (format, the depths that it holds, Pillow's options)
_TYPES: dict[str, tuple[str, tuple[int, ...], dict[str, Any]]] = {
    ".png": ("png", (8, 16), {"compress_level": 1}),
    ".tif": ("tiff", (8, 16, 32), {}),
    ".tiff": ("tiff", (8, 16, 32), {}),
    ".exr": ("openexr", (32,), {}),
    ".tga": ("tga", (8,), {}),
    ".bmp": ("bmp", (8,), {}),
    ".webp": ("webp", (8,), {"lossless": True, "method": 0}),
    ".jpg": ("jpeg", (8,), {"quality": 95, "subsampling": 0}),
    ".jpeg": ("jpeg", (8,), {"quality": 95, "subsampling": 0}),
}
_WEBP_SIDE = 16_383


def check_type(path: Path, side: int) -> None:
    """Refuse a name whose file type cannot be written at this size."""
    if path.suffix.lower() not in _TYPES:
        raise UsageError(f"{path}: the name must end in one of {' '.join(_TYPES)}")
    if path.suffix.lower() == ".webp" and side > _WEBP_SIDE:
        raise UsageError(f"{path}: WebP holds at most {_WEBP_SIDE} pixels a side; use .png")


def write_picture(
    path: Path, pixels: Pixels, notes: Mapping[str, str] | None = None, is_data: bool = False
) -> None:
    """Write (h, w, 1 or 3) as the type that `path` names. A PNG keeps the `notes` as text."""
    kind, depths, options = _TYPES[path.suffix.lower()]
    depth = min((d for d in depths if d >= depth_of(pixels)), default=depths[-1])
    if depth != depth_of(pixels):
        pixels = to_depth(to_float(pixels), depth)
    if kind == "openexr" and not is_data:
        pixels = to_linear(pixels)
    if depth > 8:
        _write_deep(path, kind, pixels, notes or {})
        return
    text = PngImagePlugin.PngInfo()
    for key, value in (notes or {}).items():
        text.add_text(key, value)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image.save(path, kind, pnginfo=text, **options)


def _write_deep(path: Path, kind: str, pixels: Pixels, notes: Mapping[str, str]) -> None:
    import OpenImageIO as oiio

    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, "uint16" if depth_of(pixels) == 16 else "float")
    spec.attribute("png:compressionLevel", 1)
    for key, value in notes.items():
        spec.attribute(key, value)
    file = oiio.ImageOutput.create(kind)
    if not (file.open(str(path), spec) and file.write_image(pixels) and file.close()):
        raise OSError(file.geterror())
    # OpenImageIO misses a write that fails as the file is closed.
    if not _ends_well(path, kind):
        raise OSError("it came out cut short; is the disk full?")


def _ends_well(path: Path, kind: str) -> bool:
    import OpenImageIO as oiio

    if kind == "png":
        with path.open("rb") as png:
            png.seek(max(0, path.stat().st_size - 8))
            return png.read(4) == b"IEND"
    file = oiio.ImageInput.open(str(path)) if path.stat().st_size else None
    if not file:
        oiio.geterror()
        return False
    with closing(file):
        return file.read_scanline(file.spec().height - 1, 0) is not None and not file.geterror()
