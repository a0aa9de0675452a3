"""Finish frames that were rendered from 3D: close their loops, make them pixel art, crop them."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import TexgenError
from ..image.arrays import Image, Pixels, to_depth
from ..image.normals import FLAT_NORMAL
from ..image.palettes import distinct_colours, nearest_colours, pack_rgb, palette_of, to_perceptual
from ..sheets.frames import Box, Frame, Sprites
from .postprocessing import add_outline, darkest

LOOP_TOLERANCE = 0.1  # of the last step's change: an end this near the start duplicates it
PALETTE_SAMPLES = 50_000  # pixels of each subject that a palette is chosen from
DEFAULT_OUTLINE = np.array([20, 16, 28], np.uint8)  # if no palette is given


def ends_as_it_starts(takes: Sequence[Sequence[Frame]]) -> bool:
    """Whether an action's last frame repeats its first. `takes` has its frames per direction."""

    def change(a: int, b: int) -> int:
        return sum(int(np.abs(t[a].pixels.astype(np.int16) - t[b].pixels).sum()) for t in takes)

    return len(takes[0]) > 2 and change(-1, 0) <= LOOP_TOLERANCE * change(-1, -2)


def as_pixel_art(
    sets: Sequence[Sprites], palette: Pixels | None, colours: int, outline: bool
) -> list[Sprites]:
    """Threshold alpha, and map all frames to one palette through one table, so nothing flickers."""
    solids = [np.concatenate([f.pixels[_solid(f), :3] for f in each.frames]) for each in sets]
    if not any(map(len, solids)):
        return list(sets)
    if palette is None:
        # As many from a small subject as from a large one, so that it keeps its colours too.
        random = np.random.default_rng(0)
        sample = np.concatenate([random.choice(rgb, PALETTE_SAMPLES) for rgb in solids if len(rgb)])
        fills = palette_of(sample, colours - 1 if outline else colours)
        outline_colour = DEFAULT_OUTLINE
    else:
        fills, outline_colour = palette, darkest(palette)
    distinct = distinct_colours(np.concatenate(solids))
    codes, table = pack_rgb(distinct), np.empty_like(distinct)
    for start in range(0, len(distinct), 4096):
        part = slice(start, start + 4096)
        table[part] = fills[nearest_colours(to_perceptual(distinct[part]), to_perceptual(fills))]

    def finished(frame: Frame) -> Frame:
        pixels, solid = np.zeros_like(frame.pixels), _solid(frame)
        pixels[solid, :3] = table[np.searchsorted(codes, pack_rgb(frame.pixels[solid, :3]))]
        pixels[solid, 3] = 255
        normal = frame.normal
        normal = None if normal is None else np.where(solid[..., None], normal, FLAT_NORMAL)
        pixels = add_outline(pixels, outline_colour) if outline else pixels
        return replace(frame, pixels=pixels, normal=normal)

    return [replace(each, frames=[finished(frame) for frame in each.frames]) for each in sets]


def cropped(sprites: Sprites) -> Sprites:
    """Crop all frames to one box, centred horizontally on the pivot so that sprites can flip."""
    first = sprites.frames[0]
    x, y = (round(share * side) for share, side in zip(first.pivot, first.size, strict=True))
    boxes = [frame.content() for frame in sprites.frames if frame.pixels[..., 3].any()]
    half = max(max(x - box.x, box.x + box.w - x) for box in boxes)
    top, bottom = min(y, *(box.y for box in boxes)), max(y, *(box.y + box.h for box in boxes))
    left = max(0, x - half)
    box = Box(left, top, min(first.size[0], x + half) - left, bottom - top)
    pivot = (x - left) / box.w, (y - top) / box.h
    frames = [
        Frame(f.name, box.of(f.pixels), pivot, None if f.normal is None else box.of(f.normal))
        for f in sprites.frames
    ]
    return replace(sprites, frames=frames)


def _solid(frame: Frame) -> Pixels:
    return frame.pixels[..., 3] > 127


def read_normal_pass(path: Path, view: Image) -> Pixels:
    """An EXR's world-space normals, rotated by the (3, 3) `view` -> (h, w, 3) 8-bit OpenGL."""
    import OpenImageIO as oiio

    if file := oiio.ImageInput.open(str(path)):
        with closing(file):
            part = 0
            while file.seek_subimage(part, 0):  # passes may share a part, or have one each
                names = file.spec().channelnames
                found = [i for a in "XYZ" for i, n in enumerate(names) if n.endswith(f"Normal.{a}")]
                if len(found) == 3:
                    pixels = file.read_image(part, 0, 0, len(names), "float")
                    normals = np.nan_to_num(pixels[..., found]) @ view.T
                    normals[..., 2] = normals[..., 2].clip(1e-4)  # empty pixels become flat
                    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
                    return to_depth(normals / 2 + 0.5, 8)
                part += 1
    oiio.geterror()  # left unread, it is printed at exit
    raise TexgenError(f"{path.name}: not a render with a Normal pass")
