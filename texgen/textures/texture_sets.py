"""Find the photos that the user means, and the scanned maps that lie beside each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import TexgenError, UsageError
from ..image.arrays import Pixels, to_float
from ..image.normals import as_opengl, is_normal_map
from ..image.reading import is_picture, pictures_in, png_notes, read_picture
from ..image.resampling import resize, resize_mask
from ..image.writing import holds_depth
from ..names import listed
from ..output.record import Records, digest
from ..progress import Progress
from .material import MAPS, Material

OPAQUE = 0.98  # less alpha than this, and a pixel's colour is not trusted
MARKED = 0.25  # more than this in a mask leaves a pixel out

# The last word of a map's name, as texgen, ambientCG and Poly Haven spell it.
_ROLES = {
    "color": "colou?r|albedo|diff(?:use)?|base_?colou?r",
    "normal": "(?:normal|nor|nrm)(?:_?(?:gl|dx))?",
    "height": "height|disp(?:lacement)?",
    "roughness": "roughness",
    "ao": "ao|ambient_?occlusion",
    "metallic": "metallic|metalness",
    "packed": "orm|arm",
    "unused": "metallic_smoothness|opacity|emission|spec(?:ular)?|bump",
}
_PACKED = ("ao", "roughness", "metallic")  # in red, green and blue
_NAME = re.compile(
    r"(?:(?P<set>.*?)[-_ ])??(?:"
    + "|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items())
    + r"|(?P<rough>rough)(?=_\d+k))(?P<size>_\d+k)?",
    re.IGNORECASE,
)

DERIVED_NOTE = "derived"  # in a PNG's text: marks an estimate that was copied without its record


@dataclass(frozen=True)
class PhotoFiles:
    """One photo: map name -> file, with `color` always there.

    outdated: maps with its name that were there before texgen wrote it, and so are not its own.
    """

    maps: dict[str, Path]
    outdated: list[Path] = field(default_factory=list)

    def note_outdated(self, progress: Progress) -> None:
        if names := listed([path.name for path in self.outdated]):
            progress.note(f"Not used, since they are older than {self.color.name}: {names}.")

    @property
    def color(self) -> Path:
        return self.maps["color"]

    @property
    def name(self) -> str:
        """The material's: without a map's word, or its folder's if the file is just `color.jpg`."""
        match = _NAME.fullmatch(self.color.stem)
        if not match:
            return self.color.stem
        return f"{match['set'] or self.color.resolve().parent.name or 'tile'}{match['size'] or ''}"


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
    records = Records()
    photos = [
        _with_maps(path, beside[path.parent], records)
        for path in named
        if _role(path)[1] == "color" or _role(path)[0] not in sets
    ]
    # ambientCG puts a rendered ball, named as the material is, beside the maps.
    mapped = [photo for photo in photos if len(photo.maps) > 1]
    return [p for p in photos if not any(_is_thumbnail(p, other) for other in mapped)]


def find_set(path: Path) -> PhotoFiles:
    """The one material that a file, or a folder, belongs to."""
    if path.is_file() and _role(path)[1] != "color":
        colors = [p for p in pictures_in(path.parent) if _role(p) == (_role(path)[0], "color")]
        if colors:
            files = _with_maps(colors[0], pictures_in(path.parent), Records())
            named = {_role(path)[1]: path} if _role(path)[1] in MAPS else {}
            return PhotoFiles(files.maps | named, [p for p in files.outdated if p != path])
    first, *more = find_photos([path])
    if more:
        raise UsageError(f"{path} holds {1 + len(more)} materials; name one of them")
    return first


def maps_beside(pictures: Iterable[Path]) -> list[Path]:
    """The files that are named as maps of these pictures' sets, whoever made them."""
    sets = {_role(path)[0] for path in pictures}
    folders = {folder for folder, _ in sets if folder.is_dir()}
    beside = ((path, *_role(path)) for folder in folders for path in pictures_in(folder))
    return [path for path, group, role in beside if role != "color" and group in sets]


def scans_beside(inputs: Iterable[Path]) -> list[Path]:
    """The maps beside these files that texgen did not make, whether or not a job reads them."""
    records, maps = Records(), maps_beside(filter(is_picture, inputs))
    return [path for path in maps if not (records.entry(path).by or is_marked_derived(path))]


def is_marked_derived(path: Path) -> bool:
    return DERIVED_NOTE in png_notes(path)


def lone_map(files: PhotoFiles, pixels: Pixels) -> tuple[str | None, Pixels]:
    """Which map a picture with no colour beside it is, if any, and its pixels as that map."""
    role = _role(files.color)[1]
    if len(files.maps) == 1 and role in ("color", "normal") and is_normal_map(pixels):
        return "normal", _as_map("normal", files.color)
    if MAPS.get(role) == 1 and (pixels[::7, ::7, 0] == pixels[::7, ::7, 2]).all():
        return role, _as_map(role, files.color)
    return None, pixels


