"""Whole stones, on the yardstick's six pavings: from a photo, from a model, and seen at an angle.

Scores and models are kept in build/benchmarks/stones; delete that folder to measure afresh.
`python -m benchmarks.stones STEPS` trains for that many steps in place of the default.
"""

import json
import resource
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from texgen import TexgenError, load_model
from texgen.jobs import run_job

from .harness import SHARED, WORK, publish, released, run_jobs, texgen, yardstick
from .pictures import sheet

FOLDER = WORK / "stones"
SEEDS = (2, 3, 4)  # of the photos and the tiles; the constants were chosen on seed 1
IRREGULAR = ("flagstones", "cobbles")
OBLIQUE = ("ashlar", "bricks", "herringbone", "hexagons")
PHOTO_SIZE = "900x800"


def photo_of(kind: str, seed: int, view: str = "photo") -> Path:
    path = FOLDER / f"{view}_{kind}_{seed}.png"
    if not path.exists():
        Image.fromarray(getattr(yardstick("stones"), view)(kind, seed)).save(path, compress_level=1)
    return path


@cache
def _own_repeat(kind: str) -> float:
    return yardstick()._repeat(yardstick("stones").photo(kind, 999).mean(2))


def scored(name: str, kind: str, make: Callable[[Path], object], oblique: bool = False) -> dict:
    """The figures of the tile that `make` writes. A photo that texgen refuses scores nothing."""
    tile, kept = FOLDER / f"{name}.bmp", FOLDER / f"{name}.json"
    if not kept.exists():
        try:
            make(tile)
        except TexgenError:
            return {"whole": 0.0, "form": np.inf, "repeat": np.inf}
        stones, texture = yardstick("stones"), yardstick()
        pixels = texture.load(tile)
        figures = (stones.score_oblique if oblique else stones.score)(kind, pixels)
        figures["repeat"] = texture._repeat(pixels.mean(2)) - _own_repeat(kind)
        kept.write_text(json.dumps(figures))
        print(name, figures, file=sys.stderr, flush=True)
    return json.loads(kept.read_text())


def _tile(output: Path, **options: object) -> None:
    run_job("tile", options | {"output": output})


def from_photo(kind: str, size: str, photo: int, seed: int) -> dict:
    make = partial(_tile, photo=photo_of(kind, photo), size=size, seed=seed)
    return scored(f"{kind}_{size}_{photo}_{seed}", kind, make)


def from_release(kind: str, size: str) -> dict:
    def make(output: Path) -> None:
        options = {"photo": photo_of(kind, SEEDS[0]), "size": size, "seed": SEEDS[0]}
        run_jobs(released(), "tile", [options | {"output": output}])

    return scored(f"{kind}_{size}_released", kind, make)


def model_of(kind: str, steps: int | None) -> Path:
    model = FOLDER / f"{kind}.onnx"
    if not model.exists():
        options = {"data": [photo_of(kind, SEEDS[0])], "output": model, "seed": 1, "force": True}
        if steps:  # the same share of the default, which is less for a measured bond
            options |= {"steps": steps if kind in IRREGULAR else steps // 5}
        run_job("train sgan", options | {"device": "cpu"})
    return model


def from_model(kind: str, size: str, seed: int, steps: int | None) -> dict:
    make = partial(_tile, onnx=model_of(kind, steps), size=size, seed=seed)
    return scored(f"{kind}_{size}_model_{seed}", kind, make)


def _worst(scores: list[dict], *keys: str) -> list[str]:
    return [f"{(min if key == 'whole' else max)(s[key] for s in scores):.2f}" for key in keys]


def photos() -> None:
    rows = []
    for kind in yardstick("stones").KINDS:
        rows.append([kind])
        for size in ("native", "2048"):
            scores = [from_photo(kind, size, seed, seed) for seed in SEEDS]
            rows[-1] += [
                *_worst([from_release(kind, size)], "whole"),
                *_worst(scores, "whole", "repeat"),
            ]
    head = [
        f"{size}: {key}"
        for size in ("native", "2048²")
        for key in ("whole, 0.2.0", "whole", "repeat")
    ]
    publish("stones", [["Paving", *head], *rows])


def oblique() -> None:
    rows = []
    for kind in OBLIQUE:
        makers = {
            seed: partial(_tile, photo=photo_of(kind, seed, "oblique"), seed=seed) for seed in SEEDS
        }
        scores = [scored(f"{kind}_oblique_{s}", kind, make, True) for s, make in makers.items()]
        rows.append(
            [kind, *(", ".join(f"{s[key]:.2f}" for s in scores) for key in ("whole", "form"))]
        )
    publish("oblique stones", [["Paving", "whole", "form"], *rows])


def models(steps: int | None) -> None:
    rows = []
    for kind in yardstick("stones").KINDS:
        small, large = (
            [from_model(kind, size, seed, steps) for seed in SEEDS] for size in (PHOTO_SIZE, "2048")
        )
        untrained = [
            from_photo(kind, "2048", SEEDS[0], seed)
            for seed in SEEDS[: 3 if kind in IRREGULAR else 1]
        ]
        forms = [f"{np.mean([s['form'] for s in each]):.2f}" for each in (large, untrained)]
        trained = load_model(model_of(kind, steps), "cpu").description.training["steps"]
        rows.append(
            [kind, trained, *_worst(small, "whole"), *_worst(large, "whole", "repeat"), *forms]
        )
    head = ["steps", "900×800: whole", "2048²: whole", "repeat", "form", "form, no training"]
    publish("stone models", [["Paving", *head], *rows])


def speed() -> None:
    """CPU seconds of the whole command at 2048², beside a quilted photo of the same size."""

    def seconds(photo: Path) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        texgen("tile", photo, "--size", 2048, "--seed", 1, "-o", FOLDER / "timed.png")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    plain = FOLDER / "cliff.png"
    Image.open(SHARED / "data" / "materials" / "rock_cliff.jpg").crop((0, 0, 900, 800)).save(plain)
    quilted = seconds(plain)
    times = {"rock_cliff, quilted": quilted}
    times |= {
        kind: seconds(photo_of(kind, SEEDS[0])) for kind in ("flagstones", "cobbles", "bricks")
    }
    rows = [[name, f"{time:.1f}", f"{time / quilted:.2f}"] for name, time in times.items()]
    publish("stone speed", [["Photo", "CPU seconds", "Against quilting"], *rows])


def picture() -> None:
    """Two bundled walls: the photo, its crop 2 by 2, and a grown tile."""
    panels = []
    for name in ("stone_wall", "bricks"):
        photo = Image.open(SHARED / "bundle" / f"{name}.jpg").convert("RGB").crop((0, 0, 470, 470))
        photo.save(FOLDER / "shown.png")
        panels.append(("photo", np.asarray(photo)))
        for label, size, copies in (("crop, 2 by 2", "native", 2), ("grown to 1024", "1024", 1)):
            _tile(FOLDER / "shown_tile.png", photo=FOLDER / "shown.png", size=size, seed=1)
            tile = np.tile(yardstick().load(FOLDER / "shown_tile.png"), (copies, copies, 1))
            panels.append((label, tile[: min(tile.shape[:2]), : min(tile.shape[:2])]))
    sheet("stones.jpg", panels, 3, 480)


def main(steps: int | None = None) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    photos()
    oblique()
    models(steps)
    speed()
    picture()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
