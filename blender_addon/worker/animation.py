"""Read actions, and play one at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import bpy

from .plan import Binding, Clip, find

_QUOTED = r'(?:[^"\\]|\\.)*'
_BONE = re.compile(rf'pose\.bones\["({_QUOTED})"\]')
_PATH = re.compile(rf'(?P<owner>.*?)(?:(?:^|\.)(?P<name>\w+)|\["(?P<custom>{_QUOTED})"\])')
_PLAYING = ("action", "action_slot", "use_nla", "action_influence", "action_blend_type")


def curves(action: Any, slot: Any) -> list[Any]:
    bags = (strip.channelbag(slot) for layer in action.layers for strip in layer.strips)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def bones_of(action: Any, slot: Any) -> set[str]:
    matches = (_BONE.match(curve.data_path) for curve in curves(action, slot))
    return {bpy.utils.unescape_identifier(match[1]) for match in matches if match}


class Player:
    """Plays a subject's clips, resetting the pose between them."""

    def __init__(self, clips: list[Clip]) -> None:
        bound = (_resolve(clip, part) for clip in clips for part in clip.parts)
        moved = {(holder, c.data_path) for holder, *action in bound for c in curves(*action)}
        self._resets = []
        for holder, path in moved:
            with suppress(ValueError):  # such as a bone that this rig lacks
                self._resets.append(_resetter(holder, path))

    @contextmanager
    def playing(self, clip: Clip) -> Iterator[None]:
        for reset in self._resets:
            reset()
        before = []
        for holder, action, slot in (_resolve(clip, part) for part in clip.parts):
            data = holder.animation_data or holder.animation_data_create()
            data.use_tweak_mode = False
            before.append((data, [getattr(data, name) for name in _PLAYING]))
            _assign(data, [action, slot, False, 1.0, "REPLACE"])
        yield
        for data, values in before:
            _assign(data, values)


def _resetter(holder: Any, path: str) -> Callable[[], None]:
    """-> a function that resets it: a bone or shape key to its default, else to its value now."""
    if not (match := _PATH.fullmatch(path)):
        raise ValueError(path)
    owner = holder.path_resolve(match["owner"]) if match["owner"] else holder
    value = holder.path_resolve(path)
    value = value[:] if hasattr(value, "__len__") else value
    if not (name := match["name"]):
        return partial(owner.__setitem__, bpy.utils.unescape_identifier(match["custom"]), value)
    if isinstance(owner, bpy.types.ShapeKey) and name == "value":
        value = 0.0
    elif isinstance(owner, bpy.types.PoseBone) and isinstance(value, tuple):
        value = owner.bl_rna.properties[name].default_array[:]
    return partial(setattr, owner, name, value)


def _resolve(clip: Clip, part: Binding) -> tuple[Any, Any, Any]:
    assert clip.action
    member, action = find(bpy.data.objects, part.member), find(bpy.data.actions, clip.action)
    holder = member.data.shape_keys if part.is_shape_keys else member
    return holder, action, action.slots[part.slot]


def _assign(data: Any, values: list[Any]) -> None:
    for name, value in zip(_PLAYING, values, strict=True):
        if name != "action_slot" or data.action:
            setattr(data, name, value)
