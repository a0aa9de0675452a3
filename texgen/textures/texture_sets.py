"""Find the photos that the user means, and the scanned maps that lie beside each."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import TexgenError, UsageError
from ..image.reading import files_in, is_picture, no_pictures, pictures_in, png_notes
from ..image.writing import holds_depth
from ..names import listed
from ..output.record import Records, digest
from ..progress import Progress
from .alpha import ALPHA_MAPS, AlphaUse
from .map_matching import Folder, is_surely_a_map, sample
from .map_names import LAYOUTS, Reading, readings
from .material import MAPS
from .recipe import read_recipe

DERIVED_NOTE = "derived"  # in a PNG's text: marks an estimate that was copied without its record


@dataclass(frozen=True)
class PhotoFiles:
    """One photo: map name -> file, with `color` always there, and first.

    outdated: maps with its name that were there before texgen wrote it, and so are not its own.
    unused: other files that are named as its maps -> why they are not used.
    as_named: how each file's name was read.
    alpha: what the colour's alpha holds, if the user says.
    mask, corners: what the user has marked on it, for `apply_marks`.
    """

    maps: dict[str, Path]
    outdated: list[Path] = field(default_factory=list)
    unused: dict[Path, str] = field(default_factory=dict)
    as_named: dict[Path, Reading] = field(default_factory=dict)
    alpha: AlphaUse | None = None
    mask: Path | None = None
    corners: Sequence[tuple[float, float]] = ()

    def note_unused(self, progress: Progress) -> None:
        if names := listed([path.name for path in self.outdated]):
            progress.note(f"Not used, since they are older than {self.color.name}: {names}.")
        for path, reason in self.unused.items():
            if not (self.mask and self.mask.resolve() == path.resolve()):
                unused = f"Not used as a map of {self.color.name}: {path.name}"
                progress.note(f"{unused}, since {reason}.")

    def reading(self, path: Path) -> Reading:
        return self.as_named.get(path) or readings(path.stem)[0]

    def only(self, names: Collection[str]) -> "PhotoFiles":
        return replace(self, maps={name: p for name, p in self.maps.items() if name in names})

    @property
    def color(self) -> Path:
        return self.maps["color"]

    @property
    def paths(self) -> list[Path]:
        """All that is read."""
        return [*self.maps.values(), *filter(None, [self.mask])]

    @property
    def name(self) -> str:
        """The material's: without a map's word, or its folder's if the file is just `color.jpg`."""
        reading = self.reading(self.color)
        return reading.title or self.color.resolve().parent.name or "tile"


def find_photos(paths: Sequence[Path], alpha: AlphaUse | None = None) -> list[PhotoFiles]:
    """Files and folders -> photos. A map never counts as a photo if its colour is there too."""
    named: list[Path] = []
    for path in paths:
        if not path.exists():
            raise TexgenError(f"{path}: no such file or folder")
        named += _pictures_of(path) if path.is_dir() else [path]
    named = list({path.resolve(): path for path in named}.values())
    records, chosen = Records(), set(named)
    folders = {
        parent: Folder(pictures_in(parent), records) for parent in {path.parent for path in named}
    }
    photos, spare = {}, {}
    for path in named:
        folder = folders[path.parent]
        if (reading := folder.as_map(path)) and chosen & folder.colors(reading.set).keys():
            continue
        if path not in paths and (better := _better_color(path, folder)) and better in chosen:
            spare[path] = better
        else:
            photos[path] = _with_alpha(_with_maps(path, folder, records), alpha)
    for path, better in spare.items():
        photos[better].unused[path] = f"{better.name} is the base colour"
    for photo in [photo for photo in photos.values() if photo.unused]:
        for path in photo.unused.keys() & photos.keys() - set(paths):
            if is_surely_a_map(path) and not is_surely_a_map(photo.color):
                del photos[path]
    for path in [path for path in reversed(photos) if path not in paths]:
        recipe = read_recipe(path, records)
        source = photos.get(path.parent / recipe.copy_of)
        if source and source.color != path and recipe.is_unchanged("color", path):
            source.unused[path] = "it is the copy that `texgen maps` made"
            del photos[path]
    return list(photos.values())


