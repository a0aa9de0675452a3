"""A folder of loose frames, with the `frames.json` that keeps their animations and pivots."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import TexgenError
from ..sheets.frames import Sprites
from ..sheets.naming import file_stems
from ..sheets.record import Record
from .outputs import Writers
from .writing import write_picture, write_text

RECORD = "frames.json"


def read_record(folder: Path) -> Record | None:
    """None where there is no such file, or it is some other program's."""
    path = folder / RECORD
    if not path.is_file():
        return None
    try:
        document = json.loads(path.read_bytes())
        is_ours = isinstance(document, dict) and "texgen" in document
        return Record.from_plain(document["texgen"]) if is_ours else None
    except (ValueError, RecursionError) as error:
        raise TexgenError(f"{path}: cannot be read ({error}); mend it, or remove it") from error


def folder_writers(
    sprites: Sprites, folder: Path, notes: Mapping[str, str] | None = None
) -> tuple[Writers, list[str]]:
    """The files of a folder of frames, and the names of those that an earlier set leaves in it."""
    stems = file_stems(frame.name for frame in sprites.frames)
    keys = [f"{stem}.png" for stem in stems]
    writers: Writers = {}
    for frame, stem in zip(sprites.frames, stems, strict=True):
        writers[folder / f"{stem}.png"] = partial(write_picture, pixels=frame.pixels, notes=notes)
    for frame, stem in zip(sprites.frames, stems, strict=True):
        if frame.normal is not None:
            writers.setdefault(
                folder / f"{stem}_normal.png", partial(write_picture, pixels=frame.normal)
            )
    stale = []
    with suppress(TexgenError):  # a damaged one is about to be replaced
        if old := read_record(folder):
            earlier = [*(entry.key for entry in old.frames), *old.stale]
            stale = [
                n for n in earlier if folder / n not in writers and os.path.lexists(folder / n)
            ]
    record = replace(Record.of(sprites.frames, keys, sprites.animations), stale=stale)
    text = json.dumps({"texgen": record.to_plain()}, ensure_ascii=False, indent=1) + "\n"
    writers[folder / RECORD] = partial(write_text, text=text)
    return writers, stale
