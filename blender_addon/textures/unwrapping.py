"""The shader's projection as UVs, for what cannot run the shader."""

from typing import Any

import numpy as np

from ..shading import projection
from ..shading.expressions import dot, normalize
from ..shading.grading import tile_size, uv_square_side
from ..shading.sampling import STILL_FLAT, UNFITTED_UV_SIDE
from . import fit_names
from .controls import PROJECTIONS
from .fitting import OUR_UVS, uv_bounds
from .meshes import Array, corner_faces, corner_points, read, shown_uvs
from .tiles import Tile

UV_MAP = "texgen"


def _projection(controls: dict[str, Any]) -> str:
    """Its key in `PROJECTIONS`; the group's input holds its number."""
    number: int = controls["projection"]
    return [*PROJECTIONS][number]


def uses_own_uvs(owner: Any, controls: dict[str, Any]) -> bool:
    name = _projection(controls)
    return name in ("UV", "SQUARE") or (name == "AUTO" and fit_names.UNWRAPPED in owner)


def uv_sides(owner: Any, controls: dict[str, Any], tile: Tile) -> Array:
    """(3,): the lengths of the material that u and v span, and 1."""
    if _projection(controls) == "SQUARE":
        side = uv_square_side(controls, tile)
        return np.array([side, side, 1])
    unfitted = UNFITTED_UV_SIDE * np.eye(3)
    sides = [
        owner.get(n, f)
        for n, f in zip((fit_names.U_SIDE, fit_names.V_SIDE), unfitted, strict=False)
    ]
    return np.array([*np.linalg.norm(np.array(sides) @ _axes(owner), axis=1), 1])


def projected_uvs(owner: Any, mesh: Any, controls: dict[str, Any], tile: Tile) -> Array:
    """(corners, 2), in tiles. A face that the shader blends takes its nearest side."""
    size = tile_size(controls, tile)
    if uses_own_uvs(owner, controls):
        layer = shown_uvs(mesh)
        uvs = read(layer.uv, "vector", 2) if layer else np.zeros((len(mesh.loops), 2))
        point = np.pad(uvs, ((0, 0), (0, 1))) * uv_sides(owner, controls, tile)
        chart = projection.Chart(point, projection.X, projection.Y)
    else:
        chart = _projected(
            owner, mesh, controls, projection.period_across(size, controls["rotation"])
        )
    offset = np.array([controls["offset_x"], controls["offset_y"], 0])
    return np.asarray(projection.turned(chart, controls["rotation"], offset).point / size)[:, :2]


def _axes(owner: Any) -> Array:
    """Rows: the object's x, y and z in the world."""
    return np.array(owner.matrix_world.to_3x3()).T


def _projected(owner: Any, mesh: Any, controls: dict[str, Any], period: Array) -> projection.Chart:
    name, axes, faces = _projection(controls), _axes(owner), corner_faces(mesh)
    start = np.array(owner.matrix_world.translation) * controls["world_space"]
    position = corner_points(mesh) @ axes + start
    own_normal = read(mesh.polygons, "normal", 3)[faces]
    normal = normalize(own_normal @ np.linalg.pinv(axes).T)
    frame = projection.level_frame([*axes], controls["keep_level"], controls["world_space"])
    is_flat = np.zeros((len(faces), 1), bool)
    if name != "TRIPLANAR" and (planes := mesh.attributes.get(fit_names.PLANE)):
        is_flat = dot(abs(read(planes.data, "vector", 3)[faces]), abs(own_normal)) > STILL_FLAT
    with np.errstate(invalid="ignore"):  # a face with no area has no normal
        side = projection.nearest_side(normal, frame)[0]
    chart = projection.planar(position, np.where(is_flat, normal, side), frame)
    if name != "AUTO" or fit_names.AXIS not in owner:
        return chart
    names = fit_names.CENTRE, fit_names.AXIS, fit_names.ACROSS, fit_names.SECOND_RADIUS
    centre, axis, across, second = np.array([owner[each] for each in names]) @ axes
    cylinder = projection.Cylinder(centre + start, normalize(axis) * np.linalg.norm(second), across)
    middle = projection.azimuth(
        read(mesh.polygons, "center", 3)[faces] @ axes + start, cylinder, frame
    )[0]
    wrapped, is_side = projection.cylindrical(position, normal, cylinder, frame, middle, period)
    return chart.mixed(wrapped, is_side * ~is_flat)


def give_uvs(owner: Any, controls: dict[str, Any], tile: Tile) -> bool:
    """To a mesh that has none, so that it can be painted and bent. -> whether it got them."""
    mesh = owner.data
    if owner.type == "MESH" and mesh.polygons and not (mesh.uv_layers or mesh.library):
        uvs = projected_uvs(owner, mesh, controls | {"projection": 0}, tile).astype(np.float32)
        mesh.uv_layers.new(name="UVMap", do_init=False).uv.foreach_set("vector", uvs.ravel())
        mesh[OUR_UVS] = uv_bounds(uvs)
        return True
    return False
