"""The bundled sprite models and the methods with no training: their scores, speed and pictures."""

import os
import shutil
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from texgen import bundled_path, describe_model
from texgen.image.contact_sheets import contact_sheet

from .harness import ROOT, SHARED, WORK, publish, released, texgen, yardstick

JUDGED, SEEDS, FEW = 200, (0, 1, 2), 70
FIGURES = {"distance": ".3f", "noise": ".2f", "traced": ".0%", "twins": ".0%", "colours": ".0f"}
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


def scores(real: Path, draws: list[np.ndarray], figures: dict[str, str] = FIGURES) -> list[str]:
    """The mean over several draws."""
    found = [yardstick("sprites").score(_real(real), each) for each in draws]
    return [format(np.mean([each[name] for each in found]), f) for name, f in figures.items()]


def command_scores(real: Path, *options: object) -> list[str]:
    return scores(real, [drawn(*options, seed=seed) for seed in SEEDS])


def save(name: str, picture: np.ndarray) -> None:
    Image.fromarray(picture).save(PICTURES / name, optimize=True)


def _quality() -> None:
    rows = []
    for name in ("items", "monsters"):
        real = SHARED / "data" / name
        rows.append([name, "bundled model", *command_scores(real, "--model", name)])
        rows.append([name, "markov", *command_scores(real, "--from", real)])
    publish("sprites", [["Set", "Method", *FIGURES], *rows])


def _above_nearest(name: str, sprites: np.ndarray) -> np.ndarray:
    """Each sprite above the real one, perhaps mirrored, whose shading is most like its own."""
    real, shading = _real(SHARED / "data" / name), yardstick("sprites")._shading
    real, ours = np.concatenate([real, real[:, :, ::-1]]), shading(sprites)
    theirs, shifts = shading(real).reshape(len(real), -1), product(range(-3, 4), repeat=2)
    matches = [np.roll(ours, s, (1, 2)).reshape(len(ours), -1) @ theirs.T for s in shifts]
    return contact_sheet(np.concatenate([sprites, real[np.max(matches, 0).argmax(1)]], 1), 16, 3)


def _speed() -> None:
    def cpu_seconds(name: str, version: Path) -> str:
        before, output = os.times(), OUT / f"timed_{version.name}.png"
        texgen("sprites", "--model", name, "--count", 1000, "-o", output, version=version)
        return f"{sum(os.times()[2:4]) - sum(before[2:4]):.0f}"

    versions = ROOT, released()
    rows = [[f"1,000 {n}", *(cpu_seconds(n, v) for v in versions)] for n in ("items", "monsters")]
    publish("sprite speed", [["Work", "CPU seconds", "0.2.0"], *rows])


def _pictures() -> None:
    for name in ("items", "monsters"):
        save(f"{name}.png", contact_sheet(sprites := drawn("--model", name, count=64), 16, 2))
        Image.fromarray(_above_nearest(name, sprites)).save(OUT / f"{name}_above_nearest.png")
    layout = describe_model(bundled_path("townsfolk")).learned.layout
    walks = [clip.cells for clip in layout.animations if "walk" in clip.name]
    shown = [*walks[0], *(cells[0] for cells in walks[1:]), walks[-1][1]]
    folk = layout.frames(drawn("--model", "townsfolk", count=16), shown)
    save("townsfolk.png", contact_sheet(np.concatenate(folk), 2 * len(shown), 4))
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
