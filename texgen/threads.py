"""Spread work over the cores. numpy, Pillow, ISA-L and ONNX Runtime all release the GIL."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")

MAX_THREADS = 8  # each holds its own floats


def thread_limit() -> int | None:
    """What OMP_NUM_THREADS asks for, as numpy and torch take it."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) or None if asked.isdecimal() else None


def in_threads(
    work: Callable[[Item], Made], items: Sequence[Item], most: int = MAX_THREADS
) -> Generator[Made, None, None]:
    """`map` on at most that many threads. After an error or Ctrl-C, no further item is started."""
    if (count := min(most, len(items), thread_limit() or os.cpu_count() or 1)) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(count) as pool:
        yield from pool.map(work, items)
