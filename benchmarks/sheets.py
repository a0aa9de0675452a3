"""Slicing beside 0.2.0, tight packing beside free-tex-packer-core, and how its time grows."""

import csv
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

import numpy as np
from PIL import Image

from tests.random_sheets import Art, random_sheet
from texgen.image.reading import read_picture, rgba

from .harness import ROOT, SHARED, WORK, publish, released, texgen, timed, yardstick

OPTIONS = ("--trim", "--dedupe", "--padding", 0)
PACKERS = ("MaxRectsBin", "OptimalPacker")

# Each version slices the same arrays in a process of its own. 0.2.0 keyed the sheet in its job.
_SLICER = """import inspect, pickle, sys, time
from texgen import TexgenError, cut_sheet
from texgen.sheets.background import cleared, find_background
def cut(pixels):
    if "background" in inspect.signature(cut_sheet).parameters:
        return cut_sheet(pixels, background="found")
    return cut_sheet(cleared(pixels, key) if (key := find_background(pixels)) else pixels)
while (pixels := pickle.load(sys.stdin.buffer)) is not None:
    start = time.process_time()
    try:
        found = cut(pixels)
        answer = bool(found.grid), [tuple(box) for box, part in found.pieces if part.any()]
    except TexgenError:
        answer = None
    pickle.dump((answer, time.process_time() - start), sys.stdout.buffer)
    sys.stdout.flush()
"""
RANDOM_SHEETS = range(1_000_000, 1_000_400)  # seeds


def _real_sheets(parity: int) -> Iterator[tuple[np.ndarray, Callable]]:
    """Each sheet, and what says whether an answer is right."""
    folder, is_right = SHARED / "data" / "grids", yardstick("slicing").is_right
    rows = csv.DictReader((folder / "TRUTH.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    for row in [*rows][parity::2]:
        pixels = rgba(read_picture(folder / row["file"]))
        yield pixels, lambda _, boxes, pixels=pixels, row=row: is_right(pixels, row, boxes)


def _random_sheets() -> Iterator[tuple[np.ndarray, Callable]]:
    art = Art.read(SHARED, half=1)
    return ((s.pixels, s.is_right) for s in (random_sheet(art, seed) for seed in RANDOM_SHEETS))


def slicing() -> None:
    sets = {
        "30 real sheets, seen while designing": _real_sheets(0),
        "30 real sheets, unseen": _real_sheets(1),
        f"{len(RANDOM_SHEETS)} random sheets": _random_sheets(),
    }
    rows, command = [], [sys.executable, "-c", _SLICER]
    with ExitStack() as stack:
        slicers = {
            name: stack.enter_context(
                subprocess.Popen(command, stdin=PIPE, stdout=PIPE, cwd=folder)
            )
            for name, folder in (("texgen", ROOT), ("0.2.0", released()))
        }
        for label, sheets in sets.items():
            counts = {name: Counter() for name in slicers}
            for pixels, is_right in sheets:
                for name, slicer in slicers.items():
                    pickle.dump(pixels, slicer.stdin)
                    slicer.stdin.flush()
                    answer, seconds = pickle.load(slicer.stdout)
                    verdict = "asked" if not answer else "right" if is_right(*answer) else "wrong"
                    counts[name].update({verdict: 1, "seconds": seconds})
            for name, count in counts.items():
                figures = [count[key] for key in ("right", "asked", "wrong")]
                rows.append(
                    [label if name == "texgen" else "", name, *figures, f"{count['seconds']:.1f}"]
                )
        for slicer in slicers.values():
            pickle.dump(None, slicer.stdin)
    publish("slicing", [["Sheets", "Slicer", "Right", "Asked", "Wrong", "CPU seconds"], *rows])


def _fresh(name: str) -> Path:
    shutil.rmtree(folder := WORK / "sheets" / name, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _cells(folder: Path, seconds: float) -> list[str]:
    sizes = [Image.open(path).size for path in folder.glob("*.png")]
    pages = ", ".join(f"{w}×{h}" for w, h in sizes)
    return [pages, f"{sum(w * h for w, h in sizes):,}", f"{seconds:.1f}"]


def _ours(frames: Path, out: Path) -> float:
    return np.median(
        [texgen("pack", frames, *OPTIONS, "-o", out / "ours.png")[0] for _ in range(3)]
    )


def packing() -> None:
    shooter, creatures = _fresh("shooter"), _fresh("creatures")
    texgen("slice", SHARED / "data" / "sheets" / "packed_spaceshooter.png", "-o", shooter)
    (shooter / "frames.json").unlink()
    sources = [
        p for kind in ("monsters", "items") for p in sorted((SHARED / "data" / kind).rglob("*.png"))
    ]
    for number, path in enumerate(sources):
        shutil.copy(path, creatures / f"s{number}x.png")
    rows = []
    for label, frames in (("space-shooter sprites", shooter), ("monsters and items", creatures)):
        label, out = f"{len(list(frames.iterdir())):,} {label}", _fresh("out")
        rows.append([label, "texgen", *_cells(out, _ours(frames, out))])
        for packer in PACKERS:
            command = [
                "node",
                ROOT / "tests" / "readers" / "pack.js",
                frames,
                _fresh("out"),
                packer,
            ]
            seconds = timed(
                lambda command=command: subprocess.run(command, check=True, capture_output=True)
            )
            rows.append(["", f"free-tex-packer, {packer}", *_cells(out, seconds)])
    publish("packing", [["Frames", "Packer", "Page", "Pixels", "Seconds"], *rows])

    rows, random = [], np.random.default_rng(0)
    pictures = [np.asarray(Image.open(path).convert("RGBA")) for path in sources]
    for count in (2_000, 20_000):
        frames, out = _fresh("many"), _fresh("out")
        for number in range(count):  # recoloured, so that no two are stored as one
            pixels = pictures[number % len(pictures)] ^ np.uint8([*random.integers(16, size=3), 0])
            Image.fromarray(pixels).save(
                frames / f"run{number // 8}_{number % 8}.png", compress_level=1
            )
        rows.append([f"{count:,}", *_cells(out, _ours(frames, out))])
    publish("many frames", [["Frames", "Page", "Pixels", "Seconds"], *rows])


def main() -> None:
    slicing()
    packing()
