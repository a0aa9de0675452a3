"""`texgen batch`: run a batch file's jobs in dependency order, and report on each."""

import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from ..errors import Message, Option, TexgenError, UsageError, one_line
from ..jobs.options import Result, argument, option
from ..names import did_you_mean, listed
from ..output.atomic import exclusive_lock, sweep
from ..output.ledgers import migrate_batch_ledger
from ..output.record import editing, read_record
from ..plain import from_plain
from ..progress import Progress
from .building import Outcome, State, Workers, unchanged
from .file import Entry, in_keys, read_batch
from .tasks import Built, Task, needs, tasks, waves


@dataclass(frozen=True)
class BatchOptions:
    """Build all the textures and sheets that a TOML file lists, skipping what is up to date."""

    file: Path = argument("The batch file. Paths in it start from its folder.")
    only: list[str] | None = option(None, "Just the job of this name. May repeat.", shown="NAME")
    force: bool = option(False, "Build everything again, and replace outputs that were edited.")
    jobs: int | None = option(None, "How many at once. Default: one a core.", shown="N")


def run(options: BatchOptions, progress: Progress) -> Result:
    if options.jobs is not None and options.jobs < 1:
        raise UsageError(Option("jobs"), " must be more than 0")
    entries, root = read_batch(options.file, progress), options.file.parent
    order = waves(_chosen(entries, options.only), options.file)
    with exclusive_lock(options.file, "another texgen is building this; wait for it to end"):
        migrate_batch_ledger(options.file, [root, *(root / entry.folder for entry in entries)])
        outcomes = _run_waves(order, options, _earlier(options.file, entries), progress)
        # What a killed batch left, also in folders where there was nothing to build.
        for folder in {each for e in entries for each in (e.folder, *e.folder.parents)}:
            sweep(root / folder)
    return _summary(outcomes, root)


def _earlier(batch: Path, entries: list[Entry]) -> dict[str, Built]:
    """What each task of these entries built last time, from the record beside the batch file."""
    with suppress(ValueError):
        builds = from_plain(dict[str, Built], read_record(batch.parent).builds.get(batch.name))
        titles = {entry.title for entry in entries}
        return {t: built for t, built in builds.items() if {t, t.rpartition("/")[0]} & titles}
    return {}


def _run_waves(
    order: list[list[Entry]], options: BatchOptions, builds: dict[str, Built], progress: Progress
) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = options.jobs or cores or 1
    with ThreadPoolExecutor(count) as pool, Workers(count) as workers:
        try:
            for number, wave in enumerate(order):
                failed = [e for done in order[:number] for e in done if _has_failed(e, outcomes)]
                ready, futures = [], {}
                for entry in wave:
                    try:
                        ready += _startable(entry, failed, options.file.parent)
                    except (TexgenError, OSError) as error:
                        outcomes[entry.title] = Outcome("failed", error=in_keys(one_line(error)))
                for task in ready:
                    task = replace(task, earlier=builds.get(task.title), force=options.force)
                    futures[pool.submit(_built, task, workers)] = task.title
                for done, future in enumerate(as_completed(futures), 1):
                    title, outcome = futures[future], future.result()
                    outcomes[title] = outcome
                    if outcome.built:
                        builds[title] = outcome.built
                        with editing(options.file.parent) as record:
                            plain = {name: vars(built) for name, built in builds.items()}
                            record.builds[options.file.name] = plain
                    progress.advance("Building", (number + done / len(futures)) / len(order))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return outcomes


def _chosen(entries: list[Entry], only: list[str] | None) -> list[Entry]:
    for name in only or []:
        if not any(name in (entry.name, entry.title) for entry in entries):
            hint = did_you_mean(name, [entry.name for entry in entries])
            raise UsageError(f"no job is called {name!r}{hint}")
    return [entry for entry in entries if not only or {entry.name, entry.title} & {*only}]


def _has_failed(entry: Entry, outcomes: Mapping[str, Outcome]) -> bool:
    own = (each for title, each in outcomes.items() if f"{title}/".startswith(f"{entry.title}/"))
    return any(each.state == "failed" for each in own)


def _startable(entry: Entry, failed: list[Entry], root: Path) -> list[Task]:
    for other in (other for other in failed if needs(entry, other)):
        raise TexgenError(f"it reads from {other.title}, which failed")
    return list(tasks(entry, root))


def _built(task: Task, workers: Workers) -> Outcome:
    with suppress(TexgenError, OSError):  # the job itself will say what is wrong
        if outcome := unchanged(task):
            return outcome
    return workers.build(task)


def _summary(outcomes: Mapping[str, Outcome], root: Path) -> Result:
    lines: list[str] = []
    jobs = []
    for title, outcome in sorted(outcomes.items()):
        edited = [str(root / path) for path in outcome.edited]
        if outcome.state == "failed":
            lines.append(f"{title} failed: {outcome.error}")
        elif edited:
            rest = "built its other files, but " if outcome.written else ""
            kept = f"{title}: {rest}kept {listed(edited)}, which is edited or not its own; "
            lines.append(Message(kept, Option("force"), " replaces it."))
        elif outcome.state == "built":
            lines.append(f"{title} is built.")
        lines += [f"  {note}" for note in outcome.notes]
        files = [str(root / path) for path in outcome.built.files] if outcome.built else []
        about = {"job": title, "state": outcome.state, "files": files, "edited": edited}
        jobs.append(about | {"written": outcome.written, "error": outcome.error})
    counts = Counter(outcome.state for outcome in outcomes.values())
    totals = {state: f"{counts[state]} {state}" for state in get_args(State)}
    if partly := sum(each.state == "kept" and each.written > 0 for each in outcomes.values()):
        totals["kept"] += f" ({partly} partly built)"
    lines.append(", ".join(totals.values()) + ".")
    facts = {state.replace(" ", "_"): counts[state] for state in get_args(State)}
    return Result({**facts, "jobs": jobs}, lines, failed=bool(counts["failed"]))
