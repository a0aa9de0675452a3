"""Tell a file that someone has edited from one that is as texgen wrote it."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..plain import from_plain
from .atomic import Writers, write_text

WRITTEN = ".texgen-painted.json"  # in a folder of painted frames: each file's digests


def digest(path: Path) -> str:
    """Of a file's contents; empty if there is none."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def is_guarded(name: str) -> bool:
    # Unity rewrites its .meta files itself, and their ids are kept anyway.
    return not name.endswith((".meta", WRITTEN))


def sparing_edits(
    writers: Writers, folder: Path, together: Collection[Path], force: bool
) -> tuple[Writers, list[Path]]:
    """The writers of what may be replaced in `folder` and of its record, and the edited files.

    together: files that must agree, so that one edited file holds back all of them.
    """
    known: dict[str, str] = {}
    with suppress(OSError, ValueError, RecursionError):  # without it, every file is kept
        known = from_plain(dict[str, str], json.loads((folder / WRITTEN).read_bytes()))
    names = {path: path.relative_to(folder).as_posix() for path in writers}
    now = {path: digest(path) for path in writers}
    ours = {path for path, name in names.items() if now[path] in ["", *known.get(name, "").split()]}
    edited = [path for path in writers if not (force or path in ours) and is_guarded(names[path])]
    held = {*edited, *(together if set(edited) & set(together) else [])}

    def write(path: Path, draft: Path) -> None:
        writers[path](draft)
        # The record is replaced first, so after a kill the file may be either of these.
        known[names[path]] = f"{digest(draft)} {now[path] * (path in ours)}".strip()

    spared: Writers = {path: partial(write, path) for path in writers if path not in held}
    spared[folder / WRITTEN] = lambda draft: write_text(draft, json.dumps(known, indent=1))
    return spared, edited
