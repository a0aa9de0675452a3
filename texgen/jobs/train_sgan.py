"""`texgen train sgan`: learn a material from photos."""

from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..errors import TexgenError, UsageError
from ..files.photos import find_photos
from ..progress import Progress
from .options import Result, argument, option
from .train import JudgedOptions, check_positive, trained
from .training_extra import training_commands


@dataclass(frozen=True)
class SganOptions(JudgedOptions):
    """Learn a material from one photo or several, and write a model for `texgen tile --onnx`."""

    data: list[Path] = argument("Photos of one material, or a folder of them.")
    scale: float | None = option(
        None, "Resize the photos: 1 keeps every pixel, 0.5 halves.", shown="X"
    )
    no_detail: bool = option(False, "The network alone: softer, but the model holds no photo.")
    keep_lighting: bool = option(False, "Leave the photos' lighting as it is.")


def run(options: SganOptions, progress: Progress) -> Result:
    check_positive("--scale", options.scale)
    if not options.data:
        raise UsageError("name a photo to learn from")
    target, photos = options.target("sgan"), find_photos(options.data)
    if len(photos) > limits.PHOTOS:
        raise TexgenError(f"{options.data[0]}: {len(photos)} photos; the limit is {limits.PHOTOS}")
    progress.advance("Preparing", 0.0)
    interrupted = training_commands().train_sgan(options, photos, target, progress)
    return trained(target, interrupted, "tile --size 2048")
