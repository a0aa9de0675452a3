"""The one training loop: budgets, previews, checkpoints, Ctrl-C and divergence."""

import math
import signal
import threading
import time
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from texgen.errors import TexgenError
from texgen.progress import Progress

from . import checkpoint, reports, team
from .run import Learner, Run

CHECKPOINT_SECONDS = 20.0  # the most work that a crash loses
PREVIEW_GROWTH = 1.3  # previews thin out by this factor, as the picture changes ever more slowly


def run_files(folder: Path) -> list[Path]:
    return [folder / name for name in (checkpoint.NAME, *reports.NAMES)]


def train(
    learner: Learner, run: Run, folder: Path, progress: Progress, interrupted: Sized = ()
) -> None:
    """Step until the budget is spent or `interrupted` fills, and leave the run in `folder`."""
    started, saved = time.monotonic() - run.seconds, time.monotonic()
    try:
        while not team.anyone(run.steps > 0 and (run.is_over() or bool(interrupted))):
            for name, loss in _step(learner, run, folder).items():
                run.losses.setdefault(name, []).append(loss)
            if run.steps >= max(run.frames, default=0) * PREVIEW_GROWTH + 4:
                _require_sound(learner, run, folder)
                run.frames[run.steps] = reports.show(folder, learner.preview())
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                _save(learner, run, folder)
                saved = time.monotonic()
            run.seconds = time.monotonic() - started
            progress.advance("Training", run.budget.spent(run.steps, run.seconds))
    except BaseException:
        team.leave()  # or the others would wait for its next step
        raise
    _save(learner, run, folder)
    last = reports.show(folder, learner.preview())
    reports.animate(folder, run.frames | {run.steps: last})


def assist(learner: Learner, run: Run, interrupted: Sized = ()) -> None:
    """On the other ranks: step along with rank 0, whose clock alone counts."""
    while not team.anyone(run.steps > 0 and bool(interrupted)):
        _step(learner, run, None)


def _step(learner: Learner, run: Run, folder: Path | None) -> dict[str, float]:
    # Seeding each step leaves no generator state to save.
    seeds = np.random.SeedSequence([run.seed, run.steps, team.rank()])
    torch.manual_seed(int(seeds.generate_state(1)[0]))
    losses = learner.step(run.steps)
    if team.anyone(not all(map(math.isfinite, losses.values()))):
        raise _diverged(run, folder)
    run.steps += 1
    return losses


def _save(learner: Learner, run: Run, folder: Path) -> None:
    _require_sound(learner, run, folder)
    checkpoint.write_checkpoint(folder / checkpoint.NAME, run.checkpoint(learner))
    reports.plot(folder, run.losses)


def _require_sound(learner: Learner, run: Run, folder: Path) -> None:
    if not learner.is_sound():
        raise _diverged(run, folder)


def _diverged(run: Run, folder: Path | None) -> TexgenError:
    saved = folder and folder / checkpoint.NAME
    rescue = f", or export the last sound checkpoint, {saved}" if saved and saved.exists() else ""
    return TexgenError(
        f"training diverged at step {run.steps}, so no model was written; "
        f"try another --seed{rescue}"
    )


@contextmanager
def interruption() -> Iterator[list[int]]:
    """A list that the first Ctrl-C or SIGTERM fills, so work can end well. A second stops it."""
    caught: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()  # only it may handle signals
    before = {s: signal.getsignal(s) for s in (signal.SIGINT, signal.SIGTERM) if in_main}

    def put_back() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def catch(number: int, frame: object) -> None:
        caught.append(number)
        put_back()

    for number in before:
        signal.signal(number, catch)
    try:
        yield caught
    finally:
        put_back()
