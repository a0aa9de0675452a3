"""Phaser 3 and 4: an atlas, or a multi-atlas for several pages, and a file of animations."""

from typing import Any

from ..sheets.frames import frame_rate
from ..sheets.sheet import Sheet
from .atlas_json import app_meta, frame_entry, json_text, page_meta
from .interface import Target


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    meta = app_meta(sheet, list(sheet.by_name))
    atlas: dict[str, Any]
    if len(sheet.pages) == 1:
        frames = {name: frame_entry(each) for name, each in sheet.by_name.items()}
        atlas = {"frames": frames, "meta": page_meta(sheet, target, 0) | meta}
    else:
        atlas = {
            "textures": [_texture(sheet, target, n) for n in range(len(sheet.pages))],
            "meta": meta,
        }
    animations = [
        {
            "key": each.name,
            "type": "frame",
            "frames": [
                {"key": target.stem, "frame": name, "duration": ms} for name, ms in each.played()
            ],
            "frameRate": frame_rate(sum(each.durations) / len(each.durations)),
            "repeat": each.repeat - 1,
        }
        for each in sheet.animations
    ]
    files = {f"{target.stem}.json": json_text(atlas)}
    return files | (
        {f"{target.stem}_anims.json": json_text({"anims": animations})} if animations else {}
    )


def _texture(sheet: Sheet, target: Target, page: int) -> dict[str, Any]:
    frames = [{"filename": each.frame.name, **frame_entry(each)} for each in sheet.on_page(page)]
    lit = {} if sheet.pages[page].normal is None else {"normalMap": target.normal(page)}
    return page_meta(sheet, target, page) | lit | {"frames": frames}
