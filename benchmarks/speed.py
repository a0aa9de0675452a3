"""Time and memory beside the published generator. Run `quality` first, and nothing beside."""

from functools import partial
from statistics import median

import numpy as np
import onnxruntime

from texgen import bundled_path, generate_tile, load_model
from texgen.image.writing import write_picture
from texgen.textures.tiling import tile_inputs

from . import published_sgan
from .harness import WORK, publish, texgen, timed

SIDE, ROUNDS = 2048, 5
MODELS = {
    "gravel": WORK / "gravel.onnx",
    "bricks_066": WORK / "bricks_066.onnx",
    "bundled bricks": bundled_path("bricks"),
    "bundled sand": bundled_path("sand"),
    "gravel, `--no-detail`": WORK / "gravel_network.onnx",
}
OUT = WORK / "speed.png"


def typical(measure) -> float:
    measure()  # warms the caches
    return median(measure() for _ in range(ROUNDS))


def command(model, side: int) -> tuple[float, float]:
    return texgen(
        "tile", "--onnx", model, "--size", side, "--seed", 1, "--device", "cpu", "-o", OUT
    )


def main() -> None:
    session = onnxruntime.InferenceSession(
        published_sgan.graph(), providers=["CPUExecutionProvider"]
    )
    peer = typical(partial(timed, partial(published_sgan.tile, session, SIDE)))
    del session
    rows = [["Model", "Generation, s", "Times faster", "Whole command, s", "Times faster"]]
    rows.append(["published SGAN, noise repeated 2×2", f"{peer:.2f}", "", "", ""])
    for name, path in MODELS.items():
        ours = typical(partial(timed, partial(generate_tile, load_model(path, "cpu"), SIDE)))
        whole = typical(lambda path=path: command(path, SIDE)[0])
        rows.append(
            [name, f"{ours:.2f}", f"{peer / ours:.1f}", f"{whole:.2f}", f"{peer / whole:.1f}"]
        )
    publish("speed", rows)

    sides = (2048, 4096, 8192)
    rows = [["Model", *(f"{side}²" for side in sides)]]
    for name, path in MODELS.items():
        rows.append([name, *("{:.1f} s, {:.0f} MB".format(*command(path, side)) for side in sides)])
    publish("growth", rows)

    path, tile = MODELS["gravel"], generate_tile(load_model(MODELS["gravel"]), SIDE).maps["color"]
    model = load_model(path, "cpu")
    parts = {
        "start Python and the command line": lambda: texgen("--version")[0],
        "load the model": partial(timed, partial(load_model, path, "cpu")),
        "draw the layout and choose windows": partial(timed, partial(_plan_only, model)),
        "all of generation": partial(timed, partial(generate_tile, model, SIDE)),
        "write the PNG": partial(timed, partial(write_picture, OUT, tile)),
    }
    publish("profile", [["Part", "Seconds"], *([k, f"{typical(v):.2f}"] for k, v in parts.items())])


def _plan_only(model) -> None:
    model.session.run(seed=np.array(0), **tile_inputs((SIDE, SIDE), (0, 0, 1, 1), [0]))
