"""How a worker reports: a line of JSON for each event, [kind, value], appended to a file."""

import json
from pathlib import Path

REQUEST, EVENTS = "request.json", "events.jsonl"


class UserError(Exception):
    """What the user can mend, in one line."""


class Reporter:
    def __init__(self, folder: Path) -> None:
        self._path = folder / EVENTS
        self._last: object = None

    def advance(self, label: str, share: float) -> None:
        if (state := (label, round(float(share), 2))) != self._last:
            self._last = state
            self.send("progress", state)

    def send(self, kind: str, value: object) -> None:
        with self._path.open("ab", buffering=0) as file:  # Windows cannot remove an open file
            file.write(json.dumps([kind, value]).encode() + b"\n")
