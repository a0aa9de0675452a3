"""PixiJS 8: a spritesheet JSON for each atlas page."""

from typing import Any

from ..sheets.sheet import Placed, Sheet
from .atlas_json import app_meta, frame_entry, json_text, page_meta
from .interface import Target, check_unsplit


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    check_unsplit(sheet, "PixiJS")

    def key(name: str) -> str:
        return f"{target.stem}/{name}"  # all sheets' frames share one cache

    names = [f"{target.page_stem(page)}.json" for page in range(len(sheet.pages))]
    files = {}
    for page, name in enumerate(names):
        own = [each for each in sheet.animations if sheet.pages_of(each) == {page}]
        meta = page_meta(sheet, target, page) | (
            app_meta() if page else app_meta(sheet, [*map(key, sheet.by_name)])
        )
        # PixiJS has no place for timing. These are for AnimatedSprite's {texture, time} frames.
        meta["durations"] = {each.name: [ms for _, ms in each.played()] for each in own}
        if not page and names[1:]:  # pages that link to each other deadlock the loader
            meta["related_multi_packs"] = names[1:]
        frames = {key(each.frame.name): _entry(each) for each in sheet.on_page(page)}
        animations = {each.name: [key(frame) for frame, _ in each.played()] for each in own}
        files[name] = json_text({"frames": frames, "animations": animations, "meta": meta})
    return files


def _entry(placed: Placed) -> dict[str, Any]:
    plain = frame_entry(placed)
    plain["anchor"] = plain.pop("pivot")
    return plain
