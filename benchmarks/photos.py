"""Photo to tile, beside img2texture and G'MIC, on the yardstick's awkward photo of each material.

The peers' scores are kept in build/benchmarks; delete that folder to score them afresh.
"""

import json
from functools import partial
from pathlib import Path

import gmic
import numpy as np
from img2texture import image_to_seamless
from PIL import Image

from texgen.jobs import run_job

from .harness import SHARED, WORK, publish, texgen, timed, yardstick

FIGURES = ("seam", "detail", "blotch", "repeat", "mirror", "near", "far")
MATERIALS = sorted((SHARED / "data" / "materials").glob("*.jpg"))
TIMED = ("bark", "bricks_066", "fabric_plaid", "rust_metal", "tiles_049")
SLOW_PEER = "G'MIC `frame_seamless 32,9,0,100`"


def awkward(material: Path) -> Path:
    path = WORK / "awkward" / f"{material.stem}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(yardstick().photo(yardstick().load(material))).save(path)
    return path


def _ours(size: str, photo: Path, output: Path) -> None:
    run_job("tile", {"photo": photo, "size": size, "seed": 1, "output": output})


def _gmic(command: str, photo: Path, output: Path) -> None:
    gmic.run(f'verbose -1 input "{photo}" {command} cut 0,255 output "{output}"')


def _img2texture(photo: Path, output: Path) -> None:
    image_to_seamless(Image.open(photo), overlap=0.25).save(output)


OURS = {"texgen, native": partial(_ours, "native"), "texgen, 2048²": partial(_ours, "2048")}
PEERS = {
    "img2texture, overlap 0.25": _img2texture,
    SLOW_PEER: partial(_gmic, "frame_seamless 32,9,0,100"),
    "G'MIC `periodize_poisson`": partial(_gmic, "periodize_poisson"),
}


def quality() -> None:
    scores = {method: [] for method in OURS | PEERS}
    for material in MATERIALS:
        photo, judge = awkward(material), yardstick().Yardstick(yardstick().load(material))
        for number, (method, make) in enumerate((OURS | PEERS).items()):
            tile = photo.with_stem(f"{photo.stem}_{number}")
            if method in OURS or not tile.with_suffix(".json").exists():
                make(photo, tile)
                pixels = yardstick().load(tile)
                score = judge.score(pixels) | {"area": pixels.size / yardstick().load(photo).size}
                tile.with_suffix(".json").write_text(json.dumps(score))
            scores[method].append(json.loads(tile.with_suffix(".json").read_text()))

    def summary(each: list[dict[str, float]], key: str) -> str:
        values, places = [score[key] for score in each], 3 if key in FIGURES[3:] else 2
        worst = min(values) if key in ("detail", "area") else max(values)
        return f"{np.median(values):.{places}f} ({worst:.{places}f})"

    columns = (*FIGURES, "area")
    rows = [[method, *(summary(each, key) for key in columns)] for method, each in scores.items()]
    publish("photos", [["Method", *columns], *rows])


def speed() -> None:
    output, rows, peer = WORK / "timed.png", [], []
    for material in (path for path in MATERIALS if path.stem in TIMED):
        photo = awkward(material)
        peer.append(timed(partial(PEERS[SLOW_PEER], photo, output)))
        inside = np.median([timed(partial(_ours, "native", photo, output)) for _ in range(3)])
        whole = np.median(
            [texgen("tile", photo, "--size", "native", "-o", output)[0] for _ in range(3)]
        )
        rows.append([peer[-1], inside, peer[-1] / inside, whole, peer[-1] / whole])
    named = zip([*TIMED, "**median**"], [*rows, np.median(rows, 0)], strict=True)
    head = ["Photo", "G'MIC, s", "texgen, s", "Times faster", "Whole command, s", "Times faster"]
    publish("photo speed", [head, *([name, *(f"{x:.2f}" for x in row)] for name, row in named)])


def main() -> None:
    quality()
    speed()
