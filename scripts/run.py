"""Set up a private environment in this folder if need be, then run texgen or its tests.

python scripts/run.py test [PYTEST OPTIONS]    ruff, mypy, the tests and, with no options, the next
python scripts/run.py test-blender [OPTIONS]   the add-on's tests, in the bpy for this Python
python scripts/run.py benchmark [PART...]      the benchmarks and the manual's pictures
python scripts/run.py tile --size 2048         anything else goes to texgen
"""

import ctypes.util
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import debian_sid

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv"
READERS = ROOT / "tests" / "readers"
IN_VENV = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = HOME / IN_VENV
EXTRAS = {"test": "train,test", "benchmark": "train,benchmark", "train": "train", "export": "train"}
# Each program that the tests run, and the Debian package that has it.
PROGRAMS = {
    "npm": "npm",
    "chromium": "chromium",
    "godot3-server": "godot3-server",
    "tiled": "tiled",
}
# Godot 4 is only in Debian sid. Mesa draws for it on the CPU, into a virtual X server.
GODOT = (
    *("godot", "libgl1", "libgl1-mesa-dri", "libxkbcommon0"),
    *("libxcursor1", "libxext6", "libxi6", "libxinerama1", "libxrandr2", "libxrender1"),
)
DISPLAY = {"xvfb": "xvfb-run", "xauth": "xauth"}
TESTED_TORCH = "torch==2.13.0"
# Each bpy is built for one Python: the oldest that the add-on takes, and the newest.
BPY = {"3.11": "bpy==4.5.*", "3.13": "bpy>=5.1"}
# Each library that bpy loads on Linux, and the Debian package that has it.
LIBRARIES = {
    "X11": "libx11-6",
    "Xrender": "libxrender1",
    "Xfixes": "libxfixes3",
    "Xi": "libxi6",
    "xkbcommon": "libxkbcommon0",
    "Xext": "libxext6",
    "SM": "libsm6",
    "ICE": "libice6",
    "GL": "libgl1",
    "EGL": "libegl1",  # Grease Pencil is drawn by OpenGL, even in Cycles
}


def pip(*arguments: str, quietly: bool = False, python: Path = PYTHON) -> int:
    command = [python, "-m", "pip", "install", "-qq", "--disable-pip-version-check", *arguments]
    return subprocess.call(
        command, stdout=sys.stderr, stderr=subprocess.DEVNULL if quietly else None
    )


def set_up(command: str) -> None:
    extras = EXTRAS.get(command, "")
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = HOME / f"installed-{extras or 'plain'}"
    if stamp.exists() and stamp.read_text() == recipe:
        return
    print(f"Installing into {HOME}, once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(HOME, with_pip=True)
    wanted = [f"--editable={ROOT}[{extras}]" if extras else f"--editable={ROOT}"]
    # On Linux, plain torch brings gigabytes of CUDA, which only training on a GPU needs.
    if command in ("test", "benchmark") and sys.platform == "linux":
        wanted.append(TESTED_TORCH)
        if pip(f"{TESTED_TORCH}+cpu", quietly=True):
            pip(TESTED_TORCH, "--index-url=https://download.pytorch.org/whl/cpu")
    if pip(*wanted):
        sys.exit("The installation failed; pip's reason is above.")
    stamp.write_text(recipe)


def apt_install(missing: list[str]) -> None:
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"This needs what these Debian packages hold: {', '.join(missing)}.")
    print(f"Installing {', '.join(missing)} with apt-get.", file=sys.stderr)
    apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
    for step in (["update"], ["install", "-y", "--no-install-recommends", *missing]):
        if subprocess.call([*apt, *step], stdout=subprocess.DEVNULL):
            sys.exit("The installation failed; apt-get's reason is above.")