def _pictures_of(folder: Path) -> list[Path]:
    """Its own; or else its only subfolder's, as a download from Poly Haven has `textures`."""
    if pictures := pictures_in(folder):
        return pictures
    inner = sorted(p for p in folder.glob("[!._]*") if p.is_dir() and pictures_in(p))
    inner = [path for path in inner if path.name.lower() == "textures"] or inner
    if not inner:
        raise no_pictures(folder)
    if inner[1:]:
        names = listed([path.name for path in inner])
        raise TexgenError(f"{folder}: no pictures in this folder; name one of its folders: {names}")
    return pictures_in(inner[0])


def find_set(path: Path, alpha: AlphaUse | None = None) -> PhotoFiles:
    """The one material that a file, or a folder, belongs to."""
    if path.is_file():
        folder = Folder(pictures_in(path.parent), records := Records())
        if reading := folder.as_map(path):
            colors = folder.colors(reading.set)
            color = min(colors, key=lambda each: colors[each].size != reading.size)
            return _with_alpha(_with_maps(color, folder, records, wanted=path), alpha)
    first, *more = find_photos([path], alpha)
    if more:
        names = listed([each.color.name for each in (first, *more)], 4)
        raise UsageError(f"{path} holds {1 + len(more)} materials; name one of them: {names}")
    return first


def maps_beside(pictures: Iterable[Path]) -> list[Path]:
    """The files that are named as maps of these pictures' sets, whoever made them."""
    sets = {(path.parent, each.set) for path in pictures for each in readings(path.stem)}

    def is_named_so(path: Path) -> bool:
        return any(each.is_map and (path.parent, each.set) in sets for each in readings(path.stem))

    # Names come first: telling which files are pictures may load every decoder.
    folders = {f for f, _ in sets if f.is_dir() and any(map(is_named_so, files_in(f)))}
    return [path for folder in folders for path in pictures_in(folder) if is_named_so(path)]


def scans_beside(inputs: Iterable[Path]) -> list[Path]:
    """The maps beside these files that texgen did not make, whether or not a job reads them."""
    records, maps = Records(), maps_beside(filter(is_picture, inputs))
    return [path for path in maps if not (records.entry(path).by or is_marked_derived(path))]


def is_marked_derived(path: Path) -> bool:
    return DERIVED_NOTE in png_notes(path)


def _with_alpha(files: PhotoFiles, alpha: AlphaUse | None) -> PhotoFiles:
    """What the user says that the alpha holds takes the place of a file that holds it too."""
    name = ALPHA_MAPS.get(alpha or "")
    if name not in files.maps or not ((found := sample(files.color)) and found.has_alpha):
        return replace(files, alpha=alpha)
    maps = {key: path for key, path in files.maps.items() if key != name}
    unused = files.unused | {files.maps[name]: f"the alpha is its {name}"}
    return replace(files, maps=maps, unused=unused, alpha=alpha)


def _better_color(path: Path, folder: Folder) -> Path | None:
    """The set's base colour, if this is a second one or a preview."""
    own = readings(path.stem)[0]
    colors = {p: each for p, each in folder.colors(own.set).items() if each.is_sure}
    if own.is_sure and own.is_color:
        colors = {p: each for p, each in colors.items() if each.title == own.title}
    elif not (own.word or own.size):  # ambientCG's rendered ball is named as the material is
        colors = {p: each for p, each in colors.items() if "-" in each.size}
    else:
        return None
    best = min(colors, key=lambda each: LAYOUTS.index(colors[each].layout), default=path)
    return None if best == path else best


