"""Generate Seamless Texture."""

import secrets
from pathlib import Path
from typing import Any

import bpy

from ..images import packed_image, release_image
from ..processes import run_job
from ..tasks import Steps, Task, TaskOperator, is_busy
from ..worker.reporting import UserError
from . import wiring
from .settings import PHOTO_SOURCES, Recipe, current_settings, recipe_of, source_file, tile_options

MODEL_SPAN = 1024  # a model's pixels across the UV square, at a tiling of 1
SPAN_TOLERANCE = 0.05  # error in texel density allowed for a whole repeat, which wraps a cylinder
FLAT_DEPTH = 0.01  # of the tile, for bump or displacement where the normals were made flat
_SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


class GenerateTexture(Recipe, TaskOperator, bpy.types.Operator):
    """Make a seamless tile with all its maps, and wire it into the active material"""

    bl_idname = "texgen.generate_texture"
    bl_label = "Generate Seamless Texture"
    bl_options = {"UNDO"}
    lane = "texture"

    reroll: bpy.props.BoolProperty(description="With a new seed", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not (context.object and context.object.type in _SURFACES):
            cls.poll_message_set("Select an object that can have a material")
            return False
        return not is_busy(cls.lane)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Generate again, with a new seed" if properties.reroll else cls.__doc__ or ""

    def work(self, context: Any, task: Task) -> Steps:
        named = (name for name in Recipe.__annotations__ if self.properties.is_property_set(name))
        changes = {name: getattr(self, name) for name in named}
        if self.reroll:
            changes["seed"] = secrets.randbelow(1_000_000)
        return generate(context, task, changes)


def generate(context: Any, task: Task, changes: dict[str, Any]) -> Steps:
    """`changes` are settings that take the place of the panel's."""
    recipe = recipe_of(current_settings(context))
    vars(recipe).update(changes)
    target = _MaterialSlot(context.object)
    path, name = source_file(recipe, context, task.folder)
    options = tile_options(recipe, path, task.folder) | {"output": task.folder / "tile"}
    (task.folder / "tile").mkdir()
    facts = yield from run_job(task, ("tile", options))

    owner, material = target.find()
    material = material or _new_material(owner, target.slot, name)
    is_first = not wiring.is_wired(material)
    if ensure_uvs(owner):
        task.notes.append("The mesh had no UVs, so it got a box projection.")
    _wire(material, owner, name, facts, recipe.pixel and recipe.source in PHOTO_SOURCES)
    wiring.set_span(material, _span(material, name, facts))
    settings = material.texgen_texture
    # Only a first run copies all: the user may have moved sliders for the next one meanwhile.
    for key, value in (vars(recipe) if is_first else changes).items():
        if value != "":
            setattr(settings, key, value)
    wiring.set_tiling(material, settings.tiling)
    wiring.set_relief(material, settings.relief)
    if is_first:
        _show_materials()
    on_gpu = "" if facts["device"] == "cpu" else ", on the GPU"
    return f"Made {name}: {facts['width']} px, seed {facts['seed']}{on_gpu}."


class _MaterialSlot:
    """An object's material slot, found again after anything the user may do meanwhile."""

    def __init__(self, owner: Any) -> None:
        self._name, self._owner = owner.name, owner.session_uid
        self.slot = owner.active_material_index
        self._material = owner.active_material and owner.active_material.session_uid
        self.find()

    def find(self) -> tuple[Any, Any]:
        owner = next((o for o in bpy.data.objects if o.session_uid == self._owner), None)
        if not (owner and owner.users_scene):
            raise UserError(f"{self._name} was deleted, so the texture was not applied.")
        slots = [slot.material for slot in owner.material_slots]
        if self._material:
            material = next((m for m in slots if m and m.session_uid == self._material), None)
        else:
            material = None
        if not material and (self._material or any(slots[self.slot : self.slot + 1])):
            raise UserError(f"{self._name}'s material was changed, so the texture was not applied.")
        if (changed := material or owner.data).library or changed.override_library:
            raise UserError(f"{changed.name} is linked from another file; make it local first.")
        return owner, material


def _new_material(owner: Any, slot: int, name: str) -> Any:
    material = bpy.data.materials.new(name)
    if slot < len(owner.material_slots):
        owner.material_slots[slot].material = material
    else:
        owner.data.materials.append(material)
    return material


def _wire(material: Any, owner: Any, name: str, facts: dict[str, Any], is_pixel_art: bool) -> None:
    names = {role: f"{name}_{role}" for role in facts["maps"]}
    images = {
        role: packed_image(Path(path), names[role], is_data=role not in ("color", "emission"))
        for role, path in facts["maps"].items()
    }
    if "opacity" in images:  # which has its own node; so the colour must not be premultiplied
        images["color"].alpha_mode = "CHANNEL_PACKED"
    title = f"{name}, seed {facts['seed']}"
    depth = (facts["depth"] or FLAT_DEPTH) * (max(owner.dimensions) or 1)
    roles = {old: role for role, old in wiring.own_images(material).items()}
    wiring.wire(material, images, title, depth, is_pixel_art)
    for old, role in roles.items():
        release_image(old, images.get(role, images["color"]))
    for role, image in images.items():
        image.name = names[role]  # free, now that the old one is gone


def _span(material: Any, name: str, facts: dict[str, Any]) -> float:
    """Tiles across the UV square at a tiling of 1, such that texel density stays the same."""
    if "photo_size" not in facts:
        return float(MODEL_SPAN / facts["width"])
    # How much of a photo a tile shows depends on the crop, so the first one sets the measure.
    shown, photo = facts["width"] / facts["scale"], f"{name} {facts['photo_size']}"
    if material.get("texgen_photo") != photo:
        material["texgen_photo"] = photo
        material["texgen_photo_span"] = min(shown, *facts["photo_size"])
    span = float(material["texgen_photo_span"] / shown)
    return 1.0 if abs(span - 1) < SPAN_TOLERANCE else span


def _show_materials() -> None:
    """A solid viewport would hide the result."""
    screen = bpy.context.screen
    if bpy.app.background or not screen or bpy.context.engine == "BLENDER_WORKBENCH":
        return
    views = [area.spaces.active.shading for area in screen.areas if area.type == "VIEW_3D"]
    if views and all(view.type in ("SOLID", "WIREFRAME") for view in views):
        views[0].type = "MATERIAL"


def ensure_uvs(owner: Any) -> bool:
    """Give a mesh with no UVs a box projection. -> whether it needed one."""
    mesh = owner.data
    if owner.type != "MESH" or mesh.uv_layers or mesh.library:
        return False
    if not mesh.is_editmode:
        _box_project(mesh, owner.matrix_world.to_scale())
        return True
    bpy.ops.object.mode_set(mode="OBJECT")
    _box_project(mesh, owner.matrix_world.to_scale())
    bpy.ops.object.mode_set(mode="EDIT")
    return True


def _box_project(mesh: Any, scale: Any) -> None:
    import numpy as np

    def read(items: Any, name: str, width: int, kind: type) -> Any:
        values: Any = np.empty(len(items) * width, kind)
        items.foreach_get(name, values)
        return values.reshape(-1, width)

    layer = mesh.uv_layers.new(name="UVMap", do_init=False)
    if not mesh.polygons:
        return
    points = read(mesh.vertices, "co", 3, np.float32) * np.abs(scale)
    points = (points - points.min(0)) / (np.ptp(points, axis=0).max() or 1)
    x, y, z = points[read(mesh.loops, "vertex_index", 1, np.int32)[:, 0]].T
    corners = read(mesh.polygons, "loop_total", 1, np.int32)[:, 0]
    normals = read(mesh.polygons, "normal", 3, np.float32).repeat(corners, 0)
    axis = np.abs(normals).argmax(1)
    side = np.sign(normals[np.arange(len(axis)), axis])
    # Seen from outside, u runs to the right and v up: walls stand upright, and none is mirrored.
    uvs = np.stack([np.choose(axis, [y, -x, x]) * side, np.choose(axis, [z, z, y])], 1)
    layer.uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    mesh.update()
