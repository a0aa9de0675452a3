"""What file formats can hold: bare image nodes, on meshes with the projection in their UVs."""

import tempfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..images import packed_image
from ..shading.expressions import add_node, outputs
from ..shading.grading import tile_size
from ..shading.material import read_image
from ..shading.sampling import UNFITTED_UV_SIDE
from . import fit_names, tiles, wiring
from .controls import values_of
from .graded_maps import changed_roles, graded_file
from .layers import remove_layer
from .meshes import corner_faces, read, shown_uvs
from .targets import users_of
from .tiles import Tile
from .unwrapping import UV_MAP, projected_uvs, uses_own_uvs, uv_sides

# An exporter treats these modifiers in its own way, so they are never applied here.
_KEPT_MODIFIERS = {"ARMATURE", "PARTICLE_SYSTEM"}

Mapping = tuple[str, tuple[float, ...], tuple[float, ...]]  # a UV map's name, a scale, an offset


class PlainCopies:
    """Gives objects plain copies of their meshes and texgen materials, and can give all back."""

    def __init__(self) -> None:
        self.originals: dict[Any, Any] = {}  # of each copy
        self.notes: dict[str, None] = {}  # on what a plain material cannot show
        self._changes: list[tuple[Any, str, Any]] = []
        self._made: dict[object, Any] = {}
        self._images = set(bpy.data.images)
        self._stand_ins: list[Any] = []
        self.baked: list[Any] = []  # meshes and curves whose copies can be edited less freely

    def give(self, owners: Iterable[Any], applies_modifiers: Callable[[Any], bool]) -> None:
        for owner in owners:
            if not any(wiring.group(slot.material) for slot in owner.material_slots):
                continue
            if owner.library or owner.type not in ("MESH", "CURVE", "FONT"):
                note = "shows the bare maps on its own UVs: make it a local mesh first"
                self.notes[f"{owner.name} {note}."] = None
            elif owner.type != "MESH":
                self._give_mesh(stand_in := self._stand_in(owner), stand_in.data.copy())
            elif applies_modifiers(owner) and _can_apply(owner):
                self._give_mesh(owner, self._bake(owner))
            else:
                self._give_mesh(owner, owner.data.copy())

    def _give_mesh(self, owner: Any, mesh: Any) -> None:
        plain = {
            number: self._material(slot.material, _map(owner, mesh, number, node))
            for number, slot in enumerate(owner.material_slots)
            if (node := wiring.group(slot.material))
        }
        uvs = b"".join(read(layer.uv, "vector", 2).tobytes() for layer in mesh.uv_layers)
        key = owner.data, len(owner.modifiers) and owner.name, zlib.crc32(uvs), *plain.values()
        if (same := self._made.setdefault(key, mesh)) != mesh:  # instances stay instances
            bpy.data.meshes.remove(mesh)
        self.originals[same] = owner.data
        self._set(owner, "data", same)
        for number, material in plain.items():
            if owner.material_slots[number].link == "DATA":
                same.materials[number] = material
            else:
                self._set(owner.material_slots[number], "material", material)

    def give_back(self) -> None:
        for thing, name, value in reversed(self._changes):
            with suppress(ReferenceError):
                setattr(thing, name, value)
        made = [
            each
            for each in bpy.data.images
            if each not in self._images and each in self._made.values()
        ]
        bpy.data.batch_remove([*self.originals, *made, *self._stand_ins])

    def _set(self, thing: Any, name: str, value: Any) -> None:
        self._changes.append((thing, name, getattr(thing, name)))
        setattr(thing, name, value)

    def _bake(self, owner: Any) -> Any:
        """-> the mesh that it shows. Its modifiers are switched off."""
        graph = bpy.context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(
            owner.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
        )
        for modifier in owner.modifiers:
            self._set(modifier, "show_viewport", False)
            self._set(modifier, "show_render", False)
        self.baked.append(owner.data)
        return mesh

    def _stand_in(self, owner: Any) -> Any:
        """A child mesh in place of a curve's or a text's faces. The bare path stays, for whatever
        follows it.
        """
        child = bpy.data.objects.new(f"{owner.name} mesh", mesh := self._bake(owner))
        self._stand_ins += [child, mesh]
        child.parent, child.matrix_world = owner, owner.matrix_world
        child.constraints.new("COPY_TRANSFORMS").target = owner  # else it would ride along the path
        child[fit_names.U_SIDE] = UNFITTED_UV_SIDE, 0, 0  # so its UVs are no artist's
        for collection in owner.users_collection:
            collection.objects.link(child)
        child.hide_render, child.hide_viewport = owner.hide_render, owner.hide_viewport
        if owner.name in bpy.context.view_layer.objects:
            child.hide_set(owner.hide_get())
            child.select_set(owner.select_get())
        path = owner.data.copy()
        path.bevel_mode, path.bevel_depth, path.extrude = "ROUND", 0, 0
        if getattr(path, "dimensions", "2D") == "2D":
            path.fill_mode = "NONE"
        path.materials.clear()
        self.originals[path] = owner.data
        self._set(owner, "data", path)
        return child

    def _material(self, material: Any, mapping: Mapping) -> Any:
        if not (plain := self._made.get((material, mapping))):
            plain = self._made[material, mapping] = material.copy()
            plain.name, plain.use_fake_user, self.originals[plain] = (
                f"{material.name} plain",
                False,
                material,
            )
            for number in wiring.layer_numbers(plain):
                self.notes[f"{material.name}'s layers are left out."] = None
                remove_layer(plain, number)
            wiring.set_relief(plain, "NONE")
            _replace_group(plain, self._maps(material), mapping)
        return plain

    def _maps(self, material: Any) -> tiles.Maps:
        node = wiring.group(material)
        maps, tile = tiles.variants_in(node.node_tree)[0], Tile.of(node.node_tree)
        controls, graded = values_of(node), {}
        with tempfile.TemporaryDirectory() as folder:
            for role in changed_roles(maps, controls, tile):
                if (material, role) not in self._made:
                    file = graded_file(role, maps, controls, tile, Path(folder))
                    self._made[material, role] = packed_image(
                        file, f"{material.name}_{role}", role != "color"
                    )
                graded[role] = self._made[material, role]
        return maps | graded


