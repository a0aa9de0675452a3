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

STEPS = {"items": 40_000, "monsters": 40_000}
CREDIT = "the Dungeon Crawl Stone Soup artists and RLTiles, CC0"
RUNS = Path(__file__).parents[1] / "build" / "sprites"
# `items/other` is a mixed bag. Its files that belong to a class join it; the rest are left out.
OTHER = {
    "weapon": r"15w_",
    "armour": r"15a_",
    "food": r"15f_",
    "wand": r"\d+_(rod|staff)_",
    "scroll": r"\d+_scroll_",
    "gold": r"\d+_(misc_)?gold_",
}


def class_of(path: Path, name: str) -> str | None:
    if name == "monsters":
        return ""
    if path.parent.name != "other":
        return path.parent.name
    return next((each for each, start in OTHER.items() if re.match(start, path.name)), None)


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
