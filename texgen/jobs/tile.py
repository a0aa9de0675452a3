"""`texgen tile`: a seamless texture from a photo or a model."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..errors import TexgenError, UsageError
from ..files.material_files import MaterialFiles, variant_path
from ..files.outputs import all_whole, check_writable, free_name
from ..files.photos import PhotoFiles, find_photos
from ..files.writing import check_type, is_picture_name, write_text
from ..material import MAPS, Material
from ..progress import Progress
from ..seeds import seed_or_new
from ..sheets.engines.tiled import collection
from ..textures.maps.derive import DERIVED, derive_maps
from ..version import __version__
from .options import Result
from .tile_options import TileOptions
from .tile_sources import Source, open_model, open_photo


def inputs(options: TileOptions) -> list[Path]:
    photos = find_photos([options.photo]) if options.photo else []
    named = filter(None, [options.onnx, options.mask])
    return [*(path for photo in photos for path in photo.maps.values()), *named]


def sources(paths: list[Path]) -> list[tuple[str, Path]]:
    return [(photo.name, photo.color) for photo in find_photos(paths)]


def run(options: TileOptions, progress: Progress) -> Result:
    options.check()
    options = replace(options, maps=options.maps or options.asks_for_maps())
    seed, folder, named = seed_or_new(options.seed), options.output or Path(), None
    is_folder = bool(options.photo and options.photo.is_dir())
    if options.output and not folder.is_dir() and (is_picture_name(folder) or not is_folder):
        size = options.wanted_size()
        check_type(named := folder, max(size) if isinstance(size, tuple) else 1)
    photos = find_photos([options.photo]) if options.photo else []
    if named and len(photos) > 1:
        raise UsageError(f"{options.photo} holds {len(photos)} photos, so -o must name a folder")
    check_writable(named or folder / "tile.png", replacing=bool(named))

    def make(photo: PhotoFiles | None) -> Result:
        if photo:
            return _write(
                open_photo(photo, options, options.maps, progress), options, seed, named, progress
            )
        return _write(open_model(options, options.maps, progress), options, seed, named, progress)

    if len(photos) < 2:
        return make(photos[0] if photos else None)
    results, faults = [], []
    for photo in photos:
        try:
            results.append(make(photo))
        except TexgenError as error:
            faults.append(str(error))
            progress.note(f"Skipped {error}")
    lines = [line for result in results for line in result.lines]
    lines.append(f"Made {len(results)} of {len(photos)} tiles.")
    facts = {"tiles": [result.facts for result in results], "errors": faults, "seed": seed}
    return Result(facts, lines, failed=bool(faults))


def _write(
    source: Source, options: TileOptions, seed: int, named: Path | None, progress: Progress
) -> Result:
    derived = [name for name in DERIVED if options.maps and name not in source.maps]
    names = [name for name in MAPS if name in source.maps + derived]

    def plan(first: Path, maps: list[str]) -> list[MaterialFiles]:
        numbers = range(options.variants + 1)
        return [MaterialFiles.at(variant_path(first, n), maps, options.engine) for n in numbers]

    def paths(first: Path, maps: list[str]) -> list[Path]:
        tileset = [first.with_suffix(".tsx")] * (options.format == "tiled")
        return [*(path for each in plan(first, maps) for path in each.paths), *tileset]

    with ExitStack() as stack:
        default = (
            options.output or Path()
        ) / f"{source.name}{'.exr' if source.is_float else '.png'}"
        # A name is taken if any map has it, or an old map would pass for this tile's.
        first = named or stack.enter_context(free_name(default, lambda name: paths(name, [*MAPS])))
        sets = plan(first, names)
        targets = paths(first, names)
        drafts = stack.enter_context(all_whole(targets, source.inputs))
        notes = {"Software": f"texgen {__version__}", "seed": str(seed)}
        for done, (files, tile) in enumerate(
            zip(sets, _tiles(source, options, seed, progress), strict=True)
        ):
            progress.advance("Writing", done / len(sets))
            height, width = tile.shape
            if source.is_grey:
                tile = Material(tile.maps | {"color": tile.maps["color"][..., 1:2]})
            files.write(drafts, tile, notes, derived, options.directx)
        if options.format == "tiled":
            images = [each.maps["color"].name for each in sets]
            write_text(drafts[targets[-1]], collection(first.stem, images, width, height))
        progress.advance("Writing", 1.0)

    maps, *variants = ({name: str(path) for name, path in each.maps.items()} for each in sets)
    device = source.tiler.device
    facts: dict[str, object] = {
        "output": str(first),
        "maps": maps,
        "derived": derived,
        "variants": variants,
    }
    facts |= {"files": [str(target) for target in targets], "width": width, "height": height}
    facts |= {"seed": seed, "device": device, **source.facts}
    facts["scale"] = getattr(source.tiler, "scale", 1.0)  # the tile's pixels for one of a photo's
    wrote = ", ".join(str(path) for path in sets[0].paths if path.suffix != ".meta")
    lines = [*source.lines, f"Wrote {wrote}: {width}x{height}, seed {seed}, on {device}."]
    if variants:
        span = " to ".join(dict.fromkeys(variants[i]["color"] for i in (0, -1)))
        lines.append(f"Variants, which join it and each other on any side: {span}.")
    lines += [f"The tileset for Tiled is {targets[-1]}."] * (options.format == "tiled")
    return Result(facts, lines)


def _tiles(
    source: Source, options: TileOptions, seed: int, progress: Progress
) -> Iterator[Material]:
    """The tile, then its variants, one at a time."""

    def completed(tile: Material) -> Material:
        return derive_maps(tile, options.look(), options.wrap, progress) if options.maps else tile

    plain = source.tiler.tile(seed)
    yield (first := completed(plain))
    for number in range(1, options.variants + 1):
        from ..textures.variants import fit_inside, set_inside

        other = source.tiler.other(plain, seed, number)
        other = other if options.pixel else fit_inside(plain, other, options.wrap)
        yield set_inside(first, completed(other), options.wrap, hard=options.pixel)
