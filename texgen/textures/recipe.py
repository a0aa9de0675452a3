"""How a tile's maps were made. The record keeps it with the base colour, for `texgen maps`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..output.record import Records, digest
from ..output.transaction import Output
from ..plain import from_plain
from .material import Wrap

DIGITS = 16  # of a digest: enough to notice an edit, and more would swell the record


@dataclass(frozen=True)
class Recipe:
    """The default stands for a picture of which nothing is recorded.

    format to metallic: the options of those names. depth, metres, is_size_guessed: a `Material`'s.
    estimated: the maps that were no scans. copy_of: the picture beside it that this one copies.
    names, digests: by map, of the files that made up the set, the colour included.
    """

    format: str | None = None
    directx: bool = False
    wrap: Wrap = "xy"
    invert_height: bool = False
    normal_strength: float = 1.0
    roughness: str | None = None
    metallic: float | None = None
    depth: float | None = None
    estimated: list[str] = field(default_factory=list)
    copy_of: str = ""
    names: dict[str, str] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    metres: list[float] | None = None
    is_size_guessed: bool = False

    def is_unchanged(self, name: str, path: Path | None) -> bool:
        """Whether the set had this content for that map. No path stands for no such map."""
        return self.digests.get(name) == (digest(path)[:DIGITS] if path else None)

    def record(self, output: Output, maps: Mapping[str, Path]) -> None:
        """Keep it for these files, as they will be once `output` is in place."""
        names = {name: path.name for name, path in maps.items()}
        digests = {name: output.digest(path)[:DIGITS] for name, path in maps.items()}
        plain, default = asdict(replace(self, names=names, digests=digests)), asdict(Recipe())
        output.set_recipe(maps["color"], {k: v for k, v in plain.items() if v != default[k]})


def read_recipe(color: Path, records: Records | None = None) -> Recipe:
    with suppress(ValueError):
        return from_plain(Recipe, (Records() if records is None else records).entry(color).recipe)
    return Recipe()
