"""The objects that get a material, found again after anything the user may do meanwhile."""

from typing import Any

import bpy

from ..worker.reporting import UserError

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
GIVEN_NAME = "texgen_name"  # on a material that the add-on named


class Targets:
    """The active object's active slot, and the same of each other selected object."""

    def __init__(self, context: Any) -> None:
        active = context.object
        self._name, self._owner = active.name, active.session_uid
        self._slot = active.active_material_index
        self._material = active.active_material and active.active_material.session_uid
        # An active object that is not selected was not meant together with those that are.
        others = [o for o in context.selected_objects if o != active] if active.select_get() else []
        self._others = {
            o.session_uid: o.active_material_index for o in others if o.type in SURFACES
        }
        self.find()

    def find(self) -> tuple[Any, Any]:
        """-> the active object, and its material if it has one."""
        owner = next((o for o in bpy.data.objects if o.session_uid == self._owner), None)
        if not (owner and owner.users_scene):
            raise UserError(f"{self._name} was deleted, so the texture was not applied.")
        slots = [slot.material for slot in owner.material_slots]
        material = next((m for m in slots if m and m.session_uid == self._material), None)
        if not material and (self._material or any(slots[self._slot : self._slot + 1])):
            raise UserError(f"{self._name}'s material was changed, so the texture was not applied.")
        if _is_linked(changed := material or owner.data):
            raise UserError(f"{changed.name} is linked from another file; make it local first.")
        return owner, material

    def objects(self) -> list[Any]:
        """All that will show the material."""
        owner, material = self.find()
        others = [o for o in bpy.data.objects if o.session_uid in self._others]
        return [*dict.fromkeys([owner, *others, *users_of(material)])]

    def assign(self, name: str, notes: list[str]) -> Any:
        """-> the one material that they all now have. If the add-on named it, it has this name."""
        owner, material = self.find()
        if not material:
            material = bpy.data.materials.new(name)
            material[GIVEN_NAME] = material.name
            _put(owner, self._slot, material, notes)
        if material.get(GIVEN_NAME) == material.name and material.name.rpartition(".")[0] != name:
            material.name = name
            material[GIVEN_NAME] = material.name
        for other in (o for o in bpy.data.objects if o.session_uid in self._others):
            if _is_linked(other) or _is_linked(other.data):
                notes.append(f"{other.name} is linked from another file, and was left as it is.")
            elif material not in (slot.material for slot in other.material_slots):
                _put(other, self._others[other.session_uid], material, notes)
        return material


def users_of(material: Any) -> list[Any]:
    slots = ((o, slot) for o in bpy.data.objects for slot in o.material_slots)
    return [*dict.fromkeys(o for o, slot in slots if material and slot.material == material)]


def _is_linked(block: Any) -> bool:
    return bool(block.library or block.override_library)


def _put(owner: Any, slot: int, material: Any, notes: list[str]) -> None:
    if slot >= len(owner.material_slots):
        owner.data.materials.append(material)
        return
    old, owner.material_slots[slot].material = owner.material_slots[slot].material, material
    if old and not old.users:  # saving would drop it
        old.use_fake_user = True
        notes.append(f"{owner.name}'s old material, {old.name}, is kept in the file.")
