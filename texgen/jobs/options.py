"""How a job declares its options, once for every front end, and what it hands back."""

import re
from dataclasses import MISSING, dataclass, field
from typing import Any

from ..errors import UsageError


def option(default: Any, text: str, short: str | None = None, shown: str | None = None) -> Any:
    """`shown` names the value in the help."""
    return field(default=default, metadata={"help": text, "short": short, "shown": shown})


def argument(text: str, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"help": text, "positional": True})


@dataclass(frozen=True)
class Result:
    """facts: plain data, for programs. lines: the same for people.

    failed: the job ran to its end, but not all went well.
    """

    facts: dict[str, Any]
    lines: list[str]
    interrupted: bool = False
    failed: bool = False


def parse_size(text: str, flag: str) -> tuple[int, int]:
    """One number, or two with an x between -> (width, height)."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[xX×]\s*([0-9]{1,9})\s*)?", text)
    if not match:
        raise UsageError(f"{flag} must look like 64 or 64x32, not {text!r}")
    return int(match[1]), int(match[2] or match[1])


def numbers(text: str, counts: tuple[int, ...], flag: str, example: str) -> list[float]:
    """Numbers between commas or spaces, as many as one of the `counts`."""
    parts = re.split(r"[\s,;]+", text.strip())
    if len(parts) not in counts or not all(re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", p) for p in parts):
        raise UsageError(f"{flag} must look like {example}, not {text!r}")
    return [float(part) for part in parts]
