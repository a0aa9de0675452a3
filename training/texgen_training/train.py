"""`train` and `export`: a run's files, from the first check to the finished model."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from safetensors.torch import load, save

from texgen.errors import Message, Option, TexgenError, UsageError
from texgen.output.atomic import (
    atomic_write,
    check_writable,
    exclusive_lock,
    free_name,
    protect_inputs,
)
from texgen.progress import SILENT, Progress
from texgen.seeds import seed_or_new

from . import checkpoint, distributed, loop
from .checkpoint import Checkpoint
from .dcgan.learner import Dcgan
from .hardware import Hardware, choose_hardware
from .learner import Learner, TrainConfig
from .loop import Budget, Run
from .migration import migrate
from .pix2pix.learner import Pix2Pix
from .pix2pix_maps.learner import DelightLearner, MapsLearner
from .sgan.learner import Sgan

LEARNERS: dict[str, type[Learner[Any, Any]]] = {
    Sgan.kind: Sgan,
    Dcgan.kind: Dcgan,
    Pix2Pix.kind: Pix2Pix,
    MapsLearner.kind: MapsLearner,
    DelightLearner.kind: DelightLearner,
}
RESUME, FORCE, OUTPUT = Option("resume"), Option("force"), Option("output")


@dataclass(frozen=True)
class Trained:
    model: Path
    folder: Path  # of the run
    interrupted: bool


def train(config: TrainConfig, data: object, progress: Progress = SILENT) -> Trained:
    """Train the network that the config's type stands for, on that learner's kind of data."""
    kind, model, folder = _learner_type(config), _model_path(config), _run_folder(config)
    refusal = "another texgen is training here; wait for it, or give the model another name"
    with exclusive_lock(folder, refusal):
        check_outputs(config)
        hardware = choose_hardware(config.device)
        if config.resume:
            learner, run = _resume(config, kind.data_digest(data), hardware, progress)
        else:
            seed = seed_or_new(config.seed)
            learner = kind.start(config, data, hardware, seed, progress)
            run = Run(seed, kind.data_digest(data), _budget(config) or Budget(learner.minutes))
        learner.prepare(config.features, progress)
        for path in _in_the_way(config):  # as late as can be, so that bad input moves nothing
            _move_aside(path, progress)
        for path in loop.run_files(folder):
            check_writable(path)
        run.device = hardware.device.type
        with loop.interruption() as interrupted:
            _send_to_workers(learner, run, config.features)
            loop.run_loop(learner, run, folder, progress, interrupted)
            _write_model(learner, run, model, progress)
    return Trained(model, folder, bool(interrupted) or not run.is_over())


def check_outputs(config: TrainConfig) -> None:
    """Refuse a run that would replace another's files. Call it before reading slow data."""
    protect_inputs(config.inputs, [_model_path(config), *loop.run_files(_run_folder(config))])
    if not config.force and (found := _in_the_way(config)):
        path, folder = found[0], _run_folder(config)
        ways = Message("choose another ", OUTPUT, ", or move it aside with ", FORCE)
        if os.path.lexists(folder / checkpoint.NAME):
            raise TexgenError(
                f"{folder} holds an earlier run; continue it with ", RESUME, ", ", ways
            )
        if path == folder:
            name = next(p.name for p in loop.run_files(folder) if os.path.lexists(p))
            raise TexgenError(f"{folder} holds a {name} that training would replace; ", ways)
        raise TexgenError(f"{path} is there already; ", ways)
    check_writable(_model_path(config))


def export(
    source: Path, output: Path | None, force: bool = False, progress: Progress = SILENT
) -> Path:
    """Write the model of a checkpoint or a run's folder, and return where.

    With no `output` it is named for the run. `force` moves a file with that name aside.
    """
    path = source / checkpoint.NAME if source.is_dir() else source
    learner, run = load_run(path, choose_hardware("cpu"))
    if learner.has_diverged():
        raise TexgenError(f"{path}: this run diverged, so it is not exported")
    folder = path.resolve().parent
    model = output or Path(f"{folder.stem if folder.suffix == '.run' else learner.kind}.onnx")
    if output or force:
        protect_inputs([path], [model])
        _write_model(learner, run, model, progress, keep_earlier=not output)
        return model
    with free_name(model, lambda name: [name]) as free:
        _write_model(learner, run, free, progress)
    return free


