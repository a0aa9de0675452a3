"""Seamless material textures and sprite sheets for game artists. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import batch
from .errors import TexgenError, UsageError
from .jobs import JOBS
from .models.bundled import bundled_materials, bundled_path, bundled_sprites
from .models.model import Model, describe_model, load_model
from .painting.character import PaintDescription
from .progress import Progress
from .sheets.frames import Animation, Frame, Sprites
from .sheets.packing import Packing, pack_sheet
from .sheets.sheet import Sheet
from .sprites.dcgan import ModelDrawer, SpriteDescription
from .sprites.sets import SpriteSet
from .textures.description import Description
from .textures.maps.derive import Look, derive_maps
from .textures.material import Material
from .textures.set_reading import read_material
from .textures.tiling import generate_tile
from .version import __version__

if TYPE_CHECKING:
    from .painting.painter import Painter
    from .sheets.slicing import cut_sheet
    from .sprites.eigen import Eigen
    from .sprites.markov import Markov
    from .sprites.postprocessing import Finish
    from .sprites.reading import read_set
    from .sprites.sampling import generate_sprites, redraw_sprites
    from .textures.check import check_tile
    from .textures.photo_tiles import PhotoTiler
    from .textures.pixel_art import PixelTiler
    from .textures.preprocessing import Networks
    from .textures.variants import variant

# The batch runs the other jobs, so it lies above them and joins their table here.
JOBS["batch"] = batch.JOB

# These need scipy, which is loaded only when one of them is asked for.
_LATER = {
    "Eigen": "sprites.eigen",
    "Finish": "sprites.postprocessing",
    "Markov": "sprites.markov",
    "Networks": "textures.preprocessing",
    "Painter": "painting.painter",
    "PhotoTiler": "textures.photo_tiles",
    "PixelTiler": "textures.pixel_art",
    "check_tile": "textures.check",
    "cut_sheet": "sheets.slicing",
    "generate_sprites": "sprites.sampling",
    "read_set": "sprites.reading",
    "redraw_sprites": "sprites.sampling",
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
    "Networks",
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
