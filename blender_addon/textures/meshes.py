"""A mesh's data as arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def read(items: Any, name: str, width: int = 1, kind: type = np.float32) -> Array:
    """-> (n, width), or (n,) for a width of 1."""
    values: Array = np.empty(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def corner_faces(mesh: Any) -> Array:
    return np.repeat(np.arange(len(mesh.polygons)), read(mesh.polygons, "loop_total", 1, np.int32))


def corner_points(mesh: Any) -> Array:
    return read(mesh.vertices, "co", 3)[read(mesh.loops, "vertex_index", 1, np.int32)]


def shown_uvs(mesh: Any) -> Any:
    """The UV map that a render uses, or None."""
    return next((layer for layer in mesh.uv_layers if layer.active_render), None)


@contextmanager
def object_mode() -> Iterator[None]:
    """In Edit Mode a mesh's arrays are stale, and what is written to them is lost."""
    is_editing = bpy.context.mode == "EDIT_MESH"
    if is_editing:
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        if is_editing:
            bpy.ops.object.mode_set(mode="EDIT")
