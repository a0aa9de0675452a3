"""Read a sheet by its atlas file: TexturePacker's and Aseprite's JSON, or Starling's XML."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..errors import Option, TexgenError
from ..image.arrays import Pixels
from ..names import unique_names
from ..plain import from_plain
from .animations import animations_of, merged
from .frames import CENTRE, DURATION, Animation, Box, Frame, Pivot, Sprites, check_amount
from .frames_json import Record, check_animation, check_pivot

SUFFIXES = (".json", ".xml", ".paper2dsprites")
_XML_NAMES = {"width": "w", "height": "h", "frameWidth": "oW", "frameHeight": "oH", "r": "rotated"}
_MAX_FILE_BYTES = 200_000_000  # bytes

_PICTURE_SUFFIX = re.compile(r"\.(png|gif|jpe?g|bmp|tga|webp|psd|ase|aseprite)$", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    """One frame of an atlas.

    box: its trimmed rectangle on the page, as stored there (rotated, if `is_rotated`).
    corner: that rectangle's offset on the untrimmed frame, whose width and height are `size`.
    """

    key: str
    page: int
    box: Box
    is_rotated: bool
    corner: tuple[int, int]
    size: tuple[int, int]
    pivot: Pivot = CENTRE


@dataclass
class Atlas:
    """A parsed atlas.

    files: the atlas files that were read. images: its pages.
    animations: their frames are the regions' keys.
    record: texgen's own metadata, if texgen wrote it.
    """

    files: list[Path]
    images: list[Path]
    regions: list[Region] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)
    record: Record | None = None


def find_atlas(path: Path) -> Atlas | None:
    """The atlas beside a sheet, or in an atlas file. Unrelated JSON or XML gives None."""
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
        if path.stat().st_size > _MAX_FILE_BYTES:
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
            f"{path}: the atlas is damaged ({cause}); fix it, or give ", Option("cell")
        ) from error
    if not atlas.regions:
        return None
    # Sheets get renamed, and their atlases go on naming the old file.
    if image and (len(atlas.images) == 1 or image not in atlas.images):
        atlas.images[0] = image
    elif not atlas.images[0].is_file():
        atlas.images[0] = path.with_suffix(".png")
    return atlas


def _sibling_path(atlas: Atlas, name: object) -> Path:
    """The file of that name in the atlas's own folder. Any folders in the name are ignored."""
    return atlas.files[0].parent / re.split(r"[/\\]", str(name))[-1].replace("\0", "")


def _add_json(atlas: Atlas, document: Any, path: Path) -> None:
    items = isinstance(document, dict) and (document.get("frames") or document.get("textures"))
    if not (items and isinstance(items, dict | list)):
        return
    first = next(iter(items.values() if isinstance(items, dict) else items))
    if not isinstance(first, dict) or not first.keys() & {"frame", "frames"}:
        return
    meta = document.get("meta") or {}
    for texture in document.get("textures") or [document]:
        items = texture["frames"]
        if isinstance(items, dict):
            entries = list(items.items())
        else:
            entries = [(each.get("filename"), each) for each in items]
        atlas.images.append(_sibling_path(atlas, texture.get("image") or meta.get("image", "")))
        keys = unique_names(str(i if key is None else key) for i, (key, _) in enumerate(entries))
        by_key = {key: each for key, (_, each) in zip(keys, entries, strict=True)}
        regions = [_json_region(key, len(atlas.images) - 1, each) for key, each in by_key.items()]
        atlas.regions += _with_slice_pivots(regions, meta.get("slices") or [])
        timing = {key: int(each.get("duration") or DURATION) for key, each in by_key.items()}
        atlas.animations += _animations(document, timing, path.stem, "duration" in entries[0][1])
    if "texgen" in meta and not atlas.record:
        atlas.record = Record.from_plain(meta["texgen"])
    for name in meta.get("related_multi_packs") or []:
        if (other := _sibling_path(atlas, name)) not in atlas.files:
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
    pivot_keys = ([key for key in each["keys"] if "pivot" in key] for each in slices)
    starts = {int(key["frame"]): key for key in next(filter(None, pivot_keys), [])}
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
        tagged = keys[first : last + 1]
        durations = [timing[key] for key in tagged]
        plain: dict[str, object] = {
            "name": str(tag["name"]),
            "frames": tagged,
            "durations": durations,
        }
        plain |= {"direction": tag.get("direction", "forward"), "repeat": int(tag.get("repeat", 0))}
        yield from_plain(Animation, plain)
    if is_timed and not tags and len(keys) > 1:
        yield Animation(stem, keys, list(timing.values()))
    for name, items in (document.get("animations") or {}).items():
        if items:
            yield Animation(name, list(items), [timing[key] for key in items])


