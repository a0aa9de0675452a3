import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from figures import armoury, save_frames
from pictures import save, wall
from puppet import save_poses

import texgen

RANKS = Path(__file__).with_name("ranks.py")
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
TORCHRUN += ["--local-addr=127.0.0.1"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback")


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


def steps(model):
    return texgen.describe_model(model).training["steps"]


def test_ranks_see_different_data_and_keep_equal_weights_and_only_the_first_writes(
    cli, small_networks
):
    save("wall.png", wall(96, 12, 24))
    save_frames(armoury(8), "sprites")
    save_poses(Path("poses"), range(4), is_smooth=True)
    Path("rank1").mkdir()
    assert cli("train", "sgan", "wall.png", "--steps", 2, "--device", "cpu").status == 0
    lines = ["sgan wall.png --resume --steps 5", "dcgan sprites --steps 3", "sgan missing.png"]
    lines = [f"{line} --device cpu" for line in [*lines, "pix2pix poses --minutes 0.005"]]
    done = subprocess.run([*TORCHRUN, RANKS, *lines], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    first, second = (json.loads(Path(each, "seen.json").read_text()) for each in (".", "rank1"))
    assert (first["statuses"], os.listdir("rank1")) == ([0, 0, 1, 0], ["seen.json"])
    assert [len(first[kind]) for kind in ("sgan", "dcgan")] == [3, 3]
    assert first["dcgan"][-1]["losses"]["discriminator"] > 0
    for kind in ("sgan", "dcgan", "pix2pix"):
        assert len({each["weights"] for each in first[kind]}) == len(first[kind])
        for ours, theirs in zip(first[kind], second[kind], strict=True):
            assert ours["weights"] == theirs["weights"]
            assert ours["losses"] != theirs["losses"]
    assert steps("pix2pix.onnx") == len(first["pix2pix"])
    assert "Warning" not in done.stderr
    assert cli("train", "sgan", "wall.png", "--resume", "--steps", 6).status == 0
    assert steps("sgan.onnx") == 6


def test_ctrl_c_stops_every_rank_and_leaves_a_model():
    save_poses(Path("poses"), range(4))
    command = [*TORCHRUN, "-m", "texgen_training", "pix2pix", "poses", "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while not Path("pix2pix.run/preview.png").exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=120)
    assert out.count(b"Stopped early") == 1, errors
    assert b"in 2 processes" in errors
    assert steps("pix2pix.onnx") >= 4
