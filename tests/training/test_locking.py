import os
import subprocess
import sys
from pathlib import Path

import pytest

from texgen import TexgenError
from texgen_training.locking import held

HOLDER = """
from pathlib import Path
from texgen_training.locking import held
with held(Path("models/a.run")):
    print("held", flush=True)
    input()
"""


def test_a_second_training_is_refused_until_the_first_is_killed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as first:
        assert first.stdout.readline() == "held\n"
        for spelling in (Path("models/a.run"), Path("models/../models/a.run").absolute()):
            with pytest.raises(TexgenError, match=r"a\.run: another texgen .* -o$"), held(spelling):
                pass
        with held(Path("models/b.run")):
            first.kill()
    with held(Path("models/a.run")):
        assert len(os.listdir("models")) == 1
    assert os.listdir("models") == []


def test_a_place_that_cannot_be_written_gets_one_line():
    Path("file").touch()
    with pytest.raises(TexgenError, match="cannot be written"), held(Path("file/a.run")):
        pass
