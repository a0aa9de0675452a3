"""Unreal's Paper2D: a .paper2dsprites for each page. It has no place for animations."""

import re

from ..names import unique_names
from ..sheets.sheet import Sheet
from .atlas_json import entry, maker, picture, text
from .interface import Target

NORMAL_MARK = "_N"  # by which the importer finds a page's normal map


def describe(sheet: Sheet, target: Target) -> dict[str, str]:
    # Each frame becomes an asset, whose name can hold little else, and two that clash fail it all.
    assets = dict(
        zip(
            sheet.by_name,
            unique_names(re.sub(r"[^\w-]", "_", n) for n in sheet.by_name),
            strict=True,
        )
    )
    files = {}
    for page in range(len(sheet.pages)):
        frames = {assets[each.frame.name]: entry(each) for each in sheet.on_page(page)}
        meta = (
            picture(sheet, target, page)
            | maker(sheet, list(assets.values()))
            | {"target": "paper2d"}
        )
        files[f"{target.page_stem(page)}.paper2dsprites"] = text({"frames": frames, "meta": meta})
    return files
