"""Where a material's files go, and writing them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..material import Material
from ..textures.maps.normals import other_hand
from .materials import ENGINES
from .materials.packing import Plan
from .writing import holds_depth, write_picture, write_text

DERIVED_NOTE = "derived"  # in a PNG's text: an estimate, not a scan
_ENGINE_TYPES = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".exr")


def map_path(color: Path, name: str) -> Path:
    """A height keeps its 16 bits, in a PNG if need be."""
    if name == "color":
        return color
    suffix = ".png" if name == "height" and not holds_depth(color, 16) else color.suffix
    return color.with_name(f"{color.stem}_{name}{suffix}")


def variant_path(color: Path, number: int) -> Path:
    return color.with_stem(f"{color.stem}_{number}") if number else color


@dataclass(frozen=True)
class MaterialFiles:
    """maps: name -> file. extras: what an engine needs besides."""

    maps: dict[str, Path]
    extras: Plan

    @classmethod
    def at(cls, color: Path, names: Iterable[str], engine: str | None) -> "MaterialFiles":
        maps = {name: map_path(color, name) for name in names}
        if engine and color.suffix.lower() not in _ENGINE_TYPES:
            raise UsageError(f"{color}: engines do not all read this type; with --format, use .png")
        return cls(maps, ENGINES[engine](maps) if engine else {})

    @property
    def paths(self) -> list[Path]:
        return [*self.maps.values(), *self.extras]

    def write(
        self,
        drafts: Mapping[Path, Path],
        tile: Material,
        notes: Mapping[str, str],
        derived: Collection[str] = (),
        directx: bool = False,
    ) -> None:
        """Into the drafts of those files that have one."""
        estimate = {DERIVED_NOTE: "by texgen"}
        for name, path in self.maps.items():
            if path in drafts:
                pixels = (
                    other_hand(tile.maps[name]) if directx and name == "normal" else tile.maps[name]
                )
                marks = estimate if name in derived else {}
                write_picture(drafts[path], pixels, {**notes, **marks}, is_data=name != "color")
        for path, make in self.extras.items():
            content = make(tile)
            if isinstance(content, str):
                write_text(drafts[path], content)
            elif isinstance(content, bytes):
                drafts[path].write_bytes(content)
            else:
                write_picture(drafts[path], content, {**notes, **estimate}, is_data=True)
