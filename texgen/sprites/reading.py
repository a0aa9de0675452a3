"""Read a sprite set from loose files, sheets and animations. Sub-folders are its classes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import ndimage

from .. import limits
from ..errors import Message, Option, TexgenError, naming
from ..image.arrays import Pixels
from ..progress import SILENT, Progress
from ..sheets.background import cleared, find_background
from ..sheets.frames import Frame
from ..sheets.reading import (
    Folder,
    check_ahead,
    files_of,
    normal_maps,
    read_sprites,
    set_folders,
    source_files,
)
from ..sheets.slicing import cut_sheet
from .left_out import LeftOut
from .sets import SpriteSet
from .similarity import SAME_FIGURE, shared_colours

RARE_SIZE_RATIO = 16  # a size rarer than 1 in this many is an odd sprite, not a sheet
MIN_OVERLAP = 0.4  # of the silhouettes of two frames of one character
CAST_MARGIN = 0.1  # by which two characters share less of their colours than two frames of one
MIN_FRAME_SIDE = 8  # pixels; smaller components are the particles of one sprite
MAX_FRAME_AREA_SHARE = 0.45  # of a sheet's visible pixels, for its largest component
MAX_FRAME_SIDE_SHARE = 0.6  # of a sheet's longer side, for its typical component


def read_set(
    paths: Sequence[Path | str], cell: tuple[int, int] | None = None, progress: Progress = SILENT
) -> tuple[SpriteSet, list[Path]]:
    """The set, and the files it was read from. `cell` is for sheets whose grid is not found."""
    folders = set_folders([Path(path) for path in paths], progress)
    check_ahead(files := files_of(folders))
    sprites: list[Frame] = []
    classes: list[str] = []
    used = []
    with LeftOut(progress) as left_out:
        for folder in folders:
            found, skipped = read_sprites([folder], False, progress)
            used.append(replace(folder, files=[f for f in folder.files if f not in skipped]))
            for file in sorted(skipped):
                left_out.add(str(file), "made by texgen")
            for file in normal_maps(folder).values():
                left_out.add(str(file), "normal maps")
            own = _slice_sheets(found.frames, folder.path, cell, len(files))
            sprites += own
            classes += [class_of(folder, folders)] * len(own)
            if len(sprites) > limits.SPRITES:
                raise TexgenError(f"{paths[0]}: too many sprites; the limit is {limits.SPRITES:,}")
    if _looks_like_cast(sprites):
        looks = "These look like characters' sheets, whose frames are now learned one by one; "
        progress.note(Message(looks, Option("sheets"), " makes characters with all their frames."))
    with naming(paths[0]):
        names = [str(each.file) for each in sprites]
        found_set = SpriteSet.of([each.pixels for each in sprites], classes, progress, names)
    return found_set, source_files(used)


def _looks_like_cast(sprites: Sequence[Frame]) -> bool:
    """Whether most files have the same number of frames, each file of one figure of its own."""
    by_file: dict[Path | None, list[Pixels]] = defaultdict(list)
    for each in sprites:
        if each.pixels[..., 3].any():
            by_file[each.file].append(each.pixels)
    count = Counter(map(len, by_file.values())).most_common(1)[0][0] if by_file else 0
    sheets = [frames for frames in by_file.values() if len(frames) == count]
    if count < 2 or len(sheets) < max(limits.MIN_SPRITES, len(by_file) / 2):
        return False
    pairs = [(each[0], each[count // 2]) for each in sheets]
    if np.median([_overlap(*pair) for pair in pairs]) < MIN_OVERLAP:
        return False
    within = np.median([shared_colours([first], [other]) for first, other in pairs])
    between = np.median([shared_colours(a[:1], b[:1]) for a, b in pairwise(sheets)])
    return bool(within > SAME_FIGURE and between < within - CAST_MARGIN)


def _overlap(one: Pixels, other: Pixels) -> float:
    """The intersection over union of two frames' silhouettes."""
    if one.shape != other.shape:
        return 0.0
    masks = np.stack([one[..., 3], other[..., 3]]) > 0
    return float(masks.all(0).sum() / masks.any(0).sum())


def class_of(folder: Folder, folders: Sequence[Folder]) -> str:
    """The class name: the first component of the folder's path in which the folders differ."""
    paths = [each.label.split("/") for each in folders]
    own = folder.label.split("/")
    for depth, name in enumerate(own):
        if any(path[depth : depth + 1] != [name] for path in paths):
            return name or folder.path.resolve().name
    return folder.path.resolve().name or "sprite"


def _slice_sheets(
    frames: Sequence[Frame], folder: Path, cell: tuple[int, int] | None, files: int
) -> list[Frame]:
    """The frames, with backgrounds keyed out and any sheets sliced.

    Pictures of one size are judged together, so a heap of coins among items stays whole. `files` is
    the number of files in the whole set.
    """
    typical = np.median([max(frame.size) for frame in frames] or 0)
    are_few = max(files, len(frames)) < limits.MIN_SPRITES
    by_size: dict[tuple[int, int], list[Frame]] = defaultdict(list)
    for frame in frames:
        by_size[frame.size].append(frame)
    sprites = []
    for (width, height), group in by_size.items():
        colours = [find_background(frame.pixels) for frame in group]
        is_keyed = np.mean([colour is not None for colour in colours]) >= 0.5
        pictures = [
            cleared(frame.pixels, colour) if colour and is_keyed else frame.pixels
            for frame, colour in zip(group, colours, strict=True)
        ]
        if cell:
            are_sheets = width >= 2 * cell[0] or height >= 2 * cell[1]
        elif len(frames) > RARE_SIZE_RATIO * len(group) and max(width, height) <= 2 * typical:
            are_sheets = False
        else:
            has_parts = bool(np.mean([_looks_like_sheet(each) for each in pictures[:32]]) > 0.5)
            is_huge = len(group) < limits.MIN_SPRITES and max(width, height) > limits.SPRITE_SIDE
            is_among_sprites = typical <= limits.SPRITE_SIDE and len(frames) > limits.MIN_SPRITES
            are_sheets = (
                are_few
                or has_parts
                or (is_huge and not is_among_sprites and len(frames) < RARE_SIZE_RATIO)
            )
        for frame, picture in zip(group, pictures, strict=True):
            if are_sheets and picture[..., 3].any():
                name = str(folder / Path(frame.name).name)
                cut = cut_sheet(frame.pixels, name, cell, background="found" if is_keyed else None)
                sprites += [replace(frame, pixels=part) for _, part in cut.pieces]
            else:
                sprites.append(replace(frame, pixels=picture))
    return sprites


def _looks_like_sheet(pixels: Pixels) -> bool:
    """Whether its connected components look like several sprites, rather than parts of one."""
    labels, count = ndimage.label(pixels[..., 3] > 0, np.ones((3, 3)))
    if count < 3:
        return False
    areas = np.bincount(labels.ravel())[1:]
    sides = np.array([max(s.stop - s.start for s in box) for box in ndimage.find_objects(labels)])
    typical = np.average(sides, weights=areas)
    is_shared = areas.max() < MAX_FRAME_AREA_SHARE * areas.sum()
    return bool(is_shared and MIN_FRAME_SIDE <= typical < MAX_FRAME_SIDE_SHARE * max(labels.shape))
