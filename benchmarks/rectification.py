"""Rectification against known cameras, beside 0.2.0's.

Each version warps two ramps along with the photo, which tell where its pixels came from.
"""

import pickle
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from texgen import Material
from texgen.textures.rectification import analyse, auto_rectify, estimate_view

from .harness import ROOT, SHARED, WORK, publish, released, yardstick
from .oblique_views import oblique, rotation, square_on

FOLDER = WORK / "rectification"
SEEDS = (1, 2, 3)
COURSED = ("bricks", "planks", "tiles", "fabric", "ashlar", "herringbone")  # by their names

# photos -> for each, "stopped", "untouched", or a grid of the result's sources and its shape
_WORKER = """import pickle, sys
import numpy as np
from texgen import Material, TexgenError
if sys.argv[2] == "0.2.0":
    from texgen.textures.tidying import tidy
    rectified = lambda photo: tidy([photo], False).photos[0]
else:
    from texgen.textures.rectification import auto_rectify as rectified
def sources(color):
    y, x = np.indices((*color.shape[:2], 1), np.float32)[:2]
    try:
        flat = rectified(Material({"color": color, "height": y, "roughness": x}))
    except TexgenError:
        return "stopped"
    if flat.maps["height"] is y:
        return "untouched"
    at = np.ix_(*((np.linspace(0.15, 0.85, 5) * n).astype(int) for n in flat.shape))
    return np.dstack([flat.maps[name][at] for name in ("roughness", "height")]), flat.shape
with open(sys.argv[1], "rb") as file:
    pickle.dump([sources(color) for color in pickle.load(file)], sys.stdout.buffer)"""


def _run(photos: list[np.ndarray]) -> dict[str, list]:
    (FOLDER / "photos.pickle").write_bytes(pickle.dumps(photos))
    command = [sys.executable, "-c", _WORKER, FOLDER / "photos.pickle"]
    return {
        name: pickle.loads(subprocess.check_output([*command, name], cwd=version))
        for name, version in (("texgen", ROOT), ("0.2.0", released()))
    }


def _errors(result, shape: tuple[int, ...], to_ground: np.ndarray) -> tuple[float, float, float]:
    """In the middle 70% of a result: the range of its scale and its worst stretch, in percent, and
    how many degrees the ground's rows or columns are off level at worst."""
    if isinstance(result, str):
        steps = np.meshgrid(*(np.linspace(0.15, 0.85, 5) * n for n in shape[1::-1]))
        result = np.dstack(steps), shape[:2]
    sources, sides = result
    points = (sources + 0.5 - np.array(shape[1::-1]) / 2) / np.hypot(*shape[:2])
    ground = points @ to_ground[:, :2].T + to_ground[:, 2]
    down, across = ((np.linspace(0.15, 0.85, 5) * n).astype(int) for n in sides)
    jacobians = np.stack(
        np.gradient(ground[..., :2] / ground[..., 2:], down, across, axis=(0, 1)), 3
    )
    jacobians = jacobians[..., ::-1]
    longer, shorter = np.moveaxis(np.linalg.svd(jacobians, compute_uv=False), 2, 0)
    scales = np.sqrt(longer * shorter)
    rows = np.linalg.inv(jacobians)[..., 0]
    slopes = (np.degrees(np.arctan2(rows[..., 1], rows[..., 0])) + 45) % 90 - 45
    stretch = (longer / shorter).max()
    return 100 * (scales.max() / scales.min() - 1), 100 * (stretch - 1), np.abs(slopes).max()


def _oblique_paving(kind: str, seed: int) -> tuple[Path, np.ndarray]:
    """The yardstick's photo, and the camera that it draws from that seed."""
    if not (path := FOLDER / f"{kind}{seed}.png").exists():
        Image.fromarray(yardstick("stones").oblique(kind, seed)).save(path)
    rng = np.random.default_rng([seed, 99])
    tilt, turn = np.radians(rng.uniform(25, 40)), rng.uniform(0, np.pi)
    tilted = [[1, 0, 0], [0, 1 / np.cos(tilt), 0], [0, np.tan(tilt) / (0.8 * 26 / 34.6), 1]]
    return path, rotation(turn) @ tilted


