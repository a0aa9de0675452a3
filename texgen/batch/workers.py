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
from typing import Self

from ..jobs import JOBS
from ..plain import from_plain
from .building import Order, Outcome, build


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
        for process in self._started:
            process.wait()

    def build(self, order: Order) -> Outcome:
        process = self._idle.get() or self._start()
        assert process.stdin
        assert process.stdout
        answer = b""
        with suppress(OSError):
            process.stdin.write(json.dumps(asdict(order)).encode() + b"\n")
            answer = process.stdout.readline()
        self._idle.put(process if answer else None)
        if not answer:
            return Outcome(
                "failed", error=f"its process ended (status {process.wait()}); was memory short?"
            )
        return from_plain(Outcome, json.loads(answer))

    def _start(self) -> "subprocess.Popen[bytes]":
        if self._is_closed:
            raise KeyboardInterrupt
        # Threads of linear algebra spin while they wait, and would starve the other workers.
        settings = {"OPENBLAS_NUM_THREADS": "1"} if self._is_shared else {}
        home = str(Path(__file__).parents[__name__.count(".")])
        code = f"import sys; sys.path.append({home!a}); from {__name__} import serve; serve()"
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", code],
            0,
            stdin=pipe,
            stdout=pipe,
            env=os.environ | settings,
        )
        self._started.append(process)
        return process


def serve() -> None:
    """A worker's life: an order on each line of stdin, and its outcome on a line of stdout."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not pass for an answer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the batch hears Ctrl-C, and ends its workers
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for line in sys.stdin:
            order = from_plain(Order, json.loads(line))
            print(json.dumps(asdict(build(order, JOBS[order.task.kind]))), file=answers, flush=True)
