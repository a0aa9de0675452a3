"""What `texgen paint` makes of each kind of file."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..engines.writers import sheet_writers
from ..errors import Option, TexgenError
from ..image.arrays import Pixels, at_depth
from ..names import file_stems, normalised_name, numbered
from ..output.atomic import Writers
from ..painting.painter import Painter
from ..painting.reading import LINES
from ..painting.writing import layer_writers, painted_name, write_frames
from ..progress import Progress
from ..sheets.animated_pictures import read_frames
from ..sheets.animations import merged
from ..sheets.atlases import SUFFIXES
from ..sheets.frames import DURATION, Animation, Frame, Sprites, check_amount
from ..sheets.frames_json import RECORD, read_record
from ..sheets.packing import Packing, pack_sheet
from ..sheets.reading import Folder, read_sprites
from ..sheets.slicing import cut_sheet

PICTURES_PER_LAYERED_FRAME = 5  # held in memory: the frame, its lines and three layers


@dataclass(frozen=True)
class _PartialProgress(Progress):
    """Reports one step's progress as the range from `start` to `start + share` of the whole."""

    whole: Progress
    start: float
    share: float

    def advance(self, label: str, share: float) -> None:
        self.whole.advance(label, self.start + self.share * share)


class FramePainter:
    """Paints frames, and gathers the `writers` of their files in the folder `out`."""

    def __init__(self, painter: Painter, out: Path, layers: bool, progress: Progress) -> None:
        self._painter, self._out, self._layers, self._progress = painter, out, layers, progress
        self.writers: Writers = {}
        self.count = self._pixels = 0
        self._sources: dict[str, object] = {}

    def paint_files(self, folders: Sequence[Folder]) -> None:
        """Each file under its own name. A sheet stays a sheet, and an animation one."""
        files = [(each.label, file) for each in folders for file in each.files]
        for done, (label, file) in enumerate(files):
            if file.suffix.lower() in SUFFIXES:
                raise TexgenError(f"{file}: name the sheet's picture, or give a ", Option("format"))
            sprites = read_frames(file, file.stem, file.stem)[0]
            target = painted_name(self._out / label / file.name)
            frames, each_share = [], 1 / (len(files) * len(sprites.frames))
            for number, frame in enumerate(sprites.frames):
                part = _PartialProgress(
                    self._progress, done / len(files) + number * each_share, each_share
                )
                frames.append(self._painted(frame, target.with_name(frame.name), file, part))
            played = next(iter(sprites.animations), None)
            self._add({target: partial(write_frames, frames=frames, played=played)}, file)
        for each in folders:
            if not each.is_named and read_record(each.path):
                copy = partial(_copy, each.path / RECORD)
                self._add({self._out / each.label / RECORD: copy}, each.path)

    def paint_sheet(
        self, folders: Sequence[Folder], first: Path, engine: str, cell: tuple[int, int] | None
    ) -> list[Path]:
        """All as one sheet, whose files it returns."""
        sprites = read_sprites(folders, False, self._progress)[0]
        if not sprites.frames:
            raise TexgenError(f"{folders[0].path}: no frames here, only what texgen made from some")
        frames, strips = [], []
        for frame, stem in zip(
            sprites.frames, file_stems(f.name for f in sprites.frames), strict=True
        ):
            part = _PartialProgress(
                self._progress, self.count / len(sprites.frames), 1 / len(sprites.frames)
            )
            painted = replace(
                frame, pixels=self._painted(frame, self._out / stem, frame.name, part)
            )
            if cell or self._painter.is_sheet(at_depth(frame.pixels, 8)):
                strips.append(_sliced(painted, cell))
            else:
                frames.append(painted)
        names = {frame.name for frame in frames}
        played = [
            replace(each, name=first.stem) if each.name.casefold() == LINES else each
            for each in sprites.animations
            if names.issuperset(each.frames)
        ]
        whole = merged([Sprites(frames, played), *strips])
        self.count = len(whole.frames)
        writers = sheet_writers(pack_sheet(whole, Packing(), self._progress), first, engine)
        self._add(writers, "the sheet")
        return list(writers)

    def _painted(self, frame: Frame, stem: Path, source: object, progress: Progress) -> Pixels:
        self.count += 1
        self._pixels += frame.pixels.size // 4 * (PICTURES_PER_LAYERED_FRAME if self._layers else 1)
        check_amount(source, self.count, self._pixels)
        lines = at_depth(frame.pixels, 8)
        if self._painter.looks_painted(lines):
            raise TexgenError(f"{source}: this is painted already; give its line art")
        painting = self._painter.paint(lines, progress)
        if self._layers:
            self._add(layer_writers(painting, stem), source)
        return painting.frame

    def _add(self, writers: Writers, source: object) -> None:
        for path in writers:
            other = self._sources.setdefault(normalised_name(str(path)), source)
            if other != source:
                raise TexgenError(f"{other} and {source} would both write {path}; rename one")
        self.writers |= writers


def _sliced(sheet: Frame, cell: tuple[int, int] | None) -> Sprites:
    """It is cut once it is painted, since whole figures show a grid better than their lines do."""
    cut = cut_sheet(sheet.pixels, sheet.name, cell)
    pieces = [part for _, part in cut.pieces if part[..., 3].any()]
    names = [f"{sheet.name}_{number}" for number in numbered(len(pieces))]
    is_strip = cut.grid and 1 in (cut.grid.across.count, cut.grid.down.count)
    return Sprites(
        [Frame(*each) for each in zip(names, pieces, strict=True)],
        [Animation(sheet.name, names, [DURATION] * len(names))] if is_strip else [],
    )


def _copy(source: Path, draft: Path) -> None:
    shutil.copyfile(source, draft)
