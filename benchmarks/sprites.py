"""The bundled sprite models and the methods with no training: their scores, speed and pictures."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from texgen.image.contact_sheets import contact_sheet

from .harness import ROOT, SHARED, WORK, publish, texgen, yardstick

JUDGED, SEEDS, FEW = 200, (0, 1, 2), 70
FIGURES = ["distance", "traced", "twins", "colours", "specks"]
PICTURES, OUT = ROOT / "docs" / "pictures", WORK / "sprites"


def drawn(*options: object, count: int = JUDGED, seed: int = 0) -> np.ndarray:
    """What the command writes, with no sprite picked or left out."""
    shutil.rmtree(folder := OUT / "drawn", ignore_errors=True)
    texgen(
        "sprites", *options, "--count", count, "--seed", seed, "--format", "frames", "-o", folder
    )
    return yardstick("sprites").load(folder)


@cache
def _real(folder: Path) -> np.ndarray:
    return yardstick("sprites").load(folder)


def scores(real: Path, draws: list[np.ndarray]) -> list[str]:
    """The mean over several draws."""
    found = [yardstick("sprites").score(_real(real), each) for each in draws]
    means = [np.mean([each[name] for each in found]) for name in FIGURES]
    return [format(*pair) for pair in zip(means, (".3f", ".0%", ".0%", ".0f", ".2f"), strict=True)]


def command_scores(real: Path, *options: object) -> list[str]:
    return scores(real, [drawn(*options, seed=seed) for seed in SEEDS])


def save(name: str, picture: np.ndarray) -> None:
    Image.fromarray(picture).save(PICTURES / name, optimize=True)


def _few() -> Path:
    shutil.rmtree(folder := OUT / "few", ignore_errors=True)
    folder.mkdir(parents=True)
    files = sorted((SHARED / "data" / "items" / "weapon").glob("*.png"))
    for path in np.random.default_rng(0).choice(files, FEW, replace=False):
        shutil.copy(path, folder)
    return folder


def _quality() -> None:
    rows, items, monsters = [], SHARED / "data" / "items", SHARED / "data" / "monsters"
    for name, real in (("items", items), ("monsters", monsters)):
        rows.append([name, "bundled model", *command_scores(real, "--model", name)])
    for name, real in (("items", items), (f"{FEW} weapons", _few())):
        for method in ("eigen", "markov"):
            rows.append([name, method, *command_scores(real, "--from", real, "--method", method)])
    publish("sprites", [["Set", "Method", *FIGURES], *rows])


def _speed() -> None:
    def median(*arguments: object) -> np.ndarray:
        return np.median([texgen(*arguments, "-o", OUT / "timed.png") for _ in range(5)], 0)

    seconds, megabytes = median("tile", "--size", 2048)
    rows = [["five 2048² textures", f"{5 * seconds:.1f}", f"{megabytes:.0f}"]]
    for name in ("items", "monsters"):
        seconds, megabytes = median("sprites", "--model", name, "--count", 1000)
        rows.append([f"1,000 {name}", f"{seconds:.1f}", f"{megabytes:.0f}"])
    publish("sprite speed", [["Work", "Seconds", "MB"], *rows])


def _pictures() -> None:
    for name in ("items", "monsters"):
        save(f"{name}.png", contact_sheet(drawn("--model", name, count=64), 16, 2))
    # From generated sprites, since these methods copy pixels and the real ones are not shipped.
    shutil.rmtree(art := OUT / "weapons", ignore_errors=True)
    texgen(
        "sprites", "--class", "weapon", "--count", FEW, "--seed", 0, "--format", "frames", "-o", art
    )
    rows = [drawn("--from", art, "--method", method, count=16) for method in ("markov", "eigen")]
    save("untrained.png", contact_sheet(np.concatenate(rows), 16, 2))
    shutil.copy(OUT / "drawn_components.png", PICTURES / "components.png")


def main() -> None:
    _speed()
    _quality()
    _pictures()
