"""Rebuild the timeline from Aseprite's JSON.

Its tags count the source file's frames, whatever was exported. So where an export splits layers or
tags, drops empty frames or joins files, only the entries' names tell what each one is. By default
they are `{title} ({layer}) #{tag} {frame}.{extension}`, but users choose other formats.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from ...image.aseprite.document import Slice, SliceKey, Tag
from ...image.blending import BLEND_MODES
from ...names import listed
from ..aseprite import check_tags, slice_notes, slice_pivots, tag_animation
from ..frames import CENTRE, Animation
from .regions import Atlas, Region, distinct_keys, without_picture_suffix

_DEFAULT_NAME = re.compile(r".* [0-9]+\.ase(prite)?", re.IGNORECASE)
_DEFAULT_LAYER = r" \(([^()]+)\)(?=( #.*)?( [0-9]+)?\.ase(prite)?$)"
_NUMBERED = re.compile(r"(.*?)[-_ ./]*([0-9]{1,9})")
_SEPARATORS = "-_ ./"


class Step(NamedTuple):
    """An entry. name: as the file has it, which need not be unique."""

    name: str
    region: Region
    duration: int


class _Name(NamedTuple):
    title: str
    tag: str | None
    number: int | None


def add_timeline(
    atlas: Atlas, steps: list[Step], meta: Mapping[str, Any], stem: str | None
) -> None:
    """`stem` names the animation of a timeline without tags; None if it is to have none."""
    tags = [_tag(each) for each in meta.get("frameTags") or []]
    slices = [_slice(each) for each in meta.get("slices") or []]
    check_tags(tags)
    if any(_is_grid_cell(step.region) for step in steps):
        atlas.regions += [replace(step.region, corner=(0, 0)) for step in steps]
        return
    steps = _layers_joined(steps, meta.get("layers") or [], tags)
    pattern = _any_of({tag.name for tag in tags})
    names = [_parsed(step.name, pattern) for step in steps]
    files = _source_files(steps, names, tags)
    placed, numbers = set[str](), list(range(len(steps)))
    for title, (own, own_tags) in files.items():
        own_numbers, members = _placed([steps[i] for i in own], [names[i] for i in own], own_tags)
        for i, number in zip(own, own_numbers, strict=True):
            numbers[i] = number
        for tag, indices in members:
            placed.add(tag.name)
            name = tag.name if title in tag.name else f"{title}/{tag.name}"
            played = _played([steps[own[i]] for i in indices])
            atlas.animations.append(tag_animation(tag._replace(name=name), *played))
        if stem and not members and len(own) > 1:
            atlas.animations.append(Animation(title or stem, *_played([steps[i] for i in own])))
    if lost := [tag.name for tag in tags if tag.name not in placed]:
        atlas.notes.append(f"no frames were found for these tags: {listed(lost)}")
    pivots = slice_pivots(slices, numbers, [step.region.size for step in steps])
    for step, pivot in zip(steps, pivots, strict=True):
        atlas.regions.append(step.region if pivot == CENTRE else replace(step.region, pivot=pivot))
    if len(steps) == 1:
        atlas.slices = slices
    else:
        atlas.notes += slice_notes(slices)


def _tag(plain: Mapping[str, Any]) -> Tag:
    first, last, repeat = int(plain["from"]), int(plain["to"]), int(plain.get("repeat", 0))
    if not 0 <= first <= last:
        raise ValueError(f"its tag {plain['name']!r:.40} runs from frame {first} to {last}")
    return Tag(str(plain["name"]), first, last, str(plain.get("direction", "forward")), repeat)


def _slice(plain: Mapping[str, Any]) -> Slice:
    keys = []
    for key in plain.get("keys", []):
        x, y, w, h = (int(key["bounds"].get(side, 0)) for side in "xywh")
        pivot = (float(key["pivot"]["x"]), float(key["pivot"]["y"])) if "pivot" in key else None
        keys.append(SliceKey(int(key["frame"]), (x, y, w, h), pivot))
    return Slice(str(plain.get("name", "")), keys)


def _played(steps: Sequence[Step]) -> tuple[list[str], list[int]]:
    return [step.region.key for step in steps], [step.duration for step in steps]


def _is_grid_cell(region: Region) -> bool:
    """An export of a grid's cells states each one's place on the canvas as if it were a trim."""
    is_beyond = any(at >= side for at, side in zip(region.corner, region.size, strict=True))
    return is_beyond and region.box[2:] == region.size


def _any_of(words: Collection[str]) -> re.Pattern[str]:
    """Finds the longest of them that is not part of a longer word."""
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first)) or "(?!)"
    return re.compile(rf"(?<![^\W_])({choices})(?![^\W\d_])")


def _parsed(name: str, tag_pattern: re.Pattern[str]) -> _Name:
    stem, tag = without_picture_suffix(name), None
    if marked := re.fullmatch(r"(.*?) #(.+?)( [0-9]+)?", stem):
        rest = stem[marked.start(2) :]
        if tag_pattern.fullmatch(rest) and not tag_pattern.fullmatch(marked[2]):
            return _Name(marked[1], rest, None)  # `#jump 2`, a tag of one frame
        return _Name(marked[1], marked[2], int(marked[3][-9:]) if marked[3] else None)
    if not _DEFAULT_NAME.fullmatch(name) and (found := tag_pattern.search(stem)):
        stem, tag = f"{stem[: found.start()]} {stem[found.end() :]}", found[1]
    if numbered := _NUMBERED.fullmatch(stem):
        return _Name(numbered[1].strip(_SEPARATORS), tag, int(numbered[2]))
    return _Name(stem.strip(_SEPARATORS), tag, None)


def _layers_joined(steps: list[Step], layers: list[Any], tags: Sequence[Tag]) -> list[Step]:
    """One step for each frame, where the export has one for each of its layers."""
    layers = [each for each in layers if "opacity" in each] or layers  # a group has none
    order: dict[str, list[int]] = defaultdict(list)
    for index, each in enumerate(layers):
        order[str(each["name"])].append(index)
    if not (split := _split_by_layer(steps, [str(each["name"]) for each in layers], tags)):
        return steps
    z_indices = {
        (index, int(cel["frame"])): int(cel.get("zIndex", 0))
        for index, each in enumerate(layers)
        for cel in each.get("cels", [])
    }
    seen, no_tags = Counter[tuple[str, str]](), _any_of([])
    frames: dict[tuple[str, int], list[tuple[int, int, Step]]] = defaultdict(list)
    for step, (layer, name) in zip(steps, split, strict=True):
        # A name comes again for another layer that is called the same, or else for another frame.
        namesakes = order.get(layer, [0])
        again, namesake = divmod(seen[layer, name], len(namesakes))
        seen[layer, name] += 1
        index, (_, tag, number) = namesakes[namesake], _parsed(name, no_tags)
        start = next((each.first for each in tags if each.name == tag), 0)
        z_index = z_indices.get((index, start + (number or 0)), 0)
        blend = str(layers[index].get("blendMode", "normal")) if layers else "normal"
        if blend not in BLEND_MODES:
            raise ValueError(f"{blend!r:.40} is no blend mode")
        drawn = Step(name, replace(step.region, blend=blend), step.duration)
        frames[name, again].append((index + z_index, z_index, drawn))
    # The lowest layer may lack frames, so the order in the file is not that of the timeline.
    ranks, joined = dict[object, int](), []
    for (name, _), parts in frames.items():
        lowest, *above = (step for *_, step in sorted(parts, key=lambda part: part[:2]))
        region = replace(lowest.region, layers=tuple(step.region for step in above))
        title, tag, number = _parsed(name, no_tags)
        rank = ranks.setdefault((title, tag), len(ranks)), number or 0
        joined.append((rank, lowest._replace(region=region)))
    ordered = [step for _, step in sorted(joined, key=lambda each: each[0])]
    keys = distinct_keys([step.name for step in ordered])
    return [s._replace(region=replace(s.region, key=k)) for s, k in zip(ordered, keys, strict=True)]


def _split_by_layer(
    steps: Sequence[Step], layers: list[str], tags: Sequence[Tag]
) -> list[tuple[str, str]]:
    """Each step's layer, and its name without that; or nothing, if layers were not split."""
    choices = "|".join(map(re.escape, sorted(layers, key=len, reverse=True)))
    # A layer that is called as a tag is may hold that animation, rather than a part of each frame.
    bare = _any_of(set(layers) - {tag.name for tag in tags}).pattern
    patterns = [rf" \(({choices})\)", f"[-_ /]?{bare}"] if layers else []
    # With no list of layers, `hero (red)` may be a file. Several files' tags would come repeatedly.
    if not layers and len({tag.name for tag in tags}) == len(tags) > 0:
        patterns = [_DEFAULT_LAYER]
    for pattern in map(re.compile, patterns):
        found = list(filter(None, (pattern.search(step.name) for step in steps)))
        split = [(m[1], m.string[: m.start()] + m.string[m.end() :]) for m in found]
        if len(split) == len(steps) and len({layer for layer, _ in split}) > 1:
            return [(layer, name.lstrip(_SEPARATORS)) for layer, name in split]
    # A format without {layer} runs through the same names once for each layer.
    names, count = [step.name for step in steps], len(steps) // max(1, len(layers))
    is_repeated = len(layers) > 1 and names == list(dict.fromkeys(names)) * len(layers)
    if is_repeated and count > 1 and all(tag.last < count for tag in tags):
        return [(layers[i // count], name) for i, name in enumerate(names)]
    return []


def _source_files(
    steps: Sequence[Step], names: Sequence[_Name], tags: list[Tag]
) -> dict[str, tuple[list[int], list[Tag]]]:
    """Title -> its steps and tags, for a sheet of several files. A single file's title is empty."""
    titles: dict[str, list[int]] = defaultdict(list)
    for i, name in enumerate(names):
        titles[name.title].append(i)
    single = {"": (list(range(len(steps))), tags)}
    animated = [title for title, own in titles.items() if len(own) > 1]
    is_default = all(_DEFAULT_NAME.fullmatch(steps[i].name) for t in animated for i in titles[t])
    if len(titles) == 1 or not (animated or (is_default and not tags)):
        return single
    # Each file's tags are listed by their first frame, and the longer first.
    runs: list[list[Tag]] = []
    for tag in tags:
        if not runs or (tag.first, -tag.last) <= (runs[-1][-1].first, -runs[-1][-1].last):
            runs.append([])
        runs[-1].append(tag)
    longest = max(map(len, titles.values()))
    is_one_timeline = len(runs) == 1 and (not is_default or max(t.last for t in tags) >= longest)
    if is_one_timeline and all(tag.last < len(steps) for tag in tags) and not names[0].tag:
        return single
    by_title = dict(zip(animated, runs, strict=True)) if len(runs) == len(animated) else {}
    files = {}
    for title, own in titles.items():
        marked, pattern = {names[i].tag for i in own}, _any_of([title] if tags else [])
        called = [tag for tag in tags if tag.name in marked or pattern.search(tag.name)]
        files[title] = own, by_title.get(title) or called
    return files


def _placed(
    steps: Sequence[Step], names: Sequence[_Name], tags: Sequence[Tag]
) -> tuple[list[int], list[tuple[Tag, list[int]]]]:
    """Each step's frame number in its file, and the steps of each tag that has any."""
    in_order, fits = list(range(len(steps))), all(tag.last < len(steps) for tag in tags)
    by_name = {tag.name: tag for tag in reversed(tags)}
    marked: dict[str, list[int]] = defaultdict(list)
    for i, name in enumerate(names):
        if name.tag:
            marked[name.tag].append(i)
    spans = [(by_name.get(name), own) for name, own in marked.items()]
    agrees = fits and all(tag and tag.first <= own[0] <= own[-1] <= tag.last for tag, own in spans)
    # One tag's name in every entry may merely be the file's title.
    if marked and not agrees and (len(marked) > 1 or not fits or " #" in steps[0].name):
        members = [(by_name.get(n) or Tag(n, 0, 0, "forward", 0), own) for n, own in marked.items()]
        for tag, own in members:
            for count, i in enumerate(own):
                in_order[i] = tag.first + count
        return in_order, members
    numbers = in_order if marked else _frame_numbers(steps, names, tags)
    if numbers is None:
        return in_order, []
    index = {number: i for i, number in enumerate(numbers)}
    members = [(t, [index[n] for n in range(t.first, t.last + 1) if n in index]) for t in tags]
    return numbers, [(tag, own) for tag, own in members if own]


def _frame_numbers(
    steps: Sequence[Step], names: Sequence[_Name], tags: Sequence[Tag]
) -> list[int] | None:
    """None where the steps are some range of the file's frames, and nothing says which."""
    count, last = len(steps), max((tag.last for tag in tags), default=0)
    stated = [name.number for name in names if name.number is not None]
    is_numbered = len(stated) == count and all(a < b for a, b in pairwise(stated))
    if not is_numbered or len({name.title for name in names}) > 1:
        if last >= count:
            tag = max(tags, key=lambda tag: tag.last)
            raise ValueError(f"its tag {tag.name!r:.40} runs to frame {last} of {count}")
        return list(range(count))
    if not all(_DEFAULT_NAME.fullmatch(step.name) for step in steps):
        if last < count and (stated[0] > 1 or stated[-1] >= 2 * count):
            return list(range(count))  # the numbers are the user's own
        if stated[0] and (stated[-1] > last or (stated[0], stated[-1]) == (1, count) != (1, last)):
            stated = [number - 1 for number in stated]  # {frame1}
    if last < count or stated != list(range(count)):
        return stated
    # Too few frames, and no gap: one tag was exported by itself, or the last frames were empty.
    alone = [tag for tag in tags if tag.last + 1 - tag.first == count]
    if len({tag.first for tag in alone}) == 1:
        return [alone[0].first + number for number in stated]
    return stated if not alone and all(tag.first < count for tag in tags) else None
