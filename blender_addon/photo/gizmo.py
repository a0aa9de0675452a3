"""The corners and the mask, drawn over the photo, and the drag that changes them."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import bpy
import gpu
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from . import masks, previews
from .marks import shown_marks
from .masks import Point

HANDLE, REACH = 6, 22  # pixels on screen: a handle's radius, and how near a click must come
GRID = 4  # cells along each side of the rectangle, to lay along the courses
PRECISION = 0.15  # of the mouse's move, while Shift is held
GUESSED, MARKED = (1, 1, 1, 0.9), (1, 0.75, 0.1, 1)
SHADOW = 0.6  # the opacity of a line's dark edge
MASK_COLOUR = (1, 0.05, 0.1, 0.55)

_mouse = [0.0, 0.0]  # in the region; Blender tells a gizmo only when it tests for a hit


class _View:
    """Between the photo's pixels and the region's."""

    def __init__(self, region: Any, marks: Any) -> None:
        (left, bottom), (right, _) = (region.view2d.region_to_view(x, 0) for x in (0, 1000))
        width, height = marks.size
        self.zoom = 1000 / ((right - left) * width)
        self._left, self._bottom = left * width, (1 - bottom) * height

    def to_region(self, point: Point) -> Point:
        return (point[0] - self._left) * self.zoom, (self._bottom - point[1]) * self.zoom

    def to_photo(self, point: Point) -> Point:
        return self._left + point[0] / self.zoom, self._bottom - point[1] / self.zoom


def _corner_at(context: Any, marks: Any, mouse: Point) -> int | None:
    view = _View(context.region, marks)
    distances = [math.dist(view.to_region(point), mouse) for point in marks.points()]
    is_near = min(distances) < REACH * context.preferences.system.ui_scale
    return distances.index(min(distances)) if is_near else None


class Drag(bpy.types.Operator):
    """Move this corner, finely with Shift; or paint the mask, and erase it with Ctrl"""

    bl_idname = "texgen.drag_on_photo"
    bl_label = "Mark Photo"
    bl_options = {"INTERNAL", "UNDO", "BLOCKING"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        marks, mouse = shown_marks(context), (event.mouse_region_x, event.mouse_region_y)
        self._before = marks.corners, marks.painted
        self._last = _View(context.region, marks).to_photo(mouse)
        if marks.tool == "CORNERS":
            if (corner := _corner_at(context, marks, mouse)) is None:
                return {"CANCELLED"}
            self._corner, self._place = corner, Vector(marks.points()[corner])
        self._follow(context, event)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            marks = shown_marks(context)
            marks.corners, marks.painted = self._before
            context.area.tag_redraw()
            return {"CANCELLED"}
        if event.type in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            self._follow(context, event)
        return {
            "FINISHED"
            if event.value == "RELEASE" and event.type == "LEFTMOUSE"
            else "RUNNING_MODAL"
        }

    def _follow(self, context: Any, event: Any) -> None:
        _mouse[:] = mouse = event.mouse_region_x, event.mouse_region_y
        marks = shown_marks(context)
        view = _View(context.region, marks)
        point = view.to_photo(mouse)
        if marks.tool == "CORNERS":
            self._place += (Vector(point) - Vector(self._last)) * (PRECISION if event.shift else 1)
            marks.move_corner(self._corner, self._place)
        else:
            erases = (marks.tool == "ERASE") != event.ctrl
            marks.paint(self._last, point, marks.radius / view.zoom, erases)
        self._last = point
        context.area.tag_redraw()


class Overlay(bpy.types.Gizmo):
    bl_idname = "TEXGEN_GT_photo"

    def test_select(self, context: Any, location: Point) -> int:
        marks, _mouse[:] = shown_marks(context), location
        context.region.tag_redraw()
        if marks.tool == "CORNERS":
            return -1 if _corner_at(context, marks, location) is None else 0
        view = _View(context.region, marks)
        reach, place = (
            marks.radius / view.zoom,
            zip(view.to_photo(location), marks.size, strict=True),
        )
        is_over = all(-reach < value < side + reach for value, side in place)
        return 0 if is_over and not marks.mask_file else -1

    def draw(self, context: Any) -> None:
        previews.keep_fresh()
        marks, scale = shown_marks(context), context.preferences.system.ui_scale
        view, mouse = _View(context.region, marks), (_mouse[0], _mouse[1])
        gpu.state.blend_set("ALPHA")
        if marks.painted and not marks.mask_file:
            _draw_mask(marks.painted, view.to_region((0, 0)), view.to_region(marks.size))
        points = [view.to_region(point) for point in marks.points()]
        colour = MARKED if marks.corners else GUESSED
        _draw_lines([*pairwise([*points, points[0]])], colour, 2 * scale)
        if marks.tool == "CORNERS":
            _draw_lines(grid_lines(points), (*colour[:3], 0.55), scale)
            near = _corner_at(context, marks, mouse) if self.is_highlight else None
            for index, point in enumerate(points):
                radius = HANDLE * scale * (1.6 if index == near else 1)
                _draw_disc(point, radius + 1.5 * scale, (0, 0, 0, SHADOW))
                _draw_disc(point, radius, colour)
        elif self.is_highlight:
            _draw_lines(_circle(mouse, marks.radius), GUESSED, scale)
        gpu.state.blend_set("NONE")


class Overlays(bpy.types.GizmoGroup):
    bl_idname = "TEXGEN_GGT_photo"
    bl_label = "Corners and Mask"
    bl_space_type = "IMAGE_EDITOR"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        marks, editor = shown_marks(context), context.space_data
        return bool(marks and editor.image == marks.id_data and editor.mode == "VIEW")

    def setup(self, context: Any) -> None:
        gizmo = self.gizmos.new(Overlay.bl_idname)
        gizmo.target_set_operator(Drag.bl_idname)
        gizmo.use_draw_modal, gizmo.use_tooltip = True, False


def grid_lines(corners: list[Point]) -> list[tuple[Point, Point]]:
    """Evenly spaced on the rectangle, in perspective. None unless the corners are convex."""
    first, right, last, below = (Vector((*point, 1)) for point in corners)
    # The homography that takes the unit square to the corners.
    weights = Matrix([right, below, -first]).transposed().inverted_safe() @ last
    if min(weights) <= 0:
        return []
    origin = first * weights[2]
    across, down = right * weights[0] - origin, below * weights[1] - origin

    def place(u: float, v: float) -> Point:
        x, y, w = origin + u * across + v * down
        return x / w, y / w

    steps = [n / GRID for n in range(1, GRID)]
    return [
        line for t in steps for line in ((place(t, 0), place(t, 1)), (place(0, t), place(1, t)))
    ]


def _circle(centre: Point, radius: float) -> list[tuple[Point, Point]]:
    angles = (n * math.tau / 40 for n in range(41))
    rim = ((centre[0] + radius * math.cos(a), centre[1] + radius * math.sin(a)) for a in angles)
    return [*pairwise(rim)]


def _draw_lines(lines: list[tuple[Point, Point]], colour: tuple[float, ...], width: float) -> None:
    """Over a dark edge, so that they show on any photo."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    batch = batch_for_shader(shader, "LINES", {"pos": [(*p, 0) for line in lines for p in line]})
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for shade, wide in (((0, 0, 0, SHADOW * colour[3]), width + 2), (colour, width)):
        shader.uniform_float("color", shade)
        shader.uniform_float("lineWidth", wide)
        batch.draw(shader)


def _draw_disc(centre: Point, radius: float, colour: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    wedges = [point for edge in _circle(centre, radius) for point in (centre, *edge)]
    batch_for_shader(shader, "TRIS", {"pos": wedges}).draw(shader)


def _draw_mask(painted: str, top_left: Point, bottom_right: Point) -> None:
    (left, top), (right, bottom) = top_left, bottom_right
    quad = {
        "pos": [(left, top), (right, top), (left, bottom), (right, bottom)],
        "texCoord": [(0, 0), (1, 0), (0, 1), (1, 1)],
    }
    shader = gpu.shader.from_builtin("IMAGE")
    shader.uniform_sampler("image", mask_texture(painted))
    batch_for_shader(shader, "TRI_STRIP", quad).draw(shader)


@lru_cache(1)
def mask_texture(painted: str) -> Any:
    import numpy as np

    mask = masks.decode(painted)
    pixels = np.array([(*MASK_COLOUR[:3], 0), MASK_COLOUR], np.float32)[mask.view(np.uint8)]
    data = gpu.types.Buffer("FLOAT", pixels.size, pixels.ravel())
    return gpu.types.GPUTexture(mask.shape[::-1], data=data)
