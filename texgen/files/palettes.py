"""Read a palette: GIMP's .gpl, Lospec's .hex, or the colours of a picture."""

import codecs
import re
from pathlib import Path

import numpy as np

from ..errors import TexgenError
from ..material import Pixels, at_depth
from ..sprites.palettes import distinct_colours
from .animated import rgba
from .reading import read_picture

MOST_COLOURS = 4096
MOST_BYTES = 2**20
_GIMP = re.compile(r"([0-9]{1,3})\s+([0-9]{1,3})\s+([0-9]{1,3})(?:\s+([0-9]{1,3})\b)?(?:\s.*)?")
_HEX = re.compile(r"(?:#|0x)?([0-9a-f]{6})", re.IGNORECASE)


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
