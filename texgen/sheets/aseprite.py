"""Aseprite's tags as animations, and its slices as pivots or sprites: of a file, or of its JSON."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import limits
from ..image.arrays import Pixels
from ..image.aseprite.document import Document, Slice, SliceKey, Tag
from ..names import counted, listed, numbered, unique_names
from ..plain import from_plain
from .animations import merged
from .frames import CENTRE, DURATION, Animation, Box, Frame, Pivot, Sprites
from .frames_json import MOST_PLAYS, check_pivot

MAX_STEPS = 20 * limits.FRAMES  # of all tags together


def document_sprites(
    document: Document, pictures: Sequence[Pixels], name: str, title: str
) -> tuple[Sprites, list[str]]:
    """Frames called `name`, and notes on what is not used. `title` names an untagged animation."""
    unused = [each.name for each in document.layers if not (each.is_shown or each.is_group)]
    notes = [f"hidden and reference layers are left out: {listed(unused)}"] if unused else []
    if len(pictures) == 1 and (cuts := sprite_slices(pictures[0], document.slices)):
        frames = [Frame(key, box.of(pictures[0]), pivot) for key, (box, pivot) in cuts.items()]
        return Sprites(frames), notes + slice_notes(document.slices, pictures[0], cuts)
    names = [f"{name}_{n}" for n in numbered(len(pictures))] if len(pictures) > 1 else [name]
    size = document.header.width, document.header.height
    pivots = slice_pivots(document.slices, range(len(names)), [size] * len(names))
    frames = [Frame(*each) for each in zip(names, pictures, pivots, strict=True)]
    durations = [ms or DURATION for ms in document.durations]
    check_tags(document.tags)
    spans = [(tag, slice(tag.first, tag.last + 1)) for tag in document.tags]
    animations = [tag_animation(tag, names[s], durations[s]) for tag, s in spans if names[s]]
    if empty := [tag.name for tag, span in spans if not names[span]]:
        notes.append(f"these tags have no frames: {listed(empty)}")
    if not animations and len(names) > 1:
        animations = [Animation(title, names, durations)]
    return merged([Sprites(frames, animations)]), notes + slice_notes(document.slices)


def check_tags(tags: Sequence[Tag]) -> None:
    """Raises ValueError before a small file's tags are spelled out into a huge list."""
    passes = (tag.repeat if _is_spelled_out(tag) else 1 for tag in tags)
    if sum(abs(t.last - t.first) * n for t, n in zip(tags, passes, strict=True)) > MAX_STEPS:
        raise ValueError(f"its tags play more than {MAX_STEPS:,} frames")


