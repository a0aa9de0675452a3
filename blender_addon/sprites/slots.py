"""Which actions are a figure's own, and which of its data-blocks each of their slots animates."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy

from ..worker.animation import bones_of, curves, players

FITTING_BONES = 0.8  # of an action's bones, that an armature must have to be its owner

Holders = dict[Any, Any]  # what can be animated -> itself, or the material or light of a node tree
Slots = dict[Any, Any]  # holder -> its slot of one action


def open_slots(borrows: bool) -> dict[Any, list[Any]]:
    """Action -> the slots that a figure may claim. `borrows`: also those that other rigs play."""
    actions = (each for each in bpy.data.actions if each.users and not each.asset_data)
    found = {
        action: [s for s in action.slots if not s.users() or (borrows and bones_of(action, s))]
        for action in actions
    }
    return {action: slots for action, slots in found.items() if slots}


def own_actions(
    holders: Holders, unclaimed: dict[Any, list[Any]], borrows: bool
) -> tuple[dict[Any, Slots], list[str]]:
    """With a note for each slot that fits several of them. `unclaimed`: the `open_slots`."""
    found: dict[Any, Slots] = {}
    holders = {each: owner for each, owner in holders.items() if hasattr(each, "animation_data")}
    for holder, owner in holders.items():
        for action, slot in _claims(holder, owner, unclaimed, borrows):
            found.setdefault(action, {}).setdefault(holder, slot)
    notes = []
    for action, slots in found.items():
        for slot in (each for each in action.slots if each not in slots.values()):
            free = {holder: owner for holder, owner in holders.items() if holder not in slots}
            if len(fitting := _best_holders(action, slot, free)) == 1:
                slots[fitting[0]] = slot
            elif fitting:
                names = " or ".join(holders[each].name for each in fitting[:3])
                left = f"The slot {slot.name_display} of {action.name} was not played"
                notes.append(f"{left}; name it after what it animates, such as {names}.")
    return found, notes


def _claims(
    holder: Any, owner: Any, unclaimed: dict[Any, list[Any]], borrows: bool
) -> Iterator[tuple[Any, Any]]:
    """Actions that are assigned to it, that fit its bones, or that have a spare slot for it."""

    def best(action: Any, slots: list[Any]) -> Iterator[tuple[Any, Any]]:
        if slots := [slot for slot in slots if _fits(action, slot, holder)]:
            yield action, max(slots, key=lambda slot: _affinity(slot, holder, owner))

    for player in players(holder):
        if not player.action_slot:
            yield from best(player.action, player.action.slots)
        elif curves(player.action, player.action_slot):
            yield player.action, player.action_slot
    rig = holder.pose if isinstance(holder, bpy.types.Object) else None
    for action, offered in unclaimed.items():
        is_unassigned = action.users == action.use_fake_user
        slots = []
        for slot in offered:
            is_named, was_used, _ = _affinity(slot, holder, owner)
            is_spare = (is_named and not slot.users()) or (was_used and is_unassigned)
            if rig and (is_spare or is_unassigned or borrows) and (bones := bones_of(action, slot)):
                is_spare = sum(name in rig.bones for name in bones) >= FITTING_BONES * len(bones)
            if is_spare:
                slots.append(slot)
        yield from best(action, slots)


def _best_holders(action: Any, slot: Any, holders: Holders) -> list[Any]:
    """For a further slot of a figure's action; none if it is another's."""
    ranks = {h: _affinity(slot, h, owner) for h, owner in holders.items() if _fits(action, slot, h)}
    if not ranks:
        return []
    best = max(ranks.values())
    is_anothers = slot.users() or any(
        slot.name_display in blocks
        for blocks in (bpy.data.objects, bpy.data.materials, bpy.data.lights, bpy.data.shape_keys)
    )
    if is_anothers and not best[0]:
        return []
    return [holder for holder, rank in ranks.items() if rank == best]


def _affinity(slot: Any, holder: Any, owner: Any) -> tuple[bool, bool, bool]:
    """Whether the slot has its name, was its last, and whether it was ever animated."""
    data = holder.animation_data
    was_used = bool(data) and data.last_slot_identifier == slot.identifier
    return slot.name_display == owner.name, was_used, bool(data)


def _fits(action: Any, slot: Any, holder: Any) -> bool:
    if slot.target_id_type in (holder.id_type, "UNSPECIFIED"):
        for curve in curves(action, slot):
            with suppress(ValueError):
                holder.path_resolve(curve.data_path)
                return True
    return False
