"""Turn a batch file's entries into the jobs to run: in what order, and on which files."""

import glob
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from fnmatch import fnmatch
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from ..errors import TexgenError
from ..image.reading import pictures_in
from ..image.writing import is_picture_name
from ..jobs.options import Job
from ..names import natural_key, unique_names
from .file import Entry, path_fields


@dataclass(frozen=True)
class Task:
    """options: plain data, with paths from the working directory. recipe: the same, with paths from
    the batch file, so that it does not change when the project is moved."""

    title: str
    kind: str
    options: dict[str, Any]
    recipe: dict[str, Any]


def waves(entries: Sequence[Entry], source: Path) -> list[list[Entry]]:
    """Each list needs only what the lists before it write."""
    graph = {
        i: [j for j, other in enumerate(entries) if j != i and needs(entry, other)]
        for i, entry in enumerate(entries)
    }
    order, found = TopologicalSorter(graph), []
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


def tasks(entry: Entry, job: Job, root: Path) -> Iterator[Task]:
    """One, or where a job that takes one file is given a pattern, one for each file."""
    first, *others = path_fields(job)
    recipe = dict(entry.options)
    wanted = recipe.get(first.name)
    if isinstance(wanted, list):
        recipe[first.name] = [match for pattern in wanted for match in _matches(pattern, root)]
    named = {"": wanted}
    if isinstance(wanted, str):
        sources = job.sources([root / match for match in _matches(wanted, root)])
        paths = [os.path.relpath(path, root) for _, path in sources]
        is_one = (root / wanted).exists() and len(paths) == 1
        named = (
            {"": paths[0]}
            if is_one
            else dict(zip(unique_names(n for n, _ in sources), paths, strict=True))
        )
    for part, path in named.items():
        name, output = entry.name, entry.output
        own = recipe | ({first.name: path} if isinstance(path, str) else {})
        if part:
            name = f"{name}/{part}"
            output = (
                output.with_suffix("") / (part + output.suffix)
                if is_picture_name(output)
                else output / part
            )
        own["output"] = str(output)
        if any(field.name == "seed" for field in fields(job.options)):
            own.setdefault("seed", zlib.crc32(name.encode(errors="replace")) % 1_000_000)
        rooted = {
            key: _rooted(own[key], root)
            for key in ("output", first.name, *(f.name for f in others))
            if key in own
        }
        yield Task(f"{entry.kind}.{name}", entry.kind, own | rooted, own)


def _matches(pattern: str, root: Path) -> list[str]:
    """A name that exists is no pattern, whatever brackets it has."""
    if (root / pattern).exists() or not glob.has_magic(pattern):
        return [pattern]
    found = glob.glob(pattern, root_dir=root, recursive=True)
    by_type = Path(pattern).suffix and not glob.has_magic(Path(pattern).suffix)
    folders = set() if by_type else {(root / m).parent for m in found}
    pictures = {path for folder in folders for path in pictures_in(folder)}
    found = [
        m
        for m in found
        if by_type or root / m in pictures or ("**" not in pattern and (root / m).is_dir())
    ]
    if not found:
        raise TexgenError(f"{root / pattern}: nothing matches")
    return sorted(found, key=natural_key)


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
