"""Open a photo in the Image Editor, switch between its views, and leave again."""

from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..images import pack_file
from ..processes import run_job
from ..tasks import Steps, Task, TaskOperator, latest
from ..textures.settings import current_settings, photo_of, recipe_of, source_file
from ..worker.jobs import LABELS
from ..worker.reporting import UserError
from . import previews
from .marks import Photo, corners_text, shown_marks

TAB = "texgen Photo"
MARGIN = 20  # pixels round the picture, so that handles on its edge can be reached
FIRST_DRAW = 0.1  # seconds between looks at an editor, which has no size or tabs until it is drawn


class EditPhoto(TaskOperator, bpy.types.Operator):
    """Drag four corners and paint a mask on the photo, and see its tile"""

    bl_idname = "texgen.edit_photo"
    bl_label = "Edit Photo"
    bl_options = {"UNDO"}
    lane = "photo"

    of_layer: bpy.props.BoolProperty(description="The next layer's photo", options={"SKIP_SAVE"})

    def work(self, context: Any, task: Task) -> Steps:
        settings = context.scene.texgen_layer if self.of_layer else current_settings(context)
        recipe, area = recipe_of(settings), context.area
        if not (photo := photo_of(recipe, context)):
            raise UserError("Choose a photo, or select an image node.")
        path, name = source_file(recipe, context, task.folder)
        # Blender's data may be freed meanwhile, by an undo.
        where = area and area.as_pointer()
        node_image = photo.node_image and photo.node_image.session_uid
        facts = yield from run_job(task, ("photo view", {"photo": path, "output": task.folder}))

        images = {image.session_uid: image for image in bpy.data.images}
        if node_image and node_image not in images:
            raise UserError(f"{name} was deleted.")
        marks = Photo(photo.path, images.get(node_image)).ensure_marks()
        if any(marks.size) and list(marks.size) != facts["size"]:
            marks.corners = marks.painted = ""
            task.notes.append("Its size has changed, so its corners and mask were cleared.")
        marks.size, marks.guess = facts["size"], corners_text(facts["corners"] or [])
        pack_file(marks.id_data, Path(facts["picture"]))
        if not (marks.guess or marks.corners):
            marks.tool = "CORNERS"
        for lane in [lane for lane, each in latest.items() if asks_for_corners(each)]:
            del latest[lane]  # the preview says it again, for as long as it is true
        if found := _find_area(where):
            _show(found[1], marks.id_data)
        return f"Opened {name}."


def asks_for_corners(task: Task | None) -> bool:
    return bool(task and task.outcome == "ERROR" and LABELS["corners"] in task.message)


class _InTheEditor:
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(shown_marks(context))


class ShowView(_InTheEditor, bpy.types.Operator):
    """Show the photo to mark, what is left of it once straightened and de-lit, or its tile"""

    bl_idname = "texgen.show_view"
    bl_label = "Show"

    kind: bpy.props.StringProperty(description="Of preview; empty for the photo")

    def execute(self, context: Any) -> set[str]:
        marks = shown_marks(context)
        _show(context.area, previews.preview(marks, self.kind) or marks.id_data)
        return {"FINISHED"}


class ResetCorners(_InTheEditor, bpy.types.Operator):
    """Let texgen find the view by itself again"""

    bl_idname = "texgen.reset_corners"
    bl_label = "Reset Corners"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: Any) -> set[str]:
        shown_marks(context).corners = ""
        context.area.tag_redraw()
        return {"FINISHED"}


class ClearMask(_InTheEditor, bpy.types.Operator):
    """Leave nothing out"""

    bl_idname = "texgen.clear_mask"
    bl_label = "Clear Mask"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: Any) -> set[str]:
        shown_marks(context).clear_mask()
        context.area.tag_redraw()
        return {"FINISHED"}


class ClosePhoto(_InTheEditor, bpy.types.Operator):
    """Go back to the editor that was here. The corners and the mask stay with the photo"""

    bl_idname = "texgen.close_photo"
    bl_label = "Back"

    def execute(self, context: Any) -> set[str]:
        editor, *earlier = context.area.spaces  # the last used comes first
        editor.image = None
        if earlier:
            context.area.type = earlier[0].type
        return {"FINISHED"}


def _find_area(pointer: int | None) -> tuple[Any, Any] | None:
    """-> its window, and the area."""
    windows = bpy.context.window_manager.windows
    pairs = ((window, area) for window in windows for area in window.screen.areas)
    return next((pair for pair in pairs if pair[1].as_pointer() == pointer), None)


def _show(area: Any, image: Any) -> None:
    area.ui_type = "IMAGE_EDITOR"
    editor = area.spaces.active
    editor.ui_mode, editor.image = "VIEW", image
    editor.show_gizmo = editor.show_region_ui = True
    bpy.app.timers.register(partial(_frame, area.as_pointer()), first_interval=FIRST_DRAW)


def _frame(pointer: int) -> float | None:
    """Fit the picture in the editor, and open the tab."""
    if not (found := _find_area(pointer)):
        return None
    (window, area), editor = found, found[1].spaces.active
    if not (getattr(editor, "image", None) and editor.show_region_ui):
        return None
    regions = {region.type: region for region in area.regions}
    if regions["UI"].is_property_readonly("active_panel_category"):
        return FIRST_DRAW
    with bpy.context.temp_override(window=window, area=area, region=regions["WINDOW"]):
        regions["UI"].active_panel_category = TAB
        hidden = regions["UI"].width if bpy.context.preferences.system.use_region_overlap else 0
        room = regions["WINDOW"].width - hidden - 2 * MARGIN, regions["WINDOW"].height - 2 * MARGIN
        zoom = min(free / side for free, side in zip(room, editor.image.size, strict=True))
        bpy.ops.image.view_all()
        bpy.ops.image.view_zoom_ratio(ratio=zoom)
        bpy.ops.image.view_pan(offset=(hidden / 2 / zoom, 0))
    area.tag_redraw()
    return None
