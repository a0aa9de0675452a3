"""What the terminal shows."""

import sys
import threading
import unicodedata
from contextlib import suppress
from typing import Self, TextIO

from ..errors import spelled
from ..progress import Countdown, Progress

QUIET_SECONDS = 1.0  # work that ends sooner shows no progress
BAR_SECONDS = 0.1
ALMOST = 0.999  # a full bar would stop its spinner for good, though more work may follow
LOG_SECONDS = 10.0  # between lines, where stderr is a file and cannot show a bar


def flag(option: str) -> str:
    """How the command line spells an option."""
    return "-o" if option == "output" else f"--{option.rstrip('_').replace('_', '-')}"


def with_flags(data: object) -> object:
    """Plain data, with the options in its messages spelled as flags."""
    if isinstance(data, dict):
        return {key: with_flags(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [with_flags(item) for item in data]
    return spelled(data, flag) if isinstance(data, str) else data


def say(text: str, stream: TextIO) -> None:
    """One line. Names come from users' files, so control characters are spelled out."""
    text = spelled(text, flag)
    plain = "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


class TerminalProgress(Progress):
    """A bar on stderr, or a line now and then in a log."""

    def __enter__(self) -> Self:
        self._label, self._share, self._countdown = "Loading", 0.0, Countdown()
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._watcher.join()

    def advance(self, label: str, share: float) -> None:
        self._label, self._share = self._countdown.titled(label, share), share

    def note(self, text: str) -> None:
        with suppress(OSError):  # a full or closed log is no reason to lose the work
            say(text, sys.stderr)

    def _watch(self) -> None:
        if self._done.wait(QUIET_SECONDS):
            return
        if sys.stderr.isatty():
            self._show_bar()
        while not self._done.is_set():
            self.note(f"{self._label} {self._share:.0%}")
            self._done.wait(LOG_SECONDS)

    def _show_bar(self) -> None:
        from rich import console, progress  # only now: it takes as long as a small tile

        label = progress.TextColumn("{task.description}", markup=False)
        columns = (
            progress.SpinnerColumn(),
            label,
            progress.BarColumn(),
            progress.TaskProgressColumn(),
        )
        stderr = console.Console(stderr=True)
        bar = progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False)
        with bar:
            task = bar.add_task(self._label, total=1.0)
            while not self._done.wait(BAR_SECONDS):
                bar.update(task, description=self._label, completed=min(self._share, ALMOST))
