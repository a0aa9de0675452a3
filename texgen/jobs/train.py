"""`texgen train`: what the command does alike for every kind of network."""

import math
import os
import shlex
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from .. import limits
from ..errors import TexgenError, UsageError
from ..progress import Progress
from ..seeds import check_seed
from ..textures.texture_sets import find_photos
from .models import account
from .options import CELL_HELP, Result, argument, option, parse_cell
from .training_extra import training_commands


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    minutes: float | None = option(
        None, "Train this long in all, counting earlier runs.", shown="M"
    )
    steps: int | None = option(
        None, "Train this many steps in all; a seed then repeats.", shown="N"
    )
    resume: bool = option(False, "Go on from the run saved beside the output.")
    seed: int | None = option(None, "Default: a new one.", shown="N")
    credit: str = option("", "Who made the pictures; kept in the model.", shown="TEXT")
    device: Literal["auto", "cpu", "cuda", "mps"] = option("auto", "Where to train.")
    output: Path | None = option(
        None, "The model to write. Default: named for the command.", "-o", "FILE.onnx"
    )

    def target(self, kind: str) -> Path:
        """The model to write, once the options are known to be sound."""
        check_positive("--minutes", self.minutes)
        check_positive("--steps", self.steps)
        check_seed(self.seed)
        target = self.output or Path(f"{kind}.onnx")
        check_model_name(target)
        earlier = [p for p in (target, checkpoint_in(run_folder(target))) if os.path.lexists(p)]
        if earlier and not (self.output or self.resume):
            raise TexgenError(
                f"{earlier[0]} is there already; name the new model with -o, or go on with --resume"
            )
        return target


@dataclass(frozen=True, kw_only=True)
class JudgedOptions(TrainOptions):
    """Of a network whose training a pretrained one judges."""

    features: Path | None = option(
        None, "A folder with ResNet-18's model.safetensors, to train offline.", shown="FOLDER"
    )


def run_folder(model: Path) -> Path:
    return model.with_suffix(".run")


def checkpoint_in(folder: Path) -> Path:
    return folder / "checkpoint.safetensors"


def trained(target: Path, interrupted: bool, command: str) -> Result:
    """`command` is the one that uses the model."""
    model = account(target, str(target))
    lines = [*model.lines, f"Next: texgen {command} --onnx {_quoted(target)}"]
    if interrupted:
        lines.insert(0, "Stopped early. The model works; --resume trains it further.")
    facts = {"output": str(target), "run": str(run_folder(target)), "interrupted": interrupted}
    return Result(facts | model.facts, lines, interrupted)


def check_positive(flag: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise UsageError(f"{flag} must be more than 0")


def check_model_name(path: Path) -> None:
    if path.suffix.lower() != ".onnx":
        raise UsageError(f"{path}: a model's name must end in .onnx")


def _quoted(path: Path) -> str:
    return subprocess.list2cmdline([str(path)]) if os.name == "nt" else shlex.quote(str(path))


@dataclass(frozen=True)
class SganOptions(JudgedOptions):
    """Learn a material from one photo or several, and write a model for `texgen tile --onnx`."""

    data: list[Path] = argument("Photos of one material, or a folder of them.")
    scale: float | None = option(
        None, "Resize the photos: 1 keeps every pixel, 0.5 halves.", shown="X"
    )
    no_detail: bool = option(False, "The network alone: softer, but the model holds no photo.")
    keep_lighting: bool = option(False, "Leave the photos' lighting as it is.")


def run_sgan(options: SganOptions, progress: Progress) -> Result:
    check_positive("--scale", options.scale)
    if not options.data:
        raise UsageError("name a photo to learn from")
    target, photos = options.target("sgan"), find_photos(options.data)
    if len(photos) > limits.PHOTOS:
        raise TexgenError(f"{options.data[0]}: {len(photos)} photos; the limit is {limits.PHOTOS}")
    progress.advance("Preparing", 0.0)
    interrupted = training_commands().train_sgan(options, photos, target, progress)
    return trained(target, interrupted, "tile --size 2048")


@dataclass(frozen=True)
class DcganOptions(JudgedOptions):
    """Learn from a folder of sprites, and write a model for `texgen sprites --onnx`."""

    data: list[Path] = argument("Sprites, sheets, or folders of them. Sub-folders are classes.")
    cell: str | None = option(None, CELL_HELP, shown="32x32")


def run_dcgan(options: DcganOptions, progress: Progress) -> Result:
    from ..sprites.reading import read_set

    if not options.data:
        raise UsageError("name a folder of sprites to learn from")
    target, cell = options.target("dcgan"), parse_cell(options.cell)
    commands = training_commands()
    sprites, files = read_set(options.data, cell, progress)
    interrupted = commands.train_dcgan(options, sprites, files, target, progress)
    return trained(target, interrupted, "sprites")


@dataclass(frozen=True)
class Pix2PixOptions(TrainOptions):
    """Learn from the frames that you painted, and write a model for `texgen paint`."""

    data: Path = argument(
        "A folder with lines/ and any of painted/, regions/ and shading/; "
        "or of side-by-side pairs; or of finished frames."
    )


def run_pix2pix(options: Pix2PixOptions, progress: Progress) -> Result:
    from ..painting.reading import read_key_frames

    target = options.target("pix2pix")
    commands = training_commands()
    frames, files = read_key_frames(options.data, progress)
    interrupted = commands.train_pix2pix(options, frames, files, target, progress)
    result = trained(target, interrupted, "paint LINES")
    held, right = (result.facts["training"][key] for key in ("held_out", "right"))
    how = "exactly" if frames.character.paints else "nearly"
    unseen = f"{held} frame{'s' * (held > 1)} that it had not seen"
    verdict = f"On {unseen}, {right:.1%} of the pixels are {how} right."
    return replace(result, lines=[*result.lines[:-1], verdict, result.lines[-1]])
