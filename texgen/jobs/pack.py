"""`texgen pack`: frames into a sheet for an engine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..engines import SheetFormat
from ..engines.tiled import NEEDS_GRID
from ..engines.writers import gif_writers
from ..errors import Message, Option, TexgenError, UsageError
from ..image.reading import is_picture
from ..image.writing import is_picture_name
from ..names import counted, did_you_mean, listed
from ..output.atomic import Writers, check_writable
from ..output.record import Records
from ..progress import SILENT, Progress
from ..sheets.alignment import Anchor, aligned
from ..sheets.animations import without_icon_sets
from ..sheets.frames import CENTRE, FEET, Box, Layout, Pivot, Sprites, check_amount
from ..sheets.frames_json import FURTHEST_PIVOT, RECORD
from ..sheets.grid import NO_GRID, Axis
from ..sheets.naming import named_pieces
from ..sheets.packing import Packing, pack_sheet
from ..sheets.reading import Folder, find_folders, read_sprites, source_files
from ..sheets.sheet import Sheet
from .options import ALIGN_HELP, Job, Result, argument, check_gutters, numbers, option, parse_cell
from .slice import described
from .writing import WriteOptions, add_sprites, file_facts, open_output

MAX_SCALE = 64
_PIVOTS = {"centre": CENTRE, "center": CENTRE, "feet": FEET}
_DESCRIPTIONS = (".json", ".tres", ".tsx", ".paper2dsprites")


@dataclass(frozen=True)
class PackOptions(WriteOptions):
    """Pack frames into a sprite sheet, with their animations, for a game engine."""

    frames: list[Path] = argument(
        "Frames, folders of them, GIFs, sheets with an atlas, or one tileset or sheet."
    )
    format: SheetFormat = option("phaser", "The engine, or loose frames in a folder.")
    fps: list[str] | None = option(
        None, "Frames a second: 12 for all, or walk=8 for one. May repeat.", shown="[NAME=]N"
    )
    once: list[str] | None = option(
        None, "An animation that does not loop. May repeat.", shown="NAME"
    )
    pivot: str | None = option(
        None, "centre, feet, or shares from the top left, as 0.5,0.9.", shown="WHERE"
    )
    align: Anchor | None = option(None, ALIGN_HELP, bare="feet")
    cell: str | None = option(
        None, "Of a lone sheet, where it is not found; none keeps it whole.", shown="32x32"
    )
    margin: int = option(0, "With --cell: pixels before its first frame.", shown="N")
    spacing: int = option(0, "With --cell: pixels between its frames.", shown="N")
    tileset: bool = option(False, "The frames are the tiles of a map. Default: by their look.")
    columns: int | None = option(
        None, "Of the grid. Default: as sliced, or nearly square.", shown="N"
    )
    tight: bool = option(False, "Pack tightly, not in a grid.")
    trim: bool = option(
        False, "Pack tightly, without transparent borders. Offsets keep the motion."
    )
    dedupe: bool = option(False, "Store equal frames once.")
    padding: int | None = option(None, "Between frames. Default: 0 in a grid, else 1.", shown="N")
    extrude: int = option(0, "Repeat each frame's edge, against lines between tiles.", shown="N")
    bleed: bool = option(False, "Spread colour under transparency, against dark fringes.")
    power_of_two: bool = option(False, "Round each side of a page up to one.")
    max_size: int | None = option(
        None, "Of a page; more frames get more pages. Default: 4096.", shown="N"
    )
    scale: int = option(1, "Enlarge this many times, with no blur.", shown="N")
    normals: bool = option(False, "Also write a matching sheet of normal maps.")
    gif: bool = option(False, "Also write a preview of each animation.")
    output: Path | None = option(
        None, "The sheet, or a folder for it. Default: a new name.", "-o", "OUT.png"
    )

    def check(self) -> None:
        if not self.frames:
            raise UsageError("name some frames to pack")
        check_sheet_options(self.output, self.format, self.packing(), self.scale)
        check_gutters(self.cell, self.margin, self.spacing)
        if self.tileset and (self.tight or self.trim or self.dedupe):
            given = next(key for key in ("tight", "trim", "dedupe") if getattr(self, key))
            raise UsageError(
                Option("tileset"), " keeps each tile in a cell; leave out ", Option(given)
            )
        self.pivot_point()
        self.speeds()

    def packing(self) -> Packing:
        return Packing(**{field.name: getattr(self, field.name) for field in fields(Packing)})

    def pivot_point(self) -> Pivot | None:
        if self.pivot is None or self.pivot.lower() in _PIVOTS:
            return _PIVOTS.get((self.pivot or "").lower())
        x, y = numbers(self.pivot, (2,), Option("pivot"), "feet, centre or 0.5,0.9")
        if max(abs(x), abs(y)) > FURTHEST_PIVOT / 4:
            raise UsageError(
                Option("pivot"), " is in shares of a frame, such as 0.5,0.9, and not in pixels"
            )
        return x, y

    def speeds(self) -> dict[str, int]:
        """Animation -> milliseconds a frame. "" stands for all the others."""
        found = {}
        for name, _, speed in (each.rpartition("=") for each in self.fps or []):
            (fps,) = numbers(speed, (1,), Option("fps"), "12 or walk=8")
            if not 0.01 <= fps <= 1000:
                raise UsageError(Option("fps"), " must be from 0.01 to 1000")
            found[name] = round(1000 / fps)
        return found


def check_sheet_options(output: Path | None, engine: str, packing: Packing, scale: int) -> None:
    if not 1 <= scale <= MAX_SCALE:
        raise UsageError(Option("scale"), f" must be from 1 to {MAX_SCALE}")
    if not packing.is_grid and engine == "tiled":
        raise UsageError(NEEDS_GRID)
    if engine == "frames" and packing != Packing():
        raise UsageError(
            Option("format"), " frames makes no sheet, so it takes no option for packing one"
        )
    if output and is_picture_name(output):
        if engine == "frames":
            raise UsageError(
                f"{output}: with ",
                Option("format"),
                " frames, ",
                Option("output"),
                " names a folder",
            )
        if output.suffix.lower() != ".png":
            raise UsageError(f"{output}: a sheet's name must end in .png")


def inputs(options: PackOptions) -> list[Path]:
    return source_files(_folders(options, SILENT))


def _folders(options: PackOptions, progress: Progress) -> list[Folder]:
    """Less a subfolder that holds this command's own frames from an earlier run."""
    folders = find_folders(options.frames, progress)
    own = options.output.resolve() if options.output and options.format == "frames" else None
    if not own or own in map(Path.resolve, options.frames) or not Records().entry(own / RECORD).by:
        return folders
    others = [each for each in folders if each.is_named or each.path.resolve() != own]
    if others and others != folders:
        progress.note(f"Not read: {options.output}, which is the output.")
    return others or folders


