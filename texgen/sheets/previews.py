"""Previews: the frames found in a sheet, and an animation's frames aligned by their pivots."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..image.arrays import Pixels, at_depth
from ..image.resampling import enlarged
from .frames import Box, Frame

PREVIEW_SIDE = 1200  # up to which a small sheet is enlarged


def outlined(sheet: Pixels, boxes: Mapping[int, Box]) -> Pixels:
    """An (h, w, 4) sheet on a checkerboard, with each box outlined and given its number."""
    zoom = max(1, min(8, PREVIEW_SIDE // max(sheet.shape[:2])))
    shown = Image.fromarray(enlarged(at_depth(sheet, 8), zoom))
    y, x = (np.arange(n, dtype=np.int32) // 8 % 2 == 0 for n in (shown.height, shown.width))
    page = Image.fromarray(np.where(y[:, None] ^ x, np.uint8(110), np.uint8(130))).convert("RGBA")
    page.alpha_composite(shown)
    draw = ImageDraw.Draw(page)
    for number, box in boxes.items():
        left, top, width, height = (n * zoom for n in box)
        draw.rectangle((left, top, left + width - 1, top + height - 1), outline="yellow")
        if min(width, height) >= 32:
            draw.text(
                (left + 3, top + 1), str(number), "white", stroke_width=1, stroke_fill="black"
            )
    return np.asarray(page.convert("RGB"))


def common_canvas(frames: Sequence[Frame]) -> tuple[tuple[int, int], list[tuple[int, int]]]:
    """The smallest canvas on which the frames' pivots coincide: its size, and their offsets."""
    sizes = np.array([frame.size for frame in frames])
    pivots = np.floor(sizes * [frame.pivot for frame in frames]).astype(int)
    corners = pivots.max(0) - pivots
    width, height = (corners + sizes).max(0).tolist()
    return (width, height), [(x, y) for x, y in corners.tolist()]


def on_common_canvas(frames: Sequence[Frame]) -> list[Pixels]:
    (width, height), corners = common_canvas(frames)
    return [
        np.pad(f.pixels, ((y, height - y - f.size[1]), (x, width - x - f.size[0]), (0, 0)))
        for f, (x, y) in zip(frames, corners, strict=True)
    ]
