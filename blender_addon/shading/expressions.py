"""Arithmetic that adds shader nodes when it is given sockets, and computes when given arrays.

So a projection or a colour grade is written once, for the shader and for what is exported. As an
array, a scalar is a number or (n, 1), and a vector is (3,) or (n, 3).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Value = Any  # a Socket, a number or an array


class Socket:
    """A node's output."""

    __array_ufunc__ = None  # so that `array * socket` comes here

    def __init__(self, output: Any) -> None:
        self.output = output

    def __add__(self, other: Value) -> Value:
        return _math("ADD", np.add, self, other)

    def __mul__(self, other: Value) -> Value:
        return _math("MULTIPLY", np.multiply, self, other)

    def __sub__(self, other: Value) -> Value:
        return _math("SUBTRACT", np.subtract, self, other)

    def __rsub__(self, other: Value) -> Value:
        return _math("SUBTRACT", np.subtract, other, self)

    def __truediv__(self, other: Value) -> Value:
        return _math("DIVIDE", np.divide, self, other)

    def __rtruediv__(self, other: Value) -> Value:
        return _math("DIVIDE", np.divide, other, self)

    def __neg__(self) -> Value:
        return self * -1.0

    def __abs__(self) -> Value:
        return _math("ABSOLUTE", np.abs, self)

    __radd__, __rmul__ = __add__, __mul__


def add_node(tree: Any, kind: str, inputs: dict[Any, Value] | None = None, **settings: Any) -> Any:
    """inputs: by name, or by number among those that the settings leave enabled."""
    node = tree.nodes.new(kind)
    for name, setting in settings.items():
        setattr(node, name, setting)
    enabled = [socket for socket in node.inputs if socket.enabled]
    for key, value in (inputs or {}).items():
        feed(enabled[key] if isinstance(key, int) else node.inputs[key], value)
    return node


def feed(socket: Any, value: Value) -> None:
    if isinstance(value, Socket):
        socket.id_data.links.new(value.output, socket)
    elif socket.type in ("VECTOR", "RGBA"):
        socket.default_value[:3] = np.broadcast_to(value, 3).tolist()
    else:
        socket.default_value = value


def outputs(node: Any) -> dict[str, Socket]:
    return {socket.name: Socket(socket) for socket in node.outputs if socket.enabled}


def _tree(*values: Value) -> Any:
    return next((each.output.id_data for each in values if isinstance(each, Socket)), None)


def _is_vector(value: Value) -> bool:
    if isinstance(value, Socket):
        return value.output.type in ("VECTOR", "RGBA")
    return np.shape(value)[-1:] == (3,)


def _apply(kind: str, *values: Value, **settings: Any) -> Socket:
    node = add_node(_tree(*values), kind, dict(enumerate(values)), hide=True, **settings)
    return next(iter(outputs(node).values()))


def _math(operation: str, compute: Callable[..., Any], *values: Value) -> Value:
    if not _tree(*values):
        return compute(*values)
    kind = "ShaderNodeVectorMath" if any(map(_is_vector, values)) else "ShaderNodeMath"
    return _apply(kind, *values, operation=operation)


def _dot(a: Value, b: Value) -> Value:
    return (a * b).sum(-1, keepdims=True)


minimum = partial(_math, "MINIMUM", np.minimum)
maximum = partial(_math, "MAXIMUM", np.maximum)
floor = partial(_math, "FLOOR", np.floor)
sin = partial(_math, "SINE", np.sin)
cos = partial(_math, "COSINE", np.cos)
atan2 = partial(_math, "ARCTAN2", np.arctan2)
power = partial(_math, "POWER", np.power)
greater = partial(_math, "GREATER_THAN", lambda a, b: np.greater(a, b) * 1.0)
dot = partial(_math, "DOT_PRODUCT", _dot)
cross = partial(_math, "CROSS_PRODUCT", np.cross)
length = partial(_math, "LENGTH", lambda a: np.sqrt(_dot(a, a)))
normalize = partial(_math, "NORMALIZE", lambda a: a / np.sqrt(_dot(a, a)).clip(1e-20))


def sign(value: Value) -> Value:
    """Never 0."""
    return 1 - 2 * greater(0, value)


def nearest_integer(value: Value) -> Value:
    return floor(value + 0.5)


def clamp(value: Value) -> Value:
    return minimum(maximum(value, 0), 1)


def mix(a: Value, b: Value, factor: Value) -> Value:
    """`factor` is not clamped."""
    if not _tree(a, b, factor):
        return a + (b - a) * factor
    # Cycles drops the unused side of a colour mix with a constant factor, but not of a vector mix.
    kind = "RGBA" if _is_vector(a) or _is_vector(b) else "FLOAT"
    return _apply("ShaderNodeMix", factor, a, b, data_type=kind, clamp_factor=False)


def smoothstep(value: Socket, low: Value, high: Value) -> Socket:
    return _apply("ShaderNodeMapRange", value, low, high, interpolation_type="SMOOTHSTEP")


def vector(x: Value, y: Value, z: Value = 0.0) -> Value:
    if _tree(x, y, z):
        return _apply("ShaderNodeCombineXYZ", x, y, z)
    return np.concatenate(np.broadcast_arrays(*map(np.atleast_1d, (x, y, z))), -1)


def components(value: Value) -> list[Value]:
    if tree := _tree(value):
        return [*outputs(add_node(tree, "ShaderNodeSeparateXYZ", {0: value}, hide=True)).values()]
    return np.split(value, 3, -1)


def rotate(value: Value, axis: Value, angle: Value) -> Value:
    """About a unit axis through the origin, by Rodrigues's formula."""
    return mix(axis * dot(axis, value), value, cos(angle)) + cross(axis, value) * sin(angle)


def white_noise(cell: Socket) -> Socket:
    """Three uniform numbers in 0..1 for each point."""
    node = add_node(_tree(cell), "ShaderNodeTexWhiteNoise", {"Vector": cell}, hide=True)
    return outputs(node)["Color"]
