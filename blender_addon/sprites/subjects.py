"""What a selection means: the subjects that get a sheet each, and their clips."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import bpy

from ..worker.animation import curves, drivers, players
from ..worker.plan import Binding, Clip, Subject, key_of
from ..worker.reporting import UserError
from .settings import names_in
from .slots import Holders, Slots, open_slots, own_actions
from .ties import Graph, figures, reachable
from .time_sources import drawn_frames, follows_time, physics_caches, simulates

_VISIBLE = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "VOLUME"}
_VISIBLE |= {"GREASEPENCIL"}


def find_subjects(context: Any) -> list[Subject]:
    """A rig with all that it carries is one subject, whichever of them is selected."""
    scene, settings = context.scene, context.scene.texgen_sprites
    if not context.selected_objects:
        return []
    enabled, uses = set(rendered(context.view_layer.layer_collection)), _uses()
    drawn = {each for each in enabled if _has_surface(each) and may_show(each)}
    is_by_action, borrows = settings.actions in ("OWN", "FIT"), settings.actions == "FIT"
    subjects, unclaimed = [], open_slots(borrows)
    for figure in figures(context.selected_objects, scene.objects, drawn, uses):
        if drawn.isdisjoint(figure):
            continue
        own, needed = _dependencies(figure, drawn, uses)
        actions, notes = own_actions(own, unclaimed, borrows) if is_by_action else ({}, [])
        for each in figure if settings.actions != "STILL" else []:
            if not all(cache.is_baked for cache in physics_caches(each)):
                notes.append(f"{each.name} has a simulation that is not baked; bake it to play it.")
        subject = Subject(
            name=figure[0].name,
            root=key_of(figure[0]),
            members=[key_of(each) for each in figure if each in enabled],
            clips=_clips(actions, own, needed, scene),
            simulates=settings.actions != "STILL" and any(map(simulates, needed)),
            scripted=[owner.name for holder, owner in own.items() if _is_scripted(holder)],
            notes=notes,
        )
        subjects.append(subject)
    return subjects


def check_subjects(subjects: list[Subject], settings: Any) -> None:
    if not subjects:
        raise UserError("Select an object that shows in renders.")
    known = sorted({clip.name for subject in subjects for clip in subject.clips})
    for name in names_in(settings.once):
        if name not in known and settings.actions in ("OWN", "FIT"):
            raise UserError(f"Play Once names {name}, which is not among {', '.join(known)}.")


def rendered(layer: Any) -> Iterator[Any]:
    """The objects of the collections that a render shows. No collection's switch can be keyed."""
    if not (layer.exclude or layer.collection.hide_render):
        yield from layer.collection.objects
        for child in layer.children:
            yield from rendered(child)


def may_show(member: Any) -> bool:
    """In some frame: an object that is hidden now may be keyed or driven to show."""
    if not (member.hide_render and member.animation_data):
        return not member.hide_render
    own = (c for each in players(member) for c in curves(each.action, each.action_slot))
    return any(curve.data_path == "hide_render" for curve in (*own, *drivers(member)))


def _has_surface(member: Any) -> bool:
    if member.type == "CURVE" and not member.modifiers:  # or it is a path
        data = member.data
        is_filled = data.dimensions == "2D" and data.fill_mode != "NONE"
        return bool(is_filled or data.bevel_depth or data.extrude or data.bevel_object)
    return bool(member.type in _VISIBLE or member.instance_collection)


def _uses() -> Graph:
    uses: Graph = defaultdict(set)
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses[user].add(block)
    return uses


def _dependencies(
    figure: list[Any], drawn: Collection[Any], uses: Graph
) -> tuple[Holders, Holders]:
    """The figure's own data-blocks, and all that it depends on.

    Its own are its materials, instances and controls, such as an IK target, but no other figure.
    """

    def needs(block: Any) -> list[Any]:
        return [] if block.id_type == "SCENE" else sorted(uses[block], key=lambda each: each.name)

    def owns(block: Any) -> list[Any]:
        if block.id_type == "COLLECTION":
            return needs(block)
        return [each for each in needs(block) if not (each in drawn or _stands_alone(each))]

    return _holders(reachable(figure, owns)), _holders(reachable(figure, needs))


def _stands_alone(block: Any) -> bool:
    kind = block.type if block.id_type == "OBJECT" else block.id_type
    return kind in ("SCENE", "CAMERA") or (kind == "ARMATURE" and block.id_type == "OBJECT")


def _holders(blocks: list[Any]) -> Holders:
    pairs = (
        (each, block) for block in blocks for each in (block, getattr(block, "node_tree", None))
    )
    return {holder: owner for holder, owner in pairs if holder}


def _is_scripted(holder: Any) -> bool:
    own = (curve.driver for curve in drivers(holder))
    return any(each.type == "SCRIPTED" and not each.is_simple_expression for each in own)


def _clips(actions: dict[Any, Slots], own: Holders, needed: Holders, scene: Any) -> list[Clip]:
    settings, timeline = scene.texgen_sprites, range(scene.frame_start, scene.frame_end + 1)

    def clip(name: str, span: range, *action: Any) -> Clip:
        loops = settings.actions == "TIMELINE" or name not in names_in(settings.once)
        frames = list(span[:: settings.step])
        if not loops and frames[-1] != span[-1]:  # it must end on its final pose
            frames.append(span[-1])
        return Clip(name, frames, loops, *action)

    still = Clip("still", [scene.frame_current], loops=True)
    if settings.actions in ("TIMELINE", "STILL"):
        return [still if settings.actions == "STILL" else clip("timeline", timeline)]
    clips, spans, owners = [], [], {owner.name for owner in own.values()}
    for action, slots in actions.items():
        first, last = (round(frame) for frame in action.frame_range)
        spans.append(range(first, last + 1))
        if first == last and any(c.modifiers for s in slots.values() for c in curves(action, s)):
            spans[-1] = timeline  # one key, and noise or a generator
        name = action.name
        while (split := name.partition("|"))[2] and split[0] in owners:  # as FBX imports name them
            name = split[2]
        parts = [
            Binding(
                own[holder].id_type, key_of(own[holder]), own[holder] != holder, slot.identifier
            )
            for holder, slot in slots.items()
        ]
        clips.append(clip(name, spans[-1], key_of(action), parts))
    drawings = drawn_frames(own)
    if drawings and not any(len(span) >= len(drawings) for span in spans):
        clips.append(clip("drawings", drawings))
    is_moved = (follows_time(each) or (each not in own and players(each)) for each in needed)
    if all(len(each.frames) == 1 for each in clips) and any(is_moved):
        clips.append(clip("timeline", timeline))
    return sorted(clips, key=lambda each: each.name) or [still]
