"""Gather frames from files, folders, animations and sheets that have an atlas."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ..errors import TexgenError
from ..image.normals import is_normal_map
from ..image.reading import (
    no_pictures,
    note_passed_over,
    picture_area,
    pictures_in,
    png_notes,
    read_picture,
    rgba,
)
from ..limits import FRAME_PIXELS
from ..names import listed, natural_key, unique_names
from ..output.record import Records
from ..progress import SILENT, Progress
from .animated_pictures import MADE, read_frames
from .animations import animations_of, merged, prefixed, with_added
from .atlases import Atlas, atlas_frames, atlases_of, is_atlas_name
from .frames import Frame, Sprites, check_amount
from .frames_json import RECORD, read_record

NORMAL_SUFFIXES = ("_normal", "_n")
_IGNORED = re.compile(
    rf"^{re.escape(RECORD)}$|^\.|(?<!\.atlas)\.(db|ini|txt|md|meta|import)$", re.IGNORECASE
)
MAX_NORMAL_TILT = 0.5  # looser than a texture's: a small sprite may well face one way


@dataclass(frozen=True)
class Folder:
    """A folder of frames. label: their names' prefix. is_named: the user listed its files."""

    path: Path
    label: str
    files: list[Path]
    is_named: bool


def find_folders(paths: Sequence[Path], progress: Progress = SILENT) -> list[Folder]:
    """The folders of frames under `paths`, labelled by the shortest suffixes that are unique.

    Their other files are named to `progress`.
    """
    roots: dict[Path, list[Path] | None] = {}
    for path in paths:
        if not path.exists():
            raise TexgenError(f"{path}: no such file or folder")
        if path.is_dir():
            roots[path] = None
        elif len(paths) > 1 and _IGNORED.search(path.name):
            continue  # what a shell's * brings along
        elif (named := roots.setdefault(path.parent, [])) is not None:
            named.append(path)
    folders, seen = [], set[Path]()
    for (root, named), label in zip(roots.items(), _labels(list(roots)), strict=True):
        for path, files in [(root, named)] if named else _walk(root):
            if not named and path.suffix != ".run" and progress is not SILENT:  # it costs a pass
                note_passed_over([path], progress, _companions(path, files))
            if (real := path.resolve()) not in seen and files:
                seen.add(real)
                within = PurePosixPath(label, path.relative_to(root).as_posix()).parts
                ordered = sorted(set(files), key=lambda file: natural_key(file.name))
                folders.append(Folder(path, "/".join(within), ordered, bool(named)))
    if not folders:
        raise no_pictures(paths[0] if paths[0].is_dir() else paths[0].parent)
    check_amount(paths[0], sum(len(folder.files) for folder in folders))
    return folders


def _companions(folder: Path, pictures: Sequence[Path]) -> set[Path]:
    """The files that describe its pictures, and those that texgen wrote."""
    records, described = Records(), atlases_of(pictures).values()
    ours = (path for path in set(folder.iterdir()).difference(pictures) if records.entry(path).by)
    return {folder / RECORD, *ours, *(path for atlas in described for path in atlas.files)}


def source_files(folders: Sequence[Folder]) -> list[Path]:
    """Every file that reading these folders may open."""
    found = []
    for folder in folders:
        atlases = atlases_of(folder.files).values()
        found += folder.files
        found += [path for each in atlases for path in each.files + each.images]
        if (folder.path / RECORD).is_file():
            found.append(folder.path / RECORD)
        if folder.is_named:
            found += [p for file in folder.files for p in _normal_map_paths(file) if p.is_file()]
    return list(dict.fromkeys(found))


def check_ahead(files: Sequence[Path], copies: int = 1) -> None:
    """Refuse too many pixels by the files' headers, before any are read."""
    frames = [file for file in files if not file.stem.endswith(NORMAL_SUFFIXES)]
    # Opening thousands of small frames twice would be slow, and they are counted as they are read.
    if frames and len(frames) * copies * _area(max(frames, key=os.path.getsize)) > FRAME_PIXELS:
        area = sum(_area(file) for file in frames if png_notes(file).get("comment") != MADE)
        check_amount(frames[0].parent, 0, copies * area)


def files_of(folders: Sequence[Folder]) -> list[Path]:
    return [file for folder in folders for file in folder.files]


def set_folders(paths: Sequence[Path], progress: Progress = SILENT) -> list[Folder]:
    """`find_folders`, less the `.run` folders that training may have left among the sprites."""
    folders = find_folders(paths, progress)
    return [each for each in folders if each.path.suffix != ".run" or each.is_named] or folders


def read_sprites(
    folders: Sequence[Folder],
    with_normals: bool,
    progress: Progress = SILENT,
    reviewed: Callable[[Sprites], Sprites] = lambda sprites: sprites,
) -> tuple[Sprites, set[Path]]:
    """The frames and animations, and the files that were skipped as texgen's own sheets.

    reviewed: gets each folder's loose frames, with the animations that their numbers suggest.
    """
    check_ahead(files := files_of(folders))
    reader = _Reader(len(files), with_normals, progress)
    parts = [part for folder in folders for part in reader.folder(folder, reviewed)]
    return merged(parts), reader.skipped_own


def normal_maps(folder: Folder) -> dict[Path, Path]:
    """Frame -> its normal map, checked by content: `walk_n.png` may be a walk north."""
    present = {file.name: file for file in pictures_in(folder.path)}
    found = {}
    for file in folder.files:
        for name in (path.name for path in _normal_map_paths(file)):
            if name in present and _holds_normals(present[name]):
                found[file] = present[name]
    return found


