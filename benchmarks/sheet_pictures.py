"""Redraw the picture of the page on sheets, from a slime that this script draws."""

import numpy as np
from PIL import Image, ImageDraw

from texgen import Frame, Packing, Sprites, cut_sheet, pack_sheet
from texgen.sheets.previews import outlined

from .pictures import PICTURES

CELL = 32


def _slime(squash: float, lift: int) -> np.ndarray:
    image = Image.new("RGBA", (CELL, CELL))
    draw, wide, tall, floor = ImageDraw.Draw(image), 9 * squash, 14 / squash, 29 - lift
    draw.ellipse([16 - wide, floor - tall, 16 + wide, floor], "#5fcd6a", "#1d4a2c")
    for x in (12, 19):
        draw.rectangle([x, floor - tall * 0.65, x + 1, floor - tall * 0.65 + 2], "#10201a")
    if lift > 6:
        draw.point([(5, 27), (6, 25), (26, 26), (27, 28)], "#b6f0a8")
    return np.asarray(image)


def main() -> None:
    walk = [_slime(squash, 0) for squash in (1, 1.15, 1.3, 1.15, 1, 0.9)]
    jump = [_slime(*pose) for pose in [(1.4, 0), (0.8, 3), (0.9, 9), (1, 13), (0.9, 7), (1.3, 0)]]
    sheet = np.vstack([np.hstack(walk), np.hstack(jump)])
    pieces = cut_sheet(sheet).pieces
    frames = [Frame(str(i), pixels) for i, (_, pixels) in enumerate(pieces)]
    packed = pack_sheet(Sprites(frames), Packing(trim=True, dedupe=True))
    (page,) = packed.pages
    left, both = (
        sheet.shape[1] + 8,
        np.zeros((max(len(sheet), page.size[1]), sheet.shape[1] + 8 + page.size[0], 4), np.uint8),
    )
    both[: len(sheet), : sheet.shape[1]], both[: page.size[1], left:] = sheet, page.pixels
    boxes = [box for box, _ in pieces] + sorted(
        {each.box._replace(x=each.box.x + left) for each in packed.placed}
    )
    Image.fromarray(outlined(both, dict(enumerate(boxes)))).save(
        PICTURES / "sheets.png", optimize=True
    )
