"""Rebuild the weightless graphs that ship in the runtime, after a change to their source."""

from texgen.models.bundled import QUILTING_GRAPH, STONE_GRAPHS
from texgen_export.quilting import standalone_graph
from texgen_export.stones import standalone_graphs

QUILTING_GRAPH.write_bytes(standalone_graph().SerializeToString())
STONE_GRAPHS.mkdir(exist_ok=True)
for name, graph in standalone_graphs().items():
    (STONE_GRAPHS / f"{name}.onnx").write_bytes(graph.SerializeToString())
