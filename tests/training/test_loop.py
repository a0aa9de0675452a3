import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import gravel, save, wall
from PIL import Image

import texgen
from texgen_training import checkpoint, loop
from texgen_training.loop import Budget, Run
from texgen_training.sgan.learner import Sgan


def tensors(run):
    return checkpoint.read_checkpoint(Path(run, checkpoint.NAME)).tensors


def test_a_resumed_run_equals_an_unbroken_one(cli, small_networks):
    save("a.png", wall(200))
    train = ["train", "sgan", "a.png", "--seed", 4, "--device", "cpu", "--steps"]
    assert cli(*train, 7, "-o", "whole.onnx").status == 0
    assert cli(*train, 3).status == 0
    assert cli(*train, 7, "--resume").status == 0
    whole, resumed = tensors("whole.run"), tensors("sgan.run")
    assert whole.keys() == resumed.keys()
    assert [name for name in whole if not torch.equal(whole[name], resumed[name])] == []


def test_training_learns_and_leaves_its_pictures(gravel_model, network_model):
    losses = tensors(network_model.run)["losses/gram"]
    assert len(losses) == 20
    assert losses[-3:].mean() < 0.7 * losses[0]
    assert set(os.listdir(gravel_model.run)) == {
        checkpoint.NAME,
        "preview.png",
        "losses.png",
        "training.gif",
    }
    assert Image.open(gravel_model.run / "training.gif").n_frames >= 5
    assert np.asarray(Image.open(gravel_model.run / "losses.png").convert("L")).std() > 10


def test_a_budget_ends_at_whichever_limit_comes_first():
    assert Budget(minutes=2).spent(10**6, 60) == 0.5
    assert Budget(steps=100).spent(25, 10**6) == 0.25
    assert Budget(2, 100).spent(25, 121) == 1


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_leaves_a_usable_model():
    save("a.png", gravel(128))
    command = [sys.executable, "-m", "texgen", "train", "sgan", "a.png", "--minutes", "5", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not Path("sgan.run/preview.png").exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 130, err
    assert json.loads(out)["interrupted"]
    with pytest.warns(UserWarning, match="stopped short"):
        model = texgen.load_model("sgan.onnx")
    assert texgen.generate_tile(model, 128).maps["color"].std() > 20


@pytest.mark.parametrize("factor", [float("nan"), 1e4, 0.0])
def test_a_diverged_run_is_not_exported_and_the_last_sound_one_is_kept(
    cli, monkeypatch, small_networks, factor
):
    honest = Sgan.step

    def step(self, number):
        losses = honest(self, number)
        if number == 2:
            self.generator_ema.to_image.weight.mul_(factor)
        return losses

    monkeypatch.setattr(Sgan, "step", step)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    result = cli("train", "sgan", save("a.png", gravel(128)), "--steps", 6)
    assert result.status == 1
    assert "diverged at step 3" in result.error[-1]
    assert not Path("sgan.onnx").exists()
    assert Run.restore(checkpoint.read_checkpoint(Path("sgan.run", checkpoint.NAME))).steps == 2


def test_export_rebuilds_the_model_from_the_checkpoint_alone(cli, any_model):
    shutil.copytree(any_model.run, "moved.run")
    Path("moved.onnx").write_text("the user's")
    assert cli("export", "moved.run").status == 0
    assert Path("moved.onnx").read_text() == "the user's"
    assert Path("moved-2.onnx").read_bytes() == any_model.path.read_bytes()
    assert "to moved-old.onnx" in cli("export", "moved.run", "--force").error[0]
    assert Path("moved-old.onnx").read_text() == "the user's"
    assert Path("moved.onnx").read_bytes() == any_model.path.read_bytes()


@pytest.mark.parametrize("damage", ["short", "flipped", "pickle"])
def test_a_damaged_checkpoint_is_refused_and_never_unpickled(cli, gravel_model, damage):
    class Bomb:
        def __reduce__(self):
            return Path.touch, (Path("unpickled"),)

    saved = bytearray((gravel_model.run / checkpoint.NAME).read_bytes())
    saved[-9] ^= 1
    Path("c").write_bytes(saved[:-100] if damage == "short" else saved)
    if damage == "pickle":
        torch.save(Bomb(), "c")
    result = cli("export", "c")
    assert (result.status, result.error) == (1, ["texgen: c: not a texgen checkpoint, or damaged"])
    assert os.listdir() == ["c"]
