"""Cut out the frames that an atlas describes."""

import re
from dataclasses import replace

import numpy as np

from ..errors import TexgenError
from ..material import Pixels
from ..sheets.frames import Frame, Sprites, check_amount
from ..sheets.naming import animations_of, distinct, merged
from ..sheets.record import Record
from .atlases import Atlas, Region

_PICTURE_SUFFIX = re.compile(r"\.(png|gif|jpe?g|bmp|tga|webp|psd|ase|aseprite)$", re.IGNORECASE)


def atlas_frames(atlas: Atlas, pages: list[Pixels]) -> Sprites:
    """Each on its whole canvas, upright. `pages` are the pixels of the atlas's images."""
    where = atlas.files[0]
    check_amount(where, len(atlas.regions), sum(abs(r.size[0] * r.size[1]) for r in atlas.regions))
    keys = distinct(region.key for region in atlas.regions)
    found = {
        key: Frame(key, _canvas(region, pages[region.page], str(where)), region.pivot)
        for key, region in zip(keys, atlas.regions, strict=True)
    }
    if atlas.record and _knows_all(atlas.record, atlas):
        return atlas.record.applied(found)
    names = dict(
        zip(keys, distinct(_PICTURE_SUFFIX.sub("", key) or key for key in keys), strict=True)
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
