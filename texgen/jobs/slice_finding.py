"""Find the frames that `texgen slice` is asked for: in an animation, an atlas or the pixels."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..errors import TexgenError, UsageError
from ..files.animated import numbered, read_frames, rgba
from ..files.atlas_frames import atlas_frames
from ..files.atlases import SUFFIXES, Atlas, find_atlas
from ..files.reading import read_picture
from ..material import Pixels
from ..progress import Progress
from ..sheets.frames import DURATION, Animation, Box, Frame, Sprites
from ..sheets.naming import distinct
from ..sheets.previews import on_common_canvas
from .options import parse_cell
from .slice_options import SliceOptions


class Found(NamedTuple):
    """picture, boxes: for the preview. how: in words."""

    sprites: Sprites
    picture: Pixels
    boxes: list[Box]
    how: str
    facts: dict[str, Any]


def atlas_of(options: SliceOptions) -> Atlas | None:
    if options.cell and options.sheet.suffix.lower() in SUFFIXES:
        raise UsageError("--cell goes with the sheet's picture, not its atlas")
    return None if options.cell or options.rows else find_atlas(options.sheet)


def find_frames(options: SliceOptions, progress: Progress) -> Found:
    stem = options.sheet.stem
    if options.sheet.suffix.lower() not in SUFFIXES:
        played = read_frames(options.sheet, stem, stem)[0]
        if played.animations:
            return _from_animation(played, options)
    if not (atlas := atlas_of(options)):
        if options.sheet.suffix.lower() in SUFFIXES:
            raise UsageError("--rows goes with the sheet's picture, not its atlas")
        return _from_pixels(played.frames[0].pixels, options, progress)
    # What an atlas describes is seldom keyed, so a colour is cleared only on request.
    pages = [_cleared(rgba(read_picture(p)), options.background or "none")[0] for p in atlas.images]
    sprites = atlas_frames(atlas, pages)
    boxes = [region.box for region in atlas.regions if region.page == 0]
    facts = {"layout": "atlas", "boxes": [list(region.box) for region in atlas.regions]}
    return Found(
        sprites, pages[0], boxes, f"{len(sprites.frames)} frames, by {atlas.files[0].name}", facts
    )


def _from_animation(sprites: Sprites, options: SliceOptions) -> Found:
    if options.cell or options.rows:
        raise UsageError(f"{options.sheet}: it is an animation, so --cell and --rows do not apply")
    frames = [
        Frame(f.name, _cleared(f.pixels, options.background or "none")[0]) for f in sprites.frames
    ]
    (width, height), durations = frames[0].size, sprites.animations[0].durations
    shown = on_common_canvas(frames[: max(1, 4096 // width)])
    boxes = [Box(i * width, 0, width, height) for i in range(len(shown))]
    how = f"{len(frames)} frames of {width}x{height}, {sum(durations) / 1000:g} seconds in all"
    facts = {"layout": "animation", "durations": durations}
    return Found(Sprites(frames, sprites.animations), np.hstack(shown), boxes, how, facts)


def _from_pixels(sheet: Pixels, options: SliceOptions, progress: Progress) -> Found:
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
        facts["left_out"] = lost = _shown(pixels) - sum(_shown(part) for _, part in cut.pieces)
        how += f"; {lost} pixels lie between or beyond the cells, and are left out" * bool(lost)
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
            distinct(n.strip() for n in options.rows.split(",")),
            np.diff([0, *ends, len(kept)]).tolist(),
        )
        if len(titles) != len(counts) or not all(titles):
            raise UsageError(
                f"{options.sheet}: it has {len(counts)} rows, so --rows needs as many names"
            )
    runs = [
        [f"{title}_{n}" for n in numbered(count)]
        for title, count in zip(titles, counts, strict=True)
    ]
    frames = [
        Frame(name, part) for name, (_, part) in zip(distinct(chain(*runs)), kept, strict=True)
    ]
    # Several rows may be one animation, or several, or tiles. A strip is an animation.
    plays = options.rows or (cut.grid and len(kept) > 1 and 1 in (facts["columns"], facts["rows"]))
    animations = [
        Animation(t, run, [DURATION] * len(run)) for t, run in zip(titles, runs, strict=True)
    ]
    sprites = Sprites(frames, animations if plays else [])
    return Found(sprites, pixels, boxes, how, facts | {"boxes": [list(box) for box in boxes]})


def _shown(pixels: Pixels) -> int:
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
