"""Memoisation from job to job, for a process that serves many. It is off until `enable`.

Keys are contents, never paths or dates, so a changed file cannot be served stale.
"""

import hashlib
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from .progress import SILENT, Progress

Made = TypeVar("Made")


class _Relay(Progress):
    """What a kept object reports to: it passes that on to the current job."""

    def __init__(self, target: Progress) -> None:
        self.target, self.notes = target, list[str]()

    def advance(self, label: str, share: float) -> None:
        self.target.advance(label, share)

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.target.note(text)


_slots: dict[str, tuple[object, Any, _Relay, list[str]]] | None = None


def enable() -> None:
    global _slots
    _slots = _slots or {}


def reused(slot: str, make: Callable[..., Made], *arguments: object) -> Made:
    """`make(*arguments)`, or the last one made in that slot if its arguments were equal.

    A `Progress` among them is not compared, and is given the notes of the making again.
    """
    if _slots is None:
        return make(*arguments)
    progress = next((each for each in arguments if isinstance(each, Progress)), SILENT)
    key = [_fingerprint(each) for each in arguments if each is not progress]
    if slot in _slots and _slots[slot][0] == key:
        _, made, relay, notes = _slots[slot]
        relay.target = progress
        for note in notes:
            progress.note(note)
    else:
        _slots.pop(slot, None)  # first, so that the two are never in memory together
        relay = _Relay(progress)
        made = make(*(relay if each is progress else each for each in arguments))
        _slots[slot] = key, made, relay, list(relay.notes)
    result: Made = made
    return result


def _fingerprint(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, dict):
        return [(name, _fingerprint(each)) for name, each in value.items()]
    if is_dataclass(value):
        return [_fingerprint(getattr(value, each.name)) for each in fields(value)]
    return value
