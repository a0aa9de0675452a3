"""The .meta files by which Unity knows an asset, and how to import it."""

import os
import re
import uuid
from pathlib import Path
from typing import Any

from ..errors import TexgenError

_TRILINEAR = 2
YAML_HEAD = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"


def meta_of(asset: Path) -> Path:
    return asset.with_name(f"{asset.name}.meta")


def earlier_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if os.path.isfile(path) else ""


def read_meta(name: object, text: str) -> dict[str, Any]:
    """Every value as text: an id such as 0e12 is no number."""
    import yaml

    try:
        meta = yaml.load(text, yaml.CBaseLoader) or {}
        if not isinstance(meta, dict):
            raise yaml.YAMLError
    except yaml.YAMLError as error:
        raise TexgenError(
            f"{name}: damaged, so Unity's references to it would be lost; mend it, or remove it"
        ) from error
    return meta


def guid_in(meta: dict[str, Any]) -> str:
    """The one that it has, since scenes refer to the asset by that; else a new one."""
    guid = str(meta.get("guid"))
    return guid if re.fullmatch(r"[0-9a-fA-F]{32}", guid) else uuid.uuid4().hex


def guid_of(asset: Path) -> str:
    return guid_in(read_meta(meta_of(asset), earlier_text(meta_of(asset))))


def native_meta(guid: str, main_object: int) -> str:
    return (
        f"fileFormatVersion: 2\nguid: {guid}\nNativeFormatImporter:\n"
        f"  externalObjects: {{}}\n  mainObjectFileID: {main_object}\n"
    )


def texture_meta(
    guid: str,
    side: int,
    kind: str,
    is_sheet: bool = False,
    filtering: object = _TRILINEAR,
) -> str:
    """A material's map repeats, with mipmaps and compression. A sheet's page has none of those.

    kind: "color", "normal", or any other word for plain data.
    """
    limit = max(2048, 1 << (side - 1).bit_length())  # Unity shrinks a picture to this
    has_sprites = is_sheet and kind == "color"
    return f"""fileFormatVersion: 2
guid: {guid}
TextureImporter:
  serializedVersion: 10
  mipmaps:
    enableMipMap: {int(not is_sheet)}
    sRGBTexture: {int(kind == "color")}
  maxTextureSize: {limit}
  textureSettings:
    serializedVersion: 2
    filterMode: {filtering}
    aniso: {1 if is_sheet else 4}
    wrapU: {int(is_sheet)}
    wrapV: {int(is_sheet)}
  nPOTScale: 0
  spriteMode: {2 if has_sprites else 0}
  spriteMeshType: 0
  alphaUsage: 1
  alphaIsTransparency: {int(has_sprites)}
  textureType: {8 if has_sprites else int(kind == "normal")}
  textureShape: 1
  platformSettings:
  - serializedVersion: 3
    buildTarget: DefaultTexturePlatform
    maxTextureSize: {limit}
    textureFormat: -1
    textureCompression: {int(not is_sheet)}
"""
