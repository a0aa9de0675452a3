"""How a job declares its options, once for every front end, and what it hands back."""

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from ..errors import Message, Option, UsageError
from ..progress import Progress
from ..sheets.grid import NO_GRID

ALIGN_HELP = "Put the sprites on one canvas, by their feet (if no word follows) or their centre."
ALPHA_HELP = "What a picture's alpha holds; mask is parts to leave out. Default: by its look."
CORNERS_HELP = "Straighten the rectangle with these four corners."
MASK_HELP = "A picture that is white on what to leave out."
CELL_HELP = "The size of a frame in the sheets, where it is not found."
SHEETS_HELP = "Each picture is one character's whole sheet, and all share one layout."


def option(
    default: Any,
    text: str,
    short: str | None = None,
    shown: str | None = None,
    bare: str | None = None,
    is_output: bool = False,
) -> Any:
    """`shown` names the value in the help. `bare` is its value where none follows it."""
    about = {"help": text, "short": short, "shown": shown, "bare": bare, "is_output": is_output}
    return field(default=default, metadata=about)


def argument(text: str, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"help": text, "positional": True})


def public_fields(options: type[Any]) -> list[Field[Any]]:
    """Those that a user may set, with the ones that all jobs share last."""
    return sorted((f for f in fields(options) if f.metadata), key=lambda f: f.kw_only is True)


@dataclass(frozen=True)
class Result:
    facts: dict[str, Any]  # plain data, for programs
    lines: list[str]  # the same for people
    interrupted: bool = False
    failed: bool = False  # the job ran to its end, but not all went well


@dataclass(frozen=True)
class Job:
    """A job with `inputs` can be a batch's, and its options then have a `check()`."""

    options: type[Any]
    run: Callable[[Any, Progress], Result]
    inputs: Callable[[Any], list[Path]] | None = None  # options -> every file that it reads
    # The paths that a pattern matched -> a name and a path for each run of the job.
    sources: Callable[[list[Path]], list[tuple[str, Path]]] = lambda ps: [(p.stem, p) for p in ps]
    # Plain options -> whether its output names a picture, and not a folder.
    writes_file: Callable[[Mapping[str, Any]], bool] = lambda options: False
    is_per_file: bool = False  # it takes a list, but each file is a job of its own
    # An input that is a bare word and no file -> the bundled file that it names. It may refuse it.
    bundled: Callable[[str], Path | None] = lambda name: None


def parse_size(text: str, name: Option) -> tuple[int, int]:
    """One number, or two with an x between -> (width, height)."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[xX×]\s*([0-9]{1,9})\s*)?", text)
    if not match:
        raise UsageError(name, f" must look like 64 or 64x32, not {text!r}")
    return int(match[1]), int(match[2] or match[1])


def parse_cell(text: str | None) -> tuple[int, int] | None:
    if text and text.strip().lower() == "none":
        return NO_GRID
    cell = parse_size(text, Option("cell")) if text else None
    if cell and not min(cell):
        raise UsageError(Option("cell"), " must be more than 0")
    return cell


def parse_corners(text: str | None) -> list[tuple[float, float]]:
    if text is None:
        return []
    found = numbers(text, (8,), Option("corners"), "40,30,900,60,950,700,10,680")
    return list(zip(found[::2], found[1::2], strict=True))


def check_gutters(cell: str | None, margin: int, spacing: int) -> None:
    has_grid = parse_cell(cell) not in (None, NO_GRID)
    if min(margin, spacing) < 0 or (max(margin, spacing) and not has_grid):
        both = Message(Option("margin"), " and ", Option("spacing"))
        raise UsageError(both, " go with ", Option("cell"), ", and cannot be less than 0")


def numbers(text: str, counts: tuple[int, ...], name: Option, example: str) -> list[float]:
    """Numbers between commas or spaces, as many as one of the `counts`."""
    parts = re.split(r"[\s,;]+", text.strip())
    if len(parts) not in counts or not all(re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", p) for p in parts):
        raise UsageError(name, f" must look like {example}, not {text!r}")
    return [float(part) for part in parts]
