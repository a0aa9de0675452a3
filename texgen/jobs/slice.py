"""`texgen slice`: a sheet or an animation into its frames."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..files.frame_folders import RECORD, folder_writers
from ..files.outputs import check_writable, free_name, write_all
from ..files.writing import write_picture
from ..progress import Progress
from ..sheets.aligning import aligned, unscaled
from ..sheets.previews import outlined
from .options import Result, listed
from .slice_finding import atlas_of, find_frames
from .slice_options import SliceOptions


def inputs(options: SliceOptions) -> list[Path]:
    atlas = atlas_of(options)
    return [options.sheet, *(atlas.files + atlas.images if atlas else [])]


def run(options: SliceOptions, progress: Progress) -> Result:
    options.check()
    check_writable((options.output or Path()) / RECORD, replacing=False)
    progress.advance("Finding the frames", 0.0)
    found = find_frames(options, progress)
    sprites, lines = found.sprites, [f"{options.sheet}: {found.how}."]
    small, zoom = unscaled(sprites)
    if zoom > 1 and min(small.frames[0].size) >= 4:
        sprites = small if options.unscale else sprites
        lines.append(
            f"It was enlarged {zoom} times; "
            + ("it is now 1:1." if options.unscale else "--unscale undoes that.")
        )
    else:
        zoom = 1
    sprites = aligned(sprites, options.align) if options.align else sprites
    with ExitStack() as stack:
        default = Path(f"{options.sheet.stem}_frames")
        folder = options.output or stack.enter_context(free_name(default, lambda name: [name]))
        writers, stale = folder_writers(sprites, folder)
        if options.preview:
            writers[options.preview] = partial(
                write_picture, pixels=outlined(found.picture, found.boxes)
            )
        write_all(writers, inputs(options), progress)
    if sprites.animations:
        lines.append(f"Animations: {listed([each.name for each in sprites.animations])}.")
    lines.append(f"Wrote {len(sprites.frames)} frames to {folder}.")
    if stale:
        lines.append(f"{len(stale)} older frames are still there; `texgen pack` leaves them out.")
    facts = {
        "output": str(folder),
        "frames": len(sprites.frames),
        **found.facts,
        "pixel_size": zoom,
    }
    facts |= {
        "animations": [each.name for each in sprites.animations],
        "files": [*map(str, writers)],
    }
    return Result(facts, lines)
