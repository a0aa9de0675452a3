"""What the jobs that write files share: their options for it, and how they open their `Output`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engines.writers import sheet_writers, which_must_agree
from ..output.atomic import Writers
from ..output.transaction import Output
from ..progress import Progress
from ..sheets.frames import Sprites
from ..sheets.frames_json import FRAMES, folder_writers
from ..sheets.sheet import Sheet
from ..textures.texture_sets import scans_beside
from .options import option


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    force: bool = option(False, "Replace files in the way that are not texgen's, or were edited.")
    keep_edits: bool = False  # leave any file in the way, and go on; a batch sets it, users cannot


def open_output(options: WriteOptions, inputs: Iterable[Path | None], progress: Progress) -> Output:
    read, named = [*filter(None, inputs)], getattr(options, "output", None)
    return Output(read, scans_beside(read), named, options.force, options.keep_edits, progress)


def file_facts(output: Output) -> dict[str, Any]:
    """For a `Result`, once the output is in place."""
    lists = {"files": output.written, "kept": output.kept, "removed": output.removed}
    return {key: [*map(str, paths)] for key, paths in lists.items()}


def add_sprites(
    output: Output,
    named: Path | None,
    default: Path,
    content: Sprites | Sheet,
    engine: str = "frames",
    notes: Mapping[str, str] | None = None,
    extras: Callable[[Path], Writers] = lambda name: {},
) -> Path:
    """Add a sheet or a folder of loose frames, and return its name: `named`, or else a free one.

    extras: its name -> the previews that go with it.
    """

    def writers(name: Path) -> Writers:
        if isinstance(content, Sheet):
            return sheet_writers(content, name, engine, notes)
        return folder_writers(content, name, notes)

    name = named or output.free_name(default, lambda name: [name, *writers(name), *extras(name)])
    own = writers(name)
    by, together = ("sheet", which_must_agree(own)) if isinstance(content, Sheet) else (FRAMES, [])
    output.add(name, by, own | extras(name), together)
    return name
