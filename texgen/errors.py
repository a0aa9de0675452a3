"""Faults that the user can mend, and messages that name options without spelling them."""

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


def one_line(error: TexgenError | OSError | MemoryError) -> Message:
    if isinstance(error, OSError):
        return Message(f"{error.filename or 'a file'}: {error.strerror or error}")
    if isinstance(error, MemoryError):
        return Message("out of memory; try a smaller ", Option("size"), " or ", Option("scale"))
    return error.message
