"""Read a sheet by the atlas beside it: JSON as TexturePacker and Aseprite write it, or XML."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..errors import TexgenError
from ..image.arrays import Pixels
from ..names import unique_names
from ..plain import from_plain
from .animations import animations_of, merged
from .frames import CENTRE, DURATION, Animation, Box, Frame, Pivot, Sprites, check_amount
from .frames_json import Record, check_animation, check_pivot

SUFFIXES = (".json", ".xml", ".paper2dsprites")
_XML_NAMES = {"width": "w", "height": "h", "frameWidth": "oW", "frameHeight": "oH", "r": "rotated"}
_LARGEST = 200_000_000  # bytes

_PICTURE_SUFFIX = re.compile(r"\.(png|gif|jpe?g|bmp|tga|webp|psd|ase|aseprite)$", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    """box: on the page, as it lies there. corner: of that part on the frame's canvas, of `size`."""

    key: str
    page: int
    box: Box
    is_turned: bool
    corner: tuple[int, int]
    size: tuple[int, int]
    pivot: Pivot = CENTRE


@dataclass
class Atlas:
    """files: all that it was read from. animations: by the regions' keys. record: texgen's own."""

    files: list[Path]
    images: list[Path]
    regions: list[Region] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)
    record: Record | None = None


def find_atlas(path: Path) -> Atlas | None:
    """Of a sheet, or of an atlas file itself. Other kinds of JSON and XML are no atlas."""
    if path.suffix.lower() in SUFFIXES:
        if atlas := _read(path, None):
            return atlas
        raise TexgenError(f"{path}: not an atlas that texgen reads")
    for suffix in (*SUFFIXES, *map(str.upper, SUFFIXES)):
        for beside in (f"{stem}{suffix}" for stem in (os.path.splitext(path)[0], path)):
            if os.path.isfile(beside) and (atlas := _read(Path(beside), path)):
                return atlas
    return None


def _read(path: Path, image: Path | None) -> Atlas | None:
    try:
        if path.stat().st_size > _LARGEST:
            raise ValueError("it is too large")
        atlas = Atlas([path], [])
        if path.suffix.lower() == ".xml":
            _add_xml(atlas, ElementTree.fromstring(path.read_bytes().lstrip()))
        else:
            _add_json(atlas, json.loads(path.read_bytes()), path)
        for animation in atlas.animations:
            check_animation(animation)
        for region in atlas.regions:
            check_pivot(region.pivot)
    except OSError as error:
        raise TexgenError(f"{error.filename}: {error.strerror}") from error
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        SyntaxError,
        RecursionError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise TexgenError(
            f"{path}: the atlas is damaged ({cause}); mend it, or give --cell"
        ) from error
    if not atlas.regions:
        return None
    # Sheets get renamed, and their atlases go on naming the old file.
    if image and (len(atlas.images) == 1 or image not in atlas.images):
        atlas.images[0] = image
    elif not atlas.images[0].is_file():
        atlas.images[0] = path.with_suffix(".png")
    return atlas


def _beside(atlas: Atlas, name: object) -> Path:
    """Only ever in the atlas's own folder, whatever the file says."""
    return atlas.files[0].parent / re.split(r"[/\\]", str(name))[-1].replace("\0", "")


def _add_json(atlas: Atlas, document: Any, path: Path) -> None:
    listed = isinstance(document, dict) and (document.get("frames") or document.get("textures"))
    first = (
        next(iter(listed.values() if isinstance(listed, dict) else listed))
        if listed and isinstance(listed, dict | list)
        else None
    )
    if not isinstance(first, dict) or not first.keys() & {"frame", "frames"}:
        return
    meta = document.get("meta") or {}
    for texture in document.get("textures") or [document]:
        listed = texture["frames"]
        entries = (
            list(listed.items())
            if isinstance(listed, dict)
            else [(each.get("filename"), each) for each in listed]
        )
        atlas.images.append(_beside(atlas, texture.get("image") or meta.get("image", "")))
        keys = unique_names(str(i if key is None else key) for i, (key, _) in enumerate(entries))
        regions = [
            _json_region(key, len(atlas.images) - 1, each)
            for key, (_, each) in zip(keys, entries, strict=True)
        ]
        atlas.regions += _with_slice_pivots(regions, meta.get("slices") or [])
        timing = {
            key: int(each.get("duration") or DURATION)
            for key, (_, each) in zip(keys, entries, strict=True)
        }
        atlas.animations += _animations(document, timing, path.stem, "duration" in entries[0][1])
    if "texgen" in meta and not atlas.record:
        atlas.record = Record.from_plain(meta["texgen"])
    for name in meta.get("related_multi_packs") or []:
        if (other := _beside(atlas, name)) not in atlas.files:
            atlas.files.append(other)
            _add_json(atlas, json.loads(other.read_bytes()), other)


def _json_region(key: str, page: int, entry: Mapping[str, Any]) -> Region:
    x, y, w, h = (int(entry["frame"][side]) for side in "xywh")
    part, size = entry.get("spriteSourceSize") or {}, entry.get("sourceSize") or {}
    pivot = entry.get("anchor") or entry.get("pivot")
    return Region(
        key,
        page,
        Box(x, y, h, w) if entry.get("rotated") else Box(x, y, w, h),
        bool(entry.get("rotated")),
        (int(part.get("x", 0)), int(part.get("y", 0))),
        (int(size.get("w", w)), int(size.get("h", h))),
        (float(pivot["x"]), float(pivot["y"])) if pivot else CENTRE,
    )


