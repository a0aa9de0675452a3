"""`*` and `?` in the paths of inputs, which the shells of Windows leave to the program.

click's own expansion would also rewrite outputs, and any text with a `%`, `$` or `~` in it.
"""

from dataclasses import Field
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..names import listed


def expanded(field: Field[Any], value: object) -> object:
    """The value of that option, with the matches in place of each pattern."""
    if field.name == "output" or field.metadata.get("is_output"):
        return value
    if isinstance(value, list):
        return [match for each in value for match in _matches(each)]
    first, *others = found = _matches(value)
    if others:
        names = listed([*map(str, found)], 3)
        raise UsageError(f"{value} matches {names}, where only one path can stand")
    return first


def _matches(value: object) -> list[object]:
    if not (isinstance(value, Path) and {"*", "?"} & {*str(value)}):
        return [value]
    from ..batch.patterns import matches  # only now: it loads the picture readers

    return [Path(match) for match in matches(str(value), Path())]