def masked(photo: Material, path: Path) -> Material:
    """Without what is white in the mask, or painted on its transparent layer."""
    mask = read_picture(path)
    _check_shape(path, mask.rgb, photo.shape, "the photo, so not its mask")
    is_layer = mask.alpha is not None and mask.alpha.min() == 0
    marks = mask.alpha if is_layer and mask.alpha is not None else mask.rgb.max(2, keepdims=True)
    usable = photo.mask() & resize_mask(to_float(marks[..., 0]) < MARKED, photo.shape)
    if not usable.any():
        raise TexgenError(f"{path}: it covers all of the photo; white is what is left out")
    return Material.of(photo.maps, usable, photo.lens)


def read_material(path: Path | str) -> Material:
    """A picture with any scanned maps beside it, or a folder that holds one such set."""
    return read_photo(find_set(Path(path)))


def read_photo(files: PhotoFiles) -> Material:
    picture = read_picture(files.color)
    maps = {"color": picture.rgb}
    height, width = picture.rgb.shape[:2]
    for name, path in files.maps.items():
        if name == "color":
            continue
        pixels = _as_map(name, path)
        _check_shape(path, pixels, (height, width), f"{files.color.name}, so not its {name} map")
        maps[name] = resize(pixels, (height, width))
    usable = None if picture.alpha is None else to_float(picture.alpha)[..., 0] >= OPAQUE
    return Material(maps, None if usable is None or usable.all() else usable, lens=picture.lens)


def _as_map(name: str, path: Path) -> Pixels:
    first = _PACKED.index(name) if _role(path)[1] == "packed" else 0
    pixels = read_picture(path, is_data=True).rgb[..., first : first + MAPS[name]]
    stated = re.search(r"(gl|dx)(_\d+k)?$", path.stem.lower())
    return as_opengl(pixels, stated and stated[1]) if name == "normal" else pixels


def _check_shape(path: Path, pixels: Pixels, shape: tuple[int, int], what: str) -> None:
    if abs(pixels.shape[0] * shape[1] / (pixels.shape[1] * shape[0]) - 1) > 0.01:
        raise TexgenError(f"{path}: not the shape of {what}")


def _role(path: Path) -> tuple[tuple[Path, str], str]:
    """The set that a file belongs to, and which map of it the file is."""
    match = _NAME.fullmatch(path.stem)
    if not match:
        return (path.parent, path.stem.casefold()), "color"
    role = next((role for role in _ROLES if match[role]), "roughness")
    return (path.parent, f"{match['set'] or ''}{match['size'] or ''}".casefold()), role


def _with_maps(photo: Path, beside: Sequence[Path], records: Records) -> PhotoFiles:
    group, role = _role(photo)
    kin = [p for p in beside if role == "color" and _role(p)[0] == group]
    colors = {p.name for p in kin if _role(p)[1] == "color"}
    found, outdated = {}, []
    for path in (p for p in kin if p.name not in colors):
        entry = records.entry(path)
        content = digest(path) if entry.output or entry.by else ""
        is_edited = bool(entry.by) and not entry.matches(content)
        if not is_edited and (entry.estimate or is_marked_derived(path)):
            continue  # no scan, so it is estimated afresh
        if content and content == entry.outdated:
            is_own = not entry.by and entry.output != photo.name
            if not is_own and (entry.output == photo.name or entry.output not in colors):
                outdated.append(path)
        elif entry.by and entry.output in colors:
            is_own = entry.output == photo.name
        else:  # wall_normal.png belongs to the tile wall.png, not to the photo wall.jpg
            is_own = len(colors) < 2 or path.suffix.lower() == photo.suffix.lower()
        if is_own:
            found[_role(path)[1]] = path
    if "packed" in found:
        found = dict.fromkeys(_PACKED, found["packed"]) | found
    found["color"] = photo
    return PhotoFiles({name: found[name] for name in MAPS if name in found}, outdated)


def _is_thumbnail(photo: PhotoFiles, scan: PhotoFiles) -> bool:
    pattern = re.escape(photo.color.stem) + r"_\d+K-(JPG|PNG)_Color"
    return bool(re.fullmatch(pattern, scan.color.stem))


def map_path(color: Path, name: str) -> Path:
    """A height keeps its 16 bits, in a PNG if need be."""
    if name == "color":
        return color
    suffix = ".png" if name == "height" and not holds_depth(color, 16) else color.suffix
    return color.with_name(f"{color.stem}_{name}{suffix}")


def variant_path(color: Path, number: int) -> Path:
    return color.with_stem(f"{color.stem}_{number}") if number else color
