"""Find a sheet's atlas file, and parse it. Each format is one module, and one line in a table."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from ...errors import Option, TexgenError
from ...image.file_types import WORKING_SUFFIXES
from ...image.reading import is_picture
from ...names import listed
from ..frames_json import check_animation, check_pivot
from . import cocos, libgdx, starling, texture_packer
from .cutting import atlas_frames, check_size
from .regions import Atlas

__all__ = [
    "SUFFIXES",
    "Atlas",
    "atlas_frames",
    "atlases_of",
    "find_atlas",
    "is_atlas_name",
    "pictures_of",
]

# A parser adds no regions if the file is of some other kind.
_PARSERS: dict[str, Callable[[Atlas, bytes], None]] = {
    ".json": texture_packer.parse,
    ".xml": starling.parse,
    ".paper2dsprites": texture_packer.parse,
    ".atlas": libgdx.parse,
    ".atlas.txt": libgdx.parse,  # Spine's name for Unity
    ".plist": cocos.parse,
}
SUFFIXES = tuple(_PARSERS)
_MAX_FILE_BYTES = 200_000_000
_PARSING_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    SyntaxError,
    RecursionError,
    ExpatError,
)


def is_atlas_name(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def find_atlas(path: Path) -> Atlas | None:
    """The atlas of a sheet, or in an atlas file. Unrelated JSON or XML beside it gives None."""
    return atlases_of([path]).get(path)


def pictures_of(files: Sequence[Path]) -> list[Path]:
    """The files, with each atlas file replaced by its pages."""
    pictures = []
    for file in files:
        try:
            pictures += _named(file).images if is_atlas_name(file) else [file]
        except TexgenError:
            if not (namesake := _namesake(file)):
                raise
            pictures.append(namesake)
    return list(dict.fromkeys(pictures))


def atlases_of(files: Sequence[Path]) -> dict[Path, Atlas]:
    """Those of one folder's files that are an atlas, or a page of one, and that atlas."""
    found = {file: _named(file) for file in files if is_atlas_name(file)}
    found |= {page: atlas for atlas in found.values() for page in atlas.images}
    pictures = [f for f in files if f not in found and f.suffix.lower() not in WORKING_SUFFIXES]
    by_stem = _atlas_files(pictures[0].parent) if pictures else {}
    for picture in pictures:
        beside = [*by_stem.get(picture.stem, []), *by_stem.get(picture.name, [])]
        if atlas := next(filter(None, (_read(path, picture) for path in beside)), None):
            found |= {page: found.get(page, atlas) for page in atlas.images} | {picture: atlas}
    if by_stem and (rest := {picture for picture in pictures if picture not in found}):
        found |= _by_page_name(rest, by_stem)
    return {file: found[file] for file in files if file in found}


def _atlas_files(folder: Path) -> dict[str, list[Path]]:
    """The files that may be atlases, by stem, in the order of the formats."""
    by_stem, names = defaultdict(list), list[str]()
    with suppress(OSError):  # reading the picture will say so
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    for suffix in SUFFIXES:
        for name in names:
            if name.lower().endswith(suffix) and (folder / name).is_file():
                by_stem[name[: -len(suffix)]].append(folder / name)
    return by_stem


def _by_page_name(pictures: set[Path], by_stem: dict[str, list[Path]]) -> dict[Path, Atlas]:
    """Atlases of another name that state these pictures as their pages."""
    claims: dict[Path, list[Atlas]] = defaultdict(list)
    for stem, paths in by_stem.items():
        # One that has a picture of its own name can only have more pages, which are named alike.
        is_taken = paths[0].with_name(f"{stem}.png").exists()
        if is_taken and not any(picture.name.startswith(stem) for picture in pictures):
            continue
        for path in paths:
            with suppress(TexgenError):  # nothing says that it is about these pictures
                atlas = _parsed(path)
                if atlas and not (is_taken and len(atlas.images) == 1):
                    for page in pictures.intersection(atlas.images):
                        claims[page].append(atlas)
    for page, atlases in claims.items():
        if len({frozenset(atlas.files) for atlas in atlases}) > 1:
            names = listed([atlas.files[0].name for atlas in atlases])
            raise TexgenError(f"{page}: several atlases describe it; name one of {names}")
        check_size(atlases[0])
    return {page: atlases[0] for page, atlases in claims.items()}


def _named(path: Path) -> Atlas:
    if atlas := _read(path, None):
        return atlas
    raise TexgenError(f"{path}: not an atlas that texgen reads")


def _read(path: Path, image: Path | None) -> Atlas | None:
    if not (atlas := _parsed(path)):
        return None
    check_size(atlas)
    # Sheets get renamed or converted, and their atlases go on naming the old file.
    if image and (len(atlas.images) == 1 or image not in atlas.images):
        atlas.images[0] = image
    elif not (os.path.isfile(atlas.images[0]) and is_picture(atlas.images[0])):
        if namesake := _namesake(path):
            atlas.images[0] = namesake
        elif not os.path.isfile(atlas.images[0]):
            stated = "" if atlas.images[0] == path.parent else f" {atlas.images[0].name:.80}"
            raise TexgenError(f"{path}: its picture{stated} is not beside it")
    return atlas


def _namesake(path: Path) -> Path | None:
    """The picture that an atlas file is named after."""
    stem, beside = path.name[: -len(_suffix(path))], path.parent.iterdir() if path.exists() else []
    alike = (p for p in beside if stem in (p.stem, p.name) and is_picture(p))
    exports = [p for p in alike if p.suffix.lower() not in WORKING_SUFFIXES]
    return min(exports, key=lambda each: (each.suffix != ".png", each), default=None)


def _suffix(path: Path) -> str:
    return next(suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix))


def _parsed(path: Path) -> Atlas | None:
    atlas = Atlas([path])
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise ValueError("it is too large")
        _PARSERS[_suffix(path)](atlas, path.read_bytes())
        for animation in atlas.animations:
            check_animation(animation)
        for region in atlas.regions:
            check_pivot(region.pivot)
    except OSError as error:
        raise TexgenError(f"{error.filename}: {error.strerror}") from error
    except _PARSING_ERRORS as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise TexgenError(
            f"{path}: the atlas is damaged ({cause}); fix it, or give ", Option("cell")
        ) from error
    return atlas if atlas.regions else None
