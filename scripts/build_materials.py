"""Rebuild the bundled materials: python scripts/build_materials.py PHOTOS [NAME...]

PHOTOS is a folder with the files that scripts/materials/library.toml names, and their CREDITS.tsv.
Runs are kept in build/materials. One whose exemplar has not changed is only exported again.
"""

import csv
import shutil
import sys
from pathlib import Path

from materials.exemplar import Row, exemplar, read_table

from texgen.engines.writers import MaterialFiles
from texgen.jobs import run_job
from texgen.jobs.writing import WriteOptions, open_output
from texgen.models.bundled import MATERIALS
from texgen.progress import SILENT
from texgen.textures.texture_sets import find_photos
from texgen_training.checkpoint import NAME, read_checkpoint
from texgen_training.sgan.learner import Sgan

RUNS = Path(__file__).parents[1] / "build" / "materials"


def build(name: str, row: Row, photos: Path, runs: Path) -> Path:
    """The model, in `runs`."""
    material, color = exemplar(name, row, photos), runs / name / f"{name}.png"
    with open_output(WriteOptions(force=True), [], SILENT) as output:
        MaterialFiles.at(color, material.maps, None).add_to(output, color, "tile", material)
    model, saved = runs / f"{name}.onnx", runs / f"{name}.run" / NAME
    learned = read_checkpoint(saved).facts["run"]["data_digest"] if saved.exists() else None
    resume = learned == Sgan.data_digest(find_photos([color]))
    if learned and not resume:
        shutil.rmtree(saved.parent)
    sources = [each for each in read_credits(photos) if each["file"] in row.photos]
    credit = "; ".join(dict.fromkeys(f"{each['author']}, {each['licence']}" for each in sources))
    options = {"data": [color], "output": model, "credit": credit, "resume": resume}
    options |= {"keep_lighting": True, "steps": row.steps, "seed": 0, "device": "cpu"}
    if run_job("train sgan", options).interrupted:
        sys.exit(130)
    return model


def read_credits(photos: Path) -> list[dict[str, str]]:
    with (photos / "CREDITS.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write_credits(table: dict[str, Row], photos: Path) -> None:
    """A line for each file that is used, scanned maps included, with the materials made of it."""
    lines = ["file\tauthor\tlicence\ttaken_from\tmaterials"]
    for source in read_credits(photos):
        stem = Path(source["file"]).stem
        if users := [name for name, row in table.items() if stem in _stems(row)]:
            lines.append("\t".join([*source.values(), " ".join(users)]))
    (MATERIALS / "CREDITS.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _stems(row: Row) -> set[str]:
    suffixes = ("", "_roughness", "_normal") if row.scan else ("", "_roughness")
    return {Path(photo).stem + suffix for photo in row.photos for suffix in suffixes}


def main(photos: str, *names: str) -> None:
    table = read_table()
    for name in names or table:
        print(shutil.copy(build(name, table[name], Path(photos), RUNS), MATERIALS), flush=True)
    write_credits(table, Path(photos))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
