"""Peak memory on the largest usual inputs: one run each of this version and of 0.2.0."""

from pathlib import Path

import numpy as np
from PIL import Image

from texgen.image.arrays import at_depth
from texgen.image.resampling import resize
from texgen.image.writing import write_picture

from .harness import publish
from .speed import DATA, FOLDER, photo, turn

SIDE = 8192


def scans() -> Path:
    """The colour of a set of five 8K maps, whose height has 16 bits."""
    folder = FOLDER / "scans"
    folder.mkdir(parents=True, exist_ok=True)
    for source in (DATA / "pbr" / "bark").glob("*.jpg"):
        is_deep = source.stem == "height"
        if not (path := folder / f"{source.stem}.{'png' if is_deep else 'jpg'}").exists():
            mode = "RGB" if source.stem in ("color", "normal_gl") else "L"
            pixels = np.atleast_3d(Image.open(source).convert(mode))
            write_picture(path, resize(at_depth(pixels, 16 if is_deep else 8), (SIDE, SIDE), True))
    return folder / "color.jpg"


def main() -> None:
    works = {
        "Five 8K scans, `--size native`": [scans(), "--size", "native"],
        "48 MP of sand to 8192²": [photo("sand", (8000, 6000)), "--size", SIDE],
    }
    rows = [["`tile --maps`", "MB", "0.2.0", "CPU seconds", "0.2.0"]]
    for name, words in works.items():
        costs = turn(["tile", *words, "--maps", "--seed", 1, "-o", "OUT/tile.png"])
        rows.append([name, *(f"{c.mb:.0f}" for c in costs), *(f"{c.cpu:.0f}" for c in costs)])
    publish("memory", rows)
