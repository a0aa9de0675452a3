"""Estimated maps against scans that the network has not seen, beside 0.2.0's rules."""

import shutil
from pathlib import Path

from PIL import Image

from .harness import ROOT, SHARED, WORK, publish, released, run_jobs, yardstick

SCANS = SHARED / "data" / "scans" / "test"
HERE = WORK / "relief"
ABLATION = WORK / "no_adversarial.onnx"  # the same run with `adversarial_weight` 0, if it is there
VIEWS = ("plain", "lit")


def pictures() -> list[Path]:
    if not (folder := HERE / "pictures").exists():
        folder.mkdir(parents=True)
        for scan in (path for path in SCANS.iterdir() if path.is_dir()):
            Image.open(scan / "color.jpg").convert("RGB").save(folder / f"{scan.name}-plain.png")
            Image.fromarray(yardstick("relief").photo(scan)).save(folder / f"{scan.name}-lit.png")
    return sorted(folder.glob("*.png"))


def scores(name: str, version: Path, **options: object) -> list[dict[str, float]]:
    """For each view. `maps_onnx` among the options scores another model."""
    shutil.rmtree(HERE / name, ignore_errors=True)
    jobs = [{"tile": path, "output": HERE / name, **options} for path in pictures()]
    run_jobs(version, "maps", jobs)
    return [yardstick("relief").score(SCANS, HERE / name, view) for view in VIEWS]


def main() -> None:
    found = {"texgen": scores("texgen", ROOT), "0.2.0": scores("0.2.0", released())}
    if ABLATION.exists():
        found["No adversarial loss"] = scores("ablation", ROOT, maps_onnx=ABLATION)
    rows = [
        [name, view, *(f"{figure:.2f}" if figure > 1 else figure for figure in views[i].values())]
        for i, view in enumerate(VIEWS)
        for name, views in found.items()
    ]
    publish("relief", [["Method", "Picture", *found["texgen"][0]], *rows])
