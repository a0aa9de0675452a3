"""Kills, full and read-only disks, rival runs, damaged files and no network."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import fuzzing
from PIL import Image
from workshop import COMMANDS, contents, furnish, litter

from .capped import refused, started, texgen, works

KILLS, FUZZED = 12, 1500
ASSETS = """
output = "out"
defaults.tile = {{onnx = "sgan.onnx", size = 256, maps = true, seed = {n}}}
tile = {{a = {{}}, b = {{variants = 1}}}}
slice.cut = {{sheet = "strip.png"}}
pack.hero = {{frames = "out/cut", padding = {n}, format = "godot"}}
sprites.loot = {{onnx = "dcgan.onnx", count = 4, seed = {n}}}
paint.run = {{lines = "puppet/lines", onnx = "pix2pix.onnx", layers = true}}
"""
# Saves at every step, so that a kill often falls within a save.
SAVING_OFTEN = """
from texgen_training import loop
from texgen.cli import start
loop.CHECKPOINT_SECONDS = 0
start()
"""
DATA = {"sgan": "wall.png", "dcgan": "robots", "pix2pix": "puppet"}


def kill_batch() -> str:
    """Each run has other options than the last, so what it finds is never what it would write."""
    furnish()
    rng, wanted = random.Random(1), []
    for n in range(3):
        Path("assets.toml").write_text(ASSETS.format(n=n))
        began = time.monotonic()
        works("batch assets.toml --force")
        usual = time.monotonic() - began
        wanted.append(_shown("out"))
    for kill in range(KILLS):
        Path("assets.toml").write_text(ASSETS.format(n=kill % 2))
        batch = started("batch assets.toml")
        time.sleep(rng.uniform(0.1, 0.8) * usual)
        # The batch alone, which leaves its workers running; or all; or all as Ctrl-C does.
        way = [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL), (os.killpg, signal.SIGINT)]
        send, number = way[kill % 3]
        send(batch.pid, number)
        batch.wait()
        for name, content in _shown("out").items():
            assert content in [each.get(name) for each in wanted], f"{name} is half written"
        Path("assets.toml").write_text(ASSETS.format(n=2))
        works("batch assets.toml")
        assert _shown("out").items() >= wanted[2].items(), f"kill {kill} held something back"
    works("batch assets.toml")
    assert not litter(), litter()
    return f"{KILLS} kills"


def kill_training(kind: str) -> str:
    from texgen_training.checkpoint import read_checkpoint

    furnish()
    rng, saved, steps = random.Random(1), Path("a.run/checkpoint.safetensors"), [0]
    train = f"train {kind} {DATA[kind]} --seed 1 --device cpu"
    for _ in range(KILLS // 3):
        was = saved.stat().st_mtime_ns if saved.exists() else None
        words = f"{train} -o a.onnx --steps 1000 {'--resume' * saved.exists()}".split()
        with subprocess.Popen(
            [sys.executable, "-c", SAVING_OFTEN, *words], stderr=subprocess.DEVNULL
        ) as run:
            while not saved.exists() or saved.stat().st_mtime_ns == was:
                assert run.poll() is None, "it did not go on"
                time.sleep(0.05)
            time.sleep(rng.uniform(0, 1.5))
            run.kill()
        steps.append(read_checkpoint(saved).facts["run"]["steps"])
        assert steps[-1] > steps[-2], steps
        for picture in Path("a.run").glob("*.png"):
            Image.open(picture).load()
    works(f"{train} -o a.onnx --steps {steps[-1] + 1} --resume")
    works(f"{train} -o b.onnx --steps {steps[-1] + 1}")
    broken, whole = (read_checkpoint(Path(f"{n}.run", saved.name)).tensors for n in "ab")
    differing = [name for name in whole if not whole[name].equal(broken[name])]
    assert not differing, f"it differs from an unbroken run in {differing}"
    assert not litter(), litter()
    return f"killed after steps {steps[1:]}, and equal to an unbroken run"


def full_disk(name: str) -> str:
    """With no room, and then with too little, over the files of an earlier run."""
    furnish()
    command = COMMANDS[name] + " --force" * (name == "batch")
    with _own_disk("out"):
        works(command)
        before = contents("out")
        largest = max(len(content or b"") for content in before.values())
        for room in (0, largest // 2):
            free = shutil.disk_usage("out").free
            Path("out/.filler").write_bytes(bytes(free - room // 4096 * 4096))
            refused(command, "cannot be written")
            Path("out/.filler").unlink()
            assert contents("out") == before, f"with {room} bytes free, files changed"
        works(command)
    return "refused, and nothing changed"


def read_only(name: str) -> str:
    furnish()
    command = COMMANDS[name] + " --force" * (name == "batch")
    with _own_disk("out"):
        works(command)
        before = contents("out")
        subprocess.run(["mount", "-o", "remount,ro", "out"], check=True)
        refused(command, "cannot be written")
        subprocess.run(["mount", "-o", "remount,rw", "out"], check=True)
        Path("out").chmod(0o555)
        refused(command, "cannot be written", "setpriv --bounding-set=-dac_override")
        assert contents("out") == before
    return "a disk and a folder are refused"


def rivals() -> str:
    furnish()
    tile = "tile --onnx sgan.onnx --size 128 --maps"
    runs = [
        started(f"{tile} --seed {seed} {to}") for seed in range(4) for to in ("", "-o out/a.png")
    ]
    assert [run.wait() for run in runs] == [0] * 8
    seeds = [{Image.open(p).text["seed"] for p in Path().glob(f)} for f in ("sgan-?.png", "out/a*")]
    assert [len(each) for each in seeds] == [4, 1], seeds
    Path("assets.toml").write_text(ASSETS.format(n=1))
    for command in ("batch assets.toml", "train pix2pix puppet --steps 40 -o a.onnx"):
        runs = [started(command, stderr=subprocess.PIPE) for _ in range(2)]
        said = [run.communicate()[1] for run in runs]
        assert sorted(run.returncode for run in runs) == [0, 1], f"{command}: {said}"
        assert b"another texgen" in b"".join(said), said
    assert not litter(), litter()
    return "8 tiles at once; a second batch and a second training are refused"


def fuzz(name: str) -> str:
    found, statuses = fuzzing.faults(name, seed=2, count=FUZZED)
    assert not found, "\n".join(found)
    return f"{statuses.count(0)} read, {FUZZED - statuses.count(0)} refused"


def offline() -> str:
    """All the trials have no network. Here the hub's cache is empty too."""
    furnish()
    empty = f"env HF_HOME={Path('hub').resolve()} HF_HUB_CACHE={Path('hub').resolve()}"
    for command in (*COMMANDS.values(), "models", "tile wall.png", "sprites --from robots"):
        works(command, empty)
        shutil.rmtree("out", ignore_errors=True)
    waits = []
    for command in ("train sgan wall.png", "train dcgan robots", "tile wall.png --method style"):
        began = time.monotonic()
        to = "" if "tile" in command else " -o a.onnx"
        ended = refused(command + to, "go online once", empty)
        assert len(ended.errors) <= 3, ended
        waits.append(round(time.monotonic() - began))
    return f"only the downloads fail, and say what to do after {waits} s"


def full_terminal() -> str:
    """Messages that cannot be printed cost no work."""
    furnish()
    with open("/dev/full", "w") as full:
        started(COMMANDS["train"], stderr=full).wait()
    assert texgen("models out/a.onnx").status == 0, "no model was written"
    return "the model is written"


def _shown(folder: str) -> dict[str, bytes]:
    return {n: c for n, c in contents(folder).items() if c is not None and ".texgen-" not in n}


@contextmanager
def _own_disk(folder: str):
    Path(folder).mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        with suppress(OSError):
            subprocess.run(["umount", folder], check=True)


TRIALS = {
    f"mishaps, {name}": trial
    for name, trial in {
        "kill batch": kill_batch,
        **{f"kill train {kind}": partial(kill_training, kind) for kind in DATA},
        **{f"full disk, {name}": partial(full_disk, name) for name in COMMANDS},
        **{f"read-only, {name}": partial(read_only, name) for name in COMMANDS},
        "full log": full_terminal,
        "rivals": rivals,
        **{f"fuzz {name}": partial(fuzz, name) for name in fuzzing.FUZZERS},
        "offline": offline,
    }.items()
}
