"""Faults that the user can mend, and messages that name options without spelling them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """A job's option, by its name in plain data: `max_size`, `output`, `from`."""

    name: str

    def __str__(self) -> str:
        return f"`{self.name}`"


class Message(str):
    """Text from parts, among which are `Option`s. Each front end spells those its own way.

    Formatting or adding it gives plain text, so put it in another Message to say more.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> "Message":
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(piece for part in parts for piece in getattr(part, "parts", [part]))
        return message


def spelled(text: str, spell: Callable[[str], str]) -> str:
    """`spell` takes an option's name to a front end's words for it."""
    return "".join(spell(p.name) if isinstance(p, Option) else p for p in Message(text).parts)


class TexgenError(Exception):
    """Bad input, or work that could not be done: one line that names the file and the cause."""

    def __init__(self, *parts: str | Option) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))


class UsageError(TexgenError):
    """A wrong call: an option that is out of range, or at odds with another."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start any error of the block with the file that it is about."""
    try:
        yield
    except TexgenError as error:
        raise type(error)(f"{source}: ", error.message) from error


# What every front end reports in `one_line`. Anything else is a fault of texgen's.
REPORTED = (TexgenError, OSError, MemoryError, ImportError)
_REDISTRIBUTABLE = (
    "Install Microsoft's latest Visual C++ Redistributable (x64), from "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe, and try again."
)
# Keyed by words in the dynamic loader's errors that no locale translates.
_CURES = {
    "DLL load failed": _REDISTRIBUTABLE,
    'Error loading "': _REDISTRIBUTABLE,  # torch loads its own DLLs
    "dlopen(": "It needs macOS 14 or later, and a build for this Mac's processor.",
    "GLIBC": "It needs a Linux with glibc 2.28 or later.",
}


def one_line(error: Exception, remedy: str = "Install texgen again.") -> Message:
    """Of a `REPORTED` error. `remedy` is for a missing or damaged package."""
    if failure := _load_failure(error, remedy):
        return Message(failure)
    if isinstance(error, OSError):
        return Message(f"{error.filename or 'a file'}: {error.strerror or error}")
    if isinstance(error, TexgenError):
        return error.message
    return Message("out of memory; try a smaller ", Option("size"), " or ", Option("scale"))


def _load_failure(error: BaseException, remedy: str) -> str | None:
    """The cause and the cure, if a library could not be loaded."""
    causes = [error]  # numpy and scipy put pages of advice around the loader's error
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    for cause in reversed(causes):
        text = " ".join(str(cause).split())
        cure = next((cure for words, cure in _CURES.items() if words in text), None)
        names_a_file = isinstance(cause, OSError) and cause.filename
        if cure and isinstance(cause, ImportError | OSError) and not names_a_file:
            return f"A library could not be loaded ({text[:200]}). {cure}"
    if isinstance(error, ModuleNotFoundError):
        return f"{sys.executable} lacks {error.name}. {remedy}"
    if isinstance(error, ImportError):
        return f"A library could not be loaded ({' '.join(str(error).split())[:200]}). {remedy}"
    return None
