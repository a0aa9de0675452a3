"""The bundled materials: their relief beside 0.2.0's, their variants, and the manual's gallery."""

import numpy as np
from PIL import Image

from texgen import bundled_materials
from texgen.image.arrays import to_depth, to_float
from texgen.image.colour import to_linear, to_srgb
from texgen.jobs import run_job

from .harness import WORK, publish, released, run_jobs
from .pictures import across_corners, sheet

FOLDER = WORK / "library"
SUN = np.array([-0.49, 0.66, 0.57], np.float32)  # 35 degrees up, from the top left
STEEP = 0.5  # the cosine of a tilt past which a normal faces away from most lights, and is black
VISIBLE = 8  # levels by which a pixel of a variant must differ


def _load(path: object) -> np.ndarray:
    return np.atleast_3d(Image.open(str(path)))


def lit(maps: dict[str, str]) -> np.ndarray:
    color, normal, ao = (to_float(_load(maps[name])) for name in ("color", "normal", "ao"))
    light = 1.35 * ((2 * normal - 1) @ SUN).clip(0)[..., None] * ao**0.5 + 0.3 * ao
    return to_depth(to_srgb((to_linear(color) * light).clip(0, 1)), 8)


def steep_share(normal: object) -> str:
    return f"{(2 * to_float(_load(normal))[..., 2] - 1 < STEEP).mean():.1%}"


def main() -> None:
    old = sorted(path.stem for path in released().glob("texgen/models/materials/*.onnx"))
    common = {"seed": 1, "maps": True}
    jobs = [common | {"material": name, "output": FOLDER / f"old_{name}.png"} for name in old]
    run_jobs(released(), "tile", jobs)
    rows, panels = [], []
    for name in bundled_materials():
        tile = run_job("tile", common | {"material": name, "output": FOLDER / f"{name}.png"}).facts
        label = f"{name}, {tile['metres'][0]:.2g} m"
        panels.append((label, across_corners(lit(tile["maps"]))))
        changed = ""
        if tile["pattern"] == "structured":
            options = {"material": name, "seed": 1, "variants": 1, "output": FOLDER / "varied.png"}
            run_job("tile", options)
            first, second = (_load(FOLDER / f"varied{n}.png").astype(int) for n in ("", "_1"))
            changed = f"{(np.abs(first - second).max(2) > VISIBLE).mean():.0%}"
        before = steep_share(FOLDER / f"old_{name}_normal.png") if name in old else ""
        size = f"{tile['metres'][0]:.2f}", f"{1000 * tile['depth_metres']:.3g}"
        steep = steep_share(tile["maps"]["normal"])
        rows.append([f"`{name}`", *size, tile["pattern"], steep, before, changed])
    head = ["Material", "Metres", "Depth, mm", "Pattern", "Steep", "in 0.2.0", "A variant changes"]
    publish("library", [head, *rows])
    sheet("gallery.jpg", panels, 5, 320)
