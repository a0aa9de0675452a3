"""Pictures of a run: its data, the latest preview, the losses, and a GIF of the previews."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from texgen.errors import TexgenError
from texgen.image.arrays import Pixels
from texgen.image.writing import write_picture
from texgen.output.atomic import atomic_write
from texgen.progress import warn

DATA, PREVIEW, LOSSES, ANIMATION = NAMES = ("data.png", "preview.png", "losses.png", "training.gif")
ANIMATION_SIDE = 768
PLOT_POINTS = 300


@contextmanager
def unless_held_open(path: Path) -> Iterator[None]:
    """Windows cannot replace a file that a viewer holds open, which is no reason to end a run."""
    try:
        yield
    except TexgenError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise
        warn(f"{path} could not be brought up to date; close any program that has it open.")


def write_png(path: Path, picture: Pixels) -> None:
    with unless_held_open(path), atomic_write(path) as draft:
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
    with unless_held_open(folder / ANIMATION), atomic_write(folder / ANIMATION) as draft:
        images[0].save(draft, save_all=True, append_images=images[1:], duration=pauses, loop=0)


def plot_losses(folder: Path, losses: Mapping[str, Sequence[float]]) -> None:
    # Margins and labels have fixed places: finding them takes matplotlib longer than drawing.
    count = len(losses)
    figure = Figure(figsize=(3 * count, 2.8))
    figure.subplots_adjust(0.2 / count, 0.17, 1 - 0.03 / count, 0.89, wspace=0.3)
    for position, (name, past) in enumerate(sorted(losses.items()), 1):
        bins = np.array_split(np.array(past), min(PLOT_POINTS, len(past)))
        axes = figure.add_subplot(1, count, position, xlabel="step")
        axes.set_title(name, y=1)
        axes.xaxis.set_label_coords(0.5, -0.14)
        axes.yaxis.set_label_coords(0, 0)
        axes.locator_params(nbins=4)
        axes.plot(np.cumsum([len(each) for each in bins]), [each.mean() for each in bins])
    with unless_held_open(folder / LOSSES), atomic_write(folder / LOSSES) as draft:
        figure.savefig(draft)
