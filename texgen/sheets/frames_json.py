"""What texgen notes of a set of frames, so that names, timing and pivots outlive any format.

It is the `frames.json` of a folder of frames, and `meta.texgen` in an atlas.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import TexgenError
from ..image.writing import write_picture
from ..names import file_stems
from ..output.atomic import Writers, write_text
from ..plain import from_plain
from .frames import Animation, Frame, Sprites

FORMAT = 1
LONGEST = 3_600_000  # milliseconds, of one frame
MOST_PLAYS = 1000  # some engines need each one spelled out
FURTHEST_PIVOT = 16  # frames away

RECORD = "frames.json"


@dataclass(frozen=True)
class Entry:
    """key: the frame's file, or its name in the atlas."""

    name: str
    key: str
    pivot: list[float]


@dataclass(frozen=True)
class Record:
    """stale: files in the folder that are left from an earlier set of frames."""

    frames: list[Entry]
    animations: list[Animation]
    stale: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, frames: Sequence[Frame], keys: Sequence[str], animations: list[Animation]
    ) -> "Record":
        return cls(
            [Entry(f.name, key, list(f.pivot)) for f, key in zip(frames, keys, strict=True)],
            animations,
        )

    @classmethod
    def from_plain(cls, data: object) -> "Record":
        """Raises ValueError where it is damaged."""
        plain = from_plain(dict[str, Any], data)
        if (version := from_plain(int, plain.pop("format", None))) > FORMAT:
            raise ValueError(f"it is of format {version}, and this texgen reads up to {FORMAT}")
        record = from_plain(cls, plain)
        if len({entry.name for entry in record.frames}) < len(record.frames):
            raise ValueError("two frames have one name")
        for entry in record.frames:
            check_pivot(entry.pivot)
        for animation in record.animations:
            check_animation(animation)
        return record

    def to_plain(self) -> dict[str, Any]:
        lists = {
            "frames": [vars(entry) for entry in self.frames],
            "animations": [vars(each) for each in self.animations],
        }
        return {"format": FORMAT, **lists, **({"stale": self.stale} if self.stale else {})}

    def applied(self, found: Mapping[str, Frame]) -> Sprites:
        """Those of the frames, by their keys, that it knows. Animations skip any that are gone."""
        frames = [
            replace(found[entry.key], name=entry.name, pivot=(entry.pivot[0], entry.pivot[1]))
            for entry in self.frames
            if entry.key in found
        ]
        names, animations = {frame.name for frame in frames}, []
        for each in self.animations:
            if steps := [
                step for step in zip(each.frames, each.durations, strict=True) if step[0] in names
            ]:
                animations.append(
                    replace(each, frames=[n for n, _ in steps], durations=[d for _, d in steps])
                )
        return Sprites(frames, animations)


def check_pivot(pivot: Sequence[float]) -> None:
    if len(pivot) != 2 or not all(abs(share) <= FURTHEST_PIVOT for share in pivot):
        raise ValueError(f"{list(pivot)} is no pivot")


def check_animation(animation: Animation) -> None:
    if len(animation.frames) != len(animation.durations):
        raise ValueError(f"{animation.name!r:.40} needs one duration for each frame")
    if not 0 <= animation.repeat <= MOST_PLAYS:
        raise ValueError(f"{animation.name!r:.40} plays more than {MOST_PLAYS} times")
    if not all(0 < duration <= LONGEST for duration in animation.durations):
        raise ValueError(f"{animation.name!r:.40} has a duration that is out of range")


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
