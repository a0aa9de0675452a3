"""A cast of 16x24 villagers, each with colours of its own for hat, hair, skin, shirt and legs."""

from colorsys import hsv_to_rgb
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

SIDES = "down", "left", "right", "up"
INK = 20, 16, 24
SKINS = (250, 200, 160), (205, 140, 90), (140, 85, 55)


def colours(number):
    def tone(turn, value):
        hue = 0.2 + 0.65 * ((0.382 * number + turn) % 1)
        return tuple(round(255 * c) for c in hsv_to_rgb(hue, 0.7, value - number / 255))

    paints = {"hat": tone(0, 0.9), "hair": tone(0.3, 0.5), "shirt": tone(0.6, 0.8)}
    return paints | {"legs": tone(0.85, 0.6), "skin": SKINS[number % 3]}


def frame(number, side, step):
    """Step 1 stands. In the others the figure bobs down a row, and lifts a leg."""
    if side == "right":
        return frame(number, "left", step)[:, ::-1]
    own, pixels, bob = colours(number), np.zeros((24, 16, 4), np.uint8), int(step != 1)

    def box(part, top, bottom, left, right=None):
        pixels[top + bob : bottom + bob, left : right or 16 - left] = (*own.get(part, INK), 255)

    box("hat", 2 + number % 2, 6, 4 + number % 3)
    box("hat", 5 - number // 4 % 2, 6, 2 + number // 2 % 2)
    box("hair", 6, 12, 3)
    if side != "up":
        box("skin", 7, 12, *((3, 9) if side == "left" else (4 + number // 3 % 2, None)))
        for x in [4] if side == "left" else [6, 9]:
            box("eye", 8, 9 + number % 2, x, x + 1)
    box("shirt", 12, 16 + number % 3, 5)
    box("legs", 16 + number % 3, 20, 5)
    box("legs", 13, 13 + number % 4, 7)
    box("legs", 20, 22 - bob - (step == 0), 5, 7)
    box("legs", 20, 22 - bob - (step == 2), 9, 11)
    for x in [6] if side == "left" else [3, 11]:
        box("skin", 15, 17, x, x + 2)
    solid = pixels[..., 3] > 0
    pixels[ndimage.binary_dilation(solid) & ~solid] = (*INK, 255)
    return pixels


def frames(number):
    """As RPG Maker orders them."""
    return [frame(number, side, step) for side in SIDES for step in range(3)]


def save_cast(folder="cast", count=8, margin=0, spacing=0):
    Path(folder).mkdir(parents=True, exist_ok=True)
    sheets = []
    for number in range(count):
        cells = np.pad(frames(number), ((0, 0), (spacing, 0), (spacing, 0), (0, 0)))
        sheet = np.vstack([np.hstack(row) for row in np.split(cells, 4)])[spacing:, spacing:]
        sheets.append(np.pad(sheet, ((margin, margin), (margin, margin), (0, 0))))
        Image.fromarray(sheets[-1]).save(Path(folder, f"v{number}.png"))
    return sheets
