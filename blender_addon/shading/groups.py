"""Shader node groups, built from functions of their inputs."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import bpy

from ..textures.controls import Control
from .expressions import Socket, Value, add_node, feed, outputs

VERSION = 2  # of the shared groups; a file's older ones stay with the materials that use them
COLUMN, ROW = 190, 45  # between collapsed nodes

Values = Mapping[str, Value]
Body = Callable[[Any, dict[str, Socket]], Values]  # the tree and its inputs -> its outputs
Port = tuple[str, str]  # a socket's name, and its type less "NodeSocket"


def ports(kind: str, *names: str) -> list[Port]:
    return [(name, kind) for name in names]


def new_group(name: str, inputs: Iterable[Port | Control], ends: Iterable[Port], body: Body) -> Any:
    tree = bpy.data.node_groups.new(name, "ShaderNodeTree")
    for label, kind in ends:
        tree.interface.new_socket(label, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
    panels: dict[str, Any] = {}
    for each in inputs:
        if not isinstance(each, Control):
            tree.interface.new_socket(each[0], socket_type=f"NodeSocket{each[1]}").hide_value = True
            continue
        if each.panel not in panels:
            panels[each.panel] = tree.interface.new_panel(each.panel, default_closed=bool(panels))
        _add_control(tree, each, panels[each.panel])
    results = body(tree, outputs(tree.nodes.new("NodeGroupInput")))
    end = tree.nodes.new("NodeGroupOutput")
    end.is_active_output = True
    for label, value in results.items():
        feed(end.inputs[label], value)
    _arrange(tree)
    return tree


def _add_control(tree: Any, control: Control, panel: Any) -> None:
    kind = f"NodeSocket{type(control.default).__name__.title()}"
    socket = tree.interface.new_socket(
        control.label, description=control.description, socket_type=kind, parent=panel
    )
    socket.default_value = control.default
    if not isinstance(control.default, bool):
        socket.min_value, socket.max_value = control.limits
        socket.subtype = control.subtype


def shared_group(
    name: str, inputs: Iterable[Port | Control], ends: Iterable[Port], body: Body
) -> Any:
    """Built once in a file, and again if the file's has other sockets."""
    inputs, ends = [*inputs], [*ends]
    mark = f"{name} {VERSION} {zlib.crc32(repr((inputs, ends)).encode()):08x}"
    for tree in bpy.data.node_groups:
        if tree.get("texgen_shared") == mark and not tree.library:
            return tree
    tree = new_group(name, inputs, ends, body)
    tree["texgen_shared"] = mark
    return tree


def call(tree: Any, group: Any, inputs: Values) -> dict[str, Socket]:
    return outputs(add_node(tree, "ShaderNodeGroup", dict(inputs), node_tree=group, hide=True))


def _arrange(tree: Any) -> None:
    """Each node goes one column right of the last that feeds it."""
    columns = dict.fromkeys(tree.nodes, 0)
    for link in tree.links:  # they were made in the order in which data flows
        columns[link.to_node] = max(columns[link.to_node], columns[link.from_node] + 1)
    heights: Counter[int] = Counter()
    for node, column in columns.items():
        node.location, node.select = (column * COLUMN, -heights[column] * ROW), False
        heights[column] += 1 if node.hide else 3 + (len(node.inputs) + len(node.outputs)) // 2
