"""Sprites and sheets for tests."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

ODD = 'é "big" & <o\'dd>'


def blob(seed, size=(24, 32)):
    """A figure of a few overlapping ellipses on a transparent (w, h) canvas. No two are alike."""
    rng, image = np.random.default_rng(seed), Image.new("RGBA", size)
    for _ in range(4):
        near, far = rng.uniform(0.1, 0.4, 2) * size, rng.uniform(0.6, 0.85, 2) * size
        colour = (*rng.integers(30, 230, 3).tolist(), 255)
        ImageDraw.Draw(image).ellipse([*near, *far], colour, (20, 20, 30, 255))
    return np.array(image)


def ball(step, size=(20, 30)):
    """The same ball, lower at each step."""
    pixels = np.zeros((size[1], size[0], 4), np.uint8)
    pixels[2 + 5 * step : 8 + 5 * step, 7:13] = blob(0, (12, 12))[3:9, 3:9] | np.uint8(
        [0, 0, 0, 255]
    )
    return pixels


def grid(frames, columns, margin=0, spacing=0, background=None):
    (h, w), rows = frames[0].shape[:2], -(-len(frames) // columns)
    size = [2 * margin + n * (side + spacing) - spacing for n, side in ((rows, h), (columns, w))]
    sheet = np.zeros((*size, 4), np.uint8)
    for i, frame in enumerate(frames):
        y, x = margin + i // columns * (h + spacing), margin + i % columns * (w + spacing)
        sheet[y : y + h, x : x + w] = frame
    return (
        sheet
        if background is None
        else np.where(sheet[..., 3:], sheet[..., :3], np.uint8(background))
    )


def rgba(path):
    return np.asarray(Image.open(path).convert("RGBA"))


def save_frames(frames, folder="."):
    """frames: name -> pixels."""
    for name, pixels in frames.items():
        path = Path(folder, f"{name}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
    return frames


def sliced(folder):
    """A folder of frames: name -> pixels, and its record."""
    record = json.loads(Path(folder, "frames.json").read_bytes())["texgen"]
    return {e["name"]: rgba(Path(folder, e["key"])) for e in record["frames"]}, record


def same(found, wanted):
    return len(found) == len(wanted) and all(map(np.array_equal, found, wanted))


def cast(folder="hero"):
    """Two animations, one oddly named and one with an empty frame, and a still."""
    frames = {f"{ODD}_{i}": blob(i) for i in (1, 2, 10)} | {
        f"bounce_{i}": ball(i) for i in range(3)
    }
    return save_frames(frames | {"bounce_3": ball(0) * 0, "still": blob(20, (51, 47))}, folder)
