"""Contact sheets: many small pictures on one page, with captions."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .arrays import Pixels
from .resampling import enlarged

BACKGROUND = 112, 120, 128  # mid grey, on which both dark and pale sprites show
TARGET_WIDTH = 1100  # pixels; sets the default zoom
CAPTION_HEIGHT, NUMBER_HEIGHT = 22, 18  # pixels
MIN_NUMBERED_WIDTH, MIN_NUMBERED_HEIGHT = 64, 72  # pixels, to which small sprites are enlarged


def contact_sheet(sprites: Pixels, columns: int, zoom: int | None = None) -> Pixels:
    """(n, h, w, 4) sprites -> one enlarged RGB grid of them, composited on grey."""
    padded = np.pad(sprites, ((0, -len(sprites) % columns), (1, 1), (1, 1), (0, 0)))
    alpha, (height, width) = padded[..., 3:] / np.float32(255), padded.shape[1:3]
    composite = padded[..., :3] * alpha + np.array(BACKGROUND, np.float32) * (1 - alpha)
    sheet = composite.round().astype(np.uint8).reshape(-1, columns, height, width, 3).swapaxes(1, 2)
    return enlarged(
        sheet.reshape(-1, columns * width, 3), zoom or max(1, TARGET_WIDTH // (columns * width))
    )


def numbered_sheet(sprites: Pixels, numbers: Sequence[str]) -> Pixels:
    """A `contact_sheet` with a number under each sprite."""
    font = ImageFont.load_default(NUMBER_HEIGHT - 4)
    needed = max(MIN_NUMBERED_WIDTH, int(font.getlength(max(numbers, key=len))) + 8)
    zoom = max(
        -(-needed // (sprites.shape[2] + 2)), round(MIN_NUMBERED_HEIGHT / (sprites.shape[1] + 2))
    )
    height, width = (zoom * (side + 2) for side in sprites.shape[1:3])
    columns = min(
        len(sprites), max(TARGET_WIDTH // width, math.isqrt(len(sprites) * height // width), 1)
    )
    rows = contact_sheet(sprites, columns, zoom).reshape(-1, height, columns * width, 3)
    strips = np.full((len(rows), NUMBER_HEIGHT, *rows.shape[2:]), 255, np.uint8)
    page = Image.fromarray(np.concatenate(np.concatenate([rows, strips], 1)))
    draw = ImageDraw.Draw(page)
    for index, number in enumerate(numbers):
        row, column = divmod(index, columns)
        centre = (column + 0.5) * width, (row + 1) * (height + NUMBER_HEIGHT) - NUMBER_HEIGHT / 2
        draw.text(centre, number, "black", font, "mm")
    return np.asarray(page)


def captioned(parts: Sequence[tuple[str, Pixels]]) -> Pixels:
    """Stack (caption, RGB picture) pairs vertically."""
    size = max(p.shape[1] for _, p in parts), sum(len(p) + CAPTION_HEIGHT for _, p in parts)
    page, top = Image.new("RGB", size, "white"), 0
    for caption, picture in parts:
        ImageDraw.Draw(page).text((4, top + 3), caption, "black", font_size=CAPTION_HEIGHT - 8)
        page.paste(Image.fromarray(picture), (0, top + CAPTION_HEIGHT))
        top += CAPTION_HEIGHT + len(picture)
    return np.asarray(page)
