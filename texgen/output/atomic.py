"""Where results go: whole or not at all, never over an input, and by default over nothing."""

import os
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from ..errors import TexgenError
from ..names import as_unicode
from ..progress import Progress
from .drafts import Drafts
from .locks import lock_for, locked

Writers = dict[Path, Callable[[Path], None]]  # each file, and what writes it to the path given

# Sees target -> draft once all are written, and may raise to keep the targets as they are.
BEFORE_REPLACING: ContextVar[Callable[[Mapping[Path, Path]], None]] = ContextVar(
    "before replacing", default=lambda drafts: None
)


def write_text(path: Path, text: str) -> None:
    path.write_bytes(as_unicode(text).encode())


def protect_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse outputs that are inputs, under any name or link."""
    existing = {_identity(output): output for output in outputs if os.path.exists(output)}
    for source in inputs if existing else ():
        if output := existing.get(_identity(source)):
            raise TexgenError(f"{output}: this is an input, and would be lost; change -o")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def all_whole(targets: Collection[Path], inputs: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """A draft for each of a job's files. None replaces its target until all are written."""
    protect_inputs(inputs, targets)
    with _drafted(targets) as drafts:
        yield drafts
        BEFORE_REPLACING.get()(drafts)


def write_all(writers: Writers, inputs: Iterable[Path], progress: Progress) -> None:
    with all_whole(writers, inputs) as drafts:
        for done, (target, write) in enumerate(writers.items()):
            progress.advance("Writing", done / len(writers))
            with _writing(target):
                write(drafts[target])


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """A draft to write, which replaces `target` only if the block ends well.

    The draft is made on entry, so a place that cannot be written fails before the work.
    """
    with _drafted([target]) as drafts:
        yield drafts[target]


@contextmanager
def _drafted(targets: Collection[Path]) -> Iterator[dict[Path, Path]]:
    finals = {target: Path(os.path.realpath(target)) for target in targets}  # write through a link
    with Drafts() as hidden:
        drafts = dict(finals)
        for target in sorted(targets, key=lambda target: len(finals[target].parts)):
            with _writing(target):
                drafts[target] = hidden.add(finals[target])
        with _writing(next(iter(targets), Path())):
            yield drafts
            for draft in drafts.values():  # a full disk may show only now
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())
            hidden.place([*finals.values()])


@contextmanager
def free_name(first: Path, family: Callable[[Path], Sequence[Path]]) -> Iterator[Path]:
    """`first`, or `name-2` and so on: one whose whole family is free, held against other runs."""
    for n in count(1):
        name = first if n == 1 else first.with_stem(f"{first.stem}-{n}")
        with _lock(name, wait=False) as is_ours:
            if is_ours and not any(os.path.lexists(path) for path in family(name)):
                yield name
                return


@contextmanager
def in_turn(target: Path) -> Iterator[None]:
    """Wait for any other run that reads `target` in order to write it again."""
    with _lock(target, wait=True):
        yield


@contextmanager
def exclusive_lock(work: Path, refusal: str) -> Iterator[None]:
    """Keep a file or folder to this run, or refuse if another run has it."""
    with _lock(work, wait=False) as is_ours:
        if not is_ours:
            raise TexgenError(f"{work}: {refusal}")
        yield


def check_writable(target: Path, replacing: bool = True) -> None:
    """Fail now for a file that will be written much later; if not `replacing`, for its folder."""
    if not replacing and os.path.lexists(target):
        target = target.with_stem(secrets.token_hex(6))
    with suppress(_Rehearsal), atomic_write(target):
        raise _Rehearsal


class _Rehearsal(Exception):
    pass


@contextmanager
def _lock(target: Path, wait: bool) -> Iterator[bool]:
    with ExitStack() as stack:
        with _writing(target):
            is_ours = stack.enter_context(locked(lock_for(target.parent, target.name), wait))
        yield is_ours


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TexgenError(f"{target}: cannot be written ({error.strerror or error})") from error
