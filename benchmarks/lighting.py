"""Tiles from the yardstick's badly lit photos of each material, beside 0.2.0's.

The scores of 0.2.0 are kept in build/benchmarks; delete that folder to score them afresh.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from .harness import ROOT, SHARED, WORK, publish, released, run_jobs, yardstick

LIGHTS = ("flash", "shadow", "dapple")
MATERIALS = sorted((SHARED / "data" / "materials").glob("*.jpg"))
HERE = WORK / "lighting"


def _photo(material: Path, light: str) -> Path:
    if not (path := HERE / f"{material.stem}-{light}.png").exists():
        pixels = yardstick().badly_lit(yardstick().load(material), light)
        Image.fromarray(pixels).save(path, compress_level=1)
    return path


@cache
def _truth(material: Path) -> tuple[np.ndarray, float]:
    pixels, rule = yardstick().load(material), yardstick()
    return rule._views(pixels, rule.FAR, 0), rule._blotch(pixels.mean(2))


def _score(material: Path, tile: Path) -> list[float]:
    """The yardstick's far and blotch, without the time that its other figures take."""
    rule, (views, blotch) = yardstick(), _truth(material)
    pixels = rule.load(tile)
    far = rule.distance(rule._views(pixels, rule.FAR, 1), views)
    return [float(far), float(rule._blotch(pixels.mean(2)) - blotch)]


def scores(name: str, version: Path, light: str) -> np.ndarray:
    """(materials, 2)."""
    if version == ROOT or not (HERE / name / f"{light}.json").exists():
        tiles = {material: HERE / name / f"{material.stem}-{light}.png" for material in MATERIALS}
        common = {"size": "native", "seed": 1}
        jobs = [{"photo": _photo(m, light), "output": tile, **common} for m, tile in tiles.items()]
        run_jobs(version, "tile", jobs)
        found = [_score(material, tile) for material, tile in tiles.items()]
        (HERE / name / f"{light}.json").write_text(json.dumps(found))
    return np.array(json.loads((HERE / name / f"{light}.json").read_text()))


def change_to_scans() -> list[float]:
    """The mean change to each material, in levels of 255, when it is given whole."""
    from texgen import read_material
    from texgen.textures.preprocessing import preprocess

    scans = map(read_material, MATERIALS)
    pairs = ((scan.maps["color"], preprocess([scan]).photos[0].maps["color"]) for scan in scans)
    return [float(np.abs(before.astype(int) - after).mean()) for before, after in pairs]


def main() -> None:
    HERE.mkdir(parents=True, exist_ok=True)
    rows = []
    for light in LIGHTS:
        far, blotch = [], []
        for name, version in (("texgen", ROOT), ("0.2.0", released())):
            found = scores(name, version, light)
            far.append(f"{np.median(found[:, 0]):.3f} ({found[:, 0].max():.3f})")
            blotch.append(f"{np.median(found[:, 1]):.2f} ({found[:, 1].max():.2f})")
        rows.append([light, *far, *blotch])
    publish("lighting", [["Light", "far", "far, 0.2.0", "blotch", "blotch, 0.2.0"], *rows])
    changes = change_to_scans()
    row = [f"{changes.count(0)} of {len(changes)}", f"{max(changes):.1f}"]
    publish("even light", [["Whole scans left as they are", "Largest mean change, of 255"], row])
