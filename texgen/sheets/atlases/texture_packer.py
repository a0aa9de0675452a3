"""TexturePacker's JSON, as a hash or an array, with Phaser's, PixiJS's and Aseprite's additions."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..frames import CENTRE, DURATION, Animation
from ..frames_json import Record
from .aseprite import Step, add_timeline
from .regions import Atlas, Region, distinct_keys, stored_box, triangle_mesh


class _Object(dict[str, Any]):
    """Keeps all its pairs: Aseprite repeats a key if its name format lacks the frame's number."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def parse(atlas: Atlas, data: bytes) -> None:
    _add_file(atlas, data, atlas.files[0])


def _add_file(atlas: Atlas, data: bytes, path: Path) -> None:
    document = json.loads(data, object_pairs_hook=_Object)
    items = isinstance(document, dict) and (document.get("frames") or document.get("textures"))
    if not (items and isinstance(items, dict | list)):
        return
    first = next(iter(items.values() if isinstance(items, dict) else items))
    if not isinstance(first, dict) or not first.keys() & {"frame", "frames"}:
        return
    meta = document.get("meta") or {}
    for texture in document.get("textures") or [document]:
        items = texture["frames"]
        entries = (
            items.pairs if isinstance(items, _Object) else [(e.get("filename"), e) for e in items]
        )
        page = atlas.add_page(texture.get("image") or meta.get("image", ""))
        keys = distinct_keys(["" if name is None else str(name) for name, _ in entries])
        steps = [
            Step(str(name or ""), _region(key, page, entry), int(entry.get("duration") or DURATION))
            for key, (name, entry) in zip(keys, entries, strict=True)
        ]
        is_timed = any("duration" in entry for _, entry in entries)
        if is_timed or meta.get("frameTags") or meta.get("slices"):
            add_timeline(atlas, steps, meta, path.stem if is_timed else None)
        else:
            atlas.regions += [step.region for step in steps]
        timing = {step.region.key: step.duration for step in steps}
        for name, played in (document.get("animations") or {}).items():
            if played:
                atlas.animations.append(Animation(name, list(played), [timing[k] for k in played]))
    if "texgen" in meta and not atlas.record:
        atlas.record = Record.from_plain(meta["texgen"])
    for name in meta.get("related_multi_packs") or []:
        if (other := atlas.beside(name)) not in atlas.files:
            atlas.files.append(other)
            _add_file(atlas, other.read_bytes(), other)


def _region(key: str, page: int, entry: Mapping[str, Any]) -> Region:
    x, y, w, h = (int(entry["frame"][side]) for side in "xywh")
    part, size = entry.get("spriteSourceSize") or {}, entry.get("sourceSize") or {}
    # Aseprite's rectangle includes its inner padding.
    padding = (w - int(part.get("w", w))) / 2
    if "duration" in entry and padding > 0 and padding == (h - int(part.get("h", h))) // 2:
        x, y, w, h = x + int(padding), y + int(padding), int(part["w"]), int(part["h"])
    pivot, turns = entry.get("anchor") or entry.get("pivot"), int(bool(entry.get("rotated")))
    return Region(
        key,
        page,
        stored_box(x, y, w, h, turns),
        turns,
        (int(part.get("x", 0)), int(part.get("y", 0))),
        (int(size.get("w", w)), int(size.get("h", h))),
        (float(pivot["x"]), float(pivot["y"])) if pivot else CENTRE,
        triangle_mesh(entry.get("verticesUV"), entry.get("triangles")),
    )