def set_up_bpy() -> Path:
    """-> a Python with only bpy and pytest: any other package would hide the add-on's own."""
    own = "{}.{}".format(*sys.version_info)
    pythons = {v: sys.executable if v == own else shutil.which(f"python{v}") for v in BPY}
    if not (version := own if own in BPY else next(filter(pythons.get, BPY), None)):
        sys.exit(f"Blender's Python module needs Python {' or '.join(BPY)} on the PATH.")
    if sys.platform == "linux":
        apt_install([deb for name, deb in LIBRARIES.items() if not ctypes.util.find_library(name)])
    home = ROOT / f".venv-bpy-{version}"
    stamp, python = home / "installed", home / IN_VENV
    if not (stamp.exists() and stamp.read_text() == BPY[version]):
        print(f"Installing {BPY[version]} into {home}, once.", file=sys.stderr)
        made = subprocess.call([pythons[version], "-m", "venv", "--clear", home]) == 0
        if not made or pip("--no-compile", BPY[version], "pytest>=8", python=python):
            sys.exit("The installation failed; the reason is above.")
        stamp.write_text(BPY[version])
    return python


def set_up_godot() -> None:
    """Put a `godot` that needs no screen in the environment, unless the PATH has one."""
    launcher = PYTHON.with_name("godot")
    os.environ["PATH"] += f"{os.pathsep}{launcher.parent}"
    if shutil.which("godot") not in (None, str(launcher)):
        return
    apt_install([deb for deb, program in DISPLAY.items() if not shutil.which(program)])
    if not launcher.exists():
        print(f"Installing Godot from Debian sid into {HOME}, once.", file=sys.stderr)
    root = debian_sid.unpacked(HOME / "godot", GODOT)
    libraries = root / "usr" / "lib" / sysconfig.get_config_var("MULTIARCH")
    # Sid's own dynamic loader runs it with sid's libraries, so it needs no container or chroot.
    (loader,) = libraries.glob("ld-linux*")
    paths = f"{libraries}:{libraries / 'pulseaudio'}"
    command = ["xvfb-run", "-a", loader, "--library-path", paths, root / "usr" / "bin" / "godot"]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    launcher.chmod(0o755)


def set_up_readers() -> None:
    """The real programs that read texgen's files in the tests."""
    apt_install([package for program, package in PROGRAMS.items() if not shutil.which(program)])
    lock, stamp = READERS / "package-lock.json", READERS / "node_modules" / "installed"
    if stamp.exists() and stamp.read_bytes() == lock.read_bytes():
        return
    if subprocess.call([shutil.which("npm"), "ci", "--silent", "--ignore-scripts"], cwd=READERS):
        sys.exit("The installation failed; npm's reason is above.")
    shutil.copy(lock, stamp)


def call(*arguments: str, folder: Path | None = None, python: Path = PYTHON) -> int:
    process = subprocess.Popen([python, *arguments], cwd=folder)
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # the child has it too, and may be saving a model
            continue


def test_blender(*options: str) -> int:
    return call("-m", "pytest", *options, folder=ROOT / "tests" / "blender", python=set_up_bpy())


def main(command: str = "--help", *rest: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("texgen needs Python 3.11 or later.")
    if command == "test-blender":
        set_up("test")  # the tests learn a material with it
        return test_blender(*rest)
    set_up(command)
    if command in ("test", "benchmark"):
        set_up_readers()
    if command == "test":
        set_up_godot()
    if command == "benchmark":
        return call("-m", "benchmarks", *rest, folder=ROOT)
    if command != "test":
        return call("-m", "texgen", command, *rest)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # threads that spin would starve the other worker
    # glibc would hand each large array back to the system, and fault it in again.
    os.environ.update(MALLOC_TRIM_THRESHOLD_=str(2**30), MALLOC_MMAP_THRESHOLD_=str(2**29))
    tests = ["pytest", *(rest or ["--numprocesses=2", "--dist=loadfile"])]
    checks = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], tests]
    statuses = (call("-m", *check, folder=ROOT) for check in checks)
    if rest:
        return int(any([*statuses]))
    # The add-on's tests use one core, so they run beside the others, and report last.
    with tempfile.TemporaryFile("w+") as report:
        blender = [sys.executable, __file__, "test-blender"]
        with subprocess.Popen(blender, stdout=report, stderr=report) as beside:
            failed = any([*statuses])
        report.seek(0)
        print(report.read(), end="")
    return int(failed or beside.returncode != 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
