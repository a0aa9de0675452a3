"""`texgen maps`: the other maps for a finished tile."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..engines import MATERIAL_ENGINES
from ..engines.writers import MaterialFiles
from ..errors import Message, Option, UsageError
from ..image.arrays import depth_of, is_same
from ..image.reading import read_picture
from ..image.resampling import resize, wrapping
from ..output.record import SIDECARS, Records
from ..progress import Progress
from ..textures.maps.derive import derive_maps
from ..textures.material import MAPS, Material
from ..textures.real_size import TILE_WIDTH, Texel, check_metres
from ..textures.recipe import Recipe, read_recipe
from ..textures.seams import Lines
from ..textures.set_reading import lone_map, read_photo
from ..textures.size_notes import photo_texel, stated
from ..textures.texture_sets import PhotoFiles, find_set, is_marked_derived
from ..textures.tiling import Wrap
from .earlier_maps import EarlierMaps
from .map_options import MapOptions, size_report
from .options import Job, Result, argument, option
from .tile import sources
from .writing import file_facts, open_output


@dataclass(frozen=True)
class _MapsOptions:
    tile: Path = argument("A picture that tiles, a scanned set, or a height or normal map.")
    wrap: Wrap | None = option(None, "The ways in which it tiles. Default: as it was made, or xy.")
    width: float | None = option(
        None, "How wide it really is. Default: as it was made, or 1.", shown="METRES"
    )
    output: Path | None = option(None, "Where to write. Default: beside it.", "-o", "FOLDER")


@dataclass(frozen=True)
class MapsOptions(MapOptions, _MapsOptions):
    """Estimate normal, height, roughness and occlusion maps for a tile. Scanned ones are kept."""

    def check(self) -> None:
        if self.format == "tiled":
            raise UsageError(Option("format"), " tiled is for `texgen tile` and `texgen pack`")
        check_metres("width", self.width)
        self.look()


def inputs(options: MapsOptions) -> list[Path]:
    options, earlier, reused = _starting_point(options)
    return [*(earlier.found.maps | reused).values(), *filter(None, [options.maps_onnx])]


def _is_beside(options: MapsOptions, color: Path) -> bool:
    return (options.output or color.parent).resolve() == color.parent.resolve()


def _starting_point(options: MapsOptions) -> tuple[MapsOptions, EarlierMaps, dict[str, Path]]:
    """The options completed from the earlier run, the maps given, and the estimates to reuse."""
    found = find_set(options.tile, options.alpha)
    recipe, is_beside = read_recipe(found.color), _is_beside(options, found.color)
    if options.keep_edits and is_beside and not Records().entry(found.color).by:
        recipe = Recipe()  # the earlier run was this batch job's, whose table says all
    if recipe.format not in (None, *MATERIAL_ENGINES):
        recipe = replace(recipe, format=None)
    redoable = [
        name
        for name, path in found.maps.items()
        if options.output and is_beside and path != options.tile and is_marked_derived(path)
        if name in options.derived(())
    ]
    # An edited estimate is used like a scan, unless this run is asked to write it again.
    if options.force:
        found = found.only(found.maps.keys() - redoable)
    earlier, is_anew = EarlierMaps(found, recipe), bool(options.force or options.maps_onnx)
    options = replace(earlier.merged(options, is_anew), wrap=options.wrap or recipe.wrap)
    look = options.look()
    kept = [
        n for n, p in found.maps.items() if not (n in redoable and earlier.restyles(n, p, look))
    ]
    earlier = replace(earlier, found=found.only(kept))
    return options, earlier, {} if is_anew else earlier.reusable(look)


def run(asked: MapsOptions, progress: Progress) -> Result:
    asked.check()
    options, earlier, reused = _starting_point(asked)
    look, wrap, found = options.look(), options.wrap or "xy", earlier.with_maps(reused)
    found.note_unused(progress)
    given, paths = _read(found, progress)
    if options.format and "color" not in given.maps:
        raise UsageError(
            f"{options.tile}: ", Option("format"), " needs a colour picture beside this map"
        )
    restyled = {name for name, path in paths.items() if earlier.restyles(name, path, look)}
    altered = restyled | _converted(given, paths, options)
    derived = options.derived(given.maps.keys() - reused.keys())
    from_alpha = [name for name in given.maps if name not in paths]
    usual, is_beside = _usual_name(found, given, options), _is_beside(options, found.color)

    def files(first: Path, engine: str | None = options.engine) -> MaterialFiles:
        names = [name for name in MAPS if name in {*given.maps, *derived}]
        return MaterialFiles.at(first, names, engine, paths.values())

    def skipped(first: Path) -> set[Path]:
        """What is there already as it should be, and a needless copy of the colour."""
        planned = files(first).maps
        return {
            planned[name]
            for name, path in paths.items()
            if (planned[name].resolve() == path.resolve() and name not in altered)
            or (name == "color" and first == usual and not options.format)
        }

    def targets(first: Path) -> list[Path]:
        present = skipped(first)
        return [path for path in files(first).paths if path not in present]

    read = [path for name, path in found.maps.items() if not (name in reused and name in altered)]
    with open_output(options, [*read, options.maps_onnx], progress) as output:
        first = usual if options.output else output.free_name(usual, targets)
        # Maps beside the tile join its output, and so go when another tile takes its name.
        is_joined = is_beside and first == usual
        owner = found.color if is_joined else first
        output.expect(written := targets(first), owner)
        _warn_of_seams(given, wrap, progress)
        noted = stated(found.color, given.shape)
        plain_size = Texel(TILE_WIDTH / given.shape[1], "a usual size")
        texel = photo_texel(given, options.width, noted) or plain_size
        plain = replace(earlier.neutral(given, paths), pattern=noted.pattern)
        plain = plain.at_width(texel.metres * given.shape[1], bool(texel.guess))
        tile = derive_maps(plain, look, wrap, progress, options.maps_model())
        ready = [n for n, p in paths.items() if n not in restyled and earlier.has_look(n, p)]
        tile = replace(tile, maps=tile.maps | {name: given.maps[name] for name in ready})
        planned, made = files(first), [*derived, *from_alpha]
        planned.add_to(output, owner, "maps", tile, made, options.is_directx, None, skipped(first))
        recipe = options.recipe(wrap, tile, derived)
        if first in written:
            copy_of = found.color.name if is_beside else ""
            replace(recipe, copy_of=copy_of).record(output, planned.maps)
        if is_joined and "color" in paths:
            scans = {name: path for name, path in paths.items() if not earlier.has_look(name, path)}
            recipe = replace(recipe, copy_of=earlier.recipe.copy_of)
            recipe.record(output, planned.maps | scans | {"color": found.color})
        if is_joined and options.output:
            output.retire(files(first, earlier.recipe.format).extras)

    used = {name: str(p if p in written else paths[name]) for name, p in planned.maps.items()}
    wrote = ", ".join(str(path) for path in written if path.suffix not in SIDECARS)
    lines = [f"Wrote {wrote}." if written else "Every map is there already."]
    if estimated := [name for name in derived if name not in (*reused, "metallic")]:
        lines.append(f"Estimated: {', '.join(estimated)}.")
    if reused:
        names = f"Reused from the tile's own maps: {', '.join(reused)}; "
        lines.append(Message(names, Option("force"), " estimates them again."))
    size, size_lines = size_report(tile, texel.guess, True, options.engine)
    lines += [*_inherited(asked, options), *size_lines]
    records, given_paths = Records(), [p for name, p in paths.items() if name not in reused]
    if edited := [str(path) for path in given_paths if records.entry(path).estimate]:
        lines.append(f"Used as they are, and not estimated again: {', '.join(edited)}.")
    facts = {"maps": used, "derived": derived, "reused": [*reused], **size}
    return Result(facts | file_facts(output), lines)


def _usual_name(found: PhotoFiles, given: Material, options: MapsOptions) -> Path:
    """The colour's, after which the maps are named. texgen's own tile keeps its name and type."""
    entry = Records().entry(found.color)
    if entry.by and entry.recipe and _is_beside(options, found.color):
        return found.color
    suffix = ".exr" if depth_of(next(iter(given.maps.values()))) == 32 else ".png"
    return (options.output or found.color.parent) / f"{found.name}{suffix}"


def _converted(given: Material, paths: dict[str, Path], options: MapsOptions) -> set[str]:
    """The maps whose files do not follow the conventions that are asked for."""
    names = set()
    is_stated = "normal" in paths and (options.engine or options.is_directx)
    if is_stated and _is_directx(paths["normal"], given) != options.is_directx:
        names.add("normal")
    if "opacity" in given.maps and options.engine:  # engines take it from the colour's alpha
        alpha = read_picture(paths["color"]).alpha
        if alpha is None or not is_same(alpha, given.maps["opacity"]):
            names.add("color")
    return names


def _inherited(asked: MapsOptions, options: MapsOptions) -> list[str]:
    """A line that names the options taken from the earlier run, if there are any."""
    parts: list[str | Option] = []
    for name, value in vars(options).items():
        if value != getattr(asked, name) and value != getattr(Recipe, name):
            parts += [", ", Option(name), "" if value is True else f" {value}"]
    return [Message("As before: ", *parts[1:], ".")] if parts else []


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


def _warn_of_seams(given: Material, wrap: str, progress: Progress) -> None:
    pixels = given.guide if "color" in given.maps else next(iter(given.maps.values()))
    if any(wraps and Lines.of(pixels, axis).is_seam() for axis, wraps in enumerate(wrapping(wrap))):
        fault = "It does not tile, so its edges get a ridge. `texgen tile` with "
        progress.note(Message(fault, Option("maps"), " mends both."))


JOB = Job(MapsOptions, run, inputs, sources)
