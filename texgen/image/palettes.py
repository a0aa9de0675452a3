"""Palettes: a perceptual colour space, colour quantisation, and GIMP, hex and picture palettes."""

import codecs
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from ..errors import TexgenError
from .arrays import Image, Pixels, at_depth
from .reading import read_picture, rgba

# Luma and two chroma axes, like YCbCr. Chroma counts for less than in RGB, as it does to the eye.
_RGB_TO_LUMA_CHROMA = np.array(
    [[0.30, 0.59, 0.11], [0.45, -0.38, -0.07], [-0.11, -0.22, 0.33]], np.float32
)
_CHROMA_OFFSET = np.array([0, 128, 128], np.float32)

MAX_COLOURS = 4096
MAX_FILE_BYTES = 2**20
_GIMP = re.compile(r"([0-9]{1,3})\s+([0-9]{1,3})\s+([0-9]{1,3})(?:\s+([0-9]{1,3})\b)?(?:\s.*)?")
_HEX = re.compile(r"(?:#|0x)?([0-9a-f]{6})", re.IGNORECASE)


def to_perceptual(rgb: Pixels | Image) -> Image:
    """(..., 3) RGB in 0..255 -> luma and chroma in 0..255, where distance is roughly perceptual."""
    return np.asarray(rgb.astype(np.float32) @ _RGB_TO_LUMA_CHROMA.T + _CHROMA_OFFSET)


def nearest_colours(colours: Image, palette: Image) -> NDArray[np.int64]:
    """For each of (n, 3) colours, the index of the nearest in an (m, 3) palette."""
    return np.asarray(((palette**2).sum(1) - 2 * colours @ palette.T).argmin(1))


def quantise(colours: Image, max_colours: int) -> tuple[Image, NDArray[np.uint8]]:
    """(n, 3) colours in 0..255 -> up to 256 cluster centres (k, 3), and (n,) labels.

    Maximum coverage quantisation, refined by k-means. Unlike median cut, it keeps rare highlights.
    """
    row = Pillow.fromarray(colours.round().astype(np.uint8)[None])
    reduced = row.quantize(max_colours, Pillow.Quantize.MAXCOVERAGE, kmeans=len(colours) // 20 + 1)
    return np.array(reduced.getpalette(), np.float32).reshape(-1, 3), np.asarray(reduced)[0]


def pack_rgb(rgb: Pixels) -> NDArray[np.int32]:
    """(..., 3) uint8 -> (...) integers 0xRRGGBB."""
    return np.asarray(rgb.astype(np.int32) @ np.array([65536, 256, 1], np.int32))


def unpack_rgb(codes: NDArray[np.int32]) -> Pixels:
    return np.asarray(codes[..., None] >> [16, 8, 0]).astype(np.uint8)


def distinct_colours(rgb: Pixels) -> Pixels:
    """(n, 3) -> (m, 3), sorted and without repeats."""
    return unpack_rgb(np.unique(pack_rgb(rgb)))


def palette_of(rgb: Pixels, max_colours: int) -> Pixels:
    """Reduce (n, 3) colours to a palette: from each cluster, the member nearest its median."""
    distinct = distinct_colours(rgb)
    if len(distinct) <= max_colours:
        return distinct
    colours = to_perceptual(rgb)
    groups = quantise(colours, max_colours)[1]
    chosen = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        median = np.median(colours[members], 0)
        chosen.append(members[nearest_colours(median[None], colours[members])[0]])
    return distinct_colours(rgb[chosen])


def read_palette(path: Path) -> Pixels:
    """(n, 3) uint8 colours from a .gpl, .hex or .txt list, or from a picture's opaque pixels."""
    if path.suffix.lower() in (".gpl", ".hex", ".txt"):
        colours = np.array(_read_text_palette(path), np.uint8).reshape(-1, 3)
    else:
        pixels = at_depth(rgba(read_picture(path)), 8)
        colours = pixels[pixels[..., 3] > 127, :3]
    colours = distinct_colours(colours)
    if not 0 < len(colours) <= MAX_COLOURS:
        raise TexgenError(f"{path}: {len(colours):,} colours; a palette has 1 to {MAX_COLOURS:,}")
    return colours


def _read_text_palette(path: Path) -> list[list[int]]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TexgenError(f"{path}: too large to be a palette")
    raw = path.read_bytes()
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only the colours' names can be in some other encoding, and they are not used.
    text = raw.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text)]
    is_gimp = text.lstrip().startswith("GIMP Palette")
    has_alpha = any(re.fullmatch(r"Channels:\s*RGBA", line) for line in lines)  # Aseprite's
    colours = []
    for number, line in enumerate(lines, 1):
        if is_gimp and (match := _GIMP.fullmatch(line)):
            colour = [int(part) for part in match.groups()[:3]]
            if max(colour) > 255:
                raise TexgenError(f"{path}: line {number} has a value above 255")
            if not (has_alpha and match[4] == "0"):
                colours.append(colour)
        elif not is_gimp and (match := _HEX.fullmatch(line)):
            colours.append(list(bytes.fromhex(match[1])))
        elif not re.fullmatch(r"|#.*|GIMP Palette|\w+:.*" if is_gimp else r"|(;|//|#\s).*", line):
            example = "255 128 0" if is_gimp else "ff8000"
            raise TexgenError(f"{path}: line {number} is not a colour such as {example}")
    return colours
