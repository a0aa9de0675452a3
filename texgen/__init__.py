"""Seamless material textures for game artists. docs/python.md describes this API."""

from .errors import TexgenError, UsageError
from .material import Material
from .models.bundled import bundled_materials, bundled_path
from .models.description import Description
from .models.model import Model, describe_model, load_model
from .progress import Progress
from .textures.tiling import generate_tile
from .version import __version__

__all__ = [
    "Description",
    "Material",
    "Model",
    "Progress",
    "TexgenError",
    "UsageError",
    "__version__",
    "bundled_materials",
    "bundled_path",
    "describe_model",
    "generate_tile",
    "load_model",
]
