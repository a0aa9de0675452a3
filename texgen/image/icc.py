"""Convert colour to sRGB from an embedded ICC profile, or from a stated gamma."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from .arrays import DEPTHS, Pixels, depth_of, to_depth, to_float
from .colour import to_srgb

LINEAR = 1.0
SRGB_GAMMAS = (0.44, 0.47)  # near 1 / 2.2, which files state when they mean sRGB
PLAUSIBLE_GAMMAS = (0.3, 1.25)  # others come from faulty writers, and are ignored
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_LUT_SIDES = {1: 256, 3: 52, 4: 18}  # by channel count; the nodes fall on whole 8-bit values


def gamma_to_srgb(pixels: Pixels, gamma: float | None) -> Pixels:
    """Pixels that hold light ** gamma -> sRGB at the same depth. None means sRGB already."""
    if gamma is None or not PLAUSIBLE_GAMMAS[0] < gamma < PLAUSIBLE_GAMMAS[1]:
        return pixels
    if SRGB_GAMMAS[0] < gamma < SRGB_GAMMAS[1]:
        return pixels
    if (depth := depth_of(pixels)) == 32:
        return to_srgb(pixels if gamma == LINEAR else np.power(pixels.clip(0), 1 / gamma))
    levels = to_float(np.arange(2**depth).astype(DEPTHS[depth]))
    return np.asarray(to_depth(to_srgb(levels ** (1 / gamma)), depth)[pixels])


def image_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An 8-bit image of any mode -> sRGB. An invalid profile is ignored, as viewers do."""
    mode = image.mode if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    image = image if image.mode == mode else image.convert(mode)  # `convert` always copies
    if profile:
        try:
            source = ImageCms.ImageCmsProfile(BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, mode, "RGB").apply(image)
        except (ImageCms.PyCMSError, OSError):
            pass
    return image if mode == "RGB" else image.convert("RGB")


def deep_to_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """(h, w, 1, 3 or 4) at 16 bits or float -> (h, w, 3) sRGB at the same depth.

    Pillow converts only 8 bits, so it fills a lookup table (LUT), which is interpolated linearly.
    """
    channels = pixels.shape[2]
    if profile and channels < 4 and (matrix := _linear_matrix(profile, channels)) is not None:
        return to_depth(to_srgb(to_float(pixels) @ matrix), depth_of(pixels))
    if profile or channels == 4:
        side = _LUT_SIDES[channels]
        step = 255 // (side - 1)
        nodes = np.indices([side] * channels, np.uint8).reshape(channels, -1).T * step
        strip = Image.frombytes(_MODES[channels], (len(nodes), 1), nodes.tobytes())
        lut = np.asarray(image_to_srgb(strip, profile), np.float32)[0]
        if channels == 4 or np.abs(lut - nodes).max() > 1:
            return _apply_lut(pixels, lut.T.reshape(3, *[side] * channels) / 255)
    return np.repeat(pixels, 3 // channels, 2)


def _linear_matrix(profile: bytes, channels: int) -> Pixels | None:
    """(channels, 3), to linear sRGB, if the profile is linear. A LUT would crush its shadows."""
    greys = np.array([64, 128, 192], np.uint8)
    strip = Image.frombytes(_MODES[channels], (len(greys), 1), greys.repeat(channels).tobytes())
    shown = np.asarray(image_to_srgb(strip, profile), np.float32)[0, :, 1]
    if np.abs(shown - 255 * to_srgb(to_float(greys))).max() > 2:
        return None
    if channels == 1:
        return np.ones((1, 3), np.float32)
    pair = ImageCms.ImageCmsProfile(BytesIO(profile)).profile, ImageCms.createProfile("sRGB")
    own, srgb = (
        [each[0] for each in (p.red_colorant, p.green_colorant, p.blue_colorant) if each]
        for p in pair
    )
    return np.asarray(own @ np.linalg.inv(srgb), np.float32) if len(own) == 3 else None


def _apply_lut(pixels: Pixels, lut: Pixels) -> Pixels:
    from scipy.ndimage import map_coordinates

    def row(line: Pixels) -> Pixels:
        at = to_float(line).T * (lut.shape[1] - 1)
        rgb = [map_coordinates(plane, at, order=1, mode="nearest") for plane in lut]
        return to_depth(np.stack(rgb, 1), depth_of(pixels))

    return np.stack([row(line) for line in pixels])
