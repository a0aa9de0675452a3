"""Rebuild the weightless detail stage that ships in the runtime, after a change to its source."""

from texgen.models.bundled import QUILTING_GRAPH
from texgen_export.detail import weightless

QUILTING_GRAPH.write_bytes(weightless().SerializeToString())
