"""Rebuild the weightless detail stage that ships in the runtime, after a change to its source."""

from texgen.models.bundled import DETAIL_GRAPH
from texgen_export.detail import weightless

DETAIL_GRAPH.write_bytes(weightless().SerializeToString())
