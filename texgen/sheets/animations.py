"""Infer animations from frame names, and merge sets of frames."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..names import unique_names
from .frames import DURATION, Animation, Sprites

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


def merged(parts: Sequence[Sprites]) -> Sprites:
    """Concatenate sets. Colliding names get a suffix, and animations follow their frames."""
    names = iter(unique_names(frame.name for part in parts for frame in part.frames))
    titles = iter(unique_names(each.name for part in parts for each in part.animations))
    frames, animations = [], []
    for part in parts:
        new = {frame.name: next(names) for frame in part.frames}
        frames += [replace(frame, name=new[frame.name]) for frame in part.frames]
        animations += [
            replace(each, name=next(titles), frames=[new[name] for name in each.frames])
            for each in part.animations
        ]
    return Sprites(frames, animations)


def prefixed(sprites: Sprites, prefix: str) -> Sprites:
    """Rename every frame to `prefix/name`."""
    return Sprites(
        [replace(frame, name=f"{prefix}/{frame.name}") for frame in sprites.frames],
        [
            replace(each, frames=[f"{prefix}/{n}" for n in each.frames])
            for each in sprites.animations
        ],
    )
