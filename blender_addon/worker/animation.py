"""Read actions, and play one at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import bpy

from .plan import Clip, find

_QUOTED = r'(?:[^"\\]|\\.)*'
_BONE = re.compile(rf'pose\.bones\["({_QUOTED})"\]')
_PATH = re.compile(rf'(?P<owner>.*?)(?:(?:^|\.)(?P<name>\w+)|\["(?P<custom>{_QUOTED})"\])')
_PLAYING = ("action", "action_slot", "use_nla", "action_influence", "action_blend_type")


def curves(action: Any, slot: Any) -> list[Any]:
    bags = (strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def bones_of(action: Any, slot: Any) -> set[str]:
    matches = (_BONE.match(curve.data_path) for curve in curves(action, slot))
    return {bpy.utils.unescape_identifier(match[1]) for match in matches if match}


def players(holder: Any) -> list[Any]:
    """What gives it an action: its animation data, and NLA strips."""
    if not (data := getattr(holder, "animation_data", None)):
        return []
    found = [data, *(strip for track in data.nla_tracks for strip in track.strips)]
    for each in found:
        found += getattr(each, "strips", [])  # of a meta strip
    return [each for each in found if each.action]


def drivers(holder: Any) -> list[Any]:
    return list(getattr(getattr(holder, "animation_data", None), "drivers", []))


def ignore_viewport_switches() -> None:
    """Bounds come from the viewport's evaluation, which is to show what a render does."""
    keyed = (c for action in bpy.data.actions for s in action.slots for c in curves(action, s))
    for curve in (*keyed, *(c for each in bpy.data.objects for c in drivers(each))):
        if curve.data_path.endswith(("hide_viewport", "show_viewport")):
            curve.mute = True


class _Part(NamedTuple):
    holder: Any
    action: Any
    slot: Any


class Player:
    """Plays a subject's clips. What one of them animates is at rest in the others."""

    def __init__(self, clips: list[Clip]) -> None:
        blocks = list(bpy.data.user_map())
        self._parts = {clip.action: list(_resolve(clip, blocks)) for clip in clips}
        self._all = [part for parts in self._parts.values() for part in parts]
        playheads: dict[tuple[Any, str], list[Any]] = {}
        for part in self._all:
            is_playing = _is_playing(part)
            for curve in curves(part.action, part.slot):
                own = playheads.setdefault((part.holder, curve.data_path), [])
                if is_playing:
                    own.append(curve)
        self._resets = []
        for (holder, path), playing in playheads.items():
            with suppress(ValueError):  # such as a bone that this rig lacks
                self._resets.append(_resetter(holder, path, playing))

    @contextmanager
    def playing(self, clip: Clip) -> Iterator[None]:
        """Actions that share a data-block with it stop everywhere; others, like a flame, go on."""
        bound = {part.holder: part for part in self._parts[clip.action]}
        rivals = {part.action for part in self._all if part.holder in bound}
        before, muted = [], []
        for holder in {part.holder for part in self._all}:
            data = holder.animation_data or holder.animation_data_create()
            data.use_tweak_mode = False
            before.append((data, [getattr(data, name) for name in _PLAYING]))
            if holder in bound:
                _assign(data, [*bound[holder][1:], False, 1.0, "REPLACE"])
                continue
            if data.action in rivals:
                data.action = None
            muted += [each for each in players(holder) if each.action in rivals and not each.mute]
        for strip in muted:
            strip.mute = True
        for reset in self._resets:
            reset()
        yield
        for strip in muted:
            strip.mute = False
        for data, values in before:
            _assign(data, values)


def _is_playing(part: _Part) -> bool:
    if not (data := part.holder.animation_data):
        return False
    strips = (strip for track in data.nla_tracks if not track.mute for strip in track.strips)
    return part.action in (data.action, *(strip.action for strip in strips if not strip.mute))


def _resetter(holder: Any, path: str, playing: list[Any]) -> Callable[[], None]:
    """-> a function that puts it at rest.

    That is a bone's or shape key's default, and otherwise the value now. Where curves are `playing`
    on it, that would depend on the playhead, so it is their first key.
    """
    if not (match := _PATH.fullmatch(path)):
        raise ValueError(path)
    owner = holder.path_resolve(match["owner"]) if match["owner"] else holder
    value = holder.path_resolve(path)
    is_array = hasattr(value, "__len__") and not isinstance(value, str)
    values = list(value) if is_array else [value]
    for curve in (each for each in playing if each.keyframe_points and not each.mute):
        first, index = curve.keyframe_points[0].co.y, curve.array_index
        if isinstance(value, str):
            items = owner.bl_rna.properties[match["name"]].enum_items if match["name"] else []
            values = [each.identifier for each in items if each.value == first] or values
        elif index < len(values):
            values[index] = type(values[index])(first)
    value = values if is_array else values[0]
    if not (name := match["name"]):
        return partial(owner.__setitem__, bpy.utils.unescape_identifier(match["custom"]), value)
    if isinstance(owner, bpy.types.ShapeKey) and name == "value":
        value = 0.0
    elif isinstance(owner, bpy.types.PoseBone) and is_array:
        value = owner.bl_rna.properties[name].default_array[:]
    return partial(setattr, owner, name, value)


def _resolve(clip: Clip, blocks: list[Any]) -> Iterator[_Part]:
    for part in clip.parts:
        assert clip.action
        action = find(bpy.data.actions, clip.action)
        owner = find((each for each in blocks if each.id_type == part.id_type), part.owner)
        yield _Part(
            owner.node_tree if part.is_node_tree else owner, action, action.slots[part.slot]
        )


def _assign(data: Any, values: list[Any]) -> None:
    for name, value in zip(_PLAYING, values, strict=True):
        if name != "action_slot" or data.action:
            setattr(data, name, value)
