"""`train` and `export`: a run's files, from the first check to the finished model."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from safetensors.torch import load, save

from texgen.errors import Message, Option, TexgenError, UsageError
from texgen.names import counted
from texgen.output import atomic
from texgen.progress import SILENT, Progress
from texgen.seeds import seed_or_new

from . import checkpoint, distributed, loop
from .checkpoint import Checkpoint
from .dcgan.learner import Dcgan
from .hardware import Hardware, choose_hardware
from .learner import AnyLearner, Learner, TrainConfig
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
    kind, (model, folder) = _learner_type(config), _paths(config)
    refusal = "another texgen is training here; wait for it, or give the model another name"
    with atomic.exclusive_lock(folder, refusal):
        check_outputs(config)
        hardware = choose_hardware(config.device)
        if config.resume:
            learner, run = load_run(folder / checkpoint.NAME, hardware, kind.kind)
            _check_resumable(config, data, learner, run)
            run.budget = _resumed_budget(config, run)
            done = f"{counted(run.steps, 'step')} and {run.seconds / 60:.1f} minutes"
            progress.note(f"Resuming after {done}.")
            if run.is_over():
                limit = Option("steps" if run.steps >= (run.budget.steps or 0) else "minutes")
                progress.note(
                    Message("That is the whole run; a larger ", limit, " trains further.")
                )
        else:
            seed = seed_or_new(config.seed)
            learner = kind.start(config, data, hardware, seed, progress)
            budget = Budget(config.minutes, config.steps or learner.default_steps)
            run = Run(seed, kind.data_digest(data), budget)
        learner.prepare(config.features, progress)
        for path in _in_the_way(config):  # as late as can be, so that bad input moves nothing
            _move_aside(path, progress)
        for path in loop.run_files(folder):
            atomic.check_writable(path)
        run.device = hardware.device.type
        with loop.interruption() as interrupted:
            _send_to_workers(learner, run, config.features)
            loop.run_loop(learner, run, folder, progress, interrupted)
            _write_model(learner, run, model, progress)
    return Trained(model, folder, bool(interrupted) or not run.is_over())


def check_outputs(config: TrainConfig) -> None:
    """Refuse a run that would replace another's files. Call it before reading slow data."""
    model, folder = _paths(config)
    atomic.protect_inputs(config.inputs, [model, *loop.run_files(folder)])
    if not config.force and (found := _in_the_way(config)):
        ways = Message("choose another ", OUTPUT, ", or move it aside with ", FORCE)
        if os.path.lexists(folder / checkpoint.NAME):
            earlier = f"{folder} holds an earlier run"
            raise TexgenError(earlier, "; continue it with ", RESUME, ", ", ways)
        if folder in found:
            name = next(p.name for p in loop.run_files(folder) if os.path.lexists(p))
            raise TexgenError(f"{folder} holds a {name} that training would replace; ", ways)
        raise TexgenError(f"{model} is there already; ", ways)
    atomic.check_writable(model)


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
        atomic.protect_inputs([path], [model])
        _write_model(learner, run, model, progress, keep_earlier=not output)
        return model
    with atomic.free_name(model, lambda name: [name]) as free:
        _write_model(learner, run, free, progress)
    return free


def load_run(path: Path, hardware: Hardware, kind: str | None = None) -> tuple[AnyLearner, Run]:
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


def _send_to_workers(learner: AnyLearner, run: Run, features: Path | None) -> None:
    """The whole run, so that the other ranks need no copy of the data or the checkpoint."""
    if distributed.world_size() > 1:
        saved, bfloat16 = run.checkpoint(learner), learner.hardware.bfloat16
        header = [saved.kind, saved.facts, run.device, bfloat16, str(features or "")]
        distributed.broadcast_bytes(json.dumps(header).encode())
        distributed.broadcast_bytes(save(saved.cpu_tensors()))


def _learner_type(config: TrainConfig) -> type[AnyLearner]:
    return {each.config_type: each for each in LEARNERS.values()}[type(config)]


def _paths(config: TrainConfig) -> tuple[Path, Path]:
    """The model, and its run's folder."""
    model = config.output or Path(f"{_learner_type(config).kind}.onnx")
    return model, model.with_suffix(".run")


def _resumed_budget(config: TrainConfig, run: Run) -> Budget:
    """The saved cap holds until it is used up, or either limit is given anew."""
    saved = run.budget
    is_capped = saved.minutes and run.seconds < 60 * saved.minutes and not config.steps
    minutes = config.minutes or (saved.minutes if is_capped else None)
    return Budget(minutes, config.steps or saved.steps)


def _in_the_way(config: TrainConfig) -> list[Path]:
    """What a new run may not replace: a run folder's files, and a model that nobody named."""
    model, folder = _paths(config)
    found = [folder] if any(map(os.path.lexists, loop.run_files(folder))) else []
    if not config.output and os.path.lexists(model):
        found.append(model)
    return [] if config.resume else found


def _move_aside(path: Path, progress: Progress) -> None:
    # A run must not land beside another's model, which resuming it would then replace.
    old = path.with_stem(f"{path.stem}-old")
    with atomic.free_name(old, lambda name: [name, name.with_suffix(".onnx")]) as aside:
        path.rename(aside)
    progress.note(f"Moved the earlier {path} to {aside}.")


def _check_resumable(config: TrainConfig, data: object, learner: AnyLearner, run: Run) -> None:
    conflicts = learner.conflicts(config)
    conflicts["credit"] = config.credit not in ("", learner.credit)
    conflicts["seed"] = config.seed not in (None, run.seed)
    if differing := [Option(name) for name, differs in conflicts.items() if differs]:
        cause = " differs from the saved run; leave it out, or drop "
        raise UsageError(differing[0], cause, RESUME)
    if learner.data_digest(data) != run.data_digest:
        raise TexgenError("the saved run learned from other pictures; name those, or drop ", RESUME)


def _restore(saved: Checkpoint, hardware: Hardware) -> tuple[AnyLearner, Run]:
    learner = LEARNERS[saved.kind].restore(saved.facts["learner"], saved.under("learner"), hardware)
    run = Run.restore(saved)
    run.budget = replace(run.budget, steps=run.budget.steps or learner.default_steps)
    return learner, run


def _write_model(
    learner: AnyLearner, run: Run, path: Path, progress: Progress, keep_earlier: bool = False
) -> None:
    with atomic.atomic_write(path) as draft:
        progress.advance("Exporting", 0.0)
        draft.write_bytes(learner.export(run.facts(learner)))
        if keep_earlier and os.path.lexists(path):
            _move_aside(path, progress)
    progress.advance("Exporting", 1.0)