def _add_xml(atlas: Atlas, root: ElementTree.Element) -> None:
    """Starling's and Kenney's SubTexture, and TexturePacker's own sprite."""
    atlas.images.append(_sibling_path(atlas, root.get("imagePath", "")))
    elements = [
        each for each in root.iter() if each.tag.rpartition("}")[2] in ("SubTexture", "sprite")
    ]
    keys = unique_names(
        each.get("name") or each.get("n") or str(i) for i, each in enumerate(elements)
    )
    for key, element in zip(keys, elements, strict=True):
        attributes = {_XML_NAMES.get(name, name): value for name, value in element.attrib.items()}
        box = Box(*(round(float(attributes[side])) for side in "xywh"))
        is_rotated = attributes.get("rotated") in ("true", "y")
        upright = (box.h, box.w) if is_rotated else (box.w, box.h)
        left, top = [
            round(float(attributes.get(f"o{a}", 0)) - float(attributes.get(f"frame{a}", 0)))
            for a in "XY"
        ]
        w, h = (
            round(float(attributes.get(name, n))) or n
            for name, n in zip(("oW", "oH"), upright, strict=True)
        )
        x, y = (
            float(attributes[f"pivot{a}"]) / n
            if f"pivot{a}" in attributes
            else float(attributes.get(f"p{a}", 0.5))
            for a, n in zip("XY", (w, h), strict=True)
        )
        atlas.regions.append(Region(key, 0, box, is_rotated, (left, top), (w, h), (x, y)))


def atlas_frames(atlas: Atlas, pages: list[Pixels]) -> Sprites:
    """The atlas's frames, untrimmed and unrotated. `pages` are the pixels of its images."""
    where = atlas.files[0]
    check_amount(where, len(atlas.regions), sum(abs(r.size[0] * r.size[1]) for r in atlas.regions))
    keys = unique_names(region.key for region in atlas.regions)
    found = {
        key: Frame(key, _untrimmed(region, pages[region.page], str(where)), region.pivot)
        for key, region in zip(keys, atlas.regions, strict=True)
    }
    if atlas.record and _record_covers_atlas(atlas.record, atlas):
        return atlas.record.applied(found)
    stems = unique_names(_PICTURE_SUFFIX.sub("", key) or key for key in keys)
    names = dict(zip(keys, stems, strict=True))
    animations = [
        replace(each, frames=[names[key] for key in each.frames]) for each in atlas.animations
    ]
    frames = [replace(frame, name=names[key]) for key, frame in found.items()]
    return merged([Sprites(frames, animations or animations_of(stems, where.stem))])


def _record_covers_atlas(record: Record, atlas: Atlas) -> bool:
    """False if regions were added since. An animation may repeat a frame under another key."""
    keys = {entry.key for entry in record.frames}
    known = {(region.page, region.box) for region in atlas.regions if region.key in keys}
    played = {key for each in atlas.animations for key in each.frames}
    return all(
        region.key in keys or (region.key in played and (region.page, region.box) in known)
        for region in atlas.regions
    )


def _untrimmed(region: Region, page: Pixels, where: str) -> Pixels:
    x, y, w, h = region.box
    if min(x, y, w, h, *region.size) < 0 or x + w > page.shape[1] or y + h > len(page):
        raise TexgenError(
            f"{where}: {region.key} lies outside the {page.shape[1]}x{len(page)} sheet; give ",
            Option("cell"),
            " to ignore the atlas",
        )
    part = np.rot90(region.box.of(page)) if region.is_rotated else region.box.of(page)
    (left, top), (width, height) = region.corner, region.size
    canvas = np.zeros((max(1, height), max(1, width), 4), page.dtype)
    # Some packers count their padding in, so a part may overhang its canvas.
    part = part[max(0, -top) :, max(0, -left) :]
    target = canvas[max(0, top) :, max(0, left) :][: len(part), : part.shape[1]]
    target[:] = part[: len(target), : target.shape[1]]
    return canvas
