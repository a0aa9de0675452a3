"""Start a worker process, poll its events, and kill it when its task ends."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from .library import RUNTIME
from .preferences import INSTALL, preferences
from .tasks import Task
from .worker.reporting import EVENTS, REQUEST, UserError

START = Path(__file__).with_name("worker") / "start.py"
CANCEL_TIMEOUT = 1.0  # seconds in which a cancelled worker may remove its temporary files
_INSTALL_THERE = 'With that Python, in texgen\'s folder, run: pip install ".[train]"'
# Blender unpacks the wheels on enabling, and a second Blender without the add-on removes them.
_UNPACK_AGAIN = "Disable texgen in the preferences, and enable it again."

Job = tuple[str, Mapping[str, object]]  # a name and options, as the runtime's `run_job` takes them
Waiting = Generator[None, None, Any]


def run_job(task: Task, job: Job, folder: Path | None = None) -> Waiting:
    """-> its facts. `folder` is the user's, if it writes there; default names lie in it."""
    settings = preferences()
    if settings.python and settings.generates:
        python, packages, remedy = [_external_python()], [], _INSTALL_THERE
    else:
        bpy.utils.expose_bundled_modules()  # Blender's OpenImageIO
        python, remedy = [sys.executable, "-s"], _UNPACK_AGAIN
        packages = [path for path in sys.path if Path(path).name == "site-packages"]
    search = {"PYTHONPATH": os.pathsep.join([str(RUNTIME), *packages])}
    request = {"module": "jobs", "name": job[0], "options": job[1], "remedy": remedy}
    return _run_worker(task, [*python, START], _environ_without("PYTHON") | search, request, folder)


def run_training(task: Task, job: Job) -> Waiting:
    """In the named Python, with the texgen that is installed there."""
    offline = {} if bpy.app.online_access else {"HF_HUB_OFFLINE": "1"}
    request = {"module": "jobs", "name": job[0], "options": job[1], "remedy": _INSTALL_THERE}
    environment = _environ_without("PYTHON") | offline
    return _run_worker(task, [_external_python(), START], environment, request)


def run_blender(task: Task, request: Mapping[str, object]) -> Waiting:
    """In a second Blender, which sees none of the user's preferences and cannot change them."""
    command: list[str | Path] = [sys.executable, START]
    if not bpy.app.module:
        flags = "--background", "--factory-startup", "--python"
        command = [bpy.app.binary_path, *flags, START, "--"]
    home = {"BLENDER_USER_RESOURCES": str(task.folder / "blender"), "TMPDIR": str(task.folder)}
    environment = _environ_without("BLENDER_USER") | home
    return _run_worker(task, command, environment, {"module": "rendering", **request})


def _environ_without(prefix: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefix)}


def _external_python() -> str:
    if not preferences().python:
        raise UserError(" ".join(INSTALL))
    # Not resolved: a virtual environment's Python is a link, and is known by where that lies.
    path = Path(bpy.path.abspath(preferences().python)).expanduser()
    for program in (path, path / "bin/python", path / "Scripts/python.exe", path / "python.exe"):
        if program.is_file():
            return str(program)
    raise UserError(f"{path}: no Python is there; mend or clear it in texgen's preferences.")


def _run_worker(
    task: Task, command: list[Any], env: dict[str, str], request: object, folder: Path | None = None
) -> Waiting:
    # Files, since a pipe cannot be read without waiting on Windows, and a full one stalls a worker.
    mailbox = Path(tempfile.mkdtemp(dir=task.folder))
    (mailbox / REQUEST).write_text(json.dumps(request, default=os.fspath))
    (mailbox / EVENTS).touch()
    with (mailbox / "log").open("wb") as log:
        worker = subprocess.Popen(
            [*command, mailbox],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=log,
            cwd=folder or task.folder,
            env=env,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    try:
        with (mailbox / EVENTS).open("rb") as events:
            return (yield from _poll_events(task, worker, events, mailbox / "log"))
    finally:
        assert worker.stdin
        worker.stdin.close()  # tells it to stop
        with suppress(subprocess.TimeoutExpired):
            worker.wait(CANCEL_TIMEOUT if folder else 0)
        worker.kill()
        worker.wait()


def _poll_events(task: Task, worker: "subprocess.Popen[bytes]", events: Any, log: Path) -> Waiting:
    unfinished = b""
    while True:
        yield
        status = worker.poll()  # before reading, so that no event is missed
        *lines, unfinished = (unfinished + events.read()).split(b"\n")
        for kind, value in map(json.loads, lines):
            if kind == "result":
                return value
            if kind == "error":
                raise UserError(value)
            if kind == "note":
                task.notes.append(value)
            else:
                task.label, task.share = value
        if status is not None:
            output = log.read_text("utf-8", "replace").strip().splitlines()
            print(*output[-40:], sep="\n", file=sys.stderr)
            last = f" Its last output: {output[-1][:200]}" if output else ""
            raise UserError(f"The worker process stopped unexpectedly (status {status}).{last}")
