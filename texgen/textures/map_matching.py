"""Which of a folder's pictures are maps, and of which set. Name and pixels must agree."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from ..errors import TexgenError
from ..image.arrays import Image, Shape, to_float
from ..image.normals import is_dxt5nm, is_normal_map
from ..image.reading import read_preview
from ..image.resampling import resize, thumbnail
from ..output.record import Records
from .map_names import Reading, readings

SAMPLE_SIDE = 96
MAX_CHROMA = 0.04  # of a grey map: scanners leave a tint, and more would admit dull photos
NO_CHROMA = 0.002  # less than any colour photo has
FLAT = 0.002  # the standard deviation of a constant, after JPEG
PHOTO_CORRELATION = 0.7  # of its channels' detail: lower takes packed maps for photos
MIN_ALIGNMENT = 0.12  # correlation of two pictures' edges: lower lets unrelated ones pass
MAX_HALF_METAL = 0.7  # share of a map that is neither metal nor not: more admits photos
MAX_GLOW = 0.1  # the median of an emission map, which is mostly black
ASPECT_TOLERANCE = 0.01
STRAY_ALIGNMENT = 0.3  # as MIN_ALIGNMENT, for a file whose name says nothing
NEIGHBOURS = 4  # files on each side of a picture that are searched for strays: more is slower
MAX_ORPHANS = 12  # likewise, of the maps that have no colour of their name


@dataclass(frozen=True)
class Sample:
    """rgb: (SAMPLE_SIDE, SAMPLE_SIDE, 3). has_alpha: not all of it is opaque.

    is_swizzled: it could be a DXT5nm normal map.
    """

    rgb: Image
    shape: Shape
    has_alpha: bool
    is_swizzled: bool

    @property
    def holds_normals(self) -> bool:
        return self.is_swizzled or _is_tangent_space(self.rgb)

    @property
    def chroma(self) -> float:
        return float(np.ptp(self.rgb, axis=2).mean())

    @property
    def is_flat(self) -> bool:
        return bool(self.rgb.std((0, 1)).max() < FLAT)


def sample(path: Path) -> Sample | None:
    """None if it cannot be read; whoever needs its pixels then says why."""
    try:
        status = path.stat()
        return _sample(path.resolve(), status.st_mtime_ns, status.st_size)
    except (TexgenError, OSError):
        return None


@lru_cache(256)
def _sample(path: Path, modified: int, size: int) -> Sample:
    picture, shape = read_preview(path, 4 * SAMPLE_SIDE)
    small = resize(thumbnail(picture.rgb, 4 * SAMPLE_SIDE), (SAMPLE_SIDE, SAMPLE_SIDE))
    has_alpha = picture.alpha is not None and to_float(picture.alpha).min() < 1
    is_swizzled = picture.alpha is not None and is_dxt5nm(picture.rgb, picture.alpha)
    return Sample(small, shape, bool(has_alpha), is_swizzled)


def has_aspect(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return abs(shape[0] * other[1] / (shape[1] * other[0]) - 1) <= ASPECT_TOLERANCE


class Folder:
    """A folder's pictures by set. Pixels are read only for the sets that are asked about."""

    def __init__(self, pictures: Sequence[Path], records: Records) -> None:
        self._records, self._pictures = records, list(pictures)
        self._places = {path: place for place, path in enumerate(pictures)}
        self._members: dict[str, list[tuple[Path, Reading]]] = defaultdict(list)
        for path in pictures:
            for reading in readings(path.stem):
                self._members[reading.set].append((path, reading))
        self._verdicts: dict[Path, Reading | None] = {}
        self.objections: dict[Path, str] = {}  # why a file is not the map that it is named as

    def named_as_maps(self, name: str) -> list[Path]:
        return [*dict.fromkeys(p for p, reading in self._members[name] if not reading.is_color)]

    def colors(self, name: str) -> dict[Path, Reading]:
        """A set's base colours. A doubtful word counts only if texgen wrote all the others."""
        found = {
            path: reading
            for path, reading in reversed(self._members[name])
            if reading.is_color and not self.as_map(path)
        }
        clear = {path: each for path, each in found.items() if each.is_sure or not each.word}
        are_outputs = all(self._records.entry(path).by for path in clear)
        return dict(reversed((found if are_outputs else clear).items()))

    def as_map(self, path: Path) -> Reading | None:
        """The map that a file is, of a colour in the folder. None for a picture in itself."""
        if path not in self._verdicts:
            self._verdicts[path] = None
            if not readings(path.stem)[0].is_color:
                self._verdicts[path] = self._judge(path)
        return self._verdicts[path]

    def strays(self, photo: Path) -> list[Path]:
        """Files that look like maps of the photo, though their names tie them to no picture."""
        place, kin = self._places.get(photo, 0), _first_word(photo)
        near = self._pictures[max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1]
        if len(self._pictures) > 2 * NEIGHBOURS:
            near = [path for path in near if _first_word(path) == kin]
        orphans = sorted(self._orphans, key=lambda path: _first_word(path) != kin)[:MAX_ORPHANS]
        return [
            path
            for path in dict.fromkeys([*orphans, *near])
            if path != photo
            and not self._records.entry(path).by
            and (path in orphans or not (self._has_color(path) or _is_named_color(path)))
            and _looks_like_map_of(path, photo)
        ]

    @cached_property
    def _orphans(self) -> list[Path]:
        named = (path for path in self._pictures if readings(path.stem)[0].is_map)
        return [path for path in named if not self._has_color(path)]

    def _has_color(self, path: Path) -> bool:
        """By names alone: whether it could be a map of another picture here."""
        sets = {each.set for each in readings(path.stem) if not each.is_color}
        return any(p != path and each.is_color for s in sets for p, each in self._members[s])

    def _judge(self, path: Path) -> Reading | None:
        named = [each for each in readings(path.stem) if not each.is_color]
        for reading in sorted(named, key=lambda each: -len(each.set)):  # the nearest set first
            colors = {p: r for p, r in self.colors(reading.set).items() if p != path}
            if not colors:
                continue
            objection = self._objection(path, reading, list(colors))
            if objection is None:
                self.objections.pop(path, None)
                return reading
            if objection:
                self.objections.setdefault(path, objection)
            if reading.is_sure and any(each.is_sure for each in colors.values()):
                return reading  # no photo lies in a set under such a name, though it is unusable
        return None

    def _objection(self, path: Path, reading: Reading, colors: list[Path]) -> str | None:
        """None if name and pixels agree. Otherwise the reason, or "" if it is not worth a word."""
        if (entry := self._records.entry(path)).by and entry.output != path.name:
            return None  # texgen wrote it as a map
        if not (found := sample(path)):
            return None if reading.is_sure or self._is_a_set(reading.set, path) else ""
        if not any(reading.layout.rgb) and not reading.layout.alpha:
            is_map = (reading.is_sure and _is_grey(found)) or self._is_a_set(reading.set, path)
            return None if is_map else ""
        if objection := _pixel_objection(found, reading):
            return objection if len(reading.word) > 1 or self._is_a_set(reading.set, path) else ""
        if reading.is_sure:
            return None
        alike = [
            color
            for color in filter(None, map(sample, colors))
            if found.is_flat or has_aspect(found.shape, color.shape)
        ]
        if not alike:
            return "it has another shape"
        if reading.layout.rgb == ("normal",) or self._is_a_set(reading.set, path):
            return None
        if any(_belongs_with(found, color, reading) for color in alike):
            return None
        return "nothing but its name ties it to the picture"

    def _is_a_set(self, name: str, apart_from: Path) -> bool:
        """Whether its other files show that this is a texture set, and no series of photos."""
        others = [(path, reading) for path, reading in self._members[name] if path != apart_from]
        if any(reading.is_sure for _, reading in others):
            return True
        normals = (sample(path) for path, each in others if each.layout.rgb == ("normal",))
        return any(found and found.holds_normals for found in normals)


