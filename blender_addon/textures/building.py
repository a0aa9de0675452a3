"""A finished `tile` job as a material's group, or a layer's."""

from pathlib import Path
from typing import Any

import numpy as np

from ..images import packed_image, read_pixels
from ..shading.material import material_group
from . import tiles, wiring
from .controls import own_values, set_values, values_of
from .tiles import FLAT_DEPTH, Made, Maps, Tile

_LOOSE_NODES = (
    "displacement",
    "switch",
    "bump",
    "normal_map",
    *tiles.ROLES,
    "mapping",
    "coordinates",
)


def show(node: Any, made: Made) -> None:
    """In this group node, as packed images."""
    variants = [
        {
            role: packed_image(
                Path(path), _image_name(made.name, n, role), role not in tiles.COLOUR_ROLES
            )
            for role, path in paths.items()
        }
        for n, paths in enumerate([made.facts["maps"], *made.facts["variants"]])
    ]
    for maps in variants:
        if "opacity" in maps:  # which has its own node; so the colour must not be premultiplied
            maps["color"].alpha_mode = "CHANNEL_PACKED"
    _set_group(node, made.name, made.tile, variants)
    node.label = made.title
    for number, maps in enumerate(variants):
        for role, image in maps.items():
            if image.users == 1:  # its name is free, now that the old one is gone
                image.name = _image_name(made.name, number, role)


def _image_name(name: str, variant: int, role: str) -> str:
    return f"{name}_{variant}_{role}" if variant else f"{name}_{role}"


def _set_group(node: Any, name: str, tile: Tile, variants: list[Maps]) -> None:
    """The user's values stay, but those that measured another source."""
    values = own = own_values(tile, variants[0])
    if old := node.node_tree:
        was, kept = Tile.of(old), values_of(node)
        before = own_values(was, tiles.variants_in(old)[0])
        changed = {key: kept[key] for key in own if not np.isclose(kept[key], before[key])}
        if was.source != tile.source:
            changed = {key: changed[key] for key in ("glossiest", "dullest") if key in changed}
        if "width" in changed or "depth" in changed:
            changed |= {key: kept[key] * own[key] / before[key] for key in ("width", "depth")}
        values = own | changed
    wiring.replace_tree(node, material_group(name, tile, variants))
    set_values(node, values)
    node.node_tree.name = f"texgen {name}"


def upgrade(material: Any) -> None:
    """Put the loose nodes of texgen 0.2, if it has those, into a group that looks the same."""
    if wiring.group(material) or not wiring.is_wired(material):
        return
    nodes, settings = material.node_tree.nodes, material.texgen_texture
    maps, old = (
        tiles.maps_in(material.node_tree),
        {r: wiring.own(material, r) for r in _LOOSE_NODES},
    )
    mapping, frame = old["mapping"], wiring.own(material, "frame")
    span = mapping.get("span", 1.0) if mapping else 1.0
    is_pixel_art = old["color"].interpolation == "Closest"
    depth = (mapping.get("depth", 0) if mapping else 0) / 2 or FLAT_DEPTH  # it was of a 2 m cube
    rough = read_pixels(maps["roughness"])[..., 0] if "roughness" in maps else np.array(0.5)
    roughness = tiles.widened(float(rough.min()), float(rough.max()))
    tile = Tile("", span, depth, (1, 1), "structured", span, is_pixel_art, roughness)
    node = wiring.add_group(material, "material", old["color"].location_absolute)
    _set_group(node, maps["color"].name.removesuffix("_color"), tile, [maps])
    node.label = frame.label if frame else ""
    values = {"projection": "SQUARE", "tiling": settings.tiling, "no_repeats": False}
    if mapping and (scale := mapping.inputs["Scale"].default_value)[0] and scale[1]:
        values |= {
            "scale_x": span * settings.tiling / scale[0],
            "scale_y": span * settings.tiling / scale[1],
        }
    set_values(node, values)

    successors = tiles.SHADER_INPUTS | {"height": "Relief"}
    successors |= dict.fromkeys(("normal_map", "bump", "switch"), "Normal")
    relief = "DISPLACEMENT" if old["displacement"] else "BUMP" if old["bump"] else "NONE"
    for role, each in old.items():
        if each and role in successors:
            wiring.move_links(
                {out: node.outputs[successors[role]] for out in each.outputs if out.name != "Alpha"}
            )
        # One that still feeds a node of the user's stays, as theirs.
        if each and role != "displacement" and any(out.is_linked for out in each.outputs):
            each.name = each.label or each.bl_label
        elif each:
            nodes.remove(each)
    if frame:
        nodes.remove(frame)
    settings.projection, settings.no_repeats, settings.relief = "SQUARE", False, relief
