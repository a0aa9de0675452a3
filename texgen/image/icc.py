"""Bring colour from a picture's own ICC profile to sRGB."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from .arrays import Pixels, depth_of, to_depth, to_float

_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_TABLE_SIDES = {1: 256, 3: 52, 4: 18}  # each puts its nodes on whole 8-bit values


def image_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An 8-bit image of any mode -> RGB. Like a viewer, it ignores a profile that does not fit."""
    mode = image.mode if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    image = image.convert(mode)
    if profile:
        try:
            own, srgb = ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(own, srgb, mode, "RGB").apply(image)
        except (ImageCms.PyCMSError, OSError):
            pass
    return image.convert("RGB")


def deep_to_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """(h, w, 1, 3 or 4) at 16 bits or float -> (h, w, 3) at the same depth.

    Pillow converts 8 bits only, so it fills a table, which is then read between its nodes.
    """
    inks = pixels.shape[2]
    if profile or inks == 4:
        side = _TABLE_SIDES[inks]
        nodes = (np.indices([side] * inks).reshape(inks, -1).T * (255 // (side - 1))).astype(
            np.uint8
        )
        strip = Image.frombytes(_MODES[inks], (len(nodes), 1), nodes.tobytes())
        table = np.asarray(image_to_srgb(strip, profile), np.float32)[0]
        if inks == 4 or np.abs(table - nodes).max() > 1:
            return _look_up(pixels, table.T.reshape(3, *[side] * inks) / 255)
    return np.repeat(pixels, 3 // inks, 2)


def _look_up(pixels: Pixels, table: Pixels) -> Pixels:
    from scipy.ndimage import map_coordinates

    def row(line: Pixels) -> Pixels:
        at = to_float(line).T * (table.shape[1] - 1)
        rgb = [map_coordinates(plane, at, order=1, mode="nearest") for plane in table]
        return to_depth(np.stack(rgb, 1), depth_of(pixels))

    return np.stack([row(line) for line in pixels])
