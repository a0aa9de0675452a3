"""Painting the eight characters: from all their key frames and from five."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy import ndimage

from texgen import describe_model
from texgen.painting.character import codes
from texgen.painting.paints import tones

from .harness import SHARED, WORK, publish, texgen, yardstick

OUT, CHARACTERS = WORK / "painting", SHARED / "data" / "characters"
NAMES = sorted(path.name for path in CHARACTERS.glob("*/") if path.is_dir())
FEW, FEW_MINUTES = 5, 1


def split(name: str) -> Path:
    if not (folder := OUT / name).exists():
        yardstick("painting").split(CHARACTERS / name, folder)
    return folder


def marks(name: str, model: Path) -> dict[str, float]:
    """The yardstick's; then by region and by tone, as the model derived them; then by area."""
    stick, folder, painted = yardstick("painting"), split(name), model.with_suffix("")
    texgen("paint", folder / "test" / "lines", "--onnx", model, "-o", painted, "--force")
    character = describe_model(model).character
    colours, flats = character.colours("painted"), character.colours("regions")
    region_of = dict(zip(codes(colours).tolist(), codes(flats).tolist(), strict=True))
    tone_of = dict(zip(codes(colours).tolist(), tones(colours, flats).tolist(), strict=True))
    rows, rights = [], []
    for path in sorted((folder / "test" / "lines").iterdir()):
        free = stick.load(path)[..., 3] == 0
        both = [codes(stick.load(f / path.name)) for f in (painted, folder / "test" / "painted")]
        regions = [np.vectorize(lambda code: region_of.get(code, code))(each) for each in both]
        shades = [np.vectorize(lambda code: tone_of.get(code, 99))(each) for each in both]
        is_right, judged = regions[0] == regions[1], free & np.any(both, 0)
        rights.append((both[0] == both[1])[judged].mean())
        areas, count = ndimage.label(free & (both[1] > 0))
        shares = ndimage.mean(is_right, areas, np.arange(count) + 1)
        is_shaded = (shades[0] == shades[1]) & np.all(both, 0)
        rows.append(
            [is_right[judged].mean(), is_shaded[judged].mean(), (shares < 0.5).sum(), count]
        )
    own = dict(zip(("regions", "shading", "wrong", "areas"), np.mean(rows, 0), strict=True))
    return stick.score(folder, painted) | own | {"median frame": np.median(rights)}


def table(rows: dict[str, dict[str, float]], columns: dict[str, str]) -> list[list[str]]:
    mean = {key: np.mean([row[key] for row in rows.values()]) for key in columns}
    return [
        [name, *(format(row[key], style) for key, style in columns.items())]
        for name, row in (rows | {"**mean**": mean}).items()
    ]


def in_pairs(work) -> dict:
    """Each character's result. Two run at once, on a core each."""
    for name in NAMES:
        split(name)
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        with ThreadPoolExecutor(2) as pool:
            return dict(zip(NAMES, pool.map(work, NAMES), strict=True))
    finally:
        del os.environ["OMP_NUM_THREADS"]


def _trained(name: str, data: Path, model: Path, *options: object) -> dict[str, float]:
    texgen("train", "pix2pix", data, "--seed", 0, "--device", "cpu", "-o", model, *options)
    return marks(name, model)


def _from_all(name: str) -> dict[str, float]:
    return _trained(name, split(name) / "train", OUT / f"{name}_all.onnx")


def _from_few(name: str) -> dict[str, float]:
    shutil.rmtree(few := OUT / f"{name}_few_frames", ignore_errors=True)
    shutil.copytree(split(name), few)
    for layer in ("lines", "painted"):
        files = sorted((few / "train" / layer).iterdir())
        for path in set(files) - {files[(2 * i + 1) * len(files) // (2 * FEW)] for i in range(FEW)}:
            path.unlink()
    found = _trained(name, few / "train", OUT / f"{name}_few.onnx", "--minutes", FEW_MINUTES)
    return found | {"baseline": yardstick("painting").score(few, OUT / f"{name}_few")["baseline"]}


def main() -> None:
    columns = dict.fromkeys(["right", "baseline", "median frame", "regions", "shading"], ".3f")
    columns |= {"wrong": ".1f", "areas": ".0f"}
    head = ["Character", *list(columns)[:5], "areas wrong", "of"]
    publish("painting", [head, *table(in_pairs(_from_all), columns)])
    publish("painting from five", [head, *table(in_pairs(_from_few), columns)])
