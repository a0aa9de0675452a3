"""`texgen train sgan`: learn a material from photos."""

import math
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .. import limits
from ..errors import TexgenError, UsageError
from ..files.photos import find_photos
from ..progress import Progress
from ..textures.tiling import check_seed
from .models import account
from .options import Result, argument, option
from .training_extra import training_commands

DEFAULT_OUTPUT = Path("sgan.onnx")


@dataclass(frozen=True)
class SganOptions:
    """Learn a material from one photo or several, and write a model for `texgen tile --onnx`."""

    data: list[Path] = argument("Photos of one material, or a folder of them.")
    minutes: float | None = option(
        None, "Train this long in all, counting earlier runs.", shown="M"
    )
    steps: int | None = option(
        None, "Train this many steps in all; a seed then repeats.", shown="N"
    )
    resume: bool = option(False, "Go on from the run saved beside the output.")
    scale: float | None = option(
        None, "Resize the photos: 1 keeps every pixel, 0.5 halves.", shown="X"
    )
    no_detail: bool = option(False, "The network alone: softer, but the model holds no photo.")
    keep_lighting: bool = option(False, "Leave the photos' lighting as it is.")
    seed: int | None = option(None, "Default: a new one.", shown="N")
    credit: str = option("", "Who made the photos; kept in the model.", shown="TEXT")
    features: Path | None = option(
        None, "A folder with ResNet-18's model.safetensors, to train offline.", shown="FOLDER"
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = option("auto", "Where to train.")
    output: Path | None = option(
        None, f"The model to write. Default: {DEFAULT_OUTPUT}.", "-o", "FILE.onnx"
    )


def run(options: SganOptions, progress: Progress) -> Result:
    for name in ("minutes", "steps", "scale"):
        if (value := getattr(options, name)) is not None and not 0 < value < math.inf:
            raise UsageError(f"--{name} must be more than 0")
    if not options.data:
        raise UsageError("name a photo to learn from")
    check_seed(options.seed)
    target = options.output or DEFAULT_OUTPUT
    check_model_name(target)
    folder = target.with_suffix(".run")
    earlier = [p for p in (target, folder / "checkpoint.safetensors") if os.path.lexists(p)]
    if earlier and not (options.output or options.resume):
        raise TexgenError(
            f"{earlier[0]} is there already; name the new model with -o, or go on with --resume"
        )
    photos = find_photos(options.data)
    if len(photos) > limits.PHOTOS:
        raise TexgenError(f"{options.data[0]}: {len(photos)} photos; the limit is {limits.PHOTOS}")
    progress.advance("Preparing", 0.0)
    interrupted = training_commands().train_sgan(options, photos, target, progress)
    model = account(target, str(target))
    lines = [*model.lines, f"Next: texgen tile --size 2048 --onnx {_quoted(target)}"]
    if interrupted:
        lines.insert(0, "Stopped early. The model works; --resume trains it further.")
    facts = {"output": str(target), "run": str(folder), "interrupted": interrupted}
    return Result(facts | model.facts, lines, interrupted)


def check_model_name(path: Path) -> None:
    if path.suffix.lower() != ".onnx":
        raise UsageError(f"{path}: a model's name must end in .onnx")


def _quoted(path: Path) -> str:
    return subprocess.list2cmdline([str(path)]) if os.name == "nt" else shlex.quote(str(path))
