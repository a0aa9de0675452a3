"""Debian's newest Blender, unpacked into a folder of its own. The system is left as it is."""

import shutil
from pathlib import Path

import debian_sid
import run

PACKAGES = (
    *("blender", "dash", "libgl1", "libegl1", "libgl1-mesa-dri"),
    *("python3-numpy", "python3-openimageio", "python3-cattr", "python3-requests"),
)
LIBRARIES = ":".join(f"/usr/lib/x86_64-linux-gnu/{n}" for n in ("blas", "lapack", "pulseaudio"))


def sandbox(home: Path, shared: list[Path]) -> list[str]:
    """The start of a command that runs in that folder's system, and sees the `shared` folders."""
    run.apt_install(["bubblewrap"] * (not shutil.which("bwrap")))
    root = debian_sid.unpacked(home, PACKAGES)
    binds = [
        word for path in ("/dev", "/proc", "/sys", *shared) for word in ("--dev-bind", path, path)
    ]
    settings = ["--setenv", "LD_LIBRARY_PATH", LIBRARIES, "--setenv", "PATH", "/usr/bin"]
    return [*map(str, ["bwrap", "--die-with-parent", "--bind", root, "/", *binds, *settings])]