@cache
def _scans() -> dict[str, Path]:
    flat = {path.stem: path for path in sorted(SHARED.glob("data/materials/*.jpg"))}
    return flat | {f"{p.parent.name}, lit": p for p in sorted(SHARED.glob("data/pbr/*/color.jpg"))}


def _spread(values: list[float], digits: int) -> str:
    return (
        "{:.{n}f} ({:.{n}f})".format(*np.quantile(values, [0.5, 0.9]), n=digits) if values else ""
    )


def views() -> None:
    shots = []  # group, name, pixels, to_ground
    for name, path in _scans().items():
        shot = oblique(path, 1)
        group = "Scans with courses" if name.startswith(COURSED) else "Other scans"
        shots.append((group, name, shot.pixels, shot.to_ground))
    for kind in yardstick("stones").KINDS:
        group = "Flagstones, cobbles" if kind in ("flagstones", "cobbles") else "Regular pavings"
        for path, to_ground in (_oblique_paving(kind, seed) for seed in SEEDS):
            shots.append((group, path.stem, np.asarray(Image.open(path)), to_ground))
    found, rows = _run([shot[2] for shot in shots]), []
    for group in sorted({shot[0] for shot in shots}, reverse=True):
        for version, results in found.items():
            mine = [(s, r) for s, r in zip(shots, results, strict=True) if s[0] == group]
            errors = {s[1]: _errors(r, s[2].shape, s[3]) for s, r in mine}
            if version == "texgen":
                print(*(f"{name} {np.round(each, 1)}" for name, each in errors.items()), sep="\n")
            warped = sum(not isinstance(result, str) for _, result in mine)
            scale, stretch, _ = map(list, zip(*errors.values(), strict=True))
            slopes = [each[2] for name, each in errors.items() if name.startswith(COURSED)]
            figures = _spread(scale, 1), _spread(stretch, 1), _spread(slopes, 2)
            rows.append([group, version, f"{warped} of {len(mine)}", *figures])
    publish("views", [["Photos", "", "Warped", "Scale, %", "Stretch, %", "Slope, °"], *rows])


def false_warps() -> None:
    stones = yardstick("stones")
    tests = sorted(SHARED.glob("data/scans/test/*/color.jpg"))
    groups = {
        "Crops of scans": {n: square_on(p, 1) for n, p in _scans().items()}
        | {p.parent.name: square_on(p, 1) for p in tests},
        "Pavings": {f"{k}{s}": stones.photo(k, s) for k in stones.KINDS for s in SEEDS},
    }
    rows = []
    for group, photos in groups.items():
        rows.append([group, len(photos)])
        for version, results in _run(list(photos.values())).items():
            pairs = zip(photos, results, strict=True)
            touched = [n for n, r in pairs if not isinstance(r, str) or r == "stopped"]
            print(version, touched)
            rows[-1].append(len(touched))
    publish("false warps", [["Square-on photos", "Count", "Warped or refused", "By 0.2.0"], *rows])


def speed() -> None:
    large = Image.open(_oblique_paving("bricks", 2)[0]).resize((4000, 3000))
    photo, times = Material({"color": np.asarray(large)}), []
    for _ in range(3):
        start = time.process_time()
        estimate_view(analyse(photo), None)
        middle = time.process_time()
        auto_rectify(photo)
        times.append([middle - start, time.process_time() - middle])
    header = ["Estimating the view, CPU s", "With the warp, CPU s"]
    publish("rectification speed", [header, [f"{t:.2f}" for t in np.median(times, 0)]])


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    views()
    false_warps()
    speed()
