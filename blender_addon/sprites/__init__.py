"""The sprite panel."""

from . import drawing, panels, rendering
from .settings import SpriteSettings

CLASSES = (
    SpriteSettings,
    rendering.RenderSheets,
    drawing.GenerateSprites,
    drawing.PaintLines,
    *panels.CLASSES,
)

__all__ = ["CLASSES", "SpriteSettings"]
