"""`texgen slice`: a sheet or an animation into its frames."""

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import Message, Option, TexgenError, UsageError
from ..image.arrays import Pixels
from ..image.reading import read_picture, rgba
from ..image.writing import check_type, write_picture
from ..names import listed, numbered, unique_names
from ..output.atomic import check_writable
from ..progress import Progress
from ..sheets.alignment import Anchor, aligned, unscaled
from ..sheets.animated_pictures import read_frames
from ..sheets.atlases import Atlas, atlas_frames, find_atlas, is_atlas_name, pictures_of
from ..sheets.frames import CENTRE, DURATION, Animation, Box, Frame, Sprites
from ..sheets.frames_json import RECORD, read_record
from ..sheets.previews import on_common_canvas, outlined
from .options import ALIGN_HELP, Result, argument, option, parse_cell
from .writing import WriteOptions, add_sprites, file_facts, open_output


@dataclass(frozen=True)
class SliceOptions(WriteOptions):
    """Cut a sprite sheet or an animated picture into frames. It finds them by itself."""

    sheet: Path = argument("A sheet or its atlas file, an Aseprite file, or a GIF or APNG.")
    cell: str | None = option(None, "The size of a frame, where it is not found.", shown="32x32")
    margin: int = option(0, "With --cell: pixels before the first frame.", shown="N")
    spacing: int = option(0, "With --cell: pixels between frames.", shown="N")
    background: str | None = option(
        None, "The colour to clear, as ff00ff, or none. Default: found.", shown="COLOUR"
    )
    rows: str | None = option(None, "Each row is an animation, with these names.", shown="A,B,C")
    keep_empty: bool = option(False, "Keep a grid's empty cells as frames.")
    align: Anchor | None = option(None, ALIGN_HELP, bare="feet")
    unscale: bool = option(False, "Bring enlarged pixel art back to 1:1.")
    preview: Path | None = option(None, "Draw what was found.", shown="OUT.png", is_output=True)
    output: Path | None = option(None, "Default: a new folder, named for it.", "-o", "FOLDER")

    def check(self) -> None:
        parse_cell(self.cell)
        if min(self.margin, self.spacing) < 0 or (max(self.margin, self.spacing) and not self.cell):
            raise UsageError(
                Option("margin"),
                " and ",
                Option("spacing"),
                " go with ",
                Option("cell"),
                ", and cannot be less than 0",
            )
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


class Slicing(NamedTuple):
    """picture, boxes: for the preview. how: in words."""

    sprites: Sprites
    picture: Pixels
    boxes: list[Box]
    how: str
    facts: dict[str, Any]


def atlas_of(options: SliceOptions) -> Atlas | None:
    return None if options.cell or options.rows else find_atlas(options.sheet)


def find_frames(options: SliceOptions, progress: Progress) -> Slicing:
    if is_atlas_name(options.sheet) and (options.cell or options.rows):
        first, *more = pictures_of([options.sheet])
        if more:
            raise UsageError(f"{options.sheet}: it has several pages; name the picture to cut")
        options = replace(options, sheet=first)
    stem = options.sheet.stem
    if not is_atlas_name(options.sheet):
        played = read_frames(options.sheet, stem, stem, progress)[0]
        has_slices = len(played.frames) > 1 and not played.animations
        if played.animations or (has_slices and not (options.cell or options.rows)):
            return _from_animation(played, options)
    if not (atlas := atlas_of(options)):
        whole = rgba(read_picture(options.sheet)) if has_slices else played.frames[0].pixels
        return _from_pixels(whole, options, progress)
    # What an atlas describes is seldom keyed, so a colour is cleared only on request.
    pages = [_cleared(rgba(read_picture(p)), options.background or "none")[0] for p in atlas.images]
    sprites = atlas_frames(atlas, pages, progress)
    boxes = [region.box for region in atlas.regions if region.page == 0]
    facts = {"layout": "atlas", "boxes": [list(region.box) for region in atlas.regions]}
    return Slicing(
        sprites, pages[0], boxes, f"{len(sprites.frames)} frames, by {atlas.files[0].name}", facts
    )


