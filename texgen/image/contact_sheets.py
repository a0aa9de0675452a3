"""Many small pictures on one page, with captions."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from .arrays import Pixels
from .resampling import enlarged

GROUND = 112, 120, 128  # shows dark outlines and pale blades alike
WIDTH = 1100  # pixels, about
CAPTION = 22  # pixels


def contact_sheet(sprites: Pixels, columns: int, zoom: int | None = None) -> Pixels:
    """(n, h, w, 4) -> one RGB picture of them in rows, enlarged."""
    padded = np.pad(sprites, ((0, -len(sprites) % columns), (1, 1), (1, 1), (0, 0)))
    alpha, (height, width) = padded[..., 3:] / np.float32(255), padded.shape[1:3]
    shown = (
        (padded[..., :3] * alpha + np.array(GROUND, np.float32) * (1 - alpha))
        .round()
        .astype(np.uint8)
    )
    sheet = shown.reshape(-1, columns, height, width, 3).swapaxes(1, 2)
    return enlarged(
        sheet.reshape(-1, columns * width, 3), zoom or max(1, WIDTH // (columns * width))
    )


def captioned(parts: Sequence[tuple[str, Pixels]]) -> Pixels:
    """RGB pictures one below another, each under its words."""
    size = max(p.shape[1] for _, p in parts), sum(len(p) + CAPTION for _, p in parts)
    page, top = Image.new("RGB", size, "white"), 0
    for words, picture in parts:
        ImageDraw.Draw(page).text((4, top + 3), words, "black", font_size=CAPTION - 8)
        page.paste(Image.fromarray(picture), (0, top + CAPTION))
        top += CAPTION + len(picture)
    return np.asarray(page)
