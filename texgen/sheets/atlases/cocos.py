"""cocos2d's property list, in formats 0 to 3, as XML or binary."""

import math
import plistlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...names import natural_key
from ..frames import CENTRE
from .regions import Atlas, Region, stored_box, triangle_mesh

_NUMBER = re.compile(r"[-+]?[0-9.]+(?:e[-+]?[0-9]+)?")


def parse(atlas: Atlas, data: bytes) -> None:
    document = plistlib.loads(data.lstrip())
    frames = isinstance(document, dict) and document.get("frames")
    if not (frames and isinstance(frames, dict)):
        return
    meta = document.get("metadata", {})
    page = atlas.add_page(meta.get("realTextureFileName") or meta.get("textureFileName", ""))
    if meta.get("premultiplyAlpha"):
        atlas.premultiplied.add(page)
    regions = []
    for key, entry in frames.items():
        region = _region(key, page, entry)
        regions += [region, *(replace(region, key=str(n)) for n in entry.get("aliases", []))]
    atlas.regions += sorted(regions, key=lambda region: natural_key(region.key))


def _numbers(text: str) -> list[float]:
    """Of `{{1,2},{3,4}}`, or of `1 2 3 4`."""
    return [float(number) for number in _NUMBER.findall(text)]


def _region(key: str, page: int, entry: Mapping[str, Any]) -> Region:
    if "textureRect" in entry:  # format 3
        rectangle = _numbers(entry["textureRect"])
        rectangle[2:] = _numbers(entry.get("spriteSize", "")) or rectangle[2:]
        offset, source = (
            _numbers(entry.get(n, "0 0")) for n in ("spriteOffset", "spriteSourceSize")
        )
    elif "frame" in entry:  # formats 1 and 2
        rectangle = _numbers(entry["frame"])
        offset, source = (_numbers(entry.get(n, "0 0")) for n in ("offset", "sourceSize"))
    else:
        rectangle = [float(entry[n]) for n in ("x", "y", "width", "height")]
        offset = [float(entry.get(n, 0)) for n in ("offsetX", "offsetY")]
        source = [abs(float(entry.get(n, 0))) for n in ("originalWidth", "originalHeight")]
    x, y, w, h = map(round, rectangle)
    width, height = round(source[0]) or w, round(source[1]) or h
    # The offset runs from the frame's centre to the rectangle's, with y up. Some packers round it,
    # and also state the corner itself.
    left, top = _numbers(entry.get("sourceColorRect", ""))[:2] or (
        (width - w) / 2 + offset[0],
        (height - h) / 2 - offset[1],
    )
    turns = int(bool(entry.get("rotated") or entry.get("textureRotated")))
    anchor = _numbers(entry.get("anchor", ""))
    return Region(
        key,
        page,
        stored_box(x, y, w, h, turns),
        turns,
        (math.floor(left), math.floor(top)),
        (width, height),
        (anchor[0], 1 - anchor[1]) if anchor else CENTRE,
        triangle_mesh(*(_numbers(entry.get(n, "")) for n in ("verticesUV", "triangles"))),
    )
