"""The add-on's nodes in a material. They are known by the names that it gave them."""

from collections.abc import Iterator, Mapping
from typing import Any

import bpy

from ..images import release_image
from . import tiles
from .controls import set_values

BUMP_STRENGTH = 0.3  # the normal map has the same slopes, so the bump only adds some depth
CLEARANCE = 700  # below the user's lowest node, whose height is not known until it is drawn
GROUP_WIDTH = 220

# role: (type, x and y from the shader's)
_NODES = {
    "material": ("ShaderNodeGroup", -520, 0),
    "bump": ("ShaderNodeBump", -260, -320),
    "displacement": ("ShaderNodeDisplacement", 60, -420),
    "shader": ("ShaderNodeBsdfPrincipled", 0, 0),
}


def own(material: Any, role: str) -> Any:
    """None if there is none. A copy that the user made has another name, and is theirs."""
    tree = material and material.node_tree
    return tree.nodes.get(tiles.node_name(role)) if tree else None


def group(material: Any, role: str = "material") -> Any:
    """The node of the material's own group, or of a layer's."""
    node = own(material, role)
    return node if "texgen_tile" in (getattr(node, "node_tree", None) or {}) else None


def is_wired(material: Any) -> bool:
    """With a group, or with the loose image nodes of texgen 0.2."""
    return bool(group(material) or getattr(own(material, "color"), "image", None))


def layer_numbers(material: Any) -> list[int]:
    """From the lowest up."""
    names = (node.name.rpartition(" ") for node in material.node_tree.nodes)
    found = (int(n) for start, _, n in names if start == tiles.node_name("mix") and n.isdecimal())
    return sorted(n for n in found if group(material, f"layer {n}"))


def top(material: Any) -> Any:
    """The node whose outputs are the finished surface."""
    numbers = layer_numbers(material)
    return own(material, f"mix {numbers[-1]}") if numbers else group(material)


def groups(material: Any) -> list[Any]:
    layers = (group(material, f"layer {n}") for n in layer_numbers(material))
    return [group(material), *layers]


def ensure_group(material: Any) -> Any:
    """The material's group node. A new one is empty, and goes beside a bare shader, or else below
    the user's nodes.
    """
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    if node := own(material, "material"):
        return node
    output, nodes = _outputs(material.node_tree)[0], material.node_tree.nodes
    shader = _source(output.inputs["Surface"])
    is_bare = _has_free_inputs(shader)
    x, y = shader.location_absolute if is_bare else (output.location_absolute.x - 320, 0)
    if len(nodes) > 1 + is_bare:
        y = min(each.location_absolute.y for each in nodes) - CLEARANCE
    return add_group(material, "material", (x + _NODES["material"][1], y))


def add_group(material: Any, role: str, location: tuple[float, float]) -> Any:
    node = material.node_tree.nodes.new("ShaderNodeGroup")
    node.name, node.location, node.width = tiles.node_name(role), location, GROUP_WIDTH
    node.select = node.show_options = False
    return node


def replace_tree(node: Any, tree: Any) -> None:
    """Links and values stay. The old tree goes if nothing else uses it, and so do its images."""
    old, node.node_tree = node.node_tree, tree
    if not old or old.users or old.library:
        return
    readers, successors = tiles.readers_in(old), tiles.variants_in(tree)[0] if tree else {}
    images = {image: role for each in readers for role, image in tiles.maps_in(each).items()}
    bpy.data.node_groups.remove(old)
    bpy.data.batch_remove([each for each in readers if not each.users])
    for image, role in images.items():
        release_image(image, successors.get(role) or successors.get("color"))


def link_shader(material: Any) -> None:
    """Link the maps to each output: through its own Principled BSDF, if those inputs are free.
    What the user has rewired stays.
    """
    tree, last = material.node_tree, top(material)
    bump = own(material, "bump")
    for surface in (output.inputs["Surface"] for output in _outputs(tree)):
        if last not in _upstream(surface):
            shader = _source(surface)
            if not _has_free_inputs(shader):
                shader = _node(material, "shader")
                tree.links.new(shader.outputs["BSDF"], surface)
            tree.links.new(last.outputs["Base Color"], shader.inputs["Base Color"])
        for shader in _upstream(surface):
            if shader.type == "BSDF_PRINCIPLED" and last in _upstream(shader.inputs["Base Color"]):
                for name in ("Metallic", "Roughness"):
                    _link_if_free(last.outputs[name], shader.inputs[name])
                _link_if_free((bump or last).outputs["Normal"], shader.inputs["Normal"])
                _link_optional(material, shader)


