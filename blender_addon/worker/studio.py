"""Set up the scene's copy for one subject at a time: lights, and a camera that frames it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .animation import Player
from .plan import Clip, Shot, Subject, find
from .reporting import UserError

SUN, SKY = 2.2, 0.35  # together, a white surface that faces the sun is just white
SUN_AZIMUTH, SUN_TILT = map(math.radians, (-35, 45))  # from the camera's side, and the zenith
MARGIN = 3  # pixels, for antialiasing and an outline
_NOT_RENDERED = {"LIGHT", "CAMERA", "EMPTY", "ARMATURE", "LATTICE", "LIGHT_PROBE", "SPEAKER"}


class Canvas(NamedTuple):
    """Pixels from the pivot to the sides, the top and the bottom. depth: units to the camera."""

    half: int
    above: int
    below: int
    depth: float


def view_rotation(turn: float, elevation: float) -> Any:
    """The camera's rotation, (3, 3), for a subject that has turned to its left by that share."""
    tilt = Matrix.Rotation(math.pi / 2 - elevation, 3, "X")
    return Matrix.Rotation(-math.tau * turn, 3, "Z") @ tilt


class Studio:
    def __init__(self, scene: Any, layer: Any, lights: list[Any], shot: Shot) -> None:
        self.scene, self.layer, self._shot = scene, layer, shot
        if shot.lighting == "SCENE":
            self._lights = {each: bpy.data.objects.new(each.name, each.data) for each in lights}
            for light, unparented in self._lights.items():
                unparented.matrix_basis = light.matrix_world
                _share_visibility(light, unparented)
        else:
            self._lights = {None: _add_studio_lights(scene)}
        self._light_matrices = {light: light.matrix_basis.copy() for light in self._lights.values()}
        self._turning: list[Any] = []
        self._shown: list[Any] = []
        self._camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        self._camera.data.type = "ORTHO"
        _set_output(scene, layer, shot)

    def show(self, members: list[Any]) -> None:
        """These alone. A dependency, such as a constraint's target, is still evaluated."""
        top = self.scene.collection
        for holding in (top.children, top.objects):
            for each in list(holding):
                holding.unlink(each)
        self._turning = [copy for light, copy in self._lights.items() if light not in members]
        for each in (*members, *self._turning, self._camera):
            top.objects.link(each)
        instanced = (each.instance_collection for each in members if each.instance_collection)
        self._shown = [*members, *(each for group in instanced for each in group.all_objects)]
        for each in self._shown:  # bounds come from the viewport's evaluation
            each.hide_viewport = False
        self.scene.camera = self._camera
        may_show = [each for each in self._shown if each.animation_data or not each.hide_render]
        _set_renderer(self.scene, self._shot, may_show)

    def frames(self, subject: Subject, clip: Clip) -> Iterator[None]:
        """Go to each of the clip's frames in turn."""
        frames = clip.frames
        for frame in range(frames[0], frames[-1] + 1) if subject.simulates else frames:
            self.scene.frame_set(frame)
            for modifier in (modifier for each in self._shown for modifier in each.modifiers):
                if modifier.show_viewport != modifier.show_render:
                    modifier.show_viewport = modifier.show_render
            self.layer.update()
            if frame in frames:
                yield

    def aim(self, pivot: Any, start: Any, turn: float, canvas: Canvas) -> None:
        """The lights go round with the camera, placed as they are about the pivot's `start`."""
        render, lens, unit = self.scene.render, self._camera.data, self._shot.pixels_per_unit
        size = 2 * canvas.half, canvas.above + canvas.below
        if (render.resolution_x, render.resolution_y) != size:
            render.resolution_x, render.resolution_y = size
        lens.ortho_scale = max(size) / unit
        lens.clip_start, lens.clip_end = canvas.depth / 100, canvas.depth * 2
        view = view_rotation(turn, self._shot.elevation)
        offset = view @ Vector((0, (canvas.above - canvas.below) / 2 / unit, canvas.depth))
        self._camera.matrix_basis = Matrix.Translation(pivot + offset) @ view.to_4x4()
        about = Matrix.Translation(pivot) @ Matrix.Rotation(-math.tau * turn, 4, "Z")
        for light in self._turning:
            light.matrix_basis = about @ Matrix.Translation(-start) @ self._light_matrices[light]

    def render(self, picture: str, passes: str | None) -> None:
        bpy.ops.render.render(scene=self.scene.name)
        result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        _set_format(self.scene, "IMAGE", "PNG", "8")
        result.save_render(picture, scene=self.scene)
        if passes:
            _set_format(self.scene, "MULTI_LAYER_IMAGE", "OPEN_EXR_MULTILAYER", "16")
            result.save_render(passes, scene=self.scene)


def _share_visibility(original: Any, copy: Any) -> None:
    driver = copy.driver_add("hide_render").driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path = original, "hide_render"


