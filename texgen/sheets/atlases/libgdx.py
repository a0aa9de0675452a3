"""The text atlas of libGDX and Spine: with `xy` and `size`, or since Spine 4 with `bounds`."""

import re
from collections.abc import Iterator

from .regions import Atlas, Region, stored_box

Fields = dict[str, list[str]]
_DEGREES = {"true": "90", "false": "0"}


def parse(atlas: Atlas, data: bytes) -> None:
    text = data.decode("utf-8-sig", "replace")
    if not re.search(r"^[ \t]*(xy|bounds)[ \t]*:", text, re.MULTILINE):
        return
    found, ranks, page = [], dict[str, int](), 0
    for is_page, name, fields in _entries(text):
        if is_page:
            page = atlas.add_page(name)
            if fields.get("pma") == ["true"]:
                atlas.premultiplied.add(page)
            continue
        # The packer moves the number that ends a file's name into `index`.
        (index,) = _numbers(fields, "index", [-1])
        region = _region(name if index < 0 else f"{name}_{index}", page, fields)
        found.append((ranks.setdefault(name, len(ranks)), index, region))
    atlas.regions += [region for *_, region in sorted(found, key=lambda each: each[:2])]
    atlas.may_interlock = True  # Spine keeps its polygons in the skeleton


def _entries(text: str) -> Iterator[tuple[bool, str, Fields]]:
    """(is a page, name, fields). A page is the first name, and each name after an empty line."""
    entry: tuple[bool, str, Fields] | None = None
    is_page = True
    for line in map(str.strip, text.splitlines()):
        key, colon, values = line.partition(":")
        if colon and entry:
            entry[2][key.strip()] = [value.strip() for value in values.split(",")]
        elif line and not colon:
            if entry:
                yield entry
            entry, is_page = (is_page, line, {}), False
        elif not line:
            is_page = True
    if entry:
        yield entry


def _numbers(fields: Fields, name: str, default: list[int] | None = None) -> list[int]:
    return default if default and name not in fields else [int(n) for n in fields[name]]


def _region(key: str, page: int, fields: Fields) -> Region:
    if "bounds" in fields:
        x, y, w, h = _numbers(fields, "bounds")
    else:
        x, y, w, h = _numbers(fields, "xy") + _numbers(fields, "size")
    older = _numbers(fields, "offset", [0, 0]) + _numbers(fields, "orig", [w, h])
    left, bottom, width, height = _numbers(fields, "offsets", older)
    (rotation,) = fields.get("rotate", ["0"])
    quarters, rest = divmod(int(_DEGREES.get(rotation, rotation)), 90)
    if rest:
        raise ValueError(f"{key!r:.40} is turned by {rotation} degrees")
    # It was turned anticlockwise, and its offset is from the bottom left.
    size = width or w, height or h
    corner = left, size[1] - bottom - h
    return Region(key, page, stored_box(x, y, w, h, quarters), -quarters % 4, corner, size)
