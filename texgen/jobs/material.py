"""Write finished maps for an engine, as they are. The Blender add-on's Export Maps."""

from dataclasses import dataclass
from pathlib import Path

from ..engines import ENGINES, MaterialFormat
from ..engines.writers import MaterialFiles
from ..errors import TexgenError, UsageError
from ..image.arrays import depth_of
from ..image.reading import read_picture
from ..image.resampling import resize
from ..image.writing import is_picture_name
from ..names import file_stems
from ..progress import Progress
from ..textures.maps.derive import DERIVED, derive_maps
from ..textures.material import COLOUR_MAPS, MAPS, Material
from ..textures.recipe import Recipe
from .options import Result
from .writing import WriteOptions, file_facts, open_output


@dataclass(frozen=True)
class MaterialOptions:
    """maps: name -> file, with OpenGL normals; any that are missing are derived. output: a folder.

    replace: write over any file of these names but an input. Otherwise a taken name gets a number.
    """

    maps: dict[str, Path]
    name: str
    output: Path
    format: MaterialFormat | None = None
    directx: bool = False
    replace: bool = False


def run(options: MaterialOptions, progress: Progress) -> Result:
    if "color" not in options.maps or options.maps.keys() - MAPS.keys():
        raise UsageError(f"a material has a color map, and may have {', '.join(list(MAPS)[1:])}")
    progress.advance("Reading", 0.0)
    tile = _read(options.maps)
    derived = [name for name in DERIVED if name not in tile.maps]
    if derived or options.format:  # an engine also takes the height's depth
        tile = derive_maps(tile, progress=progress)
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
        recipe = Recipe(options.format, is_directx, depth=tile.depth, estimated=derived)
        recipe.record(output, files.maps)
    return Result({"output": str(first), **file_facts(output)}, [f"Wrote {first} and its maps."])


def _read(paths: dict[str, Path]) -> Material:
    color = read_picture(paths["color"]).rgb
    maps, (height, width) = {"color": color}, color.shape[:2]
    for name in (name for name in list(MAPS)[1:] if name in paths):
        pixels = read_picture(paths[name], is_data=name not in COLOUR_MAPS).rgb[..., : MAPS[name]]
        if pixels.shape[0] * width != pixels.shape[1] * height:
            raise TexgenError(f"the {name} map is not the shape of the colour map")
        maps[name] = resize(pixels, (height, width), wrap=True)
    return Material(maps)