def _with_slice_pivots(regions: list[Region], slices: list[Any]) -> list[Region]:
    """Aseprite keeps a pivot in a slice: in pixels from its corner, and from some frame onwards."""
    keyed = next(
        (
            [k for k in each["keys"] if "pivot" in k]
            for each in slices
            if any("pivot" in k for k in each["keys"])
        ),
        [],
    )
    starts = {int(key["frame"]): key for key in keyed}
    moved, key = [], None
    for i, region in enumerate(regions):
        if key := starts.get(i, key):
            x, y = (
                (key["bounds"][a] + key["pivot"][a]) / n
                for a, n in zip("xy", region.size, strict=True)
            )
            region = replace(region, pivot=(x, y))
        moved.append(region)
    return moved


def _animations(
    document: Any, timing: dict[str, int], stem: str, is_timed: bool
) -> Iterator[Animation]:
    keys, tags = list(timing), (document.get("meta") or {}).get("frameTags") or []
    for tag in tags:
        first, last = int(tag["from"]), int(tag["to"])
        if not 0 <= first <= last < len(keys):
            raise ValueError(f"its tag {tag['name']!r:.40} runs to frame {last} of {len(keys)}")
        own = keys[first : last + 1]
        plain = {"name": str(tag["name"]), "frames": own, "durations": [timing[key] for key in own]}
        yield from_plain(
            Animation,
            plain
            | {"direction": tag.get("direction", "forward"), "repeat": int(tag.get("repeat", 0))},
        )
    if is_timed and not tags and len(keys) > 1:
        yield Animation(stem, keys, list(timing.values()))
    for name, listed in (document.get("animations") or {}).items():
        if listed:
            yield Animation(name, list(listed), [timing[key] for key in listed])


def _add_xml(atlas: Atlas, root: ElementTree.Element) -> None:
    """Starling's and Kenney's SubTexture, and TexturePacker's own sprite."""
    atlas.images.append(_beside(atlas, root.get("imagePath", "")))
    elements = [
        each for each in root.iter() if each.tag.rpartition("}")[2] in ("SubTexture", "sprite")
    ]
    keys = unique_names(
        each.get("name") or each.get("n") or str(i) for i, each in enumerate(elements)
    )
    for key, element in zip(keys, elements, strict=True):
        said = {_XML_NAMES.get(name, name): value for name, value in element.attrib.items()}
        box = Box(*(round(float(said[side])) for side in "xywh"))
        is_turned = said.get("rotated") in ("true", "y")
        upright = (box.h, box.w) if is_turned else (box.w, box.h)
        corner = [
            round(float(said.get(f"o{a}", 0)) - float(said.get(f"frame{a}", 0))) for a in "XY"
        ]
        w, h = (
            round(float(said.get(name, n))) or n
            for name, n in zip(("oW", "oH"), upright, strict=True)
        )
        x, y = (
            float(said[f"pivot{a}"]) / n if f"pivot{a}" in said else float(said.get(f"p{a}", 0.5))
            for a, n in zip("XY", (w, h), strict=True)
        )
        atlas.regions.append(Region(key, 0, box, is_turned, (corner[0], corner[1]), (w, h), (x, y)))


def atlas_frames(atlas: Atlas, pages: list[Pixels]) -> Sprites:
    """Each on its whole canvas, upright. `pages` are the pixels of the atlas's images."""
    where = atlas.files[0]
    check_amount(where, len(atlas.regions), sum(abs(r.size[0] * r.size[1]) for r in atlas.regions))
    keys = unique_names(region.key for region in atlas.regions)
    found = {
        key: Frame(key, _canvas(region, pages[region.page], str(where)), region.pivot)
        for key, region in zip(keys, atlas.regions, strict=True)
    }
    if atlas.record and _knows_all(atlas.record, atlas):
        return atlas.record.applied(found)
    names = dict(
        zip(keys, unique_names(_PICTURE_SUFFIX.sub("", key) or key for key in keys), strict=True)
    )
    animations = [
        replace(each, frames=[names[key] for key in each.frames]) for each in atlas.animations
    ]
    frames = [replace(frame, name=names[key]) for key, frame in found.items()]
    return merged([Sprites(frames, animations or animations_of(list(names.values()), where.stem))])


def _knows_all(record: Record, atlas: Atlas) -> bool:
    """Or the atlas was added to since. An animation may repeat a frame under another key."""
    keys = {entry.key for entry in record.frames}
    known = {(region.page, region.box) for region in atlas.regions if region.key in keys}
    played = {key for each in atlas.animations for key in each.frames}
    return all(
        region.key in keys or (region.key in played and (region.page, region.box) in known)
        for region in atlas.regions
    )


def _canvas(region: Region, page: Pixels, where: str) -> Pixels:
    x, y, w, h = region.box
    if min(x, y, w, h, *region.size) < 0 or x + w > page.shape[1] or y + h > len(page):
        raise TexgenError(
            f"{where}: {region.key} lies outside the {page.shape[1]}x{len(page)} sheet; "
            "give --cell to ignore the atlas"
        )
    part = np.rot90(region.box.of(page)) if region.is_turned else region.box.of(page)
    (left, top), (width, height) = region.corner, region.size
    canvas = np.zeros((max(1, height), max(1, width), 4), page.dtype)
    # Some packers count their padding in, so a part may overhang its canvas.
    part = part[max(0, -top) :, max(0, -left) :]
    room = canvas[max(0, top) :, max(0, left) :][: len(part), : part.shape[1]]
    room[:] = part[: len(room), : room.shape[1]]
    return canvas
