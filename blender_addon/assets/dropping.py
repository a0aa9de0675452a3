"""Turn a placeholder that an object has been given into the real material."""

from typing import Any

import bpy

from .. import library
from ..library import ASSET_KEY, ASSET_WAITS
from ..tasks import Steps, Task, TaskOperator, is_busy
from ..textures import wiring
from ..textures.generating import GenerateTexture, generate
from ..textures.refitting import fit_users
from ..textures.targets import GIVEN_NAME, SURFACES

RETRY = 0.3  # seconds, while another texture is being made


class FillAssets(TaskOperator, bpy.types.Operator):
    """Generate the materials that were dropped from texgen's asset library"""

    bl_idname = "texgen.fill_assets"
    bl_label = "Generate Dropped Materials"
    # It adds no undo step: one Ctrl+Z would stop at the placeholder, which would be filled again.
    bl_options = {"INTERNAL"}
    lane = GenerateTexture.lane

    def work(self, context: Any, task: Task) -> Steps:
        yield  # so that even the first error is shown, and not raised into a timer
        messages = []
        while found := _waiting():
            messages.append((yield from _fill(task, *found)))
        return " ".join(messages) or "No dropped material is waiting."


def _waiting() -> tuple[Any, int] | None:
    """An object, and its slot that has a placeholder."""
    for owner in bpy.context.scene.objects:
        if owner.type in SURFACES and owner.is_editable:
            for index, slot in enumerate(owner.material_slots):
                if _waits(slot.material) and (slot.link == "OBJECT" or owner.data.is_editable):
                    return owner, index
    return None


def _waits(material: Any) -> bool:
    return bool(material and material.get(ASSET_WAITS))


def _fill(task: Task, owner: Any, slot: int) -> Steps:
    material = owner.material_slots[slot].material
    if not material.is_editable:  # the Asset Browser was set to link, or to pack
        material = owner.material_slots[slot].material = material.copy()
    del material[ASSET_WAITS]  # first, so that a failure or a cancel is not tried for ever
    key = material[ASSET_KEY]
    library.material_path(key)
    if twin := next((each for each in bpy.data.materials if _is_made_of(each, key)), None):
        material.user_remap(twin)
        bpy.data.materials.remove(material)
        fit_users(twin)
        return f"Used {twin.name} again."
    material.asset_clear()
    material.texgen_texture.material, owner.active_material_index = key, slot
    identity, steps = material.session_uid, generate(bpy.context, task, {})
    with bpy.context.temp_override(object=owner, selected_objects=[]):
        next(steps)
    message = yield from steps
    material = next(each for each in bpy.data.materials if each.session_uid == identity)
    material[GIVEN_NAME] = material.name
    return message


def _is_made_of(material: Any, key: str) -> bool:
    """Whether it came from that asset, and still shows it."""
    own = material.texgen_texture
    is_same = material.get(ASSET_KEY) == key and (own.source, own.material) == ("MATERIAL", key)
    return bool(is_same and material.is_editable and wiring.is_wired(material))


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def after_update(scene: Any, depsgraph: Any) -> None:
    """A drop, an undo and opening a file all come by here. Data may not be changed yet."""
    is_wanted = depsgraph.id_type_updated("MATERIAL") and any(map(_waits, bpy.data.materials))
    if is_wanted and not (bpy.app.background or bpy.app.timers.is_registered(_start_filling)):
        bpy.app.timers.register(_start_filling)


def stop() -> None:
    if bpy.app.timers.is_registered(_start_filling):
        bpy.app.timers.unregister(_start_filling)


def _start_filling() -> float | None:
    if is_busy(FillAssets.lane):
        return RETRY
    if _waiting():
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            bpy.ops.texgen.fill_assets("INVOKE_DEFAULT")
    return None
