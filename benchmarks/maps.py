"""Derived normals against scanned ones, beside a Sobel filter on brightness."""

import numpy as np
from PIL import Image
from scipy import ndimage

from texgen import Material, derive_maps

from .harness import SHARED, publish

TUNED = ("bark", "leaves", "planks_043", "rock_dark")
HELD_OUT = ("grass", "rock_020", "rock_mossy", "sand")
STRENGTHS = np.arange(0, 30.5, 0.5)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True)


def _degrees(found: np.ndarray, truth: np.ndarray) -> float:
    return float(np.degrees(np.arccos((_unit(found) * truth).sum(2).clip(-1, 1))).mean())


def _errors(name: str) -> tuple[float, list[float]]:
    """Ours, and Sobel's at each strength."""
    color, scanned = (
        np.asarray(Image.open(SHARED / "data" / "pbr" / name / file).convert("RGB"))
        for file in ("color.jpg", "normal_gl.jpg")
    )
    truth = _unit(scanned / np.float32(127.5) - 1)
    ours = derive_maps(Material({"color": color})).maps["normal"] / 127.5 - 1
    grey = color.mean(2, np.float32) / 255
    down, across = (ndimage.sobel(grey, axis, mode="wrap") / 8 for axis in (0, 1))
    sobels = (np.dstack([-across * k, down * k, np.ones_like(grey)]) for k in STRENGTHS.tolist())
    return _degrees(ours, truth), [_degrees(normal, truth) for normal in sobels]


def main() -> None:
    rows = []
    for label, names in (("held out", HELD_OUT), ("tuned on", TUNED)):
        ours, sobel = map(np.array, zip(*map(_errors, names), strict=True))
        table = np.column_stack([ours, sobel[:, sobel.mean(0).argmin()], sobel.min(1), sobel[:, 0]])
        named = zip([*names, f"**mean, {label}**"], [*table, table.mean(0)], strict=True)
        rows += [[name, *(f"{x:.1f}" for x in row)] for name, row in named]
    head = ["Scan", "texgen", "Sobel, best for the four", "Sobel, best for this one", "Flat"]
    publish("normals", [head, *rows])
