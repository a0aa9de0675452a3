"""Rebuild docs/reference.md from the commands' options: python scripts/build_reference.py"""

import re
from collections.abc import Iterator
from dataclasses import MISSING, Field
from inspect import cleandoc
from pathlib import Path
from typing import Any, get_origin

from texgen.cli.commands import choices_of, flags_of
from texgen.cli.headings import under_headings
from texgen.cli.statuses import MEANINGS
from texgen.jobs import JOBS

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
OPENING = """# Reference

Every command and option, as `texgen COMMAND --help` shows them. `python scripts/build_reference.py`
writes this page.

- Each command also takes `--help`, and `--json`, which prints one object on stdout: the result, or
  `{"error": …}`. Progress and notes go to stderr. `texgen --version` prints the version.
- An input's path may hold `*`, `?` and `**`, on Windows too.
- In a [batch file](batch.md) an option is a key, such as `max_size` for `--max-size`.
"""


def page() -> str:
    lines = [OPENING, "| Command | What it does |", "|---|---|"]
    lines += [f"| [`{name}`](#{name.replace(' ', '-')}) | {_summary(name)} |" for name in JOBS]
    lines += ["", "## Exit codes", "", "| Code | Meaning |", "|---|---|"]
    lines += [f"| {status} | {meaning} |" for status, meaning in MEANINGS.items()]
    for name in JOBS:
        lines += _section(name)
    return "\n".join(lines) + "\n"


def _section(command: str) -> Iterator[str]:
    headings = under_headings(command)
    fields = [each for own in headings.values() for each in own]
    usage = " ".join(_argument(each) for each in fields if each.metadata.get("positional"))
    yield f"\n## {command}\n\n{_summary(command)}\n"
    yield f"```text\n{' '.join(['texgen', command, *usage.split(), '[OPTIONS]'])}\n```"
    for heading, own in headings.items():
        yield f"\n| {heading} | |\n|---|---|"
        yield from (f"| `{_spelling(each)}` | {_meaning(each)} |" for each in own)


def _summary(command: str) -> str:
    return _cell(cleandoc(JOBS[command].options.__doc__ or ""))


def _argument(field: Field[Any]) -> str:
    name = field.name.upper() + ("..." if get_origin(field.type) is list else "")
    return name if field.default is MISSING else f"[{name}]"


def _spelling(field: Field[Any]) -> str:
    if field.metadata.get("positional"):
        return _argument(field).strip("[]")
    value = field.metadata["shown"] or r"\|".join(choices_of(field.type))
    value = f"[{value}]" if field.metadata["bare"] else value
    return f"{', '.join(flags_of(field))} {value}".strip()


def _meaning(field: Field[Any]) -> str:
    text, default = _cell(field.metadata["help"]), field.default
    is_stated = default is not MISSING and default not in (None, "") and default is not False
    return f"{text} Default: `{default}`." if is_stated else text


def _cell(text: str) -> str:
    """On one line, with flags as code."""
    parts = " ".join(text.split()).replace("|", r"\|").split("`")
    parts[::2] = [re.sub(r"(?<![\w-])(--[a-z-]+|-o\b)", r"`\1`", part) for part in parts[::2]]
    return "`".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
