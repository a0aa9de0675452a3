"""Redraw the manual's pictures, from scikit-image's photographs."""

import shutil

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from texgen import generate_tile, load_model

from .harness import ROOT, WORK, texgen

PICTURES = ROOT / "docs" / "pictures"
GAP = 6


def sheet(name: str, panels: list[tuple[str, np.ndarray]], columns: int, side: int) -> None:
    rows = -(-len(panels) // columns)
    page = Image.new("RGB", (columns * (side + GAP) - GAP, rows * (side + GAP) - GAP), "white")
    for i, (label, pixels) in enumerate(panels):
        panel = Image.fromarray(pixels.squeeze()).convert("RGB")
        panel = panel.resize((side, side), Image.Resampling.LANCZOS)
        font = ImageFont.load_default(17)
        ImageDraw.Draw(panel).text(
            (8, 6), label, "white", font, stroke_width=2, stroke_fill="black"
        )
        page.paste(panel, (i % columns * (side + GAP), i // columns * (side + GAP)))
    page.save(PICTURES / name, quality=85)


def across_corners(tile: np.ndarray) -> np.ndarray:
    """Where four copies meet."""
    return np.roll(tile, (len(tile) // 2, len(tile) // 2), (0, 1))


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    panels = []
    for name in ("gravel", "brick"):
        photo, model = WORK / f"photo_{name}.png", WORK / f"photo_{name}.onnx"
        WORK.mkdir(parents=True, exist_ok=True)
        Image.fromarray(getattr(data, name)()).save(photo)
        resume = ["--resume"] if model.exists() else []
        texgen("train", "sgan", photo, "--seed", 0, "-o", model, *resume)
        tile = generate_tile(load_model(model), 1024, 1).maps["color"]
        panels += [
            ("the photo, repeated 2 x 2", np.tile(getattr(data, name)(), (2, 2))),
            ("a tile twice its size", tile),
            ("that tile, repeated 3 x 3", np.tile(tile, (3, 3, 1))),
        ]
    sheet("photos.jpg", panels, 3, 480)
    Image.open(WORK / "photo_gravel.run" / "preview.png").save(PICTURES / "preview.jpg", quality=85)
    shutil.copy(WORK / "photo_gravel.run" / "losses.png", PICTURES)