def _add_studio_lights(scene: Any) -> Any:
    """-> the sun."""
    scene.world = bpy.data.worlds.new("sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value, sky.inputs["Strength"].default_value = (1, 1, 1, 1), SKY
    view = scene.view_settings
    with suppress(TypeError):  # a studio's own colour configuration has its own names and intent
        view.view_transform, view.look = "Standard", "None"
    view.exposure, view.gamma, view.use_curve_mapping, view.use_white_balance = 0, 1, False, False
    sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
    sun.data.energy, sun.rotation_euler = SUN, (SUN_TILT, 0, SUN_AZIMUTH)
    return sun


def _set_output(scene: Any, layer: Any, shot: Shot) -> None:
    render = scene.render
    render.film_transparent = render.use_persistent_data = True
    render.resolution_percentage, render.pixel_aspect_x, render.pixel_aspect_y = 100, 1, 1
    render.dither_intensity = 0
    for name in ("border", "compositing", "sequencer", "stamp", "multiview", "motion_blur"):
        setattr(render, f"use_{name}", False)
    render.image_settings.color_management = "FOLLOW_SCENE"
    render.frame_map_old = render.frame_map_new = 100
    scene.background_set = None
    scene.timeline_markers.clear()  # they may switch cameras
    for each in scene.view_layers:
        each.use = each == layer
    layer.use_pass_normal, layer.samples = shot.normals, 0


def _set_renderer(scene: Any, shot: Shot, members: list[Any]) -> None:
    trees = [s.material.node_tree for m in members for s in m.material_slots if s.material]
    if shot.renderer == "EEVEE" or (shot.renderer == "AUTO" and any(map(_is_toon, trees))):
        scene.render.engine = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"
        scene.eevee.taa_render_samples = shot.samples
        scene.render.filter_size = 0 if shot.pixel else 1.2
        return
    scene.render.engine, cycles = "CYCLES", scene.cycles
    cycles.device, cycles.samples, cycles.time_limit = "CPU", shot.samples, 0
    cycles.use_animated_seed = False  # noise that stands still does not flicker
    # Denoising smears single pixels, and the noise that adaptive sampling leaves becomes specks.
    cycles.use_denoising = cycles.use_denoising and shot.lighting == "SCENE" and not shot.pixel
    cycles.use_adaptive_sampling = not shot.pixel
    # Pixel art takes each pixel's centre alone, and so has no blended edges.
    cycles.pixel_filter_type = "BLACKMAN_HARRIS"
    cycles.filter_width = 0.01 if shot.pixel else 1.2


def _is_toon(tree: Any) -> bool:
    nodes = tree.nodes if tree else []
    return any(n.type == "SHADERTORGB" or _is_toon(getattr(n, "node_tree", None)) for n in nodes)


def _set_format(scene: Any, media: str, kind: str, depth: str) -> None:
    settings = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = media
    settings.file_format, settings.color_mode, settings.color_depth = kind, "RGBA", depth
    settings.exr_codec = "ZIP"


class Framing(NamedTuple):
    canvas: Canvas
    pivots: list[list[Any]]  # for each clip, where the camera aims in each frame


def frame_subject(studio: Studio, player: Player, subject: Subject, shot: Shot) -> Framing:
    """Its pivots, and a canvas that holds every frame of every clip from every direction."""
    pivots, around = [], []
    for clip in subject.clips:
        with player.playing(clip):
            corners, own = _track_bounds(studio, subject, clip, shot.in_place)
        pivots.append([Vector(pivot) for pivot in own])
        around += [points - pivot for points, pivot in zip(corners, own, strict=True)]
    points = np.concatenate(around)
    if not len(points):
        raise UserError(f"{subject.name} has nothing to render.")
    views = [view_rotation(turn, shot.elevation) for turn in shot.facings.values()]
    seen = np.concatenate([points @ view for view in views])
    reach = np.abs(seen[:, 0]).max(), seen[:, 1].max(), -seen[:, 1].min()
    half, above, below = (math.ceil(max(0, n) * shot.pixels_per_unit) + MARGIN for n in reach)
    return Framing(Canvas(half, above, below, 2 * float(np.abs(seen).max())), pivots)


def _track_bounds(studio: Studio, subject: Subject, clip: Clip, in_place: bool) -> tuple[Any, Any]:
    """For each frame, the (n, 3) corners of the visible bounding boxes, and the pivot."""
    boxes: list[dict[Any, Any]] = []
    root = find(bpy.data.objects, subject.root)
    for _ in studio.frames(subject, clip):
        if not boxes:
            origin = np.array(root.evaluated_get(studio.layer.depsgraph).matrix_world.translation)
        boxes.append(_bounding_boxes(studio.layer.depsgraph))
    corners = [np.concatenate([np.empty((0, 3)), *each.values()]) for each in boxes]
    if not (seen := [number for number, each in enumerate(boxes) if each]):
        return corners, [origin] * len(corners)
    low, high = corners[seen[0]].min(0), corners[seen[0]].max(0)
    if np.linalg.norm(origin - origin.clip(low, high)) > np.linalg.norm(high - low):
        origin = np.array([*(low + high)[:2] / 2, low[2]])  # the origin is far from the mesh
    velocity, (first, last) = np.zeros(3), (boxes[seen[0]], boxes[seen[-1]])
    # A part that appears or vanishes, such as a muzzle flash, is no root motion.
    if in_place and (lasting := first.keys() & last.keys()):
        start, end = (np.concatenate([each[key] for key in lasting]) for each in (first, last))
        travel = (end.min(0) + end.max(0) - start.min(0) - start.max(0)) / 2 * [1, 1, 0]
        velocity = travel / max(1, clip.frames[seen[-1]] - clip.frames[seen[0]])
    return corners, [origin + velocity * (frame - clip.frames[0]) for frame in clip.frames]


def _bounding_boxes(depsgraph: Any) -> dict[Any, Any]:
    """The (8, 3) corners of each object or instance that a render shows."""
    boxes = {}
    for each in depsgraph.object_instances:
        is_hidden = each.object.hide_render or (each.is_instance and each.parent.hide_render)
        if each.is_instance and each.parent.instance_type == "NONE":  # of geometry nodes
            is_hidden = each.parent.hide_render
        is_rendered = each.object.type not in _NOT_RENDERED and not is_hidden
        if is_rendered and np.ptp(box := np.array(each.object.bound_box), 0).any():
            matrix, owner = np.array(each.matrix_world), each.parent or each.object
            boxes[owner.name_full, *each.persistent_id] = box @ matrix[:3, :3].T + matrix[:3, 3]
    return boxes
