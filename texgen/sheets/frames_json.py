"""The names, pivots and animations of a set of frames, stored so that no format loses them.

It is the `frames.json` of a folder of frames, and `meta.texgen` in an atlas.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import TexgenError
from ..image.writing import write_picture
from ..names import file_stems
from ..output.atomic import Writers, write_text
from ..output.record import Records, digest
from ..plain import from_plain
from .frames import Animation, Frame, Layout, Sprites

FORMAT = 1
LONGEST = 3_600_000  # milliseconds, of one frame
MOST_PLAYS = 1000  # some engines need each one spelled out
FURTHEST_PIVOT = 16  # frames away

RECORD = "frames.json"
FRAMES = "frames"  # what wrote a folder of frames, in the record of our files


@dataclass(frozen=True)
class Entry:
    """key: the frame's file, or its name in the atlas. cell: its place in the layout."""

    name: str
    key: str
    pivot: list[float]
    cell: int | None = None


@dataclass(frozen=True)
class Record:
    """stale: frames of an earlier set that are still in the folder, since someone edited them."""

    frames: list[Entry]
    animations: list[Animation]
    stale: list[str] = field(default_factory=list)
    layout: Layout | None = None

    @classmethod
    def of(
        cls,
        frames: Sequence[Frame],
        keys: Sequence[str],
        animations: list[Animation],
        layout: Layout | None = None,
    ) -> "Record":
        entries = [
            Entry(f.name, key, list(f.pivot), f.cell if layout else None)
            for f, key in zip(frames, keys, strict=True)
        ]
        return cls(entries, animations, layout=layout)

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
        if record.layout:
            _check_layout(record.layout, [e.cell for e in record.frames if e.cell is not None])
        return record

    def to_plain(self) -> dict[str, Any]:
        plain = {
            "format": FORMAT,
            "frames": [_without_none(vars(entry)) for entry in self.frames],
            "animations": [vars(each) for each in self.animations],
            "stale": self.stale or None,
            "layout": self.layout and vars(self.layout),
        }
        return _without_none(plain)

    def applied(self, found: Mapping[str, Frame]) -> Sprites:
        """Those of the frames, by their keys, that it knows. Animations skip any that are gone."""
        frames = [
            replace(found[e.key], name=e.name, pivot=(e.pivot[0], e.pivot[1]), cell=e.cell)
            for e in self.frames
            if e.key in found
        ]
        names, animations = {frame.name for frame in frames}, []
        for each in self.animations:
            if steps := [
                step for step in zip(each.frames, each.durations, strict=True) if step[0] in names
            ]:
                animations.append(
                    replace(each, frames=[n for n, _ in steps], durations=[d for _, d in steps])
                )
        # Only a tileset is worth its gaps.
        is_kept = len(frames) == len(self.frames) or (self.layout and self.layout.is_tileset)
        return Sprites(frames, animations, self.layout if frames and is_kept else None)


def _without_none(plain: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in plain.items() if value is not None}


def _check_layout(layout: Layout, cells: list[int]) -> None:
    count = layout.columns * layout.rows
    if not (
        0 < count <= limits.FRAMES and all(0 <= n <= limits.FRAMES for n in vars(layout).values())
    ):
        raise ValueError("its layout is out of range")
    if 2 * layout.extrusion > min(2 * layout.margin, layout.spacing):
        raise ValueError("its layout has no room for its extrusion")
    if len(set(cells)) < len(cells) or not all(0 <= cell < count for cell in cells):
        raise ValueError(f"each frame needs a cell of its own, from 0 to {count - 1}")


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
) -> Writers:
    """The files of a folder of frames."""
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
    stale = [name for name in _lasting_frames(folder) if folder / name not in writers]
    record = replace(
        Record.of(sprites.frames, keys, sprites.animations, sprites.layout), stale=stale
    )
    text = json.dumps({"texgen": record.to_plain()}, ensure_ascii=False, indent=1) + "\n"
    writers[folder / RECORD] = partial(write_text, text=text)
    return writers


def _lasting_frames(folder: Path) -> Iterator[str]:
    """The frames now in it that a new set will not delete: those edited, or not recorded."""
    records, old = Records(), None
    with suppress(TexgenError):  # a damaged one is about to be replaced, or refused
        old = read_record(folder)
    for name in [*(entry.key for entry in old.frames), *old.stale] if old else []:
        if os.path.lexists(path := folder / name):
            entry = records.entry(path)
            if not (entry.by == FRAMES and entry.matches(digest(path))):
                yield name
