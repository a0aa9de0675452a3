"""`texgen paint`: line art into finished frames, their layers, or a sheet for an engine."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from ..engines import SheetFormat
from ..engines.writers import sheet_writers, which_must_agree
from ..errors import Message, Option, TexgenError, UsageError
from ..image.arrays import Pixels, at_depth
from ..image.file_types import ASEPRITE_SUFFIXES
from ..image.writing import is_picture_name
from ..models.model import Model, load_model
from ..names import file_stems, listed, normalised_name, numbered
from ..output.atomic import Writers, check_writable
from ..output.ledgers import PAINT_LEDGER, migrate_paint_ledger
from ..output.record import read_record, relative
from ..painting.character import LINES
from ..painting.writing import layer_writers, painted_name, write_frames
from ..progress import SILENT, Progress
from ..sheets import frames_json
from ..sheets.animated_pictures import read_frames
from ..sheets.animations import merged
from ..sheets.atlases import pictures_of
from ..sheets.frames import DURATION, Animation, Frame, Sprites, check_amount
from ..sheets.frames_json import RECORD
from ..sheets.packing import Packing, pack_sheet
from ..sheets.reading import Folder, check_ahead, files_of, find_folders, read_sprites, source_files
from .options import CELL_HELP, Job, Result, argument, option, parse_cell
from .pack import check_sheet_options
from .writing import WriteOptions, file_facts, open_output

PICTURES_PER_LAYERED_FRAME = 5  # held in memory: the frame, its lines and three layers


@dataclass(frozen=True)
class PaintOptions(WriteOptions):
    """Paint line art with a model from `texgen train pix2pix`."""

    lines: list[Path] = argument("Frames, sheets or animations of line art, or folders of them.")
    onnx: Path | None = option(None, "The character's model.", shown="FILE")
    layers: bool = option(False, "Also regions, shading and where it is unsure, and all as .ora.")
    format: SheetFormat = option("frames", "Loose frames, or a sheet for this engine.")
    cell: str | None = option(None, f"With an engine. {CELL_HELP}", shown="32x32")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to run the model.")
    output: Path | None = option(None, "Default: a new folder named for the lines.", "-o", "FOLDER")

    def check(self) -> None:
        if not self.lines:
            raise UsageError("name some line art to paint")
        if not self.onnx:
            hint = "; `texgen train pix2pix FOLDER` makes one"
            raise UsageError("name a model with ", Option("onnx"), hint)
        if parse_cell(self.cell) and self.format == "frames":
            needed = Message(Option("format"), " that packs a sheet")
            raise UsageError(Option("cell"), " goes with a ", needed)
        if self.output and is_picture_name(self.output) and self.format == "frames":
            cause = " names a folder, where each frame keeps its name"
            raise UsageError(f"{self.output}: ", Option("output"), cause)
        check_sheet_options(self.output, self.format, Packing(), 1)


def inputs(options: PaintOptions) -> list[Path]:
    return [*source_files(_folders(options)), *filter(None, [options.onnx])]


def run(options: PaintOptions, progress: Progress) -> Result:
    options.check()
    assert options.onnx
    folders, stem = _folders(options, progress), _stem(options.lines)
    check_ahead(files_of(folders), PICTURES_PER_LAYERED_FRAME if options.layers else 1)
    sheet = options.output if options.output and is_picture_name(options.output) else None
    named = sheet.parent if sheet else options.output
    check_writable((named or Path()) / "frame.png", replacing=False)
    model = load_model(options.onnx, options.device, kind="pix2pix")
    with open_output(replace(options, keep_edits=True), inputs(options), progress) as output:
        out = named or output.free_name(Path(f"{stem}_painted"), lambda name: [name])
        painter = _FramePainter(model, out, options.layers, progress)
        if options.format == "frames":
            painter.paint_files(folders)
            output.add(out, f"paint {_source_id(options.lines, out)}", painter.writers)
        else:
            first, cell = sheet or out / f"{stem}.png", parse_cell(options.cell)
            own = painter.paint_sheet(folders, first, options.format, cell)
            output.add(first, "paint", painter.writers, which_must_agree(own))
        migrate_paint_ledger(out)

    count, device = painter.count, model.session.device
    lines = [f"Painted {count} frame{'' if count == 1 else 's'} into {out}, on {device}."]
    if output.kept:
        names = listed([*map(str, output.kept)], 30)
        kept = f"Kept, since they are not as texgen wrote them: {names}. "
        lines.append(Message(kept, Option("force"), " replaces them."))
    facts = {"output": str(out), "frames": count, "device": device}
    return Result(facts | file_facts(output), lines)


def _source_id(lines: list[Path], out: Path) -> str:
    """Tells apart the sets of lines painted into one folder, so that none clears another's."""
    paths = sorted(relative(path.resolve(), out.resolve()) for path in lines)
    return hashlib.sha256(ascii(paths).encode()).hexdigest()[:12]


