"""Whole commands, taking turns with 0.2.0, and the published SGAN. Run nothing beside it."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from . import published_sgan
from .harness import ROOT, SHARED, WORK, Cost, cost_of, publish, released, timed, yardstick

FOLDER, DATA = WORK / "speed", SHARED / "data"
PEER_SIDE, PEER_RUNS = 2048, 2
TURNS, SECONDS = (2, 5), 6  # a row gets more than the fewest turns while it has taken less


def photo(name: str, size: tuple[int, int], tilt: float = 0) -> Path:
    """A JPEG that does not tile: a material, repeated, turned, cropped and enlarged."""
    path = FOLDER / f"{name}_{size[0]}" / "photo.jpg"
    if not path.exists():
        path.parent.mkdir(parents=True)
        repeated = np.tile(yardstick().load(DATA / "materials" / f"{name}.jpg"), (2, 2, 1))
        turned = Image.fromarray(repeated).rotate(tilt, Image.BICUBIC).crop((80, 200, 1960, 1610))
        turned.resize(size, Image.LANCZOS).save(path, quality=92)
    return path


def turn(words: list[object]) -> list[Cost]:
    """One run of this version and one of 0.2.0. `OUT/` stands for an empty folder."""
    costs, out = [], FOLDER / "out"
    for version in (ROOT, released()):
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        (out / "assets.toml").write_text(BATCH)
        costs.append(cost_of([str(word).replace("OUT/", f"{out}/") for word in words], version))
    return costs


def medians(words: list[object]) -> list[Cost]:
    turns = []
    while len(turns) < TURNS[0] or (len(turns) < TURNS[1] and np.sum(turns, (0, 1))[0] < SECONDS):
        turns.append(turn(words))
    return [Cost(*each) for each in np.median(turns, 0)]


BATCH = """
[tile.wall]
size = 512
[tile.ground]
material = "sand"
size = 512
[sprites.loot]
count = 16
"""


def commands() -> dict[str, list[object]]:
    def tile(*words: object) -> list[object]:
        return ["tile", *words, "--seed", 1, "-o", "OUT/tile.png"]

    phone, gravel = (4000, 3000), DATA / "materials" / "gravel.jpg"
    return {
        "`models`": ["models"],
        "`tile --size 256`": tile("--size", 256),
        "`tile --size 2048`": tile("--size", PEER_SIDE),
        "`tile --size 2048 --material sand`": tile("--size", PEER_SIDE, "--material", "sand"),
        "`tile --size 4096 --maps`": tile("--size", 4096, "--maps"),
        "`tile --size 2048 --variants 4`": tile("--size", 2048, "--variants", 4),
        "12 MP of sand to 2048², `--maps`": tile(photo("sand", phone), "--size", 2048, "--maps"),
        "12 MP of bricks, turned 2°": tile(photo("bricks_032", phone, 2), "--size", 2048, "--maps"),
        "`maps`, 1024²": ["maps", gravel, "-o", "OUT/"],
        "`check`, 1024²": ["check", gravel],
        "`slice`, a grid": ["slice", DATA / "sheets" / "grid_ninja_16.png", "-o", "OUT/frames"],
        "`pack`, 41 sprites": ["pack", DATA / "items" / "amulet", "-o", "OUT/sheet.png"],
        "`sprites`": ["sprites", "--seed", 1, "-o", "OUT/sprites.png"],
        "`batch`, two tiles and a sheet": ["batch", "OUT/assets.toml"],
    }


def main() -> None:
    costs = {name: medians(words) for name, words in commands().items()}
    rows = [["Command", "Seconds", "0.2.0", "Times faster", "CPU seconds", "0.2.0", "MB", "0.2.0"]]
    for name, (new, old) in costs.items():
        times = new.seconds, old.seconds, old.seconds / new.seconds, new.cpu, old.cpu
        rows.append([name, *(f"{x:.2f}" for x in times), *(f"{c.mb:.0f}" for c in (new, old))])
    publish("speed", rows)

    session = onnxruntime.InferenceSession(published_sgan.graph(), None, ["CPUExecutionProvider"])
    peer = min(timed(partial(published_sgan.tile, session, PEER_SIDE)) for _ in range(PEER_RUNS))
    rows = [["Command", "Published SGAN, s", "Times faster", "0.2.0"]]
    for name in ("`tile --size 2048`", "`tile --size 2048 --material sand`"):
        rows.append([name, f"{peer:.2f}", *(f"{peer / c.seconds:.1f}" for c in costs[name])])
    publish("published SGAN", rows)
