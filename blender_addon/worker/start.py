"""A worker's script, for any Python or for Blender. Its last argument is the request's folder."""

import _thread
import importlib.util
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

CLEANUP_TIMEOUT = 2.0  # seconds in which a cancelled job may remove its temporary files


def serve(folder: Path) -> None:
    reporting = importlib.import_module("worker.reporting")
    request = json.loads((folder / reporting.REQUEST).read_bytes())
    reporter = reporting.Reporter(folder)
    _exit_with_parent()
    try:
        module = importlib.import_module(f"worker.{request.pop('module')}")
        reporter.send("result", module.run(reporter=reporter, **request))
    except reporting.UserError as error:
        reporter.send("error", str(error))
    os._exit(0)  # all is written, and unloading large libraries takes long


def _exit_with_parent() -> None:
    """Standard input closes on a cancel, and also when Blender dies."""
    pipe = os.dup(0)
    # On Windows, a library cannot load while another thread is reading descriptor 0.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def watch() -> None:
        os.read(pipe, 1)
        _thread.interrupt_main()
        time.sleep(CLEANUP_TIMEOUT)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("texgen needs Python 3.11 or later.")
    # This folder as a package by itself: the add-on around it needs bpy.
    spec = importlib.util.spec_from_file_location("worker", Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules["worker"] = importlib.util.module_from_spec(spec)
    serve(Path(sys.argv[-1]))
