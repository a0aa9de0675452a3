"""Where results go: whole or not at all, never over an input, and by default over nothing."""

import os
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from ..errors import TexgenError
from ..progress import Progress

Writers = dict[Path, Callable[[Path], None]]  # each file, and what writes it to the path given

# Sees target -> draft once all are written, and may raise to keep the targets as they are.
BEFORE_REPLACING: ContextVar[Callable[[Mapping[Path, Path]], None]] = ContextVar(
    "before replacing", default=lambda drafts: None
)


def protect(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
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
    protect(inputs, targets)
    with ExitStack() as stack:
        drafts = {target: stack.enter_context(whole(target)) for target in targets}
        yield drafts
        BEFORE_REPLACING.get()(drafts)


def write_all(writers: Writers, inputs: Iterable[Path], progress: Progress) -> None:
    with all_whole(writers, inputs) as drafts:
        for done, (target, write) in enumerate(writers.items()):
            progress.advance("Writing", done / len(writers))
            with _writing(target):
                write(drafts[target])


@contextmanager
def whole(target: Path) -> Iterator[Path]:
    """A draft to write, which replaces `target` only if the block ends well.

    The draft is made on entry, so a place that cannot be written fails before the work.
    """
    final = Path(os.path.realpath(target))  # write through a link
    draft = final.with_name(f".texgen-{secrets.token_hex(6)}{target.suffix}")
    with _writing(target):
        if final.exists() and not final.is_file():
            raise OSError("it is a folder or a device")
        _make_folder(final)
        draft.touch(exist_ok=False)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def free_name(first: Path, family: Callable[[Path], Sequence[Path]]) -> Iterator[Path]:
    """`first`, or `name-2` and so on: one whose whole family is free, held against other runs."""
    for n in count(1):
        name = first if n == 1 else first.with_stem(f"{first.stem}-{n}")
        claim = name.with_name(f".{name.name}.claimed")
        with _writing(name):
            _make_folder(name)
            try:
                claim.touch(exist_ok=False)
            except FileExistsError:
                continue
        try:
            if not any(os.path.lexists(path) for path in family(name)):
                yield name
                return
        finally:
            claim.unlink(missing_ok=True)


def check_writable(target: Path, replacing: bool = True) -> None:
    """Fail now for a file that will be written much later; if not `replacing`, for its folder."""
    if not replacing and os.path.lexists(target):
        target = target.with_stem(secrets.token_hex(6))
    with suppress(_Rehearsal), whole(target):
        raise _Rehearsal


class _Rehearsal(Exception):
    pass


def _make_folder(target: Path) -> None:
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TexgenError(f"{target}: cannot be written ({error.strerror or error})") from error
