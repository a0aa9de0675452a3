"""Render materials on a lit ball with Cycles, for the picker and the Asset Browser."""

import math
from typing import Any

TILE = {"size": "512", "seed": 0, "maps": True}  # the `tile` job's options; it covers half the ball
SIDE, SAMPLES, JPEG_QUALITY = 256, 12, 82
MAX_DEPTH = 0.12  # of the ball's radius: a deeper relief would leave the picture
BACKDROP, GROUND, SKY = 0.025, 0.12, 0.75  # linear greys
_INPUTS = {"color": "Base Color", "roughness": "Roughness", "metallic": "Metallic"}
_INPUTS |= {"opacity": "Alpha"}


def run(tiles: dict[str, dict[str, Any]], reporter: Any = None) -> None:
    """tiles: the JPEG to write -> the facts of a `tile` job."""
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    _set_up(bpy)
    bpy.ops.mesh.primitive_uv_sphere_add(segments=192, ring_count=96)
    bpy.ops.object.shade_smooth()
    ball = bpy.context.object
    for done, (picture, facts) in enumerate(tiles.items()):
        if reporter:
            reporter.advance("Rendering a thumbnail", done / len(tiles))
        ball.active_material = _material(bpy, facts)
        bpy.context.scene.render.filepath = picture
        bpy.ops.render.render(write_still=True)


def _set_up(bpy: Any) -> None:
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(math.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2.2
    for energy, rotation in ((3.2, (0.95, 0, -0.85)), (2.0, (1.2, 0, 2.2))):  # key, and rim
        bpy.ops.object.light_add(type="SUN", rotation=rotation)
        bpy.context.object.data.energy, bpy.context.object.data.angle = energy, 0.3
    scene.world = bpy.data.worlds.new("studio")
    _grade_world(_tree(bpy, scene.world))
    render, cycles = scene.render, scene.cycles
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", SIDE, SIDE
    render.image_settings.file_format, render.image_settings.quality = "JPEG", JPEG_QUALITY
    cycles.samples, cycles.max_bounces, cycles.use_denoising = SAMPLES, 1, False
    cycles.use_light_tree, scene.world.cycles.sampling_method = False, "NONE"
    cycles.filter_width, scene.view_settings.view_transform = 1.2, "Standard"


def _tree(bpy: Any, owner: Any) -> Any:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def _grade_world(tree: Any) -> None:
    """Bright above and dark below, for metals to mirror. The camera sees a plain backdrop."""
    kinds = "TexCoord", "SeparateXYZ", "MapRange", "LightPath", "Mix"
    direction, axes, grade, path, mix = (tree.nodes.new(f"ShaderNode{kind}") for kind in kinds)
    for socket, value in zip(grade.inputs[1:5], (-0.2, 0.6, GROUND, SKY), strict=True):
        socket.default_value = value
    mix.inputs[3].default_value = BACKDROP
    background = next(node for node in tree.nodes if node.type == "BACKGROUND")
    tree.links.new(direction.outputs["Generated"], axes.inputs[0])
    tree.links.new(axes.outputs["Z"], grade.inputs[0])
    tree.links.new(path.outputs["Is Camera Ray"], mix.inputs[0])
    tree.links.new(grade.outputs[0], mix.inputs[2])
    tree.links.new(mix.outputs[0], background.inputs["Color"])


def _material(bpy: Any, facts: dict[str, Any]) -> Any:
    material = bpy.data.materials.new("ball")
    material.displacement_method, tree = "BOTH", _tree(bpy, material)
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    kinds = "TexCoord", "Mapping", "Displacement"
    coordinates, mapping, displacement = (tree.nodes.new(f"ShaderNode{kind}") for kind in kinds)
    mapping.inputs["Scale"].default_value = 2, 1, 1
    displacement.inputs["Scale"].default_value = min(MAX_DEPTH, (facts["depth"] or 0) * math.pi)
    tree.links.new(coordinates.outputs["UV"], mapping.inputs["Vector"])
    tree.links.new(displacement.outputs[0], tree.get_output_node("ALL").inputs["Displacement"])
    sockets = {role: shader.inputs[name] for role, name in _INPUTS.items()}
    for role, socket in (sockets | {"height": displacement.inputs["Height"]}).items():
        if role in facts["maps"]:
            texture = tree.nodes.new("ShaderNodeTexImage")
            texture.image = bpy.data.images.load(facts["maps"][role])
            if role != "color":
                texture.image.colorspace_settings.is_data = True
            tree.links.new(mapping.outputs["Vector"], texture.inputs["Vector"])
            tree.links.new(texture.outputs["Color"], socket)
    return material
