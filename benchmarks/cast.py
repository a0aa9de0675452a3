"""New characters from the cast's sheets, by any method or model: are they new, and are they steady?

python -m benchmarks cast                      publishes the table
python -m benchmarks.cast --onnx FILE          scores one; any options of `texgen sprites` work
"""

import shutil
import sys
from itertools import pairwise

import numpy as np
from PIL import Image

from texgen import bundled_sprites
from texgen.image.contact_sheets import contact_sheet
from texgen.image.palettes import pack_rgb
from texgen.sprites.casts.layout import SheetLayout
from texgen.sprites.casts.reading import read_cast

from .harness import SHARED, WORK, publish, texgen

CAST, OUT = SHARED / "data" / "cast", WORK / "cast"
COUNT, SEEDS = 16, (101, 102, 103)
VISIBLE = 24  # of 255, in any channel: a smaller change of colour is no difference
HEADINGS = ["Least difference", "Least redrawn", "Flicker", "Worst flicker", "Blinking"]


def _codes(pixels: np.ndarray) -> np.ndarray:
    return np.where(pixels[..., 3] > 127, pack_rgb(pixels[..., :3]), -1)


def difference(sheet: np.ndarray, source: np.ndarray) -> float:
    """The share of the sheet's drawn pixels that visibly differ from the source's."""
    drawn = sheet[..., 3] > 127
    return float((np.abs(sheet[drawn].astype(int) - source[drawn]).max(1) > VISIBLE).mean())


def redrawn(sheet: np.ndarray, source: np.ndarray) -> float:
    """The share of its drawn pixels that the best recolouring of the source still gets wrong."""
    drawn = sheet[..., 3] > 127
    pairs = np.stack([_codes(source)[drawn], _codes(sheet)[drawn]], 1)
    pairs, counts = np.unique(pairs[pairs[:, 0] >= 0], axis=0, return_counts=True)
    explained = sum(counts[pairs[:, 0] == colour].max() for colour in np.unique(pairs[:, 0]))
    return float(1 - explained / drawn.sum())


def flicker(sheet: np.ndarray, layout: SheetLayout) -> tuple[float, float]:
    """Means over the steps of its animations, as shares of a frame's drawn pixels.

    The total variation between two frames' colour histograms, and the part of it that is in
    colours which only one of them has.
    """
    steps = []
    for clip in (clip for clip in layout.animations if len(clip.cells) > 1):
        codes = _codes(layout.frames(sheet[None], [*clip.cells, clip.cells[0]])[0])
        colours = np.unique(codes[codes >= 0])
        counts = [np.bincount(colours.searchsorted(f[f >= 0]), None, len(colours)) for f in codes]
        for one, other in pairwise(each / max(1, each.sum()) for each in counts):
            change = np.abs(one - other) / 2
            steps.append((change.sum(), change[one * other == 0].sum()))
    return tuple(np.mean(steps, 0))


def scores(sheets: np.ndarray, sources: np.ndarray, layout: SheetLayout) -> list[str]:
    """The figures of HEADINGS. A sheet that is among the sources is compared with the others."""
    own = sheets is sources
    pairs = [
        (a, b) for i, a in enumerate(sheets) for j, b in enumerate(sources) if not own or i != j
    ]
    changes, blinks = np.transpose([flicker(sheet, layout) for sheet in sheets])
    least = [f"{min(measure(*pair) for pair in pairs):.0%}" for measure in (difference, redrawn)]
    return [*least, f"{changes.mean():.1%}", f"{changes.max():.1%}", f"{blinks.mean():.2%}"]


def drawn(*options: object, seed: int) -> np.ndarray:
    """What the command writes, with no character picked or left out."""
    shutil.rmtree(folder := OUT / "drawn", ignore_errors=True)
    texgen(
        "sprites", *options, "--count", COUNT, "--seed", seed, "--format", "frames", "-o", folder
    )
    return np.stack([Image.open(path).convert("RGBA") for path in sorted(folder.glob("*.png"))])


def walk_strips(sheets: np.ndarray, layout: SheetLayout, zoom: int = 5) -> np.ndarray:
    """A row for each character, with every step of its walks."""
    cells = [cell for clip in layout.animations if "walk" in clip.name for cell in clip.cells]
    return contact_sheet(np.concatenate(layout.frames(sheets, cells)), len(cells), zoom)


def table(methods: dict[str, list[object]], seeds: tuple[int, ...] = SEEDS) -> list[list[str]]:
    """Also writes each method's walks with the first seed, to be looked at."""
    cast = read_cast([CAST])[0]
    rows = [["Method", *HEADINGS], ["the artist", *scores(cast.pixels, cast.pixels, cast.layout)]]
    for name, options in methods.items():
        sheets = np.concatenate([drawn(*options, seed=seed) for seed in seeds])
        Image.fromarray(walk_strips(sheets[:COUNT], cast.layout)).save(OUT / f"{name}.png")
        rows.append([name, *scores(sheets, cast.pixels, cast.layout)])
    return rows


def main() -> None:
    methods = {name: ["--from", CAST, "--sheets", "--method", name] for name in ("markov", "eigen")}
    if "townsfolk" in bundled_sprites():
        methods["townsfolk"] = ["--model", "townsfolk"]
    publish("cast", table(methods))


if __name__ == "__main__":
    print(*table({"yours": sys.argv[1:]}, SEEDS[:1]), f"Its walks: {OUT / 'yours.png'}", sep="\n")
