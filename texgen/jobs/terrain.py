"""`texgen terrain`: an autotile set from two tiles, photos or materials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .. import limits
from ..engines import godot, tiled
from ..errors import Message, Option, TexgenError, UsageError, naming
from ..image.writing import write_picture
from ..models.bundled import bundled_materials, material_path
from ..models.model import load_model
from ..names import did_you_mean
from ..output.atomic import Writers, write_text
from ..progress import Progress
from ..seeds import check_seed, seed_or_new
from ..textures.real_size import check_metres
from ..textures.set_reading import read_photo
from ..textures.texture_sets import PhotoFiles, find_set
from .options import Job, Result, argument, option
from .writing import WriteOptions, file_facts, open_output

if TYPE_CHECKING:
    from ..terrain.autotiles import Terrain
    from ..terrain.fills import Source

SMOOTH_SIDE, PIXEL_SIDE = 128, 32
LARGEST_KEPT_SIDE = 256  # of a finished tile, whose size is the default
_DESCRIPTIONS = {"godot": (".tres", godot.terrain_set), "tiled": (".tsx", tiled.terrain_set)}
_USED_MAPS = ("color", "opacity", "height", "normal")


@dataclass(frozen=True)
class TerrainOptions(WriteOptions):
    """Make the tiles in which one terrain meets another, ready to paint in Godot and Tiled."""

    ground: Path = argument("A tile, a photo, a model, or the name of a bundled material.")
    cover: Path = argument("The same for what is painted on it, such as a path.")
    size: int | None = option(
        None,
        f"A tile's side in pixels. Default: that of the tiles given, or {SMOOTH_SIDE}, or "
        f"{PIXEL_SIDE} for pixel art.",
        shown="N",
    )
    pixel: bool = option(
        False, "Draw photos and materials as pixel art. Implied if the other one is pixel art."
    )
    outline: bool = option(False, "For pixel art: a dark line along the border.")
    blob: bool = option(
        False, "The 47-tile set, for paths one tile wide. Default: 16 corner tiles."
    )
    variants: int = option(3, "How many more there are of each tile.", shown="N")
    width: float | None = option(
        None, "How much of a photo or material a tile shows. Default: 1.", shown="METRES"
    )
    seed: int | None = option(
        None, "The same seed gives the same tiles. Default: a new one.", shown="N"
    )
    format: Literal["godot", "tiled"] | None = option(
        None, "Write only this engine's file. Default: both."
    )
    output: Path | None = option(
        None, "The atlas to write, or a folder for it. Default: a new name.", "-o", "OUT.png"
    )

    def check(self) -> None:
        """Refuse what is wrong whatever the files hold."""
        least, most = limits.TERRAIN_SIDES
        if self.size is not None and not least <= self.size <= most:
            raise UsageError(Option("size"), f" must be from {least} to {most}")
        if not 0 <= self.variants <= limits.TERRAIN_VARIANTS:
            raise UsageError(Option("variants"), f" must be from 0 to {limits.TERRAIN_VARIANTS}")
        if self.output and self.output.suffix.lower() != ".png" and not self.output.is_dir():
            raise UsageError(f"{self.output}: the name must end in .png, or be a folder's")
        check_metres("width", self.width)
        check_seed(self.seed)


def _located(path: Path) -> PhotoFiles | Path:
    """A picture with its maps, or a model's file. A file comes before a bundled material."""
    if path.exists():
        return path if path.suffix.lower() == ".onnx" else find_set(path)
    if path.suffix or path.parent != Path():
        raise TexgenError(f"{path}: no such file or folder")
    return _bundled(path.name)


def _bundled(name: str) -> Path:
    try:
        return material_path(name)
    except UsageError as error:
        hint = did_you_mean(name, bundled_materials())
        raise UsageError(f"{name!r} is no file, and no bundled material{hint}") from error


def inputs(options: TerrainOptions) -> list[Path]:
    found = map(_located, (options.ground, options.cover))
    return [p for each in found for p in ([each] if isinstance(each, Path) else each.maps.values())]


def sources(paths: list[Path]) -> list[tuple[str, Path]]:
    """A material's name is no pattern, so its job keeps the table's name."""
    return [(path.stem if path.exists() else "", path) for path in paths]


class _Named(Progress):
    """Says which of the two inputs a note is about."""

    def __init__(self, name: str, progress: Progress) -> None:
        self._name, self._progress = name, progress

    def advance(self, label: str, share: float) -> None:
        self._progress.advance(f"{label} ({self._name})", share)

    def note(self, text: str) -> None:
        self._progress.note(Message(f"{self._name}: ", text))


