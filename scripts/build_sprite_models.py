"""Rebuild the bundled sprite models: python scripts/build_sprite_models.py DATA [NAME...]

DATA holds `items`, `monsters` and `cast`, as texgen/models/sprites/CREDITS.tsv describes them. Runs
are kept in build/sprites, so a second call goes on from there.
"""

import re
import shutil
import sys
from pathlib import Path

from texgen.jobs import run_job
from texgen.models.bundled import SPRITES

CRAWL = "the Dungeon Crawl Stone Soup artists and RLTiles, CC0"
# Each model's folder in DATA, and its options.
MODELS: dict[str, tuple[str, dict[str, object]]] = {
    "items": ("items", {"steps": 25_600, "credit": CRAWL}),
    "monsters": ("monsters", {"steps": 27_000, "credit": CRAWL}),
    "townsfolk": (
        "cast",
        {"steps": 5000, "credit": "Pixel-boy and Sparklin Labs, CC0", "sheets": True},
    ),
}
RUNS = Path(__file__).parents[1] / "build" / "sprites"
# The classes of items. A file joins the first whose pattern is in its folder and name.
ITEMS = {
    None: r"_(hide|stone\d*|rock\d*|throwing_net)\.png|_sling_bullet|barding|lightning_scales",
    "boots": r"^(armour/|other/15a).*(boots|assassin)",
    "gloves": r"^(armour/|other/15a).*(glove|gauntlet|fencer|urand_war)",
    "headgear": r"^(armour/|other/15a).*(headgear|helmet|cap1|cornuthaum|alchemist|pondering|bear"
    r"|dragonmask|dyrovepreva|torment|etheric|council)",
    "shield": r"^(armour/|other/15a).*(shield|buckler|bullseye|ignorance|resistance)",
    "amulet": r"^amulet/",
    "armour": r"^armour/|^other/15a",
    "book": r"^book/15",
    "potion": r"^potion/",
    "wand": r"^wand/|^other/\d+_(rod|staff)_",
    "weapon": r"^weapon/|^other/15w",
    "food": r"^food/|^other/15f",
    "treasure": r"^other/",
}


def class_of(path: Path, name: str) -> str | None:
    """The sub-folder that a sprite is learned in, or None if it is left out."""
    if name != "items":
        return ""
    file = f"{path.parent.name}/{path.name}"
    return next((each for each, pattern in ITEMS.items() if re.search(pattern, file)), None)


def build(data: Path, name: str) -> None:
    sprites, model = RUNS / name, RUNS / f"{name}.onnx"
    source, own_options = MODELS[name]
    shutil.rmtree(sprites, ignore_errors=True)
    for path in sorted((data / source).rglob("*.png")):
        if (folder := class_of(path, name)) is not None:
            (sprites / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, sprites / folder)
    resume = (model.with_suffix(".run") / "checkpoint.safetensors").exists()
    options = {"data": [sprites], "output": model, "seed": 0, "resume": resume}
    result = run_job("train dcgan", options | own_options)
    if result.interrupted:
        sys.exit(130)
    shutil.copy(model, SPRITES)
    print(result.lines[0], flush=True)


def main(data: str, *names: str) -> None:
    for name in names or MODELS:
        build(Path(data), name)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
