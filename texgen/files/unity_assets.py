"""The .meta files by which Unity knows an asset, and how to import it."""

import re
import uuid
from pathlib import Path

YAML_HEAD = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"


def meta_of(asset: Path) -> Path:
    return asset.with_name(f"{asset.name}.meta")


def old_meta(asset: Path) -> str:
    meta = meta_of(asset)
    return meta.read_text("utf-8", "replace") if meta.is_file() else ""


def guid_of(asset: Path) -> str:
    """The one that it has, since scenes refer to it by that; else a new one."""
    found = re.search(r"^guid: *([0-9a-fA-F]{32})\s*$", old_meta(asset), re.MULTILINE)
    return found[1] if found else uuid.uuid4().hex


def native_meta(guid: str, main_object: int) -> str:
    return (
        f"fileFormatVersion: 2\nguid: {guid}\nNativeFormatImporter:\n"
        f"  externalObjects: {{}}\n  mainObjectFileID: {main_object}\n"
    )


def size_limit(side: int) -> int:
    """Unity shrinks a picture to its limit, which must be a power of two."""
    return max(2048, 1 << (side - 1).bit_length())