def writes_file(options: Mapping[str, object]) -> bool:
    return options.get("format") != "frames"


def run(options: PackOptions, progress: Progress) -> Result:
    options.check()
    folders = _folders(options, progress)
    named = named_output(options.output, options.format)
    within = writable_folder(options.output, options.format)
    sprites, passed = read_sprites(
        folders, options.normals, progress, partial(_without_icon_sets, options, progress)
    )
    if not sprites.frames:
        raise TexgenError(f"{options.frames[0]}: no frames here, only what texgen made from some")
    sprites, found = _sliced(sprites, options)
    layout, sprites = sprites.layout, _adjusted(sprites, options)
    sheet = None if options.format == "frames" else pack_sheet(sprites, options.packing(), progress)
    if sheet and layout and layout.is_tileset and _columns(sheet) != layout.columns:
        progress.note(
            "These options move the tiles, so maps made with the old tile ids will break."
        )

    def gifs(first: Path) -> Writers:
        return gif_writers(sprites, first.parent, first.stem) if options.gif else {}

    source = options.frames[0].resolve()
    stem = source.stem if len(options.frames) == 1 else source.parent.name
    default = within / (f"{stem.removesuffix('_frames')}_sheet.png" if sheet else f"{stem}_frames")
    used = [replace(each, files=[f for f in each.files if f not in passed]) for each in folders]
    with open_output(options, source_files(used), progress) as output:
        first = add_sprites(output, named, default, sheet or sprites, options.format, extras=gifs)

    sizes = [page.size for page in sheet.pages] if sheet else []
    names = [each.name for each in sprites.animations]
    shown = [str(p) for p in output.written if p.suffix != ".meta"] if sheet else [str(first)]
    on = f" on {listed([f'{w}x{h}' for w, h in sizes])}" if sheet else ""
    lines = found + ([f"Animations: {listed(names)}."] if names else [])
    frames = counted(len(sprites.frames), "frame")
    lines.append(f"Wrote {listed(shown)}: {frames}{on}, for {options.format}.")
    facts = {"output": str(first), "frames": len(sprites.frames), "animations": names}
    return Result(facts | {"pages": [list(size) for size in sizes], **file_facts(output)}, lines)


def _without_icon_sets(options: PackOptions, progress: Progress, loose: Sprites) -> Sprites:
    """An animation that the options name is one, however it looks."""
    wanted = {each.name for each in without_icon_sets(loose).animations}
    wanted |= {*options.speeds(), *(options.once or [])}
    for each in loose.animations:
        if each.name not in wanted:
            why = f"The {len(each.frames)} pictures of {each.name} are unlike each other"
            how = Message(Option("fps"), f" {each.name}=10 makes them one.")
            progress.note(Message(f"{why}, so they are no animation; ", how))
    return replace(loose, animations=[each for each in loose.animations if each.name in wanted])


