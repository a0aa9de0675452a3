"""Find what the shader cannot see from one point: a mesh's flat regions, whether the rest is a
cylinder, and whether an artist unwrapped it. An object that was never fitted is triplanar.
"""

import math
import zlib
from typing import Any

import numpy as np

from . import fit_names
from .meshes import Array, corner_faces, corner_points, read, shown_uvs

SOFT_EDGE = math.radians(35)  # faces that meet at less are facets of one curved surface
SOFT_SMOOTH_EDGE = math.radians(65)  # the same, where they are shaded smooth
MOST_SOFT = 0.3  # of a flat region's outline
SMALLEST_FLAT = 0.25, 0.02  # a smaller region is a facet: in square metres, and of the whole
LEAST_LEFT = 0.2  # of a flat region's area after modifiers: a Boolean leaves more, and hills less
MOST_FOLLOWED = 50_000  # modified faces, up to which dragging a modifier's slider fits again
TAPER = 0.06  # the most that a cylinder's normals point along its axis, as a mean square
ROUNDNESS = 0.12  # the most that its radius varies, as a share
MOST_COLLAPSED = 0.1  # of the surface with no area in the UV map, if an artist made that
# Blender's primitives fill the UV square to its eighths, but for cones, circles and ico spheres.
PRIMITIVE_BOUNDS = np.array([*np.linspace(0, 1, 9), 0.01, 0.49, 0.51, 0.99, 0.472382])
OUR_UVS = "texgen_uvs"  # on a mesh: the bounds of the UV map that texgen gave it
FITTED = "texgen_fitted"  # on an object: a checksum of what was fitted
_DEFORMING = {"ARMATURE", "CLOTH", "SOFT_BODY", "MESH_DEFORM", "SURFACE_DEFORM", "MESH_CACHE"}
_PROPERTIES = [fit_names.CENTRE, fit_names.AXIS, fit_names.ACROSS, fit_names.SECOND_RADIUS]
_PROPERTIES += [fit_names.U_SIDE, fit_names.V_SIDE, fit_names.UNWRAPPED, fit_names.MODELLED_SIDE]


def is_fitted(owner: Any, graph: Any) -> bool:
    return bool(owner.get(FITTED) == _signature(owner, graph))


def _signature(owner: Any, graph: Any) -> str:
    """Of all that a fit depends on."""
    mesh, layer = owner.data, shown_uvs(owner.data)
    arrays = [read(mesh.vertices, "co", 3), read(mesh.polygons, "use_smooth", 1, bool)]
    arrays += [
        read(mesh.edges, "use_seam", 1, bool),
        *([read(layer.uv, "vector", 2)] if layer else []),
    ]
    if owner.modifiers and not _deforms(owner):
        shown = owner.evaluated_get(graph)
        if len(shown.data.polygons) <= MOST_FOLLOWED:
            arrays.append(np.array(shown.bound_box, np.float32))
    rest = (
        [each.type for each in owner.modifiers],
        bool(mesh.shape_keys),
        fit_names.PLANE in mesh.attributes,
    )
    return (
        f"{zlib.crc32(b''.join([*(each.tobytes() for each in arrays), repr(rest).encode()])):08x}"
    )


def fit(owner: Any, graph: Any) -> None:
    """In Object Mode, with the scene's dependency graph. It changes no vertex and no UV."""
    if owner.type != "MESH" or owner.library or not owner.data.polygons:
        return
    mesh, scale = owner.data, np.abs(owner.matrix_world.to_scale()).clip(1e-6)
    planes = _planes(mesh, scale)
    if owner.modifiers:  # an array of pillars is not one cylinder
        shown = owner.evaluated_get(graph).data
        found = _cylinder(shown, _planes(shown, scale))
        if not _deforms(owner):
            planes *= _stay_flat(mesh, shown)[:, None]
    else:
        found = _cylinder(mesh, planes)
    if not mesh.library:
        if old := mesh.attributes.get(fit_names.PLANE):
            mesh.attributes.remove(old)
        stored = mesh.attributes.new(fit_names.PLANE, "FLOAT_VECTOR", "FACE")
        stored.data.foreach_set("vector", planes.ravel())
    found |= _uv_fit(owner)
    mirrors = (each for each in owner.modifiers if each.type == "MIRROR" and not each.mirror_object)
    if axes := [each.use_axis[:] for each in mirrors]:
        side = np.sign(read(mesh.polygons, "center", 3).mean(0))
        found[fit_names.MODELLED_SIDE] = side * np.any(axes, 0)
    for name in _PROPERTIES:
        owner.pop(name, None)
    for name, value in found.items():
        owner[name] = [float(each) for each in value]
    owner[FITTED] = _signature(owner, graph)
    owner.update_tag()