def run(options: TerrainOptions, progress: Progress) -> Result:
    options.check()
    found, seed = [_located(options.ground), _located(options.cover)], seed_or_new(options.seed)
    names = [each.stem if isinstance(each, Path) else each.name for each in found]
    formats = [options.format] if options.format else list(_DESCRIPTIONS)

    def paths(atlas: Path) -> list[Path]:
        return [atlas, *(atlas.with_suffix(_DESCRIPTIONS[name][0]) for name in formats)]

    with open_output(options, inputs(options), progress) as output:
        atlas = options.output or Path()
        if atlas.is_dir():
            atlas = output.free_name(atlas / f"{'_'.join(names)}.png", paths)
        output.expect(paths(atlas))
        terrain = _terrain(
            [_read(each, options, progress) for each in found], options, seed, progress
        )
        notes = {"seed": f"{seed}"}
        writers: Writers = {atlas: partial(write_picture, pixels=terrain.atlas, notes=notes)}
        for suffix, describe in map(_DESCRIPTIONS.__getitem__, formats):
            text = describe(terrain, atlas.name, names)
            writers[atlas.with_suffix(suffix)] = partial(write_text, text=text)
        output.add(atlas, "terrain", writers, writers)

    kind, side, count = "blob" if options.blob else "corner", terrain.side, len(terrain.cells)
    facts = {"output": str(atlas), "kind": kind, "size": side, "pixel": terrain.is_pixel_art}
    facts |= {"tiles": count, "terrains": names, "seed": seed, **file_facts(output)}
    wrote = f"Wrote {', '.join(map(str, paths(atlas)))}: {names[1]} on {names[0]}"
    return Result(facts, [f"{wrote}, {count} {kind} tiles of {side}x{side}, seed {seed}."])


def _read(found: PhotoFiles | Path, options: TerrainOptions, progress: Progress) -> "Source":
    from ..terrain.fills import as_art

    if isinstance(found, Path):
        return load_model(found, kind="sgan")
    found.note_unused(progress)
    art = as_art(read_photo(found.only(_USED_MAPS[:2]), is_tile=True), options.pixel)
    if left := [name for name in found.maps if name not in _USED_MAPS[: 2 if art else None]]:
        progress.note(
            f"Not used, since an atlas has only colour: the {', '.join(left)} of {found.name}."
        )
    return art or read_photo(found.only(_USED_MAPS), progress)


def _terrain(
    read: Sequence["Source"], options: TerrainOptions, seed: int, progress: Progress
) -> "Terrain":
    from ..terrain.autotiles import make_terrain
    from ..terrain.fills import Art, pixel_fills, smooth_fills

    is_pixel = options.pixel or any(isinstance(each, Art) for each in read)
    if options.outline and not is_pixel:
        raise UsageError(Option("outline"), " is for pixel art; add ", Option("pixel"))
    if options.width and is_pixel:
        raise UsageError(
            "pixel art is drawn at the scale that reads best; leave out ", Option("width")
        )
    side, zoom = _pixel_side(read, options.size) if is_pixel else (_side(read, options.size), 1)
    fills, count = [], 1 + options.variants
    # One seed for both, so that one set's cover can be another's ground.
    for source, path in zip(read, (options.ground, options.cover), strict=True):
        told = _Named(path.name, progress)
        with naming(path):
            if is_pixel or isinstance(source, Art):
                fills.append(pixel_fills(source, side, count, seed, told))
            else:
                fills.append(smooth_fills(source, side, options.width, count, seed, told))
    settings = seed, options.variants, options.blob, is_pixel, options.outline, progress
    return make_terrain(fills[0], fills[1], *settings).enlarged(zoom)


def _side(read: Sequence["Source"], wanted: int | None) -> int:
    from ..terrain.fills import tile_side

    sides = [side for side in map(tile_side, read) if 0 < side <= LARGEST_KEPT_SIDE]
    return wanted or min(sides, default=SMOOTH_SIDE)


def _pixel_side(read: Sequence["Source"], wanted: int | None) -> tuple[int, int]:
    """A tile's side in the art's pixels, and by how much those are enlarged, as the art's were."""
    from ..terrain.fills import Art

    arts = [each for each in read if isinstance(each, Art)]
    arts = [art for art in arts if not art.is_flat] or arts
    if not arts:
        return wanted or PIXEL_SIDE, 1
    squares = [art.pixels.shape[0] for art in arts if len({*art.pixels.shape}) == 1]
    side = max(squares, default=0) or min(min(art.pixels.shape) for art in arts)
    side *= -(-limits.TERRAIN_SIDES[0] // side)
    zoom = min(art.zoom for art in arts)
    if not wanted:
        return side, min(zoom, limits.TERRAIN_SIDES[1] // side)
    return (side, wanted // side) if zoom > 1 and wanted % side == 0 else (wanted, 1)


JOB = Job(TerrainOptions, run, inputs, sources, writes_file=lambda _: True, bundled=_bundled)
