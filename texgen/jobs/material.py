"""Write finished maps for an engine, as they are. The Blender add-on's Export Maps."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..engines import ENGINES, MaterialFormat
from ..engines.writers import MaterialFiles
from ..errors import Option, TexgenError, UsageError
from ..image.arrays import depth_of
from ..image.reading import read_picture
from ..image.resampling import resize
from ..image.writing import is_picture_name
from ..names import file_stems
from ..progress import Progress
from ..textures.description import METRES
from ..textures.maps.derive import DERIVED, derive_maps
from ..textures.material import COLOUR_MAPS, MAPS, Material
from ..textures.real_size import check_metres
from ..textures.recipe import Recipe
from .options import Job, Result
from .writing import WriteOptions, file_facts, open_output


@dataclass(frozen=True)
class MaterialOptions:
    """maps: name -> file, with OpenGL normals; any that are missing are derived. output: a folder.

    replace: write over any file of these names but an input. Otherwise a taken name gets a number.
    metres: its real width and height, which become an engine's tiling.
    depth_metres: from the height map's black to its white. By default the normals say that.
    """

    maps: dict[str, Path]
    name: str
    output: Path
    format: MaterialFormat | None = None
    directx: bool = False
    replace: bool = False
    metres: list[float] | None = None
    depth_metres: float | None = None


def run(options: MaterialOptions, progress: Progress) -> Result:
    if "color" not in options.maps or options.maps.keys() - MAPS.keys():
        raise UsageError(f"a material has a color map, and may have {', '.join(list(MAPS)[1:])}")
    progress.advance("Reading", 0.0)
    tile = _sized(_read(options.maps), options)
    derived = [name for name in DERIVED if name not in tile.maps]
    if derived or options.format:  # an engine also takes the height's depth
        made = derive_maps(tile, progress=progress)
        tile = made if tile.depth is None else replace(made, depth=tile.depth)
    typed = Path(options.name)
    (stem,) = file_stems([typed.stem if is_picture_name(typed) else options.name])
    first = options.output / f"{stem}{'.exr' if depth_of(tile.maps['color']) == 32 else '.png'}"

    def plan(color: Path) -> MaterialFiles:
        return MaterialFiles.at(color, tile.maps, options.format)

    with open_output(
        WriteOptions(force=options.replace), options.maps.values(), progress
    ) as output:
        if not options.replace:
            first = output.free_name(first, lambda name: plan(name).paths)
        is_directx = ENGINES[options.format].is_directx if options.format else options.directx
        files = plan(first)
        files.add_to(output, first, "material", tile, derived, is_directx)
        recipe = Recipe(
            options.format, is_directx, depth=tile.depth, estimated=derived, metres=options.metres
        )
        recipe.record(output, files.maps)
    return Result({"output": str(first), **file_facts(output)}, [f"Wrote {first} and its maps."])


def _sized(tile: Material, options: MaterialOptions) -> Material:
    metres, depth = options.metres, options.depth_metres
    if metres is None and depth is None:
        return tile
    if metres is None or len(metres) != 2:
        raise UsageError(Option("metres"), " must be a width and a height")
    for side in metres:
        check_metres("metres", side)
    if depth is not None and not 0 <= depth <= METRES[1]:
        raise UsageError(Option("depth_metres"), f" must be from 0 to {METRES[1]:g}")
    share = None if depth is None or "height" not in tile.maps else depth / metres[0]
    return replace(tile, metres=(metres[0], metres[1]), depth=share)


def _read(paths: dict[str, Path]) -> Material:
    color = read_picture(paths["color"]).rgb
    maps, (height, width) = {"color": color}, color.shape[:2]
    for name in (name for name in list(MAPS)[1:] if name in paths):
        pixels = read_picture(paths[name], is_data=name not in COLOUR_MAPS).rgb[..., : MAPS[name]]
        if pixels.shape[0] * width != pixels.shape[1] * height:
            raise TexgenError(f"the {name} map is not the shape of the colour map")
        maps[name] = resize(pixels, (height, width), wrap=True)
    return Material(maps)


JOB = Job(MaterialOptions, run)
