"""Files that an earlier release wrote still open. See tests/fixtures/README.md."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from graph_calls import drawn_by
from pictures import load, save

from texgen_training.checkpoint import read_checkpoint
from texgen_training.hardware import choose_hardware
from texgen_training.train import load_run

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"
VARIANTS = FORMAT_1.with_name("format_1_variants")
DATA = {
    "sgan": "wall.png",
    "sgan_no_quilting": "wall.png",
    "dcgan": "robots",
    "dcgan_adversarial": "robots",
    "pix2pix": "puppet",
    "pix2pix_smooth": "smooth_puppet",
}


@pytest.fixture(autouse=True)
def fixtures(in_scratch_folder):
    for folder in (FORMAT_1, VARIANTS):
        shutil.copytree(folder, ".", dirs_exist_ok=True)


def is_as_it_was(pixels, name):
    was = load(f"{name}.png")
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


@pytest.mark.parametrize("name", DATA)
def test_a_checkpoint_of_format_1_exports_and_resumes(cli, name):
    Path("a.run").mkdir()
    path = Path(shutil.copy(f"{name}.safetensors", "a.run/checkpoint.safetensors"))
    old = read_checkpoint(path)
    steps = old.facts["run"]["steps"]
    assert cli("export", "a.run").status == 0
    assert is_as_it_was(drawn_by(Path("a.onnx")), name)
    train = ["train", old.kind, "-o", "a.onnx", "--device", "cpu", "--resume", "--steps", steps + 2]
    result = cli(*train, DATA[name], "--json")
    assert any(f"Resuming after {steps} steps" in line for line in result.error)
    assert json.loads(result.out)["training"]["steps"] == steps + 2
    new = read_checkpoint(path)
    assert (old.format, new.format) == (1, 2)
    assert [len(each) for each in new.under("losses").values()] == [steps + 2] * len(
        old.under("losses")
    )


@pytest.mark.parametrize("name", DATA)
def test_migration_keeps_every_tensor_and_setting(name):
    skipped = (
        "inputs",
        "data_digest",
        "delight",
        "avoids_landmarks",
        "layout",
        "size",
        "minutes",
    )  # some are newer than format 1, and `minutes` has a test of its own

    def values(data):
        if isinstance(data, dict):
            return sorted(v for key in data if key not in skipped for v in values(data[key]))
        return [json.dumps(data)]

    def contents(tensors):
        return sorted(each.contiguous().numpy().tobytes() for each in tensors)

    old = read_checkpoint(Path(f"{name}.safetensors"))
    learner, run = load_run(Path(f"{name}.safetensors"), choose_hardware("cpu"))
    new = run.checkpoint(learner)
    # With a palette, format 1 stored a discriminator that was never trained.
    used = [v for k, v in old.tensors.items() if not (name == "pix2pix" and "/critic/" in k)]
    assert contents(new.cpu_tensors().values()) == contents(used)
    assert values(new.facts) == values(old.facts)


def test_a_painter_of_format_1_does_not_resume_on_other_colours(cli):
    Path("pix2pix.run").mkdir()
    shutil.copy("pix2pix.safetensors", "pix2pix.run/checkpoint.safetensors")
    for path in Path("puppet/painted").iterdir():
        pixels = load(path).copy()
        pixels[(pixels == (110, 70, 170, 255)).all(2), 0] = 111
        save(path, pixels)
    assert "other pictures" in cli("train", "pix2pix", "puppet", "--resume").error[-1]
