"""What `texgen check` refuses and passes, beside 0.2.0's."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from .harness import ROOT, SHARED, WORK, publish, released, run_jobs

FOLDER = WORK / "checking"
# Of 0.2.0's tiles of the raw photos, seen 2 by 2: model-labelled.
UNUSABLE = (
    "brick_diagonal_shadow",
    "concrete_flash",
    "metal_diamond_plate_blue",
    "pavers_interlocking_shadow",
    "pavers_perspective",
    "paving_slabs_oblique",
    "planks_dark_vignette",
    "plaster_rough_flash",
    "tiles_diagonal_moss",
    "wood_table_flash",
)

_WORKER = """import json, sys
import numpy as np
from PIL import Image
from texgen import check_tile
tiles = (np.asarray(Image.open(path).convert("RGB")) for path in sys.argv[1:])
json.dump([check_tile(tile).faults for tile in tiles], sys.stdout)"""


def _saved(name: str, pixels: np.ndarray) -> Path:
    Image.fromarray(pixels).save(path := FOLDER / f"{name}.png", compress_level=1)
    return path


def _pooled(path: Path) -> Path:
    """Seamless light, which is half as bright in its hollows."""
    color = np.asarray(Image.open(path).convert("RGB"))
    y, x = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in color.shape[:2]), indexing="ij")
    light = 0.75 + 0.125 * (np.cos(y + 1) + np.cos(x + 2))
    return _saved(f"light_{path.stem}", (color * light[..., None] ** (1 / 2.2)).astype(np.uint8))


def _swelling(path: Path) -> Path:
    """Seamless, and twice as tall in one part as in another."""
    tile = Image.open(path).convert("RGB")
    phase = np.arange(tile.height) / tile.height
    rows = 4 * tile.height * (phase + np.sin(2 * np.pi * phase) / (6 * np.pi))
    fine = np.asarray(tile.resize((tile.width, 4 * tile.height)))
    return _saved(f"scale_{path.stem}", fine[rows.astype(int)])


def _old_tile(source: Path) -> Path:
    if not (path := FOLDER / f"{source.stem}.png").exists():
        photo = Image.open(source).convert("RGB")
        photo.thumbnail((1024, 1024))
        job = {"photo": _saved("photo", np.asarray(photo)), "seed": 1, "output": path}
        run_jobs(released(), "tile", [job])
    return path


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    data = SHARED / "data"
    materials = sorted(data.glob("materials/*.jpg"))
    scans = sorted([*data.glob("pbr/*/color.jpg"), *data.glob("scans/test/*/color.jpg")])
    photos = [data / "photos" / f"{name}.jpg" for name in UNUSABLE]
    groups = {
        "True scans": materials + scans,
        "Pools of light": [*map(_pooled, materials[::2])],
        "A scale that doubles": [*map(_swelling, materials[::2])],
        "0.2.0's unusable tiles of photos": [*map(_old_tile, photos)],
    }
    rows = []
    for group, paths in groups.items():
        rows.append([group, len(paths)])
        for version in (ROOT, released()):
            command = [sys.executable, "-c", _WORKER, *paths]
            found = json.loads(subprocess.check_output(command, cwd=version))
            rows[-1].append(sum(map(bool, found)))
            if version == ROOT:
                for path, faults in zip(paths, found, strict=True):
                    if bool(faults) == (group == "True scans"):
                        print(path.parent.name, path.stem, *faults)
    publish("checking", [["Tiles", "Count", "Refused", "By 0.2.0"], *rows])
