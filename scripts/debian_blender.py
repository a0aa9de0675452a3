"""Debian's newest Blender, unpacked into a folder of its own. The system is left as it is."""

import platform
import shutil
import subprocess
from pathlib import Path

import run

KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"
PACKAGES = (
    *("blender", "dash", "libgl1", "libegl1", "libgl1-mesa-dri"),
    *("python3-numpy", "python3-openimageio", "python3-cattr", "python3-requests"),
)
LIBRARIES = ":".join(f"/usr/lib/x86_64-linux-gnu/{n}" for n in ("blas", "lapack", "pulseaudio"))


def sandbox(home: Path, shared: list[Path]) -> list[str]:
    """The start of a command that runs in that folder's system, and sees the `shared` folders."""
    run.apt_install(["bubblewrap"] * (not shutil.which("bwrap")))
    root = home / "root"
    if not (home / "unpacked").exists():
        _unpack(home, root)
        (home / "unpacked").touch()
    binds = [
        word for path in ("/dev", "/proc", "/sys", *shared) for word in ("--dev-bind", path, path)
    ]
    settings = ["--setenv", "LD_LIBRARY_PATH", LIBRARIES, "--setenv", "PATH", "/usr/bin"]
    return [*map(str, ["bwrap", "--die-with-parent", "--bind", root, "/", *binds, *settings])]


def _mirror() -> str:
    """The one that this system's own release comes from."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    asking = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    return subprocess.check_output([*asking, f"Release: {release}"], text=True).split()[0]


def _unpack(home: Path, root: Path) -> None:
    for folder in ("lists/partial", "cache/archives/partial", "none", "root/usr", "root/tmp"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    (home / "sources.list").write_text(f"deb [signed-by={KEYS}] {_mirror()} sid main\n")
    (home / "status").touch()
    places = {
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "none",
        "State::lists": "lists",
        "State::status": "status",
        "Cache": "cache",
    }
    apt = ["apt-get", "-qq", *(f"-oDir::{key}={home / name}" for key, name in places.items())]
    subprocess.run([*apt, "update"], check=True)
    only = ["-y", "--download-only", "--no-install-recommends"]
    subprocess.run([*apt, "install", *only, *PACKAGES], check=True)
    for package in (home / "cache" / "archives").glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    for name in ("bin", "lib", "lib64"):
        if not (root / name).exists():
            (root / name).symlink_to(f"usr/{name}")
