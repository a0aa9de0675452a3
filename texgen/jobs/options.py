"""How a job declares its options, once for every front end, and what it hands back."""

from dataclasses import MISSING, dataclass, field
from typing import Any


def option(default: Any, text: str, short: str | None = None, shown: str | None = None) -> Any:
    """`shown` names the value in the help."""
    return field(default=default, metadata={"help": text, "short": short, "shown": shown})


def argument(text: str, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"help": text, "positional": True})


@dataclass(frozen=True)
class Result:
    """facts: plain data, for programs. lines: the same for people."""

    facts: dict[str, Any]
    lines: list[str]
    interrupted: bool = False
