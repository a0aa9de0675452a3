"""Rebuild the bundled sprite models: python scripts/build_sprite_models.py DATA [NAME...]

DATA holds `items` and `monsters`, as texgen/models/sprites/CREDITS.tsv describes them. Runs are
kept in build/sprites, so a second call goes on from there.
"""

import re
import shutil
import sys
from pathlib import Path

from texgen.jobs import run_job
from texgen.models.bundled import SPRITES

STEPS = {"items": 24_000, "monsters": 24_000}
CREDIT = "the Dungeon Crawl Stone Soup artists and RLTiles, CC0"
RUNS = Path(__file__).parents[1] / "build" / "sprites"
# The classes that come out well, and which files of the mixed bag `items/other` join each.
ITEMS = {
    "amulet": None,
    "armour": "15a_",
    "book": None,
    "potion": None,
    "wand": r"\d+_(rod|staff)_",
    "weapon": "15w_",
}
SHAPELESS = re.compile(r"_(hide|stone\d*|rock\d*|throwing_net)\.png|_sling_bullet")


def class_of(path: Path, name: str) -> str | None:
    """The sub-folder that a sprite is learned in, or None if it is left out."""
    if name == "monsters":
        return ""
    if path.parent.name in ITEMS:
        return None if SHAPELESS.search(path.name) else path.parent.name
    joined = (each for each, start in ITEMS.items() if start and re.match(start, path.name))
    return next(joined, None)


def build(data: Path, name: str) -> None:
    sprites, model = RUNS / name, RUNS / f"{name}.onnx"
    shutil.rmtree(sprites, ignore_errors=True)
    for path in sorted((data / name).rglob("*.png")):
        if (folder := class_of(path, name)) is not None:
            (sprites / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, sprites / folder)
    resume = (model.with_suffix(".run") / "checkpoint.safetensors").exists()
    options = {"data": [sprites], "output": model, "credit": CREDIT, "resume": resume}
    result = run_job("train dcgan", options | {"steps": STEPS[name], "seed": 0})
    if result.interrupted:
        sys.exit(130)
    shutil.copy(model, SPRITES)
    print(result.lines[0], flush=True)


def main(data: str, *names: str) -> None:
    for name in names or STEPS:
        build(Path(data), name)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
