"""`texgen paint`: line art into finished frames, their layers, or a sheet for an engine."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from ..engines import SheetFormat
from ..engines.writers import sheet_writers, which_must_agree
from ..errors import Message, Option, TexgenError, UsageError
from ..image.arrays import Pixels
from ..image.file_types import ASEPRITE_SUFFIXES
from ..image.writing import is_picture_name
from ..models.model import load_model
from ..names import counted, file_stems, listed, normalised_name, numbered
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
    hints: Path | None = option(
        None,
        "Under frames' names, transparent pictures with dabs of the right colours.",
        shown="FOLDER",
    )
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
    hints = files_of(_hint_folders(options))
    return [*source_files(_folders(options)), *hints, *filter(None, [options.onnx])]


def run(options: PaintOptions, progress: Progress) -> Result:
    options.check()
    folders, stem = _folders(options, progress), _stem(options.lines)
    check_ahead(files_of(folders), PICTURES_PER_LAYERED_FRAME if options.layers else 1)
    sheet = options.output if options.output and is_picture_name(options.output) else None
    named = sheet.parent if sheet else options.output
    check_writable((named or Path()) / "frame.png", replacing=False)
    with open_output(replace(options, keep_edits=True), inputs(options), progress) as output:
        out = named or output.free_name(Path(f"{stem}_painted"), lambda name: [name])
        painter = _FramePainter(options, folders, out, progress)
        if options.format == "frames":
            painter.paint_files()
            output.add(out, f"paint {_source_id(options.lines, out)}", painter.writers)
        else:
            own = painter.paint_sheet(first := sheet or out / f"{stem}.png")
            output.add(first, "paint", painter.writers, which_must_agree(own))
        migrate_paint_ledger(out)

    count, device = painter.count, painter.device
    lines = [f"Painted {counted(count, 'frame')} into {out}, on {device}."]
    if options.hints:
        lines.append(f"Hints steered {painter.hinted} of them.")
    if output.kept:
        names = listed([*map(str, output.kept)], 30)
        kept = f"Kept, since they are not as texgen wrote them: {names}. "
        lines.append(Message(kept, Option("force"), " replaces them."))
    facts = {"output": str(out), "frames": count, "hinted": painter.hinted, "device": device}
    return Result(facts | file_facts(output), lines)


def _source_id(lines: list[Path], out: Path) -> str:
    """Tells apart the sets of lines painted into one folder, so that none clears another's."""
    paths = sorted(relative(path.resolve(), out.resolve()) for path in lines)
    return hashlib.sha256(ascii(paths).encode()).hexdigest()[:12]


def _is_painted(folder: Path) -> bool:
    entries = read_record(folder).files.values()
    return any(e.by.startswith("paint") for e in entries) or os.path.lexists(folder / PAINT_LEDGER)


def _folders(options: PaintOptions, progress: Progress = SILENT) -> list[Folder]:
    """Of a folder to learn from, only its lines; and never hints, or what texgen made."""
    from ..painting.reading import layer_folders

    roots = [layer_folders(path).get(LINES, path) for path in options.lines]
    found = find_folders(roots, progress)
    if not (folders := _without_own(found, roots)):
        raise TexgenError(f"{roots[0]}: no line art here, only what texgen made")
    if hints := options.hints and options.hints.resolve():
        folders = [each for each in folders if not each.path.resolve().is_relative_to(hints)]
        if not folders:
            raise UsageError(Option("hints"), " needs a folder of its own, with no lines in it")
    return folders


def _hint_folders(options: PaintOptions, progress: Progress = SILENT) -> list[Folder]:
    """The folder may still be empty."""
    if not options.hints or (options.hints.is_dir() and not any(options.hints.glob("[!.]*"))):
        return []
    return _without_own(find_folders([options.hints], progress), [options.hints])


def _without_own(found: Sequence[Folder], roots: Sequence[Path]) -> list[Folder]:
    inner = [each.path for each in found if each.path not in roots and not each.is_named]
    made = [path for path in inner if path.suffix == ".run" or _is_painted(path)]
    return [each for each in found if not any(map(each.path.is_relative_to, made))]


def _stem(paths: list[Path]) -> str:
    first = paths[0].resolve()
    source = first if len(paths) == 1 else first.parent
    return (source.parent if source.name.casefold() == LINES else source).stem or "lines"


class _Item(NamedTuple):
    frame: Frame  # named by its path from the lines' folder
    stem: Path  # of its layers' files
    source: str  # for messages


