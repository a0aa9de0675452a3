"""Train on nine materials, and score the SGAN-led tile beside its two rivals.

Runs are kept in build/benchmarks and only exported again; delete that folder to train afresh.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from texgen import generate_tile, load_model
from texgen.image.resampling import resize
from texgen.models.bundled import QUILTING_GRAPH
from texgen.models.session import open_session
from texgen.textures.exemplar import prepare
from texgen.textures.quilting import noise_layout, quilt
from texgen.textures.set_reading import read_photo
from texgen.textures.texture_sets import find_photos
from texgen.textures.tiling import fitting_side

from .harness import SHARED, WORK, publish, texgen, yardstick

MATERIALS = (
    *("bark", "gravel", "leaves", "rock_cliff", "rust_metal", "stone_wall"),
    *("bricks_040", "bricks_066", "fabric_plaid"),
)
SIDE, SEEDS = 2048, (1, 2, 3)
# How each figure's seeds are combined, and which way is worse.
FIGURES = {
    "seam": max,
    "detail": min,
    "repeat": max,
    "mirror": max,
    "near": np.mean,
    "far": np.mean,
}


def photo_of(name: str) -> Path:
    return SHARED / "data" / "materials" / f"{name}.jpg"


def trained(name: str, detail: bool) -> tuple[Path, float]:
    """The model, and the seconds that the whole command took."""
    model = WORK / f"{name}{'' if detail else '_network'}.onnx"
    clock = model.with_suffix(".seconds")
    if clock.exists():
        texgen("export", model.with_suffix(".run"), "-o", model)
    else:
        alone = [] if detail else ["--no-detail", "--minutes", 1]
        command = ["train", "sgan", photo_of(name), "--seed", 0, "--device", "cpu", "-o", model]
        clock.write_text(str(texgen(*command, *alone, "--force")[0]))
    return model, float(clock.read_text())


def model_tiles(path: Path) -> list[np.ndarray]:
    model = load_model(path, "cpu")
    return [generate_tile(model, SIDE, seed).maps["color"] for seed in SEEDS]


def noise_led_tiles(name: str) -> list[np.ndarray]:
    exemplar = prepare([read_photo(find_photos([photo_of(name)])[0])])
    stage = open_session(QUILTING_GRAPH.read_bytes(), "quilting", "cpu")
    shape = tuple(fitting_side(SIDE, 1, exemplar.waves, axis) for axis in (0, 1))
    tiles = (
        quilt(stage, exemplar, noise_layout(exemplar, shape, np.random.default_rng(seed)), shape)
        for seed in SEEDS
    )
    return [resize(tile.maps["color"], (SIDE, SIDE), wrap=True) for tile in tiles]


def main() -> None:
    main_rows, rival_rows = {}, {}
    for name in MATERIALS:
        model, seconds = trained(name, detail=True)
        tiles = {
            "network": model_tiles(trained(name, detail=False)[0])[:1],
            "noise": noise_led_tiles(name),
            "sgan": model_tiles(model),
        }
        judge, scores = yardstick().Yardstick(yardstick().load(photo_of(name))), {}
        for method, drawn in tiles.items():
            Image.fromarray(drawn[0]).save(WORK / f"{name}_{method}.png", compress_level=1)
            each = [judge.score(tile) for tile in drawn]
            scores[method] = {key: how([s[key] for s in each]) for key, how in FIGURES.items()}
        print(name, scores, file=sys.stderr, flush=True)
        main_rows[name] = [seconds, *scores["sgan"].values()]
        rival_rows[name] = [scores[method][key] for key in ("near", "far") for method in tiles]

    publish("quality", _table(["training, s", *FIGURES], main_rows))
    methods = ("network alone", "noise-led", "SGAN-led")
    publish("rivals", _table([f"{k}: {m}" for k in ("near", "far") for m in methods], rival_rows))


def _table(columns: list[str], rows: dict[str, list[float]]) -> list[list[str]]:
    figures = np.array(list(rows.values()))
    worst = [
        figures[:, i].min() if c == "detail" else figures[:, i].max() for i, c in enumerate(columns)
    ]
    rows = rows | {"**median**": np.median(figures, 0), "**worst**": worst}
    places = [0 if "training" in c else 2 if c in ("seam", "detail") else 3 for c in columns]
    body = [[k, *(f"{x:.{p}f}" for x, p in zip(v, places, strict=True))] for k, v in rows.items()]
    return [["Material", *columns], *body]
