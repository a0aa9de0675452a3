"""Paths as the panels take them."""

from pathlib import Path
from typing import Any

import bpy

from .worker.reporting import UserError


def path_property(name: str, description: str, folder: bool = False, default: str = "") -> Any:
    return bpy.props.StringProperty(
        name=name,
        description=description,
        default=default,
        subtype="DIR_PATH" if folder else "FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )


def chosen_path(text: str, what: str) -> Path:
    """`what` ends the sentence "Choose ..."."""
    if not text.strip():
        raise UserError(f"Choose {what}.")
    if text.startswith("//") and not bpy.data.filepath:
        advice = f"save that first, or choose {what}"
        raise UserError(f"{text} means beside the .blend file, so {advice}.")
    return Path(bpy.path.abspath(text)).expanduser().resolve()


def output_folder(text: str) -> Path:
    folder = chosen_path(text, "a folder to write into")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
