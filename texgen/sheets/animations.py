"""Infer animations from frame names, and merge sets of frames."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..image.arrays import Pixels, at_depth
from ..names import unique_names
from .frames import DURATION, Animation, Frame, Sprites

MIN_ICONS = 13  # fewer numbered pictures are an animation, however they look
COMPARED_FRAMES = 48
THUMBNAIL = 24  # pixels
# The change from one frame to the next, over that between any two. In no order, it is 1.
SMOOTH_STEP, ONE_INK_STEP, CYCLING_STEP = 0.65, 0.85, 1.15
SHARED_COLOURS = 0.58  # from frame to frame, that show one figure: less loops more icon sets

_NUMBERED = re.compile(r"(?P<action>.*?)[-_ .]*\(?(?P<number>[0-9]+)\)?")
# Adobe Animate appends four digits to a symbol's name, even to one that ends in a digit.
_ANIMATE_NUMBERED = re.compile(r"(?P<action>.*[^-_ .0-9][-_ ]?0?[1-9][0-9]?)(?P<number>0[0-9]{3})")
_GENERIC_NAMES = {"", "frame", "sprite", "image", "img"}


def animations_of(names: Sequence[str], default_name: str) -> list[Animation]:
    """`walk_1, walk_2` and `walk/1, walk/2` both give `walk`. Bare numbers give `default_name`."""
    groups: dict[tuple[str, str], list[tuple[int, str]]] = {}
    present = set() if any(name.endswith("9999") for name in names) else set(names)
    for name in names:
        folder, _, stem = name.rpartition("/")
        match = _ANIMATE_NUMBERED.fullmatch(stem)
        if not (match and {f"{name[:-4]}0000", f"{name[:-4]}0001"} & present):
            match = _NUMBERED.fullmatch(stem)
        if match:
            number = int(match["number"][-18:])
            groups.setdefault((folder, match["action"]), []).append((number, name))
    groups = {key: each for key, each in groups.items() if len(each) > 1 or each[0][0] <= 1}
    folders = Counter(folder for folder, _ in groups)
    found = []
    for (folder, action), numbered in groups.items():
        if action.casefold() in _GENERIC_NAMES or (folder and folders[folder] == 1):
            title = folder or default_name
        else:
            title = f"{folder}/{action}" if folder else action
        frames = [name for _, name in sorted(numbered)]
        found.append(Animation(title, frames, [DURATION] * len(frames)))
    return found


def with_added(known: Sprites, added: Sequence[Frame]) -> tuple[Sprites, list[str]]:
    """A recorded set, with those new frames that continue an animation's numbers, as `walk_4` does.

    Also the names of those that are numbered like its animated frames, but fit no one animation.
    """
    frames, animations, unplaced = list(known.frames), list(known.animations), []
    for frame in added:
        action, number = _numbering(frame.name)
        steps = [[_numbering(name) for name in each.frames] for each in animations if action]
        alike = [i for i, each in enumerate(steps) if any(own == action for own, _ in each)]
        alike = [i for i in alike if animations[i].name == action] or alike
        if not alike:
            continue
        each, numbers = animations[alike[0]], [n for _, n in steps[alike[0]]]
        if alike[1:] or numbers != sorted(numbers) or frame.name in {f.name for f in frames}:
            unplaced.append(frame.name)
            continue
        place, names, durations = bisect(numbers, number), list(each.frames), list(each.durations)
        names.insert(place, frame.name)
        durations.insert(place, durations[max(0, place - 1)])
        animations[alike[0]] = replace(each, frames=names, durations=durations)
        frames.append(frame)
    return replace(known, frames=frames, animations=animations), unplaced


def _numbering(name: str) -> tuple[str, int]:
    """What stands before its number, or "" if it has none; and the number."""
    match = _NUMBERED.fullmatch(name)
    return (match["action"] or "/", int(match["number"][-18:])) if match else ("", 0)


def without_icon_sets(sprites: Sprites) -> Sprites:
    by_name = {frame.name: frame for frame in sprites.frames}
    played = [a for a in sprites.animations if not is_icon_set([by_name[n] for n in a.frames])]
    return replace(sprites, animations=played)


def is_icon_set(frames: Sequence[Frame]) -> bool:
    """Whether numbered frames are a collection, and no animation."""
    return len(frames) >= MIN_ICONS and are_unrelated(frames)


def are_unrelated(frames: Sequence[Frame]) -> bool:
    """Whether the frames neither change little by little, nor show one figure in its colours."""
    small = np.stack([_thumbnail(frame) for frame in frames[:COMPARED_FRAMES]])
    flat = small.reshape(len(small), -1).astype(np.int16)
    distances = np.array([np.abs(flat - each).mean(1) for each in flat])
    typical = distances.sum() / (len(flat) * (len(flat) - 1))
    step = np.median(np.diagonal(distances, 1)) / max(typical, 1e-9)
    if not SMOOTH_STEP < step < CYCLING_STEP:
        return False
    # What never changes, such as the plate behind icons, says nothing.
    bins = (small[..., :3] // 32).astype(int) @ [64, 8, 1]
    counts = (small[..., 3] > 0) & (small != np.median(small, 0)).any(3)
    histograms = np.array(
        [
            np.bincount(b[c], minlength=512) / max(1, c.sum())
            for b, c in zip(bins, counts, strict=True)
        ]
    )
    shared = np.minimum(histograms[1:], histograms[:-1]).sum(1)
    is_one_ink = histograms.mean(0).max() > 0.9
    return bool(step > ONE_INK_STEP if is_one_ink else np.median(shared) < SHARED_COLOURS)


def _thumbnail(frame: Frame) -> Pixels:
    columns, rows = (
        (2 * np.arange(THUMBNAIL) + 1) * side // (2 * THUMBNAIL) for side in frame.size
    )
    return at_depth(frame.pixels[np.ix_(rows, columns)], 8)


def merged(parts: Sequence[Sprites]) -> Sprites:
    """Concatenate sets. Colliding names get a suffix, and animations follow their frames.

    A layout is kept if it is the only one.
    """
    layouts = [part.layout for part in parts if part.layout]
    names = iter(unique_names(frame.name for part in parts for frame in part.frames))
    titles = iter(unique_names(each.name for part in parts for each in part.animations))
    frames, animations = [], []
    for part in parts:
        new = {frame.name: next(names) for frame in part.frames}
        frames += [
            replace(frame, name=new[frame.name], cell=frame.cell if part.layout else None)
            for frame in part.frames
        ]
        animations += [
            replace(each, name=next(titles), frames=[new[name] for name in each.frames])
            for each in part.animations
        ]
    return Sprites(frames, animations, layouts[0] if len(layouts) == 1 else None)


def prefixed(sprites: Sprites, prefix: str) -> Sprites:
    """Rename every frame to `prefix/name`."""
    return Sprites(
        [replace(frame, name=f"{prefix}/{frame.name}") for frame in sprites.frames],
        [
            replace(each, frames=[f"{prefix}/{n}" for n in each.frames])
            for each in sprites.animations
        ],
        sprites.layout,
    )
