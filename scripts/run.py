"""Set up a private environment in this folder if need be, then run texgen or its tests.

python scripts/run.py test [PYTEST OPTIONS]    ruff, mypy and the tests
python scripts/run.py benchmark [PART...]      the benchmarks and the manual's pictures
python scripts/run.py tile --size 2048         anything else goes to texgen
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv"
READERS = ROOT / "tests" / "readers"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"test": "train,test", "benchmark": "train,benchmark", "train": "train", "export": "train"}
# Each program that the tests run, and the Debian package that has it.
PROGRAMS = {
    "npm": "npm",
    "chromium": "chromium",
    "godot3-server": "godot3-server",
    "tiled": "tiled",
}
TESTED_TORCH = "torch==2.13.0"


def pip(*arguments: str, quietly: bool = False) -> int:
    command = [PYTHON, "-m", "pip", "install", "-qq", "--disable-pip-version-check", *arguments]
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


def set_up_readers() -> None:
    """The real programs that read texgen's files in the tests."""
    if missing := [package for program, package in PROGRAMS.items() if not shutil.which(program)]:
        if not shutil.which("apt-get"):
            sys.exit(f"The tests need these programs on the PATH: {', '.join(PROGRAMS)}.")
        print(f"Installing {', '.join(missing)} with apt-get.", file=sys.stderr)
        apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        for step in (["update"], ["install", "-y", "--no-install-recommends", *missing]):
            if subprocess.call([*apt, *step], stdout=subprocess.DEVNULL):
                sys.exit("The installation failed; apt-get's reason is above.")
    lock, stamp = READERS / "package-lock.json", READERS / "node_modules" / "installed"
    if stamp.exists() and stamp.read_bytes() == lock.read_bytes():
        return
    if subprocess.call([shutil.which("npm"), "ci", "--silent", "--ignore-scripts"], cwd=READERS):
        sys.exit("The installation failed; npm's reason is above.")
    shutil.copy(lock, stamp)


def call(*arguments: str, folder: Path | None = None) -> int:
    process = subprocess.Popen([PYTHON, *arguments], cwd=folder)
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # the child has it too, and may be saving a model
            continue


def main(command: str = "--help", *rest: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("texgen needs Python 3.11 or later.")
    set_up(command)
    if command in ("test", "benchmark"):
        set_up_readers()
    if command == "benchmark":
        return call("-m", "benchmarks", *rest, folder=ROOT)
    if command != "test":
        return call("-m", "texgen", command, *rest)
    checks = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", *rest]]
    return int(any([call("-m", *check, folder=ROOT) for check in checks]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
