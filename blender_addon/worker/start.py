"""A worker's script, for any Python or for Blender. Its last argument is the request's folder."""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("texgen needs Python 3.11 or later.")
    # This folder as a package by itself: the add-on around it needs bpy.
    spec = importlib.util.spec_from_file_location("worker", Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules["worker"] = importlib.util.module_from_spec(spec)
    importlib.import_module("worker.serving").serve(Path(sys.argv[-1]))
