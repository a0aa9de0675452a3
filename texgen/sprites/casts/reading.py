"""Read a cast: one file for each character, of which the frames that most share are kept."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ... import limits
from ...errors import Message, Option, TexgenError, naming
from ...image.arrays import Pixels
from ...image.reading import read_picture, rgba
from ...names import counted
from ...progress import SILENT, Progress
from ...sheets.atlases import atlases_of
from ...sheets.frames import Frame, Sprites
from ...sheets.reading import (
    Folder,
    check_ahead,
    files_of,
    normal_maps,
    read_sprites,
    set_folders,
    source_files,
)
from ..left_out import LeftOut
from ..reading import class_of
from ..sets import SpriteSet, check_pixels
from ..similarity import shared_colours
from .animations import find_animations
from .files import Character, Place, Source, read_characters
from .layout import Gutters, SheetLayout

RPG_MAKER_SHEET, RPG_MAKER_BLOCK = (8, 12), (4, 3)  # rows and columns: eight characters, and one
SAME_BLOCK_COLOURS = 0.8  # the share of their colours that two blocks of one character have


def read_cast(
    paths: Sequence[Path | str], cell: tuple[int, int] | None = None, progress: Progress = SILENT
) -> tuple[SpriteSet, list[Path]]:
    """The set of whole sheets, and the files it was read from. `cell`: where no grid is found."""
    folders = set_folders([Path(path) for path in paths], progress)
    check_ahead(files_of(folders))
    with LeftOut(progress) as left_out:
        sources = list(_sources(folders, cell, left_out.add, progress))
        characters = _split_blocks(read_characters(sources, cell, left_out.add, progress))
        characters, places = _with_shared_frames(characters, left_out.add, progress)
    with naming(paths[0]):
        if len(characters) < limits.MIN_SPRITES:
            found = counted(len(characters), "character has", "different characters share")
            raise TexgenError(
                f"{found} a layout; it takes at least {limits.MIN_SPRITES}, and twenty to do well"
            )
        layout = _layout(characters, places)
        check_pixels(len(characters), *layout.size, layout)
    sheets = layout.sheets(np.array([[each.frames[p] for p in places] for each in characters]))
    if not layout.animations:
        clips, has_directions = find_animations(layout, sheets)
        layout = replace(layout, animations=clips)
        if not has_directions:
            names = Message(Option("row_names"), " or ", Option("column_names"))
            progress.note(Message("The animations are only numbered; ", names, " names them."))
    read = {each.file for each in sources}
    used = [replace(each, files=[file for file in each.files if file in read]) for each in folders]
    cast = SpriteSet.of_cast(sheets, layout, [each.group for each in characters])
    return cast, source_files(used)


def _sources(
    folders: Sequence[Folder],
    cell: tuple[int, int] | None,
    leave_out: Callable[[str, str], None],
    progress: Progress,
) -> Iterator[Source]:
    """With a `cell`, atlases are set aside, as they are in slicing."""
    for folder in folders:
        atlases, normals = atlases_of(folder.files), set(normal_maps(folder).values())
        pages: set[Path] = set()
        for file in (file for file in folder.files if file not in pages):
            if file in normals:
                leave_out(str(file), "normal maps")
                continue
            sprites, skipped = read_sprites(
                [replace(folder, label="", files=[file])], False, progress
            )
            if skipped:
                leave_out(str(file), "made by texgen")
                continue
            if atlas := atlases.get(file):
                pages |= {*atlas.images, *atlas.files}
            if atlas and cell:
                sprites = Sprites([Frame(file.stem, rgba(read_picture(atlas.images[0])))])
            yield Source(file, class_of(folder, folders), sprites, atlas)


def _split_blocks(characters: list[Character]) -> list[Character]:
    """RPG Maker keeps up to eight characters in a picture, each in a block of 3 by 4 cells."""
    found, (rows, columns) = [], RPG_MAKER_BLOCK
    for each in characters:
        blocks: dict[Place, dict[Place, Pixels]] = defaultdict(dict)
        for (row, column), pixels in each.frames.items():
            blocks[row // rows, column // columns][row % rows, column % columns] = pixels
        if each.shape != RPG_MAKER_SHEET or each.clips or _are_one_figure(list(blocks.values())):
            found.append(each)
            continue
        for (row, column), frames in blocks.items():
            name = f"{each.name} (character {4 * row + column + 1})"
            found.append(Character(name, each.group, frames, RPG_MAKER_BLOCK, Gutters(), []))
    return found


def _are_one_figure(blocks: list[dict[Place, Pixels]]) -> bool:
    frames = [list(each.values()) for each in blocks]
    shares = [shared_colours(frames[0], each) for each in frames[1:]]
    return bool(shares) and float(np.median(shares)) > SAME_BLOCK_COLOURS


def _with_shared_frames(
    characters: list[Character], leave_out: Callable[[str, str], None], progress: Progress
) -> tuple[list[Character], list[Place]]:
    """The choice of cells that keeps the most frames, and the characters who have all of them."""
    sizes = Counter(p.shape for each in characters for p in each.frames.values())
    distinct: dict[bytes, Character] = {}
    for each in characters:
        content = b"".join(p.tobytes() for _, p in sorted(each.frames.items()))
        if not content:
            leave_out(each.name, "empty")
        elif {p.shape for p in each.frames.values()} != {sizes.most_common(1)[0][0]}:
            leave_out(each.name, "of another frame size")
        elif distinct.setdefault(content, each) is not each:
            leave_out(each.name, "duplicates")
    patterns = Counter(frozenset(each.frames) for each in distinct.values())
    if not patterns:
        return [], []
    common = [pattern for pattern, _ in patterns.most_common(limits.MIN_SPRITES**2)]
    choices = [*common, *(common[0] & each for each in common), frozenset.intersection(*patterns)]

    def worth(choice: frozenset[Place]) -> tuple[bool, int]:
        count = sum(count for pattern, count in patterns.items() if pattern >= choice)
        return count >= limits.MIN_SPRITES and len(choice) > 1, count * len(choice)

    places, kept, trimmed = max(choices, key=worth), [], []
    for each in distinct.values():
        if not places <= each.frames.keys():
            leave_out(each.name, f"lacking some of the {len(places)} frames that the rest have")
            continue
        kept.append(each)
        if len(each.frames) > len(places):
            trimmed.append(each.name)
    if trimmed:
        progress.note(f"Frames that the rest lack are left out of: {', '.join(trimmed)}.")
    return kept, sorted(places)


def _layout(characters: list[Character], places: list[Place]) -> SheetLayout:
    """That of the commonest shape of file, with the animations that any such file names."""
    shape = rows, columns = Counter(each.shape for each in characters).most_common(1)[0][0]
    usual = sorted((each for each in characters if each.shape == shape), key=lambda c: not c.clips)
    height, width = usual[0].frames[places[0]].shape[:2]
    if max(width, height) > limits.SPRITE_SIDE:
        raise TexgenError(f"frames of {width}x{height}; the limit is {limits.SPRITE_SIDE} a side")
    drawn, clips = [row * columns + column for row, column in places], []
    for clip in usual[0].clips:
        if steps := [i for i, cell in enumerate(clip.cells) if cell in drawn]:
            cells, durations = ([each[i] for i in steps] for each in (clip.cells, clip.durations))
            clips.append(replace(clip, cells=cells, durations=durations))
    rows, columns = max(rows, places[-1][0] + 1), max(columns, max(x for _, x in places) + 1)
    try:
        return SheetLayout(width, height, columns, rows, drawn, clips, usual[0].gutters)
    except ValueError as error:
        raise TexgenError(str(error)) from error
