"""`texgen paint`: line art into finished frames, their layers, or a sheet for an engine."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..engines import SheetFormat
from ..errors import TexgenError, UsageError
from ..image.writing import is_picture_name
from ..models.model import load_model
from ..names import listed
from ..output.atomic import check_writable, free_name, in_turn, protect_inputs, write_all
from ..output.edits import WRITTEN, sparing_edits
from ..progress import Progress
from ..sheets.packing import Packing
from ..sheets.reading import Folder, check_ahead, files_of, find_folders, source_files
from .options import CELL_HELP, Result, argument, option, parse_cell
from .pack import check_sheet_options


@dataclass(frozen=True)
class PaintOptions:
    """Paint line art with a model from `texgen train pix2pix`."""

    lines: list[Path] = argument("Frames, sheets or animations of line art, or folders of them.")
    onnx: Path | None = option(None, "The character's model.", shown="FILE")
    layers: bool = option(False, "Also regions, shading and where it is unsure, and all as .ora.")
    format: SheetFormat = option("frames", "Loose frames, or a sheet for this engine.")
    cell: str | None = option(None, f"With an engine. {CELL_HELP}", shown="32x32")
    force: bool = option(False, "Replace outputs that were edited since they were painted.")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to run the model.")
    output: Path | None = option(
        None, "Default: a new folder, named for the lines.", "-o", "FOLDER"
    )

    def check(self) -> None:
        if not self.lines:
            raise UsageError("name some line art to paint")
        if not self.onnx:
            raise UsageError("name a model with --onnx; `texgen train pix2pix FOLDER` makes one")
        if parse_cell(self.cell) and self.format == "frames":
            raise UsageError("--cell goes with a --format that packs a sheet")
        if self.output and is_picture_name(self.output) and self.format == "frames":
            raise UsageError(f"{self.output}: -o names a folder, where each frame keeps its name")
        check_sheet_options(self.output, self.format, Packing(), 1)


def inputs(options: PaintOptions) -> list[Path]:
    return [*source_files(_folders(options)), *filter(None, [options.onnx])]


def run(options: PaintOptions, progress: Progress) -> Result:
    from ..painting.painter import Painter
    from .paint_files import LAYERED, Easel

    options.check()
    assert options.onnx
    folders, stem = _folders(options), _stem(options.lines)
    check_ahead(files_of(folders), LAYERED if options.layers else 1)
    sheet = options.output if options.output and is_picture_name(options.output) else None
    named = sheet.parent if sheet else options.output
    check_writable((named or Path()) / "frame.png", replacing=False)
    model = load_model(options.onnx, options.device, kind="pix2pix")
    with ExitStack() as stack:
        out = named or stack.enter_context(free_name(Path(f"{stem}_painted"), lambda name: [name]))
        easel = Easel(Painter(model), out, options.layers, progress)
        if options.format == "frames":
            together = []
            easel.paint_files(folders)
        else:
            first, cell = sheet or out / f"{stem}.png", parse_cell(options.cell)
            together = easel.paint_sheet(folders, first, options.format, cell)
        protect_inputs(inputs(options), easel.writers)
        if named:
            stack.enter_context(in_turn(out / WRITTEN))
        writers, kept = sparing_edits(easel.writers, out, together, options.force)
        write_all(writers, [], progress)

    device, files = model.session.device, [path for path in writers if path.name != WRITTEN]
    lines = [f"Painted {easel.count} frame{'s' * (easel.count != 1)} into {out}, on {device}."]
    if kept:
        lines.append(
            f"Kept, since they are not as texgen wrote them: {listed([*map(str, kept)], 30)}. "
            "--force replaces them."
        )
    facts = {"output": str(out), "frames": easel.count, "device": device}
    return Result(facts | {"files": [*map(str, files)], "kept": [*map(str, kept)]}, lines)


def _folders(options: PaintOptions) -> list[Folder]:
    """Of a folder to learn from, only its lines; and never what texgen trained or painted."""
    from ..painting.reading import LINES, layer_folders

    roots = [layer_folders(path).get(LINES, path) for path in options.lines]
    found = find_folders(roots)
    made = [
        each.path
        for each in found
        if each.path not in roots and not each.is_named
        if each.path.suffix == ".run" or os.path.lexists(each.path / WRITTEN)
    ]
    if folders := [each for each in found if not any(map(each.path.is_relative_to, made))]:
        return folders
    raise TexgenError(f"{roots[0]}: no line art here, only what texgen made")


def _stem(paths: list[Path]) -> str:
    first = paths[0].resolve()
    source = first if len(paths) == 1 else first.parent
    return (source.parent if source.name.casefold() == "lines" else source).stem or "lines"
