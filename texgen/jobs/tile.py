"""`texgen tile`: a seamless texture from a photo or a model."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from .. import limits
from ..engines import godot, tiled
from ..engines.writers import MaterialFiles
from ..errors import Message, Option, TexgenError, UsageError, naming
from ..image.arrays import depth_of
from ..image.reading import is_grey, note_passed_over
from ..image.writing import check_type, holds_alpha, is_picture_name
from ..models.bundled import DEFAULT_MATERIAL, material_path
from ..models.model import Model, load_model
from ..names import counted
from ..output.atomic import check_writable, write_text
from ..output.record import SIDECARS
from ..progress import Progress
from ..reuse import reused
from ..seeds import seed_or_new
from ..textures.anisotropy import has_grain
from ..textures.description import Description
from ..textures.maps.derive import derive_maps
from ..textures.marks import apply_marks
from ..textures.material import MAPS, Material, Pattern
from ..textures.real_size import (
    MODEL_SIDE,
    PHOTO_WIDTH,
    Texel,
    check_metres,
    guessed_texel,
    model_texel,
)
from ..textures.set_reading import lone_map, read_photo
from ..textures.size_notes import photo_texel, stated
from ..textures.texture_sets import PhotoFiles, find_photos, variant_path
from ..textures.tiling import ModelTiler, Size, Wrap, check_request
from .map_options import MapOptions, size_report
from .models import provenance
from .options import (
    CORNERS_HELP,
    MASK_HELP,
    Job,
    Result,
    argument,
    option,
    parse_corners,
    parse_size,
)
from .training_extra import training_module
from .writing import file_facts, open_output

if TYPE_CHECKING:
    from ..textures.preprocessing import Networks

_PHOTO_ONLY = (
    "method",
    "scale",
    "mask",
    "corners",
    "keep_lighting",
    "delight",
    "delight_onnx",
    "alpha",
)
_PLAIN = ("color", "opacity")  # the maps of a tile that is one picture
_STYLE_ONLY = ("steps", "features")


@dataclass(frozen=True)
class _TileOptions:
    photo: Path | None = argument("A photo, a scanned set, or a folder of photos.", None)
    onnx: Path | None = option(None, "A model from `texgen train sgan`.", shown="FILE")
    material: str | None = option(
        None,
        f"A bundled material; `texgen models` lists them. Default: {DEFAULT_MATERIAL}.",
        shown="NAME",
    )
    size: str | None = option(
        None,
        "Pixels: 2048, 2048x1024 for width and height, or native to keep all that a photo can "
        "give. Default: near the photo's, or 1024, or 32 for a material as pixel art.",
        shown="SIZE",
    )
    width: float | None = option(
        None,
        "The real width of what the photo or its --corners show. For a model, how much of it the "
        "tile is to show. Default: the model's own scale, or a guess.",
        shown="METRES",
    )
    seed: int | None = option(
        None, "The same seed gives the same tile. Default: a new one.", shown="N"
    )
    variants: int = option(0, "Also make this many tiles that join it, and each other.", shown="N")
    wrap: Wrap = option("xy", "Tile both ways, only across (x) or only down (y).")
    method: Literal["patch", "style"] = option(
        "patch", "Use the photo's own pixels, or paint new ones (slow; needs the train extra)."
    )
    scale: float | None = option(None, "Resize the photo: 1 keeps its scale.", shown="X")
    mask: Path | None = option(None, MASK_HELP, shown="FILE")
    corners: str | None = option(None, CORNERS_HELP, shown="X,Y,X,Y,X,Y,X,Y")
    pixel: bool = option(
        False, "Pixel art: a picture keeps its own colours, and a material is redrawn."
    )
    delight: float = option(1.0, "How much of the light to remove, from 0 to 1.", shown="X")
    keep_lighting: bool = option(False, "Leave the photo's light and shadows as they are.")
    delight_onnx: Path | None = option(
        None, "A model from `texgen train pix2pix --task delight`.", shown="FILE"
    )
    steps: int | None = option(None, "For --method style: more is slower and finer.", shown="N")
    features: Path | None = option(
        None, "For --method style offline: a folder with the network's weights.", shown="FOLDER"
    )
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where a network runs.")
    output: Path | None = option(
        None, "The picture to write, or a folder for it. Default: a new name.", "-o", "OUT.png"
    )
    maps: bool = option(False, "Also write normal, height, roughness and occlusion maps.")


@dataclass(frozen=True)
class TileOptions(MapOptions, _TileOptions):
    """Make a seamless texture from a photo, a bundled material, or a model that you trained."""

    def check(self) -> None:
        """Refuse what is wrong whatever the files hold."""
        sources: dict[str | Option, object] = {"a photo": self.photo}
        sources |= {Option("onnx"): self.onnx, Option("material"): self.material}
        if len(named := [name for name, value in sources.items() if value]) > 1:
            raise UsageError("give ", named[0], " or ", named[1], ", not both")
        for name in (f.name for f in fields(self) if getattr(self, f.name) != f.default):
            if name in _PHOTO_ONLY and not self.photo:
                raise UsageError(Option(name), " needs a photo")
            if name in _STYLE_ONLY and self.method != "style":
                raise UsageError(Option(name), " is for ", Option("method"), " style")
            if name in ("delight", "delight_onnx") and self.keep_lighting:
                raise UsageError(
                    "give ", Option(name), " or ", Option("keep_lighting"), ", not both"
                )
            if name in ("method", "scale", "corners", "delight", "delight_onnx") and self.pixel:
                raise UsageError(
                    Option(name), " would blend colours, which ", Option("pixel"), " never does"
                )
            if name in ("scale", "steps") and not 0 < getattr(self, name) < math.inf:
                raise UsageError(Option(name), " must be more than 0")
        if not 0 <= self.delight <= 1:
            raise UsageError(Option("delight"), " must be from 0 to 1")
        if not 0 <= self.variants <= limits.VARIANTS:
            raise UsageError(Option("variants"), f" must be from 0 to {limits.VARIANTS}")
        size = self.wanted_size()
        if size == "native" and not self.photo:
            raise UsageError(Option("size"), " native needs a photo")
        check_request(*(size if isinstance(size, tuple) else (1, 1)), self.seed)
        check_metres("width", self.width)
        parse_corners(self.corners)
        if self.material:
            material_path(self.material)
        self.look()

    @property
    def tileset_suffix(self) -> str | None:
        """Of the file that lists the variants, where the format is one for 2D maps."""
        is_for_godot = self.pixel and self.format == "godot"
        return ".tres" if is_for_godot else ".tsx" if self.format == "tiled" else None

    @property
    def engine(self) -> str | None:
        return None if self.tileset_suffix else self.format

    @property
    def is_directx(self) -> bool:
        return super().is_directx and self.format != "godot"

    @cached_property
    def own_maps_model(self) -> Model | None:
        return self.maps_model(self.device)

    def wanted_size(self) -> Size:
        if self.size is None:
            return None
        return "native" if self.size.lower() == "native" else parse_size(self.size, Option("size"))


class Tiler(Protocol):
    @property
    def device(self) -> str: ...

    def tile(self, seed: int) -> Material: ...

    def other(self, first: Material, seed: int, number: int) -> Material:
        """Another tile with the size, scale and courses of `first`."""


class MeasuringTiler(Tiler, Protocol):
    """Of a photo. The properties are as in `PhotoTiler`."""

    @property
    def scale(self) -> float: ...

    @property
    def stone(self) -> list[float] | None: ...

    @property
    def has_lattice(self) -> bool: ...


@dataclass(frozen=True)
class Source:
    """name: for the tile. maps: those that its tiles have. facts, lines: as in a `Result`.

    measure: the tile that was just made -> one of its pixels, and its pattern if that is known.
    """

    name: str
    tiler: Tiler
    maps: list[str]
    is_float: bool
    facts: dict[str, Any]
    lines: list[str]
    measure: Callable[[Material], tuple[Texel, Pattern | None]]
    is_grey: bool = False


def _model_path(options: TileOptions) -> Path:
    return options.onnx or material_path(options.material or DEFAULT_MATERIAL)


def open_model(options: TileOptions, with_maps: bool, progress: Progress) -> Source:
    path = _model_path(options)
    model = load_model(path, options.device, kind="sgan")
    about, size = model.described(Description), options.wanted_size()
    names = [layout.name for layout in about.maps if with_maps or layout.name in _PLAIN]
    if options.pixel:
        return _pixelated(path.stem, model, options, with_maps, progress)
    size = size if isinstance(size, tuple) else (MODEL_SIDE, MODEL_SIDE)
    texel, zoom = model_texel(about), 1.0
    if options.width and not texel.guess:
        zoom = options.width / texel.metres / size[0]
        if max(size) * zoom > limits.TILE_SIDE:
            most = limits.TILE_SIDE * texel.metres * size[0] / max(size)
            raise TexgenError(Option("width"), f" can be {most:.3g} m at most for this tile")
    tiler = ModelTiler(model, size, options.wrap, names, progress, zoom)
    is_structured = about.least_tile or any(map(any, about.waves))

    def measure(tile: Material) -> tuple[Texel, Pattern | None]:
        assert tile.metres
        found = replace(texel, metres=tile.metres[0] / size[0])
        if options.width and texel.guess:  # there is no true scale to draw at
            found = Texel(options.width / size[0])
        return found, about.pattern or ("structured" if is_structured else None)

    facts, is_float = {"trained_on": about.trained_on}, about.maps[0].depth == 32
    return Source(path.stem, tiler, names, is_float, facts, [provenance(about)], measure)


def _pixelated(
    name: str, model: Model, options: TileOptions, with_maps: bool, progress: Progress
) -> Source:
    from ..textures.pixelation import DEFAULT_SIDE, Pixelator, check_size, sample_of

    size, about = options.wanted_size(), model.described(Description)
    size = size if isinstance(size, tuple) else (DEFAULT_SIDE, DEFAULT_SIDE)
    check_size(*size)
    tiler = Pixelator(sample := sample_of(model, progress), size)
    assert sample.metres
    texel = replace(model_texel(about), metres=sample.metres[0] / sample.shape[1] * tiler.zoom)
    texel = Texel(options.width / size[0]) if options.width else texel
    names = [each for each in tiler.maps if with_maps or each in _PLAIN]
    facts, lines = {"trained_on": about.trained_on}, [provenance(about)]
    return Source(name, tiler, names, False, facts, lines, lambda _: (texel, "structured"))


def open_photo(
    files: PhotoFiles, options: TileOptions, with_maps: bool, progress: Progress
) -> Source:
    uses_scans = with_maps and options.method == "patch"
    photo = _read(files, options, with_maps, progress)
    role, pixels = lone_map(files, photo.maps["color"])
    if role and with_maps:
        photo = replace(photo, maps=photo.maps | {role: pixels})
    shown = apply_marks(photo, files, progress)
    from ..textures.preprocessing import Networks

    own = options.delight_onnx
    model = load_model(own, options.device, "delight") if own else None
    delight = 0 if options.keep_lighting or role else options.delight
    networks = Networks(delight, uses_scans, options.own_maps_model, model, options.device)
    noted = stated(files.color, photo.shape)
    with naming(files.color):
        tiler = _photo_tiler(shown, options, networks, progress)
    texel = photo_texel(shown if options.width else photo, options.width, noted)
    usual = PHOTO_WIDTH / max(photo.shape)

    def measure(tile: Material) -> tuple[Texel, Pattern | None]:
        found = texel or guessed_texel(tiler.stone, usual)
        pattern = noted.pattern or ("structured" if tiler.has_lattice or tiler.stone else None)
        return replace(found, metres=found.metres / tiler.scale), pattern

    is_float = depth_of(photo.maps["color"]) == 32
    facts = {"photo": str(files.color), "photo_size": list(photo.shape[::-1])}
    facts["shown_size"] = list(shown.shape[::-1])  # within its corners
    name = f"{files.name}_tile"
    stays_grey = is_grey(files.color) and "opacity" not in photo.maps
    return Source(name, tiler, list(photo.maps), is_float, facts, [], measure, stays_grey)


def _read(files: PhotoFiles, options: TileOptions, with_maps: bool, progress: Progress) -> Material:
    """The photo with the maps that this run uses. The others are named."""
    is_style = options.method == "style"
    wanted = ("color",) if is_style else tuple(MAPS) if with_maps else _PLAIN
    files.note_unused(progress)
    photo = read_photo(files.only(wanted), progress)
    if used := [name for name in list(files.maps)[1:] if name in photo.maps]:
        progress.note(f"Maps beside the photo: {', '.join(used)}.")
    if left := ", ".join(n for n in MAPS if n not in wanted and n in {*files.maps, *photo.maps}):
        if is_style:
            progress.note(f"Maps beside the photo, which style cannot use: {left}.")
        else:
            progress.note(Message("Not used without ", Option("maps"), f": its {left}."))
    return replace(photo, maps={name: photo.maps[name] for name in wanted if name in photo.maps})


def _photo_tiler(
    photo: Material, options: TileOptions, networks: "Networks", progress: Progress
) -> MeasuringTiler:
    from ..textures.photo_tiles import PhotoTiler
    from ..textures.pixel_art import PixelTiler

    size = options.wanted_size()
    if options.pixel:
        return PixelTiler(photo, size, options.wrap, progress)
    if options.method == "style":
        plain = options.scale, networks, options.device, options.steps, options.features, progress
        tiler: MeasuringTiler = training_module("style.tiler").StyleTiler(photo, size, *plain)
        return tiler
    settings = size, options.wrap, options.scale, networks, options.device
    return reused("photo", PhotoTiler, photo, *settings, progress)


def marked_photos(options: TileOptions) -> list[PhotoFiles]:
    photos = find_photos([options.photo], options.alpha) if options.photo else []
    corners = parse_corners(options.corners)
    return [replace(photo, mask=options.mask, corners=corners) for photo in photos]


def inputs(options: TileOptions) -> list[Path]:
    photos = find_photos([options.photo]) if options.photo else []
    named = filter(None, [options.onnx, options.mask, options.maps_onnx, options.delight_onnx])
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
    photos = marked_photos(options)
    if named and len(photos) > 1:
        raise UsageError(
            f"{options.photo} holds {len(photos)} photos, so ",
            Option("output"),
            " must name a folder",
        )
    check_writable(named or folder / "tile.png", replacing=bool(named))
    note_passed_over([options.photo] if options.photo else [], progress)

    if len(photos) < 2:
        return _make(photos[0] if photos else None, options, seed, named, progress)
    results, faults = [], []
    for photo in photos:
        try:
            results.append(_make(photo, options, seed, named, progress))
        except TexgenError as error:
            faults.append(error.message)
            progress.note(Message("Skipped ", error.message))
    lines = [line for result in results for line in result.lines]
    lines.append(f"Made {len(results)} of {counted(len(photos), 'tile')}.")
    facts = {"tiles": [result.facts for result in results], "errors": faults, "seed": seed}
    return Result(facts, lines, failed=bool(faults))


def _make(
    photo: PhotoFiles | None,
    options: TileOptions,
    seed: int,
    named: Path | None,
    progress: Progress,
) -> Result:
    def plan(first: Path, maps: Collection[str]) -> list[MaterialFiles]:
        made = options.derived(maps) if options.maps else []
        names = [name for name in MAPS if name in maps or name in made]
        if not options.maps and holds_alpha(first) and set(names) <= set(_PLAIN):
            names = ["color"]  # its alpha is the opacity
        numbers = range(options.variants + 1)
        return [MaterialFiles.at(variant_path(first, n), names, options.engine) for n in numbers]

    def paths(first: Path, maps: Collection[str]) -> list[Path]:
        tileset = [first.with_suffix(options.tileset_suffix)] if options.tileset_suffix else []
        return [*(path for each in plan(first, maps) for path in each.paths), *tileset]

    read = photo.paths if photo else [_model_path(options)]
    with open_output(options, [*read, options.maps_onnx, options.delight_onnx], progress) as output:
        if named:  # opening a photo is part of the work
            output.expect(paths(named, ["color"]))
        opener = partial(open_photo, photo) if photo else open_model
        source = opener(options, options.maps, progress)
        derived = options.derived(source.maps) if options.maps else []
        default = (
            options.output or Path()
        ) / f"{source.name}.{'exr' if source.is_float else 'png'}"
        # A name is taken if any map has it, or an old map would pass for this tile's.
        first = named or output.free_name(default, lambda name: paths(name, MAPS))
        output.expect(paths(first, source.maps))
        sets, tileset = plan(first, source.maps), first.with_suffix(options.tileset_suffix or "")
        plain, guess = _first_tile(source, seed)
        height, width = plain.shape
        for files, tile in zip(sets, _tiles(source, plain, options, seed, progress), strict=True):
            if source.is_grey:
                tile = replace(tile, maps=tile.maps | {"color": tile.maps["color"][..., 1:2]})
            files.add_to(output, first, "tile", tile, derived, options.is_directx, seed)
            if options.maps:
                options.recipe(options.wrap, tile, derived).record(output, files.maps)
        if options.tileset_suffix:
            describe = tiled.collection if options.format == "tiled" else godot.collection
            text = describe(first.stem, [each.maps for each in sets], width, height)
            output.add(first, "tile", {tileset: partial(write_text, text=text)})

    maps, *variants = ({name: str(path) for name, path in each.maps.items()} for each in sets)
    device = source.tiler.device
    facts: dict[str, object] = {
        "output": str(first),
        "maps": maps,
        "derived": derived,
        "variants": variants,
    }
    facts |= {**file_facts(output), "width": width, "height": height}
    facts |= {"seed": seed, "device": device, **source.facts}
    facts["scale"] = getattr(source.tiler, "scale", 1.0)  # the tile's pixels for one of a photo's
    wrote = ", ".join(str(path) for path in sets[0].paths if path.suffix not in SIDECARS)
    lines = [*source.lines, f"Wrote {wrote}: {width}x{height}, seed {seed}, on {device}."]
    if summary := getattr(source.tiler, "summary", ""):
        facts["synthesis"] = getattr(source.tiler, "synthesis", None)
        lines.insert(-1, summary)
    size, lines[-1:-1] = size_report(tile, guess, options.maps, options.engine)
    facts |= size | {"pattern": tile.pattern}
    if variants:
        span = " to ".join(dict.fromkeys(variants[i]["color"] for i in (0, -1)))
        lines.append(f"Variants, which join it and each other on any side: {span}.")
    if options.tileset_suffix:
        lines.append(f"The tileset for {f'{options.format}'.title()} is {tileset}.")
    return Result(facts, lines)


def _first_tile(source: Source, seed: int) -> tuple[Material, str]:
    """With its real size and its pattern; and what that size rests on, if it is a guess."""
    tile = source.tiler.tile(seed)
    texel, pattern = source.measure(tile)
    pattern = pattern or ("directional" if has_grain(tile.guide) else "stochastic")
    tile = tile.at_width(texel.metres * tile.shape[1], bool(texel.guess))
    return replace(tile, pattern=pattern), texel.guess


def _tiles(
    source: Source, plain: Material, options: TileOptions, seed: int, progress: Progress
) -> Iterator[Material]:
    """The tile, then its variants, one at a time."""

    settings = options.look(), options.wrap, progress, options.own_maps_model

    def completed(tile: Material) -> Material:
        return derive_maps(tile, *settings) if options.maps else tile

    yield (first := completed(plain))
    for number in range(1, options.variants + 1):
        from ..textures.variants import fit_inside, set_inside

        other = source.tiler.other(plain, seed, number)
        other = other if options.pixel else fit_inside(plain, other, options.wrap)
        joined = set_inside(first, completed(other), options.wrap, hard=options.pixel)
        if options.pixel and not options.photo:  # it was drawn to join, and a cut would mar it
            joined.maps.update({name: other.maps[name] for name in _PLAIN if name in other.maps})
        yield joined


JOB = Job(TileOptions, run, inputs, sources, writes_file=lambda _: True)
