"""Build the Blender add-on: a validated zip for each platform and Python, in dist/."""

import argparse
import json
import platform
import runpy
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import run

ROOT = run.ROOT
ADDON, CACHE = ROOT / "blender_addon", ROOT / "build" / "addon"
LOCK = tomllib.loads((ROOT / "scripts" / "addon_wheels.toml").read_text())
VERSION = runpy.run_path(str(ROOT / "texgen" / "version.py"))["__version__"]
MAX_ZIP_BYTES = 200_000_000  # that the extensions platform is known to take


def this_platform() -> str:
    system = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def check(*command: object) -> None:
    if subprocess.call([str(word) for word in command], stdout=sys.stderr):
        sys.exit("The add-on could not be built; the reason is above.")


def wheels(target: str, python: str) -> list[Path]:
    """As PyPI has them. What they depend on is numpy, which Blender has, or is never imported."""
    own = LOCK["platforms"][target]
    pins = [f"{name}=={pin}" for name, pin in (LOCK["wheels"] | own.get("wheels", {})).items()]
    wanted = [f"--python-version={python}", *(f"--platform={tag}" for tag in own["tags"]), *pins]
    folder = CACHE / f"{target}-{python}"
    stamp = folder / "downloaded"
    if not (stamp.exists() and stamp.read_text() == " ".join(wanted)):
        shutil.rmtree(folder, ignore_errors=True)
        pip = [run.PYTHON, "-m", "pip", "download", "-qq", "--disable-pip-version-check"]
        check(*pip, "--no-deps", "--only-binary=:all:", f"--dest={folder}", *wanted)
        stamp.write_text(" ".join(wanted))
    return sorted(folder.glob("*.whl"))


def stage(folder: Path, target: str, python: str) -> None:
    shutil.copytree(ADDON, folder, ignore=shutil.ignore_patterns("__pycache__"))
    runtime = folder / "runtime" / "texgen"
    shutil.copytree(ROOT / "texgen", runtime, ignore=shutil.ignore_patterns("__pycache__", "cli"))
    (runtime / "__main__.py").unlink()
    shutil.copy(ROOT / "LICENSE", runtime)
    (folder / "wheels").mkdir()
    carried = wheels(target, python)
    for wheel in carried:
        shutil.copy(wheel, folder / "wheels")
    text = manifest(target, python, [wheel.name for wheel in carried])
    (folder / "blender_manifest.toml").write_text(text, "utf-8")


def blenders(target: str) -> dict[str, dict[str, str]]:
    """Python's version -> the Blenders that have it."""
    return LOCK["platforms"][target].get("pythons", LOCK["pythons"])


def manifest(target: str, python: str, wheel_names: list[str]) -> str:
    """A Python that no official build has, such as a distribution's, is for any Blender."""
    span = blenders(target).get(python, {})
    added = {
        "version": VERSION,
        "platforms": [target],
        "wheels": [f"./wheels/{name}" for name in wheel_names],
        "blender_version_min": span.get("from"),
        "blender_version_max": span.get("below"),
    }
    lines = {key: f"{key} = {json.dumps(value)}\n" for key, value in added.items() if value}
    own = (ADDON / "blender_manifest.toml").read_text("utf-8").splitlines(True)
    kept = [line for line in own if line.partition(" ")[0] not in ("#", *lines)]
    return "".join([*lines.values(), *kept])


def zip_name(target: str, python: str) -> str:
    span = blenders(target).get(python)
    suits = f"blender-{span['name']}" if span else f"python-{python}"
    return f"texgen-{VERSION}-{suits}-{target}.zip"


def build(target: str, output: Path, python: str) -> Path:
    """Blender's own tool packs it, and checks both the folder and the zip."""
    run.set_up("build")
    bpy = run.set_up_bpy()
    script = next(bpy.parents[1].glob("**/bl_pkg/cli/blender_ext.py"))
    # The extensions platform's own list of tags
    tags = "--valid-tags", next(script.parents[3].glob("modules/**/extensions/tags.py"))
    tool, package = [bpy, script], output / zip_name(target, python)
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        folder, draft = Path(scratch, "texgen"), Path(scratch, package.name)
        stage(folder, target, python)
        check(*tool, "build", "--source-dir", folder, "--output-filepath", draft)
        check(*tool, "validate", *tags, draft)
        if (size := draft.stat().st_size) > MAX_ZIP_BYTES:
            sys.exit(f"{package.name} would be {size / 1e6:.0f} MB, which is too large.")
        draft.replace(package)
    return package


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = [*LOCK["platforms"], "this"]
    parser.add_argument("--platform", action="append", choices=choices, help="default: all")
    parser.add_argument("--python", help="Blender's, such as 3.11; default: each of blender.org's")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder")
    options = parser.parse_args()
    for chosen in options.platform or LOCK["platforms"]:
        target = this_platform() if chosen == "this" else chosen
        for python in [options.python] if options.python else blenders(target):
            print(build(target, options.output.resolve(), python))


if __name__ == "__main__":
    main()
