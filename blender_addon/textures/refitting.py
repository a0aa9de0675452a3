"""Keep each mesh fitted to its material: after Generate, and whenever it is edited or gets one."""

from typing import Any

import bpy

from . import fit_names, wiring
from .controls import set_values, values_of
from .targets import users_of
from .tiles import Tile

MOST_FACES = 200_000  # a larger mesh is fitted again only on request, since that takes seconds


def fit_users(material: Any) -> None:
    from .building import upgrade
    from .fitting import fit
    from .meshes import object_mode
    from .unwrapping import give_uvs

    upgrade(material)
    node = wiring.group(material)
    with object_mode():
        graph = bpy.context.evaluated_depsgraph_get()
        for owner in users_of(material):
            fit(owner, graph)
            if give_uvs(owner, values_of(node), Tile.of(node.node_tree)):
                fit(owner, graph)
    _set_state(material)


def _set_state(material: Any) -> None:
    marks = {"cylinders": fit_names.AXIS, "unwrapped": fit_names.UNWRAPPED}
    owners = users_of(material)
    state = {key: any(name in o for o in owners) for key, name in marks.items()}
    for node in wiring.groups(material):
        set_values(node, state)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def after_update(scene: Any, graph: Any) -> None:
    updated = (each.id.original for each in graph.updates if each.is_updated_geometry)
    owners = [each for each in updated if isinstance(each, bpy.types.Object) and _materials(each)]
    if not owners or bpy.app.is_job_running("RENDER"):
        return
    from .fitting import fit, is_fitted

    stale = [o for o in owners if len(o.data.polygons) <= MOST_FACES and not is_fitted(o, graph)]
    for owner in stale:
        fit(owner, graph)
    for material in {each for owner in stale for each in _materials(owner)}:
        _set_state(material)


def _materials(owner: Any) -> list[Any]:
    """The texgen materials of a mesh that can be fitted now."""
    if owner.type != "MESH" or owner.library or owner.mode != "OBJECT" or owner.data.is_editmode:
        return []
    found = (slot.material for slot in owner.material_slots)
    return [each for each in found if wiring.group(each) and not each.library]