def _sliced(sprites: Sprites, options: PackOptions) -> tuple[Sprites, list[str]]:
    """A lone picture that has a grid is a sheet. Its colours all stay. Also what to say of it."""
    path, cell = options.frames[0], parse_cell(options.cell)
    if len(options.frames) > 1 or len(sprites.frames) > 1 or not is_picture(path) or path.is_dir():
        if cell:
            raise UsageError(Option("cell"), " goes with one still picture that has no atlas")
        return sprites, []
    (whole,) = sprites.frames
    if cell == NO_GRID or not whole.pixels[..., 3].any():
        return sprites, []
    from ..sheets.slicing import AmbiguousGrid, cut_sheet

    try:
        cut = cut_sheet(
            whole.pixels, str(path), cell, options.margin, options.spacing, "found", False
        )
    except AmbiguousGrid as doubt:
        if max(doubt.guesses, key=lambda guess: guess.probability).grid:
            is_offered = not all(guess.grid for guess in doubt.guesses)
            whole_option = "" if is_offered else Message(", or ", Option("cell"), " none (no grid)")
            raise TexgenError(doubt.message, whole_option) from doubt
        cut = None
    if not (cut and cut.grid and len(cut.sides)):
        return sprites, [
            Message(f"{path}: no grid, so it is one frame; ", Option("cell"), " cuts it.")
        ]
    parts, boxes = named_pieces(cut, path.stem, whole.size)
    if whole.normal is not None:
        normal = np.pad(
            whole.normal, [(0, side) for side in parts.frames[0].size[::-1]] + [(0, 0)], "edge"
        )
        frames = [
            replace(frame, normal=Box(box.x, box.y, *frame.size).of(normal))
            for frame, box in zip(parts.frames, boxes.values(), strict=True)
        ]
        parts = replace(parts, frames=frames)
    return parts, [f"{path}: {described(cut, parts)}."]


def _columns(sheet: Sheet) -> int | None:
    """A tileset's columns as map editors count them, which is by the picture's width."""
    if tiles := sheet.tileset:
        return Axis.fitting(
            sheet.pages[0].size[0], tiles.cell[0], tiles.margin, tiles.spacing
        ).count
    return None


def named_output(output: Path | None, engine: str) -> Path | None:
    """The sheet's first page or the folder of frames, where `output` names one."""
    if not output or engine == "frames":
        return output
    if output.is_dir():
        return None
    if output.suffix.lower() in _DESCRIPTIONS:
        return output.with_suffix(".png")
    return output if output.suffix.lower() == ".png" else output.with_name(f"{output.name}.png")


def writable_folder(output: Path | None, engine: str) -> Path:
    """Where the files will lie. It fails now if they cannot."""
    named = named_output(output, engine)
    folder = named.parent if named and engine != "frames" else output or Path()
    check_writable(folder / "sheet.png", replacing=False)
    return folder


def _adjusted(sprites: Sprites, options: PackOptions) -> Sprites:
    speeds, once, known = (
        options.speeds(),
        options.once or [],
        [each.name for each in sprites.animations],
    )
    for name in (name for name in [*speeds, *once] if name and name not in known):
        raise UsageError(f"no animation is called {name!r}{did_you_mean(name, known)}")
    animations = []
    for each in sprites.animations:
        ms = speeds.get(each.name, speeds.get(""))
        durations = [ms] * len(each.frames) if ms else each.durations
        animations.append(
            replace(each, durations=durations, repeat=1 if each.name in once else each.repeat)
        )
    sprites = aligned(sprites, options.align) if options.align else sprites
    frames, layout = sprites.frames, sprites.layout and sprites.layout.scaled(options.scale)
    if options.tileset:
        frames = frames if layout else [replace(frame, cell=None) for frame in frames]
        layout = replace(layout or Layout(math.isqrt(len(frames) - 1) + 1, 0), is_tileset=True)
    check_amount(
        Option("scale"), 0, sum(frame.pixels.size // 4 for frame in frames) * options.scale**2
    )
    if pivot := options.pivot_point():
        frames = [replace(frame, pivot=pivot) for frame in frames]
    if options.normals:
        from ..sheets.normals import sprite_normals

        frames = [
            replace(f, normal=sprite_normals(f.pixels)) if f.normal is None else f for f in frames
        ]
    return Sprites([frame.enlarged(options.scale) for frame in frames], animations, layout)


JOB = Job(PackOptions, run, inputs, writes_file=writes_file)
