"""Redraw the pictures of the page on terrain, from the bundled models."""

import numpy as np
from PIL import Image

import texgen
from texgen.image.contact_sheets import contact_sheet
from texgen.image.resampling import enlarged, resize
from texgen.progress import SILENT
from texgen.terrain.fills import pixel_fills, smooth_fills
from texgen.textures.pixelation import sample_of

from .pictures import PICTURES

PLAN = """.........
.####....
.#####.#.
..###....
...######
.#.#..##.
........."""
MAP = np.array([[mark == "#" for mark in row] for row in PLAN.split()])
PIXELATED = ("grass", "cobblestones", "flagstones", "red_bricks", "wood_floor", "cliff")
PICO_8 = (
    "000000 1d2b53 7e2553 008751 ab5236 5f574f c2c3c7 fff1e8 ff004d ffa300 ffec27 00e436 29adff"
)
PICO_8 += " 83769c ff77a8 ffccaa"


def model(name: str) -> texgen.Model:
    return texgen.load_model(texgen.bundled_path(name))


def side_by_side(pictures: list[np.ndarray], axis: int = 1) -> np.ndarray:
    gap = [(0, 6 * (n == axis)) for n in range(3)]
    joined = np.concatenate([np.pad(p[..., :3], gap, constant_values=255) for p in pictures], axis)
    return np.delete(joined, range(-6, 0), axis)


def terrains() -> None:
    grass, stones = model("grass"), model("cobblestones")
    smooth = texgen.make_terrain(
        *(smooth_fills(m, 128, None, 4, 1, SILENT) for m in (grass, stones))
    )
    Image.fromarray(smooth.paint(MAP)[..., :3]).save(PICTURES / "terrain.jpg", quality=82)
    fills = [pixel_fills(each, 16, 4, 1, SILENT) for each in (grass, model("soil"))]
    corners, blob = (
        texgen.make_terrain(*fills, 1, blob=kind, pixel=True, outline=True)
        for kind in (False, True)
    )
    parts = [corners.atlas[:64, :64], corners.paint(MAP), blob.atlas[:112, :112], blob.paint(MAP)]
    parts = [np.pad(p, ((0, 112 - len(p)), (0, 0), (0, 0))) for p in parts]
    parts = [np.where(p[..., 3:], p, 255) for p in parts]
    Image.fromarray(enlarged(side_by_side(parts), 3)).save(PICTURES / "terrain_pixel.png")


def pixel_tiles() -> None:
    columns = []
    for sample in (sample_of(model(name)) for name in PIXELATED):
        rows = [resize(sample.maps["color"], (192, 192))]
        for side in (16, 32, 64):
            drawer, across = texgen.Pixelator(sample, side), 64 // side
            tiles = [first := drawer.tile(1), *(drawer.other(first, 1, n) for n in (1, 2, 3))]
            picks = np.random.default_rng(0).integers(4, size=(across, across))
            floor = np.vstack([np.hstack([tiles[n].maps["color"] for n in row]) for row in picks])
            rows.append(enlarged(floor, 3))
        columns.append(side_by_side(rows, 0))
    Image.fromarray(side_by_side(columns)).save(PICTURES / "pixelated.png", optimize=True)


def recolourings() -> None:
    palette = np.array([list(bytes.fromhex(word)) for word in PICO_8.split()], np.uint8)
    cells = []
    for frame in texgen.generate_sprites(texgen.ModelDrawer(model("items")), 4, seed=2).frames:
        art = texgen.Recolourer([frame.pixels])
        swaps = [*art.variations(6, seed=1), art.to_palette(palette)]
        cells += [frame.pixels, *(swap.apply(frame.pixels) for swap in swaps)]
    Image.fromarray(contact_sheet(np.stack(cells), 8, 3)).save(PICTURES / "recolour.png")


def main() -> None:
    terrains()
    pixel_tiles()
    recolourings()