def is_surely_a_map(path: Path) -> bool:
    """Whether it holds normals, or is grey and has a word that no photo ends in."""
    if not (found := sample(path)):
        return False
    named = readings(path.stem)[0]
    if named.layout.rgb == ("normal",) and found.holds_normals:
        return True
    return _has_unit_normals(found) or (named.is_sure and named.is_map and _is_grey(found))


def _has_unit_normals(found: Sample) -> bool:
    return not found.is_flat and is_normal_map(found.rgb)


def _is_named_color(path: Path) -> bool:
    return (named := readings(path.stem)[0]).is_sure and named.is_color


def _first_word(path: Path) -> str:
    """Past a prefix such as Unreal's `T_`."""
    word = re.search(r"[^\W\d_]{3,}", path.stem)
    return word[0].casefold() if word else ""


def _looks_like_map_of(path: Path, photo: Path) -> bool:
    if not (found := sample(path)):
        return False
    is_data = found.chroma < NO_CHROMA or channel_correlation(found.rgb) < PHOTO_CORRELATION / 2
    is_map, named = is_surely_a_map(path), readings(path.stem)[0]
    if not (is_map or is_data or named.is_map):
        return False
    if not ((color := sample(photo)) and has_aspect(found.shape, color.shape)):
        return False
    is_kin = _first_word(path) == _first_word(photo) or not named.set
    if is_map and is_kin:
        return True
    least = MIN_ALIGNMENT if is_map or (named.is_map and is_kin) else STRAY_ALIGNMENT
    if found.holds_normals:  # which follow the colour's gradient more than its edges
        across = np.gradient(color.rgb.mean(2), axis=1)
        if abs(correlation(found.rgb[..., 0], across)) > least:
            return True
    return alignment(found.rgb, color.rgb) > least


