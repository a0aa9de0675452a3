"""The add-on's nodes in a material. They are known by the names that it gave them."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import bpy

BUMP_STRENGTH = 0.3  # the normal map has the same slopes, so the bump only adds some depth
CLEARANCE = 700  # below the user's lowest node, whose height is not known until it is drawn

# role: (type, label, x, y)
_NODES = {
    "coordinates": ("ShaderNodeTexCoord", "", 0, 0),
    "mapping": ("ShaderNodeMapping", "Tiling", 180, 0),
    "color": ("ShaderNodeTexImage", "Color", 400, -10),
    "metallic": ("ShaderNodeTexImage", "Metallic", 400, -60),
    "roughness": ("ShaderNodeTexImage", "Roughness", 400, -110),
    "opacity": ("ShaderNodeTexImage", "Opacity", 400, -160),
    "emission": ("ShaderNodeTexImage", "Emission", 400, -210),
    "normal": ("ShaderNodeTexImage", "Normal", 400, -260),
    "height": ("ShaderNodeTexImage", "Height", 400, -380),
    "ao": ("ShaderNodeTexImage", "Occlusion (for export)", 400, -430),
    "normal_map": ("ShaderNodeNormalMap", "", 680, -120),
    "bump": ("ShaderNodeBump", "", 870, -190),
    "switch": ("ShaderNodeMix", "Normal first, for glTF", 1040, -150),
    "displacement": ("ShaderNodeDisplacement", "", 870, -310),
    "shader": ("ShaderNodeBsdfPrincipled", "", 1280, 40),
}
MAPS = [role for role, (kind, *_) in _NODES.items() if kind == "ShaderNodeTexImage"]
_SHADER_INPUTS = {"color": "Base Color", "metallic": "Metallic", "roughness": "Roughness"}
_SHADER_INPUTS |= {"opacity": "Alpha", "emission": "Emission Color"}


def own(material: Any, role: str) -> Any:
    """None if there is none. A copy that the user made has another name, and is theirs."""
    tree = material and material.node_tree
    node = tree.nodes.get(f"texgen {role}") if tree else None
    kind = _NODES[role][0] if role in _NODES else "NodeFrame"
    return node if node and node.bl_idname == kind else None


def is_wired(material: Any) -> bool:
    return own(material, "color") is not None


def own_images(material: Any) -> dict[str, Any]:
    return {role: node.image for role in MAPS if (node := own(material, role)) and node.image}


def wire(
    material: Any, images: Mapping[str, Any], title: str, depth: float, is_pixel_art: bool
) -> None:
    """Show these images. What the user has rewired stays.

    depth: of the relief in object units, where one tile spans the object.
    """
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    active, outputs = tree.nodes.active, _outputs(tree)
    if not own(material, "mapping"):
        _add_mapping(material, outputs[0])
    mapping = own(material, "mapping")
    mapping["tile_depth"], _frame(material).label = depth, title
    _link_if_free(_node(material, "coordinates").outputs["UV"], mapping.inputs["Vector"])
    for role in own_images(material).keys() - images.keys():
        if role == "emission":
            _set_glow(own(material, role), 0)
        tree.nodes.remove(own(material, role))
    starts_glowing = "emission" in images and not own(material, "emission")
    for role, image in images.items():
        node = _node(material, role)
        node.image = image
        if is_pixel_art or node.interpolation == "Closest":
            node.interpolation = "Closest" if is_pixel_art else "Linear"
        _link_if_free(mapping.outputs["Vector"], node.inputs["Vector"])
    normal_map = _node(material, "normal_map")
    _link_if_free(own(material, "normal").outputs["Color"], normal_map.inputs["Color"])
    _link_shader(material, outputs)
    if starts_glowing:
        _set_glow(own(material, "emission"), 1)
    # The active image is what the solid viewport shows; the user's may be the next run's source.
    tree.nodes.active = active if active and active.type == "TEX_IMAGE" else own(material, "color")


def _set_glow(emission: Any, strength: float) -> None:
    """A Principled BSDF starts at strength 0, and glows white at any other if nothing is linked."""
    for socket in _fed_by(emission.outputs["Color"]):
        if socket.node.type == "BSDF_PRINCIPLED" and socket.name == _SHADER_INPUTS["emission"]:
            socket.node.inputs["Emission Strength"].default_value = strength


def set_span(material: Any, span: float) -> None:
    own(material, "mapping")["span"] = span


def set_tiling(material: Any, tiling: float) -> None:
    if mapping := own(material, "mapping"):
        scale = tiling * mapping.get("span", 1.0)
        mapping.inputs["Scale"].default_value = scale, scale, 1
        if "tile_depth" in mapping:
            _set_depth(material, mapping["tile_depth"] / scale)


def _set_depth(material: Any, depth: float) -> None:
    """In the nodes where the user has not changed it."""
    mapping = own(material, "mapping")
    for role, name in {"bump": "Distance", "displacement": "Scale"}.items():
        socket = (node := own(material, role)) and node.inputs[name]
        if socket and math.isclose(socket.default_value, mapping.get("depth", 0), rel_tol=1e-5):
            socket.default_value = depth
    mapping["depth"] = depth


def set_relief(material: Any, relief: str) -> None:
    tree = material.node_tree
    height, normal_map, mapping = (own(material, r) for r in ("height", "normal_map", "mapping"))
    if not (height and normal_map and mapping):
        return
    depth, normal = mapping.get("depth", 0.0), normal_map.outputs["Normal"]
    if (bump := own(material, "bump")) and relief != "BUMP":
        for socket in _fed_by(_final_normal(material)):
            tree.links.new(normal, socket)
        for node in filter(None, [bump, own(material, "switch")]):
            tree.nodes.remove(node)
    if (displacement := own(material, "displacement")) and relief != "DISPLACEMENT":
        tree.nodes.remove(displacement)
    if relief == "BUMP":
        if not bump:
            bump = _add_bump(material, normal, depth)
        _link_if_free(normal, bump.inputs["Normal"])
        _link_if_free(height.outputs["Color"], bump.inputs["Height"])
    if relief == "DISPLACEMENT":
        if not displacement:
            displacement = _node(material, "displacement")
            displacement.inputs["Scale"].default_value = depth
            material.displacement_method = "BOTH"
        _link_if_free(height.outputs["Color"], displacement.inputs["Height"])
        for output in _outputs(tree):
            _link_if_free(displacement.outputs["Displacement"], output.inputs["Displacement"])


def _add_bump(material: Any, normal: Any, depth: float) -> Any:
    # Blender's glTF exporter takes the first image behind the shader's normal for the normal map,
    # and a Bump node's first is the height. So a mix, wholly the bump's, offers the right one.
    bump, switch, links = _node(material, "bump"), _node(material, "switch"), normal.id_data.links
    bump.inputs["Strength"].default_value = BUMP_STRENGTH
    bump.inputs["Distance"].default_value = depth
    switch.data_type, switch.hide, switch.width = "VECTOR", True, 170
    factor, first, second = (socket for socket in switch.inputs if socket.enabled)
    factor.default_value = 1
    for socket in _fed_by(normal):
        if socket != first:
            links.new(_final_normal(material), socket)
    links.new(normal, first)
    links.new(bump.outputs["Normal"], second)
    return bump


def _final_normal(material: Any) -> Any:
    node = own(material, "switch") or own(material, "bump") or own(material, "normal_map")
    return next(socket for socket in node.outputs if socket.enabled)


def _link_shader(material: Any, outputs: list[Any]) -> None:
    """Link the maps to each output: through its own Principled BSDF, if those inputs are free."""
    color = own(material, "color")
    for surface in (output.inputs["Surface"] for output in outputs):
        if color not in _upstream(surface) and not _has_free_inputs(_source(surface)):
            shader = _node(material, "shader")
            material.node_tree.links.new(shader.outputs["BSDF"], surface)
            material.node_tree.links.new(color.outputs["Color"], shader.inputs["Base Color"])
        elif color not in _upstream(surface):
            _link_if_free(color.outputs["Color"], _source(surface).inputs["Base Color"])
        for shader in _upstream(surface):
            if shader.type == "BSDF_PRINCIPLED" and color in _upstream(shader.inputs["Base Color"]):
                for role, name in _SHADER_INPUTS.items():
                    if node := own(material, role):
                        _link_if_free(node.outputs["Color"], shader.inputs[name])
                _link_if_free(_final_normal(material), shader.inputs["Normal"])


def _has_free_inputs(shader: Any) -> bool:
    if not shader or shader.type != "BSDF_PRINCIPLED":
        return False
    sources = (_source(shader.inputs[name]) for name in ("Roughness", "Normal"))
    return not shader.inputs["Base Color"].is_linked and all(
        node is None or node.name.startswith("texgen ") for node in sources
    )


def _outputs(tree: Any) -> list[Any]:
    """Each engine may have its own."""
    found = [node for engine in ("CYCLES", "EEVEE") if (node := tree.get_output_node(engine))]
    if not found:
        found = [tree.nodes.new("ShaderNodeOutputMaterial")]
        found[0].location = max(_location(node)[0] for node in tree.nodes) + 400, 0
    return list(dict.fromkeys(found))


def _add_mapping(material: Any, output: Any) -> None:
    """Place the mapping node, by which the rest are placed: beside a bare shader, else below."""
    nodes, shader = material.node_tree.nodes, _source(output.inputs["Surface"])
    x, y = (
        _location(shader)
        if _has_free_inputs(shader)
        else (_location(output)[0] - 320, _location(output)[1])
    )
    if len(nodes) > 1 + _has_free_inputs(shader):
        y = min(_location(node)[1] for node in nodes) - CLEARANCE
    mapping, left, top = _add(material, "mapping"), *_NODES["shader"][2:]
    frame_x, frame_y = _location(mapping.parent)
    mapping.location = x - left + _NODES["mapping"][2] - frame_x, y - top - frame_y


def _node(material: Any, role: str) -> Any:
    if node := own(material, role):
        return node
    node, mapping = _add(material, role), own(material, "mapping")
    (x, y), (left, top) = _location(mapping), _location(node.parent)
    node.location = x - left + _NODES[role][2] - _NODES["mapping"][2], y - top + _NODES[role][3]
    return node


def _add(material: Any, role: str) -> Any:
    frame = _frame(material)
    node = material.node_tree.nodes.new(_NODES[role][0])
    node.name, node.label, node.parent = f"texgen {role}", _NODES[role][1], frame
    node.select, node.hide = False, role in MAPS
    return node


def _frame(material: Any) -> Any:
    if not (frame := own(material, "frame")):
        frame = material.node_tree.nodes.new("NodeFrame")
        frame.name, frame.select = "texgen frame", False
    return frame


def _location(node: Any) -> tuple[float, float]:
    x, y = _location(node.parent) if node.parent else (0, 0)
    return x + node.location.x, y + node.location.y


def _link_if_free(output: Any, socket: Any) -> None:
    if not socket.is_linked:
        socket.id_data.links.new(output, socket)


def _source(socket: Any) -> Any:
    return socket.links[0].from_node if socket.is_linked else None


def _fed_by(output: Any) -> list[Any]:
    return [link.to_socket for link in output.links]


def _upstream(socket: Any) -> Iterator[Any]:
    waiting, seen = [socket], set()
    while waiting:
        if (node := _source(waiting.pop())) and node not in seen:
            seen.add(node)
            waiting += node.inputs
            yield node
