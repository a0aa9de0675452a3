"""Unreal: a material's packed ORM map, and for Paper2D a .paper2dsprites for each page.

Its materials are binary assets, which only its editor makes. Paper2D's file has no animations.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from ..names import unique_names
from ..sheets.sheet import Sheet
from .atlas_json import app_meta, frame_entry, json_text, page_meta
from .interface import Plan, Target, orm, orm_path

NORMAL_MARK = "_N"  # the suffix by which the importer finds a page's normal map


def material_files(maps: Mapping[str, Path]) -> Plan:
    return {orm_path(maps["color"]): orm}


def sheet_files(sheet: Sheet, target: Target) -> dict[str, str]:
    # Each frame becomes an asset, whose name allows no punctuation. A clash fails the import.
    assets = dict(
        zip(
            sheet.by_name,
            unique_names(re.sub(r"[^\w-]", "_", n) for n in sheet.by_name),
            strict=True,
        )
    )
    files = {}
    for page in range(len(sheet.pages)):
        frames = {assets[each.frame.name]: frame_entry(each) for each in sheet.on_page(page)}
        meta = (
            page_meta(sheet, target, page)
            | app_meta(sheet, list(assets.values()))
            | {"target": "paper2d"}
        )
        files[f"{target.page_stem(page)}.paper2dsprites"] = json_text(
            {"frames": frames, "meta": meta}
        )
    return files