def _is_painted(folder: Path) -> bool:
    entries = read_record(folder).files.values()
    return any(e.by.startswith("paint") for e in entries) or os.path.lexists(folder / PAINT_LEDGER)


def _folders(options: PaintOptions, progress: Progress = SILENT) -> list[Folder]:
    """Of a folder to learn from, only its lines; and never what texgen trained or painted."""
    from ..painting.reading import layer_folders

    roots = [layer_folders(path).get(LINES, path) for path in options.lines]
    found = find_folders(roots, progress)
    inner = [each.path for each in found if each.path not in roots and not each.is_named]
    made = [path for path in inner if path.suffix == ".run" or _is_painted(path)]
    if folders := [each for each in found if not any(map(each.path.is_relative_to, made))]:
        return folders
    raise TexgenError(f"{roots[0]}: no line art here, only what texgen made")


def _stem(paths: list[Path]) -> str:
    first = paths[0].resolve()
    source = first if len(paths) == 1 else first.parent
    return (source.parent if source.name.casefold() == LINES else source).stem or "lines"


@dataclass(frozen=True)
class _PartialProgress(Progress):
    """Reports the progress of step number `done`, of `steps`, as that of the whole."""

    whole: Progress
    done: int
    steps: int

    def advance(self, label: str, share: float) -> None:
        self.whole.advance(label, (self.done + share) / self.steps)


class _FramePainter:
    """Paints frames, and gathers the `writers` of their files in the folder `out`."""

    def __init__(self, model: Model, out: Path, layers: bool, progress: Progress) -> None:
        from ..painting.painter import Painter

        self._painter = Painter(model)
        self._out, self._layers, self._progress = out, layers, progress
        self.writers: Writers = {}
        self.count = self._pixels = 0
        self._sources: dict[str, object] = {}

    def paint_files(self, folders: Sequence[Folder]) -> None:
        """Each file under its own name. A sheet stays a sheet, and an animation one.

        An Aseprite file of several frames becomes a folder of them, which keeps its tags.
        """
        files = [(each.label, file) for each in folders for file in pictures_of(each.files)]
        for done, (label, file) in enumerate(files):
            sprites = read_frames(file, file.stem, file.stem, self._progress)[0]
            target = painted_name(self._out / label / file.name)
            is_folder = file.suffix.lower() in ASEPRITE_SUFFIXES and len(sprites.frames) > 1
            within = target.with_suffix("") if is_folder else target.parent
            stems = file_stems(frame.name for frame in sprites.frames)
            frames, of_file = [], _PartialProgress(self._progress, done, len(files))
            for number, frame in enumerate(sprites.frames):
                part = _PartialProgress(of_file, number, len(sprites.frames))
                frames.append(self._painted(frame, within / stems[number], file, part))
            if is_folder:
                painted = [
                    replace(f, pixels=p) for f, p in zip(sprites.frames, frames, strict=True)
                ]
                self._add(
                    frames_json.folder_writers(replace(sprites, frames=painted), within), file
                )
                continue
            played = sprites.animations[0] if len(frames) > 1 else None
            self._add({target: partial(write_frames, frames=frames, played=played)}, file)
        for each in folders:
            if not each.is_named and frames_json.read_record(each.path):
                copy = partial(shutil.copyfile, each.path / RECORD)
                self._add({self._out / each.label / RECORD: copy}, each.path)

    def paint_sheet(
        self, folders: Sequence[Folder], first: Path, engine: str, cell: tuple[int, int] | None
    ) -> list[Path]:
        """All as one sheet, whose files it returns."""
        sprites = read_sprites(folders, False, self._progress)[0]
        if not sprites.frames:
            raise TexgenError(f"{folders[0].path}: no frames here, only what texgen made from some")
        frames, strips, stems = [], [], file_stems(frame.name for frame in sprites.frames)
        for frame, stem in zip(sprites.frames, stems, strict=True):
            part = _PartialProgress(self._progress, self.count, len(stems))
            pixels = self._painted(frame, self._out / stem, frame.name, part)
            painted = replace(frame, pixels=pixels)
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
    from ..sheets.slicing import cut_sheet

    cut = cut_sheet(sheet.pixels, sheet.name, cell)
    pieces = [part for _, part in cut.pieces if part[..., 3].any()]
    names = [f"{sheet.name}_{number}" for number in numbered(len(pieces))]
    is_strip = cut.grid and 1 in (cut.grid.across.count, cut.grid.down.count)
    played = [Animation(sheet.name, names, [DURATION] * len(names))] if is_strip else []
    return Sprites([Frame(*each) for each in zip(names, pieces, strict=True)], played)


JOB = Job(PaintOptions, run, inputs)
