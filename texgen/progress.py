"""Progress callbacks. The base class reports nothing; each front end subclasses it."""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .names import counted

ESTIMATE_AFTER = 3.0  # seconds of watching; sooner, the time left would jump about


class Progress:
    def advance(self, label: str, share: float) -> None:
        """The work called `label` is `share` (0..1) done."""

    def note(self, text: str) -> None:
        """Something that the user should know now, such as a photo being shrunk."""


SILENT = Progress()
_listeners: list[Callable[[str], None]] = []


def warn(text: str) -> None:
    """A note from code that has no `Progress`: for the running job's, or else a Python warning."""
    if _listeners:
        _listeners[-1](text)
    else:
        warnings.warn(str(text), stacklevel=3)


@contextmanager
def noting_warnings(progress: Progress) -> Iterator[None]:
    """Make each different `warn` of the block a note, from whichever thread it comes."""
    said: set[str] = set()

    def listener(text: str) -> None:
        if text not in said:
            said.add(text)
            progress.note(text)

    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


class Countdown:
    """The time left, at the mean pace since a label was first seen. Work may begin part done."""

    def __init__(self) -> None:
        self._label, self._first_share, self._began = "", 0.0, 0.0

    def titled(self, label: str, share: float) -> str:
        """The label, with the time left once that can be told."""
        if label != self._label or share < self._first_share:
            self._label, self._first_share, self._began = label, share, time.monotonic()
        seconds = time.monotonic() - self._began
        if seconds < ESTIMATE_AFTER or not self._first_share < share < 1:
            return label
        left = seconds * (1 - share) / (share - self._first_share)
        return f"{label} ({_duration(left)} left)"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return counted(math.ceil(seconds), "second")
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else counted(minutes, "minute")