def _with_maps(
    photo: Path, folder: Folder, records: Records, wanted: Path | None = None
) -> PhotoFiles:
    """`wanted` is a map that the user named, and so is used whatever else is known of it."""
    first, *_, plain = (readings(photo.stem)[0], *readings(photo.stem))
    as_named = {photo: first if first.is_sure else plain}
    candidates, outdated, unused = {}, [], {}
    for name in dict.fromkeys(each.set for each in readings(photo.stem) if each.is_color):
        colors = folder.colors(name)
        for path in folder.named_as_maps(name) if photo in colors else ():
            own, reading = colors[photo], folder.as_map(path)
            if path in folder.objections and path != photo:
                unused[path] = folder.objections[path]
            if not reading or reading.set != name or path in unused:
                continue
            if reading.size != own.size and any(c.size == reading.size for c in colors.values()):
                continue
            standing = "own" if path == wanted else _standing(path, photo, colors, records)
            if standing == "outdated":
                outdated.append(path)
            elif standing == "unclear":
                unused[path] = "it may as well belong to another picture of that name"
            elif standing == "own":
                as_named[path] = reading
                candidates[path] = _rank(path, reading, own, wanted, records)
                if own.word and not first.is_sure:
                    as_named[photo] = own
    maps = {"color": photo}
    for path in sorted(candidates, key=candidates.__getitem__):
        held = _maps_in(path, as_named[path])
        if not held:
            unused[path] = "texgen has no such map"
        elif maps.keys() >= set(held) and not records.entry(path).by:
            unused[path] = f"{maps[held[0]].name} is used instead"
        maps = dict.fromkeys(held, path) | maps
    for path in folder.strays(photo):
        if path not in {*candidates, *outdated, *unused} and not is_marked_derived(path):
            usual = f"{as_named[photo].title}_normal{path.suffix}".lstrip("_")
            unused[path] = f"it looks like one, but its name does not match, as {usual} would"
    return PhotoFiles({n: maps[n] for n in MAPS if n in maps}, outdated, unused, as_named)


def _standing(path: Path, photo: Path, colors: dict[Path, Reading], records: Records) -> str:
    """Of a map: "own", "outdated", "unclear", or "" for an estimate or another picture's."""
    entry, names = records.entry(path), {color.name for color in colors}
    content = digest(path) if entry.output or entry.by else ""
    is_edited = bool(entry.by) and not entry.matches(content)
    if not is_edited and (entry.estimate or is_marked_derived(path)):
        return ""  # no scan, so it is estimated afresh
    if content and content == entry.outdated:
        if not entry.by and entry.output != photo.name:
            return "own"
        return "outdated" if entry.output == photo.name or entry.output not in names else ""
    if entry.by and entry.output in names:
        return "own" if entry.output == photo.name else ""
    rivals = [color for color, each in colors.items() if each.size == colors[photo].size]
    # wall_normal.png belongs to the tile wall.png, not to the photo wall.jpg
    of_its_type = [color for color in rivals if color.suffix.lower() == path.suffix.lower()]
    if colors[photo].word or len(rivals) < 2 or photo in of_its_type:
        return "own"
    return "" if of_its_type else "unclear"


def _rank(
    path: Path, reading: Reading, color: Reading, wanted: Path | None, records: Records
) -> tuple[int, ...]:
    """Of files that hold the same map, the least is used."""
    entry = records.entry(path)
    return (
        path != wanted,
        bool(entry.by) and entry.matches(digest(path)),  # texgen's copy of a scan
        reading.set != color.set or reading.size != color.size,
        LAYOUTS.index(reading.layout),
        ("gl", "", "dx").index(reading.green),
        -path.stat().st_size,  # the larger has more bits, or less loss
    )


def _maps_in(path: Path, reading: Reading) -> list[str]:
    found = sample(path)
    channels = reading.layout.channels.items()
    return [name for name, (channel, _) in channels if channel < 3 or (found and found.has_alpha)]


def map_path(color: Path, name: str) -> Path:
    """A height keeps its 16 bits, in a PNG if need be."""
    if name == "color":
        return color
    suffix = ".png" if name == "height" and not holds_depth(color, 16) else color.suffix
    return color.with_name(f"{color.stem}_{name}{suffix}")


def variant_path(color: Path, number: int) -> Path:
    return color.with_stem(f"{color.stem}_{number}") if number else color
