"""Which program a job runs in: Blender's Python, the preferences' Python, or a second Blender."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import bpy

from . import pool
from .library import RUNTIME
from .pool import Program, Waiting
from .preferences import can_learn, learning_needs, preferences
from .tasks import Task
from .worker.reporting import UserError

START = Path(__file__).with_name("worker") / "start.py"
# Blender unpacks the wheels on enabling, and a second Blender without the add-on removes them.
_UNPACK_AGAIN = "Disable texgen in the preferences, and enable it again."

Job = tuple[str, Mapping[str, object]]  # a name and options, as the runtime's `run_job` takes them


def run_job(task: Task, job: Job, folder: Path | None = None) -> Waiting:
    """-> its facts. `folder` is the user's, if it writes there; default names lie in it."""
    settings = preferences()
    if settings.python and settings.generates:
        python, packages, remedy = [_external_python()], [], _install_there()
    else:
        bpy.utils.expose_bundled_modules()  # Blender's OpenImageIO
        python, remedy = [sys.executable, "-s"], _UNPACK_AGAIN
        packages = [path for path in sys.path if Path(path).name == "site-packages"]
    search = {"PYTHONPATH": os.pathsep.join([str(RUNTIME), *dict.fromkeys(packages)])}
    program = Program([*python, START], search, _environ_without("PYTHON"), stays_warm=True)
    arguments = {"name": job[0], "options": job[1], "remedy": remedy, "reuses": True}
    return pool.run(task, program, "jobs", arguments, folder)


def run_training(task: Task, job: Job) -> Waiting:
    """In the named Python, with the texgen that is installed there."""
    if not (can_learn() and preferences().python):
        raise UserError(" ".join(learning_needs()))
    offline = {} if bpy.app.online_access else {"HF_HUB_OFFLINE": "1"}
    program = Program([_external_python(), START], offline, _environ_without("PYTHON"))
    arguments = {"name": job[0], "options": job[1], "remedy": _install_there(), "reuses": False}
    return pool.run(task, program, "jobs", arguments)


def run_blender(task: Task, request: Mapping[str, object], module: str = "rendering") -> Waiting:
    """In a second Blender, which sees none of the user's preferences and cannot change them."""
    command: list[str | Path] = [sys.executable, START]
    if not bpy.app.module:
        command = [bpy.app.binary_path, "--background", "--factory-startup", "--python", START]
    home = {"BLENDER_USER_RESOURCES": str(task.folder / "blender"), "TMPDIR": str(task.folder)}
    program = Program(command, home, _environ_without("BLENDER_USER"))
    return pool.run(task, program, module, request)


def _install_there() -> str:
    package = '".[train]"' if can_learn() else "."
    return f"With that Python, in texgen's folder, run: pip install {package}"


def _environ_without(prefix: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefix)}


def _external_python() -> str:
    # Not resolved: a virtual environment's Python is a link, and is known by where that lies.
    path = Path(bpy.path.abspath(preferences().python)).expanduser()
    for program in (path, path / "bin/python", path / "Scripts/python.exe", path / "python.exe"):
        if program.is_file():
            return str(program)
    raise UserError(f"{path}: no Python is there; mend or clear it in texgen's preferences.")
