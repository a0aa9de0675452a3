"""Open what `texgen tile` draws from: a model or a photo."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..errors import TexgenError, UsageError
from ..files.photos import PhotoFiles, lone_map, masked, read_photo
from ..files.reading import is_grey
from ..material import Material, depth_of
from ..models.bundled import DEFAULT_MATERIAL, material_path
from ..models.description import Description
from ..models.model import load_model
from ..progress import Progress
from ..textures.tiling import ModelTiler
from .models import provenance
from .tile_options import TileOptions
from .training_extra import training_commands

MODEL_SIDE = 1024


class Tiler(Protocol):
    @property
    def device(self) -> str: ...

    def tile(self, seed: int) -> Material: ...

    def other(self, first: Material, seed: int, number: int) -> Material:
        """Another tile with the size, scale and courses of `first`."""


@dataclass(frozen=True)
class Source:
    """name: for the tile. maps: those that its tiles have. facts, lines: as in a `Result`."""

    name: str
    inputs: list[Path]
    tiler: Tiler
    maps: list[str]
    is_float: bool
    facts: dict[str, Any]
    lines: list[str]
    is_grey: bool = False


def open_model(options: TileOptions, with_maps: bool, progress: Progress) -> Source:
    path = options.onnx or material_path(options.material or DEFAULT_MATERIAL)
    model = load_model(path, options.device, kind="sgan")
    about, size = model.described(Description), options.wanted_size()
    names = [layout.name for layout in about.maps][: None if with_maps else 1]
    size = size if isinstance(size, tuple) else MODEL_SIDE
    tiler = ModelTiler(model, size, options.wrap, names, progress)
    facts = {"trained_on": about.trained_on}
    return Source(
        path.stem, [path], tiler, names, about.maps[0].depth == 32, facts, [provenance(about)]
    )


def open_photo(
    files: PhotoFiles, options: TileOptions, with_maps: bool, progress: Progress
) -> Source:
    inputs = [*files.maps.values(), *filter(None, [options.mask])]
    uses_scans = with_maps and options.method == "patch"
    photo = read_photo(files if uses_scans else PhotoFiles({"color": files.color}))
    if with_maps and len(files.maps) > 1:
        scans = ", ".join(list(files.maps)[1:])
        progress.note(
            f"Maps beside the photo{'' if uses_scans else ', which style cannot use'}: {scans}."
        )
    role, pixels = lone_map(files, photo.maps["color"])
    if role and with_maps:
        photo = Material(photo.maps | {role: pixels}, photo.usable)
    if options.mask:
        photo = masked(photo, options.mask)
        progress.note(f"The mask leaves out {1 - photo.mask().mean():.0%} of {files.color.name}.")
    with _naming(files.color):
        tiler = _photo_tiler(photo, options, not (options.keep_lighting or role), progress)
    is_float = depth_of(photo.maps["color"]) == 32
    facts = {"photo": str(files.color), "photo_size": list(photo.shape[::-1])}
    name = f"{files.name}_tile"
    return Source(name, inputs, tiler, list(photo.maps), is_float, facts, [], is_grey(files.color))


def _photo_tiler(photo: Material, options: TileOptions, relight: bool, progress: Progress) -> Tiler:
    from ..textures.photo_tiles import PhotoTiler
    from ..textures.pixel_art import PixelTiler
    from ..textures.warping import rectify

    size = options.wanted_size()
    if options.pixel:
        return PixelTiler(photo, size, options.wrap, progress)
    if options.corners:
        if "normal" in photo.maps:
            raise UsageError(
                "--corners would turn its scanned normals; a scan is square on already"
            )
        photo = rectify(photo.filled(), options.corner_points())
    if options.method == "style":
        tiler: Tiler = training_commands().StyleTiler(photo, options, relight, progress)
        return tiler
    return PhotoTiler(photo, size, options.wrap, options.scale, relight, options.device, progress)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except TexgenError as error:
        raise type(error)(f"{path}: {error}") from error
