"""Name the pictures that a set does not use, in one note for each reason."""

from collections import defaultdict

from ..progress import Progress


class LeftOut:
    """A context manager. The notes are made when its block ends, also by an error."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, name: str, reason: str) -> None:
        """`reason` completes "Left out as"."""
        self._names[reason].append(name)

    def __enter__(self) -> "LeftOut":
        return self

    def __exit__(self, *error: object) -> None:
        for reason, names in self._names.items():
            self._progress.note(f"Left out as {reason}: {', '.join(names)}.")
