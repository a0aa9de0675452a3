"""Each trainer on a GPU, and its model under ONNX Runtime's CUDA provider."""

from pathlib import Path

import onnxruntime
import pytest
import torch
from figures import armoury, rgba, save_frames
from pictures import save, wall
from puppet import save_poses

import texgen

GPUS = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available()}
DEVICES = [
    pytest.param(name, marks=pytest.mark.skipif(not there, reason=f"torch finds no {name} GPU"))
    for name, there in GPUS.items()
]
BATCHES = {"sgan": 32, "dcgan": 64, "pix2pix": 16}
# Each kind's art, and the command that draws with its model.
KINDS = {
    "sgan": (lambda: save("art.png", wall(200)), ["tile", "--size", 128, "--seed", 1]),
    "dcgan": (lambda: save_frames(armoury(8), "art") and "art", ["sprites", "--pick", 1]),
    "pix2pix": (lambda: save_poses(Path("art"), range(4)), ["paint", "art", "--format", "phaser"]),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("device", DEVICES)
def test_a_run_begun_on_a_gpu_draws_and_goes_on_without_one(cli, kind, device):
    art, drawing = KINDS[kind]
    train, model = ["train", kind, art(), "--device"], f"{kind}.onnx"
    assert cli(*train, device, "--steps", 12).status == 0
    training = texgen.describe_model(model).training
    assert (training["device"], training["preset"]["batch"]) == (device, BATCHES[kind])
    assert cli(*drawing, "--onnx", model, "--device", "cpu", "-o", "out.png").status == 0
    assert rgba("out.png")[..., :3].std() > 1
    assert cli(*train, "cpu", "--steps", 13, "--resume").status == 0


@pytest.mark.skipif(
    "CUDAExecutionProvider" not in onnxruntime.get_available_providers(),
    reason="onnxruntime-gpu is not installed",
)
@pytest.mark.parametrize(
    ("kind", "fixture"),
    [("dcgan", "sprite_model"), ("pix2pix", "paint_model")],
)
def test_cuda_draws_what_the_cpu_draws(cli, request, kind, fixture):
    (art, drawing), model = KINDS[kind], request.getfixturevalue(fixture).path
    art()
    for device in ("cpu", "cuda"):
        assert cli(*drawing, "--onnx", model, "--device", device, "-o", f"{device}.png").status == 0
    assert (abs(rgba("cpu.png") - rgba("cuda.png").astype(int)) <= 2).mean() > 0.98
