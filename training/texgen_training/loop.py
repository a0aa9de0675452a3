"""The one training loop: budgets, previews, checkpoints, Ctrl-C and divergence."""

import math
import signal
import threading
import time
from collections.abc import Iterator, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from texgen.errors import Message, Option, TexgenError
from texgen.names import counted
from texgen.plain import from_plain
from texgen.progress import Progress

from . import checkpoint, distributed, reports
from .checkpoint import Checkpoint, prefixed
from .learner import AnyLearner

CHECKPOINT_SECONDS = 20.0  # the most work that a crash loses
PREVIEW_GROWTH = 1.3  # previews thin out by this factor, as the picture changes ever more slowly


@dataclass(frozen=True)
class Budget:
    """For the whole run, across resumes. It ends at whichever comes first.

    steps: None only in a checkpoint of format 1, until `train` puts the learner's default there.
    """

    minutes: float | None = None
    steps: int | None = None

    def spent(self, steps: int, seconds: float) -> float:
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(1.0, max(by_time, steps / self.steps if self.steps else 0.0))


@dataclass
class Run:
    """What the loop remembers of a run. previews: JPEG files, by step."""

    seed: int
    data_digest: str
    budget: Budget
    steps: int = 0
    seconds: float = 0.0
    device: str = "cpu"
    losses: dict[str, list[float]] = field(default_factory=dict)
    previews: dict[int, bytes] = field(default_factory=dict)

    def is_over(self) -> bool:
        return self.budget.spent(self.steps, self.seconds) >= 1

    def facts(self, learner: AnyLearner) -> dict[str, Any]:
        """For a model's metadata. A run that took the few steps asked of it did not stop short."""
        seconds = round(self.seconds, 1)
        facts = {"steps": self.steps, "seconds": seconds, "seed": self.seed, "device": self.device}
        needed = min(self.budget.steps or learner.default_steps, learner.default_steps)
        return facts | {"needed_steps": needed} if self.steps < needed else facts

    def checkpoint(self, learner: AnyLearner) -> Checkpoint:
        facts, weights = learner.state()
        own = vars(self) | {"budget": asdict(self.budget)}
        tensors = prefixed("learner", weights)
        for name, past in own.pop("losses").items():
            tensors[f"losses/{name}"] = torch.tensor(past)
        for step, jpeg in own.pop("previews").items():
            tensors[f"previews/{step}"] = torch.frombuffer(bytearray(jpeg), dtype=torch.uint8)
        return Checkpoint(learner.kind, {"run": own, "learner": facts}, tensors)

    @classmethod
    def restore(cls, saved: Checkpoint) -> "Run":
        run = from_plain(cls, saved.facts["run"])
        run.losses = {name: past.tolist() for name, past in saved.under("losses").items()}
        run.previews = {int(k): v.numpy().tobytes() for k, v in saved.under("previews").items()}
        return run


def run_files(folder: Path) -> list[Path]:
    return [folder / name for name in (checkpoint.NAME, *reports.NAMES)]


def run_loop(learner: AnyLearner, run: Run, folder: Path, progress: Progress, stop: Sized) -> None:
    """Step until the budget is spent or `stop` fills, and leave the run in `folder`."""
    if summary := learner.data_summary():
        progress.note(f"{summary[1]}. See {folder / reports.DATA}.")
    ranks = distributed.world_size()
    where = f"{run.device} in {ranks} processes" if ranks > 1 else run.device
    precision = "mixed precision" if learner.hardware.bfloat16 else "full precision"
    progress.note(
        f"Training on {where}, {precision}, seed {run.seed}, {_goal(learner, run.budget)}. "
        f"Watch it in {folder}."
    )
    started, saved = time.monotonic() - run.seconds, time.monotonic()
    try:
        while not distributed.all_reduce_any(run.steps > 0 and bool(run.is_over() or stop)):
            for name, loss in _step(learner, run, folder).items():
                run.losses.setdefault(name, []).append(loss)
            if run.steps == 1:
                # Before any picture: the checkpoint is what marks a folder's pictures as ours.
                checkpoint.write_checkpoint(folder / checkpoint.NAME, run.checkpoint(learner))
            if summary:
                reports.write_png(folder / reports.DATA, summary[0])
                summary = None
            if run.steps >= max(run.previews, default=0) * PREVIEW_GROWTH + 4:
                _check_divergence(learner, run, folder)
                run.previews[run.steps] = reports.write_preview(folder, learner.preview())
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                _save(learner, run, folder)
                saved = time.monotonic()
            run.seconds = time.monotonic() - started
            progress.advance("Training", run.budget.spent(run.steps, run.seconds))
    except BaseException:
        distributed.destroy_process_group()  # or the other ranks would wait for the next step
        raise
    _save(learner, run, folder)
    last = reports.write_preview(folder, learner.preview())
    reports.write_animation(folder, run.previews | {run.steps: last})


def _goal(learner: AnyLearner, budget: Budget) -> str:
    goal = f"for {counted(budget.steps or learner.default_steps, 'step')}"
    if budget.steps != learner.default_steps:
        goal += f" (the default is {learner.default_steps})"
    return f"{goal} or at most {counted(budget.minutes, 'minute')}" if budget.minutes else goal


def run_worker_loop(learner: AnyLearner, run: Run, stop: Sized) -> None:
    """On the other ranks: step along with rank 0, whose clock alone counts."""
    while not distributed.all_reduce_any(run.steps > 0 and bool(stop)):
        _step(learner, run, None)


def _step(learner: AnyLearner, run: Run, folder: Path | None) -> dict[str, float]:
    # Seeding each step leaves no random state to save.
    seeds = np.random.SeedSequence([run.seed, run.steps, distributed.rank()])
    torch.manual_seed(int(seeds.generate_state(1)[0]))
    losses = learner.step(run.steps)
    if distributed.all_reduce_any(not all(map(math.isfinite, losses.values()))):
        raise _diverged(run, folder)
    run.steps += 1
    return losses


def _save(learner: AnyLearner, run: Run, folder: Path) -> None:
    _check_divergence(learner, run, folder)
    with reports.unless_held_open(folder / checkpoint.NAME):
        checkpoint.write_checkpoint(folder / checkpoint.NAME, run.checkpoint(learner))
    reports.plot_losses(folder, run.losses)


def _check_divergence(learner: AnyLearner, run: Run, folder: Path) -> None:
    if learner.has_diverged():
        raise _diverged(run, folder)


def _diverged(run: Run, folder: Path | None) -> TexgenError:
    advice = Message("try another ", Option("seed"))
    if folder and (saved := folder / checkpoint.NAME).exists():
        export = f", or export the last checkpoint, {saved}"
        advice = Message(advice, " with ", Option("force"), export)
    return TexgenError(f"training diverged at step {run.steps}, so no model was written; ", advice)


@contextmanager
def interruption() -> Iterator[list[int]]:
    """A list that the first Ctrl-C or SIGTERM fills, so work can end well. A second stops it."""
    caught: list[int] = []

    def catch(number: int, frame: object) -> None:
        caught.append(number)
        handlers.close()

    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():  # only it may handle signals
            for number in (signal.SIGINT, signal.SIGTERM):
                handlers.callback(signal.signal, number, signal.signal(number, catch))
        yield caught
