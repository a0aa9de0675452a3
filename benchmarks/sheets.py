"""Tight packing beside free-tex-packer-core, and how its time grows."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from .harness import ROOT, SHARED, WORK, publish, texgen, timed

OPTIONS = ("--trim", "--dedupe", "--padding", 0)
PACKERS = ("MaxRectsBin", "OptimalPacker")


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


def main() -> None:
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
