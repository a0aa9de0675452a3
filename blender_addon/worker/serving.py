"""Carry out one request, and stop as soon as the add-on lets go."""

import _thread
import json
import os
import signal
import threading
import time
from importlib import import_module
from pathlib import Path

from .reporting import REQUEST, Refusal, Reporter

GRACE = 2.0  # seconds for clearing drafts away
_KINDS = {"job": ".jobs", "render": ".rendering"}


def serve(folder: Path) -> None:
    request, reporter = json.loads((folder / REQUEST).read_bytes()), Reporter(folder)
    _stop_with_the_parent()
    try:
        module = import_module(_KINDS[request.pop("kind")], __package__)
        reporter.send("result", module.run(reporter=reporter, **request))
    except Refusal as refusal:
        reporter.send("error", str(refusal))
    os._exit(0)  # all is written, and unloading large libraries takes long


def _stop_with_the_parent() -> None:
    """Standard input closes on a cancel, and also when Blender dies."""
    leash = os.dup(0)
    # On Windows, a library cannot load while another thread is reading descriptor 0.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def watch() -> None:
        os.read(leash, 1)
        _thread.interrupt_main()
        time.sleep(GRACE)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
