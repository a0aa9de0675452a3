"""Build one task, unless it is up to date."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..errors import TexgenError, one_line
from ..jobs import JOBS
from ..output.record import Records, digest, relative
from ..plain import from_plain
from ..progress import Progress
from ..version import __version__
from .file import in_keys
from .tasks import Built, Task

State = Literal["built", "up to date", "kept", "failed"]


@dataclass(frozen=True)
class Outcome:
    state: State
    built: Built | None = None
    edited: list[str] = field(default_factory=list)  # the files in the way, which were kept
    notes: list[str] = field(default_factory=list)
    error: str = ""


class _WorkerProgress(Progress):
    def __init__(self, heartbeat: Callable[[], None]) -> None:
        self._heartbeat = heartbeat
        self.notes: list[str] = []

    def advance(self, label: str, share: float) -> None:
        if share == 1:
            self._heartbeat()

    def note(self, text: str) -> None:
        self.notes.append(in_keys(text))


def unchanged(task: Task) -> Outcome | None:
    """The outcome, if there is nothing to build."""
    root, earlier = Path(task.root), task.earlier
    if task.force or not earlier or not all((root / name).is_file() for name in earlier.files):
        return None
    sources, (recorded, edits) = _sources(task), _contents(root, earlier.files)
    # An edit alone needs no build. One that held a build back needs it when it is undone.
    if earlier.fingerprint not in (_hash(sources, recorded), _hash(sources, recorded | edits)):
        return None
    return Outcome("kept" if edits else "up to date", edited=[*edits])


def build(task: Task, heartbeat: Callable[[], None]) -> Outcome:
    """heartbeat: is called as each stage ends, the last time just before files are replaced."""
    job, root, progress = JOBS[task.kind], Path(task.root), _WorkerProgress(heartbeat)
    options = task.options | {"keep_edits": True} | ({"force": True} if task.force else {})
    try:
        sources = _sources(task)
        result = job.run(from_plain(job.options, options), progress)
    except (TexgenError, OSError, MemoryError) as error:
        return Outcome("failed", notes=progress.notes, error=in_keys(one_line(error)))
    if result.failed:
        return Outcome("failed", notes=progress.notes, error=in_keys(result.lines[-1]))
    files, kept = ([relative(path, root) for path in result.facts[k]] for k in ("files", "kept"))
    recorded, edits = _contents(root, files + kept)
    built = Built(_hash(sources, recorded | edits), files + kept)
    return Outcome("kept" if kept else "built", built, kept, progress.notes)


def _sources(task: Task) -> str:
    """A hash of all that the task's files depend on."""
    job, root, own = JOBS[task.kind], Path(task.root), {*task.earlier.files} if task.earlier else ()
    assert job.inputs
    paths = {relative(p, root): p for p in job.inputs(from_plain(job.options, task.options))}
    inputs = {name: digest(path) for name, path in paths.items() if name not in own}
    return _hash(__version__, task.recipe, inputs)


def _contents(root: Path, names: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The digests that the record has for these files, and a mark for each edit."""
    records, recorded, edits = Records(), {}, {}
    for name in names:
        entry, content = records.entry(root / name), digest(root / name)
        recorded[name] = "pending" if entry.pending else entry.digest
        if not entry.is_replaceable(root / name, content):
            edits[name] = f"edited {content}"
    return recorded, edits


def _hash(*data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
