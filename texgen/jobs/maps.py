"""`texgen maps`: the other maps for a finished tile."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..engines.writers import MaterialFiles
from ..errors import Message, Option, UsageError
from ..image.arrays import depth_of, is_same
from ..image.reading import read_picture
from ..image.resampling import resize, wrapping
from ..output.record import SIDECARS, Records
from ..progress import Progress
from ..textures.maps.derive import derive_maps
from ..textures.material import MAPS, Material
from ..textures.seams import Lines
from ..textures.set_reading import lone_map, read_photo
from ..textures.texture_sets import PhotoFiles, find_set, is_marked_derived
from ..textures.tiling import Wrap
from .map_options import MapOptions, depth_line
from .options import Result, argument, option
from .writing import file_facts, open_output


@dataclass(frozen=True)
class _MapsOptions:
    tile: Path = argument("A picture that tiles, a scanned set, or a height or normal map.")
    wrap: Wrap = option("xy", "The ways in which it tiles.")
    output: Path | None = option(None, "Where to write. Default: beside it.", "-o", "FOLDER")


@dataclass(frozen=True)
class MapsOptions(MapOptions, _MapsOptions):
    """Estimate normal, height, roughness and occlusion maps for a tile. Scanned ones are kept."""

    def check(self) -> None:
        if self.format == "tiled":
            raise UsageError(Option("format"), " tiled is for `texgen tile` and `texgen pack`")
        self.look()


def inputs(options: MapsOptions) -> list[Path]:
    return [*find_set(options.tile).maps.values(), *filter(None, [options.maps_onnx])]


def run(options: MapsOptions, progress: Progress) -> Result:
    options.check()
    look, found = options.look(), find_set(options.tile, options.alpha)
    altered = {
        "normal": look.invert_height or look.normal_strength != 1 or options.is_directx,
        "height": look.invert_height,
        "ao": look.invert_height,
        "roughness": options.roughness is not None,
        "metallic": options.metallic is not None,
    }
    found.note_unused(progress)
    is_beside = (options.output or found.color.parent).resolve() == found.color.parent.resolve()
    if options.output and is_beside:
        # An edited estimate is used like a scan, unless this run is asked to write it again.
        redone = [name for name in options.derived(()) if options.force or altered[name]]
        maps = {
            name: path
            for name, path in found.maps.items()
            if name not in redone or path == options.tile or not is_marked_derived(path)
        }
        found = replace(found, maps=maps)
    given, paths = _read(found, progress)
    if "normal" in paths and options.engine:
        is_flipped = _is_directx(paths["normal"], given) != options.is_directx
        altered["normal"] = look.invert_height or look.normal_strength != 1 or is_flipped
    if "opacity" in given.maps and options.engine:  # engines take it from the colour's alpha
        alpha = read_picture(found.color).alpha
        altered["color"] = alpha is None or not is_same(alpha, given.maps["opacity"])
    if options.format and "color" not in given.maps:
        raise UsageError(
            f"{options.tile}: ", Option("format"), " needs a colour picture beside this map"
        )
    derived = options.derived(given.maps)
    from_alpha = [name for name in given.maps if name not in paths]
    suffix = ".exr" if depth_of(next(iter(given.maps.values()))) == 32 else ".png"
    usual = (options.output or found.color.parent) / f"{found.name}{suffix}"

    def files(first: Path) -> MaterialFiles:
        return MaterialFiles.at(
            first, [n for n in MAPS if n in {*given.maps, *derived}], options.format
        )

    def skipped(first: Path) -> set[Path]:
        """What is there already as it should be, and a needless copy of the colour."""
        planned = files(first).maps
        return {
            planned[name]
            for name, path in paths.items()
            if (planned[name].resolve() == path.resolve() and not altered.get(name))
            or (name == "color" and first == usual and not options.format)
        }

    def targets(first: Path) -> list[Path]:
        present = skipped(first)
        return [path for path in files(first).paths if path not in present]

    with open_output(options, [*found.maps.values(), options.maps_onnx], progress) as output:
        first = usual if options.output else output.free_name(usual, targets)
        output.expect(written := targets(first))
        _warn_of_seams(given, options, progress)
        tile = derive_maps(given, look, options.wrap, progress, options.maps_model())
        # Maps beside the tile join its output, and so go when another tile takes its name.
        owner = found.color if is_beside and first == usual else first
        planned = files(first)
        made = [*derived, *from_alpha]
        planned.add_to(output, owner, "maps", tile, made, options.is_directx, None, skipped(first))

    used = {name: str(p if p in written else paths[name]) for name, p in planned.maps.items()}
    wrote = ", ".join(str(path) for path in written if path.suffix not in SIDECARS)
    lines = [f"Wrote {wrote}." if written else "Every map is there already."]
    if derived:
        lines.append(f"Estimated: {', '.join(derived)}.")
    lines.append(depth_line(tile))
    records = Records()
    if edited := [str(path) for path in paths.values() if records.entry(path).estimate]:
        lines.append(f"Used as they are, and not estimated again: {', '.join(edited)}.")
    facts = {"maps": used, "derived": derived, "depth": tile.depth, **file_facts(output)}
    return Result(facts, lines)


def _read(found: PhotoFiles, progress: Progress) -> tuple[Material, dict[str, Path]]:
    given = read_photo(found, progress, is_tile=True).filled()
    role, pixels = lone_map(found, given.maps["color"])
    if role in ("height", "normal"):
        return Material({role: pixels}), {role: found.color}
    return given, found.only(given.maps).maps


def _is_directx(path: Path, given: Material) -> bool:
    """Whether the normal map was flipped as it was read."""
    stored, read = read_picture(path, is_data=True).rgb, given.maps["normal"]
    return not np.array_equal(resize(stored, given.shape)[..., 1], read[..., 1])


def _warn_of_seams(given: Material, options: MapsOptions, progress: Progress) -> None:
    pixels = given.guide if "color" in given.maps else next(iter(given.maps.values()))
    if any(
        wraps and Lines.of(pixels, axis).is_seam()
        for axis, wraps in enumerate(wrapping(options.wrap))
    ):
        fault = "It does not tile, so its edges get a ridge. `texgen tile` with "
        progress.note(Message(fault, Option("maps"), " mends both."))
