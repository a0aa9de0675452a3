"""Read a batch file, and check all of it before anything is built."""

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import Field, dataclass
from pathlib import Path
from typing import Any, cast, get_args, get_origin

from ..errors import TexgenError, spelled
from ..image.writing import is_picture_name
from ..jobs import JOBS
from ..jobs.options import Job, public_fields
from ..names import did_you_mean, file_stems
from ..plain import from_plain
from ..progress import Progress

VERSION = 1
DEFAULT_OUTPUT = "build"


@dataclass(frozen=True)
class Entry:
    """One table of the file."""

    kind: str
    name: str
    options: dict[str, Any]  # plain data, with paths as the file spells them
    output: Path  # a file where the job names one, else a folder
    reads: list[Path]  # its input paths and patterns

    @property
    def folder(self) -> Path:
        """Where it writes."""
        return self.output.parent if is_picture_name(self.output) else self.output

    @property
    def title(self) -> str:
        return f"{self.kind}.{self.name}"


def in_keys(text: str) -> str:
    """A job's message, with its options spelled as the keys of a batch file."""
    return spelled(text, lambda name: f"`{name.rstrip('_')}`")


def read_batch(path: Path, progress: Progress) -> list[Entry]:
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise TexgenError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TexgenError(f"{path}: not UTF-8 text; save it with that encoding") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        is_escape = "\\" in str(error) or "hex value" in str(error)
        hint = ". Write paths with / and not \\" if is_escape else ""
        raise TexgenError(f"{path}: not TOML: {error}{hint}") from error
    version, folder = document.pop("version", VERSION), document.pop("output", DEFAULT_OUTPUT)
    if type(version) is not int or version > VERSION:
        raise TexgenError(f"{path}: version {version!r:.20}, but this texgen reads up to {VERSION}")
    faults: list[str] = []
    if not isinstance(folder, str) or "\0" in folder:
        faults, folder = ["output must name a folder, in quotes"], DEFAULT_OUTPUT
    entries = list(_entries(document, _path(folder), faults))
    faults += [*_clashes(entries), *_unknown_names(entries, path.parent)]
    if not (entries or faults):
        faults.append('there is no job in it; add one such as [tile.wall], with photo = "wall.jpg"')
    *others, last = list(dict.fromkeys(faults)) or [""]
    for fault in others:
        progress.note(f"{path}: {fault}")
    if last:
        raise TexgenError(f"{path}: {last}")
    return entries


def _entries(document: dict[str, Any], folder: Path, faults: list[str]) -> Iterator[Entry]:
    kinds = {name: job for name, job in JOBS.items() if job.inputs}
    defaults = document.pop("defaults", {})
    if not isinstance(defaults, dict):
        faults.append("defaults must be tables, such as [defaults.tile]")
        defaults = {}
    known = [*kinds, "defaults", "output", "version"]
    unknown = [kind for kind in [*document, *defaults] if kind not in kinds]
    faults += [f"{kind!r} is not known{did_you_mean(kind, known)}" for kind in unknown]
    for kind, job in kinds.items():
        tables, shared = document.get(kind, {}), defaults.get(kind, {})
        inner = [shared, *tables.values()] if isinstance(tables, dict) else [tables]
        if not all(isinstance(each, dict) for each in inner):
            faults.append(f"each job needs a table with its name, such as [{kind}.wall]")
            continue
        shared = _options(job, shared, f"[defaults.{kind}]", faults)
        for (name, table), stem in zip(tables.items(), file_stems(tables), strict=True):
            before, options = len(faults), shared | _options(job, table, f"[{kind}.{name}]", faults)
            output = Path(options.pop("output", folder / stem))
            if job.writes_file(options) and not is_picture_name(output):
                output = (output if "output" in shared | table else folder) / f"{stem}.png"
            elif "output" in shared and "output" not in table:
                output /= stem
            try:
                from_plain(job.options, options | {"output": output}).check()
            except (ValueError, TexgenError) as error:
                if len(faults) == before:
                    cause = in_keys(getattr(error, "message", str(error)))
                    faults.append(f"[{kind}.{name}]: {cause}")
            else:
                inputs = [f.name for f in path_fields(job) if not f.metadata.get("is_output")]
                reads = [Path(path) for key in inputs for path in _as_list(options.get(key))]
                yield Entry(kind, name, options, output, reads)


def path_fields(job: Job) -> list[Field[Any]]:
    """Its options that name files, but for the output."""
    return [f for f in public_fields(job.options) if Path in _types(f.type) and f.name != "output"]


def _options(job: Job, table: dict[str, Any], where: str, faults: list[str]) -> dict[str, Any]:
    known, options = {f.name.rstrip("_"): f for f in public_fields(job.options)}, {}
    for key, value in table.items():
        if not (field := known.get(key.replace("-", "_"))):
            faults.append(f"{where}: {key!r} is not known{did_you_mean(key, list(known))}")
            continue
        value = _as_typed(value, field)
        try:
            from_plain(cast(type, field.type), value, key)
            options[field.name] = value
        except ValueError as error:
            faults.append(f"{where}: {error}")
    return options


def _as_typed(value: Any, field: Field[Any]) -> Any:
    """What TOML says naturally -> what the option takes: 512 for "512", one item for a list."""
    types = _types(field.type)
    if isinstance(value, bool):
        return (field.metadata["bare"] if value else None) if field.metadata.get("bare") else value
    if list in types:
        items = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        return [_as_scalar(item, types) for item in _as_list(items)]
    if str in types and isinstance(value, list):
        parts = [str(part) for item in value for part in _as_list(item)]
        return ("x" if field.name in ("size", "cell") else ",").join(parts)
    return _as_scalar(value, types)


def _as_scalar(value: Any, types: set[Any]) -> Any:
    if Path in types and isinstance(value, str):
        return str(_path(value)) if value and "\0" not in value else [value]
    return str(value) if str in types and type(value) in (int, float) else value


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text.replace("\\", "/")))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _types(kind: Any) -> set[Any]:
    return {get_origin(kind) or kind}.union(*(_types(part) for part in get_args(kind)))


def is_bare_word(path: str) -> bool:
    return bool(re.fullmatch(r"[\w -]+", path))


def _unknown_names(entries: list[Entry], root: Path) -> Iterator[str]:
    """Inputs that are bare words, but no files, no outputs of the batch, and nothing bundled."""
    written = {os.path.normpath(e.output).split(os.sep)[0].removesuffix(".png") for e in entries}
    for entry in entries:
        for word in filter(is_bare_word, map(str, entry.reads)):
            if not ({word, "."} & written or os.path.exists(root / word)):
                try:
                    JOBS[entry.kind].bundled(word)
                except TexgenError as error:
                    yield f"[{entry.title}]: {in_keys(error.message)}"


def _clashes(entries: list[Entry]) -> Iterator[str]:
    seen: dict[str, Entry] = {}
    for entry in entries:
        other = seen.setdefault(os.path.normpath(entry.output).casefold(), entry)
        may_share = entry.kind == other.kind == "maps" and not is_picture_name(entry.output)
        if other is not entry and not may_share:
            yield f"[{other.title}] and [{entry.title}] both write {entry.output}"
