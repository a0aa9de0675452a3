"""Generate Seamless Texture, and Apply to Selected."""

import math
import secrets
from typing import Any

import bpy

from ..tasks import Steps, Task, TaskOperator, counted, is_busy
from ..worker.reporting import UserError
from . import wiring
from .controls import values_of
from .live import LiveSettings, given_values
from .making import make_tile
from .refitting import fit_users
from .settings import Recipe, current_settings, recipe_of
from .targets import SURFACES, Targets, users_of
from .tiles import Tile


def has_surface(cls: Any, context: Any) -> bool:
    """An operator's poll."""
    if not (context.object and context.object.type in SURFACES):
        cls.poll_message_set("Select an object that can have a material")
        return False
    return True


def has_texture(cls: Any, context: Any) -> bool:
    """An operator's poll."""
    if not wiring.is_wired(getattr(context.object, "active_material", None)):
        cls.poll_message_set("Generate a texture first")
        return False
    return True


class GenerateTexture(Recipe, LiveSettings, TaskOperator, bpy.types.Operator):
    """Make a seamless material with all its maps, at its real size, for the selected objects"""

    bl_idname = "texgen.generate_texture"
    bl_label = "Generate Seamless Texture"
    bl_options = {"UNDO"}
    lane = "texture"

    reroll: bpy.props.BoolProperty(description="With a new seed", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_surface(cls, context) and not is_busy(cls.lane)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Generate again, with a new seed" if properties.reroll else cls.__doc__ or ""

    def work(self, context: Any, task: Task) -> Steps:
        changes = given_values(self.properties, Recipe, LiveSettings)
        if self.reroll:
            changes["seed"] = secrets.randbelow(1_000_000)
        return generate(context, task, changes)


class ApplyToSelected(bpy.types.Operator):
    """Give this material to the selected objects, and fit it to their shapes"""

    bl_idname = "texgen.apply_to_selected"
    bl_label = "Apply to Selected"
    bl_options = {"UNDO"}
    poll = classmethod(has_texture)

    def execute(self, context: Any) -> set[str]:
        notes: list[str] = []
        try:
            material = Targets(context).assign(context.object.active_material.name, notes)
        except UserError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        fit_users(material)
        objects = counted(len(users_of(material)), "object")
        self.report({"INFO"}, " ".join([f"Fitted {material.name} to {objects}.", *notes]))
        return {"FINISHED"}


def generate(context: Any, task: Task, changes: dict[str, Any]) -> Steps:
    """`changes` are settings that take the place of the panel's."""
    from .building import show, upgrade

    settings, targets = current_settings(context), Targets(context)
    recipe, node = recipe_of(settings), wiring.group(context.object.active_material)
    vars(recipe).update(changes)
    live = (values_of(node) if node else given_values(settings, LiveSettings)) | changes
    extent = max(max(each.dimensions) for each in targets.objects())
    before = Tile.of(node.node_tree) if node else None

    def needs_variants(tile: Tile) -> bool:
        keeps_width = not before or before.source == tile.source or "width" in changes
        return tile.needs_variants(extent, live if keeps_width else live | {"width": 0})

    made = yield from make_tile(context, task, recipe, needs_variants, before)

    material = targets.assign(made.name, task.notes)
    is_first = not wiring.is_wired(material)
    if not before:
        changes = live
    upgrade(material)
    show(node := wiring.ensure_group(material), made)
    wiring.link_shader(material)
    settings = material.texgen_texture
    # Only a first run copies all: the user may have moved sliders for the next one meanwhile.
    for key, value in (vars(recipe) | changes if is_first else changes).items():
        if value != "":
            setattr(settings, key, value)
    settings.width, settings.depth = (values_of(node)[name] for name in ("width", "depth"))
    fit_users(material)
    if is_first:
        _show_materials()
    facts = made.facts
    if facts["metres_guessed"] and math.isclose(settings.width, made.tile.width, rel_tol=1e-4):
        task.notes.append("Its size is a guess: set Width to that of what the picture shows.")
    on_gpu = "" if facts["device"] == "cpu" else ", on the GPU"
    return f"Made {made.name}: {facts['width']} px, seed {facts['seed']}{on_gpu}."


def _show_materials() -> None:
    """A solid viewport would hide the result."""
    screen = bpy.context.screen
    if bpy.app.background or not screen or bpy.context.engine == "BLENDER_WORKBENCH":
        return
    # Also one that Edit Photo has taken the place of.
    places = (area.spaces[: 1 + (area.type == "IMAGE_EDITOR")] for area in screen.areas)
    views = [space.shading for spaces in places for space in spaces if space.type == "VIEW_3D"]
    if views and all(view.type in ("SOLID", "WIREFRAME") for view in views):
        views[0].type = "MATERIAL"
