"""What every atlas format is parsed into."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...image.arrays import Floats
from ...image.aseprite.document import Slice
from ...image.file_types import is_picture_suffix
from ...names import unique_names
from ..frames import CENTRE, Animation, Box, Pivot
from ..frames_json import Record


@dataclass(frozen=True)
class Region:
    """One frame of an atlas.

    box: its trimmed rectangle on the page, as stored there.
    turns: the quarter turns, anticlockwise, that set it upright.
    corner: the upright rectangle's offset on the untrimmed frame, whose size is `size`.
    mesh: (triangles, 3, 2) of (x, y) on the page. What lies outside it is a neighbour's.
    blend: its blend mode, where it is a layer. layers: those that are drawn over it, lowest first.
    """

    key: str
    page: int
    box: Box
    turns: int
    corner: tuple[int, int]
    size: tuple[int, int]
    pivot: Pivot = CENTRE
    mesh: Floats | None = None
    blend: str = "normal"
    layers: tuple["Region", ...] = ()


@dataclass
class Atlas:
    """A parsed atlas.

    files: the atlas files that were read. images: its pages.
    animations: their frames are the regions' keys.
    record: texgen's own metadata, if texgen wrote it.
    premultiplied: the pages whose colour is multiplied by alpha.
    may_interlock: boxes may hold parts of their neighbours, with no mesh to tell which.
    slices: Aseprite's, of a still. Its pixels tell whether they are its sprites.
    notes: what it holds that is not used.
    """

    files: list[Path]
    images: list[Path] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)
    record: Record | None = None
    premultiplied: set[int] = field(default_factory=set)
    may_interlock: bool = False
    slices: list[Slice] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def beside(self, name: object) -> Path:
        """The file of that name in the atlas's own folder. Any folders in the name are ignored."""
        return self.files[0].parent / re.split(r"[/\\]", str(name))[-1].replace("\0", "")

    def add_page(self, name: object) -> int:
        self.images.append(self.beside(name))
        return len(self.images) - 1


def stored_box(x: int, y: int, w: int, h: int, turns: int) -> Box:
    """From the upright width and height, which most formats give."""
    return Box(x, y, h, w) if turns % 2 else Box(x, y, w, h)


def triangle_mesh(points: Any, triangles: Any) -> Floats | None:
    """From polygon packing's lists of page coordinates and of indices, flat or nested."""
    if not points or not triangles:
        return None
    mesh = np.array(points, float).reshape(-1, 2)[np.array(triangles, int).reshape(-1, 3)]
    if not (np.abs(mesh) < 2**31).all():
        raise ValueError("a polygon's corner is out of range")
    return np.asarray(mesh)


def distinct_keys(names: Sequence[str]) -> list[str]:
    """Entries that share a name are numbered, and those without one are known by their place."""
    totals, seen, keys = Counter(names), Counter[str](), []
    for place, name in enumerate(names):
        if name and totals[name] > 1:
            keys.append(f"{without_picture_suffix(name).rstrip('_')}_{seen[name]}")
        else:
            keys.append(name or str(place))
        seen[name] += 1
    return unique_names(keys)


def without_picture_suffix(key: str) -> str:
    stem, _, suffix = key.rpartition(".")
    # Rarer picture types have suffixes as short as `.z`, which may well be part of a name.
    is_suffix = stem and len(suffix) > 2 and suffix.isalpha()
    return stem if is_suffix and is_picture_suffix(f".{suffix.lower()}") else key
