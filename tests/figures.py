"""Sprites and sheets for tests."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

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


INKS = ["#d04648", "#597dce", "#6daa2c", "#dad45e", "#d27d2c", "#8595a1", "#deeed6", "#854c30"]


def _inked(draw_on, seed, side):
    rng, image = np.random.default_rng(seed), Image.new("RGBA", (32, 32))
    draw_on(ImageDraw.Draw(image), rng, rng.permutation(INKS).tolist())
    pixels = np.array(image.resize((side, side), Image.Resampling.NEAREST))
    pixels[ndimage.binary_dilation(pixels[..., 3]) & (pixels[..., 3] == 0)] = 20, 12, 28, 255
    return pixels


def robot(seed, side=32):
    """An outlined figure that stands on the floor and faces the viewer."""

    def draw_on(draw, rng, inks):
        top, neck, hip = rng.integers([2, 11, 20], [7, 15, 25]).tolist()
        head, chest, leg, arm = rng.integers([3, 3, 1, 2], [8, 9, 4, 9]).tolist()
        for way in (-1, 1):

            def box(near, far, high, low, ink, way=way):
                left, right = sorted(15.5 + way * (n + 0.5) for n in (near, far))
                draw.rectangle([left, high, right, low], ink)

            box(0, head, top, neck, inks[0])
            box(1, 2, top + 2, top + 3, "#140c1c")
            box(0, chest, neck + 1, hip, inks[1])
            box(chest + 1, chest + 2, neck + 2, neck + 2 + arm, inks[2])
            box(1, 1 + leg, hip + 1, 30, inks[3])

    return _inked(draw_on, seed, side)


def sword(seed, side=32):
    """An outlined sword that points up and to the right."""

    def draw_on(draw, rng, inks):
        tip, guard, reach, width = rng.integers([2, 18, 2, 2], [9, 23, 6, 6]).tolist()
        x = 31 - guard
        draw.line([4, 27, x, guard], inks[0], 2)
        draw.line([x, guard, 31 - tip, tip], inks[1], width)
        draw.line([x - reach, guard - reach, x + reach, guard + reach], inks[2], 2)

    return _inked(draw_on, seed, side)


def armoury(count=35):
    """name -> pixels, in two sub-folders."""
    return {f"{kind.__name__}/{i}x": kind(i) for kind in (robot, sword) for i in range(count)}


def smooth(pixels, side):
    """As painted art: shaded, and with soft edges."""
    image = Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC)
    return (np.asarray(image) * np.linspace([1, 1, 1, 1], [0.6, 0.7, 0.8, 1], side)).astype(
        np.uint8
    )
