"""Seamless material textures and sprite sheets for game artists. See docs/python.md."""

from typing import TYPE_CHECKING

from .jobs import JOBS
from .lazy import LazyTable
from .models.description import KINDS
from .version import __version__

if TYPE_CHECKING:
    from .errors import TexgenError, UsageError
    from .models.bundled import bundled_materials, bundled_path, bundled_sprites
    from .models.model import Model, describe_model, load_model
    from .painting.character import PaintDescription
    from .painting.painter import Painter
    from .progress import Progress
    from .sheets.frames import Animation, Frame, Sprites
    from .sheets.packing import Packing, pack_sheet
    from .sheets.sheet import Sheet
    from .sheets.slicing import cut_sheet
    from .sprites.casts.layout import SheetLayout
    from .sprites.casts.reading import read_cast
    from .sprites.casts.samplers import CastEigen, CastMarkov
    from .sprites.dcgan import ModelDrawer, SpriteDescription
    from .sprites.eigen import Eigen
    from .sprites.markov import Markov
    from .sprites.postprocessing import Finish
    from .sprites.reading import read_set
    from .sprites.recolouring import Recolourer, Recolouring
    from .sprites.sampling import generate_sprites, redraw_sprites
    from .sprites.sets import SpriteSet
    from .terrain.autotiles import Terrain, make_terrain
    from .textures.check import check_tile
    from .textures.description import Description
    from .textures.maps.derive import Look, derive_maps
    from .textures.material import Material
    from .textures.photo_tiles import PhotoTiler
    from .textures.pixel_art import PixelTiler
    from .textures.pixelation import Pixelator
    from .textures.preprocessing import Networks
    from .textures.set_reading import read_material
    from .textures.tiling import generate_tile
    from .textures.variants import variant

# These lie above the tables that they belong to, and so join them here.
JOBS.targets["batch"] = "batch.JOB"
KINDS.targets |= {
    "sgan": "textures.description.Description",
    "maps": "textures.description.MapsDescription",
    "delight": "textures.description.DelightDescription",
    "dcgan": "sprites.dcgan.SpriteDescription",
    "pix2pix": "painting.character.PaintDescription",
}
_PUBLIC = LazyTable[object](
    {
        "Animation": "sheets.frames.Animation",
        "CastEigen": "sprites.casts.samplers.CastEigen",
        "CastMarkov": "sprites.casts.samplers.CastMarkov",
        "Description": "textures.description.Description",
        "Eigen": "sprites.eigen.Eigen",
        "Finish": "sprites.postprocessing.Finish",
        "Frame": "sheets.frames.Frame",
        "Look": "textures.maps.derive.Look",
        "Markov": "sprites.markov.Markov",
        "Material": "textures.material.Material",
        "Model": "models.model.Model",
        "ModelDrawer": "sprites.dcgan.ModelDrawer",
        "Networks": "textures.preprocessing.Networks",
        "Packing": "sheets.packing.Packing",
        "PaintDescription": "painting.character.PaintDescription",
        "Painter": "painting.painter.Painter",
        "PhotoTiler": "textures.photo_tiles.PhotoTiler",
        "PixelTiler": "textures.pixel_art.PixelTiler",
        "Pixelator": "textures.pixelation.Pixelator",
        "Progress": "progress.Progress",
        "Recolourer": "sprites.recolouring.Recolourer",
        "Recolouring": "sprites.recolouring.Recolouring",
        "Sheet": "sheets.sheet.Sheet",
        "SheetLayout": "sprites.casts.layout.SheetLayout",
        "SpriteDescription": "sprites.dcgan.SpriteDescription",
        "SpriteSet": "sprites.sets.SpriteSet",
        "Sprites": "sheets.frames.Sprites",
        "Terrain": "terrain.autotiles.Terrain",
        "TexgenError": "errors.TexgenError",
        "UsageError": "errors.UsageError",
        "bundled_materials": "models.bundled.bundled_materials",
        "bundled_path": "models.bundled.bundled_path",
        "bundled_sprites": "models.bundled.bundled_sprites",
        "check_tile": "textures.check.check_tile",
        "cut_sheet": "sheets.slicing.cut_sheet",
        "derive_maps": "textures.maps.derive.derive_maps",
        "describe_model": "models.model.describe_model",
        "generate_sprites": "sprites.sampling.generate_sprites",
        "generate_tile": "textures.tiling.generate_tile",
        "load_model": "models.model.load_model",
        "make_terrain": "terrain.autotiles.make_terrain",
        "pack_sheet": "sheets.packing.pack_sheet",
        "read_cast": "sprites.casts.reading.read_cast",
        "read_material": "textures.set_reading.read_material",
        "read_set": "sprites.reading.read_set",
        "redraw_sprites": "sprites.sampling.redraw_sprites",
        "variant": "textures.variants.variant",
    }
)


def __getattr__(name: str) -> object:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _PUBLIC[name]


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "Animation",
    "CastEigen",
    "CastMarkov",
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
    "Pixelator",
    "Progress",
    "Recolourer",
    "Recolouring",
    "Sheet",
    "SheetLayout",
    "SpriteDescription",
    "SpriteSet",
    "Sprites",
    "Terrain",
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
    "make_terrain",
    "pack_sheet",
    "read_cast",
    "read_material",
    "read_set",
    "redraw_sprites",
    "variant",
]
