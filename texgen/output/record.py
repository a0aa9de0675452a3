"""The record of which files texgen wrote: one hidden JSON file in each folder (docs/files.md)."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .atomic import real_path, writing
from .locks import folder_lock

RECORD = ".texgen-files.json"
FORMAT = 1
SIDECARS = (".meta", ".import")  # Unity's and Godot's import settings, named after their asset
SETTINGS = (*SIDECARS, ".mat")  # an engine rewrites these, and we merge the user's changes
PIVOTS = ".unity-pivots"  # ends the hidden file that completes a sheet's .meta
_RETRY_SECONDS = (0.02, 0.1, 0.5)  # Windows cannot replace a file while another run reads it


def asset_of(path: Path) -> Path | None:
    """The file whose import settings this one holds, if it holds any."""
    if path.suffix == PIVOTS:
        return path.with_name(f"{path.stem.removeprefix('.')}.png")
    return path.with_suffix("") if path.suffix in SIDECARS else None


def digest(path: Path) -> str:
    """The SHA-256 of a file's contents, or "" if it is no readable file."""
    if os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


@dataclass(frozen=True)
class Entry:
    """What is known of one file. The default stands for a file that is not in the record.

    output: the picture or folder that it belongs to, from the file's folder. It is only compared.
    by: what wrote it, such as "tile" or "maps"; "" if texgen did not.
    digest: of what was written; "" for a settings file that holds the user's changes.
    estimate: it is a derived map, and not a scan.
    pending: a run began to put its output in place, and did not finish.
    previous: while it is pending, the digest of our file that it replaces.
    outdated: its digest when a new picture replaced the one that it was a map of.
    recipe: for a base colour, how its maps were made (textures/recipe.py).
    """

    output: str = ""
    by: str = ""
    digest: str = ""
    estimate: bool = False
    pending: bool = False
    previous: str = ""
    outdated: str = ""
    recipe: dict[str, Any] = field(default_factory=dict)

    def matches(self, content: str) -> bool:
        """Whether a file with this digest is as texgen wrote it."""
        return bool(content) and content in (self.digest, self.previous)

    def is_replaceable(self, path: Path, content: str) -> bool:
        is_merged = path.suffix in SIDECARS or (path.suffix in SETTINGS and bool(self.by))
        return is_merged or self.matches(content)


UNKNOWN = Entry()


@dataclass
class Record:
    """files: by name. builds: by the name of a batch file, what `texgen batch` stores for it."""

    files: dict[str, Entry] = field(default_factory=dict)
    builds: dict[str, Any] = field(default_factory=dict)


def read_record(folder: Path) -> Record:
    """Empty if it is missing, damaged or of another format: every file then counts as the user's.

    Only names in the folder's listing are kept, which drops vanished files and any kind of path.
    """
    with suppress(OSError, ValueError, RecursionError, TypeError, KeyError, AttributeError):
        plain = json.loads((folder / RECORD).read_bytes()) if (folder / RECORD).is_file() else {}
        if plain["format"] == FORMAT:
            names = set(os.listdir(folder)) - {RECORD}
            files = {name: _entry(each) for name, each in plain["files"].items() if name in names}
            return Record(files, {k: v for k, v in plain.get("builds", {}).items() if k in names})
    return Record()


def _entry(plain: dict[str, Any]) -> Entry:
    # Not `from_plain`, which is too slow for a folder of 10,000 frames.
    if any(type(value) is not type(getattr(UNKNOWN, key)) for key, value in plain.items()):
        raise TypeError
    return Entry(**plain)


class Records(dict[Path, Record]):
    """By folder, each read when it is first asked for."""

    def __missing__(self, folder: Path) -> Record:
        return self.setdefault(folder, read_record(folder))

    def entry(self, path: Path) -> Entry:
        """A link's is that of the file that it leads to."""
        real = real_path(path) if os.path.islink(path) else path
        return self[real.parent].files.get(real.name, UNKNOWN)


@contextmanager
def editing(folder: Path, is_locked: bool = False) -> Iterator[Record]:
    """The folder's record, which is saved when the block ends. Other runs wait."""
    with writing(folder / RECORD), nullcontext() if is_locked else folder_lock(folder):
        yield (record := read_record(folder))
        _save(record, folder / RECORD)


def _save(record: Record, path: Path) -> None:
    if not (record.files or record.builds):
        path.unlink(missing_ok=True)
        return
    lines = (
        f"{json.dumps(name)}: {json.dumps({k: v for k, v in vars(entry).items() if v})}"
        for name, entry in sorted(record.files.items())
    )
    builds = f', "builds": {json.dumps(record.builds)}' if record.builds else ""
    text = f'{{"format": {FORMAT}, "files": {{\n' + ",\n".join(lines) + f"\n}}{builds}}}\n"
    # Unlike `atomic_write`, this never writes through a link that has the record's name.
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        for seconds in _RETRY_SECONDS:
            with suppress(PermissionError):
                return os.replace(draft, path)
            time.sleep(seconds)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def relative(path: Path | str, folder: Path) -> str:
    """With forward slashes. On another Windows drive, where there is no such path, in full."""
    with suppress(ValueError):
        return Path(os.path.relpath(path, folder)).as_posix()
    return Path(os.path.abspath(path)).as_posix()


def adopt(entries: Mapping[Path, Entry]) -> None:
    """Record existing files, by real path, unless the record already knows them as they are."""
    by_folder: dict[Path, list[Path]] = {}
    for path in filter(os.path.isfile, entries):
        by_folder.setdefault(path.parent, []).append(path)
    for folder, paths in by_folder.items():
        with editing(folder) as record:
            for path in paths:
                if not record.files.get(path.name, UNKNOWN).matches(digest(path)):
                    record.files[path.name] = entries[path]
