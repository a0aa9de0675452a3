"""Atomic writes: a file is drafted in a hidden folder, and then renamed into place."""

import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from ..errors import Option, TexgenError
from ..names import as_unicode
from .locks import PATTERN, lock_for, locked

Writers = dict[Path, Callable[[Path], None]]  # each file, and what writes it to the path given


def write_text(path: Path, text: str) -> None:
    path.write_bytes(as_unicode(text).encode())


def real_path(path: Path) -> Path:
    """Like `resolve`, but a loop of links is no error."""
    return Path(os.path.realpath(path))


def protect_inputs(
    inputs: Iterable[Path], outputs: Iterable[Path], what: str = "an input", option: str = "output"
) -> None:
    """Refuse outputs that are inputs, under any name or link. option: the one that names them."""
    existing = {_identity(output): output for output in outputs if os.path.exists(output)}
    for source in inputs if existing else ():
        if output := existing.get(_identity(source)):
            cause = f"this is {what}, and would be lost"
            raise TexgenError(f"{output}: {cause}; change ", Option(option))


def case_twins(paths: Iterable[Path]) -> dict[Path, Path]:
    """Each new path -> the file beside it whose name differs only in case, where there is one."""
    new = [path for path in paths if not os.path.lexists(path)]
    there = {
        (folder, name.casefold()): folder / name
        for folder in {path.parent for path in new}
        if os.path.isdir(folder) and os.access(folder, os.R_OK)
        for name in os.listdir(folder)
    }
    return {path: twin for path in new if (twin := there.get((path.parent, path.name.casefold())))}


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


class Drafts(ExitStack):
    """One run's drafts. Closing it removes whatever was not moved into place."""

    def __init__(self) -> None:
        super().__init__()
        self._hidden: dict[Path, Path] = {}  # each hidden folder, by the folder that it lies in

    def add(self, targets: Collection[Path]) -> dict[Path, Path]:
        """An empty draft for each, on its file system. A link is written through."""
        drafts = {target: real_path(target) for target in targets}
        # The shallowest first, so that one hidden folder and one lock serve the rest.
        for target in sorted(targets, key=lambda target: len(drafts[target].parts)):
            with writing(target):
                drafts[target] = self._draft(drafts[target])
        return drafts

    def _draft(self, final: Path) -> Path:
        if final.exists() and not final.is_file():
            raise OSError("it is a folder or a device")
        nearest = next(folder for folder in final.parents if folder.exists())
        # Renaming would replace a read-only file without a word.
        if final.exists() and not final.stat().st_mode & 0o222:
            raise OSError("it is read-only")
        if not nearest.is_dir():
            raise OSError(f"{nearest.name} is not a folder")
        if not os.access(nearest, os.W_OK):
            raise OSError("its folder is read-only")
        home = self._home(nearest)
        draft = self._hidden[home] / final.relative_to(home)
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        return draft

    def _home(self, folder: Path) -> Path:
        for home in (folder, *folder.parents):
            if home in self._hidden and home.stat().st_dev == folder.stat().st_dev:
                return home
        sweep(folder)
        lock = lock_for(folder, secrets.token_hex())
        self.enter_context(locked(lock, wait=True))
        hidden = self._hidden[folder] = lock.with_suffix("")
        self.callback(shutil.rmtree, hidden, ignore_errors=True)
        hidden.mkdir()
        return folder


def sweep(folder: Path) -> None:
    """Clear away the drafts and locks that killed runs left in `folder`."""
    for lock in list(folder.glob(PATTERN)):
        with suppress(OSError), locked(lock) as is_abandoned:  # it may be another user's
            if is_abandoned:
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)


def flush(draft: Path) -> None:
    """To the disk, which may be found full only now."""
    with draft.open("r+b") as written:
        os.fsync(written.fileno())


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """A draft to write, which replaces `target` only if the block ends well.

    The draft is made on entry, so a place that cannot be written fails before the work.
    """
    with Drafts() as drafts, writing(target):
        yield (draft := drafts.add([target])[target])
        flush(draft)
        real_path(target).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(real_path(target))


def check_writable(target: Path, replacing: bool = True) -> None:
    """Fail now for a file that will be written much later; if not `replacing`, for its folder."""
    if not replacing and os.path.lexists(target):
        target = target.with_stem(secrets.token_hex(6))
    with Drafts() as drafts:
        drafts.add([target])


@contextmanager
def free_name(first: Path, family: Callable[[Path], Sequence[Path]]) -> Iterator[Path]:
    """`first`, or `name-2` and so on: one whose whole family is free, held against other runs."""
    for n in count(1):
        name = first if n == 1 else first.with_stem(f"{first.stem}-{n}")
        with _try_lock(name) as is_ours:
            paths = family(name)
            if is_ours and not (any(map(os.path.lexists, paths)) or case_twins(paths)):
                yield name
                return


@contextmanager
def exclusive_lock(work: Path, refusal: str) -> Iterator[None]:
    """Keep a file or folder to this run, or refuse if another run has it."""
    with _try_lock(work) as is_ours:
        if not is_ours:
            raise TexgenError(f"{work}: {refusal}")
        yield


@contextmanager
def _try_lock(target: Path) -> Iterator[bool]:
    with ExitStack() as stack:
        with writing(target):
            is_ours = stack.enter_context(locked(lock_for(target.parent, target.name)))
        yield is_ours


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Turn the system's errors into one line about `target`."""
    try:
        yield
    except OSError as error:
        raise TexgenError(f"{target}: cannot be written ({error.strerror or error})") from error
