"""Seamless material textures and sprite sheets for game artists. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import TexgenError, UsageError
from .files.photos import read_material
from .material import Material
from .models.bundled import bundled_materials, bundled_path, bundled_sprites
from .models.description import Description, PaintDescription, SpriteDescription
from .models.model import Model, describe_model, load_model
from .progress import Progress
from .sheets.frames import Animation, Frame, Sprites
from .sheets.packing import Packing, pack_sheet
from .sheets.sheet import Sheet
from .sprites.dcgan import ModelDrawer
from .sprites.sets import SpriteSet
from .textures.maps.derive import Look, derive_maps
from .textures.tiling import generate_tile
from .version import __version__

if TYPE_CHECKING:
    from .files.sprite_sets import read_set
    from .sheets.slicing import cut_sheet
    from .sprites.choosing import generate_sprites, redraw_sprites
    from .sprites.eigen import Eigen
    from .sprites.finishing import Finish
    from .sprites.markov import Markov
    from .sprites.painting.painter import Painter
    from .textures.checking import check_tile
    from .textures.photo_tiles import PhotoTiler
    from .textures.pixel_art import PixelTiler
    from .textures.variants import variant

# These need scipy, which is loaded only when one of them is asked for.
_LATER = {
    "Eigen": "sprites.eigen",
    "Finish": "sprites.finishing",
    "Markov": "sprites.markov",
    "Painter": "sprites.painting.painter",
    "PhotoTiler": "textures.photo_tiles",
    "PixelTiler": "textures.pixel_art",
    "check_tile": "textures.checking",
    "cut_sheet": "sheets.slicing",
    "generate_sprites": "sprites.choosing",
    "read_set": "files.sprite_sets",
    "redraw_sprites": "sprites.choosing",
    "variant": "textures.variants",
}


def __getattr__(name: str) -> object:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_LATER[name]}", __name__), name)


__all__ = [
    "Animation",
    "Description",
    "Eigen",
    "Finish",
    "Frame",
    "Look",
    "Markov",
    "Material",
    "Model",
    "ModelDrawer",
    "Packing",
    "PaintDescription",
    "Painter",
    "PhotoTiler",
    "PixelTiler",
    "Progress",
    "Sheet",
    "SpriteDescription",
    "SpriteSet",
    "Sprites",
    "TexgenError",
    "UsageError",
    "__version__",
    "bundled_materials",
    "bundled_path",
    "bundled_sprites",
    "check_tile",
    "cut_sheet",
    "derive_maps",
    "describe_model",
    "generate_sprites",
    "generate_tile",
    "load_model",
    "pack_sheet",
    "read_material",
    "read_set",
    "redraw_sprites",
    "variant",
]