def _planes(mesh: Any, scale: Array) -> Array:
    """(faces, 3): each one's normal if it is part of a flat region, and else zero."""
    normals, faces = read(mesh.polygons, "normal", 3), corner_faces(mesh)
    if not len(normals):
        return normals
    areas = read(mesh.polygons, "area") * scale.prod() * np.linalg.norm(normals / scale, axis=1)
    centres = read(mesh.polygons, "center", 3)
    offsets = (normals * centres).sum(1) / (np.ptp(centres, axis=0).max() or 1)
    # An odd number of steps, so that no usual normal lies on the edge of one.
    steps = np.round(np.column_stack([normals, offsets]) * 97.3).astype(np.int64)
    regions = np.unique(steps @ 1024 ** np.arange(4), return_inverse=True)[1]
    sizes = np.bincount(regions, areas)

    edges = read(mesh.loops, "edge_index", 1, np.int32)
    ends = read(mesh.vertices, "co", 3)[read(mesh.edges, "vertices", 2, np.int32)] * scale
    # Edges are known by their midpoints: an importer splits them wherever normals or UVs differ.
    middles = np.ascontiguousarray(ends.sum(1) + 0.0).view(f"V{3 * ends.itemsize}").ravel()
    welded = np.unique(middles, return_inverse=True)[1][edges]
    order = welded.argsort(kind="stable")
    shared = np.flatnonzero(np.diff(welded[order]) == 0)
    across = np.full(len(edges), -1)  # for each corner, the face across its edge
    across[order[shared]], across[order[shared + 1]] = (
        faces[order[shared + 1]],
        faces[order[shared]],
    )
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)[edges]
    own, other = regions[faces], regions[across]
    is_outline = (across < 0) | (own != other)
    scaled = normals / scale
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True).clip(1e-20)
    # Before and after scaling: either can make a curve's edges sharp.
    cosines = np.maximum(*((each[faces] * each[across]).sum(1) for each in (normals, scaled)))
    is_smooth = read(mesh.polygons, "use_smooth", 1, bool)[faces]
    is_soft = cosines > np.where(is_smooth, math.cos(SOFT_SMOOTH_EDGE), math.cos(SOFT_EDGE))
    is_soft &= is_outline & (across >= 0) & (sizes[other] > sizes[own] / 4)  # not a bevel
    soft, outline = (np.bincount(own, lengths * each) for each in (is_soft, is_outline))
    is_flat = soft <= MOST_SOFT * outline
    is_flat &= sizes >= min(SMALLEST_FLAT[0], SMALLEST_FLAT[1] * areas.sum())
    return np.asarray(normals * is_flat[regions, None], np.float32)


def _stay_flat(mesh: Any, shown: Any) -> Array:
    """(faces,): whether enough of the modified mesh still faces each one's way, or its mirror's."""
    keys, areas = [], []
    for each in (mesh, shown):
        steps = np.round(np.abs(read(each.polygons, "normal", 3)) * 28.7).astype(np.int64)
        keys.append(steps @ 32 ** np.arange(3))
        areas.append(np.bincount(keys[-1], read(each.polygons, "area"), 32**3))
    return np.asarray((areas[1] >= LEAST_LEFT * areas[0])[keys[0]])


def _deforms(owner: Any) -> bool:
    return bool(owner.data.shape_keys or any(each.type in _DEFORMING for each in owner.modifiers))


