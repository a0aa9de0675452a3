"""The sprite panel, in the side bars of the 3D Viewport and the Image Editor."""

from typing import Any

import bpy

from .. import library
from ..tasks import counted, draw_status, draw_text, latest
from .operators import GenerateSprites, PaintLines, RenderSheets
from .settings import LANE, SpriteSettings
from .subjects import find_subjects

LISTED = 4  # subjects whose actions the panel spells out


def _draw(self: Any, context: Any) -> None:
    layout, settings = self.layout, context.scene.texgen_sprites
    layout.row().prop(settings, "task", expand=True)
    form = layout.column()
    form.use_property_split, form.use_property_decorate = True, False
    draw, operator, icon = _TASKS[settings.task]
    draw(form, context, settings)
    form.separator()
    _props(form, settings, "format", "folder", "replace")
    button = layout.row()
    button.scale_y = 1.6
    button.operator(operator.bl_idname, icon=icon)
    draw_status(layout, context, LANE)
    if (task := latest.get(LANE)) and task.picture:
        layout.template_icon(library.thumbnail(task.picture), scale=8)
        opener = layout.operator("wm.path_open", text="Open Folder", icon="FILE_FOLDER")
        opener.filepath = str(task.picture.parent)


def _draw_rendering(form: Any, context: Any, settings: Any) -> None:
    subjects, summary = find_subjects(context), form.box().column(align=True)
    for subject in subjects[:LISTED]:
        draw_text(summary, context, f"{subject.name}: {', '.join(c.name for c in subject.clips)}")
    frames = sum(len(clip.frames) for each in subjects for clip in each.clips)
    sheets = counted(len(subjects), "sheet")
    total = f"{counted(frames * int(settings.directions), 'render')}, {sheets}"
    summary.label(text=total if subjects else "Select some objects")
    _props(form, settings, "actions")
    if settings.actions != "STILL":
        _props(form, settings, "step", "once" if settings.actions != "TIMELINE" else "", "in_place")
    form.row().prop(settings, "directions", expand=True)
    _props(form, settings, "facing", "elevation", "pixels_per_unit")
    _props(form, settings, "lighting", "renderer", "samples", "normals", "pixel")
    if settings.pixel:
        _props(form, settings, "palette", "" if settings.palette else "colours", "outline")
    if settings.format not in ("tiled", "frames"):
        _props(form, settings, "trim")


def _draw_generating(form: Any, context: Any, settings: Any) -> None:
    _props(form, settings, "" if settings.onnx else "model", "onnx", "classes", "count")
    row = form.row(align=True)
    row.prop(settings, "seed")
    row.operator(GenerateSprites.bl_idname, text="", icon="FILE_REFRESH").reroll = True
    _props(form, settings, "palette", "outline", "symmetry")


def _draw_painting(form: Any, context: Any, settings: Any) -> None:
    _props(form, settings, "lines", "painter", "hints", "layers")


def _props(layout: Any, settings: Any, *names: str) -> None:
    for name in filter(None, names):
        layout.prop(settings, name)


_TASKS = {
    "RENDER": (_draw_rendering, RenderSheets, "RENDER_ANIMATION"),
    "GENERATE": (_draw_generating, GenerateSprites, "IMAGE_DATA"),
    "PAINT": (_draw_painting, PaintLines, "BRUSH_DATA"),
}

CLASSES: list[type] = [SpriteSettings, RenderSheets, GenerateSprites, PaintLines]
_PANEL = {"bl_region_type": "UI", "bl_category": "texgen", "bl_label": "Sprite Sheets"}
for _space in ("VIEW_3D", "IMAGE_EDITOR"):
    _body = _PANEL | {"bl_space_type": _space, "draw": _draw}
    CLASSES.append(type(f"TEXGEN_PT_sprites_{_space.lower()}", (bpy.types.Panel,), _body))
