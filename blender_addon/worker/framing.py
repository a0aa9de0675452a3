"""Follow a subject through its clips, to find its pivot and a canvas that holds every frame."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from .animation import Player
from .plan import Clip, Shot, Subject, find
from .reporting import Refusal
from .studio import Canvas, Studio, view_of

MARGIN = 3  # pixels, for the edge's blur and an outline
_UNSEEN = {"LIGHT", "CAMERA", "EMPTY", "ARMATURE", "LATTICE", "LIGHT_PROBE", "SPEAKER"}


class Framing(NamedTuple):
    """pivots: for each clip, where the camera aims in each frame."""

    canvas: Canvas
    pivots: list[list[Any]]


def frame_subject(studio: Studio, player: Player, subject: Subject, shot: Shot) -> Framing:
    pivots, around = [], []
    for clip in subject.clips:
        with player.playing(clip):
            corners, own = _follow(studio, subject, clip, shot.in_place)
        pivots.append([Vector(pivot) for pivot in own])
        around += [points - pivot for points, pivot in zip(corners, own, strict=True)]
    points = np.concatenate(around)
    if not len(points):
        raise Refusal(f"{subject.name} has nothing to render.")
    seen = np.concatenate([points @ view_of(t, shot.elevation) for t in shot.facings.values()])
    reach = np.abs(seen[:, 0]).max(), seen[:, 1].max(), -seen[:, 1].min()
    half, above, below = (math.ceil(max(0, n) * shot.pixels_per_unit) + MARGIN for n in reach)
    return Framing(Canvas(half, above, below, 2 * float(np.abs(seen).max())), pivots)


def _follow(
    studio: Studio, subject: Subject, clip: Clip, in_place: bool
) -> tuple[list[Any], list[Any]]:
    """For each frame, the (n, 3) corners of all that shows, and the pivot."""
    corners: list[Any] = []
    root = find(bpy.data.objects, subject.root)
    for frame in clip.frames:
        studio.scene.frame_set(frame)
        studio.layer.update()
        if not corners:
            origin = np.array(root.evaluated_get(studio.layer.depsgraph).matrix_world.translation)
        corners.append(_corners(studio.layer.depsgraph))
    first, last = corners[0], corners[-1]
    if not (len(first) and len(last)):
        return corners, [origin] * len(corners)
    low, high = first.min(0), first.max(0)
    if np.linalg.norm(origin - origin.clip(low, high)) > np.linalg.norm(high - low):
        origin = np.array([*(low + high)[:2] / 2, low[2]])  # one left far behind is no pivot
    drift = (last.min(0) + last.max(0) - low - high) / 2 * [in_place, in_place, 0]
    length = max(1, clip.frames[-1] - clip.frames[0])
    return corners, [origin + drift * (frame - clip.frames[0]) / length for frame in clip.frames]


def _corners(depsgraph: Any) -> Any:
    boxes = [np.empty((0, 3))]
    for each in depsgraph.object_instances:
        if (
            each.object.type not in _UNSEEN
            and np.ptp(box := np.array(each.object.bound_box), 0).any()
        ):
            matrix = np.array(each.matrix_world)
            boxes.append(box @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(boxes)
