"""`texgen export`: a model from a saved training run."""

from dataclasses import dataclass
from pathlib import Path

from ..progress import Progress
from .models import account
from .options import Job, Result, argument, option
from .train import check_model_name
from .training_extra import training_module


@dataclass(frozen=True)
class ExportOptions:
    """Write the model of a saved training run, as after a crash."""

    checkpoint: Path = argument("A run's folder, such as sgan.run, or the checkpoint in it.")
    output: Path | None = option(None, "The model. Default: the run's name.", "-o", "FILE.onnx")
    force: bool = option(False, "Without -o: take the run's name, and move a file with it aside.")


def run(options: ExportOptions, progress: Progress) -> Result:
    if options.output:
        check_model_name(options.output)
    progress.advance("Exporting", 0.0)
    export = training_module("train").export
    target = export(options.checkpoint, options.output, options.force, progress)
    model = account(target, str(target))
    return Result({"output": str(target)} | model.facts, model.lines)


JOB = Job(ExportOptions, run)