class _FramePainter:
    """Paints frames, and gathers the `writers` of their files in the folder `out`."""

    def __init__(
        self, options: PaintOptions, folders: Sequence[Folder], out: Path, progress: Progress
    ) -> None:
        self._options, self._folders, self._out, self._progress = options, folders, out, progress
        self.writers: Writers = {}
        self.count, self.hinted, self.device = 0, 0, ""
        self._sources: dict[str, object] = {}
        self._copies = PICTURES_PER_LAYERED_FRAME if options.layers else 1

    def paint_files(self) -> None:
        """Each file under its own name. A sheet stays a sheet, and an animation one.

        An Aseprite file of several frames becomes a folder of them, which keeps its tags.
        """
        files, items, area = [], list[_Item](), 0
        for label, file in [(e.label, f) for e in self._folders for f in pictures_of(e.files)]:
            sprites = read_frames(file, file.stem, file.stem, self._progress)[0]
            area += sum(frame.pixels.size // 4 for frame in sprites.frames)
            check_amount(file, len(items) + len(sprites.frames), area * self._copies)
            target = painted_name(self._out / label / file.name)
            is_folder = file.suffix.lower() in ASEPRITE_SUFFIXES and len(sprites.frames) > 1
            within = target.with_suffix("") if is_folder else target.parent
            stems = file_stems(frame.name for frame in sprites.frames)
            for frame, stem in zip(sprites.frames, stems, strict=True):
                named = replace(frame, name=PurePosixPath(label, frame.name).as_posix())
                items.append(_Item(named, within / stem, str(file)))
            files.append((file, sprites, within if is_folder else target, is_folder))
        painted = iter(self._painted(items))
        for file, sprites, target, is_folder in files:
            frames = [replace(frame, pixels=next(painted)[0]) for frame in sprites.frames]
            if is_folder:
                self._add(frames_json.folder_writers(replace(sprites, frames=frames), target), file)
                continue
            played = sprites.animations[0] if len(frames) > 1 else None
            pictures = [frame.pixels for frame in frames]
            self._add({target: partial(write_frames, frames=pictures, played=played)}, file)
        for each in self._folders:
            if not each.is_named and frames_json.read_record(each.path):
                copy = partial(shutil.copyfile, each.path / RECORD)
                self._add({self._out / each.label / RECORD: copy}, each.path)

    def paint_sheet(self, first: Path) -> list[Path]:
        """All as one sheet, whose files it returns."""
        sprites = read_sprites(self._folders, False, self._progress)[0]
        if not sprites.frames:
            cause = "no frames here, only what texgen made from some"
            raise TexgenError(f"{self._folders[0].path}: {cause}")
        area = sum(frame.pixels.size // 4 for frame in sprites.frames)
        check_amount(self._folders[0].path, len(sprites.frames), area * self._copies)
        stems = file_stems(frame.name for frame in sprites.frames)
        items = [
            _Item(f, self._out / s, f.name) for f, s in zip(sprites.frames, stems, strict=True)
        ]
        frames, strips, cell = [], [], parse_cell(self._options.cell)
        for frame, (pixels, is_sheet) in zip(sprites.frames, self._painted(items), strict=True):
            if cell or is_sheet:
                strips.append(_sliced(replace(frame, pixels=pixels), cell))
            else:
                frames.append(replace(frame, pixels=pixels))
        names = {frame.name for frame in frames}
        played = [
            replace(each, name=first.stem) if each.name.casefold() == LINES else each
            for each in sprites.animations
            if names.issuperset(each.frames)
        ]
        whole = merged([Sprites(frames, played), *strips])
        self.count = len(whole.frames)
        sheet = pack_sheet(whole, Packing(), self._progress)
        self._add(writers := sheet_writers(sheet, first, self._options.format), "the sheet")
        return list(writers)

    def _painted(self, items: Sequence[_Item]) -> list[tuple[Pixels, bool]]:
        """Each one's finished frame, and whether that is a sheet to cut up for an engine."""
        from ..painting.frame_sets import LineArt, paint_frames, share_cores
        from ..painting.hint_files import match_hints
        from ..painting.painter import Painter

        options, progress, first = self._options, self._progress, self._folders[0]
        assert options.onnx
        model = load_model(options.onnx, options.device, "pix2pix", share_cores(len(items))[1])
        root = first.path.joinpath(*[".." for _ in PurePosixPath(first.label).parts])
        frames = [item.frame for item in items]
        hints = match_hints(frames, root, _hint_folders(options, progress), progress)
        art = [
            LineArt(item.frame.pixels, own, item.source, item.frame.name.rpartition("/")[0])
            for item, own in zip(items, hints, strict=True)
        ]
        self.count, self.device = len(items), model.session.device
        self.hinted = sum(each is not None for each in hints)
        painter, painted = Painter(model), []
        for painting, item in zip(paint_frames(painter, art, progress), items, strict=True):
            if options.layers:
                self._add(layer_writers(painting, item.stem), item.source)
            is_packed = options.format != "frames"
            painted.append((painting.frame, is_packed and painter.is_sheet(painting)))
        return painted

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
