"""Seamless material textures for game artists. docs/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import TexgenError, UsageError
from .files.photos import read_material
from .material import Material
from .models.bundled import bundled_materials, bundled_path
from .models.description import Description
from .models.model import Model, describe_model, load_model
from .progress import Progress
from .textures.maps.derive import Look, derive_maps
from .textures.tiling import generate_tile
from .version import __version__

if TYPE_CHECKING:
    from .textures.checking import check_tile
    from .textures.photo_tiles import PhotoTiler
    from .textures.pixel_art import PixelTiler
    from .textures.variants import variant

# These need scipy, which is loaded only when one of them is asked for.
_LATER = {
    "PhotoTiler": "photo_tiles",
    "PixelTiler": "pixel_art",
    "check_tile": "checking",
    "variant": "variants",
}


def __getattr__(name: str) -> object:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".textures.{_LATER[name]}", __name__), name)


__all__ = [
    "Description",
    "Look",
    "Material",
    "Model",
    "PhotoTiler",
    "PixelTiler",
    "Progress",
    "TexgenError",
    "UsageError",
    "__version__",
    "bundled_materials",
    "bundled_path",
    "check_tile",
    "derive_maps",
    "describe_model",
    "generate_tile",
    "load_model",
    "read_material",
    "variant",
]
