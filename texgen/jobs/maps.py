"""`texgen maps`: the other maps for a finished tile."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..engines.writers import MaterialFiles
from ..errors import UsageError
from ..image.arrays import depth_of
from ..image.reading import read_picture
from ..image.resampling import wrapping
from ..output.atomic import all_whole, free_name
from ..progress import Progress
from ..textures.maps.derive import DERIVED, derive_maps
from ..textures.material import MAPS, Material
from ..textures.seams import Lines
from ..textures.texture_sets import PhotoFiles, find_set, lone_map, read_photo
from ..textures.tiling import Wrap
from ..version import __version__
from .map_options import MapOptions
from .options import Result, argument, option


@dataclass(frozen=True)
class _Source:
    tile: Path = argument("A picture that tiles, a scanned set, or a height or normal map.")
    wrap: Wrap = option("xy", "The ways in which it tiles.")
    output: Path | None = option(None, "Where to write. Default: beside it.", "-o", "FOLDER")


@dataclass(frozen=True)
class MapsOptions(MapOptions, _Source):
    """Estimate normal, height, roughness and occlusion maps for a tile. Scanned ones are kept."""

    def check(self) -> None:
        if self.format == "tiled":
            raise UsageError("--format tiled is for `texgen tile` and `texgen pack`")
        self.look()


def inputs(options: MapsOptions) -> list[Path]:
    return list(find_set(options.tile).maps.values())


def run(options: MapsOptions, progress: Progress) -> Result:
    options.check()
    look, found = options.look(), find_set(options.tile)
    given, paths = _read(found)
    if options.format and "color" not in given.maps:
        raise UsageError(f"{options.tile}: --format needs a colour picture beside this map")
    derived = [name for name in DERIVED if name not in given.maps]
    altered = {
        "normal": look.invert_height or look.normal_strength != 1 or options.directx,
        "height": look.invert_height,
        "ao": look.invert_height,
        "roughness": look.roughness,
    }
    suffix = ".exr" if depth_of(next(iter(given.maps.values()))) == 32 else ".png"
    usual = (options.output or found.color.parent) / f"{found.name}{suffix}"

    def files(first: Path) -> MaterialFiles:
        return MaterialFiles.at(
            first, [n for n in MAPS if n in {*given.maps, *derived}], options.format
        )

    def targets(first: Path) -> list[Path]:
        """Not what is there already as it should be, nor a needless copy of the colour."""
        planned = files(first)
        kept = {
            planned.maps[name]
            for name, path in paths.items()
            if (planned.maps[name].resolve() == path.resolve() and not altered.get(name))
            or (name == "color" and first == usual and not options.format)
        }
        return [path for path in planned.paths if path not in kept]

    with ExitStack() as stack:
        first = usual if options.output else stack.enter_context(free_name(usual, targets))
        written = targets(first)
        drafts = stack.enter_context(all_whole(written, found.maps.values()))
        _warn_of_seams(given, options, progress)
        tile = derive_maps(given, look, options.wrap, progress)
        if given.usable is not None and (alpha := read_picture(found.color).alpha) is not None:
            tile = Material(tile.maps | {"color": np.dstack([tile.maps["color"], alpha])})
        planned = files(first)
        planned.write(drafts, tile, {"Software": f"texgen {__version__}"}, derived, options.directx)

    maps = {
        name: str(path if path in written else paths[name]) for name, path in planned.maps.items()
    }
    facts = {"maps": maps, "derived": derived, "files": [str(path) for path in written]}
    wrote = ", ".join(str(path) for path in written if path.suffix != ".meta")
    lines = [f"Wrote {wrote}." if written else "Every map is there already."]
    return Result(facts, lines + [f"Estimated: {', '.join(derived)}."] * bool(derived))


def _read(found: PhotoFiles) -> tuple[Material, dict[str, Path]]:
    given = read_photo(found).filled()
    role, pixels = lone_map(found, given.maps["color"])
    if role in ("height", "normal"):
        return Material({role: pixels}), {role: found.color}
    return given, found.maps


def _warn_of_seams(given: Material, options: MapsOptions, progress: Progress) -> None:
    pixels = next(iter(given.maps.values()))
    if any(
        wraps and Lines.of(pixels, axis).is_seam()
        for axis, wraps in enumerate(wrapping(options.wrap))
    ):
        progress.note(
            "It does not tile, so its edges get a ridge. `texgen tile --maps` mends both."
        )
