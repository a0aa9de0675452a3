"""Kills, full disks, read-only files and rival runs. scripts/abuse.py tries these at length."""

import json
import os
import shlex
import signal
import subprocess
import sys
from glob import glob
from pathlib import Path

import pytest
import torch
from figures import blob
from pictures import save
from PIL import Image
from workshop import COMMANDS, contents, furnish, litter

from texgen.output.atomic import exclusive_lock
from texgen_training.pix2pix.learner import Pix2Pix

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")

# For a child: kill its whole group once this many files are in place in out/.
KILL = """
import os, pathlib, signal
honest, left = pathlib.Path.replace, [{}]
def replace(draft, final):
    ours = "out" in pathlib.Path(final).parts
    if ours and left[0] == 0:
        os.killpg(0, signal.SIGKILL)
    left[0] -= ours
    return honest(draft, final)
pathlib.Path.replace = replace
"""
WRITERS = [name for name in COMMANDS if name not in ("train", "export")]  # those are slow to start


@pytest.fixture(autouse=True)
def workshop(in_scratch_folder):
    furnish()


def child(command, setting, **options):
    """`setting` is code that each of its Python processes runs first."""
    Path("site").mkdir(exist_ok=True)
    Path("site/sitecustomize.py").write_text(setting)
    path = os.pathsep.join(filter(None, [os.path.abspath("site"), os.getenv("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, "-B", "-m", "texgen", *shlex.split(command)],
        env=os.environ | {"PYTHONPATH": path},
        start_new_session=True,
        text=True,
        **({"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options),
    )


def test_a_killed_run_leaves_nothing_past_the_next_one_not_even_its_name(cli):
    Path("out").mkdir()
    assert child("pack robots -o out", KILL.format(0)).returncode == -signal.SIGKILL
    assert litter()
    assert cli("pack", "robots", "-o", "out").status == 0
    assert sorted(glob("*", root_dir="out")) == ["robots_sheet.json", "robots_sheet.png"]


def test_files_that_a_killed_batch_wrote_do_not_pass_for_edits(cli):
    def ask(padding):
        Path("a.toml").write_text(
            f'output = "out"\n[pack.a]\nframes = "robots"\npadding = {padding}'
        )

    def build():
        return json.loads(cli("batch", "a.toml", "--json").out)["jobs"][0]["state"]

    ask(1)
    build()
    first = contents("out")
    ask(2)
    assert child("batch a.toml", KILL.format(1)).returncode == -signal.SIGKILL
    assert [contents("out")[name] == first[name] for name in ("a.json", "a.png")].count(False) == 1
    ask(1)
    assert (build(), contents("out"), litter()) == ("built", first, [])


@pytest.mark.parametrize("to", ["out/a.png", "out"])
def test_a_set_that_a_kill_left_mixed_is_not_read_and_is_redone(cli, to):
    Path("out").mkdir()
    command = f"pack robots --normals -o {to}"
    cli("pack", "robots", "--normals", "--scale", 2, "-o", "out/a.png")
    assert child(command, KILL.format(2)).returncode == -signal.SIGKILL
    name = "a" if to.endswith(".png") else "robots_sheet"
    refusal = cli("maps", f"out/{name}_normal.png", "-o", "cut")
    assert (refusal.status, "run that command again" in refusal.error[-1]) == (1, True)
    assert json.loads(cli(*command.split(), "--json").out)["output"] == f"out/{name}.png"
    assert Image.open(f"out/{name}.png").size == Image.open(f"out/{name}_normal.png").size
    assert (cli("slice", f"out/{name}.png").status, litter()) == (0, [])


def test_frames_of_a_killed_painting_do_not_pass_for_edits(cli):
    command = "paint puppet/lines --onnx pix2pix.onnx -o out"
    cli(*command.split())
    for path in Path("puppet/lines").iterdir():
        Image.open(path).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path)
    assert child(command, KILL.format(2)).returncode == -signal.SIGKILL
    save("out/run_0.png", blob(0))
    assert json.loads(cli(*command.split(), "--json").out)["kept"] == ["out/run_0.png"]
    assert not litter()


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_or_a_read_only_file_changes_nothing(cli, name):
    command = COMMANDS[name] + " --force" * (name == "batch")
    cli(*command.split())
    before = contents("out")
    largest = max(glob("*", root_dir="out"), key=lambda name: len(before[name] or b""))
    most = len(before[largest]) - 1
    full = child(command, f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({most}, {most}))")
    assert (full.returncode, "cannot be written" in full.stdout) == (1, True), full.stdout
    assert "Traceback" not in full.stdout
    Path("out", largest).chmod(0o444)
    locked = cli(*command.split())
    assert locked.status == 1
    assert f"{largest}: cannot be written (it is read-only)" in locked.out + "".join(locked.error)
    assert (contents("out"), litter()) == (before, [])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_log_costs_no_work():
    with open("/dev/full", "w") as full:
        child("maps wall.png -o out", "", stderr=full)  # which notes that it does not tile
    assert Path("out/wall_normal.png").exists()


def test_a_second_batch_of_one_file_is_refused(cli):
    with exclusive_lock(Path("assets.toml"), ""):
        second = cli("batch", "assets.toml")
    assert (second.status, len(second.error), Path("out").exists()) == (1, 1, False)
    assert "another texgen is building" in second.error[0]


@pytest.mark.parametrize(
    "command",
    [
        "pack in",
        "sprites --from in",
        "paint in --onnx pix2pix.onnx",
        "train pix2pix in -o a.onnx",
    ],
)
def test_too_many_pixels_are_refused_by_the_headers_alone(cli, command):
    Image.new("1", (10_000, 10_000)).save("big.png")
    for n in range(6):
        Path(f"in/{n % 2}").mkdir(parents=True, exist_ok=True)
        Path(f"in/{n % 2}/{n}.png").write_bytes(Path("big.png").read_bytes()[:200])
    result = cli(*command.split())
    assert (result.status, len(result.error)) == (1, 1)
    assert "500 megapixels" in result.error[0]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        *((f"{kind}.safetensors", "export") for kind in ("sgan", "dcgan", "pix2pix")),
        ("sgan.onnx", "tile --onnx"),
        ("dcgan.onnx", "sprites --onnx"),
        ("pix2pix.onnx", "paint puppet/lines --onnx"),
    ],
)
def test_a_model_or_checkpoint_cut_short_is_named(cli, file, command):
    content, before = Path(file).read_bytes(), os.listdir()
    for length in (0, 1, 8, 100, *(len(content) * n // 7 for n in range(1, 7)), len(content) - 1):
        Path(file).write_bytes(content[:length])
        result = cli(*command.split(), file)
        assert (result.status, len(result.error)) == (1, 1)
        assert result.error[0].startswith(f"texgen: {file}: ")
        assert "damaged" in result.error[0]
    assert sorted(os.listdir()) == sorted(before)


def test_a_training_that_runs_out_of_memory_says_so(cli, monkeypatch):
    monkeypatch.setattr(Pix2Pix, "step", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    result = cli(*COMMANDS["train"].split(), "--device", "cpu")
    assert result.status == 1
    assert result.error[-1].startswith("texgen: out of memory")
