"""The texture panel, in the side bars of the Shader Editor and the 3D Viewport."""

from typing import Any

import bpy

from ..photo.operators import EditPhoto, asks_for_corners
from ..preferences import Preferences, can_learn, draw_install, preferences
from ..tasks import draw_status, latest
from . import control_panels
from .exporting import ExportMaps, MakePlain
from .generating import ApplyToSelected, GenerateTexture
from .layers import AddLayer, LayerSettings, PaintMask, RemoveLayer
from .learning import LearnMaterial
from .settings import PHOTO_SOURCES, TextureSettings, current_settings, selected_image


def _draw_picker(layout: Any, context: Any, settings: Any) -> None:
    layout.row().prop(settings, "source", expand=True)
    if settings.source == "MATERIAL":
        column = layout.column(align=True)
        column.template_icon_view(settings, "material", show_labels=True, scale=5, scale_popup=5)
        column.prop(settings, "material", text="")
    elif settings.source == "NODE":
        image = selected_image(context)
        layout.label(text=image.name if image else "Select an image node", icon="IMAGE_DATA")
    else:
        layout.prop(settings, settings.source.lower(), text="")
    if settings.source in PHOTO_SOURCES:
        _draw_edit_photo(layout, context, settings == context.scene.texgen_layer)


def _draw_source(layout: Any, context: Any, settings: Any) -> None:
    _draw_picker(layout, context, settings)
    if settings.source in PHOTO_SOURCES:
        draw_lighting(layout, settings)
    draw_size(layout, settings, has_reroll=True)
    layout.prop(settings, "invert_height")


def _draw_edit_photo(layout: Any, context: Any, of_layer: bool) -> None:
    """Red, if the last run stopped for its corners."""
    lanes = [AddLayer.lane] if of_layer else [GenerateTexture.lane, LearnMaterial.lane]
    button = layout.row()
    button.alert = any(asks_for_corners(latest.get(lane)) for lane in lanes)
    button.operator(EditPhoto.bl_idname, icon="MOD_MESHDEFORM").of_layer = of_layer
    if (task := latest.get(EditPhoto.lane)) and task.outcome != "INFO":
        draw_status(layout, context, EditPhoto.lane)


def draw_lighting(layout: Any, settings: Any) -> None:
    slider = layout.row()
    slider.active = not (settings.keep_lighting or settings.pixel)
    slider.prop(settings, "delight")
    row = layout.row()
    row.prop(settings, "keep_lighting")
    row.prop(settings, "pixel")


def draw_size(layout: Any, settings: Any, has_reroll: bool) -> None:
    row = layout.row()
    row.prop(settings, "size", text="")
    seed = row.row(align=True)
    seed.prop(settings, "seed")
    if has_reroll:
        seed.operator(GenerateTexture.bl_idname, text="", icon="FILE_REFRESH").reroll = True
    if settings.size == "custom":
        layout.row().prop(settings, "custom_size", text="")
    layout.prop(settings, "wrap")


def _draw_texture(self: Any, context: Any) -> None:
    layout, settings = self.layout, current_settings(context)
    _draw_source(layout, context, settings)
    button = layout.row()
    button.scale_y = 1.6
    button.operator(GenerateTexture.bl_idname, icon="TEXTURE")
    draw_status(layout, context, GenerateTexture.lane)
    control_panels.draw_size(layout, context, settings)


def _draw_layers(self: Any, context: Any) -> None:
    layout, settings = self.layout, context.scene.texgen_layer
    control_panels.draw_layers(layout, context)
    _draw_picker(layout, context, settings)
    layout.prop(settings, "where", text="")
    layout.operator(AddLayer.bl_idname, icon="ADD")
    draw_status(layout, context, AddLayer.lane)


def _draw_export(self: Any, context: Any) -> None:
    self.layout.operator(ExportMaps.bl_idname, icon="EXPORT")
    draw_status(self.layout, context, ExportMaps.lane)
    self.layout.operator(MakePlain.bl_idname, icon="UV")


def _draw_learning(self: Any, context: Any) -> None:
    layout, settings = self.layout, current_settings(context)
    if not can_learn():
        draw_install(layout)
        return
    if not preferences().python:
        draw_install(layout)
        button = layout.operator("preferences.addon_show", text="Preferences", icon="PREFERENCES")
        button.module = Preferences.bl_idname
        return
    if settings.source not in PHOTO_SOURCES:
        layout.label(text="Choose Photo or Node above.")
    column = layout.column()
    column.enabled = settings.source in PHOTO_SOURCES
    column.prop(settings, "minutes")
    column.operator(LearnMaterial.bl_idname, icon="ADD")
    draw_status(layout, context, LearnMaterial.lane)


def _edits_a_material(cls: Any, context: Any) -> bool:
    space = context.space_data
    return bool(
        space.type == "VIEW_3D"
        or (space.tree_type == "ShaderNodeTree" and space.shader_type == "OBJECT")
    )


def _panels(space: str) -> list[type]:
    top = f"TEXGEN_PT_texture_{space.lower()}"
    shared = {"bl_space_type": space, "bl_region_type": "UI", "bl_category": "texgen"}
    inner = shared | {"bl_parent_id": top, "bl_options": {"DEFAULT_CLOSED"}}
    live = inner | {"poll": classmethod(control_panels.has_group)}
    poll = classmethod(_edits_a_material)
    bodies: dict[str, dict[str, Any]] = {
        top: shared | {"bl_label": "Seamless Texture", "draw": _draw_texture, "poll": poll},
        f"{top}_look": live | {"bl_label": "Look", "draw": control_panels.draw_look},
        f"{top}_placement": live | {"bl_label": "Placement", "draw": control_panels.draw_placement},
        f"{top}_layers": live | {"bl_label": "Layers", "draw": _draw_layers},
        f"{top}_export": inner | {"bl_label": "Export", "draw": _draw_export},
        f"{top}_learning": inner | {"bl_label": "Learn", "draw": _draw_learning},
    }
    return [type(name, (bpy.types.Panel,), body) for name, body in bodies.items()]


CLASSES: list[type] = [TextureSettings, LayerSettings, GenerateTexture, ApplyToSelected]
CLASSES += [AddLayer, RemoveLayer, PaintMask, ExportMaps, MakePlain, LearnMaterial]
CLASSES += [*_panels("NODE_EDITOR"), *_panels("VIEW_3D")]
