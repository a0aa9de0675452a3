"""`texgen train`: each network's options, as a plain config for the training package."""

import math
import os
import shlex
import subprocess
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from .. import limits
from ..errors import Message, Option, TexgenError, UsageError
from ..image.reading import note_passed_over
from ..names import counted
from ..progress import Progress
from ..seeds import check_seed
from ..textures.alpha import AlphaUse
from ..textures.real_size import check_metres
from ..textures.texture_sets import find_photos
from .models import account
from .options import (
    ALPHA_HELP,
    CELL_HELP,
    CORNERS_HELP,
    MASK_HELP,
    SHEETS_HELP,
    Job,
    Result,
    argument,
    option,
    parse_cell,
    parse_corners,
)
from .training_extra import training_module


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    steps: int | None = option(
        None, "Train this many steps in all. Default: what the network needs.", shown="N"
    )
    minutes: float | None = option(
        None, "Stop after this long in all, even short of the steps. Default: no limit.", shown="M"
    )
    resume: bool = option(False, "Go on from the run saved beside the output.")
    force: bool = option(False, "Start anew, and move an earlier run of this name aside.")
    seed: int | None = option(None, "Default: a new one.", shown="N")
    credit: str = option("", "Who made the pictures; kept in the model.", shown="TEXT")
    device: Literal["auto", "cpu", "cuda", "mps"] = option("auto", "Where to train.")
    output: Path | None = option(
        None, "The model to write. Default: named for the command.", "-o", "FILE.onnx"
    )

    def config(self, module: str, name: str, **own: object) -> Any:
        """That config class of the training package, from these options and its `own` fields.

        Refuses at once if the run's outputs are in use.
        """
        check_positive("minutes", self.minutes)
        check_positive("steps", self.steps)
        check_seed(self.seed)
        if self.output:
            check_model_name(self.output)
        common = {each.name: getattr(self, each.name) for each in fields(TrainOptions)}
        config = getattr(training_module(module), name)(**common, **own)
        training_module("train").check_outputs(config)
        return config


@dataclass(frozen=True, kw_only=True)
class PerceptualOptions(TrainOptions):
    """Of a network whose training uses a pretrained feature extractor."""

    features: Path | None = option(
        None,
        "A folder with the pretrained network's model.safetensors, to train offline.",
        shown="FOLDER",
    )


def train(config: Any, data: object, progress: Progress, command: str) -> Result:
    """`command` is the one that uses the model."""
    trained = training_module("train").train(config, data, progress)
    model, interrupted = account(trained.model, str(trained.model)), trained.interrupted
    lines = [*model.lines, f"Next: texgen {command} {_quoted(trained.model)}"]
    is_short = "needed_steps" in model.facts["training"]
    if interrupted:
        further = Message("; ", Option("resume"), " trains it further")
        lines.insert(0, Message("Stopped early. The model works", "" if is_short else further, "."))
    facts = {"output": str(trained.model), "run": str(trained.folder), "interrupted": interrupted}
    facts["stopped_short"] = is_short
    return Result(facts | model.facts, lines, interrupted)


