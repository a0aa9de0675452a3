"""Read key frames: from a sub-folder per layer, as side-by-side pairs, or as finished frames."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import limits
from ..errors import TexgenError, naming
from ..image.arrays import Pixels, at_depth
from ..names import listed, normalised_name
from ..progress import SILENT, Progress
from ..sheets.animated_pictures import read_frames
from ..sheets.atlases import pictures_of
from ..sheets.frames import check_amount
from ..sheets.reading import check_ahead, set_folders
from .character import LAYERS, LINES
from .key_frames import Drawing, KeyFrames, split_pairs

MAX_LISTED = 12  # faults, before the rest are only counted
# Painting programs append the layer's name to the files that they export.
_LAYER_SUFFIX = re.compile(rf"[-_ .]({'|'.join([LINES, 'hints?', *LAYERS])})$", re.IGNORECASE)


def read_key_frames(path: Path | str, progress: Progress = SILENT) -> tuple[KeyFrames, list[Path]]:
    """The frames, and the files that they were read from."""
    folder = Path(path)
    layers = layer_folders(folder)
    if layers.keys() == {LINES} or (LINES not in layers and layers.keys() - {"painted"}):
        raise TexgenError(f"{folder}: it needs lines, and one of painted, regions and shading")
    files = {name: _files(path, progress) for name, path in (layers or {"painted": folder}).items()}
    every = [path for own in files.values() for path in own]
    drawings = _paired(folder, layers, files, progress) if LINES in layers else None
    if drawings is None:
        read = _read(folder, every, progress)
        frames = [frame for own, is_generated in read.values() if not is_generated for frame in own]
        frames = frames or [frame for own, _ in read.values() for frame in own]
        drawings = split_pairs(frames)
    progress.advance("Studying the frames", 0.0)
    with naming(folder):
        return KeyFrames.of(drawings) if drawings else KeyFrames.of_finished(frames), every


def layer_folders(folder: Path) -> dict[str, Path]:
    """The sub-folders named `lines` or after a layer, whatever their letter case."""
    if not folder.is_dir():
        return {}
    inner = {p.name.casefold(): p for p in folder.iterdir() if p.is_dir()}
    return {name: inner[name] for name in (LINES, *LAYERS) if name in inner}


def without_layer_suffix(name: str) -> str:
    return _LAYER_SUFFIX.sub("", name)


def _files(path: Path, progress: Progress) -> list[Path]:
    files = [file for each in set_folders([path], progress) for file in pictures_of(each.files)]
    if len(files) > limits.KEY_FRAMES:
        raise TexgenError(f"{path}: too many frames; the limit is {limits.KEY_FRAMES:,}")
    return files


def _read(
    folder: Path, files: Sequence[Path], progress: Progress
) -> dict[Path, tuple[list[Pixels], bool]]:
    """Each file's frames, and whether it is one of texgen's own sheets or previews."""
    check_ahead(files)
    read, area = {}, 0
    for done, file in enumerate(files):
        progress.advance("Reading", done / len(files))
        sprites, is_generated = read_frames(file, file.stem, file.stem, progress)
        read[file] = [at_depth(frame.pixels, 8) for frame in sprites.frames], is_generated
        area += sum(frame.pixels.size // 4 for frame in sprites.frames)
        check_amount(folder, 0, area)
    return read


def _paired(
    folder: Path, layers: dict[str, Path], files: dict[str, list[Path]], progress: Progress
) -> list[Drawing]:
    faults: list[str] = []
    named = {name: _by_name(layers[name], own, faults) for name, own in files.items()}
    lines = named.pop(LINES)
    # Lines that nobody has painted yet are what the model is for.
    unpainted = [p for key, p in lines.items() if all(key not in own for own in named.values())]
    painted = {key: path for key, path in lines.items() if path not in unpainted}
    for name, own in named.items():
        faults += [f"{path} has no lines" for key, path in own.items() if key not in lines]
        faults += [f"{path} has no {name}" for key, path in painted.items() if key not in own]
    rows = [[own.get(key) for own in (lines, *named.values())] for key in painted]
    complete = [[path for path in row if path] for row in rows if all(row)]
    read, drawings = _read(folder, [path for row in complete for path in row], progress), []
    for first, *others in complete:
        sizes = {path: _size(read[path][0]) for path in (first, *others)}
        mismatched = [path for path in others if sizes[path] != sizes[first]]
        faults += [f"{p} is {sizes[p]}, but its lines are {sizes[first]}" for p in mismatched]
        if not mismatched:
            for own, *rest in zip(*(read[path][0] for path in sizes), strict=True):
                drawings.append(Drawing(own, dict(zip(named, rest, strict=True))))
    if faults:
        faults += [f"{path} is not painted" for path in unpainted]
        raise TexgenError(listed(faults, MAX_LISTED, "; "))
    if unpainted:
        names = listed([str(path) for path in unpainted], MAX_LISTED)
        progress.note(f"Not painted, so not learned from: {names}.")
    return drawings


def _by_name(folder: Path, files: Sequence[Path], faults: list[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in files:
        name = normalised_name(file.relative_to(folder).with_suffix("").as_posix())
        key = without_layer_suffix(name)
        if found.setdefault(key, file) != file:
            faults.append(f"{found[key]} and {file} are the same frame; remove or rename one")
    return found


def _size(frames: Sequence[Pixels]) -> str:
    height, width = np.shape(frames[0])[:2]
    return f"{len(frames)} frames of {width}x{height}" if len(frames) > 1 else f"{width}x{height}"
