"""What a model file says of itself. docs/model-format.md is the full account."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from ..errors import TexgenError
from ..material import DEPTHS, MAPS
from ..plain import from_plain

KEY = "texgen"  # of the entry in the file's metadata
FORMAT = 1


@dataclass(frozen=True)
class MapLayout:
    """One named map: which of the graph's channels it is, and the bits to keep it at."""

    name: str
    channels: list[int]
    depth: int


@dataclass(frozen=True)
class Description:
    """stride: `size` must be a multiple of it. halo: pixels around a window that the graph works
    out too. chunk: a side of `window` that keeps memory low. waves: the photo's pattern, (2, 2)
    cycles a pixel. training: how it was trained; for people, not programs.
    """

    kind: str
    inputs: list[str]
    maps: list[MapLayout]
    stride: int
    halo: int
    chunk: int
    waves: list[list[float]]
    holds_photo: bool
    trained_on: list[str]
    credit: str
    training: dict[str, Any]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @classmethod
    def from_json(cls, text: str, kind: str | None = None) -> "Description":
        """`kind`, if given, is what the caller needs. Errors do not name the file."""
        try:
            data = from_plain(dict[str, Any], json.loads(text))
            version = from_plain(int, data.pop("format", None))
            if version > FORMAT:
                raise TexgenError(
                    f"a model of format {version}, but this texgen reads up to {FORMAT}; "
                    "upgrade texgen"
                )
            if kind and data.get("kind", kind) != kind:
                raise TexgenError(f"a {data['kind']} model, but this needs the {kind} kind")
            description = from_plain(cls, data)
            description._check()
        except (ValueError, RecursionError) as error:
            raise TexgenError(f"the model's description is damaged ({error})") from error
        return description

    def _check(self) -> None:
        names = [layout.name for layout in self.maps]
        if names[:1] != ["color"] or len(set(names)) < len(names):
            raise ValueError("its maps must differ, and start with color")
        for layout in self.maps:
            if len(layout.channels) != MAPS.get(layout.name) or layout.depth not in DEPTHS:
                raise ValueError(f"the map {layout.name!r:.40} is not one that texgen knows")
        if not (1 <= self.stride <= 256 and 32 <= self.chunk <= 4096):
            raise ValueError("its stride or chunk is out of range")
        if [len(wave) for wave in self.waves] != [2, 2] or not all(
            math.hypot(*wave) <= 1 for wave in self.waves
        ):
            raise ValueError("its waves are out of range")
