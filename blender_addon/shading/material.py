"""A material's one node group: its images, sampled three times, blended and graded."""

from functools import partial
from typing import Any

import numpy as np

from ..textures import tiles
from ..textures.controls import CONTROLS, STATE, defaults_for
from ..textures.tiles import Maps, Tile
from .blending import GRADE, MAPS, SHADING, grade_group, sum_group
from .expressions import Socket, add_node, feed, outputs, vector
from .grading import slope_factors, tile_size, uv_square_side
from .groups import Values, call, new_group
from .sampling import sample_group, surface_group
from .scattering import SAMPLES

FLATTEST = 0.02  # a height map that deviates less is only noise
# What a material has for a map that it lacks.
_ABSENT = {"normal": np.array([0.5, 0.5, 1]), "emission": np.zeros(3), "height": 0.5}
_ABSENT |= {"roughness": 0.5, "metallic": 1.0, "opacity": 1.0}


def material_group(name: str, tile: Tile, variants: list[Maps]) -> Any:
    """variants: the tile's maps, and those of no or of `SAMPLES - 1` tiles that join it."""
    readers = [
        new_group(f".{name} maps", [("Vector", "Vector")], MAPS, partial(_maps, maps, tile))
        for maps in variants
    ]
    controls = [*defaults_for(tile, variants[0]), *STATE]
    tree = new_group(f"texgen {name}", controls, SHADING, partial(_shading, tile, readers))
    tile.store(tree)
    return tree


def _maps(maps: Maps, tile: Tile, tree: Any, given: dict[str, Socket]) -> Values:
    read = {role: read_image(tree, maps, role, tile, given["Vector"]) for role in maps}
    tree.nodes.active = tree.nodes[tiles.node_name("color")]  # the solid viewport shows it
    return {role: (_ABSENT | read)[role] for role, _ in MAPS}  # occlusion is only exported


def read_image(tree: Any, maps: Maps, role: str, tile: Tile, place: Socket) -> Socket:
    settings = {"name": tiles.node_name(role), "label": role.title(), "image": maps[role]}
    settings["interpolation"] = "Closest" if tile.is_pixel_art else "Linear"
    node = add_node(tree, "ShaderNodeTexImage", {"Vector": place}, hide=True, **settings)
    return outputs(node)["Color"]


def _shading(tile: Tile, readers: list[Any], tree: Any, given: dict[str, Socket]) -> Values:
    _add_plain_view(tree, readers[0])
    controls = {control.name: given[control.label] for control in CONTROLS}
    shared = ("Projection", "Keep Level", "World Space", *(each.label for each in STATE))
    span = {"UV Span": uv_square_side(controls, tile)}
    surface = call(tree, surface_group(), {name: given[name] for name in shared} | span)
    normal, zoom = surface.pop("Normal"), surface.pop("Zoom")
    has_variants = len(readers) > 1
    placing = {
        "Tile": tile_size(controls, tile),
        "Offset": vector(controls["offset_x"], controls["offset_y"]),
        "Rotation": controls["rotation"],
        "Hexagons": controls["no_repeats"] if tile.takes_hexagons else 0,
        "Turn": float(tile.pattern == "stochastic"),
        "Variants": float(has_variants),
        "Shuffle": controls["no_repeats"],
    }
    slopes = {"Slope Factors": slope_factors(controls, tile)}
    sums: Values = {"Sum color": 0.0, "Sum emission": 0.0}
    for number in range(SAMPLES):
        place = call(tree, sample_group(), surface | placing | {"Sample": number})
        maps = call(tree, readers[number * has_variants], {"Vector": place.pop("Vector")})
        sums = call(tree, sum_group(), {**maps, **place, **slopes, **sums})
    measures = {"Least Roughness": tile.roughness[0], "Most Roughness": tile.roughness[1]}
    measures["Depth"] = controls["depth"] / controls["tiling"] * zoom
    measures["Midlevel"] = tile.height[0]
    measures["Relief Gain"] = 1 / (tiles.RELIEF_SPREAD * max(tile.height[1], FLATTEST))
    grade = {name.title(): controls[name] for name in GRADE}
    return call(tree, grade_group(), {**sums, **measures, **grade, "Normal": normal})


def _add_plain_view(tree: Any, reader: Any) -> None:
    """The maps as they are, on an inactive output.

    Where this add-on is missing, Blender's glTF exporter reads a group's first output, active or
    not. It walks every path behind that, and the shader has millions.
    """
    maps = call(tree, reader, {"Vector": outputs(add_node(tree, "ShaderNodeTexCoord"))["UV"]})
    normal = outputs(add_node(tree, "ShaderNodeNormalMap", {"Color": maps["normal"]}))["Normal"]
    end = add_node(tree, "NodeGroupOutput", label="For exporters")
    feed(end.inputs["Normal"], normal)
    for role, name in tiles.SHADER_INPUTS.items():
        if role != "metallic" or tiles.node_name(role) in reader.nodes:
            feed(end.inputs[name], maps[role])
