"""The whole `paint` command on 100 frames, in turns with 0.2.0, each with a model of its own."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

from .harness import RELEASE, ROOT, publish, released, texgen
from .painting import OUT, split, table

NAMES, FRAMES, STEPS = ("bowman", "girl", "paladin", "warrior"), 100, 250


def _released_model(name: str) -> Path:
    if not (model := OUT / f"{name}_0.2.0.onnx").exists():
        archive = subprocess.check_output(
            ["git", "archive", RELEASE, "export", "training"], cwd=ROOT
        )
        subprocess.run(["tar", "-x", "-C", released()], input=archive, check=True)
        train = ["train", "pix2pix", split(name) / "train", "--steps", str(STEPS), "-o", model]
        paths = os.environ | {"PYTHONPATH": os.pathsep.join(["export", "training"])}
        subprocess.run(
            [sys.executable, "-m", "texgen", *train], cwd=released(), env=paths, check=True
        )
    return model


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    rows, columns = {}, {}
    for name in NAMES:
        shutil.rmtree(folder := OUT / "timed", ignore_errors=True)
        (lines := folder / "lines").mkdir(parents=True)
        files = sorted((split(name) / "test" / "lines").iterdir())
        for number in range(FRAMES):
            shutil.copy(files[number % len(files)], lines / f"{number}.png")
        rows[name] = {}
        for label, version, model in [
            (", 0.2.0", released(), _released_model(name)),
            ("", ROOT, OUT / f"{name}_all.onnx"),
        ]:
            start, out = _cpu_seconds(), folder / f"out{len(rows[name])}"
            seconds, megabytes = texgen("paint", lines, "--onnx", model, "-o", out, version=version)
            found = {"seconds": seconds, "CPU seconds": _cpu_seconds() - start, "MB": megabytes}
            rows[name] |= {f"{key}{label}": value for key, value in found.items()}
    for key, style in {"seconds": ".1f", "CPU seconds": ".1f", "MB": ".0f"}.items():
        columns |= {key: style, f"{key}, 0.2.0": style}
    publish("painting speed", [["Character", *columns], *table(rows, columns)])
