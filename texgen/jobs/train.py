"""`texgen train`: what the command does alike for every kind of network."""

import math
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import TexgenError, UsageError
from ..seeds import check_seed
from .models import account
from .options import Result, option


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