def tag_animation(tag: Tag, frames: list[str], durations: list[int]) -> Animation:
    repeat = tag.repeat if tag.repeat <= MOST_PLAYS else 0
    plain = {"name": tag.name or "tag", "frames": frames, "durations": durations}
    animation = from_plain(Animation, plain | {"direction": tag.direction, "repeat": repeat})
    if not animation.direction.startswith("pingpong"):
        return animation
    # Aseprite counts each way of a ping-pong as a play, and engines count there and back as one.
    if not _is_spelled_out(tag):
        return replace(animation, repeat=repeat // 2)
    cycle = animation.played()
    steps = cycle * (repeat // 2) + cycle[: len(frames)]
    return Animation(animation.name, [n for n, _ in steps], [ms for _, ms in steps], repeat=1)


def _is_spelled_out(tag: Tag) -> bool:
    """A ping-pong that stops at the far end."""
    return tag.direction.startswith("pingpong") and tag.repeat % 2 == 1 and tag.repeat <= MOST_PLAYS


def slice_pivots(
    slices: Sequence[Slice], numbers: Sequence[int], sizes: Sequence[tuple[int, int]]
) -> list[Pivot]:
    """The pivots of the frames with these numbers and sizes, from the first slice that has any."""
    holder = _pivot_slice(slices)
    keys = sorted((k for k in holder.keys if k.pivot), key=lambda k: k.frame) if holder else []
    latest = np.searchsorted([key.frame for key in keys], numbers, "right") - 1
    return [
        _pivot(keys[at], Box(0, 0, *size)) if at >= 0 else CENTRE
        for at, size in zip(latest, sizes, strict=True)
    ]


def _pivot_slice(slices: Sequence[Slice]) -> Slice | None:
    return next((each for each in slices if any(key.pivot for key in each.keys)), None)


def _pivot(key: SliceKey, within: Box) -> Pivot:
    if key.pivot is None:
        return CENTRE
    x, y = key.bounds[0] + key.pivot[0] - within.x, key.bounds[1] + key.pivot[1] - within.y
    check_pivot(pivot := (x / within.w, y / within.h))
    return pivot


def sprite_slices(pixels: Pixels, slices: Sequence[Slice]) -> dict[str, tuple[Box, Pivot]]:
    """A still's slices by name, if they mark its sprites; none if they are hit boxes or the like.

    Sprites are several, and most of them hold their art whole.
    """
    (height, width), found = pixels.shape[:2], []
    for name, keys in slices:
        for key in (key for key in keys[:1] if key.frame == 0):
            x, y, w, h = key.bounds
            left, top = max(0, x), max(0, y)
            box = Box(left, top, min(x + w, width) - left, min(y + h, height) - top)
            if min(box.w, box.h) > 0:
                found.append((name or "slice", box, _pivot(key, box)))
    if len(found) < 2:
        return {}
    if len(found) > limits.FRAMES or sum(b.w * b.h for _, b, _ in found) > limits.FRAME_PIXELS:
        raise ValueError("its slices are too many, or too large")
    art, boxes = _art(pixels), [box for _, box, _ in found]
    loose = _outside(art, boxes)
    sliced = art.sum() - loose.sum()
    if any(box.of(art).sum() == sliced for box in boxes):
        return {}
    if sum(_cuts_through(box, art, loose) for box in boxes) >= len(boxes) / 2:
        return {}
    names = unique_names(name for name, _, _ in found)
    return {name: (box, pivot) for name, (_, box, pivot) in zip(names, found, strict=True)}


def _art(pixels: Pixels) -> Pixels:
    """(h, w): what is visible; or, on an opaque canvas, what is not of its corner's colour."""
    visible = pixels[..., 3] > 0
    return np.asarray((pixels != pixels[0, 0]).any(2) if visible.all() else visible)


def _outside(art: Pixels, boxes: Sequence[Box]) -> Pixels:
    loose = art.copy()
    for box in boxes:
        box.of(loose)[:] = False
    return loose


def _cuts_through(box: Box, art: Pixels, loose: Pixels) -> bool:
    """Whether art runs across its edge into a place that no slice covers."""
    x, y, w, h = box
    for inner, outer, top, left, high, wide in (
        (art, loose, y, x, h, w),
        (art.T, loose.T, x, y, w, h),
    ):
        for edge, beyond in ((top, top - 1), (top + high - 1, top + high)):
            if 0 <= beyond < len(inner) and (inner[edge] & outer[beyond])[left : left + wide].any():
                return True
    return False


def slice_notes(
    slices: Sequence[Slice],
    pixels: Pixels | None = None,
    cuts: dict[str, tuple[Box, Pivot]] | None = None,
) -> list[str]:
    """What is lost: the art outside these `cuts` of the `pixels`, or else the slices themselves."""
    if pixels is not None and cuts:
        lost = _outside(_art(pixels), [box for box, _ in cuts.values()]).sum()
        phrases = "pixel lies in no slice, and is", "pixels lie in no slice, and are"
        return [f"{counted(lost, *phrases)} left out"] if lost else []
    holder = _pivot_slice(slices)
    unused = [each.name for each in slices if each is not holder]
    return [f"these slices mark no sprites, and are not used: {listed(unused)}"] if unused else []
