"""Turn a batch file's entries into the jobs to run: in what order, and on which files."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from fnmatch import fnmatch
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from ..errors import TexgenError
from ..image.writing import is_picture_name
from ..jobs import JOBS
from ..names import unique_names
from ..output.record import relative
from .file import Entry, is_bare_word, path_fields
from .patterns import matches


@dataclass(frozen=True)
class Built:
    fingerprint: str  # of a task's options, inputs and files
    files: list[str]  # from the batch file's folder


@dataclass(frozen=True)
class Task:
    title: str
    kind: str
    options: dict[str, Any]  # plain data, with paths from the working directory
    recipe: dict[str, Any]  # the same, with paths from the batch file, so a project can be moved
    root: str  # the batch file's folder
    earlier: Built | None = None  # what it built last time
    force: bool = False


def waves(entries: Sequence[Entry], source: Path) -> list[list[Entry]]:
    """Each list needs only what the lists before it write."""
    order, found = TopologicalSorter[int](), []
    for i, entry in enumerate(entries):
        order.add(i, *(j for j, other in enumerate(entries) if j != i and needs(entry, other)))
    try:
        order.prepare()
    except CycleError as error:
        titles = " and ".join(f"[{entries[i].title}]" for i in error.args[1][1:])
        raise TexgenError(f"{source}: {titles} read what each other write") from error
    while ready := sorted(order.get_ready()):
        found.append([entries[i] for i in ready])
        order.done(*ready)
    return found


def needs(entry: Entry, other: Entry) -> bool:
    return any(_feeds(other, pattern) for pattern in entry.reads)


def tasks(entry: Entry, root: Path) -> Iterator[Task]:
    """One, or where a job that takes one file is given a pattern, one for each file."""
    job = JOBS[entry.kind]
    first, *others = (field.name for field in path_fields(job))
    recipe = dict(entry.options)
    wanted = recipe.get(first)
    if job.is_per_file and isinstance(wanted, list) and len(wanted) == 1:
        (wanted,) = wanted
    if isinstance(wanted, list):
        recipe[first] = [match for pattern in wanted for match in matches(pattern, root)]
    named = {"": wanted}
    if isinstance(wanted, str):
        sources = job.sources([root / match for match in matches(wanted, root)])
        paths = [str(Path(relative(path, root))) for _, path in sources]
        is_one = (root / wanted).exists() and len(paths) == 1
        parts = [""] if is_one else unique_names(name for name, _ in sources)
        named = dict(zip(parts, paths, strict=True))
    for part, path in named.items():
        name, output = entry.name, entry.output
        own = recipe | ({first: path} if isinstance(path, str) else {})
        if part:
            suffix = output.suffix if is_picture_name(output) else ""
            folder = output.with_suffix("") if suffix else output
            name, output = f"{name}/{part}", folder / f"{part}{suffix}"
        own["output"] = str(output)
        if any(field.name == "seed" for field in fields(job.options)):
            own.setdefault("seed", zlib.crc32(name.encode(errors="replace")) % 1_000_000)
        rooted = {key: _rooted(own[key], root) for key in ("output", first, *others) if key in own}
        for key in (key for key in (first, *others) if isinstance(own.get(key), str)):
            if is_bare_word(own[key]) and not os.path.exists(rooted[key]):
                with suppress(TexgenError):  # then its job says that there is no such file
                    rooted[key] = str(job.bundled(own[key]) or rooted[key])
        yield Task(f"{entry.kind}.{name}", entry.kind, own | rooted, own, str(root))


def _rooted(value: Any, root: Path) -> Any:
    return [str(root / each) for each in value] if isinstance(value, list) else str(root / value)


def _feeds(entry: Entry, pattern: Path) -> bool:
    """Whether something that `pattern` names may be written by that entry."""
    made, read = (Path(os.path.normpath(path)).parts for path in (entry.output, pattern))
    if is_picture_name(entry.output):  # its maps, pages and variants start with its name
        stem = entry.output.stem
        if made[:-1] == read[: len(made) - 1] and len(read) >= len(made):
            beside = read[len(made) - 1]
            if beside == stem or beside.startswith((f"{stem}_", f"{stem}.")):
                return True
    for ours, wanted in zip(made, read, strict=False):
        if wanted == "**":
            return True
        if ours != wanted and not fnmatch(ours, wanted):
            return False
    return bool(made)