def check_positive(name: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise UsageError(Option(name), " must be more than 0")


def check_model_name(path: Path) -> None:
    if path.suffix.lower() != ".onnx":
        raise UsageError(f"{path}: a model's name must end in .onnx")


def _quoted(path: Path) -> str:
    return subprocess.list2cmdline([str(path)]) if os.name == "nt" else shlex.quote(str(path))


@dataclass(frozen=True)
class SganOptions(PerceptualOptions):
    """Learn a material from one photo or several, and write a model for `texgen tile --onnx`."""

    data: list[Path] = argument("Photos of one material, or a folder of them.")
    scale: float | None = option(
        None, "Resize the photos: 1 keeps every pixel, 0.5 halves.", shown="X"
    )
    width: float | None = option(
        None,
        "The real width of what the first photo or its --corners show. Default: a guess.",
        shown="METRES",
    )
    alpha: AlphaUse | None = option(None, ALPHA_HELP)
    mask: Path | None = option(None, MASK_HELP, shown="FILE")
    corners: str | None = option(None, CORNERS_HELP, shown="X,Y,X,Y,X,Y,X,Y")
    no_detail: bool = option(False, "The network alone: softer, but the model holds no photo.")
    delight: float = option(1.0, "How much of the light to remove, from 0 to 1.", shown="X")
    keep_lighting: bool = option(False, "Leave the photos' lighting as it is.")


def run_sgan(options: SganOptions, progress: Progress) -> Result:
    check_positive("scale", options.scale)
    check_metres("width", options.width)
    if not options.data:
        raise UsageError("name a photo to learn from")
    photos = find_photos(options.data, options.alpha)
    if len(photos) > limits.PHOTOS:
        raise TexgenError(f"{options.data[0]}: {len(photos)} photos; the limit is {limits.PHOTOS}")
    for name in ("mask", "corners"):
        if getattr(options, name) and len(photos) > 1:
            raise UsageError(Option(name), f" is for one photo, not {len(photos)}")
    photos[0] = replace(photos[0], mask=options.mask, corners=parse_corners(options.corners))
    note_passed_over(options.data, progress)
    progress.advance("Preparing", 0.0)
    config = options.config(
        "sgan.config",
        "SganConfig",
        scale=options.scale,
        width=options.width,
        quilting=not options.no_detail,
        delight=0.0 if options.keep_lighting else options.delight,
        features=options.features,
        trained_on=[photo.color.name for photo in photos],
        inputs=[path for photo in photos for path in photo.paths],
    )
    return train(config, photos, progress, "tile --size 2048 --onnx")


@dataclass(frozen=True)
class DcganOptions(PerceptualOptions):
    """Learn from a folder of sprites, and write a model for `texgen sprites --onnx`."""

    data: list[Path] = argument("Sprites, sheets, or folders of them. Sub-folders are classes.")
    cell: str | None = option(None, CELL_HELP, shown="32x32")
    sheets: bool = option(False, SHEETS_HELP)


def run_dcgan(options: DcganOptions, progress: Progress) -> Result:
    from ..sprites.casts.reading import read_cast
    from ..sprites.reading import read_set

    if not options.data:
        raise UsageError("name a folder of sprites to learn from")
    cell, names = parse_cell(options.cell), [*dict.fromkeys(p.resolve().name for p in options.data)]
    config = options.config(
        "dcgan.config", "DcganConfig", features=options.features, trained_on=names
    )
    sprites, files = (read_cast if options.sheets else read_set)(options.data, cell, progress)
    return train(replace(config, inputs=files), sprites, progress, "sprites --onnx")


@dataclass(frozen=True)
class Pix2PixOptions(PerceptualOptions):
    """Learn to paint line art as you do or, from your scans, to estimate maps or remove light."""

    data: Path = argument(
        "A folder with lines/ and any of painted/, regions/ and shading/; "
        "or of side-by-side pairs; or of finished frames. For the other tasks, of scanned sets."
    )
    task: Literal["paint", "maps", "delight"] = option("paint", "What the model is to do.")


def run_pix2pix(options: Pix2PixOptions, progress: Progress) -> Result:
    from ..painting.reading import read_key_frames

    if options.task != "paint":
        return _run_on_scans(options, progress)
    if options.features:
        raise UsageError(Option("features"), " is not used by ", Option("task"), " paint")
    names = [options.data.resolve().name]
    config = options.config("pix2pix.config", "Pix2PixConfig", trained_on=names)
    frames, files = read_key_frames(options.data, progress)
    result = train(replace(config, inputs=files), frames, progress, "paint LINES --onnx")
    held, right = (result.facts["training"][key] for key in ("held_out", "right"))
    how = "exactly" if frames.character.paints else "nearly"
    unseen = f"{counted(held, 'frame')} that it had not seen"
    score = f"On {unseen}, {right:.1%} of the pixels are {how} right."
    return replace(result, lines=[*result.lines[:-1], score, result.lines[-1]])


def _run_on_scans(options: Pix2PixOptions, progress: Progress) -> Result:
    from ..textures.scan_library import find_scans, read_scans

    sets = find_scans(options.data, progress)
    config = options.config(
        "pix2pix_maps.config",
        {"maps": "MapsConfig", "delight": "DelightConfig"}[options.task],
        features=options.features,
        trained_on=[options.data.resolve().name],
        inputs=[path for each in sets for path in each.maps.values()],
    )
    return train(config, read_scans(sets, progress), progress, f"tile PHOTO --{options.task}-onnx")


SGAN_JOB = Job(SganOptions, run_sgan)
DCGAN_JOB = Job(DcganOptions, run_dcgan)
PIX2PIX_JOB = Job(Pix2PixOptions, run_pix2pix)
