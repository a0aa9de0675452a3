"""Where a point of a surface lies on the material, in metres. For sockets and arrays alike.

All vectors have the world's axes and lengths, so an object's scale never stretches the material.
"""

import math
from dataclasses import dataclass

import numpy as np

from .expressions import (
    Value,
    atan2,
    components,
    cos,
    cross,
    dot,
    greater,
    length,
    maximum,
    minimum,
    mix,
    nearest_integer,
    normalize,
    sign,
    sin,
    vector,
)

X, Y, Z = np.eye(3)
LEVEL = math.sin(math.radians(2))  # a plane that slopes less is a floor, and has no uphill
SIDE_SHIFT = 3.7, 5.3  # metres between what sides show, by their normals, so that they differ
CLOSING_STRETCH = 0.25  # the most, as a share, to fit whole tiles round a cylinder
ON_CYLINDER = 0.8  # the least cosine between a normal and the cylinder's


@dataclass(frozen=True)
class Frame:
    """An object's unit axes, named by which is nearest the world's up."""

    right: Value
    forward: Value
    up: Value


@dataclass(frozen=True)
class Chart:
    """point: (u, v, 0). tangent, bitangent: the unit directions in which u and v grow.

    margin: 1, falling to 0 towards a cut.
    """

    point: Value
    tangent: Value
    bitangent: Value
    margin: Value = 1.0

    def mixed(self, other: "Chart", factor: Value) -> "Chart":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Chart(*(mix(a, b, factor) for a, b in pairs))


@dataclass(frozen=True)
class Cylinder:
    """across: one radius of its ellipse. axis: as long as the other radius. Zero for none."""

    centre: Value
    axis: Value
    across: Value


def level_frame(axes: list[Value], keep_level: Value, in_world: Value) -> Frame:
    """axes: the object's x, y and z."""
    x, y, z = (
        mix(normalize(own), fixed, in_world) for own, fixed in zip(axes, (X, Y, Z), strict=True)
    )
    rise_x, rise_y, rise_z = (abs(dot(axis, Z)) for axis in (x, y, z))
    is_x = keep_level * greater(rise_x, maximum(rise_y, rise_z))
    up = mix(mix(z, y, keep_level * greater(rise_y, rise_z)), x, is_x)
    up = up * mix(1, sign(dot(up, Z)), keep_level)
    right = mix(x, y, is_x)
    return Frame(right, cross(up, right), up)


def nearest_side(normal: Value, frame: Frame, bias: Value = 1.0) -> tuple[Value, Value]:
    """The normal of a box's side, and by what share it beat the next. bias: a weight an axis."""
    along = vector(*(dot(normal, axis) for axis in vars(frame).values()))
    a, b, c = components(abs(along) * bias)
    larger = maximum(a, b)
    first, second = maximum(larger, c), maximum(minimum(a, b), minimum(larger, c))
    axis = mix(mix(frame.right, frame.forward, greater(b, a)), frame.up, greater(c, larger))
    return axis * sign(dot(axis, normal)), 1 - second / first


def planar(position: Value, normal: Value, frame: Frame, margin: Value = 1.0) -> Chart:
    """Along a unit normal: u is level, v runs uphill, and nothing is mirrored."""
    level = cross(frame.up, normal)
    tangent = mix(frame.right, normalize(level), greater(length(level), LEVEL))
    bitangent = cross(normal, tangent)
    shift = dot(normal, frame.right * SIDE_SHIFT[0] + frame.forward * SIDE_SHIFT[1])
    point = vector(dot(position, tangent) + shift, dot(position, bitangent))
    return Chart(point, tangent, bitangent, margin)


def azimuth(position: Value, cylinder: Cylinder, frame: Frame) -> tuple[Value, list[Value]]:
    """The ellipse's parametric angle, and the unit vectors across it, across that, and along."""
    along = normalize(cylinder.axis)
    along = along * sign(dot(along, frame.up) + LEVEL)
    first = normalize(cylinder.across)
    second, offset = cross(along, first), position - cylinder.centre
    x, y = dot(offset, first) * length(cylinder.axis), dot(offset, second) * length(cylinder.across)
    return atan2(y, x), [first, second, along]


def cylindrical(
    position: Value, normal: Value, cylinder: Cylinder, frame: Frame, middle: Value, period: Value
) -> tuple[Chart, Value]:
    """The chart, and 1 where the surface is the cylinder's side. It is cut opposite the angle
    `middle`, and holds a whole number of `period` if that stretches it little.
    """
    angle, (first, second, along) = azimuth(position, cylinder, frame)
    angle = angle - math.tau * nearest_integer((angle - middle) / math.tau)
    a, b = length(cylinder.across), length(cylinder.axis)
    # An ellipse's arc length, to the first harmonic.
    arc = (a + b) / 2 * (angle + math.pi) + (b - a) / 4 * sin(2 * angle)
    repeats = maximum(math.pi * (a + b) / period, 1e-6)
    stretch = nearest_integer(repeats) / repeats
    stretch = mix(stretch, 1, greater(abs(stretch - 1), CLOSING_STRETCH))
    outward = normalize(first * (b * cos(angle)) + second * (a * sin(angle)))
    margin = minimum((math.pi - abs(angle - middle)) * 8, 1)
    point = vector(arc * stretch, dot(position, along))
    is_side = greater(abs(dot(normal, outward)), ON_CYLINDER)
    return Chart(point, cross(along, outward), along, margin), is_side


def turned(chart: Chart, angle: Value, about: Value = 0.0) -> Chart:
    """So that the material shows turned anticlockwise, about a point that becomes the origin."""
    c, s = cos(angle), sin(angle)
    tangent = chart.tangent * c + chart.bitangent * s
    bitangent = chart.bitangent * c - chart.tangent * s
    point = chart.point - about
    return Chart(point * c + cross(point, Z) * s, tangent, bitangent, chart.margin)


def period_across(tile: Value, angle: Value) -> Value:
    """Of a turned tile of this (width, height, 1), along u. Exact at right angles."""
    return dot(tile, abs(vector(cos(angle), sin(angle))))
