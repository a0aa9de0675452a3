"""`texgen paint`: line art into finished frames, their layers, or a sheet for an engine."""

import os
from contextlib import ExitStack
from pathlib import Path

from ..errors import TexgenError
from ..files.edits import WRITTEN, sparing_edits
from ..files.frame_sources import Folder, check_ahead, files_of, find_folders, source_files
from ..files.outputs import check_writable, free_name, in_turn, protect, write_all
from ..files.writing import is_picture_name
from ..models.model import load_model
from ..progress import Progress
from .options import Result, listed, parse_cell
from .paint_options import PaintOptions


def inputs(options: PaintOptions) -> list[Path]:
    return [*source_files(_folders(options)), *filter(None, [options.onnx])]


def run(options: PaintOptions, progress: Progress) -> Result:
    from ..sprites.painting.painter import Painter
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
        protect(inputs(options), easel.writers)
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
    from ..files.painted_sets import LINES, layer_folders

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
