"""What `texgen maps` takes over from the run that made a tile's maps: its options and its files."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from ..output.record import Records, digest
from ..textures.alpha import ALPHA_MAPS
from ..textures.maps.derive import DERIVED, Look, without_look
from ..textures.material import Material
from ..textures.recipe import Recipe
from ..textures.texture_sets import PhotoFiles
from .map_options import MapOptions

LEAST_SPAN = 0.1  # of a roughness map that is stretched again: a narrower one would show steps

Options = TypeVar("Options", bound=MapOptions)
# Each option of a look, and the maps that it changes.
_CHANGES = {
    "invert_height": ("height", "normal", "ao"),
    "normal_strength": ("normal",),
    "roughness": ("roughness",),
    "metallic": ("metallic",),
}


@dataclass(frozen=True)
class EarlierMaps:
    """found: the tile's scans and edited maps. recipe: how its maps were last made."""

    found: PhotoFiles
    recipe: Recipe

    @property
    def options(self) -> MapOptions:
        names = ("format", "directx", *_CHANGES)
        return MapOptions(**{name: getattr(self.recipe, name) for name in names})

    def has_look(self, name: str, path: Path) -> bool:
        """Whether the earlier run wrote this map, and so applied its look. It may be edited."""
        return self.recipe.names.get(name) == path.name and bool(Records().entry(path).by)

    def merged(self, options: Options, is_anew: bool) -> Options:
        """With the earlier values of those that are not given. A new estimate drops the look."""
        earlier, maps = self.options, self.found.maps
        written = [name for name, path in maps.items() if self.has_look(name, path)]
        # A look that was chosen for an estimate does not suit the scan that has taken its place.
        plain = {n for n in maps if n not in written and not self.recipe.is_unchanged(n, maps[n])}
        if is_anew and not set(written) & set(DERIVED):
            plain.update(DERIVED)
        if "metallic" not in maps and not self._path("metallic"):
            plain.add("metallic")
        kept = {
            name: getattr(earlier, name)
            for name, changed in _CHANGES.items()
            if getattr(options, name) is getattr(MapOptions(), name) and changed[0] not in plain
        }
        if not options.format and (earlier.is_directx or not options.directx):
            kept |= {"format": earlier.format, "directx": earlier.directx}
        return replace(options, **kept)

    def restyles(self, name: str, path: Path, look: Look) -> bool:
        """Whether `look` differs from the one that this map's file has."""
        had = self.options.look() if self.has_look(name, path) else Look()
        return any(getattr(look, o) != getattr(had, o) for o in _CHANGES if name in _CHANGES[o])

    def reusable(self, look: Look) -> dict[str, Path]:
        """Its unchanged estimates, but for those whose source has changed since."""
        recipe, given, records = self.recipe, self.found.maps, Records()
        if not recipe.is_unchanged("color", self.found.color):
            return {}
        own = {
            name: path
            for name in recipe.estimated
            if name not in given and name != ALPHA_MAPS.get(self.found.alpha or "")
            if (path := self._path(name)) and recipe.is_unchanged(name, path)
            if not records.entry(path).pending and records.entry(path).matches(digest(path))
        }
        redone = set()
        if not recipe.is_unchanged("height", (given | own).get("height")):
            redone |= {"normal", "ao"}
        if "normal" in given and not recipe.is_unchanged("normal", given["normal"]):
            redone |= {"height", "ao"}
        restyled = {name for name, path in own.items() if self.restyles(name, path, look)}
        low, high = self.options.look().roughness or (0, 1)
        # A height turns over exactly, and the normals are better made from it than scaled.
        redone |= restyled - {"height", "roughness" if high - low >= LEAST_SPAN else ""}
        return {name: path for name, path in own.items() if name not in redone}

    def with_maps(self, own: dict[str, Path]) -> PhotoFiles:
        """The files to read. The green direction of normals that texgen wrote needs no guess."""
        found = replace(self.found, maps=self.found.maps | own)
        if (normal := found.maps.get("normal")) and self.has_look("normal", normal):
            stated = replace(found.reading(normal), green="dx" if self.options.is_directx else "gl")
            return replace(found, as_named=found.as_named | {normal: stated})
        return found

    def neutral(self, given: Material, paths: dict[str, Path]) -> Material:
        """As it was before the earlier look, so that looks do not compound, and with its depth."""
        recipe, maps, depth = self.recipe, given.maps, None
        written = [name for name, path in paths.items() if self.has_look(name, path)]
        if recipe.depth and recipe.normal_strength and self._keeps_depth(paths, written):
            depth = recipe.depth / recipe.normal_strength
        return Material(without_look(maps, self.options.look(), written), given.usable, depth)

    def _keeps_depth(self, paths: dict[str, Path], written: Collection[str]) -> bool:
        """A repainted height does. A new scan has a depth of its own."""
        scans = [name for name in ("height", "normal") if name in paths and name not in written]
        return "height" in paths and all(self.recipe.is_unchanged(n, paths[n]) for n in scans)

    def _path(self, name: str) -> Path | None:
        path = self.found.color.parent / Path(self.recipe.names.get(name, "")).name
        return path if path.is_file() else None
