"""Add Layer, Remove Layer and Paint Mask: another material over the first."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty
from mathutils import Vector

from ..tasks import Steps, Task, TaskOperator, is_busy, latest
from ..worker.reporting import UserError
from . import tiles, wiring
from .controls import CONTROLS, LAYER_CONTROLS, set_values, values_of
from .generating import has_texture
from .live import given_values
from .making import make_tile
from .refitting import fit_users
from .settings import Recipe, recipe_of
from .targets import Targets, users_of

MOST_LAYERS = 2  # a GPU has no samplers for more
LAYER_STEP, LAYER_DROP = 440, 600  # how far a layer moves the nodes before it left, and lies below
MASK_SIDE = 1024
MOST_UV_MAPS = 8  # that Blender allows a mesh
MASK_UVS = "texgen mask"
MASKS = {
    "JOINTS": (
        "In the Joints",
        "Everywhere, hollows first: moss, sand",
        {"coverage": 0.3, "patchiness": 0.35},
    ),
    "PATCHES": (
        "In Patches",
        "Plaster that falls off",
        {"coverage": 0.55, "patchiness": 0.85, "patch_size": 1.5, "softness": 0.01},
    ),
    "SLOPE": (
        "On Top",
        "On what faces up: snow, dust",
        {"by_slope": True, "coverage": 0.92, "patchiness": 0.3},
    ),
    "GROUND": (
        "Near the Ground",
        "Moss, damp, mud",
        {"by_ground": True, "coverage": 0.7, "patchiness": 0.4},
    ),
    "PAINT": (
        "Painted",
        "Where you paint it",
        {"by_paint": True, "coverage": 1.0, "patchiness": 0.3},
    ),
}
_SHARED_PLACEMENT = ("projection", "keep_level", "world_space")  # so Cycles projects only once


class _Where:
    where: EnumProperty(name="Where", items=[(key, *about[:2]) for key, about in MASKS.items()])


class LayerSettings(Recipe, _Where, bpy.types.PropertyGroup):
    """For the next layer."""


class _LayerControls:
    __annotations__ = {
        each.name: each.as_property(options={"SKIP_SAVE"})
        for each in (*CONTROLS, *LAYER_CONTROLS)
        if each.name != "projection"
    }


class AddLayer(Recipe, _Where, _LayerControls, TaskOperator, bpy.types.Operator):
    """Lay this material over the active one, by its height and a mask"""

    bl_idname = "texgen.add_layer"
    bl_label = "Add Layer"
    bl_options = {"UNDO"}
    lane = "layer"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not has_texture(cls, context):
            return False
        if len(wiring.layer_numbers(context.object.active_material)) >= MOST_LAYERS:
            cls.poll_message_set(f"A material takes {MOST_LAYERS} layers at most")
            return False
        return not is_busy(cls.lane)

    def work(self, context: Any, task: Task) -> Steps:
        from .building import show, upgrade

        settings, targets = context.scene.texgen_layer, Targets(context)
        recipe = recipe_of(settings)
        vars(recipe).update(given_values(self.properties, Recipe))
        where = given_values(self.properties, _Where).get("where", settings.where)
        given = given_values(self.properties, _LayerControls)
        made = yield from make_tile(context, task, recipe)

        material = targets.find()[1]
        if not wiring.is_wired(material):
            raise UserError(f"{material.name} lost its texture, so the layer was not added.")
        upgrade(material)
        number = max(wiring.layer_numbers(material), default=0) + 1
        under, base = wiring.top(material), values_of(wiring.group(material))
        wiring.set_relief(material, "NONE")
        layer, mix = _add_nodes(material, number)
        show(layer, made)
        mix.label = f"Layer: {made.name}"
        _link(under, layer, mix)
        corners = (o.matrix_world @ Vector(c) for o in users_of(material) for c in o.bound_box)
        ground = {"ground_level": min(corner.z for corner in corners)}
        set_values(layer, {key: base[key] for key in _SHARED_PLACEMENT} | given)
        set_values(mix, ground | MASKS[where][2] | given)
        wiring.link_shader(material)
        wiring.set_relief(material, material.texgen_texture.relief)
        fit_users(material)
        if where == "PAINT":
            task.notes.append("Click Paint Mask, and paint white where it is to show.")
        return f"Laid {made.name} over {material.name}."


def _add_nodes(material: Any, number: int) -> tuple[Any, Any]:
    """The mix takes the place of the top node, and all that lay under it moves left."""
    from ..shading.layer import layer_group

    x, y = wiring.top(material).location_absolute
    for node in material.node_tree.nodes:
        if node.name.startswith(
            ("texgen material", "texgen layer ", "texgen mix ", "texgen mask ")
        ):
            node.location.x -= LAYER_STEP
    layer = wiring.add_group(material, f"layer {number}", (x - LAYER_STEP, y - LAYER_DROP))
    mix = wiring.add_group(material, f"mix {number}", (x, y))
    mix.node_tree = layer_group()
    return layer, mix


def _link(under: Any, layer: Any, mix: Any) -> None:
    wiring.move_links(
        {output: mix.outputs[output.name] for output in under.outputs if output.name != "Mask"}
    )
    for output in layer.outputs:
        mix.id_data.links.new(under.outputs[output.name], mix.inputs[f"Under {output.name}"])
        mix.id_data.links.new(output, mix.inputs[f"Over {output.name}"])


def remove_layer(material: Any, number: int) -> None:
    nodes, mix = material.node_tree.nodes, wiring.own(material, f"mix {number}")
    unders = {output: mix.inputs.get(f"Under {output.name}") for output in mix.outputs}
    wiring.move_links(
        {
            out: under.links[0].from_socket
            for out, under in unders.items()
            if under and under.is_linked
        }
    )
    wiring.replace_tree(wiring.own(material, f"layer {number}"), None)
    for role in ("layer", "mix", "mask", "mask uvs"):
        if node := wiring.own(material, f"{role} {number}"):
            nodes.remove(node)
    wiring.link_shader(material)


class _OnLayer:
    bl_options = {"UNDO"}
    poll = classmethod(has_texture)
    report: Any

    layer: IntProperty(name="Layer", description="1 is the lowest", default=1, min=1)

    def execute(self, context: Any) -> set[str]:
        material = context.object.active_material
        if self.layer > len(numbers := wiring.layer_numbers(material)):
            self.report({"ERROR"}, f"{material.name} has no layer {self.layer}.")
            return {"CANCELLED"}
        self.change(context, material, numbers[self.layer - 1])
        return {"FINISHED"}

    def change(self, context: Any, material: Any, number: int) -> None:
        raise NotImplementedError


class RemoveLayer(_OnLayer, bpy.types.Operator):
    """Take this layer off"""

    bl_idname = "texgen.remove_layer"
    bl_label = "Remove Layer"

    def change(self, context: Any, material: Any, number: int) -> None:
        if image := getattr(wiring.own(material, f"mask {number}"), "image", None):
            image.use_fake_user = True  # the user painted it
        remove_layer(material, number)
        if not is_busy(AddLayer.lane):
            latest.pop(AddLayer.lane, None)  # its message told of a layer
        wiring.set_relief(material, material.texgen_texture.relief)


class PaintMask(_OnLayer, bpy.types.Operator):
    """Paint on the object where this layer shows: white adds it, and black takes it off"""

    bl_idname = "texgen.paint_mask"
    bl_label = "Paint Mask"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not has_texture(cls, context):
            return False
        cls.poll_message_set("A mask needs a local mesh with room for one more UV map")
        return _takes_a_mask(context.object)

    def change(self, context: Any, material: Any, number: int) -> None:
        bpy.ops.object.mode_set(mode="OBJECT")
        _unwrap_for_masks(context, material)
        node = wiring.own(material, f"mask {number}") or _add_mask(material, number)
        set_values(wiring.own(material, f"mix {number}"), {"by_paint": True})
        material.node_tree.nodes.active = node
        uvs = context.object.data.uv_layers
        uvs.active = uvs[MASK_UVS]
        bpy.ops.object.mode_set(mode="TEXTURE_PAINT")
        paint = context.tool_settings.image_paint
        paint.mode, paint.canvas = "IMAGE", node.image
        # Blender's brush starts black, as the mask does.
        holder = paint if bpy.app.version >= (5, 0) else context.tool_settings
        for each in filter(None, [paint.brush, holder.unified_paint_settings]):
            each.color, each.secondary_color = (1, 1, 1), (0, 0, 0)


def _takes_a_mask(owner: Any) -> bool:
    if owner.type != "MESH" or owner.data.library:
        return False
    return MASK_UVS in owner.data.uv_layers or len(owner.data.uv_layers) < MOST_UV_MAPS


def _unwrap_for_masks(context: Any, material: Any) -> None:
    """A second UV map, in which no two faces overlap. A mesh that has it keeps it."""
    owners = [o for o in users_of(material) if _takes_a_mask(o) and o.visible_get()]
    if any(MASK_UVS in each.data.uv_layers for each in owners):
        owners = [] if MASK_UVS in context.object.data.uv_layers else [context.object]
    if not owners:
        return
    selected, actives = (
        context.selected_objects,
        {o.data: o.data.uv_layers.active_index for o in owners},
    )
    for each in context.view_layer.objects:
        each.select_set(each in owners)
    for mesh in actives:
        mesh.uv_layers.active = mesh.uv_layers.new(name=MASK_UVS)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.uv.smart_project(island_margin=0.01)
    bpy.ops.object.mode_set(mode="OBJECT")
    for mesh, index in actives.items():
        mesh.uv_layers.active_index = max(index, 0)
    for each in context.view_layer.objects:
        each.select_set(each in selected)


def _add_mask(material: Any, number: int) -> Any:
    from ..shading.expressions import add_node, outputs

    tree, mix = material.node_tree, wiring.own(material, f"mix {number}")
    image = bpy.data.images.new(f"{material.name}_mask", MASK_SIDE, MASK_SIDE, is_data=True)
    image["texgen_mask"] = True
    x, y = mix.location_absolute
    uvs = add_node(
        tree, "ShaderNodeUVMap", uv_map=MASK_UVS, name=tiles.node_name(f"mask uvs {number}")
    )
    inputs = {"Vector": outputs(uvs)["UV"]}
    node = add_node(
        tree, "ShaderNodeTexImage", inputs, image=image, name=tiles.node_name(f"mask {number}")
    )
    uvs.location, node.location = (x, y - LAYER_DROP - 400), (x, y - LAYER_DROP - 100)
    tree.links.new(node.outputs["Color"], mix.inputs["Paint"])
    return node


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def pack_masks(*_: object) -> None:
    """Before saving, which would else drop what was painted."""
    for image in bpy.data.images:
        if image.get("texgen_mask") and image.is_dirty:
            image.pack()