def load_run(
    path: Path, hardware: Hardware, kind: str | None = None
) -> tuple[Learner[Any, Any], Run]:
    """From a checkpoint of any format. `kind`, if given, is what the caller needs."""
    saved = checkpoint.read_checkpoint(path)
    with checkpoint.as_damage(path):
        if saved.kind not in ([kind] if kind else LEARNERS):
            raise TexgenError(f"{path}: a {saved.kind} run, which this command does not take")
        return _restore(migrate(saved), hardware)


def serve_as_worker() -> None:
    """On a rank other than 0: join each run that rank 0 sends, until `release_workers`."""
    while header := distributed.broadcast_bytes():
        kind, facts, device, bfloat16, features = json.loads(header)
        saved = Checkpoint(kind, facts, load(distributed.broadcast_bytes()))
        with loop.interruption() as interrupted:
            learner, run = _restore(saved, replace(choose_hardware(device), bfloat16=bfloat16))
            learner.prepare(Path(features) if features else None, SILENT)
            loop.run_worker_loop(learner, run, interrupted)


def release_workers() -> None:
    distributed.broadcast_bytes(b"")


def _send_to_workers(learner: Learner[Any, Any], run: Run, features: Path | None) -> None:
    """The whole run, so that the other ranks need no copy of the data or the checkpoint."""
    if distributed.world_size() > 1:
        saved, bfloat16 = run.checkpoint(learner), learner.hardware.bfloat16
        header = [saved.kind, saved.facts, run.device, bfloat16, str(features or "")]
        distributed.broadcast_bytes(json.dumps(header).encode())
        distributed.broadcast_bytes(save(saved.cpu_tensors()))


def _learner_type(config: TrainConfig) -> type[Learner[Any, Any]]:
    return {each.config_type: each for each in LEARNERS.values()}[type(config)]


def _model_path(config: TrainConfig) -> Path:
    return config.output or Path(f"{_learner_type(config).kind}.onnx")


def _run_folder(config: TrainConfig) -> Path:
    return _model_path(config).with_suffix(".run")


def _budget(config: TrainConfig) -> Budget | None:
    return Budget(config.minutes, config.steps) if config.minutes or config.steps else None


def _in_the_way(config: TrainConfig) -> list[Path]:
    """What a new run may not replace: a run folder's files, and a model that nobody named."""
    found: list[Path] = []
    if config.resume:
        return found
    if any(map(os.path.lexists, loop.run_files(_run_folder(config)))):
        found.append(_run_folder(config))
    if not config.output and os.path.lexists(_model_path(config)):
        found.append(_model_path(config))
    return found


def _move_aside(path: Path, progress: Progress) -> None:
    def family(name: Path) -> list[Path]:
        # A run must not land beside another's model, which resuming it would then replace.
        return [name, name.with_suffix(".onnx")]

    with free_name(path.with_stem(f"{path.stem}-old"), family) as aside:
        path.rename(aside)
    progress.note(f"Moved the earlier {path} to {aside}.")


def _resume(
    config: TrainConfig, data_digest: str, hardware: Hardware, progress: Progress
) -> tuple[Learner[Any, Any], Run]:
    path = _run_folder(config) / checkpoint.NAME
    learner, run = load_run(path, hardware, _learner_type(config).kind)
    conflicts = learner.conflicts(config) | {
        "credit": config.credit not in ("", learner.credit),
        "seed": config.seed not in (None, run.seed),
    }
    for name, conflict in conflicts.items():
        if conflict:
            raise UsageError(
                Option(name), " differs from the saved run; leave it out, or drop ", RESUME
            )
    if data_digest != run.data_digest:
        raise TexgenError("the saved run learned from other pictures; name those, or drop ", RESUME)
    run.budget = _budget(config) or run.budget
    progress.note(f"Resuming after {run.steps} steps and {run.seconds / 60:.1f} minutes.")
    if run.is_over():
        limits = Message(Option("minutes"), " or ", Option("steps"))
        progress.note(Message("That is the whole budget; a larger ", limits, " trains further."))
    return learner, run


def _restore(saved: Checkpoint, hardware: Hardware) -> tuple[Learner[Any, Any], Run]:
    learner = LEARNERS[saved.kind].restore(saved.facts["learner"], saved.under("learner"), hardware)
    return learner, Run.restore(saved)


def _write_model(
    learner: Learner[Any, Any], run: Run, path: Path, progress: Progress, keep_earlier: bool = False
) -> None:
    with atomic_write(path) as draft:
        progress.advance("Exporting", 0.0)
        draft.write_bytes(learner.export(run.facts()))
        if keep_earlier and os.path.lexists(path):
            _move_aside(path, progress)
    progress.advance("Exporting", 1.0)
