"""The shared node groups that say where, and with what weight, each sample reads the tile."""

from typing import Any

from ..textures import fit_names
from ..textures.controls import PROJECTIONS, STATE
from .expressions import (
    Socket,
    Value,
    add_node,
    components,
    dot,
    greater,
    length,
    maximum,
    minimum,
    mix,
    normalize,
    outputs,
    sign,
    vector,
)
from .groups import Values, ports, shared_group
from .projection import (
    Chart,
    Cylinder,
    Frame,
    X,
    Y,
    Z,
    cylindrical,
    level_frame,
    nearest_side,
    period_across,
    planar,
    turned,
)
from .scattering import hexagonal, variant_weight

AXIS_BIAS = 1.5  # how far a sample prefers its own axis: more widens the triplanar blend
BLEND_MARGIN = 0.2  # of `nearest_side`'s share, over which a sample fades out before its cut
STILL_FLAT = 0.9994  # the least cosine between a face and its stored plane: 2 degrees
SEAM_SPACING = 0.15  # radians between the samples' cuts in a cylinder
UNFITTED_UV_SIDE = 2.0  # of the UV square in object space, as on Blender's own plane


# What the samples have in common.
_SURFACE = [
    *ports("Vector", "Position", "Outward", "Right", "Forward", "Up", "Plane"),
    *ports("Vector", "Centre", "Axis", "Across", "UV", "UV Tangent", "UV Bitangent"),
    *ports("Float", "Is Flat", "Is Cylinder", "Is UV", "Bias"),
]


def surface_group() -> Any:
    inputs = ports("Float", "Projection", "Keep Level", "World Space", "UV Span")
    inputs += ports("Float", *(each.label for each in STATE))
    ends = [*_SURFACE, ("Normal", "Vector"), ("Zoom", "Float")]
    return shared_group("texgen surface", inputs, ends, _surface)


def sample_group() -> Any:
    inputs = [*_SURFACE, *ports("Vector", "Tile", "Offset")]
    inputs += ports("Float", "Rotation", "Sample", "Hexagons", "Turn", "Variants", "Shuffle")
    ends = [*ports("Vector", "Vector", "Tangent", "Bitangent"), ("Weight", "Float")]
    return shared_group("texgen sample", inputs, ends, _sample)


