"""Write ONNX graphs as ordinary Python expressions.

torch.onnx.export has no public way to write loops whose length depends on the input, which
quilting and the k-NN prior are made of. For the plain networks it takes seconds where this takes
hundredths, and doubles the file. So each has a `to_onnx`, which export checks against `forward`.
Python floats become float32 constants and ints become int64; nothing is promoted.

Common subexpressions and dead nodes are eliminated here, so that a large graph runs well without
ONNX Runtime's optimiser, which would take longer than a small tile.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from texgen.models.description import KEY, Metadata
from texgen.version import __version__

OPSET = 18
IR_VERSION = 9


@dataclass
class _Scope:
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    known: dict[bytes, list[Value]] = field(default_factory=dict)  # each node's results


_scopes: list[_Scope] = []  # the graphs being written, innermost last
_serial = count()


def _binary(kind: str, swap: bool = False) -> Callable[[Value, Any], Value]:
    return lambda a, b: op(kind, b, a) if swap else op(kind, a, b)


@dataclass(frozen=True)
class Value:
    """A tensor in the graph being written."""

    name: str

    __array_ufunc__ = None  # so that `array * value` comes here
    __add__ = __radd__ = _binary("Add")
    __mul__ = __rmul__ = _binary("Mul")
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swap=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swap=True)
    __floordiv__ = _binary("Div")  # for integers that are not negative
    __mod__ = _binary("Mod")
    __lt__, __gt__ = _binary("Less"), _binary("Greater")
    __and__ = _binary("And")
    __matmul__, __rmatmul__ = _binary("MatMul"), _binary("MatMul", swap=True)

    def take(self, indices: Any, axis: int = 0) -> Value:
        return op("Gather", self, indices, axis=axis)

    def slice(self, start: int, stop: int | None, axis: int = 0) -> Value:
        return op("Slice", self, [start], [2**62 if stop is None else stop], [axis])

    def shape(self, start: int = 0, stop: int = 8) -> Value:
        return op("Shape", self, start=start, end=stop)

    def reshape(self, *sizes: int | Value) -> Value:
        """A size of 0 keeps that axis as it is."""
        return op("Reshape", self, vector(*sizes))

    def transpose(self, *axes: int) -> Value:
        return op("Transpose", self, perm=axes)

    def unsqueeze(self, *axes: int) -> Value:
        return op("Unsqueeze", self, axes)

    def sum(self, *axes: int, keepdims: bool = False) -> Value:
        return op("ReduceSum", self, axes, keepdims=int(keepdims))

    def mean(self, *axes: int, keepdims: bool = False) -> Value:
        return op("ReduceMean", self, axes, keepdims=int(keepdims))

    def min(self, *axes: int, keepdims: bool = False) -> Value:
        return op("ReduceMin", self, axes, keepdims=int(keepdims))

    def max(self, *axes: int, keepdims: bool = False) -> Value:
        return op("ReduceMax", self, axes, keepdims=int(keepdims))

    def argmin(self, axis: int) -> Value:
        return op("ArgMin", self, axis=axis, keepdims=0)

    def abs(self) -> Value:
        return op("Abs", self)

    def sqrt(self) -> Value:
        return op("Sqrt", self)

    def square(self) -> Value:
        return self * self

    def log(self) -> Value:
        return op("Log", self)

    def exp(self) -> Value:
        return op("Exp", self)

    def clip(self, low: Any, high: Any) -> Value:
        return op("Min", op("Max", self, low), high)

    def to_float(self) -> Value:
        return op("Cast", self, to=TensorProto.FLOAT)

    def to_int(self) -> Value:
        """Towards zero."""
        return op("Cast", self, to=TensorProto.INT64)

    def round_to_int(self) -> Value:
        return op("Cast", op("Round", self), to=TensorProto.INT64)


def constant(data: Any) -> Value:
    array = np.asarray(data)
    if array.dtype == np.float64:
        array = array.astype(np.float32)
    return op("Constant", value=numpy_helper.from_array(array))


def op(kind: str, *inputs: Any, **attributes: Any) -> Value:
    """One node. Inputs are values, plain data, or None where one is left out."""
    return _node(kind, inputs, 1, attributes)[0]


def concat(parts: Sequence[Any], axis: int) -> Value:
    return op("Concat", *parts, axis=axis)


def vector(*parts: int | Value) -> Value:
    """Numbers and tensors, end to end in one list."""
    if all(isinstance(part, int) for part in parts):
        return constant(parts)
    return concat([[p] if isinstance(p, int) else op("Reshape", p, [-1]) for p in parts], 0)


def arange(stop: Value) -> Value:
    return op("Range", 0, op("Squeeze", stop), 1)


def argsort_descending(values: Value) -> Value:
    """The indices that sort a list, largest first."""
    return _node("TopK", [values, values.shape()], 2, {})[1]


def top_k(values: Value, count: int | Value) -> Value:
    """The indices of the largest along the last axis."""
    return _node("TopK", [values, vector(count)], 2, {})[1]


def nonzero(condition: Value) -> Value:
    """(n,) -> the indices at which it holds."""
    return op("NonZero", condition).take(0)


def where(condition: Value, then: Any, otherwise: Any) -> Value:
    return op("Where", condition, then, otherwise)


def outputs_of(count: int, kind: str, *inputs: Any, **attributes: Any) -> list[Value]:
    """`op`, for a node with several outputs."""
    return _node(kind, inputs, count, attributes)


def repeat(body: Callable[[Value], Value], times: Value | int, state: Value) -> Value:
    """Apply `body` to a float tensor that many times, which may be none."""
    if times == 0:
        return state
    inner = _subgraph(lambda _, going, state: [going, body(state)], 3)
    kinds = [TensorProto.INT64, TensorProto.BOOL]
    for each, kind in zip(inner.input, kinds, strict=False):
        each.CopyFrom(helper.make_tensor_value_info(each.name, kind, []))
    return op("Loop", times, True, state, body=inner)


def scan(
    body: Callable[..., Sequence[Value]],
    over: Sequence[Any],
    state: Sequence[Any] = (),
    backwards: bool = False,
) -> list[Value]:
    """Run `body(*state, *slices)` along axis 0 of `over`.

    The body returns the next state, then results; this returns the last state, then the results
    stacked.
    """
    inner = _subgraph(body, len(state) + len(over))
    attributes: dict[str, Any] = {"body": inner, "num_scan_inputs": len(over)}
    if backwards:
        attributes["scan_input_directions"] = [1] * len(over)
        attributes["scan_output_directions"] = [1] * (len(inner.output) - len(state))
    return _node("Scan", [*state, *over], len(inner.output), attributes)


def branch(condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    """Only the chosen side runs."""
    then_branch, else_branch = _subgraph(lambda: [then()], 0), _subgraph(lambda: [otherwise()], 0)
    return op("If", condition, then_branch=then_branch, else_branch=else_branch)


Signature = Mapping[str, tuple[type[np.generic], Sequence[int | str]]]


def build(
    body: Callable[..., Sequence[Value]], inputs: Signature, outputs: Signature
) -> onnx.ModelProto:
    """The model that `body(**inputs)` writes."""
    global _serial  # names restart, so that the same graph is the same file
    _serial = count()
    nodes, results = _trace(lambda: body(**{name: Value(name) for name in inputs}))
    pairs = zip(results, outputs, strict=True)
    nodes += [helper.make_node("Identity", [result.name], [name]) for result, name in pairs]
    graph = helper.make_graph(nodes, "texgen", _declared(inputs), _declared(outputs))
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="texgen"
    )


def _declared(tensors: Signature) -> list[onnx.ValueInfoProto]:
    element = {name: helper.np_dtype_to_tensor_dtype(np.dtype(t[0])) for name, t in tensors.items()}
    return [helper.make_tensor_value_info(n, element[n], tensors[n][1]) for n in tensors]


def serialise(model: onnx.ModelProto, description: Metadata) -> bytes:
    """The finished file."""
    model.producer_version = __version__
    helper.set_model_props(model, {KEY: description.to_json()})
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())


def _fresh() -> Value:
    return Value(f"v{next(_serial)}")


def _node(kind: str, inputs: Sequence[Any], outputs: int, attributes: Any) -> list[Value]:
    names = ["" if x is None else (x if isinstance(x, Value) else constant(x)).name for x in inputs]
    node, scope = helper.make_node(kind, names, [""] * outputs, **attributes), _scopes[-1]
    if (key := node.SerializeToString()) not in scope.known:
        scope.known[key] = [_fresh() for _ in range(outputs)]
        node.output[:] = [result.name for result in scope.known[key]]
        scope.nodes.append(node)
    return list(scope.known[key])


def _trace(body: Callable[[], Sequence[Value]]) -> tuple[list[onnx.NodeProto], list[Value]]:
    """The nodes that `body` writes and its results depend on, and those results."""
    _scopes.append(_Scope())
    try:
        results = list(body())
    finally:
        nodes = _scopes.pop().nodes
    needed, live = {result.name for result in results}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(_inputs_of(node))
            live.append(node)
    return live[::-1], results


def _inputs_of(node: onnx.NodeProto) -> Iterator[str]:
    """With those of its subgraphs."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _inputs_of(inner)


def _subgraph(body: Callable[..., Sequence[Value]], arity: int) -> onnx.GraphProto:
    inputs = [_fresh() for _ in range(arity)]
    nodes, results = _trace(lambda: body(*inputs))
    unclaimed, outputs = {name for node in nodes for name in node.output}, []
    for name in (result.name for result in results):
        # Each output must be a tensor of this graph's own. Identity copies, so it is a last resort.
        outputs.append(name if name in unclaimed else _fresh().name)
        if name not in unclaimed:
            nodes.append(helper.make_node("Identity", [name], outputs[-1:]))
        unclaimed.discard(name)
    untyped = helper.make_empty_tensor_value_info
    ins, outs = [untyped(x.name) for x in inputs], [untyped(y) for y in outputs]
    return helper.make_graph(nodes, _fresh().name, ins, outs)
