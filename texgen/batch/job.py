"""Run a batch file's jobs, wave after wave, and sum up."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from ..errors import TexgenError, UsageError, one_line
from ..jobs import JOBS
from ..jobs.options import Job, Result, argument, option
from ..names import did_you_mean, listed
from ..output.atomic import exclusive_lock
from ..progress import Progress
from .building import Order, Outcome, State, unchanged
from .file import Entry, read_batch
from .ledger import Ledger
from .tasks import needs, tasks, waves
from .workers import Workers


@dataclass(frozen=True)
class BatchOptions:
    """Build all the textures and sheets that a TOML file lists, skipping what is up to date."""

    file: Path = argument("The batch file. Paths in it start from its folder.")
    only: list[str] | None = option(None, "Just the job of this name. May repeat.", shown="NAME")
    force: bool = option(False, "Build everything again, and replace outputs that were edited.")
    jobs: int | None = option(None, "How many at once. Default: one a core.", shown="N")


def run(options: BatchOptions, progress: Progress) -> Result:
    kinds = {name: job for name, job in JOBS.items() if job.inputs}
    if options.jobs is not None and options.jobs < 1:
        raise UsageError("--jobs must be more than 0")
    entries = _chosen(read_batch(options.file, kinds, progress), options.only)
    order = waves(entries, options.file)
    with exclusive_lock(options.file, "another texgen is building this; wait for it to end"):
        ledger = Ledger(options.file)
        outcomes = _run_waves(order, kinds, options, ledger, progress)
        ledger.sweep()
    return _summary(outcomes, options.file.parent)


def _run_waves(
    order: list[list[Entry]],
    kinds: Mapping[str, Job],
    options: BatchOptions,
    ledger: Ledger,
    progress: Progress,
) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = options.jobs or cores or 1
    with ThreadPoolExecutor(count) as pool, Workers(count, ledger.expect) as workers:
        try:
            for number, wave in enumerate(order):
                failed = [e for done in order[:number] for e in done if _has_failed(e, outcomes)]
                orders = list(_orders(wave, failed, kinds, options, ledger, outcomes))
                futures = {
                    pool.submit(_built, each, kinds, workers): each.task.title for each in orders
                }
                for done, future in enumerate(as_completed(futures), 1):
                    title, outcome = futures[future], future.result()
                    outcomes[title] = outcome
                    if outcome.built:
                        ledger.record(title, outcome.built)
                    progress.advance("Building", (number + done / len(futures)) / len(order))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return outcomes


def _chosen(entries: list[Entry], only: list[str] | None) -> list[Entry]:
    for name in only or []:
        if not any(name in (entry.name, entry.title) for entry in entries):
            raise UsageError(
                f"no job is called {name!r}{did_you_mean(name, [e.name for e in entries])}"
            )
    return [entry for entry in entries if not only or {entry.name, entry.title} & {*only}]


def _has_failed(entry: Entry, outcomes: Mapping[str, Outcome]) -> bool:
    own = (each for title, each in outcomes.items() if f"{title}/".startswith(f"{entry.title}/"))
    return any(each.state == "failed" for each in own)


def _orders(
    wave: list[Entry],
    failed: list[Entry],
    kinds: Mapping[str, Job],
    options: BatchOptions,
    ledger: Ledger,
    outcomes: dict[str, Outcome],
) -> Iterator[Order]:
    """An entry that cannot start gets its outcome instead."""
    root, written = options.file.parent, ledger.written()
    for entry in wave:
        try:
            for other in (other for other in failed if needs(entry, other)):
                raise TexgenError(f"it reads from {other.title}, which failed")
            found = list(tasks(entry, kinds[entry.kind], root))
        except (TexgenError, OSError) as error:
            outcomes[entry.title] = Outcome("failed", error=one_line(error))
            continue
        for task in found:
            near = Path(os.path.normpath(task.recipe["output"]))
            within = (near.with_suffix("") if near.suffix else near).as_posix().removesuffix(".")
            own = {
                p: mark for p, mark in written.items() if p.startswith(within) or near.is_absolute()
            }
            earlier = ledger.jobs.get(task.title)
            yield Order(
                task, str(root), earlier, own | (earlier.outputs if earlier else {}), options.force
            )


def _built(order: Order, kinds: Mapping[str, Job], workers: Workers) -> Outcome:
    with suppress(TexgenError, OSError):  # the job itself will say what is wrong
        if outcome := unchanged(order, kinds[order.task.kind]):
            return outcome
    return workers.build(order)


def _summary(outcomes: Mapping[str, Outcome], root: Path) -> Result:
    lines, jobs = [], []
    for title, outcome in sorted(outcomes.items()):
        edited = [str(root / path) for path in outcome.edited]
        if outcome.state == "failed":
            lines.append(f"{title} failed: {outcome.error}")
        elif edited:
            lines.append(
                f"{title}: kept {listed(edited)}, which someone edited; --force replaces it."
            )
        elif outcome.state == "built":
            lines.append(f"{title} is built.")
        lines += [f"  {note}" for note in outcome.notes]
        files = [str(root / path) for path in outcome.built.outputs] if outcome.built else []
        jobs.append(
            {
                "job": title,
                "state": outcome.state,
                "files": files,
                "edited": edited,
                "error": outcome.error,
            }
        )
    counts = Counter(outcome.state for outcome in outcomes.values())
    lines.append(", ".join(f"{counts[state]} {state}" for state in get_args(State)) + ".")
    facts = {state.replace(" ", "_"): counts[state] for state in get_args(State)}
    return Result({**facts, "jobs": jobs}, lines, failed=bool(counts["failed"]))
