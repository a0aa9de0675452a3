"""New characters from the cast's sheets, by any method or model: are they new, and are they steady?

python -m benchmarks cast                      publishes the table
python -m benchmarks.cast --onnx FILE          scores one; any options of `texgen sprites` work
"""

import shutil
import sys

import numpy as np
from PIL import Image

from tests.villagers import save_cast
from texgen import bundled_sprites
from texgen.image.contact_sheets import contact_sheet
from texgen.sprites.casts.layout import SheetLayout
from texgen.sprites.casts.measures import difference, flicker, redrawn
from texgen.sprites.casts.reading import read_cast

from .harness import ROOT, SHARED, WORK, publish, texgen

CAST, OUT = SHARED / "data" / "cast", WORK / "cast"
COUNT, SEEDS = 16, (301, 302, 303)
HEADINGS = ["Least difference", "Least redrawn", "Flicker", "Worst flicker", "Blinking"]


def scores(sheets: np.ndarray, sources: np.ndarray, layout: SheetLayout) -> list[str]:
    """The figures of HEADINGS. A sheet that is among the sources is compared with the others."""
    changes, blinks = np.transpose([flicker(each, layout.cycles) for each in layout.frames(sheets)])
    least = []
    for measure in (difference, redrawn):
        shares = np.array([measure(sheet, sources) for sheet in sheets])
        if sheets is sources:
            np.fill_diagonal(shares, 1)
        least.append(f"{shares.min():.0%}")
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


def _picture() -> None:
    """From the tests' cast, since these methods copy pixels and the real cast is not shipped."""
    save_cast(OUT / "villagers", 12)
    options = "--sheets", "--count", 10, "--seed", 0, "-o", OUT / "villagers.png"
    texgen("sprites", "--from", OUT / "villagers", *options)
    shutil.copy(OUT / "villagers_contact.png", ROOT / "docs" / "pictures" / "characters.png")


def main() -> None:
    _picture()
    methods = {name: ["--from", CAST, "--sheets", "--method", name] for name in ("markov", "eigen")}
    if "townsfolk" in bundled_sprites():
        methods["townsfolk"] = ["--model", "townsfolk"]
    publish("cast", table(methods))


if __name__ == "__main__":
    print(*table({"yours": sys.argv[1:]}, SEEDS[:1]), f"Its walks: {OUT / 'yours.png'}", sep="\n")
