"""The TexturePacker-style atlas JSON that Phaser, PixiJS, Aseprite and Unreal share."""

import json
from collections.abc import Sequence
from typing import Any

from ..sheets.frames_json import Record
from ..sheets.sheet import Placed, Sheet
from ..version import __version__
from .interface import Target


def frame_entry(placed: Placed) -> dict[str, Any]:
    (width, height), (x, y) = placed.frame.size, placed.frame.pivot
    return {
        "frame": placed.box._asdict(),
        "rotated": False,
        "trimmed": placed.is_trimmed,
        "spriteSourceSize": placed.part._asdict(),
        "sourceSize": {"w": width, "h": height},
        "pivot": {"x": x, "y": y},
    }


def page_meta(sheet: Sheet, target: Target, page: int) -> dict[str, Any]:
    width, height = sheet.pages[page].size
    # PixiJS takes the scale for a resolution, so it is 1 even for art that was enlarged.
    return {
        "image": target.image(page),
        "format": "RGBA8888",
        "size": {"w": width, "h": height},
        "scale": "1",
    }


def app_meta(sheet: Sheet | None = None, keys: Sequence[str] = ()) -> dict[str, Any]:
    """With a sheet, also what texgen needs to read it back whole. `keys` are its frames'."""
    about: dict[str, Any] = {"app": "texgen", "version": __version__}
    if sheet:
        about["texgen"] = Record.of(
            [each.frame for each in sheet.placed], keys, sheet.animations, sheet.layout
        ).to_plain()
    return about


def json_text(document: object) -> str:
    # Indenting is done in Python, and takes longer than packing where there are many frames.
    compact = json.dumps(document, ensure_ascii=False)
    return (
        json.dumps(document, ensure_ascii=False, indent=1) if len(compact) < 200_000 else compact
    ) + "\n"