def _link_optional(material: Any, shader: Any) -> None:
    """A linked alpha makes a material blend. A Principled BSDF starts at emission strength 0,
    and glows white at any other if nothing is linked.
    """
    maps = [tiles.variants_in(node.node_tree)[0] for node in groups(material)]
    wanted = {"opacity": "opacity" in maps[0], "emission": any("emission" in each for each in maps)}
    for role, is_wanted in wanted.items():
        socket = shader.inputs[name := tiles.SHADER_INPUTS[role]]
        if is_wanted and not socket.is_linked:
            material.node_tree.links.new(top(material).outputs[name], socket)
        elif not is_wanted and _source(socket) == top(material):
            material.node_tree.links.remove(socket.links[0])
        else:
            continue
        if role == "emission":
            shader.inputs["Emission Strength"].default_value = float(is_wanted)


def set_relief(material: Any, relief: str) -> None:
    tree, last = material.node_tree, top(material)
    if relief == "BUMP" and layer_numbers(material):
        relief = "NONE"  # it evaluates the shader three times more, and Cycles runs out of stack
    if (bump := own(material, "bump")) and relief != "BUMP":
        move_links({bump.outputs["Normal"]: last.outputs["Normal"]})
        tree.nodes.remove(bump)
    if (displacement := own(material, "displacement")) and relief != "DISPLACEMENT":
        tree.nodes.remove(displacement)
    if relief == "BUMP" and not bump:
        bump = _node(material, "bump")
        bump.inputs["Strength"].default_value = BUMP_STRENGTH
        bump.inputs["Distance"].default_value = 1
        move_links({last.outputs["Normal"]: bump.outputs["Normal"]})
        for name in ("Normal", "Height"):
            tree.links.new(last.outputs[name], bump.inputs[name])
    if relief == "DISPLACEMENT" and not displacement:
        displacement = _node(material, "displacement")
        displacement.space = "WORLD"  # so that an object's scale does not deepen it
        displacement.inputs["Midlevel"].default_value = 0
        displacement.inputs["Scale"].default_value = 1
        material.displacement_method = "DISPLACEMENT"  # the normal map has the finer slopes
        tree.links.new(last.outputs["Height"], displacement.inputs["Height"])
        for output in _outputs(tree):
            _link_if_free(displacement.outputs["Displacement"], output.inputs["Displacement"])
    for node in groups(material):
        set_values(node, {"displaced": relief == "DISPLACEMENT"})


def move_links(successors: Mapping[Any, Any]) -> None:
    """What each of these outputs feeds is fed by its successor instead."""
    for old, new in successors.items():
        for socket in [link.to_socket for link in old.links]:
            if socket.node != new.node:
                socket.id_data.links.new(new, socket)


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
        found[0].location = max(node.location_absolute.x for node in tree.nodes) + 400, 0
    return list(dict.fromkeys(found))


def _node(material: Any, role: str) -> Any:
    if not (node := own(material, role)):
        (kind, right, up), (x, y) = _NODES[role], top(material).location_absolute
        node = material.node_tree.nodes.new(kind)
        node.name, node.select = tiles.node_name(role), False
        node.location = x - _NODES["material"][1] + right, y + up
    return node


def _link_if_free(output: Any, socket: Any) -> None:
    if not socket.is_linked:
        socket.id_data.links.new(output, socket)


def _source(socket: Any) -> Any:
    return socket.links[0].from_node if socket.is_linked else None


def _upstream(socket: Any) -> Iterator[Any]:
    waiting, seen = [socket], set()
    while waiting:
        if (node := _source(waiting.pop())) and node not in seen:
            seen.add(node)
            waiting += node.inputs
            yield node
