"""Rebuild the standalone quilting graph that ships in the runtime, after a change to its source."""

from texgen.models.bundled import QUILTING_GRAPH
from texgen_export.quilting import standalone_graph

QUILTING_GRAPH.write_bytes(standalone_graph().SerializeToString())
