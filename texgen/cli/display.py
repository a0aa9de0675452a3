"""What the terminal shows."""

import sys
import threading
import unicodedata
from typing import Self, TextIO

import rich.progress
from rich.console import Console

from ..progress import Progress

QUIET_SECONDS = 1.0  # work that ends sooner shows no progress
LOG_SECONDS = 10.0  # between lines, where stderr is a file and cannot show a bar


def say(text: str, stream: TextIO) -> None:
    """One line. Names come from users' files, so control characters are spelled out."""
    plain = "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


class TerminalProgress(Progress):
    """A bar on stderr, or a line now and then in a log."""

    def __enter__(self) -> Self:
        self._bar = rich.progress.Progress(
            rich.progress.SpinnerColumn(),
            *rich.progress.Progress.get_default_columns(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Loading", total=1.0)
        self._label, self._share = "Loading", 0.0
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._watcher.join()

    def advance(self, label: str, share: float) -> None:
        if label != self._label:
            self._bar.reset(self._task, description=label)
        self._label, self._share = label, share
        self._bar.update(self._task, completed=share)

    def note(self, text: str) -> None:
        say(text, sys.stderr)

    def _watch(self) -> None:
        if self._done.wait(QUIET_SECONDS):
            return
        if self._bar.console.is_terminal:
            with self._bar:
                self._done.wait()
            return
        while not self._done.is_set():
            say(f"{self._label} {self._share:.0%}", sys.stderr)
            self._done.wait(LOG_SECONDS)
