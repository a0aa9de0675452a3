"""Which of a folder's pictures are maps, and of which set. Name and pixels must agree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..errors import TexgenError
from ..image.arrays import Image, Shape, to_float
from ..image.reading import read_picture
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


@dataclass(frozen=True)
class Sample:
    """rgb: (SAMPLE_SIDE, SAMPLE_SIDE, 3). has_alpha: not all of it is opaque."""

    rgb: Image
    shape: Shape
    has_alpha: bool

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
    picture = read_picture(path, is_data=True)
    small = resize(thumbnail(picture.rgb, 4 * SAMPLE_SIDE), (SAMPLE_SIDE, SAMPLE_SIDE))
    has_alpha = picture.alpha is not None and to_float(picture.alpha).min() < 1
    return Sample(small, (picture.rgb.shape[0], picture.rgb.shape[1]), bool(has_alpha))


def has_aspect(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return abs(shape[0] * other[1] / (shape[1] * other[0]) - 1) <= ASPECT_TOLERANCE


class Folder:
    """A folder's pictures by set. Pixels are read only for the sets that are asked about."""

    def __init__(self, pictures: Sequence[Path], records: Records) -> None:
        self._records = records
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
        return any(found and _is_tangent_space(found.rgb) for found in normals)


def _pixel_objection(found: Sample, reading: Reading) -> str:
    maps = reading.layout.rgb
    if maps == ("normal",):
        return "" if _is_tangent_space(found.rgb) else "it holds no tangent-space normals"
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
