"""Cut an atlas's frames from its pages: upright, untrimmed, and free of their neighbours."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import Option, TexgenError
from ...image.arrays import Floats, Mask, Pixels, at_depth, unpremultiplied
from ...image.blending import composite
from ...names import unique_names
from ...progress import SILENT, Progress
from ..animations import animations_of, merged, without_icon_sets
from ..aseprite import slice_notes, sprite_slices
from ..frames import Box, Frame, Sprites, check_amount
from ..frames_json import Record
from .regions import Atlas, Region, without_picture_suffix

TRIANGLE_OVERDRAW = 64  # how many times a mesh's triangles' bounds may cover its frame


def check_size(atlas: Atlas) -> None:
    """Refuse too many frames or pixels, before any page is read."""
    parts = [part for region in atlas.regions for part in (region, *region.layers)]
    area = sum(max(max(1, r.size[0]) * max(1, r.size[1]), r.box.w * r.box.h) for r in parts)
    check_amount(atlas.files[0], len(atlas.regions), area)


def atlas_frames(atlas: Atlas, pages: list[Pixels], progress: Progress = SILENT) -> Sprites:
    """`pages` are the pixels of its images. Slices that prove to be sprites become its regions."""
    where = atlas.files[0]
    pages = [unpremultiplied(p) if i in atlas.premultiplied else p for i, p in enumerate(pages)]
    for part in (part for region in atlas.regions for part in (region, *region.layers)):
        _check_inside(part, pages[part.page], str(where))
    if atlas.slices:
        _apply_slices(atlas, pages)
    for note in atlas.notes:
        progress.note(f"{where}: {note}.")
    masks = _interlocked_masks(atlas.regions, pages) if atlas.may_interlock else {}
    keys = unique_names(region.key for region in atlas.regions)
    found = {
        key: Frame(key, _drawn(region, pages, masks.get((region.page, region.box))), region.pivot)
        for key, region in zip(keys, atlas.regions, strict=True)
    }
    if atlas.record and _record_covers_atlas(atlas.record, atlas):
        return atlas.record.applied(found)
    stems = unique_names(map(without_picture_suffix, keys))
    names = dict(zip(keys, stems, strict=True))
    animations = [
        replace(each, frames=[names[key] for key in each.frames if key in names])
        for each in atlas.animations
    ]
    frames = [replace(frame, name=names[key]) for key, frame in found.items()]
    title = where.name.partition(".atlas")[0] if ".atlas" in where.name else where.stem
    played = [each for each in animations if each.frames]
    if played:
        return merged([Sprites(frames, played)])
    return merged([without_icon_sets(Sprites(frames, animations_of(stems, title)))])


def _record_covers_atlas(record: Record, atlas: Atlas) -> bool:
    """False if regions were added since. An animation may repeat a frame under another key."""
    keys = {entry.key for entry in record.frames}
    known = {(region.page, region.box) for region in atlas.regions if region.key in keys}
    played = {key for each in atlas.animations for key in each.frames}
    return all(
        region.key in keys or (region.key in played and (region.page, region.box) in known)
        for region in atlas.regions
    )


def _check_inside(region: Region, page: Pixels, where: str) -> None:
    x, y, w, h = region.box
    if min(x, y, w, h, *region.size) < 0 or x + w > page.shape[1] or y + h > len(page):
        raise TexgenError(
            f"{where}: {region.key} lies outside the {page.shape[1]}x{len(page)} sheet; give ",
            Option("cell"),
            " to ignore the atlas",
        )
    if region.mesh is not None:
        bounds = np.minimum(np.ptp(region.mesh, axis=1), (w, h))
        if bounds.prod(1).sum() > TRIANGLE_OVERDRAW * w * h:
            raise TexgenError(f"{where}: the polygon of {region.key} is damaged")


def _apply_slices(atlas: Atlas, pages: list[Pixels]) -> None:
    still, slices, atlas.slices = atlas.regions[0], atlas.slices, []
    pixels = _drawn(still, pages, None)
    try:
        cuts = sprite_slices(pixels, slices)
    except ValueError as error:
        raise TexgenError(f"{atlas.files[0]}: the atlas is damaged ({error})") from error
    atlas.notes += slice_notes(slices, pixels, cuts)
    if cuts:
        atlas.regions[:1] = [
            replace(_cropped(still, box), key=key, pivot=pivot)
            for key, (box, pivot) in cuts.items()
        ]


def _cropped(region: Region, crop: Box) -> Region:
    """The part of its frame that lies in `crop`."""
    box, (left, top) = region.box, (region.corner[0] - crop.x, region.corner[1] - crop.y)
    if not region.turns:
        x, y = min(max(0, -left), box.w), min(max(0, -top), box.h)
        w, h = max(0, min(box.w, crop.w - left) - x), max(0, min(box.h, crop.h - top) - y)
        box, left, top = Box(box.x + x, box.y + y, w, h), left + x, top + y
    layers = tuple(_cropped(layer, crop) for layer in region.layers)
    return replace(region, box=box, corner=(left, top), size=(crop.w, crop.h), layers=layers)


def _drawn(region: Region, pages: list[Pixels], mask: Mask | None) -> Pixels:
    part = region.box.of(pages[region.page])
    if region.mesh is not None:
        mask = _rasterised(region.mesh, region.box)
    part = np.rot90(part if mask is None else part * mask[..., None], region.turns)
    (left, top), (width, height) = region.corner, region.size
    canvas = np.zeros((max(1, height), max(1, width), 4), part.dtype)
    # Some packers count their padding in, so a part may overhang its canvas.
    part = part[max(0, -top) :, max(0, -left) :]
    target = canvas[max(0, top) :, max(0, left) :][: len(part), : part.shape[1]]
    target[:] = part[: len(target), : target.shape[1]]
    for layer in region.layers:  # Aseprite's export has applied their opacity, but not their mode
        over = _drawn(replace(layer, size=region.size), pages, None)
        composite(canvas := at_depth(canvas, 8), at_depth(over, 8), layer.blend)
    return canvas


def _rasterised(mesh: Floats, box: Box) -> Mask:
    """(h, w): the pixels of the box whose centres lie in a triangle, or on its edge."""
    mask = np.zeros((box.h, box.w), bool)
    for corners in mesh - (box.x + 0.5, box.y + 0.5):
        left, top = np.ceil(corners.min(0)).clip(0, (box.w, box.h)).astype(int)
        right, bottom = (np.floor(corners.max(0)) + 1).clip(0, (box.w, box.h)).astype(int)
        y, x = np.arange(top, bottom)[:, None], np.arange(left, right)
        a, b, c = (
            (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
            for (x0, y0), (x1, y1) in zip(corners, corners[[1, 2, 0]], strict=True)
        )
        inside = ((a >= 0) & (b >= 0) & (c >= 0)) | ((a <= 0) & (b <= 0) & (c <= 0))
        mask[top:bottom, left:right] |= inside
    return mask


def _interlocked_masks(
    regions: Sequence[Region], pages: list[Pixels]
) -> dict[tuple[int, Box], Mask]:
    """By page and box, for boxes that overlap: the pixels that are not a neighbour's.

    A connected component is a neighbour's if it fits that one's box, and either does not fit this
    one, or fills the other from edge to edge.
    """
    masks = {}
    for number, page in enumerate(pages):
        boxes = list({region.box for region in regions if region.page == number})
        covered = np.zeros(page.shape[:2], bool)
        for box in boxes:
            box.of(covered)[:] = True
        if covered.sum() == sum(box.w * box.h for box in boxes):
            continue
        from scipy import ndimage

        labels, _ = ndimage.label(page[..., 3] > 0, np.ones((3, 3)))
        spans = [(x.start, y.start, -x.stop, -y.stop) for y, x in ndimage.find_objects(labels)]
        edges = np.array([(x, y, -x - w, -y - h) for x, y, w, h in boxes])
        for i, box in enumerate(boxes):
            own = box.of(labels)
            present, foreign = np.unique(own[own > 0]), []
            for label in present:
                slack = np.array(spans[label - 1]) - edges  # (boxes, 4); none negative if it fits
                fits = slack.min(1) >= 0
                fills = fits & (slack.max(1) <= 1)
                if (fits.any() and not fits[i]) or (fills.any() and not fills[i]):
                    foreign.append(label)
            if 0 < len(foreign) < len(present):  # a region may also name a part of another
                masks[number, box] = ~np.isin(own, foreign)
    return masks