def read_atlas(atlas: Atlas, progress: Progress = SILENT) -> Sprites:
    return atlas_frames(atlas, [rgba(read_picture(image)) for image in atlas.images], progress)


class _Reader:
    def __init__(self, total: int, with_normals: bool, progress: Progress) -> None:
        self._total, self._with_normals, self._progress = total, with_normals, progress
        self._files = self._frames = self._pixels = 0
        self.skipped_own: set[Path] = set()

    def folder(self, folder: Folder, reviewed: Callable[[Sprites], Sprites]) -> list[Sprites]:
        record, parts = read_record(folder.path), []
        atlases = atlases_of(folder.files)
        normals = normal_maps(folder)
        skipped = set(normals.values())
        if record and not folder.is_named:
            skipped |= {folder.path / name for name in record.stale}
        stills: dict[str, Frame] = {}
        for file in folder.files:
            self._progress.advance("Reading", self._files / self._total)
            self._files += 1
            if file in skipped:
                continue
            part, is_generated = Sprites([]), False
            if not is_atlas_name(file):
                part, is_generated = read_frames(file, file.stem, file.stem, self._progress)
                part = _from_file(part, file)
            if is_generated and not folder.is_named:
                self.skipped_own |= {file, normals.get(file, file)}
                continue
            if not part.animations and (atlas := atlases.get(file)):
                skipped |= (own := {*atlas.images, *atlas.files})
                part = _from_file(read_atlas(atlas, self._progress), file)
                is_alone = self._total == len(own.intersection(folder.files))
                parts.append(part if is_alone else prefixed(part, atlas.images[0].stem))
            elif part.animations or len(part.frames) > 1:
                parts.append(_told_apart(part, file.stem) if self._total > 1 else part)
            else:
                stills[file.name] = self._with_normal_map(part.frames[0], normals.get(file))
            self._frames += len(part.frames)
            self._pixels += sum(frame.pixels.size // 4 for frame in part.frames)
            check_amount(file, self._frames, self._pixels)
        known = record.applied(stills) if record else Sprites([])
        if record and folder.is_named and len(known.frames) < len(record.frames):
            known = replace(known, layout=None)  # a few tiles, picked by name
        for entry in record.frames if record else []:
            stills.pop(entry.key, None)
        count = len(known.frames)
        known, unplaced = with_added(known, list(stills.values()))
        joined = set(map(id, known.frames[count:]))
        stills = {key: frame for key, frame in stills.items() if id(frame) not in joined}
        if unplaced:
            self._progress.note(
                f"Not added to an animation of {folder.path / RECORD}, since their names do not "
                f"say where: {listed(unplaced)}."
            )
        names = unique_names(frame.name for frame in stills.values())
        loose = Sprites([replace(f, name=n) for f, n in zip(stills.values(), names, strict=True)])
        known, loose, *parts = (
            prefixed(p, folder.label) if folder.label else p for p in (known, loose, *parts)
        )
        animations = animations_of([f.name for f in loose.frames], folder.path.resolve().name)
        return [known, reviewed(Sprites(loose.frames, animations)), *parts]

    def _with_normal_map(self, frame: Frame, path: Path | None) -> Frame:
        if not (path and self._with_normals):
            return frame
        normal = read_picture(path, is_data=True).rgb
        if normal.shape[:2] != frame.pixels.shape[:2]:
            raise TexgenError(f"{path}: not the size of {frame.name}, so not its normal map")
        return replace(frame, normal=normal)


def _from_file(sprites: Sprites, file: Path) -> Sprites:
    return replace(sprites, frames=[replace(frame, file=file) for frame in sprites.frames])


def _told_apart(sprites: Sprites, stem: str) -> Sprites:
    """Put a file's name before its tags, or its slices, which other files may have too."""
    if not sprites.animations:
        return prefixed(sprites, stem)
    named = [
        a if a.name == stem else replace(a, name=f"{stem}/{a.name}") for a in sprites.animations
    ]
    return replace(sprites, animations=named)


def _area(file: Path) -> int:
    with suppress(TexgenError):  # an atlas, or damage that reading it will name
        return picture_area(file)
    return 0


def _holds_normals(path: Path) -> bool:
    picture = read_picture(path, is_data=True)
    shown = picture.rgb.any(2) if picture.alpha is None else picture.alpha[..., 0] > 0
    return bool(shown.any()) and is_normal_map(picture.rgb[shown][None], MAX_NORMAL_TILT)


def _normal_map_paths(file: Path) -> list[Path]:
    return [file.with_stem(file.stem + suffix) for suffix in NORMAL_SUFFIXES]


def _walk(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    yield root, pictures_in(root)
    inner = [p for p in root.iterdir() if not p.name.startswith((".", "__MACOSX")) and p.is_dir()]
    for path in sorted(inner, key=lambda path: natural_key(path.name)):
        if path.resolve() not in (root.resolve(), *root.resolve().parents):  # a link may lead back
            yield from _walk(path)


def _labels(roots: list[Path]) -> list[str]:
    parts = [root.resolve().parts[1:] for root in roots]
    for depth in range(max(map(len, parts), default=0) + 1):
        labels = ["/".join(each[-depth:]) if depth else "" for each in parts]
        if len(set(labels)) == len(set(parts)):
            break
    return labels
