"""Colours as the eye tells them apart, and a few of them in place of many."""

import codecs
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from ..errors import TexgenError
from .arrays import Image, Pixels, at_depth
from .reading import read_picture, rgba

# Lightness and two colour differences. Hue counts for less than in RGB, as it does to the eye.
_AXES = np.array([[0.30, 0.59, 0.11], [0.45, -0.38, -0.07], [-0.11, -0.22, 0.33]], np.float32)
_OFFSET = np.array([0, 128, 128], np.float32)

MOST_COLOURS = 4096
MOST_BYTES = 2**20
_GIMP = re.compile(r"([0-9]{1,3})\s+([0-9]{1,3})\s+([0-9]{1,3})(?:\s+([0-9]{1,3})\b)?(?:\s.*)?")
_HEX = re.compile(r"(?:#|0x)?([0-9a-f]{6})", re.IGNORECASE)


def to_perceptual(rgb: Pixels | Image) -> Image:
    """(..., 3) in 0..255 -> the same range, in which distances are what the eye sees."""
    return np.asarray(rgb.astype(np.float32) @ _AXES.T + _OFFSET)


def nearest_colours(colours: Image, palette: Image) -> NDArray[np.int64]:
    """For each of (n, 3), the index of the nearest of (m, 3)."""
    return np.asarray(((palette**2).sum(1) - 2 * colours @ palette.T).argmin(1))


def grouped(colours: Image, most: int) -> tuple[Image, NDArray[np.uint8]]:
    """(n, 3) in 0..255 -> up to 256 centres, and each colour's. Rare highlights keep their own."""
    row = Pillow.fromarray(colours.round().astype(np.uint8)[None])
    reduced = row.quantize(most, Pillow.Quantize.MAXCOVERAGE, kmeans=len(colours) // 20 + 1)
    return np.array(reduced.getpalette(), np.float32).reshape(-1, 3), np.asarray(reduced)[0]


def distinct_colours(rgb: Pixels) -> Pixels:
    """Of (n, 3), each colour once."""
    codes = np.unique(rgb.astype(np.int32) @ np.array([65536, 256, 1], np.int32))
    return np.asarray(codes[:, None] >> [16, 8, 0]).astype(np.uint8)


def palette_of(rgb: Pixels, most: int) -> Pixels:
    """Up to `most` of (n, 3) colours, that stand for them all. Common ones are preferred."""
    own = distinct_colours(rgb)
    if len(own) <= most:
        return own
    colours = to_perceptual(rgb)
    groups = grouped(colours, most)[1]
    chosen = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        middle = np.median(colours[members], 0)
        chosen.append(members[nearest_colours(middle[None], colours[members])[0]])
    return distinct_colours(rgb[chosen])


def read_palette(path: Path) -> Pixels:
    """(n, 3) uint8."""
    if path.suffix.lower() in (".gpl", ".hex", ".txt"):
        colours = np.array(_listed(path), np.uint8).reshape(-1, 3)
    else:
        pixels = at_depth(rgba(read_picture(path)), 8)
        colours = pixels[pixels[..., 3] > 127, :3]
    colours = distinct_colours(colours)
    if not 0 < len(colours) <= MOST_COLOURS:
        raise TexgenError(f"{path}: {len(colours):,} colours; a palette has 1 to {MOST_COLOURS:,}")
    return colours


def _listed(path: Path) -> list[list[int]]:
    if path.stat().st_size > MOST_BYTES:
        raise TexgenError(f"{path}: too large to be a palette")
    raw = path.read_bytes()
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only the colours' names can be in some other encoding, and they are not used.
    text = raw.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text)]
    is_gimp = text.lstrip().startswith("GIMP Palette")
    has_alpha = any(re.fullmatch(r"Channels:\s*RGBA", line) for line in lines)  # Aseprite's
    colours = []
    for number, line in enumerate(lines, 1):
        if is_gimp and (match := _GIMP.fullmatch(line)):
            colour = [int(part) for part in match.groups()[:3]]
            if max(colour) > 255:
                raise TexgenError(f"{path}: line {number} has a value above 255")
            colours += [] if has_alpha and match[4] == "0" else [colour]
        elif not is_gimp and (match := _HEX.fullmatch(line)):
            colours.append(list(bytes.fromhex(match[1])))
        elif not re.fullmatch(r"|#.*|GIMP Palette|\w+:.*" if is_gimp else r"|(;|//|#\s).*", line):
            example = "255 128 0" if is_gimp else "ff8000"
            raise TexgenError(f"{path}: line {number} is not a colour such as {example}")
    return colours
