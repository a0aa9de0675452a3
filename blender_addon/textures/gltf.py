"""Blender's glTF exporter calls these hooks, and so exports materials as they look."""

from typing import Any

import bpy

from . import wiring

_lent: list[Any] = []  # the `PlainCopies` of an export that is under way, or that failed


def before_export(settings: dict[str, Any]) -> None:
    give_back()
    if not any(map(wiring.group, bpy.data.materials)):
        return
    from .plain import PlainCopies

    _lent.append(copies := PlainCopies())
    # An export that fails calls no hook, but the interface comes back to its timers.
    bpy.app.timers.register(give_back)
    copies.give([o for o in bpy.data.objects if o.users], lambda _: settings["gltf_apply"])
    bpy.context.view_layer.update()
    for note in copies.notes:
        settings["log"].warning(f"texgen: {note}", popup=True)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def give_back(*_: object) -> None:
    if bpy.app.timers.is_registered(give_back):
        bpy.app.timers.unregister(give_back)
    while _lent:
        _lent.pop().give_back()


class OriginalNames:
    def gather_material_hook(self, exported: Any, block: Any, *_: object) -> None:
        for copies in _lent:
            if original := copies.originals.get(block.original):
                exported.name = original.name

    gather_mesh_hook = gather_material_hook