def _can_apply(owner: Any) -> bool:
    """Whether it has modifiers, and one mesh can hold all that they make."""
    kinds = {each.type for each in owner.modifiers if each.show_viewport}
    if not kinds or kinds & _KEPT_MODIFIERS:
        return False
    shown = owner.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return bool(shown.is_evaluated and not shown.evaluated_geometry().instances_pointcloud())


def _map(owner: Any, mesh: Any, slot: int, node: Any) -> Mapping:
    """Write the UVs of this slot's faces. An artist's stay, and any others go in a second map."""
    controls, tile, shown = values_of(node), Tile.of(node.node_tree), shown_uvs(mesh)
    is_artists = fit_names.UNWRAPPED in owner or fit_names.U_SIDE not in owner
    if shown and uses_own_uvs(owner, controls) and not controls["rotation"]:
        size = tile_size(controls, tile)
        offset = -np.array([controls["offset_x"], controls["offset_y"], 0]) / size
        return "", tuple((uv_sides(owner, controls, tile) / size).round(5)), tuple(offset)
    uvs = projected_uvs(owner, mesh, controls, tile)
    layer = mesh.uv_layers.get(UV_MAP) if is_artists else shown
    layer = layer or mesh.uv_layers.new(name=UV_MAP) or shown  # a mesh has 8 at most
    slots = read(mesh.polygons, "material_index", 1, np.int32).clip(
        max=len(owner.material_slots) - 1
    )
    uvs = np.where((slots == slot)[corner_faces(mesh), None], uvs, read(layer.uv, "vector", 2))
    layer.uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    return "" if layer.active_render else layer.name, (1, 1, 1), (0, 0, 0)


def _replace_group(material: Any, maps: tiles.Maps, mapping: Mapping) -> None:
    tree, node, (uv_map, scale, offset) = material.node_tree, wiring.group(material), mapping
    tile, (x, y) = Tile.of(node.node_tree), node.location_absolute
    uvs = add_node(tree, "ShaderNodeUVMap", uv_map=uv_map, location=(x - 600, y))
    inputs = {"Vector": outputs(uvs)["UV"], "Scale": scale, "Location": offset}
    place = outputs(add_node(tree, "ShaderNodeMapping", inputs, location=(x - 400, y)))["Vector"]
    for row, role in enumerate(role for role in (*tiles.SHADER_INPUTS, "normal") if role in maps):
        color = read_image(tree, maps, role, tile, place)
        color.output.node.name, color.output.node.location = role.title(), (x - 200, y - 50 * row)
        if role == "normal":
            settings = {"uv_map": uv_map, "location": (x + 100, y - 50 * row)}
            color = outputs(add_node(tree, "ShaderNodeNormalMap", {"Color": color}, **settings))[
                "Normal"
            ]
        wiring.move_links({node.outputs[tiles.SHADER_INPUTS.get(role, "Normal")]: color.output})
    for link in node.outputs["Metallic"].links:
        if link.to_socket.type == "VALUE":
            link.to_socket.default_value = 0
    tree.nodes.remove(node)


def make_plain(owners: Iterable[Any]) -> list[str]:
    """For good. The live materials stay in the file, and so does what was baked. -> notes."""
    copies = PlainCopies()
    # Faces that a modifier makes, such as Solidify's rim, need UVs of their own.
    copies.give(owners, lambda owner: not owner.data.shape_keys)
    for copy, original in copies.originals.items():
        if isinstance(original, bpy.types.Material) and not users_of(original):
            original.use_fake_user = True
        elif not isinstance(original, bpy.types.Material) and not original.users:
            original.name, copy.name = f"{original.name} old", original.name
            original.use_fake_user = original in copies.baked
    if copies.baked:
        copies.notes["Modifiers and curves were applied, and their old data is kept."] = None
    return [*copies.notes]
