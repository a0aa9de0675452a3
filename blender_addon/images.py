"""Blender's images as files for a worker, and a worker's files as packed images."""

import zlib
from pathlib import Path
from typing import Any

import bpy

from .worker.reporting import UserError

CHECKSUM_KEY = "texgen"  # on an image that the add-on made: a checksum of what it packed
_READABLE = {".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".tga", ".bmp", ".exr"}


def image_file(image: Any, stem: Path) -> Path:
    """A file with what the image shows now: its own, or a new one at `stem`."""
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    if image.source == "FILE" and not image.is_dirty and path.suffix.lower() in _READABLE:
        if image.packed_file:
            copy = Path(f"{stem}{path.suffix}")
            copy.write_bytes(image.packed_file.data)
            return copy
        if path.is_file():
            return path
    return save_pixels(image, stem)


def save_pixels(image: Any, stem: Path) -> Path:
    """Unconverted. Blender's own saving would clear the dirty flag, and colour-manage floats."""
    return write_pixels(read_pixels(image), stem, "float" if image.is_float else "uint8")


def read_pixels(image: Any) -> Any:
    """(h, w, channels), top row first. Colour is linear in a float image, and else as stored."""
    import numpy as np

    (width, height), channels = image.size, image.channels
    if not width * height:
        raise UserError(f"{image.name}: this image's file is missing, or cannot be read.")
    pixels = np.empty((height, width, channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels[::-1]


def write_pixels(pixels: Any, stem: Path, kind: str) -> Path:
    """kind: "uint8" or "uint16" for a PNG, or "float" for an EXR."""
    bpy.utils.expose_bundled_modules()
    import OpenImageIO as oiio

    spec = oiio.ImageSpec(*pixels.shape[1::-1], pixels.shape[2], kind)
    spec.attribute("oiio:UnassociatedAlpha", int(kind != "float"))
    spec.attribute("png:compressionLevel", 1)
    path = f"{stem}{'.exr' if kind == 'float' else '.png'}"
    file = oiio.ImageOutput.create(path)
    if not (file.open(path, spec) and file.write_image(pixels.astype("f", "C")) and file.close()):
        raise UserError(f"{stem.name} could not be written: {file.geterror()}")
    return Path(path)


def packed_image(path: Path, name: str, is_data: bool) -> Any:
    """The file's own bytes, with no trace of where it lay; or the image that has them already."""
    content = path.read_bytes()
    checksum = _checksum(content)
    for image in bpy.data.images:
        is_like = image.get(CHECKSUM_KEY) == checksum and image.packed_file
        is_like = is_like and image.colorspace_settings.is_data == is_data
        if is_like and not (image.is_dirty or image.library) and image.packed_file.data == content:
            return image
    image = bpy.data.images.new(name, 1, 1, is_data=is_data, float_buffer=path.suffix == ".exr")
    pack_file(image, path)
    return image


def pack_file(image: Any, path: Path) -> None:
    """In place of what the image holds."""
    content = path.read_bytes()
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}{path.suffix}"
    image.pack(data=content, data_len=len(content))
    image.source = "FILE"
    image[CHECKSUM_KEY] = _checksum(content)
    image.buffers_free()


def release_image(image: Any, successor: Any) -> None:
    """For an image that no node uses now: remove it if ours and unedited, else add a fake user."""
    users = bpy.data.user_map(subset=[image])[image] if image.users else ()
    if image.use_fake_user or any(not isinstance(user, bpy.types.Screen) for user in users):
        return
    ours, packed = image.get(CHECKSUM_KEY), image.packed_file
    if ours and not image.is_dirty and (not packed or ours == _checksum(packed.data)):
        if successor:
            image.user_remap(successor)  # in any Image Editor that shows it
        bpy.data.images.remove(image)
        return
    if image.is_dirty:
        image.pack()
    image.use_fake_user = True


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"