def _surface(tree: Any, given: dict[str, Socket]) -> Values:
    def read(kind: str, **settings: Any) -> dict[str, Socket]:
        return outputs(add_node(tree, kind, **settings))

    def transformed(value: Value, kind: str = "VECTOR", start: str = "OBJECT") -> Socket:
        end = "WORLD" if start == "OBJECT" else "OBJECT"
        spaces = {"vector_type": kind, "convert_from": start, "convert_to": end}
        return read("ShaderNodeVectorTransform", inputs={0: value}, **spaces)["Vector"]

    def fitted(name: str, kind: str = "OBJECT") -> Socket:
        return read("ShaderNodeAttribute", attribute_type=kind, attribute_name=name)["Vector"]

    def uses(projection: str) -> Value:
        return greater(0.5, abs(given["Projection"] - [*PROJECTIONS].index(projection)))

    geometry = read("ShaderNodeNewGeometry")
    facing = 1 - 2 * geometry["Backfacing"]
    origin = read("ShaderNodeObjectInfo")["Location"]
    start = origin * (1 - given["World Space"])
    axes = [transformed(axis) for axis in (X, Y, Z)]
    frame = level_frame(axes, given["Keep Level"], given["World Space"])

    # A face that was edited since it was fitted is flat no more; a mirrored copy of it is.
    stored, true = fitted(fit_names.PLANE, "GEOMETRY"), geometry["True Normal"] * facing
    agrees = dot(abs(stored), abs(normalize(transformed(true, "NORMAL", "WORLD"))))
    is_flat = greater(mix(agrees, length(stored), given["Displaced"]), STILL_FLAT)
    is_flat = is_flat * (uses("AUTO") + uses("BOX"))
    # Mirror and Solidify copy a face's plane to one that faces another way.
    place = transformed(geometry["Position"], "POINT", "WORLD") * fitted(fit_names.MODELLED_SIDE)
    plane = stored * (1 - 2 * vector(*(greater(0, each) for each in components(place))))
    plane = normalize(transformed(plane + Z * 1e-6, "NORMAL"))  # Cycles makes a zero normal NaN
    plane = mix(true, plane * sign(dot(plane, true)), given["Displaced"])

    axis, across = fitted(fit_names.AXIS), fitted(fit_names.ACROSS)
    second_radius = length(transformed(fitted(fit_names.SECOND_RADIUS)))
    is_cylinder = greater(length(axis), 0.5) * (1 - is_flat) * (uses("AUTO") * given["Cylinders"])

    sides = []
    for name, fallback in ((fit_names.U_SIDE, X), (fit_names.V_SIDE, Y)):
        side = fitted(name)
        sides.append(
            length(transformed(mix(fallback * UNFITTED_UV_SIDE, side, greater(length(side), 0))))
        )
    is_square, is_unwrapped = uses("SQUARE"), greater(length(fitted(fit_names.UNWRAPPED)), 0)
    uv = read("ShaderNodeTexCoord")["UV"] * mix(vector(*sides), given["UV Span"], is_square)
    # The Normal Map node alone knows the bitangent's sign on mirrored UVs.
    tangent, bitangent = (
        read("ShaderNodeNormalMap", inputs={"Color": (each + 1) / 2})["Normal"] * facing
        for each in (X, Y)
    )
    is_uv = is_square + uses("UV") + uses("AUTO") * given["Unwrapped"] * is_unwrapped
    undisplaced = is_flat * given["Displaced"]
    return {
        "Position": geometry["Position"] - start,
        "Outward": geometry["Normal"] * facing,
        "Right": frame.right,
        "Forward": frame.forward,
        "Up": frame.up,
        "Plane": plane,
        "Centre": transformed(fitted(fit_names.CENTRE), "POINT") - start,
        "Axis": normalize(transformed(axis)) * second_radius,
        "Across": transformed(across),
        "UV": uv,
        "UV Tangent": tangent,
        "UV Bitangent": bitangent,
        "Is Flat": is_flat,
        "Is Cylinder": is_cylinder,
        "Is UV": is_uv,
        "Bias": mix(AXIS_BIAS, 1, uses("BOX")),
        "Normal": mix(geometry["Normal"], plane * facing, undisplaced),
        "Zoom": mix(1, minimum(*sides) / given["UV Span"], is_square),
    }


def _sample(tree: Any, given: dict[str, Socket]) -> Values:
    position, normal, sample, tile = (given[n] for n in ("Position", "Outward", "Sample", "Tile"))
    frame = Frame(given["Right"], given["Forward"], given["Up"])
    # Each sample changes sides at another angle, so that the other two cover its cut.
    own_axis = maximum(1 - abs(sample - (Y + 2 * Z)), 0)
    side, lead = nearest_side(normal, frame, 1 + own_axis * (given["Bias"] - 1))
    margin = maximum(minimum(lead / BLEND_MARGIN, 1), given["Is Flat"])
    chart = planar(position, mix(side, given["Plane"], given["Is Flat"]), frame, margin)

    cylinder = Cylinder(given["Centre"], given["Axis"], given["Across"])
    middle, period = (sample - 1) * SEAM_SPACING, period_across(tile, given["Rotation"])
    wrapped, is_side = cylindrical(position, normal, cylinder, frame, middle, period)
    chart = chart.mixed(wrapped, is_side * given["Is Cylinder"])
    unwrapped = Chart(given["UV"], given["UV Tangent"], given["UV Bitangent"])
    chart = turned(chart.mixed(unwrapped, given["Is UV"]), given["Rotation"], given["Offset"])

    chart = chart.mixed(hexagonal(chart, tile, sample, given["Turn"]), given["Hexagons"])
    place = chart.point / tile
    chosen = mix(1, variant_weight(place, sample, given["Shuffle"]), given["Variants"])
    weight = chart.margin * chosen
    return {
        "Vector": place,
        "Tangent": chart.tangent,
        "Bitangent": chart.bitangent,
        "Weight": weight,
    }
