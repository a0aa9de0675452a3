"""`texgen train` and `texgen export`: a run's files, from the first check to the finished model."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from texgen.errors import TexgenError, UsageError
from texgen.files.outputs import check_writable, free_name, protect, whole
from texgen.files.photos import PhotoFiles
from texgen.jobs.train import SganOptions
from texgen.progress import Progress
from texgen.textures.tiling import seed_or_new

from . import checkpoint
from .features import RESNET
from .hardware import Hardware, choose_hardware
from .loop import interruption, run_files, train
from .run import Budget, Learner, Run
from .sgan.learner import Sgan
from .sgan.start import check_resumed, start
from .style.tiler import StyleTiler

__all__ = ["StyleTiler", "export", "train_sgan"]

KINDS = {Sgan.kind: Sgan.restore}


def train_sgan(
    options: SganOptions, photos: Sequence[PhotoFiles], target: Path, progress: Progress
) -> bool:
    """Train, and write the model. True if Ctrl-C cut it short."""
    folder = target.with_suffix(".run")
    inputs = [path for photo in photos for path in photo.maps.values()]
    protect(inputs, [target, *run_files(folder)])
    check_writable(target)
    hardware = choose_hardware(options.device)
    asked = Budget(options.minutes, options.steps) if options.minutes or options.steps else None
    if options.resume:
        learner, run = _open(folder / checkpoint.NAME, hardware, "sgan")
        assert isinstance(learner, Sgan)
        check_resumed(options, learner.settings)
        _resume(run, _digest(inputs), options.seed, asked, progress)
    else:
        seed = seed_or_new(options.seed)
        learner = start(options, photos, hardware, seed, progress)
        run = Run(seed, _digest(inputs), asked or Budget(learner.settings.preset.minutes))
    learner.look_through(RESNET.find(options.features, progress))
    for path in run_files(folder):
        check_writable(path)
    run.device = hardware.device.type
    precision = "mixed precision" if hardware.bfloat16 else "full precision"
    progress.note(f"Training on {run.device}, {precision}, seed {run.seed}. Watch it in {folder}.")
    with interruption() as interrupted:
        train(learner, run, folder, progress, interrupted)
        _export(learner, run, target, progress)
    return bool(interrupted)


def export(source: Path, output: Path | None, progress: Progress) -> Path:
    """Write the model of a checkpoint or a run's folder, and return where."""
    path = source / checkpoint.NAME if source.is_dir() else source
    learner, run = _open(path, choose_hardware("cpu"))
    if not learner.is_sound():
        raise TexgenError(f"{path}: this run diverged, so it is not exported")
    if output:
        protect([path], [output])
        _export(learner, run, output, progress)
        return output
    folder = path.resolve().parent
    default = Path(f"{folder.stem if folder.suffix == '.run' else learner.kind}.onnx")
    with free_name(default, lambda name: [name]) as target:
        _export(learner, run, target, progress)
    return target


def _open(path: Path, hardware: Hardware, kind: str | None = None) -> tuple[Learner, Run]:
    saved = checkpoint.read_checkpoint(path)
    with checkpoint.blaming(path):
        if saved.kind not in ([kind] if kind else KINDS):
            raise TexgenError(f"{path}: a {saved.kind} run, which this command does not take")
        learner = KINDS[saved.kind](saved.facts["learner"], saved.under("learner"), hardware)
        return learner, Run.restore(saved)


def _resume(
    run: Run, inputs: str, seed: int | None, asked: Budget | None, progress: Progress
) -> None:
    if inputs != run.inputs:
        raise TexgenError("the saved run learned from other pictures; name those, or drop --resume")
    if seed not in (None, run.seed):
        raise UsageError("--seed differs from the saved run; leave it out, or drop --resume")
    run.budget = asked or run.budget
    progress.note(f"Resuming after {run.steps} steps and {run.seconds / 60:.1f} minutes.")
    if run.budget.spent(run.steps, run.seconds) >= 1:
        progress.note("That is the whole budget; a larger --minutes or --steps trains further.")


def _export(learner: Learner, run: Run, target: Path, progress: Progress) -> None:
    with whole(target) as draft:
        progress.advance("Exporting", 0.0)
        draft.write_bytes(learner.export(run.facts()))
    progress.advance("Exporting", 1.0)


def _digest(paths: Sequence[Path]) -> str:
    """Of the files' contents, whatever their names and order."""
    each = sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths)
    return hashlib.sha256(b"".join(each)).hexdigest()
