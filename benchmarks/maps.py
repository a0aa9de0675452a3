"""Derived normals against scanned ones, beside a Sobel filter on brightness."""

import numpy as np
from PIL import Image
from scipy import ndimage

from texgen import Material, derive_maps

from .harness import SHARED, publish

TUNED = ("bark", "leaves", "planks_043", "rock_dark")
HELD_OUT = ("grass", "rock_020", "rock_mossy", "sand")
STRENGTHS = np.array(
    [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40]
)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True)


def _degrees(found: np.ndarray, truth: np.ndarray) -> float:
    return float(np.degrees(np.arccos((_unit(found) * truth).sum(2).clip(-1, 1))).mean())


def _errors(name: str) -> tuple[list[float], list[float]]:
    """Ours and Sobel's, at each strength."""
    color, scanned = (
        np.asarray(Image.open(SHARED / "data" / "pbr" / name / file).convert("RGB"))
        for file in ("color.jpg", "normal_gl.jpg")
    )
    truth = _unit(scanned / np.float32(127.5) - 1)
    ours = derive_maps(Material({"color": color})).maps["normal"] / 127.5 - 1
    grey = color.mean(2, np.float32) / 255
    down, across = (ndimage.sobel(grey, axis, mode="wrap") / 8 for axis in (0, 1))
    sobels = (np.dstack([-across * k, down * k, np.ones_like(grey)]) for k in STRENGTHS.tolist())
    steeper = (ours * [k, k, 1] for k in STRENGTHS.tolist())
    return [_degrees(normal, truth) for normal in steeper], [
        _degrees(normal, truth) for normal in sobels
    ]


def main() -> None:
    rows = []
    for label, names in (("held out", HELD_OUT), ("tuned on", TUNED)):
        ours, sobel = map(np.array, zip(*map(_errors, names), strict=True))
        usual = ours[:, STRENGTHS == 1], sobel[:, sobel.mean(0).argmin()]
        table = np.column_stack([*usual, ours.min(1), sobel.min(1), sobel[:, 0]])
        named = zip([*names, f"**mean, {label}**"], [*table, table.mean(0)], strict=True)
        rows += [[name, *(f"{x:.1f}" for x in row)] for name, row in named]
    at_best = [f"{name}, best for this one" for name in ("texgen", "Sobel")]
    head = ["Scan", "texgen, default", "Sobel, best for the four", *at_best, "Flat"]
    publish("normals", [head, *rows])
