"""Files that an earlier release wrote still open. See tests/fixtures/README.md."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from graph_calls import drawn_by
from pictures import load

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"
DATA = {"sgan": "wall.png", "dcgan": "robots", "pix2pix": "puppet"}
STEPS = 8  # that each was trained for


def is_as_it_was(pixels, kind):
    was = load(FORMAT_1 / f"{kind}.png")
    assert was.std() > 10
    return (np.abs(pixels.astype(int) - was) <= 2).mean() > 0.99


@pytest.mark.parametrize(
    ("kind", "command", "made", "shape"),
    [
        ("sgan", ["tile", "--size", 96, "-o", "a.png"], "a.png", (96, 96, 3)),
        ("dcgan", ["sprites", "--count", 1, "-o", "a.png"], "a.png", (16, 16, 4)),
        ("pix2pix", ["paint", FORMAT_1 / "puppet/lines", "-o", "a"], "a/run_0.png", (80, 80, 4)),
    ],
)
def test_a_model_of_format_1_draws_what_it_drew(cli, kind, command, made, shape):
    model = FORMAT_1 / f"{kind}.onnx"
    assert is_as_it_was(drawn_by(model), kind)
    assert json.loads(cli("models", model, "--json").out)["kind"] == kind
    assert cli(*command, "--onnx", model).status == 0
    assert load(made).shape == shape


@pytest.mark.parametrize("kind", DATA)
def test_a_checkpoint_of_format_1_exports_and_resumes(cli, kind):
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    Path("a.run").mkdir()
    shutil.copy(f"{kind}.safetensors", "a.run/checkpoint.safetensors")
    assert cli("export", "a.run").status == 0
    assert is_as_it_was(drawn_by(Path("a.onnx")), kind)
    result = cli(
        *["train", kind, DATA[kind], "-o", "a.onnx", "--device", "cpu", "--json"],
        *["--resume", "--steps", STEPS + 2],
    )
    assert any(f"Resuming after {STEPS} steps" in line for line in result.error)
    assert json.loads(result.out)["training"]["steps"] == STEPS + 2
