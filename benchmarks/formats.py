"""The cases about file formats, through the command, for this texgen and for 0.2.0."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from .harness import ROOT, SHARED, publish

CASES = SHARED / "cases"
RED = (150, 90)  # the least red, and the most blue, of a hat


class Run:
    def __init__(self, checkout: Path, folder: Path) -> None:
        self.checkout, self.folder = checkout, folder

    def __call__(self, command: str, case: str, *options: str) -> str:
        words = [sys.executable, "-m", "texgen", command, str(CASES / case), *options]
        environment = os.environ | {"PYTHONPATH": str(self.checkout)}
        return subprocess.run(
            words, cwd=self.folder, env=environment, capture_output=True, text=True
        ).stderr

    def frames(self, case: str, command: str = "slice") -> tuple[dict, dict]:
        """Pixels by name, and each animation's length. Both are empty if it failed."""
        out = Path(tempfile.mkdtemp(dir=self.folder))
        self(command, case, "-o", str(out), *["--format", "frames"] * (command == "pack"))
        if not (out / "frames.json").exists():
            return {}, {}
        record = json.loads((out / "frames.json").read_bytes())["texgen"]
        pixels = {
            e["name"]: np.array(Image.open(out / e["key"]).convert("RGBA"))
            for e in record["frames"]
        }
        return pixels, {each["name"]: len(each["frames"]) for each in record["animations"]}

    def tile_mean(self, case: str) -> float:
        self("tile", case, "--size", "128", "--seed", "1", "-o", "tile.png")
        return float(np.mean(Image.open(self.folder / "tile.png").convert("RGB")))


def skipped_types(run: Run) -> bool:
    run("tile", "skipped-types/photos", "--size", "128", "-o", "tiles")
    counts = [len(run.frames(f"skipped-types/{name}", "pack")[0]) for name in ("apng", "frames")]
    is_refused = "raw" in run("tile", "skipped-types/photo.dng", "--size", "128")
    return len(list(run.folder.glob("tiles/*.png"))) == 5 and counts == [3, 3] and is_refused


def split_layers(run: Run) -> bool:
    frames, animations = run.frames("aseprite-split-layers/hero.png")
    has_hat = [((f[..., 0] > RED[0]) & (f[..., 2] < RED[1])).any() for f in frames.values()]
    return animations == {"idle": 2, "walk": 2} and has_hat == [True] * 4


def polygons(run: Run) -> bool:
    frames = run.frames("polygon-atlas/shapes.png")[0].values()
    return [len(np.unique(each[each[..., 3] > 0], axis=0)) for each in frames] == [1, 1]


def libgdx(run: Run) -> bool:
    frames, animations = run.frames("libgdx-atlas/hero.png")
    upright = run.frames("animate-digit-names/hero.png")[0].get("attack10002")  # the same pose
    is_upright = np.array_equal(frames.get("walk_2"), upright)
    return animations == {"walk": 4} and is_upright


CHECKS = {
    "colour": lambda run: all(
        abs(run.tile_mean(f"colour/{n}") - 97) < 2 for n in ("lin.tif", "lin16.png")
    ),
    "skipped-types": skipped_types,
    "aseprite-tags": lambda run: (
        [run.frames(f"aseprite-tags/{name}/hero.png")[1] for name in ("ignore-empty", "one-tag")]
        == [{"blink": 2, "walk": 3}, {"jump": 2}]
    ),
    "aseprite-duplicate-keys": lambda run: (
        len(run.frames("aseprite-duplicate-keys/hero.png")[0]) == 4
    ),
    "aseprite-split-layers": split_layers,
    "aseprite-slices": lambda run: (
        [*run.frames("aseprite-slices/icons.png")[0]] == ["blue", "red", "hat"]
    ),
    "animate-digit-names": lambda run: (
        run.frames("animate-digit-names/hero.png")[1] == {"attack1": 3, "attack2": 3}
    ),
    "polygon-atlas": polygons,
    "libgdx-atlas": libgdx,
}


def main() -> None:
    rival = os.environ.get("TEXGEN_RIVAL")
    checkouts = {"texgen": ROOT} | ({"0.2.0": Path(rival)} if rival else {})
    rows = [["Case", *checkouts]]
    for name, check in CHECKS.items():
        rows.append([f"`{name}`"])
        for checkout in checkouts.values():
            with tempfile.TemporaryDirectory() as folder:
                rows[-1].append("right" if check(Run(checkout, Path(folder))) else "wrong")
    publish("formats", rows)
