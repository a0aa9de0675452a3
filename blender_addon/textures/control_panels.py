"""What the texture panel shows of a generated material: its live controls, and its layers."""

from collections.abc import Iterable
from typing import Any

from . import wiring
from .controls import CONTROLS, LAYER_CONTROLS, values_of
from .generating import ApplyToSelected
from .layers import PaintMask, RemoveLayer
from .tiles import Tile, readers_in

_LABELS = {each.name: each.label for each in (*CONTROLS, *LAYER_CONTROLS)}
_LAYER_LOOK = ("tiling", "exposure", "hue", "saturation")


def _material(context: Any) -> Any:
    return getattr(context.object, "active_material", None)


def has_group(cls: Any, context: Any) -> bool:
    return bool(wiring.group(_material(context)))


def _draw_inputs(layout: Any, node: Any, names: Iterable[str]) -> None:
    """The sockets themselves, so that the panel and the node never disagree."""
    column = layout.column(align=True)
    for label in map(_LABELS.get, names):
        column.prop(node.inputs[label], "default_value", text=label)


def draw_size(layout: Any, context: Any, settings: Any) -> None:
    if not (node := wiring.group(_material(context))):
        layout.prop(settings, "tiling")
        return
    column = layout.column(align=True)
    column.prop(settings, "width")  # a setting, since the depth must follow it
    _draw_inputs(column, node, ["depth", "tiling"])
    _draw_inputs(layout, node, ["no_repeats"])
    needs_them = Tile.of(node.node_tree).needs_variants(
        max(context.object.dimensions), values_of(node)
    )
    if needs_them and len(readers_in(node.node_tree)) == 1:
        layout.label(text="Generate again for variants.", icon="INFO")


def draw_look(self: Any, context: Any) -> None:
    layout, material = self.layout, _material(context)
    node, settings = wiring.group(material), material.texgen_texture
    _draw_inputs(layout, node, ["exposure", "hue", "saturation"])
    _draw_inputs(layout, node, ["normal_strength", "metallic"])
    layout.prop(settings, "set_roughness")
    if settings.set_roughness:
        _draw_inputs(layout, node, ["glossiest", "dullest"])
    layout.prop(settings, "relief")
    if bump := wiring.own(material, "bump"):
        layout.prop(bump.inputs["Strength"], "default_value", text="Strength")
    elif settings.relief == "BUMP":
        layout.label(text="No bump while it has layers.", icon="INFO")


def draw_placement(self: Any, context: Any) -> None:
    layout, material = self.layout, _material(context)
    layout.prop(material.texgen_texture, "projection", text="")
    for names in (
        ["rotation"],
        ["scale_x", "scale_y"],
        ["offset_x", "offset_y"],
        ["keep_level", "world_space"],
    ):
        _draw_inputs(layout, wiring.group(material), names)
    layout.operator(ApplyToSelected.bl_idname)


def draw_layers(layout: Any, context: Any) -> None:
    material = _material(context)
    for place, number in enumerate(wiring.layer_numbers(material), 1):
        box, mix = layout.box(), wiring.own(material, f"mix {number}")
        row = box.row()
        row.label(text=mix.label, translate=False)
        row.operator(RemoveLayer.bl_idname, text="", icon="X").layer = place
        _draw_inputs(box, mix, ["coverage", "fill_joints", "patchiness", "patch_size", "softness"])
        for switch, *own in (
            ["by_slope", "steepest"],
            ["by_ground", "ground_level", "reach"],
            ["by_paint"],
        ):
            is_on = mix.inputs[_LABELS[switch]].default_value
            _draw_inputs(box, mix, [switch, *own] if is_on else [switch])
        box.operator(PaintMask.bl_idname, icon="BRUSH_DATA").layer = place
        _draw_inputs(box, mix, ["invert"])
        _draw_inputs(box, wiring.group(material, f"layer {number}"), _LAYER_LOOK)
