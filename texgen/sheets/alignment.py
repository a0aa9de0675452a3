"""Put unrelated sprites on one canvas, and bring enlarged pixel art back to 1:1."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ..errors import Option
from ..image.arrays import Pixels
from ..image.resampling import pixel_size
from .frames import CENTRE, FEET, Frame, Sprites, check_amount

Anchor = Literal["feet", "centre", "center"]


def aligned(sprites: Sprites, anchor: Anchor) -> Sprites:
    """Put all sprites on the smallest canvas that holds each: centred, or on its bottom edge."""
    boxes = [frame.content() for frame in sprites.frames]
    width, height = max(box.w for box in boxes), max(box.h for box in boxes)
    check_amount(Option("align"), len(boxes), len(boxes) * width * height)
    frames = []
    for frame, box in zip(sprites.frames, boxes, strict=True):
        left, top = (width - box.w) // 2, (height - box.h) // (1 if anchor == "feet" else 2)
        margins = (top, height - box.h - top), (left, width - box.w - left), (0, 0)
        normal = None if frame.normal is None else np.pad(box.of(frame.normal), margins, "edge")
        pixels = np.pad(box.of(frame.pixels), margins)
        frames.append(Frame(frame.name, pixels, FEET if anchor == "feet" else CENTRE, normal))
    return replace(sprites, frames=frames, layout=None)


def unscaled(sprites: Sprites) -> tuple[Sprites, int]:
    """Undo any nearest-neighbour upscaling. Also returns its factor."""
    zoom = pixel_size(frame.pixels for frame in sprites.frames)

    def small(pixels: Pixels) -> Pixels:
        return pixels[::zoom, ::zoom]

    frames = [
        replace(f, pixels=small(f.pixels), normal=None if f.normal is None else small(f.normal))
        for f in sprites.frames
    ]
    layout = sprites.layout and sprites.layout.scaled(1 / zoom)
    return replace(sprites, frames=frames, layout=layout), zoom
