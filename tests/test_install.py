"""The plain install, from a wheel, outside the checkout, on the oldest numpy that it promises."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
from figures import blob, grid
from pictures import load, save

import texgen

ROOT = Path(__file__).parents[1]


def test_the_plain_install_makes_tiles_without_torch(gravel_model):
    venv.create("plain", with_pip=True)
    folder = Path("plain", "Scripts" if os.name == "nt" else "bin").resolve()

    def run(program, *arguments):
        return subprocess.run([folder / program, *arguments], capture_output=True, text=True)

    numpy = "numpy==1.26.*" if sys.version_info < (3, 13) else "numpy"
    installed = run("pip", "install", "--no-compile", str(ROOT), numpy)
    assert installed.returncode == 0, installed.stderr
    assert "torch" not in run("pip", "list").stdout

    assert run("texgen", "tile", "--size", "2048").returncode == 0
    assert load("bricks.png").shape == (2048, 2048, 3)
    run("texgen", "tile", "--size", "300", "--seed", "2", "--onnx", gravel_model.path)
    here = texgen.generate_tile(gravel_model.model, 300, 2).maps["color"]
    assert np.abs(load("gravel.png").astype(int) - here).max() <= 1

    made = run("texgen", "tile", gravel_model.photo, "--format", "gltf", "--variants", "1")
    assert made.returncode == 0, made.stderr
    assert run("texgen", "check", "gravel_tile_1.png").returncode == 0

    save("strip.png", grid([blob(i) for i in range(4)], 4))
    Path("a.toml").write_text(
        'slice.a.sheet = "strip.png"\npack.b = {frames = "build/a", trim = true, format = "unity"}'
    )
    built = run("texgen", "batch", "a.toml")
    assert built.returncode == 0, built.stdout + built.stderr

    assert run("texgen", "sprites", "--count", "16", "--format", "frames").returncode == 0
    for method in ("eigen", "markov"):
        made = run("texgen", "sprites", "--from", "items", "--method", method, "--count", "4")
        assert made.returncode == 0, made.stderr

    refused = run("texgen", "train", "sgan", gravel_model.photo)
    assert refused.returncode == 1
    assert '".[train]"' in refused.stderr
    assert "Traceback" not in refused.stderr
