"""The texture panel."""

from . import exporting, generating, learning, panels
from .settings import TextureSettings

CLASSES = (
    TextureSettings,
    generating.GenerateTexture,
    exporting.ExportMaps,
    learning.LearnMaterial,
    *panels.CLASSES,
)

__all__ = ["CLASSES", "TextureSettings"]