def _from_animation(sprites: Sprites, options: SliceOptions) -> Slicing:
    if options.cell or options.rows:
        raise UsageError(
            f"{options.sheet}: it is an animation, so ",
            Option("cell"),
            " and ",
            Option("rows"),
            " do not apply",
        )
    frames = [
        replace(f, pixels=_cleared(f.pixels, options.background or "none")[0])
        for f in sprites.frames
    ]
    durations = [ms for each in sprites.animations for ms in each.durations]
    widest = max(frame.size[0] for frame in frames)
    shown = on_common_canvas([replace(f, pivot=CENTRE) for f in frames[: max(1, 4096 // widest)]])
    height, width = shown[0].shape[:2]
    boxes = [Box(i * width, 0, width, height) for i in range(len(shown))]
    how = f"{len(frames)} frames of {width}x{height}, {sum(durations) / 1000:g} seconds in all"
    how = how if durations else f"{len(frames)} sprites, by its slices"
    facts = {"layout": "animation" if durations else "slices", "durations": durations}
    return Slicing(Sprites(frames, sprites.animations), np.hstack(shown), boxes, how, facts)


def _from_pixels(sheet: Pixels, options: SliceOptions, progress: Progress) -> Slicing:
    from ..sheets.slicing import cut_sheet

    pixels, background = _cleared(sheet, options.background)
    cell = parse_cell(options.cell)
    cut = cut_sheet(pixels, str(options.sheet), cell, options.margin, options.spacing)
    kept = [(box, part) for box, part in cut.pieces if options.keep_empty or part[..., 3].any()]
    if not kept:
        raise TexgenError(f"{options.sheet}: nothing shows in any cell")
    boxes = [box for box, _ in kept]
    facts: dict[str, Any] = {
        "layout": "grid" if cut.grid else "irregular",
        "background": background,
    }
    if cut.grid:
        facts |= cut.grid.facts()
        how = "a grid of {columns} by {rows} cells of {cell_width}x{cell_height}".format(**facts)
        how += "".join(f", {key} {facts[key]}" for key in ("margin", "spacing") if facts[key])
        how += f"; {empty} are empty" if (empty := len(cut.pieces) - len(kept)) else ""
        facts["left_out"] = lost = _visible_pixels(pixels) - sum(
            _visible_pixels(part) for _, part in cut.pieces
        )
        if lost:
            how += f"; {lost} pixels lie between or beyond the cells, and are left out"
    else:
        how = f"no grid; {len(kept)} sprites. Any that touch are taken for one"
    how += f"; the background {background} is cleared" if background else ""
    # Where only the rows are regular, a row ends where the next sprite lies further left.
    ends = [
        i
        for i in range(1, len(boxes))
        if (boxes[i].y != boxes[i - 1].y if cut.grid else boxes[i].x < boxes[i - 1].x)
    ]
    titles, counts = [options.sheet.stem], [len(kept)]
    if options.rows:
        titles, counts = (
            unique_names(n.strip() for n in options.rows.split(",")),
            np.diff([0, *ends, len(kept)]).tolist(),
        )
        if len(titles) != len(counts) or not all(titles):
            raise UsageError(
                f"{options.sheet}: it has {len(counts)} rows, so ",
                Option("rows"),
                " needs as many names",
            )
    runs = [
        [f"{title}_{n}" for n in numbered(count)]
        for title, count in zip(titles, counts, strict=True)
    ]
    frames = [
        Frame(name, part) for name, (_, part) in zip(unique_names(chain(*runs)), kept, strict=True)
    ]
    # Several rows may be one animation, or several, or tiles. A strip is an animation.
    plays = options.rows or (cut.grid and len(kept) > 1 and 1 in (facts["columns"], facts["rows"]))
    animations = [
        Animation(t, run, [DURATION] * len(run)) for t, run in zip(titles, runs, strict=True)
    ]
    sprites = Sprites(frames, animations if plays else [])
    return Slicing(sprites, pixels, boxes, how, facts | {"boxes": [list(box) for box in boxes]})


def _visible_pixels(pixels: Pixels) -> int:
    return int(np.count_nonzero(pixels[..., 3]))


def _cleared(pixels: Pixels, background: str | None) -> tuple[Pixels, str | None]:
    """Without its background, and that colour's name."""
    from ..sheets.background import cleared, find_background

    if not background:
        colour = find_background(pixels)
    elif background.lower() == "none":
        colour = None
    else:
        red, green, blue = bytes.fromhex(background.removeprefix("#"))
        colour = red, green, blue
    return (cleared(pixels, colour), f"#{bytes(colour).hex()}") if colour else (pixels, None)


def inputs(options: SliceOptions) -> list[Path]:
    atlas = atlas_of(options)
    return [options.sheet, *(atlas.files + atlas.images if atlas else pictures_of([options.sheet]))]


def run(options: SliceOptions, progress: Progress) -> Result:
    options.check()
    check_writable((options.output or Path()) / RECORD, replacing=False)
    progress.advance("Finding the frames", 0.0)
    found = find_frames(options, progress)
    sprites, lines = found.sprites, [f"{options.sheet}: {found.how}."]
    small, zoom = unscaled(sprites)
    if zoom > 1 and min(small.frames[0].size) >= 4:
        sprites = small if options.unscale else sprites
        then = "it is now 1:1." if options.unscale else Message(Option("unscale"), " undoes that.")
        lines.append(Message(f"It was enlarged {zoom} times; ", then))
    else:
        zoom = 1
    sprites = aligned(sprites, options.align) if options.align else sprites
    with open_output(options, inputs(options), progress) as output:
        folder = add_sprites(output, options.output, Path(f"{options.sheet.stem}_frames"), sprites)
        if options.preview:
            write = partial(write_picture, pixels=outlined(found.picture, found.boxes))
            output.add(options.preview, "preview", {options.preview: write})
    if sprites.animations:
        lines.append(f"Animations: {listed([each.name for each in sprites.animations])}.")
    lines.append(f"Wrote {len(sprites.frames)} frames to {folder}.")
    if not output.kept and (record := read_record(folder)) and (stale := record.stale):
        lines.append(f"{len(stale)} older frames are still there; `texgen pack` leaves them out.")
    facts = {
        "output": str(folder),
        "frames": len(sprites.frames),
        **found.facts,
        "pixel_size": zoom,
    }
    facts |= {"animations": [each.name for each in sprites.animations], **file_facts(output)}
    return Result(facts, lines)
