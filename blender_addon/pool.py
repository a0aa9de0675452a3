"""Worker processes: start one, send it a job, poll its events, and keep one warm for the next."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .tasks import Task
from .worker.load_errors import explain_status
from .worker.reporting import EVENTS, REQUEST, UserError

CANCEL_TIMEOUT = 1.0  # seconds in which a cancelled worker may remove its temporary files
IDLE_SECONDS = 300  # that a warm worker waits for a job
IDLE_BYTES = 800_000_000  # that it may hold meanwhile; with more it ends, and the next job is cold

Waiting = Generator[None, None, Any]


@dataclass(frozen=True)
class Program:
    """settings: the variables that it needs. inherited: the rest of its environment."""

    command: list[str | Path]
    settings: dict[str, str]
    inherited: dict[str, str] = field(compare=False)
    stays_warm: bool = False


class _NeverStartedError(UserError):
    """The worker ended before it took the job."""


class _Worker:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            program.command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            cwd=tempfile.gettempdir(),
            env=program.inherited | program.settings,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def run(self, task: Task, mailbox: Path) -> Waiting:
        assert self._process.stdin
        logged, unfinished, has_started = os.fstat(self._log.fileno()).st_size, b"", False
        if self._process.poll() is None:
            with suppress(OSError):  # it has just ended, as its status will tell
                self._process.stdin.write(json.dumps(str(mailbox)).encode() + b"\n")
        with (mailbox / EVENTS).open("rb") as events:
            while True:
                yield
                status = self._process.poll()  # before reading, so that no event is missed
                *lines, unfinished = (unfinished + events.read()).split(b"\n")
                for kind, value in map(json.loads, lines):
                    has_started = True
                    if kind == "result":
                        return value
                    if kind == "error":
                        raise UserError(value)
                    if kind == "note":
                        task.notes.append(value)
                    elif kind == "progress":
                        task.label, task.share = value
                if status is not None:
                    fault = UserError if has_started else _NeverStartedError
                    raise fault(self._explain(status, logged))

    def _explain(self, status: int, log_offset: int) -> str:
        self._log.seek(log_offset)
        output = self._log.read().decode("utf-8", "replace").strip().splitlines()
        for line in output[-40:]:
            print(line, file=sys.stderr)
        last = f" Its last output: {output[-1][:200]}" if output else ""
        unknown = f"The worker process stopped unexpectedly (status {status}).{last}"
        return explain_status(status) or unknown

    def stop(self, timeout: float = 0) -> None:
        assert self._process.stdin
        self._process.stdin.close()  # tells it to stop
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout)
        self._process.kill()
        self._process.wait()
        self._log.close()


_warm: list[_Worker] = []  # one at most; a task that comes while it works starts another


def run(
    task: Task,
    program: Program,
    module: str,
    arguments: Mapping[str, object],
    folder: Path | None = None,
) -> Waiting:
    """-> what `run` of the worker's `module` returns. `folder` is the user's, to work in."""
    # Files, since a pipe cannot be read without waiting on Windows, and a full one stalls a worker.
    mailbox = Path(tempfile.mkdtemp(dir=task.folder))
    request = {"module": module, "arguments": arguments, "folder": folder or task.folder}
    request |= {"idle_seconds": IDLE_SECONDS, "idle_bytes": IDLE_BYTES}
    (mailbox / REQUEST).write_text(json.dumps(request, default=os.fspath))
    (mailbox / EVENTS).touch()
    timeout = CANCEL_TIMEOUT if folder else 0
    if _warm and _warm[0].program == program:
        with suppress(_NeverStartedError):
            return (yield from _run_in(_warm.pop(), task, mailbox, timeout))
    return (yield from _run_in(_Worker(program), task, mailbox, timeout))


def _run_in(worker: _Worker, task: Task, mailbox: Path, timeout: float) -> Waiting:
    """A worker whose job fails is not kept: the cure may be to change its packages."""
    try:
        result = yield from worker.run(task, mailbox)
    except BaseException as error:
        worker.stop(timeout if isinstance(error, GeneratorExit) else 0)
        raise
    if worker.program.stays_warm:
        stop_warm()
        _warm.append(worker)
    else:
        worker.stop()
    return result


def stop_warm() -> None:
    if _warm:
        _warm.pop().stop()
