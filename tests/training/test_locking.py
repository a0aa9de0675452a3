import os
import subprocess
import sys
from pathlib import Path

from pictures import gravel, save

HOLDER = """
from pathlib import Path
from texgen.output.atomic import exclusive_lock
with exclusive_lock(Path("models/a.run"), ""):
    print("held", flush=True)
    input()
"""


def test_a_second_training_is_refused_until_the_first_is_killed(cli, small_networks):
    train = ["train", "sgan", save("a.png", gravel(64)), "--steps", 1, "-o"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as first:
        assert first.stdout.readline() == "held\n"
        for spelling in ("models/a.onnx", Path("models/../models/a.onnx").absolute()):
            assert "a.run: another texgen is training" in cli(*train, spelling).error[0]
        first.kill()
    assert cli(*train, "models/a.onnx").status == 0
    assert sorted(os.listdir("models")) == ["a.onnx", "a.run"]
