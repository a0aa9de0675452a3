"""Windows, broken libraries and Ctrl-C, with a stand-in for whatever this machine lacks."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import onnxruntime
import pytest
from figures import blob
from pictures import gravel, save

from texgen.jobs import training_extra


def test_wildcards_are_expanded_where_the_shell_left_them(cli):
    Path("art [old]").mkdir()
    for number in (1, 2, 10):
        save(f"art [old]/run_{number}.png", blob(number))
    packed = cli("pack", "art [old]/run_?*.png", "-o", "a.png", "--json")
    assert json.loads(packed.out)["frames"] == 3
    assert "1 frame on" in cli("pack", "*/*10.png", "-o", "b.png").out
    many, none = cli("check", "*/*.png"), cli("pack", "*.gif")
    assert (many.status, "only one path" in many.error[0]) == (2, True)
    assert (none.status, none.error) == (1, ["texgen: *.gif: nothing matches"])


def test_a_batch_reads_and_writes_on_another_drive(cli, tmp_path, monkeypatch):
    """Its workers are given the stand-in too."""
    Path("sitecustomize.py").write_text(
        "import os\n"
        "def relpath(path, start='.', honest=os.path.relpath):\n"
        "    if len({'drive_d' in os.path.abspath(each) for each in (path, start)}) > 1:\n"
        "        raise ValueError('path is on mount D:, start on mount C:')\n"
        "    return honest(path, start)\n"
        "os.path.relpath = relpath\n"
    )
    monkeypatch.setattr(os.path, "relpath", os.path.relpath)  # so that it is put back
    exec(Path("sitecustomize.py").read_text(), {})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    (drive := tmp_path / "drive_d").mkdir()
    save(drive / "hero.png", blob(1))
    table = f"[slice.a]\nsheet = '{drive}/*.png'\ncell = 'none'\noutput = '{drive}/out'"
    Path("assets.toml").write_text(table)
    (job,) = json.loads(cli("batch", "assets.toml", "--json").out)["jobs"]
    assert (job["state"], job["error"]) == ("built", "")
    assert {Path(name).parent for name in job["files"]} == {drive / "out" / "hero"}
    assert json.loads(cli("batch", "assets.toml", "--json").out)["up_to_date"] == 1


@pytest.mark.parametrize(
    "error",
    [
        ImportError("DLL load failed while importing _C: The module could not be found."),
        OSError(22, 'It failed. Error loading "torch\\lib\\c10.dll" or one of its dependencies.'),
    ],
)
def test_a_dll_that_fails_to_load_is_named_with_the_cure(cli, monkeypatch, error):
    def load(name):
        print("Microsoft Visual C++ Redistributable is not installed")  # as torch does
        raise error

    monkeypatch.setattr(training_extra, "import_module", load)
    result = cli("export", "a.run", "--json")
    message = json.loads(result.out)["error"]
    assert (result.status, result.error[-1]) == (1, f"texgen: {message}")
    assert all(words in message for words in ("could not be loaded", "vc_redist.x64.exe"))


@pytest.mark.parametrize("is_refused", [False, True])
def test_without_cudas_libraries_one_note_says_that_the_cpu_is_used(cli, monkeypatch, is_refused):
    def session(graph, options, providers, honest=onnxruntime.InferenceSession, **settings):
        if is_refused and providers[1:]:
            raise RuntimeError("CUDA failure 35: the driver is too old")
        return honest(graph, options, providers[-1:], **settings)

    both = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: both)
    monkeypatch.setattr(onnxruntime, "preload_dlls", Mock(side_effect=lambda: print("Failed")))
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    model = Path(__file__).parents[2] / "texgen" / "models" / "maps.onnx"
    result = cli("maps", save("a.png", gravel(64)), "--maps-onnx", model, "--json")
    assert json.loads(result.out)["files"]
    assert onnxruntime.preload_dlls.called
    assert sum("the CPU is used" in line for line in result.error) == 1
    assert "Failed" not in result.error


# Ctrl-C comes as a library loads, and the library wraps it in an error of its own, as numpy does.
INTERRUPTED_IMPORT = """
import runpy, signal, sys
class Finder:
    def find_spec(name, path, target=None, slow=sys.argv.pop(1)):
        if name == slow:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("the C extensions failed") from None
sys.meta_path.insert(0, Finder)
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize(
    "words", ["click texgen tile", "numpy texgen tile", "torch texgen_training sgan a.png"]
)
def test_ctrl_c_during_start_up_gets_one_line(words):
    command = [sys.executable, "-c", INTERRUPTED_IMPORT, *words.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "texgen: stopped\n")
