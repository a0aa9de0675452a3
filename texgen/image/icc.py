"""Convert colour from an embedded ICC profile to sRGB."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from .arrays import Pixels, depth_of, to_depth, to_float

_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_LUT_SIDES = {1: 256, 3: 52, 4: 18}  # by channel count; the nodes fall on whole 8-bit values


def image_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An 8-bit image of any mode -> sRGB. An invalid profile is ignored, as viewers do."""
    mode = image.mode if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    image = image.convert(mode)
    if profile:
        try:
            source = ImageCms.ImageCmsProfile(BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, mode, "RGB").apply(image)
        except (ImageCms.PyCMSError, OSError):
            pass
    return image.convert("RGB")


def deep_to_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """(h, w, 1, 3 or 4) at 16 bits or float -> (h, w, 3) sRGB at the same depth.

    Pillow converts only 8 bits, so it fills a lookup table (LUT), which is interpolated linearly.
    """
    channels = pixels.shape[2]
    if profile or channels == 4:
        side = _LUT_SIDES[channels]
        step = 255 // (side - 1)
        nodes = np.indices([side] * channels, np.uint8).reshape(channels, -1).T * step
        strip = Image.frombytes(_MODES[channels], (len(nodes), 1), nodes.tobytes())
        lut = np.asarray(image_to_srgb(strip, profile), np.float32)[0]
        if channels == 4 or np.abs(lut - nodes).max() > 1:
            return _apply_lut(pixels, lut.T.reshape(3, *[side] * channels) / 255)
    return np.repeat(pixels, 3 // channels, 2)


def _apply_lut(pixels: Pixels, lut: Pixels) -> Pixels:
    from scipy.ndimage import map_coordinates

    def row(line: Pixels) -> Pixels:
        at = to_float(line).T * (lut.shape[1] - 1)
        rgb = [map_coordinates(plane, at, order=1, mode="nearest") for plane in lut]
        return to_depth(np.stack(rgb, 1), depth_of(pixels))

    return np.stack([row(line) for line in pixels])
