"""What a selection means: the subjects that get a sheet each, and their actions."""

from collections.abc import Iterator
from typing import Any

import bpy

from ..worker.animation import bones_of, curves
from ..worker.plan import Binding, Clip, Subject, key_of
from ..worker.reporting import UserError
from .settings import names_in

FITTING_BONES = 0.8  # of an action's bones, that an armature must have to be its owner
_VISIBLE = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "VOLUME"}
_VISIBLE |= {"GREASEPENCIL"}


def find_subjects(context: Any) -> list[Subject]:
    """A rig with its children and skinned meshes is one subject, whichever of them is selected."""
    scene, settings = context.scene, context.scene.texgen_sprites
    shown, children = set(rendered(context.view_layer.layer_collection)), dict[Any, list[Any]]()
    for each in scene.objects:
        for above in {each.parent, _rig_of(each)}:
            children.setdefault(above, []).append(each)
    roots = {_root_of(each) for each in context.selected_objects}
    hierarchies = {root: _hierarchy(root, children) for root in roots}
    within = {each for hierarchy in hierarchies.values() for each in hierarchy[1:]}
    subjects = []
    for root in sorted(roots - within, key=lambda each: each.name):
        members = [each for each in hierarchies[root] if each in shown]
        if any(each.type in _VISIBLE or each.instance_collection for each in members):
            clips = _clips(hierarchies[root], scene, settings)
            subjects.append(Subject(root.name, key_of(root), [key_of(m) for m in members], clips))
    return subjects


def check_subjects(subjects: list[Subject], settings: Any) -> None:
    if not subjects:
        raise UserError("Select an object that shows in renders.")
    known = sorted({clip.name for subject in subjects for clip in subject.clips})
    for name in names_in(settings.once):
        if name not in known and settings.actions in ("OWN", "FIT"):
            raise UserError(f"Play Once names {name}, which is not among {', '.join(known)}.")


def rendered(layer: Any) -> Iterator[Any]:
    """The objects of a layer collection that a render shows."""
    if not (layer.exclude or layer.collection.hide_render):
        yield from (each for each in layer.collection.objects if not each.hide_render)
        for child in layer.children:
            yield from rendered(child)


def _rig_of(member: Any) -> Any:
    rigs = (m.object for m in member.modifiers if m.type == "ARMATURE" and m.object)
    return next(rigs, None)


def _root_of(member: Any) -> Any:
    """The nearest armature that moves it, or else itself."""
    above = member
    while above and above.type != "ARMATURE":
        above = _rig_of(above) or above.parent
    return above or member


def _hierarchy(root: Any, children: dict[Any, list[Any]]) -> list[Any]:
    hierarchy, known = [root], {root}
    for member in hierarchy:
        new = [child for child in children.get(member, []) if child not in known]
        hierarchy += new
        known.update(new)
    return hierarchy


def _clips(hierarchy: list[Any], scene: Any, settings: Any) -> list[Clip]:
    if settings.actions == "TIMELINE":
        frames = list(range(scene.frame_start, scene.frame_end + 1, settings.step))
        return [Clip("timeline", frames, loops=True)]
    parts: dict[Any, dict[Any, Binding]] = {}
    for member in hierarchy if settings.actions != "STILL" else []:
        for holder in filter(None, [member, getattr(member.data, "shape_keys", None)]):
            for action, slot in _actions(holder, settings.actions == "FIT"):
                part = Binding(key_of(member), holder != member, slot.identifier)
                parts.setdefault(action, {}).setdefault(holder, part)
    clips, owners = [], {member.name for member in hierarchy}
    for action in parts:
        first, last = (round(frame) for frame in action.frame_range)
        name = action.name
        while (split := name.partition("|"))[2] and split[0] in owners:  # as FBX imports name them
            name = split[2]
        loops = name not in names_in(settings.once)
        frames = list(range(first, last + 1, settings.step))
        if not loops and frames[-1] != last:  # it must end on its final pose
            frames.append(last)
        clips.append(Clip(name, frames, loops, key_of(action), [*parts[action].values()]))
    clips.sort(key=lambda clip: clip.name)
    return clips or [Clip("still", [scene.frame_current], loops=True)]


def _actions(holder: Any, borrows: bool) -> Iterator[tuple[Any, Any]]:
    """Each with its slot for this holder."""
    if data := holder.animation_data:
        for user in (data, *(strip for track in data.nla_tracks for strip in track.strips)):
            if user.action and user.action_slot and curves(user.action, user.action_slot):
                yield user.action, user.action_slot
    rig = holder.pose if isinstance(holder, bpy.types.Object) else None
    for action in (each for each in bpy.data.actions if each.users and not each.asset_data):
        is_unassigned = action.users == action.use_fake_user
        for slot in action.slots if is_unassigned or (borrows and rig) else []:
            if slot.target_id_type not in (holder.id_type, "UNSPECIFIED"):
                continue
            if rig and (bones := bones_of(action, slot)):
                if sum(name in rig.bones for name in bones) >= FITTING_BONES * len(bones):
                    yield action, slot
            elif is_unassigned and slot.name_display == holder.name and curves(action, slot):
                yield action, slot
