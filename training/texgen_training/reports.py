"""Pictures of a run: its data, the latest preview, the losses, and a GIF of the previews."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from texgen.image.arrays import Pixels
from texgen.image.writing import write_picture
from texgen.output.atomic import atomic_write

DATA, PREVIEW, LOSSES, ANIMATION = NAMES = ("data.png", "preview.png", "losses.png", "training.gif")
ANIMATION_SIDE = 768
PLOT_POINTS = 300


def write_png(path: Path, picture: Pixels) -> None:
    with atomic_write(path) as draft:
        write_picture(draft, picture)


def write_preview(folder: Path, preview: Pixels) -> bytes:
    """Write the preview, and return it as a small JPEG for the animation."""
    write_png(folder / PREVIEW, preview)
    frame, jpeg = Image.fromarray(preview), BytesIO()
    frame.thumbnail((ANIMATION_SIDE, ANIMATION_SIDE))
    frame.save(jpeg, "jpeg", quality=90)
    return jpeg.getvalue()


def write_animation(folder: Path, frames: Mapping[int, bytes]) -> None:
    images = [Image.open(BytesIO(frames[step])) for step in sorted(frames)]
    for image, step in zip(images, sorted(frames), strict=True):
        draw = ImageDraw.Draw(image)
        draw.text((6, 4), f"step {step}", "white", stroke_width=2, stroke_fill="black")
    pauses = [200] * (len(images) - 1) + [2000]
    with atomic_write(folder / ANIMATION) as draft:
        images[0].save(draft, save_all=True, append_images=images[1:], duration=pauses, loop=0)


def plot_losses(folder: Path, losses: Mapping[str, Sequence[float]]) -> None:
    figure = Figure(figsize=(3 * len(losses), 2.8), layout="constrained")
    for position, (name, past) in enumerate(sorted(losses.items()), 1):
        bins = np.array_split(np.array(past), min(PLOT_POINTS, len(past)))
        axes = figure.add_subplot(1, len(losses), position, title=name, xlabel="step")
        axes.plot(np.cumsum([len(each) for each in bins]), [each.mean() for each in bins])
    with atomic_write(folder / LOSSES) as draft:
        figure.savefig(draft)
