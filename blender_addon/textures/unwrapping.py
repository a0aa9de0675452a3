"""UVs for a mesh that has none."""

from typing import Any

import bpy


def ensure_uvs(owner: Any) -> bool:
    """Project it from the six sides of a box as long as the mesh. False if there was no need."""
    mesh = owner.data
    if owner.type != "MESH" or mesh.uv_layers or mesh.library:
        return False
    if not mesh.is_editmode:
        _project(mesh, owner.matrix_world.to_scale())
        return True
    bpy.ops.object.mode_set(mode="OBJECT")
    _project(mesh, owner.matrix_world.to_scale())
    bpy.ops.object.mode_set(mode="EDIT")
    return True


def _project(mesh: Any, scale: Any) -> None:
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
