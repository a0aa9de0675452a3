"""What changes from frame to frame with no action: drawings, drivers, nodes and simulations."""

import re
from collections.abc import Iterable
from typing import Any

import bpy

from ..worker.animation import drivers

_TIMED_MODIFIERS = {"WAVE", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "GREASE_PENCIL_BUILD"}
_TIMED_MODIFIERS |= {"FLUID"}
_FRAME = re.compile(r"\bframe(_current\w*|_float)?\b")


def drawn_frames(holders: Iterable[Any]) -> range:
    """Of Grease Pencil layers with several drawings. The last is held as long as the one before."""
    pencils = (each for each in holders if each.id_type.startswith("GREASEPENCIL"))
    layers = (each for pencil in pencils for each in pencil.layers if len(each.frames) > 1)
    keys = sorted({key.frame_number for each in layers if not each.hide for key in each.frames})
    return range(keys[0], 2 * keys[-1] - keys[-2]) if keys else range(0)


def simulates(holder: Any) -> bool:
    """Whether geometry nodes compute a frame from the one before."""
    return _has_node(holder, "GeometryNodeSimulationOutput")


def physics_caches(holder: Any) -> list[Any]:
    """Of cloth, soft bodies, particles and rigid bodies, which need the whole scene to bake."""
    if not isinstance(holder, bpy.types.Object):
        return []
    owners = [each for each in holder.modifiers if each.type in ("CLOTH", "SOFT_BODY")]
    owners += [
        s for s in holder.particle_systems if s.settings.type != "HAIR" or s.use_hair_dynamics
    ]
    body, world = holder.rigid_body, bpy.context.scene.rigidbody_world
    if world and body and body.type == "ACTIVE" and not body.kinematic:
        owners.append(world)
    return [each.point_cache for each in owners]


def follows_time(holder: Any) -> bool:
    is_baked = any(cache.is_baked for cache in physics_caches(holder))
    if is_baked or simulates(holder) or any(map(_reads_frame, drivers(holder))):
        return True
    if isinstance(holder, bpy.types.Object):
        return any(map(_is_timed, holder.modifiers)) or any(
            each.type == "TRANSFORM_CACHE"
            or (each.type == "FOLLOW_PATH" and not each.use_fixed_location and each.target)
            for each in holder.constraints
        )
    if isinstance(holder, bpy.types.Image):
        return holder.source in ("SEQUENCE", "MOVIE")
    return getattr(holder, "is_sequence", False) or _has_node(holder, "GeometryNodeInputSceneTime")


def _is_timed(modifier: Any) -> bool:
    boils = modifier.type == "GREASE_PENCIL_NOISE" and modifier.use_random
    return bool(modifier.show_render and (boils or modifier.type in _TIMED_MODIFIERS))


def _has_node(holder: Any, kind: str) -> bool:
    nodes = holder.nodes if isinstance(holder, bpy.types.NodeTree) else []
    return any(n.bl_idname == kind and any(out.is_linked for out in n.outputs) for n in nodes)


def _reads_frame(curve: Any) -> bool:
    driver = curve.driver
    texts = [target.data_path for variable in driver.variables for target in variable.targets]
    if driver.type == "SCRIPTED":
        texts.append(driver.expression)
    return not curve.mute and any(map(_FRAME.search, texts))