def _cylinder(mesh: Any, planes: Array) -> dict[str, Array]:
    """The elliptic cylinder that the curved faces lie on, by a least-squares conic."""
    is_curved = np.count_nonzero(planes, 1) == 0
    normals, areas = (
        read(mesh.polygons, *about)[is_curved] for about in (("normal", 3), ("area",))
    )
    if len(normals) < 6 or not areas.sum():
        return {}
    spread, directions = np.linalg.eigh((normals.T * areas) @ normals / areas.sum())
    if not spread[0] < TAPER < spread[1]:
        return {}
    axis, plane = directions[:, 0], directions[:, 1:]
    faces = corner_faces(mesh)
    points = corner_points(mesh)[is_curved[faces]] @ plane.astype(float)
    # Bevels and rims count by their area, not by their many vertices.
    weights = np.sqrt(read(mesh.polygons, "area")[faces[is_curved[faces]]])
    middle = np.average(points, 0, weights**2)
    x, y = (points - middle).T
    terms = np.column_stack([x * x, 2 * x * y, y * y, x, y])
    a, b, c, *linear = np.linalg.lstsq(terms * weights[:, None], weights, rcond=None)[0]
    curvatures, turn = np.linalg.eigh(form := np.array([[a, b], [b, c]]))
    if curvatures[0] <= 0:
        return {}
    centre = -np.linalg.solve(form, linear) / 2
    radii = np.sqrt((1 + centre @ form @ centre) / curvatures)
    if radii[0] < 1.02 * radii[1]:  # a circle keeps the object's axes, along which it may be scaled
        nearest = plane[np.linalg.norm(plane, axis=1).round(3).argmax()]
        turn = np.array([nearest, [-nearest[1], nearest[0]]]).T / np.linalg.norm(nearest)
    errors = np.linalg.norm((points - middle - centre) @ turn / radii, axis=1) - 1
    if np.average(errors**2, weights=weights**2) > ROUNDNESS**2:
        return {}
    first, second = (plane @ turn * radii).T
    found = {fit_names.CENTRE: plane @ (middle + centre), fit_names.AXIS: axis}
    return found | {fit_names.ACROSS: first, fit_names.SECOND_RADIUS: second}


def _uv_fit(owner: Any) -> dict[str, Array]:
    mesh = owner.data
    if not (layer := shown_uvs(mesh)):
        return {}
    corners = read(mesh.loop_triangles, "loops", 3, np.int32)
    uvs = read(layer.uv, "vector", 2)
    flat, solid = (np.diff(each[corners], axis=1) for each in (uvs, corner_points(mesh)))
    areas, uv_areas = read(mesh.loop_triangles, "area"), np.abs(np.linalg.det(flat))
    is_mapped = uv_areas > 1e-12
    if not areas[is_mapped].sum():
        return {}
    # Each triangle's Jacobian, from the UV square to the surface.
    sides = np.linalg.solve(flat[is_mapped], solid[is_mapped])
    sides = np.sqrt(np.average(sides**2, 0, uv_areas[is_mapped]))
    found = {fit_names.U_SIDE: sides[0], fit_names.V_SIDE: sides[1]}
    is_whole = areas[~is_mapped].sum() < MOST_COLLAPSED * areas.sum()
    # A plane comes with u along x.
    is_turned = max(sides[0, 0], *sides[:, 2]) < 1e-4 * sides[0, 1] and OUR_UVS not in mesh
    if is_whole and (is_turned or _deforms(owner) or not _is_automatic(mesh, uvs)):
        found[fit_names.UNWRAPPED] = np.ones(3)
    return found


def uv_bounds(uvs: Array) -> list[float]:
    """Left, right and top, which subdividing and extruding keep. The bottom depends on how many
    sides a primitive has.
    """
    return [float(uvs[:, 0].min()), *map(float, uvs.max(0))]


def _is_automatic(mesh: Any, uvs: Array) -> bool:
    """Whether these UVs came with a primitive, or from texgen. Cutting a part away leaves some of
    their bounds, or a cube's corners, and unwrapping leaves none.
    """
    bounds = np.array([*uv_bounds(uvs), uvs[:, 1].min()])
    is_usual = np.abs(bounds[:, None] - PRIMITIVE_BOUNDS).min(1) < 2e-5
    if OUR_UVS in mesh:
        is_kept = np.isclose(bounds[:3], list(mesh[OUR_UVS]), atol=1e-5)
        if is_kept.all() or (is_kept & ~is_usual[:3]).any():
            return True
    if read(mesh.edges, "use_seam", 1, bool).any() or np.abs(bounds - 0.5).max() > 0.5001:
        return False
    has_cube_corner = (((uvs - (0.125, 0)) % 0.25).max(1) < 1e-6).any()
    is_cut = is_usual.sum() >= 2 or has_cube_corner
    return bool(is_usual[:3].all() or (is_cut and not _is_packed(mesh, uvs)))


def _is_packed(mesh: Any, uvs: Array) -> bool:
    """Whether these are several islands in the square's corner, as packed with no margin."""
    vertices = read(mesh.loops, "vertex_index", 1, np.int32)
    of_vertex = np.zeros((len(mesh.vertices), 2))
    of_vertex[vertices] = uvs
    return bool(uvs.min(0).max() < 2e-5 and not np.allclose(of_vertex[vertices], uvs, atol=1e-4))
