"""The bundled and the learned models, as the pickers show them."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

import bpy.utils.previews

from .preferences import learned_folder
from .worker.reporting import UserError

RUNTIME = Path(__file__).with_name("runtime")
MODELS = RUNTIME / "texgen" / "models"
THUMBNAILS = Path(__file__).with_name("thumbnails")  # from scripts/build_thumbnails.py
LEARNED = "learned/"  # starts the key of a material that the user made
# On a material from the Asset Browser: its key, and whether it is still to be generated.
ASSET_KEY, ASSET_WAITS = "texgen_asset", "texgen_asset_waits"

Item = tuple[str, str, str, int, int]


def enum_value(key: str) -> int:
    """An enum item's stable value, which a .blend stores. 23 bits, since buttons hold a float."""
    return zlib.crc32(key.encode(errors="replace")) % 2**23


def materials() -> dict[str, Path]:
    learned = {LEARNED + name: path for name, path in _models(learned_folder()).items()}
    return _models(MODELS / "materials") | learned


def material_path(key: str) -> Path:
    if path := materials().get(key):
        return path
    raise UserError("That material is not on this computer; pick another.")


def material_items(self: Any, context: Any) -> list[Item]:
    return _items(tuple(materials().items()))


def sprite_model_items(self: Any, context: Any) -> list[Item]:
    return _items(tuple(_models(MODELS / "sprites").items()))


def picture_of(model: Path) -> Path:
    """Its thumbnail's file."""
    return (THUMBNAILS if model.is_relative_to(MODELS) else model.parent) / f"{model.stem}.jpg"


def title(model: Path) -> str:
    return model.stem.replace("_", " ").title()


def about(key: str) -> str:
    return "Learned from your photo" if key.startswith(LEARNED) else "Comes with texgen"


def thumbnail(picture: Path) -> int:
    """An icon's number; 0 if the file is gone."""
    return int(icon.icon_id) if (icon := preview(picture)) else 0


def preview(picture: Path) -> Any:
    if not picture.is_file():
        return None
    icons, key = _icons(), f"{picture} {picture.stat().st_mtime_ns}"
    if key not in icons:
        icons.load(key, str(picture), "IMAGE", force_reload=True)
    return icons[key]


def forget_thumbnails() -> None:
    bpy.utils.previews.remove(_icons())
    _icons.cache_clear()
    _items.cache_clear()


def _models(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*.onnx"))}


@cache
def _icons() -> Any:
    return bpy.utils.previews.new()


@cache  # also because Blender needs these strings to stay alive
def _items(models: tuple[tuple[str, Path], ...]) -> list[Item]:
    return [
        (key, title(path), about(key), thumbnail(picture_of(path)), enum_value(key))
        for key, path in models
    ]
