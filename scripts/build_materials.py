"""Rebuild the bundled materials: python scripts/build_materials.py PHOTOS [NAME...]

PHOTOS is a folder with the files that texgen/models/materials/CREDITS.tsv lists. Runs are kept in
build/materials, so a second call only exports them again.
"""

import csv
import shutil
import sys
from pathlib import Path

from texgen.jobs import run_job
from texgen.models.bundled import MATERIALS

STEPS = 2000
RUNS = Path(__file__).parents[1] / "build" / "materials"


def build(photo: Path, credit: str) -> None:
    model = RUNS / f"{photo.stem}.onnx"
    resume = (model.with_suffix(".run") / "checkpoint.safetensors").exists()
    options = {"data": [photo], "output": model, "credit": credit, "resume": resume}
    result = run_job("train sgan", options | {"steps": STEPS, "seed": 0, "device": "cpu"})
    if result.interrupted:
        sys.exit(130)
    shutil.copy(model, MATERIALS)
    print(result.lines[0], flush=True)


def main(photos: str, *names: str) -> None:
    with (MATERIALS / "CREDITS.tsv").open(encoding="utf-8") as file:
        rows = {Path(row["file"]).stem: row for row in csv.DictReader(file, delimiter="\t")}
    for name in names or [name for name in rows if not name.endswith(("_normal", "_roughness"))]:
        row = rows[name]
        build(Path(photos, row["file"]), f"{row['author']}, {row['licence']}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