def _pixel_objection(found: Sample, reading: Reading) -> str:
    maps = reading.layout.rgb
    if maps == ("normal",):
        return "" if found.holds_normals else "it holds no tangent-space normals"
    if maps == ("emission",):
        is_dark = np.median(found.rgb.max(2)) < MAX_GLOW
        return "" if reading.is_sure or is_dark else "it looks like a photo"
    if len(maps) == 1:
        return "" if _is_grey(found) else "it is not grey"
    if not all(maps) or (reading.is_sure and found.chroma < NO_CHROMA):
        return ""
    is_photo = channel_correlation(found.rgb) > PHOTO_CORRELATION
    is_photo |= not reading.is_sure and _is_half_metal(found, reading)
    return "it looks like a photo" if is_photo else ""


def _belongs_with(found: Sample, color: Sample, reading: Reading) -> bool:
    """For a doubtful word in a set of two: whether the pixels make the case."""
    stands_out = found.chroma < NO_CHROMA <= color.chroma or len(reading.layout.rgb) > 1
    is_aligned = found.is_flat or alignment(found.rgb, color.rgb) > MIN_ALIGNMENT
    if len(reading.word) == 1:
        return is_aligned and (stands_out or reading.layout.rgb == ("emission",))
    is_likely = stands_out and found.shape == color.shape and not _is_half_metal(found, reading)
    return is_aligned or is_likely


def _is_half_metal(found: Sample, reading: Reading) -> bool:
    """Whether its metallic channel is unlike one: a surface is metal, or it is not."""
    if "metallic" not in reading.layout.rgb:
        return False
    metal = found.rgb[..., reading.layout.rgb.index("metallic")]
    return bool(metal.std() > FLAT and (np.abs(metal - 0.5) < 0.45).mean() > MAX_HALF_METAL)


def _is_grey(found: Sample) -> bool:
    """Also if only red is used, as in a one-channel DDS."""
    return found.chroma < MAX_CHROMA or bool(found.rgb[..., 1:].max() < FLAT)


def _is_tangent_space(rgb: Image) -> bool:
    """X and Y average about 0. Z points outwards, or is left out, as BC5 compression does."""
    x, y, z = rgb.mean((0, 1)) * 2 - 1
    return bool(max(abs(x), abs(y)) < 0.3 and (z > 0.35 or rgb[..., 2].max() < FLAT))


def channel_correlation(rgb: Image) -> float:
    """The least correlation between two channels' gradients: near 1 in a photo."""
    steps = np.concatenate([np.diff(rgb, axis=axis).reshape(-1, 3) for axis in (0, 1)])
    return min(correlation(steps[:, a], steps[:, a - 1]) for a in range(3))


def alignment(one: Image, other: Image) -> float:
    """The correlation of two pictures' gradient magnitudes: near 0 if they are unrelated."""
    a, b = (np.hypot(*np.gradient(each, axis=(0, 1))).sum(2) for each in (one, other))
    return correlation(a, b)


def correlation(a: Image, b: Image) -> float:
    """Pearson's, and 0 if either is constant."""
    return float(((a - a.mean()) * (b - b.mean())).mean() / (a.std() * b.std() + 1e-8))
