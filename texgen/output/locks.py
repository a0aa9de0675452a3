"""Locks between runs of texgen. The system frees them however a run ends."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

PATTERN = ".texgen-" + "[0-9a-f]" * 12 + ".lock"


def lock_for(folder: Path, name: str) -> Path:
    """The file in `folder` that stands for `name`. It matches `PATTERN`."""
    return folder / f".texgen-{hashlib.sha256(os.fsencode(name.casefold())).hexdigest()[:12]}.lock"


@contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[bool]:
    """Whether this run got the lock. The file is there only while it is held, or after a kill."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    with suppress(Timeout):
        lock.acquire(blocking=wait)
    if not lock.is_locked:
        yield False
        return
    try:
        yield True
    finally:
        # Removed while held, so that no other run gets a lock on a file that then vanishes.
        with suppress(OSError):  # Windows refuses, and there releasing removes it
            path.unlink()
        lock.release()


def folder_lock(folder: Path) -> AbstractContextManager[bool]:
    """Wait for the right to change a folder's record, and the files that it lists."""
    return locked(lock_for(folder, ""), wait=True)
