"""`texgen slice`: sheets and animations into their frames."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import Message, Option, TexgenError, UsageError, naming
from ..image.arrays import Pixels, at_depth
from ..image.reading import no_pictures, note_passed_over, pictures_in, read_picture, rgba
from ..image.resampling import pixel_size
from ..image.writing import check_type, write_picture
from ..names import counted, file_stems, listed
from ..output.atomic import check_writable
from ..progress import Progress
from ..sheets.alignment import Anchor, aligned, unscaled
from ..sheets.animated_pictures import read_frames
from ..sheets.atlases import Atlas, atlas_frames, find_atlas, is_atlas_name, pictures_of
from ..sheets.frames import CENTRE, Box, Sprites
from ..sheets.frames_json import RECORD, read_record
from ..sheets.grid import NO_GRID
from ..sheets.naming import Naming, named_pieces, with_ranges
from ..sheets.previews import on_common_canvas, outlined
from .options import ALIGN_HELP, Job, Result, argument, check_gutters, option, parse_cell
from .writing import WriteOptions, add_sprites, file_facts, open_output

if TYPE_CHECKING:
    from ..sheets.background import Background
    from ..sheets.slicing import Cut

MIN_UNSCALED = 4  # pixels of a frame's side: plain blocks look like enlarged pixels too
PREVIEW_WIDTH, PREVIEW_PIXELS = 4096, 40_000_000  # of an animation's preview, at most


@dataclass(frozen=True)
class SliceOptions(WriteOptions):
    """Cut sprite sheets, tilesets and animated pictures into frames. It finds them by itself."""

    sheet: list[Path] = argument(
        "Sheets or their atlas files, Aseprite files, GIFs or APNGs, or folders of them."
    )
    cell: str | None = option(
        None, "The size of a frame, where it is not found; none for no grid.", shown="32x32"
    )
    margin: int = option(0, "With --cell: pixels before the first frame.", shown="N")
    spacing: int = option(0, "With --cell: pixels between frames.", shown="N")
    background: str | None = option(
        None, "The colour to clear, as ff00ff, or none. Default: found.", shown="COLOUR"
    )
    rows: str | None = option(
        None, "Name the first rows' animations. walk,,jump skips one.", shown="A,B,C"
    )
    column_names: str | None = option(
        None, "The same, where they run down the columns.", shown="A,B,C"
    )
    animation: list[str] | None = option(
        None,
        "An animation of these frames, numbered as in the preview. May repeat.",
        shown="walk=0-7",
    )
    keep_empty: bool = option(False, "Keep a grid's empty cells as frames.")
    align: Anchor | None = option(None, ALIGN_HELP, bare="feet")
    unscale: bool = option(False, "Bring enlarged pixel art back to 1:1.")
    preview: Path | None = option(None, "Draw what was found.", shown="OUT.png", is_output=True)
    output: Path | None = option(
        None,
        "Default: a new folder, named for it. Several sheets get a folder each in it.",
        "-o",
        "FOLDER",
    )

    def check(self) -> None:
        if not self.sheet:
            raise UsageError("name a sheet to slice")
        check_gutters(self.cell, self.margin, self.spacing)
        self.naming()
        if not re.fullmatch(r"none|#?[0-9a-f]{6}", self.background or "none", re.IGNORECASE):
            raise UsageError(
                Option("background"), f" must look like ff00ff or none, not {self.background!r}"
            )
        if self.preview:
            check_type(self.preview, 1)
            if self.output and self.preview.resolve().parent == self.output.resolve():
                raise UsageError(
                    Option("preview"), " would lie among the frames; put it in another folder"
                )

    def naming(self) -> Naming:
        return Naming(self.rows, self.column_names, self.animation or ())

    @property
    def cuts_pixels(self) -> bool:
        """Whether the options set aside any atlas or slices that the file has."""
        return bool(self.cell) or self.naming().needs_grid

    def key(self, default: "Background" = None) -> "Background":
        if not self.background or self.background.lower() == "none":
            return None if self.background else default
        red, green, blue = bytes.fromhex(self.background.removeprefix("#"))
        return red, green, blue


class Slicing(NamedTuple):
    """picture, boxes: for the preview, by number. how: in words. zoom: the scaling undone."""

    sprites: Sprites
    picture: Pixels
    boxes: dict[int, Box]
    how: str
    facts: dict[str, Any]
    zoom: float = 1


def _atlas_of(sheet: Path, options: SliceOptions) -> Atlas | None:
    return None if options.cuts_pixels else find_atlas(sheet)


def _find_frames(sheet: Path, options: SliceOptions, progress: Progress) -> Slicing:
    if is_atlas_name(sheet) and options.cuts_pixels:
        first, *more = pictures_of([sheet])
        if more:
            raise UsageError(f"{sheet}: it has several pages; name the picture to cut")
        sheet = first
    if not is_atlas_name(sheet):
        played = read_frames(sheet, sheet.stem, sheet.stem, progress)[0]
        has_slices = len(played.frames) > 1 and not played.animations
        if played.animations or (has_slices and not options.cuts_pixels):
            _check_key(sheet, [frame.pixels for frame in played.frames], options, progress)
            with naming(sheet):
                return _from_animation(played, options)
    if not (atlas := _atlas_of(sheet, options)):
        whole = rgba(read_picture(sheet)) if has_slices else played.frames[0].pixels
        _check_key(sheet, [whole], options, progress)
        return _from_pixels(whole, sheet, options)
    pages = [rgba(read_picture(page)) for page in atlas.images]
    _check_key(sheet, pages, options, progress)
    pages = [_cleared(page, options) for page in pages]
    sprites = atlas_frames(atlas, pages, progress)
    with naming(sheet):
        sprites = with_ranges(sprites, options.naming())
    boxes = {n: region.box for n, region in enumerate(atlas.regions) if region.page == 0}
    facts = {"layout": "atlas", "boxes": [list(region.box) for region in atlas.regions]}
    return Slicing(
        sprites,
        pages[0],
        boxes,
        f"{counted(len(sprites.frames), 'frame')}, by {atlas.files[0].name}",
        facts,
    )


def _check_key(
    sheet: Path, pictures: list[Pixels], options: SliceOptions, progress: Progress
) -> None:
    from ..sheets.background import without_background

    if options.key() and not any(without_background(p, options.key())[1] for p in pictures):
        *rgb, alpha = at_depth(pictures[0][:1, :1], 8)[0, 0].tolist()
        corner = f"; its top left pixel is {bytes(rgb).hex()}" if alpha else ""
        nothing = f" {options.background} clears nothing{corner}."
        progress.note(Message(f"{sheet}: ", Option("background"), nothing))


def _cleared(pixels: Pixels, options: SliceOptions) -> Pixels:
    """Atlases and animations are seldom keyed, so their colour is cleared only on request."""
    from ..sheets.background import without_background

    return without_background(pixels, options.key())[0]


def _from_animation(sprites: Sprites, options: SliceOptions) -> Slicing:
    if options.cuts_pixels:
        given = next(key for key in ("cell", "rows", "column_names") if getattr(options, key))
        raise UsageError("it is an animation, so ", Option(given), " does not apply")
    frames = [replace(f, pixels=_cleared(f.pixels, options)) for f in sprites.frames]
    durations = [ms for each in sprites.animations for ms in each.durations]
    area = math.prod(max(frame.size[axis] for frame in frames) for axis in (0, 1))
    count = max(1, PREVIEW_PIXELS // area) if options.preview else 1
    shown = on_common_canvas([replace(f, pivot=CENTRE) for f in frames[:count]])
    height, width = shown[0].shape[:2]
    columns = min(len(shown), max(1, PREVIEW_WIDTH // width))
    picture = np.zeros((-(-len(shown) // columns) * height, columns * width, 4), shown[0].dtype)
    boxes = {
        i: Box(i % columns * width, i // columns * height, width, height) for i in range(len(shown))
    }
    for box, pixels in zip(boxes.values(), shown, strict=True):
        box.of(picture)[:] = pixels
    how = f"{counted(len(frames), 'frame')} of {width}x{height}"
    how += f", {counted(sum(durations) / 1000, 'second')} in all"
    how = how if durations else f"{counted(len(frames), 'sprite')}, by its slices"
    how += f"; the preview has the first {count}" if options.preview and frames[count:] else ""
    facts = {"layout": "animation" if durations else "slices", "durations": durations}
    sprites = with_ranges(replace(sprites, frames=frames), options.naming())
    return Slicing(sprites, picture, boxes, how, facts)


def _from_pixels(pixels: Pixels, sheet: Path, options: SliceOptions) -> Slicing:
    from ..sheets.fake_pixels import without_fake_pixels
    from ..sheets.slicing import cut_sheet

    picture, zoom = pixels, 1.0
    if options.unscale and pixel_size([pixels]) == 1:
        pixels, zoom = without_fake_pixels(pixels)
    if (cell := parse_cell(options.cell)) and cell != NO_GRID:
        cell = max(1, round(cell[0] / zoom)), max(1, round(cell[1] / zoom))
    margin, spacing = round(options.margin / zoom), round(options.spacing / zoom)
    cut = cut_sheet(pixels, str(sheet), cell, margin, spacing, options.key("found"))
    with naming(sheet):
        if not (len(cut.sides) or (cut.pieces and options.keep_empty)):
            raise TexgenError("nothing shows in any cell")
        size = pixels.shape[1], pixels.shape[0]
        sprites, boxes = named_pieces(cut, sheet.stem, size, options.naming(), options.keep_empty)
    boxes = {n: Box(*(round(length * zoom) for length in box)) for n, box in boxes.items()}
    facts = {
        "layout": "grid" if cut.grid else "irregular",
        "background": cut.background and f"#{bytes(cut.background).hex()}",
        **({**cut.grid.facts(), "left_out": cut.left_out} if cut.grid else {}),
        "tileset": bool(sprites.layout and sprites.layout.is_tileset),
        "text": [list(box) for box in cut.text],
        "boxes": [list(box) for box in boxes.values()],
    }
    return Slicing(sprites, picture, boxes, described(cut, sprites), facts, zoom)


def described(cut: "Cut", sprites: Sprites) -> str:
    """What was found, and all that was left out."""
    if cut.grid:
        facts = cut.grid.facts() | {"extruded by": cut.extrusion}
        how = "a tileset" if sprites.layout and sprites.layout.is_tileset else "a grid"
        how += " of {columns} by {rows} cells of {cell_width}x{cell_height}".format(**facts)
        how += "".join(
            f", {k} {facts[k]}" for k in ("margin", "spacing", "extruded by") if facts[k]
        )
        if empty := len(cut.pieces) - len(sprites.frames):
            how += f"; {counted(empty, 'is', 'are')} empty"
    elif len(cut.pieces) == 1:
        how = "one sprite"
    else:
        how = f"no grid; {len(cut.pieces)} sprites. Any that touch are taken for one"
    if cut.left_out:
        where = "between or beyond the cells, and"
        lost = f"pixel lies {where} is", f"pixels lie {where} are"
        how += f"; {counted(cut.left_out, *lost)} left out"
    how += "".join(f"; the text at {box.x},{box.y} is left out" for box in cut.text)
    return how + (
        f"; the background #{bytes(cut.background).hex()} is cleared" if cut.background else ""
    )


def _sheets(options: SliceOptions) -> list[Path]:
    """Each sheet once, though its atlas file and its further pages may be named too."""
    files = []
    for path in options.sheet:
        if not (found := pictures_in(path) if path.is_dir() else [path]):
            raise no_pictures(path)
        files += found
    if len(files) == 1:
        return files
    sheets: dict[Path, Path] = {}
    for file in files:
        with suppress(TexgenError):  # slicing it will say what is wrong
            if atlas := _atlas_of(file, options):
                sheets.setdefault(atlas.images[0].resolve(), file)
                continue
        sheets.setdefault(file.resolve(), file)
    return [*sheets.values()]


def _files_of(sheet: Path, options: SliceOptions) -> list[Path]:
    with suppress(TexgenError):
        atlas = _atlas_of(sheet, options)
        return [sheet, *(atlas.files + atlas.images if atlas else pictures_of([sheet]))]
    return [sheet]


def inputs(options: SliceOptions) -> list[Path]:
    return [file for sheet in _sheets(options) for file in _files_of(sheet, options)]


def run(options: SliceOptions, progress: Progress) -> Result:
    options.check()
    check_writable((options.output or Path()) / RECORD, replacing=False)
    sheets, read = _sheets(options), inputs(options)
    if len(options.sheet) == 1 and not options.sheet[0].is_dir():
        progress.advance("Finding the frames", 0.0)
        return _slice(sheets[0], options, read, progress)
    note_passed_over(options.sheet, progress, set(read))
    results, failed = [], []
    for done, (sheet, stem) in enumerate(
        zip(sheets, file_stems(s.stem for s in sheets), strict=True)
    ):
        progress.advance("Slicing", done / len(sheets))
        preview = options.preview and options.preview.with_stem(f"{options.preview.stem}_{stem}")
        own = replace(options, output=options.output and options.output / stem, preview=preview)
        try:
            result = _slice(sheet, own, read, progress)
        except TexgenError as error:  # one doubtful sheet holds up no other
            progress.note(error.message)
            result = Result({"error": error.message}, [])
            failed.append(sheet.name)
        results.append(Result({"sheet": str(sheet), **result.facts}, result.lines))
    facts = {"sheets": [each.facts for each in results]}
    for key in ("files", "kept", "removed"):
        facts[key] = [path for each in results for path in each.facts.get(key, [])]
    last = f"Sliced {len(sheets) - len(failed)} of {counted(len(sheets), 'sheet')}"
    last += f"; not {listed(failed)}." if failed else "."
    return Result(
        facts, [*(line for each in results for line in each.lines), last], failed=bool(failed)
    )


def _slice(sheet: Path, options: SliceOptions, read: list[Path], progress: Progress) -> Result:
    found = _find_frames(sheet, options, progress)
    sprites, lines = found.sprites, [f"{sheet}: {found.how}."]
    small, factor = unscaled(sprites)
    factor = factor if min(small.frames[0].size) >= MIN_UNSCALED else 1
    sprites = small if options.unscale and factor > 1 else sprites
    if (zoom := factor if found.zoom == 1 else round(found.zoom * factor, 2)) > 1:
        then = "it is now 1:1." if options.unscale else Message(Option("unscale"), " undoes that.")
        lines.append(Message(f"It was enlarged {zoom:g} times; ", then))
    elif options.unscale:
        lines.append("It has no even grid of enlarged pixels, so it keeps its size.")
    sprites = aligned(sprites, options.align) if options.align else sprites
    with open_output(options, read, progress) as output:
        folder = add_sprites(output, options.output, Path(f"{sheet.stem}_frames"), sprites)
        if options.preview:
            write = partial(write_picture, pixels=outlined(found.picture, found.boxes))
            output.add(options.preview, "preview", {options.preview: write}, option="preview")
    if sprites.animations:
        lines.append(f"Animations: {listed([each.name for each in sprites.animations])}.")
    lines.append(f"Wrote {counted(len(sprites.frames), 'frame')} to {folder}.")
    if not output.kept and (record := read_record(folder)) and (stale := record.stale):
        older = counted(len(stale), "older frame is", "older frames are")
        lines.append(f"{older} still there; `texgen pack` packs only the new.")
    facts = {
        "output": str(folder),
        "frames": len(sprites.frames),
        **found.facts,
        "pixel_size": zoom,
    }
    facts |= {"animations": [each.name for each in sprites.animations], **file_facts(output)}
    return Result(facts, lines)


JOB = Job(SliceOptions, run, inputs, is_per_file=True)
