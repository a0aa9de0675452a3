"""Packages of Debian sid, unpacked into a folder of their own. The system is left as it is."""

import platform
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"


def unpacked(home: Path, packages: Iterable[str]) -> Path:
    """-> the root of a system that holds the packages and all that they need. Fetched once."""
    root, stamp, wanted = home / "root", home / "unpacked", " ".join(packages)
    if stamp.exists() and stamp.read_text() == wanted:
        return root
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
    subprocess.run([*apt, "install", *only, *wanted.split()], check=True)
    for package in (home / "cache" / "archives").glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    for name in ("bin", "lib", "lib64"):
        if not (root / name).exists():
            (root / name).symlink_to(f"usr/{name}")
    for folder in ("cache", "lists"):
        shutil.rmtree(home / folder)
    stamp.write_text(wanted)
    return root


def _mirror() -> str:
    """The one that this system's own release comes from."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    asking = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    return subprocess.check_output([*asking, f"Release: {release}"], text=True).split()[0]
