"""Frames that a 3D program rendered, into a sheet for each subject. The Blender add-on's job."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..engines import SheetFormat
from ..errors import TexgenError, UsageError
from ..image.arrays import at_depth
from ..image.palettes import read_palette
from ..image.reading import read_picture, rgba
from ..names import file_stems, listed, numbered
from ..output.atomic import check_writable
from ..progress import Progress
from ..sheets.animations import merged
from ..sheets.frames import Animation, Frame, Sprites
from ..sheets.packing import USUAL_PAGE, Packing, pack_sheet
from .options import Job, Result
from .pack import check_sheet_options
from .writing import WriteOptions, add_sprites, file_facts, open_output


@dataclass(frozen=True)
class Take:
    """An action from one direction."""

    name: str
    frames: list[Path]
    normals: list[Path]  # for each frame, an EXR with a Normal pass in world space; or none
    view: list[list[float]]  # (3, 3), whose rows are the camera's right, up and back in the world


@dataclass(frozen=True)
class Action:
    takes: list[Take]
    duration: int  # milliseconds a frame
    loops: bool


@dataclass(frozen=True)
class Subject:
    name: str
    pivot: list[int]  # a pixel's corner, from the top left
    actions: list[Action]  # all their frames have one size


@dataclass(frozen=True)
class RendersOptions:
    subjects: list[Subject]  # with none, it only checks the rest, as one does before rendering
    output: Path  # a folder
    format: SheetFormat = "phaser"
    trim: bool = False
    replace: bool = False  # write over any file but an input; otherwise a taken name gets a number
    pixel: bool = False  # hard edges, and one palette for all: the file's, or that many `colours`
    palette: Path | None = None
    colours: int = 32
    outline: bool = False


def run(options: RendersOptions, progress: Progress) -> Result:
    packing = Packing(trim=options.trim)
    check_sheet_options(None, options.format, packing, 1)
    if not 2 <= options.colours <= 256:
        raise UsageError("a palette has 2 to 256 colours")
    check_writable(options.output / "sheet.png", replacing=False)
    palette = read_palette(options.palette) if options.palette else None
    if not options.subjects:
        return Result({"sheets": [], "files": []}, [])
    from ..sprites.renders import as_pixel_art, cropped

    sets = [_read(subject, progress) for subject in options.subjects]
    if options.pixel:
        progress.advance("Choosing colours", 0.0)
        sets = as_pixel_art(sets, palette, options.colours, options.outline)
    sheets = []
    with open_output(WriteOptions(force=options.replace), [options.palette], progress) as output:
        stems = file_stems(subject.name for subject in options.subjects)
        for subject, stem, whole in zip(options.subjects, stems, sets, strict=True):
            if not any(frame.pixels[..., 3].any() for frame in whole.frames):
                raise TexgenError(f"{subject.name}: nothing of it shows in any frame")
            sprites, is_loose = cropped(whole), options.format == "frames"
            sheet = None if is_loose else pack_sheet(sprites, _in_rows(sprites, packing), progress)
            default = options.output / (stem if is_loose else f"{stem}.png")
            named = default if options.replace else None
            first = add_sprites(output, named, default, sheet or sprites, options.format)
            size = list(sprites.frames[0].size)
            sheets.append({"output": str(first), "frames": len(sprites.frames), "size": size})
    line = f"Wrote {listed([str(sheet['output']) for sheet in sheets])}."
    return Result({"sheets": sheets, **file_facts(output)}, [line])


def _in_rows(sprites: Sprites, packing: Packing) -> Packing:
    """A row for each animation, where they are all as long and a page holds them so."""
    (width, height), lengths = sprites.frames[0].size, {len(a.frames) for a in sprites.animations}
    fits = max(max(lengths) * width, len(sprites.animations) * height) <= USUAL_PAGE
    if packing.is_grid and fits and len(lengths) == 1:
        return replace(packing, columns=max(lengths) if max(lengths) > 1 else None)
    return packing


def _read(subject: Subject, progress: Progress) -> Sprites:
    from ..sprites.renders import ends_as_it_starts, read_normal_pass

    def frame(take: Take, index: int, number: str) -> Frame:
        pixels, normal = at_depth(rgba(read_picture(take.frames[index])), 8), None
        if take.normals:
            normal = read_normal_pass(take.normals[index], np.array(take.view, np.float32))
        pivot = subject.pivot[0] / pixels.shape[1], subject.pivot[1] / pixels.shape[0]
        return Frame(f"{take.name}_{number}", pixels, pivot, normal)

    parts = []
    for done, action in enumerate(subject.actions):
        progress.advance("Reading", done / len(subject.actions))
        takes = [[frame(t, *n) for n in enumerate(numbered(len(t.frames)))] for t in action.takes]
        # A cycle is keyed with its first pose again at its end, which would show twice.
        count = len(takes[0]) - (action.loops and ends_as_it_starts(takes))
        for take, frames in zip(action.takes, takes, strict=True):
            names, repeat = [each.name for each in frames[:count]], int(not action.loops)
            animation = Animation(take.name, names, [action.duration] * count, repeat=repeat)
            parts.append(Sprites(frames[:count], [animation]))
    return merged(parts)


JOB = Job(RendersOptions, run)
