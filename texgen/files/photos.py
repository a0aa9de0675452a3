"""Find the photos that the user means, and the scanned maps that lie beside each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..errors import TexgenError
from ..material import MAPS, Material, to_float
from ..textures.normals import as_opengl
from ..textures.resampling import resize
from .reading import read_picture

_SUFFIX = re.compile(r"\.(png|jpe?g|hei[cf]|webp|tiff?|tga|bmp|gif|exr)", re.IGNORECASE)
OPAQUE = 0.98  # less alpha than this, and a pixel's colour is not trusted

# The last word of a map's name, as texgen, ambientCG and Poly Haven spell it.
_ROLES = {
    "color": "colou?r|albedo|diff(?:use)?|base_?colou?r",
    "normal": "(?:normal|nor|nrm)(?:_?(?:gl|dx))?",
    "height": "height|disp(?:lacement)?",
    "roughness": "roughness",
    "ao": "ao|ambient_?occlusion",
    "metallic": "metallic|metalness",
}
_NAME = re.compile(
    r"(?:(?P<set>.*?)[-_ ])??(?:"
    + "|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items())
    + r"|(?P<rough>rough)(?=_\d+k))(?P<size>_\d+k)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class PhotoFiles:
    """One photo: map name -> file, with `color` always there."""

    maps: dict[str, Path]

    @property
    def color(self) -> Path:
        return self.maps["color"]


def pictures_in(folder: Path) -> list[Path]:
    """In natural order: 2 before 10. Hidden files, other files and sub-folders are skipped."""
    try:
        found = [p for p in folder.iterdir() if _SUFFIX.fullmatch(p.suffix) and p.is_file()]
    except OSError as error:
        raise TexgenError(f"{folder}: {error.strerror}") from error

    def natural(path: Path) -> tuple[list[int | str], str]:
        runs = re.split(r"([0-9]+)", path.name.casefold())
        return [int(run) if i % 2 else run for i, run in enumerate(runs)], path.name

    return sorted((p for p in found if not p.name.startswith(".")), key=natural)


def find_photos(paths: Sequence[Path]) -> list[PhotoFiles]:
    """Files and folders -> photos. A map never counts as a photo if its colour is there too."""
    named: list[Path] = []
    for path in paths:
        if not path.exists():
            raise TexgenError(f"{path}: no such file or folder")
        if path.is_dir() and not pictures_in(path):
            raise TexgenError(f"{path}: no pictures in this folder")
        named += pictures_in(path) if path.is_dir() else [path]
    named = list({path.resolve(): path for path in named}.values())
    beside = {folder: pictures_in(folder) for folder in {path.parent for path in named}}
    sets = {_role(path)[0] for path in named if _role(path)[1] == "color"}
    photos = [
        _with_maps(path, beside[path.parent])
        for path in named
        if _role(path)[1] == "color" or _role(path)[0] not in sets
    ]
    if len(photos) > limits.PHOTOS:
        raise TexgenError(f"{paths[0]}: {len(photos)} photos; the limit is {limits.PHOTOS}")
    # ambientCG puts a rendered ball, named as the material is, beside the maps.
    mapped = [photo for photo in photos if len(photo.maps) > 1]
    return [p for p in photos if not any(_is_thumbnail(p, other) for other in mapped)]


def read_photo(files: PhotoFiles) -> Material:
    picture = read_picture(files.color)
    maps = {"color": picture.rgb}
    height, width = picture.rgb.shape[:2]
    for name, path in files.maps.items():
        if name == "color":
            continue
        pixels = read_picture(path, is_data=True).rgb[..., : MAPS[name]]
        if abs(pixels.shape[0] * width / (pixels.shape[1] * height) - 1) > 0.01:
            raise TexgenError(f"{path}: not the shape of {files.color.name}, so not its {name} map")
        if name == "normal":
            stated = re.search(r"(gl|dx)(_\d+k)?$", path.stem.lower())
            pixels = as_opengl(pixels, stated and stated[1])
        maps[name] = resize(pixels, (height, width))
    usable = None if picture.alpha is None else to_float(picture.alpha)[..., 0] >= OPAQUE
    return Material(maps, None if usable is None or usable.all() else usable)


def _role(path: Path) -> tuple[tuple[Path, str], str]:
    """The set that a file belongs to, and which map of it the file is."""
    match = _NAME.fullmatch(path.stem)
    if not match:
        return (path.parent, path.stem.casefold()), "color"
    role = next((role for role in _ROLES if match[role]), "roughness")
    return (path.parent, f"{match['set'] or ''}{match['size'] or ''}".casefold()), role


def _with_maps(photo: Path, beside: Sequence[Path]) -> PhotoFiles:
    group, role = _role(photo)
    kin = [p for p in beside if role == "color" and _role(p)[0] == group]
    if sum(_role(p)[1] == "color" for p in kin) > 1:
        # wall_normal.png belongs to the tile wall.png, not to the photo wall.jpg.
        kin = [p for p in kin if p.suffix.lower() == photo.suffix.lower()]
    found = {_role(p)[1]: p for p in kin}
    found["color"] = photo
    return PhotoFiles({name: found[name] for name in MAPS if name in found})


def _is_thumbnail(photo: PhotoFiles, scan: PhotoFiles) -> bool:
    pattern = re.escape(photo.color.stem) + r"_\d+K-(JPG|PNG)_Color"
    return bool(re.fullmatch(pattern, scan.color.stem))
