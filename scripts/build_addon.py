"""Build the Blender add-on: a validated zip for each platform, in dist/. It sets itself up."""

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


def stage(folder: Path, target: str, pythons: list[str]) -> None:
    shutil.copytree(ADDON, folder, ignore=shutil.ignore_patterns("__pycache__"))
    runtime = folder / "runtime" / "texgen"
    shutil.copytree(ROOT / "texgen", runtime, ignore=shutil.ignore_patterns("__pycache__", "cli"))
    (runtime / "__main__.py").unlink()
    shutil.copy(ROOT / "LICENSE", runtime)
    (folder / "wheels").mkdir()
    carried = [wheel for python in pythons for wheel in wheels(target, python)]
    for wheel in carried:
        shutil.copy(wheel, folder / "wheels")
    listed = sorted({f"./wheels/{wheel.name}" for wheel in carried})
    added = {"version": VERSION, "platforms": [target], "wheels": listed}
    manifest = folder / "blender_manifest.toml"
    own = [line for line in manifest.read_text().splitlines(True) if not line.startswith("#")]
    manifest.write_text("".join([*(f"{k} = {json.dumps(v)}\n" for k, v in added.items()), *own]))


def build(target: str, output: Path, pythons: list[str] | None = None) -> Path:
    """Blender's own tool packs it, and checks both the folder and the zip."""
    run.set_up("build")
    python = run.set_up_bpy()
    tool = [python, next(python.parents[1].glob("**/bl_pkg/cli/blender_ext.py"))]
    package = output / f"texgen-{VERSION}-{target}.zip"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        folder, draft = Path(scratch, "texgen"), Path(scratch, package.name)
        stage(folder, target, pythons or LOCK["platforms"][target]["pythons"])
        check(*tool, "build", "--source-dir", folder, "--output-filepath", draft)
        check(*tool, "validate", draft)
        if (size := draft.stat().st_size) > MAX_ZIP_BYTES:
            sys.exit(f"{package.name} would be {size / 1e6:.0f} MB, which is too large.")
        draft.replace(package)
    return package


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = [*LOCK["platforms"], "this"]
    parser.add_argument("--platform", action="append", choices=choices, help="default: all")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder")
    options = parser.parse_args()
    for target in options.platform or LOCK["platforms"]:
        print(build(this_platform() if target == "this" else target, options.output.resolve()))


if __name__ == "__main__":
    main()
