"""Build each task that is not up to date, in worker processes that can fail one by one."""

import hashlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal, Self

from ..errors import REPORTED, one_line
from ..jobs import JOBS, run_job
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
    written: int = 0  # how many files were put in place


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
    root, progress = Path(task.root), _WorkerProgress(heartbeat)
    options = task.options | {"keep_edits": True} | ({"force": True} if task.force else {})
    try:
        sources = _sources(task)
        result = run_job(task.kind, options, progress)
    except REPORTED as error:
        return Outcome("failed", notes=progress.notes, error=in_keys(one_line(error)))
    if result.failed:
        return Outcome("failed", notes=progress.notes, error=in_keys(result.lines[-1]))
    files, kept = ([relative(path, root) for path in result.facts[k]] for k in ("files", "kept"))
    recorded, edits = _contents(root, files + kept)
    # Another output's file shows no edit, and would make the job look up to date.
    fingerprint = _hash(sources, recorded | edits) if edits.keys() >= {*kept} else ""
    built = Built(fingerprint, files + kept)
    return Outcome("kept" if kept else "built", built, kept, progress.notes, written=len(files))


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


class Workers:
    """Each is started when first needed. `build` may be called from `count` threads at once."""

    def __init__(self, count: int) -> None:
        self._idle: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()
        self._started: list[subprocess.Popen[bytes]] = []
        self._is_shared, self._is_closed = count > 1, False
        for _ in range(count):
            self._idle.put(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._is_closed = True
        for process in self._started:
            process.terminate()
            # A signal that comes just before a worker waits for its next task does not wake it.
            assert process.stdin
            process.stdin.close()
        for process in self._started:
            process.wait()

    def build(self, task: Task) -> Outcome:
        process = self._idle.get() or self._start()
        answer = None
        try:
            answer = _ask(process, asdict(task))
        finally:
            self._idle.put(process if answer else None)
        if answer:
            return from_plain(Outcome, answer)
        status = process.wait()
        return Outcome("failed", error=f"its process ended (status {status}); was memory short?")

    def _start(self) -> "subprocess.Popen[bytes]":
        if self._is_closed:
            raise KeyboardInterrupt
        # Threads of linear algebra spin while they wait, and would starve the other workers.
        settings = {"OPENBLAS_NUM_THREADS": "1"} if self._is_shared else {}
        home = str(Path(__file__).parents[__name__.count(".")])
        # The batch hears Ctrl-C and ends its workers, which ignore it from before their imports.
        code = "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
        code += f"sys.path.append({home!a}); from {__name__} import serve; serve()"
        command, pipe = [sys.executable, "-P", "-c", code], subprocess.PIPE
        process = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, env=os.environ | settings)
        self._started.append(process)
        return process


def _ask(process: "subprocess.Popen[bytes]", message: object) -> Any:
    """None if it has ended."""
    assert process.stdin
    assert process.stdout
    with suppress(OSError, ValueError):
        process.stdin.write(json.dumps(message).encode() + b"\n")
        while (line := process.stdout.readline()).isspace():  # a heartbeat
            pass
        return json.loads(line)
    return None


def serve() -> None:
    """A worker's main loop: read a task from each line of stdin, and print its outcome."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not pass for an answer
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away

    def heartbeat() -> None:
        try:
            print(file=answers, flush=True)
        except OSError:  # the batch was killed, and another may have begun
            raise KeyboardInterrupt from None

    with suppress(KeyboardInterrupt, OSError), answers:
        for line in sys.stdin:
            outcome = build(from_plain(Task, json.loads(line)), heartbeat)
            print(json.dumps(asdict(outcome)), file=answers, flush=True)
