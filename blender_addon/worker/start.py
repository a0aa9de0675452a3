"""A worker's script, for any Python or for Blender. Each line of its input names a request."""

import _thread
import importlib.util
import json
import os
import queue
import signal
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

CLEANUP_TIMEOUT = 2.0  # seconds in which a cancelled job may remove its temporary files


def serve() -> None:
    """Job after job, until none comes in time, or one leaves too much memory taken."""
    reporting, memory = map(importlib.import_module, ("worker.reporting", "worker.memory"))
    mailboxes, patience = _read_input(), None
    with suppress(queue.Empty):
        while mailbox := mailboxes.get(timeout=patience):
            request = json.loads((mailbox / reporting.REQUEST).read_bytes())
            reporter = reporting.Reporter(mailbox)
            reporter.send("started", None)
            os.chdir(request["folder"])
            try:
                module = importlib.import_module(f"worker.{request['module']}")
                outcome = "result", module.run(reporter=reporter, **request["arguments"])
            except reporting.UserError as error:
                outcome = "error", str(error)
            os.chdir(tempfile.gettempdir())  # Windows cannot remove a process's working folder
            reporter.send(*outcome)
            if memory.resident_bytes() > request["idle_bytes"]:
                break
            patience = request["idle_seconds"]
    os._exit(0)  # all is written, and unloading large libraries takes long


def _read_input() -> "queue.Queue[Path | None]":
    """Standard input closes on a cancel, and also when Blender dies. Then this process ends."""
    pipe = os.fdopen(os.dup(0), "rb")
    # On Windows, a library cannot load while another thread is reading descriptor 0.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    mailboxes: queue.Queue[Path | None] = queue.Queue()

    def watch() -> None:
        for line in pipe:
            mailboxes.put(Path(json.loads(line)))
        _thread.interrupt_main()
        mailboxes.put(None)  # an interrupt does not end the wait for a job
        time.sleep(CLEANUP_TIMEOUT)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    return mailboxes


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("texgen needs Python 3.11 or later.")
    # This folder as a package by itself: the add-on around it needs bpy.
    spec = importlib.util.spec_from_file_location("worker", Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules["worker"] = importlib.util.module_from_spec(spec)
    try:
        serve()
    except BaseException:  # a normal exit would wait for the thread that holds the input
        traceback.print_exc()
        os._exit(1)
