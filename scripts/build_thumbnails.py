"""Render the add-on's thumbnails of the bundled materials, or of those that are named."""

import json
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import run

from texgen.jobs import run_job
from texgen.models.bundled import MATERIALS

RENDERER = run.ROOT / "blender_addon" / "worker" / "thumbnails.py"
THUMBNAILS = run.ROOT / "blender_addon" / "thumbnails"
_RENDER = "import json, runpy, sys; runpy.run_path(sys.argv[1])['run'](json.load(sys.stdin))"


def main(*names: str) -> None:
    options, tiles = runpy.run_path(str(RENDERER))["TILE"], {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or sorted(path.stem for path in MATERIALS.glob("*.onnx")):
            job = options | {"onnx": MATERIALS / f"{name}.onnx", "output": Path(scratch)}
            tiles[str(THUMBNAILS / f"{name}.jpg")] = run_job("tile", job).facts
        command = [run.set_up_bpy(), "-c", _RENDER, RENDERER]
        subprocess.run(command, input=json.dumps(tiles), text=True, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
