"""Build tasks in other processes, so that all cores work and one that dies takes no other along."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from ..plain import from_plain
from .building import Outcome, build
from .tasks import Task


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
        code = f"import sys; sys.path.append({home!a}); from {__name__} import serve; serve()"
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
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the batch hears Ctrl-C, and ends its workers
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
