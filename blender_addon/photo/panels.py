"""The photo's panel, in the side bar of the Image Editor."""

from typing import Any

import bpy

from ..tasks import draw_status, draw_text
from ..textures.generating import GenerateTexture
from ..textures.layers import AddLayer
from ..textures.panels import draw_lighting, draw_size
from . import gizmo, previews
from .marks import Marks, Preview, shown_marks
from .operators import TAB, ClearMask, ClosePhoto, EditPhoto, ResetCorners, ShowView


class PhotoPanel(bpy.types.Panel):
    bl_idname = "TEXGEN_PT_photo"
    bl_label = "Edit Photo"
    bl_space_type = "IMAGE_EDITOR"
    bl_region_type = "UI"
    bl_category = TAB

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(shown_marks(context))

    def draw(self, context: Any) -> None:
        layout, marks = self.layout, shown_marks(context)
        if not (settings := previews.settings_for(context, marks)):
            draw_text(layout, context, "The active material is not made from this photo.")
            layout.operator(ClosePhoto.bl_idname, icon="BACK")
            return
        previews.keep_fresh()
        _draw_views(layout, context, marks)
        if context.space_data.image == marks.id_data:
            _draw_tools(layout.box(), context, marks)
        draw_lighting(layout, settings)
        draw_size(layout, settings, has_reroll=False)
        row = layout.row()
        row.scale_y = 1.6
        row.operator(ClosePhoto.bl_idname, icon="BACK")
        if settings == context.scene.texgen_layer:
            row.operator(AddLayer.bl_idname, icon="ADD")
            draw_status(layout, context, AddLayer.lane)
        else:
            row.operator(GenerateTexture.bl_idname, text="Generate", icon="TEXTURE")
            draw_status(layout, context, GenerateTexture.lane)
        if previews.is_fresh(context, marks):
            layout.template_icon(layout.icon(previews.preview(marks, "tiles")), scale=9)
        draw_status(layout, context, previews.LANE)


def _draw_views(layout: Any, context: Any, marks: Any) -> None:
    row, shown = layout.row(align=True), context.space_data.image.texgen_preview.kind
    for kind, label in ({"": "Photo"} | previews.KINDS).items():
        cell = row.row(align=True)
        cell.enabled = not kind or bool(previews.preview(marks, kind))
        cell.operator(ShowView.bl_idname, text=label, depress=kind == shown).kind = kind


def _draw_tools(layout: Any, context: Any, marks: Any) -> None:
    layout.row().prop(marks, "tool", expand=True)
    if marks.tool == "CORNERS":
        row = layout.row(align=True)
        row.prop(marks, "corners", text="", placeholder="Automatic")
        row.operator(ResetCorners.bl_idname, text="", icon="LOOP_BACK")
        if not (marks.corners or marks.guess):
            hint = "Drag the corners onto a rectangle of the surface."
            draw_text(layout.column(align=True), context, hint)
        return
    row = layout.row(align=True)
    row.prop(marks, "radius")
    row.operator(ClearMask.bl_idname, text="", icon="TRASH")
    layout.prop(marks, "mask_file", text="", placeholder="Or a mask file")
    if marks.mask_file:
        hint = "The file takes the brush's place. De-lit shows its effect."
        draw_text(layout.column(align=True), context, hint)


CLASSES: list[type] = [Marks, Preview, EditPhoto, ShowView, ResetCorners, ClearMask, ClosePhoto]
CLASSES += [gizmo.Drag, gizmo.Overlay, gizmo.Overlays, PhotoPanel]
