"""`texgen paint`: line art into finished frames, their layers, or a sheet for an engine."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..engines import SheetFormat
from ..engines.writers import which_must_agree
from ..errors import Message, Option, TexgenError, UsageError
from ..image.writing import is_picture_name
from ..models.model import load_model
from ..names import listed
from ..output.atomic import check_writable
from ..output.ledgers import PAINT_LEDGER, migrate_paint_ledger
from ..output.record import read_record, relative
from ..progress import Progress
from ..sheets.packing import Packing
from ..sheets.reading import Folder, check_ahead, files_of, find_folders, source_files
from .options import CELL_HELP, Result, argument, option, parse_cell
from .pack import check_sheet_options
from .writing import WriteOptions, file_facts, open_output


@dataclass(frozen=True)
class PaintOptions(WriteOptions):
    """Paint line art with a model from `texgen train pix2pix`."""

    lines: list[Path] = argument("Frames, sheets or animations of line art, or folders of them.")
    onnx: Path | None = option(None, "The character's model.", shown="FILE")
    layers: bool = option(False, "Also regions, shading and where it is unsure, and all as .ora.")
    format: SheetFormat = option("frames", "Loose frames, or a sheet for this engine.")
    cell: str | None = option(None, f"With an engine. {CELL_HELP}", shown="32x32")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to run the model.")
    output: Path | None = option(
        None, "Default: a new folder, named for the lines.", "-o", "FOLDER"
    )

    def check(self) -> None:
        if not self.lines:
            raise UsageError("name some line art to paint")
        if not self.onnx:
            raise UsageError(
                "name a model with ", Option("onnx"), "; `texgen train pix2pix FOLDER` makes one"
            )
        if parse_cell(self.cell) and self.format == "frames":
            raise UsageError(
                Option("cell"), " goes with a ", Option("format"), " that packs a sheet"
            )
        if self.output and is_picture_name(self.output) and self.format == "frames":
            raise UsageError(
                f"{self.output}: ",
                Option("output"),
                " names a folder, where each frame keeps its name",
            )
        check_sheet_options(self.output, self.format, Packing(), 1)


def inputs(options: PaintOptions) -> list[Path]:
    return [*source_files(_folders(options)), *filter(None, [options.onnx])]


def run(options: PaintOptions, progress: Progress) -> Result:
    from ..painting.painter import Painter
    from .paint_files import PICTURES_PER_LAYERED_FRAME, FramePainter

    options.check()
    assert options.onnx
    folders, stem = _folders(options), _stem(options.lines)
    check_ahead(files_of(folders), PICTURES_PER_LAYERED_FRAME if options.layers else 1)
    sheet = options.output if options.output and is_picture_name(options.output) else None
    named = sheet.parent if sheet else options.output
    check_writable((named or Path()) / "frame.png", replacing=False)
    model = load_model(options.onnx, options.device, kind="pix2pix")
    with open_output(replace(options, keep_edits=True), inputs(options), progress) as output:
        out = named or output.free_name(Path(f"{stem}_painted"), lambda name: [name])
        painter = FramePainter(Painter(model), out, options.layers, progress)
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


def _folders(options: PaintOptions) -> list[Folder]:
    """Of a folder to learn from, only its lines; and never what texgen trained or painted."""
    from ..painting.reading import LINES, layer_folders

    roots = [layer_folders(path).get(LINES, path) for path in options.lines]
    found = find_folders(roots)
    made = [
        each.path
        for each in found
        if each.path not in roots and not each.is_named
        if each.path.suffix == ".run" or _is_painted(each.path)
    ]
    if folders := [each for each in found if not any(map(each.path.is_relative_to, made))]:
        return folders
    raise TexgenError(f"{roots[0]}: no line art here, only what texgen made")


def _stem(paths: list[Path]) -> str:
    first = paths[0].resolve()
    source = first if len(paths) == 1 else first.parent
    return (source.parent if source.name.casefold() == "lines" else source).stem or "lines"
